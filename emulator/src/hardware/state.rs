//! The waves of a case and what they share.

use super::barriers::Barriers;
use super::core::Core;
use super::environment::{Environment, Outside};
use super::memory::{Lds, Region};
use super::pool::Pool;
use super::recorder::Recorder;
use super::view::View;
use super::wave::Wave;
use crate::fault::Observation;
use crate::value::Value;
use crate::vocabulary::{Digested, Place, Site, Slot};

#[derive(Clone, Debug)]
pub(crate) struct Hardware {
    pub waves: Vec<Digested<Wave>>,
    /// One for each group.
    pub lds: Vec<Lds>,
    pub barriers: Barriers,
    pub pool: Pool,
}

impl Hardware {
    #[inline(always)]
    pub fn core<'a>(
        &'a mut self,
        wave: usize,
        environment: &'a Environment<'a>,
        outside: &'a dyn Outside,
        observation: &'a mut Observation,
        recorder: &'a mut Recorder,
    ) -> Core<'a> {
        recorder.known_buffer.forget();
        Core {
            site: self.waves[wave].pc,
            unmarked: Site::default(),
            wave: &mut self.waves[wave],
            lds: &mut self.lds[self.barriers.group_of(wave)],
            barriers: &mut self.barriers,
            pool: &mut self.pool,
            family: environment.family,
            environment,
            outside,
            observation,
            recorder,
            attention: 0,
            is_careful: false,
            is_indexing: false,
            bank_starts: [0; 4],
            decided_banks: [false; 4],
            known_base: None,
            undone: None,
        }
    }

    pub fn view<'a>(&'a self, wave: usize, environment: &'a Environment<'a>) -> View<'a> {
        View {
            wave: &self.waves[wave],
            lds: &self.lds[self.barriers.group_of(wave)],
            barriers: &self.barriers,
            environment,
        }
    }

    /// What `place` holds, or `None` if there is no such place now.
    pub fn read(&self, environment: &Environment, place: Place) -> Option<Value> {
        let in_region = |region: &Region, offset_bytes: u32| {
            (offset_bytes < region.size_bytes).then(|| region.cells.get(offset_bytes as usize / 4))
        };
        let (family, wave_at) = (environment.family, |index: usize| self.waves.get(index));
        match place {
            Place::Scalar { wave, number } => {
                let wave = wave_at(wave).filter(|_| Slot(number).is_real())?;
                Some(
                    wave.scalars
                        .get(family.place_of(Slot(number), wave.allocation.sgprs)?),
                )
            }
            Place::Hardware { wave, id } => {
                let register = family.registers.with_id(id)?;
                wave_at(wave).map(|_| self.view(wave, environment).register(register))
            }
            Place::Vgpr { wave, .. } | Place::AccVgpr { wave, .. } => {
                let wave = wave_at(wave)?;
                Some(wave.vectors.get(wave.allocation.word_of(place)?))
            }
            Place::Record { wave, offset_bytes } => {
                in_region(&wave_at(wave)?.memory.record, offset_bytes)
            }
            Place::Scratch {
                wave,
                lane,
                offset_bytes,
            } => {
                let wave = wave_at(wave).filter(|wave| lane < wave.size())?;
                in_region(
                    &wave.memory.scratch,
                    (offset_bytes & !3)
                        .checked_mul(wave.size())?
                        .checked_add(4 * lane)?,
                )
            }
            Place::Lds {
                group,
                offset_bytes,
            } => in_region(&self.lds.get(group)?.region, offset_bytes),
        }
    }
}
