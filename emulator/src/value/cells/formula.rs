//! Words that follow from their position, and so need not be written out.

use multiversion::multiversion;

use super::row::{ROW_WORDS, Row};

/// Odd, so that multiplying by it can be undone.
pub(crate) const GOLDEN: u32 = 0x9E37_79B1;
pub(crate) const GOLDEN_INVERSE: u32 = 0x0E8B_2F51;

/// Numbers an even step apart, modulo 2^32, and perhaps each scrambled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub first: u32,
    pub step: u32,
    pub is_scrambled: bool,
}

impl Formula {
    #[inline(always)]
    pub const fn even(first: u32, step: u32) -> Formula {
        Formula {
            first,
            step,
            is_scrambled: false,
        }
    }

    /// The formula of some words, if they go up or down evenly.
    #[inline(always)]
    pub fn of(words: &[u32]) -> Option<Formula> {
        let first = *words.first()?;
        let step = words.get(1).map_or(0, |second| second.wrapping_sub(first));
        let formula = Formula::even(first, step);
        if formula.word(words.len() - 1) != words[words.len() - 1] {
            return None;
        }
        let mut wrong = 0;
        for at in 1..words.len() {
            wrong |= words[at].wrapping_sub(words[at - 1]) ^ step;
        }
        (wrong == 0).then_some(formula)
    }

    /// A run of bits outside which `count` even words are all alike. `None` if they wrap round.
    #[inline(always)]
    pub fn varying_bits(self, count: usize) -> Option<u32> {
        let distance = i64::from(self.step as i32) * (count as i64 - 1);
        let last = u32::try_from(i64::from(self.first) + distance).ok()?;
        let up_to_highest = u32::MAX.unbounded_shr((self.first ^ last).leading_zeros());
        Some(up_to_highest & u32::MAX.unbounded_shl(self.step.trailing_zeros()))
    }

    /// The same words without the first `count`.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Formula {
        Formula {
            first: self
                .first
                .wrapping_add(self.step.wrapping_mul(count as u32)),
            ..self
        }
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> u32 {
        let number = self.skip(index).first;
        if self.is_scrambled {
            scramble(number)
        } else {
            number
        }
    }

    #[inline(always)]
    pub fn row(self) -> Row {
        if self.is_scrambled {
            return scrambled_row(self.first, self.step);
        }
        // In fours, it needs no multiplication that an older host lacks.
        let mut four = [0, 1, 2, 3].map(|lane| self.skip(lane).first);
        let mut row = [0; ROW_WORDS];
        for words in row.as_chunks_mut().0 {
            *words = four;
            four = four.map(|word| word.wrapping_add(self.step.wrapping_mul(4)));
        }
        row
    }

    #[inline(always)]
    pub fn write(self, words: &mut [u32]) {
        if self.is_scrambled {
            return write_scrambled(words, self.first, self.step);
        }
        let mut number = self.first;
        for word in words {
            *word = number;
            number = number.wrapping_add(self.step);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn write_scrambled(words: &mut [u32], mut number: u32, step: u32) {
    for word in words {
        *word = scramble(number);
        number = number.wrapping_add(step);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn scrambled_row(first: u32, step: u32) -> Row {
    let mut row = [0; ROW_WORDS];
    for (word, lane) in row.iter_mut().zip(0..) {
        *word = scramble(first.wrapping_add(step.wrapping_mul(lane)));
    }
    row
}

#[inline(always)]
fn scramble(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(GOLDEN);
    word ^ word >> 16
}

pub(crate) fn unscramble(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(GOLDEN_INVERSE);
    word ^ word >> 16
}
