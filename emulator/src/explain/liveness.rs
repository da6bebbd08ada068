//! Which scalar registers a handler could borrow at an instruction.

use rayon::prelude::*;

use crate::case::{Case, CaseError};
use crate::family::{Family, Sgprs, TRAP_PC};
use crate::fault::{Concern, Item, Observation};
use crate::program::Program;
use crate::space::small_cases;
use crate::trace::Observer;
use crate::vocabulary::{Happening, Model, Place, Site, Slot};

/// The ttmps and SGPRs that are dead just before an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FreeRegisters {
    /// As places of wave 0. In every case, each is written before it is read or owed to anybody.
    pub registers: Vec<Place>,
    /// The cases that ran.
    pub cases: usize,
    /// Those that came to the instruction. If none did, no register counts as free.
    pub cases_there: usize,
    /// Those among them that have a finding. Its fix may need a register that now looks free.
    pub cases_with_findings: usize,
}

impl FreeRegisters {
    /// `s0-s15, vcc_lo, vcc_hi, ttmp2, ttmp3`.
    pub fn names(&self, program: &Program) -> String {
        let name = |place: Place| program.name_of(place);
        let stem = |place| name(place).replace(|c: char| c.is_ascii_digit(), "");
        let follows =
            |&one: &Place, &next: &Place| one.advanced(1) == next && stem(one) == stem(next);
        let parts = self
            .registers
            .chunk_by(follows)
            .flat_map(|places| match *places {
                [first, _, .., last] => vec![format!("{}-{}", name(first), name(last))],
                _ => places.iter().copied().map(name).collect(),
            });
        Vec::from_iter(parts).join(", ")
    }
}

/// Runs `case` and small cases of every scenario. A path that none of them takes is not seen.
pub fn free_registers(
    program: &Program,
    model: &Model,
    case: &Case,
    site: Site,
) -> Result<FreeRegisters, CaseError> {
    free_registers_at_all(program, model, case, &[site])
}

/// The registers that are free at each of several instructions, such as those of one source line.
pub fn free_registers_at_all(
    program: &Program,
    model: &Model,
    case: &Case,
    sites: &[Site],
) -> Result<FreeRegisters, CaseError> {
    case.validate(program.family, model)?;
    let mut cases = small_cases(program, model);
    cases.push(case.clone());
    let live: Vec<Live> = (cases.par_iter())
        .filter_map(|case| live_at(program, model, case, sites))
        .collect();
    let any = live
        .iter()
        .map(|it| it.registers)
        .reduce(|all, more| all | more);
    let free = (0..Slot::SCC.0).map(Slot);
    Ok(FreeRegisters {
        registers: free
            .filter(|slot| any.is_some_and(|live| live & slot.bit() == 0))
            .map(|slot| Place::scalar(0, slot))
            .collect(),
        cases: cases.len(),
        cases_there: live.len(),
        cases_with_findings: live.iter().filter(|it| it.has_findings).count(),
    })
}

struct Live {
    /// By [`Slot::bit`].
    registers: u128,
    has_findings: bool,
}

/// The registers that a handler loses. It may write one before it reads it, but that is its fault.
fn lost(seen: &Observation) -> u128 {
    let bits = |item: &Item| match item.concern {
        Concern::TrapAddress(pair) => pair.bit() | pair.plus(1).bit(),
        Concern::Ttmp(Some(slot)) => slot.bit(),
        _ => 0,
    };
    seen.items.iter().fold(0, |all, (item, _)| all | bits(item))
}

/// The registers that are needed at some pass through `sites`, if there is a pass.
fn live_at(program: &Program, model: &Model, case: &Case, sites: &[Site]) -> Option<Live> {
    let family = program.family;
    let allocation = case.allocation(family, model);
    // The top of an allocation has other names, and hardware uses it.
    let usable = match family.files.sgprs {
        Sgprs::Fixed => Slot::SGPRS,
        Sgprs::Allocated { .. } => allocation.named_sgprs() - 6,
    };
    let unusable = (1 << Slot::SGPRS) - (1 << usable);
    let mut observer = Observer::new(program, model, case, u64::MAX);
    // By wave: the registers that have been neither read nor written since it passed the site.
    let (mut open, mut live) = (vec![0u128; case.wave_count()], None);
    // By wave: the shader's registers that have been neither read nor written since the trap.
    let mut unsaved = vec![0u128; case.wave_count()];
    loop {
        let waves = observer.machine.hardware.waves.iter();
        let in_flight = Vec::from_iter(waves.map(|wave| wave.counters.scalars_in_flight));
        if observer.step().is_none() {
            // A run that is cut short says nothing of the rest of its way.
            let seen = &observer.machine.observation;
            return Some(Live {
                registers: open
                    .iter()
                    .fold(live? | lost(seen), |live, open| live | open),
                has_findings: !seen.items.is_empty(),
            });
        }
        let (step, uses) = (observer.history().last()?, observer.recorder.uses);
        let mut needed = 0;
        if let Some((wave, at)) = step.wave.zip(step.site) {
            if sites.contains(&at) {
                open[wave] = u128::MAX;
                *live.get_or_insert(0) |= unusable | in_flight[wave] | unsaved[wave];
            }
            needed |= open[wave] & uses.read;
            open[wave] &= !uses.written;
            unsaved[wave] &= !(uses.read | uses.written);
        }
        for milestone in &step.milestones {
            match milestone.what {
                Happening::Trapped { .. } => {
                    unsaved[milestone.wave] = owed(family, Happening::Resumed)?
                }
                Happening::Saved => unsaved[milestone.wave] = 0,
                _ => {}
            }
            if let Some(owed) = owed(family, milestone.what) {
                needed |= std::mem::take(&mut open[milestone.wave]) & owed;
            }
        }
        live = live.map(|live| live | needed);
    }
}

/// The registers that somebody needs, if the wave leaves the handler in this way.
fn owed(family: &Family, what: Happening) -> Option<u128> {
    let (traps, pair) = (&family.traps, |slot: Slot| 3 << slot.0);
    let ttmps = (traps.owed_ttmps.iter().zip(Slot::SGPRS..)).filter(|it| *it.0 != 0);
    let shader = ttmps.fold((1 << Slot::SGPRS) - 1, |all: u128, it| all | 1 << it.1);
    let hand_over = &traps.hand_over;
    let inputs = (hand_over.carried.iter().map(|it| it.to))
        .chain(hand_over.state)
        .chain(hand_over.debug_flag.map(|it| it.0));
    match what {
        Happening::Saved | Happening::Ended => Some(0),
        Happening::Resumed => Some(shader),
        Happening::HandedOver => Some(
            inputs.fold(shader | pair(TRAP_PC) | pair(hand_over.tma), |all, slot| {
                all | slot.bit()
            }),
        ),
        _ => None,
    }
}
