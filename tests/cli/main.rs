//! End-to-end tests. They are the modules of one program, which keeps linking quick.

mod asm;
mod check;
mod conformance;
mod diff;
mod edits;
mod gate;
mod habits;
mod inputs;
mod patches;
mod regen;
mod support;
mod verify;
mod verify_kernels;
