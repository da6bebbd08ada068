//! The parser. The grammar reads one line at a time, and blocks are put together here, so an
//! error in one line never hides those in the next.

mod classify;
mod operator;
pub(crate) mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar,
    "/syntax/grammar.rs"
);

use std::ops::Range;

use lalrpop_util::ParseError;

pub(crate) use classify::classify;
pub(crate) use operator::{Operator, parse_integer};

use crate::diagnostic::Problem;
use crate::limits;
use crate::token::{Kind, Token};
use crate::unit::{Extent, Stopped, Unit};
use tree::*;

/// Parses `unit.tokens`.
pub(crate) fn parse(unit: &mut Unit) -> Result<Program, Stopped> {
    let program = parse_what_is_right(unit)?;
    unit.check().map(|()| program)
}

/// The same, leaving out the lines that have errors.
pub(crate) fn parse_what_is_right(unit: &mut Unit) -> Result<Program, Stopped> {
    let mut parser = Parser {
        unit,
        program: Program::default(),
        open: Vec::new(),
    };
    parser
        .program
        .expressions
        .reserve(parser.unit.tokens.len() / 2);
    let mut start = 0;
    while start < parser.unit.tokens.len() {
        let rest = &parser.unit.tokens[start..];
        let length = rest
            .iter()
            .position(|token| token.kind == Kind::Newline)
            .unwrap_or(rest.len());
        parser.line(start..start + length)?;
        start += length + 1;
    }
    while let Some(block) = parser.open.pop() {
        parser.error(block.extent, "this block has no `end`".into())?;
    }
    Ok(parser.program)
}

struct Parser<'a> {
    unit: &'a mut Unit,
    program: Program,
    /// Innermost last.
    open: Vec<OpenBlock>,
}

struct OpenBlock {
    /// Its first line.
    extent: Extent,
    head: Head,
    body: Block,
}

enum Head {
    Function(Word, Vec<Word>),
    Shader,
    /// The arms so far, and the condition of the present one.
    If(Vec<(Option<ExpressionId>, Block)>, Option<ExpressionId>),
    Loop(Box<LoopHead>),
    /// Its first line had an error, but its `end` must still match.
    Broken,
}

impl Parser<'_> {
    fn line(&mut self, Range { mut start, mut end }: Range<usize>) -> Result<(), Stopped> {
        let Unit { tokens, names, .. } = &*self.unit;
        if start < end
            && tokens[end - 1].kind == Kind::Semicolon
            && names.text(tokens[start].name) != "for"
        {
            end -= 1;
        }
        while start < end {
            if self.property(start..end) {
                break;
            }
            let Unit { tokens, names, .. } = &mut *self.unit;
            if let [dot, name, ..] = &mut tokens[start..end]
                && dot.kind == Kind::Dot
                && names.text(name.name) == "long"
            {
                name.kind = Kind::Long;
                start += 1;
            }
            let length = classify::classify(&mut tokens[start..end], names);
            self.statement(start..start + length)?;
            start += length;
        }
        Ok(())
    }

    /// Takes `asic(...)` and `type(...)`, whose operands are no expressions: `asic(GFX10.1)`.
    fn property(&mut self, range: Range<usize>) -> bool {
        let Unit { tokens, names, .. } = &mut *self.unit;
        let [name, open, inside @ .., close] = &tokens[range.clone()] else {
            return false;
        };
        let is_name = matches!(inside, [first] | [first, Token { kind: Kind::Number, .. }] if first.kind == Kind::Identifier);
        if (open.kind, close.kind) != (Kind::OpenParen, Kind::CloseParen) || !is_name {
            return false;
        }
        match names.text(name.name) {
            "asic" => {
                let text: String = inside.iter().map(|token| names.text(token.name)).collect();
                let kind = StatementKind::Asic(names.intern(&text));
                self.push(Statement {
                    extent: Extent::new(range.start, range.end),
                    kind,
                });
                true
            }
            // The kind of shader does not change its machine code.
            "type" => true,
            _ => false,
        }
    }

    fn statement(&mut self, range: Range<usize>) -> Result<(), Stopped> {
        let extent = Extent::new(range.start, range.end);
        let Unit { tokens, names, .. } = &*self.unit;
        let first = tokens[range.start].kind;
        let input = range.map(|index| Ok((index, tokens[index], index + 1)));
        match grammar::LineParser::new().parse(&mut self.program.expressions, names, input) {
            Ok(line) => self.add(extent, line),
            Err(error) => {
                self.unit.report(self.syntax_error(extent, error))?;
                match first {
                    Kind::Function | Kind::Shader | Kind::If | Kind::For | Kind::While => {
                        self.open(extent, Head::Broken)
                    }
                    Kind::End => {
                        self.open.pop();
                        Ok(())
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    fn add(&mut self, extent: Extent, line: Line) -> Result<(), Stopped> {
        match line {
            Line::Statement(kind) => {
                if let StatementKind::Label { name, index: None } = kind {
                    self.program.label_names.insert(name.name);
                }
                self.push(Statement { extent, kind });
                Ok(())
            }
            Line::Function(name, parameters) => {
                self.check_top_level(extent, "a function")?;
                self.open(extent, Head::Function(name, parameters))
            }
            Line::Shader => {
                self.check_top_level(extent, "a shader")?;
                if std::mem::replace(&mut self.program.has_shader, true) {
                    self.error(extent, "a source can hold only one shader".into())?;
                }
                self.open(extent, Head::Shader)
            }
            Line::If(condition) => self.open(extent, Head::If(Vec::new(), Some(condition))),
            Line::Loop(head) => self.open(extent, Head::Loop(head)),
            Line::Else(next) => match self.open.last_mut() {
                Some(OpenBlock {
                    head: Head::If(arms, present @ Some(_)),
                    body,
                    ..
                }) => {
                    arms.push((std::mem::replace(present, next), std::mem::take(body)));
                    Ok(())
                }
                Some(OpenBlock {
                    head: Head::Broken, ..
                }) => Ok(()),
                Some(OpenBlock {
                    head: Head::If(..), ..
                }) => self.error(extent, "this follows the `else` of its `if`".into()),
                _ => self.error(extent, "this belongs to no `if`".into()),
            },
            Line::End => self.close(extent),
        }
    }

    /// A function may also be defined directly in the shader.
    fn check_top_level(&mut self, extent: Extent, what: &str) -> Result<(), Stopped> {
        match self.open.last() {
            None
            | Some(OpenBlock {
                head: Head::Shader | Head::Broken,
                ..
            }) => Ok(()),
            Some(block) => {
                let problem = self
                    .unit
                    .error_in(extent, format!("{what} cannot start inside another block"));
                self.unit.report(problem.also(
                    self.unit.span(block.extent),
                    "is this block's `end` missing?",
                ))
            }
        }
    }

    fn open(&mut self, extent: Extent, head: Head) -> Result<(), Stopped> {
        if self.open.len() == limits::NESTING {
            let message = format!("blocks nest past the limit of {}", limits::NESTING);
            return Err(self.unit.stop(self.unit.error_in(extent, message)));
        }
        self.open.push(OpenBlock {
            extent,
            head,
            body: Vec::new(),
        });
        Ok(())
    }

    fn close(&mut self, end: Extent) -> Result<(), Stopped> {
        let Some(OpenBlock { extent, head, body }) = self.open.pop() else {
            return self.error(end, "this `end` closes no block".into());
        };
        let kind = match head {
            Head::Function(name, parameters) => {
                return self.define(Function {
                    name,
                    parameters,
                    body,
                });
            }
            Head::Broken => return Ok(()),
            Head::Shader => StatementKind::Shader { body, end },
            Head::Loop(head) => StatementKind::Loop(head, body),
            Head::If(mut arms, condition) => {
                arms.push((condition, body));
                StatementKind::If(arms)
            }
        };
        self.push(Statement { extent, kind });
        Ok(())
    }

    fn define(&mut self, function: Function) -> Result<(), Stopped> {
        let Word { name, extent } = function.name;
        let text = self.unit.names.shared(name);
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(again) = function
            .parameters
            .iter()
            .find(|parameter| !seen.insert(parameter.name))
        {
            self.error(again.extent, "this parameter is named twice".into())?;
        }
        if cwsr_isa::Opcode::is_mnemonic(&text.to_ascii_lowercase()) {
            self.error(
                extent,
                format!("`{text}` is an instruction, so it cannot name a function"),
            )?;
        }
        let Program {
            functions,
            function_names,
            ..
        } = &mut self.program;
        let earlier = function_names.insert(name, functions.len() as u32);
        functions.push(function);
        let Some(earlier) = earlier else {
            return Ok(());
        };
        let problem = self
            .unit
            .error_in(extent, format!("the function `{text}` is defined twice"));
        let earlier = self.unit.span(functions[earlier as usize].name.extent);
        self.unit
            .report(problem.also(earlier, "first defined here"))
    }

    fn push(&mut self, statement: Statement) {
        self.open
            .last_mut()
            .map_or(&mut self.program.body, |block| &mut block.body)
            .push(statement);
    }

    fn error(&mut self, extent: Extent, message: String) -> Result<(), Stopped> {
        self.unit.report(self.unit.error_in(extent, message))
    }

    fn syntax_error(
        &self,
        line: Extent,
        error: ParseError<usize, Token, (usize, String)>,
    ) -> Problem {
        let unexpected = |token: Token| match self.unit.names.text(token.name) {
            text if text.is_ascii() => format!("unexpected `{text}`"),
            text => format!("unexpected character `{}`", text.escape_default()),
        };
        let (index, message) = match error {
            ParseError::User { error } => error,
            ParseError::UnrecognizedToken {
                token: (index, token, _),
                expected,
            } => (index, unexpected(token) + &expectation(&expected)),
            ParseError::ExtraToken {
                token: (index, token, _),
            } => (index, unexpected(token)),
            ParseError::UnrecognizedEof { expected, .. } => (
                line.end as usize - 1,
                format!("the line ends too soon{}", expectation(&expected)),
            ),
            ParseError::InvalidToken { location } => (location, "invalid token".to_owned()),
        };
        self.unit.error_at(self.unit.tokens[index], message)
    }
}

/// Sums up the terminals that the grammar would have taken.
fn expectation(expected: &[String]) -> String {
    let has = |terminal: &str| {
        expected
            .iter()
            .any(|quoted| quoted.trim_matches('"') == terminal)
    };
    let wanted: Vec<String> = if has("mnemonic") {
        vec!["a statement".into()]
    } else if has("number") {
        vec!["a value".into()]
    } else {
        let marks = [")", "]", "}", ",", ";", ":", "="]
            .into_iter()
            .filter(|mark| has(mark));
        let name = (has("name") && !has("modifier")).then(|| "a name".to_owned());
        name.into_iter()
            .chain(marks.map(|mark| format!("`{mark}`")))
            .collect()
    };
    if wanted.is_empty() {
        String::new()
    } else {
        format!("; expected {}", wanted.join(" or "))
    }
}

fn parse_number(text: &str) -> Result<Expression, String> {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    if is_hex || !text.contains(['.', 'e', 'E']) {
        return parse_integer(text).map(Expression::Integer);
    }
    let float = text.strip_suffix(['f', 'F']).unwrap_or(text).parse::<f64>();
    let float = float.ok().filter(|float| float.is_finite());
    float
        .map(Expression::Float)
        .ok_or_else(|| format!("`{text}` is not a valid number"))
}
