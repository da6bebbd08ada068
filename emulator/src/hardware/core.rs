//! The loop that runs one wave, and the checks that every instruction passes on its way in.

use multiversion::multiversion;

use super::hazards::VgprUse;
use super::memory::Lds;
use super::pool::Pool;
use super::quick::{self, Track};
use super::{Barriers, Setting, Wave};
use crate::fault::{Abort, Check, Fault, Faults};
use crate::model::MAX_BLOCKS;
use crate::program::Site;
use crate::program::op::{Branch, Condition, Kind, Op, System, Wait};
use crate::program::quick::Form;
use crate::registers::{EXPERT_SCHEDULING, Hwreg, Slot};
use crate::tally::{Mark, Tally};
use crate::word::{Wide, Word};

/// One wave, with everything that its instructions can reach.
pub(crate) struct Core<'a> {
    pub wave: &'a mut Wave,
    pub lds: &'a mut Lds,
    pub barriers: &'a mut Barriers,
    pub pool: &'a mut Pool,
    pub setting: &'a Setting<'a>,
    pub faults: &'a mut Faults,
    pub tally: &'a mut Tally,
    /// The instruction that is running.
    pub site: Site,
}

/// Why a wave stopped running on its own.
pub(crate) enum Pause {
    OutOfFuel,
    /// The next instruction is a system instruction.
    System,
    /// It went round a loop in which it polls.
    Polling,
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn run(core: &mut Core<'_>, fuel: &mut u32) -> Result<Pause, Abort> {
    let ops = core.setting.program.ops.as_slice();
    loop {
        core.run_quickly(fuel);
        let site = core.wave.pc;
        let Some(op) = ops.get(site.index()) else {
            return Err(core.left_the_image());
        };
        if *fuel == 0 {
            return Ok(Pause::OutOfFuel);
        }
        if let Kind::System(system) = &op.kind
            && !core.is_private(system)
        {
            return Ok(Pause::System);
        }
        *fuel -= 1;
        core.issue(op, site);
        match &op.kind {
            Kind::Scalar(scalar) => core.scalar(scalar),
            Kind::SaveExec { op, keeps_old } => core.save_exec(op, *keeps_old),
            Kind::IndexedMove(indexed) => core.indexed_move(indexed)?,
            Kind::Branch(branch) => {
                if core.branch(branch)? && std::mem::take(&mut core.wave.trail.has_polled) {
                    return Ok(Pause::Polling);
                }
            }
            Kind::Wait(wait) => core.wave.wait(wait),
            Kind::ScalarLoad(load) => core.scalar_load(load)?,
            Kind::VectorMove(vector_move) => core.vector_move(op, vector_move)?,
            Kind::Rows(rows) => core.rows(op, rows)?,
            Kind::Lanes(lanes) => core.lanes(op, lanes)?,
            Kind::ReadLane {
                destination,
                source,
                lane,
            } => {
                core.read_lane(op, *destination, *source, *lane)?;
            }
            Kind::WriteLane {
                destination,
                source,
                lane,
            } => {
                core.write_lane(op, *destination, *source, *lane)?;
            }
            Kind::Access(access) => core.access(access)?,
            Kind::System(system) => _ = core.execute_system(system)?,
            Kind::Nop => {}
            rare => core.rare(rare)?,
        }
    }
}

impl Core<'_> {
    /// Runs instructions that concern only this wave and its LDS, one for each unit of fuel.
    pub fn run(&mut self, fuel: &mut u32) -> Result<Pause, Abort> {
        run(self, fuel)
    }

    #[inline(always)]
    fn run_quickly(&mut self, fuel: &mut u32) {
        let (wave, setting) = (&mut *self.wave, self.setting);
        let ops = &setting.program.quick_ops;
        let is_worthwhile = wave.counters.scalars_in_flight == 0
            && ops
                .get(wave.pc.index())
                .is_some_and(|op| !matches!(op.form, Form::Other));
        let is_unusual = || {
            wave.is_expert
                || wave.uses_banks()
                || setting.has_stale_caches
                || setting.scratch_needs_enable
        };
        if is_worthwhile
            && !is_unusual()
            && let Some(most) = fuel.checked_sub(ops.len() as u32 + 1)
        {
            let hazard_mask = if setting.chip.has_software_interlocks {
                u64::MAX
            } else {
                0
            };
            *fuel -= quick::run(
                wave,
                Track {
                    ops,
                    marks: self.tally.marks(),
                    lds: self.lds,
                    hazard_mask,
                },
                most,
            );
        }
    }

    /// Whether a system instruction concerns nobody else, which spares it the way round the machine.
    #[inline(always)]
    fn is_private(&self, system: &System) -> bool {
        let (System::GetRegister { field, .. } | System::SetRegister { field, .. }) = system else {
            return false;
        };
        match field.register {
            Hwreg::State | Hwreg::Flags => false,
            // Its trap barrier bits cannot change without this wave's signal.
            Hwreg::Status => !self.wave.trail.is_at_trap_barrier,
            _ => true,
        }
    }

    #[inline(always)]
    pub(super) fn issue(&mut self, op: &Op, site: Site) {
        self.site = site;
        self.wave.pc = Site(site.0 + op.size_words);
        self.tally.mark(site, Mark::Ran);
        self.touch(op.touched);
        self.track_pairs(op.pairs_read, op.pairs_written);
    }

    #[inline(always)]
    pub(super) fn touch(&mut self, registers: u128) {
        if registers & self.wave.counters.scalars_in_flight != 0 {
            self.scalar_in_flight(registers);
        }
    }

    #[inline(always)]
    pub(super) fn track_pairs(&mut self, read: u64, written: u64) {
        if self.wave.sgpr_hazards.track(read, written) {
            self.tally.mark(self.site, Mark::SgprHazard);
        }
    }

    /// Returns whether it jumped backwards.
    #[inline(always)]
    fn branch(&mut self, branch: &Branch) -> Result<bool, Abort> {
        let is_taken = match branch.condition {
            Condition::Always => true,
            Condition::Scc(wanted) => {
                (self.decided(self.wave.scalars.get(Slot::SCC), "a branch")? == 1) == wanted
            }
            Condition::MaskIsZero(slot, wanted) => {
                let mask = self.wave.lane_mask(slot);
                (mask.value == 0 && self.decided_wide(mask, "a branch")? == 0) == wanted
            }
        };
        self.tally.mark(
            self.site,
            if is_taken {
                Mark::Taken
            } else {
                Mark::NotTaken
            },
        );
        if branch.decides_return {
            self.wave.trail.last_decision = self.site;
        }
        if !is_taken {
            return Ok(false);
        }
        self.wave.pc = branch.target;
        if branch.target.index() >= self.setting.program.ops.len() {
            return Err(self.left_the_image());
        }
        let is_backwards = branch.target <= self.site;
        if is_backwards {
            self.wave.trail.last_loop = self.site;
        }
        Ok(is_backwards)
    }

    #[inline(never)]
    fn rare(&mut self, kind: &Kind) -> Result<(), Abort> {
        let (wave, site) = (&mut *self.wave, self.site);
        match *kind {
            Kind::DsNop => wave.sgpr_hazards.ds_nop(site, wave.vgprs.halves()),
            Kind::WaitAlu(fields) => {
                wave.sgpr_hazards.wait(fields);
                wave.expert_hazards.wait(fields);
            }
            Kind::CacheControl { .. } if self.setting.has_stale_caches => {
                return Err(self.unmodelled(" with stale caches"));
            }
            Kind::CacheControl {
                counts_as_store: true,
            } => _ = wave.counters.stores.issue(site),
            Kind::CacheControl {
                counts_as_store: false,
            } => _ = wave.counters.loads.issue(site),
            Kind::Illegal => {
                let message = "runs into the s_code_end padding".to_owned();
                return Err(self.fatal(Check::Illegal, "code", message));
            }
            _ => return Err(self.unmodelled("")),
        }
        Ok(())
    }

    /// The value of something that decides `what`.
    #[inline(always)]
    pub(super) fn decided(&mut self, word: Word, what: &'static str) -> Result<u32, Abort> {
        word.get().ok_or_else(|| self.undefined_use(what))
    }

    #[inline(always)]
    pub(super) fn decided_wide(&mut self, wide: Wide, what: &'static str) -> Result<u64, Abort> {
        wide.get().ok_or_else(|| self.undefined_use(what))
    }

    #[inline(always)]
    pub(super) fn exec(&mut self) -> Result<u64, Abort> {
        self.decided_wide(self.wave.lane_mask(Slot::EXEC), "which lanes are active")
    }

    /// Checks a VGPR before it is used, and tells whether the wave holds it.
    #[inline(always)]
    pub(super) fn use_vgpr(&mut self, register: u32, usage: VgprUse) -> Result<bool, Abort> {
        if register >= self.wave.vgprs.count() {
            return self.check_absent_vgpr(register).map(|()| false);
        }
        let (row, counters) = (self.wave.vgprs.row(register, 0), &self.wave.counters);
        let is_unsettled = counters.loads.pending(row.memory_load).is_some()
            | counters.lds.pending(row.lds_load).is_some()
            | self.wave.is_expert;
        if is_unsettled {
            self.use_unsettled_vgpr(register, usage)?;
        }
        Ok(true)
    }

    /// The register that a read of `register` gets.
    #[inline(always)]
    pub(super) fn read_vgpr(&mut self, register: u32, usage: VgprUse) -> Result<u32, Abort> {
        Ok(if self.use_vgpr(register, usage)? {
            register
        } else {
            0
        })
    }

    #[inline(never)]
    fn use_unsettled_vgpr(&mut self, register: u32, usage: VgprUse) -> Result<(), Abort> {
        if self.wave.is_expert && self.wave.register(Hwreg::SchedMode).value != EXPERT_SCHEDULING {
            return Err(self.unmodelled(" with DEP_MODE 1 or 3"));
        }
        let (row, counters) = (self.wave.vgprs.row(register, 0), &self.wave.counters);
        // Loads of one kind arrive in order, so one may follow another into a register.
        let follows_in_order = |is_lds: bool| {
            matches!(self.setting.program.ops[self.site.index()].kind, Kind::Access(access)
                if usage == VgprUse::MemoryWrite && access.addressing.is_lds() == is_lds)
        };
        let load = (counters
            .loads
            .pending(row.memory_load)
            .filter(|_| !follows_in_order(false)))
        .or(counters
            .lds
            .pending(row.lds_load)
            .filter(|_| !follows_in_order(true)));
        if let Some(load) = load {
            self.missing_wait(format!("v{register}"), "VGPR", load);
        }
        if self.wave.is_expert
            && let Some(earlier) = self.wave.expert_hazards.add(register, usage, self.site)
        {
            let message =
                format!("uses v{register} with DEP_MODE 2 and no s_wait_alu since its last use");
            let fault = self.fault(Check::ExpertMode, "VGPR", message);
            self.faults
                .report(fault.noting(self.wave.index, earlier, "the earlier use"));
            // The cause is the mode. Telling it once is enough.
            self.wave.is_expert = false;
        }
        Ok(())
    }

    #[cold]
    fn check_absent_vgpr(&mut self, register: u32) -> Result<(), Abort> {
        let most = MAX_BLOCKS * self.setting.model.block_size.vgprs();
        let message = match self.wave.vgprs.count() {
            0 => format!("uses v{register}, but has released its VGPRs"),
            _ if self.wave.is_dynamic && (most..256).contains(&register) => {
                format!("uses v{register}, but a dynamic wave has at most {most} VGPRs")
            }
            _ => return Ok(()),
        };
        Err(self.fatal(Check::OutsideVgprs, "VGPR", message))
    }

    #[cold]
    fn scalar_in_flight(&mut self, registers: u128) {
        if let Some((slot, load)) = self.wave.counters.pending_scalar(registers) {
            self.missing_wait(slot.to_string(), slot.class(), load);
        }
    }

    fn missing_wait(&mut self, register: String, class: &'static str, load: Site) {
        let message = format!("uses {register} while a load to it may still be in flight");
        let fault = self.fault(Check::LoadInFlight, class, message);
        self.faults.report(fault.noting(
            self.wave.index,
            load,
            "the load, with no sufficient wait after it",
        ));
        // Going on as if the wait were there keeps one omission to one finding.
        self.wave.counters.wait(&Wait::IDLE);
    }

    #[cold]
    pub(super) fn undefined_use(&mut self, what: &'static str) -> Abort {
        self.fatal(
            Check::Undefined,
            what,
            format!("lets an undefined value decide {what}"),
        )
    }

    #[cold]
    fn left_the_image(&mut self) -> Abort {
        self.fatal(
            Check::OutsideCode,
            "code",
            "runs out of the handler's image".to_owned(),
        )
    }

    #[cold]
    pub(super) fn unmodelled(&mut self, circumstance: &str) -> Abort {
        let text = self.setting.program.text(self.site);
        self.faults
            .unmodelled(self.site, format!("`{text}`{circumstance}"))
    }

    /// `what` goes on from "wave N".
    pub(super) fn fault(&self, check: Check, class: &'static str, what: String) -> Fault {
        let wave = self.wave.index;
        Fault::new(check, class, wave, self.site, format!("wave {wave} {what}"))
    }

    pub(super) fn fatal(&mut self, check: Check, class: &'static str, what: String) -> Abort {
        let fault = self.fault(check, class, what);
        self.faults.fatal(fault)
    }
}
