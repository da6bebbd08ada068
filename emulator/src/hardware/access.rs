//! Runs vector loads, stores and atomics: their checks and counters, and then their lanes.

use super::core::{Core, Exec, Held};
use super::hazards::VgprUse;
use crate::family::Sgprs;
use crate::fault::{Abort, Decision, HardwareFault};
use crate::program::op::{Access, Addressing, Destination, Direction, Part, Source, Vgpr};
use crate::value::{Number, Value};
use crate::vocabulary::{Slot, low_bits};

/// One access, with its registers found.
#[derive(Clone, Copy)]
pub(super) struct Transfer<'a> {
    pub access: &'a Access,
    pub dwords: usize,
    pub exec: Exec,
    pub address_vgprs: [Option<Held>; 2],
    /// An asynchronous access has the register with its LDS addresses here.
    pub data: [Held; 4],
}

impl Transfer<'_> {
    #[inline(always)]
    pub fn offset_bytes(&self, dword: usize) -> i32 {
        self.access.data[dword].1
    }

    /// Whether data goes to the address, and does not come from it.
    #[inline(always)]
    pub fn is_store(&self) -> bool {
        matches!(
            self.access.direction,
            Direction::Store | Direction::StoreFromLds
        )
    }

    /// Whether the other end is LDS, and no register.
    #[inline(always)]
    pub fn bypasses_vgprs(&self) -> bool {
        matches!(
            self.access.direction,
            Direction::LoadToLds | Direction::StoreFromLds
        )
    }
}

/// Stands for a register that an access does not have.
pub(super) const UNUSED: Held = Held {
    register: 0,
    first_word: 0,
    words: 64,
};

impl Core<'_> {
    pub(super) fn memory_source(&mut self, vgpr: Vgpr) -> Result<Held, Abort> {
        let register = self.number_of(vgpr, false)?;
        self.read_vgpr(register, VgprUse::MemoryRead)
    }

    /// A load whose destination is beyond the allocation has no active lanes.
    pub(super) fn memory_destination(
        &mut self,
        vgpr: Vgpr,
        exec: &mut Exec,
    ) -> Result<Held, Abort> {
        let register = self.number_of(vgpr, false)?;
        let held = self.use_vgpr(register, VgprUse::MemoryWrite)?;
        if held.is_none() {
            *exec = Exec::NONE;
        }
        Ok(held.unwrap_or(UNUSED))
    }

    pub(super) fn access(&mut self, access: &Access) -> Result<(), Abort> {
        let (addressing, direction) = (access.addressing, &access.direction);
        let dwords = usize::from(access.dwords);
        let mut exec = self.exec()?;
        let mut address_vgprs = [None; 2];
        let [first, second] = addressing.vgprs();
        if let Some(vgpr) = first {
            address_vgprs[0] = Some(self.memory_source(vgpr)?);
        }
        if let Some(vgpr) = second {
            address_vgprs[1] = Some(self.memory_source(vgpr)?);
        }
        let mut data = [UNUSED; 4];
        for (held, &(vgpr, _)) in data.iter_mut().zip(&access.data[..dwords]) {
            *held = match direction {
                Direction::Load => self.memory_destination(vgpr, &mut exec)?,
                Direction::Store | Direction::Atomic { .. } => self.memory_data(vgpr)?,
                _ if access.is_asynchronous => self.memory_source(access.data[0].0)?,
                _ => UNUSED,
            };
        }
        let transfer = Transfer {
            access,
            dwords,
            exec,
            address_vgprs,
            data,
        };
        self.admit(&transfer)?;
        if let Direction::Atomic { .. } = direction {
            return self.atomic(&transfer);
        }
        let has_results = matches!(direction, Direction::Load) && exec.lanes != 0;
        let results = data[..if has_results { dwords } else { 0 }].iter();
        self.count(access, direction, results.map(|held| held.register));
        if exec.lanes == 0 || transfer.is_store() && self.drops(addressing) {
            return Ok(());
        }
        self.move_lanes(&transfer)
    }

    fn move_lanes(&mut self, transfer: &Transfer) -> Result<(), Abort> {
        const PART_LANES: u32 = 16;
        let exec = transfer.exec;
        let has_dwords = transfer.access.part == Part::DWORD;
        if has_dwords && self.move_in_bulk(transfer)? {
            return Ok(());
        }
        // A load that runs over the end of its area may still lie evenly on each side of that.
        if has_dwords && !transfer.is_store() && exec.whole_rows() != 0 {
            for first in (0..self.wave.size()).step_by(PART_LANES as usize) {
                let lanes = exec.lanes & low_bits(PART_LANES) << first;
                if lanes != 0 {
                    self.move_lanes(&Transfer {
                        exec: Exec { lanes, ..exec },
                        ..*transfer
                    })?;
                }
            }
            return Ok(());
        }
        self.move_by_lane(transfer)
    }

    /// Reads a register whose data is stored.
    pub(super) fn memory_data(&mut self, vgpr: Vgpr) -> Result<Held, Abort> {
        let held = self.memory_source(vgpr)?;
        if self.is_careful {
            self.recorder.uses.vgprs_stored =
                self.recorder.uses.vgprs_stored << 16 | u128::from(held.register + 1);
        }
        Ok(held)
    }

    #[inline(always)]
    pub(super) fn drops(&self, addressing: Addressing) -> bool {
        self.wave.drops_vector_stores && !addressing.is_lds()
    }

    /// The checks and side effects that do not depend on the address.
    fn admit(&mut self, transfer: &Transfer) -> Result<(), Abort> {
        let access = transfer.access;
        if access.addressing.is_lds() {
            let is_read = matches!(access.direction, Direction::Load);
            if let Some(other) = self.wave.counters.pending_lds_transfer(is_read) {
                self.missing_wait(HardwareFault::LdsInFlight, other);
            }
            if self.family.lds.is_limited_by_m0 {
                self.decided_offset(self.lds_limit())?;
            }
            return Ok(());
        }
        if self.is_careful {
            self.require_no_replay_state(true);
        }
        if self.wave.launch.allows_replay {
            self.spoil_xnack_mask();
        }
        match access.addressing {
            Addressing::Buffer { .. } if transfer.offset_bytes(0) < 0 => {
                Err(self.unmodelled(" with a negative offset"))
            }
            Addressing::Scratch { offset, vgpr } => {
                self.admit_scratch(access, offset == Source::ZERO && vgpr.is_none())
            }
            _ => Ok(()),
        }
    }

    /// The registers that an access spoils if it may be replayed.
    pub(super) fn xnack_mask_bits(&self) -> u128 {
        let Sgprs::Allocated { xnack_mask } = self.family.files.sgprs else {
            return 0;
        };
        let place = self.family.place_of(xnack_mask, self.wave.allocation.sgprs);
        place.map_or(0, |place| 3 * place.bit())
    }

    #[inline(never)]
    pub(super) fn spoil_xnack_mask(&mut self) {
        let Sgprs::Allocated { xnack_mask } = self.family.files.sgprs else {
            return;
        };
        let place = self.place_of(xnack_mask, Slot::SINK);
        self.require_arrived(place.bit() * 3);
        if self.is_watched() {
            let uses = self.recorder.uses;
            let undefined = Value::UNDEFINED.join(Value::UNDEFINED);
            self.write_fresh(Destination::register(xnack_mask, true), undefined);
            self.recorder.uses = uses;
        }
        self.wave.scalars.set(place, Value::UNDEFINED);
        self.wave.scalars.set(place.plus(1), Value::UNDEFINED);
    }

    fn admit_scratch(&mut self, access: &Access, has_only_immediate: bool) -> Result<(), Abort> {
        let bytes = (u32::from(access.part.bytes) * u32::from(access.dwords)).next_power_of_two();
        if has_only_immediate && !(access.data[0].1 as u32).is_multiple_of(bytes) {
            self.report(HardwareFault::UnalignedScratch { bytes });
        }
        if self.environment.scratch_needs_enable {
            let enable = self.wave.registers.bits(self.family.roles.scratch_enable);
            if self.decided(enable, Decision::ScratchEnable)? == 0 {
                return Err(self.fatal(HardwareFault::ScratchDisabled));
            }
        }
        Ok(())
    }

    /// Raises the counters for an access whose result goes to `results`.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        access: &Access,
        direction: &Direction,
        results: impl Iterator<Item = u32> + Clone,
    ) {
        let bypasses_vgprs = matches!(direction, Direction::LoadToLds | Direction::StoreFromLds);
        let (wave, site) = (&mut *self.wave, self.site);
        let counters = &mut wave.counters;
        let is_lds = access.addressing.is_lds();
        let (stores, loads) = match direction {
            Direction::Store | Direction::StoreFromLds => (true, false),
            Direction::Atomic { result, .. } => (true, result.is_some()),
            Direction::Load | Direction::LoadToLds => (false, true),
        };
        if is_lds || bypasses_vgprs {
            wave.trail.has_used_lds = true;
            self.lds.is_dirty |= if is_lds { stores } else { loads };
        }
        if bypasses_vgprs && access.is_asynchronous {
            return counters.issue_asynchronous(site, loads);
        }
        if !is_lds && loads {
            counters.last_load = counters.loads.issue(site);
            if bypasses_vgprs {
                counters.last_lds_fill = counters.last_load;
            }
            for register in results.clone() {
                wave.loads_into[register as usize].memory = counters.last_load;
            }
        } else if !is_lds {
            counters.store_queue().issue(site);
        }
        if !is_lds && !access.is_flat {
            return;
        }
        let ticket = counters.lds.issue(site);
        if loads {
            counters.last_lds_load = ticket;
        }
        if stores && is_lds {
            counters.last_lds_store = ticket;
        }
        for register in results {
            wave.loads_into[register as usize].lds = ticket;
        }
        if is_lds && self.environment.drops_lds_acknowledgements {
            counters.unacknowledged = match direction {
                Direction::Store => Some((site, None)),
                _ => (counters.unacknowledged)
                    .map(|(store, answer)| (store, answer.or(Some(ticket)))),
            };
        }
    }
}
