//! What runs did, kept apart from the machine so that its state stays free of history.

use std::ops::Range;

use serde::Serialize;

use super::buffer::KnownBuffer;
use super::hazards::Uses;
use super::snapshot::Snapshot;
use super::tape::Tape;
use crate::program::Program;
use crate::program::op::Op;
use crate::vocabulary::{Happening, Milestone, Place, Site, Warning, named_enum};

/// How often things really happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Handler instructions, one for each wave that ran them.
    pub wave_instructions: u64,
    /// Waves saved.
    pub saves: u64,
    /// Allocations that the pool refused.
    pub failed_allocations: u64,
    /// Saves that began in a restore.
    pub bypasses: u64,
    /// Jumps to the second level.
    pub hand_overs: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.wave_instructions += other.wave_instructions;
        self.saves += other.saves;
        self.failed_allocations += other.failed_allocations;
        self.bypasses += other.bypasses;
        self.hand_overs += other.hand_overs;
    }
}

named_enum! {
    /// What no case did with an instruction.
    pub enum Gap ("gap") {
        /// It never ran.
        NeverRan = "never ran",
        /// The branch was never taken.
        NeverTaken = "never taken",
        /// The branch was always taken.
        AlwaysTaken = "always taken",
    }
}

/// Above the bits of the warnings.
#[derive(Clone, Copy)]
#[repr(u16)]
pub(crate) enum Mark {
    Ran = Op::RAN,
    Taken = 1 << 14,
    NotTaken = 1 << 15,
}

const fn warning_bit(warning: Warning) -> u16 {
    1 << warning as u16
}

/// What was seen at each instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage(Vec<u16>);

impl Coverage {
    /// The instructions and branch directions that nothing reached.
    pub fn gaps(&self, program: &Program) -> Vec<(Site, Gap)> {
        self.gaps_among(program, program.instructions())
    }

    /// The same for the second level.
    pub fn second_level_gaps(&self, program: &Program) -> Vec<(Site, Gap)> {
        self.gaps_among(program, program.second_level_instructions())
    }

    fn gaps_among(&self, program: &Program, sites: impl Iterator<Item = Site>) -> Vec<(Site, Gap)> {
        let gap = |site| match program.is_conditional_branch(site) {
            _ if !self.has(site, Mark::Ran) => Some(Gap::NeverRan),
            true if !self.has(site, Mark::Taken) => Some(Gap::NeverTaken),
            true if !self.has(site, Mark::NotTaken) => Some(Gap::AlwaysTaken),
            _ => None,
        };
        sites.filter_map(|site| Some((site, gap(site)?))).collect()
    }

    /// The instructions that gave rise to a warning.
    pub fn warned(&self, warning: Warning) -> Vec<Site> {
        (0..self.0.len() as u32)
            .map(Site)
            .filter(|&site| self.0[site.index()] & warning_bit(warning) != 0)
            .collect()
    }

    /// Adds what other runs of the same program reached.
    pub fn merge(&mut self, other: &Coverage) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (marks, more) in self.0.iter_mut().zip(&other.0) {
            *marks |= more;
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(0);
    }

    pub(crate) fn has_run(&self, site: Site) -> bool {
        self.has(site, Mark::Ran)
    }

    /// A bit for each word, set if an instruction that starts there has run.
    pub(crate) fn run_bits(&self) -> Box<[u16]> {
        let bit = |(at, marks): (usize, &u16)| u16::from(marks & Op::RAN != 0) << at;
        let bits = |marks: &[u16]| {
            marks
                .iter()
                .enumerate()
                .map(bit)
                .fold(0, |all, it| all | it)
        };
        self.0.chunks(16).map(bits).collect()
    }

    fn has(&self, site: Site, mark: Mark) -> bool {
        self.0
            .get(site.index())
            .is_some_and(|marks| marks & mark as u16 != 0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Recorder {
    pub counts: Counts,
    pub coverage: Coverage,
    /// By site, how many words from there on the coverage is known to have.
    pub marked_words: Vec<u8>,
    /// Kept only while somebody watches.
    pub story: Option<Vec<Milestone>>,
    pub tape: Tape,
    /// Kept only for a comparison. Each has the length of the story at its moment.
    pub snapshots: Option<Vec<(usize, Snapshot)>>,
    /// The registers of the instruction that runs, or ran last. Complete only if that was with care.
    pub uses: Uses,
    /// While somebody watches: the data that the instruction has read so far, each with whether it
    /// is a pair's high half.
    pub sources: Vec<(Place, bool)>,
    /// How many lanes' accesses were made one at a time, which is slow.
    pub single_lanes: u64,
    /// It is here only so that a turn need not set one up.
    pub known_buffer: KnownBuffer,
}

impl Recorder {
    pub fn new(program: &Program) -> Recorder {
        Recorder {
            marked_words: vec![0; program.ops.len()],
            ..Recorder::without_coverage(program)
        }
    }

    /// For runs of which nobody asks which instructions they reached.
    pub fn without_coverage(program: &Program) -> Recorder {
        let coverage = Coverage(vec![0; program.ops.len()]);
        Recorder {
            counts: Counts::default(),
            coverage,
            marked_words: Vec::new(),
            story: None,
            tape: Tape::default(),
            snapshots: None,
            uses: Uses::default(),
            sources: Vec::new(),
            single_lanes: 0,
            known_buffer: KnownBuffer::NONE,
        }
    }

    #[inline(always)]
    pub fn mark(&mut self, site: Site, mark: Mark) {
        self.coverage.0[site.index()] |= mark as u16;
    }

    #[inline(always)]
    pub fn warn(&mut self, site: Site, warning: Warning) {
        self.coverage.0[site.index()] |= warning_bit(warning);
    }

    pub fn clear_coverage(&mut self) {
        self.coverage.clear();
        self.marked_words.fill(0);
    }

    /// Notes that some instructions have run one after the other.
    #[inline(always)]
    pub(super) fn mark_run(&mut self, ops: &[Op], sites: Range<Site>) {
        let marked = self.marked_words.get(sites.start.index());
        if marked.is_some_and(|&words| sites.start.0 + u32::from(words) < sites.end.0) {
            self.mark_each(ops, sites);
        }
    }

    #[inline(never)]
    fn mark_each(&mut self, ops: &[Op], sites: Range<Site>) {
        self.marked_words[sites.start.index()] =
            (sites.end.0 - sites.start.0).min(u8::MAX.into()) as u8;
        let end = sites.end.index().min(ops.len());
        let (ops, marks) = (&ops[..end], &mut self.coverage.0[..end]);
        let mut index = sites.start.index();
        while let Some(op) = ops.get(index) {
            marks[index] |= op.marks;
            index += op.size_words as usize;
        }
    }

    #[inline]
    pub fn tell(&mut self, wave: usize, site: Option<Site>, what: Happening) {
        match what {
            Happening::Saved => self.counts.saves += 1,
            Happening::AllocationRefused { .. } => self.counts.failed_allocations += 1,
            Happening::SaveBegan {
                is_bypass: true, ..
            } => self.counts.bypasses += 1,
            Happening::HandedOver => self.counts.hand_overs += 1,
            _ => {}
        }
        if let Some(story) = &mut self.story {
            story.push(Milestone { wave, site, what });
        }
    }
}
