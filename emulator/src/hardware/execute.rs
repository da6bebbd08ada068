//! The loop that runs one wave.
//!
//! Most instructions need nothing but their own work, and take a short cut. The others run in full,
//! with [`Core::is_careful`] set if their [`Need`] asks for it.

use super::attention::Need;
use super::core::Core;
use super::recorder::Mark;
use super::short_cuts::require;
use crate::family::{Sgprs, sort};
use crate::fault::{Abort, Decision, HardwareFault};
use crate::program::op::{Branch, Condition, Kind, Op, Source, System, attention};
use crate::value::{Number, Value, ask};
use crate::vocabulary::{Site, Slot};

/// Why a wave stopped running on its own.
#[derive(Clone, Copy)]
pub(crate) enum Pause {
    OutOfFuel,
    /// The next instruction is a system instruction.
    System,
    /// It went round a loop in which it polls.
    Polling,
}

/// Where the loop is, and how many instructions it may still run.
#[derive(Clone, Copy)]
struct Cursor {
    pc: usize,
    fuel: u32,
}

impl Cursor {
    #[inline(always)]
    fn site(self) -> Site {
        Site(self.pc as u32)
    }

    /// Passes some instructions of one size.
    #[inline(always)]
    fn advance(&mut self, op: &Op, count: u32) {
        self.pc += (count * op.size_words) as usize;
        self.fuel -= count;
    }
}

impl Core<'_> {
    /// Runs instructions that concern only this wave and its LDS, one for each unit of fuel.
    #[inline(always)]
    pub fn run(&mut self, fuel: &mut u32) -> Result<Pause, Abort> {
        self.renew_attention();
        let program = self.environment.program;
        let ops = &program.ops[..program.image_of(self.wave.pc).end];
        let mut cursor = Cursor {
            pc: self.wave.pc.index(),
            fuel: *fuel,
        };
        self.unmarked = self.wave.pc;
        let outcome = self.run_to_pause(ops, &mut cursor);
        self.recorder.mark_run(ops, self.unmarked..cursor.site());
        if cursor.fuel != *fuel {
            self.tell_domain();
        }
        self.wave.pc = cursor.site();
        *fuel = cursor.fuel;
        outcome
    }

    #[inline(always)]
    fn run_to_pause(&mut self, ops: &[Op], cursor: &mut Cursor) -> Result<Pause, Abort> {
        loop {
            let need;
            (*cursor, need) = self.take_short_cuts(ops, *cursor);
            let Some(op) = ops.get(cursor.pc) else {
                return Err(self.left_the_image());
            };
            if cursor.fuel == 0 {
                return Ok(Pause::OutOfFuel);
            }
            if need == Need::Shared {
                return Ok(Pause::System);
            }
            self.site = cursor.site();
            cursor.advance(op, 1);
            if let Some(target) = self.execute(op, need == Need::Care)? {
                self.go_to(ops, cursor, target);
                if self.ends_round_of_poll(target) {
                    self.end_round_of_poll();
                    return Ok(Pause::Polling);
                }
            }
        }
    }

    /// Runs instructions up to the first that has no short cut, and tells what that one needs. The
    /// loop is kept apart from all that is rare, so that its state stays in registers.
    #[inline(never)]
    fn take_short_cuts(&mut self, ops: &[Op], mut cursor: Cursor) -> (Cursor, Need) {
        while let Some(op) = ops.get(cursor.pc)
            && cursor.fuel != 0
        {
            match self.need(op, cursor.site()) {
                Need::None => {}
                Need::Done => {
                    self.site = cursor.site();
                    cursor.advance(op, 1);
                    continue;
                }
                need => return (cursor, need),
            }
            self.site = cursor.site();
            if self.take_short_cut(ops, &mut cursor, op).is_none() {
                break;
            }
        }
        (cursor, Need::None)
    }

    /// Each common kind has one, which does nothing unless all is plain and in order.
    #[inline(always)]
    fn take_short_cut(&mut self, ops: &[Op], cursor: &mut Cursor, op: &Op) -> Option<()> {
        match &op.kind {
            Kind::Branch(branch) => return self.plain_branch(ops, cursor, op, branch),
            Kind::Nop(_) => {}
            Kind::Wait(wait) => {
                self.wave.wait(wait);
                if wait.scalar == 0 {
                    self.attention &= !attention::IN_FLIGHT;
                }
            }
            Kind::Scalar(scalar) => self.plain_scalar(scalar)?,
            Kind::IndexedMove(indexed) => {
                return self.with_repeats(cursor, op, |core, count| {
                    core.plain_indexed_move(indexed, count)
                });
            }
            Kind::VectorMove(vector) => {
                return self.with_repeats(cursor, op, |core, count| {
                    core.plain_vector_move(vector, count)
                });
            }
            Kind::Access(access) => {
                return self.with_repeats(
                    cursor,
                    op,
                    #[inline(always)]
                    |core, count| match count {
                        1 => core.plain_access(access),
                        _ => core.plain_accesses(access, op),
                    },
                );
            }
            Kind::Lanes(lanes) => self.plain_lanes(lanes)?,
            Kind::ReadLane {
                destination,
                source,
                lane: Some(lane),
            } => self.plain_read_lane(*destination, *source, lane)?,
            Kind::WriteLane {
                destination,
                source,
                lane,
            } => self.plain_write_lane(*destination, source, lane)?,
            Kind::ScalarAccess(access) => self.plain_scalar_access(access)?,
            Kind::System(System::GetRegister { destination, field }) => {
                self.plain_get_register(*destination, *field)
            }
            Kind::System(System::Sleep) => self.sleep(op),
            Kind::WaitAlu(fields) => self.wave.expert_hazards.wait(*fields),
            _ => return None,
        }
        cursor.advance(op, 1);
        Some(())
    }

    /// Runs an instruction together with its repeats if `short_cut` can, and else alone.
    #[inline(always)]
    fn with_repeats(
        &mut self,
        cursor: &mut Cursor,
        op: &Op,
        short_cut: impl Fn(&mut Self, u8) -> Option<()>,
    ) -> Option<()> {
        let count = op.repeats.count;
        if count > 1 && u32::from(count) <= cursor.fuel && short_cut(self, count).is_some() {
            cursor.advance(op, count.into());
            self.site = Site(cursor.site().0 - op.size_words);
        } else {
            short_cut(self, 1)?;
            cursor.advance(op, 1);
        }
        Some(())
    }

    #[inline(always)]
    fn plain_branch(
        &mut self,
        ops: &[Op],
        cursor: &mut Cursor,
        op: &Op,
        branch: &Branch,
    ) -> Option<()> {
        let scalars = &self.wave.scalars;
        let is_taken = match branch.condition {
            Condition::Always => true,
            Condition::Scc(wanted) if scalars.details(Slot::SCC) == 0 => {
                scalars.bits(Slot::SCC) == u32::from(wanted)
            }
            Condition::Scc(_) => return None,
            Condition::MaskIsZero(mask, wanted) => self.plain_mask_is_zero(mask)? == wanted,
        };
        require(!(is_taken && self.ends_round_of_poll(branch.target)))?;
        self.note_branch(branch, is_taken);
        cursor.advance(op, 1);
        if is_taken {
            self.go_to(ops, cursor, branch.target);
        }
        Some(())
    }

    #[inline(never)]
    fn plain_mask_is_zero(&self, mask: Slot) -> Option<bool> {
        let is_zero = match mask {
            Slot::VCC if self.family.files.sgprs != Sgprs::Fixed => self.wave.vcc_is_zero,
            _ => {
                let source = Source::register(mask, self.wave.size() == 64);
                (self.wave.scalars.plain_pair(&source)? == 0).into()
            }
        };
        is_zero.is_plain().then(|| is_zero != Value::ZERO)
    }

    /// Runs an instruction in full. Returns where it leads, if it is a branch that is taken.
    #[inline(never)]
    fn execute(&mut self, op: &Op, is_careful: bool) -> Result<Option<Site>, Abort> {
        self.tell_domain();
        if !is_careful {
            return self.execute_kind(&op.kind);
        }
        self.take_care();
        let target = match self.admits(op)? {
            true => self.execute_kind(&op.kind)?,
            false => None,
        };
        self.is_careful = false;
        self.count_wait_states(op);
        Ok(target)
    }

    #[inline(always)]
    fn execute_kind(&mut self, kind: &Kind) -> Result<Option<Site>, Abort> {
        match kind {
            Kind::Branch(branch) => self.branch(branch),
            // Most of what a proof or a trace runs in full is this.
            Kind::Scalar(op) => {
                self.scalar(op);
                Ok(None)
            }
            _ => self.execute_in_full(kind).map(|()| None),
        }
    }

    /// Must come before anything that an instruction decides or checks.
    #[inline(always)]
    pub(super) fn tell_domain(&self) {
        #[inline(never)]
        fn tell(wave: usize, site: Site) {
            ask(|domain| domain.enter(wave, site));
        }
        if self.environment.is_followed {
            tell(self.wave.index, self.site);
        }
    }

    /// Whether an instruction issues at all.
    fn admits(&mut self, op: &Op) -> Result<bool, Abort> {
        let unusual = attention::VECTORS | attention::SKIPPED;
        if op.sorts & sort::VECTOR == 0 || self.attention & unusual == 0 {
            return Ok(true);
        }
        if self.wave.has_vector_exception && op.sorts & sort::VECTOR_ALU != 0 {
            self.wave.has_vector_exception = false;
            self.renew_attention();
            if !matches!(op.kind, Kind::ClearException) {
                self.report(HardwareFault::PendingVectorException);
            }
        }
        let skips = self.wave.registers.bits(self.family.roles.skips_vectors);
        Ok(self.decided(skips, Decision::VectorSkip)? == 0)
    }

    fn branch(&mut self, branch: &Branch) -> Result<Option<Site>, Abort> {
        let is_taken = self.holds(&branch.condition)?;
        self.note_branch(branch, is_taken);
        let image = self.environment.program.image_of(self.site);
        if is_taken && !image.contains(&branch.target.index()) {
            return Err(self.left_the_image());
        }
        Ok(is_taken.then_some(branch.target))
    }

    fn holds(&mut self, condition: &Condition) -> Result<bool, Abort> {
        let (truth, wanted) = match *condition {
            Condition::Always => return Ok(true),
            Condition::Scc(wanted) => (self.get(Slot::SCC), wanted),
            Condition::MaskIsZero(mask, wanted) => {
                let value = self.named(mask, self.wave.size() == 64);
                match mask {
                    Slot::VCC => (self.view().vcc_is_zero(), wanted),
                    _ => (value.is_zero(), wanted),
                }
            }
        };
        Ok((self.decided(truth, Decision::Branch)? == 1) == wanted)
    }

    #[inline(always)]
    fn note_branch(&mut self, branch: &Branch, is_taken: bool) {
        if branch.decides_return {
            self.wave.trail.last_decision = self.site;
        }
        let mark = if is_taken {
            Mark::Taken
        } else {
            Mark::NotTaken
        };
        self.recorder.mark(self.site, mark);
    }

    /// The cursor must be just past the branch.
    #[inline(always)]
    fn go_to(&mut self, ops: &[Op], cursor: &mut Cursor, target: Site) {
        self.recorder.mark_run(ops, self.unmarked..cursor.site());
        self.unmarked = target;
        cursor.pc = target.index();
        if target <= self.site {
            self.wave.trail.last_loop = self.site;
        }
    }

    #[inline(always)]
    fn ends_round_of_poll(&self, target: Site) -> bool {
        target <= self.site && self.wave.trail.has_polled | self.wave.awaits_reply
    }

    fn end_round_of_poll(&mut self) {
        self.wave.trail.has_polled = false;
        if !std::mem::take(&mut self.wave.trail.has_slept) && self.wave.awaits_reply {
            self.report(HardwareFault::BusyPoll);
        }
    }

    #[cold]
    fn left_the_image(&mut self) -> Abort {
        self.fatal(HardwareFault::LeftImage)
    }
}
