//! One wave at one instruction, and the only ways in which that reads and writes registers.
//!
//! Whatever goes through here is checked against the loads in flight, noted for the hazard
//! rules, and told to the trace. An instruction therefore states its reads and writes once.
//! Unless it [needs care](Core::is_careful), decoding has shown that none of that can matter, and
//! it may go straight to the registers.

use super::barriers::Barriers;
use super::environment::{Environment, Outside};
use super::hazards::Uses;
use super::memory::{Area, Lds};
use super::pool::Pool;
use super::recorder::Recorder;
use super::signal::UndoneSignal;
use super::tape::Aftermath;
use super::view::View;
use super::wave::Wave;
use crate::family::{Allocation, Family, Sgprs};
use crate::fault::{Abort, Decision, Fault, HardwareFault, Observation, Role, UnknownRead};
use crate::program::op::{Destination, Source, Wait};
use crate::value::{Number, Value};
use crate::vocabulary::{Flow, Place, Site, Slot, Sources, Unknown, Warning};

pub(crate) struct Core<'a> {
    pub(super) wave: &'a mut Wave,
    pub(super) lds: &'a mut Lds,
    pub(super) barriers: &'a mut Barriers,
    pub(super) pool: &'a mut Pool,
    pub(super) family: &'static Family,
    pub(super) environment: &'a Environment<'a>,
    pub(super) outside: &'a dyn Outside,
    pub(super) observation: &'a mut Observation,
    pub(super) recorder: &'a mut Recorder,
    /// The instruction that is running.
    pub(super) site: Site,
    /// The first of the instructions before it that the coverage has yet to be told of.
    pub(super) unmarked: Site,
    /// The bits of [`attention`](crate::program::op::attention) that hold now.
    pub(super) attention: u32,
    /// Somebody watches the instruction, a rule may apply to it, or its registers are not where
    /// their names say.
    pub(super) is_careful: bool,
    /// VGPR numbers may be indexed by M0.
    pub(super) is_indexing: bool,
    /// By operand position, what the banks add to a VGPR's number in this run.
    pub(super) bank_starts: [u16; 4],
    /// Whether a domain has been told that.
    pub(super) decided_banks: [bool; 4],
    /// A base whose distance from an area a domain has been told.
    pub(super) known_base: Option<(Value, Area)>,
    /// Its repeats need not go by way of the machine.
    pub undone: Option<UndoneSignal>,
}

/// A VGPR that the wave holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Held {
    pub register: u32,
    pub first_word: usize,
    /// A shared register has fewer words than the wave has lanes.
    pub words: u32,
}

impl Held {
    #[inline(always)]
    pub fn word(self, lane: u32) -> usize {
        self.first_word + (lane & (self.words - 1)) as usize
    }
}

/// The lanes that an instruction works on.
#[derive(Clone, Copy)]
pub(super) struct Exec {
    pub lanes: u64,
    /// EXEC depends on the inputs, and `lanes` has all that can be active.
    pub is_free: bool,
}

impl Exec {
    pub const NONE: Exec = Exec {
        lanes: 0,
        is_free: false,
    };
    pub const ONE: Exec = Exec {
        lanes: 1,
        is_free: false,
    };

    /// 1 for all the lanes of a wave32, 2 for all of a wave64, and else 0.
    #[inline(always)]
    pub fn whole_rows(self) -> usize {
        match self.lanes {
            0xFFFF_FFFF if !self.is_free => 1,
            u64::MAX if !self.is_free => 2,
            _ => 0,
        }
    }
}

impl Core<'_> {
    pub(super) fn view(&self) -> View<'_> {
        View {
            wave: self.wave,
            lds: self.lds,
            barriers: self.barriers,
            environment: self.environment,
        }
    }

    #[inline(always)]
    pub(super) fn is_watched(&self) -> bool {
        self.recorder.tape.is_watching
    }

    pub(super) fn flow(&mut self, first: Place, count: u32, sources: Sources) {
        if self.is_watched() {
            let flow = Flow::new(first, count, sources);
            self.recorder.tape.flows.push(flow);
        }
    }

    /// Starts on an instruction that needs care.
    #[inline(always)]
    pub(super) fn take_care(&mut self) {
        if self.is_watched() {
            self.open_step();
        }
        self.is_careful = true;
        self.recorder.uses = Uses::default();
        self.recorder.sources.clear();
    }

    #[inline(never)]
    fn open_step(&mut self) {
        let recorder = &mut *self.recorder;
        if recorder.tape.is_open() {
            let milestones = recorder.story.as_mut().map(std::mem::take);
            let aftermath = Aftermath {
                program: self.environment.program,
                wave: Some(self.wave),
                next: self.site,
                uses: &recorder.uses,
                observation: self.observation,
                is_over: false,
            };
            recorder
                .tape
                .close_step(milestones.unwrap_or_default(), &aftermath);
        }
        recorder.tape.site = Some(self.site);
    }

    /// Notes that `place` is made from the data read so far, or from the low or high halves of it.
    #[cold]
    pub(super) fn flow_from_sources(&mut self, place: Place, is_high: Option<bool>) {
        let sources = self
            .recorder
            .sources
            .iter()
            .filter(|source| is_high.is_none_or(|it| it == source.1));
        self.flow(place, 1, sources.map(|source| (source.0, false)).collect());
    }

    pub(super) fn vector_place(&self, held: Held, lane: u32) -> Place {
        Allocation::place(self.wave.index, (held.register, lane % held.words))
    }

    /// The next of the words that the wave reads from `source`.
    pub(super) fn fresh_word(&mut self, source: Unknown) -> Value {
        let reads = &mut self.wave.unknown_reads[source as usize];
        let index = std::mem::replace(reads, reads.wrapping_add(1));
        self.unknown_word(source, self.wave.index, index.into())
    }

    pub(super) fn unknown_word(&mut self, source: Unknown, wave: usize, index: u32) -> Value {
        let word = self.outside.word(source, wave, index);
        if source != Unknown::ClockStep {
            self.observation.note_unknown(UnknownRead {
                source,
                wave,
                index,
                site: self.site,
                value: word.sample() as u32,
            });
        }
        word
    }

    /// All the memory that a second level reaches and the wave does not own is the runtime's.
    #[inline(always)]
    pub(super) fn is_in_second_level(&self) -> bool {
        self.site.index() > self.environment.program.first_level_words
    }

    pub(super) fn out_of_range(&mut self) {
        if self.family.files.warns_out_of_range {
            self.recorder.warn(self.site, Warning::OutOfRange);
        }
    }

    /// Where a named register is, with `otherwise` standing in for one beyond the allocation.
    #[inline(always)]
    pub(super) fn place_of(&mut self, slot: Slot, otherwise: Slot) -> Slot {
        self.family
            .place_of(slot, self.wave.allocation.sgprs)
            .unwrap_or_else(|| {
                self.out_of_range();
                otherwise
            })
    }

    #[inline(always)]
    pub(super) fn require_arrived(&mut self, registers: u128) {
        if registers & self.wave.counters.scalars_in_flight != 0 {
            self.scalar_in_flight(registers);
        }
    }

    /// Reads a register by its place in the file.
    #[inline(always)]
    pub(super) fn get(&mut self, slot: Slot) -> Value {
        if slot.is_real() {
            self.require_arrived(slot.bit());
            self.recorder.uses.read |= slot.bit();
        }
        self.wave.scalars.get(slot)
    }

    /// Writes a register by its place in the file, and says nothing to the trace.
    #[inline(always)]
    pub(super) fn put(&mut self, slot: Slot, value: Value) {
        if slot.is_real() {
            self.require_arrived(slot.bit());
            self.recorder.uses.written |= slot.bit();
            self.wave.scalars.set(slot, value);
        }
    }

    /// The bits under `mask` of a 32-bit operand that decides `what`.
    #[inline(always)]
    pub(super) fn decided_source(
        &mut self,
        source: &Source,
        mask: u32,
        what: Decision,
    ) -> Result<u32, Abort> {
        match self.wave.scalars.plain_word(source) {
            Some(bits) if !self.is_careful => Ok(bits & mask),
            _ => self.decide_source(source, mask, what),
        }
    }

    #[inline(never)]
    fn decide_source(&mut self, source: &Source, mask: u32, what: Decision) -> Result<u32, Abort> {
        let mut value = self.control(*source);
        if mask != u32::MAX {
            value = value.masked(mask.into());
        }
        Ok(self.decided(value, what)? as u32)
    }

    /// Reads an operand that steers the instruction and is no part of its result.
    #[inline(always)]
    pub(super) fn control(&mut self, source: Source) -> Value {
        match source.low.is_real() {
            true => self.registers_of(source),
            false => Value::of(source.constant),
        }
    }

    fn registers_of(&mut self, source: Source) -> Value {
        let low = self.place_of(source.low, Slot(0));
        let low = self.get(low);
        if !source.high.is_real() {
            return low;
        }
        let high = self.place_of(source.high, Slot(1));
        low.join(self.get(high))
    }

    #[inline(always)]
    pub(super) fn named(&mut self, slot: Slot, is_pair: bool) -> Value {
        let source = Source::register(slot, is_pair);
        match self.wave.scalars.plain_pair(&source) {
            Some(bits) if !self.is_careful => Value::of(bits),
            _ => self.control(source),
        }
    }

    /// Reads an operand that the result is made from.
    #[inline(always)]
    pub(super) fn read(&mut self, source: Source) -> Value {
        if self.is_watched() {
            self.note_source(source);
        }
        self.control(source)
    }

    #[cold]
    pub(super) fn note_source(&mut self, source: Source) {
        for (slot, is_high) in [(source.low, false), (source.high, true)] {
            if slot.is_real() {
                let slot = self.place_of(slot, Slot(is_high.into()));
                self.recorder
                    .sources
                    .push((Place::scalar(self.wave.index, slot), is_high));
            }
        }
    }

    /// Writes a result that is made from all the data read so far, or half from half.
    pub(super) fn write(
        &mut self,
        destination: Destination,
        value: Value,
        keeps_halves_apart: bool,
    ) {
        let half = |is_high| keeps_halves_apart.then_some(is_high);
        self.write_half(destination.low, value.masked(0xFFFF_FFFF), half(false));
        if destination.high.is_real() {
            self.write_half(destination.high, value.high(), half(true));
            self.update_vccz(destination.low);
        }
    }

    /// Follows a write of two or more registers. Where VCCZ is stored, no other write changes it.
    pub(super) fn update_vccz(&mut self, name: Slot) {
        if name == Slot::VCC && self.family.files.sgprs != Sgprs::Fixed {
            self.wave.vcc_is_zero = self.wave.vcc(self.family).is_zero();
        }
    }

    #[inline]
    pub(super) fn write_half(&mut self, name: Slot, value: Value, is_high: Option<bool>) {
        let slot = self.place_of(name, Slot::SINK);
        self.put(slot, value);
        if self.is_watched() && slot.is_real() {
            self.flow_from_sources(Place::scalar(self.wave.index, slot), is_high);
        }
    }

    /// Writes a result that is made from nothing in the wave.
    #[inline(always)]
    pub(super) fn write_fresh(&mut self, destination: Destination, value: Value) {
        self.recorder.sources.clear();
        self.write(destination, value, false);
    }

    /// The bits of something that decides `what`.
    #[inline(always)]
    pub(super) fn decided(&mut self, value: Value, what: Decision) -> Result<u64, Abort> {
        match value.undefined() {
            0 => Ok(value.decide()),
            _ => Err(self.undefined_use(what)),
        }
    }

    pub(super) fn exec(&mut self) -> Result<Exec, Abort> {
        self.require_arrived(Slot::EXEC.bit());
        let mask = self.wave.lane_mask(Slot::EXEC);
        if mask.undefined() != 0 {
            return Err(self.undefined_use(Decision::Lanes));
        }
        Ok(Exec {
            lanes: mask.possible_ones(),
            is_free: !mask.is_plain(),
        })
    }

    /// The active lanes, for work that cannot be done for all masks at once.
    pub(super) fn decided_lanes(&self, exec: Exec) -> u64 {
        match exec.is_free {
            true => self.wave.lane_mask(Slot::EXEC).decide(),
            false => exec.lanes,
        }
    }

    #[cold]
    fn scalar_in_flight(&mut self, registers: u128) {
        if let Some((slot, load)) = self.wave.counters.pending_scalar(registers) {
            self.missing_wait(HardwareFault::ScalarInFlight(slot), load);
        }
    }

    pub(super) fn missing_wait(&mut self, problem: HardwareFault, load: Site) {
        self.report_after(problem, load, Role::UnawaitedLoad);
        // Going on as if the wait were there keeps one omission to one finding.
        self.wave.counters.wait(&Wait::IDLE);
    }

    #[cold]
    pub(super) fn undefined_use(&mut self, what: Decision) -> Abort {
        let fault = self.fault(HardwareFault::Undefined(what));
        self.observation.report_unless_astray(fault);
        self.observation.give_up()
    }

    #[cold]
    pub(super) fn unmodelled(&mut self, circumstance: &str) -> Abort {
        let text = self.environment.program.text(self.site);
        self.observation
            .unmodelled(self.site, format!("`{text}`{circumstance}"))
    }

    pub(super) fn fault(&self, problem: HardwareFault) -> Fault {
        Fault::new(problem, self.wave.index, self.site)
    }

    #[cold]
    pub(super) fn report(&mut self, problem: HardwareFault) {
        self.observation.report(self.fault(problem));
    }

    /// Reports a fault that this instruction makes together with an earlier one.
    #[cold]
    pub(super) fn report_after(&mut self, problem: HardwareFault, earlier: Site, role: Role) {
        let fault = self.fault(problem).noting(self.wave.index, earlier, role);
        self.observation.report(fault);
    }

    #[cold]
    pub(super) fn fatal(&mut self, problem: HardwareFault) -> Abort {
        self.observation.fatal(self.fault(problem))
    }
}
