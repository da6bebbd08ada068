//! What the commands that pass or fail handlers have in common: several arrays, the switches,
//! what is allowed or known, the saved cases, the output and the status.

mod baseline;
mod dynamic;
mod judged;
mod run;
mod text;

pub use self::dynamic::Dynamic;
pub use self::judged::Judged;
pub use self::run::{GateArgs, Method};
