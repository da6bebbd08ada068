//! `#define`.

use std::cell::Cell;
use std::rc::Rc;

use super::macros::{Macro, Parameters};
use super::state::{FAMILY, Preprocessor};
use crate::token::{Kind, Token};
use crate::unit::Stopped;

type Fault = (Token, &'static str);

impl Preprocessor<'_, '_> {
    pub(super) fn define(&mut self, directive: Token, rest: &[Token]) -> Result<(), Stopped> {
        let (name, new) = match self.read_definition(directive, rest) {
            Ok(definition) => definition,
            Err((at, message)) => return self.error(at, message.to_owned()),
        };
        let text = self.unit.names.shared(name.name);
        let replaces_default = &*text == FAMILY && std::mem::take(&mut self.family_is_default);
        let new = Rc::new(new);
        match self.macros.insert(name.name, new.clone()) {
            Some(old) if !old.is_same_as(&new) && !replaces_default => {
                let problem = self
                    .unit
                    .error_at(name, format!("the macro `{text}` is redefined"));
                self.unit
                    .report(problem.also(old.span, "the earlier definition").warning())
            }
            _ => Ok(()),
        }
    }

    fn read_definition(
        &mut self,
        directive: Token,
        rest: &[Token],
    ) -> Result<(Token, Macro), Fault> {
        let (name, parameters, body) = match rest {
            [] => return Err((directive, "`#define` needs a macro name")),
            [name, ..]
                if name.kind != Kind::Identifier
                    || self.unit.names.text(name.name) == "defined" =>
            {
                return Err((*name, "this cannot be the name of a macro"));
            }
            [name, open, rest @ ..] if open.kind == Kind::OpenParen && !open.follows_space => {
                let close = rest.iter().position(|token| token.kind == Kind::CloseParen);
                let close = close.ok_or((*open, "this parameter list is never closed"))?;
                (
                    *name,
                    Some(self.read_parameters(*open, &rest[..close])?),
                    &rest[close + 1..],
                )
            }
            [name, body @ ..] => (*name, None, body),
        };
        if let Some(paste) = [body.first(), body.last()]
            .into_iter()
            .flatten()
            .find(|end| end.kind == Kind::Paste)
        {
            return Err((*paste, "`##` needs a token on each side"));
        }
        let definition = Macro {
            span: name.span,
            parameters,
            body: body.to_vec(),
            is_active: Cell::new(false),
        };
        for (index, token) in body.iter().enumerate() {
            let quotes = token.kind == Kind::Hash && definition.parameters.is_some();
            if quotes
                && body
                    .get(index + 1)
                    .and_then(|next| definition.parameter(next))
                    .is_none()
            {
                return Err((*token, "`#` must be followed by a parameter"));
            }
        }
        Ok((name, definition))
    }

    fn read_parameters(&mut self, open: Token, list: &[Token]) -> Result<Parameters, Fault> {
        let mut parameters = Parameters::default();
        if list.is_empty() {
            return Ok(parameters);
        }
        for item in list.split(|token| token.kind == Kind::Comma) {
            let at = item.first().copied().unwrap_or(open);
            if parameters.is_variadic {
                return Err((at, "no parameter can follow `...`"));
            }
            let kinds: Vec<Kind> = item.iter().map(|token| token.kind).collect();
            let name = match kinds[..] {
                [Kind::Identifier] | [Kind::Identifier, Kind::Ellipsis] => at.name,
                [Kind::Ellipsis] => self.unit.names.intern("__VA_ARGS__"),
                _ => return Err((at, "expected the name of a parameter")),
            };
            parameters.is_variadic = kinds.contains(&Kind::Ellipsis);
            if parameters
                .positions
                .insert(name, parameters.positions.len())
                .is_some()
            {
                return Err((at, "this parameter is named twice"));
            }
        }
        Ok(parameters)
    }
}
