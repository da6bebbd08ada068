//! What the commands that emulate have in common: running the cases, and wording what they show.

pub mod behaviour;
pub mod explain;
pub mod json;
pub mod progress;
pub mod proof;
pub mod story;
pub mod summary;
