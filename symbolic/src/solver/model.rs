//! The values of some gates for one choice of the inputs.

use rustc_hash::FxHashMap;

use super::answer::InputBit;
use super::circuit::{Circuit, Gate, Wire};

pub(super) struct Model {
    /// By gate. Those outside the cone are false.
    values: Vec<bool>,
    inputs: Vec<InputBit>,
}

impl Model {
    /// The inputs are those in `current`, but for the `chosen` bits. `cone` must be in order.
    pub fn new(
        circuit: &Circuit,
        cone: &[u32],
        chosen: &[InputBit],
        current: &dyn Fn(u32) -> u32,
    ) -> Model {
        let mut words: FxHashMap<u32, u32> = FxHashMap::default();
        for input in chosen {
            let word = words.entry(input.number);
            let word = word.or_insert_with(|| current(input.number));
            *word = *word & !(1 << input.bit) | u32::from(input.is_set) << input.bit;
        }
        let mut model = Model {
            values: vec![false; cone.last().map_or(0, |&last| last as usize + 1)],
            inputs: Vec::new(),
        };
        for &index in cone {
            model.values[index as usize] = match circuit.gates[index as usize] {
                Gate::False => false,
                Gate::Input { number, bit } => {
                    let word = *words.entry(number).or_insert_with(|| current(number));
                    let is_set = word >> bit & 1 == 1;
                    model.inputs.push(InputBit {
                        number,
                        bit,
                        is_set,
                    });
                    is_set
                }
                Gate::And(a, b) => model.holds(a) & model.holds(b),
                Gate::Xor(a, b) => model.holds(a) ^ model.holds(b),
            };
        }
        model
    }

    pub fn holds(&self, wire: Wire) -> bool {
        self.values[wire.gate() as usize] != wire.is_inverted()
    }

    /// Every input bit of the cone.
    pub fn inputs(self) -> Vec<InputBit> {
        self.inputs
    }
}
