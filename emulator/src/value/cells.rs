//! Many words, packed so that plain ones can be copied and compared in bulk.

use std::ops::Range;

use super::domain::{Term, ask};
use super::tracked::Value;
use crate::vocabulary::Input;

/// The words of a register file or a stretch of memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    /// May be longer than `states`, so that a reset need not clear it.
    words: Vec<u32>,
    /// One of the three states below, and a [`Residence`].
    states: Vec<u8>,
    /// The undefined bits and the term of each detailed word. Empty until there is one.
    details: Vec<(u32, Term)>,
}

const UNDEFINED: u8 = 0;
const PLAIN: u8 = 1;
const DETAILED: u8 = 2;
const STATE: u8 = 3;

/// A cache that has the only copy of a word.
#[derive(Clone, Copy)]
pub(crate) enum Residence {
    VectorCache = 0x10,
    ScalarCache = 0x20,
}

impl std::hash::Hash for Cells {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.states.hash(hasher);
        // What an undefined word once held must not count, nor the old details of a plain one.
        let mut first = 0;
        while let Some(&state) = self.states.get(first) {
            let run = first..first + run_length(&self.states[first..]);
            first = run.end;
            match state & STATE {
                PLAIN => self.words[run].hash(hasher),
                DETAILED => (&self.words[run.clone()], &self.details[run]).hash(hasher),
                _ => {}
            }
        }
    }
}

/// How many states at the start equal the first.
fn run_length(states: &[u8]) -> usize {
    const CHUNK: usize = 32;
    let (chunks, same) = (states.as_chunks::<CHUNK>().0, [states[0]; CHUNK]);
    let whole = CHUNK * chunks.iter().take_while(|&&chunk| chunk == same).count();
    whole
        + states[whole..]
            .iter()
            .take_while(|&&it| it == same[0])
            .count()
}

impl Cells {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Makes it `length` undefined words.
    pub fn reset(&mut self, length: usize) {
        self.states.clear();
        self.details.clear();
        self.resize(length);
    }

    /// Words that are added are undefined.
    pub fn resize(&mut self, length: usize) {
        self.states.resize(length, UNDEFINED);
        if length > self.words.len() {
            self.words.resize(length, 0);
        }
    }

    /// What lies beyond the end is undefined.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        match self
            .states
            .get(index)
            .map_or(UNDEFINED, |state| state & STATE)
        {
            PLAIN => self.words[index].into(),
            DETAILED => {
                let (undefined, term) = self.details[index];
                Value::from_parts(self.words[index].into(), undefined.into(), term)
            }
            _ => Value::UNDEFINED,
        }
    }

    /// `value` must have 32 bits.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: Value) {
        self.words[index] = value.sample() as u32;
        self.states[index] = if value.is_plain() {
            PLAIN
        } else if value.undefined() as u32 == u32::MAX {
            UNDEFINED
        } else {
            self.details_mut()[index] = (value.undefined() as u32, value.term());
            DETAILED
        };
    }

    fn details_mut(&mut self) -> &mut [(u32, Term)] {
        if self.details.len() < self.len() {
            self.details.resize(self.len(), (0, Term::NONE));
        }
        &mut self.details
    }

    /// The words from `index` on, if all are plain.
    #[inline(always)]
    pub fn plain(&self, index: usize, count: usize) -> Option<&[u32]> {
        let states = self.states.get(index..index + count)?;
        let strays = states.iter().fold(0, |bits, state| bits | state ^ PLAIN);
        (strays == 0).then(|| &self.words[index..index + count])
    }

    #[inline(always)]
    pub fn plain_row<const N: usize>(&self, index: usize) -> Option<&[u32; N]> {
        let states: &[u8; N] = self.states.get(index..index + N)?.first_chunk()?;
        let words = self.words.get(index..index + N)?.first_chunk();
        words.filter(|_| *states == [PLAIN; N])
    }

    /// `None`, with nothing changed, if the row does not fit.
    #[inline(always)]
    pub fn set_row<const N: usize>(&mut self, index: usize, row: &[u32; N]) -> Option<()> {
        let states: &mut [u8; N] = self.states.get_mut(index..index + N)?.first_chunk_mut()?;
        *self.words.get_mut(index..index + N)?.first_chunk_mut()? = *row;
        *states = [PLAIN; N];
        Some(())
    }

    /// Makes the words from `index` on plain, for the caller to fill.
    #[inline(always)]
    pub fn plain_mut(&mut self, index: usize, count: usize) -> &mut [u32] {
        self.states[index..index + count].fill(PLAIN);
        &mut self.words[index..index + count]
    }

    /// Makes plain words the inputs from `first` on.
    pub fn declare_inputs(&mut self, range: Range<usize>, first: Input) {
        let Some(term) = ask(|domain| domain.inputs(first, &self.words[range.clone()])) else {
            return;
        };
        self.states[range.clone()].fill(DETAILED);
        for (detail, number) in self.details_mut()[range].iter_mut().zip(term.0..) {
            *detail = (0, Term(number));
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        let (to, words) = (index..index + count, &source.words[from..from + count]);
        let own = self.words[to.clone()].iter_mut().zip(&mut self.states[to]);
        let new = words.iter().zip(&source.states[from..from + count]);
        for ((word, state), (new_word, new_state)) in own.zip(new) {
            (*word, *state) = (*new_word, new_state & STATE);
        }
        if let Some(details) = source.details.get(from..).filter(|it| !it.is_empty()) {
            let count = count.min(details.len());
            self.details_mut()[index..index + count].copy_from_slice(&details[..count]);
        }
    }

    pub fn copy_within(&mut self, index: usize, from: usize, count: usize) {
        self.words.copy_within(from..from + count, index);
        self.states.copy_within(from..from + count, index);
        if !self.details.is_empty() {
            self.details_mut().copy_within(from..from + count, index);
        }
    }

    /// Whether the words from `index` on are, for all inputs, those of `other` from `from` on.
    /// It may say no though they are.
    pub fn is_copy_of(&self, index: usize, other: &Cells, from: usize, count: usize) -> bool {
        let (own, others) = (index..index + count, from..from + count);
        self.states.get(own.clone()) == Some(&other.states[others.clone()])
            && self.words[own.clone()] == other.words[others.clone()]
            && (other.details.is_empty()
                || own
                    .zip(others)
                    .all(|(at, to)| self.get(at) == other.get(to)))
    }

    pub fn keep_in(&mut self, cache: Residence, index: usize) {
        self.states[index] |= cache as u8;
    }

    pub fn is_in(&self, cache: Residence, index: usize) -> bool {
        self.states[index] & cache as u8 != 0
    }

    pub fn write_back(&mut self, cache: Residence) {
        self.states
            .iter_mut()
            .for_each(|state| *state &= !(cache as u8));
    }

    /// Loses whatever never left a cache.
    pub fn drop_cached(&mut self, cache: Residence) {
        for state in &mut self.states {
            *state = if *state & cache as u8 != 0 {
                UNDEFINED
            } else {
                *state
            };
        }
    }
}
