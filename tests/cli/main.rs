//! End-to-end tests. They are the modules of one program, which keeps linking quick.

mod asm;
mod cases;
mod check;
mod conformance;
mod diff;
mod edits;
mod gate;
mod habits;
mod html;
mod inputs;
mod patches;
mod prompt;
mod regen;
mod replay;
mod review;
mod support;
mod verify;
mod verify_kernels;
