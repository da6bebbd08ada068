//! The `cwsr` command line.

fn main() {}
