//! Holds the proof's claim to the state that is compared: no bit of it may come from the seed.

use cwsr_isa::Target;

use super::{Options, Space};
use crate::case::Case;
use crate::contract::scalar_bits;
use crate::family::revisions;
use crate::hardware::Recorder;
use crate::machine::Machine;
use crate::program::Program;
use crate::value::symbolic::{Budget, Exploration};
use crate::value::{Term, Value, ask};
use crate::vocabulary::{Choice, Hwreg, Model, Slot};

/// The bits of one register that have been seen to be able to be 0, and 1.
#[derive(Clone, Copy, Default)]
struct Seen {
    zeros: u32,
    ones: u32,
}

impl Seen {
    fn add(&mut self, value: Value) {
        let free = match value.term() {
            Term::NONE => 0,
            term => ask(|domain| domain.varying_bits(term)).unwrap(),
        };
        self.zeros |= (free | !value.sample()) as u32;
        self.ones |= (free | value.sample()) as u32;
    }

    fn fixed(self) -> u32 {
        !(self.zeros & self.ones)
    }
}

/// The names of the owed bits that have one value in all of the proof's cases.
fn fixed_bits(program: &Program, seed: u64) -> Vec<String> {
    let family = program.family;
    let model = Model::default();
    let space = Space::new(
        program,
        &model,
        &Options {
            seed,
            ..Options::default()
        },
    );
    let mut scalars = [Seen::default(); Slot::COUNT];
    let mut registers = Vec::from_iter(family.registers.stored().map(|it| (it, Seen::default())));
    let sets = [space.traps(), space.groups(), space.queues()];
    for case in sets.iter().flat_map(|set| &set.cases) {
        let mut exploration = Exploration::new(Budget::default());
        let mut look = |case: &Case| {
            let mut machine = Machine::new(program, &model, case);
            machine.step(Choice::Wave(0), &mut Recorder::new(program));
            let state = &machine.ledger.waves[0].state;
            for slot in Slot::all() {
                scalars[slot.index()].add(state.scalars.get(slot));
            }
            for (register, seen) in &mut registers {
                seen.add(state.registers[register.role]);
            }
            let last = state.vectors.len().saturating_sub(1);
            assert!(state.vectors.len() == 0 || state.vectors.get(last).term() != Term::NONE);
        };
        while exploration
            .next_path(|pins| look(&case.with_pins(family, &model, pins)))
            .is_some()
        {}
    }
    let mut fixed = Vec::new();
    for slot in Slot::all() {
        let owed = match slot {
            Slot::SCC => 1,
            _ => scalar_bits(family, 64, slot),
        };
        let is_address = family
            .traps
            .address_registers
            .is_some_and(|pairs| pairs.contains(&Slot(slot.0 & !1)));
        let bits = owed & scalars[slot.index()].fixed();
        if bits != 0 && !is_address {
            fixed.push(format!("{slot} {bits:#x}"));
        }
    }
    for (register, seen) in registers {
        // These are compared with the scalars, the barriers and the requests.
        let elsewhere = [
            family.roles.scc,
            family.barrier_complete(),
            family.requests(),
        ];
        let elsewhere: u32 = elsewhere
            .iter()
            .map(|bits| bits.within(register.role))
            .sum();
        let illegal = match register.role {
            // Scratch is aligned, and lies in the user's half of the address space.
            Hwreg::ScratchLow => 0xFF,
            Hwreg::ScratchHigh => !((family.user_address_limit() - 1) >> 32) as u32,
            // Only the even scheduling modes have a known meaning.
            Hwreg::SchedMode => 1,
            _ => 0,
        };
        let bits = register.owed & !elsewhere & !illegal & seen.fixed();
        if bits != 0 {
            fixed.push(format!("{} {bits:#x}", register.name));
        }
    }
    fixed
}

#[test]
fn every_bit_that_is_compared_at_resume_is_free_or_enumerated() {
    for target in Target::ALL.iter().copied() {
        for revision in 0..revisions(target).count() {
            let program = Program::for_revision(target, revision, &[0]).unwrap();
            assert_eq!(fixed_bits(&program, revision as u64), [""; 0], "{target}");
        }
    }
}

#[test]
fn every_size_that_the_claim_names_is_among_the_cases() {
    let model = Model::default();
    for target in Target::ALL.iter().copied() {
        let program = Program::new(target, &[0]).unwrap();
        let space = Space::new(&program, &model, &Options::default());
        let cases = space.sizes(Vec::new()).cases;
        for kind in space.kinds() {
            let alike = || {
                cases
                    .iter()
                    .filter(|it| it.wave_size == kind.wave_size && it.dynamic == kind.dynamic)
            };
            assert!(
                space
                    .lds_sizes()
                    .all(|bytes| alike().any(|it| it.lds_bytes == bytes)),
                "{target}"
            );
            assert!(
                space
                    .vgpr_counts(&kind)
                    .iter()
                    .all(|wave| alike().any(|it| it.vgprs == wave.vgprs)),
                "{target}"
            );
        }
        let groups = space.signals().cases;
        let most = space.max_waves(program.family.wave_sizes[0]);
        assert!(
            (2..=most).all(|waves| groups.iter().any(|it| it.waves == waves)),
            "{target}"
        );
    }
}
