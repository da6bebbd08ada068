//! Results go to standard output and messages to standard error.
//!
//! Text may always carry the styles below: they are stripped unless the stream is a terminal that
//! wants colour. When a reader closes the pipe, the rest of the output is dropped and the command
//! runs on, so that `cwsr check | head` still ends with the status of the check.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};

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

/// Writes text to standard output, adding no line end.
pub fn print(text: impl Display) -> Result<()> {
    send(anstream::stdout(), text.to_string().as_bytes())
}

/// Writes a line of text to standard output.
pub fn line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

/// Writes bytes to standard output exactly as they are.
pub fn bytes(data: &[u8]) -> Result<()> {
    send(io::stdout(), data)
}

fn send(mut stream: impl Write, data: &[u8]) -> Result<()> {
    match stream.write_all(data).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Writes text to standard error, adding no line end.
pub fn message(text: impl Display) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Reports an error and its causes on standard error.
pub fn error(error: &anyhow::Error) {
    labelled(BAD, "error", format_args!("{error:#}"));
}

/// Reports a warning on standard error.
pub fn warning(text: impl Display) {
    labelled(CAUTION, "warning", text);
}

/// Adds a remark on standard error.
pub fn note(text: impl Display) {
    labelled(PLACE, "note", text);
}

fn labelled(style: Style, label: &str, text: impl Display) {
    message(format_args!("{}: {text}\n", paint(style.bold(), label)));
}

/// Text from a source or patch, without the control characters that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| match c {
            '\t' => ' ',
            c if c.is_control() => char::REPLACEMENT_CHARACTER,
            c => c,
        })
        .collect()
}

/// "1 word" or "2 words".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lines short enough to paste into a mail, each with its line end. Words are never cut.
pub fn wrapped(first_prefix: &str, other_prefix: &str, text: &str) -> String {
    let width = |text: &str| {
        anstream::adapter::strip_str(text)
            .map(|part| part.chars().count())
            .sum::<usize>()
    };
    let (mut lines, mut line, mut is_empty) = (String::new(), first_prefix.to_owned(), true);
    for word in text.split_whitespace() {
        if !is_empty && width(&line) + 1 + width(word) > COLUMNS {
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
