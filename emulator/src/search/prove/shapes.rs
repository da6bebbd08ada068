//! The shapes that are proved. A shape is a case with its values left free: its sizes, barriers,
//! pool, events and schedule stay as they are.

use std::fmt::Display;

use crate::case::{Address, Case, Cause, Pattern, Preemption, SaveTiming, Trap};
use crate::family::{Encoding, Family};
use crate::vocabulary::{AddressKind, Model};

/// The keys of the sets follow those of the scenarios and the sweeps.
const FIRST_KEY: u8 = 0x80;
/// How many draws of each class of instruction stand at the PC, beside its plain example.
const VARIANTS: u32 = 3;

pub(in crate::search) struct ShapeSet {
    pub key: u8,
    pub name: &'static str,
    /// Exactly what is in it, in words.
    pub bounds: String,
    pub shapes: Vec<Case>,
}

pub(in crate::search) struct Shapes<'a> {
    pub(super) family: &'static Family,
    pub(super) model: &'a Model,
    pub(super) allows_dynamic: bool,
    seed: u32,
}

/// "a, b or c".
pub(super) fn listed(items: &[impl Display], last_word: &str) -> String {
    let words = Vec::from_iter(items.iter().map(ToString::to_string));
    match &words[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {last_word} {last}", most.join(", ")),
        _ => words.concat(),
    }
}

pub(super) fn with_script(case: &Case, script: Preemption) -> Case {
    Case {
        preemptions: vec![script],
        ..case.clone()
    }
}

/// What an event in a restore leads to has free words too, so the case needs a place for their pins.
pub(super) fn with_sequel(mut case: Case) -> Case {
    let barrier = case.preemptions[0].barrier.clone();
    case.preemptions.push(Preemption {
        barrier,
        ..Preemption::default()
    });
    case
}

impl<'a> Shapes<'a> {
    pub fn new(family: &'static Family, model: &'a Model, allows_dynamic: bool, seed: u32) -> Self {
        Shapes {
            family,
            model,
            allows_dynamic,
            seed,
        }
    }

    /// Sets that the chip has no shape of are left out.
    pub fn sets(&self, is_exhaustive: bool) -> Vec<ShapeSet> {
        let sets = [
            ("sizes", self.sizes(is_exhaustive)),
            ("traps", self.traps()),
            ("requests", self.requests()),
            ("groups", self.groups()),
            ("pool", self.pool()),
            ("queues", self.queues()),
            ("code", self.code()),
        ];
        let sets = sets
            .into_iter()
            .zip(FIRST_KEY..)
            .map(|((name, (mut shapes, bounds)), key)| {
                shapes.retain(|shape| self.is_legal(shape));
                shapes
                    .iter_mut()
                    .for_each(|shape| self.fix_second_level(shape));
                ShapeSet {
                    key,
                    name,
                    bounds,
                    shapes,
                }
            });
        sets.filter(|set| !set.shapes.is_empty()).collect()
    }

    pub(super) fn is_legal(&self, shape: &Case) -> bool {
        shape.validate(self.family, self.model).is_ok()
    }

    /// Its default address follows the TMA's, and must not move when that is pinned.
    fn fix_second_level(&self, shape: &mut Case) {
        if shape.second_level {
            shape.second_level_code = Some(Address(shape.address(
                self.family,
                AddressKind::SecondLevelCode,
                0,
            )));
        }
    }

    /// One wave with the fewest VGPRs.
    pub(super) fn wave(&self, lanes: u32) -> Case {
        Case {
            seed: self.seed,
            values: Pattern::Distinct,
            wave_size: Some(lanes),
            dynamic: Some(false),
            vgprs: self.family.vgpr_step(lanes),
            ..Case::default()
        }
    }

    pub(super) fn smallest(&self) -> Case {
        self.wave(self.family.wave_sizes[0])
    }

    pub(super) fn dynamic(&self, blocks: u32) -> Case {
        Case {
            dynamic: Some(true),
            vgprs: blocks * self.model.block_size.vgprs(),
            ..self.wave(32)
        }
    }

    /// A small wave of each size, and a dynamic one.
    pub(super) fn kinds(&self) -> Vec<Case> {
        let fixed = self.family.wave_sizes.iter().map(|&lanes| self.wave(lanes));
        fixed
            .chain(self.allows_dynamic.then(|| self.dynamic(2)))
            .collect()
    }

    pub(super) fn kinds_with_lds(&self) -> impl Iterator<Item = Case> {
        self.kinds().into_iter().map(|kind| Case {
            lds_bytes: self.family.lds.step_bytes,
            ..kind
        })
    }

    fn queues(&self) -> (Vec<Case>, String) {
        let (mut shapes, mut names) = (Vec::new(), Vec::new());
        let mut add = |name: &'static str, change: &dyn Fn(&mut Case)| {
            for mut shape in self.kinds_with_lds() {
                change(&mut shape);
                if self.is_legal(&shape) {
                    shapes.push(shape);
                    names.push(name);
                }
            }
        };
        add("a record that the debugger rewrites", &|shape| {
            shape.preemptions[0].edit = true
        });
        add("no scratch", &|shape| shape.scratch = Some(Address(0)));
        add("a second level", &|shape| shape.second_level = true);
        add("a reply before the first poll", &|shape| {
            shape.preemptions[0].prompt_reply = true
        });
        add("replay allowed", &|shape| shape.allow_replay = true);
        add("replay allowed", &|shape| {
            shape.allow_replay = true;
            shape.preemptions[0].traps.push(Trap {
                wave: 0,
                cause: Cause::XnackError,
                save: SaveTiming::With,
            });
        });
        for (waves, entry) in [1, 2]
            .into_iter()
            .flat_map(|waves| (0..4).map(move |entry| (waves, entry)))
        {
            add(
                "traps off and each way of entry, also for two waves",
                &|shape| {
                    (shape.traps_off, shape.waves) = (true, waves);
                    (
                        shape.preemptions[0].entry_barrier,
                        shape.preemptions[0].early_entry,
                    ) = (entry & 1 != 0, entry & 2 != 0);
                },
            );
        }
        names.dedup();
        (
            shapes,
            format!("one small wave with {}", names.join("; with ")),
        )
    }

    fn code(&self) -> (Vec<Case>, String) {
        let mut shapes = Vec::new();
        for &encoding in Encoding::ALL {
            for (variant, sets_banks) in
                (0..=VARIANTS).flat_map(|variant| [(variant, false), (variant, true)])
            {
                shapes.push(with_script(
                    &self.smallest(),
                    Preemption {
                        instruction: Some(encoding),
                        variant,
                        sets_banks,
                        ..Preemption::default()
                    },
                ));
            }
        }
        // With no second level, the first goes back to the shader by itself.
        for (&encoding, cause) in Encoding::ALL
            .iter()
            .flat_map(|it| [(it, Cause::STrap), (it, Cause::HostTrap)])
        {
            for sets_banks in [false, true] {
                let traps = vec![Trap {
                    wave: 0,
                    cause,
                    save: SaveTiming::After,
                }];
                shapes.push(with_script(
                    &self.smallest(),
                    Preemption {
                        instruction: Some(encoding),
                        sets_banks,
                        traps,
                        ..Preemption::default()
                    },
                ));
            }
        }
        for second_level in [false, true] {
            let traps = vec![Trap {
                wave: 0,
                cause: Cause::Any,
                save: SaveTiming::After,
            }];
            shapes.push(Case {
                second_level,
                ..with_script(
                    &self.smallest(),
                    Preemption {
                        instruction: Some(Encoding::End),
                        traps,
                        ..Preemption::default()
                    },
                )
            });
        }
        let bounds = match self.family.roles.banks.exists() {
            true => format!(
                "one small wave saved at {} instructions of each of {} classes, with and without one s_set_vgpr_msb after it",
                VARIANTS + 1,
                Encoding::ALL.len()
            ),
            false => "one small wave saved at each instruction that the model has".to_owned(),
        };
        (
            shapes,
            bounds + "; a trap before each class of instruction, and any exception at s_endpgm",
        )
    }
}
