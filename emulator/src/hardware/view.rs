//! Hardware registers as a wave reads them. Several are views of other state.

use super::barriers::Barriers;
use super::environment::Environment;
use super::memory::Lds;
use super::wave::Wave;
use crate::family::{BarrierDesign, Resource, Sgprs, status};
use crate::value::{Number, Value};
use crate::vocabulary::{BarrierId, Bits, Hwreg, Slot};

const COMPUTE_QUEUE: u32 = 1 << 8;

/// One wave and its surroundings, for reading.
pub(crate) struct View<'a> {
    pub(super) wave: &'a Wave,
    pub(super) lds: &'a Lds,
    pub(super) barriers: &'a Barriers,
    pub(super) environment: &'a Environment<'a>,
}

impl View<'_> {
    /// The bits where they are, and zeros around them.
    #[inline]
    pub fn bits(&self, bits: Bits) -> Value {
        match self.launch_bits(bits) {
            Some(word) => word.into(),
            None => self.register(bits.register).masked(bits.mask.into()),
        }
    }

    /// The same if they only tell what the wave was given. Handlers ask for its sizes again and
    /// again, and the rest of a register is costly.
    #[inline(always)]
    pub(super) fn launch_bits(&self, bits: Bits) -> Option<u32> {
        let family = self.environment.family;
        let is_quiet = bits.mask & family.registers[bits.register].noise == 0;
        match bits.register {
            Hwreg::Status if is_quiet && family.roles.status == Hwreg::Status => {
                let (set, fixed) = self.launch_status();
                (bits.mask & !fixed == 0).then_some(set & bits.mask)
            }
            Hwreg::GprAlloc | Hwreg::LdsAlloc if is_quiet => Some(self.sizes(bits)),
            _ => None,
        }
    }

    pub fn register(&self, register: Hwreg) -> Value {
        let (wave, environment, family) = (self.wave, self.environment, self.environment.family);
        let shifted = |address: Value| (address & family.address_mask()) >> 8;
        let own = match register {
            Hwreg::State => self.state(),
            Hwreg::GprAlloc | Hwreg::LdsAlloc => self
                .sizes(Bits {
                    register,
                    mask: u32::MAX,
                })
                .into(),
            Hwreg::HwId2 => COMPUTE_QUEUE.into(),
            Hwreg::TbaLow => shifted(environment.tba()).low(),
            Hwreg::TbaHigh => shifted(environment.tba()).high(),
            Hwreg::TmaLow => shifted(environment.tma).low(),
            Hwreg::TmaHigh => shifted(environment.tma).high(),
            Hwreg::ClockLow => wave.clock.low(),
            Hwreg::ClockHigh => wave.clock.high(),
            Hwreg::Launch => (family.roles.wave64.mask * u32::from(wave.size() == 64)).into(),
            Hwreg::Status | Hwreg::GroupInfo | Hwreg::HwId1 => Value::ZERO,
            stored => wave.registers[stored],
        };
        let noise = u64::from(family.registers[register].noise);
        if register == family.roles.status {
            own | self.status() | wave.launch.status_noise & noise
        } else {
            own | wave.launch.placement_noise & noise
        }
    }

    fn sizes(&self, wanted: Bits) -> u32 {
        let allocation = self.wave.allocation;
        let fields = self
            .environment
            .family
            .sizes
            .iter()
            .filter(|size| size.bits.overlaps(wanted));
        fields.fold(0, |word, size| {
            let amount = match size.of {
                Resource::Vgprs => self.wave.shown_vgprs.unwrap_or(allocation.vgprs),
                Resource::ExtraVgprs => allocation.shared_vgprs,
                Resource::AllVgprs => allocation.vgprs + allocation.acc_vgprs,
                Resource::Sgprs => allocation.sgprs,
                Resource::LdsBytes => self.lds.region.size_bytes,
            };
            word | (amount / size.unit).wrapping_sub(size.bias) << size.bits.shift()
                & size.bits.mask
                & wanted.mask
        })
    }

    fn complete(&self, bits: &[(u32, BarrierId)]) -> u64 {
        let is_complete = |barrier| self.barriers.is_complete(self.wave.index, barrier);
        bits.iter()
            .map(|&(bit, barrier)| u64::from(bit) * u64::from(is_complete(barrier)))
            .sum()
    }

    fn state(&self) -> Value {
        let family = self.environment.family;
        let scc = self.wave.scalars.get(Slot::SCC) << u64::from(family.roles.scc.shift());
        self.wave.registers[Hwreg::State] | scc | self.complete(family.barrier_complete_bits())
    }

    pub fn vcc_is_zero(&self) -> Value {
        match self.environment.family.files.sgprs {
            Sgprs::Fixed => self.wave.lane_mask(Slot::VCC).is_zero(),
            Sgprs::Allocated { .. } => self.wave.vcc_is_zero,
        }
    }

    fn status(&self) -> Value {
        let (wave, family) = (self.wave, self.environment.family);
        let complete = match family.barriers {
            BarrierDesign::Single => 0,
            BarrierDesign::Split { trap_complete, .. } => self.complete(trap_complete),
        };
        let released = family.roles.no_vgprs.mask * u32::from(wave.allocation.vgprs == 0);
        let at = |truth: Value, bit: u32| truth << u64::from(bit.trailing_zeros());
        at(wave.lane_mask(Slot::EXEC).is_zero(), status::EXEC_IS_ZERO)
            | at(self.vcc_is_zero(), status::VCC_IS_ZERO)
            | complete
            | u64::from(self.launch_status().0 | status::PRIVILEGED | released)
    }

    /// The bits of the status register that are fixed at launch, and their mask.
    pub fn launch_status(&self) -> (u32, u32) {
        let (launch, roles) = (self.wave.launch, &self.environment.family.roles);
        let bits = [
            (status::VALID, true),
            (status::TRAPS_ENABLED, launch.has_traps),
            (status::IN_GROUP, self.barriers.exists(BarrierId::Group)),
            (roles.wave64.within(roles.status), self.wave.size() == 64),
            (roles.dynamic.mask, launch.is_dynamic),
            (roles.allows_replay.mask, launch.allows_replay),
        ];
        bits.iter().fold((0, 0), |(set, all), &(bit, is_set)| {
            (set | (bit * u32::from(is_set)), all | bit)
        })
    }
}
