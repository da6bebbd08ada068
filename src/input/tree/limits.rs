//! The arrays that the driver uses and how large it lets each be, read from its C source.

use std::collections::BTreeSet;

use super::names::{HANDLER_FIELD, TMA_OFFSET};
use crate::input::array::{ArrayName, C_PREFIX};
use crate::input::format::c::{Lexeme, Run, Unit};
use crate::input::format::c_tokens::{self, Kind, Token};

/// Far above any real limit's expression.
const MAX_ARGUMENT_TOKENS: usize = 256;
/// Its place among the unit's files.
const DEVICE_FILE_INDEX: usize = 1;

/// What the driver's files say about its arrays.
pub struct Driver<'a> {
    device_file: &'a [u8],
    in_macros: Vec<Token<'a>>,
    unit: Unit<'a>,
}

/// A size limit that the driver states in a way that cannot be worked out.
#[derive(Debug, PartialEq, Eq)]
pub struct Unreadable;

impl<'a> Driver<'a> {
    pub fn new(device_file: &'a [u8], private_file: &'a [u8]) -> Self {
        let definitions = [private_file, device_file]
            .into_iter()
            .filter(|file| memchr::memmem::find(file, C_PREFIX.as_bytes()).is_some())
            .flat_map(c_tokens::definitions);
        Self {
            device_file,
            in_macros: definitions.flat_map(|(_, body)| body).collect(),
            unit: Unit::new(&[private_file, device_file]),
        }
    }

    fn code(&self) -> &[Lexeme<'a>] {
        self.unit.code_of(DEVICE_FILE_INDEX)
    }

    /// The arrays that the driver's code names, each as often as it does.
    pub fn arrays(&self) -> impl Iterator<Item = ArrayName> {
        let in_code = self.code().iter().map(|lexeme| lexeme.text);
        let in_macros = self.in_macros.iter();
        in_code
            .chain(in_macros.filter_map(|token| str::from_utf8(token.bytes).ok()))
            .filter_map(ArrayName::from_c_name)
    }

    /// The C names of what the driver loads as a handler and takes the size of, whatever it is called.
    pub fn loaded(&self) -> BTreeSet<String> {
        let names_after = |word: &str, sign: &str| {
            let rows = self.code().array_windows();
            let rows =
                rows.filter(|[a, b, c]| a.text == word && b.text == sign && c.kind == Kind::Word);
            BTreeSet::from_iter(rows.map(|[.., name]| name.text.to_owned()))
        };
        &names_after(HANDLER_FIELD, "=") & &names_after("sizeof", "(")
    }

    /// The most bytes that an array may have, if the driver says.
    pub fn limit_bytes(&self, array: &str) -> Result<Option<u64>, Unreadable> {
        let code = self.code();
        let mut limits = Vec::new();
        for start in 0..code.len() {
            let [assertion, _, sizeof, _, name, _, sign, bound @ ..] = &code[start..] else {
                break;
            };
            if sizeof.text != "sizeof" || name.text != array {
                continue;
            }
            let allows_equal = match (assertion.text, sign.text) {
                ("BUILD_BUG_ON" | "BUILD_BUG_ON_MSG", ">") | ("static_assert", "<=") => true,
                ("BUILD_BUG_ON" | "BUILD_BUG_ON_MSG", ">=") | ("static_assert", "<") => false,
                ("BUILD_BUG_ON" | "BUILD_BUG_ON_MSG" | "static_assert", "<<" | ">>") => {
                    return Err(Unreadable);
                }
                _ => continue,
            };
            limits.push(
                self.argument(sign, bound)?
                    .saturating_sub(u64::from(!allows_equal)),
            );
        }
        match limits.into_iter().min() {
            None if self.unit.place_of_macro(TMA_OFFSET).is_some() => {
                self.evaluate(TMA_OFFSET.as_bytes()).map(Some)
            }
            limit => Ok(limit),
        }
    }

    /// The value of the rest of an argument. `lexemes` are those after `sign`.
    fn argument(&self, sign: &Lexeme, lexemes: &[Lexeme]) -> Result<u64, Unreadable> {
        let mut depth = 0;
        let end = lexemes.iter().take(MAX_ARGUMENT_TOKENS).find(|lexeme| {
            depth += i32::from(lexeme.text == "(") - i32::from(lexeme.text == ")");
            depth < 0 || depth == 0 && lexeme.text == ","
        });
        let end = end.ok_or(Unreadable)?;
        // A directive before the first lexeme belongs to the text too.
        let start = sign.place.offset + sign.text.len();
        self.evaluate(&self.device_file[start..end.place.offset])
    }

    fn evaluate(&self, expression: &'a [u8]) -> Result<u64, Unreadable> {
        let value = Run::new(&self.unit).constant(expression);
        value.map(u64::from).ok_or(Unreadable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_as_the_compiler_would() {
        let private = b"#define KFD_CWSR_TMA_OFFSET (PAGE_SIZE + \\\n 2048) /* x */\n#define LOOP (LOOP)\n#define BARE 1 + 2";
        for (code, limit) in [
            (
                "BUILD_BUG_ON(sizeof(a)\n\t> KFD_CWSR_TMA_OFFSET);",
                Ok(Some(6144)),
            ),
            ("BUILD_BUG_ON(sizeof(a) > PAGE_SIZE);", Ok(Some(4096))),
            ("BUILD_BUG_ON(sizeof(a) >= SZ_8K - 8 / 2);", Ok(Some(8187))),
            (
                "static_assert(sizeof(a) <= 1 << BARE * 2, \"why\");",
                Ok(Some(32)),
            ),
            (
                "BUILD_BUG_ON(sizeof(a) > 9); BUILD_BUG_ON(sizeof(a) > 8);",
                Ok(Some(8)),
            ),
            (
                "BUILD_BUG_ON(sizeof(b) > 8); /* BUILD_BUG_ON(sizeof(a) > 8); */ n = sizeof(a);",
                Ok(Some(6144)),
            ),
            ("BUILD_BUG_ON(sizeof(a) > ELSEWHERE);", Err(Unreadable)),
            ("BUILD_BUG_ON(sizeof(a) > 8 % 3);", Ok(Some(2))),
            ("BUILD_BUG_ON(sizeof(a) > LOOP);", Err(Unreadable)),
            ("BUILD_BUG_ON(sizeof(a) >> 2 > 8);", Err(Unreadable)),
            ("BUILD_BUG_ON(sizeof(a) \\\n > 8);", Ok(Some(8))),
            (
                "#if 0\nBUILD_BUG_ON(sizeof(a) > 8);\n#endif",
                Ok(Some(6144)),
            ),
            (
                "BUILD_BUG_ON(sizeof(a) >\n#ifdef X\n16);\n#else\n8);\n#endif",
                Err(Unreadable),
            ),
        ] {
            assert_eq!(
                Driver::new(code.as_bytes(), private).limit_bytes("a"),
                limit,
                "{code}"
            );
        }
        assert_eq!(Driver::new(b"", b"").limit_bytes("a"), Ok(None));
    }
}
