//! The macros and functions of a C file and its headers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lexeme::{self, Lexeme, Place, Unreadable};
use super::parse::{self, Parser};
use super::syntax::{Expression, Function, Variable};
use crate::input::format::c_tokens::Kind;

/// What the kernel's own headers would supply. A kernel may have larger pages, but the driver must
/// suit every kernel.
const PRELUDE: &str = "
#define NULL 0
#define false 0
#define true 1
#define PAGE_SIZE 4096
#define AMDGPU_GPU_PAGE_SIZE 4096
#define IP_VERSION(major, minor, step) ((major) << 24 | (minor) << 16 | (step) << 8)
#define IP_VERSION_MAJ(version) ((version) >> 24)
#define IP_VERSION_MIN(version) ((version) >> 16 & 255)
#define IP_VERSION_REV(version) ((version) >> 8 & 255)
#define amdgpu_ip_version(device, block, instance) ((device)->ip_versions[block][instance])
#define NUM_XCC(mask) hweight32(mask)
#define ARRAY_SIZE(array) (sizeof(array) / 4)
#define DIV_ROUND_UP(a, b) (((a) + (b) - 1) / (b))
#define ALIGN(a, b) (DIV_ROUND_UP(a, b) * (b))
#define ALIGN_DOWN(a, b) ((a) / (b) * (b))
#define PAGE_ALIGN(a) ALIGN(a, PAGE_SIZE)
#define AMDGPU_GPU_PAGE_ALIGN(a) ALIGN(a, AMDGPU_GPU_PAGE_SIZE)
#define roundup(a, b) ALIGN(a, b)
#define round_up(a, b) ALIGN(a, b)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define BIT(n) (1 << (n))
#define likely(a) (a)
#define unlikely(a) (a)
#define WARN(a, ...) (a)
#define WARN_ONCE(a, ...) (a)
#define WARN_ON(a) (a)
#define WARN_ON_ONCE(a) (a)
#define BUILD_BUG_ON(...) 0
#define BUILD_BUG_ON_MSG(...) 0
#define static_assert(...) 0
";

/// Lexemes expanded and steps run, in all. Checking Linux takes under a tenth of it.
const MAX_WORK: usize = 4_000_000;
const MAX_MACRO_DEPTH: usize = 32;
const MAX_FUNCTION_LEXEMES: usize = 100_000;

#[derive(Clone)]
struct Macro<'a> {
    place: Place,
    parameters: Option<Vec<&'a str>>,
    body: Vec<Lexeme<'a>>,
    /// The configuration, or the place in the file, decides what it stands for.
    is_ambiguous: bool,
}

/// Where a function lies among the lexemes.
#[derive(Clone)]
struct Definition {
    result: Range<usize>,
    parameters: Range<usize>,
    body: Range<usize>,
    is_repeated: bool,
}

#[derive(Clone)]
pub struct Unit<'a> {
    /// Without the directives.
    code: Vec<Lexeme<'a>>,
    macros: FxHashMap<&'a str, Macro<'a>>,
    /// Those of the prelude, which any file may define anew.
    standard: FxHashMap<&'a str, Macro<'a>>,
    files: usize,
    definitions: FxHashMap<&'a str, Definition>,
    parsed: RefCell<FxHashMap<&'a str, Rc<Function<'a>>>>,
    work: Cell<usize>,
}

impl<'a> Unit<'a> {
    pub fn new(files: &[&'a [u8]]) -> Unit<'a> {
        let mut unit = Unit {
            code: Vec::new(),
            macros: FxHashMap::default(),
            standard: FxHashMap::default(),
            files: 0,
            definitions: FxHashMap::default(),
            parsed: RefCell::default(),
            work: Cell::new(0),
        };
        unit.add(PRELUDE.as_bytes(), 0);
        unit.standard = std::mem::take(&mut unit.macros);
        files.iter().fold(unit, |unit, file| unit.with(file))
    }

    /// The unit with one more file.
    pub fn with(mut self, file: &'a [u8]) -> Unit<'a> {
        self.add(file, self.files);
        self.files += 1;
        self
    }

    /// What a compiler may see of one file, without its directives.
    pub fn code_of(&self, file: usize) -> &[Lexeme<'a>] {
        let start = self.code.partition_point(|it| it.place.file < file);
        let end = self.code.partition_point(|it| it.place.file <= file);
        &self.code[start..end]
    }

    fn find_macro(&self, name: &str) -> Option<&Macro<'a>> {
        self.macros.get(name).or_else(|| self.standard.get(name))
    }

    fn add(&mut self, source: &'a [u8], file: usize) {
        let start = self.code.len();
        // Enough for real code, which spares the copies of growing.
        self.code.reserve(source.len() / 6);
        for lexeme in lexeme::lexemes(source, file) {
            match lexeme.kind {
                Kind::Directive => self.define(lexeme),
                _ => self.code.push(lexeme),
            }
        }
        self.find_functions(start);
    }

    fn define(&mut self, directive: Lexeme<'a>) {
        let words = Vec::from_iter(lexeme::lexemes(&directive.text.as_bytes()[1..], 0));
        let [keyword, name, rest @ ..] = &words[..] else {
            return;
        };
        if keyword.text != "define" {
            return;
        }
        let name_end = name.place.offset + name.text.len();
        let close = rest
            .first()
            .filter(|open| open.text == "(" && open.place.offset == name_end)
            .and_then(|_| lexeme::closing(rest, 0));
        let parameters = close.map(|close| {
            let names = rest[1..close].iter().map(|it| it.text);
            names.filter(|&it| it != ",").collect()
        });
        let body = rest[close.map_or(0, |close| close + 1)..].to_vec();
        let is_ambiguous = match self.macros.get(name.text) {
            Some(earlier) => earlier.is_ambiguous || !texts(&earlier.body).eq(texts(&body)),
            None => false,
        };
        let definition = Macro {
            place: directive.place,
            parameters,
            body,
            is_ambiguous,
        };
        self.macros.insert(name.text, definition);
    }

    fn find_functions(&mut self, mut index: usize) {
        let code = &self.code;
        let mut start = index;
        while index < code.len() {
            if !matches!(code[index].text, "(" | "{") {
                index += 1;
                if code[index - 1].text == ";" {
                    start = index;
                }
                continue;
            }
            let Some(close) = lexeme::closing(code, index) else {
                return;
            };
            let has_body = code.get(close + 1).is_some_and(|next| next.text == "{");
            if code[index].text == "{" || index == start || !has_body {
                index = close + 1;
                continue;
            }
            let Some(end) = lexeme::closing(code, close + 1) else {
                return;
            };
            let name = code[index - 1].text;
            let definition = Definition {
                result: start..index - 1,
                parameters: index + 1..close,
                body: close + 1..end + 1,
                is_repeated: self.definitions.contains_key(name),
            };
            self.definitions.insert(name, definition);
            index = end + 1;
            start = index;
        }
    }

    /// Where a function's body begins, if the unit has the function.
    pub fn place_of(&self, function: &str) -> Option<Place> {
        Some(self.code[self.definitions.get(function)?.body.start].place)
    }

    pub(super) fn function(&self, name: &str) -> Result<Option<Rc<Function<'a>>>, Unreadable> {
        let Some((&name, definition)) = self.definitions.get_key_value(name) else {
            return Ok(None);
        };
        if let Some(function) = self.parsed.borrow().get(name) {
            return Ok(Some(function.clone()));
        }
        let body = &self.code[definition.body.clone()];
        if definition.is_repeated {
            let cause = format!("{name} is defined more than once");
            return Err(Unreadable::new(body[0].place, cause));
        }
        let parameters = lexeme::split_list(&self.code[definition.parameters.clone()]);
        let variable = |words: &[Lexeme<'a>]| {
            let (name, words) = words.split_last()?;
            Some(Variable {
                name: name.text,
                mask: parse::mask_of(words),
            })
        };
        let function = Rc::new(Function {
            parameters: parameters.into_iter().filter_map(variable).collect(),
            result_mask: parse::mask_of(&self.code[definition.result.clone()]),
            body: Parser::new(&self.expanded(body, &mut Vec::new())?).statement()?,
        });
        self.parsed.borrow_mut().insert(name, function.clone());
        Ok(Some(function))
    }

    pub fn place_of_macro(&self, name: &str) -> Option<Place> {
        Some(self.find_macro(name)?.place)
    }

    pub(super) fn expression(&self, source: &'a [u8]) -> Result<Expression<'a>, Unreadable> {
        let written = Vec::from_iter(lexeme::lexemes(source, 0));
        let lexemes = self.expanded(&written, &mut Vec::new())?;
        Parser::new(&lexemes).whole_expression()
    }

    /// What a macro gives has the place of its use. `active` are those that are being expanded.
    fn expanded(
        &self,
        lexemes: &[Lexeme<'a>],
        active: &mut Vec<&'a str>,
    ) -> Result<Vec<Lexeme<'a>>, Unreadable> {
        let mut result = Vec::new();
        let mut index = 0;
        while let Some(&lexeme) = lexemes.get(index) {
            self.charge(lexeme.place, 1)?;
            index += 1;
            let is_called = lexemes.get(index).is_some_and(|next| next.text == "(");
            let definition = self.find_macro(lexeme.text).filter(|definition| {
                !active.contains(&lexeme.text) && (definition.parameters.is_none() || is_called)
            });
            let Some(definition) = definition else {
                result.push(lexeme);
                continue;
            };
            let refuse = |why| Unreadable::new(lexeme.place, format!("{} {why}", lexeme.text));
            if definition.is_ambiguous {
                return Err(refuse("is defined in more than one way"));
            }
            if active.len() >= MAX_MACRO_DEPTH || result.len() > MAX_FUNCTION_LEXEMES {
                return Err(refuse("expands too far"));
            }
            let mut arguments = FxHashMap::default();
            if let Some(parameters) = &definition.parameters {
                let close = lexeme::closing(lexemes, index).ok_or_else(|| refuse("lacks a `)`"))?;
                let list = lexeme::split_list(&lexemes[index + 1..close]);
                self.charge(lexeme.place, close - index)?;
                // An argument may use this same macro, so the mark only counts the depth.
                active.push("(");
                for (&parameter, argument) in parameters.iter().zip(list) {
                    arguments.insert(parameter, self.expanded(argument, active)?);
                }
                active.pop();
                index = close + 1;
            }
            let mut body = Vec::new();
            for part in &definition.body {
                match arguments.get(part.text) {
                    Some(argument) => {
                        self.charge(lexeme.place, argument.len())?;
                        body.extend(argument);
                    }
                    None => body.push(Lexeme {
                        text: part.text,
                        kind: part.kind,
                        ..lexeme
                    }),
                }
            }
            active.push(lexeme.text);
            result.extend(self.expanded(&body, active)?);
            active.pop();
        }
        Ok(result)
    }

    pub(super) fn charge(&self, place: Place, work: usize) -> Result<(), Unreadable> {
        self.work.set(self.work.get() + work);
        match self.work.get() <= MAX_WORK {
            true => Ok(()),
            false => Err(Unreadable::new(
                place,
                format!("the code takes more than the limit of {MAX_WORK} steps"),
            )),
        }
    }

    /// The text of these functions and macros, and of all that they use, by name.
    pub fn closure(&self, names: &[&'a str]) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut found = BTreeMap::new();
        let mut pending = names.to_vec();
        while let Some(name) = pending.pop() {
            if found.contains_key(name) {
                continue;
            }
            let lexemes = match (self.find_macro(name), self.definitions.get(name)) {
                (Some(definition), _) => &definition.body[..],
                (None, Some(it)) => &self.code[it.result.start..it.body.end],
                (None, None) => continue,
            };
            pending.extend(texts(lexemes));
            found.insert(name, texts(lexemes).collect());
        }
        found
    }

    /// Each place where a member of this name is assigned, with the function that has it.
    pub fn assignments(&self, field: &str) -> Vec<(&'a str, Place)> {
        let mut found = Vec::new();
        for (&name, definition) in &self.definitions {
            for [access, member, sign] in self.code[definition.body.clone()].array_windows() {
                let assigns =
                    sign.text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&sign.text);
                if matches!(access.text, "." | "->") && member.text == field && assigns {
                    found.push((name, member.place));
                }
            }
        }
        found.sort_by_key(|(_, place)| (place.file, place.offset));
        found
    }

    /// How often the code has a word.
    pub fn count(&self, word: &str) -> usize {
        texts(&self.code).filter(|&text| text == word).count()
    }

    /// A function's `case` labels.
    pub(super) fn labels(&self, function: &str) -> Result<Vec<Expression<'a>>, Unreadable> {
        let body = self.definitions.get(function).map(|it| it.body.clone());
        let lexemes = self.expanded(&self.code[body.unwrap_or_default()], &mut Vec::new())?;
        let mut labels = Vec::new();
        for after_case in lexemes.split(|it| it.text == "case").skip(1) {
            let label = after_case.split(|it| it.text == ":").next();
            for end in label.unwrap_or_default().split(|it| it.text == "...") {
                labels.push(Parser::new(end).whole_expression()?);
            }
        }
        Ok(labels)
    }
}

fn texts<'a>(lexemes: &[Lexeme<'a>]) -> impl Iterator<Item = &'a str> {
    lexemes.iter().map(|lexeme| lexeme.text)
}
