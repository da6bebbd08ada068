//! The modifiers that follow an instruction's operands.

use std::ops::RangeInclusive;

use crate::catalog::Opcode;
use crate::format::{Field, Format, Layout};
use crate::row::{Operand, Traits, traits::*};
use crate::symbol::SymbolKind;
use crate::target::Targets;
use crate::target::sets::*;

/// A modifier as it is written, such as `offset:16`. A bare `glc` has the value 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modifier<'a> {
    /// The name before the colon.
    pub name: &'a str,
    /// The value. For `op_sel`, bit `i` is the list's entry `i`.
    pub value: i64,
}

/// A modifier that some instructions take.
#[derive(Debug)]
pub(crate) struct ModifierRow {
    /// LLVM's name.
    pub name: &'static str,
    /// Another name that SP3 takes.
    pub alias: Option<&'static str>,
    pub field: Field,
    /// The row must have one of these.
    needs: Traits,
    targets: Targets,
}

const fn known(name: &'static str, field: Field, needs: Traits, targets: Targets) -> ModifierRow {
    ModifierRow {
        name,
        alias: None,
        field,
        needs,
        targets,
    }
}

impl ModifierRow {
    const fn or(self, alias: &'static str) -> ModifierRow {
        ModifierRow {
            alias: Some(alias),
            ..self
        }
    }
}

/// In the order that LLVM wants them.
#[rustfmt::skip]
static KNOWN: &[ModifierRow] = &[
    known("idxen",        Field::Idxen,       OFFSET,            ALL),
    known("offen",        Field::Offen,       OFFSET,            ALL),
    known("offset",       Field::Offset,      OFFSET,            ALL).or("inst_offset"),
    known("offset0",      Field::Offset0,     TWO_OFFSETS,       ALL),
    known("offset1",      Field::Offset1,     TWO_OFFSETS,       ALL),
    known("scale_offset", Field::ScaleOffset, SCALE,             ALL),
    known("glc",          Field::Glc,         CACHE,             ALL),
    known("slc",          Field::Slc,         CACHE,             ALL & !GFX94),
    known("nt",           Field::Slc,         CACHE,             GFX94).or("slc"),
    known("dlc",          Field::Dlc,         CACHE,             ALL),
    known("scc",          Field::Scc,         CACHE,             GFX90A),
    known("sc1",          Field::Scc,         CACHE,             GFX94),
    known("th",           Field::Th,          CACHE,             ALL),
    known("scope",        Field::Scope,       CACHE,             ALL),
    known("nv",           Field::Nv,          CACHE,             ALL),
    known("lds",          Field::Lds,         LDS,               ALL),
    known("tfe",          Field::Tfe,         TFE,               ALL),
    known("gds",          Field::Gds,         GDS,               ALL),
    known("bitop3",       Field::Neg,         TRUTH_TABLE,       ALL),
    known("op_sel",       Field::Opsel,       OP_SEL | LANE_SEL, ALL),
    known("clamp",        Field::Clamp,       CLAMP,             ALL),
];

/// gfx942 renamed `glc`, but only for vector memory.
static SC0: ModifierRow = known("sc0", Field::Glc, CACHE, GFX94).or("glc");

impl Opcode {
    /// The names of the modifiers that the instruction takes.
    pub fn modifier_names(self) -> impl Iterator<Item = &'static str> {
        let format = if self.has_two_forms() {
            Format::Vop3
        } else {
            self.format
        };
        self.modifiers(Layout::of(self.target, format))
            .map(|known| known.name)
    }

    /// Whether a modifier is more than a flag, so that its name alone means nothing.
    pub fn modifier_needs_value(self, name: &str) -> bool {
        use Field::*;
        KNOWN.iter().any(|known| {
            (known.name == name || known.alias == Some(name))
                && matches!(
                    known.field,
                    Offset | Offset0 | Offset1 | Th | Scope | Neg | Opsel
                )
        })
    }

    /// The kind of symbol that a modifier takes on this instruction.
    pub fn modifier_symbols(self, name: &str) -> Option<SymbolKind> {
        match name {
            "scope" => Some(SymbolKind::Scope),
            "th" => Some(self.hint_kind()),
            _ => None,
        }
    }

    pub(crate) fn hint_kind(self) -> SymbolKind {
        if self.row.has(ATOMIC) {
            SymbolKind::AtomicHint
        } else if self.row.has(STORE) {
            SymbolKind::StoreHint
        } else {
            SymbolKind::LoadHint
        }
    }

    pub(crate) fn modifiers(
        self,
        layout: &'static Layout,
    ) -> impl Iterator<Item = &'static ModifierRow> {
        let scalar_offset =
            self.row.operands.contains(&Operand::ScalarOffset) && self.target.generation() > 8;
        let renames_glc = self.target.is_in(GFX94) && self.format != Format::Smem;
        KNOWN
            .iter()
            .filter(move |known| {
                (self.row.has(known.needs) || scalar_offset && known.field == Field::Offset)
                    && self.target.is_in(known.targets)
                    && layout.field(known.field).is_some()
                    && !self.lacks(known.field)
            })
            .map(move |known| {
                if renames_glc && known.field == Field::Glc {
                    &SC0
                } else {
                    known
                }
            })
    }

    /// The exceptions to what a row's cache policy takes.
    fn lacks(self, field: Field) -> bool {
        match (self.format, field) {
            (Format::Buffer, Field::Dlc) => self.row.has(ATOMIC) && self.target.is_in(GFX10),
            (Format::Buffer, Field::Slc) => self.row.operands.is_empty(),
            _ => false,
        }
    }

    /// The values that a modifier's field can hold.
    pub(crate) fn modifier_range(self, layout: &Layout, field: Field) -> RangeInclusive<i64> {
        let width = layout.field(field).map_or(0, |bits| bits.width);
        let half = 1 << width >> 1;
        let generation = self.target.generation();
        match (field, self.format) {
            (Field::Offset, Format::Ds) => 0..=0xffff,
            (Field::Offset, Format::Buffer) if generation < 12 => 0..=0xfff,
            (Field::Offset, Format::Smem) if generation == 8 => 0..=0xf_ffff,
            (Field::Offset, Format::Flat) if generation < 12 => 0..=half - 1,
            (Field::Offset, Format::Buffer) => 0..=half - 1,
            (Field::Offset, _) if self.row.has(UNSIGNED_OFFSET) => 0..=half - 1,
            (Field::Offset, _) => -half..=half - 1,
            (Field::Neg, _) => 0..=0xff,
            (Field::Opsel, _) => 0..=(1 << self.op_sel_entries()) - 1,
            _ => 0..=(1 << width) - 1,
        }
    }

    /// The length of the `op_sel` list.
    pub(crate) fn op_sel_entries(self) -> usize {
        if self.row.has(LANE_SEL) {
            2
        } else {
            self.row.operands.len()
        }
    }
}

/// Stores a modifier's value, which is in range.
pub(crate) fn write(opcode: Opcode, layout: &Layout, bits: u128, field: Field, value: i64) -> u128 {
    let set = |bits, field, value| {
        layout
            .field(field)
            .map_or(bits, |at| at.set(bits, value as u32))
    };
    match field {
        // The truth table of `v_bitop3` fills the fields that modify floats elsewhere.
        Field::Neg => set(
            set(set(bits, Field::Neg, value), Field::Abs, value >> 3),
            Field::Omod,
            value >> 6,
        ),
        // The result's entry is always bit 3.
        Field::Opsel if opcode.op_sel_entries() == 3 => {
            set(bits, field, value & 3 | (value & 4) << 1)
        }
        _ => set(bits, field, value),
    }
}

/// The inverse of [`write`].
pub(crate) fn read(opcode: Opcode, layout: &Layout, bits: u128, field: Field) -> i64 {
    let get = |field| layout.field(field).map_or(0, |at| i64::from(at.get(bits)));
    let value = get(field);
    match field {
        Field::Neg => value | get(Field::Abs) << 3 | get(Field::Omod) << 6,
        Field::Opsel if opcode.op_sel_entries() == 3 => value & 3 | (value & 8) >> 1,
        Field::Offset => {
            let lowest = *opcode.modifier_range(layout, field).start();
            if lowest < 0 && value >= -lowest {
                value + 2 * lowest
            } else {
                value
            }
        }
        _ => value,
    }
}
