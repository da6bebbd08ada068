//! The tokens of C that a compiler may see, with whole operators and the `#if` around each.

use crate::input::format::c_tokens::{self, Kind};
use crate::input::format::conditions::Conditions;

#[rustfmt::skip]
const LONG_OPERATORS: [&str; 22] = [
    "<<=", ">>=", "...", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=", "++", "--",
];

/// A byte of one of a unit's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The index of the file.
    pub file: usize,
    pub offset: usize,
}

/// Code that cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub place: Place,
    pub cause: String,
}

impl Unreadable {
    pub(super) fn new(place: Place, cause: impl Into<String>) -> Unreadable {
        Unreadable {
            place,
            cause: cause.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub place: Place,
    /// The last directive before it, if the kernel's configuration decides whether it is compiled.
    pub condition: Option<Place>,
}

impl Lexeme<'_> {
    pub fn is_name(&self) -> bool {
        self.kind == Kind::Word && !self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn integer(&self) -> Option<u64> {
        let token = c_tokens::tokens(self.text.as_bytes()).next()?;
        token.integer()
    }
}

/// A directive is one lexeme.
pub fn lexemes(source: &[u8], file: usize) -> impl Iterator<Item = Lexeme<'_>> {
    let mut conditions = Conditions::default();
    let mut last_directive = Place::default();
    let mut end = 0;
    c_tokens::code(source).filter_map(move |token| {
        let is_blank = token.is("\\") || token.kind == Kind::UnclosedComment;
        if !conditions.admit(token) || token.offset < end || is_blank {
            return None;
        }
        let place = Place {
            file,
            offset: token.offset,
        };
        if token.kind == Kind::Directive {
            last_directive = place;
        }
        let rest = &source[token.offset..];
        let operator = long_operator(rest);
        end = token.offset + operator.map_or(token.bytes.len(), str::len);
        // Only a string or a comment can hold other bytes, and neither is looked into.
        let valid = token.bytes.utf8_chunks().next().map(|chunk| chunk.valid());
        Some(Lexeme {
            text: operator.or(valid).unwrap_or_default(),
            kind: token.kind,
            place,
            condition: conditions.undecided().map(|_| last_directive),
        })
    })
}

fn long_operator(rest: &[u8]) -> Option<&'static str> {
    // Each has one of these second, which spares most tokens the search.
    rest.get(1).filter(|second| b"<>.=&|+-".contains(second))?;
    let mut operators = LONG_OPERATORS.into_iter();
    operators.find(|it| it.as_bytes()[0] == rest[0] && rest.starts_with(it.as_bytes()))
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(lexemes: &[Lexeme], open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, lexeme) in lexemes.iter().enumerate().skip(open) {
        match lexeme.text {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" if depth <= 1 => return Some(index),
            ")" | "}" | "]" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Cuts a list at the commas that are in no brackets.
pub fn split_list<'l, 'a>(list: &'l [Lexeme<'a>]) -> Vec<&'l [Lexeme<'a>]> {
    if list.is_empty() {
        return Vec::new();
    }
    let mut depth = 0;
    let items = list.split(|lexeme| {
        match lexeme.text {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth -= 1,
            _ => {}
        }
        depth == 0 && lexeme.text == ","
    });
    items.collect()
}
