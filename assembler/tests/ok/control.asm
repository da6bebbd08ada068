function factorial(n)
  if n < 2
    return 1
  end
  return n * factorial(n - 1)
end

function retry(destination)
  var count = 0
  while count < 2
    s_cbranch_scc0 destination
    count += 1
  end
end

var i = 7
label L_CASE[3]
for var i = 0; i < 3; ++i
L_CASE[i]:
  if i == 0
    s_branch L_CASE[2]
  elsif i == 1
    retry(L_DONE)
  else
    s_mov_b32 s0, factorial(5)
  end
end
if 1
L_DONE:
end
s_nop i
