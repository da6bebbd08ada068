//! What each instruction reads and writes. Only a run shows which lanes it covers and where an
//! index leads, so decoding speaks only for those that no case runs.

use std::ops::{BitAnd, BitOr, Sub};

use rayon::prelude::*;

use crate::case::Case;
use crate::family::{Sgprs, sort};
use crate::hardware::Uses;
use crate::program::Program;
use crate::program::op::{Kind, System};
use crate::space::small_cases;
use crate::trace::Observer;
use crate::vocabulary::{Hwreg, Model, Place, Site, Slot, Step};

/// A set of scalar registers and VGPRs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Registers {
    /// By [`Slot::bit`].
    pub scalars: u128,
    /// A bit for each of the first 127 VGPRs, and one for all the others.
    vectors: u128,
}

impl Registers {
    pub const NONE: Registers = Registers {
        scalars: 0,
        vectors: 0,
    };
    pub const ALL: Registers = Registers {
        scalars: u128::MAX,
        vectors: u128::MAX,
    };
    const OTHER_VECTORS: u32 = 127;

    fn scalars(scalars: u128) -> Registers {
        Registers {
            scalars,
            vectors: 0,
        }
    }

    fn add_vector(&mut self, number: u32) {
        self.vectors |= 1 << number.min(Self::OTHER_VECTORS);
    }
}

impl BitOr for Registers {
    type Output = Registers;

    fn bitor(self, other: Registers) -> Registers {
        Registers {
            scalars: self.scalars | other.scalars,
            vectors: self.vectors | other.vectors,
        }
    }
}

impl BitAnd for Registers {
    type Output = Registers;

    fn bitand(self, other: Registers) -> Registers {
        Registers {
            scalars: self.scalars & other.scalars,
            vectors: self.vectors & other.vectors,
        }
    }
}

impl Sub for Registers {
    type Output = Registers;

    fn sub(self, other: Registers) -> Registers {
        Registers {
            scalars: self.scalars & !other.scalars,
            vectors: self.vectors & !other.vectors,
        }
    }
}

/// All the runs of one instruction together.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    /// In any run.
    pub read: Registers,
    /// In any run, and in any lane.
    pub written: Registers,
    /// In every run, and in every lane.
    pub replaced: Registers,
}

impl Usage {
    /// It errs towards more reads and writes, and fewer replacements.
    fn decoded(program: &Program, site: Site) -> Usage {
        let op = &program.ops[site.index()];
        let mut read = Registers::scalars(op.reads | implicit_reads(program, site));
        let mut written = Registers::scalars(op.writes);
        let mut replaced = Registers::NONE;
        let has_fixed_names = program.family.files.sgprs == Sgprs::Fixed;
        match op.kind {
            Kind::IndexedMove(_) | Kind::Unmodelled => {
                read = Registers::ALL;
                written = Registers::ALL;
            }
            Kind::Scalar(_) | Kind::ScalarAccess(_) | Kind::System(System::GetRegister { .. })
                if has_fixed_names =>
            {
                replaced = written
            }
            _ if op.sorts & sort::VECTOR != 0 => {
                read.vectors = u128::MAX;
                written.vectors = u128::MAX;
            }
            _ => {}
        }
        Usage {
            read,
            written,
            replaced,
        }
    }

    fn observed(program: &Program, site: Site, step: &Step, uses: &Uses, lanes: u32) -> Usage {
        let mut read = Registers::scalars(uses.read | implicit_reads(program, site));
        for number in listed(uses.vgprs_read) {
            read.add_vector(number);
        }
        let mut written = Registers::scalars(uses.written);
        let mut replaced = written;
        for number in listed(uses.vgprs_written) {
            written.add_vector(number);
            if number < Registers::OTHER_VECTORS && lanes_written(step, number) >= lanes {
                replaced.add_vector(number);
            }
        }
        Usage {
            read,
            written,
            replaced,
        }
    }

    fn merge(self, other: Usage) -> Usage {
        Usage {
            read: self.read | other.read,
            written: self.written | other.written,
            replaced: self.replaced & other.replaced,
        }
    }
}

/// The register numbers in one of the lists of [`Uses`].
fn listed(list: u128) -> impl Iterator<Item = u32> {
    (0..8).filter_map(move |at| u32::from((list >> (16 * at)) as u16).checked_sub(1))
}

fn lanes_written(step: &Step, number: u32) -> u32 {
    let is_lane =
        |place: &Place| matches!(*place, Place::Vgpr { register, .. } if register == number);
    let places = step.flows.iter().flat_map(|flow| flow.written());
    places.filter(is_lane).count() as u32
}

/// The registers that an instruction may read without naming them.
fn implicit_reads(program: &Program, site: Site) -> u128 {
    let op = &program.ops[site.index()];
    let is = |sorts: u32| op.sorts & sorts != 0;
    let exec = Slot::EXEC.bit() | Slot::EXEC_HI.bit();
    let mut read = 0;
    if is(sort::VECTOR | sort::MESSAGE) {
        read |= exec;
    }
    let may_be_indexed = is(sort::VECTOR_ALU) && program.family.roles.indexes_vgprs.exists();
    if is(sort::LDS | sort::BUFFER_TO_LDS | sort::LDS_AT_M0 | sort::MESSAGE) || may_be_indexed {
        read |= Slot::M0.bit();
    }
    // These have bits for SCC, and for whether EXEC and VCC are zero.
    if let Kind::System(System::GetRegister { field, .. }) = op.kind
        && matches!(field.register, Hwreg::Status | Hwreg::State)
    {
        read |= Slot::SCC.bit() | exec | Slot::VCC.bit() | Slot::VCC.plus(1).bit();
    }
    read
}

/// By site. An instruction that no case ran has none.
pub(super) struct Usages(Vec<Option<Usage>>);

impl Usages {
    pub fn observe(program: &Program, model: &Model) -> Usages {
        let none = || Usages(vec![None; program.ops.len()]);
        small_cases(program, model)
            .par_iter()
            .fold(none, |usages, case| usages.with_run(program, model, case))
            .reduce(none, Usages::merge)
    }

    pub fn has_run(&self, site: Site) -> bool {
        self.0[site.index()].is_some()
    }

    pub fn of(&self, program: &Program, site: Site) -> Usage {
        self.0[site.index()].unwrap_or_else(|| Usage::decoded(program, site))
    }

    fn with_run(mut self, program: &Program, model: &Model, case: &Case) -> Usages {
        /// A case that runs this long has hung, and each step takes memory.
        const MAX_STEPS: usize = 100_000;
        let mut observer = Observer::new(program, model, case, u64::MAX);
        while observer.history().len() < MAX_STEPS && observer.step().is_some() {
            if let Some(step) = observer.history().last()
                && let Some(site) = step.site
            {
                let uses = &observer.recorder.uses;
                self.add(
                    site,
                    Usage::observed(program, site, step, uses, case.wave_size()),
                );
            }
        }
        self
    }

    fn add(&mut self, site: Site, usage: Usage) {
        let known = &mut self.0[site.index()];
        *known = Some(known.map_or(usage, |known| known.merge(usage)));
    }

    fn merge(mut self, other: Usages) -> Usages {
        for (site, usage) in (0..).map(Site).zip(other.0) {
            if let Some(usage) = usage {
                self.add(site, usage);
            }
        }
        self
    }
}
