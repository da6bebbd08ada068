//! Refuses cases that hardware cannot produce, since a finding in one would be a false alarm.

use super::error::{CaseError, Checked, require};
use super::format::Case;
use super::script::{Cause, EventKind, Path, Preemption, Trap};
use super::text::{Anchor, OneOrEach};
use crate::family::{CodeAtPc, Dispatch, Encoding, ExtraVgprs, Family, Handshake, Sgprs};
use crate::hardware::simd_of;
use crate::vocabulary::{
    AddressKind, Assumption, Choice, MAX_BLOCKS, MAX_EVENTS, MAX_GROUPS, MAX_PREEMPTIONS,
    MAX_SCRATCH_RESERVE_BYTES, MAX_WAVES, Model, NAMED_BARRIERS, SIMDS,
};

const MAX_GROUP_WAVES: u32 = 32;

struct Validator<'a> {
    case: &'a Case,
    family: &'static Family,
    model: &'a Model,
}

impl Case {
    pub(crate) fn validate(&self, family: &'static Family, model: &Model) -> Checked {
        let validator = Validator {
            case: self,
            family,
            model,
        };
        validator.shape()?;
        validator.registers()?;
        let each = |check: &dyn Fn(usize, &Preemption) -> Checked| {
            let mut scripts = self.preemptions.iter().enumerate();
            scripts.try_for_each(|(at, script)| {
                check(at, script).map_err(|error| CaseError {
                    preemption: Some(at),
                    ..error
                })
            })
        };
        each(&|at, script| validator.preemption(at, script))?;
        validator.pool()?;
        let address = |kind, at| self.validate_address(family, model, kind, at);
        address(AddressKind::Tma, 0)?;
        address(AddressKind::Scratch, 0)?;
        if self.second_level_code.is_some() {
            address(AddressKind::SecondLevelCode, 0)?;
        }
        if self.second_level_tma.is_some() {
            address(AddressKind::SecondLevelData, 0)?;
        }
        each(&|at, script| {
            let edited = script.edit.then_some(AddressKind::EditedPc);
            [
                AddressKind::Pc,
                AddressKind::SaveArea,
                AddressKind::RestoreArea,
            ]
            .into_iter()
            .chain(edited)
            .try_for_each(|kind| address(kind, at))
        })
    }

    /// Whether a trap can be added to those that a preemption has.
    pub(crate) fn admits_trap(
        &self,
        family: &'static Family,
        model: &Model,
        earlier: &[Trap],
        trap: Trap,
    ) -> bool {
        Validator {
            case: self,
            family,
            model,
        }
        .trap(earlier, trap)
        .is_ok()
    }

    pub(crate) fn admits_host_trap(
        &self,
        family: &'static Family,
        model: &Model,
        during: Path,
    ) -> bool {
        Validator {
            case: self,
            family,
            model,
        }
        .host_trap("events", during)
        .is_ok()
    }
}

impl Validator<'_> {
    fn shape(&self) -> Checked {
        let Self {
            case,
            family,
            model,
        } = *self;
        let (target, reserve, lanes) = (
            family.target,
            model.scratch_reserve_bytes(),
            case.lanes(family),
        );
        require!(
            reserve <= MAX_SCRATCH_RESERVE_BYTES && reserve.is_multiple_of(4),
            "scratch_reserve",
            "{reserve} is not a multiple of 4 up to the limit of {MAX_SCRATCH_RESERVE_BYTES}"
        );
        steps("waves", case.waves, 1, MAX_GROUP_WAVES, 1)?;
        require!(
            case.groups == 1 || family.has_clusters(),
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
            matches!(lanes, 32 | 64),
            "wave_size",
            "a wave has 32 or 64 lanes"
        );
        require!(
            family.wave_sizes.contains(&lanes),
            "wave_size",
            "{target} has no wave{lanes}"
        );
        if case.is_dynamic() {
            require!(
                family.files.has_dynamic_vgprs,
                "dynamic",
                "dynamic VGPRs are not modelled on {target}"
            );
            require!(lanes == 32, "wave_size", "dynamic VGPRs need wave32");
            require!(
                case.address(family, AddressKind::Scratch, 0) != 0,
                "scratch",
                "a dynamic wave needs scratch"
            );
        }
        self.vgprs(case.vgprs)?;
        steps(
            "lds_bytes",
            case.lds_bytes,
            0,
            family.max_lds_bytes(model),
            family.lds.step_bytes,
        )?;
        if case.named_barriers != 0 {
            require!(family.has_clusters(), "named_barriers", "{target} has none");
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
            !case.traps_off || family.traps.software_entry.is_some(),
            "traps_off",
            "{target} cannot save a wave whose traps are off"
        );
        require!(
            !case.allow_replay || family.roles.allows_replay.exists(),
            "allow_replay",
            "{target} has no such bit"
        );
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

    fn registers(&self) -> Checked {
        let Self {
            case,
            family,
            model,
        } = *self;
        let (target, allocation, extra) = (
            family.target,
            case.allocation(family, model),
            family.files.extra_vgprs,
        );
        if case.shared_vgprs != 0 {
            require!(
                extra == ExtraVgprs::Shared,
                "shared_vgprs",
                "{target} has none"
            );
            require!(allocation.lanes == 64, "shared_vgprs", "they need wave64");
            steps(
                "shared_vgprs",
                case.shared_vgprs,
                0,
                family.max_extra_vgprs(case.vgprs),
                8,
            )?;
        }
        let acc = allocation.acc_vgprs;
        match extra {
            ExtraVgprs::SecondFile => {
                require!(
                    acc == case.vgprs,
                    "acc_vgprs",
                    "on {target} there are as many as `vgprs`"
                );
            }
            ExtraVgprs::SplitFile => {
                steps("acc_vgprs", acc, 0, family.max_extra_vgprs(case.vgprs), 4)?;
                require!(
                    (acc + case.vgprs).is_multiple_of(8),
                    "acc_vgprs",
                    "together with `vgprs` they must be a multiple of 8"
                );
            }
            _ => {
                require!(acc == 0, "acc_vgprs", "{target} has none");
            }
        }
        require!(
            case.sgprs.is_none() || family.files.sgprs != Sgprs::Fixed,
            "sgprs",
            "on {target} every wave has the same"
        );
        case.sgprs.map_or(Ok(()), |sgprs| {
            steps("sgprs", sgprs, 16, Case::MAX_SGPRS, 16)
        })
    }

    fn vgprs(&self, vgprs: u32) -> Checked {
        let block = self.model.block_size.vgprs();
        let (step, most) = match self.case.is_dynamic() {
            true => (block, MAX_BLOCKS * block),
            false => (
                self.family.vgpr_step(self.case.lanes(self.family)),
                self.family.files.max_vgprs,
            ),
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

    fn preemption(&self, at: usize, script: &Preemption) -> Checked {
        let Self {
            case,
            family,
            model,
        } = *self;
        let target = family.target;
        if let Some(vgprs) = &script.vgprs {
            require!(
                case.is_dynamic(),
                "vgprs",
                "only a dynamic wave changes its allocation"
            );
            one_for_each("vgprs", vgprs, case.wave_count(), "wave")?;
            (0..case.wave_count()).try_for_each(|wave| self.vgprs(vgprs.get(wave)))?;
        }
        self.barriers(script)?;
        let has_banks = family.roles.banks.exists();
        let is_known = |encoding: Encoding| match family.traps.code_at_pc {
            CodeAtPc::Unknown => matches!(encoding, Encoding::Nop | Encoding::End),
            CodeAtPc::Scalar => !encoding.is_vector(),
            CodeAtPc::Banked { .. } => true,
        };
        require!(
            script.instruction.is_none_or(is_known),
            "instruction",
            "the model of {target} lacks this one"
        );
        require!(
            has_banks || script.variant == 0,
            "variant",
            "the model of {target} has one of each instruction"
        );
        require!(
            has_banks || !script.sets_banks,
            "sets_banks",
            "{target} has no banks"
        );
        require!(
            case.traps_off || !script.entry_barrier,
            "entry_barrier",
            "it needs `traps_off = true`"
        );
        require!(
            case.traps_off || !script.early_entry,
            "early_entry",
            "it needs `traps_off = true`"
        );
        require!(
            !script.prompt_reply || matches!(family.handshake, Handshake::Polled { .. }),
            "prompt_reply",
            "{target} does not poll for the reply"
        );
        require!(
            script.edit || script.edited_pc.is_none(),
            "edited_pc",
            "it needs `edit = true`"
        );
        steps("first_wave", script.first_wave, 0, case.waves - 1, 1)?;
        require!(
            script.pool_full.is_empty() || case.is_dynamic(),
            "pool_full",
            "only dynamic waves use the pool"
        );
        script
            .pool_full
            .iter()
            .try_for_each(|&wave| self.wave("pool_full", wave))?;
        steps(
            "free_blocks",
            script.free_blocks,
            0,
            model.block_size.pool_blocks(),
            1,
        )?;
        for pin in &script.pins {
            self.wave("pins", pin.wave)?;
            require!(
                case.input_of(family, model, at, pin).is_some(),
                "pins",
                "wave {} has no `{}`",
                pin.wave,
                pin.name
            );
        }
        script
            .traps
            .iter()
            .enumerate()
            .try_for_each(|(index, &trap)| self.trap(&script.traps[..index], trap))?;
        self.events(script)
    }

    fn barriers(&self, script: &Preemption) -> Checked {
        let case = self.case;
        if let Some(states) = &script.barrier {
            require!(
                self.family.has_split_barriers(),
                "barrier",
                "on {} a trap takes a wave out of its barrier",
                self.family.target
            );
            require!(
                case.waves > 1,
                "barrier",
                "a group of one wave has no barrier; set `waves`"
            );
            one_for_each("barrier", states, case.wave_count(), "wave")?;
        }
        if let Some(states) = &script.cluster_barrier {
            require!(
                case.groups > 1,
                "cluster_barrier",
                "one group is no cluster; set `groups`"
            );
            one_for_each("cluster_barrier", states, case.groups as usize, "group")?;
        }
        require!(
            !script.cluster_in_flight
                || script.cluster_barrier.is_some() && script.traps.is_empty(),
            "cluster_in_flight",
            "it needs `cluster_barrier`, and no `traps`"
        );
        Ok(())
    }

    fn host_trap(&self, key: &'static str, during: Path) -> Checked {
        let Self {
            case,
            family,
            model,
        } = *self;
        require!(
            !model.assumes(Assumption::NoHostTraps),
            key,
            "the assumption `{}` rules this out",
            Assumption::NoHostTraps
        );
        require!(
            !case.traps_off,
            key,
            "a wave whose traps are off takes no host trap"
        );
        require!(
            case.second_level || model.assumes(Assumption::LoneHostTraps),
            key,
            "a host trap needs `second_level = true`"
        );
        let may_come = during == Path::Trap
            || family.traps.has_host_traps_in_restore
            || model.assumes(Assumption::HostTrapInRestore);
        require!(
            may_come,
            key,
            "on {} a host trap during a restore needs the assumption `{}`",
            family.target,
            Assumption::HostTrapInRestore
        );
        Ok(())
    }

    fn trap(&self, earlier: &[Trap], Trap { wave, cause, .. }: Trap) -> Checked {
        let Self { case, family, .. } = *self;
        self.wave("traps", wave)?;
        let (roles, reports_first) = (
            &family.roles,
            family.traps.dispatch == Dispatch::ReportFirst,
        );
        let exists = match cause {
            Cause::IllegalInstruction => roles.illegal_instruction.exists(),
            Cause::WaveStart => roles.wave_start.exists(),
            Cause::WaveEnd => roles.wave_end.exists(),
            Cause::PerfSnapshot => roles.perf_snapshot.exists(),
            Cause::Released => family.files.can_release_vgprs,
            Cause::XnackError => family.memory.has_scalar_store_path,
            Cause::HaltedHostTrap | Cause::HaltedFault => reports_first,
            _ => true,
        };
        require!(
            exists,
            "traps",
            "the model of {} has no {cause}",
            family.target
        );
        // Nothing tells such a step from an `s_trap`, and only a debugger asks for one.
        require!(
            cause != Cause::SingleStep || reports_first || case.second_level,
            "traps",
            "a single step needs `second_level = true`"
        );
        require!(
            cause.ends_wave() || !case.traps_off,
            "traps",
            "a wave whose traps are off has no {cause}"
        );
        require!(
            cause != Cause::Released || !case.is_dynamic(),
            "traps",
            "a dynamic wave cannot release its VGPRs"
        );
        if cause.is_host_trap() {
            self.host_trap("traps", Path::Trap)?;
        }
        let excludes = |one: Cause, other: Cause| {
            let has_own_id = other.is_host_trap() && family.traps.host_mark != 0;
            one == other
                || one.ends_wave()
                || one.halts() && other != Cause::PerfSnapshot
                || one == Cause::STrap && (has_own_id || other == Cause::WaveEnd)
        };
        for other in earlier
            .iter()
            .filter(|other| other.wave == wave)
            .map(|other| other.cause)
        {
            require!(
                !excludes(cause, other) && !excludes(other, cause),
                "traps",
                "wave {wave} cannot have {other} and {cause} at one entry; add a preemption for the second"
            );
        }
        Ok(())
    }

    fn events(&self, script: &Preemption) -> Checked {
        require!(
            script.events.len() <= MAX_EVENTS,
            "events",
            "the limit is {MAX_EVENTS}"
        );
        for event in &script.events {
            self.wave("events", event.wave)?;
            if event.what == EventKind::HostTrap {
                self.host_trap("events", event.during)?;
            }
            let needs_pool = event.what == EventKind::Release
                || matches!(script.anchor_of(event), Anchor::Refusal(_));
            require!(
                !needs_pool || !script.pool_full.is_empty(),
                "events",
                "nothing is refused or released unless `pool_full` names a wave"
            );
            require!(
                !needs_pool || event.during == Path::Restore,
                "events",
                "the pool is full only during a restore"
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
