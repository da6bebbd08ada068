//! What the driver and the dispatcher do: launch waves, give out records, relaunch.

use std::cell::RefCell;

use super::state::{Machine, ShaderProgress, Stage, Standing, Visit};
use crate::case::{Case, Pattern, purpose};
use crate::contract::{Inputs, Ledger, LedgerBuffers};
use crate::family::{Counters, FIRST_WAVE_BIT, Handshake};
use crate::fault::{Damage, Fault, Observation, ProgressFault};
use crate::hardware::{
    Barriers, Environment, Hardware, Launch, Lds, Pool, Recorder, STACK_BYTES, SecondLevel, Wave,
};
use crate::program::Program;
use crate::program::op::Destination;
use crate::value::{Number, Residence, Value};
use crate::vocabulary::{
    AddressKind, Assumption, Digested, Happening, MAX_PREEMPTIONS, Model, Noise, Phase, Site,
    Spares, low_bits, set_bits,
};

/// The memory of a finished machine, for the next one.
#[derive(Default)]
struct Buffers {
    waves: Spares<Digested<Wave>>,
    lds: Spares<Lds>,
    ledger: LedgerBuffers,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

impl<'a> Machine<'a> {
    /// `case` must be valid.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case) -> Self {
        BUFFERS.with_borrow_mut(|buffers| Machine::in_buffers(program, model, case, buffers))
    }

    fn in_buffers(
        program: &'a Program,
        model: &'a Model,
        case: &'a Case,
        buffers: &mut Buffers,
    ) -> Self {
        let family = program.family;
        let inputs = Inputs::new(case, family, model);
        let mut waves = buffers.waves.take(case.wave_count());
        for (index, wave) in waves.iter_mut().enumerate() {
            launch(wave, index, &inputs);
        }
        let mut lds = buffers.lds.take(case.groups as usize);
        for lds in &mut lds {
            lds.region.reset(case.lds_bytes);
            lds.is_dirty = false;
        }
        let barriers = Barriers::new(case.waves, case.groups, case.named_barriers);
        let mut unfired = [[0; 2]; MAX_PREEMPTIONS];
        for (unfired, script) in unfired.iter_mut().zip(&case.preemptions) {
            script
                .events
                .iter()
                .zip(0..)
                .for_each(|(event, index)| unfired[event.during as usize] |= 1 << index);
        }
        Machine {
            case,
            family,
            environment: environment(program, &inputs),
            layout: case.layout(family, model),
            hardware: Hardware {
                waves,
                lds,
                barriers: barriers.clone(),
                pool: pool(&inputs),
            },
            ledger: Ledger::new(&inputs, barriers, &mut buffers.ledger),
            inputs,
            observation: check_size(program),
            visits: vec![Visit::default(); case.wave_count()],
            shaders: vec![ShaderProgress::default(); case.wave_count()],
            preemption: 0,
            first_waves: Default::default(),
            last_first_waves: Default::default(),
            unfired,
            idlers: Default::default(),
            standing: Standing {
                in_shader: low_bits(case.wave_count() as u32),
                ..Standing::default()
            },
            is_over: false,
            most_flag_accesses: [0; 2],
            open_loop: None,
        }
    }

    /// Leaves the memory to this thread's next machine, and returns what was seen.
    pub fn dismantle(self) -> Observation {
        BUFFERS.with_borrow_mut(|buffers| {
            buffers.waves.put_back(self.hardware.waves);
            buffers.lds.put_back(self.hardware.lds);
            self.ledger.dismantle(&mut buffers.ledger);
        });
        self.observation
    }

    fn waits_for_group(&self) -> bool {
        match self.family.handshake {
            Handshake::Polled {
                waits_for_group: true,
            } => !self
                .environment
                .model
                .assumes(Assumption::SaveAnsweredAtOnce),
            _ => self
                .environment
                .model
                .assumes(Assumption::SaveWaitsForGroup),
        }
    }

    pub(super) fn has_group_asked(&self, wave: usize) -> bool {
        set_bits(self.hardware.barriers.siblings(wave))
            .all(|sibling| self.phase(sibling) == Phase::Saving)
    }

    /// Answers the save message, now or when the wave polls.
    pub(super) fn grant_record(&mut self, wave: usize, site: Site, recorder: &mut Recorder) {
        let is_bypass = self.phase(wave) == Phase::Restoring;
        let is_first_wave = self.choose_first_wave(wave) == wave;
        let record = if is_bypass && self.environment.model.assumes(Assumption::ResaveInPlace) {
            self.record_address(wave, AddressKind::RestoreArea, self.preemption - 1)
        } else {
            self.hardware.waves[wave].memory.record.reset(0);
            self.record_address(wave, AddressKind::SaveArea, self.preemption)
        };
        self.visits[wave].phase = Phase::Saving;
        recorder.tell(
            wave,
            Some(site),
            Happening::SaveBegan {
                record: record.sample(),
                is_first_wave,
                is_bypass,
            },
        );
        if !matches!(self.family.handshake, Handshake::Polled { .. }) {
            self.visits[wave].awaits_group = self.waits_for_group();
            return self.place_record(wave, record, is_first_wave, Noise::SaveReply);
        }
        self.visits[wave].reply = Some((record, is_first_wave));
        self.wake_all();
        if self.script().is_some_and(|script| script.prompt_reply) {
            self.deliver_reply(wave);
        }
    }

    pub(super) fn is_reply_due(&self, wave: usize) -> bool {
        self.visits[wave].reply.is_some() && (!self.waits_for_group() || self.has_group_asked(wave))
    }

    pub(super) fn deliver_reply(&mut self, wave: usize) -> bool {
        let is_due = self.is_reply_due(wave);
        let Some((record, is_first_wave)) = self.visits[wave].reply.take_if(|_| is_due) else {
            return false;
        };
        self.hardware.waves[wave].awaits_reply = false;
        self.place_record(wave, record, is_first_wave, Noise::SaveReply);
        true
    }

    /// The wave has gone round a loop. Returns whether that brought the reply to its save message.
    #[inline]
    pub(super) fn poll_for_reply(&mut self, wave: usize) -> bool {
        if self.visits[wave].reply.is_none() {
            return false;
        }
        let is_late = self.script().is_some_and(|script| script.late_reply);
        let has_come = !is_late && self.deliver_reply(wave);
        let (own, priority) = (
            &self.hardware.waves[wave],
            self.family.roles.system_priority,
        );
        if !has_come
            && !self.has_group_asked(wave)
            && self.waits_for_group()
            && !self.visits[wave].has_starved_others
            && self.family.has_driver_priority()
            && own
                .registers
                .bits(priority)
                .equals(priority.mask.into())
                .is_set()
        {
            self.visits[wave].has_starved_others = true;
            self.observation.report(Fault::new(
                ProgressFault::PollsAtTopPriority,
                wave,
                own.trail.last_loop,
            ));
        }
        has_come
    }

    /// The one that the case names, unless it is about to end.
    fn choose_first_wave(&mut self, asker: usize) -> usize {
        let (group, script) = (self.ledger.barriers.group_of(asker), self.script());
        let last = self.last_first_waves[group]
            .filter(|_| self.environment.model.assumes(Assumption::ResaveInPlace));
        let named = group * self.case.waves as usize
            + script.map_or(0, |script| script.first_wave as usize);
        let wanted = last.map_or(named, usize::from);
        let may_be_released = self.family.files.saves_released_waves
            && self
                .environment
                .model
                .assumes(Assumption::ReleasedFirstWave);
        let survives = |&wave: &usize| {
            let is_released = self.ledger.waves[wave].state.is_released();
            let ends = is_released || script.is_some_and(|script| script.ends(wave));
            self.phase(wave) != Phase::Ended && (!ends || is_released && may_be_released)
        };
        let siblings = set_bits(self.ledger.barriers.siblings(asker));
        let mut candidates = [wanted, asker].into_iter().chain(siblings);
        let choice = candidates.find(survives).unwrap_or(asker);
        usize::from(*self.first_waves[group].get_or_insert(choice as u8))
    }

    fn record_address(&self, wave: usize, area: AddressKind, preemption: usize) -> Value {
        self.inputs.address(area, preemption)
            + wave as u64 * self.layout.stride_bytes(self.case.lds_bytes)
    }

    /// Makes a record the wave's, and tells the wave in EXEC.
    fn place_record(&mut self, index: usize, address: Value, is_first_wave: bool, noise: Noise) {
        let wave = &mut self.hardware.waves[index];
        let record = &mut wave.memory.record;
        record.base = address;
        record.size_bytes = self.layout.lds_bytes
            + if is_first_wave {
                self.case.lds_bytes
            } else {
                0
            };
        record.cells.resize(record.size_bytes as usize / 4);
        let drawn = self
            .inputs
            .values
            .noise(index, self.preemption as u32, purpose::REPLY)
            >> 32;
        let noise = self.inputs.free_word(
            noise,
            self.preemption - usize::from(noise == Noise::RestoreReply),
            index,
            drawn as u32,
        );
        let reply = address
            | noise << 32 & !(self.family.address_mask() | FIRST_WAVE_BIT)
            | (FIRST_WAVE_BIT * u64::from(is_first_wave));
        wave.memory.reply = reply;
        wave.scalars.write(Destination::EXEC, reply);
    }

    /// Every wave is saved. The debugger has its turn, and then they start again.
    pub(super) fn relaunch(&mut self, recorder: &mut Recorder) {
        let (script, layout, preemption) = (self.script(), self.layout, self.preemption);
        let saved = self.waves_where(|phase| phase == Phase::Saved);
        self.last_first_waves = std::mem::take(&mut self.first_waves);
        let first_waves = self.last_first_waves;
        let is_first = |wave: usize| first_waves.contains(&Some(wave as u8));
        for wave in set_bits(saved) {
            let memory = &mut self.hardware.waves[wave].memory;
            if std::mem::take(&mut memory.has_cached_scalars) {
                memory.record.cells.drop_cached(Residence::ScalarCache);
                memory.scratch.cells.drop_cached(Residence::ScalarCache);
            }
            let wrong = self.checker(wave, Site::RESTORE_ENTRY).inspect_record(
                &layout,
                is_first(wave),
                preemption,
                recorder,
            );
            if script.is_some_and(|script| script.edit) {
                self.checker(wave, Site::RESTORE_ENTRY).edit_record(
                    &layout,
                    is_first(wave),
                    preemption,
                    &wrong,
                );
                recorder.tell(wave, None, Happening::Edited);
            }
        }
        if set_bits(saved).any(|wave| self.hardware.waves[wave].drops_vector_stores) {
            // Such a fault ends the queue. The records were for the debugger alone.
            for wave in set_bits(saved) {
                self.checker(wave, Site::RESTORE_ENTRY).close_records();
                self.end(wave, None, recorder);
            }
            return;
        }
        self.checker(0, Site::RESTORE_ENTRY).relaunching();

        self.preemption += 1;
        self.hardware.barriers.relaunch(&self.ledger.barriers);
        self.hardware.pool = pool(&self.inputs);
        if let Some(script) = script {
            script
                .pool_full
                .iter()
                .for_each(|&wave| self.hardware.pool.crowd(wave as usize, script.free_blocks));
        }
        for lds in &mut self.hardware.lds {
            lds.region.reset(self.case.lds_bytes);
            lds.is_dirty = self.case.lds_bytes != 0;
        }
        for wave in set_bits(saved) {
            self.start_restore(wave, preemption);
            let record = self.record_address(wave, AddressKind::RestoreArea, preemption);
            self.place_record(wave, record, is_first(wave), Noise::RestoreReply);
            recorder.tell(
                wave,
                None,
                Happening::Relaunched {
                    record: record.sample(),
                    preemption,
                },
            );
        }
    }

    fn start_restore(&mut self, index: usize, preemption: usize) {
        let (family, model) = (self.family, self.environment.model);
        let (wave, state) = (
            &mut self.hardware.waves[index],
            &mut self.ledger.waves[index].state,
        );
        wave.enter(Site::RESTORE_ENTRY);
        wave.forget_registers(family, self.layout.allocation);
        if self
            .case
            .preemptions
            .get(preemption)
            .is_some_and(|script| script.moves)
        {
            wave.launch.placement_noise =
                self.inputs.noise(Noise::NextPlacement, preemption, index);
        }
        if model.assumes(Assumption::RelaunchShowsSavedVgprs) {
            wave.shown_vgprs = Some(state.allocation.vgprs);
        }
        if model.assumes(Assumption::StaleCaches) {
            wave.memory.record.cells.drop_cached(Residence::VectorCache);
            wave.memory
                .scratch
                .cells
                .drop_cached(Residence::VectorCache);
        }
        if family.has_driver_priority() {
            let priority = self.inputs.noise(Noise::Priority, preemption, index);
            wave.registers
                .set_field(family.roles.system_priority, priority);
            state
                .registers
                .set_field(family.roles.system_priority, priority);
        }
        self.checker(index, Site::RESTORE_ENTRY).relaunched();
        (self.shaders[index].stage, self.shaders[index].entries) = (Stage::Fresh, 0);
        self.visits[index] = Visit {
            phase: Phase::Restoring,
            ..Visit::default()
        };
    }
}

fn pool(inputs: &Inputs) -> Pool {
    let case = inputs.case;
    let waves = (0..case.wave_count()).filter(|_| case.is_dynamic());
    Pool::new(
        inputs.family,
        inputs.model,
        waves.map(|wave| case.most_vgprs_of(wave)),
    )
}

/// Makes `wave`, whose memory is used again, a wave whose shader has yet to run.
fn launch(wave: &mut Wave, index: usize, inputs: &Inputs) {
    let Inputs {
        case,
        family,
        model,
        ..
    } = *inputs;
    let (is_dynamic, lanes) = (case.is_dynamic(), case.lanes(family));
    // The plainest values go with the plainest noise.
    let noise = |noise, plain| match case.values {
        Pattern::Linear => inputs.free_word(noise, 0, index, plain),
        _ => inputs.noise(noise, 0, index),
    };
    wave.index = index;
    wave.launch = Launch {
        is_dynamic,
        has_traps: !case.traps_off,
        allows_replay: case.allow_replay,
        status_noise: noise(Noise::Status, 0),
        placement_noise: noise(Noise::Placement, 0x55),
    };
    // The top bit stays clear, which leaves the clock centuries to run.
    let high = match case.uneven_clock {
        true => inputs.noise(Noise::ClockHigh, 0, index),
        false => inputs.free_word(Noise::ClockHigh, 0, index, 0),
    };
    wave.unknown_reads = Default::default();
    wave.clock = inputs
        .noise(Noise::Clock, 0, index)
        .join(high & 0x7FFF_FFFF);
    wave.allocation = case.allocation(family, model);
    wave.release_vgprs();
    wave.counters.reset();
    wave.counters.counts_stores_as_loads = matches!(
        family.counters,
        Counters::Combined {
            counts_stores: true,
            ..
        }
    );
    let (memory, reserve) = (
        &mut wave.memory,
        model.scratch_reserve_bytes() * u32::from(is_dynamic),
    );
    memory.record.reset(0);
    (memory.reserve_bytes, memory.code, memory.has_cached_scalars) = (reserve * lanes, None, false);
    memory.scratch.base = inputs.scratch_of(index);
    memory
        .scratch
        .reset((reserve + STACK_BYTES) * lanes * u32::from(memory.scratch.base != Value::ZERO));
}

fn environment<'a>(program: &'a Program, inputs: &Inputs<'a>) -> Environment<'a> {
    let is_debugging = inputs.values.noise(0, 0, purpose::SECOND_LEVEL) as u32 & 1;
    // Stored cases of the older chips were made with no samples asked for.
    let samples = if inputs.family.target.generation() >= 12 {
        6
    } else {
        0
    };
    let flags = inputs.free_word(Noise::TmaFlags, 0, 0, is_debugging | samples)
        & if inputs.family.traps.has_sampling {
            7
        } else {
            1
        };
    let second_level = inputs.case.second_level.then(|| SecondLevel {
        code: inputs.address(AddressKind::SecondLevelCode, 0),
        data: inputs.address(AddressKind::SecondLevelData, 0),
    });
    Environment::new(
        program,
        inputs.model,
        inputs.address(AddressKind::Tma, 0),
        flags,
        second_level,
    )
}

fn check_size(program: &Program) -> Observation {
    let (mut observation, bytes) = (Observation::default(), 4 * program.first_level_words as u64);
    if bytes > program.limit_bytes {
        let site = program
            .instructions()
            .take_while(|site| 4 * u64::from(site.0) <= program.limit_bytes)
            .last()
            .unwrap_or_default();
        let problem = ProgressFault::TooLarge {
            bytes,
            limit: program.limit_bytes,
        };
        let damage = Damage {
            extent: ((bytes - program.limit_bytes) / 4) as u32,
            ..Damage::ONCE
        };
        observation.report(Fault::new(problem, 0, site).with(damage));
    }
    observation
}
