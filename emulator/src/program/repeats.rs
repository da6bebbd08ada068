//! Finds instructions that do the same to one register after another, as an unrolled loop's do.
//! One short cut can run them all, and check once what they have in common.

use std::ops::Range;

use super::hazards::MAX_INSTRUCTION_WORDS;
use super::op::{Access, AccessForm, Addressing, Kind, Op, Repeats, VectorSource, Vgpr};

const MAX_REPEATS: u8 = 16;

/// Works them out for `range` and for the instructions that lead into it. They must be right for
/// those after it.
pub(super) fn find(ops: &mut [Op], range: Range<usize>) {
    let mut first_changed = range.start;
    for index in (0..range.end).rev() {
        if index + MAX_INSTRUCTION_WORDS < first_changed {
            break;
        }
        let op = &ops[index];
        let next = ops.get(index + op.size_words as usize);
        let repeats = next.and_then(|it| joined(op, it)).unwrap_or(Repeats::ONCE);
        if repeats != op.repeats {
            first_changed = first_changed.min(index);
            ops[index].repeats = repeats;
        }
    }
}

fn joined(op: &Op, next: &Op) -> Option<Repeats> {
    // What lets the first take a short cut must let the others too.
    let needs_no_more = next.attention & !op.attention == 0;
    if !(needs_no_more && next.marks == op.marks && next.size_words == op.size_words) {
        return None;
    }
    let offset_step = match (&op.kind, &next.kind) {
        (Kind::Access(one), Kind::Access(next)) => offset_step(one, next)?,
        (Kind::VectorMove(one), Kind::VectorMove(next)) => {
            let (VectorSource::Vgpr(source), VectorSource::Vgpr(next_source)) =
                (one.source, next.source)
            else {
                return None;
            };
            let is_alike = one.indexing == next.indexing && follows(source, next_source);
            (is_alike && follows(one.destination, next.destination)).then_some(0)?
        }
        (Kind::IndexedMove(one), Kind::IndexedMove(next)) => {
            let is_alike = one.wide && next.wide && one.indexing == next.indexing;
            let goes_on = one.source.low.is_real()
                && next.source.low == one.source.low.plus(2)
                && next.destination == one.destination.plus(2);
            (is_alike && goes_on).then_some(0)?
        }
        _ => return None,
    };
    let later = match next.repeats.offset_step == offset_step {
        true => next.repeats.count,
        false => 1,
    };
    Some(Repeats {
        count: MAX_REPEATS.min(later + 1),
        offset_step,
    })
}

fn follows(one: Vgpr, next: Vgpr) -> bool {
    next.number == one.number + 1 && next.position == one.position
}

/// From the offset of an access of one dword to that of the next, if they are otherwise alike.
fn offset_step(one: &Access, next: &Access) -> Option<u16> {
    let has_fixed_address = match one.form {
        AccessForm::Store | AccessForm::LoadToLds => true,
        // It might load the address of the next.
        AccessForm::Load => one.addressing.vgprs().iter().all(Option::is_none),
        _ => false,
    };
    let is_alike = one.form == next.form
        && one.addressing == next.addressing
        && one.is_near == next.is_near
        && one.is_flat == next.is_flat
        && !matches!(one.addressing, Addressing::Scratch { .. });
    let (register, offset) = one.data[0];
    let (next_register, next_offset) = next.data[0];
    let goes_on = one.form == AccessForm::LoadToLds || follows(register, next_register);
    let step = u16::try_from(next_offset - offset).ok();
    step.filter(|_| has_fixed_address && is_alike && goes_on)
}
