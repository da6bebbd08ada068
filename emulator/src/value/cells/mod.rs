//! Many words, kept by the row so that they can be copied and compared in bulk.
//!
//! A handler mostly moves rows that it never looks into. Such a row stays the [`Formula`] that it
//! was drawn from, and gets a page only when words of another kind are written to it.

mod compare;
mod content;
mod copy;
mod formula;
mod plain;
mod row;

use std::hash::{Hash, Hasher};
use std::ops::Range;

use content::{Content, DETAILED, Details, PLAIN, Page, STATE, UNDEFINED};
pub(crate) use copy::Transposition;
pub(crate) use formula::{Formula, GOLDEN, GOLDEN_INVERSE, unscramble};
pub(crate) use row::{ROW_WORDS, Row};
use row::{lanes_at, pieces};

use crate::value::domain::{Term, ask};
use crate::value::tracked::Value;
use crate::vocabulary::Input;

/// `rows` grows by this many at a time.
const GROWTH_ROWS: usize = 64;
/// Few cases need more pages, so a reset gives up the memory of any more.
const KEPT_PAGES: usize = 32;

/// The words of a register file or a stretch of memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    length: usize,
    /// Those beyond its end are undefined, so memory that is never written costs nothing.
    rows: Vec<Content>,
    /// By row, the page that it has had since the last reset, if any.
    page_of: Vec<Option<u32>>,
    pages: Vec<Page>,
    /// By page. It reaches at least to the last that has a detailed word.
    details: Vec<Details>,
    /// False only if no word is in a cache.
    has_residents: bool,
}

/// A cache that has the only copy of a word.
#[derive(Clone, Copy)]
pub(crate) enum Residence {
    VectorCache = 0x10,
    ScalarCache = 0x20,
}

/// Equal digests mean equal words. The same words as a formula and on a page have different ones.
impl Hash for Cells {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.length.hash(hasher);
        for (row, content) in self.rows.iter().enumerate() {
            let page = content.page().map(|number| &self.pages[number]);
            if page.map_or(content.lanes() == 0, |page| page.any_state() == UNDEFINED) {
                continue;
            }
            (row as u32, page.is_some()).hash(hasher);
            let Some(page) = page else {
                u32::hash_slice(&content.words(), hasher);
                continue;
            };
            u32::hash_slice(&page.words, hasher);
            hasher.write(&page.states);
            if page.has_details() {
                u32::hash_slice(self.details_of(row).as_flattened(), hasher);
            }
        }
        u32::MAX.hash(hasher);
    }
}

impl Cells {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Makes it `length` undefined words.
    pub fn reset(&mut self, length: usize) {
        self.length = length;
        self.rows.clear();
        self.page_of.clear();
        self.pages.clear();
        self.details.clear();
        if self.pages.capacity() > KEPT_PAGES {
            self.pages = Vec::new();
            self.details = Vec::new();
        }
        self.has_residents = false;
    }

    /// Words that are added are undefined.
    pub fn resize(&mut self, length: usize) {
        let rows = length.div_ceil(ROW_WORDS);
        if rows <= self.rows.len() {
            self.forget(length..self.length.min(rows * ROW_WORDS));
        }
        self.rows.truncate(rows);
        self.length = length;
    }

    #[inline(always)]
    fn content(&self, row: usize) -> Content {
        self.rows.get(row).copied().unwrap_or(Content::UNDEFINED)
    }

    /// Must come before any change to the rows up to `end`.
    #[inline(always)]
    fn reach(&mut self, end: usize) {
        if end > self.rows.len() {
            self.grow(end);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, end: usize) {
        let wanted = (2 * end).next_multiple_of(GROWTH_ROWS);
        let most = self.length.div_ceil(ROW_WORDS);
        self.rows.resize(wanted.min(most), Content::UNDEFINED);
    }

    #[inline(always)]
    fn set_content(&mut self, row: usize, content: Content) {
        self.reach(row + 1);
        self.rows[row] = content;
    }

    /// A row as a page. One that has none is written out in `spare`.
    #[inline(always)]
    fn page<'a>(&'a self, row: usize, spare: &'a mut Option<Page>) -> &'a Page {
        let content = self.content(row);
        match content.page() {
            Some(number) => &self.pages[number],
            None => spare.insert(Page::of(content)),
        }
    }

    /// Those of words that are not detailed are zero.
    fn details_of(&self, row: usize) -> Details {
        let content = self.content(row);
        let Some(number) = content.page() else {
            return content.details();
        };
        let states = &self.pages[number].states;
        let mut details = self.details.get(number).copied().unwrap_or_default();
        for (detail, state) in details.iter_mut().zip(states) {
            let kept = u32::from(state & DETAILED != 0).wrapping_neg();
            *detail = detail.map(|half| half & kept);
        }
        details
    }

    #[inline(always)]
    fn details_mut(&mut self, page: usize) -> &mut Details {
        if page >= self.details.len() {
            self.details.resize(page + 1, Details::default());
        }
        &mut self.details[page]
    }

    /// Gives a row a page, for the caller to overwrite, and returns its number.
    #[inline(always)]
    fn blank_page(&mut self, row: usize) -> usize {
        let number = match self.page_of.get(row) {
            Some(&Some(number)) => number,
            _ => self.add_page(row),
        };
        self.set_content(row, Content::on_page(number));
        number as usize
    }

    #[inline(never)]
    fn add_page(&mut self, row: usize) -> u32 {
        if row >= self.page_of.len() {
            self.page_of.resize(row + GROWTH_ROWS / 8, None);
        }
        // Where so many rows need a page, most of the others will.
        if self.pages.len() == KEPT_PAGES {
            self.pages
                .reserve_exact(self.length.div_ceil(ROW_WORDS).saturating_sub(KEPT_PAGES));
        }
        self.pages.push(Page::UNDEFINED);
        *self.page_of[row].insert(self.pages.len() as u32 - 1)
    }

    /// The number of the page that has a row's words, for a change to some of them.
    #[inline(always)]
    fn open(&mut self, row: usize) -> usize {
        match self.rows.get(row).and_then(|content| content.page()) {
            Some(number) => number,
            None => self.write_out(row),
        }
    }

    #[inline(never)]
    fn write_out(&mut self, row: usize) -> usize {
        let content = self.content(row);
        let number = self.blank_page(row);
        self.pages[number] = Page::of(content);
        if content.state() == DETAILED {
            *self.details_mut(number) = content.details();
        }
        number
    }

    /// What lies beyond the end is undefined.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        let lane = index % ROW_WORDS;
        let Some(content) = self.rows.get(index / ROW_WORDS) else {
            return Value::UNDEFINED;
        };
        let Some(number) = content.page() else {
            return content.value(lane);
        };
        let page = &self.pages[number];
        match page.states[lane] & STATE {
            PLAIN => page.words[lane].into(),
            DETAILED => {
                let [undefined, term] = self.details[number][lane];
                Value::from_parts(page.words[lane].into(), undefined.into(), Term(term))
            }
            _ => Value::UNDEFINED,
        }
    }

    /// `value` must have 32 bits.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: Value) {
        let number = self.open(index / ROW_WORDS);
        let lane = index % ROW_WORDS;
        let page = &mut self.pages[number];
        page.words[lane] = value.sample() as u32;
        page.states[lane] = PLAIN;
        if !value.is_plain() {
            self.add_details(number, lane, [value.undefined() as u32, value.term().0]);
        }
    }

    #[inline(never)]
    fn add_details(&mut self, page: usize, lane: usize, details: [u32; 2]) {
        self.pages[page].states[lane] = if details[0] == u32::MAX {
            UNDEFINED
        } else {
            self.details_mut(page)[lane] = details;
            DETAILED
        };
    }

    /// Makes some words undefined.
    pub fn forget(&mut self, range: Range<usize>) {
        for piece in pieces(range) {
            match piece.len() {
                ROW_WORDS => self.set_content(piece.start / ROW_WORDS, Content::UNDEFINED),
                count => {
                    let number = self.open(piece.start / ROW_WORDS);
                    let page = &mut self.pages[number];
                    page.words[lanes_at(piece.start, count)].fill(0);
                    page.states[lanes_at(piece.start, count)].fill(UNDEFINED);
                }
            }
        }
    }

    /// Makes plain words the inputs from `first` on.
    pub fn declare_inputs(&mut self, range: Range<usize>, first: Input) {
        let mut samples = vec![0; range.len()];
        let is_plain = self.read_plain(range.start, &mut samples);
        is_plain.expect("inputs are drawn before they are declared");
        let Some(term) = ask(|domain| domain.inputs(first, &samples)) else {
            return;
        };
        let term_of = |index: usize| Term(term.0.wrapping_add((index - range.start) as u32));
        for piece in pieces(range.clone()) {
            let row = piece.start / ROW_WORDS;
            if piece.len() == self.rows[row].lanes() && piece.start.is_multiple_of(ROW_WORDS) {
                self.rows[row] = self.rows[row].as_inputs(term_of(piece.start));
                continue;
            }
            let page = self.open(row);
            for index in piece {
                self.add_details(page, index % ROW_WORDS, [0, term_of(index).0]);
            }
        }
    }

    #[inline(always)]
    pub fn keep_in(&mut self, cache: Residence, index: usize) {
        let page = self.open(index / ROW_WORDS);
        self.pages[page].states[index % ROW_WORDS] |= cache as u8;
        self.has_residents = true;
    }

    pub fn is_in(&self, cache: Residence, index: usize) -> bool {
        let page = self.content(index / ROW_WORDS).page();
        page.is_some_and(|it| self.pages[it].states[index % ROW_WORDS] & cache as u8 != 0)
    }

    pub fn write_back(&mut self, cache: Residence) {
        self.change_residents(cache, |state, _| *state &= !(cache as u8));
    }

    /// Loses whatever never left a cache.
    pub fn drop_cached(&mut self, cache: Residence) {
        self.change_residents(cache, |state, word| {
            *state = UNDEFINED;
            *word = 0;
        });
    }

    fn change_residents(&mut self, cache: Residence, change: impl Fn(&mut u8, &mut u32)) {
        if !self.has_residents {
            return;
        }
        let mut left = 0;
        for page in &mut self.pages {
            if page.any_state() & cache as u8 != 0 {
                for (state, word) in page.states.iter_mut().zip(&mut page.words) {
                    if *state & cache as u8 != 0 {
                        change(state, word);
                    }
                }
            }
            left |= page.any_state() & !STATE;
        }
        self.has_residents = left != 0;
    }
}

#[cfg(test)]
mod tests;
