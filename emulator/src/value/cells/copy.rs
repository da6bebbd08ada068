//! Copies many words at once. A copy is in no cache.

use std::ops::Range;

use super::Cells;
use super::content::{Content, DETAILED, Details, Page, STATE};
use super::row::{ROW_WORDS, lanes_at};

/// So many words are looked at for one formula. More would be looked at again and again if the
/// last of them had another.
pub(super) const MAX_LOOKAHEAD: usize = 8 * ROW_WORDS;

/// What [`Cells::copy_lanes`] moves, and which way.
#[derive(Clone, Copy)]
pub(crate) struct Transposition {
    /// From 2 to 4.
    pub dwords: usize,
    /// The words of a register.
    pub lanes: usize,
    pub is_to_registers: bool,
}

/// Returns false if it comes to a page. Copying the rows before that again does no harm.
#[inline(always)]
fn copy_formulas(own: &mut [Content], others: &[Content]) -> bool {
    // Four registers of a wave64, as most loops move them.
    if let (Ok(own), Ok(others)) = (
        <&mut [Content; 8]>::try_from(&mut *own),
        <&[Content; 8]>::try_from(others),
    ) {
        let has_pages = others.iter().any(|it| it.page().is_some());
        return (!has_pages).then(|| *own = *others).is_some();
    }
    let copy =
        |(own, other): (&mut Content, &Content)| other.page().is_none().then(|| *own = *other);
    own.iter_mut().zip(others).try_for_each(copy).is_some()
}

impl Cells {
    /// The one formula that gives `count` words from `index` on, if they are kept as one.
    #[inline(always)]
    pub(super) fn formula_at(&self, index: usize, count: usize) -> Option<Content> {
        let mut row = index / ROW_WORDS;
        let first = self.rows.get(row)?;
        let mut content = first;
        let mut end = index % ROW_WORDS + count;
        while end > content.lanes() {
            let next = self.rows.get(row + 1)?;
            if !content.goes_on_in(next) {
                return None;
            }
            content = next;
            row += 1;
            end -= ROW_WORDS;
        }
        Some(first.skip(index % ROW_WORDS))
    }

    /// Makes the words of `range` those of a formula.
    #[inline(always)]
    pub(super) fn put(&mut self, range: Range<usize>, content: Content) {
        let rows = self
            .rows
            .get_mut(range.start / ROW_WORDS..range.end / ROW_WORDS);
        match rows {
            // Mostly it is one register.
            Some([low, high]) if (range.start | range.end).is_multiple_of(ROW_WORDS) => {
                *low = content.skip(0);
                *high = content.skip(ROW_WORDS);
            }
            _ => self.put_any(range, content),
        }
    }

    #[inline(never)]
    fn put_any(&mut self, range: Range<usize>, mut content: Content) {
        let mut index = range.start;
        self.reach(range.end.div_ceil(ROW_WORDS));
        if !index.is_multiple_of(ROW_WORDS) && index < range.end {
            let count = (ROW_WORDS - index % ROW_WORDS).min(range.len());
            self.put_part(index, count, content);
            content = content.skip(count);
            index += count;
        }
        let rows = (range.end - index) / ROW_WORDS;
        for (number, row) in self.rows[index / ROW_WORDS..][..rows]
            .iter_mut()
            .enumerate()
        {
            *row = content.skip(number * ROW_WORDS);
        }
        content = content.skip(rows * ROW_WORDS);
        index += rows * ROW_WORDS;
        if index < range.end {
            self.put_part(index, range.end - index, content);
        }
    }

    /// The words lie in one row. It needs no page if they start it, or go on from those before.
    #[inline]
    fn put_part(&mut self, index: usize, count: usize, content: Content) {
        let lanes = lanes_at(index, count);
        let row = &mut self.rows[index / ROW_WORDS];
        let whole = content.skip(lanes.start.wrapping_neg());
        let is_formula = row.page().is_none();
        if is_formula && lanes.start == 0 && row.lanes() <= count {
            *row = whole.cut(count);
        } else if lanes.start <= row.lanes() && row.cut(ROW_WORDS) == whole {
            *row = whole.cut(lanes.end.max(row.lanes()));
        } else {
            let details = (content.state() == DETAILED).then(|| content.details());
            self.write_part(index, &Page::of(content), details.as_ref(), 0..count);
        }
    }

    /// Writes some lanes of a page from `index` on. They must fit in that row.
    #[inline(never)]
    fn write_part(
        &mut self,
        index: usize,
        page: &Page,
        details: Option<&Details>,
        from: Range<usize>,
    ) {
        let lanes = lanes_at(index, from.len());
        let number = self.open(index / ROW_WORDS);
        let own = &mut self.pages[number];
        own.words[lanes.clone()].copy_from_slice(&page.words[from.clone()]);
        let states = &mut own.states[lanes.clone()];
        states.copy_from_slice(&page.states[from.clone()]);
        if page.any_state() & !STATE != 0 {
            states.iter_mut().for_each(|state| *state &= STATE);
        }
        if let Some(details) = details {
            self.details_mut(number)[lanes].copy_from_slice(&details[from]);
        }
    }

    /// Mostly this is one move for each row.
    #[inline(always)]
    pub fn copy(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        if (index | from | count).is_multiple_of(ROW_WORDS) {
            let rows = count / ROW_WORDS;
            let own = self
                .rows
                .get_mut(index / ROW_WORDS..index / ROW_WORDS + rows);
            let others = source.rows.get(from / ROW_WORDS..from / ROW_WORDS + rows);
            if own
                .zip(others)
                .is_some_and(|(own, others)| copy_formulas(own, others))
            {
                return;
            }
        }
        self.copy_any(index, source, from, count);
    }

    #[inline(never)]
    fn copy_any(&mut self, mut index: usize, source: &Cells, mut from: usize, count: usize) {
        let end = index + count;
        while index < end {
            let mut done = end - index;
            if done >= ROW_WORDS && (index | from).is_multiple_of(ROW_WORDS) {
                done -= done % ROW_WORDS;
                self.copy_rows(
                    index / ROW_WORDS,
                    source,
                    from / ROW_WORDS,
                    done / ROW_WORDS,
                );
            } else if let Some(content) = source.formula_at(from, done.min(MAX_LOOKAHEAD)) {
                done = done.min(MAX_LOOKAHEAD);
                self.put(index..index + done, content);
            } else {
                done = done.min(ROW_WORDS - (index % ROW_WORDS).max(from % ROW_WORDS));
                self.copy_part(index, source, from, done);
            }
            index += done;
            from += done;
        }
    }

    fn copy_rows(&mut self, row: usize, source: &Cells, from: usize, rows: usize) {
        self.reach(row + rows);
        let known = source.rows.get(from..).unwrap_or_default();
        let known = &known[..rows.min(known.len())];
        let (copied, rest) = self.rows[row..row + rows].split_at_mut(known.len());
        copied.copy_from_slice(known);
        rest.fill(Content::UNDEFINED);
        for (offset, content) in known.iter().enumerate() {
            if let Some(page) = content.page() {
                self.copy_page(row + offset, source, page);
            }
        }
    }

    #[inline(never)]
    fn copy_page(&mut self, row: usize, source: &Cells, source_page: usize) {
        let number = self.blank_page(row);
        let page = &mut self.pages[number];
        *page = source.pages[source_page];
        if source.has_residents {
            page.states.iter_mut().for_each(|state| *state &= STATE);
        }
        if let Some(details) = source.details.get(source_page)
            && page.has_details()
        {
            *self.details_mut(number) = *details;
        }
    }

    /// The words lie in one row on each side.
    fn copy_part(&mut self, index: usize, source: &Cells, from: usize, count: usize) {
        if let Some(content) = source.formula_at(from, count) {
            return self.put(index..index + count, content);
        }
        let mut spare = None;
        let page = source.page(from / ROW_WORDS, &mut spare);
        let details = page
            .has_details()
            .then(|| source.details_of(from / ROW_WORDS));
        self.write_part(index, page, details.as_ref(), lanes_at(from, count));
    }

    /// Copies `rows` rows, the first one first. `index` and `from` must be the start of one.
    #[inline(always)]
    pub fn copy_rows_within(&mut self, index: usize, from: usize, rows: usize) {
        let ranges = [index, from].map(|start| start / ROW_WORDS..start / ROW_WORDS + rows);
        if let Ok([own, others]) = self.rows.get_disjoint_mut(ranges)
            && copy_formulas(own, others)
        {
            return;
        }
        self.copy_any_rows_within(index, from, rows);
    }

    #[inline(never)]
    fn copy_any_rows_within(&mut self, index: usize, from: usize, rows: usize) {
        self.reach(index.max(from) / ROW_WORDS + rows);
        for row in 0..rows {
            let content = self.rows[from / ROW_WORDS + row];
            match content.page() {
                None => self.rows[index / ROW_WORDS + row] = content,
                Some(page) => self.copy_page_within(index / ROW_WORDS + row, page),
            }
        }
    }

    #[inline(never)]
    fn copy_page_within(&mut self, row: usize, source: usize) {
        let number = self.blank_page(row);
        self.pages[number] = self.pages[source];
        if source < self.details.len() && self.pages[source].has_details() {
            *self.details_mut(number) = self.details[source];
        }
    }

    /// Copies between some registers and a block that has each lane's words side by side.
    #[inline(always)]
    pub fn copy_lanes(&mut self, index: usize, source: &Cells, from: usize, shape: Transposition) {
        match shape.dwords {
            2 => self.transpose::<2>(index, source, from, shape),
            3 => self.transpose::<3>(index, source, from, shape),
            _ => self.transpose::<4>(index, source, from, shape),
        }
    }

    #[inline(never)]
    fn transpose<const DWORDS: usize>(
        &mut self,
        index: usize,
        source: &Cells,
        from: usize,
        shape: Transposition,
    ) {
        let shape = Transposition {
            dwords: DWORDS,
            ..shape
        };
        if self.transpose_formula(index, source, from, shape).is_some() {
            return;
        }
        for in_registers in (0..shape.lanes).step_by(ROW_WORDS) {
            let in_block = in_registers * DWORDS;
            let (index, from) = match shape.is_to_registers {
                true => (index + in_registers, from + in_block),
                false => (index + in_block, from + in_registers),
            };
            if self
                .transpose_plain::<DWORDS>(index, source, from, shape)
                .is_none()
            {
                self.transpose_by_word(index, source, from, shape);
            }
        }
    }

    /// `None`, having done nothing, unless the block is one formula.
    #[inline(always)]
    fn transpose_formula(
        &mut self,
        index: usize,
        source: &Cells,
        from: usize,
        shape: Transposition,
    ) -> Option<()> {
        let Transposition { dwords, lanes, .. } = shape;
        if shape.is_to_registers {
            let block = source.formula_at(from, dwords * lanes)?;
            for dword in 0..dwords {
                let start = index + dword * lanes;
                self.put(start..start + lanes, block.skip(dword).thinned(dwords)?);
            }
            return Some(());
        }
        let register = |dword: usize| source.formula_at(from + dword * lanes, lanes);
        let leading = [register(0)?, register(1)?];
        let block = leading[0].leading_to(leading[1]);
        for dword in 0..dwords {
            let content = leading.get(dword).copied().or_else(|| register(dword))?;
            (content == block.skip(dword).thinned(dwords)?).then_some(())?;
        }
        self.put(index..index + dwords * lanes, block);
        Some(())
    }

    /// Does the lanes of one row. `None`, having done nothing, unless all their words are plain.
    #[inline(never)]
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
                let row = (index + dword * shape.lanes) / ROW_WORDS;
                self.set_page(row, &block.map(|lane| lane[dword]));
            }
            return Some(());
        }
        let mut spares = [None; DWORDS];
        let mut rows = [&[0; ROW_WORDS]; DWORDS];
        for (dword, spare) in spares.iter_mut().enumerate() {
            rows[dword] = source.plain_row(from + dword * shape.lanes, spare)?;
        }
        for (lane, words) in block.iter_mut().enumerate() {
            *words = rows.map(|row| row[lane]);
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
