//! Each public item of the three libraries, used as a client of version 0.1.0 would.

mod assembler;
mod emulator;
mod isa;
mod variants;
