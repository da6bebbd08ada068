//! The C preprocessor. Every token keeps the place that it was written in.

mod condition;
mod definition;
mod expansion;
mod macros;
mod state;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Problem;
use crate::source::Span;
use crate::suggest::did_you_mean;
use crate::token::{self, Kind, Name, Token};
use crate::unit::{DefaultBranch, Stopped, Unit};
use crate::{Include, Includer, Options, limits, source};
use state::{FAMILY, Preprocessor};

const DIRECTIVES: [&str; 14] = [
    "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif", "define", "undef",
    "include", "error", "warning", "pragma",
];

/// Fills `unit.tokens` from the main file.
pub(crate) fn run(
    unit: &mut Unit,
    name: &str,
    bytes: &[u8],
    options: &Options,
    include: &mut Includer<'_>,
) -> Result<(), Stopped> {
    let mut preprocessor = Preprocessor {
        unit,
        include,
        macros: FxHashMap::default(),
        files: FxHashMap::default(),
        once_only: FxHashSet::default(),
        tokens_left: limits::TOKENS,
        bytes_left: limits::SOURCE_BYTES,
        includes_left: limits::INCLUDES,
        family_is_default: false,
        has_warned_of_family: false,
    };
    let main = preprocessor.load(name, bytes, None)?;
    preprocessor.define_options(options)?;
    preprocessor.file(main, 0)?;
    unit.check()
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    opening: Token,
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_else: bool,
    /// The undefined macros that its conditions have tested.
    undefined: Vec<Token>,
    /// The index of its active branch in `Unit::default_branches`.
    default_branch: Option<usize>,
}

impl Preprocessor<'_, '_> {
    /// Reads a file into the sources, and gives its index.
    fn load(
        &mut self,
        name: &str,
        bytes: &[u8],
        directive: Option<Token>,
    ) -> Result<usize, Stopped> {
        let fail = |unit: &mut Unit, message: String| {
            let problem = match directive {
                Some(token) => unit.error_at(token, message),
                None => Problem::error(message),
            };
            unit.stop(problem)
        };
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(|| {
            let limit = limits::SOURCE_BYTES >> 20;
            fail(
                self.unit,
                format!("`{name}` takes the source past the limit of {limit} MiB"),
            )
        })?;
        if let Some(&index) = self.files.get(name) {
            return Ok(index);
        }
        let text =
            source::decode(bytes).map_err(|what| fail(self.unit, format!("`{name}` {what}")))?;
        let index = self.unit.sources.add(name, text, false);
        self.files.insert(name.to_owned(), index);
        if let Some(span) = self.unit.sources.files[index].conflict_marker() {
            let problem = Problem::error("the file has merge-conflict markers".into()).at(span);
            return Err(self
                .unit
                .stop(problem.note("resolve the conflict first".to_owned())));
        }
        Ok(index)
    }

    fn define_options(&mut self, options: &Options) -> Result<(), Stopped> {
        if let Some(family) = options.target.asic_family() {
            self.define_option("<target>", &format!("{FAMILY}={family}"))?;
            self.family_is_default = true;
        }
        options
            .definitions
            .iter()
            .try_for_each(|text| self.define_option("<command line>", text))
    }

    fn define_option(&mut self, origin: &str, definition: &str) -> Result<(), Stopped> {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let is_plain = |c: char| !c.is_control() || c == '\t';
        let bare_name = name.split('(').next().unwrap_or_default();
        if token::kind_of(bare_name) != Some(Kind::Identifier) || !definition.chars().all(is_plain)
        {
            let message = format!("the definition {definition:?} is not NAME or NAME=VALUE");
            return self.unit.report(Problem::error(message));
        }
        let index = self
            .unit
            .sources
            .add(origin, format!("#define {name} {value}\n"), true);
        self.file(index, 0)
    }

    fn file(&mut self, index: usize, depth: usize) -> Result<(), Stopped> {
        let tokens = self.lex(index)?;
        self.unit.tokens.reserve(tokens.len());
        let mut conditionals: Vec<Conditional> = Vec::new();
        // Lines of text are expanded together, because a macro's arguments may span lines.
        let mut text_start = 0;
        let mut line_start = 0;
        for line in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
            if line[0].kind == Kind::Hash {
                if conditionals
                    .last()
                    .is_none_or(|innermost| innermost.is_active)
                {
                    self.text(&tokens[text_start..line_start])?;
                }
                text_start = line_start + line.len();
                if let [_, name, rest @ .., _newline] = line {
                    self.directive(*name, rest, &mut conditionals, index, depth)?;
                    if let Some(observed) = &mut self.unit.observed {
                        let is_active = conditionals.last().is_none_or(|it| it.is_active);
                        observed.add_branch(name.span.start, is_active);
                    }
                }
            }
            line_start += line.len();
        }
        if let Some(open) = conditionals.last() {
            return self.error(open.opening, "this conditional has no `#endif`".into());
        }
        self.text(&tokens[text_start..])
    }

    fn lex(&mut self, index: usize) -> Result<Rc<Vec<Token>>, Stopped> {
        let Unit {
            sources,
            names,
            lexed,
            ..
        } = &mut *self.unit;
        let mut lex = |limit| Rc::new(token::lex(&sources.files[index], names, limit + 1));
        let tokens = match index {
            0 => lexed.get_or_insert_with(|| lex(limits::TOKENS)).clone(),
            _ => lex(self.tokens_left),
        };
        if let Some(&last) = tokens.last() {
            self.spend(tokens.len(), last)?;
            if last.kind == Kind::UnclosedComment {
                return Err(self.stop(last, "this comment is never closed".into()));
            }
        }
        let shortest_limit = limits::NAME_LENGTH.min(limits::STRING_LENGTH);
        for &token in tokens.iter() {
            if (token.span.end - token.span.start) as usize > shortest_limit {
                self.check_length(token)?;
            }
        }
        Ok(tokens)
    }

    fn check_length(&mut self, token: Token) -> Result<(), Stopped> {
        let (what, limit) = match token.kind {
            Kind::Identifier | Kind::Number => ("name or number", limits::NAME_LENGTH),
            _ => ("string", limits::STRING_LENGTH),
        };
        if self.unit.names.text(token.name).len() > limit {
            return Err(self.stop(
                token,
                format!("this {what} passes the limit of {limit} characters"),
            ));
        }
        Ok(())
    }

    fn text(&mut self, tokens: &[Token]) -> Result<(), Stopped> {
        let mut output = std::mem::take(&mut self.unit.tokens);
        self.expand(tokens, &mut output, expansion::Context::default())?;
        self.unit.tokens = output;
        Ok(())
    }

    fn directive(
        &mut self,
        name: Token,
        rest: &[Token],
        conditionals: &mut Vec<Conditional>,
        file: usize,
        depth: usize,
    ) -> Result<(), Stopped> {
        let is_active = conditionals
            .last()
            .is_none_or(|innermost| innermost.is_active);
        let text = self.unit.names.shared(name.name);
        match &*text {
            "if" | "ifdef" | "ifndef" => {
                let mut undefined = Vec::new();
                let holds = is_active && self.test(name, &text, rest, &mut undefined)?;
                let mut open = Conditional {
                    opening: name,
                    is_active: holds,
                    is_settled: holds || !is_active,
                    has_else: false,
                    undefined,
                    default_branch: None,
                };
                self.start_branch(&mut open, name);
                conditionals.push(open);
                Ok(())
            }
            "elif" | "elifdef" | "elifndef" | "else" => match conditionals.last_mut() {
                None => self.error(name, format!("`#{text}` without `#if`")),
                Some(open) if open.has_else => self.error(name, format!("`#{text}` after `#else`")),
                Some(open) => {
                    self.end_branch(open, name);
                    open.has_else = &*text == "else";
                    open.is_active = !open.is_settled
                        && (open.has_else
                            || self.test(name, &text[2..], rest, &mut open.undefined)?);
                    open.is_settled |= open.is_active;
                    self.start_branch(open, name);
                    self.expect_end(&text, if open.has_else { rest } else { &[] })
                }
            },
            "endif" => match conditionals.pop() {
                None => self.error(name, "`#endif` without `#if`".into()),
                Some(mut open) => {
                    self.end_branch(&mut open, name);
                    self.expect_end(&text, rest)
                }
            },
            _ if !is_active => Ok(()),
            "define" => self.define(name, rest),
            "undef" => {
                if let Some(undefined) = self.sole_name(name, rest)? {
                    self.macros.remove(&undefined);
                }
                Ok(())
            }
            "include" => self.include(name, rest, file, depth),
            "error" | "warning" => {
                let message = format!("#{text} {}", self.spell(rest));
                let problem = self.unit.error_at(name, message.trim_end().to_owned());
                self.unit.report(if &*text == "error" {
                    problem
                } else {
                    problem.warning()
                })
            }
            "pragma" if self.spell(rest) == "once" => {
                self.once_only.insert(file);
                Ok(())
            }
            // The line markers that `cpp` leaves without `-P` change no token.
            "pragma" | "line" => Ok(()),
            _ if name.kind == Kind::Number => Ok(()),
            _ => {
                let problem = self
                    .unit
                    .error_at(name, format!("unknown directive `#{text}`"));
                self.unit
                    .report(problem.note(did_you_mean(&text, DIRECTIVES)))
            }
        }
    }

    fn start_branch(&mut self, open: &mut Conditional, directive: Token) {
        if open.is_active && !open.undefined.is_empty() {
            open.default_branch = Some(self.unit.default_branches.len());
            self.unit.default_branches.push(DefaultBranch {
                span: Span {
                    start: directive.span.end,
                    end: u32::MAX,
                },
                undefined: std::mem::take(&mut open.undefined),
            });
        }
    }

    fn end_branch(&mut self, open: &mut Conditional, directive: Token) {
        if let Some(index) = open.default_branch.take() {
            let branch = &mut self.unit.default_branches[index];
            branch.span.end = directive.span.start;
            // A branch that defines the macro is a guard or a default, and means to be taken.
            branch
                .undefined
                .retain(|token| !self.macros.contains_key(&token.name));
        }
    }

    /// Evaluates the condition of an `#if`, `#ifdef` or `#ifndef`, as `form` says. The names in it
    /// that are no macros go to `undefined`.
    fn test(
        &mut self,
        directive: Token,
        form: &str,
        rest: &[Token],
        undefined: &mut Vec<Token>,
    ) -> Result<bool, Stopped> {
        if form == "if" {
            return self.condition(directive, rest, undefined);
        }
        let Some(name) = self.sole_name(directive, rest)? else {
            return Ok(false);
        };
        let is_defined = self.macros.contains_key(&name);
        if !is_defined {
            undefined.push(rest[0]);
        }
        Ok(is_defined == (form == "ifdef"))
    }

    fn sole_name(&mut self, directive: Token, rest: &[Token]) -> Result<Option<Name>, Stopped> {
        let text = self.unit.names.shared(directive.name);
        match rest {
            [name, extra @ ..] if name.kind == Kind::Identifier => {
                self.expect_end(&text, extra).map(|()| Some(name.name))
            }
            _ => self
                .error(directive, format!("`#{text}` needs a macro name"))
                .map(|()| None),
        }
    }

    fn expect_end(&mut self, directive: &str, extra: &[Token]) -> Result<(), Stopped> {
        let Some(&first) = extra.first() else {
            return Ok(());
        };
        let problem = self.unit.error_at(
            first,
            format!("`#{directive}` ignores the rest of its line"),
        );
        self.unit.report(problem.warning())
    }

    fn include(
        &mut self,
        directive: Token,
        rest: &[Token],
        from: usize,
        depth: usize,
    ) -> Result<(), Stopped> {
        let mut operand = Vec::new();
        if rest
            .first()
            .is_some_and(|first| first.kind == Kind::Identifier)
        {
            self.expand(rest, &mut operand, expansion::Context::default())?;
        } else {
            operand.extend(rest);
        }
        let path = match &operand[..] {
            [string] if string.kind == Kind::String => {
                self.spell(&operand).trim_matches('"').to_owned()
            }
            [open, path @ .., close] if (open.kind, close.kind) == (Kind::Less, Kind::Greater) => {
                self.spell(path)
            }
            _ => return Err(self.stop(directive, "`#include` needs a file name in quotes".into())),
        };
        let at = operand[0];
        if depth == limits::INCLUDE_DEPTH {
            let message =
                format!("includes nest past the limit of {depth}; does `{path}` include itself?");
            return Err(self.stop(at, message));
        }
        self.includes_left = self.includes_left.checked_sub(1).ok_or_else(|| {
            self.stop(
                at,
                format!(
                    "the source passes the limit of {} includes",
                    limits::INCLUDES
                ),
            )
        })?;
        let request = Include {
            path: &path,
            from: &self.unit.sources.files[from].name,
        };
        let file = (self.include)(request)
            .map_err(|reason| self.stop(at, format!("cannot include `{path}`: {reason}")))?;
        let index = self.load(&file.name, &file.bytes, Some(at))?;
        drop(file);
        if self.once_only.contains(&index) {
            Ok(())
        } else {
            self.file(index, depth + 1)
        }
    }

    /// Tokens as text, with a blank wherever the source has any. It is cut off past the size of
    /// the largest source, as macros can repeat a long string without end.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if text.len() > limits::SOURCE_BYTES {
                break;
            }
            if token.follows_space && !text.is_empty() {
                text.push(' ');
            }
            text += self.unit.names.text(token.name);
        }
        text
    }
}
