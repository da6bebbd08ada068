//! The encoder and the decoder against each other, and the decoder against noise.

use cwsr_isa::{
    DecodeError, Field, Format, Opcode, Syntax, Target, decode, instruction_size_words,
};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

fn targets() -> impl Strategy<Value = Target> {
    prop::sample::select(&Target::ALL[..])
}

#[test]
fn every_row_decodes_to_what_was_encoded() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    for target in Target::ALL {
        for opcode in Opcode::all(target).flat_map(|opcode| [opcode; 4]) {
            let instruction = opcode.random(&mut || rng.next_u64());
            let decoded = decode(target, &instruction.encode());
            assert_eq!(decoded, Ok(instruction));
            assert_eq!(decoded.unwrap().mnemonic(), opcode.mnemonic());
        }
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn noise_is_refused_or_encodes_to_itself(target in targets(), words in prop::collection::vec(any::<u32>(), 0..5)) {
        prop_assert!(instruction_size_words(target, &words) <= words.len());
        if let Ok(instruction) = decode(target, &words) {
            prop_assert_eq!(instruction.encode(), &words[..instruction.size_words()]);
            prop_assert!(instruction.text(Syntax::Sp3, None).starts_with(instruction.mnemonic()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(4_000))]

    /// No bit is ignored: flipping one is an error or shows in the text.
    #[test]
    fn every_bit_matters(target in targets(), row: prop::sample::Index, seed: [u8; 32], bit: prop::sample::Index) {
        let opcodes: Vec<Opcode> = Opcode::all(target).collect();
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let instruction = row.get(&opcodes).random(&mut || rng.next_u64());
        let mut words = instruction.encode();
        let bit = bit.index(words.len() * 32);
        words[bit / 32] ^= 1 << (bit % 32);
        if let Ok(flipped) = decode(target, &words) {
            prop_assert_ne!(flipped.to_string(), instruction.to_string());
        }
    }
}

#[test]
fn fields_are_raw_and_can_be_changed() {
    let store = decode(Target::Gfx12, &[0xee0a_4076, 0x008c_0000, 0xffff_8000]).unwrap();
    assert_eq!(
        store.to_string(),
        "global_store_addtid_b32 v1, ttmp[10:11] offset:-128 scope:SCOPE_SYS"
    );
    assert_eq!(store.format(), Format::Global);
    assert_eq!(store.field(Field::Offset), Some(0xff_ff80));
    assert_eq!(store.field(Field::Simm16), None);
    assert_eq!(
        store
            .with_field(Field::Vdata, 2)
            .unwrap()
            .field(Field::Vdata),
        Some(2)
    );
    assert_eq!(store.with_field(Field::Vdata, 256), None);
    assert_eq!(store.with_field(Field::Saddr, 0x77), None, "misaligned");
    assert_eq!(store.with_field(Field::Vdst, 1), None, "unused");
    assert_eq!(store.with_literal(1), None);
}

#[test]
fn literals_and_branches() {
    let add = decode(Target::Gfx12, &[0x8000_ff01, 0x100]).unwrap();
    assert_eq!(
        (add.mnemonic(), add.literal(), add.size_words()),
        ("s_add_co_u32", Some(0x100), 2)
    );
    assert_eq!(
        add.with_literal(1).unwrap().to_string(),
        "s_add_co_u32 s0, s1, lit(0x1)"
    );
    assert_eq!(add.with_literal(1 << 32), None);
    assert_eq!(add.branch_offset_words(), None);
    assert_eq!(
        decode(Target::Gfx12, &[0x8000_ff01]),
        Err(DecodeError::Truncated)
    );
    assert_eq!(
        decode(Target::Gfx12, &[0xbfa0_fffe])
            .unwrap()
            .branch_offset_words(),
        Some(-2)
    );
}

#[test]
fn targets_have_three_names() {
    for target in Target::ALL {
        for name in [target.name(), target.array_name(), target.llvm_name()] {
            assert_eq!(name.parse(), Ok(target));
        }
    }
    assert_eq!("gfx1201".parse(), Ok(Target::Gfx12));
    assert!(
        "gfx13"
            .parse::<Target>()
            .unwrap_err()
            .to_string()
            .contains("gfx12_1_0")
    );
}
