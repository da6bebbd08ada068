//! The history of a run that somebody watches, and what it says about the cause of a fault.

mod blame;
mod history;
mod observer;
mod origin;
mod parting;
mod recording;

pub(crate) use blame::assign;
pub use history::Step;
pub(crate) use history::last_write;
pub(crate) use observer::Observer;
pub(crate) use origin::{dropped_bit, undefined_origin};
pub(crate) use parting::{Alignment, Link, Parting};
pub(crate) use recording::{Recording, Symptom};
