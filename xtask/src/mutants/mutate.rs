//! The ways of spoiling one instruction. Each keeps its size, so that no other code moves.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use cwsr_isa::{Field, Format, Instruction, decode};

const NOP: u32 = 0xBF80_0000;

pub struct Mutation {
    pub what: String,
    pub words: Vec<u32>,
    /// It is not deleted.
    pub is_altered: bool,
}

/// The instruction deleted, and with one thing in it altered if it has anything to alter. With a
/// seed, that is any bit.
pub fn mutations(instruction: &Instruction, seed: Option<(u64, u32)>) -> Vec<Mutation> {
    if instruction.mnemonic() == "s_nop" {
        return Vec::new();
    }
    let deleted = Mutation {
        what: "deleted".to_owned(),
        words: vec![NOP; instruction.size_words()],
        is_altered: false,
    };
    let words = seed.map_or_else(|| alter(instruction), |seed| invert_bit(instruction, seed));
    let altered = words.and_then(|words| {
        Some(Mutation {
            what: format!("as `{}`", decode(instruction.target(), &words).ok()?),
            words,
            is_altered: true,
        })
    });
    [deleted].into_iter().chain(altered).collect()
}

/// One of the bits whose inversion gives another instruction of the same size.
fn invert_bit(instruction: &Instruction, seed: (u64, u32)) -> Option<Vec<u32>> {
    let (words, text) = (instruction.encode(), instruction.to_string());
    let inverted = (0..32 * words.len()).map(|bit| {
        let mut words = words.clone();
        words[bit / 32] ^= 1 << (bit % 32);
        words
    });
    let valid = Vec::from_iter(inverted.filter(|words| {
        decode(instruction.target(), words)
            .is_ok_and(|it| it.size_words() == words.len() && it.to_string() != text)
    }));
    let drawn = BuildHasherDefault::<DefaultHasher>::default().hash_one(seed) as usize;
    Some(valid[drawn.checked_rem(valid.len())?].clone())
}

/// The first that applies: a branch is turned round, a literal loses its lowest bit, an offset,
/// count or constant grows by one step, or a source becomes the next register.
fn alter(instruction: &Instruction) -> Option<Vec<u32>> {
    let mnemonic = instruction.mnemonic();
    let add = |field, step: u32| {
        Some(
            instruction
                .with_field(field, instruction.field(field)? + step)?
                .encode(),
        )
    };
    // Where opcodes and counters lie differs by chip, so the text tells which change is the one.
    let reading = |wanted: String, changes: &[u32]| {
        let all = changes
            .iter()
            .map(|bits| vec![instruction.encode()[0] ^ bits]);
        all.into_iter().find(|words| {
            decode(instruction.target(), words).is_ok_and(|it| it.to_string() == wanted)
        })
    };
    let text = instruction.to_string();
    let wanted = match mnemonic {
        "s_cbranch_scc0" => Some(text.replace("scc0", "scc1")),
        "s_cbranch_scc1" => Some(text.replace("scc1", "scc0")),
        "s_waitcnt" => Some(text.replacen("(0)", "(1)", 1)),
        _ => None,
    };
    if let Some(wanted) = wanted {
        return reading(wanted, &[1, 1 << 4, 1 << 8, 1 << 10, 1 << 16, 3 << 16]);
    }
    if let Some(literal) = instruction.literal() {
        let altered = if literal == 0 {
            1
        } else {
            literal & (literal - 1)
        };
        return Some(instruction.with_literal(altered)?.encode());
    }
    match instruction.format() {
        Format::Sopp => add(Field::Simm16, 1)
            .filter(|_| mnemonic.starts_with("s_wait_") && mnemonic.ends_with("cnt")),
        // The bit offset of a hardware register field.
        Format::Sopk => add(Field::Simm16, 1 << 6),
        Format::Ds => add(Field::Offset0, 4),
        Format::Smem | Format::Buffer | Format::Flat | Format::Global | Format::Scratch => {
            add(Field::Offset, 4)
        }
        _ if mnemonic.starts_with("s_sendmsg") || mnemonic.contains("barrier") => None,
        _ => [Field::Ssrc1, Field::Src1, Field::Ssrc0, Field::Src0]
            .into_iter()
            .find_map(|field| {
                match instruction.field(field)? {
                    // Two on, which keeps a pair aligned.
                    0..=103 | 108..=119 => add(field, 2),
                    104..=107 | 120..=123 => Some(
                        instruction
                            .with_field(field, instruction.field(field)? - 2)?
                            .encode(),
                    ),
                    128..=191 | 193..=207 | 256..=510 => add(field, 1),
                    _ => None,
                }
            }),
    }
}
