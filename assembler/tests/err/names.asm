var s_save_tmp = ttmp14
function save_sgprs
end
s_mov_b32 s_save_tpm, 0 // error
s_mvo_b32 s0, 0 // error
save_sgrps() // error
s_getreg_b32 s0, hwreg(HW_REG_WAVE_STAUTS) // error
s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS) // error
s_getreg_b32 s0, HW_REG_WAVE_MODE // error
s_load_b32 s0, s2, 0 scoep:SCOPE_SYS // error
s_set_vgpr_msb 0 // error
v_add_f32 v0, v1, v2 // error
s_mov_b32 s106, missing // error
counter = 1 // error
var spoiled = nothing + 1 // error
s_mov_b32 s0, spoiled
