//! Runs a vector ALU instruction of 32 bits on whole rows of plain lanes.

use crate::program::op::Half;
use crate::program::{Algebra, Meaning, OnRows};
use crate::value::{Cells, Formula, Plain, ROW_WORDS, Row};
use crate::vocabulary::low_bits;

#[derive(Clone, Copy)]
pub(super) enum RowInput {
    /// Those of the register file from here on.
    Words(u32),
    All(u32),
    LanesBelow(Half),
}

#[inline(always)]
pub(super) const fn lanes_below(half: Half, lane: u32) -> u32 {
    (low_bits(lane) >> (32 * half as u32)) as u32
}

/// By half and row.
static LANES_BELOW: [[Row; 2]; 2] = {
    let mut rows = [[[0; ROW_WORDS]; 2]; 2];
    let mut lane = 0;
    while lane < 2 * ROW_WORDS {
        rows[0][lane / ROW_WORDS][lane % ROW_WORDS] = lanes_below(Half::Low, lane as u32);
        rows[1][lane / ROW_WORDS][lane % ROW_WORDS] = lanes_below(Half::High, lane as u32);
        lane += 1;
    }
    rows
};

impl RowInput {
    /// One row of it, if that is plain. What is not written out is put in `spare`.
    #[inline(always)]
    fn row<'a>(
        self,
        vectors: &'a Cells,
        row: usize,
        spare: &'a mut Option<Row>,
    ) -> Option<&'a Row> {
        match self {
            RowInput::Words(start) => vectors.plain_row(start as usize + row * ROW_WORDS, spare),
            RowInput::All(0) => Some(&[0; ROW_WORDS]),
            RowInput::All(word) => Some(spare.insert([word; ROW_WORDS])),
            RowInput::LanesBelow(half) => Some(&LANES_BELOW[half as usize][row]),
        }
    }

    #[inline(always)]
    pub fn even(self, vectors: &Cells, rows: usize) -> Option<Formula> {
        match self {
            RowInput::Words(start) => vectors.even_words(start as usize, rows * ROW_WORDS),
            RowInput::All(word) => Some(Formula::even(word, 0)),
            RowInput::LanesBelow(_) => None,
        }
    }
}

/// Returns the mask that comes out, or `None`, having done nothing, if some lane is not plain.
#[inline(always)]
pub(super) fn run_on_rows(
    meaning: &Meaning,
    vectors: &mut Cells,
    inputs: &[RowInput; 3],
    mask_in: u64,
    output: Option<usize>,
    rows: usize,
) -> Option<u64> {
    let lanes = rows * ROW_WORDS;
    if meaning.algebra != Algebra::Unknown
        && let [Some(a), Some(b), Some(c)] = inputs.map(|it| it.even(vectors, rows))
    {
        if let Some(start) = output
            && meaning.stays_even(&[a, b, c], lanes)
        {
            run_on_formulas(meaning, vectors, [a, b, c], start, rows);
            return Some(0);
        }
        if let Some(flag) = meaning.common_flag(a, b, lanes) {
            return Some(low_bits(lanes as u32) * u64::from(flag));
        }
    }
    let on_rows = meaning.rows?;
    if rows == 1 {
        return run_on_row(on_rows, vectors, inputs, 0, mask_in as u32, output).map(u64::from);
    }
    let has_plain_half = |input: &RowInput| match *input {
        RowInput::Words(start) => vectors.is_plain_row(start as usize + ROW_WORDS),
        _ => true,
    };
    inputs.iter().all(has_plain_half).then_some(())?;
    let low = run_on_row(on_rows, vectors, inputs, 0, mask_in as u32, output)?;
    let high = run_on_row(on_rows, vectors, inputs, 1, (mask_in >> 32) as u32, output)?;
    Some(u64::from(high) << 32 | u64::from(low))
}

/// For a result that stays even, so that the first two lanes give all the others.
#[inline(always)]
pub(super) fn run_on_formulas(
    meaning: &Meaning,
    vectors: &mut Cells,
    [a, b, c]: [Formula; 3],
    output: usize,
    rows: usize,
) {
    let result = |lane| {
        let word = |input: Formula| Plain(input.skip(lane).first.into());
        (meaning.plain)(word(a), word(b), word(c), Plain(0)).0.0 as u32
    };
    let first = result(0);
    let formula = Formula::even(first, result(1).wrapping_sub(first));
    vectors.set_row_to(output, formula);
    if rows == 2 {
        vectors.set_row_to(output + ROW_WORDS, formula.skip(ROW_WORDS));
    }
}

#[inline(never)]
fn run_on_row(
    meaning: OnRows,
    vectors: &mut Cells,
    inputs: &[RowInput; 3],
    row: usize,
    mask_in: u32,
    output: Option<usize>,
) -> Option<u32> {
    let [spare_a, spare_b, spare_c] = &mut [None; 3];
    let a = inputs[0].row(vectors, row, spare_a)?;
    let b = inputs[1].row(vectors, row, spare_b)?;
    let c = inputs[2].row(vectors, row, spare_c)?;
    let mut results = [0; ROW_WORDS];
    let mask_out = meaning(a, b, c, mask_in, &mut results);
    if let Some(start) = output {
        vectors.set_row(start + row * ROW_WORDS, &results);
    }
    Some(mask_out)
}
