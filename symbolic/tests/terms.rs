//! Folding and bit-blasting, held to plain arithmetic on seeded random programs.

use cwsr_symbolic::Operation::{self, *};
use cwsr_symbolic::{Argument, Budget, Evaluation, Explorer, Term, Terms};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[rustfmt::skip]
const ALL: [Operation; 14] = [And, Or, Xor, Add, Subtract, Multiply, ShiftLeft, ShiftRight,
    ShiftRightSigned, Equal, LessUnsigned, Select, CountOnes, ReverseBits];
/// What the linear forms have to see through.
const ARITHMETIC: [Operation; 10] = [
    Add, Add, Subtract, Subtract, And, And, Or, ShiftLeft, ShiftRight, Multiply,
];
const INPUTS: usize = 3;
const TRIALS: usize = 8;
const LOW: u64 = 0xFFFF_FFFF;

/// A term, and what plain arithmetic gives for each trial's inputs.
type Value = (Term, [u64; TRIALS]);

fn number(random: &mut ChaCha8Rng) -> u64 {
    match random.random_range(0..9) {
        0 => random.random_range(0..3),
        1 => LOW,
        2 => 32,
        3 => u64::MAX >> random.random_range(0..64),
        4 => u64::MAX << random.random_range(0..64),
        5 => 1 << random.random_range(0..64),
        6 => random.random_range(0..64),
        7 => random.random::<u64>() >> random.random_range(0..64),
        _ => random.random(),
    }
}

/// The inputs come first.
fn program(
    terms: &mut Terms,
    random: &mut ChaCha8Rng,
    operations: &[Operation],
    length: usize,
) -> Vec<Value> {
    let mut values: Vec<Value> = (0..INPUTS as u32)
        .map(|input| {
            (
                Term::input(input),
                std::array::from_fn(|_| number(random) & LOW),
            )
        })
        .collect();
    for _ in 0..length {
        let operation = operations[random.random_range(0..operations.len())];
        let operands: [Value; 3] = std::array::from_fn(|at| {
            let constants = match (operation, at) {
                (CountOnes | ReverseBits, 1..) => return (Term::ZERO, [0; TRIALS]),
                (Select, _) | (_, 0) => 0.1,
                (_, 2) => return (Term::ZERO, [0; TRIALS]),
                (And | Multiply | ShiftLeft | ShiftRight | ShiftRightSigned, _) => 0.8,
                _ => 0.3,
            };
            if random.random_bool(constants) {
                let value = number(random);
                return (terms.constant(value), [value; TRIALS]);
            }
            let recent = if random.random() {
                values.len().saturating_sub(4)
            } else {
                0
            };
            values[random.random_range(recent..values.len())]
        });
        let term = terms.apply(operation, operands.map(|operand| operand.0));
        let results = std::array::from_fn(|trial| operation.on(operands.map(|it| it.1[trial])));
        values.push((term, results));
    }
    values
}

#[test]
fn folded_terms_have_the_values_and_known_bits_of_what_they_stand_for() {
    for seed in 0..3_000 {
        let (terms, random) = (&mut Terms::default(), &mut ChaCha8Rng::seed_from_u64(seed));
        let values = program(
            terms,
            random,
            if seed % 2 == 0 { &ALL } else { &ARITHMETIC },
            40,
        );
        for trial in 0..TRIALS {
            let mut known = Evaluation::default();
            for (at, &(term, results)) in values.iter().enumerate() {
                let value =
                    known.value(terms, term, |input| values[input as usize].1[trial] as u32);
                assert_eq!(value, results[trial], "seed {seed}, value {at}");
                assert_eq!(
                    value & !terms.varying_bits(term),
                    terms.fixed_ones(term),
                    "seed {seed}, value {at}"
                );
            }
        }
    }
}

/// With the inputs assumed, the circuit must allow the right value and no other.
#[test]
fn circuits_give_the_values_of_their_terms() {
    for seed in 0..200 {
        let (mut explorer, random) = (
            Explorer::new(Budget::default()),
            &mut ChaCha8Rng::seed_from_u64(seed),
        );
        explorer.next_run();
        let values = program(explorer.terms(), random, &ALL, 16);
        for (input, &(term, results)) in values[..INPUTS].iter().enumerate() {
            explorer.sample(input as u32, &[results[0] as u32]);
            let is_sample = explorer.terms().with_constant(Equal, term, results[0]);
            explorer.assume(is_sample, 0);
        }
        for (at, &(term, results)) in values.iter().enumerate() {
            let difference = explorer.terms().with_constant(Xor, term, results[0]);
            explorer.require_zero(difference, at);
        }
        assert!(
            explorer.finish_run().counterexamples.is_empty(),
            "seed {seed}"
        );
        assert_eq!(explorer.gaps(), [], "seed {seed}");
    }
}

/// Two trials show that a value can change, so the solver must find inputs that change it.
#[test]
fn the_solver_finds_what_sampling_finds() {
    let (mut refuted, mut budget) = (0, Budget::default());
    budget.solver_work = 100_000;
    for seed in 0..200 {
        let (mut explorer, random) = (Explorer::new(budget), &mut ChaCha8Rng::seed_from_u64(seed));
        explorer.next_run();
        let values = program(explorer.terms(), random, &ALL, 10);
        let samples: Vec<u32> = values[..INPUTS]
            .iter()
            .map(|value| value.1[0] as u32)
            .collect();
        explorer.sample(0, &samples);
        let (term, results) = values[values.len() - 1];
        let difference = explorer.terms().with_constant(Xor, term, results[0]);
        explorer.require_zero(difference, ());
        let found = explorer
            .finish_run()
            .counterexamples
            .iter()
            .fold(0, |bits, example| {
                let input = |number| {
                    *example
                        .pins
                        .get(&number)
                        .unwrap_or(&samples[number as usize])
                };
                bits | Evaluation::default().value(explorer.terms(), difference, input)
            });
        let sampled = results
            .iter()
            .fold(0, |bits, result| bits | result ^ results[0]);
        if explorer.gaps().is_empty() {
            assert_eq!(sampled & !found, 0, "seed {seed}");
            refuted += usize::from(found != 0);
        }
    }
    assert!(refuted > 100, "{refuted}");
}

/// 32-bit arithmetic, written as a processor's is.
struct Words(Terms);

impl Words {
    /// The low word and the carry or borrow.
    fn carrying(&mut self, operation: Operation, [a, b, carry]: [Term; 3]) -> (Term, Term) {
        let partial = self.0.binary(operation, a, b);
        let whole = self.0.binary(operation, partial, carry);
        let high = self.0.with_constant(ShiftRight, whole, 32);
        (
            self.0.with_constant(And, whole, LOW),
            self.0.with_constant(And, high, 1),
        )
    }

    fn step(
        &mut self,
        operation: Operation,
        (low, high): (Term, Term),
        amount: u64,
    ) -> (Term, Term) {
        let amount = [amount & LOW, amount >> 32].map(|half| self.0.constant(half));
        let (low, carry) = self.carrying(operation, [low, amount[0], Term::ZERO]);
        (low, self.carrying(operation, [high, amount[1], carry]).0)
    }

    fn pair(&mut self, (low, high): (Term, Term)) -> Term {
        let high = self.0.with_constant(ShiftLeft, high, 32);
        self.0.binary(Or, low, high)
    }

    /// An aligned address of 47 bits.
    fn base(&mut self) -> (Term, Term) {
        (
            self.0.with_constant(And, Term::input(0), !127),
            self.0.with_constant(And, Term::input(1), 0x7FFF),
        )
    }

    fn offset(&mut self, address: Term) -> Option<u64> {
        let base = self.base();
        let base = self.pair(base);
        let offset = self.0.binary(Subtract, address, base);
        self.0.as_constant(offset)
    }
}

#[test]
fn an_address_stays_its_base_plus_a_constant() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    for upper in ["nothing", "stride", "noise"] {
        let mut words = Words(Terms::default());
        let (low, high) = words.base();
        let above = match upper {
            "nothing" => Term::ZERO,
            "stride" => words.0.constant(4 << 16),
            _ => words.0.with_constant(And, Term::input(2), 0xFBFF_0000),
        };
        let (mut halves, mut offset) = ((low, words.0.binary(Or, high, above)), 0);
        for _ in 0..2_000 {
            let amount = 4 * random.random_range(0..200u64);
            let (operation, amount) = match random.random_range(0..4) {
                0 if amount <= offset => (Subtract, amount),
                1 if amount <= offset => (Add, amount.wrapping_neg()),
                _ => (Add, amount),
            };
            halves = words.step(operation, halves, amount);
            offset = operation.on([offset, amount, 0]);
            let whole = words.pair(halves);
            let masked = words.0.with_constant(And, whole, (1 << 48) - 1);
            let address = words.0.with_constant(Add, masked, 12);
            assert_eq!(words.offset(address), Some(offset + 12), "{upper}");
            if upper == "stride" {
                let stride = words.0.with_constant(ShiftRight, halves.1, 16);
                assert_eq!(words.0.as_constant(stride), Some(4));
            }
        }
    }
}

#[test]
fn a_step_below_the_base_folds_and_a_dropped_carry_does_not() {
    let mut words = Words(Terms::default());
    let base = words.base();
    let below = words.step(Subtract, base, 8);
    let address = words.pair(below);
    assert_eq!(words.offset(address), Some(8u64.wrapping_neg()));
    let (low, _) = words.step(Add, base, 512);
    let address = words.pair((low, base.1));
    assert_eq!(words.offset(address), None);
}

#[test]
fn rewrites_fold_to_what_they_rewrite() {
    let mut words = Words(Terms::default());
    let (x, y) = (Term::input(0), Term::input(1));
    let sum = words.carrying(Add, [x, y, Term::ZERO]).0;
    assert_eq!(words.carrying(Subtract, [sum, y, Term::ZERO]).0, x);
    let mixed = words.0.binary(Xor, x, y);
    assert_eq!(words.0.binary(Xor, mixed, y), x);
    let reversed = words.0.binary(ReverseBits, x, Term::ZERO);
    assert_eq!(words.0.binary(ReverseBits, reversed, Term::ZERO), x);

    let pair = words.pair((x, y));
    let top = words.0.with_constant(ShiftLeft, pair, 16);
    let extended = words.0.with_constant(ShiftRightSigned, top, 16);
    let aligned = words.0.with_constant(And, extended, !0xFF);
    let sent = words.0.with_constant(ShiftRight, aligned, 8);
    assert_eq!(words.0.with_constant(ShiftLeft, sent, 8), aligned);
}

#[test]
fn a_run_gets_its_own_terms_whatever_ran_before() {
    let mut terms = Terms::default();
    // More steps than are remembered.
    let long = 0..70_000;
    let runs = [
        vec![1, 2, 3],
        vec![1, 2, 4, 3],
        vec![3, 3, 0],
        long.collect(),
    ];
    for run in runs.iter().chain(&runs[..3]) {
        for &number in run {
            let operation = [And, Or][number as usize % 2];
            let input = Term::input(0);
            let arguments = [
                Argument::term(input),
                Argument::constant(number),
                Argument::constant(0),
            ];
            let applied = terms.apply_next(operation, arguments);
            let term = terms.with_constant(operation, input, number);
            assert_eq!(applied.term, term);
            assert_eq!(applied.varying_bits, terms.varying_bits(term));
            assert_eq!(applied.fixed_ones, terms.fixed_ones(term));
        }
    }
}
