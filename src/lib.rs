//! What the `cwsr` command works with: kernel trees, patches, file formats, case files and reviews.
//!
//! Everything here returns values, and nothing prints. The modules are public only for the command
//! and for this repository's tasks, and may change in any release. The libraries to build on are
//! `cwsr-isa`, `cwsr-assembler` and `cwsr-emulator`.

#[doc(hidden)]
pub mod array;
#[doc(hidden)]
pub mod case_file;
#[doc(hidden)]
pub mod code;
#[doc(hidden)]
pub mod decoded;
#[doc(hidden)]
pub mod definitions;
#[doc(hidden)]
pub mod destination;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod format;
#[cfg(test)]
mod fuzz;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod handler;
#[doc(hidden)]
pub mod listing;
#[doc(hidden)]
pub mod log;
#[doc(hidden)]
pub mod patch;
#[doc(hidden)]
pub mod review;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod second_level;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod status;
#[doc(hidden)]
pub mod style;
#[doc(hidden)]
pub mod survey;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod tree;
#[doc(hidden)]
pub mod verification;
