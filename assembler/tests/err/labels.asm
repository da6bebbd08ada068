function inner
L_PRIVATE:
  s_nop 0
end
L_TWICE:
L_TWICE: // error
  s_branch L_TWIC // error
  inner()
  s_branch L_PRIVATE // error
if 0
L_SKIPPED:
end
  s_branch L_SKIPPED // error
  s_mov_b32 s0, L_TWICE // error
for var i = 0; i < 3; i ++
L_IN_LOOP: // error
end
label L_TABLE[2]
L_TABLE[2]: // error
  s_branch L_TABLE[1] // error
