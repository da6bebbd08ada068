//! The instructions at a shader's PC. The gfx12.1 handler reads them and measures the first.
//!
//! Each encoding here is LLVM's for gfx1250, so its length is known apart from any handler.
//! Stored cases name variants by number, so the words of a variant must not change.

mod draw;

use crate::vocabulary::named_enum;
use draw::Draw;

pub(crate) const CODE_WINDOW_WORDS: usize = 16;

const NOP: u32 = 0xBF80_0000;
const TRAP: u32 = 0xBF90_0000;
const SET_BANKS: u32 = 0xBF86_0000;
const MOVE_LITERAL: u32 = 0xBE80_00FF;
/// Stands for a literal, which is filled with something that looks like `s_set_vgpr_msb`.
const LITERAL: u32 = u32::MAX;
/// The PC is at this word of a window.
pub(crate) const WORDS_BEFORE: usize = 4;

macro_rules! encodings {
    ($($variant:ident $name:literal [$($word:expr),*])*) => {
        named_enum! {
            /// A class of instruction, by how its length is found.
            pub enum Encoding ("instruction") { $($variant = $name,)* }
        }

        impl Encoding {
            fn words(self) -> &'static [u32] {
                match self { $(Self::$variant => &[$($word),*],)* }
            }
        }
    };
}

encodings! {
    Nop "s_nop" [NOP]
    End "s_endpgm" [0xBFB0_0000]
    Scalar "salu" [0xBE80_0001]
    ScalarLiteral "salu-literal" [MOVE_LITERAL, LITERAL]
    Global "global" [0xEE05_007C, 0, 2]
    Lds "ds" [0xD8D8_0000, 1]
    Vop1 "vop1" [0x7E00_0301]
    Vop2 "vop2" [0x0600_0501]
    Vopc "vopc" [0x7C94_0501]
    Literal32 "vop1-literal" [0x7E00_02FF, LITERAL]
    Literal64 "vop1-literal64" [0x7E00_3AFE, LITERAL, LITERAL]
    Dpp16 "vop1-dpp16" [0x7E00_02FA, 0xFF01_0101]
    Dpp8 "vop1-dpp8" [0x7E00_02E9, 0xFAC6_8801]
    Dpp8Fi "vop1-dpp8-fi" [0x7E00_02EA, 0xFAC6_8801]
    FmamkF64 "fmamk-f64" [0x4600_0902, LITERAL, LITERAL]
    FmaakF64 "fmaak-f64" [0x4800_0902, LITERAL, LITERAL]
    FmamkF32 "fmamk-f32" [0x5800_0902, LITERAL]
    FmaakF32 "fmaak-f32" [0x5A00_0902, LITERAL]
    FmamkF16 "fmamk-f16" [0x6E00_0902, LITERAL]
    FmaakF16 "fmaak-f16" [0x7000_0902, LITERAL]
    Vop3 "vop3" [0xD613_0000, 0x040E_0501]
    Vop3Literal0 "vop3-literal0" [0xD613_0000, 0x040E_04FF, LITERAL]
    Vop3Literal1 "vop3-literal1" [0xD613_0000, 0x040D_FF01, LITERAL]
    Vop3Literal2 "vop3-literal2" [0xD613_0000, 0x03FE_0501, LITERAL]
    Vop3Dpp16 "vop3-dpp16" [0xD613_0000, 0x040E_04FA, 0xFF01_0101]
    Vop3Dpp8 "vop3-dpp8" [0xD613_0000, 0x040E_04E9, 0xFAC6_8801]
    Vop3Dpp8Fi "vop3-dpp8-fi" [0xD613_0000, 0x040E_04EA, 0xFAC6_8801]
    Vop3sd "vop3sd" [0xD700_0000, 0x0002_0501]
    Vop3p "vop3p" [0xCC0F_4000, 0x1802_0501]
    Vop3pLiteral "vop3p-literal" [0xCC0F_4000, 0x1801_FF01, LITERAL]
    Vopd "vopd" [0xCA10_0101, 0x0002_0102]
    VopdLiteralX "vopd-literal-x" [0xCA10_00FF, 0x0002_0102, LITERAL]
    VopdLiteralY "vopd-literal-y" [0xCA10_0101, 0x0002_00FF, LITERAL]
    VopdFmaakX "vopd-fmaak-x" [0xC850_0501, 0x0002_0104, LITERAL]
    VopdFmamkX "vopd-fmamk-x" [0xC890_0501, 0x0002_0104, LITERAL]
    VopdFmaakY "vopd-fmaak-y" [0xCA02_0104, 0x0002_0501, LITERAL]
    VopdFmamkY "vopd-fmamk-y" [0xCA04_0104, 0x0002_0501, LITERAL]
    Vopd3 "vopd3" [0xCF4D_3101, 0x0302_0106, 0x0508_0700]
    Scaled "vop3px2" [0xCC35_0000, 0x0402_5328, 0xCC33_0000, 0x0402_3108]
    Scaled16 "vop3px2-scale16" [0xCC3A_0000, 0x0402_5528, 0xCC33_0000, 0x0402_3108]
    ScaledMiddle "vop3px2-middle" [0xCC35_0000, 0x0402_5328, 0xCC33_0000, 0x0402_3108]
    ScaledF4Middle "vop3px2-f4-middle" [0xCC35_0000, 0x0402_5328, 0xCC88_4000, 0x1C02_4110]
}

impl Encoding {
    pub fn is_vector(self) -> bool {
        self >= Self::Vop1
    }

    /// How far into the instruction a save can leave the PC.
    pub fn stray_pc_bytes(self) -> u64 {
        if self >= Self::ScaledMiddle { 8 } else { 0 }
    }

    /// Whether a save here can find the banks already set by the `s_set_vgpr_msb` that follows.
    pub fn can_see_early_banks(self) -> bool {
        self.is_vector() && !matches!(self, Self::Scaled | Self::Scaled16)
    }
}

/// The instruction at a shader's PC, and the one after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub encoding: Encoding,
    /// 0 is the plain example of the class. Any other draws the opcode and the operands, and
    /// without `next_banks` also the instruction that follows.
    pub variant: u32,
    /// The operand of an `s_set_vgpr_msb` that follows.
    pub next_banks: Option<u8>,
    /// If not zero, an `s_trap` with this id comes before them.
    pub trap_id: u8,
}

impl Code {
    pub const NOP: Code = Code {
        encoding: Encoding::Nop,
        variant: 0,
        next_banks: None,
        trap_id: 0,
    };

    /// `banks` is the `s_set_vgpr_msb` operand that holds for the instruction at the PC.
    pub fn window(&self, banks: u8) -> [u32; CODE_WINDOW_WORDS] {
        let trap = (self.trap_id != 0).then_some(TRAP | u32::from(self.trap_id));
        let [own, next] = self.instructions(banks);
        let code = (trap.into_iter().chain(own.words()).chain(next.words()))
            .chain([MOVE_LITERAL, decoy(banks)]);
        let mut words = [NOP; CODE_WINDOW_WORDS];
        for (word, value) in words[WORDS_BEFORE..].iter_mut().zip(code) {
            *word = value;
        }
        words
    }

    fn instructions(&self, banks: u8) -> [Instruction; 2] {
        let seed = u64::from(self.variant) << 8 | self.encoding as u64;
        let mut draw = Draw::new(seed, decoy(banks));
        let own = match self.variant {
            0 => Instruction::example(self.encoding, decoy(banks)),
            _ => draw.instruction(self.encoding),
        };
        let next = match self.next_banks {
            // The upper byte of `s_set_vgpr_msb` repeats the banks that held before it.
            Some(next) => Instruction::new(&[SET_BANKS | u32::from(banks) << 8 | u32::from(next)]),
            None if self.variant == 0 => Instruction::new(&[]),
            None => draw.follower(),
        };
        [own, next]
    }
}

/// A word that gives the wrong banks to a handler that takes it for `s_set_vgpr_msb`.
fn decoy(banks: u8) -> u32 {
    SET_BANKS | u32::from(!banks) << 8
}

#[derive(Clone, Copy)]
struct Instruction {
    words: [u32; 4],
    size_words: usize,
}

impl Instruction {
    fn new(given: &[u32]) -> Instruction {
        let (mut words, size_words) = ([0; 4], given.len());
        words[..size_words].copy_from_slice(given);
        Instruction { words, size_words }
    }

    fn example(encoding: Encoding, literal: u32) -> Instruction {
        let mut example = Instruction::new(encoding.words());
        example.words = (example.words).map(|word| if word == LITERAL { literal } else { word });
        example
    }

    fn words(self) -> impl Iterator<Item = u32> {
        self.words.into_iter().take(self.size_words)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use xxhash_rust::xxh3::xxh3_64_with_seed;

    use super::draw::{LONG_CODES, VGPR};
    use super::*;

    fn variants(encoding: Encoding, count: u32) -> impl Iterator<Item = [Instruction; 2]> {
        (0..count).map(move |variant| {
            let code = Code {
                encoding,
                variant,
                ..Code::NOP
            };
            code.instructions(variant as u8)
        })
    }

    #[test]
    fn a_few_variants_of_a_class_have_each_of_its_edges() {
        let reaches = |encoding, instruction: usize, word: usize, mask: u32, value: u32| {
            let mut drawn = variants(encoding, 64).map(|pair| pair[instruction].words[word]);
            assert!(
                drawn.any(|word| word & mask == value),
                "{encoding}: {value:#x}"
            );
        };
        for code in LONG_CODES {
            for (encoding, word) in [
                (Encoding::Vop1, 0),
                (Encoding::Vop3, 1),
                (Encoding::Vopd, 1),
            ] {
                reaches(encoding, 0, word, 0x1FF, VGPR | code);
            }
        }
        for opcode in [0x22, 0x25, 0x2B, 0x2F, 0x36, 0x3B] {
            reaches(Encoding::Vop2, 0, 0, 0xFE00_0000, opcode << 25);
        }
        for upper in [0xBF87, 0xBF84, 0xBFC6, 0xBE86] {
            reaches(Encoding::Vop1, 1, 0, 0xFFFF_0000, upper << 16);
        }
    }

    #[test]
    fn the_variants_of_stored_cases_keep_their_words() {
        let drawn = Encoding::ALL.iter().flat_map(|&it| variants(it, 64));
        let words = drawn.flatten().flat_map(Instruction::words);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        assert_eq!(xxh3_64_with_seed(&bytes, 0), 7_687_142_390_269_480_029);
    }

    /// The instructions that LLVM prints for `input`, about which it must have no complaint.
    fn llvm(action: &str, input: String) -> Vec<String> {
        let mut llvm = Command::new("llvm-mc-22")
            .args([
                action,
                "-triple=amdgcn",
                "-mcpu=gfx1250",
                "-mattr=+real-true16",
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("llvm-mc-22 is installed");
        // It reads all of its input before it prints.
        (llvm.stdin.take().unwrap().write_all(input.as_bytes())).unwrap();
        let output = llvm.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let text = String::from_utf8(output.stdout).unwrap();
        let lines = text.lines().map(|line| line.trim().to_owned());
        lines.filter(|line| !line.starts_with(['.', ';'])).collect()
    }

    #[test]
    #[ignore = "needs llvm-mc-22"]
    fn llvm_reads_each_variant_as_one_legal_instruction_of_that_length() {
        let (mut input, mut classes) = (String::new(), Vec::new());
        for &encoding in Encoding::ALL {
            let pairs = variants(encoding, 400)
                .flat_map(|[own, next]| [(own, Some(encoding)), (next, None)]);
            for (instruction, class) in pairs.filter(|(it, _)| it.size_words != 0) {
                let bytes = instruction.words().flat_map(u32::to_le_bytes);
                // An instruction that runs over its brackets is an error.
                input += &format!("{:?}\n", bytes.collect::<Vec<u8>>());
                classes.push(class);
            }
        }
        let mut lines = llvm("--disassemble", input);
        assert_eq!(lines.len(), classes.len());
        for (line, class) in lines.iter().zip(classes) {
            assert!(
                !line.starts_with("s_set_vgpr_msb") && !line.contains("/*"),
                "{line}"
            );
            assert!(
                class.is_none_or(|it| it.is_vector() == line.starts_with("v_")),
                "{line}"
            );
        }
        // Only the assembler checks alignment, register banks and the constant bus.
        // It takes no decoy for a constant of 16 bits, which two of the plain examples have.
        lines.retain(|line| !(line.contains("k_f16 v0.l, v2.l,") && line.contains("0xbf86ff00")));
        assert_eq!(llvm("--assemble", lines.join("\n")).len(), lines.len());
        let code = Code {
            next_banks: Some(0x12),
            ..Code::NOP
        };
        let bytes = code.window(0x34)[WORDS_BEFORE + 1].to_le_bytes();
        assert!(
            llvm("--disassemble", format!("{bytes:?}"))[0].starts_with("s_set_vgpr_msb 0x3412")
        );
    }
}
