//! What a wave remembers for the dependencies that its chip leaves to software.

use std::collections::VecDeque;

use crate::family::{Family, Link, WaitStates, sort};
use crate::vocabulary::{Hwreg, Site, Slot};

/// What one instruction has read and written. Execution notes it, and every hazard follows from it.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Uses {
    /// By [`Slot::bit`], and again by [`Slot::pair_bit`].
    pub read: u128,
    pub written: u128,
    pub pairs_read: u64,
    pub pairs_written: u64,
    pub lane_number: Option<Slot>,
    pub register: Option<Hwreg>,
    /// Each register's number plus 1, in 16 bits.
    pub vgprs_read: u128,
    pub vgprs_written: u128,
}

/// The last instructions that a rule on wait states starts from.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Recent(VecDeque<Issued>);

#[derive(Clone, Copy, Debug, Hash)]
struct Issued {
    site: Site,
    sorts: u32,
    uses: Uses,
    wait_states: u32,
}

/// An instruction came too soon after the one at `first`.
pub(crate) struct TooSoon {
    pub first: Site,
    pub found: u32,
    pub needed: u32,
    pub is_warning: bool,
}

impl Recent {
    /// No rule asks for more.
    const LONGEST: u32 = 5;

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes an instruction that makes `wait_states`, and returns a rule that it breaks.
    #[inline]
    pub fn add(
        &mut self,
        family: &Family,
        site: Site,
        sorts: u32,
        uses: &Uses,
        wait_states: u32,
    ) -> Option<TooSoon> {
        // No rule ends in an ordinary scalar instruction, and most are such.
        let can_break = sorts & !(sort::SCALAR_ALU | sort::BRANCH | sort::SCALAR_MEMORY) != 0;
        let broken =
            (can_break && !self.0.is_empty()).then(|| self.broken_rule(family, sorts, uses));
        self.0
            .iter_mut()
            .for_each(|first| first.wait_states += wait_states);
        while self
            .0
            .pop_front_if(|first| first.wait_states >= Self::LONGEST)
            .is_some()
        {}
        let starts = sort::VECTOR_ALU | sort::SET_REGISTER | sort::SET_SKIP;
        if sorts & starts != 0 || uses.written & Slot::M0.bit() != 0 {
            self.0.push_back(Issued {
                site,
                sorts,
                uses: *uses,
                wait_states: 0,
            });
        }
        broken.flatten()
    }

    /// A rule that is only a warning gives way to any other.
    #[inline(never)]
    fn broken_rule(&self, family: &Family, sorts: u32, then: &Uses) -> Option<TooSoon> {
        let earlier_sorts = self.0.iter().fold(0, |all, first| all | first.sorts);
        let mut broken = None;
        for &rules in family.hazards.wait_states {
            for rule in rules {
                if sorts & rule.then == 0 || earlier_sorts & rule.first == 0 {
                    continue;
                }
                let Some(first) = self.0.iter().find(|first| first.starts(rule, then)) else {
                    continue;
                };
                broken = Some(TooSoon {
                    first: first.site,
                    found: first.wait_states,
                    needed: rule.count,
                    is_warning: rule.is_warning,
                });
                if !rule.is_warning {
                    return broken;
                }
            }
        }
        broken
    }
}

impl Issued {
    /// Whether `rule` still counts from this to an instruction that uses `then`.
    #[inline(always)]
    fn starts(&self, rule: &WaitStates, then: &Uses) -> bool {
        let vgprs = |list: u128| {
            (0..8)
                .map(move |at| (list >> (16 * at)) as u16)
                .take_while(|&it| it != 0)
        };
        let first = &self.uses;
        self.wait_states < rule.count
            && self.sorts & rule.first != 0
            && match rule.link {
                Link::Nothing => true,
                Link::HardwareRegister => first.register == then.register,
                Link::M0 => first.written & Slot::M0.bit() != 0,
                Link::Sgpr => first.written & then.read != 0,
                Link::LaneNumber => then
                    .lane_number
                    .is_some_and(|slot| first.written & slot.bit() != 0),
                Link::Vgpr => vgprs(first.vgprs_written)
                    .any(|written| vgprs(then.vgprs_read).any(|read| read == written)),
            }
    }
}

/// The sequences round memory instructions that LLVM pads.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct MemoryHazards {
    read_by_vector_memory: u128,
    read_by_scalar_memory: u128,
    /// Which of LDS and vector memory was used since the last branch, and before it.
    since_branch: u32,
    before_branch: u32,
}

impl MemoryHazards {
    /// Returns whether the instruction completes one of them.
    pub fn add(&mut self, sorts: u32, uses: &Uses) -> bool {
        let is = |sort: u32| sorts & sort != 0;
        let unit = sorts & (sort::LDS | sort::VECTOR_MEMORY);
        let is_hazard = is(sort::SCALAR_ALU | sort::SCALAR_MEMORY)
            && uses.written & self.read_by_vector_memory != 0
            || is(sort::VECTOR_ALU) && uses.written & self.read_by_scalar_memory != 0
            || unit != 0 && self.before_branch & !unit != 0;
        if unit != 0 {
            self.read_by_vector_memory |= uses.read | Slot::EXEC.bit() | Slot::EXEC_HI.bit();
            (self.since_branch, self.before_branch) = (unit, 0);
        } else if is(sort::BRANCH) {
            self.before_branch = self.since_branch;
        } else if is(sort::VECTOR_ALU) {
            self.read_by_vector_memory = 0;
        } else if is(sort::SCALAR_ALU) {
            self.read_by_scalar_memory = 0;
        } else if is(sort::SCALAR_MEMORY) {
            self.read_by_scalar_memory |= uses.read;
        }
        is_hazard
    }

    pub fn wait(&mut self, is_for_sources: bool, is_for_scalars: bool, is_for_stores: bool) {
        self.read_by_vector_memory *= u128::from(!is_for_sources);
        self.read_by_scalar_memory *= u128::from(!is_for_scalars);
        if is_for_stores {
            (self.since_branch, self.before_branch) = (0, 0);
        }
    }
}

/// Once a vector instruction has read an SGPR pair, a write to it needs a wait before a read.
/// Each field has a bit for each pair.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct SgprHazards {
    pub read_by_vector: u64,
    pub written_by_scalar: u64,
    pub written_by_vector: u64,
    ds_nops: u32,
    last_ds_nop: Site,
}

impl SgprHazards {
    const VCC: u64 = 1 << 53;

    /// Notes what an ALU instruction reads and a scalar one writes. Returns whether a read is early.
    #[inline(always)]
    pub fn track(&mut self, read: u64, written: u64) -> bool {
        let is_early = read & self.written_by_scalar != 0;
        self.written_by_scalar |= written & self.read_by_vector;
        is_early
    }

    pub fn wait(&mut self, fields: u16) {
        if fields & 1 == 0 {
            self.written_by_scalar = 0;
        }
        if fields & 2 == 0 {
            self.written_by_vector &= !Self::VCC;
        }
        if fields >> 9 & 7 == 0 {
            self.written_by_vector &= Self::VCC;
        }
    }

    #[inline(always)]
    pub fn settle_writes(&mut self) {
        (self.written_by_scalar, self.written_by_vector) = (0, 0);
    }

    /// A run of `ds_nop`, four for each half of the wave, makes the chip forget the reads.
    pub fn ds_nop(&mut self, site: Site, halves: usize) {
        let continues = site.0 == self.last_ds_nop.0 + 2;
        self.ds_nops = if continues { self.ds_nops + 1 } else { 1 };
        self.last_ds_nop = site;
        if self.ds_nops as usize >= 4 * halves {
            *self = SgprHazards::default();
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VgprUse {
    AluRead,
    AluWrite,
    MemoryRead,
    MemoryWrite,
}

/// The uses of VGPRs that no wait has covered, kept while DEP_MODE is 2.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct ExpertHazards(Vec<(u32, VgprUse, Site)>);

impl ExpertHazards {
    /// Adds a use, and returns an earlier one that it may overtake.
    pub fn add(&mut self, register: u32, usage: VgprUse, site: Site) -> Option<Site> {
        use VgprUse::{AluRead, AluWrite, MemoryRead, MemoryWrite};
        let conflicts = |earlier| {
            matches!(
                (earlier, usage),
                (AluWrite, MemoryRead)
                    | (AluRead | AluWrite | MemoryRead, MemoryWrite)
                    | (MemoryRead, AluWrite)
            )
        };
        let overtaken = (self.0.iter())
            .find(|&&(other, earlier, at)| other == register && at != site && conflicts(earlier))
            .map(|&(.., site)| site);
        self.0
            .retain(|&(other, earlier, _)| (other, earlier) != (register, usage));
        if usage != MemoryWrite {
            self.0.push((register, usage, site));
        }
        overtaken
    }

    pub fn wait(&mut self, fields: u16) {
        let (alu_done, memory_done) = (fields >> 12 == 0, fields >> 2 & 7 == 0);
        self.0.retain(|&(_, usage, _)| match usage {
            VgprUse::MemoryRead => !memory_done,
            _ => !alu_done,
        });
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
