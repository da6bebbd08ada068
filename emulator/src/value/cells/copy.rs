//! Copies many words at once. A copy is in no cache.

use super::{Cells, DETAILED, Form, PLAIN, Page, ROW_WORDS, STATE};

/// What [`Cells::copy_lanes`] moves, and which way.
#[derive(Clone, Copy)]
pub(crate) struct Transposition {
    /// From 2 to 4.
    pub dwords: usize,
    /// The words of a register.
    pub lanes: usize,
    pub is_to_registers: bool,
}

impl Cells {
    /// Copies one or two whole rows' worth of words. Mostly that is one move for each.
    #[inline(always)]
    pub fn copy_rows(&mut self, index: usize, source: &Cells, from: usize, rows: usize) {
        if !(index | from).is_multiple_of(ROW_WORDS) {
            return self.copy(index, source, from, rows * ROW_WORDS);
        }
        self.copy_row(index / ROW_WORDS, source, from / ROW_WORDS);
        if rows == 2 {
            self.copy_row(index / ROW_WORDS + 1, source, from / ROW_WORDS + 1);
        }
    }

    #[inline(always)]
    fn copy_row(&mut self, row: usize, source: &Cells, from: usize) {
        match (source.rows.get(from), self.rows.get_mut(row)) {
            (Some(content), Some(own)) if content.form != Form::Page => *own = *content,
            _ => self.copy_any_row(row, source, from),
        }
    }

    #[inline(never)]
    fn copy_any_row(&mut self, row: usize, source: &Cells, from: usize) {
        let content = source.content(from);
        if content.form != Form::Page {
            *self.content_mut(row) = content;
            return;
        }
        let number = self.blank_page(row);
        let page = &mut self.pages[number];
        *page = source.pages[content.first as usize];
        if source.has_residents {
            page.states.iter_mut().for_each(|state| *state &= STATE);
        }
        if let Some(details) = source.details.get(content.first as usize)
            && page.has_details()
        {
            *self.details_mut(number) = *details;
        }
    }

    /// Both must be the start of a row.
    #[inline(always)]
    pub fn copy_row_within(&mut self, index: usize, from: usize) {
        let row = index / ROW_WORDS;
        match self.rows.get(from / ROW_WORDS) {
            Some(&content) if content.form != Form::Page && row < self.rows.len() => {
                self.rows[row] = content;
            }
            _ => self.copy_any_row_within(row, from / ROW_WORDS),
        }
    }

    #[inline(never)]
    fn copy_any_row_within(&mut self, row: usize, from: usize) {
        let content = self.content(from);
        if content.form != Form::Page {
            *self.content_mut(row) = content;
            return;
        }
        let source = content.first as usize;
        let number = self.blank_page(row);
        self.pages[number] = self.pages[source];
        if source < self.details.len() && self.pages[source].has_details() {
            *self.details_mut(number) = self.details[source];
        }
    }

    #[inline(never)]
    pub fn copy(&mut self, mut index: usize, source: &Cells, mut from: usize, count: usize) {
        let end = index + count;
        while index < end {
            let rows = (end - index) / ROW_WORDS;
            let done = if rows != 0 && (index | from).is_multiple_of(ROW_WORDS) {
                for row in 0..rows {
                    self.copy_row(index / ROW_WORDS + row, source, from / ROW_WORDS + row);
                }
                rows * ROW_WORDS
            } else {
                let room = ROW_WORDS - (index % ROW_WORDS).max(from % ROW_WORDS);
                let count = room.min(end - index);
                self.copy_part(index, source, from, count);
                count
            };
            index += done;
            from += done;
        }
    }

    /// The words lie in one row on each side.
    fn copy_part(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        let own = index % ROW_WORDS..index % ROW_WORDS + count;
        let others = from % ROW_WORDS..from % ROW_WORDS + count;
        let content = source.content(from / ROW_WORDS);
        let number = self.open(index / ROW_WORDS);
        let Page { words, states } = &mut self.pages[number];
        let (words, states) = (&mut words[own.clone()], &mut states[own.clone()]);
        let has_details = if content.form == Form::Page {
            let page = &source.pages[content.first as usize];
            words.copy_from_slice(&page.words[others.clone()]);
            states.copy_from_slice(&page.states[others.clone()]);
            if source.has_residents {
                states.iter_mut().for_each(|state| *state &= STATE);
            }
            page.has_details()
        } else {
            content.formula().skip(others.start).write(words);
            states.fill(content.state());
            content.state() == DETAILED
        };
        if has_details {
            let details = source.details_of(from / ROW_WORDS);
            self.details_mut(number)[own].copy_from_slice(&details[others]);
        }
    }

    /// Copies between some registers and a block that has each lane's words side by side.
    #[inline(never)]
    pub fn copy_lanes(&mut self, index: usize, source: &Cells, from: usize, shape: Transposition) {
        for in_registers in (0..shape.lanes).step_by(ROW_WORDS) {
            let in_block = in_registers * shape.dwords;
            let (index, from) = match shape.is_to_registers {
                true => (index + in_registers, from + in_block),
                false => (index + in_block, from + in_registers),
            };
            let is_done = match shape.dwords {
                2 => self.transpose_plain::<2>(index, source, from, shape),
                3 => self.transpose_plain::<3>(index, source, from, shape),
                _ => self.transpose_plain::<4>(index, source, from, shape),
            };
            if is_done.is_none() {
                self.transpose_by_word(index, source, from, shape);
            }
        }
    }

    /// Does the lanes of one row. `None`, having done nothing, unless all their words are plain.
    fn transpose_plain<const DWORDS: usize>(
        &mut self,
        index: usize,
        source: &Cells,
        from: usize,
        shape: Transposition,
    ) -> Option<()> {
        let mut block = [[0; DWORDS]; ROW_WORDS];
        if shape.is_to_registers {
            source.read_plain(from, block.as_flattened_mut())?;
            for dword in 0..DWORDS {
                let page = self.blank_page((index + dword * shape.lanes) / ROW_WORDS);
                self.pages[page] = Page {
                    words: std::array::from_fn(|lane| block[lane][dword]),
                    states: [PLAIN; ROW_WORDS],
                };
            }
            return Some(());
        }
        let mut spares = [None; DWORDS];
        let mut rows = [&[0; ROW_WORDS]; DWORDS];
        for (dword, spare) in spares.iter_mut().enumerate() {
            rows[dword] = source.plain_row(from + dword * shape.lanes, spare)?;
        }
        for (lane, words) in block.iter_mut().enumerate() {
            *words = std::array::from_fn(|dword| rows[dword][lane]);
        }
        self.set_words(index, block.as_flattened());
        Some(())
    }

    fn transpose_by_word(
        &mut self,
        index: usize,
        source: &Cells,
        from: usize,
        shape: Transposition,
    ) {
        for dword in 0..shape.dwords {
            for lane in 0..ROW_WORDS {
                let in_registers = dword * shape.lanes + lane;
                let in_block = lane * shape.dwords + dword;
                match shape.is_to_registers {
                    true => self.set(index + in_registers, source.get(from + in_block)),
                    false => self.set(index + in_block, source.get(from + in_registers)),
                }
            }
        }
    }
}
