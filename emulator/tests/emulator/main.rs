//! Tests of the emulator through its public interface.

mod fuzz;
mod instructions;
mod round_trip;
mod rules;
mod source;
mod support;
