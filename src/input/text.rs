//! Text as people save it: UTF-8 or marked UTF-16, with any line ends.

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};

use crate::style;

/// The text in `bytes`, with `\n` for every line end. Bytes that are not UTF-8, as in a Latin-1
/// comment, become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let text = UTF_8.decode(bytes).0.into_owned();
    if !text.contains('\r') {
        text
    } else if text.contains('\n') {
        // A CRLF patch that has been converted once more ends its lines in two CRs.
        text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    } else {
        text.replace('\r', "\n")
    }
}

/// `bytes` without a leading UTF-8 byte-order mark.
pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Whether `bytes` start with the byte-order mark of UTF-16, as PowerShell's `>` writes.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Fails on text in UTF-16 with no byte-order mark, which would pass for machine code.
pub fn reject_unmarked_utf16(bytes: &[u8]) -> Result<()> {
    let is_ascii = |pair: &[u8]| matches!(pair, [0, 9..0x7f] | [9..0x7f, 0]);
    ensure!(
        !bytes
            .get(..32)
            .is_some_and(|start| start.chunks(2).all(is_ascii)),
        "it is UTF-16 with no byte-order mark; save it as UTF-8"
    );
    Ok(())
}

/// Whether `bytes` are far from being text. A source with a stray NUL is not, and must be refused
/// as a source and not taken for machine code.
pub fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f);
    let controls = bytes.iter().filter(is_control).count();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    controls > 0 && (controls + invalid) * 4 > bytes.len() && !is_utf16(bytes)
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_number(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset].iter().filter(|&&b| b == b'\n').count()
}

/// Fails if a merge left its markers in the text.
pub fn reject_conflict_markers(bytes: &[u8]) -> Result<()> {
    let bytes = without_mark(bytes);
    let is_marker = |&start: &usize| {
        let is_first = start == 0 || bytes[start - 1] == b'\n';
        let rest = bytes[start..].strip_prefix(&[bytes[start]; 7]);
        is_first && rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
    };
    match memchr::memchr2_iter(b'<', b'>', bytes).find(is_marker) {
        Some(start) => bail!(
            "line {}: unresolved merge conflict marker",
            line_number(bytes, start)
        ),
        None => Ok(()),
    }
}

/// Each line takes memory, however short it is.
pub fn limit_lines(text: &str) -> Result<()> {
    const MAX_LINES: usize = 1_000_000;
    ensure!(
        text.lines().nth(MAX_LINES).is_none(),
        "it is over the limit of {MAX_LINES} lines"
    );
    Ok(())
}

/// The start of `text`, short and plain enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 72;
    let text = text.trim();
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => style::printable(&text[..end]) + "...",
        None => style::printable(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        let saved: [&[u8]; 6] = [
            b"\xc3\xa9\nb\n",
            b"\xef\xbb\xbf\xc3\xa9\r\nb\r\n",
            b"\xc3\xa9\rb\r",
            b"\xc3\xa9\r\r\nb\r\r\n",
            b"\xff\xfe\xe9\0\r\0\n\0b\0\n\0",
            b"\xfe\xff\0\xe9\0\n\0b\0\n",
        ];
        for bytes in saved {
            assert_eq!(decode(bytes), "é\nb\n", "{bytes:?}");
        }
        assert_eq!(decode(b"// caf\xe9\nb"), "// caf\u{fffd}\nb");
    }

    #[test]
    fn conflict_markers_are_told_from_decoration() {
        let error = reject_conflict_markers(b"a\r\n<<<<<<< HEAD\r\n").unwrap_err();
        assert_eq!(
            error.to_string(),
            "line 2: unresolved merge conflict marker"
        );
        reject_conflict_markers(b"/*\n=======\n<<<<<<<<<<<<\n*/").unwrap();
    }
}
