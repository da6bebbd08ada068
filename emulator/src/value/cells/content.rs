//! What one row holds: a formula, or the number of a page on which it is written out.

use super::formula::Formula;
use super::row::{ROW_WORDS, Row};
use crate::value::domain::Term;
use crate::value::tracked::Value;

/// It is no enum so that it has no padding, and is moved and compared in one piece.
#[derive(Clone, Copy, Debug, Eq)]
#[repr(C)]
pub(super) struct Content {
    /// The formula's, or the number of the page.
    first: u32,
    step: u32,
    /// If a formula's words are inputs, the term of the first.
    term: Term,
    form: Form,
    /// The words that the formula gives. The others are undefined.
    lanes: u8,
    /// From one word's term to the next.
    term_step: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Form {
    Even,
    Scrambled,
    Page,
}

/// A row that is written out. An undefined word is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Page {
    pub words: Row,
    /// One of the three states below, and a [`Residence`](super::Residence).
    pub states: [u8; ROW_WORDS],
}

/// The undefined bits and the term of each detailed word of a page.
pub(super) type Details = [[u32; 2]; ROW_WORDS];

pub(super) const UNDEFINED: u8 = 0;
pub(super) const PLAIN: u8 = 1;
pub(super) const DETAILED: u8 = 2;
pub(super) const STATE: u8 = 3;

impl PartialEq for Content {
    #[inline(always)]
    fn eq(&self, other: &Content) -> bool {
        self.words() == other.words()
    }
}

impl Content {
    pub const UNDEFINED: Content = Content::of(Formula::even(0, 0)).cut(0);

    #[inline(always)]
    pub const fn of(formula: Formula) -> Content {
        Content {
            first: formula.first,
            step: formula.step,
            term: Term::NONE,
            form: match formula.is_scrambled {
                true => Form::Scrambled,
                false => Form::Even,
            },
            lanes: ROW_WORDS as u8,
            term_step: 0,
        }
    }

    #[inline(always)]
    pub fn on_page(number: u32) -> Content {
        Content {
            first: number,
            form: Form::Page,
            ..Content::UNDEFINED
        }
    }

    /// The same words, as the inputs from `first` on.
    pub fn as_inputs(self, first: Term) -> Content {
        Content {
            term: first,
            term_step: 1,
            ..self
        }
    }

    /// The first `lanes` words, and no others.
    #[inline(always)]
    pub const fn cut(self, lanes: usize) -> Content {
        Content {
            lanes: lanes as u8,
            ..self
        }
    }

    /// A whole row of the same formula, from `count` words further on. It may wrap round.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Content {
        Content {
            first: self.formula().skip(count).first,
            term: self.term_at(count),
            ..self.cut(ROW_WORDS)
        }
    }

    /// Whether it gives a whole row, and `next` has the words that the same formula gives after.
    #[inline(always)]
    pub fn goes_on_in(&self, next: &Content) -> bool {
        self.lanes() == ROW_WORDS
            && next.first == self.formula().skip(ROW_WORDS).first
            && next.step == self.step
            && next.form == self.form
            && next.term_step == self.term_step
            && next.term == self.term_at(ROW_WORDS)
    }

    /// Every `distance`th word of the formula.
    #[inline(always)]
    pub fn thinned(self, distance: usize) -> Option<Content> {
        Some(Content {
            step: self.step.wrapping_mul(distance as u32),
            term_step: self.term_step.checked_mul(distance as u16)?,
            ..self
        })
    }

    /// The formula that starts with the first words of two rows.
    #[inline(always)]
    pub fn leading_to(self, second: Content) -> Content {
        Content {
            step: second.first.wrapping_sub(self.first),
            term_step: second.term.0.wrapping_sub(self.term.0) as u16,
            ..self
        }
    }

    #[inline(always)]
    pub fn page(self) -> Option<usize> {
        (self.form == Form::Page).then_some(self.first as usize)
    }

    /// How many words come from the formula. A page has none that do.
    #[inline(always)]
    pub fn lanes(self) -> usize {
        self.lanes.into()
    }

    #[inline(always)]
    pub fn formula(self) -> Formula {
        Formula {
            first: self.first,
            step: self.step,
            is_scrambled: self.form == Form::Scrambled,
        }
    }

    /// That of the words that come from the formula.
    #[inline(always)]
    pub fn state(self) -> u8 {
        match self.term {
            Term::NONE => PLAIN,
            _ => DETAILED,
        }
    }

    /// Whether the formula gives the whole row, for all inputs.
    #[inline(always)]
    pub fn is_plain_formula(self) -> bool {
        self.lanes() == ROW_WORDS && self.term == Term::NONE
    }

    #[inline(always)]
    pub fn term_at(self, lane: usize) -> Term {
        let distance = u32::from(self.term_step).wrapping_mul(lane as u32);
        Term(self.term.0.wrapping_add(distance))
    }

    /// A word of a row that has no page.
    #[inline(always)]
    pub fn value(self, lane: usize) -> Value {
        match lane < self.lanes() {
            true => Value::from_parts(self.formula().word(lane).into(), 0, self.term_at(lane)),
            false => Value::UNDEFINED,
        }
    }

    /// The details of a row that has no page.
    pub fn details(self) -> Details {
        let mut details = Details::default();
        for (lane, detail) in details.iter_mut().enumerate().take(self.lanes()) {
            detail[1] = self.term_at(lane).0;
        }
        details
    }

    /// All that there is to it, as it lies in memory.
    #[inline(always)]
    pub fn words(self) -> [u32; 4] {
        let rest = u32::from(self.term_step) << 16 | u32::from(self.lanes) << 8 | self.form as u32;
        [self.first, self.step, self.term.0, rest]
    }
}

impl Page {
    pub const UNDEFINED: Page = Page {
        words: [0; ROW_WORDS],
        states: [UNDEFINED; ROW_WORDS],
    };

    #[inline(always)]
    pub fn plain(words: Row) -> Page {
        Page {
            words,
            states: [PLAIN; ROW_WORDS],
        }
    }

    /// Writes out a row that has no page.
    #[inline(always)]
    pub fn of(content: Content) -> Page {
        if content.lanes() == 0 {
            return Page::UNDEFINED;
        }
        let mut page = Page {
            words: content.formula().row(),
            states: [content.state(); ROW_WORDS],
        };
        if content.lanes() < ROW_WORDS {
            page.words[content.lanes()..].fill(0);
            page.states[content.lanes()..].fill(UNDEFINED);
        }
        page
    }

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.states == [PLAIN; ROW_WORDS]
    }

    /// The bits that any of its states has.
    #[inline(always)]
    pub fn any_state(&self) -> u8 {
        self.states.iter().fold(0, |bits, state| bits | state)
    }

    #[inline(always)]
    pub fn has_details(&self) -> bool {
        self.any_state() & DETAILED != 0
    }
}
