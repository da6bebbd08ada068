//! What the driver and the dispatcher do: launch waves, give out records, relaunch.

use super::{Buffers, Life, Machine, Phase};
use crate::case::Case;
use crate::check::Ledger;
use crate::fault::Faults;
use crate::hardware::memory::STACK_BYTES;
use crate::hardware::pool::Pool;
use crate::hardware::{Barriers, Hardware, Setting};
use crate::model::{Assumption, Model};
use crate::program::op::Destination;
use crate::program::{Program, Site};
use crate::record::RecordLayout;
use crate::registers::Slot;
use crate::shader::{Values, purpose};
use crate::story::Happening;
use crate::tally::Tally;
use crate::word::{Wide, low_bits, set_bits};

const FIRST_WAVE: u64 = 1 << 58;

impl<'a> Machine<'a> {
    /// `case` must be valid.
    pub fn new(
        program: &'a Program,
        model: &'a Model,
        case: &'a Case,
        buffers: &mut Buffers,
    ) -> Self {
        let values = Values::new(case.seed);
        let is_dynamic = case.is_dynamic();
        let reserve = if is_dynamic {
            model.scratch_reserve_bytes()
        } else {
            0
        };
        let waves = (0..case.wave_count()).map(|index| {
            let mut wave = buffers.waves.pop().unwrap_or_default();
            (wave.index, wave.is_dynamic) = (index, is_dynamic);
            wave.vgprs.reset(case.wave_size, 0);
            wave.counters = Default::default();
            let memory = &mut wave.memory;
            memory.record.size_bytes = 0;
            memory.reserve_bytes = reserve * case.wave_size;
            memory.scratch.base = case.scratch_of(index);
            memory.scratch.size_bytes =
                (reserve + STACK_BYTES) * case.wave_size * u32::from(memory.scratch.base != 0);
            memory.scratch.store.forget();
            wave
        });
        let waves = waves.collect();
        let lds = (0..case.groups).map(|_| {
            let mut lds = buffers.lds.pop().unwrap_or_default();
            (lds.region.size_bytes, lds.is_dirty) = (case.lds_bytes, false);
            lds.region.store.forget();
            lds
        });
        let barriers = Barriers::new(case.waves, case.groups, case.named_barriers);
        Machine {
            case,
            setting: Setting::new(
                program,
                model,
                case.tma(),
                tma_contents(case, program, &values),
            ),
            layout: RecordLayout::of(case, program.chip, model),
            values,
            ledger: Ledger::new(case.wave_count(), barriers.clone()),
            hardware: Hardware {
                waves,
                lds: lds.collect(),
                barriers,
                pool: Pool::new(model.block_size),
            },
            faults: Faults::default(),
            lives: vec![Life::default(); case.wave_count()],
            preemption: 0,
            first_waves: Default::default(),
            last_first_waves: Default::default(),
            unfired: std::array::from_fn(|at| {
                case.preemptions
                    .get(at)
                    .map_or(0, |it| low_bits(it.events.len() as u32) as u16)
            }),
            idlers: Default::default(),
            is_over: false,
        }
    }

    /// Gives the memory back, and returns what was found.
    pub fn dismantle(mut self, buffers: &mut Buffers) -> Faults {
        buffers.waves.append(&mut self.hardware.waves);
        buffers.lds.append(&mut self.hardware.lds);
        self.faults
    }

    /// Answers the save message.
    pub(super) fn grant_record(&mut self, wave: usize, site: Site, tally: &mut Tally) {
        let is_bypass = self.phase(wave) == Phase::Restoring;
        let is_first_wave = self.choose_first_wave(wave) == wave;
        let stays = is_bypass && self.setting.model.assumes(Assumption::ResaveInPlace);
        let record = &mut self.hardware.waves[wave].memory.record;
        if !stays {
            record.store.forget();
        }
        let area = match stays {
            true => self.case.restore_area(self.preemption - 1),
            false => self.case.save_area(self.preemption),
        };
        let record = self.place_record(wave, area, is_first_wave);
        let life = &mut self.lives[wave];
        life.phase = Phase::Saving;
        life.awaits_group = self.setting.model.assumes(Assumption::SaveWaitsForGroup);
        tally.tell(
            wave,
            Some(site),
            Happening::SaveBegan {
                record,
                is_first_wave,
                is_bypass,
            },
        );
    }

    /// The one that the case names, unless it is about to end.
    fn choose_first_wave(&mut self, asker: usize) -> usize {
        let group = self.ledger.barriers.group_of(asker);
        let script = self.case.preemptions.get(self.preemption);
        let last = self.last_first_waves[group]
            .filter(|_| self.setting.model.assumes(Assumption::ResaveInPlace));
        let named = group * self.case.waves as usize
            + script.map_or(0, |script| script.first_wave as usize);
        let wanted = last.map_or(named, usize::from);
        let survives = |&wave: &usize| {
            self.phase(wave) != Phase::Ended && !script.is_some_and(|script| script.ends(wave))
        };
        let choice = [wanted, asker].into_iter().find(survives).unwrap_or(asker);
        usize::from(*self.first_waves[group].get_or_insert(choice as u8))
    }

    /// Makes a record the wave's, and tells the wave in EXEC.
    fn place_record(&mut self, index: usize, area: u64, is_first_wave: bool) -> u64 {
        let (case, chip) = (self.case, self.setting.chip);
        let address = area + index as u64 * self.layout.stride_bytes(case);
        let wave = &mut self.hardware.waves[index];
        let record = &mut wave.memory.record;
        record.base = address;
        record.size_bytes = self.layout.lds_bytes + if is_first_wave { case.lds_bytes } else { 0 };
        record.store.reserve(record.size_bytes as usize / 4);
        let noise = self
            .values
            .noise(index, self.preemption as u32, purpose::REPLY);
        let reply = address
            | noise & !(chip.address_mask() | FIRST_WAVE)
            | (FIRST_WAVE * u64::from(is_first_wave));
        wave.scalars.write(
            Destination::register(Slot::EXEC, true),
            Wide::defined(reply),
        );
        address
    }

    pub(super) fn relaunch(&mut self, tally: &mut Tally) {
        let (case, layout, preemption) = (self.case, self.layout, self.preemption);
        let saved = self.waves_where(|phase| phase == Phase::Saved);
        self.last_first_waves = std::mem::take(&mut self.first_waves);
        let first_waves = self.last_first_waves;
        let is_first = |wave: usize| first_waves.contains(&Some(wave as u8));
        for wave in set_bits(saved) {
            self.judge(wave, Site::RESTORE_ENTRY).inspect_record(
                &layout,
                is_first(wave),
                preemption,
            );
        }
        self.judge(0, Site::RESTORE_ENTRY).relaunching();

        self.preemption += 1;
        self.hardware.barriers.relaunch(&self.ledger.barriers);
        self.hardware.pool = Pool::new(self.setting.model.block_size);
        if let Some(script) = case.preemptions.get(preemption) {
            for &wave in &script.pool_full {
                self.hardware.pool.crowd(wave as usize, script.free_blocks);
            }
        }
        for lds in &mut self.hardware.lds {
            lds.region.store.forget();
            lds.is_dirty = case.lds_bytes != 0;
        }
        for index in set_bits(saved) {
            let wave = &mut self.hardware.waves[index];
            wave.enter(Site::RESTORE_ENTRY);
            wave.forget_registers(self.setting.chip);
            wave.vgprs.reset(case.wave_size, layout.vgprs);
            if self.setting.model.assumes(Assumption::StaleCaches) {
                wave.memory.record.store.drop_cached();
                wave.memory.scratch.store.drop_cached();
            }
            let record = self.place_record(index, case.restore_area(preemption), is_first(index));
            self.judge(index, Site::RESTORE_ENTRY).relaunched();
            let shader = self.lives[index].shader.next_preemption();
            self.lives[index] = Life {
                phase: Phase::Restoring,
                shader,
                ..Life::default()
            };
            tally.tell(index, None, Happening::Relaunched { record, preemption });
        }
    }

    pub(super) fn waves_where(&self, matches: impl Fn(Phase) -> bool) -> u64 {
        (self.lives.iter().enumerate()).fold(0, |waves, (wave, life)| {
            waves | u64::from(matches(life.phase)) << wave
        })
    }
}

/// The second level's code and data, and whether a debugger is attached.
fn tma_contents(case: &Case, program: &Program, values: &Values) -> [u64; 3] {
    let noise = |index| values.noise(0, 0, purpose::SECOND_LEVEL + index);
    let is_debugging = noise(0) & 1;
    if !case.second_level {
        return [0, 0, is_debugging];
    }
    // Far from the first level, and at times with a low word of zero.
    let far =
        (case.tma() ^ 1 << 44) & (program.chip.user_address_limit() - 1) & !0xFFFF_FFFF | 1 << 32;
    let low = if noise(1) % 4 == 0 {
        0
    } else {
        noise(2) & 0xFFFF_FF00
    };
    [
        far | low,
        noise(3) & (program.chip.user_address_limit() - 8),
        is_debugging,
    ]
}
