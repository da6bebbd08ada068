//! The hazards that are only warnings. Decoding settles them over all paths, as LLVM does it.

use std::collections::VecDeque;
use std::ops::Range;

use super::flow::successors;
use super::hazards::{can_end, can_start, walk};
use super::op::{Kind, Op, System};
use super::uses::VCC;
use crate::family::{Family, WaitStates, sort};
use crate::vocabulary::{Site, Slot, Warning};

/// A sequence of instructions that a guide or LLVM avoids.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazard {
    /// What the later instruction does, and after what.
    pub rule: &'static str,
    /// The earlier instruction, if there is one.
    pub first: Option<Site>,
    /// What to put between the two.
    pub cure: String,
}

/// A hazard that lasts until something ends it, however far on.
struct Lasting {
    applies: fn(&Family) -> bool,
    warning: Warning,
    rule: &'static str,
    cure: &'static str,
    /// What is pending after an instruction, from what was before it. More never gives less.
    step: fn(u128, &Op) -> u128,
    is_broken: fn(u128, &Op) -> bool,
    /// Whether the first can be what the second comes too soon after.
    is_cause: fn(&Op, &Op) -> bool,
}

const MEMORY: u32 = sort::LDS | sort::VECTOR_MEMORY;
const ALU: u32 = sort::SCALAR_ALU | sort::VECTOR_ALU;
const EVEN: u128 = (u128::MAX / 3) & ((1 << Slot::SCC.0) - 1);

/// The even register of each pair that has one of `registers`. SCC, M0 and EXEC are in none.
fn pairs(registers: u128) -> u128 {
    (registers | registers >> 1) & EVEN
}

/// A pair's even bit says that a vector instruction has read it, and its odd bit that one of
/// `writer` has written it since. `settled` has the pairs that this instruction waits for.
fn step_pairs(pending: u128, op: &Op, writer: u32, settled: u128) -> u128 {
    let settles_all = op.waits(|wait| wait.alu)
        || matches!(
            op.kind,
            Kind::ScalarAccess(_) | Kind::System(System::Allocate(_))
        )
        || matches!(&op.kind, Kind::Access(access) if access.addressing.is_buffer());
    let settled = if settles_all { EVEN } else { settled };
    let read = pairs(op.reads) * u128::from(op.is(sort::VECTOR_ALU));
    let pending = pending & !(settled << 1) | read;
    // A result that comes back through a counter is no write of the ALU's.
    let is_counted = matches!(
        op.kind,
        Kind::System(System::Ask { .. } | System::GetBarrier { .. })
    );
    match op.is(writer) && !is_counted {
        true => pending | (pairs(op.writes) & pending) << 1,
        false => pending,
    }
}

fn reads_pending_pair(pending: u128, op: &Op) -> bool {
    op.is(ALU) && pairs(op.reads) << 1 & pending != 0
}

#[rustfmt::skip]
const LASTING: [Lasting; 5] = [
    Lasting {
        applies: |family| family.hazards.has_sgpr_hazard,
        warning: Warning::SgprHazard,
        rule: "reads an SGPR after a scalar write, where a vector instruction had read it before",
        cure: "s_wait_alu depctr_sa_sdst(0)",
        step: |pending, op| step_pairs(pending, op, sort::SCALAR_ALU, EVEN * u128::from(op.waits_for_alu(1))),
        is_broken: reads_pending_pair,
        is_cause: |first, then| first.is(sort::SCALAR_ALU) && pairs(first.writes) & pairs(then.reads) != 0,
    },
    Lasting {
        applies: |family| family.hazards.has_sgpr_hazard,
        warning: Warning::SgprHazard,
        rule: "reads an SGPR after a vector write, where a vector instruction had read it before",
        cure: "s_wait_alu depctr_va_sdst(0), or depctr_va_vcc(0) for VCC",
        step: |pending, op| {
            let settled = (pairs(VCC) * u128::from(op.waits_for_alu(2))) | (pairs(!VCC) * u128::from(op.waits_for_alu(7 << 9)));
            step_pairs(pending, op, sort::VECTOR_ALU, settled)
        },
        is_broken: |pending, op| op.is(sort::VECTOR_ALU) && reads_pending_pair(pending, op),
        is_cause: |first, then| first.is(sort::VECTOR_ALU) && pairs(first.writes) & pairs(then.reads) != 0,
    },
    Lasting {
        applies: |family| family.hazards.has_memory_hazards,
        warning: Warning::Hazard,
        rule: "writes a scalar register that a vector memory or LDS instruction may still be reading (LLVM's vmem-to-scalar-write-hazard)",
        cure: "a vector ALU instruction, or s_waitcnt_depctr 0xffe3",
        step: |pending, op| match op.is(MEMORY) {
            true => pending | op.reads,
            false if op.is(sort::VECTOR_ALU) || op.waits(|wait| wait.loads | wait.lds == 0) || op.waits_for_alu(7 << 2) => 0,
            false => pending,
        },
        is_broken: |pending, op| op.is(sort::SCALAR_ALU | sort::SCALAR_MEMORY) && op.writes & pending != 0,
        is_cause: |first, then| first.is(MEMORY) && first.reads & then.writes != 0,
    },
    Lasting {
        applies: |family| family.hazards.has_memory_hazards,
        warning: Warning::Hazard,
        rule: "writes, from the vector ALU, an SGPR that a scalar memory instruction may still be reading (LLVM's smem-to-vector-write-hazard)",
        cure: "a scalar ALU instruction",
        step: |pending, op| match op.is(sort::SCALAR_MEMORY) {
            true => pending | op.reads,
            false if op.is(sort::SCALAR_ALU) || op.waits(|wait| wait.scalar == 0) => 0,
            false => pending,
        },
        is_broken: |pending, op| op.is(sort::VECTOR_ALU) && op.writes & pending != 0,
        is_cause: |first, then| first.is(sort::SCALAR_MEMORY) && first.reads & then.writes != 0,
    },
    // The low word has the unit that was used last, and the next word that before the last branch.
    Lasting {
        applies: |family| family.hazards.has_memory_hazards,
        warning: Warning::Hazard,
        rule: "uses LDS and vector memory on either side of a branch (LLVM's lds-branch-vmem-war-hazard)",
        cure: "s_waitcnt_vscnt null, 0",
        step: |pending, op| match op.sorts & MEMORY {
            0 if op.is(sort::BRANCH) => pending | u128::from(pending as u32) << 32,
            0 if op.waits(|wait| wait.stores == 0) => 0,
            0 => pending,
            unit => unit.into(),
        },
        is_broken: |pending, op| op.is(MEMORY) && (pending >> 32) as u32 & !op.sorts != 0,
        is_cause: |first, then| first.is(MEMORY & !then.sorts),
    },
];

/// The ways from each word of an image. A jump through a register may end any call.
struct Graph<'a> {
    ops: &'a [Op],
    image: Range<usize>,
    returns: Vec<usize>,
}

impl<'a> Graph<'a> {
    /// So many calls are followed back, which bounds the work on hostile code.
    const MAX_RETURNS: usize = 64;

    fn new(ops: &'a [Op], image: Range<usize>) -> Self {
        let is_call = |&index: &usize| {
            matches!(ops[index].kind, Kind::System(System::Jump { link, .. }) if link.low.is_real())
                && successors(index, &ops[index]) != Some([Some(index + 1), None])
        };
        let calls = image.clone().filter(is_call).take(Self::MAX_RETURNS);
        Graph {
            ops,
            returns: calls.map(|index| index + 1).collect(),
            image,
        }
    }

    fn after(&self, index: usize) -> impl Iterator<Item = usize> {
        let known = successors(index, &self.ops[index]);
        let returns = self.returns.iter().filter(move |_| known.is_none());
        let all = known
            .into_iter()
            .flatten()
            .flatten()
            .chain(returns.copied());
        all.filter(|next| self.image.contains(next))
    }

    /// What may be pending before each word. `None` where nothing leads.
    fn pending(&self, hazard: &Lasting) -> Vec<Option<u128>> {
        let mut pending = vec![None; self.image.end];
        // A first level is entered at its first two words.
        let entries = self
            .image
            .clone()
            .take(if self.image.start == 0 { 2 } else { 1 });
        let mut work = VecDeque::from_iter(entries);
        work.iter().for_each(|&entry| pending[entry] = Some(0));
        while let Some(index) = work.pop_front() {
            let mut after = (hazard.step)(pending[index].unwrap_or(0), &self.ops[index]);
            if hazard.warning == Warning::SgprHazard && self.ends_ds_nops(index) {
                after = 0;
            }
            for next in self.after(index) {
                let joined = Some(pending[next].unwrap_or(0) | after);
                if std::mem::replace(&mut pending[next], joined) != joined {
                    work.push_back(next);
                }
            }
        }
        pending
    }

    /// A run of `ds_nop`, four for each half of a wave64, makes the chip forget the reads.
    fn ends_ds_nops(&self, index: usize) -> bool {
        let is_ds_nop = |at: usize| matches!(self.ops[at].kind, Kind::DsNop);
        (0..8).all(|back| index.checked_sub(2 * back).is_some_and(is_ds_nop))
    }

    /// The nearest instruction before `then` that can be the cause of a hazard there.
    fn cause(&self, hazard: &Lasting, pending: &[Option<u128>], then: usize) -> Option<Site> {
        let mut before = vec![Vec::new(); self.image.end];
        for index in self.image.clone().filter(|&index| pending[index].is_some()) {
            self.after(index).for_each(|next| before[next].push(index));
        }
        let mut work = VecDeque::from(std::mem::take(&mut before[then]));
        while let Some(index) = work.pop_front() {
            let after = (hazard.step)(pending[index]?, &self.ops[index]);
            if (hazard.is_cause)(&self.ops[index], &self.ops[then]) {
                return Some(Site(index as u32));
            } else if after != 0 {
                work.append(&mut std::mem::take(&mut before[index]).into());
            }
        }
        None
    }

    /// Calls `visit` with the rule, both instructions and the wait states between them.
    fn short_gaps(&self, family: &Family, mut visit: impl FnMut(&WaitStates, [usize; 2], u32)) {
        for rule in family.hazards.rules().filter(|rule| rule.is_warning) {
            // Only whole instructions count: the second word of one can look like anything.
            let next = |&index: &usize| Some(index + self.ops.get(index)?.size_words as usize);
            let starts = std::iter::successors(Some(self.image.start), next);
            for first in starts.take_while(|&index| index < self.image.end) {
                if can_start(rule, &self.ops[first]) {
                    walk(self.ops, first, [0, rule.count], &mut |then, found| {
                        if can_end(rule, &self.ops[first], &self.ops[then]) {
                            visit(rule, [first, then], found);
                        }
                    });
                }
            }
        }
    }
}

fn has_bad_offset(family: &Family, index: usize, op: &Op) -> bool {
    family.hazards.has_memory_hazards
        && matches!(op.kind, Kind::Branch(branch) if branch.target.index() == index + 0x40)
}

pub(super) fn mark_warnings(family: &Family, ops: &mut [Op], image: Range<usize>) {
    let graph = Graph::new(ops, image.clone());
    let mut found = Vec::new();
    for hazard in LASTING.iter().filter(|hazard| (hazard.applies)(family)) {
        for (index, pending) in graph.pending(hazard).into_iter().enumerate() {
            if pending.is_some_and(|pending| (hazard.is_broken)(pending, &ops[index])) {
                found.push((index, hazard.warning));
            }
        }
    }
    graph.short_gaps(family, |_, [_, then], _| {
        found.push((then, Warning::Hazard))
    });
    let bad_offsets = image.filter(|&index| has_bad_offset(family, index, &ops[index]));
    found.extend(bad_offsets.map(|index| (index, Warning::Hazard)));
    for (index, warning) in found {
        ops[index].marks |= 1 << warning as u16;
    }
}

/// Why the instruction at `index` earns `warning`.
pub(super) fn explain(
    family: &Family,
    ops: &[Op],
    image: Range<usize>,
    index: usize,
    warning: Warning,
) -> Option<Hazard> {
    let op = ops.get(index).filter(|_| image.contains(&index))?;
    let graph = Graph::new(ops, image);
    for hazard in LASTING
        .iter()
        .filter(|it| it.warning == warning && (it.applies)(family))
    {
        let pending = graph.pending(hazard);
        if pending[index].is_some_and(|pending| (hazard.is_broken)(pending, op)) {
            return Some(Hazard {
                rule: hazard.rule,
                first: graph.cause(hazard, &pending, index),
                cure: hazard.cure.to_owned(),
            });
        }
    }
    if warning != Warning::Hazard {
        return None;
    }
    let mut hazard = None;
    graph.short_gaps(family, |rule, [first, then], found| {
        if then == index {
            hazard = Some(Hazard {
                rule: rule.name,
                first: Some(Site(first as u32)),
                cure: format!("s_nop {}", rule.count - found - 1),
            });
        }
    });
    let alone = |rule, cure: &str| Hazard {
        rule,
        first: None,
        cure: cure.to_owned(),
    };
    hazard.or_else(|| match op.kind {
        _ if has_bad_offset(family, index, op) => Some(alone(
            "branches by exactly 0x3f words (LLVM's offset-3f-bug)",
            "s_nop 0 after the branch",
        )),
        Kind::ScalarAccess(access) if access.is_store && family.hazards.needs_scalar_store_waits => Some(alone(
            "starts a scalar store while another may be in flight (ACK_SQC_STORE in Linux's handler)",
            "s_waitcnt lgkmcnt(0)",
        )),
        _ => None,
    })
}
