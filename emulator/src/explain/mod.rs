//! From a fault in a run to a finding that a maintainer can act on.
//!
//! Each symptom is traced by a slice of its run, and its case is shrunk, which gives its trigger.
//! A search for an edit then places it better, and shows which symptoms have one cause.

mod anchor;
mod causes;
mod edit;
mod features;
mod finding;
mod liveness;
mod replay;
mod route;
mod shrink;
mod slice;
mod symptom;
mod wording;

pub use anchor::anchor_events;
pub(crate) use causes::failures;
pub(crate) use edit::Hints;
pub use edit::{Action, Suggestion};
pub use finding::{Failure, Finding, Guess, Sign};
pub use liveness::{FreeRegisters, free_registers, free_registers_at_all};
pub use replay::{PoolUse, Replay};
pub(crate) use shrink::Scrutiny;
pub(crate) use slice::change_behind;
pub(crate) use wording::message;
