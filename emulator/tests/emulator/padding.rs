//! Holds the rules on wait states against the padding that `llc` inserts.

use std::io::Write;
use std::process::{Command, Stdio};

use cwsr_emulator::{Case, Model, Program, Replay, Warning};
use cwsr_isa::Target;

use crate::source::assemble;
use crate::support::causes;

const DESCRIPTOR: &str = "$sgpr0_sgpr1_sgpr2_sgpr3";
const NOP: u32 = 0xBF80_0000;

/// In LLVM's machine IR. Each chip has the first so many.
#[rustfmt::skip]
const INSTRUCTIONS: [&str; 21] = [
    "S_SETREG_B32 $sgpr4, 1, implicit-def $mode, implicit $mode",
    "$sgpr5 = S_GETREG_B32 1, implicit $mode",
    "$m0 = S_MOV_B32 0",
    "S_SENDMSG 1, implicit $exec, implicit $m0",
    "$sgpr6 = S_MOVRELS_B32 $sgpr7, implicit $m0",
    "$sgpr4 = V_READLANE_B32 $vgpr0, 0",
    "$sgpr6 = V_READLANE_B32 $vgpr1, $sgpr4",
    "$vgpr1 = V_WRITELANE_B32 0, $sgpr4, $vgpr1",
    "$vgpr1 = V_MOV_B32_e32 $sgpr4, implicit $exec",
    "$vgpr2 = V_MOV_B32_dpp $vgpr2, $vgpr1, 0, 15, 15, 0, implicit $exec",
    "V_CMPX_EQ_U32_e32 0, $vgpr3, implicit-def $vcc, implicit-def $exec, implicit $exec",
    "V_CMP_EQ_U32_e32 0, $vgpr3, implicit-def $vcc, implicit $exec",
    "$vgpr3 = V_ADDC_U32_e32 0, $vgpr3, implicit-def $vcc, implicit $vcc, implicit $exec",
    "BUFFER_STORE_DWORD_OFFSET $vgpr1, DESCRIPTOR, $sgpr4, 0, 0, 0, implicit $exec",
    "BUFFER_STORE_DWORDX4_OFFSET $vgpr0_vgpr1_vgpr2_vgpr3, DESCRIPTOR, 0, 0, 0, 0, implicit $exec",
    "BUFFER_STORE_DWORDX4_OFFSET $vgpr0_vgpr1_vgpr2_vgpr3, DESCRIPTOR, $sgpr5, 0, 0, 0, implicit $exec",
    "BUFFER_LOAD_DWORD_LDS_OFFSET DESCRIPTOR, 0, 0, 0, 0, implicit $exec, implicit $m0",
    "$vgpr6 = DS_READ_ADDTID_B32 0, 0, implicit $m0, implicit $exec",
    "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr1, implicit $exec",
    "$vgpr1 = V_ACCVGPR_READ_B32_e64 $agpr0, implicit $exec",
    "$vgpr1, $vgpr2 = V_PERMLANE16_SWAP_B32_e32 $vgpr1, $vgpr2, implicit $exec",
];

/// LLVM takes what DPP or `v_accvgpr_write` writes for one of its sources, which no guide does.
fn only_llvm_pads(processor: &str, pair: [usize; 2]) -> bool {
    pair == [9, 9] || processor == "gfx908" && pair == [18, 18]
}

/// The words of each ordered pair of instructions, as `llc` pads it.
fn padded_pairs(processor: &str, count: usize) -> Vec<Vec<Vec<u32>>> {
    let mut functions = String::new();
    for (first, then) in (0..count * count).map(|pair| (pair / count, pair % count)) {
        let body = format!("    {}\n    {}", INSTRUCTIONS[first], INSTRUCTIONS[then]);
        functions += &format!("---\nname: f{first}_{then}\nbody: |\n  bb.0:\n{body}\n...\n");
    }
    let mut llc = Command::new("llc-22")
        .args(
            "-mtriple=amdgcn -x mir -start-before=post-RA-hazard-rec -show-mc-encoding".split(' '),
        )
        .arg(format!("-mcpu={processor}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("llc-22 is installed");
    let functions = functions.replace("DESCRIPTOR", DESCRIPTOR);
    let input = llc.stdin.take();
    input.unwrap().write_all(functions.as_bytes()).unwrap();
    let output = llc.wait_with_output().unwrap();
    assert!(output.status.success());
    let words = |line: &str| {
        let bytes = line.split_once("encoding: [")?.1.trim_end_matches(']');
        let bytes = bytes
            .split(',')
            .map(|it| u8::from_str_radix(&it[2..], 16).unwrap());
        let bytes = Vec::from_iter(bytes);
        Some(Vec::from_iter(
            bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)),
        ))
    };
    let text = String::from_utf8(output.stdout).unwrap();
    let functions = text.split("-- Begin function").skip(1);
    functions
        .map(|it| it.lines().filter_map(words).collect())
        .collect()
}

/// Whether there is a finding or a warning with so many wait states between two instructions.
fn objects(target: Target, start: &[u32], [first, then]: [&[u32]; 2], wait_states: u32) -> bool {
    let padding = vec![NOP; wait_states as usize];
    let end = assemble(target, "s_endpgm\n");
    let program = Program::new(target, &[start, first, &padding, then, &end].concat()).unwrap();
    let case = "vgprs = 8\nlds_bytes = 2560\n[[preemption]]\nfields = 'zeros'";
    let case: Case = toml::from_str(case).unwrap();
    let model = Model::default();
    let mut replay = Replay::new(&program, &model, &case).unwrap();
    replay.finish();
    assert_eq!(replay.unmodelled(), None);
    let mut sites = program.instructions();
    causes(&replay)
        .iter()
        .any(|cause| cause.starts_with("too-soon"))
        || sites.any(|site| program.hazard_at(site, Warning::Hazard).is_some())
}

#[test]
fn an_index_can_bring_two_instructions_to_one_vgpr() {
    let target = Target::Arcturus;
    let read = assemble(target, "v_accvgpr_read v1, acc[0]\n");
    let store = assemble(target, "global_store_dword v4, v3, s[0:1]\n");
    // The first mode adds the index to the result, and the second to the source.
    for (index, mode, is_too_soon) in [(2, 8, true), (1, 8, false), (2, 1, false)] {
        let start = format!(
            "s_mov_b64 s[0:1], 0\ns_mov_b64 exec, 0\ns_set_gpr_idx_on {index}, {mode}\ns_nop 7\n"
        );
        let start = assemble(target, &start);
        let objects = |wait_states| objects(target, &start, [&read, &store], wait_states);
        assert_eq!(objects(0), is_too_soon, "index {index}, mode {mode}");
        assert!(!objects(2));
    }
}

#[test]
#[ignore = "needs llc-22"]
fn each_pair_needs_the_wait_states_that_llc_inserts() {
    let chips = [
        (Target::Gfx8, "gfx803", 17),
        (Target::Gfx9, "gfx900", 18),
        (Target::Arcturus, "gfx908", 20),
        (Target::Aldebaran, "gfx90a", 20),
        (Target::Gfx9_4_3, "gfx942", 20),
        (Target::Gfx9_5_0, "gfx950", 21),
    ];
    let mut differences = Vec::new();
    for (target, processor, count) in chips {
        let zeros = String::from_iter((0..8).map(|it| format!("s_mov_b32 s{it}, 0\n")));
        let start =
            format!("{zeros}s_mov_b32 m0, 0\ns_mov_b64 exec, -1\nv_mov_b32 v3, 0\ns_nop 7\n");
        let start = assemble(target, &start);
        let pairs = padded_pairs(processor, count);
        assert_eq!(pairs.len(), count * count);
        let mut padded = 0;
        for (number, instructions) in pairs.iter().enumerate() {
            let [first, nops @ .., then] = &instructions[..] else {
                panic!("{processor}: pair {number} is {instructions:x?}");
            };
            let needed: u32 = nops.iter().map(|nop| nop[0] - NOP + 1).sum();
            let objects = |wait_states| objects(target, &start, [first, then], wait_states);
            let numbers = [number / count, number % count];
            let is_alike = !objects(needed) && (needed == 0 || objects(needed - 1));
            if is_alike == only_llvm_pads(processor, numbers) {
                differences.push(format!("{processor}: llc pads {numbers:?} with {needed}"));
            }
            padded += u32::from(needed != 0);
        }
        assert!(padded > 15, "{processor}");
    }
    assert_eq!(differences, [""; 0]);
}
