//! The search for a small edit that ends a fault.

mod candidates;
mod change;
mod insertions;
mod search;
mod trial;

pub use change::{Action, Suggestion};
pub(crate) use search::Hints;
pub(super) use search::{Editor, Grade, Mend};
