//! The data that the stand-in shader leaves behind. No two words of a case are equal, so a word
//! in the wrong place says where it came from.

use multiversion::multiversion;

use crate::hardware::Row;
use crate::registers::Slot;

/// Odd, so that multiplying by it can be undone.
const STEP: u32 = 0x9E37_79B1;
const STEP_INVERSE: u32 = 0x0E8B_2F51;

const SCALARS: u32 = 1 << 16;
const LDS: u32 = 1 << 17;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Values {
    seed: u32,
    key: u32,
}

/// The words of one wave in one run of its shader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Series(u32);

impl Values {
    pub fn new(seed: u32) -> Values {
        Values {
            seed,
            key: mix(seed.into()) as u32,
        }
    }

    /// `run` counts from 1.
    pub fn series(&self, wave: usize, run: u32) -> Series {
        Series(
            (run << 26 | (wave as u32) << 20)
                .wrapping_mul(STEP)
                .wrapping_add(self.key),
        )
    }

    /// Arbitrary bits that depend on nothing but the seed and the arguments.
    pub fn noise(&self, wave: usize, run: u32, purpose: u32) -> u64 {
        mix(u64::from(self.seed) << 32 | u64::from(run << 26 | (wave as u32) << 20 | purpose))
    }

    /// Says whose value this is. `runs` has, for each wave, how often its shader has run.
    pub fn identify(&self, value: u32, wave_size: u32, runs: &[u32]) -> Option<String> {
        let id = value.wrapping_sub(self.key).wrapping_mul(STEP_INVERSE);
        let (run, wave, index) = (id >> 26, (id >> 20 & 63) as usize, id & 0xF_FFFF);
        let latest = *runs
            .get(wave)
            .filter(|&&latest| (1..=latest).contains(&run))?;
        let name = match index {
            ..SCALARS => format!("v{} lane {}", index / wave_size, index % wave_size),
            LDS..0x4_0000 => format!("LDS+{:#x}", 4 * (index - LDS)),
            _ => Slot(
                u8::try_from(index - SCALARS)
                    .ok()
                    .filter(|&slot| slot < 128)?,
            )
            .to_string(),
        };
        let owner = if runs.len() > 1 && index < LDS {
            format!(" of wave {wave}")
        } else {
            String::new()
        };
        let age = if run < latest {
            "an older value"
        } else {
            "the value"
        };
        Some(format!("{age} of {name}{owner}"))
    }
}

impl Series {
    pub fn word(self, index: u32) -> u32 {
        self.0.wrapping_add(index.wrapping_mul(STEP))
    }

    pub fn scalars(self) -> Series {
        Series(self.word(SCALARS))
    }

    pub fn lds(self, first_dword: usize) -> Series {
        Series(self.word(LDS + first_dword as u32))
    }
}

fn mix(value: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&value.to_le_bytes())
}

#[inline(always)]
fn fill_words(words: &mut [u32], mut value: u32) {
    for word in words {
        *word = value;
        value = value.wrapping_add(STEP);
    }
}

#[inline(always)]
fn differences(words: &[u32], mut value: u32) -> u32 {
    words.iter().fold(0, |bits, word| {
        let difference = word ^ value;
        value = value.wrapping_add(STEP);
        bits | difference
    })
}

#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn fill(words: &mut [u32], series: Series) {
    fill_words(words, series.0);
}

#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn holds(words: &[u32], series: Series) -> bool {
    differences(words, series.0) == 0
}

#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn fill_rows(rows: &mut [Row], series: Series) {
    for (row, index) in rows.iter_mut().zip(0..) {
        fill_words(&mut row.lanes, series.word(32 * index));
        row.undefined = 0;
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn rows_hold(rows: &[Row], series: Series) -> bool {
    let mut expected = [0; 32];
    fill_words(&mut expected, series.0);
    let mut strays = [0; 32];
    for row in rows {
        // Leaving early also keeps the compiler from vectorising across rows, which is slow.
        if row.undefined != 0 {
            return false;
        }
        for lane in 0..32 {
            strays[lane] |= row.lanes[lane] ^ expected[lane];
            expected[lane] = expected[lane].wrapping_add(STEP.wrapping_mul(32));
        }
    }
    strays == [0; 32]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_names_its_place() {
        let values = Values::new(7);
        let name = |value| values.identify(value, 64, &[1, 2]);
        assert_eq!(
            name(values.series(1, 2).word(64 * 5 + 40)).unwrap(),
            "the value of v5 lane 40 of wave 1"
        );
        assert_eq!(
            name(values.series(1, 1).scalars().word(106)).unwrap(),
            "an older value of vcc_lo of wave 1"
        );
        assert_eq!(
            name(values.series(0, 1).lds(4).word(1)).unwrap(),
            "the value of LDS+0x14"
        );
        assert_eq!(name(values.series(0, 2).word(0)), None);
    }
}
