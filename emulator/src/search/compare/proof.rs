//! Runs two handlers along each path of a shape, and shows that no values set them apart.

use rayon::prelude::*;

use super::pair::{Pair, Rank, Tally, steadied};
use crate::case::Case;
use crate::search::prove::Shapes;
use crate::value::symbolic::{Budget, Exploration};

/// Neighbouring shapes ask much the same, so this many share what the solver has found out.
const BATCH: usize = 16;
/// The batches between two looks at whether to go on.
const ROUND: usize = 8;
/// A shape that runs out of budget takes seconds. After this many, the proof is given up.
const MAX_FAILURES: u64 = 2;
const MAX_PATHS: u64 = 4_096;

/// For how many of the shapes of [`prove`](crate::prove) two handlers are alike whatever the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Likeness {
    /// All the shapes.
    pub shapes: u64,
    /// Those in which every path was followed to its end on both sides, with nothing that can differ.
    pub proved: u64,
    /// The paths that were taken.
    pub paths: u64,
}

#[derive(Default)]
struct Progress {
    likeness: Likeness,
    /// The shapes that ran out of budget.
    failures: u64,
    /// The runs on plain numbers.
    tally: Tally,
}

impl Progress {
    fn add(mut self, other: Progress) -> Progress {
        self.likeness.proved += other.likeness.proved;
        self.likeness.paths += other.likeness.paths;
        self.failures += other.failures;
        self.tally = self.tally.merge(other.tally);
        self
    }

    fn is_over(&self) -> bool {
        self.failures >= MAX_FAILURES || !self.tally.is_clean()
    }
}

/// A difference is believed only once it shows on plain numbers, and then ends the proof.
pub(super) fn prove(pair: Pair, allows_dynamic: bool, seed: u32) -> (Likeness, Tally) {
    let family = pair.programs[1].family;
    let mut shapes: Vec<(Rank, Case)> = Vec::new();
    for set in Shapes::new(family, pair.model, allows_dynamic, seed).sets(false) {
        let start = shapes.len();
        for (shape, index) in set.shapes.into_iter().map(steadied).zip(0..) {
            let is_new = shapes[start..].iter().all(|known| known.1 != shape);
            if is_new && shape.validate(family, pair.model).is_ok() {
                shapes.push(((set.key, index), shape));
            }
        }
    }
    let batch = |batch: &[(Rank, Case)]| {
        let mut exploration = Exploration::new(Budget::default());
        batch.iter().fold(Progress::default(), |progress, shape| {
            match progress.is_over() {
                true => progress,
                false => progress.add(prove_shape(&mut exploration, pair, shape)),
            }
        })
    };
    let mut progress = Progress::default();
    for round in shapes.chunks(BATCH * ROUND) {
        if !progress.is_over() {
            let batches = round.par_chunks(BATCH).with_max_len(1).map(batch);
            progress = progress.add(batches.reduce(Progress::default, Progress::add));
        }
    }
    progress.likeness.shapes = shapes.len() as u64;
    (progress.likeness, progress.tally)
}

fn prove_shape(
    exploration: &mut Exploration,
    pair: Pair,
    (rank, shape): &(Rank, Case),
) -> Progress {
    let family = pair.programs[1].family;
    let pinned = |pins: &[_]| shape.with_pins(family, pair.model, pins);
    let (mut progress, mut is_whole) = (Progress::default(), true);
    let follow = |pins: &Vec<_>| {
        let (sides, found) = pair.run(&pinned(pins), false);
        let seen = sides.map(|side| side.observation);
        found.is_empty()
            && seen
                .iter()
                .all(|it| !it.has_ended_early && it.unmodelled.is_none())
    };
    exploration.restart();
    while progress.likeness.paths < MAX_PATHS
        && progress.tally.is_clean()
        && let Some(path) = exploration.next_path(follow)
    {
        progress.likeness.paths += 1;
        is_whole &= path.result && !path.is_abandoned;
        let own = (!path.result).then_some(path.pins);
        for pins in own
            .into_iter()
            .chain(path.counterexamples.into_iter().map(|it| it.0))
        {
            let case = pinned(&pins);
            let tally =
                (case.validate(family, pair.model).ok()).map(|()| pair.tally(*rank, &case, false));
            // The checks of each side ask for counterexamples too. One that fails none of them
            // and shows no difference leaves the path in doubt.
            is_whole &= tally.as_ref().is_some_and(|it| it.with_findings != 0);
            progress.tally = progress.tally.merge(tally.unwrap_or_default());
        }
    }
    let has_failed = exploration.has_more() || !exploration.gaps().is_empty();
    progress.failures = has_failed.into();
    progress.likeness.proved = (is_whole && !has_failed && progress.tally.is_clean()).into();
    progress
}
