//! The ways of spoiling one instruction. Each keeps its size, so that no other code moves.

use cwsr_isa::{Field, Format, Instruction};

const NOP: u32 = 0xBF80_0000;

/// The instruction deleted, and with one thing in it altered if it has anything to alter.
pub fn mutations(instruction: &Instruction) -> Vec<(String, Vec<u32>)> {
    let deleted = ("deleted".to_owned(), vec![NOP; instruction.size_words()]);
    let altered = alter(instruction).map(|words| {
        let text = cwsr_isa::decode(instruction.target(), &words).map(|it| it.to_string());
        (format!("as `{}`", text.unwrap_or_default()), words)
    });
    let has_effect = instruction.mnemonic() != "s_nop";
    [deleted]
        .into_iter()
        .chain(altered)
        .filter(|_| has_effect)
        .collect()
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
    if matches!(mnemonic, "s_cbranch_scc0" | "s_cbranch_scc1") {
        return Some(vec![instruction.encode()[0] ^ 3 << 16]);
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
