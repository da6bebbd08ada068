//! Colours and line widths for text that people read.
//!
//! Text may always carry these styles. Whoever prints it strips them where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

/// Errors, failures and removed lines.
pub const BAD: Style = AnsiColor::Red.on_default();
/// Passes and added lines.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// Warnings.
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
/// Positions in a file or an image.
pub const PLACE: Style = AnsiColor::Cyan.on_default();
/// Headings.
pub const STRONG: Style = Style::new().bold();

/// The width of a line that is still whole when a mail quotes it.
pub const COLUMNS: usize = 76;

/// `text` in `style`.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// `text` without its styles.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Text from a source or patch, without the control characters that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| match c {
            '\t' => ' ',
            c if drives_terminal(c) => char::REPLACEMENT_CHARACTER,
            c => c,
        })
        .collect()
}

/// Whether a character moves the cursor, starts an escape or turns the text after it round.
pub fn drives_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Lines of text with nothing that drives a terminal, but for the styles above.
pub fn harmless(text: &str) -> String {
    const STYLES: [&str; 6] = ["[0m", "[1m", "[31m", "[32m", "[33m", "[36m"];
    let is_style = |at: usize| STYLES.iter().any(|style| text[at + 1..].starts_with(style));
    let keep = |(at, c)| match c {
        '\n' | '\t' => c,
        '\x1b' if is_style(at) => c,
        _ if drives_terminal(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.char_indices().map(keep).collect()
}

/// "1 word" or "2 words".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lines short enough to paste into a mail, each with its line end. Words are never cut.
pub fn wrapped(first_prefix: &str, other_prefix: &str, text: &str) -> String {
    wrapped_at(COLUMNS, first_prefix, other_prefix, text)
}

/// The same, in any number of columns.
pub fn wrapped_at(columns: usize, first_prefix: &str, other_prefix: &str, text: &str) -> String {
    let width = |text: &str| {
        anstream::adapter::strip_str(text)
            .map(|part| part.chars().count())
            .sum::<usize>()
    };
    let (mut lines, mut line, mut is_empty) = (String::new(), first_prefix.to_owned(), true);
    for word in text.split_whitespace() {
        if !is_empty && width(&line) + 1 + width(word) > columns {
            lines += &std::mem::replace(&mut line, other_prefix.to_owned());
            lines.push('\n');
        } else if !is_empty {
            line.push(' ');
        }
        line += word;
        is_empty = false;
    }
    lines + &line + "\n"
}
