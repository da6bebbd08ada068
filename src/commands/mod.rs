//! The commands that fit in a file. Each has its `Args` and a `run`.

pub mod completions;
pub mod man;
