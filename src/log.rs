//! The warnings and source errors of one command.

use std::collections::HashSet;
use std::fmt::Display;

use anyhow::{Result, ensure};
use cwsr_assembler::{Diagnostics, Severity};

use crate::output;

/// The `--deny-warnings` option.
#[derive(clap::Args)]
pub struct LogArgs {
    /// Fail with status 2 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

impl LogArgs {
    pub fn log(&self) -> Log {
        Log {
            deny_warnings: self.deny_warnings,
            ..Log::default()
        }
    }
}

/// Prints each message once on standard error, though one source is built for several arrays.
#[derive(Debug, Default)]
pub struct Log {
    deny_warnings: bool,
    warnings: usize,
    printed: HashSet<String>,
}

impl Log {
    pub fn warn(&mut self, text: impl Display) {
        if self.printed.insert(text.to_string()) {
            self.warnings += 1;
            output::warning(text);
        }
    }

    pub fn diagnostics(&mut self, diagnostics: &Diagnostics) {
        let text = diagnostics.render(true);
        if self.printed.insert(text.clone()) {
            self.warnings += diagnostics.count(Severity::Warning);
            output::message(text);
        }
    }

    /// Fails if there were warnings and they are denied.
    pub fn enforce(&self) -> Result<()> {
        ensure!(
            !self.deny_warnings || self.warnings == 0,
            "{}, and --deny-warnings allows none",
            output::counted(self.warnings, "warning")
        );
        Ok(())
    }
}
