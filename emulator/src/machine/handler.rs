//! A wave's turn in the handler.

use super::{Machine, Phase};
use crate::fault::Abort;
use crate::hardware::{BarrierId, Effect, Pause, barrier_id};
use crate::program::Site;
use crate::program::op::{Kind, Message, Op, System};
use crate::registers::{Hwreg, flags};
use crate::story::Happening;
use crate::tally::Tally;

impl<'a> Machine<'a> {
    /// Returns whether the turn is over.
    pub(super) fn run_handler(
        &mut self,
        wave: usize,
        mut limit: u32,
        tally: &mut Tally,
    ) -> Result<bool, Abort> {
        self.lives[wave].awaits_group = false;
        let budget = self.instruction_budget();
        loop {
            let left = budget - self.lives[wave].instructions;
            let allowed = limit.min(left).min(self.instructions_until_event(wave));
            let mut fuel = allowed;
            let pause = self
                .hardware
                .core(wave, &self.setting, &mut self.faults, tally)
                .run(&mut fuel);
            let mut spend = |machine: &mut Self, tally: &mut Tally, instructions: u32| {
                machine.lives[wave].instructions += instructions;
                tally.counts.wave_instructions += u64::from(instructions);
                limit -= instructions;
            };
            spend(self, tally, allowed - fuel);
            match pause? {
                Pause::OutOfFuel if allowed == left => return Err(self.out_of_budget(wave)),
                Pause::OutOfFuel => return Ok(self.is_held(wave)),
                Pause::Polling if self.went_round(wave) => return Ok(true),
                Pause::Polling => {}
                Pause::System => {
                    let Some((op, system)) = self.next_system(wave) else {
                        return Ok(true);
                    };
                    let is_observable = self.is_observable(system);
                    // A run of LDS accesses counts as one observable operation of its own.
                    let has_used_lds = is_observable
                        && std::mem::take(&mut self.hardware.waves[wave].trail.has_used_lds);
                    if has_used_lds || self.is_held(wave) || self.awaited_barrier(wave).is_some() {
                        return Ok(true);
                    }
                    spend(self, tally, 1);
                    let site = self.hardware.waves[wave].pc;
                    let effect = self
                        .hardware
                        .core(wave, &self.setting, &mut self.faults, tally)
                        .system(op, system)?;
                    self.follow_up(wave, site, system, effect, tally)?;
                    if is_observable || !self.phase(wave).is_in_handler() || self.is_held(wave) {
                        return Ok(true);
                    }
                }
            }
        }
    }

    pub(super) fn next_system(&self, wave: usize) -> Option<(&'a Op, &'a System)> {
        let op = self
            .setting
            .program
            .ops
            .get(self.hardware.waves[wave].pc.index())?;
        match &op.kind {
            Kind::System(system) => Some((op, system)),
            _ => None,
        }
    }

    /// The barrier that the wave's next instruction would block on.
    pub(super) fn awaited_barrier(&self, wave: usize) -> Option<BarrierId> {
        let (_, &System::AwaitBarrier(operand)) = self.next_system(wave)? else {
            return None;
        };
        let barrier = barrier_id(self.setting.chip, operand, operand.constant as u32).ok()??;
        (!self.hardware.barriers.is_open(wave, barrier)).then_some(barrier)
    }

    /// Whether it can matter if another wave or an event goes before or after this instruction.
    fn is_observable(&self, system: &System) -> bool {
        match *system {
            _ if self.lives.len() == 1 => false,
            System::GetRegister { field, .. } | System::SetRegister { field, .. } => {
                match field.register {
                    Hwreg::Flags => self.unfired_events() != 0,
                    Hwreg::State => field.mask & self.setting.chip.barrier_complete_mask() != 0,
                    Hwreg::Status => true,
                    _ => false,
                }
            }
            System::Ask { message, .. } => {
                matches!(message, Message::SaveWave | Message::ClusterBarrier)
            }
            System::Jump { is_relative, .. } => !is_relative,
            System::SetBanks(_) | System::Interrupt | System::Sleep => false,
            _ => true,
        }
    }

    fn follow_up(
        &mut self,
        wave: usize,
        site: Site,
        system: &System,
        effect: Effect,
        tally: &mut Tally,
    ) -> Result<(), Abort> {
        let phase = self.phase(wave);
        if matches!(system, System::Allocate(_)) {
            self.ledger.waves[wave].evidence.allocation = Some(site);
        }
        match effect {
            Effect::None => {}
            Effect::Read(field) if field.register == Hwreg::Flags => self.read_flags(wave, tally),
            Effect::Read(field) => self.judge(wave, site).read_register(field),
            Effect::Wrote(field) => {
                self.lives[wave].flag_accesses += u32::from(field.register == Hwreg::Flags);
                self.judge(wave, site).wrote_register(field);
            }
            Effect::ReadBarrier(barrier) => self.judge(wave, site).read_barrier(barrier),
            Effect::Signalled { barrier, before } => {
                self.wake_all();
                self.judge(wave, site).signalled(barrier, before)?;
            }
            Effect::ChangedShared => self.wake_all(),
            Effect::AllocationRefused => self.lives[wave].refusals += 1,
            Effect::AskedForRecord(destination) => {
                self.judge(wave, site)
                    .asked_for_record(destination, phase == Phase::Restoring)?;
                self.grant_record(wave, site, tally);
            }
            Effect::LeftImage(_) | Effect::Returned(_) if phase == Phase::Saving => {
                return Err(self.judge(wave, site).left_during_save());
            }
            Effect::LeftImage(target) => {
                self.judge(wave, site)
                    .jumped_out(target, phase == Phase::Restoring)?;
                self.lives[wave].phase = Phase::Shader;
                tally.tell(wave, Some(site), Happening::HandedOver);
            }
            Effect::Returned(target) => {
                self.judge(wave, site)
                    .returned(target, phase == Phase::Restoring)?;
                self.lives[wave].phase = Phase::Shader;
                tally.tell(wave, Some(site), Happening::Resumed);
            }
            Effect::Ended { saved } => {
                self.judge(wave, site)
                    .ended(saved, phase == Phase::Saving)?;
                self.wake_all();
                if saved {
                    self.exit_saved(wave, site, tally);
                } else {
                    self.end(wave, Some(site), tally);
                }
            }
        }
        Ok(())
    }

    fn read_flags(&mut self, wave: usize, tally: &mut Tally) {
        let life = &mut self.lives[wave];
        life.flag_accesses += 1;
        let is_due = life.save_after_reads == Some(1);
        life.save_after_reads = life
            .save_after_reads
            .filter(|_| !is_due)
            .map(|reads| reads - 1);
        if is_due && life.phase == Phase::Trapped {
            self.raise(wave, flags::SAVE);
            tally.tell(wave, None, Happening::SaveRequested);
        }
    }

    fn exit_saved(&mut self, wave: usize, site: Site, tally: &mut Tally) {
        let disturbed = self.hardware.barriers.leave(wave);
        self.hardware.pool.hold(wave, 1);
        self.hardware.waves[wave]
            .counters
            .wait(&crate::program::op::Wait::IDLE);
        self.judge(wave, site).exited(disturbed);
        self.lives[wave].phase = Phase::Saved;
        tally.tell(wave, Some(site), Happening::Saved);
    }
}
