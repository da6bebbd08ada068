//! Each operation's result, in the simplest terms that the normal forms give.

use super::bits::MAX_PIECES;
use super::{Bits, Bounds, Node, Term, Terms};
use crate::operation::Operation::{self, *};
use crate::operation::low_bits;

impl Terms {
    pub(super) fn fold(&mut self, operation: Operation, operands: [Term; 3]) -> Term {
        let [a, b, c] = operands;
        if let [Some(a), Some(b), Some(c)] = operands.map(|term| self.as_constant(term)) {
            return self.constant(operation.on([a, b, c]));
        }
        match operation {
            And | Or => self.fold_and_or(operation, a, b),
            Xor => self.fold_xor(a, b),
            Add | Subtract => self.fold_sum(operation, a, b),
            Multiply => self.fold_product(a, b),
            ShiftLeft | ShiftRight | ShiftRightSigned => self.fold_shift(operation, a, b),
            Equal => self.fold_equal(a, b),
            LessUnsigned => self.fold_less(a, b),
            Select => self.fold_select(a, b, c),
            CountOnes => self.fold_count(a),
            ReverseBits => {
                let reversed = self.bits_of(a).gathered(u64::MAX, |to| 63 - to);
                self.term_of_bits(reversed)
            }
        }
    }

    /// An operation that stays as it is.
    fn unfolded(&mut self, operation: Operation, [a, b]: [Term; 2], bounds: Bounds) -> Term {
        self.intern(Node::Apply(operation, [a, b, Term::ZERO]), bounds)
    }

    /// Only some bits of a term, as they are.
    fn only(&mut self, bits: &Bits, mask: u64) -> Term {
        self.term_of_bits(bits.masked(mask))
    }

    fn fold_and_or(&mut self, operation: Operation, a: Term, b: Term) -> Term {
        // `a | b` is `!(!a & !b)`.
        let flip = if operation == Or { u64::MAX } else { 0 };
        let (a, b) = (self.bits_of(a).flipped(flip), self.bits_of(b).flipped(flip));
        let difference = a.clone().xor(&b);
        let both = a.varying() & b.varying();
        let same = both & !difference.varying() & !difference.constant;
        let from_a = !b.varying() & b.constant | same;
        let from_b = !a.varying() & a.constant & !from_a;
        let mut result = a.masked(from_a).xor(&b.masked(from_b));
        let mixed = both & difference.varying();
        if mixed != 0 {
            let operands = sorted(self.only(&a, mixed), self.only(&b, mixed));
            let rest = self.unfolded(And, operands, Bounds::of_bits(0, mixed));
            result = result.xor(&self.bits_of(rest));
        }
        self.term_of_bits(result.flipped(flip))
    }

    fn fold_xor(&mut self, a: Term, b: Term) -> Term {
        let bits = self.bits_of(a).xor(&self.bits_of(b));
        if bits.pieces.len() > MAX_PIECES {
            return self.unfolded(
                Xor,
                sorted(a, b),
                Bounds::of_bits(bits.constant, bits.varying()),
            );
        }
        self.term_of_bits(bits)
    }

    fn fold_sum(&mut self, operation: Operation, a: Term, b: Term) -> Term {
        let (left, right) = (self.bounds(a), self.bounds(b));
        if b == Term::ZERO {
            return a;
        }
        if operation == Add && left.possible() & right.possible() == 0 {
            return self.binary(Xor, a, b);
        }
        let (bounds, sign) = match operation {
            Add => (left.sum(right, 0), 1),
            _ => (left.sum(right.inverted(), 1), -1),
        };
        let node = Node::Apply(operation, [a, b, Term::ZERO]);
        match self.combination([(a, 1), (b, sign)]) {
            Some(sum) => self.term_of_sum(node, bounds, sum),
            None => self.intern(node, bounds),
        }
    }

    fn fold_product(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = if self.as_constant(a).is_some() {
            [b, a]
        } else {
            [a, b]
        };
        let bounds = self.bounds(a).product(self.bounds(b));
        let Some(factor) = self.as_constant(b) else {
            return self.unfolded(Multiply, sorted(a, b), bounds);
        };
        if factor.is_power_of_two() {
            return self.with_constant(ShiftLeft, a, factor.trailing_zeros().into());
        }
        let node = Node::Apply(Multiply, [a, b, Term::ZERO]);
        match self.combination([(a, (factor as i64).into())]) {
            Some(sum) => self.term_of_sum(node, bounds, sum),
            None => self.intern(node, bounds),
        }
    }

    fn fold_shift(&mut self, operation: Operation, a: Term, b: Term) -> Term {
        let amount = self.with_constant(And, b, 63);
        let Some(amount) = self.as_constant(amount) else {
            let possible = self.bounds(a).possible();
            let varying = match operation {
                ShiftLeft => !low_bits(possible.trailing_zeros()),
                _ => low_bits(64 - possible.leading_zeros()),
            };
            return self.unfolded(operation, [a, amount], Bounds::of_bits(0, varying));
        };
        let (bits, amount) = (self.bits_of(a), amount as u32);
        let kept = u64::MAX >> amount;
        let shifted = match operation {
            ShiftLeft => bits.moved(amount, u64::MAX << amount),
            ShiftRight => bits.moved(64 - amount, kept),
            _ => bits.moved(64 - amount, kept).xor(&bits.spread(63, !kept)),
        };
        self.term_of_bits(shifted)
    }

    fn fold_equal(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.bounds(a), self.bounds(b));
        let difference = self.binary(Xor, a, b);
        let Bounds { ones, varying, .. } = self.bounds(difference);
        if ones != 0 || left.most < right.least || right.most < left.least {
            return Term::ZERO;
        }
        if varying == 0 {
            return self.constant(1);
        }
        if let Some(distance) = self.constant_difference(a, b) {
            return self.constant((distance == 0).into());
        }
        if varying.is_power_of_two() {
            let bit = self.bits_of(difference).spread(varying.trailing_zeros(), 1);
            return self.term_of_bits(bit.flipped(1));
        }
        self.unfolded(Equal, [difference, Term::ZERO], Bounds::of_bits(0, 1))
    }

    fn fold_less(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.bounds(a), self.bounds(b));
        if a == b || left.least >= right.most {
            Term::ZERO
        } else if left.most < right.least {
            self.constant(1)
        } else {
            self.unfolded(LessUnsigned, [a, b], Bounds::of_bits(0, 1))
        }
    }

    fn fold_select(&mut self, a: Term, b: Term, c: Term) -> Term {
        let condition = self.with_constant(And, c, 1);
        if let Some(condition) = self.as_constant(condition) {
            return if condition == 1 { a } else { b };
        }
        let (a, b) = (self.bits_of(a), self.bits_of(b));
        let difference = a.clone().xor(&b);
        let mixed = difference.varying();
        let flips = self
            .bits_of(condition)
            .spread(0, difference.constant & !mixed);
        let mut result = b.masked(!mixed).xor(&flips);
        if mixed != 0 {
            let operands = [self.only(&a, mixed), self.only(&b, mixed), condition];
            let rest = self.intern(Node::Apply(Select, operands), Bounds::of_bits(0, mixed));
            result = result.xor(&self.bits_of(rest));
        }
        self.term_of_bits(result)
    }

    fn fold_count(&mut self, a: Term) -> Term {
        let bounds = self.bounds(a);
        let (least, most) = (bounds.ones.count_ones(), bounds.possible().count_ones());
        let count = Bounds::of_bits(0, u64::MAX).within(least.into(), most.into());
        self.unfolded(CountOnes, [a, Term::ZERO], count)
    }
}

/// The operands of an operation that commutes.
fn sorted(a: Term, b: Term) -> [Term; 2] {
    [a.min(b), a.max(b)]
}
