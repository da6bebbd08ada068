//! Every integer ALU instruction against `data/alu.txt`.

use cwsr_emulator::{Place, Replay};
use cwsr_isa::{Opcode, Target};

use crate::support::run;

/// What the destination, registers 0 and 1, holds before the instruction.
const BEFORE: u64 = 0x1122_3344_5566_7788;
/// The sources, in the pairs of registers from 2, 4 and 6, and the flag: SCC or the lane's VCC.
#[rustfmt::skip]
const OPERANDS: [([u64; 3], bool); 6] = [
    ([0x8000_0001_8000_00F0, 0x0000_0001_0008_0F24, 0xFFFF_FFFF_0000_000C], true),
    ([0x0000_0000_00C0_1234, 0xFEDC_BA98_F6A8_5403, 0x0000_0007_FFFF_FFE5], false),
    ([u64::MAX; 3], true),
    ([0x0000_0500_0000_0000, 0x0000_0500_0014_0021, 0x0000_0000_8000_0000], false),
    ([0, 0, 3], true),
    ([0x7FFF_FFFF_7FFF_FFFF, 0x0000_0002_7FFF_FFFF, 1], false),
];
const LANE: u32 = 7;
const VCC: u8 = 106;
const SCC: u8 = 124;

/// Each instruction that starts with `prefix`, and what it gives for each set of operands.
fn rows(prefix: &str) -> Vec<(&'static str, Vec<&'static str>)> {
    let lines = include_str!("../data/alu.txt").lines();
    let rows = lines.filter(|line| line.starts_with(prefix));
    let rows = rows.map(|line| line.split_once('|').unwrap());
    rows.map(|(code, cells)| (code.trim(), cells.split_whitespace().collect()))
        .collect()
}

fn load(file: char, sources: [u64; 3]) -> String {
    let pairs = [BEFORE].into_iter().chain(sources);
    let words = pairs.flat_map(|pair| [pair as u32, (pair >> 32) as u32]);
    let moves = words.enumerate();
    moves
        .map(|(number, word)| format!("{file}_mov_b32 {file}{number}, {word:#x};"))
        .collect()
}

/// A cell of the table. It shows as much of the destination as the code names.
fn cell(code: &str, file: char, [low, high]: [u32; 2], flag: u32) -> String {
    let result = u64::from(high) << 32 | u64::from(low);
    if code.contains(&format!(" {file}[0:1]")) {
        format!("{result:x}/{flag}")
    } else if code.contains(&format!(" {file}0")) {
        assert_eq!(result >> 32, BEFORE >> 32, "{code}");
        format!("{low:x}/{flag}")
    } else {
        assert_eq!(result, BEFORE, "{code}");
        format!("/{flag}")
    }
}

fn scalar(replay: &Replay, number: u8) -> u32 {
    let word = replay.read(Place::Scalar { wave: 0, number });
    word.unwrap().get().unwrap()
}

fn target_of(code: &str) -> Target {
    match Opcode::find(Target::Gfx12, code.split(' ').next().unwrap()) {
        Some(_) => Target::Gfx12,
        None => Target::Gfx12_1_0,
    }
}

#[test]
fn scalar_instructions_follow_the_guide() {
    let rows = rows("s_");
    assert!(rows.len() > 100);
    for (code, expected) in rows {
        let found = OPERANDS.map(|(sources, flag)| {
            // EXEC is the second source of the instructions that change it.
            let (load, flag) = (load('s', sources), u8::from(flag));
            let all = format!("{load} s_mov_b64 exec, s[4:5]; s_cmp_eq_u32 1, {flag}; {code}");
            run(Target::Gfx12, "wave_size = 64", &all, |replay| {
                let result = [0, 1].map(|number| scalar(replay, number));
                cell(code, 's', result, scalar(replay, SCC))
            })
        });
        assert_eq!(found.to_vec(), expected, "{code}");
    }
}

#[test]
fn vector_instructions_follow_the_guide() {
    let rows = rows("v_");
    assert!(rows.len() > 80);
    for (code, expected) in rows {
        let target = target_of(code);
        let found = OPERANDS.map(|(sources, flag)| {
            let (load, flags) = (load('v', sources), -i32::from(flag));
            let all = format!("s_mov_b32 exec_lo, -1; {load} s_mov_b32 vcc_lo, {flags}; {code}");
            run(target, "", &all, |replay| {
                let (wave, lane) = (0, LANE);
                let result = [0, 1].map(|register| {
                    let place = Place::Vgpr {
                        wave,
                        register,
                        lane,
                    };
                    replay.read(place).unwrap().get().unwrap()
                });
                cell(code, 'v', result, scalar(replay, VCC) >> LANE & 1)
            })
        });
        assert_eq!(found.to_vec(), expected, "{code}");
    }
}

/// A whole wave runs by the row or by formula, and half of one a lane at a time.
#[test]
fn a_whole_wave_gets_what_its_two_halves_do() {
    // The first word and the step of each source.
    let progressions: [[(u32, i32); 3]; 3] = [
        [(0, 4), (0xFC, 0), (0, 0)],
        [(0xFFF0, 1), (3, 0), (u32::MAX, 0)],
        [(5, 0), (0x8000_0010, -3), (7, 0x1_0001)],
    ];
    for (code, _) in rows("v_") {
        for sources in progressions {
            let mut load = "s_mov_b32 exec_lo, -1; v_mbcnt_lo_u32_b32 v1, -1, 0;".to_owned();
            for register in 2..8 {
                let (first, step) = sources[register / 2 - 1];
                load += &format!("v_mul_lo_u32 v{register}, {step}, v1;");
                load += &format!("v_add_nc_u32 v{register}, {first:#x}, v{register};");
            }
            let after = |masks: &[u32]| {
                let runs = masks.iter().map(|mask| {
                    format!("s_mov_b32 exec_lo, {mask:#x}; s_mov_b32 vcc_lo, 0xF0F00F0F; {code};")
                });
                let all = format!("{load} v_mov_b32 v0, v1; {}", String::from_iter(runs));
                run(target_of(code), "", &all, |replay| {
                    let place = |word: u32| Place::Vgpr {
                        wave: 0,
                        register: word / 32,
                        lane: word % 32,
                    };
                    Vec::from_iter((0..64).map(|word| replay.read(place(word)).unwrap().get()))
                })
            };
            let halves = after(&[0x5555_5555, 0xAAAA_AAAA]);
            assert_eq!(after(&[u32::MAX]), halves, "{code} {sources:x?}");
        }
    }
}
