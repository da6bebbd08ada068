//! Tests of the emulator through its public interface.

mod addresses;
mod alu;
mod fuzz;
mod handlers;
mod instructions;
mod proofs;
mod round_trip;
mod rules;
mod source;
mod support;
