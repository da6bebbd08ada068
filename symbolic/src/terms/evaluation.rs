//! The values of terms for given inputs.

use rustc_hash::FxHashMap;

use super::{Node, Term, Terms};

/// Values for one choice of inputs, each worked out once.
#[derive(Default)]
pub struct Evaluation {
    values: FxHashMap<Term, u64>,
}

impl Evaluation {
    /// The value of `term`. Every call must give the same `inputs`.
    pub fn value(&mut self, terms: &Terms, term: Term, inputs: impl Fn(u32) -> u32) -> u64 {
        if let Some(&value) = self.values.get(&term) {
            return value;
        }
        let parts = terms.parts_in_order(term, |part| self.values.contains_key(&part));
        self.values.reserve(parts.len());
        for part in parts {
            let value = match terms.node(part) {
                Node::Input => inputs(part.id() - Term::INPUTS).into(),
                Node::Constant(value) => *value,
                Node::Bits(bits) => bits.pieces.iter().fold(bits.constant, |value, piece| {
                    value ^ self.values[&piece.source].rotate_left(piece.rotation) & piece.mask
                }),
                Node::Apply(operation, operands) => {
                    operation.on(operands.map(|operand| self.values[&operand]))
                }
            };
            self.values.insert(part, value);
        }
        self.values[&term]
    }
}
