//! What users are told: findings and their ids, reports, how two reports compare, and a replay.

mod anchor;
mod finding;
mod observations;
mod proof;
mod replay;
mod standing;
mod summary;

pub use anchor::anchor_events;
pub use finding::Finding;
pub(crate) use finding::{Identity, number, with_fields};
pub use observations::Observations;
pub(crate) use observations::{CaseKey, Sighting};
pub use proof::{Proof, Unproved, UnprovedReason};
pub use replay::{PoolUse, Replay};
pub use standing::Standing;
pub use summary::{Failure, Part, Report};
