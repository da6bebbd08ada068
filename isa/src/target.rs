//! The chips that the kernel has a trap handler for.

use std::fmt;
use std::str::FromStr;

/// A chip family with its own array in `cwsr_trap_handler.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// GCN 3 (gfx801).
    Gfx8,
    /// Vega (gfx900).
    Gfx9,
    /// CDNA 1 (gfx908).
    Arcturus,
    /// CDNA 2 (gfx90a).
    Aldebaran,
    /// CDNA 3 (gfx942).
    Gfx9_4_3,
    /// CDNA 4 (gfx950).
    Gfx9_5_0,
    /// RDNA 1 (gfx1010).
    Nv1x,
    /// RDNA 2 (gfx1030).
    Gfx10,
    /// RDNA 3 (gfx1100).
    Gfx11,
    /// RDNA 4 (gfx1200).
    Gfx12,
    /// gfx12.1 (gfx1250).
    Gfx12_1_0,
}

struct TargetRow {
    name: &'static str,
    array_name: &'static str,
    /// The first is the one to print.
    llvm_names: &'static [&'static str],
    asic_family: Option<&'static str>,
    generation: u8,
}

macro_rules! facts {
    ($name:literal, $generation:literal, $family:expr, $llvm:expr) => {
        TargetRow {
            name: $name,
            array_name: concat!("cwsr_trap_", $name, "_hex"),
            llvm_names: &$llvm,
            asic_family: $family,
            generation: $generation,
        }
    };
}

#[rustfmt::skip]
static FACTS: [TargetRow; 11] = [
    facts!("gfx8",       8, None,                        ["gfx801", "gfx802", "gfx803"]),
    facts!("gfx9",       9, Some("CHIP_VEGAM"),          ["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    facts!("arcturus",   9, Some("CHIP_ARCTURUS"),       ["gfx908"]),
    facts!("aldebaran",  9, Some("CHIP_ALDEBARAN"),      ["gfx90a"]),
    facts!("gfx9_4_3",   9, Some("CHIP_GC_9_4_3"),       ["gfx942"]),
    facts!("gfx9_5_0",   9, Some("CHIP_GC_9_5_0"),       ["gfx950"]),
    facts!("nv1x",      10, Some("CHIP_NAVI10"),         ["gfx1010", "gfx1011", "gfx1012", "gfx1013"]),
    facts!("gfx10",     10, Some("CHIP_SIENNA_CICHLID"), ["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"]),
    facts!("gfx11",     11, Some("CHIP_PLUM_BONITO"),    ["gfx1100", "gfx1101", "gfx1102", "gfx1103"]),
    facts!("gfx12",     12, Some("CHIP_GFX12"),          ["gfx1200", "gfx1201"]),
    facts!("gfx12_1_0", 12, Some("CHIP_GC_12_0_3"),      ["gfx1250", "gfx1251"]),
];

impl Target {
    /// Every target, oldest first.
    pub const ALL: [Target; 11] = [
        Target::Gfx8,
        Target::Gfx9,
        Target::Arcturus,
        Target::Aldebaran,
        Target::Gfx9_4_3,
        Target::Gfx9_5_0,
        Target::Nv1x,
        Target::Gfx10,
        Target::Gfx11,
        Target::Gfx12,
        Target::Gfx12_1_0,
    ];

    fn facts(self) -> &'static TargetRow {
        &FACTS[self as usize]
    }

    /// The short name, such as `gfx12`.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The processor name for `llvm-mc -mcpu`, such as `gfx1200`.
    pub fn llvm_name(self) -> &'static str {
        self.facts().llvm_names[0]
    }

    /// The name of the array in the kernel's header, such as `cwsr_trap_gfx12_hex`.
    pub fn array_name(self) -> &'static str {
        self.facts().array_name
    }

    /// The value of `ASIC_FAMILY` that the kernel builds this array with. gfx8 has none.
    pub fn asic_family(self) -> Option<&'static str> {
        self.facts().asic_family
    }

    /// The major version of the instruction set, from 8 to 12.
    pub fn generation(self) -> u8 {
        self.facts().generation
    }

    pub(crate) fn is_in(self, set: Targets) -> bool {
        set >> self as u16 & 1 != 0
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    /// Takes the short name, the array's C name or an LLVM processor name.
    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        Target::ALL
            .into_iter()
            .find(|target| {
                let facts = target.facts();
                facts.name == text || facts.array_name == text || facts.llvm_names.contains(&text)
            })
            .ok_or_else(|| UnknownTarget(text.to_owned()))
    }
}

/// A name that is no target's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target `{}`; the targets are {}", .0, Target::ALL.map(Target::name).join(", "))]
pub struct UnknownTarget(String);

/// A set of targets, with one bit for each.
pub(crate) type Targets = u16;

/// Names for sets of targets, for use in tables.
pub(crate) mod sets {
    use super::{Target, Targets};

    pub const GFX8: Targets = 1 << Target::Gfx8 as u16;
    pub const GFX900: Targets = 1 << Target::Gfx9 as u16;
    pub const GFX908: Targets = 1 << Target::Arcturus as u16;
    pub const GFX90A: Targets = 1 << Target::Aldebaran as u16;
    pub const GFX942: Targets = 1 << Target::Gfx9_4_3 as u16;
    pub const GFX950: Targets = 1 << Target::Gfx9_5_0 as u16;
    pub const GFX101: Targets = 1 << Target::Nv1x as u16;
    pub const GFX103: Targets = 1 << Target::Gfx10 as u16;
    pub const GFX11: Targets = 1 << Target::Gfx11 as u16;
    pub const GFX120: Targets = 1 << Target::Gfx12 as u16;
    pub const GFX125: Targets = 1 << Target::Gfx12_1_0 as u16;

    pub const GFX94: Targets = GFX942 | GFX950;
    pub const CDNA2_ON: Targets = GFX90A | GFX94;
    pub const CDNA: Targets = GFX908 | CDNA2_ON;
    pub const GFX9: Targets = GFX900 | CDNA;
    pub const GFX10: Targets = GFX101 | GFX103;
    pub const GFX12: Targets = GFX120 | GFX125;
    pub const TO_GFX9: Targets = GFX8 | GFX9;
    pub const TO_GFX10: Targets = TO_GFX9 | GFX10;
    pub const TO_GFX11: Targets = TO_GFX10 | GFX11;
    pub const GFX11_ON: Targets = GFX11 | GFX12;
    pub const GFX10_ON: Targets = GFX10 | GFX11_ON;
    pub const GFX9_ON: Targets = GFX9 | GFX10_ON;
    pub const ALL: Targets = GFX8 | GFX9_ON;
}
