//! Holds whole symbolic paths to the concrete machine, on other values than they were found with.

use cwsr_isa::Target;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::source;
use crate::case::Case;
use crate::space::{Options, Space};

use crate::hardware::Recorder;
use crate::machine::Machine;
use crate::program::Program;

use crate::value::symbolic::{Budget, Exploration, Pins};
use crate::value::{Cells, Value};
use crate::vocabulary::{AddressKind, Author, Hwreg, Input, InputKind, Model, Noise, Slot};

/// Every word of the machine after each turn.
fn states(program: &Program, model: &Model, case: &Case) -> Vec<Value> {
    let (mut machine, mut recorder) = (Machine::new(program, model, case), Recorder::new(program));
    let mut words = Vec::new();
    while let Some(choice) = machine.choices().iter().next() {
        machine.step(choice, &mut recorder);
        for wave in &machine.hardware.waves {
            words.extend(Slot::all().map(|slot| wave.scalars.get(slot)));
            words.extend(Hwreg::STORED.map(|register| wave.registers[register]));
            let files: [&Cells; 3] = [
                &wave.vectors,
                &wave.memory.record.cells,
                &machine.hardware.lds[0].region.cells,
            ];
            words.extend(
                files
                    .iter()
                    .flat_map(|cells| (0..cells.len()).map(|index| cells.get(index))),
            );
        }
    }
    words
}

/// New values for about half of the inputs that the first wave has in the first preemption.
fn other_values(random: &mut ChaCha8Rng, lds_bytes: u32) -> Pins {
    use AddressKind::{Pc, RestoreArea, SaveArea, Tma};
    let words = [
        (InputKind::Scalar(Author::Shader), 128),
        (InputKind::Vector(Author::Shader), 256),
        (InputKind::Lds(Author::Shader), lds_bytes / 4),
    ];
    let fields = [
        (InputKind::Register(Author::Shader), 2),
        (InputKind::Noise, Noise::ALL.len() as u32),
    ];
    let addresses = [Tma, Pc, SaveArea, RestoreArea].map(|kind| (InputKind::Address(kind), 2));
    let mut pins = Pins::new();
    for (kind, count) in words.into_iter().chain(fields).chain(addresses) {
        for index in 0..count {
            // Low words near the top make carries.
            let value = if random.random() {
                random.random()
            } else {
                !random.random_range(0..0x800)
            };
            let value = if matches!(kind, InputKind::Address(_)) && index == 1 {
                value & 0x7FFF
            } else {
                value
            };
            pins.extend(random.random::<bool>().then_some((
                Input {
                    preemption: 0,
                    wave: 0,
                    kind,
                    index,
                },
                value,
            )));
        }
    }
    pins.sort_unstable();
    pins
}

/// Returns how many paths were compared, and how many words that had other values there.
fn compare(target: Target, handler: &[u32]) -> (usize, usize) {
    let (model, random) = (Model::default(), &mut ChaCha8Rng::seed_from_u64(0));
    let whole = Program::new(target, handler).unwrap();
    let family = whole.family;
    let space = Space::new(&whole, &model, &Options::default());
    let sets = [
        space.sizes(Vec::new()),
        space.traps(),
        space.groups(),
        space.pool(),
        space.queues(),
        space.code(),
    ];
    let small = |shape: &&Case| shape.vgprs <= 32 && shape.lds_bytes <= 2048;
    let (mut paths, mut changed) = (0, 0);
    for shape in sets
        .iter()
        .flat_map(|set| set.cases.iter().filter(small).step_by(7).take(12))
    {
        // A damaged handler computes on what a sound one only moves.
        let mut words = handler.to_vec();
        words[random.random_range(0..handler.len())] ^=
            u32::from(random.random::<bool>()) << random.random_range(0..24);
        let program = Program::new(target, &words).unwrap();
        let mut budget = Budget::default();
        (budget.paths, budget.solver_work) = (4, 200_000);
        let mut exploration = Exploration::new(budget);
        while let Some(path) = exploration
            .next_path(|pins| _ = states(&program, &model, &shape.with_pins(family, &model, pins)))
        {
            let (case, follower) = (
                shape.with_pins(family, &model, &path.pins),
                Exploration::new(budget),
            );
            let followed = follower.follow(|| states(&program, &model, &case));
            // Beyond a wave's SGPRs, a number names nothing or one of the last ones.
            let sgprs = case.allocation_of(family, &model, 0, 0).sgprs;
            let is_held = |input: Input| {
                let slot = Slot(input.index as u8);
                !matches!(input.kind, InputKind::Scalar(_))
                    || family.place_of(slot, sgprs) == Some(slot)
            };
            let others = (0..8).map(|_| {
                let mut pins = other_values(random, case.lds_bytes);
                pins.retain(|pin| is_held(pin.0));
                pins
            });
            let Some(pins) = others
                .filter(|_| !path.is_abandoned)
                .find(|pins| follower.is_on_last_path(pins))
            else {
                continue;
            };
            let concrete = states(&program, &model, &case.with_pins(family, &model, &pins));
            assert_eq!(followed.len(), concrete.len(), "{case}");
            for ((followed, concrete), evaluated) in followed
                .iter()
                .zip(concrete)
                .zip(follower.values_for(&followed, &pins))
            {
                let defined = !followed.undefined();
                assert_eq!(
                    (evaluated, 0),
                    (concrete.sample() & defined, concrete.undefined() & defined),
                    "{target}: {case}"
                );
                changed += usize::from(evaluated != followed.sample());
            }
            paths += 1;
        }
    }
    (paths, changed)
}

#[test]
fn a_path_gives_the_state_of_the_concrete_machine_for_other_values() {
    for (target, handler) in source::handlers() {
        let (paths, changed) = compare(target, &handler);
        // The handlers of the older chips have fewer paths.
        let floor = if target.generation() == 12 { 2 } else { 1 };
        assert!(
            paths > 12 * floor + 1 && changed > 10_000 * floor,
            "{target}: {paths} paths, {changed} words"
        );
    }
}
