//! Holds the bulk operations against a plain list of values.

use rand::{RngExt, SeedableRng};

use super::*;

fn digest(cells: &Cells) -> u64 {
    let mut hasher = Xxh3Default::new();
    cells.hash(&mut hasher);
    hasher.finish()
}

#[test]
fn bulk_changes_agree_with_a_list_of_values() {
    const LENGTH: usize = 2500;
    let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for _ in 0..40 {
        let mut cells = [Cells::default(), Cells::default()];
        let mut lists = [[Value::UNDEFINED; LENGTH]; 2].map(Vec::from);
        cells.iter_mut().for_each(|it| it.reset(LENGTH));
        for _ in 0..60 {
            cells.reverse();
            lists.reverse();
            let ([own, other], [list, other_list]) = (&mut cells, &mut lists);
            let [at, from] = [0; 2].map(|_| random.random_range(0..LENGTH - 300));
            let count = random.random_range(0..300);
            let word: u32 = random.random();
            match random.random_range(0..5) {
                0 => {
                    list[at] = Value::from_parts(word.into(), 0, Term(word % 3));
                    own.set(at, list[at]);
                }
                1 => {
                    for (offset, cell) in own.plain_mut(at, count).iter_mut().enumerate() {
                        *cell = word ^ offset as u32;
                        list[at + offset] = (*cell).into();
                    }
                }
                2 => {
                    own.copy(at, other, from, count);
                    list[at..][..count].copy_from_slice(&other_list[from..][..count]);
                }
                3 => {
                    let [at, from] = [at, from].map(|it| it - it % ROW_WORDS);
                    own.copy_within::<ROW_WORDS>(at, from);
                    list.copy_within(from..from + ROW_WORDS, at);
                }
                _ => {
                    let transposition = Transposition {
                        dwords: 2,
                        pitch: 64,
                        is_to_rows: word & 1 == 1,
                    };
                    own.copy_transposed::<2>(at, other, from, transposition);
                    for in_block in 0..64 {
                        let in_rows = in_block % 2 * 64 + in_block / 2;
                        match transposition.is_to_rows {
                            true => list[at + in_rows] = other_list[from + in_block],
                            false => list[at + in_block] = other_list[from + in_rows],
                        }
                    }
                }
            }
            let mut fresh = Cells::default();
            fresh.reset(LENGTH);
            for (index, &value) in list.iter().enumerate() {
                assert_eq!(own.get(index), value);
                fresh.set(index, value);
            }
            assert_eq!(digest(own), digest(&fresh));
            if let Some(difference) = own.plain_difference(at, other, from, count) {
                let pairs = list[at..][..count].iter().zip(&other_list[from..]);
                let wrong = pairs.filter(|(found, expected)| found != expected);
                assert_eq!(difference.words as usize, wrong.count());
            }
            if own.is_copy_of(at, other, from, count) {
                assert_eq!(list[at..][..count], other_list[from..][..count]);
            }
        }
    }
}
