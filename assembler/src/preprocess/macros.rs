//! A macro as it was defined.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::source::Span;
use crate::token::{Name, Token};

#[derive(Debug)]
pub(super) struct Macro {
    /// Of its name in the definition.
    pub span: Span,
    /// `None` for an object-like macro.
    pub parameters: Option<Parameters>,
    pub body: Vec<Token>,
    /// Its expansion is being rescanned, so its name stands for itself.
    pub is_active: Cell<bool>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Parameters {
    pub positions: FxHashMap<Name, usize>,
    /// The last one takes all the remaining arguments.
    pub is_variadic: bool,
}

impl Macro {
    /// The position of the parameter that a token of the body names.
    pub fn parameter(&self, token: &Token) -> Option<usize> {
        self.parameters
            .as_ref()?
            .positions
            .get(&token.name)
            .copied()
    }

    pub fn is_same_as(&self, other: &Macro) -> bool {
        let name = |token: &Token| token.name;
        self.parameters == other.parameters
            && self.body.iter().map(name).eq(other.body.iter().map(name))
    }
}
