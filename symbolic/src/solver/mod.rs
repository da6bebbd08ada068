//! Answers whether something can happen on a path, and remembers the answers.

mod answer;
mod blast;
mod circuit;
mod model;
mod sat;

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use answer::{Answer, InputBit};
use circuit::Gate;
pub(crate) use circuit::Wire;
use model::Model;

use crate::terms::{Term, Terms};

/// Bounds the memory of a circuit, at about 40 bytes a gate.
const MAX_GATES: usize = 2_000_000;

/// After so many, a question is asked with all that bears on it.
const MAX_LAZY_ROUNDS: u32 = 4;
/// The work of each, for a gate of the whole question. Part of a question can be harder than all.
const LAZY_WORK: u64 = 8;

/// The bits that a wire depends on, as a mask for each input.
type Support = Rc<[(u32, u32)]>;

pub(crate) struct Solver {
    blaster: blast::Blaster,
    differences: FxHashMap<(Term, u64, u64), Wire>,
    supports: FxHashMap<Wire, Support>,
    answers: FxHashMap<Vec<Wire>, Answer>,
    work_left: u64,
    pub queries: u64,
}

impl Solver {
    pub fn new(work: u64) -> Solver {
        Solver {
            blaster: blast::Blaster::default(),
            differences: FxHashMap::default(),
            supports: FxHashMap::default(),
            answers: FxHashMap::default(),
            work_left: work,
            queries: 0,
        }
    }

    /// Whether nearly all of its room is free.
    pub fn is_small(&self) -> bool {
        self.blaster.circuit.gates.len() < MAX_GATES / 8 && self.answers.len() < MAX_GATES / 64
    }

    /// The same with new work to spend, also on what it has given up.
    pub fn with_work(mut self, work: u64) -> Solver {
        self.answers
            .retain(|_, answer| !matches!(answer, Answer::Unknown));
        Solver {
            work_left: work,
            ..self
        }
    }

    /// The wire that says whether `term` differs from `value` within `mask`, if it fits.
    pub fn differs(&mut self, terms: &Terms, term: Term, value: u64, mask: u64) -> Option<Wire> {
        if let Some(&wire) = self.differences.get(&(term, value, mask)) {
            return Some(wire);
        }
        let wire = self.blaster.differs(terms, term, value, mask, MAX_GATES)?;
        self.differences.insert((term, value, mask), wire);
        Some(wire)
    }

    /// Whether all `goals` can hold together with `path`, which the inputs in `current` satisfy.
    pub fn solve(&mut self, path: &[Wire], goals: &[Wire], current: &dyn Fn(u32) -> u32) -> Answer {
        if goals.contains(&Wire::FALSE) {
            return Answer::Impossible;
        }
        if self.work_left == 0 {
            return Answer::Unknown;
        }
        let wires = self.slice(path, goals);
        if let Some(answer) = self.answers.get(&wires) {
            return answer.clone();
        }
        let answer = self.satisfy_lazily(&wires, goals, current);
        let answer = answer.unwrap_or_else(|| self.satisfy(&wires, current, u64::MAX));
        self.queries += 1;
        self.answers.insert(wires, answer.clone());
        answer
    }

    /// Most of a path has no say in a question. So this starts with the goals alone, and takes in
    /// other `wires` only when a model breaks them. `None` if that gives no quick answer.
    fn satisfy_lazily(
        &mut self,
        wires: &[Wire],
        goals: &[Wire],
        current: &dyn Fn(u32) -> u32,
    ) -> Option<Answer> {
        let cone = self.blaster.circuit.cone(wires);
        let gates = cone.len() as u64;
        let mut asked = goals.to_vec();
        for _ in 0..MAX_LAZY_ROUNDS {
            if wires.iter().all(|wire| asked.contains(wire)) {
                break;
            }
            let bits = match self.satisfy(&asked, current, LAZY_WORK * gates) {
                Answer::Possible(bits) => bits,
                Answer::Impossible => return Some(Answer::Impossible),
                Answer::Unknown => break,
            };
            self.spend(gates / 16);
            let model = Model::new(&self.blaster.circuit, &cone, &bits, current);
            let broken = Vec::from_iter(wires.iter().filter(|&&wire| !model.holds(wire)));
            if broken.is_empty() {
                return Some(Answer::Possible(model.inputs().into()));
            }
            asked.extend(broken);
        }
        None
    }

    fn satisfy(&mut self, wires: &[Wire], current: &dyn Fn(u32) -> u32, max_work: u64) -> Answer {
        // One hard question must leave work for the others.
        let max_work = max_work.min(self.work_left / 2);
        let (answer, work) = sat::satisfy(&self.blaster.circuit, wires, current, max_work);
        self.spend(work);
        answer
    }

    fn spend(&mut self, work: u64) {
        self.work_left = self.work_left.saturating_sub(work);
    }

    /// The goals and the part of the path that shares input bits with them, directly or not. The
    /// rest of the path stays true, because a model changes none of its bits.
    fn slice(&mut self, path: &[Wire], goals: &[Wire]) -> Vec<Wire> {
        let mut reached: FxHashMap<u32, u32> = FxHashMap::default();
        let mut rest: Vec<_> = path
            .iter()
            .map(|&wire| (wire, self.support(wire)))
            .collect();
        let mut added: Vec<_> = goals
            .iter()
            .map(|&wire| (wire, self.support(wire)))
            .collect();
        let mut wires = Vec::new();
        while !added.is_empty() {
            self.spend(rest.len() as u64 / 32);
            for (wire, support) in added {
                wires.push(wire);
                for &(number, mask) in support.iter() {
                    *reached.entry(number).or_default() |= mask;
                }
            }
            let is_reached = |(number, mask): &(u32, u32)| {
                reached.get(number).is_some_and(|bits| bits & mask != 0)
            };
            added = rest
                .extract_if(.., |(_, support)| support.iter().any(is_reached))
                .collect();
        }
        wires.sort_unstable();
        wires.dedup();
        wires
    }

    fn support(&mut self, wire: Wire) -> Support {
        if let Some(support) = self.supports.get(&wire) {
            return support.clone();
        }
        let circuit = &self.blaster.circuit;
        let cone = circuit.cone(&[wire]);
        let mut masks: BTreeMap<u32, u32> = BTreeMap::new();
        for &index in &cone {
            if let Gate::Input { number, bit } = circuit.gates[index as usize] {
                *masks.entry(number).or_default() |= 1 << bit;
            }
        }
        self.spend(cone.len() as u64 / 4);
        let support: Support = masks.into_iter().collect();
        self.supports.insert(wire, support.clone());
        support
    }
}
