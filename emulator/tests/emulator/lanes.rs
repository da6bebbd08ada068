//! Instructions that move data between lanes, or that do two things at once.

use cwsr_emulator::Place;
use cwsr_isa::Target;

use crate::support::{OPEN_RECORD, causes, run};

/// Lanes 0, 1, 16 and 17 of v1, which starts as 99 beside the lane numbers in v0.
fn lanes_after(target: Target, code: &str) -> [u32; 4] {
    let open = if target == Target::Gfx12_1_0 {
        OPEN_RECORD
    } else {
        "s_mov_b64 exec, -1"
    };
    let code = format!("{open}; v_mbcnt_lo_u32_b32 v0, -1, 0; v_mov_b32 v1, 99; s_nop 7; {code}");
    run(target, "lds_bytes = 2048", &code, |replay| {
        assert_eq!(replay.unmodelled(), None, "{code}");
        assert_eq!(causes(replay), [""; 0], "{code}");
        let place = |lane| Place::Vgpr {
            wave: 0,
            register: 1,
            lane,
        };
        [0, 1, 16, 17].map(|lane| replay.read(place(lane)).unwrap().value)
    })
}

#[test]
#[rustfmt::skip]
fn a_lane_takes_the_source_that_dpp_selects() {
    let table = [
        ("v_mov_b32 v1, v0 row_shr:1", [99, 0, 99, 16]),
        ("v_mov_b32 v1, v0 row_shr:1 bound_ctrl:1", [0, 0, 0, 16]),
        ("v_or_b32 v1, v0, v0 quad_perm:[2,3,0,1] row_mask:2", [99, 99, 18, 19]),
        // Lane 0 is not active, so it is no source.
        ("s_mov_b32 exec_lo, -2; s_nop 7; v_mov_b32 v1, v0 row_shr:1", [99, 99, 99, 16]),
    ];
    for (code, lanes) in table {
        assert_eq!(lanes_after(Target::Gfx9, code), lanes, "{code}");
        assert_eq!(lanes_after(Target::Gfx12, code), lanes, "{code}");
    }
}

#[test]
#[rustfmt::skip]
fn operands_that_go_up_evenly_are_shuffled_and_packed_like_any_others() {
    let table = [
        ("v_add_nc_u32 v1, v0, v0 row_shr:1", [99, 1, 99, 33]),
        ("v_mov_b32 v2, 0; s_nop 7; v_or_b32 v1, v0, v2 row_shr:1", [99, 0, 99, 16]),
        ("v_add_nc_u32 v2, 0xFFFF, v0; v_pk_add_u16 v1, v2, v2", [0xFFFE, 0x2_0000, 0x2_001E, 0x2_0020]),
    ];
    for (code, lanes) in table {
        let code = format!("v_mbcnt_hi_u32_b32 v0, -1, v0; s_nop 7; {code}");
        assert_eq!(lanes_after(Target::Gfx12, &code), lanes, "{code}");
    }
}

#[test]
fn a_pair_runs_both_halves() {
    let code = "v_dual_mov_b32 v3, v0 :: v_dual_mov_b32 v0, 5; v_add_nc_u32 v1, v0, v3";
    assert_eq!(lanes_after(Target::Gfx12, code), [5, 6, 21, 22]);
}

#[test]
fn an_asynchronous_load_reaches_lds_once_it_is_waited_for() {
    let load = "v_lshlrev_b32 v2, 2, v0; global_store_b32 v2, v0, s[100:101]; s_wait_storecnt 0
        global_load_async_to_lds_b32 v2, v2, s[100:101]";
    let read = "ds_load_b32 v1, v2; s_wait_dscnt 0";
    let code = format!("{load}; s_wait_asynccnt 0; {read}");
    assert_eq!(lanes_after(Target::Gfx12_1_0, &code), [0, 1, 16, 17]);

    let code = format!("{OPEN_RECORD}; v_mbcnt_lo_u32_b32 v0, -1, 0; {load}; {read}");
    let found = run(Target::Gfx12_1_0, "lds_bytes = 2048", &code, causes);
    assert_eq!(found, ["load-in-flight/LDS"]);
}
