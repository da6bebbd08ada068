//! Just enough of C's lexical rules to read arrays and constants out of the driver's files.

use std::ops::Range;

use crate::input::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a number.
    Word,
    /// A whole preprocessor line.
    Directive,
    Comment,
    /// A `/*` and the rest of the file.
    UnclosedComment,
    /// A string, or one character of punctuation.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl Token<'_> {
    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.bytes == text.as_bytes()
    }

    pub fn span(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes.len()
    }

    pub fn text(&self) -> String {
        text::decode(self.bytes)
    }

    /// The value of an integer constant.
    pub fn integer(&self) -> Option<u64> {
        let text = str::from_utf8(self.bytes).ok()?;
        let text = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&text[2..], 16),
            [b'0', ..] => (text, 8),
            _ => (text, 10),
        };
        u64::from_str_radix(digits, radix).ok()
    }
}

/// The tokens of a file, comments included.
pub fn tokens(source: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text::without_mark(source);
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (kind, length) = match rest {
            [] => return None,
            [b'/', b'*', ..] => match block_comment_length(rest) {
                Some(length) => (Kind::Comment, length),
                None => (Kind::UnclosedComment, rest.len()),
            },
            [b'/', b'/', ..] => (Kind::Comment, line_length(rest, false)),
            [b'#', ..] => (Kind::Directive, line_length(rest, true)),
            [b'"' | b'\'', ..] => (Kind::Other, string_length(rest)),
            _ => match rest.iter().take_while(|&&byte| is_word(byte)).count() {
                0 => (Kind::Other, 1),
                length => (Kind::Word, length),
            },
        };
        let offset = source.len() - rest.len();
        let bytes;
        (bytes, rest) = rest.split_at(length);
        Some(Token {
            kind,
            bytes,
            offset,
        })
    })
}

/// The tokens of a file, without its comments.
pub fn code(source: &[u8]) -> impl Iterator<Item = Token<'_>> {
    tokens(source).filter(|token| token.kind != Kind::Comment)
}

/// The name and the body of each `#define`, whatever conditions surround it.
pub fn definitions(
    source: &[u8],
) -> impl Iterator<Item = (Token<'_>, impl Iterator<Item = Token<'_>>)> {
    tokens(source)
        .filter(|token| token.kind == Kind::Directive)
        .filter_map(|directive| {
            let mut parts = code(&directive.bytes[1..]).filter(|token| !token.is("\\"));
            parts.next().filter(|keyword| keyword.is("define"))?;
            Some((parts.next()?, parts))
        })
}

fn is_word(byte: u8) -> bool {
    const IS_WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD[usize::from(byte)]
}

fn block_comment_length(bytes: &[u8]) -> Option<usize> {
    Some(memchr::memmem::find(&bytes[2..], b"*/")? + 4)
}

/// The length of a line that backslashes, and in a directive also block comments, may continue.
fn line_length(bytes: &[u8], directive: bool) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [] | [b'\n' | b'\r', ..] => return length,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', b'\n', ..] => 2,
            [b'/', b'/', ..] if directive => return length,
            rest @ [b'/', b'*', ..] if directive => match block_comment_length(rest) {
                Some(comment) => comment,
                None => return length,
            },
            _ => 1,
        };
    }
}

fn string_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &bytes[length..] {
            [] | [b'\n', ..] => return length,
            [b'\\', _, ..] => 2,
            [quote, ..] if *quote == bytes[0] => return length + 1,
            _ => 1,
        };
    }
}
