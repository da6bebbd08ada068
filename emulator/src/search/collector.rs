//! Gathers what runs observe, from any number of threads in any order.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::runner::Runner;
use crate::case::{Anchor, Case, EventKind};
use crate::hardware::Coverage;
use crate::report::{CaseKey, Part, Sighting};
use crate::vocabulary::{
    self, Check, Damage, Fault, Item, Observation, Place, Site, Subject, Unmodelled,
};

/// The part and the index of a case. It also sets apart cases of one size, so that the choice
/// among them does not depend on the threads.
pub(super) type Rank = (u8, u64);

/// Faults with one signature are taken to have one cause, so only one of them is traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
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
pub(super) struct Symptom {
    pub item: Item,
    part: vocabulary::Part,
    site: Site,
    register: u32,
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
            part: fault.part,
            site: fault.site,
            register,
        }
    }
}

/// The smallest case that shows a signature.
pub(super) struct Witness {
    pub rank: Rank,
    pub case: Case,
    pub fault: Fault,
}

/// The share of a report that one thread has gathered.
#[derive(Default)]
pub(super) struct Collector {
    /// Faults that are taken in under different values of this are traced apart.
    pub variety: u16,
    pub parts: BTreeMap<u8, Part>,
    /// By part, the cases that ran out of instructions.
    pub endless: BTreeMap<u8, u64>,
    pub coverage: Coverage,
    pub witnesses: BTreeMap<Signature, Witness>,
    /// How many cases had each set of signatures.
    pub sets: BTreeMap<Vec<Signature>, u64>,
    pub sightings: BTreeMap<Item, Vec<(CaseKey, Sighting)>>,
    pub ended_early: Vec<(CaseKey, Sighting)>,
    pub unmodelled: Option<(Rank, Unmodelled, Case)>,
}

impl Collector {
    /// Takes in the case that `runner` has just run.
    pub fn add_run(&mut self, runner: &Runner, rank: Rank, case: &Case, observation: Observation) {
        let Observation {
            items,
            faults,
            unmodelled,
            has_ended_early,
            ..
        } = observation;
        self.add_faults(
            rank,
            case,
            faults
                .iter()
                .map(|fault| (fault, || runner.scheduled(case))),
        );
        self.add_unmodelled(
            unmodelled.map(|unmodelled| (rank, unmodelled, runner.scheduled(case))),
        );
        if items.is_empty() {
            return;
        }
        self.parts.entry(rank.0).or_default().ended_early += u64::from(has_ended_early);
        *self.endless.entry(rank.0).or_default() +=
            u64::from(faults.iter().any(|fault| fault.check == Check::Endless));
        self.add_sightings(rank, case, items, has_ended_early);
    }

    /// Notes what is wrong in a case, for a comparison with another handler.
    pub fn add_sightings(
        &mut self,
        rank: Rank,
        case: &Case,
        items: impl IntoIterator<Item = (Item, Damage)>,
        has_ended_early: bool,
    ) {
        let key = (rank.1 < CaseKey::LIMIT.into()).then_some(CaseKey {
            part: rank.0,
            index: rank.1 as u16,
        });
        let sighting = |damage| {
            key.map(|key| {
                (
                    key,
                    Sighting {
                        is_steady: case.is_steady(),
                        damage,
                    },
                )
            })
        };
        self.ended_early
            .extend(sighting(Damage::default()).filter(|_| has_ended_early));
        for (item, damage) in items {
            self.sightings
                .entry(item)
                .or_default()
                .extend(sighting(damage));
        }
    }

    /// Takes in the faults of one case, each with a way to the case and the schedule that show it.
    pub fn add_faults<'a>(
        &mut self,
        rank: Rank,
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
                variety: self.variety,
            };
            if self
                .witnesses
                .get(&signature)
                .is_none_or(|known| (case.size(), rank) < (known.case.size(), known.rank))
            {
                self.witnesses.insert(
                    signature,
                    Witness {
                        rank,
                        case: scheduled(),
                        fault: fault.clone(),
                    },
                );
            }
            self.sightings.entry(fault.item()).or_default();
            set.push(signature);
        }
        let part = self.parts.entry(rank.0).or_default();
        part.cases += 1;
        if !set.is_empty() {
            part.failed += 1;
            set.sort_unstable();
            *self.sets.entry(set).or_default() += 1;
        }
    }

    pub fn add_unmodelled(&mut self, other: Option<(Rank, Unmodelled, Case)>) {
        if other.is_some() {
            self.unmodelled = self
                .unmodelled
                .take()
                .into_iter()
                .chain(other)
                .min_by_key(|entry| entry.0);
        }
    }

    pub fn merge(mut self, other: Collector) -> Collector {
        for (index, more) in other.parts {
            let part = self.parts.entry(index).or_default();
            part.cases += more.cases;
            part.failed += more.failed;
            part.ended_early += more.ended_early;
            part.states += more.states;
            part.shapes += more.shapes;
            part.paths += more.paths;
            part.counts += more.counts;
        }
        self.coverage.merge(&other.coverage);
        for (signature, witness) in other.witnesses {
            match self.witnesses.entry(signature) {
                Entry::Occupied(known)
                    if (known.get().case.size(), known.get().rank)
                        <= (witness.case.size(), witness.rank) => {}
                entry => _ = entry.insert_entry(witness),
            }
        }
        other
            .endless
            .into_iter()
            .for_each(|(part, cases)| *self.endless.entry(part).or_default() += cases);
        other
            .sets
            .into_iter()
            .for_each(|(set, cases)| *self.sets.entry(set).or_default() += cases);
        other
            .sightings
            .into_iter()
            .for_each(|(item, cases)| self.sightings.entry(item).or_default().extend(cases));
        self.ended_early.extend(other.ended_early);
        self.add_unmodelled(other.unmodelled);
        self
    }
}
