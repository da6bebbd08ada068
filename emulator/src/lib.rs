//! An emulator that checks AMD GPU wave save and restore.
