//! A wave as it is when others get to see it, before any check has put it right.

use super::memory::Lds;
use super::scalars::Scalars;
use super::wave::{RegisterFile, Wave};
use crate::family::Allocation;
use crate::value::{Cells, Value};

#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub wave: usize,
    /// Where it jumps to, or what it tells the host.
    pub operand: Value,
    pub scalars: Scalars,
    pub registers: RegisterFile,
    pub allocation: Allocation,
    pub vectors: Cells,
    pub lds: Cells,
    pub record: Cells,
    /// The part of scratch that is the handler's.
    pub reserve: Cells,
}

impl Snapshot {
    /// A wave that `is_saved` shows its record, and any other its vectors and LDS.
    pub fn new(wave: &Wave, lds: &Lds, operand: Value, is_saved: bool) -> Snapshot {
        let memory = &wave.memory;
        let copy = |source: &Cells, words: usize, is_wanted: bool| {
            let (mut cells, words) = (Cells::default(), words.min(source.len()));
            if is_wanted {
                cells.reset(words);
                cells.copy(0, source, 0, words);
            }
            cells
        };
        Snapshot {
            wave: wave.index,
            operand,
            scalars: wave.scalars.clone(),
            registers: wave.registers,
            allocation: wave.allocation,
            vectors: copy(&wave.vectors, wave.allocation.named_words(), !is_saved),
            lds: copy(&lds.region.cells, usize::MAX, !is_saved),
            record: copy(&memory.record.cells, usize::MAX, is_saved),
            reserve: copy(
                &memory.scratch.cells,
                memory.reserve_bytes as usize / 4,
                true,
            ),
        }
    }
}
