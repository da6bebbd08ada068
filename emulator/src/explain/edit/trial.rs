//! Runs cases on a handler with an edit, from the start or from just before the edit matters.

use rand_chacha::ChaCha8Rng;

use super::change::Edit;
use crate::case::{Case, Scenario};
use crate::fault::Item;
use crate::hardware::{Coverage, Recorder};
use crate::machine::{Follower, Hostile, Machine, Scheduler};
use crate::program::Program;
use crate::space::random_for;
use crate::vocabulary::{Choice, Model};

/// The instructions between two looks at whether a run is lost.
const STRIDE: u32 = 128;
const MAX_CHECKPOINTS: u64 = 64;
/// The words of shader state that the checkpoints of one case may hold together.
const MAX_CHECKPOINT_WORDS: u64 = 1 << 20;

/// What is wrong in a run.
pub(super) struct Outcome {
    /// With that which only follows from a fault.
    pub items: Vec<Item>,
    /// A fault may have hidden others.
    pub is_cut_short: bool,
    pub instructions: u64,
    /// The accesses that were made for one lane at a time.
    pub single_lanes: u64,
    pub missed_events: usize,
}

/// Where a run is given up.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub instructions: u64,
    pub single_lanes: u64,
}

impl Limit {
    pub fn of(instructions: u64) -> Limit {
        Limit {
            instructions,
            single_lanes: u64::MAX,
        }
    }
}

/// A run that is under way.
#[derive(Clone)]
pub(super) struct Trial<'a, S> {
    machine: Machine<'a>,
    scheduler: S,
    /// The turn that is not over yet.
    turn: Option<Choice>,
    pub instructions: u64,
}

pub(super) type ScheduledTrial<'a> = Trial<'a, Follower<'a>>;

impl<'a> ScheduledTrial<'a> {
    pub fn scheduled(program: &'a Program, model: &'a Model, case: &'a Case) -> Self {
        let machine = Machine::new(program, model, case);
        Trial::new(machine, Follower(case.schedule.0.iter()))
    }
}

impl<'a, S: Scheduler> Trial<'a, S> {
    fn new(machine: Machine<'a>, scheduler: S) -> Self {
        Trial {
            machine,
            scheduler,
            turn: None,
            instructions: 0,
        }
    }

    /// Runs up to `most` instructions of one turn. Returns false if the case is over.
    fn advance(&mut self, most: u32, recorder: &mut Recorder) -> bool {
        let next = || self.scheduler.choose(self.machine.choices());
        let Some(choice) = self.turn.or_else(next) else {
            return false;
        };
        recorder.counts.wave_instructions = 0;
        self.turn = (!self.machine.step_at_most(choice, most, recorder)).then_some(choice);
        self.instructions += recorder.counts.wave_instructions;
        true
    }

    /// Goes on in `program` up to a limit, or to the first item that `is_fatal`.
    pub fn finish(
        mut self,
        program: &'a Program,
        limit: Limit,
        is_fatal: impl Fn(Item) -> bool,
    ) -> Outcome {
        self.machine.replace_program(program);
        let mut recorder = Recorder::without_coverage(program);

        let mut is_stopped = false;
        while !is_stopped && self.advance(STRIDE, &mut recorder) {
            let items = &self.machine.observation.items;
            is_stopped = self.instructions > limit.instructions
                || recorder.single_lanes > limit.single_lanes
                || items.iter().any(|it| is_fatal(it.0));
        }
        let missed_events = self.machine.missed_events().count();
        let seen = self.machine.dismantle();
        Outcome {
            items: seen.items.iter().map(|it| it.0).collect(),
            is_cut_short: is_stopped
                || seen.has_ended_early
                || seen.has_gone_astray
                || seen.unmodelled.is_some(),
            instructions: self.instructions,
            single_lanes: recorder.single_lanes,
            missed_events,
        }
    }
}

/// Runs a case that has no schedule, in an order that depends only on its seed.
pub(super) fn run(program: &Program, model: &Model, case: &Case) -> Outcome {
    run_in_order(
        program,
        model,
        case,
        random_for(case.seed.into(), Scenario::Static, 0),
    )
}

/// The same in the order that a stream gives.
pub(super) fn run_in_order(
    program: &Program,
    model: &Model,
    case: &Case,
    mut random: ChaCha8Rng,
) -> Outcome {
    let scheduler = Hostile::new(&mut random, case.wave_count());
    let trial = Trial::new(Machine::new(program, model, case), scheduler);
    trial.finish(program, Limit::of(ample_instructions(case)), |_| false)
}

/// More than a working handler takes for a case.
pub(super) fn ample_instructions(case: &Case) -> u64 {
    let (waves, preemptions, words) = case.size();
    (preemptions as u64 + 1) * (2_000 * waves as u64 + 4 * u64::from(words))
}

/// Moments of one run, in order, each with the instructions that have run before it.
pub(super) struct Checkpoints<'a>(Vec<(ScheduledTrial<'a>, Coverage)>);

impl<'a> Checkpoints<'a> {
    /// Spreads them over the first `instructions` of the run.
    pub fn new(mut trial: ScheduledTrial<'a>, instructions: u64) -> Self {
        let (.., words) = trial.machine.case.size();
        let count = (MAX_CHECKPOINT_WORDS / u64::from(words.max(1))).clamp(1, MAX_CHECKPOINTS);
        let spacing = instructions.div_ceil(count).clamp(1, u32::MAX.into());
        let mut recorder = Recorder::new(trial.machine.environment.program);
        let mut all = Vec::new();
        while (all.len() as u64) < count {
            if trial.instructions >= spacing * all.len() as u64 {
                all.push((trial.clone(), recorder.coverage.clone()));
            }
            if !trial.advance(spacing as u32, &mut recorder) {
                break;
            }
        }
        Checkpoints(all)
    }

    /// The last moment at which none of the edited instructions has run.
    pub fn before(&self, edit: &Edit) -> ScheduledTrial<'a> {
        let is_untouched = |coverage: &Coverage| !edit.sites.iter().any(|&it| coverage.has_run(it));
        let count = self.0.partition_point(|it| is_untouched(&it.1));
        self.0[count - 1].0.clone()
    }
}
