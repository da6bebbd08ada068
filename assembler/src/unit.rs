//! What the stages share: the sources, their tokens and the problems found so far.

use std::rc::Rc;
use std::sync::Arc;

use crate::diagnostic::{Diagnostics, Problem, Severity};
use crate::limits;
use crate::observed::Observed;
use crate::source::{Sources, Span};
use crate::token::{ExpansionId, Name, Names, Token};

/// A stage cannot go on. The reason has been reported.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopped;

/// A run of the preprocessor's output, by the indexes of its tokens. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    pub start: u32,
    pub end: u32,
}

impl Extent {
    pub fn new(start: usize, end: usize) -> Extent {
        Extent {
            start: start as u32,
            end: end as u32,
        }
    }
}

/// One use of a macro.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub name: Name,
    /// The use that is written in the text and led to this one, and the macro that it names.
    pub outermost: (Span, Name),
}

/// A branch of a conditional that was taken after a test of a macro that is not defined.
#[derive(Debug)]
pub(crate) struct DefaultBranch {
    /// It ends at `u32::MAX` while the branch is being read.
    pub span: Span,
    /// The macros' names, where the conditions have them.
    pub undefined: Vec<Token>,
}

#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub sources: Sources,
    pub names: Names,
    /// Those of the main file, which are the same for all options.
    pub lexed: Option<Rc<Vec<Token>>>,
    /// The preprocessor's output.
    pub tokens: Vec<Token>,
    pub default_branches: Vec<DefaultBranch>,
    expansions: Vec<Expansion>,
    /// Kept only for an editor.
    pub observed: Option<Observed>,
    pub problems: Vec<Problem>,
    error_count: usize,
}

impl Unit {
    /// A unit for the same source with other options, which takes over the work that they share.
    pub fn successor(&mut self) -> Unit {
        Unit {
            names: std::mem::take(&mut self.names),
            lexed: self.lexed.take(),
            ..Unit::default()
        }
    }

    /// Records a use of the macro that `name` names.
    pub fn add_expansion(&mut self, name: Token) -> ExpansionId {
        let outermost = self
            .expansion(name)
            .map_or((name.span, name.name), |outer| outer.outermost);
        self.expansions.push(Expansion {
            name: name.name,
            outermost,
        });
        ExpansionId::new(self.expansions.len() as u32).expect("one was just added")
    }

    pub fn expansion(&self, token: Token) -> Option<&Expansion> {
        token
            .expansion
            .map(|id| &self.expansions[id.get() as usize - 1])
    }

    /// Where a token is written, or else the macro that produced it.
    pub fn written_at(&self, token: Token) -> Span {
        self.expansion(token)
            .map_or(token.span, |expansion| expansion.outermost.0)
    }

    /// Where tokens are written, as far as that is one run of one file.
    pub fn span(&self, extent: Extent) -> Span {
        let first = self.written_at(self.tokens[extent.start as usize]);
        let last = self.written_at(self.tokens[extent.end as usize - 1]);
        let file = |span: Span| self.sources.place(span.start).file_index;
        if last.end > first.start && file(first) == file(last) {
            Span {
                start: first.start,
                end: last.end,
            }
        } else {
            first
        }
    }

    /// An error at a token. If a macro produced the token, its definition is shown too.
    pub fn error_at(&self, token: Token, message: String) -> Problem {
        let problem = Problem::error(message).at(self.written_at(token));
        match self.expansion(token) {
            Some(expansion) => problem.also(
                token.span,
                format!("from the macro `{}`", self.names.text(expansion.name)),
            ),
            None => problem,
        }
    }

    /// An error at a part of the preprocessor's output.
    pub fn error_in(&self, extent: Extent, message: String) -> Problem {
        self.error_at(self.tokens[extent.start as usize], message)
            .at(self.span(extent))
    }

    /// Records a problem. It stops the stage when there are too many errors.
    pub fn report(&mut self, problem: Problem) -> Result<(), Stopped> {
        if problem.severity == Severity::Warning {
            if self.problems.len() - self.error_count < limits::ERRORS {
                self.problems.push(problem);
            }
            return Ok(());
        }
        if self.error_count >= limits::ERRORS {
            let message = format!("giving up at the limit of {} errors", limits::ERRORS);
            return Err(self.stop(Problem::error(message)));
        }
        self.stop(problem);
        Ok(())
    }

    /// Records an error that the stage cannot go on from.
    pub fn stop(&mut self, problem: Problem) -> Stopped {
        self.error_count += 1;
        let notes = self.undefined_macros(&problem);
        self.problems
            .push(notes.into_iter().fold(problem, Problem::note));
        Stopped
    }

    /// A note for each undefined macro that selected the code at fault, or a call of it.
    fn undefined_macros(&self, problem: &Problem) -> Vec<String> {
        const MOST_NOTES: usize = 4;
        let holds_problem = |branch: &&DefaultBranch| {
            let mut spans = problem.spans();
            spans.any(|span| (branch.span.start..branch.span.end).contains(&span.start))
        };
        let branches = self.default_branches.iter().rev().filter(holds_problem);
        let mut named: Vec<Token> = Vec::new();
        for &token in branches.flat_map(|branch| &branch.undefined) {
            if named.len() < MOST_NOTES && named.iter().all(|other| other.name != token.name) {
                named.push(token);
            }
        }
        let note = |token: Token| {
            let name = self.names.text(token.name);
            let place = self.sources.place(self.written_at(token).start);
            format!(
                "this code is selected because `{name}` is not defined at {}:{}; \
                 if the build defines it, pass `-D {name}=VALUE`",
                place.file.name,
                place.line_index + 1
            )
        };
        named.into_iter().map(note).collect()
    }

    /// Fails if any error has been reported.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.error_count == 0 {
            Ok(())
        } else {
            Err(Stopped)
        }
    }

    pub fn into_diagnostics(self) -> Diagnostics {
        Diagnostics::new(Arc::new(self.sources), self.problems)
    }
}
