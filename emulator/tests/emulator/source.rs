//! Assembling code for tests and benchmarks.

use std::path::Path;

use cwsr_assembler::{Include, IncludedFile, Options};
use cwsr_isa::Target;

pub fn assemble(target: Target, source: &str) -> Vec<u32> {
    let handlers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../handlers");
    let mut include = |include: Include| {
        let bytes =
            std::fs::read(handlers.join(include.path)).map_err(|error| error.to_string())?;
        Ok(IncludedFile {
            name: include.path.to_owned(),
            bytes,
        })
    };
    let assembly = cwsr_assembler::assemble(
        "test.asm",
        source.as_bytes(),
        &Options::new(target),
        &mut include,
    );
    let image = assembly
        .image
        .unwrap_or_else(|| panic!("{}", assembly.diagnostics.render(false)));
    image.words().to_vec()
}

pub fn builtin(block_size: u32) -> Vec<u32> {
    assemble(
        Target::Gfx12,
        &format!("#define BLOCK_SIZE {block_size}\n#include \"gfx12.asm\"\n"),
    )
}
