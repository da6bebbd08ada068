#include "shader.inc"

var tmp = ttmp2
var address = [ttmp4, ttmp5]

shader main
  asic(DEFAULT)
  type(CS)
  wave_size(32)
  s_branch L_SAVE
  s_branch L_RESTORE
L_SAVE:
  for var i = 0; i < 2; i ++
    store_and_wait(v[i], i * 128)
  end
  WAIT
L_RESTORE: s_endpgm
end

function store_and_wait(v, bytes)
  global_store_dword_addtid v, address COHERENT offset:bytes
  spin
end
