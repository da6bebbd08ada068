// A small gfx9 handler for tests. It has never run on a GPU. It saves with scalar stores alone,
// which is slow, but works after an XNACK error too.

var ROW = 256
// From the hardware words.
var RECORD_TTMPS = 64
var RECORD_LDS = 128

shader main
    asic(DEFAULT)
    type(CS)

    s_branch L_TRAP
    s_branch L_RESTORE

L_TRAP:
    read_status()
    // The replay state is the shader's, and would be applied to the handler's accesses.
    s_getreg_b32 temp, hwreg(HW_REG_IB_STS, 15, 6)
    s_lshl_b32 temp, temp, 26
    s_andn2_b32 ttmp11, ttmp11, 0x3F << 26
    s_or_b32 ttmp11, ttmp11, temp
    s_setreg_imm32_b32 hwreg(HW_REG_IB_STS, 15, 6), 0
    dispatch(1 << 8 | 1 << 11, L_REPORT)

    s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, SAVE_BIT, 1), 0
    s_mov_b64 [temp, temp2], exec
    s_mov_b64 exec, 0
    s_sendmsg sendmsg(MSG_SAVEWAVE)
    // A wave that polls at the highest priority starves those that have yet to ask.
    s_or_b32 pair_lo, status, 2 << 1
    s_setreg_b32 hwreg(HW_REG_STATUS), pair_lo
L_POLL:
    s_sleep 2
    s_cbranch_execz L_POLL
    find_hardware_words()
    store_registers()
    store_vectors()
    s_endpgm_saved

L_REPORT:
    s_getreg_b32 pair_lo, hwreg(HW_REG_SQ_SHADER_TMA_LO)
    s_getreg_b32 pair_hi, hwreg(HW_REG_SQ_SHADER_TMA_HI)
    report()
    s_branch L_RESUME

L_RESTORE:
    s_and_b32 pc_hi, exec_hi, 1 << FIRST_WAVE_BIT
    s_mov_b32 s8, exec_lo
    s_and_b32 s9, exec_hi, 0xFFFF
    find_hardware_words()
    load_vectors()
    load_registers()
    s_barrier

L_RESUME:
    s_and_b32 pc_hi, pc_hi, 0xFFFF
    s_lshr_b32 temp, ttmp11, 26
    s_setreg_b32 hwreg(HW_REG_IB_STS, 15, 6), temp
    // Only a write by name refreshes VCCZ.
    s_and_b64 vcc, vcc, vcc
    write_bits(HW_REG_STATUS, status, 3, 29)
    s_setreg_b32 hwreg(HW_REG_STATUS, 0, 1), status
    s_rfe_b64 [pc_lo, pc_hi]
end

function count_vgprs(count)
    s_getreg_b32 count, hwreg(HW_REG_GPR_ALLOC, 8, 6)
    s_lshl2_add_u32 count, count, 4
end

function count_sgprs(count)
    s_getreg_b32 count, hwreg(HW_REG_GPR_ALLOC, 24, 4)
    s_lshl4_add_u32 count, count, 16
end

function find_hardware_words
    take_record()
    count_vgprs(exec_lo)
    s_mul_i32 exec_lo, exec_lo, ROW
    advance(exec_lo)
    count_sgprs(exec_lo)
    s_lshl_b32 exec_lo, exec_lo, 2
    advance(exec_lo)
end

function store(source, slot)
    s_store_dword source, [pair_lo, pair_hi], 4 * slot glc:1
    s_waitcnt 0
end

// Leaves the pair at the SGPRs, and the address of the hardware words in s[8:9].
function store_registers
    store(temp, 3)
    store(temp2, 4)
    s_mov_b32 temp, m0
    store(temp, 0)
    store(pc_lo, 1)
    s_and_b32 pc_hi, pc_hi, 0xFFFF
    store(pc_hi, 2)
    store(status, 5)
    s_getreg_b32 temp, hwreg(HW_REG_TRAPSTS)
    store(temp, 6)
    store(xnack_mask_lo, 7)
    store(xnack_mask_hi, 8)
    s_getreg_b32 temp, hwreg(HW_REG_MODE)
    store(temp, 9)
    // The shader may have been skipping or indexing vector instructions.
    s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0
    for var n = 4; n <= 11; n ++
        store(ttmp0[n], RECORD_TTMPS / 4 + n)
    end
    store(ttmp13, RECORD_TTMPS / 4 + 13)
    s_and_b32 pc_hi, exec_hi, 1 << FIRST_WAVE_BIT
    s_mov_b64 [ttmp4, ttmp5], [pair_lo, pair_hi]

    count_sgprs(m0)
L_NEXT:
    s_sub_u32 m0, m0, 2
    retreat(8)
    s_movrels_b64 [temp, temp2], s[0:1]
    s_store_dwordx2 [temp, temp2], [pair_lo, pair_hi], 0 glc:1
    s_waitcnt 0
    s_cmp_lg_u32 m0, 0
    s_cbranch_scc1 L_NEXT
    s_mov_b64 s[8:9], [ttmp4, ttmp5]
end

// Stores v0, or the VGPR that indexing puts in its place, at the pair.
function store_row
    s_mov_b32 s4, 0
L_NEXT:
    s_lshl_b32 s5, s4, 2
    for var n = 0; n < 4; n ++
        v_readlane_b32 s[n], v0, s4
        s_add_u32 s4, s4, 1
    end
    s_store_dwordx4 s[0:3], [pair_lo, pair_hi], s5 glc:1
    s_waitcnt 0
    s_cmp_lt_u32 s4, 64
    s_cbranch_scc1 L_NEXT
end

function next_lds_row
    v_add_u32 v2, ROW, v2
    advance(ROW)
    s_sub_u32 s6, s6, ROW
    s_cmp_lg_u32 s6, 0
end

function store_vectors
    count_vgprs(s6)
L_VGPR:
    s_sub_u32 s6, s6, 1
    retreat(ROW)
    s_set_gpr_idx_on s6, 1
    store_row()
    s_set_gpr_idx_off
    s_cmp_lg_u32 s6, 0
    s_cbranch_scc1 L_VGPR

    // Once every wave is here, no shader can touch LDS.
    s_barrier
    measure_lds(s6)
    s_cbranch_scc0 L_DONE
    s_mov_b64 exec, -1
    lane_offsets(v2)
    s_mov_b64 [pair_lo, pair_hi], s[8:9]
    advance(RECORD_LDS)
L_LDS:
    ds_read_b32 v0, v2
    s_waitcnt 0
    store_row()
    next_lds_row()
    s_cbranch_scc1 L_LDS
L_DONE:
end

// Takes the record's address in s[8:9].
function load_vectors
    s_mov_b64 exec, -1
    s_mov_b64 s[0:1], [pair_lo, pair_hi]
    lane_offsets(v1)
    v_mov_b32 v2, v1
    measure_lds(s6)
    s_cbranch_scc0 L_VGPRS
L_LDS:
    global_load_dword v0, v1, [pair_lo, pair_hi] offset:RECORD_LDS glc:1
    s_waitcnt 0
    ds_write_b32 v2, v0
    next_lds_row()
    s_cbranch_scc1 L_LDS

L_VGPRS:
    s_mov_b64 [pair_lo, pair_hi], s[8:9]
    count_vgprs(s7)
    s_mov_b32 s6, 2
L_VGPR:
    global_load_dword v0, v1, [pair_lo, pair_hi] offset:2 * ROW glc:1
    s_waitcnt 0
    s_set_gpr_idx_on s6, 8
    v_mov_b32 v0, v0
    s_set_gpr_idx_off
    advance(ROW)
    s_add_u32 s6, s6, 1
    s_cmp_lt_u32 s6, s7
    s_cbranch_scc1 L_VGPR
    global_load_dword v0, v1, s[8:9] glc:1
    global_load_dword v1, v1, s[8:9] offset:ROW glc:1
    s_waitcnt 0
    s_mov_b64 [pair_lo, pair_hi], s[0:1]
end

function load(destination, slot)
    s_load_dword destination, [pair_lo, pair_hi], 4 * slot glc:1
    s_waitcnt 0
end

function load_registers
    s_mov_b64 [ttmp4, ttmp5], [pair_lo, pair_hi]
    count_sgprs(m0)
L_NEXT:
    s_sub_u32 m0, m0, 2
    retreat(8)
    s_load_dwordx2 [temp, temp2], [pair_lo, pair_hi], 0 glc:1
    s_waitcnt 0
    s_movreld_b64 s[0:1], [temp, temp2]
    s_cmp_lg_u32 m0, 0
    s_cbranch_scc1 L_NEXT
    s_mov_b64 [pair_lo, pair_hi], [ttmp4, ttmp5]

    load(temp, 0)
    s_mov_b32 m0, temp
    load(pc_lo, 1)
    load(pc_hi, 2)
    load(temp, 3)
    load(temp2, 4)
    s_mov_b64 exec, [temp, temp2]
    load(status, 5)
    // Around the save request, which may have come again.
    load(temp, 6)
    write_bits(HW_REG_TRAPSTS, temp, 0, SAVE_BIT)
    write_bits(HW_REG_TRAPSTS, temp, SAVE_BIT + 1, 31 - SAVE_BIT)
    load(xnack_mask_lo, 7)
    load(xnack_mask_hi, 8)
    load(temp, 9)
    s_setreg_b32 hwreg(HW_REG_MODE), temp
    for var n = 4; n <= 11; n ++
        load(ttmp0[n], RECORD_TTMPS / 4 + n)
    end
    load(ttmp13, RECORD_TTMPS / 4 + 13)
end
