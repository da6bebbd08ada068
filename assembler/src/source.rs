//! Source files: from bytes to text, and from positions to lines.

use std::ops::Range;

/// Bytes of the source. Every file has its own part of one range of positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Debug)]
pub(crate) struct File {
    pub name: String,
    /// With `\n` for every line end, and no control characters but that and tab.
    pub text: String,
    /// The position of its first byte.
    pub base: u32,
    /// Whether it holds `-D` definitions and is no real file.
    pub is_command_line: bool,
    line_starts: Vec<u32>,
}

impl File {
    /// The index of the line that holds a byte of this file.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts
            .partition_point(|&start| start as usize <= offset)
            - 1
    }

    /// The bytes of a line, with its line end.
    pub fn line_range(&self, index: usize) -> Option<Range<usize>> {
        let end = self
            .line_starts
            .get(index + 1)
            .map_or(self.text.len(), |&end| end as usize);
        Some(*self.line_starts.get(index)? as usize..end)
    }

    pub fn line_text(&self, index: usize) -> &str {
        self.line_range(index)
            .map_or("", |range| self.text[range].trim_end())
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span {
            start: self.base + range.start as u32,
            end: self.base + range.end as u32,
        }
    }

    /// The first line that git left to mark a conflict.
    pub fn conflict_marker(&self) -> Option<Span> {
        self.line_starts
            .iter()
            .map(|&start| start as usize)
            .find_map(|start| {
                let line = self.text.as_bytes().get(start..start + 8)?;
                matches!(
                    line,
                    b"<<<<<<< " | b"<<<<<<<\n" | b">>>>>>> " | b">>>>>>>\n"
                )
                .then(|| self.span(start..start + 7))
            })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub files: Vec<File>,
}

/// A position as people name it.
pub(crate) struct Place<'a> {
    pub file_index: usize,
    pub file: &'a File,
    /// From the start of the file.
    pub offset: usize,
    pub line_index: usize,
}

impl Sources {
    /// Adds text from [`decode`], and gives the file's index.
    pub fn add(&mut self, name: &str, text: String, is_command_line: bool) -> usize {
        let base = self
            .files
            .last()
            .map_or(0, |last| last.base + last.text.len() as u32 + 1);
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end as u32 + 1));
        self.files.push(File {
            name: name.to_owned(),
            text,
            base,
            is_command_line,
            line_starts,
        });
        self.files.len() - 1
    }

    pub fn place(&self, position: u32) -> Place<'_> {
        let file_index = self.files.partition_point(|file| file.base <= position) - 1;
        let file = &self.files[file_index];
        let offset = (position - file.base) as usize;
        Place {
            file_index,
            file,
            offset,
            line_index: file.line_index(offset),
        }
    }
}

/// Reads bytes as UTF-8, or as what their byte-order mark says. Other bytes, as in a Latin-1
/// comment, become U+FFFD. The error says what they are instead of text.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let (raw, ..) = encoding_rs::UTF_8.decode(bytes);
    if raw.contains('\0') {
        return Err(
            "holds NUL bytes, so it is not source text, or is UTF-16 with no byte-order mark",
        );
    }
    // A fold has no early exit, which lets the compiler vectorise it.
    let is_plain = |byte: u8| byte.wrapping_sub(b' ') < 0x5f || byte == b'\n' || byte == b'\t';
    let mut text = String::with_capacity(raw.len() + 1);
    match raw.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        true => text.push_str(&raw),
        false => push_cleaned(&mut text, &raw),
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

fn push_cleaned(text: &mut String, raw: &str) {
    let mut after_return = false;
    for character in raw.chars() {
        match character {
            '\n' if after_return => {}
            '\r' | '\n' => text.push('\n'),
            '\t' => text.push('\t'),
            '\x0b' | '\x0c' => text.push(' '),
            _ if drives_terminal(character) => text.push(char::REPLACEMENT_CHARACTER),
            _ => text.push(character),
        }
        after_return = character == '\r';
    }
}

/// Messages quote sources and their names, which must not move the cursor or turn text round.
fn drives_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn printable(text: &str) -> String {
    text.replace(|c| c != '\t' && drives_terminal(c), "\u{fffd}")
}
