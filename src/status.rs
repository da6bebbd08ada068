//! How a command ends.

use std::process::ExitCode;

/// The exit status of a command. A command that returns `Err` ends as [`Status::BadInput`].
///
/// Ordered by severity, so that `max` combines the outcomes of several parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// 0: all is well.
    #[default]
    Success,
    /// 1: a difference or a finding.
    Failure,
    /// 3: the handler does something that the emulator does not model, or an array cannot be built.
    NotModelled,
    /// 2: bad input or usage, including source that does not assemble.
    BadInput,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Failure => 1,
            Status::BadInput => 2,
            Status::NotModelled => 3,
        })
    }
}
