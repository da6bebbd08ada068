//! Shows that a program does something for all inputs, by following concrete runs of it.
//!
//! [`Terms`] says how each value depends on the inputs, and folds what it can. An [`Explorer`]
//! hears what a run decided and required, and gives the inputs for the next run until every path
//! has been taken. Work is counted and never timed, so the same runs always give the same answers.
//!
//! ```
//! use cwsr_symbolic::{Budget, Explorer, Operation, Term};
//!
//! // The claim: x + 1 is never 0x1234.
//! let mut explorer = Explorer::new(Budget::default());
//! let mut refutations = Vec::new();
//! while let Some(pins) = explorer.next_run() {
//!     explorer.sample(0, &[pins.get(&0).copied().unwrap_or(7)]);
//!     let terms = explorer.terms();
//!     let sum = terms.with_constant(Operation::Add, Term::input(0), 1);
//!     let is_hit = terms.with_constant(Operation::Equal, sum, 0x1234);
//!     explorer.require_zero(is_hit, "the claim");
//!     refutations.extend(explorer.finish_run().counterexamples);
//! }
//! assert_eq!(refutations[0].pins[&0], 0x1233);
//! assert!(explorer.gaps().is_empty());
//! ```

mod explorer;
mod operation;
mod solver;
mod terms;

pub use explorer::{Budget, Counterexample, Explorer, Gap, GapReason, Pins, RunEnd};
pub use operation::Operation;
pub use terms::{Applied, Argument, Evaluation, Term, Terms};
