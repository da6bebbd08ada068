//! A second, fast loop for the common instructions when nothing about them is in doubt.
//!
//! It reports nothing. Whenever a check would have anything to say, or a case is unusual, it
//! stops before that instruction and leaves it to the general loop, which is the reference.
//! A replay uses only the general loop, and the tests hold the two against each other.

mod scalar;
mod vector;

use multiversion::multiversion;

use super::barriers::Barriers;
use super::environment::Environment;
use super::memory::Lds;
use super::recorder::{Mark, warning_bit};
use super::wave::Wave;
use crate::program::common;
use crate::program::fast_forms::{FastOp, Form, Indexed, Narrow};
use crate::program::op::Wait;
use crate::value::{Number, Plain};
use crate::vocabulary::{Site, Slot, Warning};

/// What the fast loop needs beside the wave.
pub(super) struct Track<'a> {
    pub marks: &'a mut [u8],
    pub lds: &'a mut Lds,
    pub barriers: &'a Barriers,
    pub environment: &'a Environment<'a>,
}

/// Returns how many instructions it ran. It looks at `most` only at a backward branch, and so
/// may overshoot by the length of the program.
///
/// The wave must have no term, its banks at zero, and DEP_MODE off. A scalar may be in flight only
/// if the first instruction [bears that](Form::bears_scalars_in_flight).
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn run(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
    match wave.size() {
        32 => run_with_lanes::<32>(wave, track, most),
        _ => run_with_lanes::<64>(wave, track, most),
    }
}

#[inline(always)]
fn run_with_lanes<const LANES: usize>(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
    let Track {
        marks,
        lds,
        barriers,
        environment,
    } = track;
    let ops = environment.program.fast_ops.as_slice();
    let marks = &mut marks[..ops.len()];
    let (mut at, mut left) = (wave.pc.index(), i64::from(most));
    loop {
        // No instruction with a form leads out of the image.
        let mut fast = Fast::<LANES> {
            wave,
            lds,
            barriers,
            environment,
            op: &ops[at],
            site: Site(at as u32),
            marks: &mut marks[at],
        };
        let Some(next) = fast.execute(left > 0) else {
            break;
        };
        marks[at] |= Mark::Ran as u8;
        (at, left) = (next.index(), left - 1);
    }
    wave.pc = Site(at as u32);
    (i64::from(most) - left) as u32
}

/// One instruction. A method that returns `None` has changed nothing.
struct Fast<'a, const LANES: usize> {
    wave: &'a mut Wave,
    lds: &'a mut Lds,
    barriers: &'a Barriers,
    environment: &'a Environment<'a>,
    op: &'a FastOp,
    site: Site,
    marks: &'a mut u8,
}

#[inline(always)]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<const LANES: usize> Fast<'_, LANES> {
    /// Returns where to go on.
    #[inline(always)]
    fn execute(&mut self, may_loop: bool) -> Option<Site> {
        const CARRY_OUT: [Slot; 2] = [Slot::ZERO, Slot::SCC];
        match self.op.form {
            Form::Other => return None,
            Form::Nop => {}
            Form::Move(ref operands) => {
                let (bits, undefined) = self.operand(operands.a);
                self.wave
                    .scalars
                    .set_untracked(operands.destination, bits, undefined);
                self.track_pairs(self.op.pairs_read, self.op.pairs_written);
            }
            Form::Add(ref operands) => self.scalar(operands, CARRY_OUT, common::add)?,
            Form::AddConstant(ref operands) => self.add_constant(operands)?,
            Form::AddWithCarry(ref operands) => {
                self.scalar(operands, [Slot::SCC; 2], common::add)?
            }
            Form::Subtract(ref operands) => self.scalar(operands, CARRY_OUT, common::subtract)?,
            Form::And(ref operands) => {
                self.scalar(operands, CARRY_OUT, |a, b, _| common::and(a, b))?
            }
            Form::Less(ref operands) => self.compare(operands, Plain::less)?,
            Form::Equal(ref operands) => self.compare(operands, Plain::equals)?,
            Form::Scalar(ref operands, ref meaning) => {
                self.scalar(
                    operands,
                    [operands.scc_in, operands.scc_out],
                    |a, b, scc| (meaning.plain)(a, b, Plain(0), scc),
                )?;
            }
            Form::MovePair(ref indexed) => self.move_pair(indexed)?,
            Form::GetRegister { destination, field } => self.get_register(destination, field)?,
            Form::SetRegister { source, field } => self.set_register(source, field)?,
            Form::LoadScalars(ref load) => self.load_scalars(load)?,
            Form::Branch {
                slot,
                wanted,
                target,
                decides_return,
            } => {
                return self.branch(
                    self.defined(slot)? == wanted,
                    target,
                    decides_return,
                    may_loop,
                );
            }
            Form::WaitIdle => self.wave.wait(&Wait::IDLE),
            Form::Wait(ref wait) => self.wave.wait(wait),
            Form::MoveRow(ref indexed) => {
                let [source, destination] = self.indexed(indexed, 0x3FF)?;
                let row = *self.row(source)?;
                self.set_row(destination, &row)?;
            }
            Form::Splat { value, destination } => {
                self.require_all_lanes()?;
                self.set_row(destination, &[value; LANES])?;
            }
            Form::AddToRow {
                constant,
                source,
                destination,
            } => {
                let row = self.row(source)?.map(|word| word.wrapping_add(constant));
                self.set_row(destination, &row)?;
            }
            Form::WriteLane {
                source,
                lane,
                destination,
            } => self.write_lane(source, lane, destination)?,
            Form::LoadGlobal(ref access) => self.load::<1>(access, self.global(access)?, false)?,
            Form::StoreGlobal(ref access) => {
                self.store::<1>(access, self.global(access)?, false)?
            }
            Form::LoadScratch(ref access) => {
                self.load::<1>(access, self.scratch::<1>(access)?, true)?
            }
            Form::StoreScratch(ref access) => {
                self.store::<1>(access, self.scratch::<1>(access)?, true)?
            }
            Form::LoadScratchQuad(ref access) => {
                self.load::<4>(access, self.scratch::<4>(access)?, true)?
            }
            Form::StoreScratchQuad(ref access) => {
                self.store::<4>(access, self.scratch::<4>(access)?, true)?
            }
            Form::LoadLds(ref access) => self.load_lds(access)?,
            Form::StoreLds(ref access) => self.store_lds(access)?,
        }
        Some(self.op.next)
    }

    /// The bits and the undefined bits.
    #[inline(always)]
    fn operand(&self, operand: Narrow) -> (u32, u32) {
        let (bits, undefined) = self.wave.scalars.get_untracked(operand.slot);
        (bits | operand.constant, undefined)
    }

    #[inline(always)]
    fn defined(&self, slot: Slot) -> Option<u32> {
        let (bits, undefined) = self.wave.scalars.get_untracked(slot);
        (undefined == 0).then_some(bits)
    }

    #[inline(always)]
    fn address(&self, pair: Slot, offset_bytes: i32) -> Option<u64> {
        let [low, high] = [0, 1].map(|half| self.wave.scalars.get_untracked(pair.plus(half)));
        require(low.1 | high.1 == 0)?;
        Some((u64::from(high.0) << 32 | u64::from(low.0)).wrapping_add_signed(offset_bytes.into()))
    }

    #[inline(always)]
    fn indexed(&self, indexed: &Indexed, allowed: u32) -> Option<[u32; 2]> {
        let (m0, undefined) = self.wave.scalars.get_untracked(Slot::M0);
        require(undefined | m0 & !allowed == 0)?;
        Some([
            indexed.source + (m0 & indexed.source_mask),
            indexed.destination + (m0 & indexed.destination_mask),
        ])
    }

    #[inline(always)]
    fn track_pairs(&mut self, read: u64, written: u64) {
        if self.wave.sgpr_hazards.track(read, written) {
            *self.marks |= warning_bit(Warning::SgprHazard);
        }
    }

    #[inline(always)]
    fn branch(
        &mut self,
        is_taken: bool,
        target: Site,
        decides_return: bool,
        may_loop: bool,
    ) -> Option<Site> {
        let trail = &mut self.wave.trail;
        if is_taken && target <= self.site {
            require(may_loop && !trail.has_polled)?;
            trail.last_loop = self.site;
        }
        if decides_return {
            trail.last_decision = self.site;
        }
        *self.marks |= if is_taken {
            Mark::Taken
        } else {
            Mark::NotTaken
        } as u8;
        Some(if is_taken { target } else { self.op.next })
    }
}
