//! Runs an AMD GPU trap handler's machine code through save and restore, against a model of its
//! chip, and checks that every wave comes back unharmed.
//!
//! [`verify`] runs many cases and reports each cause once, and [`prove`] does the same for all
//! values. [`Replay`] runs one [`Case`] an instruction at a time. None of them sees labels
//! or source: places in the code are [`Site`]s.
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
mod contract;
mod explain;
mod explore;
mod family;
mod fault;
mod hardware;
mod lint;
mod machine;
mod profile;
mod program;
mod report;
mod space;
mod trace;
mod value;
mod verdict;
mod vocabulary;

pub use case::{Case, CaseError, Scenario};
pub use explain::{
    Action, Failure, Finding, FreeRegisters, Guess, PoolUse, Replay, Sign, Suggestion,
    anchor_events, free_registers, free_registers_at_all,
};
pub use explore::{Claim, Depth, Part, Unproved, UnprovedReason, Way};
pub use family::{RecordLayout, WaveSizes};
pub use fault::{Effort, Unmodelled};
pub use hardware::{Counts, Coverage, Gap};
pub use lint::{Waste, suspect_waste};
pub use profile::{Cost, Loop, Profile, Work};
pub use program::{Hazard, Program, ProgramError};
pub use report::{Proof, Report, explore, prove, run_cases, verify};
pub use space::{Options, Shard};
pub use trace::Write;
pub use verdict::{
    Aspect, Change, Comparison, Difference, Doubt, Likeness, Verdict, compare, judge,
};
pub use vocabulary::{
    Assumption, BarrierCounts, BarrierId, BlockSize, Flow, Happening, Kind, Milestone, Model, Note,
    Omission, Phase, Place, Site, Step, TmaWord, Warning, Word,
};
