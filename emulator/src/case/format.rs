//! The keys of a case, and what they are when it leaves them out.

use serde::{Deserialize, Serialize};

use super::pin::Pin;
use super::scenario::Scenario;
use super::script::{Preemption, SaveTiming};
use super::text::{Address, Anchor, Hex, Schedule, is_default};
use super::values::Pattern;
use crate::family::{Allocation, ExtraVgprs, Family, RecordLayout, Sgprs};
use crate::program::Program;
use crate::vocabulary::{Input, InputKind, Model, Slot};

/// Everything that decides a run, apart from the handler and the [`Model`](crate::Model).
///
/// A case is read and written through serde. Every field has a default.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scenario: Option<Scenario>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) seed: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) values: Pattern,
    /// What the patterns that repeat words are made of.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) words: Vec<Hex>,
    /// In each group.
    pub(crate) waves: u32,
    #[serde(skip_serializing_if = "is_one")]
    pub(crate) groups: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) wave_size: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dynamic: Option<bool>,
    pub(crate) vgprs: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) shared_vgprs: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) acc_vgprs: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sgprs: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lds_bytes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) named_barriers: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) traps_off: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) allow_replay: bool,
    /// The clock starts anywhere, and moves by any amount between two reads.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) uneven_clock: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) second_level: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) second_level_code: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) second_level_tma: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scratch: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tma: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) schedule: Schedule,
    #[serde(rename = "preemption")]
    pub(crate) preemptions: Vec<Preemption>,
}

/// One wave with 32 VGPRs, saved and restored once.
impl Default for Case {
    fn default() -> Case {
        Case {
            scenario: None,
            seed: 0,
            values: Pattern::default(),
            words: Vec::new(),
            waves: 1,
            groups: 1,
            wave_size: None,
            dynamic: None,
            vgprs: 32,
            shared_vgprs: 0,
            acc_vgprs: None,
            sgprs: None,
            lds_bytes: 0,
            named_barriers: 0,
            traps_off: false,
            allow_replay: false,
            uneven_clock: false,
            second_level: false,
            second_level_code: None,
            second_level_tma: None,
            scratch: None,
            tma: None,
            schedule: Schedule::default(),
            preemptions: vec![Preemption::default()],
        }
    }
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

impl Case {
    /// The most SGPRs of an allocation, where that varies.
    pub(crate) const MAX_SGPRS: u32 = 112;

    /// The scenario that the case was drawn for, if it says.
    pub fn scenario(&self) -> Option<Scenario> {
        self.scenario
    }

    /// The waves of all groups together.
    pub fn wave_count(&self) -> usize {
        self.waves as usize * self.groups as usize
    }

    /// Whether it plays out alike on any two handlers that behave alike. One with several waves
    /// does not, nor one that counts instructions.
    pub(crate) fn is_steady(&self) -> bool {
        self.wave_count() == 1
            && self.preemptions.iter().all(|script| {
                !script
                    .events
                    .iter()
                    .any(|event| event.at.is_some_and(Anchor::counts_code))
                    && script
                        .traps
                        .iter()
                        .all(|trap| trap.save != SaveTiming::During)
            })
    }

    /// The lanes of a wave: 32 if the case does not say, until [`Case::fit_to`] a chip.
    pub fn wave_size(&self) -> u32 {
        self.wave_size.unwrap_or(32)
    }

    /// Fills in the defaults that follow the chip.
    pub fn fit_to(&mut self, program: &Program) {
        self.wave_size = Some(self.lanes(program.family));
    }

    /// The LDS of each group.
    pub fn lds_bytes(&self) -> u32 {
        self.lds_bytes
    }

    /// Whether the waves have dynamic VGPRs.
    pub fn is_dynamic(&self) -> bool {
        self.dynamic.unwrap_or_else(|| {
            self.scenario.is_some_and(Scenario::needs_dynamic_vgprs)
                || self.preemptions.iter().any(|preemption| {
                    !preemption.pool_full.is_empty() || preemption.vgprs.is_some()
                })
        })
    }

    pub(crate) fn lanes(&self, family: &Family) -> u32 {
        self.wave_size.unwrap_or(family.wave_sizes[0])
    }

    /// What a wave is launched with. A dynamic one goes on to other counts of VGPRs.
    pub(crate) fn allocation(&self, family: &Family, model: &Model) -> Allocation {
        Allocation {
            lanes: self.lanes(family),
            vgprs: if self.is_dynamic() {
                model.block_size.vgprs()
            } else {
                self.vgprs
            },
            shared_vgprs: self.shared_vgprs,
            acc_vgprs: self.acc_vgprs.unwrap_or(match family.files.extra_vgprs {
                ExtraVgprs::SecondFile => self.vgprs,
                ExtraVgprs::SplitFile => self.vgprs % 8,
                ExtraVgprs::None | ExtraVgprs::Shared => 0,
            }),
            sgprs: match family.files.sgprs {
                Sgprs::Fixed => Slot::SGPRS.into(),
                Sgprs::Allocated { .. } => self.sgprs.unwrap_or(Self::MAX_SGPRS),
            },
        }
    }

    pub(crate) fn layout(&self, family: &'static Family, model: &Model) -> RecordLayout {
        RecordLayout::new(family, self.allocation(family, model))
    }

    pub(crate) fn vgprs_of(&self, preemption: usize, wave: usize) -> u32 {
        let own = self
            .preemptions
            .get(preemption)
            .and_then(|it| it.vgprs.as_ref());
        own.map_or(self.vgprs, |vgprs| vgprs.get(wave))
    }

    pub(crate) fn most_vgprs_of(&self, wave: usize) -> u32 {
        (0..self.preemptions.len())
            .map(|at| self.vgprs_of(at, wave))
            .max()
            .unwrap_or(self.vgprs)
    }

    /// The words of its group's LDS that a wave's shader writes.
    pub(crate) fn lds_share(&self, wave: usize) -> std::ops::Range<usize> {
        let (waves, words) = (self.waves as usize, self.lds_bytes as usize / 4);
        let position = wave % waves;
        position * words / waves..(position + 1) * words / waves
    }

    /// Orders cases by how much there is to read.
    pub(crate) fn size(&self) -> (usize, usize, u32) {
        let extra = self.shared_vgprs + self.acc_vgprs.unwrap_or(0);
        let vgprs: u32 = (0..self.wave_count())
            .map(|wave| self.most_vgprs_of(wave) + extra)
            .sum();
        (
            self.wave_count(),
            self.preemptions.len(),
            self.lds_bytes + vgprs * self.wave_size(),
        )
    }
}

impl Case {
    /// What a wave's shader holds in a preemption.
    pub(crate) fn allocation_of(
        &self,
        family: &Family,
        model: &Model,
        preemption: usize,
        wave: usize,
    ) -> Allocation {
        Allocation {
            vgprs: self.vgprs_of(preemption, wave),
            ..self.allocation(family, model)
        }
    }

    /// The input that a pin of a preemption is for, if there is such.
    pub(crate) fn input_of(
        &self,
        family: &Family,
        model: &Model,
        preemption: usize,
        pin: &Pin,
    ) -> Option<Input> {
        let allocation = self.allocation_of(family, model, preemption, pin.wave as usize);
        let (kind, index) = pin.name.resolve(family, allocation, self.lds_bytes)?;
        // LDS goes by the first wave of its group.
        let wave = if matches!(kind, InputKind::Lds(_)) {
            pin.wave - pin.wave % self.waves
        } else {
            pin.wave
        };
        Some(Input {
            preemption: preemption as u8,
            wave: wave as u8,
            kind,
            index,
        })
    }
}
