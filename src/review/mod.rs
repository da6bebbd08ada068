//! What a patch does to a tree's arrays: their hex, their instructions and their findings.

mod change;
mod trial;
mod verdict;

pub use self::change::{Change, Comparison, Hex};
pub use self::trial::{Age, Item, Trial};
pub use self::verdict::Review;
