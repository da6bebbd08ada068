//! Machine code with its labels and its source map.

use std::sync::Arc;

use cwsr_isa::{Register, Target};

use crate::source::Sources;

/// An assembled program. It is cheap to clone.
#[derive(Clone)]
pub struct Image {
    target: Target,
    code: Arc<Code>,
    sources: Arc<Sources>,
}

/// A label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// Its name, which no other label has. One in a function is `function.label`, and from that
    /// label's second expansion on `function.label.2`. One of an array is `label[3]`.
    pub name: String,
    /// Where it points.
    pub offset_words: usize,
}

/// A `var` outside functions that stands for registers at the end of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterName {
    /// The name of the `var`.
    pub name: String,
    /// The registers.
    pub register: Register,
}

/// A `var` outside functions that stands for a number at the end of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constant<'a> {
    /// The number.
    pub value: i64,
    /// The file that declares it.
    pub file: &'a str,
    /// The line of the declaration, from 1.
    pub line: usize,
    /// That line's text, without trailing blanks.
    pub text: &'a str,
}

/// Where a word of an [`Image`] came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// The name of the file.
    pub file: &'a str,
    /// The line, from 1. For an instruction from a macro, the line that uses the macro.
    pub line: usize,
    /// That line's text, without trailing blanks.
    pub text: &'a str,
    /// The calls that led to that line, innermost first.
    pub calls: Vec<Call<'a>>,
    /// Whether the assembler added the word: `s_version`, `s_code_end` or padding. The line is
    /// then that of `shader` or of its `end`.
    pub is_added: bool,
}

/// A call of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call<'a> {
    /// The function that is called.
    pub function: &'a str,
    /// The file that calls it.
    pub file: &'a str,
    /// The line of the call, from 1.
    pub line: usize,
    /// That line's text, without trailing blanks.
    pub text: &'a str,
}

impl Image {
    pub(crate) fn new(target: Target, code: Code, sources: Arc<Sources>) -> Image {
        Image {
            target,
            code: Arc::new(code),
            sources,
        }
    }

    /// The target that it was assembled for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The machine code.
    pub fn words(&self) -> &[u32] {
        &self.code.words
    }

    /// The labels, in the order of the code.
    pub fn labels(&self) -> &[Label] {
        &self.code.labels
    }

    /// The names that stand for registers, in the order that they are declared.
    pub fn register_names(&self) -> &[RegisterName] {
        &self.code.register_names
    }

    /// The constant of this name, as the branches of `#if` that were taken declare it.
    pub fn constant(&self, name: &str) -> Option<Constant<'_>> {
        let record = self.code.constants.iter().find(|it| it.name == name)?;
        let (file, line, text) = self.line_at(record.position);
        Some(Constant {
            value: record.value,
            file,
            line,
            text,
        })
    }

    /// The name and the text of each file that was read, once each, starting with the main one.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self
            .sources
            .files
            .iter()
            .filter(|file| !file.is_command_line);
        files.map(|file| (file.name.as_str(), file.text.as_str()))
    }

    /// Where the word at an offset came from. `None` past the end.
    pub fn origin(&self, offset_words: usize) -> Option<Origin<'_>> {
        let origin = self.code.origins.get(offset_words)?;
        let (file, line, text) = self.line_at(origin.position);
        let record = |index: Option<u32>| index.map(|index| &self.code.calls[index as usize]);
        let calls = std::iter::successors(record(origin.call), |call| record(call.caller));
        let calls = calls.map(|call| {
            let (file, line, text) = self.line_at(call.position);
            Call {
                function: &self.code.functions[call.function as usize],
                file,
                line,
                text,
            }
        });
        Some(Origin {
            file,
            line,
            text,
            calls: calls.collect(),
            is_added: origin.is_added,
        })
    }

    fn line_at(&self, position: u32) -> (&str, usize, &str) {
        let place = self.sources.place(position);
        (
            &place.file.name,
            place.line_index + 1,
            place.file.line_text(place.line_index),
        )
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({} words for {})", self.words().len(), self.target)
    }
}

/// What expansion produces.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub words: Vec<u32>,
    /// One for each word.
    pub origins: Vec<WordOrigin>,
    pub calls: Vec<CallRecord>,
    pub functions: Vec<String>,
    pub labels: Vec<Label>,
    pub register_names: Vec<RegisterName>,
    pub constants: Vec<ConstantRecord>,
}

#[derive(Debug)]
pub(crate) struct ConstantRecord {
    pub name: String,
    pub value: i64,
    pub position: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WordOrigin {
    pub position: u32,
    /// An index into `Code::calls`.
    pub call: Option<u32>,
    pub is_added: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallRecord {
    /// An index into `Code::functions`.
    pub function: u32,
    /// Of the function's name in the call, and the same as an index into the tokens.
    pub position: u32,
    pub token: u32,
    /// An index into `Code::calls`.
    pub caller: Option<u32>,
}
