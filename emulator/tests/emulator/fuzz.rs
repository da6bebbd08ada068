//! Random machine code must give a verdict, never a panic or a hang.
//!
//! `CWSR_FUZZ_CASES` sets the number of programs.

use cwsr_emulator::{Assumption, Model, Options, Program, Replay, verify};
use cwsr_isa::{Opcode, Target};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::source::{assemble, builtin};
use crate::support::OPEN_RECORD;

fn fuzz(target: Target, mut program: impl FnMut(&mut ChaCha8Rng) -> Vec<u32>) {
    let programs = std::env::var("CWSR_FUZZ_CASES").map_or(150, |count| count.parse().unwrap());
    let mut failures = 0;
    for seed in 0..programs {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let program = Program::new(target, &program(random)).unwrap();
        let mut model = Model::default();
        model
            .assume
            .extend(Assumption::ALL.iter().filter(|_| random.random_ratio(1, 8)));
        let mut options = Options::default();
        (options.cases, options.seed, options.shrink) = (1, seed, seed % 16 == 0);
        let report = verify(&program, &model, &options, &|_, _| {}).unwrap();
        if let Some(failure) = report.failures.choose(random) {
            let mut replay = Replay::new(&program, &model, &failure.case).unwrap();
            replay.finish();
            let is_reproduced = replay
                .findings()
                .iter()
                .any(|(_, finding)| finding.id == failure.finding.id);
            assert!(is_reproduced, "seed {seed}: {failure:?}");
            failures += 1;
        }
    }
    assert!(failures > 0, "no program got as far as a finding");
}

fn random_instruction(opcodes: &[Opcode], random: &mut ChaCha8Rng) -> Vec<u32> {
    let format = opcodes.choose(random).unwrap().format();
    let alike: Vec<&Opcode> = opcodes
        .iter()
        .filter(|it| it.format() == format && !it.mnemonic().contains("_f"))
        .collect();
    alike.choose(random).map_or(Vec::new(), |opcode| {
        opcode.random(&mut || random.next_u64()).encode()
    })
}

#[test]
fn random_words() {
    // Most words do not decode at all, so these have the prefixes of scalar and program-flow ones.
    let word = |random: &mut ChaCha8Rng| match random.random_range(0..3) {
        0 => random.next_u32(),
        1 => 0x8000_0000 | random.next_u32() >> 4,
        _ => 0xBF80_0000 | random.next_u32() & 0x3F_0003,
    };
    for target in [Target::Gfx12, Target::Gfx12_1_0] {
        fuzz(target, |random| {
            (0..random.random_range(1..40))
                .map(|_| word(random))
                .collect()
        });
    }
}

#[test]
fn random_instructions_in_a_save() {
    for target in [Target::Gfx12, Target::Gfx12_1_0] {
        let (start, opcodes) = (
            assemble(target, OPEN_RECORD),
            Vec::from_iter(Opcode::all(target)),
        );
        fuzz(target, |random| {
            [start.clone()]
                .into_iter()
                .chain((0..6).map(|_| random_instruction(&opcodes, random)))
                .flatten()
                .collect()
        });
    }
}

#[test]
fn the_builtin_handler_with_bits_flipped() {
    let handler = builtin(16);
    for target in [Target::Gfx12, Target::Gfx12_1_0] {
        fuzz(target, |random| {
            let mut words = handler.clone();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..words.len());
                words[at] ^= 1 << random.random_range(0..32);
            }
            words
        });
    }
}
