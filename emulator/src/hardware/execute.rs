//! The loop that runs one wave.
//!
//! Most instructions need nothing but their own work. One test of [`attention`] bits finds the
//! others, which run through the same code with [`Core::is_careful`] set.

use super::core::Core;
use super::hazards::Uses;
use super::recorder::Mark;
use super::short_cuts::{M0, require};
use super::snapshot::Snapshot;
use super::system::Effect;
use crate::family::{ReplayRule, sort};
use crate::fault::{Abort, Decision, HardwareFault};
use crate::program::op::{Branch, Condition, Kind, Op, Position, System, attention};
use crate::value::{Number, Term, Value, ask};
use crate::vocabulary::{Hwreg, Site, Slot};

/// Why a wave stopped running on its own.
#[derive(Clone, Copy)]
pub(crate) enum Pause {
    OutOfFuel,
    /// The next instruction is a system instruction.
    System,
    /// It went round a loop in which it polls.
    Polling,
}

/// Of two that are equal, one does to a barrier what the other would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PlainSignal {
    site: Site,
    next: Site,
    operand: u32,
}

/// Where the loop is, and how many instructions it may still run.
#[derive(Clone, Copy)]
struct Cursor {
    pc: Site,
    fuel: u32,
}

/// Why a wave does not go on to the instruction that follows.
enum Stop {
    Branch(Site),
    Pause(Pause),
    Abort(Abort),
}

impl From<Abort> for Stop {
    #[inline(always)]
    fn from(abort: Abort) -> Stop {
        Stop::Abort(abort)
    }
}

impl Core<'_> {
    /// Runs instructions that concern only this wave and its LDS, one for each unit of fuel.
    #[inline(always)]
    pub fn run(&mut self, fuel: &mut u32) -> Result<Pause, Abort> {
        self.renew_attention();
        self.run_on(fuel)
    }

    /// The same after a pause in which nothing but the PC has changed.
    #[inline(never)]
    pub fn run_on(&mut self, fuel: &mut u32) -> Result<Pause, Abort> {
        let program = self.environment.program;
        let ops = &program.ops[..program.image_of(self.wave.pc).end];
        let mut cursor = Cursor {
            pc: self.wave.pc,
            fuel: *fuel,
        };
        let outcome = loop {
            let start = cursor.pc;
            let stop = self.run_straight(ops, &mut cursor);
            self.recorder.mark_run(ops, start..cursor.pc);
            match stop {
                Stop::Branch(target) => cursor.pc = target,
                Stop::Pause(pause) => break Ok(pause),
                Stop::Abort(abort) => break Err(abort),
            }
            if cursor.pc <= self.site && self.ends_round_of_poll() {
                break Ok(Pause::Polling);
            }
        };
        if cursor.fuel != *fuel {
            self.tell_domain();
        }
        self.wave.pc = cursor.pc;
        *fuel = cursor.fuel;
        outcome
    }

    #[inline(always)]
    fn run_straight(&mut self, ops: &[Op], cursor: &mut Cursor) -> Stop {
        loop {
            let Some(op) = ops.get(cursor.pc.index()) else {
                return self.left_the_image().into();
            };
            if cursor.fuel == 0 {
                return Stop::Pause(Pause::OutOfFuel);
            }
            if op.attention & self.attention == 0 {
                self.issue(cursor, op);
                if let Err(stop) = self.execute(cursor, op, false) {
                    return stop;
                }
            } else if self.is_shared(op) {
                return Stop::Pause(Pause::System);
            } else {
                let outcome;
                (*cursor, outcome) = self.execute_with_attention(*cursor, op);
                if let Err(stop) = outcome {
                    return stop;
                }
            }
        }
    }

    /// All that the barrier signal at the PC depends on beside the barrier, if the signal has no
    /// effect on its own wave and nobody looks on.
    #[inline(always)]
    pub fn plain_signal(&self) -> Option<PlainSignal> {
        let wave = &*self.wave;
        let op = self.environment.program.ops.get(wave.pc.index())?;
        let Kind::System(System::Signal {
            ref barrier,
            tells_if_first: false,
        }) = op.kind
        else {
            return None;
        };
        require(op.window == 0 && wave.recent.is_empty() && !wave.trail.has_used_lds)?;
        require(wave.counters.scalars_in_flight == 0)?;
        require(!self.is_watched() && self.recorder.story.is_none())?;
        Some(PlainSignal {
            site: wave.pc,
            next: Site(wave.pc.0 + op.size_words),
            operand: wave.scalars.plain_word(barrier)?,
        })
    }

    #[inline(always)]
    pub fn skip_signal(&mut self, signal: PlainSignal) {
        self.site = signal.site;
        self.wave.pc = signal.next;
    }

    /// Runs the system instruction at the PC. A barrier wait must be run only when it would go through.
    pub fn run_system(&mut self, op: &Op, system: &System) -> Result<Effect, Abort> {
        let mut cursor = Cursor {
            pc: self.wave.pc,
            fuel: 1,
        };
        self.issue(&mut cursor, op);
        let ops = &self.environment.program.ops;
        self.recorder.mark_run(ops, self.site..cursor.pc);
        self.wave.pc = cursor.pc;
        self.recorder.uses = Uses::default();
        self.tell_domain();
        self.is_careful = true;
        self.recorder.sources.clear();
        let effect = self.system(system)?;
        self.count_wait_states(op);
        if self.recorder.snapshots.is_some() {
            self.take_snapshot(&effect);
        }
        Ok(effect)
    }

    /// Keeps the wave's state if it leaves the handler or interrupts the host.
    #[cold]
    fn take_snapshot(&mut self, effect: &Effect) {
        let (operand, is_saved) = match *effect {
            Effect::Interrupted(operand)
            | Effect::LeftImage(_, operand)
            | Effect::Returned {
                target: (_, operand),
                ..
            } => (operand, false),
            Effect::Ended { saved: true } => (Value::ZERO, true),
            _ => return,
        };
        let told = self.recorder.story.as_ref().map_or(0, Vec::len);
        if let Some(snapshots) = &mut self.recorder.snapshots {
            snapshots.push((told, Snapshot::new(self.wave, self.lds, operand, is_saved)));
        }
    }

    /// Works out which instructions need attention. It must follow any change to a mode.
    pub(super) fn renew_attention(&mut self) {
        let (wave, roles) = (&*self.wave, &self.family.roles);
        let when = |holds: bool, bits: u16| if holds { bits } else { 0 };
        let mut bits = self.environment.attention
            | attention::beyond(wave.allocation.sgprs)
            | when(wave.has_vector_exception, attention::VECTORS)
            | when(wave.counters.scalars_in_flight != 0, attention::IN_FLIGHT)
            | when(self.is_watched(), attention::EVERYTHING)
            | when(!wave.recent.is_empty(), attention::EVERYTHING);
        // Undefined banks and modes count as zero.
        if roles.banks.exists() {
            let banks = wave.registers.field(roles.banks);
            bits |= when(
                banks.term() != Term::NONE && banks.possible_ones() != 0,
                attention::VECTORS,
            );
            self.decided_banks = [false; 4];
            self.bank_starts = [0, 2, 4, 6].map(|shift| 256 * (banks.sample() as u16 >> shift & 3));
        }
        if roles.dependency_mode.exists() {
            let mode = wave.registers.bits(roles.dependency_mode);
            bits |= when(mode.possible_ones() != 0, attention::VECTORS);
        }
        bits |= when(roles.vgpr_frames.exists(), attention::VECTORS);
        if roles.skips_vectors.exists() && wave.registers.bits(roles.skips_vectors) != Value::ZERO {
            bits |= attention::VECTORS;
        }
        if roles.indexes_vgprs.exists() {
            let is_on = wave.registers.bits(roles.indexes_vgprs);
            self.is_indexing = is_on != Value::ZERO;
            bits |= when(self.is_indexing, attention::INDEXED);
            bits |= when(!is_on.is_plain(), attention::VECTORS);
        }
        if self.family.memory.replay != ReplayRule::None {
            let registers = [Hwreg::Replay, Hwreg::XnackMask];
            let is_clear = registers
                .iter()
                .all(|&it| wave.registers[it] == Value::ZERO);
            bits |= when(!is_clear, attention::MEMORY);
        }
        self.attention = bits;
    }

    /// Whether an instruction can concern somebody else, and so must go by way of the machine.
    #[inline(always)]
    fn is_shared(&self, op: &Op) -> bool {
        match &op.kind {
            Kind::System(System::GetRegister { field, .. } | System::SetRegister { field, .. }) => {
                match field.register {
                    Hwreg::Flags => true,
                    Hwreg::State => self.family.has_split_barriers(),
                    // Its trap barrier bits cannot change without this wave's signal.
                    Hwreg::Status => self.wave.trail.is_at_trap_barrier,
                    _ => false,
                }
            }
            Kind::System(System::Sleep | System::SetBanks(_)) => false,
            kind => matches!(kind, Kind::System(_)),
        }
    }

    #[inline(always)]
    fn issue(&mut self, cursor: &mut Cursor, op: &Op) {
        self.site = cursor.pc;
        cursor.pc.0 += op.size_words;
        cursor.fuel -= 1;
    }

    /// Runs an instruction that has been issued together with its repeats, if it has any and
    /// `short_cut` can.
    #[inline(always)]
    fn with_repeats(
        &mut self,
        cursor: &mut Cursor,
        op: &Op,
        short_cut: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let others = u32::from(op.repeats.count) - 1;
        if others == 0 || others > cursor.fuel {
            return None;
        }
        short_cut(self)?;
        cursor.pc.0 += others * op.size_words;
        cursor.fuel -= others;
        self.site = Site(cursor.pc.0 - op.size_words);
        Some(())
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

    #[inline(never)]
    fn execute_with_attention(
        &mut self,
        mut cursor: Cursor,
        op: &Op,
    ) -> (Cursor, Result<(), Stop>) {
        self.issue(&mut cursor, op);
        self.tell_domain();
        let in_flight = self.wave.counters.scalars_in_flight;
        if in_flight == 0 {
            self.attention &= !attention::IN_FLIGHT;
        }
        let mut harmless = attention::SHARED | attention::IN_FLIGHT;
        let m0 = self.wave.scalars.plain_word(&M0);
        if m0.is_some_and(|m0| m0 >> Position::Destination.index_bit() & 1 == 0) {
            harmless |= attention::INDEXED;
        }
        let is_careful = op.attention & self.attention & !harmless != 0
            || (op.reads | op.writes) & in_flight != 0;
        let mut is_admitted = Ok(true);
        if is_careful {
            self.is_careful = true;
            self.recorder.uses = Uses::default();
            self.recorder.sources.clear();
            is_admitted = self.admits(op);
        }
        let outcome = match is_admitted {
            Ok(true) => self.execute(&mut cursor, op, is_careful),
            other => other.map(|_| ()).map_err(Stop::Abort),
        };
        if is_careful {
            self.is_careful = false;
            if !matches!(outcome, Err(Stop::Abort(_))) {
                self.count_wait_states(op);
            }
        }
        (cursor, outcome)
    }

    /// Whether an instruction issues at all.
    fn admits(&mut self, op: &Op) -> Result<bool, Abort> {
        if op.sorts & sort::VECTOR == 0 || self.attention & attention::VECTORS == 0 {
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

    /// Each common kind has a short cut, which does nothing unless all is plain and in order.
    #[inline(always)]
    fn execute(&mut self, cursor: &mut Cursor, op: &Op, is_careful: bool) -> Result<(), Stop> {
        let is_done = match &op.kind {
            Kind::Branch(branch) => return self.branch(branch, is_careful),
            _ if is_careful => None,
            Kind::Nop(_) => Some(()),
            Kind::Wait(wait) => {
                self.wave.wait(wait);
                if wait.scalar == 0 {
                    self.attention &= !attention::IN_FLIGHT;
                }
                Some(())
            }
            Kind::Scalar(scalar) => self.plain_scalar(scalar),
            Kind::IndexedMove(indexed) => self
                .with_repeats(cursor, op, |core| {
                    core.plain_indexed_move(indexed, op.repeats.count)
                })
                .or_else(|| self.plain_indexed_move(indexed, 1)),
            Kind::VectorMove(vector_move) => self
                .with_repeats(cursor, op, |core| {
                    core.plain_vector_move(vector_move, op.repeats.count)
                })
                .or_else(|| self.plain_vector_move(vector_move, 1)),
            Kind::Lanes(lanes) => self.plain_lanes(lanes),
            Kind::ReadLane {
                destination,
                source,
                lane: Some(lane),
            } => self.plain_read_lane(*destination, *source, lane),
            Kind::WriteLane {
                destination,
                source,
                lane,
            } => self.plain_write_lane(*destination, source, lane),
            Kind::Access(access) => self
                .with_repeats(cursor, op, |core| core.plain_accesses(access, op))
                .or_else(|| self.plain_access(access)),
            Kind::ScalarAccess(access) => return Ok(self.scalar_access(access)?),
            Kind::System(System::GetRegister { destination, field }) => {
                self.get_register(*destination, *field);
                Some(())
            }
            _ => None,
        };
        match is_done {
            Some(()) => Ok(()),
            None => Ok(self.execute_in_full(&op.kind)?),
        }
    }

    #[inline(always)]
    fn branch(&mut self, branch: &Branch, is_careful: bool) -> Result<(), Stop> {
        let scalars = &self.wave.scalars;
        let is_taken = match branch.condition {
            Condition::Always => true,
            Condition::Scc(wanted) if !is_careful && scalars.details(Slot::SCC) == 0 => {
                scalars.bits(Slot::SCC) == u32::from(wanted)
            }
            _ => self.holds(&branch.condition)?,
        };
        let site = self.site;
        if branch.decides_return {
            self.wave.trail.last_decision = site;
        }
        if !is_taken {
            self.recorder.mark(site, Mark::NotTaken);
            return Ok(());
        }
        self.recorder.mark(site, Mark::Taken);
        if is_careful && !(self.environment.program.image_of(site)).contains(&branch.target.index())
        {
            return Err(self.left_the_image().into());
        }
        Err(Stop::Branch(branch.target))
    }

    #[inline(never)]
    fn holds(&mut self, condition: &Condition) -> Result<bool, Abort> {
        self.tell_domain();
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

    /// Follows a branch that has gone back.
    #[inline(always)]
    fn ends_round_of_poll(&mut self) -> bool {
        let wave = &mut *self.wave;
        wave.trail.last_loop = self.site;
        if !(wave.trail.has_polled | wave.awaits_reply) {
            return false;
        }
        wave.trail.has_polled = false;
        if !std::mem::take(&mut wave.trail.has_slept) && wave.awaits_reply {
            self.report(HardwareFault::BusyPoll);
        }
        true
    }

    #[cold]
    fn left_the_image(&mut self) -> Abort {
        self.fatal(HardwareFault::LeftImage)
    }
}
