//! Follows `#if` through a C file, as far as that can be done without the kernel's configuration.

use cwsr_assembler::{Options, no_includes, preprocess};
use cwsr_isa::Target;

use super::c_tokens::{self, Kind, Token};

/// The conditionals that are open at some point of a file.
#[derive(Default)]
pub struct Conditions<'a> {
    open: Vec<Conditional<'a>>,
    /// The name that the last token tested with `#ifndef`. Defining it next makes an include guard.
    guard: Option<&'a [u8]>,
}

struct Conditional<'a> {
    opening: Token<'a>,
    /// Whether the current branch is compiled. `None` if that depends on a macro.
    holds: Option<bool>,
    /// Whether an earlier branch was.
    was_taken: Option<bool>,
}

impl<'a> Conditions<'a> {
    /// Takes in the next token, and says whether a compiler may see it.
    pub fn admit(&mut self, token: Token<'a>) -> bool {
        if token.kind == Kind::Comment {
            return !self.is_dead();
        }
        let guard = self.guard.take();
        if token.kind != Kind::Directive {
            return !self.is_dead();
        }
        let was_dead = self.is_dead();
        let words: Vec<_> = c_tokens::code(&token.bytes[1..]).collect();
        let Some((keyword, rest)) = words.split_first() else {
            return !was_dead;
        };
        let name = rest.first().map(|name| name.bytes);
        match (keyword.bytes, self.open.last_mut()) {
            (b"if" | b"ifdef" | b"ifndef", _) => {
                self.guard = name.filter(|_| keyword.is("ifndef"));
                let holds = if was_dead {
                    Some(false)
                } else {
                    constant(rest)
                };
                self.open.push(Conditional {
                    opening: token,
                    holds,
                    was_taken: Some(was_dead),
                });
            }
            (b"elif" | b"else", Some(open)) => {
                open.was_taken = either(open.was_taken, open.holds);
                let own = if keyword.is("else") {
                    Some(true)
                } else {
                    constant(rest)
                };
                open.holds = either(open.was_taken, own.map(|own| !own)).map(|is_out| !is_out);
            }
            (b"endif", _) => drop(self.open.pop()),
            (b"define", Some(open)) if guard.is_some() && guard == name && !was_dead => {
                open.holds = Some(true)
            }
            _ => {}
        }
        !was_dead
    }

    /// The innermost open conditional that depends on a macro.
    pub fn undecided(&self) -> Option<Token<'a>> {
        // No real file nests deeper, and this is asked once for each array.
        let mut open = self.open.iter().rev().take(64);
        open.find(|open| open.holds.is_none())
            .map(|open| open.opening)
    }

    /// Whatever opens inside a dead branch is dead too, so only the innermost counts.
    fn is_dead(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.holds == Some(false))
    }
}

fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    match (a, b) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        _ => a.and(b),
    }
}

/// The value of a condition that names no macro.
fn constant(condition: &[Token]) -> Option<bool> {
    if condition
        .iter()
        .any(|token| token.kind == Kind::Word && token.integer().is_none())
    {
        return None;
    }
    let text: String = condition.iter().map(Token::text).collect();
    let source = format!("#if {text}\nx\n#endif\n");
    let options = Options::new(Target::Gfx12);
    let lines = preprocess("", source.as_bytes(), &options, &mut no_includes);
    lines.ok().map(|lines| !lines.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_configuration_compiles_is_dropped() {
        for (source, live) in [
            (
                "#if 0\na\n#if 1\nb\n#else\nc\n#endif\n#else\nd\n#endif\ne",
                "de",
            ),
            (
                "#if (1 > 2) /* no */\na\n#elif 1\nb\n#elif 1\nc\n#else\nd\n#endif",
                "b",
            ),
            ("#ifdef X\na\n#elif 0\nb\n#else\nc\n#endif", "ac"),
            ("#ifndef H\n#define H\na\n#else\nb\n#endif", "a"),
        ] {
            let mut conditions = Conditions::default();
            let words = c_tokens::code(source.as_bytes())
                .filter(|&token| conditions.admit(token) && token.kind == Kind::Word);
            assert_eq!(
                words.map(|word| word.text()).collect::<String>(),
                live,
                "{source}"
            );
        }
    }
}
