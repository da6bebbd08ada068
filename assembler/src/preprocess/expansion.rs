//! Replacing macros, by the rules of C.

use std::rc::Rc;

use super::macros::{Macro, Parameters};
use super::state::Preprocessor;
use crate::limits;
use crate::token::{self, Kind, Token};
use crate::unit::Stopped;

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// In an `#if`, the operand of `defined` is left alone.
    pub is_condition: bool,
    /// How many macro arguments these tokens are inside.
    pub depth: usize,
}

/// The tokens still to be scanned: the results of macros, and then the rest of the text.
struct Input<'a> {
    /// Innermost last. Each holds its tokens in reverse.
    replacements: Vec<(Rc<Macro>, Vec<Token>)>,
    text: &'a [Token],
}

impl Input<'_> {
    fn peek(&mut self) -> Option<Token> {
        while let Some((definition, tokens)) = self.replacements.last() {
            if let Some(&token) = tokens.last() {
                return Some(token);
            }
            definition.is_active.set(false);
            self.replacements.pop();
        }
        self.text.first().copied()
    }

    fn next(&mut self) -> Option<Token> {
        let token = self.peek()?;
        match self.replacements.last_mut() {
            Some((_, tokens)) => drop(tokens.pop()),
            None => self.text = &self.text[1..],
        }
        Some(token)
    }

    fn next_if(&mut self, kind: Kind) -> Option<Token> {
        self.peek()
            .filter(|token| token.kind == kind)
            .and_then(|_| self.next())
    }

    /// Takes the `(` of a call, which may be on the next line.
    fn open_call(&mut self) -> bool {
        self.peek();
        if let ([], [newline, open, ..]) = (&self.replacements[..], self.text)
            && (newline.kind, open.kind) == (Kind::Newline, Kind::OpenParen)
        {
            self.next();
        }
        self.next_if(Kind::OpenParen).is_some()
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn expand(
        &mut self,
        text: &[Token],
        output: &mut Vec<Token>,
        context: Context,
    ) -> Result<(), Stopped> {
        let mut input = Input {
            replacements: Vec::new(),
            text,
        };
        while let Some(mut token) = input.next() {
            let Some(definition) = self.macro_for(&mut token) else {
                output.push(token);
                if context.is_condition && self.unit.names.text(token.name) == "defined" {
                    output.extend(input.next_if(Kind::OpenParen));
                    output.extend(input.next_if(Kind::Identifier));
                }
                continue;
            };
            let arguments = match &definition.parameters {
                None => Vec::new(),
                Some(parameters) if input.open_call() => {
                    match self.arguments(token, &definition, parameters, &mut input)? {
                        Some(arguments) => arguments,
                        None => continue,
                    }
                }
                Some(_) => {
                    output.push(token);
                    continue;
                }
            };
            let mut replacement = self.substitute(token, &definition, &arguments, context)?;
            replacement.reverse();
            definition.is_active.set(true);
            input.replacements.push((definition, replacement));
        }
        Ok(())
    }

    /// The macro that a token calls for. One that is being expanded paints the token instead.
    fn macro_for(&self, token: &mut Token) -> Option<Rc<Macro>> {
        if token.kind != Kind::Identifier || token.is_painted {
            return None;
        }
        let definition = self.macros.get(&token.name)?;
        token.is_painted = definition.is_active.get();
        (!token.is_painted).then(|| definition.clone())
    }

    /// Reads up to the closing parenthesis. `None` after reporting a wrong call.
    fn arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        parameters: &Parameters,
        input: &mut Input<'_>,
    ) -> Result<Option<Vec<Vec<Token>>>, Stopped> {
        let text = self.unit.names.shared(name.name);
        let wanted = parameters.positions.len();
        let (mut arguments, mut current) = (Vec::new(), Vec::new());
        let (mut depth, mut after_newline) = (0usize, false);
        loop {
            let Some(mut token) = input.next() else {
                return self
                    .error(
                        name,
                        format!("the arguments of the macro `{text}` are never closed"),
                    )
                    .map(|()| None);
            };
            self.spend(1, name)?;
            token.follows_space |=
                std::mem::replace(&mut after_newline, token.kind == Kind::Newline);
            let takes_rest = parameters.is_variadic && arguments.len() + 1 == wanted;
            match token.kind {
                Kind::Newline => continue,
                Kind::CloseParen if depth == 0 => break,
                Kind::Comma if depth == 0 && !takes_rest => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                _ => drop(self.macro_for(&mut token)),
            }
            current.push(token);
        }
        if wanted > 0 || !arguments.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        if parameters.is_variadic && arguments.len() + 1 == wanted {
            arguments.push(Vec::new());
        }
        if arguments.len() == wanted {
            return Ok(Some(arguments));
        }
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!(
            "the macro `{text}` takes {wanted} argument{plural}, not {}",
            arguments.len()
        );
        let problem = self
            .unit
            .error_at(name, message)
            .also(definition.span, "its definition");
        self.unit.report(problem).map(|()| None)
    }

    /// The macro's body with its arguments in place, and `#` and `##` carried out.
    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &[Vec<Token>],
        context: Context,
    ) -> Result<Vec<Token>, Stopped> {
        self.spend(definition.body.len() + 1, name)?;
        let expansion = Some(self.unit.add_expansion(name));
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::new();
        // An empty argument beside `##` pastes as nothing, which leaves the other side as it is.
        let (mut pastes, mut left_is_empty) = (false, true);
        let mut body = definition.body.iter().peekable();
        while let Some(written) = body.next() {
            let mut own = [Token {
                expansion,
                ..*written
            }];
            if written.kind == Kind::Paste {
                pastes = true;
                continue;
            }
            let is_raw = pastes || body.peek().is_some_and(|next| next.kind == Kind::Paste);
            let parameter = definition.parameter(written);
            let piece = match parameter {
                Some(position) if is_raw => &arguments[position][..],
                Some(position) => match &mut expanded[position] {
                    Some(tokens) => &tokens[..],
                    slot => {
                        slot.insert(self.expand_argument(name, &arguments[position], context)?)
                    }
                },
                None if written.kind == Kind::Hash && definition.parameters.is_some() => {
                    let position = body.next().and_then(|next| definition.parameter(next));
                    own[0] = self.quote(
                        own[0],
                        &arguments[position.expect("the definition was checked")],
                    )?;
                    &own
                }
                None => &own,
            };
            self.spend(piece.len(), name)?;
            let is_rest = definition
                .parameters
                .as_ref()
                .is_some_and(|all| all.is_variadic)
                && parameter == Some(arguments.len() - 1);
            let start = result.len();
            match (
                result.last_mut().filter(|_| pastes && !left_is_empty),
                piece,
            ) {
                // GNU's `, ## __VA_ARGS__` drops the comma if nothing follows it.
                (Some(left), []) if is_rest && left.kind == Kind::Comma => drop(result.pop()),
                (Some(left), _) if is_rest && left.kind == Kind::Comma => result.extend(piece),
                (Some(left), [right, rest @ ..]) => {
                    *left = self.paste(*left, *right)?;
                    result.extend(rest);
                }
                _ => {
                    result.extend(piece);
                    if let Some(first) = result.get_mut(start) {
                        first.follows_space = written.follows_space;
                    }
                }
            }
            left_is_empty = piece.is_empty() && (left_is_empty || !pastes);
            pastes = false;
        }
        if let Some(first) = result.first_mut() {
            first.follows_space = name.follows_space;
        }
        Ok(result)
    }

    fn expand_argument(
        &mut self,
        name: Token,
        argument: &[Token],
        context: Context,
    ) -> Result<Vec<Token>, Stopped> {
        if context.depth == limits::NESTING {
            return Err(self.stop(
                name,
                format!("macro calls nest past the limit of {}", limits::NESTING),
            ));
        }
        let mut tokens = Vec::new();
        self.expand(
            argument,
            &mut tokens,
            Context {
                depth: context.depth + 1,
                ..context
            },
        )?;
        Ok(tokens)
    }

    fn quote(&mut self, hash: Token, argument: &[Token]) -> Result<Token, Stopped> {
        let text = self.spell(argument);
        self.spend(text.len(), hash)?;
        let text = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let quoted = Token {
            kind: Kind::String,
            name: self.unit.names.intern(&text),
            ..hash
        };
        self.check_length(quoted).map(|()| quoted)
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token, Stopped> {
        let [first, second] = [left, right].map(|token| self.unit.names.shared(token.name));
        self.spend(first.len() + second.len(), left)?;
        let text = format!("{first}{second}");
        let Some(kind) = token::kind_of(&text) else {
            self.error(
                left,
                format!("pasting `{first}` and `{second}` does not give one token"),
            )?;
            return Ok(left);
        };
        let pasted = Token {
            kind,
            name: self.unit.names.intern(&text),
            is_painted: false,
            ..left
        };
        self.check_length(pasted).map(|()| pasted)
    }
}
