//! One driver over values, events and orders: it samples, enumerates or proves.

mod arrivals;
mod claim;
mod clean_runs;
mod closure;
mod collector;
mod driver;
mod examples;
#[cfg(test)]
mod fast_loop_tests;
mod gaps;
mod harms;
mod in_order;
#[cfg(test)]
mod inversion_tests;
mod live_code;
mod orders;
#[cfg(test)]
mod path_tests;
mod paths;
mod plan;
mod reach;
mod runner;
#[cfg(test)]
#[path = "../../tests/emulator/source.rs"]
pub(crate) mod source;
mod worker;

pub use claim::{Claim, Way};

pub(crate) use clean_runs::CleanRuns;
pub use collector::Part;
pub(crate) use driver::{Driver, Progress};
pub(crate) use examples::{Examples, Rank, Signature, Symptom};
pub use gaps::{Unproved, UnprovedReason};
pub(crate) use harms::{Harm, Harms, RunId};
pub use plan::Depth;
pub(crate) use reach::excuse;
pub(crate) use runner::Runner;
pub(crate) use worker::Examiner;
