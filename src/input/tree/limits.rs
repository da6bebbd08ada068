//! The arrays that the driver uses and how large it lets each be, read from its C source.

use std::collections::BTreeSet;

use super::names::{HANDLER_FIELD, TMA_OFFSET};
use crate::input::array::{ArrayName, C_PREFIX};
use crate::input::format::c::{Run, Unit};
use crate::input::format::c_tokens::{self, Kind, Token};
use crate::input::format::conditions;

/// Far above any real limit's expression.
const MAX_ARGUMENT_TOKENS: usize = 256;

/// What the driver's files say about its arrays.
pub struct Driver<'a> {
    device_file: &'a [u8],
    code: Vec<Token<'a>>,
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
            code: conditions::live_code(device_file).collect(),
            in_macros: definitions.flat_map(|(_, body)| body).collect(),
            unit: Unit::new(&[private_file, device_file]),
        }
    }

    /// The arrays that the driver's code names, each as often as it does.
    pub fn arrays(&self) -> impl Iterator<Item = ArrayName> {
        let words = self.code.iter().filter(|token| token.kind == Kind::Word);
        let names = words
            .chain(&self.in_macros)
            .filter(|token| token.bytes.starts_with(C_PREFIX.as_bytes()))
            .filter_map(|token| str::from_utf8(token.bytes).ok());
        names.filter_map(ArrayName::from_c_name)
    }

    /// The C names of what the driver loads as a handler and takes the size of, whatever it is called.
    pub fn loaded(&self) -> BTreeSet<String> {
        let names_after = |word: &str, sign: &str| {
            let rows = self.code.array_windows();
            let rows = rows.filter(|[a, b, c]| a.is(word) && b.is(sign) && c.kind == Kind::Word);
            BTreeSet::from_iter(rows.map(|[.., name]| name.text()))
        };
        &names_after(HANDLER_FIELD, "=") & &names_after("sizeof", "(")
    }

    /// The most bytes that an array may have, if the driver says.
    pub fn limit_bytes(&self, array: &str) -> Result<Option<u64>, Unreadable> {
        let mut limits = Vec::new();
        for start in 0..self.code.len() {
            let [assertion, _, sizeof, _, name, _, rest @ ..] = &self.code[start..] else {
                break;
            };
            if !sizeof.is("sizeof") || !name.is(array) {
                continue;
            }
            let (allows_equal, bound) = match (assertion.bytes, rest) {
                (b"BUILD_BUG_ON" | b"BUILD_BUG_ON_MSG", [sign, equals, bound @ ..])
                    if sign.is(">") && equals.is("=") =>
                {
                    (false, bound)
                }
                (b"BUILD_BUG_ON" | b"BUILD_BUG_ON_MSG", [sign, bound @ ..]) if sign.is(">") => {
                    (true, bound)
                }
                (b"static_assert", [sign, equals, bound @ ..])
                    if sign.is("<") && equals.is("=") =>
                {
                    (true, bound)
                }
                (b"static_assert", [sign, bound @ ..]) if sign.is("<") => (false, bound),
                _ => continue,
            };
            limits.push(
                self.argument(bound)?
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

    /// The value of the argument that `tokens` start with.
    fn argument(&self, tokens: &[Token]) -> Result<u64, Unreadable> {
        let mut depth = 0;
        let end = tokens.iter().take(MAX_ARGUMENT_TOKENS).find(|token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth < 0 || depth == 0 && token.is(",")
        });
        let end = end.ok_or(Unreadable)?;
        self.evaluate(&self.device_file[tokens[0].offset..end.offset])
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
