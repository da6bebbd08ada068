//! Finds all the wrong words among many.

use std::ops::Range;

use super::shown;
use crate::fault::Damage;
use crate::value::{Cells, Value};

/// Beyond this many, stretches are taken together with the last.
const MAX_STRETCHES: usize = 4;

/// Wrong words in registers that follow one another.
pub(super) struct Stretch {
    /// Which of the stretches of its kind it is.
    pub number: u8,
    /// The first of them, and what it is and should be.
    pub index: usize,
    pub found: Value,
    pub expected: Value,
    pub damage: Damage,
}

/// Whether two values are the same for every input, which spares the check. Values that are not
/// copies may still be equal, so `false` proves nothing.
#[inline(always)]
pub(super) fn is_copy(found: Value, expected: Value) -> bool {
    found == expected && found.undefined() == 0
}

/// `words` gives what each register is and should be.
pub(super) fn in_registers(
    range: Range<usize>,
    words: impl Fn(usize) -> (Value, Value),
) -> Vec<Stretch> {
    let mut stretches = Stretches::default();
    for register in range {
        stretches.compare(register, register, words(register));
    }
    stretches.all
}

/// The same for the words of `expected` in `range`, which `found` has `offset` further on.
/// `register_words` of them make a register.
#[inline]
pub(super) fn in_cells(
    found: &Cells,
    offset: usize,
    expected: &Cells,
    range: Range<usize>,
    register_words: usize,
) -> Vec<Stretch> {
    let both = |index| (found.get(offset + index), expected.get(index));
    let mut stretches = Stretches::default();
    let mut start = range.start.min(range.end);
    loop {
        let doubtful =
            start + found.copied_words(offset + start, expected, start, range.end - start);
        if doubtful == range.end {
            return stretches.all;
        }
        let register = doubtful / register_words;
        let first = start.max(register * register_words);
        let words = first..range.end.min((register + 1) * register_words);
        start = words.end;
        match found.plain_difference(offset + first, expected, first, words.len()) {
            Some(difference) if difference.words != 0 => {
                let damage = Damage {
                    extent: difference.words,
                    ..Damage::word(place_of(register), difference.bits)
                };
                let index = first + difference.first;
                stretches.add(register, index, || both(index), damage);
            }
            Some(_) => {}
            None => words.for_each(|index| stretches.compare(register, index, both(index))),
        }
    }
}

fn place_of(register: usize) -> u64 {
    1 << (register % 64)
}

#[derive(Default)]
struct Stretches {
    all: Vec<Stretch>,
    last_register: usize,
}

impl Stretches {
    #[inline(always)]
    fn compare(&mut self, register: usize, index: usize, (found, expected): (Value, Value)) {
        if !is_copy(found, expected) && !found.matches(expected, u32::MAX.into()) {
            let damage = shown::difference(place_of(register), found, expected);
            self.add(register, index, || (found, expected), damage);
        }
    }

    fn add(
        &mut self,
        register: usize,
        index: usize,
        words: impl FnOnce() -> (Value, Value),
        damage: Damage,
    ) {
        let number = self.all.len();
        let goes_on = number == MAX_STRETCHES || register <= self.last_register + 1;
        match self.all.last_mut() {
            Some(last) if goes_on => last.damage += damage,
            _ => {
                let (found, expected) = words();
                self.all.push(Stretch {
                    number: number as u8,
                    index,
                    found,
                    expected,
                    damage,
                });
            }
        }
        self.last_register = register;
    }
}
