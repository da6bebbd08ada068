//! Looks for cases that go wrong: at random, in sweeps, in every order, and for every value.

mod arrivals;
mod blame;
mod collector;
mod compare;
mod conclusion;
mod draw;
#[cfg(test)]
mod fast_loop_tests;
mod generator;
mod liveness;
mod options;
mod orders;
mod prove;
mod runner;
mod sample;
mod second_level;
mod shrink;
#[cfg(test)]
#[path = "../../tests/emulator/source.rs"]
mod source;
mod sweeps;
mod verify;

pub use blame::Blame;
pub use compare::{Aspect, Comparison, Cost, Difference, Likeness, Rigour, Work, compare};
pub use liveness::{FreeRegisters, free_registers};
pub use options::{Options, Shard};
pub use prove::prove;
pub use verify::verify;
