//! Runs an AMD GPU trap handler's machine code through save and restore, against a model of
//! gfx12 or gfx12.1, and checks that every wave comes back unharmed.
//!
//! [`verify`] runs many cases and reports each cause once. [`Replay`] runs one [`Case`] an
//! instruction at a time. Neither sees labels or source: places in the code are [`Site`]s.
//!
//! ```
//! use cwsr_emulator::{Kind, Model, Options, Program, verify};
//! use cwsr_isa::Target;
//!
//! // A handler that only ends the wave: `s_endpgm`.
//! let program = Program::new(Target::Gfx12, &[0xBFB0_0000])?;
//! let mut options = Options::default();
//! options.cases = 10;
//! let report = verify(&program, &Model::default(), &options, &|_, _| {})?;
//! assert_eq!(report.failures[0].finding.kind, Kind::Protocol);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod check;
mod chip;
mod exhaustive;
mod fault;
mod finding;
mod hardware;
mod machine;
mod model;
mod names;
mod place;
mod program;
mod record;
mod registers;
mod replay;
mod report;
mod runner;
mod scenario;
mod schedule;
mod shader;
mod shrink;
mod story;
mod tally;
mod trace;
mod verify;
mod word;

pub use case::{Case, CaseError};
pub use fault::{Kind, Note, Unmodelled};
pub use finding::Finding;
pub use hardware::{BarrierCounts, BarrierId};
pub use machine::Phase;
pub use model::{Assumption, BlockSize, Model};
pub use place::Place;
pub use program::{Program, ProgramError, Site};
pub use record::RecordLayout;
pub use replay::{PoolUse, Replay};
pub use report::{Failure, Part, Report};
pub use scenario::Scenario;
pub use story::{Happening, Milestone};
pub use tally::{Counts, Coverage, Gap, Warning};
pub use trace::{Flow, Step};
pub use verify::{Options, Shard, verify};
pub use word::Word;
