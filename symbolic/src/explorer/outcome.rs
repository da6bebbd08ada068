//! The explorer's limits and results.

use super::Pins;

/// How much an exploration may do. Whatever it leaves undone is a [`Gap`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Budget {
    /// Runs.
    pub paths: usize,
    /// Values of one decision.
    pub values: usize,
    /// Counterexamples on one path.
    pub counterexamples: usize,
    /// Work of the solver. A unit is about one gate handled once.
    pub solver_work: u64,
    /// Terms, which take about 300 bytes each.
    pub terms: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget {
            paths: 2_000,
            values: 64,
            counterexamples: 256,
            solver_work: 10_000_000,
            terms: 600_000,
        }
    }
}

/// Something that was not explored, so that nothing is proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap<Place> {
    /// Why not.
    pub reason: GapReason,
    /// The decision or obligation at fault.
    pub place: Place,
}

/// Why there is a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GapReason {
    /// [`Budget::paths`] ran out. The place is the one that forked most.
    Paths,
    /// A decision has more than [`Budget::values`].
    Values,
    /// [`Budget::counterexamples`] ran out.
    Counterexamples,
    /// [`Budget::solver_work`] ran out.
    SolverWork,
    /// [`Budget::terms`] ran out.
    Terms,
    /// A run did not do what its terms said. Something read a value without deciding it, or a
    /// term is wrong.
    Divergence,
}

/// Inputs that take a path as far as an obligation, and break it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample<Place> {
    /// The inputs that differ from their samples.
    pub pins: Pins,
    /// Where the obligation was.
    pub place: Place,
}

/// What came of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunEnd<Place> {
    /// Whether its inputs met every assumption. If not, what it did means nothing.
    pub is_possible: bool,
    /// Between them and the run, they set every bit of each obligation that can be set.
    pub counterexamples: Vec<Counterexample<Place>>,
}
