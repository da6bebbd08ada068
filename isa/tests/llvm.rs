//! Every table row against `llvm-mc-22`. A round trip of our own cannot expose a mistake that
//! the encoder and the decoder share.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use cwsr_isa::{Field, Instruction, Opcode, Syntax, Target};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const DRAWS_PER_ROW: usize = 24;

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_row_encodes_as_llvm_encodes_it() {
    let reports: Vec<String> = std::thread::scope(|scope| {
        let threads = Target::ALL.map(|target| scope.spawn(move || differences(target)));
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(
        reports.is_empty(),
        "{} rows differ:\n{}",
        reports.len(),
        reports.join("\n")
    );
}

/// One report for each row that differs.
fn differences(target: Target) -> Vec<String> {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut failures = BTreeMap::new();
    // LLVM has two instructions only in the mode where 16-bit operands name their half.
    let names_halves = |opcode: &Opcode| matches!(opcode.mnemonic(), "v_mov_b16" | "v_swap_b16");
    let (halves, others): (Vec<_>, Vec<_>) = Opcode::all(target).partition(names_halves);
    println!("{target}: {} rows", halves.len() + others.len());
    for (opcodes, options) in [(halves, &["-mattr=+real-true16"][..]), (others, &[])] {
        let mut instructions = Vec::new();
        for opcode in opcodes {
            let draws = std::iter::repeat_with(|| opcode.random(&mut || rng.next_u64())).take(1000);
            let draws = draws.filter(|it| match names_halves(&opcode) {
                true => it.literal().is_none_or(|literal| literal <= 0xffff),
                false => it.is_expressible(Syntax::Llvm),
            });
            let before = instructions.len();
            instructions.extend(draws.take(DRAWS_PER_ROW));
            assert_eq!(
                instructions.len() - before,
                DRAWS_PER_ROW,
                "{}",
                opcode.mnemonic()
            );
        }
        let lines: Vec<String> = instructions.iter().map(Instruction::to_string).collect();
        for (instruction, theirs) in instructions.iter().zip(assemble(target, options, &lines)) {
            if theirs != Ok(as_llvm_encodes(instruction)) {
                let report = format!("{instruction:?}, but LLVM: {theirs:08x?}");
                failures.entry(instruction.mnemonic()).or_insert(report);
            }
        }
    }
    failures.into_values().collect()
}

/// Applies the one deliberate difference in encoding, which docs/sp3.md lists.
fn as_llvm_encodes(instruction: &Instruction) -> Vec<u32> {
    match instruction.mnemonic() {
        "s_setreg_imm32_b32" => instruction.with_field(Field::Sdst, 0).unwrap().encode(),
        _ => instruction.encode(),
    }
}

/// LLVM's words or its error, for each line.
fn assemble(target: Target, options: &[&str], lines: &[String]) -> Vec<Result<Vec<u32>, String>> {
    let mut child = Command::new("llvm-mc-22")
        .args([
            "-triple=amdgcn",
            "-show-encoding",
            "-mcpu",
            target.llvm_name(),
        ])
        .args(options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("llvm-mc-22 is installed");
    // A label on each line shows which output is whose.
    let numbered = lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("row_{index}: {line}\n"));
    let input: String = numbered.collect();
    // llvm-mc reads all of its input before it writes, so the pipes cannot deadlock.
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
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
    let outputs: Vec<&str> = stdout.split("row_").skip(1).collect();
    assert_eq!(outputs.len(), lines.len(), "llvm-mc stopped: {stderr}");
    let result = |(number, output): (usize, &str)| match errors.get(&number) {
        Some(message) => Err(message.to_string()),
        None => Ok(words(
            output.split_once("encoding: [").unwrap().1.trim_end(),
        )),
    };
    (1..).zip(outputs).map(result).collect()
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
