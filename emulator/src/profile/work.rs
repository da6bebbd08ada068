//! Counts what the instructions of one wave do.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::Serialize;

use super::counter::Counter;
use crate::program::Program;
use crate::program::op::{Kind, System, Wait};
use crate::vocabulary::{Flow, Place, Site, Step};

/// What some instructions do. These are counts, and say nothing of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Work {
    /// The instructions that run.
    pub instructions: u64,
    /// The bytes that they move to and from the record and scratch.
    pub bytes: u64,
    /// The waits on a counter among them.
    pub waits: u64,
    /// The round trips to memory that those waits sit out. Accesses that are in flight together
    /// share one, and LDS takes none.
    pub round_trips: u64,
    /// The operands of the `s_sleep` instructions among them, added up. Each unit is 64 clocks.
    pub sleep: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Work) {
        self.instructions += other.instructions;
        self.bytes += other.bytes;
        self.waits += other.waits;
        self.round_trips += other.round_trips;
        self.sleep += other.sleep;
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Work>>(parts: I) -> Work {
        let mut total = Work::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// Follows one wave. Instructions take no time here and every access to memory takes the same, so
/// whatever is in flight when the wave stalls has finished when it goes on.
#[derive(Clone, Default)]
pub(super) struct Meter {
    /// By counter, the accesses since the last stall.
    in_flight: [u32; Counter::ALL.len()],
}

impl Meter {
    /// The work of the wave's next step.
    pub fn measure(&mut self, program: &Program, step: &Step) -> Work {
        let Some(site) = step.site else {
            // The wave is outside the handler, and what it left in flight has time to finish.
            *self = Meter::default();
            return Work::default();
        };
        let mut work = Work {
            instructions: 1,
            bytes: step.flows.iter().map(bytes_moved).sum(),
            ..Work::default()
        };
        match &program.ops[site.index()].kind {
            Kind::Wait(wait) => {
                work.waits = 1;
                work.round_trips = self.stalls_at(wait).into();
            }
            Kind::System(System::Sleep) => work.sleep = sleep_operand(program, site),
            Kind::System(System::End { .. } | System::Return { .. }) => *self = Meter::default(),
            _ => match Counter::raised_at(program, site) {
                None | Some(Counter::Lds) => {}
                Some(counter) => self.in_flight[counter as usize] += 1,
            },
        }
        work
    }

    fn stalls_at(&mut self, wait: &Wait) -> bool {
        let is_over = |counter: Counter| self.in_flight[counter as usize] > counter.limit(wait);
        let stalls = Counter::ALL.into_iter().any(is_over);
        if stalls {
            *self = Meter::default();
        }
        stalls
    }
}

fn sleep_operand(program: &Program, site: Site) -> u64 {
    let instruction = program.instruction(site);
    let operand = instruction.and_then(|it| it.field(cwsr_isa::Field::Simm16));
    u64::from(operand.unwrap_or(0) & 0x7F)
}

fn bytes_moved(flow: &Flow) -> u64 {
    let is_memory = |place: &Place| matches!(place, Place::Record { .. } | Place::Scratch { .. });
    let first = flow.written().next();
    let sources = first.and_then(|first| flow.sources_of(first));
    match first.iter().chain(sources.iter().flatten()).any(is_memory) {
        true => 4 * flow.written().count() as u64,
        false => 0,
    }
}
