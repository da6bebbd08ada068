//! The seam between running on numbers and running on terms.
//!
//! Every run is concrete: each value has bits, and those decide where the run goes. A [`Domain`]
//! may follow the run and keep, beside the bits, a [`Term`] that says how they depend on the
//! inputs. With no domain attached nothing has a term, which is the concrete domain.

use std::cell::RefCell;
use std::rc::Rc;

use super::primitive::Primitive;
use crate::vocabulary::{Input, Site};

/// A domain's name for how a value depends on the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Term(pub u32);

impl Term {
    /// The value is the same for all inputs.
    pub const NONE: Term = Term(0);
}

/// What a primitive is applied to: `term`, or without one the constant `bits`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operand {
    pub term: Term,
    /// What it is in this run.
    pub bits: u64,
}

/// Follows a run. Terms have 64 bits.
pub(crate) trait Domain {
    /// The terms of 32-bit inputs from `first` on, which are `samples` in this run. They are
    /// numbered on from the term returned.
    fn inputs(&mut self, first: Input, samples: &[u32]) -> Term;

    /// The term of a result that is `result` in this run. Some operand has a term.
    fn apply(&mut self, primitive: Primitive, operands: [Operand; 3], result: u64) -> Term;

    /// The bits of a term that some input may change.
    fn varying_bits(&mut self, term: Term) -> u64;

    /// Whether some input goes into both.
    fn share_inputs(&mut self, terms: [Term; 2]) -> bool;

    /// The run goes on as it does only because `value` has these bits.
    fn decide(&mut self, value: Operand);

    /// A check wants `difference` to be zero. The run goes on in the same way whether it is or not.
    fn require_zero(&mut self, difference: Term);

    /// Hardware produces only inputs for which `condition` is 1.
    fn assume(&mut self, condition: Term);

    /// The run is lost, and what it decides from here on is of no interest.
    fn abandon(&mut self);

    /// What follows is the work of this instruction.
    fn enter(&mut self, wave: usize, site: Site);
}

type Shared = Rc<RefCell<dyn Domain>>;

thread_local! {
    // A run stays on its thread. Keeping the domain here lets values be plain, copyable numbers
    // with operators, so that meaning reads as arithmetic.
    static ATTACHED: RefCell<Option<Shared>> = const { RefCell::new(None) };
}

/// Lets `domain` follow everything that `run` does. No value with a term may be used outside.
pub(crate) fn with_domain<T>(domain: Shared, run: impl FnOnce() -> T) -> T {
    struct Restore(Option<Shared>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ATTACHED.set(self.0.take());
        }
    }
    let _restore = Restore(ATTACHED.replace(Some(domain)));
    run()
}

/// Asks the attached domain, if there is one.
#[inline(always)]
pub(crate) fn ask<T>(question: impl FnOnce(&mut dyn Domain) -> T) -> Option<T> {
    ATTACHED.with_borrow(|domain| Some(question(&mut *domain.as_ref()?.borrow_mut())))
}
