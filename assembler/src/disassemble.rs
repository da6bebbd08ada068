//! From machine code back to source.

use std::fmt;

use cwsr_isa::{Instruction, Syntax, Target, decode, instruction_size_words};

/// Machine code as text. It displays as a whole source file.
///
/// In SP3 syntax that file assembles to the very same words. It has no `shader` block, so the
/// assembler adds nothing, and what it once added stands there as instructions.
#[derive(Clone, Debug)]
pub struct Disassembly {
    target: Target,
    /// One for each instruction, and one for each run of words that does not decode.
    pub lines: Vec<DisassemblyLine>,
}

/// One instruction of a [`Disassembly`].
#[derive(Clone, Debug)]
pub struct DisassemblyLine {
    /// Where it starts.
    pub offset_words: usize,
    /// Its machine code.
    pub words: Vec<u32>,
    /// The label that branches to it use, named after its offset in bytes.
    pub label: Option<String>,
    /// The instruction, unless the words do not decode.
    pub instruction: Option<Instruction>,
    /// The instruction in the syntax, or a `.long` directive.
    pub text: String,
}

/// Disassembles any words. Those that are no supported instruction become `.long` directives.
pub fn disassemble(target: Target, words: &[u32], syntax: Syntax) -> Disassembly {
    let mut lines = Vec::new();
    let mut offset_words = 0;
    while offset_words < words.len() {
        let rest = &words[offset_words..];
        let instruction = decode(target, rest).ok();
        let size = instruction.map_or_else(
            || instruction_size_words(target, rest),
            |it| it.size_words(),
        );
        let words = rest[..size].to_vec();
        lines.push(DisassemblyLine {
            offset_words,
            words,
            label: None,
            instruction,
            text: String::new(),
        });
        offset_words += size;
    }
    for index in 0..lines.len() {
        let label = branch_destination(&lines, index).map(|destination| {
            let label = format!("L_{:04x}", lines[destination].offset_words * 4);
            lines[destination].label.insert(label).clone()
        });
        let line = &mut lines[index];
        line.text = match line.instruction {
            Some(instruction) if instruction.is_expressible(syntax) => {
                instruction.text(syntax, label.as_deref())
            }
            Some(instruction) => {
                format!("{} // {}", raw(&line.words), instruction.text(syntax, None))
            }
            None => raw(&line.words),
        };
    }
    Disassembly { target, lines }
}

/// The index of the line that a line branches to, if that is the start of one.
fn branch_destination(lines: &[DisassemblyLine], index: usize) -> Option<usize> {
    let line = &lines[index];
    let distance = line.instruction?.branch_offset_words()?;
    let offset_words =
        (line.offset_words + line.words.len()).checked_add_signed(distance as isize)?;
    lines
        .binary_search_by_key(&offset_words, |line| line.offset_words)
        .ok()
}

fn raw(words: &[u32]) -> String {
    let words: Vec<String> = words.iter().map(|word| format!("{word:#010x}")).collect();
    format!(".long {}", words.join(", "))
}

impl fmt::Display for Disassembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "// Target: {} ({})",
            self.target,
            self.target.llvm_name()
        )?;
        for line in &self.lines {
            if let Some(label) = &line.label {
                writeln!(f, "{label}:")?;
            }
            write!(f, "    {:<71} // {:04x}:", line.text, line.offset_words * 4)?;
            line.words
                .iter()
                .try_for_each(|word| write!(f, " {word:08x}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
