//! One question to the SAT solver.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

use super::answer::{Answer, InputBit};
use super::circuit::{Circuit, Gate, Wire};

struct ConflictLimit {
    left: u64,
}

impl Callbacks for ConflictLimit {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.left = self.left.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.left == 0
    }
}

/// Looks for inputs that make all `wires` true, trying each bit's value in `near` first.
///
/// Also gives the work done, which stays close to `max_work`: a unit is about one gate handled.
pub(super) fn satisfy(
    circuit: &Circuit,
    wires: &[Wire],
    near: &dyn Fn(u32) -> u32,
    max_work: u64,
) -> (Answer, u64) {
    let cone = circuit.cone(wires);
    let gates = cone.len() as u64;
    let conflict_work = 32 + gates / 32;
    let limit = ConflictLimit {
        left: max_work.saturating_sub(gates) / conflict_work,
    };
    if limit.stop() {
        return (Answer::Unknown, gates);
    }
    let mut solver = batsat::Solver::new(SolverOpts::default(), limit);
    // Each gate's variable, and its value for the inputs in `near`.
    let mut outputs: FxHashMap<u32, (Lit, bool)> = FxHashMap::default();
    outputs.reserve(cone.len());
    let read = |outputs: &FxHashMap<u32, (Lit, bool)>, wire: Wire| {
        let (literal, value) = outputs[&wire.gate()];
        if wire.is_inverted() {
            (!literal, !value)
        } else {
            (literal, value)
        }
    };
    let mut clause = Vec::new();
    let mut require = |solver: &mut batsat::Solver<_>, literals: &[Lit]| {
        literals.clone_into(&mut clause);
        solver.add_clause_reuse(&mut clause);
    };
    for &index in &cone {
        let gate = circuit.gates[index as usize];
        let value = match gate {
            Gate::False => false,
            Gate::Input { number, bit } => near(number) >> bit & 1 == 1,
            Gate::And(a, b) => read(&outputs, a).1 & read(&outputs, b).1,
            Gate::Xor(a, b) => read(&outputs, a).1 ^ read(&outputs, b).1,
        };
        let out = Lit::new(solver.new_var(lbool::new(value), true), true);
        match gate {
            Gate::False => require(&mut solver, &[!out]),
            Gate::Input { .. } => {}
            Gate::And(a, b) => {
                let (a, b) = (read(&outputs, a).0, read(&outputs, b).0);
                for literals in [&[!out, a][..], &[!out, b], &[out, !a, !b]] {
                    require(&mut solver, literals);
                }
            }
            Gate::Xor(a, b) => {
                let (a, b) = (read(&outputs, a).0, read(&outputs, b).0);
                for literals in [[!out, a, b], [!out, !a, !b], [out, !a, b], [out, a, !b]] {
                    require(&mut solver, &literals);
                }
            }
        }
        outputs.insert(index, (out, value));
    }
    for &wire in wires {
        require(&mut solver, &[read(&outputs, wire).0]);
    }
    let verdict = solver.solve_limited(&[]);
    let answer = if verdict == lbool::TRUE {
        let bits = cone
            .iter()
            .filter_map(|index| match circuit.gates[*index as usize] {
                Gate::Input { number, bit } => Some(InputBit {
                    number,
                    bit,
                    is_set: solver.value_lit(outputs[index].0) == lbool::TRUE,
                }),
                _ => None,
            });
        Answer::Possible(bits.collect())
    } else if verdict == lbool::FALSE {
        Answer::Impossible
    } else {
        Answer::Unknown
    };
    (answer, gates + solver.num_conflicts() * conflict_work)
}
