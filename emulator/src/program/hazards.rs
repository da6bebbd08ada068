//! The hazards that a wave must look out for as it runs.
//!
//! Wait states are a matter of a few instructions in a row. Decoding finds every instruction from
//! which some path might break a rule, and a wave counts only after those.

use super::flow::successors;
use super::op::{Access, Direction, Indexing, Kind, Op, System, Wait, attention};
use super::uses::{ALIASES, EXEC};
use crate::family::{Family, Link, WaitStates, sort};
use crate::vocabulary::{Hwreg, Site, Slot};

pub(super) const MAX_INSTRUCTION_WORDS: usize = 4;

impl Op {
    pub(super) fn is(&self, sorts: u32) -> bool {
        self.sorts & sorts != 0
    }

    pub(crate) fn wait_states(&self) -> u32 {
        match self.kind {
            Kind::Nop(count) => count,
            _ => 1,
        }
    }

    fn hardware_register(&self) -> Option<Hwreg> {
        match self.kind {
            Kind::System(System::GetRegister { field, .. } | System::SetRegister { field, .. }) => {
                Some(field.register)
            }
            _ => None,
        }
    }

    pub(crate) fn carry_in(&self) -> u128 {
        match self.kind {
            Kind::Lanes(op) => op.mask_in.low.bit() | op.mask_in.high.bit(),
            _ => 0,
        }
    }

    pub(super) fn waits(&self, covers: impl Fn(&Wait) -> bool) -> bool {
        matches!(&self.kind, Kind::Wait(wait) if covers(wait))
    }

    /// Whether it is an `s_wait_alu` with these fields at 0.
    pub(super) fn waits_for_alu(&self, fields: u16) -> bool {
        matches!(self.kind, Kind::WaitAlu(given) if given & fields == 0)
    }
}

/// Whether a rule can start at `first`, whatever follows.
pub(super) fn can_start(rule: &WaitStates, first: &Op) -> bool {
    first.is(rule.first)
        && match rule.link {
            Link::M0 => first.writes & Slot::M0.bit() != 0,
            Link::Exec => first.writes & EXEC != 0,
            Link::Sgpr | Link::LaneNumber | Link::CarryIn | Link::MixedVcc => first.writes != 0,
            _ => true,
        }
}

/// Whether it can end at `then`. Which VGPRs are meant is known only when they run.
pub(super) fn can_end(rule: &WaitStates, first: &Op, then: &Op) -> bool {
    let may_share = |read: u128| {
        let numbered = Slot::FIRST_ALIAS.bit() - 1;
        let may_alias =
            |names: u128, numbers: u128| names & ALIASES != 0 && numbers & numbered != 0;
        // A register beyond the allocation reads as s0.
        first.writes & (read | (3 * u128::from(read >> 16 & numbered >> 16 != 0))) != 0
            || may_alias(first.writes, read)
            || may_alias(read, first.writes)
    };
    then.is(rule.then)
        && match rule.link {
            Link::HardwareRegister => first.hardware_register() == then.hardware_register(),
            Link::Sgpr | Link::LaneNumber => may_share(then.reads),
            Link::MixedVcc => {
                let operands = then.reads & !then.carry_in();
                may_share(operands) && first.writes & operands == 0
            }
            Link::CarryIn => first.writes & then.carry_in() != 0,
            _ => true,
        }
}

/// Whether a move and an access have no VGPR in common unless M0 is added to the move's result.
fn name_other_vgprs(family: &Family, rule: &WaitStates, first: &Op, then: &Op) -> bool {
    let (Link::Vgpr, Kind::VectorMove(written), Kind::Access(access)) =
        (rule.link, &first.kind, &then.kind)
    else {
        return false;
    };
    let data = access.data[..access.dwords.into()].iter().map(|it| it.0);
    let mut named = data.chain(access.addressing.vgprs().into_iter().flatten());
    !family.roles.banks.exists()
        && written.indexing == Indexing::None
        && matches!(access.direction, Direction::Load | Direction::Store)
        && named.all(|it| it.number != written.destination.number)
}

/// Calls `visit` with each instruction that can come after fewer than `count` wait states, and
/// with those wait states. Returns false if a jump through a register hides some.
pub(super) fn walk(
    ops: &[Op],
    index: usize,
    [found, count]: [u32; 2],
    visit: &mut impl FnMut(usize, u32),
) -> bool {
    let Some(successors) = successors(index, &ops[index]) else {
        return false;
    };
    let mut is_complete = true;
    for next in successors.into_iter().flatten() {
        if let Some(op) = ops.get(next) {
            visit(next, found);
            let found = found + op.wait_states();
            is_complete &= found >= count || walk(ops, next, [found, count], visit);
        }
    }
    is_complete
}

/// Only ever widens a window, so it can be run again when an instruction has been replaced. It
/// calls `depends_on` with each word that the result depends on.
pub(super) fn open_window(
    family: &Family,
    ops: &mut [Op],
    index: usize,
    mut depends_on: impl FnMut(usize),
) {
    let first = &ops[index];
    let mut window = first.window;
    let mut needs = 0;
    let rules = family.hazards.rules();
    for rule in rules.filter(|rule| !rule.is_warning && can_start(rule, first)) {
        let mut breaks_with = 0;
        let is_complete = walk(ops, index, [0, rule.count], &mut |then, _| {
            if can_end(rule, first, &ops[then]) {
                breaks_with |= match name_other_vgprs(family, rule, first, &ops[then]) {
                    true => attention::INDEXED,
                    false => attention::ALWAYS,
                };
            }
            depends_on(then);
        });
        if !is_complete {
            breaks_with |= attention::ALWAYS;
        }
        if breaks_with != 0 {
            window = window.max(rule.count as u8);
            needs |= breaks_with;
        }
    }
    if let Kind::Clause(length) = first.kind {
        (index..=index + MAX_INSTRUCTION_WORDS * usize::from(length)).for_each(depends_on);
    }
    if intruder_in_clause(family, ops, index).is_some() {
        needs |= attention::ALWAYS;
    }
    ops[index].attention |= needs;
    ops[index].window = window;
}

/// If an `s_clause` is at `index`, the first instruction in its clause that may not be there.
pub(crate) fn intruder_in_clause(family: &Family, ops: &[Op], index: usize) -> Option<Site> {
    let Kind::Clause(length) = ops[index].kind else {
        return None;
    };
    let units = sort::VECTOR | sort::SCALAR_MEMORY;
    let type_of = |op: &Op| match op.kind {
        Kind::Access(Access {
            direction, is_flat, ..
        }) if op.is(sort::VECTOR_MEMORY) => {
            let way = match direction {
                _ if family.hazards.mixes_directions_in_clauses => 0,
                Direction::Load | Direction::LoadToLds => 0,
                Direction::Store | Direction::StoreFromLds => 1,
                Direction::Atomic { .. } => 2,
            };
            (sort::VECTOR_MEMORY, is_flat, way)
        }
        _ => (op.sorts & units, false, 0),
    };
    let mut at = index + 1;
    let wanted = type_of(ops.get(at)?);
    for position in 0..length {
        let op = ops.get(at)?;
        let is_filler = position != 0
            && !op.is(units)
            && matches!(op.kind, Kind::Nop(_) | Kind::System(System::Sleep));
        if !is_filler && (!op.is(units) || type_of(op) != wanted) {
            return Some(Site(at as u32));
        }
        at += op.size_words as usize;
    }
    None
}
