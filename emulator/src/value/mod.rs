//! What the machine computes with: primitives, values, and the domain that may follow them.

mod cells;
mod domain;
mod number;
mod primitive;
pub(crate) mod symbolic;
mod tracked;

pub(crate) use cells::{
    Cells, Formula, GOLDEN, GOLDEN_INVERSE, ROW_WORDS, Residence, Row, Transposition, unscramble,
};
pub(crate) use domain::{Term, ask};
pub(crate) use number::{Number, Plain};
pub(crate) use tracked::Value;
