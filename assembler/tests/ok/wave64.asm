// target: gfx11
shader main
  wave_size(64)
  V_CMP_EQ_U32 VCC, 0, V1;
  v_cndmask_b32 v0, 0, 1, s[2:3]
  s_mov_b32 M0, EXEC_HI
end
