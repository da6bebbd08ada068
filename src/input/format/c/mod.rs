//! Runs the small functions in which the driver picks a handler and sizes the save area.
//!
//! This is C without loops, memory or the kernel's headers. What cannot be known stays unknown, a
//! branch on it is taken both ways, and what cannot be followed is an error with its place.

mod lexeme;
mod parse;
mod run;
mod syntax;
#[cfg(test)]
mod tests;
mod unit;
mod value;

pub use self::lexeme::{Lexeme, Place, Unreadable};
pub use self::run::{Outcome, Run};
pub use self::unit::Unit;
pub use self::value::Value;
