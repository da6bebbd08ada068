// target: gfx9_4_3
shader main
  s_setreg_imm32_b32 hwreg(HW_REG_IB_STS), 0
  s_getreg_b32 s0, hwreg(HW_REG_SQ_SHADER_TMA_LO)
  buffer_load_dword v0, v0, s4, s8 lds:1 glc:1 slc:1 inst_offset: 256
  buffer_inv sc1
  s_buffer_store_dword s1, s4, m0 glc:1
  v_mul_i32_i24 v2, v3, 8
  v_cmp_lt_u32 vcc[0:1], v2, s3
  v_accvgpr_read v[1], acc[2]
  s_waitcnt vmcnt(17) lgkmcnt(0)
  s_nop 0
end
