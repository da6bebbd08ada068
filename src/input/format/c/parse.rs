//! From lexemes, with their macros expanded, to statements.

use super::lexeme::{Lexeme, Place, Unreadable};
use super::syntax::{Case, Expression, Form, Statement, Variable};
use super::value::arithmetic;
use crate::input::text;

/// Bounds the stack. A link of `else if` or of `||` counts as a level.
const MAX_DEPTH: usize = 128;

/// The loosest first.
#[rustfmt::skip]
const BINARY_OPERATORS: [&[&str]; 10] = [
    &["||"], &["&&"], &["|"], &["^"], &["&"], &["==", "!="], &["<", ">", "<=", ">="], &["<<", ">>"],
    &["+", "-"], &["*", "/", "%"],
];

/// The words that begin a type, with its size in bytes if the word tells.
#[rustfmt::skip]
const TYPES: [(&str, Option<u32>); 23] = [
    ("u8", Some(1)), ("uint8_t", Some(1)), ("char", Some(1)), ("u16", Some(2)), ("uint16_t", Some(2)),
    ("short", Some(2)), ("u32", Some(4)), ("uint32_t", Some(4)), ("__u32", Some(4)), ("int", Some(4)),
    ("s32", Some(4)), ("u64", Some(8)), ("uint64_t", Some(8)), ("size_t", Some(8)), ("long", Some(8)),
    ("bool", None), ("unsigned", None), ("signed", None), ("const", None), ("void", None),
    ("struct", None), ("union", None), ("enum", None),
];

type Parsed<T> = Result<T, Unreadable>;

fn is_type(word: &str) -> bool {
    TYPES.iter().any(|row| row.0 == word)
}

fn size_bytes(words: &[Lexeme]) -> Option<u32> {
    if words.iter().any(|word| word.text == "*") {
        return Some(8);
    }
    let size = |word: &Lexeme| TYPES.iter().find(|row| row.0 == word.text)?.1;
    words.iter().find_map(size)
}

/// The bits of a number that the type with these words keeps.
pub fn mask_of(words: &[Lexeme]) -> u32 {
    match size_bytes(words) {
        Some(bytes @ ..4) => (1 << (8 * bytes)) - 1,
        _ => u32::MAX,
    }
}

pub struct Parser<'l, 'a> {
    rest: &'l [Lexeme<'a>],
    /// Of the last lexeme that was taken.
    place: Place,
    /// That of the statement being read.
    condition: Option<Place>,
    depth: usize,
}

impl<'l, 'a> Parser<'l, 'a> {
    pub fn new(lexemes: &'l [Lexeme<'a>]) -> Self {
        let first = lexemes.first();
        Parser {
            rest: lexemes,
            place: first.map(|it| it.place).unwrap_or_default(),
            condition: first.and_then(|it| it.condition),
            depth: 0,
        }
    }

    /// An expression that all the lexemes make up.
    pub fn whole_expression(mut self) -> Parsed<Expression<'a>> {
        let expression = self.expression()?;
        match self.rest {
            [] => Ok(expression),
            _ => Err(self.unexpected()),
        }
    }

    pub fn statement(&mut self) -> Parsed<Statement<'a>> {
        let own = self.rest.first().and_then(|first| first.condition);
        let outer = std::mem::replace(&mut self.condition, own);
        let statement = self.nested(Self::bare_statement)?;
        self.condition = outer;
        Ok(match own.filter(|_| own != outer) {
            Some(condition) => Statement::Configured {
                condition,
                statement: Box::new(statement),
            },
            None => statement,
        })
    }

    fn bare_statement(&mut self) -> Parsed<Statement<'a>> {
        if self.take("{") {
            let mut statements = Vec::new();
            while !self.take("}") {
                statements.push(self.statement()?);
            }
            return Ok(Statement::Block(statements));
        }
        if self.take("if") {
            return Ok(Statement::If {
                condition: self.bracketed()?,
                then: Box::new(self.statement()?),
                otherwise: match self.take("else") {
                    true => Some(Box::new(self.statement()?)),
                    false => None,
                },
            });
        }
        if self.take("switch") {
            return self.switch();
        }
        let statement = match self.peek(0) {
            _ if self.take("do") => self.once()?,
            ";" => Statement::Block(Vec::new()),
            "for" | "while" | "goto" | "continue" | "static" | "case" | "default" => {
                return Err(self.unexpected());
            }
            _ if self.take("break") => Statement::Break,
            _ if self.take("return") => match self.peek(0) {
                ";" => Statement::Return(None),
                _ => Statement::Return(Some(self.expression()?)),
            },
            word if is_type(word) || self.starts_with_two_names() => self.declaration()?,
            _ => Statement::Expression(self.expression()?),
        };
        self.expect(";")?;
        Ok(statement)
    }

    /// The `do { ... } while (0)` of a macro, which is a `switch` with nothing but a default.
    fn once(&mut self) -> Parsed<Statement<'a>> {
        let body = vec![self.statement()?];
        self.expect("while")?;
        let subject = self.bracketed()?;
        if !matches!(subject.form, Form::Number(0)) {
            return Err(Unreadable::new(
                subject.place,
                "cwsr does not follow a loop",
            ));
        }
        Ok(Statement::Switch {
            subject,
            cases: Vec::new(),
            default: Some(0),
            body,
        })
    }

    fn starts_with_two_names(&self) -> bool {
        matches!(self.rest, [first, second, ..] if first.is_name() && second.is_name())
    }

    fn switch(&mut self) -> Parsed<Statement<'a>> {
        let subject = self.bracketed()?;
        self.expect("{")?;
        let mut cases = Vec::new();
        let mut default = None;
        let mut body = Vec::new();
        while !self.take("}") {
            if self.take("case") {
                // A label under `#ifdef` is taken to be there.
                let own = self.rest.first().and_then(|first| first.condition);
                let outer = std::mem::replace(&mut self.condition, own);
                cases.push(Case {
                    first: self.binary(0)?,
                    last: self.take("...").then(|| self.binary(0)).transpose()?,
                    start: body.len(),
                });
                self.condition = outer;
                self.expect(":")?;
            } else if self.take("default") {
                default = Some(body.len());
                self.expect(":")?;
            } else {
                body.push(self.statement()?);
            }
        }
        Ok(Statement::Switch {
            subject,
            cases,
            default,
            body,
        })
    }

    fn declaration(&mut self) -> Parsed<Statement<'a>> {
        let mut variables = Vec::new();
        let mut mask = None;
        loop {
            let [words @ .., name] = self.type_words() else {
                return Err(self.unexpected());
            };
            let variable = Variable {
                name: name.text,
                mask: *mask.get_or_insert(mask_of(words)),
            };
            let value = self.take("=").then(|| self.expression()).transpose()?;
            variables.push((variable, value));
            if !self.take(",") {
                return Ok(Statement::Declaration(variables));
            }
        }
    }

    fn type_words(&mut self) -> &'l [Lexeme<'a>] {
        let is_part = |lexeme: &&Lexeme| lexeme.is_name() || lexeme.text == "*";
        let words;
        (words, self.rest) = self
            .rest
            .split_at(self.rest.iter().take_while(is_part).count());
        words
    }

    fn bracketed(&mut self) -> Parsed<Expression<'a>> {
        self.expect("(")?;
        let expression = self.expression()?;
        self.expect(")")?;
        Ok(expression)
    }

    fn expression(&mut self) -> Parsed<Expression<'a>> {
        let left = self.binary(0)?;
        let place = left.place;
        let left = Box::new(left);
        let form = if self.take("?") {
            let then = self.nested(Self::expression)?;
            self.expect(":")?;
            let otherwise = self.nested(Self::expression)?;
            Form::Choice(left, Box::new(then), Box::new(otherwise))
        } else if let Some(operator) = self.peek(0).strip_suffix('=') {
            self.next()?;
            Form::Assignment(operator, left, Box::new(self.nested(Self::expression)?))
        } else {
            return Ok(*left);
        };
        Ok(Expression { place, form })
    }

    fn binary(&mut self, loosest: usize) -> Parsed<Expression<'a>> {
        let depth = self.depth;
        let mut left = self.nested(Self::unary)?;
        loop {
            let operator = self.peek(0);
            let level = BINARY_OPERATORS
                .iter()
                .position(|level| level.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest) else {
                self.depth = depth;
                return Ok(left);
            };
            self.next()?;
            self.depth += 1;
            let right = self.binary(level + 1)?;
            left = Expression {
                place: left.place,
                form: folded(&left, operator, &right)
                    .unwrap_or_else(|| Form::Binary(operator, Box::new(left), Box::new(right))),
            };
        }
    }

    fn unary(&mut self) -> Parsed<Expression<'a>> {
        let first = self.next()?;
        let form = match first.text {
            "!" | "~" | "-" | "+" | "&" | "*" => {
                Form::Unary(first.text, Box::new(self.nested(Self::unary)?))
            }
            "sizeof" if self.peek(0) == "(" && is_type(self.peek(1)) => {
                self.next()?;
                let size = size_bytes(self.type_words());
                self.expect(")")?;
                size.map_or(Form::Opaque, Form::Number)
            }
            "sizeof" => Form::SizeOf(Box::new(self.nested(Self::unary)?)),
            "(" if is_type(self.peek(0)) => {
                let mask = mask_of(self.type_words());
                self.expect(")")?;
                Form::Cast(mask, Box::new(self.nested(Self::unary)?))
            }
            _ => return self.postfix(first),
        };
        Ok(Expression {
            place: first.place,
            form,
        })
    }

    fn postfix(&mut self, first: Lexeme<'a>) -> Parsed<Expression<'a>> {
        let place = first.place;
        let mut form = match first.text {
            "(" => {
                let inner = self.expression()?;
                self.expect(")")?;
                inner.form
            }
            name if first.is_name() && self.take("(") => Form::Call(name, self.arguments()?),
            name if first.is_name() => Form::Name(name),
            text if text.starts_with('"') => {
                while self.peek(0).starts_with('"') {
                    self.next()?;
                }
                Form::Opaque
            }
            _ => match first.integer() {
                Some(number) => u32::try_from(number).map_or(Form::Opaque, Form::Number),
                None => return Err(cannot_follow(&first)),
            },
        };
        loop {
            if self.take(".") || self.take("->") {
                form = Form::Field(self.next()?.text);
            } else if self.take("[") {
                self.depth += 1;
                let index = self.expression()?;
                self.expect("]")?;
                form = Form::Index(Box::new(Expression { place, form }), Box::new(index));
            } else {
                return Ok(Expression { place, form });
            }
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Expression<'a>>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    fn nested<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        if depth >= MAX_DEPTH {
            let cause = format!("the code is nested beyond the limit of {MAX_DEPTH} levels");
            return Err(Unreadable::new(self.place, cause));
        }
        self.depth += 1;
        let read = read(self);
        self.depth = depth;
        read
    }

    fn peek(&self, ahead: usize) -> &'a str {
        self.rest.get(ahead).map_or("", |lexeme| lexeme.text)
    }

    /// Takes a lexeme of an expression.
    fn next(&mut self) -> Parsed<Lexeme<'a>> {
        let (&first, rest) = self.rest.split_first().ok_or_else(|| self.unexpected())?;
        if first.condition != self.condition {
            return Err(Unreadable::new(
                first.place,
                "an `#if` cuts through an expression",
            ));
        }
        self.rest = rest;
        self.place = first.place;
        Ok(first)
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.rest.split_first().filter(|it| it.0.text == text);
        if let Some((first, rest)) = found {
            self.rest = rest;
            self.place = first.place;
        }
        found.is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.take(text) {
            true => Ok(()),
            false => Err(self.unexpected()),
        }
    }

    fn unexpected(&self) -> Unreadable {
        match self.rest.first() {
            Some(lexeme) => cannot_follow(lexeme),
            None => Unreadable::new(self.place, "the code breaks off"),
        }
    }
}

fn cannot_follow(lexeme: &Lexeme) -> Unreadable {
    let cause = format!("cwsr does not follow `{}` here", text::excerpt(lexeme.text));
    Unreadable::new(lexeme.place, cause)
}

/// The driver has hundreds of versions as `case` labels, and each is run for every chip.
fn folded<'a>(left: &Expression, operator: &str, right: &Expression) -> Option<Form<'a>> {
    match (&left.form, &right.form) {
        (&Form::Number(left), &Form::Number(right)) => {
            arithmetic(left, operator, right).map(Form::Number)
        }
        _ => None,
    }
}
