//! Text as people save it: any line ends, UTF-8, Latin-1 or UTF-16, with or without a byte-order mark.

use anyhow::{Result, bail, ensure};

use crate::style;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The text in `bytes`, with `\n` for every line end. Bytes that are not UTF-8 are read as Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let text = utf16(bytes).unwrap_or_else(|| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in without_mark(bytes).utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        text
    });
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
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

/// The text in `bytes` if they are UTF-16, as PowerShell's `>` writes.
pub fn utf16(bytes: &[u8]) -> Option<String> {
    /// Without a byte-order mark, this many characters must be ASCII. No machine code starts so.
    const SAMPLE: usize = 16;
    let (units, []) = bytes.as_chunks() else {
        return None;
    };
    let orders = [u16::from_le_bytes, u16::from_be_bytes];
    orders.into_iter().find_map(|order| {
        let is_ascii = |&unit| matches!(order(unit), 0x09 | 0x0a | 0x0d | 0x20..0x7f);
        let units = match units {
            [mark, rest @ ..] if order(*mark) == 0xfeff => rest,
            _ if units.get(..SAMPLE)?.iter().all(is_ascii) => units,
            _ => return None,
        };
        char::decode_utf16(units.iter().copied().map(order))
            .collect::<Result<_, _>>()
            .ok()
    })
}

/// Whether `bytes` are far from being text. A source with a stray NUL is not, and must be refused
/// as a source and not taken for machine code.
pub fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f);
    let controls = bytes.iter().filter(is_control).count();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    controls > 0 && (controls + invalid) * 4 > bytes.len() && utf16(bytes).is_none()
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_number(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset].iter().filter(|&&b| b == b'\n').count()
}

/// Fails if a merge left its markers in the text.
pub fn reject_conflict_markers(bytes: &[u8]) -> Result<()> {
    let is_marker = |line: &[u8]| {
        [b"<<<<<<<", b">>>>>>>"].iter().any(|marker| {
            line.strip_prefix(*marker)
                .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
        })
    };
    match without_mark(bytes)
        .split(|&b| b == b'\n')
        .position(is_marker)
    {
        Some(index) => bail!("line {}: unresolved merge conflict marker", index + 1),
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
        let saved: [&[u8]; 7] = [
            b"\xc3\xa9\nb\n",
            b"\xef\xbb\xbf\xc3\xa9\r\nb\r\n",
            b"\xe9\nb\n",
            b"\xe9\rb\r",
            b"\xe9\r\r\nb\r\r\n",
            b"\xff\xfe\xe9\0\r\0\n\0b\0\n\0",
            b"\xfe\xff\0\xe9\0\n\0b\0\n",
        ];
        for bytes in saved {
            assert_eq!(decode(bytes), "é\nb\n", "{bytes:?}");
        }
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
