//! Terms as circuits.

use std::array::from_fn;

use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Gate, Wire};
use crate::operation::{Operation, set_bits};
use crate::terms::{Node, Term, Terms};

/// The bits of a value, from the lowest.
type Bus = [Wire; 64];

const ZERO: Bus = [Wire::FALSE; 64];

#[derive(Default)]
pub(super) struct Blaster {
    pub circuit: Circuit,
    buses: FxHashMap<Term, Box<Bus>>,
}

impl Blaster {
    /// The wire that says whether `term` differs from `value` within `mask`, unless the circuit
    /// would grow beyond `max_gates`.
    pub fn differs(
        &mut self,
        terms: &Terms,
        term: Term,
        value: u64,
        mask: u64,
        max_gates: usize,
    ) -> Option<Wire> {
        for part in terms.parts_in_order(term, |part| self.buses.contains_key(&part)) {
            if self.circuit.gates.len() > max_gates {
                return None;
            }
            let mut bus = self.bus(terms, part);
            for bit in set_bits(!terms.varying_bits(part)) {
                bus[bit as usize] = Wire::FALSE.inverted_if(terms.fixed_ones(part) >> bit & 1 == 1);
            }
            self.buses.insert(part, Box::new(bus));
        }
        let bus = &self.buses[&term];
        let bits = set_bits(mask).map(|bit| bus[bit as usize].inverted_if(value >> bit & 1 == 1));
        Some(bits.fold(Wire::FALSE, |any, bit| self.circuit.or(any, bit)))
    }

    fn bus(&mut self, terms: &Terms, term: Term) -> Bus {
        let circuit = &mut self.circuit;
        match terms.node(term) {
            Node::Input => {
                let number = term.id() - Term::INPUTS;
                from_fn(|bit| match bit as u32 {
                    bit @ ..32 => circuit.wire(Gate::Input { number, bit }),
                    _ => Wire::FALSE,
                })
            }
            Node::Constant(value) => constant(*value),
            Node::Bits(bits) => {
                let mut bus = constant(bits.constant);
                for piece in &bits.pieces {
                    let source = &self.buses[&piece.source];
                    for bit in set_bits(piece.mask) {
                        let from = source[((64 + bit - piece.rotation) % 64) as usize];
                        bus[bit as usize] = circuit.xor(bus[bit as usize], from);
                    }
                }
                bus
            }
            Node::Apply(operation, operands) => apply(
                circuit,
                *operation,
                operands.map(|operand| &*self.buses[&operand]),
            ),
        }
    }
}

fn constant(value: u64) -> Bus {
    from_fn(|bit| Wire::FALSE.inverted_if(value >> bit & 1 == 1))
}

fn flag(wire: Wire) -> Bus {
    from_fn(|bit| if bit == 0 { wire } else { Wire::FALSE })
}

fn apply(circuit: &mut Circuit, operation: Operation, [a, b, c]: [&Bus; 3]) -> Bus {
    match operation {
        Operation::And => from_fn(|bit| circuit.and(a[bit], b[bit])),
        Operation::Or => from_fn(|bit| circuit.or(a[bit], b[bit])),
        Operation::Xor => from_fn(|bit| circuit.xor(a[bit], b[bit])),
        Operation::Add => add(circuit, a, b, Wire::FALSE).0,
        Operation::Subtract => subtract(circuit, a, b).0,
        Operation::Multiply => (0..64).fold(ZERO, |sum, shift| {
            let row = from_fn(|bit| match bit.checked_sub(shift) {
                Some(from) => circuit.and(a[from], b[shift]),
                None => Wire::FALSE,
            });
            add(circuit, &sum, &row, Wire::FALSE).0
        }),
        Operation::ShiftLeft => reversed(&shift_right(circuit, &reversed(a), b, Wire::FALSE)),
        Operation::ShiftRight => shift_right(circuit, a, b, Wire::FALSE),
        Operation::ShiftRightSigned => shift_right(circuit, a, b, a[63]),
        Operation::Equal => flag((0..64).fold(Wire::TRUE, |all, bit| {
            let differs = circuit.xor(a[bit], b[bit]);
            circuit.and(all, !differs)
        })),
        Operation::LessUnsigned => flag(!subtract(circuit, a, b).1),
        Operation::Select => from_fn(|bit| circuit.select(c[0], a[bit], b[bit])),
        Operation::CountOnes => count_ones(circuit, a),
        Operation::ReverseBits => reversed(a),
    }
}

/// The sum and the carry out.
fn add(circuit: &mut Circuit, a: &Bus, b: &Bus, mut carry: Wire) -> (Bus, Wire) {
    let sum = from_fn(|bit| {
        let (one, both) = (circuit.xor(a[bit], b[bit]), circuit.and(a[bit], b[bit]));
        let (sum, passed) = (circuit.xor(one, carry), circuit.and(one, carry));
        carry = circuit.or(both, passed);
        sum
    });
    (sum, carry)
}

/// The difference, and whether nothing was borrowed.
fn subtract(circuit: &mut Circuit, a: &Bus, b: &Bus) -> (Bus, Wire) {
    add(circuit, a, &b.map(|wire| !wire), Wire::TRUE)
}

fn shift_right(circuit: &mut Circuit, value: &Bus, amount: &Bus, fill: Wire) -> Bus {
    (0..6).fold(*value, |value, stage| {
        from_fn(|bit| {
            let moved = value.get(bit + (1 << stage)).copied().unwrap_or(fill);
            circuit.select(amount[stage], moved, value[bit])
        })
    })
}

fn count_ones(circuit: &mut Circuit, wires: &[Wire]) -> Bus {
    if let [wire] = wires {
        return flag(*wire);
    }
    let (low, high) = wires.split_at(wires.len() / 2);
    let (low, high) = (count_ones(circuit, low), count_ones(circuit, high));
    add(circuit, &low, &high, Wire::FALSE).0
}

fn reversed(bus: &Bus) -> Bus {
    from_fn(|bit| bus[63 - bit])
}
