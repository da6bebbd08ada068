//! The sizes that the machine's tables are made for.

pub(crate) const MAX_WAVES: usize = 64;
pub(crate) const MAX_GROUPS: usize = 16;
pub(crate) const MAX_PREEMPTIONS: usize = 16;
pub(crate) const MAX_EVENTS: usize = 16;
pub(crate) const NAMED_BARRIERS: usize = 16;
/// The largest image that can be emulated, in words.
pub(crate) const MAX_PROGRAM_WORDS: usize = 1 << 16;
