//! Limits far above what any handler needs. Input that passes one is refused by its name, so that
//! nothing makes the assembler hang or run out of memory or stack.

/// Bytes of source, counting a file each time that it is included.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Characters in one name or number.
pub const NAME_LENGTH: usize = 256;
/// Bytes in one string.
pub const STRING_LENGTH: usize = 4096;
/// Tokens that the preprocessor reads or makes by expanding macros.
pub const TOKENS: usize = 2_000_000;
/// Files that include one another.
pub const INCLUDE_DEPTH: usize = 64;
/// `#include` directives followed.
pub const INCLUDES: usize = 10_000;
/// Blocks within blocks, macro calls within macro arguments, and brackets within an `#if`.
pub const NESTING: usize = 64;
/// Function calls within function calls.
pub const CALL_DEPTH: usize = 48;
/// Function calls in all.
pub const CALLS: usize = 1_000_000;
/// Operators, blocks and calls that are being evaluated at one time.
pub const EVALUATION_DEPTH: usize = 256;
/// Rounds of one `for` or `while` loop.
pub const LOOP_ROUNDS: usize = 100_000;
/// Statements and operators evaluated in all.
pub const STEPS: usize = 10_000_000;
/// Labels defined, counting each expansion.
pub const LABELS: usize = 100_000;
/// Words of machine code.
pub const OUTPUT_WORDS: usize = 1 << 20;
/// Errors reported before giving up. Warnings past the same number are dropped.
pub const ERRORS: usize = 50;
