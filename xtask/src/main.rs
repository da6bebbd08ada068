//! Maintenance tasks for this repository.

fn main() {}
