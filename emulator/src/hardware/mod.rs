//! What the chip does with an instruction. Nothing here knows what a handler is for.

mod access;
mod address;
mod barriers;
mod bulk;
mod core;
mod counters;
mod environment;
mod execute;
mod fast;
mod hazards;
mod hwreg;
mod locate;
mod memory;
mod pool;
mod recorder;
mod scalar;
mod scalar_access;
mod scalars;
mod snapshot;
mod state;
mod system;
mod vector;
mod view;
mod wave;

pub(crate) use barriers::{Barriers, Completions};
pub(crate) use environment::{Environment, SecondLevel};
pub(crate) use execute::Pause;
pub(crate) use memory::{Lds, STACK_BYTES, ShaderCode};
pub(crate) use pool::{Pool, simd_of};
pub(crate) use recorder::Recorder;
pub use recorder::{Counts, Coverage, Gap};
pub(crate) use scalars::Scalars;
pub(crate) use snapshot::Snapshot;
pub(crate) use state::Hardware;
pub(crate) use system::{Effect, IDENTIFIER, barrier_id};
pub(crate) use wave::{Launch, RegisterFile, Wave};
