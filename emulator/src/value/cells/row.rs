//! The unit in which words are kept.

use std::ops::Range;

/// A VGPR of a wave32, or half of one of a wave64.
pub(crate) type Row = [u32; ROW_WORDS];
pub(crate) const ROW_WORDS: usize = 32;

/// Cuts a range of words where rows end.
#[inline(always)]
pub(super) fn pieces(mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = range.end.min((range.start / ROW_WORDS + 1) * ROW_WORDS);
        let start = std::mem::replace(&mut range.start, end);
        (start < end).then_some(start..end)
    })
}

/// The lanes of `count` words that lie in one row.
#[inline(always)]
pub(super) fn lanes_at(index: usize, count: usize) -> Range<usize> {
    index % ROW_WORDS..index % ROW_WORDS + count
}
