s_mov_b32 s0, (1 + 2 // error
s_mov_b32 s0,, 1 // error
var = 3 3 // error
s_mov_b32 s0, 0x1e+1 // error
s_mov_b32 s0, 09 // error
s_mov_b32 s0, 0x10000000000000000 // error
s_nop 0 ; no comment // error
s_nop “0” // error
else // error
end // error
for var i = 0 // error
end
function twice
end
function twice(a, a) // error
end
function s_nop // error
end
function open // error
  s_nop 0
function next // error
end
