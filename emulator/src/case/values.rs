//! The data that the stand-in shader leaves behind.
//!
//! Unless a case asks for a pattern that repeats words, no two of its words are equal, so a word
//! in the wrong place says where it came from.

use std::hint::select_unpredictable;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::text::Hex;
use crate::family::Allocation;
use crate::value::{Cells, Formula, GOLDEN, GOLDEN_INVERSE, unscramble};
use crate::vocabulary::{Origin, Place, Slot, mix};

/// What [`Values::noise`] is drawn for, beyond the hardware registers.
pub(crate) mod purpose {
    pub const SCALARS: u32 = 0x100;
    pub const ENABLED: u32 = 0x101;
    pub const SKIP: u32 = 0x102;
    pub const CAUSE: u32 = 0x200;
    pub const BANKS: u32 = 0x201;
    pub const REPLY: u32 = 0x202;
    pub const SECOND_LEVEL: u32 = 0x300;
    pub const NAMED_BARRIERS: u32 = 0x400;
    /// Plus the number of a [`Noise`](crate::vocabulary::Noise).
    pub const FREE_WORD: u32 = 0x500;
    /// Plus the number of an [`Unknown`](crate::vocabulary::Unknown).
    pub const UNKNOWN: u32 = 0x600;
}

const SCALARS: u32 = 1 << 16;
const LDS: u32 = 1 << 17;

/// How the words of registers and LDS relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pattern {
    /// All differ, by equal steps.
    #[default]
    Linear,
    /// All differ, and none follows from its neighbours.
    Distinct,
    /// Every word is the first of the case's words.
    Uniform,
    /// Every other word, at random, is one of the case's words.
    Sprinkled,
    /// Rows of 64 words are at random distinct, all one of the case's words, or one same row.
    Rows,
}

impl Pattern {
    pub fn repeats_words(self) -> bool {
        !matches!(self, Self::Linear | Self::Distinct)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Values<'a> {
    seed: u32,
    key: u32,
    pattern: Pattern,
    words: &'a [Hex],
}

/// Words of one wave in one run of its shader, from some index on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Series<'a> {
    values: Values<'a>,
    first: u32,
}

impl<'a> Values<'a> {
    pub fn new(seed: u32, pattern: Pattern, words: &'a [Hex]) -> Self {
        let words = if words.is_empty() { &[Hex(0)] } else { words };
        Values {
            seed,
            key: mix(seed.into()) as u32,
            pattern,
            words,
        }
    }

    /// Starts with the vector registers. `run` counts from 1.
    pub fn series(&self, wave: usize, run: u32) -> Series<'a> {
        Series {
            values: *self,
            first: run << 26 | (wave as u32) << 20,
        }
    }

    /// Arbitrary bits that depend on nothing but the seed and the arguments.
    pub fn noise(&self, wave: usize, run: u32, purpose: u32) -> u64 {
        Values::noise_for(self.seed, wave, run, purpose)
    }

    pub(super) fn noise_for(seed: u32, wave: usize, run: u32, purpose: u32) -> u64 {
        mix(u64::from(seed) << 32 | u64::from(run << 26 | (wave as u32) << 20 | purpose))
    }

    /// The distinct words from an id on.
    fn formula(&self, id: u32) -> Formula {
        Formula {
            is_scrambled: self.pattern != Pattern::Linear,
            ..Formula::even(self.key, GOLDEN).skip(id as usize)
        }
    }

    fn distinct(&self, id: u32) -> u32 {
        self.formula(id).word(0)
    }

    fn chosen(&self, noise: u32) -> u32 {
        self.words[((noise >> 8) % self.words.len() as u32) as usize].0
    }

    fn word(&self, id: u32) -> u32 {
        let (distinct, chosen) = (|id| self.distinct(id), |noise| self.chosen(noise));
        match self.pattern {
            Pattern::Linear | Pattern::Distinct => distinct(id),
            Pattern::Uniform => self.words[0].0,
            Pattern::Sprinkled if distinct(id) & 1 == 0 => chosen(distinct(id)),
            Pattern::Sprinkled => distinct(id),
            Pattern::Rows => match distinct(id & !63) {
                row if row & 3 == 0 => distinct(id),
                row if row & 3 == 1 => distinct(id & 31),
                row => chosen(row),
            },
        }
    }

    /// Says whose value this is. `runs` has, for each wave, how often its values have changed.
    pub fn identify(&self, value: u32, allocation: Allocation, runs: &[u32]) -> Option<Origin> {
        let linear = if self.pattern == Pattern::Linear {
            value
        } else {
            unscramble(value)
        };
        let id = linear.wrapping_sub(self.key).wrapping_mul(GOLDEN_INVERSE);
        let (run, wave, index) = (id >> 26, (id >> 20 & 63) as usize, id & 0xF_FFFF);
        let latest = *runs
            .get(wave)
            .filter(|&&latest| (1..=latest).contains(&run) && self.word(id) == value)?;
        let place = match index {
            ..SCALARS if (index as usize) < allocation.words() => {
                Allocation::place(wave, allocation.register_at(index as usize))
            }
            ..SCALARS => return None,
            LDS..0x4_0000 => Place::Lds {
                group: 0,
                offset_bytes: 4 * (index - LDS),
            },
            _ => {
                let slot = Slot(u8::try_from(index - SCALARS).ok()?);
                slot.is_real().then(|| Place::scalar(wave, slot))?
            }
        };
        Some(Origin {
            place,
            is_outdated: run < latest,
            is_among_others: runs.len() > 1,
        })
    }
}

impl<'a> Series<'a> {
    pub fn scalars(self) -> Series<'a> {
        Series {
            first: self.first + SCALARS,
            ..self
        }
    }

    pub fn lds(self, first_word: usize) -> Series<'a> {
        Series {
            first: self.first + LDS + first_word as u32,
            ..self
        }
    }

    /// Gives what [`Values::word`] would, many at a time.
    pub fn write(self, words: &mut [u32]) {
        let values = self.values;
        match values.pattern {
            Pattern::Linear | Pattern::Distinct => values.formula(self.first).write(words),
            Pattern::Uniform => words.fill(values.words[0].0),
            _ => {
                for (word, id) in words.iter_mut().zip(self.first..) {
                    *word = values.word(id);
                }
            }
        }
    }

    /// The same for some words of a register file or of LDS.
    pub fn fill(self, cells: &mut Cells, range: Range<usize>) {
        let values = self.values;
        let all = |word| Formula::even(word, 0);
        match values.pattern {
            Pattern::Linear | Pattern::Distinct => cells.fill(range, values.formula(self.first)),
            Pattern::Uniform => cells.fill(range, all(values.words[0].0)),
            Pattern::Sprinkled => {
                let mut words = vec![0; range.len()];
                values.formula(self.first).write(&mut words);
                for word in &mut words {
                    *word = select_unpredictable(*word & 1 == 0, values.chosen(*word), *word);
                }
                cells.set_words(range.start, &words);
            }
            Pattern::Rows => {
                let mut start = range.start;
                while start < range.end {
                    let id = self.first + (start - range.start) as u32;
                    let end = range.end.min(start + 32 - id as usize % 32);
                    let formula = match values.distinct(id & !63) {
                        row if row & 3 == 0 => values.formula(id),
                        row if row & 3 == 1 => values.formula(id & 31),
                        row => all(values.chosen(row)),
                    };
                    cells.fill(start..end, formula);
                    start = end;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_names_its_place() {
        let allocation = Allocation {
            lanes: 64,
            vgprs: 8,
            ..Allocation::default()
        };
        for pattern in [Pattern::Linear, Pattern::Distinct] {
            let values = Values::new(7, pattern, &[]);
            let name = |series: Series, index: usize| {
                let mut words = [0; 512];
                series.write(&mut words);
                let origin = values.identify(words[index], allocation, &[1, 2])?;
                Some((origin.place, origin.is_outdated))
            };
            assert_eq!(
                name(values.series(1, 2), 64 * 5 + 40).unwrap(),
                (Allocation::place(1, (5, 40)), false)
            );
            assert_eq!(
                name(values.series(1, 1).scalars(), 106).unwrap(),
                (Place::scalar(1, Slot::VCC), true)
            );
            assert_eq!(
                name(values.series(0, 1).lds(4), 1).unwrap(),
                (
                    Place::Lds {
                        group: 0,
                        offset_bytes: 0x14
                    },
                    false
                )
            );
            assert_eq!(name(values.series(0, 2), 0), None);
        }
    }

    #[test]
    fn a_series_has_the_words_that_its_places_have() {
        let chosen = [0, 7, u32::MAX].map(Hex);
        for pattern in [Pattern::Distinct, Pattern::Sprinkled, Pattern::Rows] {
            let values = Values::new(7, pattern, &chosen);
            for (start, length) in [(0, 4096), (5, 3), (45, 700)] {
                let series = values.series(1, 2).lds(start);
                let mut cells = Cells::default();
                cells.reset(start + length);
                series.fill(&mut cells, start..start + length);
                let mut words = vec![0; length];
                cells.read_plain(start, &mut words).unwrap();
                let expected = (series.first..).take(length).map(|id| values.word(id));
                assert_eq!(words, Vec::from_iter(expected), "{pattern:?}");
            }
        }
    }

    #[test]
    fn distinct_words_are_no_progression() {
        let mut words = [0; 4096];
        Values::new(7, Pattern::Distinct, &[])
            .series(0, 1)
            .write(&mut words);
        assert!(
            words
                .windows(3)
                .all(|it| it[2].wrapping_sub(it[1]) != it[1].wrapping_sub(it[0]))
        );
    }
}
