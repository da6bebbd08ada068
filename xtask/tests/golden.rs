//! `golden/` holds what the built-in handler assembles to.

use std::process::Command;

#[test]
fn golden_is_up_to_date() {
    let status = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .arg("golden")
        .status();
    assert!(status.unwrap().success());
}
