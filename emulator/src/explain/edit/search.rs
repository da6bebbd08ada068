//! Tries edits on a fault's case, the likeliest first, and the best of them on other cases.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::candidates::{far, near, reversals};
use super::change::{Action, Edit, Line, NOP, SPARE_WORDS};
use super::insertions::Insertions;
use super::trial::{Checkpoints, Limit, Outcome, Trial, ample_instructions, run, run_in_order};
use crate::case::Case;
use crate::explain::slice::Slice;
use crate::explore::CleanRuns;
use crate::fault::Item;
use crate::program::Program;
use crate::space::{Options, Space, small_cases};
use crate::trace::Alignment;
use crate::vocabulary::{Check, Model, Site};

/// The instructions that one round of edits may take on a fault's case.
const ROUND_INSTRUCTIONS: u64 = 5_000_000;
/// The same once the slice or an edit has told what is wrong, and only a better edit is wanted.
const BRIEF_ROUND_INSTRUCTIONS: u64 = 600_000;
/// What a trial costs beside its instructions, in instructions.
const TRIAL_OVERHEAD: u64 = 400;
/// A trial may have so many accesses of single lanes where the handler itself has none.
const SPARE_SINGLE_LANES: u64 = 128;
/// The trials between two looks at the budget.
const BATCH: usize = 256;
/// Of the edits of a round that end a fault in its own case, so many go on to the sample cases.
const MAX_FINALISTS: usize = 16;
/// How many of the instructions nearest to a fault get the first rounds of edits.
const NEAREST: usize = 40;
const MAX_JOINS: usize = 3;

/// An edit that ends a fault in its case.
pub(in crate::explain) struct Mend {
    pub edit: Edit,
    pub grade: Grade,
    program: Program,
    /// All that is still wrong in the sample cases.
    remaining: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::explain) enum Grade {
    /// The item and all that goes with it are right in every sample case, and none gets worse.
    Complete,
    /// None gets worse.
    Harmless,
    /// It only says where the case can be set right.
    Local,
}

/// What is known of a handler that can shorten the search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    /// The handler before a patch, whose changes are then looked at first.
    pub old: Option<&'a Program>,
    /// Those of its own exploration.
    pub clean_runs: Option<&'a CleanRuns>,
}

pub(in crate::explain) struct Editor<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    hints: Hints<'a>,
    /// Small cases of every scenario, with what the handler does in each. They are the same in
    /// every run, so that a replay finds what the verification did.
    samples: OnceCell<Vec<(Case, Outcome)>>,
    /// The samples that have turned an edit down, by index. They are apt to do so again.
    strictest: RefCell<Vec<usize>>,
}

impl<'a> Editor<'a> {
    pub fn new(program: &'a Program, model: &'a Model, hints: Hints<'a>) -> Self {
        Editor {
            program,
            model,
            hints,
            samples: OnceCell::new(),
            strictest: RefCell::default(),
        }
    }

    /// The edits that end `item` in the slice's case, the best first.
    pub fn mends(&self, slice: &Slice, item: Item) -> Vec<Mend> {
        let program = self.program;
        let case = slice.run.observer.machine.case;
        let padded = [
            &program.words[..program.first_level_words],
            &[NOP; SPARE_WORDS],
        ]
        .concat();
        let Ok(padded) = program.with_first_level(&padded) else {
            return Vec::new();
        };
        let experiment = Experiment::new(program, &padded, self.model, case, item);
        let insertions = Insertions::new(slice);
        let mut budget = match slice.culprit.is_some_and(|it| it.reason.is_certain()) {
            true => BRIEF_ROUND_INSTRUCTIONS,
            false => ROUND_INSTRUCTIONS,
        };
        let mut tried = HashSet::new();
        let mut mends: Vec<Mend> = Vec::new();
        for round in self.rounds(slice, &insertions, &experiment) {
            let is_new = |edit: &Edit| {
                let code = edit
                    .code
                    .iter()
                    .map(|it| (it.instruction.encode(), it.target));
                tried.insert((edit.sites.clone(), edit.action, Vec::from_iter(code)))
            };
            for edit in experiment.finalists(round.filter(is_new), budget) {
                mends.extend(self.grade(edit, item));
                if mends.last().is_some_and(|it| it.remaining == 0) {
                    break;
                }
            }
            if mends.iter().any(|it| it.remaining == 0) {
                break;
            }
            // What is left may have another cause, or the same on a path that a better edit covers.
            if mends.iter().any(|it| it.grade == Grade::Complete) {
                budget = BRIEF_ROUND_INSTRUCTIONS;
            }
        }
        mends.sort_by_key(|mend| (mend.grade, mend.remaining));
        mends
    }

    fn rounds<'r>(
        &'r self,
        slice: &'r Slice,
        insertions: &'r Insertions,
        experiment: &Experiment,
    ) -> Vec<Box<dyn Iterator<Item = Edit> + 'r>> {
        let program = self.program;
        let run = slice.run;
        let site = move |step| run.site(step);
        // A second level is somebody else's code.
        let is_own = |&step: &usize| {
            (run.steps()[step].site).is_some_and(|it| it.index() < program.first_level_words)
        };
        let mut seen = HashSet::new();
        let mut steps = slice.dependencies();
        // Another wave's part in a fault can come after the step at which it shows.
        steps.extend(
            (0..=slice.symptom)
                .rev()
                .chain(slice.symptom..run.steps().len()),
        );
        steps.retain(|step| is_own(step) && seen.insert(site(*step)));
        let all = move || steps.clone().into_iter();
        let focus = || slice.focus.iter().copied().filter(is_own).map(site);

        let mut equals: HashMap<&[u32], Vec<Site>> = HashMap::new();
        for site in program.instructions() {
            equals
                .entry(program.stable_words(site))
                .or_default()
                .push(site);
        }
        equals.remove(&[][..]);
        // An instruction in a function is edited in all its expansions.
        let with_equals = move |edits: Vec<Edit>| {
            let together = |edit: &Edit| {
                let others = equals.get(program.stable_words(edit.sites[0]))?;
                let mut edit = edit.clone();
                let site = edit.sites[0];
                edit.sites
                    .extend(others.iter().filter(|&&other| other != site));
                (edit.sites.len() > 1).then_some(edit)
            };
            let more = Vec::from_iter(edits.iter().filter_map(together));
            edits.into_iter().chain(more)
        };
        let near = {
            let with_equals = with_equals.clone();
            move |site| with_equals(near(program, site))
        };
        let far = move |site| with_equals(far(program, site));

        let old = self
            .hints
            .old
            .filter(|old| old.target() == program.target() && experiment.is_passed_by(old));
        let alignment = old.map_or(Alignment::default(), |old| Alignment::new(program, old));
        let reversals = old.map_or(Vec::new(), |old| reversals(program, old, &alignment));
        let changed = Vec::from_iter(all().map(site).filter(|it| alignment.changed.contains(it)));

        let mut missing = Vec::from_iter(focus().take(6).flat_map(|it| insertions.fences(it)));
        missing.extend(focus().flat_map(|it| insertions.next_in_sequence(it)));
        // One wait serves all the paths that have joined before it.
        let labels = &insertions.labels;
        let start = slice.focus.last().map_or(0, |&step| step);
        let joins = (start..slice.symptom)
            .filter(is_own)
            .map(site)
            .filter(|it| labels.contains(it));
        missing.extend(joins.take(MAX_JOINS).flat_map(|it| insertions.fences(it)));
        for &(from, to) in &slice.gaps {
            missing.extend(focus().flat_map(|it| insertions.moves(it, from, to)));
        }
        let sequences = all()
            .take(NEAREST)
            .flat_map(move |it| insertions.next_in_sequence(site(it)));
        let nearest = all().take(NEAREST).map(site);
        let branches = all().flat_map(move |step| insertions.branches(step));
        let definitions = |renames| {
            (all().take(NEAREST)).flat_map(move |step| insertions.definitions(step, renames))
        };
        vec![
            Box::new(changed.clone().into_iter().flat_map(near.clone())),
            Box::new(
                reversals
                    .into_iter()
                    .chain(changed.into_iter().flat_map(far.clone())),
            ),
            Box::new(
                missing
                    .into_iter()
                    .chain(sequences)
                    .chain(nearest.clone().flat_map(near.clone())),
            ),
            Box::new(all().flat_map(move |step| insertions.beside_twins(site(step)))),
            Box::new(all().skip(NEAREST).map(site).flat_map(near)),
            Box::new(nearest.take(NEAREST / 4).flat_map(far).chain(branches)),
            Box::new(definitions(false).chain(definitions(true))),
        ]
    }

    fn samples(&self) -> &[(Case, Outcome)] {
        let Editor { program, model, .. } = *self;
        self.samples.get_or_init(|| {
            let mut cases = small_cases(program, model);
            // Mixing the scenarios turns a bad edit down sooner.
            cases.sort_by_key(|case| case.seed);
            let judge = |case| {
                let outcome = run(program, model, &case);
                (case, outcome)
            };
            cases.into_par_iter().map(judge).collect()
        })
    }

    /// What an edited handler does in each sample case, unless it is worse in one.
    fn on_samples(&self, program: &Program) -> Option<Vec<Outcome>> {
        let model = self.model;
        let samples = self.samples();
        let judge = |index: usize| {
            let (case, before) = &samples[index];
            let after = run(program, model, case);
            let has_more =
                after.is_cut_short || after.items.iter().any(|it| !before.items.contains(it));
            (before.is_cut_short || !has_more)
                .then_some(after)
                .ok_or(index)
        };
        for &index in self.strictest.borrow().iter().rev() {
            judge(index).ok()?;
        }
        let indices = (0..samples.len()).into_par_iter().with_min_len(32);
        let outcomes: Result<_, _> = indices.map(judge).collect();
        outcomes
            .map_err(|index| self.strictest.borrow_mut().push(index))
            .ok()
    }

    fn grade(&self, edit: Edit, item: Item) -> Option<Mend> {
        let program = edit.apply(self.program)?;
        let outcomes = self.on_samples(&program);
        // What is also wrong in cases without the item has another cause.
        let unaffected = self
            .samples()
            .iter()
            .filter(|it| !it.1.items.contains(&item));
        let unrelated: HashSet<&Item> = unaffected.flat_map(|it| &it.1.items).collect();
        let is_mended = |outcome: &Outcome| outcome.items.iter().all(|it| unrelated.contains(it));
        let grade = match &outcomes {
            Some(all) if all.iter().all(is_mended) => Grade::Complete,
            Some(_) => Grade::Harmless,
            None => Grade::Local,
        };
        let wrong = |outcome: &Outcome| outcome.items.len() + usize::from(outcome.is_cut_short);
        Some(Mend {
            edit,
            grade,
            program,
            remaining: outcomes.map_or(usize::MAX, |all| all.iter().map(wrong).sum()),
        })
    }

    /// Whether a mend also sets `item` right in another case.
    pub fn also_ends(&self, mend: &Mend, case: &Case, item: Item) -> bool {
        let trial = Trial::scheduled(&mend.program, self.model, case);
        let limit = Limit::of(ample_instructions(case));
        let after = trial.finish(&mend.program, limit, |it| it == item);
        !after.is_cut_short && after.missed_events == 0
    }

    /// Whether a default run with a mend has nothing new, and none of the finding's `own` items.
    /// `others` are the items of the handler's other findings, which may stay.
    pub fn passes_default_run(&self, mend: &Mend, own: &[Item], others: &[Item]) -> bool {
        let Editor { program, model, .. } = *self;
        let options = Options {
            dynamic: program.serves_dynamic_vgprs(),
            ..Options::default()
        };
        let space = &Space::new(program, model, &options);
        // Code that moves matters only to a jump, or to what takes an address for one.
        let mut sites = mend.edit.touched(program);
        sites.extend(program.jumps());
        let clean_runs = self.hints.clean_runs;
        let is_no_worse = |(case, random): (Case, ChaCha8Rng)| {
            if clean_runs.is_some_and(|it| it.passes_without(&case, &sites)) {
                return true;
            }
            let after = run_in_order(&mend.program, model, &case, random.clone());
            // A known fault can move between cases whose timing the edit shifts.
            let is_timed =
                case.wave_count() > 1 || case.preemptions.iter().any(|it| !it.events.is_empty());
            let is_excused = |item| is_timed && others.contains(item);
            if after.items.iter().all(is_excused) && !after.is_cut_short {
                return true;
            }
            let before = run_in_order(program, model, &case, random);
            let may_move = before.is_cut_short || is_timed;
            let is_known = |item: &Item| match before.items.contains(item) {
                true => !own.contains(item) || others.contains(item),
                false => may_move && others.contains(item),
            };
            after.items.iter().all(is_known) && (before.is_cut_short || !after.is_cut_short)
        };
        let cases = (0..options.cases).into_par_iter().flat_map_iter(|index| {
            let scenarios = options.scenarios.iter().filter(|&&it| space.has(it));
            scenarios.map(move |&scenario| space.sample(scenario, index))
        });
        cases.map(is_no_worse).all(|it| it)
    }
}

/// One fault's case, ready for many edits.
struct Experiment<'a> {
    program: &'a Program,
    /// With spare words for what is put in.
    padded: &'a Program,
    model: &'a Model,
    case: &'a Case,
    item: Item,
    before: Outcome,
    limit: Limit,
    checkpoints: Checkpoints<'a>,
}

impl<'a> Experiment<'a> {
    fn new(
        program: &'a Program,
        padded: &'a Program,
        model: &'a Model,
        case: &'a Case,
        item: Item,
    ) -> Self {
        let start = Trial::scheduled(padded, model, case);
        let before = (start.clone()).finish(padded, Limit::of(u64::MAX), |_| false);
        let is_endless = before.items.iter().any(|it| it.check == Check::Endless);
        let instructions = match before.is_cut_short {
            true if is_endless => ample_instructions(case),
            true => ample_instructions(case).max(2 * before.instructions),
            false => 2 * before.instructions + 1_000,
        };
        // Most edits that scatter the lanes of an access only spoil its address, and they are slow.
        let single_lanes = match before.is_cut_short {
            true => 2 * before.single_lanes + u64::from(case.size().2),
            false => 2 * before.single_lanes + SPARE_SINGLE_LANES,
        };
        let limit = Limit {
            instructions,
            single_lanes,
        };
        Experiment {
            program,
            padded,
            model,
            case,
            item,
            checkpoints: Checkpoints::new(start, before.instructions.min(instructions)),
            before,
            limit,
        }
    }

    fn is_passed_by(&self, old: &Program) -> bool {
        let trial = Trial::scheduled(old, self.model, self.case);
        let is_fatal = |item| item == self.item;
        let limit = Limit::of(self.limit.instructions);
        !(trial.finish(old, limit, is_fatal)).is_cut_short
    }

    /// The edits that end the fault and add nothing, among as many as the budget allows.
    fn finalists(&self, mut edits: impl Iterator<Item = Edit>, budget: u64) -> Vec<Edit> {
        let mut spent = 0;
        let mut found = Vec::new();
        let mut rivals = HashMap::new();
        let jump = Line::new(self.program.target(), "s_branch", &[0]);
        let copies = rayon::current_num_threads();
        let mut programs = Vec::new();
        while spent < budget {
            let batch = Vec::from_iter(edits.by_ref().take(BATCH));
            if batch.is_empty() {
                break;
            }
            programs.resize_with(copies, || self.padded.clone());
            let shares = programs
                .par_iter_mut()
                .zip(batch.par_chunks(batch.len().div_ceil(copies)));
            let outcomes: Vec<Option<Outcome>> = shares
                .flat_map_iter(|(copy, share)| {
                    share.iter().map(|edit| self.trial(copy, edit, jump?))
                })
                .collect();
            for (edit, after) in batch.into_iter().zip(outcomes) {
                let Some(after) = after else { continue };
                spent += after.instructions + TRIAL_OVERHEAD;
                // An edit can dodge an event, and so the fault, without mending anything.
                if !after.is_cut_short && after.missed_events <= self.before.missed_events {
                    // Each instruction gets its turn before any gets another.
                    let turn = rivals
                        .entry((edit.sites.clone(), after.items.len()))
                        .or_insert(0);
                    *turn += 1;
                    found.push(((after.items.len(), *turn), edit));
                }
            }
        }
        // A change is likelier to be the mistake's reverse than an addition that makes up for it.
        found.sort_by_key(|(rank, edit)| (*rank, !matches!(edit.action, Action::Replace(_))));
        found
            .into_iter()
            .take(MAX_FINALISTS)
            .map(|it| it.1)
            .collect()
    }

    /// The outcome counts only the instructions that had to be run.
    fn trial(&self, copy: &mut Program, edit: &Edit, jump: Line) -> Option<Outcome> {
        let start = self.checkpoints.before(edit);
        let skipped = start.instructions;
        let is_fatal = |item| item == self.item || !self.before.items.contains(&item);
        let mut after = copy.with_words(&edit.detours(self.program, jump)?, |edited| {
            start.finish(edited, self.limit, is_fatal)
        });
        after.instructions -= skipped;
        Some(after)
    }
}
