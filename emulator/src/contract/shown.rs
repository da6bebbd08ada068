//! What a fault shows of the values in this run, once a check has failed.
//!
//! Under a proof a value stands for many, and a check that looked at the bits of this run would
//! pass for all of them. So no other file of the contract may look.

use crate::fault::{ContractFault, Damage};
use crate::value::{Number, Value};
use crate::vocabulary::Slot;

/// `wrong` has the bits in which a word differs from what it should be.
pub(super) fn damage(places: u64, wrong: Value) -> Damage {
    Damage::word(places, (wrong.sample() | wrong.undefined()) as u32)
}

/// The damage to a word that is not what it should be.
pub(super) fn difference(places: u64, found: Value, expected: Value) -> Damage {
    let wrong = found.sample() ^ expected.sample() | found.undefined() | expected.undefined();
    Damage::word(places, wrong as u32)
}

/// The damage to a register whose bits are each a matter of their own.
pub(super) fn damage_by_bit(wrong: Value) -> Damage {
    damage(wrong.sample() | wrong.undefined(), wrong)
}

/// `found`, with the bits that are set or undefined in `wrong` taken from `expected`.
pub(super) fn mended(found: Value, expected: Value, wrong: Value) -> Value {
    found.merge(expected, wrong.sample() | wrong.undefined())
}

pub(super) fn jump_to_nowhere(target: Value) -> ContractFault {
    ContractFault::JumpToNowhere {
        target: target.sample(),
    }
}

pub(super) fn wrong_pc(found: Value, expected: Value) -> ContractFault {
    ContractFault::WrongPc {
        found: (found.undefined() == 0).then_some(found.sample()),
        expected: expected.sample(),
    }
}

pub(super) fn wrong_parked_pc(
    [low, high]: [Slot; 2],
    found: Value,
    expected: Value,
    is_again: bool,
) -> ContractFault {
    ContractFault::WrongParkedPc {
        low,
        high,
        found: found.sample(),
        expected: expected.sample(),
        is_again,
    }
}
