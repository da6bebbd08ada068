//! Which sets of cases a verification and a proof run, and how.

use std::collections::HashSet;

use super::claim::{Claim, Way};
use super::collector::{Part, Route};
use super::driver::Driver;
use crate::case::Case;
use crate::fault::Unmodelled;
use crate::program::op::{Kind, System};
use crate::space::Method;
use crate::vocabulary::{Author, Hwreg, InputKind, Site};

/// How far an exploration goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// It runs drawn cases, or the sweeps if the options ask for them.
    Sample,
    /// It runs drawn cases, and then proves.
    Prove,
}

impl Driver<'_> {
    pub fn explore(&mut self, depth: Depth) {
        match depth {
            Depth::Sample if self.options.exhaustive => self.sweep(),
            Depth::Sample => self.sample(),
            Depth::Prove => self.prove(),
        }
        if let Some(site) = self.program.wavegroup_test() {
            let what = "a wavegroup, with its locks and semaphores,".to_owned();
            let unmodelled = (Unmodelled { site, what }, Case::default());
            self.found.unmodelled.get_or_insert(unmodelled);
        }
    }

    fn sweep(&mut self) {
        self.cover(self.space.size_products("sizes"), Method::Plain);
        self.cover(
            self.space.arrivals_at_instructions(),
            Method::EveryInstruction,
        );
        self.cover(self.space.orders("orders", &[3, 2]), Method::EveryOrder);
    }

    fn prove(&mut self) {
        self.sample_as_one_part();
        self.overlap(Self::prove_shapes, Self::prove_orders);
        self.close_loops();
        self.check_reach();
        self.claim_inputs();
    }

    fn prove_shapes(&mut self) {
        let space = self.space;
        // Plain runs are cheap. They find the combinations of sizes that take a way of their own.
        let sizes = match self.options.exhaustive {
            true => space.size_products("sizes"),
            false => space.sizes(ends(
                &self.cover(space.size_products("products"), Method::Plain),
            )),
        };
        let sizes = self.cover(sizes, Method::Free);
        let mut situations = Vec::new();
        for set in [space.traps(), space.queues(), space.groups(), space.pool()] {
            situations.extend(self.cover(set, Method::Free));
        }
        self.cover(space.code(), Method::Free);
        self.cover(space.signals(), Method::FreeInOneWave);

        let firsts = Vec::from_iter(situations.iter().map(|route| route.first.clone()));
        let mixed = self.cover_whole(
            space.situations_with_sizes(&firsts, &ends(&sizes)),
            Method::Plain,
        );
        let unproved = self.with_unproved_code(mixed);
        let cases = unproved.iter().map(|route| route.first.clone()).collect();
        let bounds = "each of the mixed cases that runs code which no other does";
        let rare = self.cover_whole(space.set("rare", bounds.to_owned(), cases), Method::Free);

        self.prove_arrivals(&[sizes, situations, rare].concat());
    }

    fn prove_orders(&mut self) {
        let space = self.space;
        self.cover(space.arrivals_at_instructions(), Method::EveryInstruction);
        self.cover(space.orders("orders", &[2]), Method::FreeInEveryOrder);
        if self.options.exhaustive {
            self.cover(space.orders("trios", &[3]), Method::EveryOrder);
        }
    }

    fn sample_as_one_part(&mut self) {
        self.sample();
        let mut samples = Part {
            name: "samples",
            ..Part::default()
        };
        self.parts.iter().for_each(|part| samples.add(part));
        self.is_hopeless = samples.skipped != 0 || 2 * samples.ended_early > samples.cases;
        let text = format!(
            "{} drawn cases, for larger groups in other orders and for longer histories",
            samples.cases
        );
        self.claims.push(Claim {
            dimension: samples.name,
            way: Way::Bounded,
            text,
        });
        self.parts = vec![samples];
    }

    /// The routes that take an instruction or a branch that no run with free values has.
    fn with_unproved_code(&self, mut routes: Vec<Route>) -> Vec<Route> {
        let mut proved = self.found.proved.clone();
        routes.retain(|route| {
            let before = proved.clone();
            proved.merge(&route.coverage);
            proved != before
        });
        routes
    }

    /// Routes that use the flags at the same instructions meet a request alike, so one of them
    /// is proved with each arrival. The others run with each on plain numbers.
    fn prove_arrivals(&mut self, routes: &[Route]) {
        let uses_flags = |site: &Site| match self.program.ops[site.index()].kind {
            Kind::System(System::GetRegister { field, .. } | System::SetRegister { field, .. }) => {
                field.register == Hwreg::Flags
            }
            _ => false,
        };
        let sites = self
            .program
            .instructions()
            .chain(self.program.second_level_instructions());
        let sites = Vec::from_iter(sites.filter(uses_flags));
        let mut seen = HashSet::new();
        let (distinct, others): (Vec<&Route>, Vec<&Route>) = routes.iter().partition(|route| {
            let used = Vec::from_iter(sites.iter().map(|&site| route.coverage.has_run(site)));
            seen.insert((used, route.first.is_dynamic()))
        });
        let set = |name, routes: Vec<&Route>| {
            let cases = routes
                .into_iter()
                .map(|route| (&route.first, route.flag_accesses));
            self.space.arrivals_at_flags(name, cases)
        };
        let mut races = set("races", others);
        races.bounds = "the same in each size, trap and group that runs other code".to_owned();
        let requests = set("requests", distinct);
        self.cover_whole(requests, Method::Free);
        self.cover_whole(races, Method::Plain);
    }

    fn claim_inputs(&mut self) {
        let name = |kind: &InputKind| match kind {
            InputKind::Scalar(Author::Shader) => "scalar registers",
            InputKind::Register(Author::Shader) => "hardware fields",
            InputKind::Vector(Author::Shader) => "vector registers",
            InputKind::Lds(Author::Shader) => "LDS",
            InputKind::Noise => "trap ids, flags and placement",
            InputKind::Address(_) => "addresses",
            InputKind::Unknown(_) => "the clock and words that the model does not know",
            _ => "what a debugger writes",
        };
        let mut seen = HashSet::new();
        let mut names = Vec::from_iter(self.found.inputs.iter().map(name));
        names.retain(|name| seen.insert(*name));
        if !names.is_empty() {
            self.claims.push(Claim {
                dimension: "values",
                way: Way::Free,
                text: names.join("; "),
            });
        }
        self.claims.sort_by_key(|claim| claim.way);
    }
}

/// The first and the last case of each route.
fn ends(routes: &[Route]) -> Vec<Case> {
    let mut cases = Vec::from_iter(
        routes
            .iter()
            .flat_map(|route| [route.first.clone(), route.last.clone()]),
    );
    cases.dedup();
    cases
}
