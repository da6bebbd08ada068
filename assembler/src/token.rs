//! Tokens, and the lexer that the preprocessor and the parser share.

use std::borrow::Cow;
use std::rc::Rc;

use logos::{FilterResult, Logos};
use rustc_hash::FxHashMap;

use crate::source::{File, Span};

/// The preprocessing tokens of C.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t]+")]
#[rustfmt::skip]
pub(crate) enum Kind {
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")] Identifier,
    #[regex(r"\.?[0-9]([A-Za-z0-9_.]|[eEpP][+-])*")] Number,
    #[token("\"", string)] String,
    #[token("\n")] Newline,
    #[token("//", line_comment)] #[token("/*", block_comment)] UnclosedComment,
    #[token("(")] OpenParen, #[token(")")] CloseParen,
    #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token("{")] OpenBrace, #[token("}")] CloseBrace, #[token("::")] DoubleColon,
    #[token(",")] Comma, #[token(":")] Colon, #[token(";")] Semicolon, #[token("?")] Question,
    #[token(".")] Dot, #[token("...")] Ellipsis, #[token("#")] Hash, #[token("##")] Paste,
    #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Star, #[token("/")] Slash, #[token("%")] Percent,
    #[token("&")] And, #[token("|")] Or, #[token("^")] Xor, #[token("~")] Tilde, #[token("!")] Not,
    #[token("<<")] ShiftLeft, #[token(">>")] ShiftRight, #[token("&&")] AndAnd, #[token("||")] OrOr,
    #[token("<")] Less, #[token("<=")] LessEqual, #[token(">")] Greater, #[token(">=")] GreaterEqual,
    #[token("==")] Equal, #[token("!=")] NotEqual,
    #[token("=")] Assign, #[token("++")] Increment, #[token("--")] Decrement,
    #[regex(r"([-+*/%&|^]|<<|>>)=")] CompoundAssign,
    /// A character that starts no token.
    Other,
    // The parser gives these kinds to names, by their place in the line.
    Var, Function, If, Elsif, Else, For, While, Return, End, Shader, Label,
    Long, Mnemonic, ModifierName, LabelName,
}

type Lexer<'a> = logos::Lexer<'a, Kind>;

fn line_comment(lexer: &mut Lexer<'_>) -> FilterResult<(), ()> {
    let rest = lexer.remainder().as_bytes();
    lexer.bump(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
    FilterResult::Skip
}

fn block_comment(lexer: &mut Lexer<'_>) -> FilterResult<(), ()> {
    let end = memchr::memmem::find(lexer.remainder().as_bytes(), b"*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    if end.is_some() {
        FilterResult::Skip
    } else {
        FilterResult::Emit(())
    }
}

/// As in `cpp`, a string that is not closed takes the rest of its line.
fn string(lexer: &mut Lexer<'_>) -> bool {
    let mut escaped = false;
    for (index, byte) in lexer.remainder().bytes().enumerate() {
        if byte == b'\n' || byte == b'"' && !escaped {
            lexer.bump(index + usize::from(byte == b'"'));
            return byte == b'"';
        }
        escaped = byte == b'\\' && !escaped;
    }
    false
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub follows_space: bool,
    /// It names a macro that was being expanded when it was met, so it is never expanded.
    pub is_painted: bool,
    /// Its text.
    pub name: Name,
    /// Where it is spelled, which may be in a macro's definition.
    pub span: Span,
    /// The macro use that produced it.
    pub expansion: Option<ExpansionId>,
}

/// One more than an index into `Unit::expansions`.
pub(crate) type ExpansionId = std::num::NonZeroU32;

/// Interned text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Name(u32);

#[derive(Debug, Default)]
pub(crate) struct Names {
    texts: Vec<Rc<str>>,
    index: FxHashMap<Rc<str>, Name>,
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.index.get(text) {
            return name;
        }
        let name = Name(self.texts.len() as u32);
        let text = Rc::<str>::from(text);
        self.texts.push(text.clone());
        self.index.insert(text, name);
        name
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.0 as usize]
    }

    /// The text, without borrowing the table.
    pub fn shared(&self, name: Name) -> Rc<str> {
        self.texts[name.0 as usize].clone()
    }
}

/// Splits a file into at most `limit` tokens. Lines with no token leave no `Newline`.
pub(crate) fn lex(file: &File, names: &mut Names, limit: usize) -> Vec<Token> {
    let (text, splices) = join_lines(&file.text);
    let original = |offset: usize| {
        let passed = splices.partition_point(|splice| splice.at <= offset);
        offset
            + passed
                .checked_sub(1)
                .map_or(0, |last| splices[last].removed_so_far)
    };
    let mut tokens: Vec<Token> = Vec::with_capacity(limit.min(text.len() / 8));
    names.index.reserve(tokens.capacity() / 8);
    let mut previous_end = 0;
    for (kind, range) in Kind::lexer(&text).spanned() {
        let kind = kind.unwrap_or(Kind::Other);
        if kind == Kind::Newline && tokens.last().is_none_or(|last| last.kind == Kind::Newline) {
            continue;
        }
        if tokens.len() == limit {
            break;
        }
        let range = match kind {
            Kind::UnclosedComment => range.start..range.start + 2,
            _ => range.start..text.ceil_char_boundary(range.end),
        };
        tokens.push(Token {
            kind,
            follows_space: range.start != previous_end,
            is_painted: false,
            name: names.intern(&text[range.clone()]),
            span: file.span(original(range.start)..original(range.end - 1) + 1),
            expansion: None,
        });
        previous_end = range.end;
    }
    tokens
}

/// The kind of token that `text` is, if it is exactly one.
pub(crate) fn kind_of(text: &str) -> Option<Kind> {
    let mut lexer = Kind::lexer(text);
    let kind = lexer
        .next()?
        .ok()
        .filter(|&kind| kind != Kind::UnclosedComment)?;
    (lexer.span() == (0..text.len())).then_some(kind)
}

struct Splice {
    /// In the joined text.
    at: usize,
    removed_so_far: usize,
}

/// Removes each backslash that ends a line, with that line end. Blanks may stand between them.
fn join_lines(text: &str) -> (Cow<'_, str>, Vec<Splice>) {
    let mut joined = String::new();
    let mut splices = Vec::new();
    let mut copied = 0;
    for backslash in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if let Some(rest) = text[backslash + 1..]
            .trim_start_matches([' ', '\t'])
            .strip_prefix('\n')
        {
            joined += &text[copied..backslash];
            copied = text.len() - rest.len();
            splices.push(Splice {
                at: joined.len(),
                removed_so_far: copied - joined.len(),
            });
        }
    }
    if splices.is_empty() {
        return (Cow::Borrowed(text), splices);
    }
    // A backslash on the last line must not take the end of that line away.
    let rest = &text[copied..];
    if rest.is_empty() {
        splices
            .last_mut()
            .expect("there is a splice")
            .removed_so_far -= 1;
    }
    joined += if rest.is_empty() { "\n" } else { rest };
    (Cow::Owned(joined), splices)
}
