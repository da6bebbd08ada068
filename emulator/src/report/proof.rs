//! What a proof left undone.

use crate::case::Case;
use crate::vocabulary::{Site, named_enum};

/// What [`prove`](crate::prove) adds to a report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// If there are none and nothing is unmodelled, the report's failures are all that can go wrong
    /// in its shapes, up to where a failure ends a path.
    pub gaps: Vec<Unproved>,
}

/// A place at which a proof is incomplete.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unproved {
    /// Why.
    pub reason: UnprovedReason,
    /// The wave that ran the instruction.
    pub wave: usize,
    /// The branch, access or return at fault.
    pub site: Site,
    /// The first shape that it happens in.
    pub shape: Case,
    /// In how many it happens.
    pub shapes: u64,
}

named_enum! {
    /// Why a proof is incomplete.
    pub enum UnprovedReason ("reason") {
        /// A shape has more paths than the budget. The site is where most of them part.
        Paths = "paths",
        /// An address, index or lane mask can have too many values.
        Values = "values",
        /// The solver's budget ran out.
        SolverWork = "solver-work",
        /// The paths of a shape run too many instructions.
        Instructions = "instructions",
        /// One path has too many counterexamples to try each.
        Counterexamples = "counterexamples",
        /// A check failed on terms and passed on numbers.
        NotReproduced = "not-reproduced",
        /// A run did not go where its terms said.
        Divergence = "divergence",
    }
}

impl UnprovedReason {
    /// What happened at the instruction, as a clause.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Paths => {
                "there are more paths than the budget allows, and most of them part here"
            }
            Self::Values => {
                "an address, index or lane mask here can have more values than the budget allows"
            }
            Self::SolverWork => "the solver ran out of budget on what is decided or checked here",
            Self::Instructions => {
                "the paths that end here run more instructions than the budget allows"
            }
            Self::Counterexamples => "more can go wrong here than the budget allows to be tried",
            Self::NotReproduced => {
                "a check here failed in the proof but not in a run on its values, which is a bug in cwsr"
            }
            Self::Divergence => {
                "a run did not go here as the proof had worked out, which is a bug in cwsr"
            }
        }
    }
}
