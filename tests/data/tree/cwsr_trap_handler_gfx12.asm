// A small program in the shape of a kernel source: one file, built for two chips.

#define CHIP_GFX12 37
#define CHIP_GC_12_0_3 38

var s_count = ttmp2

function count_down(step)
L_AGAIN:
  s_sub_u32 s_count, s_count, step
  s_cbranch_scc0 L_AGAIN
end

shader main
  asic(DEFAULT)
  type(CS)
  wave_size(32)

  s_branch L_SAVE
  s_branch L_RESTORE

L_SAVE:
  s_getreg_b32 s_count, hwreg(HW_REG_WAVE_STATUS)
#if ASIC_FAMILY == CHIP_GFX12
  s_mov_b32 s_count, 0x1234
#endif
  count_down(1)
  s_endpgm

L_RESTORE:
  v_mov_b32 v0, s_count
  s_endpgm
end
