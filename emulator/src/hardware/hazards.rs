//! Dependencies that gfx12 leaves to software.

use crate::program::Site;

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
