//! A case in motion: the hardware, the stand-in shader, the driver's events and the checks,
//! advanced together by [`Machine::step`].

mod events;
mod handler;
mod launch;
mod progress;
mod shader;

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

use crate::case::{Case, MAX_GROUPS, MAX_PREEMPTIONS};
use crate::check::{Judge, Ledger};
use crate::fault::Faults;
use crate::hardware::memory::Lds;
use crate::hardware::{Hardware, Setting, Wave};
use crate::program::Site;
use crate::record::RecordLayout;
use crate::shader::Values;
use crate::tally::Tally;

/// Whose turn it is. A wave's turn lasts up to and including one operation that others can
/// observe. An event is whatever the world outside the waves does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Choice {
    Wave(u8),
    Event,
}

/// The choices that are open. There are none once the case is over.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Choices {
    pub waves: u64,
    pub event: bool,
}

impl Choices {
    pub fn contains(self, choice: Choice) -> bool {
        match choice {
            Choice::Wave(wave) => self.waves >> wave & 1 == 1,
            Choice::Event => self.event,
        }
    }

    /// The event first, then the waves in order.
    pub fn iter(self) -> impl Iterator<Item = Choice> {
        let waves = crate::word::set_bits(self.waves).map(|wave| Choice::Wave(wave as u8));
        self.event.then_some(Choice::Event).into_iter().chain(waves)
    }
}

/// Where a wave is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// In its shader.
    #[default]
    Shader,
    /// In the handler, after a trap.
    Trapped,
    /// In the handler, after the save message.
    Saving,
    /// It exists only as a record.
    Saved,
    /// In the handler, after a relaunch.
    Restoring,
    /// It has ended for good.
    Ended,
}

impl Phase {
    /// Whether the wave is running the handler's code.
    pub fn is_in_handler(self) -> bool {
        matches!(self, Self::Trapped | Self::Saving | Self::Restoring)
    }
}

#[derive(Clone, Debug, Default)]
struct Life {
    phase: Phase,
    shader: shader::Progress,
    /// A save request arrives after this many more reads of the flags.
    save_after_reads: Option<u32>,
    /// It waits for the answer to its save message.
    awaits_group: bool,
    /// Since it entered the handler.
    instructions: u32,
    refusals: u32,
    flag_accesses: u32,
    spin: progress::Spin,
}

#[derive(Clone, Debug)]
pub(crate) struct Machine<'a> {
    pub case: &'a Case,
    pub setting: Setting<'a>,
    pub layout: RecordLayout,
    pub values: Values,
    pub hardware: Hardware,
    pub ledger: Ledger,
    pub faults: Faults,
    lives: Vec<Life>,
    /// The preemption that the next save belongs to. The one before it is being restored.
    preemption: usize,
    /// For each group, the wave whose record has the LDS: in the coming save, and in the last.
    first_waves: [Option<u8>; MAX_GROUPS],
    last_first_waves: [Option<u8>; MAX_GROUPS],
    /// For each preemption, a bit for each event that has yet to happen.
    unfired: [u16; MAX_PREEMPTIONS],
    idlers: progress::Idlers,
    is_over: bool,
}

/// The memory of a finished machine, for the next one.
#[derive(Default)]
pub(crate) struct Buffers {
    waves: Vec<Wave>,
    lds: Vec<Lds>,
}

impl Machine<'_> {
    /// Takes one turn. `choice` must be among [`Machine::choices`].
    pub fn step(&mut self, choice: Choice, tally: &mut Tally) {
        self.step_at_most(choice, u32::MAX, tally);
    }

    /// Takes a turn, or as much of it as `instructions` allow. Returns whether the turn is over.
    pub fn step_at_most(&mut self, choice: Choice, instructions: u32, tally: &mut Tally) -> bool {
        let outcome = match choice {
            Choice::Event => self.next_event(tally).map(|()| true),
            Choice::Wave(wave) if self.phase(wave.into()) == Phase::Shader => {
                self.run_shader(wave.into(), tally);
                Ok(true)
            }
            Choice::Wave(wave) => self.run_handler(wave.into(), instructions, tally),
        };
        self.is_over |= outcome.is_err();
        outcome.unwrap_or(true)
    }

    pub fn phase(&self, wave: usize) -> Phase {
        self.lives[wave].phase
    }

    /// Equal for two machines of one case that will behave alike.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        let Hardware {
            waves,
            lds,
            barriers,
            pool,
        } = &self.hardware;
        (lds, barriers, pool, &self.ledger, self.idlers, self.is_over).hash(&mut hasher);
        (
            self.preemption,
            self.first_waves,
            self.last_first_waves,
            self.unfired,
        )
            .hash(&mut hasher);
        for (wave, life) in waves.iter().zip(&self.lives) {
            (
                life.phase,
                life.shader,
                life.save_after_reads,
                life.awaits_group,
            )
                .hash(&mut hasher);
            (
                self.distance_to_events(wave.index),
                self.spin_of(wave.index),
            )
                .hash(&mut hasher);
            match life.phase {
                Phase::Ended => {}
                Phase::Saved => wave.memory.hash(&mut hasher),
                _ => wave.hash(&mut hasher),
            }
        }
        hasher.digest128()
    }

    fn judge(&mut self, wave: usize, site: Site) -> Judge<'_> {
        Judge {
            wave,
            site,
            case: self.case,
            setting: &self.setting,
            values: &self.values,
            hardware: &mut self.hardware,
            ledger: &mut self.ledger,
            faults: &mut self.faults,
        }
    }
}
