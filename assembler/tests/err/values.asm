s_mov_b32 s0, 0x100000000 // error
s_mov_b32 s0, -0x80000001 // error
s_and_b64 s[0:1], s[0:1], 0x01FFFFFFFFFFFFFF // error
s_mov_b64 exec, -17 // error
s_sleep 0x10000 // error
ds_load_b32 v0, v1 offset:65536 // error
global_load_b32 v0, v1, s[0:1] offset:1 << 23 // error
s_getreg_b32 s0, hwreg(HW_REG_WAVE_MODE, 0, 33) // error
s_barrier_signal 65 // error
s_add_u32 s0, 100, 200 // error
s_mov_b32 s0, 1 / 0 // error
s_mov_b32 s0, 1 << 64 // error
s_mov_b32 s0, (1 << 40) * (1 << 40) // error
s_mov_b32 s0, 1e60 // error
.long 1 << 32 // error
