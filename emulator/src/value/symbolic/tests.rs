use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::value::primitive::Primitive::{self, *};
use crate::value::{Number, Term, Value};
use crate::vocabulary::{Input, InputKind};

#[rustfmt::skip]
const PRIMITIVES: [Primitive; 14] = [And, Or, Xor, Add, Subtract, Multiply, ShiftLeft, ShiftRight,
    ShiftRightSigned, Equal, LessUnsigned, Select, CountOnes, ReverseBits];

fn input(index: u32) -> Input {
    Input {
        preemption: 0,
        wave: 0,
        kind: InputKind::Noise,
        index,
    }
}

fn inputs<const N: usize>(samples: [u32; N], pins: &Pins) -> [Value; N] {
    std::array::from_fn(|at| {
        let name = input(at as u32);
        let pin = pins.iter().find(|pin| pin.0 == name);
        Value::input(name, pin.map_or(samples[at], |pin| pin.1))
    })
}

fn draw(random: &mut ChaCha8Rng) -> u64 {
    match random.random_range(0..5) {
        0 => random.random_range(0..70),
        1 => u64::MAX >> random.random_range(0..64),
        2 => 1 << random.random_range(0..64),
        _ => random.random(),
    }
}

/// Applies random primitives, which depend only on `seed`, and returns every value made.
fn program(seed: u64, [a, b, c]: [Value; 3], has_undefined: bool) -> Vec<Value> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut values = vec![
        a,
        b,
        c,
        a.join(b),
        Value::of(draw(random)),
        Value::of(draw(random)),
    ];
    if has_undefined {
        values.push(Value::undefined_in(draw(random) as u32));
    }
    for step in 0..6 {
        let primitive = PRIMITIVES[match step {
            0 => seed as usize % PRIMITIVES.len(),
            _ => random.random_range(0..PRIMITIVES.len()),
        }];
        let mut operands = [(); 3].map(|()| values[random.random_range(0..values.len())]);
        let used = match primitive {
            Select => 3,
            CountOnes | ReverseBits => 1,
            _ => 2,
        };
        operands[used..].fill(Value::ZERO);
        values.push(Value::apply(primitive, operands));
    }
    values
}

/// Follows a program on some inputs, and holds its terms to concrete runs on others.
fn compare_domains(has_undefined: bool) {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let mut samples = || [(); 3].map(|()| draw(random) as u32);
    let mut compared = 0;
    for seed in 0..2000 {
        let (first, exploration) = (samples(), Exploration::new(Budget::default()));
        let followed =
            exploration.follow(|| program(seed, inputs(first, &Pins::new()), has_undefined));
        assert_eq!(exploration.gaps(), []);
        for _ in 0..8 {
            let others = samples();
            let pins: Pins = (0..).map(input).zip(others).collect();
            if !exploration.is_on_last_path(&pins) {
                continue;
            }
            let concrete = program(seed, others.map(Value::from), has_undefined);
            let evaluated = exploration.values_for(&followed, &pins);
            for ((followed, concrete), evaluated) in followed.iter().zip(concrete).zip(evaluated) {
                let defined = !followed.undefined();
                assert_eq!(concrete.undefined() & defined, 0, "seed {seed}");
                assert_eq!(evaluated, concrete.sample() & defined, "seed {seed}");
                assert!(has_undefined || defined == u64::MAX);
                compared += usize::from(followed.term() != Term::NONE);
            }
        }
    }
    assert!(compared > 100_000, "{compared}");
}

#[test]
fn every_primitive_agrees_between_the_domains() {
    compare_domains(false);
}

#[test]
fn a_bit_that_is_defined_on_a_path_is_so_for_all_its_inputs() {
    compare_domains(true);
}

#[test]
fn paths_and_counterexamples_name_their_inputs() {
    let mut exploration = Exploration::new(Budget::default());
    let run = |pins: &Pins| {
        let [x, y] = inputs([5, 6], pins);
        x.less(Value::of(100)).assume();
        let is_magic = (x + y).low().equals(Value::of(0x1BAD_CAFE)).is_set();
        (
            is_magic,
            (x + y - y).matches(x, u64::MAX),
            !is_magic || x.equals(Value::of(77)).passes(),
        )
    };
    let paths: Vec<_> = std::iter::from_fn(|| exploration.next_path(run)).collect();
    let [usual, magic] = &paths[..] else {
        panic!("{} paths", paths.len())
    };
    assert_eq!(
        (usual.result, magic.result),
        ((false, true, true), (true, true, true))
    );
    let [(pins, _)] = &magic.counterexamples[..] else {
        panic!("{:?}", magic.counterexamples)
    };
    assert_eq!(pins, &[(input(0), 77), (input(1), 0x1BAD_CAFE - 77)]);
    assert_eq!(run(pins), (true, true, false));
    assert_eq!(exploration.gaps(), []);
}
