//! Three sweeps that leave nothing out within their bounds. They are not multiplied together.

mod orders;

use crate::case::{
    Anchor, BarrierState, Case, Event, EventKind, MAX_ANCHOR_INSTRUCTIONS, OneOrEach, Preemption,
};
use crate::chip::Chip;
use crate::model::{MAX_BLOCKS, Model};
use crate::program::Program;
use crate::report::Harvest;
use crate::runner::Runner;

const SIZES: usize = 0;
const ARRIVALS: usize = 1;

pub(crate) struct Sweeps<'a> {
    chip: &'static Chip,
    model: &'a Model,
    allows_dynamic: bool,
    /// One wave of each size and VGPR count.
    shapes: Vec<Case>,
    /// Restores whose last event is to be moved through every instruction.
    restores: Vec<Case>,
    /// Cases to run in every order.
    groups: Vec<Case>,
}

impl<'a> Sweeps<'a> {
    /// The seed changes the values in the registers and nothing else.
    pub fn new(program: &Program, model: &'a Model, allows_dynamic: bool, seed: u32) -> Self {
        let (shapes, restores, groups) = Default::default();
        let mut sweeps = Sweeps {
            chip: program.chip,
            model,
            allows_dynamic,
            shapes,
            restores,
            groups,
        };
        let plain = Case {
            seed,
            dynamic: Some(false),
            ..Case::default()
        };
        sweeps.shapes = sweeps.shapes(&plain);
        sweeps.restores = sweeps.restores(&plain);
        sweeps.groups = sweeps.groups(&plain);
        sweeps
    }

    fn wave_sizes(&self) -> &'static [u32] {
        if self.chip.has_wave64 {
            &[32, 64]
        } else {
            &[32]
        }
    }

    fn lds_sizes(&self) -> u64 {
        u64::from(self.chip.max_lds_bytes(self.model) / self.chip.lds_step_bytes) + 1
    }

    fn dynamic(&self, case: &Case, blocks: u32) -> Case {
        Case {
            dynamic: Some(true),
            vgprs: blocks * self.model.block_size.vgprs(),
            ..case.clone()
        }
    }

    fn shapes(&self, plain: &Case) -> Vec<Case> {
        let fixed = self.wave_sizes().iter().flat_map(|&wave_size| {
            let step = self.chip.vgpr_step(wave_size);
            (1..=self.chip.max_vgprs / step).map(move |steps| Case {
                wave_size,
                vgprs: steps * step,
                ..plain.clone()
            })
        });
        let dynamic = (1..=MAX_BLOCKS)
            .filter(|_| self.allows_dynamic)
            .map(|blocks| self.dynamic(plain, blocks));
        fixed.chain(dynamic).collect()
    }

    fn restores(&self, plain: &Case) -> Vec<Case> {
        let mut restores = Vec::new();
        for waves in [1, 2] {
            let barrier = (waves == 2)
                .then(|| OneOrEach::Each(vec![BarrierState::Signalled, BarrierState::Idle]));
            let preemptions = vec![Preemption {
                barrier,
                ..Preemption::default()
            }];
            let base = Case {
                waves,
                lds_bytes: self.chip.lds_step_bytes,
                second_level: true,
                preemptions,
                ..plain.clone()
            };
            for wave in 0..waves {
                let mut cases: Vec<Case> = self
                    .wave_sizes()
                    .iter()
                    .map(|&wave_size| Case {
                        wave_size,
                        ..base.clone()
                    })
                    .collect();
                if self.allows_dynamic {
                    let mut refused = self.dynamic(&base, 3);
                    refused.preemptions[0].pool_full = vec![wave];
                    refused.preemptions[0].events = vec![Event {
                        what: EventKind::Release,
                        wave,
                        at: Some(Anchor::Refusal(3)),
                    }];
                    cases.extend([self.dynamic(&base, 1), self.dynamic(&base, 3), refused]);
                }
                for (mut case, what) in cases.iter().flat_map(|case| {
                    [EventKind::Save, EventKind::HostTrap].map(|what| (case.clone(), what))
                }) {
                    case.preemptions[0].events.push(Event {
                        what,
                        wave,
                        at: None,
                    });
                    restores.push(case);
                }
            }
        }
        restores
    }

    fn groups(&self, plain: &Case) -> Vec<Case> {
        let base = Case {
            vgprs: self.chip.vgpr_step(32),
            lds_bytes: self.chip.lds_step_bytes,
            ..plain.clone()
        };
        let mut groups = Vec::new();
        for waves in [3, 2] {
            // Waves differ only in their values, so which is first in the first save does not matter.
            for states in barrier_states(waves) {
                let first = Preemption {
                    barrier: Some(states),
                    ..Preemption::default()
                };
                let case = Case {
                    waves,
                    preemptions: vec![first],
                    ..base.clone()
                };
                if self.allows_dynamic {
                    groups.extend(self.bypasses(&self.dynamic(&case, 2)));
                }
                if self.chip.has_clusters && waves == 2 {
                    groups.push(Case {
                        named_barriers: 4,
                        ..case.clone()
                    });
                }
                groups.push(case);
            }
        }
        // Two groups of two waves have too many orders, and are left to the random scenarios.
        for members in [3, 2].into_iter().filter(|_| self.chip.has_clusters) {
            groups.extend(barrier_states(members).map(|states| {
                let first = Preemption {
                    cluster_barrier: Some(states),
                    ..Preemption::default()
                };
                Case {
                    groups: members,
                    preemptions: vec![first],
                    ..base.clone()
                }
            }));
        }
        groups
    }

    /// The case as it is, and with each set of waves bypassing and each wave first in that save.
    fn bypasses(&self, case: &Case) -> Vec<Case> {
        let mut cases = vec![case.clone()];
        for (set, first_wave) in
            (1..1u32 << case.waves).flat_map(|set| (0..case.waves).map(move |first| (set, first)))
        {
            let mut case = case.clone();
            let script = &mut case.preemptions[0];
            script.pool_full = (0..case.waves)
                .filter(|wave| set >> wave & 1 == 1)
                .collect();
            script.events = vec![Event {
                what: EventKind::Save,
                wave: script.pool_full[0],
                at: Some(Anchor::Refusal(1)),
            }];
            let again = Preemption {
                first_wave,
                barrier: script.barrier.clone(),
                ..Preemption::default()
            };
            case.preemptions.push(again);
            cases.push(case);
        }
        cases
    }

    /// The units of work of each sweep.
    pub fn sizes(&self) -> [u64; 3] {
        [
            self.shapes.len() as u64 * self.lds_sizes(),
            self.restores.len() as u64,
            self.groups.len() as u64,
        ]
    }

    pub fn descriptions(&self) -> Vec<(&'static str, Option<String>)> {
        let (chip, block) = (self.chip, self.model.block_size.vgprs());
        let if_dynamic = |text: String| {
            if self.allows_dynamic {
                text
            } else {
                String::new()
            }
        };
        let counts: Vec<String> = (self.wave_sizes().iter())
            .map(|&size| {
                format!(
                    "wave{size} with {0} to {1} VGPRs in steps of {0}",
                    chip.vgpr_step(size),
                    chip.max_vgprs
                )
            })
            .collect();
        let lds_step = chip.lds_step_bytes;
        let sizes = format!(
            "one wave, one preemption: {}{}; each with 0 to {} bytes of LDS in steps of {lds_step}",
            counts.join(", "),
            if_dynamic(format!(
                ", dynamic with 1 to {MAX_BLOCKS} blocks of {block}"
            )),
            chip.max_lds_bytes(self.model),
        );
        let arrivals = format!(
            "a save request, and a host trap, before every instruction of each wave's restore: groups of 1 and 2 \
             with {lds_step} bytes of LDS, in one order; 32 static VGPRs in each wave size{}",
            if_dynamic(
                ", and 1 or 3 blocks, the 3 also with the pool full for three tries".to_owned()
            ),
        );
        let orders = format!(
            "groups of 2 and 3 waves with the fewest VGPRs and {lds_step} bytes of LDS: every barrier state{}{}; \
             each in every order of the operations that waves can observe",
            if_dynamic(
                ", also with 2 blocks, every set of waves that bypass once and every first wave"
                    .to_owned()
            ),
            if chip.has_clusters {
                "; 2 waves with 4 named barriers; every cluster barrier state for 2 and 3 groups of 1 wave"
            } else {
                ""
            },
        );
        vec![
            ("sizes", Some(sizes)),
            ("arrivals", Some(arrivals)),
            ("orders", Some(orders)),
        ]
    }

    pub fn run(&self, runner: &mut Runner, harvest: &mut Harvest, sweep: usize, index: u64) {
        match sweep {
            SIZES => {
                let lds_bytes = (index % self.lds_sizes()) as u32 * self.chip.lds_step_bytes;
                let case = Case {
                    lds_bytes,
                    ..self.shapes[(index / self.lds_sizes()) as usize].clone()
                };
                let faults = runner.follow(&case);
                harvest.add_run(runner, (sweep, index), &case, faults);
            }
            ARRIVALS => {
                let mut case = self.restores[index as usize].clone();
                let last = case.preemptions[0].events.len() - 1;
                for instruction in 1..=MAX_ANCHOR_INSTRUCTIONS {
                    case.preemptions[0].events[last].at = Some(Anchor::Instruction(instruction));
                    let faults = runner.follow(&case);
                    let is_endless = faults
                        .found
                        .iter()
                        .any(|fault| fault.check == crate::fault::Check::Endless);
                    harvest.add_run(
                        runner,
                        (sweep, index << 32 | u64::from(instruction)),
                        &case,
                        faults,
                    );
                    if is_endless || runner.missed_events.contains(&(0, last)) {
                        break;
                    }
                }
            }
            _ => orders::explore(
                runner,
                harvest,
                (sweep, index),
                &self.groups[index as usize],
            ),
        }
    }
}

fn barrier_states(members: u32) -> impl Iterator<Item = OneOrEach<BarrierState>> {
    const STATES: [BarrierState; 3] = [
        BarrierState::Idle,
        BarrierState::Signalled,
        BarrierState::Completed,
    ];
    (0..3usize.pow(members)).map(move |number| {
        OneOrEach::Each(
            (0..members)
                .map(|digit| STATES[number / 3usize.pow(digit) % 3])
                .collect(),
        )
    })
}
