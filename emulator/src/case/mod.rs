//! A case: some waves, their state, and what happens to them.
//!
//! These types are the stored format. Users keep cases, so a field keeps its name and meaning,
//! and a new one needs a default that leaves old cases as they were.

mod addresses;
mod error;
mod format;
mod pin;
mod pinned;
mod scenario;
mod script;
mod summary;
mod text;
mod validate;
mod values;

pub(crate) use addresses::{SCRATCH_STRIDE_BYTES, Span};
pub use error::CaseError;
pub use format::Case;
pub(crate) use pin::{Pin, PinName, PinTarget};
pub use scenario::Scenario;
pub(crate) use script::{
    BarrierState, Cause, Event, EventKind, Fields, Path, Preemption, SaveTiming, Trap,
};
pub(crate) use text::{Address, Anchor, Hex, MAX_ANCHOR_INSTRUCTIONS, OneOrEach, Schedule};
pub(crate) use values::{Pattern, Series, Values, purpose};
