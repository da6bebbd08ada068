//! A barrier signal that a wave may give again and again.

use crate::vocabulary::Site;

/// Of two that are equal, one does to a barrier what the other would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PlainSignal {
    pub(super) site: Site,
    pub(super) operand: u32,
}

/// A signal that the machine has undone, and would undo again so many times.
#[derive(Clone, Copy)]
pub(crate) struct UndoneSignal {
    pub signal: PlainSignal,
    pub repeats_left: u32,
}
