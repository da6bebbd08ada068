//! A handler's machine code, decoded once, and what each instruction means.

mod control;
pub(crate) mod fast_forms;
mod image;
mod meaning;
mod memory;
pub(crate) mod op;
mod operand;
mod scalar;
mod scalar_table;
mod vector;
mod vector_table;

pub use image::{Program, ProgramError};
pub(crate) use meaning::Meaning;
pub(crate) use scalar_table::common;
