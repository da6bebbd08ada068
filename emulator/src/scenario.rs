//! Draws cases, leaning towards the edges of what hardware can produce.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::case::{
    Address, Anchor, BarrierState, Case, Cause, Event, EventKind, Fields, OneOrEach, Preemption,
    SaveTiming, Trap,
};
use crate::chip::{Chip, TMA_OFFSET_BYTES};
use crate::model::{Assumption, MAX_BLOCKS, Model, SIMDS};
use crate::names::named_enum;
use crate::record::RecordLayout;
use crate::shader::Encoding;

named_enum! {
    /// A family of cases.
    pub enum Scenario ("scenario") {
        /// One wave of every size, with every VGPR count, and LDS from none to the most.
        Static = "static",
        /// One wave that grows and shrinks over several preemptions.
        Dynamic = "dynamic",
        /// Other waves hold the pool at a restore, and release it later.
        PoolFull = "pool-full",
        /// The pool stays full and a save arrives, once or several times running.
        Bypass = "bypass",
        /// Up to 32 waves that share LDS and the barriers.
        Group = "group",
        /// A group in which some or all of the waves take the bypass.
        GroupBypass = "group-bypass",
        /// Traps, exceptions and halted waves, and requests that arrive during a restore.
        Traps = "traps",
    }
}

impl Scenario {
    /// Whether every one of its cases has dynamic VGPRs.
    pub fn needs_dynamic_vgprs(self) -> bool {
        matches!(
            self,
            Self::Dynamic | Self::PoolFull | Self::Bypass | Self::GroupBypass
        )
    }
}

pub(crate) struct Generator<'a> {
    pub chip: &'static Chip,
    pub model: &'a Model,
    pub allows_dynamic: bool,
    pub random: &'a mut ChaCha8Rng,
}

impl Generator<'_> {
    /// The `index`th case of a scenario.
    pub fn case(&mut self, scenario: Scenario, index: u64) -> Case {
        let mut case = Case {
            scenario: Some(scenario),
            seed: self.random.random(),
            ..Case::default()
        };
        self.shape(&mut case, scenario, index);
        case.second_level = self.chance(1, 2);
        case.tma = Some(self.tma());
        let has_scratch = case.is_dynamic() || self.chance(3, 4);
        case.scratch = Some(if has_scratch {
            self.address(1, 256, 1 << 14)
        } else {
            Address(0)
        });
        let count = match scenario {
            Scenario::Dynamic => self.within(2, 4),
            Scenario::Bypass => self.within(1, 4),
            _ => self.within(1, 2),
        };
        case.preemptions = (0..count).map(|_| self.preemption(&case)).collect();
        let bypasses = self.within(1, count);
        for at in 0..count {
            let mut script = std::mem::take(&mut case.preemptions[at as usize]);
            match scenario {
                Scenario::Static | Scenario::Dynamic => {}
                Scenario::PoolFull => self.retry(&case, &mut script),
                Scenario::Group if case.is_dynamic() && self.chance(1, 3) => {
                    self.retry(&case, &mut script)
                }
                Scenario::Group => {}
                // Those before the bypasses leave data behind that has gone stale by then.
                Scenario::Bypass | Scenario::GroupBypass if at < count - bypasses => {}
                Scenario::Bypass | Scenario::GroupBypass => self.bypass(&case, &mut script),
                Scenario::Traps => self.traps(&case, &mut script),
            }
            case.preemptions[at as usize] = script;
        }
        // A bypass leaves no room for the shader, so a run of them has one allocation.
        for at in 1..case.preemptions.len() {
            let before = &case.preemptions[at - 1];
            if !before.pool_full.is_empty()
                && before
                    .events
                    .iter()
                    .any(|event| event.what == EventKind::Save)
            {
                case.preemptions[at].vgprs = before.vgprs.clone();
                case.preemptions[at].free_blocks = 0;
                let (pool_full, events) = (
                    case.preemptions[at - 1].pool_full.clone(),
                    case.preemptions[at - 1].events.clone(),
                );
                (case.preemptions[at].pool_full, case.preemptions[at].events) = (pool_full, events);
            }
        }
        case
    }

    fn shape(&mut self, case: &mut Case, scenario: Scenario, index: u64) {
        let chip = self.chip;
        let may_be_dynamic = self.allows_dynamic && scenario != Scenario::Static;
        let is_dynamic = scenario.needs_dynamic_vgprs() || may_be_dynamic && self.chance(1, 2);
        case.dynamic = Some(is_dynamic);
        let is_wave64 = if scenario == Scenario::Static {
            index % 2 == 1
        } else {
            self.chance(1, 2)
        };
        case.wave_size = if is_wave64 && chip.has_wave64 && !is_dynamic {
            64
        } else {
            32
        };
        case.waves = match scenario {
            Scenario::Group | Scenario::GroupBypass if self.chance(1, 12) => {
                self.edgy(2, 1024 / case.wave_size, 1)
            }
            Scenario::Group | Scenario::GroupBypass => self.within(2, 4),
            Scenario::Traps => self.within(1, 3),
            _ => 1,
        };
        if chip.has_clusters && matches!(scenario, Scenario::Group | Scenario::Traps) {
            if self.chance(1, 2) {
                case.waves = if self.chance(1, 4) { 1 } else { case.waves };
                case.groups = self.within(2, (64 / case.waves).min(4));
            }
            case.named_barriers = if case.waves > 1 && self.chance(1, 2) {
                self.edgy(4, 16, 4)
            } else {
                0
            };
        }

        let step = chip.vgpr_step(case.wave_size);
        let per_simd = case.waves.div_ceil(SIMDS as u32) * case.wave_size / 32;
        let most = chip.max_vgprs.min(1536 / per_simd / step * step);
        case.vgprs = match scenario {
            _ if is_dynamic => self.model.block_size.vgprs(),
            Scenario::Static => step * (1 + (index / 2 % u64::from(most / step)) as u32),
            _ if self.chance(1, 6) => self.edgy(step, most, step),
            _ => step * self.within(1, 3),
        };
        let (step, most) = (chip.lds_step_bytes, chip.max_lds_bytes(self.model));
        case.lds_bytes = match self.within(0, 31) {
            0 => self.edgy(0, most, step),
            1..=11 if scenario == Scenario::Static => self.edgy(0, most, step),
            1..16 => step * self.within(1, 3),
            _ => 0,
        };
    }

    fn preemption(&mut self, case: &Case) -> Preemption {
        let records = RecordLayout::of(case, self.chip, self.model).stride_bytes(case)
            * case.wave_count() as u64;
        let instruction = self.pick(if self.chip.has_banks {
            Encoding::ALL
        } else {
            &[Encoding::Nop, Encoding::End]
        });
        let barrier = |generator: &mut Self, count| {
            use BarrierState::{Completed, Idle, Signalled};
            let states = generator.pick(&[
                &[Idle, Signalled][..],
                &[Idle, Signalled, Completed],
                &[Idle],
                &[Completed],
            ]);
            OneOrEach::Each((0..count).map(|_| generator.pick(states)).collect())
        };
        Preemption {
            vgprs: case.is_dynamic().then(|| {
                OneOrEach::Each((0..case.waves).map(|_| self.allocation(case, 1)).collect())
            }),
            fields: self.pick(&[
                Fields::Mixed,
                Fields::Mixed,
                Fields::Mixed,
                Fields::Ones,
                Fields::Zeros,
            ]),
            pc: Some(self.address(2, 4, 16)),
            instruction: Some(instruction),
            sets_banks: self.chip.has_banks && self.chance(2, 3),
            barrier: (case.waves > 1).then(|| barrier(self, case.wave_count())),
            cluster_barrier: (case.groups > 1).then(|| barrier(self, case.groups as usize)),
            first_wave: self.within(0, case.waves - 1),
            save_area: Some(self.address(3, 128, records)),
            restore_area: Some(self.address(4, 128, records)),
            ..Preemption::default()
        }
    }

    /// At least `least_blocks`, and few enough for all waves of a SIMD to fit.
    fn allocation(&mut self, case: &Case, least_blocks: u32) -> u32 {
        let block_size = self.model.block_size;
        let share = 1 + block_size.pool_blocks() / case.waves.div_ceil(SIMDS as u32);
        block_size.vgprs() * self.edgy(least_blocks, MAX_BLOCKS.min(share), 1)
    }

    /// Fills the pool for some waves, of which the one returned is sure to be refused.
    fn fill_pool(&mut self, case: &Case, script: &mut Preemption) -> u32 {
        let refused = self.within(0, case.waves - 1);
        let odds = self.pick(&[0, 1, 2]);
        script.pool_full = (0..case.waves)
            .filter(|&wave| wave == refused || self.chance(odds, 2))
            .collect();
        let vgprs = self.allocation(case, 2);
        if let Some(OneOrEach::Each(allocations)) = &mut script.vgprs {
            allocations[refused as usize] = vgprs;
        }
        script.free_blocks = self.edgy(0, vgprs / self.model.block_size.vgprs() - 2, 1);
        refused
    }

    fn retry(&mut self, case: &Case, script: &mut Preemption) {
        let wave = self.fill_pool(case, script);
        let at = Some(Anchor::Refusal(self.within(1, 5)));
        // Without the event, the pool is released once nothing else can happen.
        script.events.extend(self.chance(3, 4).then_some(Event {
            what: EventKind::Release,
            wave,
            at,
        }));
    }

    fn bypass(&mut self, case: &Case, script: &mut Preemption) {
        let wave = self.fill_pool(case, script);
        let at = Some(if self.chance(1, 8) {
            Anchor::Instruction(1)
        } else {
            Anchor::Refusal(self.within(1, 3))
        });
        if self.can_raise_host_traps(case) && self.chance(1, 8) {
            script.events.push(Event {
                what: EventKind::HostTrap,
                wave,
                at: Some(Anchor::Refusal(1)),
            });
        }
        script.events.push(Event {
            what: EventKind::Save,
            wave,
            at,
        });
    }

    fn can_raise_host_traps(&self, case: &Case) -> bool {
        case.second_level || self.model.assumes(Assumption::LoneHostTraps)
    }

    fn traps(&mut self, case: &Case, script: &mut Preemption) {
        let last = case.wave_count() as u32 - 1;
        for wave in 0..=last {
            let cause = self.pick(Cause::ALL);
            let is_possible = (!cause.is_host_trap() || self.can_raise_host_traps(case))
                && (cause != Cause::Released || !case.is_dynamic());
            if is_possible && self.chance(3, 4) {
                let save = self.pick(&[SaveTiming::With, SaveTiming::During, SaveTiming::After]);
                script.traps.push(Trap { wave, cause, save });
            }
        }
        for what in [EventKind::Save, EventKind::HostTrap] {
            if self.chance(1, 3) && (what == EventKind::Save || self.can_raise_host_traps(case)) {
                let anchors = [
                    Anchor::FlagAccess(self.within(1, 3)),
                    Anchor::Instruction(self.within(1, 150)),
                    Anchor::Resume,
                ];
                script.events.push(Event {
                    what,
                    wave: self.within(0, last),
                    at: Some(self.pick(&anchors)),
                });
            }
        }
    }

    /// An address in one of eight zones, so that different things never overlap. Half the time,
    /// a 4 GiB boundary lies within `bytes` of it.
    fn address(&mut self, zone: u64, alignment: u64, bytes: u64) -> Address {
        let pages = self.chip.user_address_limit() >> 35;
        let page = match self.within(0, 3) {
            0 => pages - 1,
            _ => self.random.random_range(0..pages),
        };
        let boundary = (page * 8 + zone + 1) << 32;
        let before = match self.within(0, 3) {
            0 | 1 => self.random.random_range(1 << 26..1 << 31),
            // The scalar blocks are at the end of most records, and small against the rest.
            2 if bytes > 1024 => bytes - self.random.random_range(0..1024),
            _ if alignment == 4 => {
                return Address(boundary - 12 + 4 * u64::from(self.within(0, 5)));
            }
            _ => self.random.random_range(0..bytes),
        };
        Address((boundary - before) & !(alignment - 1))
    }

    fn tma(&mut self) -> Address {
        let upper = if self.chance(1, 2) {
            !(self.chip.user_address_limit() - 1)
        } else {
            0
        };
        Address((self.address(0, 4096, TMA_OFFSET_BYTES).0 + TMA_OFFSET_BYTES) | upper)
    }

    /// A multiple of `step`, with either end as likely as a quarter.
    fn edgy(&mut self, least: u32, most: u32, step: u32) -> u32 {
        match self.within(0, 3) {
            0 => least,
            1 => most,
            _ => step * self.within(least / step, most / step),
        }
    }

    fn within(&mut self, least: u32, most: u32) -> u32 {
        self.random.random_range(least..=most)
    }

    fn chance(&mut self, times: u32, out_of: u32) -> bool {
        self.random.random_ratio(times, out_of)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options
            .choose(self.random)
            .expect("the lists of options are not empty")
    }
}

#[cfg(test)]
mod tests {
    use cwsr_isa::Target;
    use rand::SeedableRng;

    use super::*;
    use crate::model::BlockSize;

    #[test]
    fn every_case_that_is_drawn_is_valid_and_survives_being_stored() {
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        let assume = Assumption::ALL.iter().copied().collect();
        let other = Model {
            block_size: BlockSize::ThirtyTwo,
            assume,
            ..Model::default()
        };
        for (target, model) in [
            (Target::Gfx12, &Model::default()),
            (Target::Gfx12, &other),
            (Target::Gfx12_1_0, &other),
        ] {
            let chip = Chip::of(target).unwrap();
            let allows_dynamic = chip.has_dynamic_vgprs;
            let mut generator = Generator {
                chip,
                model,
                allows_dynamic,
                random,
            };
            for &scenario in Scenario::ALL
                .iter()
                .filter(|it| allows_dynamic || !it.needs_dynamic_vgprs())
            {
                for index in 0..3000 {
                    let case = generator.case(scenario, index);
                    assert_eq!(case.validate(chip, model), Ok(()), "{case:?}");
                    if index < 30 {
                        assert_eq!(toml::from_str(&toml::to_string(&case).unwrap()), Ok(case));
                    }
                }
            }
        }
    }
}
