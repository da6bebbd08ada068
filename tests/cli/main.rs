//! End-to-end tests. They are the modules of one program, which keeps linking quick.

mod asm;
mod check;
mod conformance;
mod diff;
mod gate;
mod habits;
mod inputs;
mod patches;
mod regen;
mod support;
