//! What the parts of the preprocessor share.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::macros::Macro;
use crate::input::Includer;
use crate::limits;
use crate::token::{Name, Token};
use crate::unit::{Stopped, Unit};

pub(super) const FAMILY: &str = "ASIC_FAMILY";

pub(super) struct Preprocessor<'a, 'b> {
    pub unit: &'a mut Unit,
    pub include: &'a mut Includer<'b>,
    pub macros: FxHashMap<Name, Rc<Macro>>,
    /// The index of each file that has been read, by name.
    pub files: FxHashMap<String, usize>,
    pub once_only: FxHashSet<usize>,
    pub tokens_left: usize,
    pub bytes_left: usize,
    pub includes_left: usize,
    /// The target defined `ASIC_FAMILY`, so anything else may define it again.
    pub family_is_default: bool,
    pub has_warned_of_family: bool,
}

impl Preprocessor<'_, '_> {
    /// Counts tokens against the limit.
    pub fn spend(&mut self, count: usize, at: Token) -> Result<(), Stopped> {
        self.tokens_left = self.tokens_left.checked_sub(count).ok_or_else(|| {
            self.stop(
                at,
                format!(
                    "the source and its macros pass the limit of {} tokens",
                    limits::TOKENS
                ),
            )
        })?;
        Ok(())
    }

    pub fn error(&mut self, at: Token, message: String) -> Result<(), Stopped> {
        self.unit.report(self.unit.error_at(at, message))
    }

    pub fn stop(&mut self, at: Token, message: String) -> Stopped {
        self.unit.stop(self.unit.error_at(at, message))
    }
}
