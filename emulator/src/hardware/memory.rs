//! The memory that one wave can reach, and which address leads where.

use super::store::Store;

/// Scratch beyond the reserve that is modelled, in bytes per lane: the shader's stack.
pub(crate) const STACK_BYTES: u32 = 1024;
pub(crate) const CODE_WINDOW_WORDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    Record,
    Scratch,
    Lds,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Region {
    pub base: u64,
    /// Zero while the wave does not own it.
    pub size_bytes: u32,
    pub store: Store,
}

impl Region {
    #[inline(always)]
    pub fn offset_of(&self, address: u64, bytes: u32) -> Option<u32> {
        let offset = address.wrapping_sub(self.base);
        (offset < self.size_bytes.into() && offset as u32 + bytes <= self.size_bytes)
            .then_some(offset as u32)
    }
}

/// The shader's instructions around its PC.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct CodeWindow {
    pub base: u64,
    pub words: [u32; CODE_WINDOW_WORDS],
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Memory {
    pub record: Region,
    pub scratch: Region,
    /// Where the shader's stack starts in `scratch`.
    pub reserve_bytes: u32,
    /// The end of the overrun that was reported last, so that one that goes on is told once.
    pub overrun_end_bytes: Option<u32>,
    pub code: Option<CodeWindow>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Lds {
    pub region: Region,
    /// It may have changed since it was last compared.
    pub is_dirty: bool,
}

/// The dword at `address` among `words` that start at `base`.
pub(crate) fn word_at(base: u64, words: &[u32], address: u64) -> Option<u32> {
    words
        .get(usize::try_from(address.wrapping_sub(base) / 4).ok()?)
        .copied()
}
