//! A wave's turn in its shader: change everything, use the barriers, and trap.

use super::{Life, Machine, Phase};
use crate::case::{BarrierState, Case, Cause, Preemption, SaveTiming, Trap};
use crate::hardware::{BarrierCounts, BarrierId};
use crate::model::Assumption;
use crate::program::Site;
use crate::registers::{Hwreg, Slot, TRAP_ID_SHIFT, flags, mode};
use crate::shader::{lds_share, purpose, values};
use crate::story::Happening;
use crate::tally::Tally;
use crate::word::{Word, set_bits};

/// How far the shader has come with the coming preemption.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Progress {
    stage: Stage,
    /// The signals and waits that it has done at the group barrier. When odd, it is at a wait.
    barrier_steps: u32,
    has_signalled_cluster: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Stage {
    #[default]
    Fresh,
    AtBarrier,
    /// Its trap is behind it, and only the save is left.
    Trapped,
}

impl Progress {
    pub fn next_preemption(self) -> Progress {
        Progress {
            stage: Stage::Fresh,
            ..self
        }
    }
}

impl Machine<'_> {
    pub(super) fn shader_can_run(&self, wave: usize) -> bool {
        let is_blocked = self.lives[wave].shader.stage == Stage::AtBarrier
            && !self.hardware.barriers.is_open(wave, BarrierId::Group);
        self.ledger.waves[wave].state.requests() != 0
            || self.preemption < self.case.preemptions.len() && !is_blocked
    }

    pub(super) fn run_shader(&mut self, wave: usize, tally: &mut Tally) {
        self.wake_all();
        let state = &self.ledger.waves[wave].state;
        let stage = self.lives[wave].shader.stage;
        let script = self
            .case
            .preemptions
            .get(self.preemption)
            .filter(|_| state.requests() == 0);
        let Some(script) = script else {
            let runs_first = self.setting.model.assumes(Assumption::ShaderRunsBeforeSave);
            if runs_first && stage == Stage::Fresh && !state.is_halted() {
                self.change_everything(wave, tally);
            }
            return self.enter_trap(wave, false, tally);
        };
        if stage == Stage::Trapped {
            self.raise(wave, flags::SAVE);
            return self.enter_trap(wave, false, tally);
        }
        if stage == Stage::Fresh {
            self.change_everything(wave, tally);
            self.use_named_barriers(wave, tally);
            self.use_cluster_barrier(wave, script, tally);
        }
        let has_arrived = self.walk_group_barrier(wave, tally);
        self.lives[wave].shader.stage = if has_arrived {
            Stage::Trapped
        } else {
            Stage::AtBarrier
        };
        match script.trap_of(wave) {
            _ if !has_arrived => {}
            Some(trap) => self.suffer(wave, trap, tally),
            None => {
                self.raise(wave, flags::SAVE);
                self.enter_trap(wave, true, tally);
            }
        }
    }

    fn change_everything(&mut self, index: usize, tally: &mut Tally) {
        let (case, chip, hardware) = (self.case, self.setting.chip, &mut self.hardware);
        let state = &mut self.ledger.waves[index].state;
        state.run(case, chip, &self.values, index, self.preemption);
        let wave = &mut hardware.waves[index];
        state.install_registers(wave, chip);
        state.install_vgprs(wave, &self.values);
        if wave.is_dynamic {
            hardware
                .pool
                .hold(index, state.vgprs / self.setting.model.block_size.vgprs());
        }
        let share = lds_share(case, index);
        let lds = &mut hardware.lds[hardware.barriers.group_of(index)].region.store;
        values::fill(
            lds.slice_mut(share.start, share.len()),
            self.values.series(index, state.run).lds(share.start),
        );
        hardware.barriers.join(index, state.joined_barrier());
        self.ledger.barriers.join(index, state.joined_barrier());
        tally.tell(index, None, Happening::ShaderRan { vgprs: state.vgprs });
    }

    fn signal(&mut self, wave: usize, barrier: BarrierId, tally: &mut Tally) -> bool {
        self.hardware.barriers.signal(wave, barrier);
        let completed = self.ledger.barriers.signal(wave, barrier).completed;
        tally.tell(wave, None, Happening::Signalled { barrier, completed });
        completed
    }

    /// Waits if that would not block, and tells whether it did.
    fn pass(&mut self, wave: usize, barrier: BarrierId, tally: &mut Tally) -> bool {
        let is_complete = self.hardware.barriers.is_complete(wave, barrier);
        if is_complete {
            self.hardware.barriers.set_complete(wave, barrier, false);
            self.ledger.barriers.set_complete(wave, barrier, false);
            tally.tell(wave, None, Happening::Passed { barrier });
        }
        is_complete
    }

    fn walk_group_barrier(&mut self, wave: usize, tally: &mut Tally) -> bool {
        let goal = barrier_goal(self.case, self.preemption, wave);
        while self.lives[wave].shader.barrier_steps < goal {
            if self.lives[wave].shader.barrier_steps.is_multiple_of(2) {
                self.signal(wave, BarrierId::Group, tally);
            } else if !self.pass(wave, BarrierId::Group, tally) {
                return false;
            }
            self.lives[wave].shader.barrier_steps += 1;
        }
        true
    }

    fn leads_group(&self, wave: usize) -> bool {
        set_bits(self.ledger.barriers.siblings(wave)).next() == Some(wave)
    }

    fn use_named_barriers(&mut self, wave: usize, tally: &mut Tally) {
        let (count, run) = (
            self.ledger.barriers.named_count(),
            self.ledger.waves[wave].state.run,
        );
        let values = self.values;
        let noise =
            |number: u8| values.noise(wave, run, purpose::NAMED_BARRIERS + 1 + u32::from(number));
        if count == 0 {
            return;
        }
        for number in (1..=count)
            .filter(|_| self.leads_group(wave))
            .collect::<Vec<_>>()
        {
            let members = 1 + noise(number) % u64::from(self.case.waves);
            let counts = BarrierCounts {
                members: members as u8,
                signals: ((noise(number) >> 32) % members) as u8,
            };
            self.hardware
                .barriers
                .set_counts(wave, BarrierId::Named(number), counts);
            self.ledger
                .barriers
                .set_counts(wave, BarrierId::Named(number), counts);
        }
        let barrier = BarrierId::Named(1 + (noise(0) % u64::from(count)) as u8);
        self.pass(wave, barrier, tally);
        if self
            .ledger
            .barriers
            .counts(wave, barrier)
            .is_some_and(|counts| counts.members != 0)
        {
            self.signal(wave, barrier, tally);
        }
    }

    /// One wave of a group signals for it. Nobody blocks, so any mix of states can be asked for.
    fn use_cluster_barrier(&mut self, wave: usize, script: &Preemption, tally: &mut Tally) {
        let Some(states) = &script.cluster_barrier else {
            return;
        };
        let wanted = states.get(self.ledger.barriers.group_of(wave));
        let has_signalled = self.lives[wave].shader.has_signalled_cluster;
        if wanted != BarrierState::Idle && self.leads_group(wave) && !has_signalled {
            self.lives[wave].shader.has_signalled_cluster = true;
            if self.signal(wave, BarrierId::Cluster, tally) {
                self.lives
                    .iter_mut()
                    .for_each(|life| life.shader.has_signalled_cluster = false);
            }
        }
        if wanted != BarrierState::Completed {
            self.pass(wave, BarrierId::Cluster, tally);
        }
    }

    fn suffer(&mut self, wave: usize, trap: Trap, tally: &mut Tally) {
        if trap.cause == Cause::End {
            return self.end(wave, None, tally);
        }
        let (state, chip) = (&mut self.ledger.waves[wave].state, self.setting.chip);
        state.suffer(
            trap.cause,
            chip,
            self.values.noise(wave, state.run, purpose::CAUSE),
        );
        state.install_registers(&mut self.hardware.waves[wave], chip);
        self.hardware.waves[wave].vgprs.resize(state.vgprs);
        let reads_before_save = match (trap.cause, trap.save) {
            (Cause::HaltedFault, _) => Some(3),
            // Nothing but the save makes these waves trap.
            (Cause::MissedStep | Cause::Halted | Cause::Released, _) | (_, SaveTiming::With) => {
                self.raise(wave, flags::SAVE);
                None
            }
            (_, SaveTiming::During) => Some(1),
            (_, SaveTiming::After) => None,
        };
        // A second level would do its own fix-up, and the other causes do not resume here.
        let interrupts = trap.cause == Cause::HostTrap && !self.case.second_level;
        self.enter_trap(wave, interrupts, tally);
        self.lives[wave].save_after_reads = reads_before_save;
    }

    pub(super) fn raise(&mut self, wave: usize, request: u32) {
        self.ledger.waves[wave].state.registers[Hwreg::Flags] |= request;
        self.hardware.waves[wave].set_flags(request, request);
    }

    pub(super) fn end(&mut self, wave: usize, site: Option<Site>, tally: &mut Tally) {
        self.hardware.barriers.leave(wave);
        self.ledger.barriers.leave(wave);
        self.hardware.pool.hold(wave, 1);
        self.lives[wave].phase = Phase::Ended;
        tally.tell(wave, site, Happening::Ended);
    }

    /// A request that `interrupts` the shader can catch it between two halves of an instruction,
    /// or with the banks of the next one.
    fn enter_trap(&mut self, index: usize, interrupts: bool, tally: &mut Tally) {
        let (state, chip) = (&self.ledger.waves[index].state, self.setting.chip);
        let wave = &mut self.hardware.waves[index];
        wave.enter(Site::TRAP_ENTRY);
        wave.memory.record.size_bytes = 0;
        let can_fetch = state.registers[Hwreg::Flags] & flags::MEMORY_VIOLATION == 0;
        wave.memory.code = can_fetch.then(|| state.code.window(state.pc, state.banks()));
        let mut pc = state.pc;
        if interrupts {
            pc += state.code.encoding.stray_pc_bytes();
            if let Some(banks) = state
                .code
                .next_banks
                .filter(|_| state.code.encoding.can_see_early_banks())
            {
                let early =
                    state.registers[Hwreg::Mode] & !mode::BANKS | mode::from_bank_operand(banks);
                wave.set_register(chip, Hwreg::Mode, Word::defined(early));
            }
        }
        for ttmp in [2, 3, 12, 14, 15] {
            wave.scalars.set(Slot::ttmp(ttmp), Word::UNDEFINED);
        }
        wave.scalars.fill(
            Slot::ttmp(0),
            &[
                pc as u32,
                (pc >> 32) as u32 | u32::from(state.code.trap_id) << TRAP_ID_SHIFT,
            ],
        );
        self.lives[index] = Life {
            phase: Phase::Trapped,
            shader: self.lives[index].shader,
            ..Life::default()
        };
        let reason = self.judge(index, Site::TRAP_ENTRY).trapped();
        tally.tell(index, None, Happening::Trapped { reason });
    }
}

/// The barrier steps that a wave has done when a preemption finds it.
///
/// All waves of a preemption stand around one round of the barrier: before its signal (idle),
/// after it (signalled), or still at the wait of the round before (completed). That round is the
/// earliest which takes no wave backwards.
fn barrier_goal(case: &Case, preemption: usize, wave: usize) -> u32 {
    let offset = |script: &Preemption, wave: usize| {
        let state = script
            .barrier
            .as_ref()
            .map_or(BarrierState::Idle, |states| states.get(wave));
        match state {
            // Ending between a signal and its wait wrecks a barrier, whatever the handler does.
            _ if script.ends(wave) => 0,
            BarrierState::Completed => -1,
            BarrierState::Idle => 0,
            BarrierState::Signalled => 1,
        }
    };
    let (mut round_start, mut before) = (0, None);
    for script in case.preemptions[..=preemption]
        .iter()
        .filter(|_| case.waves > 1)
    {
        let furthest_back = (0..case.wave_count())
            .map(|wave| before.map_or(0, |before| offset(before, wave)) - offset(script, wave))
            .max();
        round_start += if furthest_back > Some(0) { 2 } else { 0 };
        before = Some(script);
    }
    (round_start + before.map_or(0, |script| offset(script, wave))) as u32
}
