//! Refuses cases that hardware cannot produce, since a finding in one would be a false alarm.

use std::ops::Range;

use super::{
    Address, Anchor, Case, EventKind, MAX_EVENTS, MAX_GROUPS, MAX_PREEMPTIONS, MAX_WAVES,
    OneOrEach, Preemption,
};
use crate::chip::{Chip, TMA_OFFSET_BYTES};
use crate::hardware::NAMED_BARRIERS;
use crate::hardware::pool::simd_of;
use crate::machine::Choice;
use crate::model::{Assumption, MAX_BLOCKS, MAX_SCRATCH_RESERVE_BYTES, Model, SIMDS};
use crate::program::MAX_PROGRAM_WORDS;
use crate::record::RecordLayout;

pub(super) const SCRATCH_STRIDE_BYTES: u64 = 1 << 19;
const MAX_GROUP_WAVES: u32 = 32;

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

macro_rules! require {
    ($holds:expr, $key:expr, $($problem:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(CaseError { preemption: None, key: $key, problem: format!($($problem)*) });
        }
    };
}

type Checked = Result<(), CaseError>;

struct Validator<'a> {
    case: &'a Case,
    chip: &'static Chip,
    model: &'a Model,
}

impl Case {
    pub(crate) fn validate(&self, chip: &'static Chip, model: &Model) -> Checked {
        let validator = Validator {
            case: self,
            chip,
            model,
        };
        validator.shape()?;
        let each = |check: &dyn Fn(usize, &Preemption) -> Checked| {
            self.preemptions
                .iter()
                .enumerate()
                .try_for_each(|(at, preemption)| {
                    check(at, preemption).map_err(|error| CaseError {
                        preemption: Some(at),
                        ..error
                    })
                })
        };
        each(&|_, preemption| validator.preemption(preemption))?;
        validator.pool()?;
        validator.fixed_addresses()?;
        each(&|at, _| validator.addresses(at))
    }
}

impl Validator<'_> {
    fn shape(&self) -> Checked {
        let Self { case, chip, model } = *self;
        let target = chip.target;
        let reserve = model.scratch_reserve_bytes();
        require!(
            reserve <= MAX_SCRATCH_RESERVE_BYTES && reserve.is_multiple_of(4),
            "scratch_reserve",
            "{reserve} is not a multiple of 4 up to the limit of {MAX_SCRATCH_RESERVE_BYTES}"
        );
        steps("waves", case.waves, 1, MAX_GROUP_WAVES, 1)?;
        require!(
            case.groups == 1 || chip.has_clusters,
            "groups",
            "{target} has no clusters"
        );
        steps("groups", case.groups, 1, MAX_GROUPS as u32, 1)?;
        require!(
            case.wave_count() <= MAX_WAVES,
            "groups",
            "the limit is {MAX_WAVES} waves in all"
        );
        require!(
            matches!(case.wave_size, 32 | 64),
            "wave_size",
            "a wave has 32 or 64 lanes"
        );
        require!(
            case.wave_size == 32 || chip.has_wave64,
            "wave_size",
            "{target} has no wave64"
        );
        if case.is_dynamic() {
            require!(
                chip.has_dynamic_vgprs,
                "dynamic",
                "dynamic VGPRs are not modelled on {target}"
            );
            require!(
                case.wave_size == 32,
                "wave_size",
                "dynamic VGPRs need wave32"
            );
            require!(
                case.scratch_of(0) != 0,
                "scratch",
                "a dynamic wave needs scratch"
            );
        }
        self.vgprs(case.vgprs)?;
        steps(
            "lds_bytes",
            case.lds_bytes,
            0,
            chip.max_lds_bytes(model),
            chip.lds_step_bytes,
        )?;
        if case.named_barriers != 0 {
            require!(chip.has_clusters, "named_barriers", "{target} has none");
            require!(
                case.waves > 1,
                "named_barriers",
                "a group of one wave has no barriers"
            );
            steps(
                "named_barriers",
                case.named_barriers,
                0,
                NAMED_BARRIERS as u32,
                4,
            )?;
        }
        require!(
            (1..=MAX_PREEMPTIONS).contains(&case.preemptions.len()),
            "preemption",
            "a case has from 1 to the limit of {MAX_PREEMPTIONS}"
        );
        case.schedule.0.iter().try_for_each(|choice| match *choice {
            Choice::Wave(wave) => self.wave("schedule", wave.into()),
            Choice::Event => Ok(()),
        })
    }

    fn vgprs(&self, vgprs: u32) -> Checked {
        let (step, most) = if self.case.is_dynamic() {
            (
                self.model.block_size.vgprs(),
                MAX_BLOCKS * self.model.block_size.vgprs(),
            )
        } else {
            (
                self.chip.vgpr_step(self.case.wave_size),
                self.chip.max_vgprs,
            )
        };
        steps("vgprs", vgprs, step, most, step)
    }

    fn wave(&self, key: &'static str, wave: u32) -> Checked {
        let last = self.case.wave_count() - 1;
        require!(
            wave as usize <= last,
            key,
            "there is no wave {wave}; the last is {last}"
        );
        Ok(())
    }

    fn preemption(&self, preemption: &Preemption) -> Checked {
        let case = self.case;
        if let Some(vgprs) = &preemption.vgprs {
            require!(
                case.is_dynamic(),
                "vgprs",
                "only a dynamic wave changes its allocation"
            );
            one_for_each("vgprs", vgprs, case.wave_count(), "wave")?;
            (0..case.wave_count()).try_for_each(|wave| self.vgprs(vgprs.get(wave)))?;
        }
        if let Some(states) = &preemption.barrier {
            require!(
                case.waves > 1,
                "barrier",
                "a group of one wave has no barrier; set `waves`"
            );
            one_for_each("barrier", states, case.wave_count(), "wave")?;
        }
        if let Some(states) = &preemption.cluster_barrier {
            require!(
                case.groups > 1,
                "cluster_barrier",
                "one group is no cluster; set `groups`"
            );
            one_for_each("cluster_barrier", states, case.groups as usize, "group")?;
        }
        let target = self.chip.target;
        let needs_banks = preemption
            .instruction
            .is_some_and(|encoding| encoding.is_vector());
        require!(
            self.chip.has_banks || !needs_banks,
            "instruction",
            "only gfx12_1_0 has this one"
        );
        require!(
            self.chip.has_banks || !preemption.sets_banks,
            "sets_banks",
            "{target} has no banks"
        );
        steps("first_wave", preemption.first_wave, 0, case.waves - 1, 1)?;
        require!(
            preemption.pool_full.is_empty() || case.is_dynamic(),
            "pool_full",
            "only dynamic waves use the pool"
        );
        preemption
            .pool_full
            .iter()
            .try_for_each(|&wave| self.wave("pool_full", wave))?;
        steps(
            "free_blocks",
            preemption.free_blocks,
            0,
            self.model.block_size.pool_blocks(),
            1,
        )?;
        self.traps(preemption)?;
        self.events(preemption)
    }

    fn host_trap(&self, key: &'static str) -> Checked {
        require!(
            self.case.second_level || self.model.assumes(Assumption::LoneHostTraps),
            key,
            "a host trap needs `second_level = true`"
        );
        Ok(())
    }

    fn traps(&self, preemption: &Preemption) -> Checked {
        for (index, trap) in preemption.traps.iter().enumerate() {
            let wave = trap.wave;
            self.wave("traps", wave)?;
            let is_first = preemption.traps[..index]
                .iter()
                .all(|earlier| earlier.wave != wave);
            require!(
                is_first,
                "traps",
                "wave {wave} has two; add a preemption for the second"
            );
            require!(
                trap.cause != super::Cause::Released || !self.case.is_dynamic(),
                "traps",
                "a dynamic wave cannot release its VGPRs"
            );
            if trap.cause.is_host_trap() {
                self.host_trap("traps")?;
            }
        }
        Ok(())
    }

    fn events(&self, preemption: &Preemption) -> Checked {
        require!(
            preemption.events.len() <= MAX_EVENTS,
            "events",
            "the limit is {MAX_EVENTS}"
        );
        for event in &preemption.events {
            self.wave("events", event.wave)?;
            if event.what == EventKind::HostTrap {
                self.host_trap("events")?;
            }
            let needs_pool = event.what == EventKind::Release
                || matches!(preemption.anchor_of(event), Anchor::Refusal(_));
            require!(
                !needs_pool || !preemption.pool_full.is_empty(),
                "events",
                "nothing is refused or released unless `pool_full` names a wave"
            );
        }
        Ok(())
    }

    /// Waves that can never fit together would wait for each other whatever the handler does.
    fn pool(&self) -> Checked {
        let block_size = self.model.block_size;
        let mut needed = [0; SIMDS];
        for wave in (0..self.case.wave_count()).filter(|_| self.case.is_dynamic()) {
            needed[simd_of(wave)] += self.case.most_vgprs_of(wave) / block_size.vgprs() - 1;
        }
        let (most, capacity) = (
            needed.into_iter().max().unwrap_or(0),
            block_size.pool_blocks(),
        );
        require!(
            most <= capacity,
            "vgprs",
            "one SIMD's waves need {most} blocks of a pool of {capacity}"
        );
        Ok(())
    }

    fn span(
        &self,
        key: &'static str,
        start: u64,
        bytes: u64,
        alignment: u64,
    ) -> Result<Range<u64>, CaseError> {
        let limit = self.chip.user_address_limit();
        require!(
            start.is_multiple_of(alignment),
            key,
            "{start:#x} is not a multiple of {alignment}"
        );
        require!(
            (0x1000..=limit - bytes).contains(&start),
            key,
            "{start:#x} leaves no room for {bytes:#x} bytes between 0x1000 and {limit:#x}"
        );
        Ok(start..start + bytes)
    }

    fn handler_span(&self) -> Range<u64> {
        let start = self.case.tma().wrapping_sub(TMA_OFFSET_BYTES);
        start..start.saturating_add(4 * MAX_PROGRAM_WORDS as u64)
    }

    fn scratch_span(&self) -> Result<Range<u64>, CaseError> {
        let bytes = SCRATCH_STRIDE_BYTES * self.case.wave_count() as u64;
        match self.case.scratch {
            Some(Address(0)) => Ok(0..0),
            Some(Address(start)) => self.span("scratch", start, bytes, 256),
            None => Ok(self.case.scratch_of(0)..self.case.scratch_of(0) + bytes),
        }
    }

    fn fixed_addresses(&self) -> Checked {
        let handler = self.handler_span();
        // The upper half is the lower one over again, with every bit above it set.
        let upper = !(self.chip.user_address_limit() - 1);
        let start = if handler.start & upper == upper {
            handler.start & !upper
        } else {
            handler.start
        };
        require!(
            self.span("tma", start, 4 * MAX_PROGRAM_WORDS as u64, 256)
                .is_ok(),
            "tma",
            "{:#x} is not a multiple of 256 with room for the handler around it, in either half of a {}-bit address space",
            self.case.tma(),
            self.chip.address_bits
        );
        require!(
            !overlap(&handler, &self.scratch_span()?),
            "scratch",
            "it overlaps the handler"
        );
        Ok(())
    }

    fn addresses(&self, preemption: usize) -> Checked {
        let case = self.case;
        let records = RecordLayout::of(case, self.chip, self.model).stride_bytes(case)
            * case.wave_count() as u64;
        let code = self.span("pc", case.pc(preemption), 64, 4)?;
        let code = code.start - 64..code.end;
        let taken = [self.handler_span(), self.scratch_span()?];
        require!(
            !taken.iter().any(|other| overlap(&code, other)),
            "pc",
            "it overlaps scratch or the handler"
        );
        for (key, start) in [
            ("save_area", case.save_area(preemption)),
            ("restore_area", case.restore_area(preemption)),
        ] {
            let area = self.span(key, start, records, 128)?;
            let is_free = !taken
                .iter()
                .chain([&code])
                .any(|other| overlap(&area, other));
            require!(
                is_free,
                key,
                "it overlaps scratch, the handler or the shader"
            );
        }
        Ok(())
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn steps(key: &'static str, value: u32, least: u32, most: u32, step: u32) -> Checked {
    require!(
        (least..=most).contains(&value) && value.is_multiple_of(step),
        key,
        "{value} is not {} from {least} to the limit of {most}",
        if step == 1 {
            "a number".to_owned()
        } else {
            format!("a multiple of {step}")
        }
    );
    Ok(())
}

fn one_for_each<T>(key: &'static str, values: &OneOrEach<T>, count: usize, noun: &str) -> Checked {
    if let OneOrEach::Each(values) = values {
        let given = values.len();
        require!(
            given == count,
            key,
            "expected {count} values, one for each {noun}, but found {given}"
        );
    }
    Ok(())
}
