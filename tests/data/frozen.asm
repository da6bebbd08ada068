// A fixed variant of the built-in handler, in one file and without comments. Snapshots and saved
// cases quote its lines and its digest, so it does not follow handlers/.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 16
#endif
#if BLOCK_SIZE != 16 && BLOCK_SIZE != 32
#error BLOCK_SIZE must be 16 or 32
#endif
var pc_lo = ttmp0
var pc_hi = ttmp1
var temp = ttmp2
var temp2 = ttmp3
var state = ttmp12
var flags = ttmp14
var tma_lo = ttmp14
var tma_hi = ttmp15
var record_lo = ttmp14
var record_hi = ttmp15
var shader_exec_lo = ttmp2
var shader_exec_hi = ttmp3
var scalars_lo = ttmp2
var scalars_hi = ttmp3
var cursor_lo = ttmp4
var cursor_hi = ttmp5
var live_vgprs = ttmp6
var record_vgprs = ttmp7
var is_wave64 = ttmp8
var limit = ttmp9
var work = ttmp10
var saved = s0
var PC_ADDRESS_MASK = 0xFFFF
var PC_OWED_VGPRS_SHIFT = 16
var PC_OWED_VGPRS_BITS = 9
var PC_OWED_VGPRS_MASK = ((1 << PC_OWED_VGPRS_BITS) - 1) << PC_OWED_VGPRS_SHIFT
var PC_TRAP_ID_MASK = 0xF0000000
var FIRST_WAVE_BIT = 26
var DEP_MODE_SHIFT = 26
var DEP_MODE_BITS = 2
var DEP_MODE_MASK = 3 << DEP_MODE_SHIFT
var TTMP11_DEBUG_BIT = 23
var STATUS_NO_VGPRS_BIT = 24
var STATUS_WAVE64_BIT = 29
var STATUS_DYNAMIC_BIT = 30
var STATE_BARRIER_COMPLETE = 1 << 2
var STATE_SCC_BIT = 9
var STATE_SYS_PRIO = 3 << 10
var STATE_HALT_BIT = 14
var STATE_POISON_BIT = 15
var FLAG_ADDRESS_WATCH = 0xF
var FLAG_SAVE_BIT = 5
var FLAG_HOST_TRAP_BIT = 7
var FLAGS_UNMASKABLE = 1 << 4 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 11
var ENABLE_ADDRESS_WATCH = 1 << 7
var ENABLE_SINGLE_STEP = 1 << 9
var GROUP_BARRIER = -1
var TRAP_BARRIER = -2
var BARRIER_SIGNALS_SHIFT = 16
var BARRIER_SIGNALS_BITS = 7
var TMA_SECOND_LEVEL_CODE = 0
var TMA_SECOND_LEVEL_DATA = 8
var TMA_DEBUG_ENABLED = 16
var ROW_WAVE32 = 128
var ROW_WAVE64 = 256
var RECORD_SGPRS = 0
var RECORD_HARDWARE = 512
var RECORD_TTMPS = 576
var RECORD_LDS = 640
var SLOT_M0 = 0
var SLOT_PC_LO = 1
var SLOT_PC_HI = 2
var SLOT_EXEC_LO = 3
var SLOT_EXEC_HI = 4
var SLOT_STATE = 5
var SLOT_FLAGS = 6
var SLOT_VGPR_COUNT = 7
var SLOT_MODE = 8
var SLOT_SCRATCH_LO = 9
var SLOT_SCRATCH_HI = 10
var SLOT_USER_FLAGS = 11
var SLOT_TRAP_CTRL = 12
var SLOT_STATUS = 13
var SLOT_BARRIER = 14
var SLOT_TTMP0 = 16
shader main
    asic(DEFAULT)
    type(CS)
    wave_size(32)
    s_branch L_TRAP
    s_branch L_RESTORE
L_TRAP:
    enter_trap()
    s_bitcmp1_b32 state, STATE_HALT_BIT
    s_cbranch_scc1 L_HALTED
    dispatch_running_wave()
L_SECOND_LEVEL:
    jump_to_second_level_if_any()
    stand_in_for_second_level()
    s_branch L_RESUME
L_HALTED:
    dispatch_halted_wave()
L_SAVE:
    end_if_vgprs_are_released()
L_SAVE_AGAIN:
    ask_for_record()
    store_v0()
    meet_group()
    store_hardware_registers()
    store_sgprs()
    store_vectors()
    store_extra_vgprs()
    meet_group()
    s_endpgm_saved
L_RESTORE:
    open_record()
    restore_extra_vgprs()
    restore_vectors()
    restore_group_barrier()
    restore_hardware_registers()
    restore_scalars()
    s_setreg_b32 hwreg(HW_REG_WAVE_STATE_PRIV), state
    meet_group()
    s_and_b32 temp, pc_hi, PC_OWED_VGPRS_MASK
    s_cbranch_scc1 L_SAVE_AGAIN
L_RESUME:
    return_to_shader()
end
function bit_field(shift, bits)
    return shift | bits << 16
end
function enter_trap
    s_getreg_b32 state, hwreg(HW_REG_WAVE_STATE_PRIV)
    s_andn2_b32 state, state, STATE_SYS_PRIO | 1 << STATE_POISON_BIT
    s_getreg_b32 temp, hwreg(HW_REG_WAVE_SCHED_MODE, 0, DEP_MODE_BITS)
    s_wait_alu 0
    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, DEP_MODE_BITS), 0
    s_lshl_b32 temp, temp, DEP_MODE_SHIFT
    s_andn2_b32 ttmp11, ttmp11, DEP_MODE_MASK
    s_or_b32 ttmp11, ttmp11, temp
end
function dispatch_running_wave
    s_getreg_b32 flags, hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV)
    s_and_b32 temp, flags, FLAGS_UNMASKABLE
    s_cbranch_scc1 L_SECOND_LEVEL
    s_and_b32 temp, pc_hi, PC_TRAP_ID_MASK
    s_cbranch_scc1 L_SECOND_LEVEL
    s_and_b32 temp, flags, FLAG_ADDRESS_WATCH
    s_cselect_b32 temp, ENABLE_ADDRESS_WATCH, 0
    s_or_b32 temp, temp, ENABLE_SINGLE_STEP
    s_getreg_b32 temp2, hwreg(HW_REG_WAVE_EXCP_FLAG_USER, 0, 7)
    s_or_b32 temp, temp, temp2
    s_getreg_b32 temp2, hwreg(HW_REG_WAVE_TRAP_CTRL)
    s_and_b32 temp, temp, temp2
    s_cbranch_scc1 L_SECOND_LEVEL
    s_bitcmp1_b32 flags, FLAG_SAVE_BIT
    s_cbranch_scc1 L_SAVE
end
function dispatch_halted_wave
L_POLL:
    s_getreg_b32 flags, hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV)
    s_bitcmp1_b32 flags, FLAG_HOST_TRAP_BIT
    s_cbranch_scc1 L_SECOND_LEVEL
    s_bitcmp1_b32 flags, FLAG_SAVE_BIT
    s_cbranch_scc1 L_SAVE
    s_sleep 16
    s_branch L_POLL
end
function jump_to_second_level_if_any
    s_sendmsg_rtn_b64 [tma_lo, tma_hi], sendmsg(MSG_RTN_GET_TMA)
    s_wait_kmcnt 0
    s_lshl_b64 [tma_lo, tma_hi], [tma_lo, tma_hi], 24
    s_ashr_i64 [tma_lo, tma_hi], [tma_lo, tma_hi], 16
    s_and_b32 temp, ttmp11, DEP_MODE_MASK
    s_or_b32 pc_hi, pc_hi, temp
    s_load_b32 temp, [tma_lo, tma_hi], TMA_DEBUG_ENABLED scope:SCOPE_SYS
    s_wait_kmcnt 0
    s_lshl_b32 temp, temp, TTMP11_DEBUG_BIT
    s_bitset0_b32 ttmp11, TTMP11_DEBUG_BIT
    s_or_b32 ttmp11, ttmp11, temp
    s_load_b64 [temp, temp2], [tma_lo, tma_hi], TMA_SECOND_LEVEL_CODE scope:SCOPE_SYS
    s_load_b64 [tma_lo, tma_hi], [tma_lo, tma_hi], TMA_SECOND_LEVEL_DATA scope:SCOPE_SYS
    s_wait_kmcnt 0
    s_cmp_eq_u64 [temp, temp2], 0
    s_cbranch_scc1 L_NONE
    s_setpc_b64 [temp, temp2]
L_NONE:
end
function stand_in_for_second_level
    s_and_b32 temp, pc_hi, PC_TRAP_ID_MASK
    s_cbranch_scc0 L_NOT_S_TRAP
    s_add_u32 pc_lo, pc_lo, 4
    s_addc_u32 pc_hi, pc_hi, 0
    s_branch L_DONE
L_NOT_S_TRAP:
    s_getreg_b32 temp, hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV, FLAG_HOST_TRAP_BIT, 1)
    s_cmp_eq_u32 temp, 0
    s_cselect_b32 temp, 1 << STATE_HALT_BIT, 0
    s_cselect_b32 temp2, 8, 0
    s_or_b32 state, state, temp
    s_sub_u32 pc_lo, pc_lo, temp2
    s_subb_u32 pc_hi, pc_hi, 0
L_DONE:
end
function return_to_shader
    s_and_b32 pc_hi, pc_hi, PC_ADDRESS_MASK
    s_bfe_u32 temp, ttmp11, bit_field(DEP_MODE_SHIFT, DEP_MODE_BITS)
    s_setreg_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, DEP_MODE_BITS), temp
    s_lshr_b32 temp, state, STATE_SCC_BIT
    s_setreg_b32 hwreg(HW_REG_WAVE_STATE_PRIV, STATE_SCC_BIT, STATE_POISON_BIT - STATE_SCC_BIT + 1), temp
    s_rfe_b64 [pc_lo, pc_hi]
end
function take_record_from_exec
    s_mov_b32 record_lo, exec_lo
    s_and_b32 record_hi, exec_hi, PC_ADDRESS_MASK
end
function measure_record
    s_getreg_b32 live_vgprs, hwreg(HW_REG_WAVE_GPR_ALLOC, 12, 8)
    s_lshl2_add_u32 live_vgprs, live_vgprs, 4
    s_getreg_b32 work, hwreg(HW_REG_WAVE_STATUS)
    s_bitcmp1_b32 work, STATUS_DYNAMIC_BIT
    s_cselect_b32 record_vgprs, BLOCK_SIZE, live_vgprs
    s_bfe_u32 is_wave64, work, bit_field(STATUS_WAVE64_BIT, 1)
    s_mul_i32 work, record_vgprs, ROW_WAVE32
    s_lshl_b32 work, work, is_wave64
    s_add_u32 scalars_lo, record_lo, work
    s_addc_u32 scalars_hi, record_hi, 0
end
function advance_cursor(bytes)
    s_add_u32 cursor_lo, cursor_lo, bytes
    s_addc_u32 cursor_hi, cursor_hi, 0
end
function begin_lds_copy
    s_mov_b64 [cursor_lo, cursor_hi], [scalars_lo, scalars_hi]
    v_mbcnt_lo_u32_b32 v1, -1, 0
    v_mbcnt_hi_u32_b32 v1, -1, v1
    v_lshlrev_b32 v1, 2, v1
    s_getreg_b32 limit, hwreg(HW_REG_WAVE_LDS_ALLOC, 12, 9)
    s_bitcmp1_b32 pc_hi, FIRST_WAVE_BIT
    s_cselect_b32 limit, limit, 0
    s_lshl_b32 limit, limit, 9
end
function next_lds_row(row)
    v_add_nc_u32 v1, row, v1
    advance_cursor(row)
    s_sub_u32 limit, limit, row
    s_cmp_lg_u32 limit, 0
end
function meet_group
    s_barrier_signal TRAP_BARRIER
    s_barrier_wait TRAP_BARRIER
end
function end_if_vgprs_are_released
    s_getreg_b32 temp, hwreg(HW_REG_WAVE_STATUS)
    s_bitcmp1_b32 temp, STATUS_NO_VGPRS_BIT
    s_cbranch_scc0 L_HAS_VGPRS
    s_endpgm
L_HAS_VGPRS:
end
function ask_for_record
    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV, FLAG_SAVE_BIT, 1), 0
    s_mov_b64 [shader_exec_lo, shader_exec_hi], exec
    s_sendmsg_rtn_b64 [exec_lo, exec_hi], sendmsg(MSG_RTN_SAVE_WAVE)
    s_wait_kmcnt 0
    take_record_from_exec()
    s_bitset0_b32 pc_hi, FIRST_WAVE_BIT
    s_and_b32 exec_hi, exec_hi, 1 << FIRST_WAVE_BIT
    s_or_b32 pc_hi, pc_hi, exec_hi
end
function store_v0
    s_mov_b64 exec, -1
    global_store_addtid_b32 v0, [record_lo, record_hi] scope:SCOPE_SYS
end
function collect(slot, source)
    s_mov_b32 m0, source
    v_writelane_b32 v0, m0, slot
end
function collect_hardware(slot, register)
    s_getreg_b32 m0, hwreg(register)
    v_writelane_b32 v0, m0, slot
end
function store_hardware_registers
    v_mov_b32 v0, 0
    v_writelane_b32 v0, m0, SLOT_M0
    collect(SLOT_PC_LO, pc_lo)
    s_and_b32 m0, pc_hi, PC_ADDRESS_MASK
    v_writelane_b32 v0, m0, SLOT_PC_HI
    collect(SLOT_EXEC_LO, shader_exec_lo)
    collect(SLOT_EXEC_HI, shader_exec_hi)
    collect_hardware(SLOT_FLAGS, HW_REG_WAVE_EXCP_FLAG_PRIV)
    collect_hardware(SLOT_MODE, HW_REG_WAVE_MODE)
    collect_hardware(SLOT_SCRATCH_LO, HW_REG_WAVE_SCRATCH_BASE_LO)
    collect_hardware(SLOT_SCRATCH_HI, HW_REG_WAVE_SCRATCH_BASE_HI)
    collect_hardware(SLOT_USER_FLAGS, HW_REG_WAVE_EXCP_FLAG_USER)
    collect_hardware(SLOT_TRAP_CTRL, HW_REG_WAVE_TRAP_CTRL)
    collect_hardware(SLOT_STATUS, HW_REG_WAVE_STATUS)
    collect_barrier()
    for var n = 4; n <= 11; n ++
        collect(SLOT_TTMP0 + n, ttmp0[n])
    end
    collect(SLOT_TTMP0 + 13, ttmp13)
    measure_record()
    s_bfe_u32 work, pc_hi, bit_field(PC_OWED_VGPRS_SHIFT, PC_OWED_VGPRS_BITS)
    s_max_u32 m0, live_vgprs, work
    v_writelane_b32 v0, m0, SLOT_VGPR_COUNT
    s_mov_b32 exec_hi, 0
    global_store_addtid_b32 v0, [scalars_lo, scalars_hi] offset:RECORD_HARDWARE scope:SCOPE_SYS
end
function collect_barrier
    s_getreg_b32 m0, hwreg(HW_REG_WAVE_STATE_PRIV)
    s_and_b32 m0, m0, STATE_BARRIER_COMPLETE
    s_or_b32 state, state, m0
    collect(SLOT_STATE, state)
    s_get_barrier_state temp, GROUP_BARRIER
    s_wait_kmcnt 0
    collect(SLOT_BARRIER, temp)
end
function store_sgprs
    for var first = 0; first < 96; first += 32
        for var lane = 0; lane < 32; lane ++
            v_writelane_b32 v0, s[first + lane], lane
        end
        global_store_addtid_b32 v0, [scalars_lo, scalars_hi] offset:RECORD_SGPRS + 4 * first scope:SCOPE_SYS
    end
    for var lane = 0; lane < 10; lane ++
        v_writelane_b32 v0, s[96 + lane], lane
    end
    v_writelane_b32 v0, vcc_lo, 10
    v_writelane_b32 v0, vcc_hi, 11
    global_store_addtid_b32 v0, [scalars_lo, scalars_hi] offset:RECORD_SGPRS + 4 * 96 scope:SCOPE_SYS
end
function store_vectors
    s_cmp_eq_u32 is_wave64, 1
    s_cbranch_scc1 L_WAVE64
    store_vgprs(ROW_WAVE32)
    store_lds(ROW_WAVE32)
    s_branch L_DONE
L_WAVE64:
    s_mov_b32 exec_hi, -1
    store_vgprs(ROW_WAVE64)
    store_lds(ROW_WAVE64)
L_DONE:
end
function fetch_four_vgprs
    for var n = 0; n < 4; n ++
        v_movrels_b32 v[n], v[n]
    end
end
function store_vgprs(row)
    for var n = 1; n < 4; n ++
        global_store_addtid_b32 v[n], [record_lo, record_hi] offset:n * row scope:SCOPE_SYS
    end
    s_mov_b64 [cursor_lo, cursor_hi], [record_lo, record_hi]
    s_mov_b32 m0, 4
    s_branch L_TEST
L_NEXT:
    advance_cursor(4 * row)
    fetch_four_vgprs()
    for var n = 0; n < 4; n ++
        global_store_addtid_b32 v[n], [cursor_lo, cursor_hi] offset:n * row scope:SCOPE_SYS
    end
    s_add_u32 m0, m0, 4
L_TEST:
    s_cmp_lt_u32 m0, record_vgprs
    s_cbranch_scc1 L_NEXT
end
function store_lds(row)
    begin_lds_copy()
    s_cbranch_scc0 L_DONE
L_NEXT:
    ds_load_b32 v0, v1
    s_wait_dscnt 0
    global_store_addtid_b32 v0, [cursor_lo, cursor_hi] offset:RECORD_LDS scope:SCOPE_SYS
    next_lds_row(row)
    s_cbranch_scc1 L_NEXT
L_DONE:
end
function store_extra_vgprs
    s_mov_b32 m0, record_vgprs
    s_mov_b32 work, 0
    s_branch L_TEST
L_NEXT:
    fetch_four_vgprs()
    scratch_store_b128 off, v[0:3], work scope:SCOPE_SYS
    s_add_u32 work, work, 16
    s_add_u32 m0, m0, 4
L_TEST:
    s_cmp_lt_u32 m0, live_vgprs
    s_cbranch_scc1 L_NEXT
end
function open_record
    take_record_from_exec()
    s_and_b32 pc_hi, exec_hi, 1 << FIRST_WAVE_BIT
    s_mov_b64 exec, -1
    measure_record()
    s_load_b512 saved, [scalars_lo, scalars_hi], RECORD_HARDWARE scope:SCOPE_SYS
    s_wait_kmcnt 0
    s_setreg_b32 hwreg(HW_REG_WAVE_SCRATCH_BASE_LO), saved[SLOT_SCRATCH_LO]
    s_setreg_b32 hwreg(HW_REG_WAVE_SCRATCH_BASE_HI), saved[SLOT_SCRATCH_HI]
end
function place_four_vgprs
    s_wait_loadcnt 0
    for var n = 0; n < 4; n ++
        v_movreld_b32 v[n], v[n]
    end
    s_add_u32 m0, m0, 4
end
function restore_extra_vgprs
    s_cmp_eq_u32 saved[SLOT_VGPR_COUNT], record_vgprs
    s_cbranch_scc1 L_DONE
L_RETRY:
    s_alloc_vgpr saved[SLOT_VGPR_COUNT]
    s_cbranch_scc1 L_GRANTED
    s_sleep 16
    s_getreg_b32 work, hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV)
    s_bitcmp1_b32 work, FLAG_SAVE_BIT
    s_cbranch_scc0 L_RETRY
    s_lshl_b32 work, saved[SLOT_VGPR_COUNT], PC_OWED_VGPRS_SHIFT
    s_or_b32 pc_hi, pc_hi, work
    s_branch L_DONE
L_GRANTED:
    s_mov_b32 m0, BLOCK_SIZE
    s_mov_b32 work, 0
L_NEXT:
    scratch_load_b128 v[0:3], off, work scope:SCOPE_SYS
    place_four_vgprs()
    s_add_u32 work, work, 16
    s_cmp_lt_u32 m0, saved[SLOT_VGPR_COUNT]
    s_cbranch_scc1 L_NEXT
L_DONE:
end
function restore_vectors
    s_cmp_eq_u32 is_wave64, 1
    s_cbranch_scc1 L_WAVE64
    load_lds(ROW_WAVE32)
    load_vgprs(ROW_WAVE32)
    s_branch L_DONE
L_WAVE64:
    load_lds(ROW_WAVE64)
    load_vgprs(ROW_WAVE64)
L_DONE:
    s_wait_loadcnt_dscnt 0
end
function load_lds(row)
    begin_lds_copy()
    s_cbranch_scc0 L_DONE
L_NEXT:
    global_load_addtid_b32 v0, [cursor_lo, cursor_hi] offset:RECORD_LDS scope:SCOPE_SYS
    s_wait_loadcnt 0
    ds_store_b32 v1, v0
    next_lds_row(row)
    s_cbranch_scc1 L_NEXT
L_DONE:
end
function load_four_vgprs(address_lo, address_hi, row)
    for var n = 0; n < 4; n ++
        global_load_addtid_b32 v[n], [address_lo, address_hi] offset:n * row scope:SCOPE_SYS
    end
end
function load_vgprs(row)
    s_mov_b64 [cursor_lo, cursor_hi], [record_lo, record_hi]
    s_mov_b32 m0, 4
    s_branch L_TEST
L_NEXT:
    advance_cursor(4 * row)
    load_four_vgprs(cursor_lo, cursor_hi, row)
    place_four_vgprs()
L_TEST:
    s_cmp_lt_u32 m0, record_vgprs
    s_cbranch_scc1 L_NEXT
    load_four_vgprs(record_lo, record_hi, row)
end
function restore_group_barrier
    s_bitcmp1_b32 pc_hi, FIRST_WAVE_BIT
    s_cbranch_scc0 L_DONE
    s_bfe_u32 work, saved[SLOT_BARRIER], bit_field(BARRIER_SIGNALS_SHIFT, BARRIER_SIGNALS_BITS)
    s_cbranch_scc0 L_DONE
L_NEXT:
    s_barrier_signal GROUP_BARRIER
    s_sub_u32 work, work, 1
    s_cmp_lg_u32 work, 0
    s_cbranch_scc1 L_NEXT
L_DONE:
end
function restore_flags(first_bit, bits)
    s_lshr_b32 work, saved[SLOT_FLAGS], first_bit
    s_setreg_b32 hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV, first_bit, bits), work
end
function restore_hardware_registers
    restore_flags(0, FLAG_SAVE_BIT)
    restore_flags(FLAG_SAVE_BIT + 1, FLAG_HOST_TRAP_BIT - FLAG_SAVE_BIT - 1)
    restore_flags(FLAG_HOST_TRAP_BIT + 1, 31 - FLAG_HOST_TRAP_BIT)
    s_setreg_b32 hwreg(HW_REG_WAVE_EXCP_FLAG_USER), saved[SLOT_USER_FLAGS]
    s_setreg_b32 hwreg(HW_REG_WAVE_TRAP_CTRL), saved[SLOT_TRAP_CTRL]
    s_setreg_b32 hwreg(HW_REG_WAVE_MODE), saved[SLOT_MODE]
    s_mov_b32 state, saved[SLOT_STATE]
    s_mov_b32 pc_lo, saved[SLOT_PC_LO]
    s_or_b32 pc_hi, pc_hi, saved[SLOT_PC_HI]
    s_mov_b32 m0, saved[SLOT_M0]
    s_mov_b32 exec_lo, saved[SLOT_EXEC_LO]
    s_mov_b32 exec_hi, saved[SLOT_EXEC_HI]
end
function restore_scalars
    for var first = 0; first < 96; first += 16
        s_load_b512 s[first], [scalars_lo, scalars_hi], RECORD_SGPRS + 4 * first scope:SCOPE_SYS
    end
    s_load_b256 s96, [scalars_lo, scalars_hi], RECORD_SGPRS + 4 * 96 scope:SCOPE_SYS
    s_load_b64 s104, [scalars_lo, scalars_hi], RECORD_SGPRS + 4 * 104 scope:SCOPE_SYS
    s_load_b64 vcc, [scalars_lo, scalars_hi], RECORD_SGPRS + 4 * 106 scope:SCOPE_SYS
    s_load_b256 ttmp4, [scalars_lo, scalars_hi], RECORD_TTMPS + 4 * 4 scope:SCOPE_SYS
    s_load_b32 ttmp13, [scalars_lo, scalars_hi], RECORD_TTMPS + 4 * 13 scope:SCOPE_SYS
    s_wait_kmcnt 0
end
