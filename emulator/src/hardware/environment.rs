//! What stays the same throughout a case.

use crate::family::{Family, TMA_OFFSET_BYTES};
use crate::program::Program;
use crate::program::op::attention;
use crate::value::{Number, Value, ask};
use crate::vocabulary::{Assumption, Model, Unknown};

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
    pub(super) has_colliding_scalar_stores: bool,
    pub(super) drops_lds_acknowledgements: bool,
    /// The bits of [`attention`] that hold throughout.
    pub(super) attention: u32,
}

/// Gives the words that exist, and of which the model knows nothing. Each can be any value.
pub(crate) trait Outside {
    fn word(&self, source: Unknown, wave: usize, index: u32) -> Value;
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
        let has_stale_caches = holds(Assumption::StaleCaches);
        let scratch_needs_enable = holds(Assumption::ScratchNeedsEnable);
        Environment {
            program,
            family: program.family,
            model,
            tma,
            tma_flags,
            second_level,
            is_followed,
            has_stale_caches,
            scratch_needs_enable,
            has_colliding_scalar_stores: holds(Assumption::ScalarStoresCollide),
            drops_lds_acknowledgements: holds(Assumption::LdsStoreAck),
            attention: attention::ALWAYS
                | attention::ALIASED
                | attention::SHARED
                | (attention::MEMORY * u32::from(scratch_needs_enable))
                | (attention::CACHED * u32::from(has_stale_caches)),
        }
    }

    pub fn tba(&self) -> Value {
        self.tma - TMA_OFFSET_BYTES
    }

    /// `None` if nothing says what it is. It starts with the second level's code and data, and the
    /// flags, at 8 bytes each.
    pub(super) fn tma_word(&self, index: usize) -> Option<Value> {
        let [code, data] = self
            .second_level
            .map_or([Value::ZERO; 2], |it| [it.code, it.data]);
        if let Some(pair) = [code, data, self.tma_flags].get(index / 2) {
            return Some(pair.field(32 * (index as u32 % 2), 32));
        }
        let mut pinned = self.model.tma_words.iter();
        let word = pinned.rfind(|word| word.offset_bytes as usize == 4 * index)?;
        Some(word.value.into())
    }
}
