//! The vector register file.

use super::counters::Ticket;
use crate::program::op::Lanes;
use crate::word::{Word, set_bits};

/// 32 lanes of a register. The value of an undefined lane means nothing.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Row {
    pub lanes: Lanes,
    pub undefined: u32,
    /// The last loads into the register. Only its first row has them.
    pub memory_load: Ticket,
    pub lds_load: Ticket,
}

impl Row {
    #[inline(always)]
    fn undefined() -> Row {
        Row {
            lanes: [0; 32],
            undefined: u32::MAX,
            memory_load: Ticket::NONE,
            lds_load: Ticket::NONE,
        }
    }

    #[inline(always)]
    pub fn assign(&mut self, active: u32, lanes: &Lanes, undefined: u32) {
        if active == u32::MAX {
            self.lanes = *lanes;
            self.undefined = undefined;
        } else {
            for lane in set_bits(active.into()) {
                self.lanes[lane % 32] = lanes[lane % 32];
            }
            self.undefined = self.undefined & !active | undefined & active;
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Vgprs {
    rows: Vec<Row>,
    count: u32,
    halves: usize,
}

impl Vgprs {
    pub fn reset(&mut self, wave_size: u32, count: u32) {
        self.halves = wave_size as usize / 32;
        self.rows.clear();
        self.resize(count);
    }

    /// Registers that are added hold nothing.
    pub fn resize(&mut self, count: u32) {
        self.rows
            .resize_with(count as usize * self.halves, Row::undefined);
        self.count = count;
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Rows to a register.
    #[inline(always)]
    pub fn halves(&self) -> usize {
        self.halves
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// `HALVES` must be [`Vgprs::halves`].
    #[inline(always)]
    pub fn registers_mut<const HALVES: usize>(&mut self) -> &mut [[Row; HALVES]] {
        self.rows.as_chunks_mut().0
    }

    #[inline(always)]
    pub fn register(&self, number: u32) -> &[Row] {
        &self.rows[number as usize * self.halves..][..self.halves]
    }

    pub fn rows_mut(&mut self) -> &mut [Row] {
        &mut self.rows
    }

    #[inline(always)]
    pub fn row(&self, register: u32, half: usize) -> &Row {
        &self.rows[register as usize * self.halves + half]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, register: u32, half: usize) -> &mut Row {
        &mut self.rows[register as usize * self.halves + half]
    }

    #[inline(always)]
    pub fn lane(&self, register: u32, lane: u32) -> Word {
        let row = self.row(register, lane as usize / 32);
        Word::defined_if(
            row.undefined >> (lane % 32) & 1 == 0,
            row.lanes[lane as usize % 32],
        )
    }

    /// A lane is undefined as soon as one bit is.
    #[inline(always)]
    pub fn set_lane(&mut self, register: u32, lane: u32, word: Word) {
        let row = self.row_mut(register, lane as usize / 32);
        row.lanes[lane as usize % 32] = word.value;
        row.undefined =
            row.undefined & !(1 << (lane % 32)) | u32::from(word.undefined != 0) << (lane % 32);
    }
}
