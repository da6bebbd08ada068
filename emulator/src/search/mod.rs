//! Looks for cases that go wrong: at random, in sweeps, and in every order.

mod collector;
mod conclusion;
mod draw;
#[cfg(test)]
mod fast_loop_tests;
mod generator;
mod options;
mod orders;
mod runner;
mod shrink;
mod sweeps;
mod verify;

pub use options::{Options, Shard};
pub use verify::verify;
