//! The domain that tells an explorer what a run does.

use std::collections::HashMap;

use cwsr_symbolic::{Argument, Budget, Explorer, GapReason, Operation};

use super::numbering::Numbering;
use crate::value::domain::{Domain, Operand, Term};
use crate::value::primitive::Primitive;
use crate::vocabulary::{Input, Site};

/// Values for some inputs, in order. The others keep those that their case gives them.
pub(crate) type Pins = Vec<(Input, u32)>;

/// The instruction that a decision or a check is put down to: the last one that ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spot {
    pub wave: usize,
    pub site: Site,
}

pub(super) struct Follower {
    pub explorer: Explorer<Spot>,
    pub is_abandoned: bool,
    pub numbering: Numbering,
    only_wave: Option<usize>,
    pub spot: Spot,
    sharing: HashMap<[Term; 2], bool>,
    /// Where a term first folded to another constant than the run computed.
    wrong_fold: Option<Spot>,
}

impl Follower {
    pub fn new(budget: Budget) -> Follower {
        Follower {
            explorer: Explorer::new(budget),
            is_abandoned: false,
            numbering: Numbering::default(),
            only_wave: None,
            spot: Spot::default(),
            sharing: HashMap::new(),
            wrong_fold: None,
        }
    }

    pub fn restart(&mut self, only_wave: Option<usize>) {
        self.only_wave = only_wave;
        self.explorer.restart();
        // In a large group, every wave would give the same ones bit by bit.
        if only_wave.is_some() {
            self.explorer.settle_for_one_counterexample();
        }
        self.sharing.clear();
        self.wrong_fold = None;
    }

    pub fn begin_run(&mut self) -> Option<Pins> {
        (self.spot, self.is_abandoned) = (Spot::default(), false);
        let pins = self.explorer.next_run()?;
        Some(self.named(&pins))
    }

    /// The counterexamples, or `None` if hardware cannot produce the run's inputs.
    pub fn finish_run(&mut self) -> Option<Vec<(Pins, Spot)>> {
        let end = self.explorer.finish_run();
        let examples = end.counterexamples.iter();
        end.is_possible.then(|| {
            examples
                .map(|it| (self.named(&it.pins), it.place))
                .collect()
        })
    }

    pub fn gaps(&self) -> Vec<(GapReason, Spot)> {
        let gaps = self
            .explorer
            .gaps()
            .iter()
            .map(|gap| (gap.reason, gap.place));
        gaps.chain(self.wrong_fold.map(|spot| (GapReason::Divergence, spot)))
            .collect()
    }

    #[cfg(test)]
    pub fn input(&self, number: u32, pins: &Pins) -> u32 {
        let found = pins.binary_search_by_key(&self.numbering.input(number), |pin| pin.0);
        found.map_or(self.explorer.input(number), |at| pins[at].1)
    }

    fn named(&self, pins: &cwsr_symbolic::Pins) -> Pins {
        let named = pins
            .iter()
            .map(|(&number, &value)| (self.numbering.input(number), value));
        let mut pins: Pins = named.collect();
        pins.sort_unstable();
        pins
    }
}

pub(super) fn shared(term: Term) -> cwsr_symbolic::Term {
    cwsr_symbolic::Term::from_id(term.0)
}

impl Domain for Follower {
    fn inputs(&mut self, first: Input, samples: &[u32]) -> Term {
        let number = self.numbering.number(first, samples.len());
        self.explorer.sample(number, samples);
        Term(cwsr_symbolic::Term::input(number).id())
    }

    fn apply(&mut self, primitive: Primitive, operands: [Operand; 3], result: u64) -> Term {
        let arguments = operands.map(|operand| match operand.term {
            Term::NONE => Argument::constant(operand.bits),
            term => Argument::term(shared(term)),
        });
        let terms = self.explorer.terms();
        let applied = terms.apply_next(operation(primitive), arguments);
        if result & !applied.varying_bits != applied.fixed_ones {
            self.wrong_fold.get_or_insert(self.spot);
        }
        match applied.varying_bits {
            0 => Term::NONE,
            _ => Term(applied.term.id()),
        }
    }

    fn varying_bits(&mut self, term: Term) -> u64 {
        self.explorer.terms().varying_bits(shared(term))
    }

    fn share_inputs(&mut self, terms: [Term; 2]) -> bool {
        *self.sharing.entry(terms).or_insert_with(|| {
            let [one, other] = terms.map(|term| self.explorer.terms().inputs_of(shared(term)));
            one.iter().any(|number| other.contains(number))
        })
    }

    fn decide(&mut self, value: Operand) {
        if self.is_abandoned {
            return;
        }
        let term = shared(value.term);
        match self.only_wave {
            Some(wave) if wave != self.spot.wave => {
                self.explorer.settle(term, value.bits, self.spot)
            }
            _ => self.explorer.decide(term, value.bits, self.spot),
        }
    }

    fn require_zero(&mut self, difference: Term) {
        if !self.is_abandoned {
            self.explorer.require_zero(shared(difference), self.spot);
        }
    }

    fn assume(&mut self, condition: Term) {
        self.explorer.assume(shared(condition), self.spot);
    }

    fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    fn enter(&mut self, wave: usize, site: Site) {
        self.spot = Spot { wave, site };
    }
}

fn operation(primitive: Primitive) -> Operation {
    match primitive {
        Primitive::And => Operation::And,
        Primitive::Or => Operation::Or,
        Primitive::Xor => Operation::Xor,
        Primitive::Add => Operation::Add,
        Primitive::Subtract => Operation::Subtract,
        Primitive::Multiply => Operation::Multiply,
        Primitive::ShiftLeft => Operation::ShiftLeft,
        Primitive::ShiftRight => Operation::ShiftRight,
        Primitive::ShiftRightSigned => Operation::ShiftRightSigned,
        Primitive::Equal => Operation::Equal,
        Primitive::LessUnsigned => Operation::LessUnsigned,
        Primitive::Select => Operation::Select,
        Primitive::CountOnes => Operation::CountOnes,
        Primitive::ReverseBits => Operation::ReverseBits,
    }
}
