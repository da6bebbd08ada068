//! What the chip does with an instruction. Nothing here knows what a handler is for.

mod access;
pub(crate) mod address;
mod barriers;
mod core;
mod counters;
mod hazards;
mod hwreg;
pub(crate) mod memory;
pub(crate) mod pool;
mod quick;
#[cfg(test)]
mod quick_tests;
mod scalar;
mod scalar_load;
mod scalars;
mod store;
mod system;
mod vector;
mod vgprs;
mod wave;

pub use barriers::{BarrierCounts, BarrierId};
pub(crate) use barriers::{Barriers, NAMED_BARRIERS};
pub(crate) use core::{Core, Pause};
pub(crate) use scalar::indexed_slots;
pub(crate) use store::Store;
pub(crate) use system::{Effect, barrier_id};
pub(crate) use vgprs::Row;
pub(crate) use wave::Wave;

use crate::chip::{Chip, TMA_OFFSET_BYTES};
use crate::fault::Faults;
use crate::model::{Assumption, Model};
use crate::program::Program;
use crate::tally::Tally;
use memory::Lds;
use pool::Pool;

/// What stays the same throughout a case.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting<'a> {
    pub program: &'a Program,
    pub chip: &'static Chip,
    pub model: &'a Model,
    pub tma: u64,
    pub tma_words: [u32; 6],
    has_stale_caches: bool,
    scratch_needs_enable: bool,
}

impl<'a> Setting<'a> {
    pub fn new(program: &'a Program, model: &'a Model, tma: u64, contents: [u64; 3]) -> Self {
        Setting {
            program,
            chip: program.chip,
            model,
            tma,
            tma_words: std::array::from_fn(|at| (contents[at / 2] >> (32 * (at % 2))) as u32),
            has_stale_caches: model.assumes(Assumption::StaleCaches),
            scratch_needs_enable: model.assumes(Assumption::ScratchNeedsEnable),
        }
    }

    pub fn tba(&self) -> u64 {
        self.tma.wrapping_sub(TMA_OFFSET_BYTES)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Hardware {
    pub waves: Vec<Wave>,
    /// One for each group.
    pub lds: Vec<Lds>,
    pub barriers: Barriers,
    pub pool: Pool,
}

impl Hardware {
    pub fn core<'a>(
        &'a mut self,
        wave: usize,
        setting: &'a Setting<'a>,
        faults: &'a mut Faults,
        tally: &'a mut Tally,
    ) -> Core<'a> {
        Core {
            site: self.waves[wave].pc,
            wave: &mut self.waves[wave],
            lds: &mut self.lds[self.barriers.group_of(wave)],
            barriers: &mut self.barriers,
            pool: &mut self.pool,
            setting,
            faults,
            tally,
        }
    }

    pub fn lds_of(&self, wave: usize) -> &Lds {
        &self.lds[self.barriers.group_of(wave)]
    }

    pub fn view(&self, wave: usize, chip: &'static Chip) -> hwreg::View<'_> {
        hwreg::View {
            wave: &self.waves[wave],
            lds: self.lds_of(wave),
            barriers: &self.barriers,
            chip,
        }
    }
}
