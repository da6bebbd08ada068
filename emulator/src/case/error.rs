//! Why a case is refused.

/// What is wrong with a case.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}`{key}`: {problem}", preemption.map_or(String::new(), |at| format!("preemption {}, ", at + 1)))]
#[non_exhaustive]
pub struct CaseError {
    /// The index of the preemption that has the key, if it is not a key of the case itself.
    pub preemption: Option<usize>,
    /// The key at fault.
    pub key: &'static str,
    /// What it should be.
    pub problem: String,
}

pub(super) type Checked = Result<(), CaseError>;

macro_rules! require {
    ($holds:expr, $key:expr, $($problem:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(CaseError { preemption: None, key: $key, problem: format!($($problem)*) });
        }
    };
}

pub(super) use require;
