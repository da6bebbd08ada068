//! Gates over the bits of the inputs, each made only once.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Wire(u32);

impl Wire {
    pub const FALSE: Wire = Wire(0);
    pub const TRUE: Wire = Wire(1);

    pub(super) fn gate(self) -> u32 {
        self.0 >> 1
    }

    pub(super) fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn inverted_if(self, condition: bool) -> Wire {
        Wire(self.0 ^ u32::from(condition))
    }
}

impl Not for Wire {
    type Output = Wire;

    fn not(self) -> Wire {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    False,
    Input { number: u32, bit: u32 },
    And(Wire, Wire),
    Xor(Wire, Wire),
}

pub(super) struct Circuit {
    /// Each after the gates that feed it.
    pub gates: Vec<Gate>,
    by_gate: FxHashMap<Gate, Wire>,
}

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit {
            gates: vec![Gate::False],
            by_gate: FxHashMap::default(),
        }
    }
}

impl Circuit {
    pub fn wire(&mut self, gate: Gate) -> Wire {
        *self.by_gate.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Wire(2 * (self.gates.len() as u32 - 1))
        })
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (Wire::FALSE, _) => Wire::FALSE,
            (Wire::TRUE, b) => b,
            (a, b) if a == b => a,
            (a, b) if a == !b => Wire::FALSE,
            (a, b) => self.wire(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let upright = |wire: Wire| wire.inverted_if(wire.is_inverted());
        let plain = match (upright(a.min(b)), upright(a.max(b))) {
            (Wire::FALSE, b) => b,
            (a, b) if a == b => Wire::FALSE,
            (a, b) => self.wire(Gate::Xor(a, b)),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn select(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        if then == otherwise {
            return then;
        }
        let (then, otherwise) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(then, otherwise)
    }

    /// The gates that `roots` depend on, in order.
    pub fn cone(&self, roots: &[Wire]) -> Vec<u32> {
        let last = roots.iter().map(|wire| wire.gate()).max().unwrap_or(0);
        let mut pending = vec![0u64; last as usize / 64 + 1];
        let add = |pending: &mut [u64], wire: Wire| {
            pending[wire.gate() as usize / 64] |= 1 << (wire.gate() % 64)
        };
        roots.iter().for_each(|&root| add(&mut pending, root));
        let mut cone = Vec::new();
        // A gate comes after its inputs, so one pass from the last finds them all.
        let mut end = pending.len();
        while let Some(word) = pending[..end].iter().rposition(|&bits| bits != 0) {
            let bit = pending[word].ilog2();
            pending[word] ^= 1 << bit;
            end = word + 1;
            let gate = 64 * word as u32 + bit;
            cone.push(gate);
            if let Gate::And(a, b) | Gate::Xor(a, b) = self.gates[gate as usize] {
                add(&mut pending, a);
                add(&mut pending, b);
            }
        }
        cone.reverse();
        cone
    }
}
