//! Many words, packed so that they can be copied and compared in bulk.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::Xxh3Default;

use crate::value::domain::{Term, ask};
use crate::value::tracked::Value;
use crate::vocabulary::Input;

/// A VGPR of a wave32, or half of one of a wave64.
pub(crate) type Row = [u32; ROW_WORDS];
pub(crate) const ROW_WORDS: usize = 32;

/// The words of a register file or a stretch of memory.
#[derive(Debug, Default)]
pub(crate) struct Cells {
    length: usize,
    /// At least as long as `states`. It keeps its length, so that a reset need not clear it.
    words: Vec<u32>,
    /// One of the three states below, and a [`Residence`]. Words beyond its end are undefined, so
    /// memory that is never written costs nothing.
    states: Vec<u8>,
    /// The undefined bits and the term of each detailed word. It reaches at least to the last.
    details: Vec<[u32; 2]>,
    /// False only if no word is detailed, or in a cache.
    has_details: bool,
    has_residents: bool,
    digest: Digest,
}

/// A copy leaves out what earlier runs have left beyond the end.
impl Clone for Cells {
    fn clone(&self) -> Cells {
        let used = self.states.len();
        let detailed = match self.has_details {
            true => used.min(self.details.len()),
            false => 0,
        };
        Cells {
            words: self.words[..used].to_vec(),
            states: self.states.clone(),
            details: self.details[..detailed].to_vec(),
            digest: self.digest.clone(),
            ..*self
        }
    }
}

const UNDEFINED: u8 = 0;
const PLAIN: u8 = 1;
const DETAILED: u8 = 2;
const STATE: u8 = 3;
/// `states` grows by this many words at a time.
const GROWTH_WORDS: usize = 512;

/// A cache that has the only copy of a word.
#[derive(Clone, Copy)]
pub(crate) enum Residence {
    VectorCache = 0x10,
    ScalarCache = 0x20,
}

/// The hash of the contents, or 0 if they have changed since it was last asked for.
#[derive(Debug, Default)]
struct Digest(AtomicU64);

impl Clone for Digest {
    fn clone(&self) -> Digest {
        Digest(self.0.load(Ordering::Relaxed).into())
    }
}

impl Hash for Cells {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let digest = &self.digest.0;
        if digest.load(Ordering::Relaxed) == 0 {
            digest.store(self.fresh_digest(), Ordering::Relaxed);
        }
        hasher.write_u64(digest.load(Ordering::Relaxed));
    }
}

/// How many states at the start equal the first.
fn run_length(states: &[u8]) -> usize {
    let same = [states[0]; ROW_WORDS];
    let rows = states.as_chunks::<ROW_WORDS>().0;
    let whole = ROW_WORDS * rows.iter().take_while(|&&row| row == same).count();
    let rest = states[whole..].iter().take_while(|&&it| it == same[0]);
    whole + rest.count()
}

#[inline(always)]
fn are_plain(states: &[u8]) -> bool {
    states.iter().fold(0, |bits, state| bits | state ^ PLAIN) == 0
}

impl Cells {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    /// What an undefined word once held must not count, nor the old details of a plain one.
    fn fresh_digest(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        self.length.hash(&mut hasher);
        let mut first = 0;
        while let Some(&state) = self.states.get(first) {
            let run = first..first + run_length(&self.states[first..]);
            first = run.end;
            if state != UNDEFINED {
                (run.start, run.len(), state).hash(&mut hasher);
            }
            if state & STATE != UNDEFINED {
                self.words[run.clone()].hash(&mut hasher);
            }
            if state & STATE == DETAILED {
                self.details[run].as_flattened().hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// Makes it `length` undefined words.
    pub fn reset(&mut self, length: usize) {
        self.states.clear();
        self.has_details = false;
        self.has_residents = false;
        self.resize(length);
    }

    /// Words that are added are undefined.
    pub fn resize(&mut self, length: usize) {
        *self.digest.0.get_mut() = 0;
        self.length = length;
        self.states.truncate(length);
    }

    /// Must come before any change to the words up to `end`.
    #[inline(always)]
    fn open(&mut self, end: usize) {
        *self.digest.0.get_mut() = 0;
        if end > self.states.len() {
            self.grow(end);
        }
    }

    #[cold]
    fn grow(&mut self, end: usize) {
        let end = end.next_multiple_of(GROWTH_WORDS).min(self.length);
        self.extend(end, UNDEFINED);
    }

    fn extend(&mut self, end: usize, state: u8) {
        // For a longer fill, the C library uses an instruction that is slow to start.
        const STEP: usize = 2048;
        while self.states.len() < end {
            self.states.resize(end.min(self.states.len() + STEP), state);
        }
        if self.words.len() < end {
            self.words.resize(end, 0);
        }
    }

    fn details_mut(&mut self, range: Range<usize>) -> &mut [[u32; 2]] {
        self.has_details = true;
        if self.details.len() < range.end {
            self.details.resize(self.states.len(), [0; 2]);
        }
        &mut self.details[range]
    }

    fn has_details_in(&self, range: Range<usize>) -> bool {
        let end = range.end.min(self.states.len()).min(self.details.len());
        let states = self.states.get(range.start..end).unwrap_or_default();
        self.has_details && states.iter().fold(0, |bits, state| bits | state) & DETAILED != 0
    }

    /// What lies beyond the end is undefined.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        match self.states.get(index).map_or(UNDEFINED, |it| it & STATE) {
            PLAIN => self.words[index].into(),
            DETAILED => {
                let [undefined, term] = self.details[index];
                Value::from_parts(self.words[index].into(), undefined.into(), Term(term))
            }
            _ => Value::UNDEFINED,
        }
    }

    /// `value` must have 32 bits.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: Value) {
        if !value.is_plain() {
            let details = [value.undefined() as u32, value.term().0];
            return self.set_doubtful(index, value.sample() as u32, details);
        }
        self.open(index + 1);
        self.words[index] = value.sample() as u32;
        self.states[index] = PLAIN;
    }

    #[inline(never)]
    fn set_doubtful(&mut self, index: usize, word: u32, details: [u32; 2]) {
        self.open(index + 1);
        self.words[index] = word;
        self.states[index] = if details[0] == u32::MAX {
            UNDEFINED
        } else {
            self.details_mut(index..index + 1)[0] = details;
            DETAILED
        };
    }

    /// The words from `index` on, if all are plain.
    #[inline(always)]
    pub fn plain(&self, index: usize, count: usize) -> Option<&[u32]> {
        let range = index..index + count;
        are_plain(self.states.get(range.clone())?).then(|| &self.words[range])
    }

    #[inline(always)]
    pub fn plain_row(&self, index: usize) -> Option<&Row> {
        let range = index..index + ROW_WORDS;
        let states: &[u8; ROW_WORDS] = self.states.get(range.clone())?.first_chunk()?;
        let row = self.words.get(range)?.first_chunk();
        row.filter(|_| *states == [PLAIN; ROW_WORDS])
    }

    #[inline(always)]
    pub fn set_words<const N: usize>(&mut self, index: usize, words: &[u32; N]) {
        let range = index..index + N;
        self.open(range.end);
        self.states[range.clone()].fill(PLAIN);
        self.words[range].copy_from_slice(words);
    }

    /// Makes the words from `index` on plain, for the caller to fill.
    pub fn plain_mut(&mut self, index: usize, count: usize) -> &mut [u32] {
        let end = index + count;
        self.open(index);
        let known = end.min(self.states.len());
        self.states[index..known].fill(PLAIN);
        assert!(end <= self.length);
        self.extend(end, PLAIN);
        &mut self.words[index..end]
    }

    /// Makes plain words the inputs from `first` on.
    pub fn declare_inputs(&mut self, range: Range<usize>, first: Input) {
        let Some(term) = ask(|domain| domain.inputs(first, &self.words[range.clone()])) else {
            return;
        };
        self.open(range.end);
        self.states[range.clone()].fill(DETAILED);
        for (offset, detail) in self.details_mut(range).iter_mut().enumerate() {
            *detail = [0, term.0.wrapping_add(offset as u32)];
        }
    }

    /// Where `count` is a constant, this has no loop and no call, unless some words have details.
    #[inline(always)]
    pub fn copy_fixed(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        let states = source.states.get(from..from + count);
        let Some(states) = states.filter(|_| !source.has_residents) else {
            return self.copy_unusual(index, source, from, count);
        };
        self.open(index + count);
        self.states[index..index + count].copy_from_slice(states);
        self.words[index..index + count].copy_from_slice(&source.words[from..from + count]);
        if source.has_details {
            self.copy_details(index, source, from, count);
        }
    }

    #[inline(never)]
    fn copy_details(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        if source.has_details_in(from..from + count) {
            let details = &source.details[from..source.details.len().min(from + count)];
            self.details_mut(index..index + details.len())
                .copy_from_slice(details);
        }
    }

    /// For a source with words in a cache, or that ends early.
    #[inline(never)]
    fn copy_unusual(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        self.open(index + count);
        let states = source.states.get(from..).unwrap_or_default();
        let known = count.min(states.len());
        let (copied, rest) = self.states[index..index + count].split_at_mut(known);
        rest.fill(UNDEFINED);
        if known != 0 {
            for (own, state) in copied.iter_mut().zip(states) {
                *own = state & STATE;
            }
            self.words[index..index + known].copy_from_slice(&source.words[from..from + known]);
            self.copy_details(index, source, from, known);
        }
    }

    pub fn copy(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        // Each step stays in the host's first cache.
        const STEP: usize = 512;
        for done in (0..count).step_by(STEP) {
            let count = STEP.min(count - done);
            self.copy_fixed(index + done, source, from + done, count);
        }
    }

    /// Copies `N` words. Both must be a multiple of that.
    #[inline(always)]
    pub fn copy_within<const N: usize>(&mut self, index: usize, from: usize) {
        self.open(index.max(from) + N);
        let states = self.states.as_chunks_mut::<N>().0;
        states[index / N] = states[from / N];
        let rows = self.words.as_chunks_mut::<ROW_WORDS>().0;
        for row in 0..N / ROW_WORDS {
            rows[index / ROW_WORDS + row] = rows[from / ROW_WORDS + row];
        }
        if self.has_details {
            self.copy_details_within(index, from, N);
        }
    }

    #[inline(never)]
    fn copy_details_within(&mut self, index: usize, from: usize, count: usize) {
        if self.has_details_in(from..from + count) {
            self.details_mut(0..index.max(from) + count)
                .copy_within(from..from + count, index);
        }
    }

    /// Copies between some registers and a block that has each lane's words
    /// side by side.
    #[inline(never)]
    pub fn copy_lanes(&mut self, index: usize, source: &Cells, from: usize, shape: Transposition) {
        let Transposition {
            dwords,
            pitch,
            is_to_rows,
        } = shape;
        for in_rows in (0..pitch).step_by(ROW_WORDS) {
            let in_block = in_rows * dwords;
            let (index, from) = match is_to_rows {
                true => (index + in_rows, from + in_block),
                false => (index + in_block, from + in_rows),
            };
            match dwords {
                2 => self.copy_transposed::<2>(index, source, from, shape),
                3 => self.copy_transposed::<3>(index, source, from, shape),
                _ => self.copy_transposed::<4>(index, source, from, shape),
            }
        }
    }

    /// Copies between `K` rows that lie `pitch` words apart and a block that has each lane's `K`
    /// words side by side.
    fn copy_transposed<const K: usize>(
        &mut self,
        index: usize,
        source: &Cells,
        from: usize,
        transposition: Transposition,
    ) {
        let Transposition {
            pitch, is_to_rows, ..
        } = transposition;
        let (block, rows) = (K * ROW_WORDS, (K - 1) * pitch + ROW_WORDS);
        let to = index..index + if is_to_rows { rows } else { block };
        let from = from..from + if is_to_rows { block } else { rows };
        let has_details = source.has_details_in(from.clone());
        if from.end > source.states.len()
            || source.has_residents
            || has_details && from.end > source.details.len()
        {
            for (row, lane) in (0..K).flat_map(|row| (0..ROW_WORDS).map(move |lane| (row, lane))) {
                let in_rows = row * pitch + lane;
                let in_block = lane * K + row;
                match is_to_rows {
                    true => self.set(to.start + in_rows, source.get(from.start + in_block)),
                    false => self.set(to.start + in_block, source.get(from.start + in_rows)),
                }
            }
            return;
        }
        self.open(to.end);
        transposition.apply::<_, K>(&mut self.words[to.clone()], &source.words[from.clone()]);
        // Bytes are slow to transpose, and mostly all the same.
        let states = &source.states[from.clone()];
        match are_plain(states) {
            true => transposition.fill::<K>(&mut self.states[to.clone()], PLAIN),
            false => transposition.apply::<_, K>(&mut self.states[to.clone()], states),
        }
        if has_details {
            transposition.apply::<_, K>(self.details_mut(to), &source.details[from]);
        }
    }

    /// Whether the words from `index` on are, for all inputs, those of `other` from `from` on.
    /// It may say no though they are.
    pub fn is_copy_of(&self, index: usize, other: &Cells, from: usize, count: usize) -> bool {
        let own = index..index + count;
        let others = from..from + count;
        let states = self.states.get(own.clone());
        if states.is_none()
            || states != other.states.get(others.clone())
            || self.words[own.clone()] != other.words[others.clone()]
        {
            return false;
        }
        let details = self.details.get(own.clone());
        !other.has_details_in(others.clone())
            || details.is_some() && details == other.details.get(others.clone())
            || (own.zip(others)).all(|(at, to)| self.get(at) == other.get(to))
    }

    /// How the words from `index` on differ from those of `other` from `from` on. `None` unless
    /// those are all plain, and these all plain or all undefined.
    pub fn plain_difference(
        &self,
        index: usize,
        other: &Cells,
        from: usize,
        count: usize,
    ) -> Option<PlainDifference> {
        let expected = other.plain(from, count)?;
        let Some(found) = self.plain(index, count) else {
            let mut states = self.states.iter().skip(index).take(count);
            return states
                .all(|&it| it == UNDEFINED)
                .then_some(PlainDifference {
                    first: 0,
                    words: count as u32,
                    bits: u32::MAX,
                });
        };
        if found == expected {
            return Some(PlainDifference::default());
        }
        let wrong_bits = || {
            found
                .iter()
                .zip(expected)
                .map(|(found, expected)| found ^ expected)
        };
        Some(PlainDifference {
            first: wrong_bits().position(|bits| bits != 0).unwrap_or(0),
            words: wrong_bits().map(|bits| u32::from(bits != 0)).sum(),
            bits: wrong_bits().fold(0, |all, bits| all | bits),
        })
    }

    #[inline(always)]
    pub fn keep_in(&mut self, cache: Residence, index: usize) {
        self.open(index + 1);
        self.has_residents = true;
        self.states[index] |= cache as u8;
    }

    pub fn is_in(&self, cache: Residence, index: usize) -> bool {
        (self.states.get(index)).is_some_and(|state| state & cache as u8 != 0)
    }

    pub fn write_back(&mut self, cache: Residence) {
        self.change_residents(cache, |state| state & !(cache as u8));
    }

    /// Loses whatever never left a cache.
    pub fn drop_cached(&mut self, cache: Residence) {
        self.change_residents(cache, |_| UNDEFINED);
    }

    fn change_residents(&mut self, cache: Residence, change: impl Fn(u8) -> u8) {
        if !self.has_residents {
            return;
        }
        self.open(0);
        let mut left = 0;
        for state in &mut self.states {
            *state = match *state & cache as u8 {
                0 => *state,
                _ => change(*state),
            };
            left |= *state & !STATE;
        }
        self.has_residents = left != 0;
    }
}

#[derive(Default)]
pub(crate) struct PlainDifference {
    /// How far in the first word that differs is.
    pub first: usize,
    pub words: u32,
    /// Those that differ in any word.
    pub bits: u32,
}

/// What [`Cells::copy_lanes`] moves, and which way.
#[derive(Clone, Copy)]
pub(crate) struct Transposition {
    /// From 2 to 4.
    pub dwords: usize,
    /// The lanes of a register.
    pub pitch: usize,
    pub is_to_rows: bool,
}

impl Transposition {
    #[inline(always)]
    fn fill<const K: usize>(self, to: &mut [u8], state: u8) {
        let pitch = if self.is_to_rows {
            self.pitch
        } else {
            ROW_WORDS
        };
        for row in 0..K {
            to[row * pitch..][..ROW_WORDS].fill(state);
        }
    }

    #[inline(always)]
    fn apply<T: Copy, const K: usize>(self, to: &mut [T], from: &[T]) {
        if self.is_to_rows {
            let block = &from.as_chunks::<K>().0[..ROW_WORDS];
            for row in 0..K {
                let words: [T; ROW_WORDS] = std::array::from_fn(|lane| block[lane][row]);
                to[row * self.pitch..][..ROW_WORDS].copy_from_slice(&words);
            }
        } else {
            let rows: [&[T]; K] = std::array::from_fn(|row| &from[row * self.pitch..][..ROW_WORDS]);
            let block = &mut to.as_chunks_mut::<K>().0[..ROW_WORDS];
            for lane in 0..ROW_WORDS {
                block[lane] = std::array::from_fn(|row| rows[row][lane]);
            }
        }
    }
}

#[cfg(test)]
mod tests;
