//! Reads and writes many words that are the same for all inputs.

use std::ops::Range;

use super::Cells;
use super::content::{Content, PLAIN, Page, STATE};
use super::formula::Formula;
use super::row::{ROW_WORDS, Row, lanes_at, pieces};

impl Cells {
    /// The formula of `count` words from `index` on, if they are plain and are kept as one that
    /// goes up or down evenly.
    #[inline(always)]
    pub fn even_words(&self, index: usize, count: usize) -> Option<Formula> {
        let content = self.formula_at(index, count)?;
        let formula = content.formula();
        (content.is_plain_formula() && !formula.is_scrambled).then_some(formula)
    }

    #[inline(always)]
    pub fn is_plain_row(&self, index: usize) -> bool {
        let content = self.content(index / ROW_WORDS);
        match content.page() {
            Some(number) => self.pages[number].is_plain(),
            None => content.is_plain_formula(),
        }
    }

    /// The row at `index`, if it is plain. One that has no page is written out in `spare`.
    #[inline(always)]
    pub fn plain_row<'a>(&'a self, index: usize, spare: &'a mut Option<Row>) -> Option<&'a Row> {
        let content = self.rows.get(index / ROW_WORDS)?;
        if let Some(number) = content.page() {
            let page = &self.pages[number];
            return page.is_plain().then_some(&page.words);
        }
        match content.is_plain_formula() {
            true => Some(spare.insert(content.formula().row())),
            false => None,
        }
    }

    /// Fills `words` with those from `index` on. `None` unless all are plain.
    #[inline]
    pub fn read_plain(&self, index: usize, words: &mut [u32]) -> Option<()> {
        for piece in pieces(index..index + words.len()) {
            let content = self.content(piece.start / ROW_WORDS);
            let words = &mut words[piece.start - index..piece.end - index];
            let lanes = lanes_at(piece.start, words.len());
            if let Some(number) = content.page() {
                let page = &self.pages[number];
                let mut states = page.states[lanes.clone()].iter();
                let is_plain = page.is_plain() || states.all(|it| it & STATE == PLAIN);
                is_plain.then(|| words.copy_from_slice(&page.words[lanes]))?;
            } else {
                let is_plain = content.state() == PLAIN && lanes.end <= content.lanes();
                is_plain.then(|| content.formula().skip(lanes.start).write(words))?;
            }
        }
        Some(())
    }

    /// Makes the row at `index` plain. If it goes up or down evenly, it is kept as that.
    #[inline(always)]
    pub fn set_row(&mut self, index: usize, words: &Row) {
        match Formula::of(words) {
            Some(formula) => self.set_row_to(index, formula),
            None => self.set_page(index / ROW_WORDS, words),
        }
    }

    #[inline(always)]
    pub fn set_row_to(&mut self, index: usize, formula: Formula) {
        self.set_content(index / ROW_WORDS, Content::of(formula));
    }

    #[inline(always)]
    pub(super) fn set_page(&mut self, row: usize, words: &Row) {
        let number = self.blank_page(row);
        self.pages[number] = Page::plain(*words);
    }

    /// Makes the words from `index` on plain.
    #[inline(always)]
    pub fn set_words(&mut self, index: usize, words: &[u32]) {
        if !words.is_empty() && lanes_at(index, words.len()).end <= ROW_WORDS {
            return self.set_part(index, words);
        }
        self.set_pieces(index, words);
    }

    #[inline(never)]
    fn set_pieces(&mut self, index: usize, words: &[u32]) {
        for piece in pieces(index..index + words.len()) {
            let words = &words[piece.start - index..piece.end - index];
            match words.first_chunk() {
                Some(row) => self.set_page(piece.start / ROW_WORDS, row),
                None => self.set_part(piece.start, words),
            }
        }
    }

    #[inline(always)]
    fn set_part(&mut self, index: usize, words: &[u32]) {
        let number = self.open(index / ROW_WORDS);
        let page = &mut self.pages[number];
        page.words[lanes_at(index, words.len())].copy_from_slice(words);
        page.states[lanes_at(index, words.len())].fill(PLAIN);
    }

    /// Makes the words of `range` those of a formula.
    pub fn fill(&mut self, range: Range<usize>, formula: Formula) {
        self.put(range, Content::of(formula));
    }
}
