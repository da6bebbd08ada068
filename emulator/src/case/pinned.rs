//! Turns values for a run's inputs into a case that has them.

use super::format::Case;
use super::pin::{Pin, PinName};
use super::text::{Address, Hex};
use crate::family::Family;
use crate::vocabulary::{AddressKind, Input, InputKind, Model};

impl Case {
    /// The case with these values. Those of a preemption that it lacks are left out.
    pub(crate) fn with_pins(
        &self,
        family: &'static Family,
        model: &Model,
        pins: &[(Input, u32)],
    ) -> Case {
        let mut case = self.clone();
        for &(
            Input {
                preemption,
                wave,
                kind,
                index,
            },
            value,
        ) in pins
        {
            let at = usize::from(preemption);
            if let InputKind::Address(kind) = kind {
                case.pin_address(family, model, (kind, at), index, value);
            } else if let Some(script) = case.preemptions.get_mut(at) {
                let name = PinName::of(
                    family,
                    self.allocation_of(family, model, at, wave.into()),
                    kind,
                    index,
                );
                script.pins.extend(name.map(|name| Pin {
                    wave: wave.into(),
                    name,
                    value: Hex(value),
                }));
            }
        }
        case
    }

    /// Sets one half of an address, without the bits that such an address cannot have.
    fn pin_address(
        &mut self,
        family: &'static Family,
        model: &Model,
        (kind, preemption): (AddressKind, usize),
        half: u32,
        value: u32,
    ) {
        let (old, shift) = (self.address(family, kind, preemption), 32 * half);
        let whole = (old & !(0xFFFF_FFFF << shift) | u64::from(value) << shift)
            & !(self.span(family, model, kind).alignment - 1);
        let limit = family.user_address_limit();
        let is_upper = kind == AddressKind::Tma && whole & limit != 0;
        if let Some(address) = self.address_mut(kind, preemption) {
            *address = Some(Address(if is_upper {
                whole | !(limit - 1)
            } else {
                whole & (limit - 1)
            }));
        }
    }
}
