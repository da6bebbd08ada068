//! The rule for "worse": a case in which the old handler gets something right and the new one does not.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::case::{Anchor, Case, SaveTiming};
use crate::explain::Scrutiny;
use crate::explore::{Harm, Harms, RunId, Runner};
use crate::fault::{Damage, Item, Observation};
use crate::machine::Hostile;
use crate::program::Program;
use crate::report::Report;
use crate::vocabulary::{Check, Model};

/// The orders and timings in which the old handler must get a race right: if it has never had the
/// item wrong, and if it has.
const TRIES_OF_NEW: u64 = 24;
const TRIES_OF_KNOWN: u64 = 400;
/// Beyond the uses of the flags that a visit makes, and the instructions that it runs.
const MAX_FLAG_ACCESSES: u32 = 12;
const MAX_INSTRUCTIONS: u32 = 1024;

/// The handler that another is held against.
pub(super) struct Reference<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    /// All that its own exploration had wrong, with the bits that ever were.
    pub wrong_bits: &'a BTreeMap<Item, u32>,
    pub harms: &'a Harms,
}

/// What the old handler does where the new one gets an item wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conduct {
    Better,
    AsBad,
    /// It does not get far enough to tell.
    Unknown,
}

impl<'a> Reference<'a> {
    pub fn new(program: &'a Program, model: &'a Model, report: &'a Report) -> Self {
        Reference {
            program,
            model,
            wrong_bits: &report.wrong_bits,
            harms: &report.harms,
        }
    }

    /// What a handler does to waves that it never claimed to take excuses nothing.
    pub fn takes(&self, case: &Case) -> bool {
        !case.is_dynamic() || self.program.serves_dynamic_vgprs()
    }

    /// Runs a case once, without the events that did not happen on the new side. `None` if this
    /// handler has no code for it.
    pub fn run(&self, case: &Case, missed_events: &[(usize, usize)]) -> Option<Observation> {
        let mut runner = Runner::new(self.program, self.model);
        self.takes(case)
            .then(|| runner.follow(&without(case, missed_events)))
    }

    pub fn conduct(&self, case: &Case, old: Option<&Harm>, item: Item, new: Damage) -> Conduct {
        let Some(old) = old else {
            return Conduct::Better;
        };
        let is_cut_short = old.is_cut_short;
        // The debugger leaves alone what a save has got wrong, so the two were owed other values.
        let is_edited = case.preemptions.iter().any(|script| script.edit);
        if is_edited && old.damage(Item::new(Check::Layout, item.concern)).is_some() {
            return Conduct::AsBad;
        }
        match old.damage(item) {
            None if is_cut_short => Conduct::Unknown,
            None => Conduct::Better,
            Some(damage) if !is_cut_short && self.has_grown(item, damage, new) => Conduct::Better,
            Some(_) => Conduct::AsBad,
        }
    }

    /// A wrong word has some bits right by chance, so a bit counts only if it was never wrong.
    fn has_grown(&self, item: Item, old: Damage, new: Damage) -> bool {
        let ever_wrong = old.bits | self.wrong_bits.get(&item).copied().unwrap_or(0);
        new.is_fatal
            || new.places & !old.places != 0
            || new.extent > old.extent
            || new.bits & !ever_wrong != 0
    }

    /// Whether this handler's own exploration has shown it to be as bad in the same run.
    pub fn is_known_as_bad(&self, run: RunId, case: &Case, new: &Harm) -> bool {
        let is_as_bad = |old| {
            new.items.iter().all(|&(item, damage)| {
                self.conduct(case, Some(old), item, damage) == Conduct::AsBad
            })
        };
        self.takes(case) && self.harms.get(run).is_some_and(is_as_bad)
    }

    /// Whether `case`, with its schedule, shows that `new` is worse in an item.
    pub fn is_witness(&self, new: &Program, case: &Case, item: Item, scrutiny: Scrutiny) -> bool {
        let mut runner = Runner::new(new, self.model);
        let Some(damage) = runner.follow(case).damage(item) else {
            return false;
        };
        let old = self
            .run(case, &runner.missed_events)
            .map(|it| Harm::of(&it));
        if self.conduct(case, old.as_ref(), item, damage) != Conduct::Better {
            return false;
        }
        let Some(old) = old.filter(|_| !case.is_steady()) else {
            return true;
        };

        // The same turn or count is another moment in other code, so the old handler must do just
        // as well in any order and at any moment. A race that it loses too was there before.
        let tries = match scrutiny == Scrutiny::Full && self.wrong_bits.contains_key(&item) {
            true => TRIES_OF_KNOWN,
            false => TRIES_OF_NEW,
        };
        let case = without(case, &runner.missed_events);
        let mut runner = Runner::new(self.program, self.model);
        (0..tries).all(|seed| {
            let random = &mut ChaCha8Rng::seed_from_u64(seed);
            let case = retimed(&case, random);
            let other = runner.run(&case, &mut Hostile::new(random, case.wave_count()));
            other
                .damage(item)
                .is_none_or(|damage| old.damage(item) == Some(damage))
        })
    }
}

fn without(case: &Case, events: &[(usize, usize)]) -> Case {
    let mut case = case.clone();
    for &(preemption, index) in events.iter().rev() {
        case.preemptions[preemption].events.remove(index);
    }
    case
}

/// The case with other moments for the events that are timed by counting.
fn retimed(case: &Case, random: &mut ChaCha8Rng) -> Case {
    let mut case = case.clone();
    for script in &mut case.preemptions {
        let counted = script
            .events
            .iter_mut()
            .filter(|event| event.at.is_some_and(Anchor::counts_code));
        for event in counted {
            event.at = Some(match random.random_range(0..8) {
                0 => Anchor::Resume,
                1 | 2 => Anchor::Instruction(random.random_range(1..=MAX_INSTRUCTIONS)),
                _ => Anchor::FlagAccess(random.random_range(1..=MAX_FLAG_ACCESSES)),
            });
        }
        for trap in script
            .traps
            .iter_mut()
            .filter(|it| it.save == SaveTiming::During)
        {
            trap.save = [SaveTiming::With, SaveTiming::During, SaveTiming::After]
                [random.random_range(0..3)];
        }
    }
    case
}
