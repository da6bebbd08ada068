//! The `cwsr` command.

mod cli;

/// A fifth of an assembly is otherwise spent in the allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
