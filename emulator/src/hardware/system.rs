//! Runs the instructions that reach beyond the wave: barriers, messages, allocation, jumps.

use super::core::Core;
use super::counters::Arrival;
use crate::family::{Family, Handshake, sort};
use crate::fault::{Abort, Decision, HardwareFault};
use crate::program::op::{Destination, Message, Op, Source, System, Wait};
use crate::value::{Number, Value};
use crate::vocabulary::{BarrierCounts, BarrierId, Bits, Happening, Hwreg, Site, Slot};

/// The answer to a message that asks for the doorbell or another id.
pub(crate) const IDENTIFIER: u64 = 1;
const SCC: Destination = Destination::register(Slot::SCC, false);

/// What an instruction did that the rest of the machine has to know.
pub(crate) enum Effect {
    None,
    Read(Bits),
    Wrote(Bits),
    ReadBarrier(BarrierId),
    /// `before` is what the barrier held until then.
    Signalled {
        barrier: BarrierId,
        before: BarrierCounts,
    },
    /// Something changed that another wave may be waiting for.
    ChangedShared,
    AllocationRefused,
    AskedForRecord(Destination),
    Interrupted(Value),
    /// Both have the operand and what it holds.
    LeftImage(Source, Value),
    Returned {
        target: (Source, Value),
        mode: Option<Value>,
    },
    Ended {
        saved: bool,
    },
}

/// The barrier that a number names. `Ok(None)` is 0, which stands for no barrier.
#[inline(always)]
pub(crate) fn barrier_id(family: &Family, number: i32) -> Result<Option<BarrierId>, ()> {
    Ok(Some(match number {
        0 => return Ok(None),
        -1 => BarrierId::Group,
        -2 => BarrierId::Trap,
        -3 if family.has_clusters() => BarrierId::Cluster,
        -4 if family.has_clusters() => BarrierId::ClusterTrap,
        1..=31 if family.has_clusters() => BarrierId::Named(number as u8),
        // Named cluster barriers, of which no modelled cluster has any.
        33..=36 if family.barrier_format.given_id > 31 => return Ok(None),
        _ => return Err(()),
    }))
}

impl Core<'_> {
    pub(super) fn system(&mut self, system: &System) -> Result<Effect, Abort> {
        match *system {
            System::GetRegister { destination, field } => {
                self.get_register(destination, field);
                return Ok(Effect::Read(field));
            }
            System::SetRegister {
                source,
                field,
                form,
            } => {
                return self
                    .set_register(source, field, form)
                    .map(|()| Effect::Wrote(field));
            }
            System::SetBanks(operand) => self.set_banks(operand),
            System::Allocate(source) => return self.allocate(source),
            System::Signal {
                barrier,
                tells_if_first,
            } => return self.signal(barrier, tells_if_first),
            System::AwaitBarrier(barrier) => self.pass_barrier(barrier)?,
            System::Meet => return Ok(self.meet()),
            System::GetBarrier {
                destination,
                barrier,
            } => {
                let barrier = self.barrier(barrier)?;
                let state = barrier.map_or(0, |id| self.barrier_state(id));
                self.reply(
                    Destination::register(destination, false),
                    state.into(),
                    Arrival::AnyOrder,
                );
                return Ok(barrier.map_or(Effect::None, Effect::ReadBarrier));
            }
            System::InitBarrier(source) => {
                if let Some(barrier) = self.barrier(source)? {
                    let signals = self.given(self.family.barrier_format.given_signals)?;
                    self.set_members(barrier, Some(signals))?;
                }
                return Ok(Effect::ChangedShared);
            }
            System::Ask {
                destination,
                message,
            } => return Ok(self.ask(destination, message)),
            System::Tell(message) => return Ok(self.tell_host(message)),
            System::ReleaseVgprs => {
                let shown = self.wave.shown_vgprs.unwrap_or(self.wave.allocation.vgprs);
                self.wave.release_vgprs();
                self.wave.shown_vgprs = Some(shown);
            }
            System::Sleep => self.sleep(&self.environment.program.ops[self.site.index()]),
            System::Jump {
                target,
                is_relative,
                link,
            } => return self.jump(target, is_relative, link),
            System::Return { target, mode } => {
                let mode = mode.map(|mode| self.control(mode));
                return Ok(Effect::Returned {
                    target: (target, self.control(target)),
                    mode,
                });
            }
            System::End { saved } => return Ok(Effect::Ended { saved }),
        }
        Ok(Effect::None)
    }

    #[inline(always)]
    pub(super) fn sleep(&mut self, op: &Op) {
        self.wave.trail.has_slept |= op.sorts & sort::LONG_SLEEP != 0;
        self.wave.trail.has_polled = true;
    }

    fn tell(&mut self, what: Happening) {
        self.recorder.tell(self.wave.index, Some(self.site), what);
    }

    fn allocate(&mut self, source: Source) -> Result<Effect, Abort> {
        let request = self.control(source) & 0x1FF;
        if !self.wave.launch.is_dynamic {
            return Err(self.fatal(HardwareFault::StaticAllocation));
        }
        let block = self.environment.model.block_size.vgprs();
        let blocks = (self.decided(request, Decision::Allocation)? as u32)
            .div_ceil(block)
            .max(1);
        let (index, vgprs) = (self.wave.index, blocks * block);
        self.wave.wait(&Wait {
            stores: Wait::ANY,
            ..Wait::IDLE
        });
        let is_granted = self.pool.can_hold(index, blocks);
        self.write_fresh(SCC, is_granted.into());
        if !is_granted {
            self.wave.trail.has_polled = true;
            self.tell(Happening::AllocationRefused {
                vgprs,
                free_blocks: self.pool.free_blocks(index),
            });
            return Ok(Effect::AllocationRefused);
        }
        let frees_blocks = vgprs < self.wave.allocation.vgprs;
        self.pool.hold(index, blocks);
        self.wave.hold_vgprs(vgprs);
        self.tell(Happening::AllocationGranted { vgprs });
        Ok(if frees_blocks {
            Effect::ChangedShared
        } else {
            Effect::None
        })
    }

    #[inline(always)]
    fn barrier(&mut self, operand: Source) -> Result<Option<BarrierId>, Abort> {
        let number = match operand.low {
            Slot::ZERO => operand.constant as i32,
            Slot::M0 => self.decided_bits(
                Slot::M0,
                self.family.barrier_format.given_id,
                Decision::BarrierId,
            )? as i32,
            _ => {
                let number = self.control(operand);
                self.decided(number, Decision::BarrierId)? as i32
            }
        };
        barrier_id(self.family, number).map_err(|()| self.unmodelled(" on this barrier"))
    }

    fn barrier_state(&mut self, barrier: BarrierId) -> u32 {
        self.wave.trail.has_polled = true;
        let format = &self.family.barrier_format;
        let counts = self.barriers.counts(self.wave.index, barrier);
        counts.map_or(0, |counts| format.word(counts, self.barriers.named_count()))
    }

    /// The count that M0 has under `mask`.
    #[inline(always)]
    fn given(&mut self, mask: u32) -> Result<u8, Abort> {
        let count = self.decided_bits(Slot::M0, mask, Decision::BarrierMembers)?;
        Ok((count >> mask.trailing_zeros()) as u8)
    }

    #[inline(always)]
    fn decided_bits(&mut self, slot: Slot, mask: u32, what: Decision) -> Result<u64, Abort> {
        let bits = self.get(slot).masked(mask.into());
        self.decided(bits, what)
    }

    /// Gives a barrier the members that M0 names, unless that is 0, and perhaps other signals.
    #[inline(always)]
    fn set_members(&mut self, barrier: BarrierId, signals: Option<u8>) -> Result<(), Abort> {
        let index = self.wave.index;
        if let Some(old) = self.barriers.counts(index, barrier) {
            let members = match self.given(self.family.barrier_format.given_members)? {
                0 => old.members,
                members => members,
            };
            self.barriers.set_counts(
                index,
                barrier,
                BarrierCounts {
                    members,
                    signals: signals.unwrap_or(old.signals),
                },
            );
        }
        Ok(())
    }

    fn signal(&mut self, operand: Source, tells_if_first: bool) -> Result<Effect, Abort> {
        let index = self.wave.index;
        let barrier = self.barrier(operand)?;
        if let (Some(named @ BarrierId::Named(_)), Slot::M0) = (barrier, operand.low) {
            self.set_members(named, None)?;
        }
        let is_cluster = matches!(barrier, Some(BarrierId::Cluster | BarrierId::ClusterTrap));
        let Some((barrier, before)) =
            barrier.and_then(|id| Some((id, self.barriers.counts(index, id)?)))
        else {
            if tells_if_first && !is_cluster {
                // The guide says both that this clears SCC and that it has no effect.
                let scc = self.get(Slot::SCC) & Value::undefined_in(1);
                self.write_fresh(SCC, scc);
            }
            return Ok(Effect::None);
        };
        let signal = self.barriers.signal(index, barrier);
        self.wave.trail.is_at_trap_barrier |= !barrier.is_for_shaders();
        if tells_if_first {
            let scc = if signal.was_first || !is_cluster {
                signal.was_first.into()
            } else {
                self.get(Slot::SCC)
            };
            self.reply(SCC, scc, Arrival::WithBarrier(barrier));
        }
        self.tell(Happening::Signalled {
            barrier,
            completed: signal.completed,
        });
        Ok(Effect::Signalled { barrier, before })
    }

    fn pass_barrier(&mut self, operand: Source) -> Result<(), Abort> {
        let index = self.wave.index;
        let barrier = self
            .barrier(operand)?
            .map(|id| self.barriers.awaited(index, id));
        if let Some(barrier) = barrier.filter(|&id| self.barriers.exists(id)) {
            self.barriers.set_complete(index, barrier, false);
            self.wave.trail.is_at_trap_barrier &= barrier.is_for_shaders();
            self.wave
                .counters
                .settle(|result| result.arrival == Arrival::WithBarrier(barrier));
            self.tell(Happening::Passed { barrier });
        }
        Ok(())
    }

    /// A shader's arrival is withdrawn by the trap, so the one barrier is the handler's own.
    fn meet(&mut self) -> Effect {
        let (index, barrier) = (self.wave.index, BarrierId::Trap);
        let Some(before) = self.barriers.counts(index, barrier) else {
            return Effect::None;
        };
        if self.family.hazards.steps_at_barriers {
            let stepping = self
                .wave
                .registers
                .bits(self.family.roles.enable_single_step);
            let earlier = self
                .wave
                .trail
                .stepped_barrier
                .filter(|(_, earlier)| *earlier != Value::ZERO);
            self.wave.trail.stepped_barrier =
                Some(earlier.map_or((self.site, stepping), |(site, earlier)| {
                    (site, earlier | stepping)
                }));
        }
        let completed = self.barriers.signal(index, barrier).completed;
        self.wave.waits_at_barrier = Some(self.site);
        self.tell(Happening::Signalled { barrier, completed });
        Effect::Signalled { barrier, before }
    }

    fn ask(&mut self, destination: Destination, message: Message) -> Effect {
        let is_lost = self.family.traps.runtime.loses_reply_in_exec
            && destination == Destination::register(Slot::EXEC, false);
        let (value, effect) = match message {
            Message::Identifier if is_lost => (Value::ZERO, Effect::None),
            Message::Identifier | Message::Interrupt => (Value::of(IDENTIFIER), Effect::None),
            Message::Clock => (self.tick(), Effect::None),
            Message::Tma => (
                self.view()
                    .register(Hwreg::TmaLow)
                    .join(self.view().register(Hwreg::TmaHigh)),
                Effect::None,
            ),
            Message::Tba => (
                self.view()
                    .register(Hwreg::TbaLow)
                    .join(self.view().register(Hwreg::TbaHigh)),
                Effect::None,
            ),
            // The machine knows the record, and fills it in.
            Message::SaveWave => (Value::ZERO, Effect::AskedForRecord(destination)),
            Message::ClusterBarrier => (
                self.barrier_state(BarrierId::Cluster).into(),
                Effect::ReadBarrier(BarrierId::Cluster),
            ),
        };
        self.reply(destination, value, Arrival::Message);
        effect
    }

    fn tell_host(&mut self, message: Message) -> Effect {
        match message {
            Message::Interrupt => {
                (self.wave.counters).expect_scalars(0, self.site, Arrival::Message);
                Effect::Interrupted(self.get(Slot::M0))
            }
            Message::SaveWave if self.family.handshake == Handshake::Counted => {
                self.ask(Destination::EXEC, message)
            }
            Message::SaveWave => {
                self.wave.awaits_reply = true;
                Effect::AskedForRecord(Destination::EXEC)
            }
            _ => {
                self.write_fresh(Destination::EXEC, Value::of(IDENTIFIER));
                Effect::None
            }
        }
    }

    fn reply(&mut self, destination: Destination, value: Value, arrival: Arrival) {
        self.write_fresh(destination, value);
        self.wave
            .counters
            .expect_scalars(self.recorder.uses.written, self.site, arrival);
    }

    fn jump(
        &mut self,
        operand: Source,
        is_relative: bool,
        link: Destination,
    ) -> Result<Effect, Abort> {
        let (environment, address_mask) = (self.environment, self.family.address_mask());
        let image = environment.program.image_of(self.site);
        let start = environment
            .second_level
            .filter(|_| image.start != 0)
            .map_or(environment.tba(), |second| second.code);
        let next = start + 4 * (self.wave.pc.index() - image.start) as u64;
        let target = self.control(operand);
        if target.undefined() != 0 {
            return Err(self.undefined_use(Decision::Jump));
        }
        let target = if is_relative { next + target } else { target };
        self.write_fresh(link, next & address_mask);
        let offset = (target - start) & address_mask;
        if !offset.less(Value::of(4 * image.len() as u64)).is_set()
            || !offset.decide().is_multiple_of(4)
        {
            return Ok(Effect::LeftImage(operand, target));
        }
        self.wave.pc = Site((image.start as u64 + offset.decide() / 4) as u32);
        if self.wave.pc <= self.site {
            self.wave.trail.last_loop = self.site;
        }
        Ok(Effect::None)
    }
}
