//! The commands that fit in a file. Each has its `Args` and a `run`.

pub mod asm;
pub mod check;
pub mod completions;
pub mod diff;
pub mod disasm;
pub mod man;
pub mod regen;
