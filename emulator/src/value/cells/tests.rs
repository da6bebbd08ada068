//! Holds the bulk operations against a plain list of values.

use std::collections::HashMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::Xxh3Default;

use super::*;

const LENGTH: usize = 2500;

#[derive(Clone)]
struct Twin {
    cells: Cells,
    list: Vec<Value>,
}

fn digest(cells: &Cells) -> u64 {
    let mut hasher = Xxh3Default::new();
    cells.hash(&mut hasher);
    hasher.finish()
}

/// Half are the start of a row, and most others are near one another.
fn position(random: &mut ChaCha8Rng) -> usize {
    let index = random.random_range(0..[200, LENGTH - 400][random.clone().random_range(0..2)]);
    index - index % [1, ROW_WORDS][random.random_range(0..2)]
}

fn change(own: &mut Twin, other: &Twin, random: &mut ChaCha8Rng) {
    let Twin { cells, list } = own;
    let [at, from] = [0; 2].map(|_| position(random));
    let [row, other_row] = [at, from].map(|it| it - it % ROW_WORDS);
    let count = random.random_range(0..300);
    let word: u32 = random.random();
    let formula = Formula {
        first: word,
        step: [0, 4, GOLDEN][word as usize % 3],
        is_scrambled: word & 8 != 0,
    };
    let words = |count| (0..count).map(move |offset| formula.word(offset));
    match random.random_range(0..10) {
        0 => {
            let undefined = [0, 0xFF00, u32::MAX][random.random_range(0..3)];
            let term = Term(word % 3 * u32::from(undefined != u32::MAX));
            list[at] = Value::from_parts((word & !undefined).into(), undefined.into(), term);
            cells.set(at, list[at]);
        }
        1 => {
            cells.set_words(at, &Vec::from_iter(words(count)));
            list.splice(at..at + count, words(count).map(Value::from));
        }
        2 if word & 48 == 0 => {
            cells.forget(at..at + count);
            list[at..][..count].fill(Value::UNDEFINED);
        }
        2 | 3 => {
            cells.fill(at..at + count, formula);
            list.splice(at..at + count, words(count).map(Value::from));
        }
        4 => {
            cells.set_row(row, &std::array::from_fn(|lane| formula.word(lane)));
            list.splice(row..row + ROW_WORDS, words(ROW_WORDS).map(Value::from));
            let content = &mut cells.rows[row / ROW_WORDS];
            if word & 16 != 0 && content.page().is_none() {
                *content = content.as_inputs(Term(100));
                for (value, term) in list[row..][..ROW_WORDS].iter_mut().zip(100..) {
                    *value = Value::from_parts(value.sample(), 0, Term(term));
                }
            }
        }
        5 => {
            cells.copy(at, &other.cells, from, count);
            list[at..][..count].copy_from_slice(&other.list[from..][..count]);
            assert!(cells.is_copy_of(at, &other.cells, from, count));
        }
        6 => {
            // As a loop does it, each part after the last.
            for part in (0..256)
                .step_by([32, 64, 24][count % 3])
                .collect::<Vec<_>>()
                .windows(2)
            {
                cells.copy(
                    at + part[0],
                    &other.cells,
                    from + part[0],
                    part[1] - part[0],
                );
                list[at..][part[0]..part[1]].copy_from_slice(&other.list[from..][part[0]..part[1]]);
            }
        }
        7 => {
            cells.copy_rows_within(row, other_row, count % 4);
            for start in (0..count % 4).map(|it| it * ROW_WORDS) {
                list.copy_within(
                    other_row + start..other_row + start + ROW_WORDS,
                    row + start,
                );
            }
        }
        8 => {
            cells.resize(at + count);
            cells.resize(LENGTH);
            list[at + count..].fill(Value::UNDEFINED);
        }
        _ => {
            let shape = Transposition {
                dwords: 2 + count % 3,
                lanes: ROW_WORDS << (count / 3 % 2),
                is_to_registers: word & 1 == 1,
            };
            match shape.is_to_registers {
                true => cells.copy_lanes(row, &other.cells, from, shape),
                false => cells.copy_lanes(at, &other.cells, other_row, shape),
            }
            for in_block in 0..shape.dwords * shape.lanes {
                let in_registers = in_block % shape.dwords * shape.lanes + in_block / shape.dwords;
                match shape.is_to_registers {
                    true => list[row + in_registers] = other.list[from + in_block],
                    false => list[at + in_block] = other.list[other_row + in_registers],
                }
            }
        }
    }
}

fn check_readers(own: &Twin, other: &Twin, random: &mut ChaCha8Rng) {
    let at = position(random);
    let from = [at, position(random)][random.random_range(0..2)];
    let count = random.random_range(1..=2 * ROW_WORDS);
    let found = &own.list[at..][..count];
    let expected = &other.list[from..][..count];
    let samples = |values: &[Value]| -> Option<Vec<u32>> {
        let plain = |it: &Value| it.is_plain().then_some(it.sample() as u32);
        values.iter().map(plain).collect()
    };

    let mut words = vec![0; count];
    let read = own.cells.read_plain(at, &mut words).map(|()| words);
    assert_eq!(read, samples(found));
    assert_eq!(
        own.cells.is_copy_of(at, &other.cells, from, count),
        found == expected
    );
    if let Some(difference) = own.cells.plain_difference(at, &other.cells, from, count) {
        let wrong = found.iter().zip(expected).filter(|it| it.0 != it.1);
        assert_eq!(difference.words as usize, wrong.count());
    }
    let row = at - at % ROW_WORDS;
    let words = own.cells.plain_row(row, &mut None).map(Vec::from);
    assert_eq!(words, samples(&own.list[row..][..ROW_WORDS]));
    for rows in [1, 2] {
        if let Some(formula) = own.cells.even_words(at, rows * ROW_WORDS) {
            let words = (0..rows * ROW_WORDS).map(|lane| Value::from(formula.word(lane)));
            assert_eq!(Vec::from_iter(words), own.list[at..][..rows * ROW_WORDS]);
        }
    }
}

#[test]
fn bulk_changes_agree_with_a_list_of_values() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    for _ in 0..60 {
        let mut own = Twin {
            cells: Cells::default(),
            list: vec![Value::UNDEFINED; LENGTH],
        };
        own.cells.reset(LENGTH);
        let mut other = own.clone();
        let mut digests = HashMap::new();
        for _ in 0..100 {
            std::mem::swap(&mut own, &mut other);
            change(&mut own, &other, random);
            let values = (0..LENGTH).map(|index| own.cells.get(index));
            assert_eq!(Vec::from_iter(values), own.list);
            let first = digests.entry(digest(&own.cells));
            assert_eq!(*first.or_insert_with(|| own.list.clone()), own.list);
            (0..10).for_each(|_| check_readers(&own, &other, random));
        }
    }
}

#[test]
fn a_copy_is_in_no_cache_and_outlives_its_source() {
    let [mut cached, mut copy] = [0; 2].map(|_| Cells::default());
    cached.reset(2 * ROW_WORDS);
    copy.reset(2 * ROW_WORDS);
    cached.fill(0..2 * ROW_WORDS, Formula::even(1, 1));
    cached.keep_in(Residence::ScalarCache, 3);
    cached.keep_in(Residence::ScalarCache, 35);
    cached.keep_in(Residence::VectorCache, 4);
    copy.copy(0, &cached, 0, 40);
    assert!((0..40).all(|index| !copy.is_in(Residence::ScalarCache, index)));

    cached.write_back(Residence::VectorCache);
    cached.drop_cached(Residence::VectorCache);
    cached.drop_cached(Residence::ScalarCache);
    assert_eq!([3, 35].map(|it| cached.get(it)), [Value::UNDEFINED; 2]);
    assert_eq!(cached.get(4), 5.into());
    assert_eq!([3, 35].map(|it| copy.get(it)), [4.into(), 36.into()]);
}

#[test]
fn inputs_that_go_through_registers_by_the_lane_need_no_page() {
    let [mut lds, mut registers, mut record] = [0; 3].map(|_| Cells::default());
    lds.reset(1024);
    registers.reset(256);
    record.reset(1024 + 2 * ROW_WORDS);
    let formula = Formula {
        is_scrambled: true,
        ..Formula::even(7, GOLDEN)
    };
    lds.put(0..1024, Content::of(formula).as_inputs(Term(100)));
    let shape = |is_to_registers| Transposition {
        dwords: 4,
        lanes: 64,
        is_to_registers,
    };
    for start in (0..1024).step_by(256) {
        registers.copy_lanes(0, &lds, start, shape(true));
        assert_eq!(registers.get(64 + 5), lds.get(start + 4 * 5 + 1));
        record.copy_lanes(16 + start, &registers, 0, shape(false));
    }
    assert!((0..1024).all(|index| record.get(16 + index) == lds.get(index)));
    assert_eq!(record.get(16 + 1024), Value::UNDEFINED);
    // The first row of the record starts with other words.
    assert_eq!([registers.pages.len(), record.pages.len()], [0, 1]);
}
