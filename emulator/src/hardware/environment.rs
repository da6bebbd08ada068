//! What stays the same throughout a case.

use crate::family::{Family, TMA_OFFSET_BYTES};
use crate::program::Program;
use crate::value::{Number, Value, ask};
use crate::vocabulary::{Assumption, Model};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Environment<'a> {
    pub program: &'a Program,
    pub family: &'static Family,
    pub model: &'a Model,
    pub tma: Value,
    pub tma_flags: Value,
    pub second_level: Option<SecondLevel>,
    /// A domain follows the run, so values may have terms.
    pub is_followed: bool,
    pub(super) has_stale_caches: bool,
    pub(super) scratch_needs_enable: bool,
    pub(super) drops_lds_acknowledgements: bool,
    /// Nothing about the case keeps the fast loop from running.
    pub(super) is_ordinary: bool,
}

/// The addresses that the TMA has for a second-level handler.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SecondLevel {
    pub code: Value,
    pub data: Value,
}

impl<'a> Environment<'a> {
    pub fn new(
        program: &'a Program,
        model: &'a Model,
        tma: Value,
        tma_flags: Value,
        second_level: Option<SecondLevel>,
    ) -> Self {
        let holds = |assumption| model.assumes(assumption) && program.heeds(assumption);
        let is_followed = ask(|_| ()).is_some();
        let unusual = [
            Assumption::StaleCaches,
            Assumption::ScratchNeedsEnable,
            Assumption::LdsStoreAck,
        ]
        .map(holds);
        Environment {
            program,
            family: program.family,
            model,
            tma,
            tma_flags,
            second_level,
            is_followed,
            has_stale_caches: unusual[0],
            scratch_needs_enable: unusual[1],
            drops_lds_acknowledgements: unusual[2],
            is_ordinary: !is_followed && !unusual.contains(&true),
        }
    }

    pub fn tba(&self) -> Value {
        self.tma - TMA_OFFSET_BYTES
    }

    /// The second level's code and data, and the flags, at 8 bytes each.
    pub(super) fn tma_word(&self, index: usize) -> Value {
        let [code, data] = self
            .second_level
            .map_or([Value::ZERO; 2], |it| [it.code, it.data]);
        [code, data, self.tma_flags][index / 2].field(32 * (index as u32 % 2), 32)
    }
}
