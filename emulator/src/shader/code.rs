//! The instructions at a shader's PC. The gfx12.1 handler reads them and measures the first.
//!
//! Each encoding here is LLVM's for gfx1250, so its length is known apart from any handler.

use crate::hardware::memory::{CODE_WINDOW_WORDS, CodeWindow};
use crate::names::named_enum;

const NOP: u32 = 0xBF80_0000;
const TRAP: u32 = 0xBF90_0000;
const SET_BANKS: u32 = 0xBF86_0000;
const MOVE_LITERAL: u32 = 0xBE80_00FF;
/// Stands for a literal, which is filled with something that looks like `s_set_vgpr_msb`.
const LITERAL: u32 = u32::MAX;
const WORDS_BEFORE: usize = 4;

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
    /// The operand of an `s_set_vgpr_msb` that follows.
    pub next_banks: Option<u8>,
    /// If not zero, an `s_trap` with this id comes before them.
    pub trap_id: u8,
}

impl Code {
    pub const NOP: Code = Code {
        encoding: Encoding::Nop,
        next_banks: None,
        trap_id: 0,
    };

    /// `banks` is the `s_set_vgpr_msb` operand that holds for the instruction at `pc`.
    pub fn window(&self, pc: u64, banks: u8) -> CodeWindow {
        let decoy = SET_BANKS | u32::from(!banks) << 8;
        let trap = (self.trap_id != 0).then_some(TRAP | u32::from(self.trap_id));
        let own = self
            .encoding
            .words()
            .iter()
            .map(|&word| if word == LITERAL { decoy } else { word });
        let first = trap.into_iter().chain(own);
        // The upper byte of `s_set_vgpr_msb` repeats the banks that held before it.
        let next = self
            .next_banks
            .map(|next| SET_BANKS | u32::from(banks) << 8 | u32::from(next));
        let mut words = [NOP; CODE_WINDOW_WORDS];
        for (word, value) in words[WORDS_BEFORE..]
            .iter_mut()
            .zip(first.chain(next).chain([MOVE_LITERAL, decoy]))
        {
            *word = value;
        }
        CodeWindow {
            base: pc - 4 * WORDS_BEFORE as u64,
            words,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    #[ignore = "needs llvm-mc-22"]
    fn llvm_reads_each_encoding_as_one_instruction_of_that_length() {
        for &encoding in Encoding::ALL {
            let window = Code {
                encoding,
                next_banks: Some(0x12),
                trap_id: 0,
            }
            .window(0x1000, 0x34);
            let bytes: Vec<String> = (window.words[WORDS_BEFORE..][..=encoding.words().len()]
                .iter())
            .flat_map(|word| word.to_le_bytes())
            .map(|byte| format!("{byte:#x}"))
            .collect();
            let mut llvm = Command::new("llvm-mc-22")
                .args(["--disassemble", "-triple=amdgcn", "-mcpu=gfx1250"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .expect("llvm-mc-22 is installed");
            llvm.stdin
                .take()
                .unwrap()
                .write_all(bytes.join(" ").as_bytes())
                .unwrap();
            let output = llvm.wait_with_output().unwrap();
            let text = String::from_utf8(output.stdout).unwrap();
            let lines: Vec<&str> = text
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with(['.', ';']))
                .collect();
            assert!(
                output.stderr.is_empty() && lines.len() == 2,
                "{encoding}: {text}"
            );
            assert_eq!(
                lines[0].starts_with("v_"),
                encoding.is_vector(),
                "{encoding}: {text}"
            );
            assert!(
                lines[1].starts_with("s_set_vgpr_msb 0x3412"),
                "{encoding}: {text}"
            );
        }
    }
}
