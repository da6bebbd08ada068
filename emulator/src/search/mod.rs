//! Looks for cases that go wrong: at random, in sweeps, in every order, and for every value.

mod arrivals;
mod collector;
mod conclusion;
mod draw;
#[cfg(test)]
mod fast_loop_tests;
mod generator;
mod options;
mod orders;
mod prove;
mod runner;
mod second_level;
mod shrink;
#[cfg(test)]
#[path = "../../tests/emulator/source.rs"]
mod source;
mod sweeps;
mod verify;

pub use options::{Options, Shard};
pub use prove::prove;
pub use verify::verify;
