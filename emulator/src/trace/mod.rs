//! The history of a run that somebody watches, and what it says about the cause of a fault.

mod blame;
mod history;
mod observer;

pub(crate) use blame::assign;
pub use history::Step;
pub(crate) use history::last_write;
pub(crate) use observer::Observer;
