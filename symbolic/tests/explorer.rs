//! The explorer on small programs whose paths are known.

use std::collections::BTreeSet;

use cwsr_symbolic::Operation::{self, *};
use cwsr_symbolic::{Budget, Counterexample, Explorer, GapReason, Term};

type Place = &'static str;
type Value = (Term, u64);

const SAMPLES: [u32; 3] = [0x1234_5678, 0x9ABC_DEF0, 0x0F1E_2D3C];

struct Machine(Explorer<Place>);

impl Machine {
    fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        (
            self.0.terms().binary(operation, a.0, b.0),
            operation.on([a.1, b.1, 0]),
        )
    }

    fn with(&mut self, operation: Operation, a: Value, b: u64) -> Value {
        let term = self.0.terms().constant(b);
        self.apply(operation, a, (term, b))
    }

    fn decide(&mut self, value: Value, place: Place) -> u64 {
        self.0.decide(value.0, value.1, place);
        value.1
    }
}

struct Explored<T> {
    results: Vec<T>,
    counterexamples: Vec<Counterexample<Place>>,
    gaps: Vec<(GapReason, Place)>,
}

fn explore<T>(budget: Budget, program: impl Fn(&mut Machine, [Value; 3]) -> T) -> Explored<T> {
    let mut machine = Machine(Explorer::new(budget));
    let (mut results, mut counterexamples) = (Vec::new(), Vec::new());
    while let Some(pins) = machine.0.next_run() {
        let inputs =
            [0, 1, 2].map(|number| *pins.get(&number).unwrap_or(&SAMPLES[number as usize]));
        machine.0.sample(0, &inputs);
        let result = program(
            &mut machine,
            [0, 1, 2].map(|at| (Term::input(at), inputs[at as usize].into())),
        );
        let end = machine.0.finish_run();
        results.extend(end.is_possible.then_some(result));
        counterexamples.extend(end.counterexamples);
    }
    let gaps = machine
        .0
        .gaps()
        .iter()
        .map(|gap| (gap.reason, gap.place))
        .collect();
    Explored {
        results,
        counterexamples,
        gaps,
    }
}

#[test]
fn every_path_is_taken_once() {
    let explored = explore(Budget::default(), |machine, [x, y, _]| {
        let sum = machine.apply(Add, x, y);
        let is_magic = machine.with(Equal, sum, 0x1BAD_CAFE);
        let field = machine.with(And, x, 7);
        let is_small = machine.with(LessUnsigned, field, 3);
        [is_small, is_magic, field, is_small].map(|value| machine.decide(value, "branch"))
    });
    assert_eq!(explored.results.len(), 16);
    assert_eq!(BTreeSet::from_iter(explored.results).len(), 16);
    assert_eq!(explored.gaps, []);
}

#[test]
fn an_obligation_is_judged_on_its_path_and_other_inputs_keep_their_samples() {
    let explored = explore(Budget::default(), |machine, [x, y, z]| {
        let flag = machine.with(And, z, 1);
        machine.decide(flag, "unrelated");
        let is_same = machine.apply(Equal, x, y);
        if machine.decide(is_same, "same") == 1 {
            let difference = machine.apply(Subtract, x, y);
            machine.0.require_zero(difference.0, "holds");
        } else {
            let is_magic = machine.with(Equal, x, 77);
            machine.0.require_zero(is_magic.0, "fails");
        }
    });
    let [example, flipped] = &explored.counterexamples[..] else {
        panic!("{:?}", explored.counterexamples)
    };
    assert_eq!((example.place, example.pins[&0]), ("fails", 77));
    assert!(!example.pins.contains_key(&2));
    assert_eq!((flipped.pins[&0], flipped.pins[&2]), (77, SAMPLES[2] ^ 1));
    assert_eq!(explored.gaps, []);
}

#[test]
fn a_broken_obligation_hides_neither_its_other_bits_nor_a_later_path() {
    let explored = explore(Budget::default(), |machine, [x, y, _]| {
        // The sample sets one of these bits.
        let lost = machine.with(And, x, 0b1001);
        machine.0.require_zero(lost.0, "lost");
        let flag = machine.with(And, y, 1);
        machine.decide(flag, "later")
    });
    assert_eq!(explored.results, [0, 1]);
    let sets_bit_0 = |example: &Counterexample<Place>| example.pins[&0] & 1;
    assert_eq!(
        Vec::from_iter(explored.counterexamples.iter().map(sets_bit_0)),
        [1, 1]
    );
    assert_eq!(explored.gaps, []);
}

#[test]
fn a_late_assumption_is_met_or_ends_its_path() {
    let explored = explore(Budget::default(), |machine, [x, y, _]| {
        let field = machine.with(And, x, 3);
        let taken = machine.decide(field, "field");
        let other = machine.with(And, y, 3);
        let is_below = machine.apply(LessUnsigned, field, other);
        machine.0.assume(is_below.0, "assumption");
        taken
    });
    assert_eq!(BTreeSet::from_iter(explored.results), [0, 1, 2].into());
    assert_eq!(explored.gaps, []);
}

#[test]
fn each_budget_ends_in_a_gap_that_names_its_place() {
    let wide = explore(Budget::default(), |machine, [x, ..]| {
        machine.decide(x, "index")
    });
    assert_eq!(wide.gaps, [(GapReason::Values, "index")]);

    let branchy = |machine: &mut Machine, [x, y, _]: [Value; 3]| {
        let flag = machine.with(And, y, 1);
        machine.decide(flag, "once");
        for bit in 0..32 {
            let flag = machine.with(And, x, 1 << bit);
            machine.decide(flag, "loop");
        }
    };
    let explored = explore(Budget::default(), branchy);
    assert_eq!(explored.results.len(), Budget::default().paths);
    assert_eq!(explored.gaps, [(GapReason::Paths, "loop")]);

    let mut small = Budget::default();
    small.terms = 10;
    assert_eq!(explore(small, branchy).gaps, [(GapReason::Terms, "once")]);

    let mut small = Budget::default();
    (small.solver_work, small.counterexamples) = (200_000, 0);
    let hard = explore(small, |machine, [x, y, z]| {
        let sum = machine.apply(Add, y, z);
        let [whole, left, right] = [sum, y, z].map(|factor| machine.apply(Multiply, x, factor));
        let parts = machine.apply(Add, left, right);
        let difference = machine.apply(Xor, whole, parts);
        machine.0.require_zero(difference.0, "distributes");
        let is_magic = machine.with(Equal, x, 1);
        machine.0.require_zero(is_magic.0, "fails");
    });
    assert_eq!(
        hard.gaps,
        [
            (GapReason::SolverWork, "distributes"),
            (GapReason::Counterexamples, "fails")
        ]
    );
}

#[test]
fn a_run_that_leaves_its_terms_proves_nothing() {
    let peeking = explore(Budget::default(), |machine, [x, ..]| {
        if x.1 & 1 == 0 {
            let flag = machine.with(And, x, 1);
            machine.decide(flag, "too late");
        }
    });
    assert_eq!(peeking.gaps, [(GapReason::Divergence, "too late")]);
    let wrong = explore(Budget::default(), |machine, [x, ..]| {
        machine.decide((x.0, 0), "wrong")
    });
    assert_eq!(wrong.gaps, [(GapReason::Divergence, "wrong")]);
}

/// Explores one branch under some assumptions, each a term that must be 1.
fn ways_of(program: impl Fn(&mut Machine, [Value; 3]) -> (Vec<Value>, Value)) -> BTreeSet<u64> {
    let explored = explore(Budget::default(), |machine, inputs| {
        let (conditions, branch) = program(machine, inputs);
        for (term, _) in conditions {
            machine.0.assume(term, "assumption");
        }
        machine.decide(branch, "branch")
    });
    assert_eq!(explored.gaps, []);
    explored.results.into_iter().collect()
}

#[test]
fn a_long_chain_of_conditions_is_followed_to_its_end() {
    for (is_last_fixed, expected) in [(false, vec![0, 1]), (true, vec![0])] {
        let ways = ways_of(|machine, [x, ..]| {
            let bits = Vec::from_iter((0..32).map(|at| {
                let shifted = machine.with(ShiftRight, x, at);
                machine.with(And, shifted, 1)
            }));
            let neighbours = bits.windows(2).map(|it| machine.apply(Equal, it[0], it[1]));
            let mut conditions = Vec::from_iter(neighbours);
            if is_last_fixed {
                conditions.push(machine.with(Equal, bits[31], 0));
            }
            (conditions, bits[0])
        });
        assert_eq!(Vec::from_iter(ways), expected);
    }
}

#[test]
fn a_question_that_is_hard_without_its_path_is_answered() {
    const PRIMES: [u64; 2] = [4_294_967_291, 4_294_967_279];
    let ways = ways_of(|machine, [x, y, _]| {
        let is_known = machine.with(Equal, x, PRIMES[0]);
        let product = machine.apply(Multiply, x, y);
        let is_factored = machine.with(Equal, product, PRIMES[0] * PRIMES[1]);
        (vec![is_known], is_factored)
    });
    assert_eq!(Vec::from_iter(ways), [0, 1]);
}
