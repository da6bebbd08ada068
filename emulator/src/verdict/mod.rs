//! Holds one handler against another: whether it is worse, and whether it behaves alike.

mod compare;
mod failing_runs;
mod judge;
mod suspects;
mod witness;

pub use compare::{Aspect, Comparison, Difference, Likeness, compare};
pub use judge::{Change, Doubt, Verdict, judge};
