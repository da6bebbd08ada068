//! An assembler and disassembler for SP3, the language of the amdkfd trap handlers.
//!
//! Source goes through a C preprocessor, a parser and an expander that runs functions and loops
//! and encodes instructions. The crate does no I/O: included files come from a callback.
//!
//! ```
//! use cwsr_assembler::{Options, assemble, no_includes};
//! use cwsr_isa::Target;
//!
//! let source = b"var answer = 6 * 7\ns_mov_b32 s0, answer\n";
//! let assembly = assemble("answer.asm", source, &Options::new(Target::Gfx12), &mut no_includes);
//! assert_eq!(assembly.diagnostics.render(false), "");
//! assert_eq!(assembly.image.unwrap().words(), [0xbe80_00aa]);
//! ```

mod analysis;
mod diagnostic;
mod disassemble;
mod expand;
mod image;
mod input;
pub mod limits;
mod line_table;
mod observed;
mod outline;
mod preprocess;
mod source;
mod suggest;
mod syntax;
mod token;
mod unit;

pub use analysis::{Analysis, analyse};
pub use diagnostic::{Diagnostic, Diagnostics, Mark, Severity};
pub use disassemble::{Disassembly, DisassemblyLine, disassemble};
pub use image::{Call, Constant, Image, Label, Origin, RegisterName};
pub use input::{Include, IncludedFile, Includer, Options, no_includes};
pub use line_table::LineTable;
pub use observed::NameValue;
pub use outline::{Definition, NameKind, Outline, OutlinedFile, Piece, Role, Scope};

use unit::Unit;

/// The outcome of [`assemble`].
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The machine code, unless there was an error.
    pub image: Option<Image>,
    /// The errors and warnings.
    pub diagnostics: Diagnostics,
}

/// Assembles the SP3 source `bytes`, which messages call `name`.
pub fn assemble(
    name: &str,
    bytes: &[u8],
    options: &Options,
    include: &mut Includer<'_>,
) -> Assembly {
    assemble_unit(&mut Unit::default(), name, bytes, options, include)
}

/// Assembles one source with each of some options, and reads it only once.
pub fn assemble_each(
    name: &str,
    bytes: &[u8],
    options: &[Options],
    include: &mut Includer<'_>,
) -> Vec<Assembly> {
    let mut unit = Unit::default();
    let one = |options| assemble_unit(&mut unit, name, bytes, options, include);
    options.iter().map(one).collect()
}

/// Leaves `next` ready for the same source.
fn assemble_unit(
    next: &mut Unit,
    name: &str,
    bytes: &[u8],
    options: &Options,
    include: &mut Includer<'_>,
) -> Assembly {
    let mut unit = std::mem::take(next);
    let code = preprocess::run(&mut unit, name, bytes, options, include)
        .and_then(|()| syntax::parse(&mut unit))
        .and_then(|program| expand::run(&mut unit, &program, options.target));
    *next = unit.successor();
    let diagnostics = unit.into_diagnostics();
    let image = code
        .ok()
        .map(|code| Image::new(options.target, code, diagnostics.sources()));
    Assembly { image, diagnostics }
}

/// Runs only the C preprocessor. It gives the tokens of each line that has any.
pub fn preprocess(
    name: &str,
    bytes: &[u8],
    options: &Options,
    include: &mut Includer<'_>,
) -> Result<Vec<Vec<String>>, Diagnostics> {
    let mut unit = Unit::default();
    if preprocess::run(&mut unit, name, bytes, options, include).is_err() {
        return Err(unit.into_diagnostics());
    }
    let lines = unit
        .tokens
        .split(|token| token.kind == token::Kind::Newline);
    let text = |token: &token::Token| unit.names.text(token.name).to_owned();
    Ok(lines
        .filter(|line| !line.is_empty())
        .map(|line| line.iter().map(text).collect())
        .collect())
}
