// target: gfx12_1_0
s_mov_b32 s0, 0xFFFFFFFF
s_mov_b32 s0, -17
s_mov_b32 s0, 64
s_mov_b32 s0, 65
s_mov_b32 s0, lit(1)
s_mov_b32 s0, 0x3f800000
s_mov_b32 s0, 1.0 / 4
s_mov_b32 s0, -7 / 2
s_mov_b32 s0, -7 % 2
s_mov_b32 s0, -8 >> 1
s_mov_b32 s0, 010 + 0b11
s_mov_b32 s0, 0 && 1 / 0
s_add_f16 s0, s1, 1.5
s_mov_b64 s[0:1], 0x7FFFFFFF
s_mov_b64 s[0:1], 0xFFFFFFFF
s_and_b64 s[0:1], s[0:1], (1 << 57) - 1
.long 0xdeadbeef, -1
