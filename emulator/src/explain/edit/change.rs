//! A change to a handler's code, and the two ways of making it.

use std::ops::Range;

use cwsr_isa::{Argument, Field, Instruction, Opcode, Request, Syntax, Target, Value};

use crate::program::Program;
use crate::program::op::Kind;
use crate::vocabulary::Site;

/// The room after a handler for code that does not fit in its place.
pub(super) const SPARE_WORDS: usize = 64;
pub(super) const NOP: u32 = 0xBF80_0000;

/// What an edit does at its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// The new code goes after any label there.
    InsertBefore,
    /// The new code goes before any label that follows.
    InsertAfter,
    /// It takes the place of so many instructions.
    Replace(usize),
}

/// An edit that ends a finding, and with which the default run of `verify` is no worse.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// Several if the instruction stands in several places, as one in a function does.
    pub sites: Vec<Site>,
    /// What to do at each.
    pub action: Action,
    /// The new instructions in SP3's syntax. A branch comes with where its `LABEL` belongs.
    pub code: Vec<(String, Option<Site>)>,
}

#[derive(Clone)]
pub(in crate::explain) struct Edit {
    pub sites: Vec<Site>,
    pub action: Action,
    pub(super) code: Vec<Line>,
}

/// An instruction that can be put anywhere.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub instruction: Instruction,
    pub target: Option<Site>,
}

impl Line {
    pub fn at(program: &Program, site: Site) -> Option<Line> {
        Some(Line {
            instruction: program.instruction(site)?,
            target: branch_target(program, site),
        })
    }

    /// `None` if the chip lacks the instruction.
    pub fn new(target: Target, mnemonic: &str, operands: &[i64]) -> Option<Line> {
        let arguments = Vec::from_iter(
            operands
                .iter()
                .map(|&it| Argument::from(Value::Integer(it))),
        );
        let request = Request {
            arguments: &arguments,
            ..Request::default()
        };
        Opcode::find(target, mnemonic)?
            .encode(&request)
            .ok()
            .map(Line::from)
    }

    pub fn to(self, target: Site) -> Line {
        Line {
            target: Some(target),
            ..self
        }
    }

    /// Appends it to code that starts at word `start`. `moved` tells where its target now is.
    fn encode(self, code: &mut Vec<u32>, start: usize, moved: impl Fn(Site) -> usize) {
        let next = start + code.len() + 1;
        let branch = self.target.and_then(|target| {
            let distance = moved(target).wrapping_sub(next) as u16;
            self.instruction.with_field(Field::Simm16, distance.into())
        });
        code.extend(branch.unwrap_or(self.instruction).words());
    }
}

impl From<Instruction> for Line {
    fn from(instruction: Instruction) -> Line {
        Line {
            instruction,
            target: None,
        }
    }
}

pub(super) fn branch_target(program: &Program, site: Site) -> Option<Site> {
    match program.ops.get(site.index())?.kind {
        Kind::Branch(branch) => Some(branch.target),
        _ => None,
    }
}

pub(super) fn following(program: &Program, site: Site) -> Site {
    Site(site.0 + program.ops.get(site.index()).map_or(1, |op| op.size_words))
}

impl Edit {
    pub(super) fn new(site: Site, action: Action, code: impl IntoIterator<Item = Line>) -> Edit {
        Edit {
            sites: vec![site],
            action,
            code: code.into_iter().collect(),
        }
    }

    /// The words that go at one of the sites, and what takes their place.
    fn replacement(&self, program: &Program, site: Site) -> (Range<usize>, Vec<Line>) {
        let own = || Line::at(program, site);
        let new = self.code.iter().copied();
        let (count, lines) = match self.action {
            Action::InsertBefore => (1, new.chain(own()).collect()),
            Action::InsertAfter => (1, own().into_iter().chain(new).collect()),
            Action::Replace(count) => (count, new.collect()),
        };
        let end = (0..count).fold(site, |site, _| following(program, site));
        (
            site.index()..end.index().min(program.first_level_words),
            lines,
        )
    }

    /// The words that it replaces, or goes beside.
    pub(super) fn touched(&self, program: &Program) -> Vec<Site> {
        let words = self
            .sites
            .iter()
            .flat_map(|&site| self.replacement(program, site).0);
        words.map(|word| Site(word as u32)).collect()
    }

    /// Makes the edit with no code moved, so that a run can go on from before it: what does not
    /// fit goes to the spare words, with a branch there and one back. `None` if they are too few.
    pub(super) fn detours(&self, program: &Program, jump: Line) -> Option<Vec<(Site, Vec<u32>)>> {
        let spare_start = program.first_level_words;
        let mut spare = Vec::new();
        let mut patches = Vec::new();
        for &site in &self.sites {
            let (old, mut lines) = self.replacement(program, site);
            if lines
                .iter()
                .map(|it| it.instruction.size_words())
                .sum::<usize>()
                > old.len()
            {
                let way_there = jump.to(Site((spare_start + spare.len()) as u32));
                for line in lines.into_iter().chain([jump.to(Site(old.end as u32))]) {
                    line.encode(&mut spare, spare_start, Site::index);
                }
                lines = vec![way_there];
            }
            let mut words = Vec::new();
            for line in lines {
                line.encode(&mut words, old.start, Site::index);
            }
            words.resize(old.len(), NOP);
            patches.push((site, words));
        }
        let fits = spare.len() <= SPARE_WORDS;
        patches.push((Site(spare_start as u32), spare));
        fits.then_some(patches)
    }

    /// Makes the edit as an assembler would.
    pub(super) fn apply(&self, program: &Program) -> Option<Program> {
        let replacements =
            Vec::from_iter(self.sites.iter().map(|&it| self.replacement(program, it)));
        let moved = |site: Site| {
            let earlier = replacements
                .iter()
                .filter(|(old, _)| old.end <= site.index());
            earlier.fold(site.index(), |index, (old, lines)| {
                let sizes = lines.iter().map(|it| it.instruction.size_words());
                (index + sizes.sum::<usize>()).saturating_sub(old.len())
            })
        };
        let mut words = Vec::new();
        let mut site = Site(0);
        while site.index() < program.first_level_words {
            let mut end = following(program, site)
                .index()
                .min(program.first_level_words);
            if let Some((old, lines)) = replacements.iter().find(|it| it.0.start == site.index()) {
                lines
                    .iter()
                    .for_each(|line| line.encode(&mut words, 0, moved));
                end = old.end;
            } else if branch_target(program, site).is_some() {
                Line::at(program, site)?.encode(&mut words, 0, moved);
            } else {
                words.extend(&program.words[site.index()..end]);
            }
            site = Site(end as u32);
        }
        program.with_first_level(&words).ok()
    }

    pub fn suggestion(&self) -> Suggestion {
        let text = |line: &Line| {
            let label = line.target.map(|_| "LABEL");
            (line.instruction.text(Syntax::Sp3, label), line.target)
        };
        Suggestion {
            sites: self.sites.clone(),
            action: self.action,
            code: self.code.iter().map(text).collect(),
        }
    }
}
