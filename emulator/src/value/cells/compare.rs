//! Compares many words at once.

use super::Cells;
use super::content::{Content, UNDEFINED};
use super::copy::MAX_LOOKAHEAD;
use super::row::{ROW_WORDS, lanes_at, pieces};

#[derive(Default)]
pub(crate) struct PlainDifference {
    /// How far in the first word that differs is.
    pub first: usize,
    pub words: u32,
    /// Those that differ in any word.
    pub bits: u32,
}

/// How many rows at the start of both have the same formula.
#[inline(always)]
fn equal_formulas(own: &[Content], others: &[Content]) -> usize {
    const STRIDE: usize = 8;
    // With no early exit inside a stride, the compiler uses vector instructions.
    let are_equal = |(own, others): &(&[Content; STRIDE], &[Content; STRIDE])| {
        let mut differences = [0; 4];
        let mut has_pages = false;
        for (own, other) in own.iter().zip(*others) {
            let (words, other_words) = (own.words(), other.words());
            differences = std::array::from_fn(|at| differences[at] | words[at] ^ other_words[at]);
            has_pages |= own.page().is_some();
        }
        differences == [0; 4] && !has_pages
    };
    let strides = own.as_chunks().0.iter().zip(others.as_chunks().0);
    let done = STRIDE * strides.take_while(are_equal).count();
    let rest = own[done..].iter().zip(&others[done..]);
    done + rest
        .take_while(|(own, other)| own == other && own.page().is_none())
        .count()
}

impl Cells {
    /// Whether the words from `index` on are, for all inputs, those of `other` from `from` on.
    /// It may say no though they are.
    pub fn is_copy_of(&self, index: usize, other: &Cells, from: usize, count: usize) -> bool {
        self.copied_words(index, other, from, count) == count
    }

    /// For how many of them that is sure to hold, from the first on.
    pub fn copied_words(
        &self,
        mut index: usize,
        other: &Cells,
        mut from: usize,
        count: usize,
    ) -> usize {
        let end = index + count;
        while index < end {
            let mut done = 0;
            if (index | from).is_multiple_of(ROW_WORDS) {
                let own = self.rows.get(index / ROW_WORDS..end / ROW_WORDS);
                let others = other.rows.get(from / ROW_WORDS..);
                let (own, others) = (own.unwrap_or_default(), others.unwrap_or_default());
                done = ROW_WORDS
                    * match own.first().and_then(|it| it.page()) {
                        None => equal_formulas(own, others),
                        Some(_) => self.equal_pages(own, other, others),
                    };
            } else {
                let count = MAX_LOOKAHEAD.min(end - index);
                let own = self.formula_at(index, count);
                if own.is_some() && own == other.formula_at(from, count) {
                    done = count;
                }
            }
            if done == 0 {
                let room = ROW_WORDS - (index % ROW_WORDS).max(from % ROW_WORDS);
                done = room.min(end - index);
                if !self.is_part_copy_of(index, other, from, done) {
                    break;
                }
            }
            index += done;
            from += done;
        }
        count - (end - index)
    }

    /// How many rows at the start of both have equal pages without details.
    fn equal_pages(&self, own: &[Content], other: &Cells, others: &[Content]) -> usize {
        let are_equal = |(own, others): &(&Content, &Content)| {
            let pages = own.page().zip(others.page());
            pages.is_some_and(|(own, others)| {
                self.pages[own] == other.pages[others] && !self.pages[own].has_details()
            })
        };
        own.iter().zip(others).take_while(are_equal).count()
    }

    /// The words lie in one row on each side.
    #[inline(never)]
    fn is_part_copy_of(&self, index: usize, other: &Cells, from: usize, count: usize) -> bool {
        let own = self.formula_at(index, count);
        let others = other.formula_at(from, count);
        match (own, others) {
            (Some(own), Some(others)) if own == others => return true,
            // Words that differ mostly do so from the first on, and then need not be written out.
            (_, Some(others)) if self.get(index) != others.value(0) => return false,
            _ => {}
        }
        let mut own_spare = None;
        let mut other_spare = None;
        let own_page = self.page(index / ROW_WORDS, &mut own_spare);
        let other_page = other.page(from / ROW_WORDS, &mut other_spare);
        let own = lanes_at(index, count);
        let others = lanes_at(from, count);
        own_page.words[own.clone()] == other_page.words[others.clone()]
            && own_page.states[own.clone()] == other_page.states[others.clone()]
            && (!own_page.has_details()
                || self.details_of(index / ROW_WORDS)[own]
                    == other.details_of(from / ROW_WORDS)[others])
    }

    /// How up to two rows' worth of words from `index` on differ from those of `other` from `from`
    /// on. `None` unless those are all plain, and these all plain or all undefined.
    pub fn plain_difference(
        &self,
        index: usize,
        other: &Cells,
        from: usize,
        count: usize,
    ) -> Option<PlainDifference> {
        if self.are_undefined(index, count) {
            let is_plain = pieces(from..from + count).all(|it| other.is_plain_row(it.start));
            return is_plain.then_some(PlainDifference {
                first: 0,
                words: count as u32,
                bits: u32::MAX,
            });
        }
        let expected = &mut [0; 2 * ROW_WORDS][..count];
        let wrong_bits = &mut [0; 2 * ROW_WORDS];
        other.read_plain(from, expected)?;
        self.read_plain(index, &mut wrong_bits[..count])?;
        wrong_bits
            .iter_mut()
            .zip(expected)
            .for_each(|(found, expected)| *found ^= *expected);
        Some(PlainDifference {
            first: wrong_bits.iter().position(|&bits| bits != 0).unwrap_or(0),
            words: wrong_bits.iter().map(|&bits| u32::from(bits != 0)).sum(),
            bits: wrong_bits.iter().fold(0, |all, bits| all | bits),
        })
    }

    fn are_undefined(&self, index: usize, count: usize) -> bool {
        pieces(index..index + count).all(|piece| {
            let lanes = lanes_at(piece.start, piece.len());
            let content = self.content(piece.start / ROW_WORDS);
            match content.page() {
                Some(number) => self.pages[number].states[lanes]
                    .iter()
                    .all(|&it| it == UNDEFINED),
                None => lanes.start >= content.lanes(),
            }
        })
    }
}
