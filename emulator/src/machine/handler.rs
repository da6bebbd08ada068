//! A wave's turn in the handler.

use super::state::Machine;
use crate::case::Path;
use crate::fault::Abort;
use crate::hardware::{Core, Effect, Pause, Recorder, UndoneSignal, barrier_id};
use crate::program::op::{Kind, Message, Op, System};
use crate::vocabulary::{BarrierId, Happening, Hwreg, Phase, Site};

/// A handler meets its group a few times on one visit.
const MAX_TRAP_SIGNALS: u32 = 256;

/// A signal that the shader did not owe, and that has been undone. Until the wave does something
/// else that concerns others, the same signal can only be undone again.
#[derive(Clone, Copy)]
struct FalseSignal {
    undone: UndoneSignal,
    barrier: BarrierId,
}

impl<'a> Machine<'a> {
    /// Returns whether the turn is over.
    pub(super) fn run_handler(
        &mut self,
        wave: usize,
        mut limit: u32,
        recorder: &mut Recorder,
    ) -> Result<bool, Abort> {
        self.visits[wave].awaits_group = false;
        if let Some(site) = self.hardware.waves[wave].waits_at_barrier.take() {
            self.hardware
                .barriers
                .set_complete(wave, BarrierId::Trap, false);
            recorder.tell(
                wave,
                Some(site),
                Happening::Passed {
                    barrier: BarrierId::Trap,
                },
            );
        }
        let budget = self.instruction_budget();
        let mut undone = None;
        loop {
            let visit = &self.visits[wave];
            let left = budget - (visit.instructions - visit.excused);
            let allowed = limit
                .min(left)
                .min(self.instructions_until_event(wave))
                .min(self.instructions_until_probe(wave));
            let mut fuel = allowed;
            let pause = self.run_alone(wave, &mut fuel, &mut undone, recorder);
            self.spend(wave, allowed - fuel, &mut limit, recorder);
            match pause? {
                Pause::OutOfFuel if allowed == left || self.has_come_full_circle(wave) => {
                    return Err(self.endless(wave));
                }
                Pause::OutOfFuel if self.is_held(wave) => return Ok(true),
                Pause::OutOfFuel if limit == 0 => return Ok(false),
                Pause::OutOfFuel => continue,
                Pause::Polling if !self.poll_for_reply(wave) && self.went_round(wave) => {
                    return Ok(true);
                }
                Pause::Polling => {}
                Pause::System if self.run_system(wave, &mut limit, &mut undone, recorder)? => {
                    return Ok(true);
                }
                Pause::System => {}
            }
            self.visits[wave].probe = None;
        }
    }

    #[inline(always)]
    fn core<'b>(&'b mut self, wave: usize, recorder: &'b mut Recorder) -> Core<'b> {
        self.hardware.core(
            wave,
            &self.environment,
            &self.inputs,
            &mut self.observation,
            recorder,
        )
    }

    #[inline(always)]
    fn run_alone(
        &mut self,
        wave: usize,
        fuel: &mut u32,
        undone: &mut Option<FalseSignal>,
        recorder: &mut Recorder,
    ) -> Result<Pause, Abort> {
        let mut core = self.core(wave, recorder);
        core.undone = undone.map(|it| it.undone);
        let pause = core.run(fuel);
        if let Some((known, now)) = undone.as_mut().zip(core.undone)
            && let repeats @ 1.. = known.undone.repeats_left - now.repeats_left
        {
            known.undone = now;
            self.checker(wave, Site::TRAP_ENTRY)
                .repeated_false_signal(known.barrier, repeats);
            self.visits[wave].probe = None;
        }
        pause
    }

    #[inline(always)]
    fn spend(&mut self, wave: usize, instructions: u32, limit: &mut u32, recorder: &mut Recorder) {
        self.visits[wave].instructions += instructions;
        recorder.counts.wave_instructions += u64::from(instructions);
        *limit -= instructions;
    }

    /// Returns whether the turn is over.
    #[inline(always)]
    fn run_system(
        &mut self,
        wave: usize,
        limit: &mut u32,
        undone: &mut Option<FalseSignal>,
        recorder: &mut Recorder,
    ) -> Result<bool, Abort> {
        *undone = None;
        let Some((op, system)) = self.next_system(wave) else {
            return Ok(true);
        };
        // This comes first, as it does when a stepped run has no fuel left here.
        if self.is_held(wave) {
            return Ok(true);
        }
        let is_observable = self.is_observable(system);
        // A run of LDS accesses counts as one observable operation of its own.
        let has_used_lds =
            is_observable && std::mem::take(&mut self.hardware.waves[wave].trail.has_used_lds);
        let is_blocked =
            matches!(system, System::AwaitBarrier(_)) && self.awaited_barrier(wave).is_some();
        if has_used_lds || is_blocked {
            return Ok(true);
        }
        self.spend(wave, 1, limit, recorder);
        self.visits[wave].probe = None;
        let site = self.hardware.waves[wave].pc;
        let completions = self.hardware.barriers.completions();
        let mut core = self.core(wave, recorder);
        let signal = core.plain_signal(op, site);
        let effect = core.run_system(op, system)?;
        if let Effect::Signalled { barrier, before } = effect
            && barrier.is_for_shaders()
            && !self
                .checker(wave, site)
                .signalled(barrier, before, completions)?
        {
            let repeats_left = self.checker(wave, site).false_signals_left(barrier);
            *undone = signal.map(|signal| FalseSignal {
                undone: UndoneSignal {
                    signal,
                    repeats_left,
                },
                barrier,
            });
            // It has been undone, so nobody can have seen it.
            return Ok(self.is_held(wave));
        }
        if matches!(system, System::Allocate(_)) {
            self.ledger.waves[wave].evidence.allocation = Some(site);
        }
        self.follow_up(wave, site, effect, recorder)?;
        Ok(is_observable || !self.phase(wave).is_in_handler() || self.is_held(wave))
    }

    #[inline(always)]
    pub(super) fn next_system(&self, wave: usize) -> Option<(&'a Op, &'a System)> {
        let op = self
            .environment
            .program
            .ops
            .get(self.hardware.waves[wave].pc.index())?;
        match &op.kind {
            Kind::System(system) => Some((op, system)),
            _ => None,
        }
    }

    /// The barrier that the wave is blocked in, or that its next instruction would block on.
    #[inline(always)]
    pub(super) fn awaited_barrier(&self, wave: usize) -> Option<BarrierId> {
        let barrier = self.next_barrier(wave);
        barrier.filter(|&it| !self.hardware.barriers.is_open(wave, it))
    }

    /// The barrier that the wave is in or about to wait at, open or not.
    #[inline(always)]
    pub(super) fn next_barrier(&self, wave: usize) -> Option<BarrierId> {
        match self.next_system(wave) {
            _ if self.hardware.waves[wave].waits_at_barrier.is_some() => Some(BarrierId::Trap),
            Some((_, System::AwaitBarrier(operand))) => {
                let named = barrier_id(self.family, operand.constant as i32).ok()??;
                Some(self.hardware.barriers.awaited(wave, named))
            }
            _ => None,
        }
    }

    /// Whether it can matter if another wave or an event goes before or after this instruction.
    fn is_observable(&self, system: &System) -> bool {
        match *system {
            _ if self.visits.len() == 1 => false,
            System::GetRegister { field, .. } | System::SetRegister { field, .. } => {
                match field.register {
                    Hwreg::Flags => self.has_unfired_events(),
                    Hwreg::State => field.overlaps(self.family.barrier_complete()),
                    Hwreg::Status => true,
                    _ => false,
                }
            }
            System::Ask { message, .. } | System::Tell(message) => {
                matches!(message, Message::SaveWave | Message::ClusterBarrier)
            }
            System::Jump { is_relative, .. } => !is_relative,
            _ => true,
        }
    }

    fn follow_up(
        &mut self,
        wave: usize,
        site: Site,
        effect: Effect,
        recorder: &mut Recorder,
    ) -> Result<(), Abort> {
        let (phase, program) = (self.phase(wave), self.environment.program);
        let is_second_level = |site| program.offset_in_second_level(site).is_some();
        match effect {
            Effect::None => {}
            Effect::Read(field) if field.register == Hwreg::Flags => {
                self.read_flags(wave, recorder)
            }
            Effect::Read(field) => self.checker(wave, site).read_register(field),
            Effect::Wrote(field) => {
                if field.register == Hwreg::Flags {
                    self.count_flag_access(wave);
                }
                self.checker(wave, site).wrote_register(field);
            }
            Effect::ReadBarrier(barrier) => self.checker(wave, site).read_barrier(barrier),
            Effect::Signalled { barrier, .. } => {
                self.wake_all();
                self.visits[wave].trap_signals += u32::from(!barrier.is_for_shaders());
                if self.visits[wave].trap_signals > MAX_TRAP_SIGNALS {
                    return Err(self.endless(wave));
                }
            }
            Effect::ChangedShared => self.wake_all(),
            Effect::AllocationRefused => self.visits[wave].refusals += 1,
            Effect::Interrupted(payload) => {
                self.checker(wave, site).interrupted(payload);
                let payload = payload.sample() as u32;
                recorder.tell(wave, Some(site), Happening::Interrupted { payload });
            }
            Effect::AskedForRecord(destination) => {
                self.checker(wave, site)
                    .asked_for_record(destination, phase == Phase::Restoring)?;
                self.grant_record(wave, site, recorder);
            }
            Effect::LeftImage(..) | Effect::Returned { .. } if phase == Phase::Saving => {
                return Err(self.checker(wave, site).left_during_save());
            }
            Effect::LeftImage(operand, target) => {
                let what = self.checker(wave, site).jumped_out(operand, target)?;
                if !is_second_level(self.hardware.waves[wave].pc) {
                    self.visits[wave].phase = Phase::Shader;
                }
                recorder.tell(wave, Some(site), what);
            }
            Effect::Returned { target, .. } if is_second_level(site) => {
                let what = self.checker(wave, site).left_second_level(target);
                self.visits[wave].phase = Phase::Shader;
                recorder.tell(wave, Some(site), what);
            }
            Effect::Returned { target, mode } => {
                self.checker(wave, site).returned(target, mode)?;
                self.visits[wave].phase = Phase::Shader;
                recorder.tell(wave, Some(site), Happening::Resumed);
            }
            Effect::Ended { saved } => {
                let has_record = phase == Phase::Saving && self.visits[wave].reply.is_none();
                let is_saved = self.checker(wave, site).ended(saved, has_record)?;
                self.wake_all();
                if is_saved {
                    self.exit_saved(wave, site, recorder)
                } else {
                    self.end(wave, Some(site), recorder)
                }
            }
        }
        Ok(())
    }

    fn count_flag_access(&mut self, wave: usize) {
        let visit = &mut self.visits[wave];
        visit.flag_accesses += 1;
        let path = match visit.phase {
            Phase::Restoring => Path::Restore,
            _ => Path::Trap,
        };
        let most = &mut self.most_flag_accesses[path as usize];
        *most = visit.flag_accesses.max(*most);
    }

    fn read_flags(&mut self, wave: usize, recorder: &mut Recorder) {
        self.count_flag_access(wave);
        let visit = &mut self.visits[wave];
        let is_due = visit.save_after_reads == Some(1);
        visit.save_after_reads = visit
            .save_after_reads
            .filter(|_| !is_due)
            .map(|reads| reads - 1);
        if is_due && visit.phase == Phase::Trapped {
            self.request_save(wave, recorder);
        }
    }

    fn exit_saved(&mut self, wave: usize, site: Site, recorder: &mut Recorder) {
        let disturbed = self.hardware.barriers.leave(wave);
        self.hardware.pool.hold(wave, 1);
        self.hardware.waves[wave].drain();
        self.checker(wave, site).exited(disturbed);
        self.visits[wave].phase = Phase::Saved;
        recorder.tell(wave, Some(site), Happening::Saved);
    }
}
