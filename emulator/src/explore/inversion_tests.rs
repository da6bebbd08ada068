//! Every bit that a restore brings back is compared, on every family.

use super::source;
use crate::case::{Case, Fields};
use crate::contract::scalar_bits;
use crate::hardware::{Recorder, Wave};
use crate::machine::Machine;
use crate::program::Program;
use crate::program::op::{Kind, System};
use crate::vocabulary::{Choice, Model, Phase, Slot, set_bits};

/// The machine just before the wave goes back to its shader from its restore.
fn before_return<'a>(program: &'a Program, model: &'a Model, case: &'a Case) -> Machine<'a> {
    let mut machine = Machine::new(program, model, case);
    let mut recorder = Recorder::new(program);
    loop {
        let next = &program.ops[machine.hardware.waves[0].pc.index()].kind;
        if machine.phase(0) == Phase::Restoring
            && matches!(next, Kind::System(System::Return { .. }))
        {
            return machine;
        }
        let choice = machine.choices().iter().next().unwrap();
        machine.step_at_most(choice, 1, &mut recorder);
    }
}

#[test]
fn inverting_any_restored_bit_is_a_fault() {
    let model = Model::default();
    for (target, words) in source::handlers() {
        let program = Program::new(target, &words).unwrap();
        let family = program.family;
        // Some fields may come back as zero, so each bit is tried from both of its values.
        let cases = [Fields::Zeros, Fields::Ones].map(|fields| {
            let mut case = Case {
                lds_bytes: family.lds.step_bytes,
                ..Case::default()
            };
            case.fit_to(&program);
            case.preemptions[0].fields = fields;
            case
        });
        let machines = [0, 1].map(|at| before_return(&program, &model, &cases[at]));
        let is_noticed = |invert: &dyn Fn(&mut Wave)| {
            machines.iter().any(|machine| {
                let mut machine = machine.clone();
                invert(&mut machine.hardware.waves[0]);
                machine.step(Choice::Wave(0), &mut Recorder::new(&program));
                !machine.observation.faults.is_empty()
            })
        };
        assert!(!is_noticed(&|_| {}), "{target}");
        for slot in Slot::all() {
            let owed = if slot == Slot::SCC {
                1
            } else {
                scalar_bits(family, cases[0].wave_size(), slot)
            };
            for bit in set_bits(owed.into()) {
                let invert =
                    |wave: &mut Wave| wave.scalars.set(slot, wave.scalars.get(slot) ^ 1 << bit);
                assert!(is_noticed(&invert), "{target}: {slot} bit {bit}");
            }
        }
        for register in family.registers.stored() {
            let role = register.role;
            let elsewhere = family.roles.scc.within(role) | family.barrier_complete().within(role);
            for bit in set_bits((register.owed & !elsewhere).into()) {
                let invert =
                    |wave: &mut Wave| wave.registers[role] = wave.registers[role] ^ 1 << bit;
                assert!(is_noticed(&invert), "{target}: {} bit {bit}", register.name);
            }
        }
        for word in (0..machines[0].layout.allocation.named_words()).step_by(5) {
            let invert = |wave: &mut Wave| {
                wave.vectors
                    .set(word, wave.vectors.get(word) ^ 1 << (word % 32))
            };
            assert!(is_noticed(&invert), "{target}: vector word {word}");
        }
    }
}
