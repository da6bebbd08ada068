//! An encoded instruction.

use crate::catalog::Opcode;
use crate::constant::Constant;
use crate::format::{Bits, Field, Format, Layout};
use crate::row::Operand;
use crate::symbol::{Symbol, SymbolKind};
use crate::target::Target;

/// A valid instruction of one target. It displays in LLVM's syntax.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(crate) opcode: Opcode,
    pub(crate) layout: &'static Layout,
    /// The words before the literal, first word lowest.
    pub(crate) bits: u128,
    /// Never [`Constant::Inline`].
    pub(crate) literal: Option<Constant>,
}

impl Instruction {
    /// The target that it is for.
    pub fn target(&self) -> Target {
        self.opcode.target
    }

    /// LLVM's name for it on its target, without `_e32` or `_e64`.
    pub fn mnemonic(&self) -> &'static str {
        self.opcode.mnemonic()
    }

    /// The format that it is encoded in.
    pub fn format(&self) -> Format {
        self.layout.format
    }

    /// Its length, with the literal.
    pub fn size_words(&self) -> usize {
        self.layout.size_words
            + match self.literal {
                None => 0,
                Some(Constant::Literal64(_)) => 2,
                Some(_) => 1,
            }
    }

    /// The raw bits of a field, neither scaled nor sign-extended. `None` if the format lacks it.
    pub fn field(&self, field: Field) -> Option<u32> {
        self.position(field).map(|at| at.get(self.bits))
    }

    /// The literal that follows it. A 32-bit one is zero-extended, whatever the operand's type.
    pub fn literal(&self) -> Option<u64> {
        match self.literal? {
            Constant::Literal(word) => Some(word.into()),
            Constant::Literal64(bits) => Some(bits),
            Constant::Inline(_) => None,
        }
    }

    /// The distance that a branch goes, from the next instruction.
    pub fn branch_offset_words(&self) -> Option<i32> {
        self.opcode.branch_operand()?;
        Some((self.field(Field::Simm16)? as i16).into())
    }

    /// Its machine code.
    pub fn encode(&self) -> Vec<u32> {
        self.words().collect()
    }

    /// Its machine code, a word at a time.
    pub fn words(&self) -> impl Iterator<Item = u32> + use<> {
        let (bits, base) = (self.bits, self.layout.size_words);
        let literal = self.literal().unwrap_or(0);
        (0..self.size_words()).map(move |index| match index.checked_sub(base) {
            None => (bits >> (32 * index)) as u32,
            Some(index) => (literal >> (32 * index)) as u32,
        })
    }

    /// The name of the value in `Th`, or `None` if that value is reserved.
    pub(crate) fn hint_name(&self) -> Option<&'static str> {
        let (kind, hint) = (self.opcode.hint_kind(), self.get(Field::Th));
        // At system scope, hint 3 bypasses the caches, which an atomic cannot do.
        match (kind, hint, self.get(Field::Scope)) {
            (SymbolKind::LoadHint, 3, 3) => Some("TH_LOAD_BYPASS"),
            (SymbolKind::StoreHint, 3, 3) => Some("TH_STORE_BYPASS"),
            (_, 3, 3) => None,
            _ => Symbol::name_of(self.target(), kind, hint),
        }
    }

    pub(crate) fn position(&self, field: Field) -> Option<Bits> {
        if self.format() == Format::Vop3 {
            let has_sdst = self
                .opcode
                .row
                .operands
                .contains(&Operand::Mask(Field::Sdst));
            match field {
                Field::Sdst if !has_sdst => return None,
                Field::Abs | Field::Opsel if has_sdst => return None,
                _ => {}
            }
        }
        self.layout.field(field)
    }

    /// A field's bits, or zero if the format lacks it.
    pub(crate) fn get(&self, field: Field) -> u32 {
        self.layout.field(field).map_or(0, |at| at.get(self.bits))
    }
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Instruction) -> bool {
        (self.target(), self.bits, self.literal) == (other.target(), other.bits, other.literal)
    }
}

impl Eq for Instruction {}

impl std::fmt::Debug for Instruction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{self}` on {} {:08x?}", self.target(), self.encode())
    }
}
