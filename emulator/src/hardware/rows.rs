//! Runs a vector ALU instruction of 32 bits on whole rows of plain lanes.

use crate::program::OnRows;
use crate::program::op::Half;
use crate::value::{Cells, ROW_WORDS, Row};
use crate::vocabulary::low_bits;

#[derive(Clone, Copy)]
pub(super) enum RowInput {
    /// Those of the register file from here on.
    Words(usize),
    All(u32),
    LanesBelow(Half),
}

#[inline(always)]
pub(super) fn lanes_below(half: Half, lane: u32) -> u32 {
    (low_bits(lane) >> (32 * half as u32)) as u32
}

#[inline(never)]
fn row_below(half: Half, first: usize) -> Row {
    std::array::from_fn(|lane| lanes_below(half, (first + lane) as u32))
}

impl RowInput {
    /// The lanes from `first` on, if all are plain. What no register holds is put in `spare`.
    #[inline(always)]
    fn row<'a>(
        &self,
        vectors: &'a Cells,
        first: usize,
        spare: &'a mut Option<Row>,
    ) -> Option<&'a Row> {
        match *self {
            RowInput::Words(start) => vectors.plain_row(start + first, spare),
            RowInput::All(0) => Some(&[0; ROW_WORDS]),
            RowInput::All(word) => Some(spare.insert([word; ROW_WORDS])),
            RowInput::LanesBelow(half) => Some(spare.insert(row_below(half, first))),
        }
    }
}

/// Returns the mask that comes out, or `None`, having done nothing, if some lane is not plain.
#[inline(never)]
pub(super) fn run_on_rows(
    meaning: OnRows,
    vectors: &mut Cells,
    inputs: &[RowInput; 3],
    mask_in: u64,
    output: Option<usize>,
    rows: usize,
) -> Option<u64> {
    if rows == 2 {
        for input in inputs {
            if let RowInput::Words(start) = *input {
                vectors.require_plain_row(start + ROW_WORDS)?;
            }
        }
    }
    let mut results = [0; ROW_WORDS];
    let mut mask_out = 0;
    for row in 0..rows {
        let first = row * ROW_WORDS;
        let (mut spare_a, mut spare_b, mut spare_c) = (None, None, None);
        let a = inputs[0].row(vectors, first, &mut spare_a)?;
        let b = inputs[1].row(vectors, first, &mut spare_b)?;
        let c = inputs[2].row(vectors, first, &mut spare_c)?;
        mask_out |= u64::from(meaning(a, b, c, (mask_in >> first) as u32, &mut results)) << first;
        if let Some(start) = output {
            vectors.set_row(start + first, &results);
        }
    }
    Some(mask_out)
}
