//! The history of a run that somebody watches.

mod alignment;
mod history;
mod observer;
mod recording;

pub(crate) use alignment::Alignment;
pub use history::Write;
pub(crate) use history::{dies, writes};
pub(crate) use observer::Observer;
pub(crate) use recording::Recording;
