//! A handler's machine code, decoded once, and what each instruction means.

mod control;
mod flow;
mod hazards;
mod image;
mod lane_table;
mod meaning;
mod memory;
pub(crate) mod op;
mod operand;
mod repeats;
mod scalar;
mod scalar_op;
mod scalar_table;
mod uses;
mod vector;
mod vector_op;
mod vector_table;
mod warnings;

pub(crate) use hazards::intruder_in_clause;
pub use image::{Program, ProgramError};
pub(crate) use meaning::{Algebra, Meaning, OnRows};
pub use warnings::Hazard;
