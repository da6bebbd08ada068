//! Accounts for the instructions that never ran.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::claim::{Claim, Way};
use super::driver::Driver;
use super::gaps::{Unproved, UnprovedReason};
use super::live_code::live_code;
use crate::case::Case;
use crate::hardware::Coverage;
use crate::program::Program;
use crate::space::{Method, Options, Shard, Space};
use crate::vocabulary::{Assumption, Model, Site};

/// The cases that show what runs under another answer. Small ones mostly do, in far less time.
#[derive(Clone, Copy)]
enum Cases {
    Small,
    /// So many of each scenario.
    Drawn(u64),
}

const CASES: [Cases; 3] = [Cases::Small, Cases::Drawn(20), Cases::Drawn(300)];

impl Driver<'_> {
    pub(super) fn check_reach(&mut self) {
        // A shard is not meant to reach everything, and a proof with gaps has said why it does not.
        if self.options.shard != Shard::WHOLE || self.is_hopeless || !self.found.gaps.is_empty() {
            return;
        }
        let coverage = &self.found.coverage;
        let mut sites = BTreeSet::from_iter(
            self.program
                .instructions()
                .filter(|&it| !coverage.has_run(it)),
        );
        let excuses = excuse(
            self.program,
            self.space,
            &|site| coverage.has_run(site),
            &mut sites,
        );
        let clauses = Vec::from_iter(
            excuses
                .iter()
                .map(|(excuse, count)| format!("{count} {excuse}")),
        );
        if !clauses.is_empty() {
            let text = format!("of the instructions that never ran, {}", clauses.join("; "));
            self.claims.push(Claim {
                dimension: "left out",
                way: Way::Bounded,
                text,
            });
        }
        for site in first_of_each_stretch(self.program, &sites) {
            self.found.add_gap(Unproved::new(
                UnprovedReason::Unreached,
                site,
                &Case::default(),
            ));
        }
    }
}

fn first_of_each_stretch(program: &Program, sites: &BTreeSet<Site>) -> Vec<Site> {
    let all = Vec::from_iter(program.instructions());
    let stretches = all.chunk_by(|one, next| sites.contains(one) == sites.contains(next));
    stretches
        .map(|stretch| stretch[0])
        .filter(|first| sites.contains(first))
        .collect()
}

/// Takes out of `sites` those that are dead on the chip, or that run once a named assumption is
/// turned. Returns how many went for each reason.
pub(crate) fn excuse(
    program: &Program,
    space: &Space,
    has_run: &dyn Fn(Site) -> bool,
    sites: &mut BTreeSet<Site>,
) -> BTreeMap<String, usize> {
    let mut excuses = BTreeMap::new();
    if sites.is_empty() {
        return excuses;
    }
    let mut take_out =
        |reason: &str, sites: &mut BTreeSet<Site>, is_excused: &dyn Fn(Site) -> bool| {
            for _ in sites.extract_if(.., |&site| is_excused(site)) {
                *excuses.entry(reason.to_owned()).or_default() += 1;
            }
        };
    let live = live_code(program, has_run);
    take_out("are dead on this chip", sites, &|site| {
        !live.contains(&site)
    });
    let alternatives = alternatives(program, space);
    for cases in CASES {
        for alternative in &alternatives {
            if !sites.is_empty() {
                let coverage = alternative.coverage(cases);
                take_out(&alternative.reason, sites, &|site| coverage.has_run(site));
            }
        }
    }
    excuses
}

/// Another answer than the one that a run has taken.
struct Alternative<'a> {
    /// What is said of the instructions that it brings to run.
    reason: String,
    program: Cow<'a, Program>,
    model: Model,
    dynamic: bool,
}

impl Alternative<'_> {
    fn coverage(&self, cases: Cases) -> Coverage {
        let mut options = Options {
            dynamic: self.dynamic,
            ..Options::default()
        };
        if let Cases::Drawn(count) = cases {
            options.cases = count;
        }
        let space = Space::new(&self.program, &self.model, &options);
        let mut driver = Driver::new(&self.program, &space, &options, &(), &|_, _| {});
        match cases {
            Cases::Small => {
                let set = space.set("small", String::new(), space.small_cases());
                driver.cover(set, Method::Plain);
            }
            Cases::Drawn(_) => driver.sample(),
        }
        driver.found.coverage
    }
}

fn alternatives<'a>(program: &'a Program, space: &Space) -> Vec<Alternative<'a>> {
    let same = |reason: &str| Alternative {
        reason: reason.to_owned(),
        program: Cow::Borrowed(program),
        model: space.model.clone(),
        dynamic: space.allows_dynamic,
    };
    let mut all = Vec::new();
    if !space.allows_dynamic && program.serves_dynamic_vgprs() {
        all.push(Alternative {
            dynamic: true,
            ..same("run only with dynamic VGPRs")
        });
    }
    let words = &program.words[..program.first_level_words];
    for revision in 0..Program::known_revisions(program.target()) {
        if let Ok(other) = Program::for_revision(program.target(), revision, words)
            && !std::ptr::eq(other.family, program.family)
        {
            all.push(Alternative {
                program: Cow::Owned(other),
                ..same("run only on another revision of the chip")
            });
        }
    }
    for &switch in Assumption::ALL.iter().filter(|it| program.heeds(**it)) {
        let mut model = space.model.clone();
        let flag = match model.assume.remove(&switch) {
            true => "without",
            false => {
                model.assume.insert(switch);
                "with"
            }
        };
        all.push(Alternative {
            model,
            ..same(&format!("run only {flag} --assume {switch}"))
        });
    }
    all
}
