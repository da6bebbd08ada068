//! Makes a failing case as small as it can be, and learns what the fault needs of it.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::features::{Feature, features, is_register};
use super::wording::unknown_read;
use crate::case::{Case, Hex, Pin, PinName, PinTarget};
use crate::explore::Runner;
use crate::fault::{Item, Observation, UnknownRead};
use crate::machine::Hostile;
use crate::program::Program;
use crate::trace::Observer;
use crate::vocabulary::{Author, Happening, InputKind, Model, Site};

/// Fresh schedules to try when a change to the waves has spoilt the old one.
const SCHEDULES: u64 = 32;
/// A fault that shows under so many schedules in a row is no race, and gets only one fresh one.
const SCHEDULES_OF_NO_RACE: u64 = 3;
/// Bounds the time for handlers that fail slowly. The case then stays larger.
const MAX_INSTRUCTIONS: u64 = 20_000_000;
/// Hardware registers are shrunk in a case with at most so many runs of a shader.
const MAX_SHADER_RUNS: usize = 4;

/// What else must still hold of a smaller case in which an item is wrong.
pub(crate) type Keeps<'a> = dyn Fn(&Case, Item, Scrutiny) -> bool + Sync + 'a;

/// How sure the answer of a [`Keeps`] must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    /// For a step on the way, of which there are hundreds.
    Brief,
    /// For a case that is reported.
    Full,
}

/// What a smaller case must have in common with the one that it comes from.
pub(super) struct Criteria<'a> {
    /// Whether a case, with what it showed, still has the fault.
    pub fails: &'a dyn Fn(&Case, &Observation) -> bool,
    /// An instruction that must still run.
    pub culprit: Option<Site>,
    /// Whether the fault of such a case has the same cause. That is slow to tell, and seldom
    /// depends on the schedule, so it is asked of one schedule only.
    pub has_cause: &'a dyn Fn(&Case) -> bool,
    pub recheck: Recheck,
}

/// Of which failing cases the cause is asked.
#[derive(Clone, Copy)]
pub(super) enum Recheck {
    None,
    /// Those that run more or fewer instructions than the last one that had the cause.
    OtherLength,
    All,
}

pub(super) struct Shrinker<'a> {
    runner: Runner<'a>,
    criteria: Criteria<'a>,
    /// The last case that has met the criteria.
    smallest: Case,
    /// Whether its fault depends on the schedule. It is found out only if that matters.
    is_race: Option<bool>,
    /// The instructions of the last run.
    length: u64,
    /// Those of the last run that met the criteria.
    accepted_length: Option<u64>,
}

impl<'a> Shrinker<'a> {
    pub fn new(
        program: &'a Program,
        model: &'a Model,
        case: &Case,
        criteria: Criteria<'a>,
    ) -> Self {
        Shrinker {
            runner: match criteria.culprit {
                Some(_) => Runner::with_coverage(program, model),
                None => Runner::new(program, model),
            },
            criteria,
            smallest: case.clone(),
            is_race: None,
            length: 0,
            accepted_length: None,
        }
    }

    pub fn shrink(mut self) -> Case {
        let case = self.simplify(self.smallest.clone());
        let case = self.simplify_registers(&case).unwrap_or(case);
        self.shorten_schedule(case)
    }

    /// The case with only those bits of its hardware registers set that the fault needs. `None`
    /// if it needs none.
    fn simplify_registers(&mut self, case: &Case) -> Option<Case> {
        let pinned = self.with_registers_pinned(case)?;
        let mut cleared = pinned.clone();
        let scripts = cleared.preemptions.iter_mut();
        let pins = scripts.flat_map(|script| &mut script.pins);
        pins.filter(|pin| is_register(pin))
            .for_each(|pin| pin.value = Hex(0));
        let has_own_pins = case.preemptions.iter().any(|it| !it.pins.is_empty());
        if !has_own_pins && self.is_valid(&cleared) && self.failing(cleared).is_some() {
            return None;
        }
        let pinned = self.failing(pinned)?;
        Some(self.simplify(pinned))
    }

    /// The conditions of the case, which is shrunk, without which it passes. `None` if it runs too slowly to tell.
    ///
    /// If it shows only a variant of the fault, it may have gained conditions that its `original`
    /// can do without, and those are left out.
    pub fn trigger(mut self, original: Option<&Case>) -> Option<Vec<String>> {
        let case = &self.smallest.clone();
        let mut conditions = Vec::new();
        for feature in features(case, self.runner.program, self.runner.model) {
            if !feature.condition.is_empty()
                && !conditions.contains(&feature.condition)
                && self.passes_without(case, &feature)
                && (feature.is_lower_bound
                    || original.is_none_or(|it| self.needs(it, &feature.condition)))
            {
                conditions.push(feature.condition);
            }
        }
        for read in self.runner.follow(case).unknown_reads {
            let condition = unknown_read(&read, self.runner.program);
            if !conditions.contains(&condition) && self.depends_on(case, &read) {
                conditions.push(condition);
            }
        }
        if case.wave_count() > 1 && !case.schedule.0.is_empty() {
            conditions.push("the waves run in an unlucky order".to_owned());
        }
        (!self.is_exhausted()).then_some(conditions)
    }

    /// Whether a case has a condition of a trigger, and passes without it.
    fn needs(&mut self, case: &Case, condition: &str) -> bool {
        let mut features = features(case, self.runner.program, self.runner.model).into_iter();
        features.any(|it| it.condition == condition && self.passes_without(case, &it))
    }

    fn passes_without(&mut self, case: &Case, feature: &Feature) -> bool {
        let other = self.changed(case, feature);
        other.is_some_and(|other| self.failing(other).is_none())
    }

    /// Whether the case passes with some other value of a word that the model does not know.
    fn depends_on(&mut self, case: &Case, read: &UnknownRead) -> bool {
        let name = PinName {
            author: Author::Shader,
            target: PinTarget::Unknown(read.source, read.index),
        };
        [0, 1, !read.value].into_iter().any(|value| {
            let mut other = case.clone();
            let Some(script) = other.preemptions.first_mut() else {
                return false;
            };
            let wave = read.wave as u32;
            script.pins.retain(|it| it.wave != wave || it.name != name);
            script.pins.push(Pin {
                wave,
                name: name.clone(),
                value: Hex(value),
            });
            value != read.value && self.failing(other).is_none()
        })
    }

    fn is_exhausted(&self) -> bool {
        self.runner.recorder.counts.wave_instructions > MAX_INSTRUCTIONS
    }

    /// Takes out one feature after another, until none can go.
    fn simplify(&mut self, mut case: Case) -> Case {
        let mut position = 0;
        let mut has_changed = false;
        loop {
            let rest = features(&case, self.runner.program, self.runner.model).into_iter();
            let mut rest = rest.enumerate().skip(position).filter(|it| !it.1.is_probe);
            let simpler = rest.find_map(|(index, feature)| {
                let other = self.changed(&case, &feature)?;
                Some((index, self.failing(other)?))
            });
            drop(rest);
            match simpler {
                Some((index, simpler)) => {
                    position = index;
                    self.smallest.clone_from(&simpler);
                    case = simpler;
                    has_changed = true;
                }
                None if std::mem::take(&mut has_changed) => position = 0,
                None => return case,
            }
        }
    }

    /// `None` if that is the same case, or one that hardware cannot produce.
    fn changed(&self, case: &Case, feature: &Feature) -> Option<Case> {
        let mut other = case.clone();
        (feature.change)(&mut other);
        (other != *case && self.is_valid(&other)).then_some(other)
    }

    fn is_valid(&self, case: &Case) -> bool {
        let family = self.runner.program.family;
        case.validate(family, self.runner.model).is_ok()
    }

    /// The case with a schedule under which it fails, if its own or a few others are such.
    fn failing(&mut self, case: Case) -> Option<Case> {
        let scheduled = self.run(&case, 0).or_else(|| {
            (1..=self.fresh_schedules(&case)).find_map(|schedule| self.run(&case, schedule))
        })?;
        self.has_cause(&scheduled).then_some(scheduled)
    }

    fn fresh_schedules(&mut self, case: &Case) -> u64 {
        if case.wave_count() == 1 || case.preemptions.is_empty() {
            return 0;
        }
        if self.is_race.is_none() {
            let smallest = self.smallest.clone();
            let mut schedules = 1..=SCHEDULES_OF_NO_RACE;
            let passes = |schedule| self.run(&smallest, schedule).is_none();
            self.is_race = Some(smallest.wave_count() > 1 && schedules.any(passes));
        }
        if self.is_race == Some(true) {
            SCHEDULES
        } else {
            1
        }
    }

    /// The case with the turns that it took, if it fails. Schedule 0 is its own.
    fn run(&mut self, case: &Case, schedule: u64) -> Option<Case> {
        if self.is_exhausted() {
            return None;
        }
        let seen = self.observe(case, schedule);
        Some(self.runner.scheduled(case)).filter(|it| self.fails(it, &seen))
    }

    fn observe(&mut self, case: &Case, schedule: u64) -> Observation {
        let runner = &mut self.runner;
        if self.criteria.culprit.is_some() {
            runner.recorder.clear_coverage();
        }
        let before = runner.recorder.counts.wave_instructions;
        let seen = match schedule {
            0 => runner.follow(case),
            _ => {
                let mut random = ChaCha8Rng::seed_from_u64(schedule);
                runner.run(case, &mut Hostile::new(&mut random, case.wave_count()))
            }
        };
        self.length = runner.recorder.counts.wave_instructions - before;
        seen
    }

    /// `case` has just run.
    fn fails(&self, case: &Case, seen: &Observation) -> bool {
        let coverage = &self.runner.recorder.coverage;
        let Criteria { fails, culprit, .. } = self.criteria;
        culprit.is_none_or(|it| coverage.has_run(it)) && fails(case, seen)
    }

    /// `case` has just run, and failed.
    fn has_cause(&mut self, case: &Case) -> bool {
        let is_asked = match self.criteria.recheck {
            Recheck::None => false,
            Recheck::OtherLength => self.accepted_length != Some(self.length),
            Recheck::All => true,
        };
        if is_asked && !(self.criteria.has_cause)(case) {
            return false;
        }
        self.accepted_length = Some(self.length);
        true
    }

    /// The case with the hardware registers that its seed gives spelled out, to be shrunk bit by bit.
    fn with_registers_pinned(&self, case: &Case) -> Option<Case> {
        if case.wave_count() * case.preemptions.len() > MAX_SHADER_RUNS {
            return None;
        }
        let family = self.runner.program.family;
        let mut observer = Observer::new(self.runner.program, self.runner.model, case, 0);
        let mut pinned = case.clone();
        let mut current = 0;
        while let Some(step) = observer.step() {
            if let Some(Happening::Relaunched { preemption, .. }) =
                step.milestones.last().map(|it| it.what)
            {
                current = preemption + 1;
            }
            let ran = step
                .milestones
                .iter()
                .find(|it| matches!(it.what, Happening::ShaderRan { .. }));
            let Some(wave) = ran.map(|it| it.wave) else {
                continue;
            };
            let state = &observer.machine.ledger.waves[wave].state;
            let Some(script) = pinned.preemptions.get_mut(current) else {
                break;
            };
            for register in family.registers.stored() {
                let kind = InputKind::Register(Author::Shader);
                let pin = Pin {
                    wave: wave as u32,
                    name: PinName::of(family, state.allocation, kind, register.role as u32)?,
                    value: Hex(state.registers[register.role].word().value),
                };
                script
                    .pins
                    .retain(|it| it.wave != pin.wave || it.name != pin.name);
                script.pins.push(pin);
            }
        }
        self.is_valid(&pinned).then_some(pinned)
    }

    /// Cuts the schedule where the default order does just as well.
    fn shorten_schedule(&mut self, mut case: Case) -> Case {
        let mut too_short = None;
        let mut length = 0;
        while length < case.schedule.0.len() {
            let mut shorter = case.clone();
            shorter.schedule.0.truncate(length);
            let seen = self.observe(&shorter, 0);
            match self.fails(&shorter, &seen) && self.has_cause(&shorter) {
                true => case = shorter,
                false => too_short = Some(length),
            }
            length = too_short.map_or(0, |short| (short + 1).midpoint(case.schedule.0.len()));
        }
        case
    }
}
