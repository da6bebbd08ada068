//! Runs the instructions that reach beyond the wave: barriers, messages, allocation, jumps.

use super::counters::Arrival;
use super::{BarrierCounts, BarrierId, Core};
use crate::chip::Chip;
use crate::fault::{Abort, Check};
use crate::model::MAX_BLOCKS;
use crate::program::Site;
use crate::program::op::{Destination, Message, Op, RegisterField, Source, System, Wait};
use crate::registers::{Hwreg, Slot};
use crate::story::Happening;
use crate::word::{Wide, Word};

/// What an instruction did that the rest of the machine has to know.
pub(crate) enum Effect {
    None,
    Read(RegisterField),
    Wrote(RegisterField),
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
    LeftImage(u64),
    Returned(Source),
    Ended {
        saved: bool,
    },
}

/// The barrier that an operand names. `Ok(None)` is id 0, which stands for no barrier.
pub(crate) fn barrier_id(
    chip: &Chip,
    operand: Source,
    value: u32,
) -> Result<Option<BarrierId>, ()> {
    let number = if operand.low == Slot::M0 {
        value & 31
    } else {
        value
    };
    Ok(Some(match number as i32 {
        0 => return Ok(None),
        -1 => BarrierId::Group,
        -2 => BarrierId::Trap,
        -3 if chip.has_clusters => BarrierId::Cluster,
        -4 if chip.has_clusters => BarrierId::ClusterTrap,
        number @ 1..=31 if chip.has_clusters => BarrierId::Named(number as u8),
        _ => return Err(()),
    }))
}

impl Core<'_> {
    /// A barrier wait must be run only when it would go through.
    pub fn system(&mut self, op: &Op, system: &System) -> Result<Effect, Abort> {
        self.issue(op, self.wave.pc);
        self.execute_system(system)
    }

    pub(super) fn execute_system(&mut self, system: &System) -> Result<Effect, Abort> {
        Ok(match *system {
            System::GetRegister { destination, field } => {
                self.get_register(destination, field)?;
                self.wave.trail.has_polled |= matches!(field.register, Hwreg::Flags | Hwreg::State);
                Effect::Read(field)
            }
            System::SetRegister {
                source,
                field,
                form,
            } => {
                self.set_register(self.wave.scalars.read_narrow(source), field, form)?;
                Effect::Wrote(field)
            }
            System::SetBanks(operand) => {
                self.set_banks(operand);
                Effect::None
            }
            System::Allocate(source) => self.allocate(source)?,
            System::Signal {
                barrier,
                tells_if_first,
            } => self.signal(barrier, tells_if_first)?,
            System::AwaitBarrier(barrier) => {
                if let Some(barrier) = self
                    .barrier(barrier)?
                    .filter(|&id| self.barriers.exists(id))
                {
                    self.barriers.set_complete(self.wave.index, barrier, false);
                    self.wave.trail.is_at_trap_barrier &= barrier.is_for_shaders();
                    self.tell(Happening::Passed { barrier });
                }
                self.wave
                    .counters
                    .settle(|result| result.arrival == Arrival::WithBarrier);
                Effect::None
            }
            System::GetBarrier {
                destination,
                barrier,
            } => {
                let barrier = self.barrier(barrier)?;
                let allocated = u32::from(self.barriers.named_count() / 4) << 24;
                let state = barrier
                    .and_then(|id| self.barrier_state(id))
                    .map_or(0, |bits| bits | allocated);
                let destination = Destination::register(destination, false);
                self.reply(destination, Wide::defined(state.into()), Arrival::AnyOrder);
                barrier.map_or(Effect::None, Effect::ReadBarrier)
            }
            System::InitBarrier(source) => self.init_barrier(source)?,
            System::Ask {
                destination,
                message,
            } => self.ask(destination, message),
            System::Interrupt => Effect::None,
            System::Sleep => {
                self.wave.trail.has_polled = true;
                Effect::None
            }
            System::Jump {
                target,
                is_relative,
                link,
            } => self.jump(target, is_relative, link)?,
            System::Return(target) => Effect::Returned(target),
            System::End { saved } => Effect::Ended { saved },
        })
    }

    fn tell(&mut self, what: Happening) {
        self.tally.tell(self.wave.index, Some(self.site), what);
    }

    fn allocate(&mut self, source: Source) -> Result<Effect, Abort> {
        if !self.wave.is_dynamic {
            let message = "runs s_alloc_vgpr, but was not launched with dynamic VGPRs".to_owned();
            return Err(self.fatal(Check::Illegal, "allocation", message));
        }
        let request = self
            .wave
            .scalars
            .read_narrow(source)
            .map(|bits| bits & 0x1FF);
        let block = self.setting.model.block_size.vgprs();
        let blocks = self
            .decided(request, "an allocation")?
            .div_ceil(block)
            .max(1);
        let (index, vgprs) = (self.wave.index, blocks * block);
        self.wave.wait(&Wait {
            stores: Wait::ANY,
            ..Wait::IDLE
        });
        let is_granted = blocks <= MAX_BLOCKS && self.pool.can_hold(index, blocks);
        self.wave
            .scalars
            .set(Slot::SCC, Word::defined(is_granted.into()));
        if !is_granted {
            self.wave.trail.has_polled = true;
            self.tell(Happening::AllocationRefused {
                vgprs,
                free_blocks: self.pool.free_blocks(index),
            });
            return Ok(Effect::AllocationRefused);
        }
        let frees_blocks = vgprs < self.wave.vgprs.count();
        self.pool.hold(index, blocks);
        self.wave.vgprs.resize(vgprs);
        self.tell(Happening::AllocationGranted { vgprs });
        Ok(if frees_blocks {
            Effect::ChangedShared
        } else {
            Effect::None
        })
    }

    fn barrier(&mut self, operand: Source) -> Result<Option<BarrierId>, Abort> {
        let used = if operand.low == Slot::M0 {
            31
        } else {
            u32::MAX
        };
        let value = self.decided(
            self.wave
                .scalars
                .read_narrow(operand)
                .map(|bits| bits & used),
            "a barrier id",
        )?;
        barrier_id(self.setting.chip, operand, value)
            .map_err(|()| self.unmodelled(" on this barrier"))
    }

    fn barrier_state(&mut self, barrier: BarrierId) -> Option<u32> {
        self.wave.trail.has_polled = true;
        self.barriers
            .counts(self.wave.index, barrier)
            .map(BarrierCounts::state_word)
    }

    fn signal(&mut self, operand: Source, tells_if_first: bool) -> Result<Effect, Abort> {
        let index = self.wave.index;
        let barrier = self.barrier(operand)?;
        let is_cluster = matches!(barrier, Some(BarrierId::Cluster | BarrierId::ClusterTrap));
        let Some((barrier, before)) =
            barrier.and_then(|id| Some((id, self.barriers.counts(index, id)?)))
        else {
            if tells_if_first && !is_cluster {
                // The guide says both that this clears SCC and that it has no effect.
                let scc = self.wave.scalars.get(Slot::SCC);
                self.wave.scalars.set(
                    Slot::SCC,
                    Word {
                        value: 0,
                        undefined: scc.value | scc.undefined,
                    },
                );
            }
            return Ok(Effect::None);
        };
        let signal = self.barriers.signal(index, barrier);
        self.wave.trail.is_at_trap_barrier |= !barrier.is_for_shaders();
        if tells_if_first {
            if signal.was_first || !is_cluster {
                self.wave
                    .scalars
                    .set(Slot::SCC, Word::defined(signal.was_first.into()));
            }
            self.wave
                .counters
                .expect_scalars(Slot::SCC.bit(), self.site, Arrival::WithBarrier);
        }
        self.tell(Happening::Signalled {
            barrier,
            completed: signal.completed,
        });
        Ok(Effect::Signalled { barrier, before })
    }

    fn init_barrier(&mut self, operand: Source) -> Result<Effect, Abort> {
        let index = self.wave.index;
        let members = self
            .wave
            .scalars
            .read_narrow(operand)
            .map(|bits| bits >> 16 & 0x7F);
        if let Some(barrier) = self.barrier(operand)?
            && let Some(old) = self.barriers.counts(index, barrier)
        {
            let members = match self.decided(members, "a barrier's members")? {
                0 => old.members,
                members => members as u8,
            };
            self.barriers.set_counts(
                index,
                barrier,
                BarrierCounts {
                    members,
                    signals: 0,
                },
            );
        }
        Ok(Effect::ChangedShared)
    }

    fn ask(&mut self, destination: Destination, message: Message) -> Effect {
        let address =
            |address: u64| Wide::defined((address & self.setting.chip.address_mask()) >> 8);
        let (value, effect) = match message {
            Message::Identifier => (Wide::defined(1), Effect::None),
            Message::Tma => (address(self.setting.tma), Effect::None),
            Message::Tba => (address(self.setting.tba()), Effect::None),
            // The machine knows the record, and fills it in.
            Message::SaveWave => (Wide::default(), Effect::AskedForRecord(destination)),
            Message::ClusterBarrier => {
                let state = self.barrier_state(BarrierId::Cluster).unwrap_or(0);
                (
                    Wide::defined(state.into()),
                    Effect::ReadBarrier(BarrierId::Cluster),
                )
            }
        };
        self.reply(destination, value, Arrival::Message);
        effect
    }

    fn reply(&mut self, destination: Destination, value: Wide, arrival: Arrival) {
        self.wave.scalars.write(destination, value);
        let registers = destination.low.bit() | destination.high.bit();
        self.wave
            .counters
            .expect_scalars(registers, self.site, arrival);
    }

    fn jump(
        &mut self,
        target: Source,
        is_relative: bool,
        link: Destination,
    ) -> Result<Effect, Abort> {
        let tba = self.setting.tba();
        let next = tba.wrapping_add(4 * u64::from(self.wave.pc.0));
        let target = self.decided_wide(self.wave.scalars.read(target), "a jump")?;
        let target = if is_relative {
            next.wrapping_add(target)
        } else {
            target
        };
        let address_mask = self.setting.chip.address_mask();
        self.wave
            .scalars
            .write(link, Wide::defined(next & address_mask));
        let offset = target.wrapping_sub(tba) & address_mask;
        if !offset.is_multiple_of(4) || offset / 4 >= self.setting.program.ops.len() as u64 {
            return Ok(Effect::LeftImage(target));
        }
        self.wave.pc = Site((offset / 4) as u32);
        if self.wave.pc <= self.site {
            self.wave.trail.last_loop = self.site;
        }
        Ok(Effect::None)
    }
}
