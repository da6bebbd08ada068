//! Many words, kept by the row so that they can be copied and compared in bulk.
//!
//! A handler mostly moves whole rows that it never looks into. Such a row stays the
//! [`Formula`] that it was drawn from, and gets a [`Page`] only when a part of it is written.

mod compare;
mod copy;
mod formula;

use std::hash::{Hash, Hasher};
use std::ops::Range;

pub(crate) use copy::Transposition;
pub(crate) use formula::{Formula, GOLDEN, GOLDEN_INVERSE, unscramble};

use crate::value::domain::{Term, ask};
use crate::value::tracked::Value;
use crate::vocabulary::Input;

/// A VGPR of a wave32, or half of one of a wave64.
pub(crate) type Row = [u32; ROW_WORDS];
pub(crate) const ROW_WORDS: usize = 32;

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

/// What a row holds. It is no enum so that it has no padding, and is moved and compared as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
struct Content {
    form: Form,
    /// The formula's, or the number of the page.
    first: u32,
    step: u32,
    /// If a formula's words are inputs, the term of the first. The others are numbered on.
    term: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
enum Form {
    Undefined,
    Even,
    Scrambled,
    Page,
}

/// A row that is written out. An undefined word is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Page {
    words: Row,
    /// One of the three states below, and a [`Residence`].
    states: [u8; ROW_WORDS],
}

/// The undefined bits and the term of each detailed word of a page.
type Details = [[u32; 2]; ROW_WORDS];

const UNDEFINED: u8 = 0;
const PLAIN: u8 = 1;
const DETAILED: u8 = 2;
const STATE: u8 = 3;
/// `rows` grows by this many at a time.
const GROWTH_ROWS: usize = 64;

/// A cache that has the only copy of a word.
#[derive(Clone, Copy)]
pub(crate) enum Residence {
    VectorCache = 0x10,
    ScalarCache = 0x20,
}

impl Content {
    const UNDEFINED: Content = Content {
        form: Form::Undefined,
        first: 0,
        step: 0,
        term: Term::NONE,
    };

    #[inline(always)]
    fn of(formula: Formula) -> Content {
        Content {
            form: match formula.is_scrambled {
                true => Form::Scrambled,
                false => Form::Even,
            },
            first: formula.first,
            step: formula.step,
            term: Term::NONE,
        }
    }

    /// That of an undefined row gives zeros.
    #[inline(always)]
    fn formula(self) -> Formula {
        Formula {
            first: self.first,
            step: self.step,
            is_scrambled: self.form == Form::Scrambled,
        }
    }

    /// That of each word, unless it is a page.
    #[inline(always)]
    fn state(self) -> u8 {
        match self.form {
            Form::Undefined => UNDEFINED,
            _ if self.term == Term::NONE => PLAIN,
            _ => DETAILED,
        }
    }

    #[inline(always)]
    fn term_at(self, lane: usize) -> Term {
        match self.term {
            Term::NONE => Term::NONE,
            first => Term(first.0.wrapping_add(lane as u32)),
        }
    }
}

impl Page {
    const UNDEFINED: Page = Page {
        words: [0; ROW_WORDS],
        states: [UNDEFINED; ROW_WORDS],
    };

    #[inline(always)]
    fn of(content: Content) -> Page {
        let mut page = Page {
            words: [0; ROW_WORDS],
            states: [content.state(); ROW_WORDS],
        };
        content.formula().write(&mut page.words);
        page
    }

    #[inline(always)]
    fn has_details(&self) -> bool {
        self.states.iter().fold(0, |bits, state| bits | state) & DETAILED != 0
    }
}

#[inline(always)]
fn are_plain(states: &[u8]) -> bool {
    states
        .iter()
        .fold(0, |bits, state| bits | state & STATE ^ PLAIN)
        == 0
}

/// Cuts a range of words where rows end.
#[inline(always)]
fn pieces(mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = range.end.min((range.start / ROW_WORDS + 1) * ROW_WORDS);
        let start = std::mem::replace(&mut range.start, end);
        (start < end).then_some(start..end)
    })
}

/// Equal digests mean equal words. The same words as a formula and as a page have different ones.
impl Hash for Cells {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.length.hash(hasher);
        for (row, content) in self.rows.iter().enumerate() {
            if content.form == Form::Undefined {
                continue;
            }
            let row = row as u32;
            if content.form != Form::Page {
                let Content {
                    form,
                    first,
                    step,
                    term,
                } = *content;
                [row, form as u32, first, step, term.0].hash(hasher);
                continue;
            }
            let page = &self.pages[content.first as usize];
            if page.states == Page::UNDEFINED.states {
                continue;
            }
            [row].hash(hasher);
            page.hash(hasher);
            if page.has_details() {
                self.details_of(row as usize).as_flattened().hash(hasher);
            }
        }
        [0_u32; 0].hash(hasher);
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
        self.has_residents = false;
    }

    /// Words that are added are undefined.
    pub fn resize(&mut self, length: usize) {
        let rows = length.div_ceil(ROW_WORDS);
        if rows <= self.rows.len() {
            for index in length..self.length.min(rows * ROW_WORDS) {
                self.set(index, Value::UNDEFINED);
            }
        }
        self.rows.truncate(rows);
        self.length = length;
    }

    #[inline(always)]
    fn content(&self, row: usize) -> Content {
        self.rows.get(row).copied().unwrap_or(Content::UNDEFINED)
    }

    #[inline(always)]
    fn content_mut(&mut self, row: usize) -> &mut Content {
        if row >= self.rows.len() {
            return self.grow(row);
        }
        &mut self.rows[row]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, row: usize) -> &mut Content {
        let wanted = (row + 1).next_multiple_of(GROWTH_ROWS);
        let most = self.length.div_ceil(ROW_WORDS);
        self.rows.resize(wanted.min(most), Content::UNDEFINED);
        &mut self.rows[row]
    }

    /// A row as a page. One that has none is written out in `spare`.
    #[inline(always)]
    fn page<'a>(&'a self, row: usize, spare: &'a mut Option<Page>) -> &'a Page {
        let content = self.content(row);
        match content.form {
            Form::Page => &self.pages[content.first as usize],
            Form::Undefined => &Page::UNDEFINED,
            _ => spare.insert(Page::of(content)),
        }
    }

    /// Those of words that are not detailed are zero.
    fn details_of(&self, row: usize) -> Details {
        let content = self.content(row);
        if content.form != Form::Page {
            return std::array::from_fn(|lane| [0, content.term_at(lane).0]);
        }
        let states = &self.pages[content.first as usize].states;
        let Some(details) = self.details.get(content.first as usize) else {
            return Details::default();
        };
        std::array::from_fn(|lane| match states[lane] & DETAILED {
            0 => [0; 2],
            _ => details[lane],
        })
    }

    fn details_mut(&mut self, page: usize) -> &mut Details {
        if page >= self.details.len() {
            self.details.resize(page + 1, Details::default());
        }
        &mut self.details[page]
    }

    /// Gives a row a page, for the caller to overwrite, and returns its number.
    #[inline(always)]
    fn blank_page(&mut self, row: usize) -> usize {
        let page = match self.page_of.get(row) {
            Some(&Some(page)) => page,
            _ => self.add_page(row),
        };
        *self.content_mut(row) = Content {
            form: Form::Page,
            first: page,
            ..Content::UNDEFINED
        };
        page as usize
    }

    #[inline(never)]
    fn add_page(&mut self, row: usize) -> u32 {
        if row >= self.page_of.len() {
            self.page_of.resize(row + GROWTH_ROWS, None);
        }
        self.pages.push(Page::UNDEFINED);
        *self.page_of[row].insert(self.pages.len() as u32 - 1)
    }

    /// The number of the page that has a row's words, for a change to some of them.
    #[inline(always)]
    fn open(&mut self, row: usize) -> usize {
        match self.rows.get(row) {
            Some(content) if content.form == Form::Page => content.first as usize,
            _ => self.write_out(row),
        }
    }

    #[inline(never)]
    fn write_out(&mut self, row: usize) -> usize {
        let content = self.content(row);
        let details = (content.term != Term::NONE).then(|| Box::new(self.details_of(row)));
        let page = self.blank_page(row);
        self.pages[page] = Page::of(content);
        if let Some(details) = details {
            *self.details_mut(page) = *details;
        }
        page
    }

    /// What lies beyond the end is undefined.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        let content = self.content(index / ROW_WORDS);
        let lane = index % ROW_WORDS;
        match content.form {
            Form::Undefined => Value::UNDEFINED,
            Form::Page => self.get_from_page(content.first as usize, lane),
            _ => Value::from_parts(
                content.formula().word(lane).into(),
                0,
                content.term_at(lane),
            ),
        }
    }

    #[inline(always)]
    fn get_from_page(&self, number: usize, lane: usize) -> Value {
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

    /// The formula of whole rows from `index` on, if they are known to be plain and to go up or
    /// down evenly.
    #[inline(always)]
    pub fn even_rows(&self, index: usize, rows: usize) -> Option<Formula> {
        let row = index / ROW_WORDS;
        let content = *self.rows.get(row)?;
        let formula = Formula::even(content.first, content.step);
        let is_even = content.form == Form::Even && content.term == Term::NONE;
        let goes_on = || self.content(row + 1) == Content::of(formula.skip(ROW_WORDS));
        (is_even && index.is_multiple_of(ROW_WORDS) && (rows == 1 || goes_on())).then_some(formula)
    }

    #[inline(always)]
    pub fn require_plain_row(&self, index: usize) -> Option<()> {
        let content = self.content(index / ROW_WORDS);
        let is_plain = match content.form {
            Form::Page => self.pages[content.first as usize].states == [PLAIN; ROW_WORDS],
            _ => content.state() == PLAIN,
        };
        is_plain.then_some(())
    }

    /// The row at `index`, if it is plain. One that has no page is written out in `spare`.
    #[inline(always)]
    pub fn plain_row<'a>(&'a self, index: usize, spare: &'a mut Option<Row>) -> Option<&'a Row> {
        let content = self.content(index / ROW_WORDS);
        if content.form == Form::Page {
            let page = &self.pages[content.first as usize];
            return (page.states == [PLAIN; ROW_WORDS]).then_some(&page.words);
        }
        if content.state() != PLAIN {
            return None;
        }
        let row = spare.insert([0; ROW_WORDS]);
        content.formula().write(row);
        Some(row)
    }

    /// Fills `words` with those from `index` on. `None` unless all are plain.
    #[inline]
    pub fn read_plain(&self, index: usize, words: &mut [u32]) -> Option<()> {
        for piece in pieces(index..index + words.len()) {
            let content = self.content(piece.start / ROW_WORDS);
            let words = &mut words[piece.start - index..piece.end - index];
            let lanes = piece.start % ROW_WORDS..piece.start % ROW_WORDS + words.len();
            if content.form == Form::Page {
                let page = &self.pages[content.first as usize];
                let is_plain =
                    page.states == [PLAIN; ROW_WORDS] || are_plain(&page.states[lanes.clone()]);
                is_plain.then(|| words.copy_from_slice(&page.words[lanes]))?;
            } else {
                let formula = content.formula().skip(lanes.start);
                (content.state() == PLAIN).then(|| formula.write(words))?;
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
        *self.content_mut(index / ROW_WORDS) = Content::of(formula);
    }

    #[inline(always)]
    fn set_page(&mut self, row: usize, words: &Row) {
        let page = self.blank_page(row);
        self.pages[page] = Page {
            words: *words,
            states: [PLAIN; ROW_WORDS],
        };
    }

    /// Makes the words from `index` on plain.
    #[inline(always)]
    pub fn set_words(&mut self, index: usize, words: &[u32]) {
        let lane = index % ROW_WORDS;
        if (1..ROW_WORDS).contains(&words.len()) && lane + words.len() <= ROW_WORDS {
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
        let lanes = index % ROW_WORDS..index % ROW_WORDS + words.len();
        page.words[lanes.clone()].copy_from_slice(words);
        page.states[lanes].fill(PLAIN);
    }

    /// Makes the words of `range` those of a formula.
    pub fn fill(&mut self, range: Range<usize>, formula: Formula) {
        let rows = range.start.div_ceil(ROW_WORDS)..range.end / ROW_WORDS;
        let whole = match rows.is_empty() {
            true => range.end..range.end,
            false => rows.start * ROW_WORDS..rows.end * ROW_WORDS,
        };
        for edge in [range.start..whole.start, whole.end..range.end] {
            if !edge.is_empty() {
                let words = &mut [0; 2 * ROW_WORDS][..edge.len()];
                formula.skip(edge.start - range.start).write(words);
                self.set_pieces(edge.start, words);
            }
        }
        if !rows.is_empty() {
            self.content_mut(rows.end - 1);
            let mut content = Content::of(formula.skip(whole.start - range.start));
            for row in &mut self.rows[rows] {
                *row = content;
                content.first = content.formula().skip(ROW_WORDS).first;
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
        let term_of = |index: usize| term.0.wrapping_add((index - range.start) as u32);
        for piece in pieces(range.clone()) {
            let row = piece.start / ROW_WORDS;
            if piece.len() == ROW_WORDS && self.rows[row].form != Form::Page {
                self.rows[row].term = Term(term_of(piece.start));
                continue;
            }
            let page = self.open(row);
            for index in piece {
                self.add_details(page, index % ROW_WORDS, [0, term_of(index)]);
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
        let content = self.content(index / ROW_WORDS);
        content.form == Form::Page
            && self.pages[content.first as usize].states[index % ROW_WORDS] & cache as u8 != 0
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
            let all = |page: &Page| page.states.iter().fold(0, |bits, state| bits | state);
            if all(page) & cache as u8 != 0 {
                for (state, word) in page.states.iter_mut().zip(&mut page.words) {
                    if *state & cache as u8 != 0 {
                        change(state, word);
                    }
                }
            }
            left |= all(page) & !STATE;
        }
        self.has_residents = left != 0;
    }
}

#[cfg(test)]
mod tests;
