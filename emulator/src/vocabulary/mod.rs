//! The words that every layer uses: sites, places, choices and model switches.

mod barrier;
mod bits;
mod check;
mod choice;
mod digest;
mod flow;
mod hwreg;
mod input;
mod limits;
mod model;
mod names;
mod place;
mod site;
mod slot;
mod spares;
mod step;
mod story;
mod word;

pub use barrier::{BarrierCounts, BarrierId};
pub(crate) use bits::{low_bits, mix, set_bits, stretches};
pub(crate) use check::Check;
pub use check::{Kind, Warning};
pub use choice::Phase;
pub(crate) use choice::{Choice, Choices, Request};
pub(crate) use digest::{Digest, Digested};
pub use flow::Flow;
pub(crate) use flow::Sources;
pub(crate) use hwreg::{Bits, Hwreg};
pub(crate) use input::{AddressKind, Author, Input, InputKind, Noise, Unknown};
pub(crate) use limits::{
    MAX_EVENTS, MAX_GROUPS, MAX_PREEMPTIONS, MAX_PROGRAM_WORDS, MAX_WAVES, NAMED_BARRIERS,
};
pub(crate) use model::MAX_SCRATCH_RESERVE_BYTES;
pub use model::{Assumption, BlockSize, Model, TmaWord};
pub(crate) use names::named_enum;
pub(crate) use place::Origin;
pub use place::Place;
pub use site::{Note, Site};
pub(crate) use slot::Slot;
pub(crate) use spares::Spares;
pub use step::{Omission, Step};
pub use story::{Happening, Milestone};
pub use word::Word;
