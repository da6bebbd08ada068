//! All that a run consists of.

use std::hash::Hash;

use crate::case::{Case, Preemption};
use crate::contract::{Checker, Inputs, Ledger};
use crate::family::{Family, RecordLayout};
use crate::fault::Observation;
use crate::hardware::{Completions, Environment, Hardware, Recorder};
use crate::program::Program;
use crate::value::Value;
use crate::vocabulary::{Choice, Digest, MAX_GROUPS, MAX_PREEMPTIONS, Phase, Request, Site};

#[derive(Clone, Debug)]
pub(crate) struct Machine<'a> {
    pub case: &'a Case,
    pub family: &'static Family,
    pub inputs: Inputs<'a>,
    pub environment: Environment<'a>,
    pub layout: RecordLayout,
    pub hardware: Hardware,
    pub ledger: Ledger,
    pub observation: Observation,
    pub(super) visits: Vec<Visit>,
    pub(super) shaders: Vec<ShaderProgress>,
    /// The preemption that the next save belongs to. The one before it is being restored.
    pub(super) preemption: usize,
    /// For each group, the wave whose record has the LDS: in the coming save, and in the last.
    pub(super) first_waves: [Option<u8>; MAX_GROUPS],
    pub(super) last_first_waves: [Option<u8>; MAX_GROUPS],
    /// By preemption and [`Path`](crate::case::Path), a bit for each event that has yet to happen.
    pub(super) unfired: [[u16; 2]; MAX_PREEMPTIONS],
    pub(super) idlers: Idlers,
    pub(super) standing: Standing,
    pub(super) is_over: bool,
    /// By [`Path`](crate::case::Path), the most uses of the flags in one visit.
    pub most_flag_accesses: [u32; 2],
    /// A poll that was served before its state had repeated.
    pub open_loop: Option<OpenLoop>,
}

/// A wave's latest visit to the handler.
#[derive(Clone, Debug, Default)]
pub(super) struct Visit {
    pub phase: Phase,
    /// A save request arrives after this many more reads of the flags.
    pub save_after_reads: Option<u32>,
    /// It cannot go on until its group has sent the save message.
    pub awaits_group: bool,
    /// The reply that it polls for: the record, and whether it is a first wave's.
    pub reply: Option<(Value, bool)>,
    pub instructions: u32,
    /// Those of them that it spent waiting for an event of the case.
    pub excused: u32,
    pub has_starved_others: bool,
    pub refusals: u32,
    pub flag_accesses: u32,
    pub trap_signals: u32,
    pub spin: Spin,
    pub probe: Option<Probe>,
}

/// Where a wave was, and in what state, when it was last suspected of going round in a circle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub pc: Site,
    pub scalars: u128,
    /// The rest is large, so it is looked at only once the scalars have repeated.
    pub rest: Option<u128>,
}

/// How far a wave's shader has come with the coming preemption.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct ShaderProgress {
    pub stage: Stage,
    /// The signals and waits that it has done at the group barrier. When odd, it is at a wait.
    pub barrier_steps: u32,
    pub has_signalled_cluster: bool,
    /// How often it has trapped since it was launched.
    pub entries: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    #[default]
    Fresh,
    AtBarrier,
    /// Its trap is behind it, and only the save is left.
    Trapped,
}

/// A bit for each wave that has polled in vain since anything last happened.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Idlers {
    pub polling: u64,
    /// It went round with no change at all, so it would do so for ever.
    pub parked: u64,
    /// It may be counting towards something. It runs again when nothing else can.
    pub counting: u64,
}

/// A bit for each wave, as of the end of its last turn.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Standing {
    pub in_shader: u64,
    pub in_handler: u64,
    pub awaits_group: u64,
    /// It is in a barrier that exists, or about to wait at one.
    pub at_barrier: Completions,
}

/// The rounds of a polling loop since anything last happened.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spin {
    pub rounds: u32,
    pub distance_to_events: u32,
    /// The instructions of the visit before the first round.
    pub start: u32,
    /// Of the last round whose number is a power of two, which finds a cycle of any length.
    pub digest: Option<u128>,
    pub code: OpenLoop,
}

/// The stretch of code that a poll runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OpenLoop {
    pub(super) first: Site,
    pub(super) last: Site,
}

impl OpenLoop {
    pub fn contains(self, site: Site) -> bool {
        (self.first..=self.last).contains(&site)
    }
}

impl<'a> Machine<'a> {
    /// Takes one turn. `choice` must be among [`Machine::choices`].
    pub fn step(&mut self, choice: Choice, recorder: &mut Recorder) {
        self.step_at_most(choice, u32::MAX, recorder);
    }

    /// Takes a turn, or as much of it as `instructions` allow. Returns whether the turn is over.
    pub fn step_at_most(
        &mut self,
        choice: Choice,
        instructions: u32,
        recorder: &mut Recorder,
    ) -> bool {
        let outcome = match choice {
            Choice::Event => self.next_event(recorder).map(|()| true),
            Choice::Wave(wave) if self.phase(wave.into()) == Phase::Shader => {
                self.run_shader(wave.into(), recorder).map(|()| true)
            }
            Choice::Wave(wave) => self.run_handler(wave.into(), instructions, recorder),
        };
        match choice {
            Choice::Wave(wave) => self.note_standing(wave.into()),
            Choice::Event => self.note_all_standings(),
        }
        self.is_over |= outcome.is_err();
        outcome.unwrap_or(true)
    }

    /// Goes on in other code, which has its instructions in the same places.
    pub fn replace_program(&mut self, program: &'a Program) {
        self.environment.program = program;
        self.note_all_standings();
    }

    fn note_all_standings(&mut self) {
        (0..self.visits.len()).for_each(|wave| self.note_standing(wave));
    }

    #[inline(always)]
    fn note_standing(&mut self, wave: usize) {
        let note = |waves: &mut u64, holds: bool| {
            *waves = *waves & !(1 << wave) | u64::from(holds) << wave;
        };
        let barrier = self.next_barrier(wave);
        let barrier = barrier.filter(|&it| self.hardware.barriers.exists(it));
        let visit = &self.visits[wave];
        let standing = &mut self.standing;
        note(&mut standing.in_shader, visit.phase == Phase::Shader);
        note(&mut standing.in_handler, visit.phase.is_in_handler());
        note(&mut standing.awaits_group, visit.awaits_group);
        for waves in &mut standing.at_barrier {
            note(waves, false);
        }
        if let Some(barrier) = barrier {
            note(&mut standing.at_barrier[barrier.bit()], true);
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn phase(&self, wave: usize) -> Phase {
        self.visits[wave].phase
    }

    pub(super) fn waves_where(&self, matches: impl Fn(Phase) -> bool) -> u64 {
        self.visits
            .iter()
            .enumerate()
            .fold(0, |waves, (wave, visit)| {
                waves | u64::from(matches(visit.phase)) << wave
            })
    }

    /// What the case has for the coming preemption. A save event can add one that it lacks.
    pub(super) fn script(&self) -> Option<&'a Preemption> {
        self.case.preemptions.get(self.preemption)
    }

    pub(super) fn has_save_request(&self, wave: usize) -> bool {
        self.ledger.waves[wave].state.requests.save
    }

    pub(super) fn raise(&mut self, wave: usize, request: Request) {
        let phase = self.phase(wave);
        self.checker(wave, Site::TRAP_ENTRY).raise(request, phase);
    }

    /// Equal for two machines of one case that will behave alike.
    pub fn digest(&self) -> u128 {
        let mut hasher = Digest::new();
        let Hardware {
            waves,
            lds,
            barriers,
            pool,
        } = &self.hardware;
        (
            lds,
            barriers,
            pool,
            &self.ledger,
            self.idlers,
            self.is_over,
            &self.shaders,
        )
            .hash(&mut hasher);
        (
            self.preemption,
            self.first_waves,
            self.last_first_waves,
            self.unfired,
        )
            .hash(&mut hasher);
        for (wave, visit) in waves.iter().zip(&self.visits) {
            (
                visit.phase,
                visit.save_after_reads,
                visit.awaits_group,
                visit.reply,
            )
                .hash(&mut hasher);
            (
                self.distance_to_events(wave.index),
                self.spin_of(wave.index)
                    .map(|spin| (spin.rounds, spin.digest)),
            )
                .hash(&mut hasher);
            match visit.phase {
                Phase::Ended => {}
                Phase::Saved => wave.memory.hash(&mut hasher),
                _ => wave.hash(&mut hasher),
            }
        }
        hasher.whole()
    }

    /// Equal for two saves of a wave that leave the same in its record and its scratch.
    pub fn saved_digest(&self, wave: usize) -> u128 {
        let memory = &self.hardware.waves[wave].memory;
        Digest::of((&memory.record.cells, &memory.scratch.cells))
    }

    pub(super) fn checker(&mut self, wave: usize, site: Site) -> Checker<'_> {
        Checker {
            wave,
            site,
            family: self.family,
            inputs: &self.inputs,
            environment: &self.environment,
            hardware: &mut self.hardware,
            ledger: &mut self.ledger,
            observation: &mut self.observation,
        }
    }
}
