//! The symbolic domain, and the exploration of every path that it makes possible.

mod follower;
mod numbering;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use cwsr_symbolic::{Budget, GapReason};

use super::domain::with_domain;
use crate::vocabulary::{Input, Site};
use follower::Follower;

/// Values for some inputs, in order. The others keep those that their case gives them.
pub(crate) type Pins = Vec<(Input, u32)>;

/// The instruction that a decision or a check is put down to: the last one that ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spot {
    pub wave: usize,
    pub site: Site,
}

/// Takes every path of something that computes with [`Value`](super::Value)s.
///
/// Once [`next_path`](Self::next_path) has no more and there are no [`gaps`](Self::gaps), all inputs
/// that hardware can produce take one of the paths. They pass every check there, unless the path's
/// own run or one of its counterexamples fails that check too.
pub(crate) struct Exploration(Rc<RefCell<Follower>>);

/// One path.
pub(crate) struct Path<T> {
    /// Inputs that take it.
    pub pins: Pins,
    /// What the run returned. It must hold no value with a term.
    pub result: T,
    /// Inputs that fail a check on it in a bit in which `pins` do not.
    pub counterexamples: Vec<(Pins, Spot)>,
    /// It was followed only up to an access that went astray.
    pub is_abandoned: bool,
}

impl Exploration {
    pub fn new(budget: Budget) -> Exploration {
        Exploration(Rc::new(RefCell::new(Follower::new(budget))))
    }

    /// Calls `run` with inputs that take a new path. It must give each pinned input its value, and
    /// every other input the same value each time.
    pub fn next_path<T>(&mut self, mut run: impl FnMut(&Pins) -> T) -> Option<Path<T>> {
        loop {
            let pins = self.0.borrow_mut().begin_run()?;
            let result = with_domain(self.0.clone(), || run(&pins));
            let mut follower = self.0.borrow_mut();
            if let Some(counterexamples) = follower.finish_run() {
                let is_abandoned = follower.is_abandoned;
                return Some(Path {
                    pins,
                    result,
                    counterexamples,
                    is_abandoned,
                });
            }
        }
    }

    /// What has been left unexplored, and where.
    pub fn gaps(&self) -> Vec<(GapReason, Spot)> {
        self.0.borrow().gaps()
    }

    /// The number of questions that have reached the SAT solver.
    pub fn queries(&self) -> u64 {
        self.0.borrow().explorer.queries()
    }
}

/// For holding terms to concrete runs on other inputs.
#[cfg(test)]
impl Exploration {
    /// Runs without examining the run, so that its decisions stay known.
    pub fn follow<T>(&self, run: impl FnOnce() -> T) -> T {
        with_domain(self.0.clone(), run)
    }

    /// Whether other inputs meet the decisions and assumptions of the run that was followed.
    pub fn is_on_last_path(&self, sample: impl Fn(Input) -> u32) -> bool {
        let follower = self.0.borrow();
        follower
            .explorer
            .is_on_path(|number| sample(follower.numbering.input(number)))
    }

    /// What a value of the run that was followed is for other inputs.
    pub fn value_for(&self, value: super::Value, sample: impl Fn(Input) -> u32) -> u64 {
        if value.term() == super::Term::NONE {
            return value.sample();
        }
        let Follower {
            explorer,
            numbering,
            ..
        } = &mut *self.0.borrow_mut();
        let term = follower::shared(value.term());
        cwsr_symbolic::Evaluation::default().value(explorer.terms(), term, |number| {
            sample(numbering.input(number))
        })
    }
}
