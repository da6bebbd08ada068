//! The smallest failing case of each symptom, gathered from any number of threads in any order.

use std::collections::BTreeMap;

use crate::case::{Anchor, Case, EventKind};
use crate::fault::{Fault, Item, Subject};
use crate::vocabulary::{Place, Site};

/// Where a run stands among all. It sets apart cases of one size, so that the choice among them
/// does not depend on the threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub part: usize,
    pub case: u64,
    pub run: u64,
}

/// Faults with one signature are taken to have one cause, so only one of them is traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signature {
    pub symptom: Symptom,
    /// A handler has paths of its own for each of these.
    lanes: u32,
    is_dynamic: bool,
    has_lds: bool,
    has_events: bool,
    has_bypass: bool,
    has_traps: bool,
    pub repeats_words: bool,
    variety: u16,
}

/// What shows, where, and roughly in which register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Symptom {
    pub item: Item,
    stretch: u8,
    site: Site,
    register: u32,
    is_far_astray: bool,
}

impl Symptom {
    pub fn of(fault: &Fault) -> Symptom {
        let register = match fault.subject {
            Some(Subject::Lost {
                to: Place::Scalar { number, .. },
                ..
            }) => number.into(),
            // Handlers move the first few by other code than the rest.
            Some(Subject::Lost {
                to: Place::Vgpr { register, .. } | Place::AccVgpr { register, .. },
                ..
            }) => register.min(8),
            Some(Subject::Recorded {
                place: Place::Record { offset_bytes, .. },
                ..
            }) => (offset_bytes / 256).min(4),
            _ => 0,
        };
        Symptom {
            item: fault.item(),
            stretch: fault.stretch,
            site: fault.site,
            register,
            is_far_astray: fault.is_far_astray(),
        }
    }
}

/// The smallest case that shows a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Example {
    pub rank: Rank,
    pub case: Case,
    pub fault: Fault,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Examples {
    pub smallest: BTreeMap<Signature, Example>,
    /// How many cases had each set of signatures.
    pub sets: BTreeMap<Vec<Signature>, u64>,
}

impl Examples {
    /// Takes in the faults of one case, each with a way to the case and the schedule that show it.
    /// Those with different values of `variety` are traced apart.
    pub fn add<'a>(
        &mut self,
        rank: Rank,
        variety: u16,
        case: &Case,
        faults: impl Iterator<Item = (&'a Fault, impl FnOnce() -> Case)>,
    ) {
        let mut set = Vec::new();
        let events = || case.preemptions.iter().flat_map(|script| &script.events);
        for (fault, scheduled) in faults {
            let signature = Signature {
                symptom: Symptom::of(fault),
                lanes: case.wave_size(),
                is_dynamic: case.is_dynamic(),
                has_lds: case.lds_bytes != 0,
                has_events: events().next().is_some(),
                has_bypass: events().any(|event| {
                    (event.what, event.wave as usize) == (EventKind::Save, fault.wave)
                        && matches!(event.at, Some(Anchor::Refusal(_)))
                }),
                has_traps: case
                    .preemptions
                    .iter()
                    .any(|script| !script.traps.is_empty()),
                repeats_words: case.values.repeats_words(),
                variety,
            };
            if self
                .smallest
                .get(&signature)
                .is_none_or(|known| (case.size(), rank) < (known.case.size(), known.rank))
            {
                self.smallest.insert(
                    signature,
                    Example {
                        rank,
                        case: scheduled(),
                        fault: fault.clone(),
                    },
                );
            }
            set.push(signature);
        }
        if !set.is_empty() {
            set.sort_unstable();
            *self.sets.entry(set).or_default() += 1;
        }
    }

    pub fn merge(&mut self, other: Examples) {
        for (signature, example) in other.smallest {
            let order = |it: &Example| (it.case.size(), it.rank);
            let known = self.smallest.get(&signature);
            if known.is_none_or(|known| order(&example) < order(known)) {
                self.smallest.insert(signature, example);
            }
        }
        for (set, cases) in other.sets {
            *self.sets.entry(set).or_default() += cases;
        }
    }
}
