s_mov_b64 [ttmp1, ttmp2], 0 // error
s_mov_b64 [ttmp2, ttmp4], 0 // error
s_mov_b64 [s104, ttmp0], 0 // error
s_load_b128 s2, s[0:1], 0 // error
s_load_b512 ttmp4, s[0:1], 0 // error
s_mov_b32 s[0:1], 0 // error
s_mov_b32 ttmp14[2], 0 // error
s_mov_b32 s[3:2], 0 // error
s_mov_b32 v0, 0 // error
s_mov_b32 s0 s1 // error
s_mov_b32 s0 // error
s_mov_b32 s0, s1 + 1 // error
v_add3_u32 v0, s0, s1, s2 // error
v_add_nc_u32_e32 v0, v1, s0 // error
buffer_load_b32 v0, v1, s[0:3], null // error
global_atomic_add_u32 v0, v1, v2, s[0:1] // error
global_load_b32 v0, v1, s[0:1] th:TH_STORE_NT // error
global_load_b32 v0, v1, s[0:1] offset:4 offset:8 // error
global_load_b32 v0, v1, s[0:1] scope // error
global_load_b32 v0, v1, s[0:1] glc:1 // error
