//! Every table row against `llvm-mc-22`. A round trip of our own cannot expose a mistake that
//! the encoder and the decoder share.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use cwsr_isa::{Field, Instruction, Opcode, Target};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const DRAWS_PER_ROW: usize = 40;

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_row_encodes_as_llvm_encodes_it() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut failures = BTreeMap::new();
    let mut count = 0;
    for target in Target::ALL {
        let instructions: Vec<Instruction> = Opcode::all(target)
            .flat_map(|opcode| [opcode; DRAWS_PER_ROW])
            .map(|opcode| opcode.random(&mut || rng.next_u64()))
            .collect();
        count += instructions.len();
        let lines: Vec<String> = instructions.iter().map(Instruction::to_string).collect();
        for (instruction, theirs) in instructions.iter().zip(assemble(target, &lines)) {
            if theirs != Ok(as_llvm_encodes(instruction)) {
                let report = format!("{instruction:?}, but LLVM: {theirs:08x?}");
                failures
                    .entry((instruction.mnemonic(), target))
                    .or_insert(report);
            }
        }
    }
    println!("compared {count} instructions");
    let reports: Vec<String> = failures.into_values().collect();
    assert!(
        reports.is_empty(),
        "{} rows differ:\n{}",
        reports.len(),
        reports.join("\n")
    );
}

/// Applies the one deliberate difference in encoding, which docs/sp3.md lists.
fn as_llvm_encodes(instruction: &Instruction) -> Vec<u32> {
    match instruction.mnemonic() {
        "s_setreg_imm32_b32" => instruction.with_field(Field::Sdst, 0).unwrap().encode(),
        _ => instruction.encode(),
    }
}

/// LLVM's words or its error, for each line.
fn assemble(target: Target, lines: &[String]) -> Vec<Result<Vec<u32>, String>> {
    let mut child = Command::new("llvm-mc-22")
        .args([
            "-triple=amdgcn",
            "-show-encoding",
            "-mcpu",
            target.llvm_name(),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("llvm-mc-22 is installed");
    // llvm-mc reads all of its input before it writes, so the pipes cannot deadlock.
    child
        .stdin
        .take()
        .unwrap()
        .write_all(lines.join("\n").as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let (stdout, stderr) = (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    );
    let errors: BTreeMap<usize, &str> = stderr
        .lines()
        .filter_map(|line| {
            let (place, message) = line.strip_prefix("<stdin>:")?.split_once(" error: ")?;
            Some((place.split(':').next()?.parse().ok()?, message))
        })
        .collect();
    let mut encodings = stdout
        .lines()
        .filter_map(|line| line.split_once("encoding: ["));
    (1..=lines.len())
        .map(|number| match errors.get(&number) {
            Some(message) => Err(message.to_string()),
            None => Ok(words(
                encodings
                    .next()
                    .unwrap_or_else(|| panic!("llvm-mc stopped: {stderr}"))
                    .1,
            )),
        })
        .collect()
}

fn words(list: &str) -> Vec<u32> {
    let bytes = list.trim_end_matches(']').split(',');
    let bytes: Vec<u8> = bytes
        .map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap())
        .collect();
    bytes
        .chunks(4)
        .map(|word| u32::from_le_bytes(word.try_into().unwrap()))
        .collect()
}
