//! The languages that instructions are written in.

/// An assembly language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// That of the kernel's handlers.
    Sp3,
    /// That of `llvm-mc`.
    Llvm,
}
