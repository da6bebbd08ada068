//! Everything that a case has beyond the plainest one, with how to take it out and how to name it.

use crate::case::{
    Address, Anchor, BarrierState, Case, Hex, OneOrEach, Pattern, Pin, PinTarget, Preemption,
    SaveTiming,
};
use crate::family::Family;
use crate::program::Program;
use crate::vocabulary::{AddressKind, Choice, Model, Place, set_bits};

use super::wording::trigger as words;

const FOUR_GIB: u64 = 1 << 32;

type ScriptChange = fn(&mut Preemption);
type Change<'a> = Box<dyn Fn(&mut Case) + 'a>;

pub(super) struct Feature<'a> {
    /// What is true of the case until `change` is made. It is part of the trigger if the fault
    /// then goes away. Empty if the change only makes the case easier to read.
    pub condition: String,
    pub change: Change<'a>,
    /// The change makes the case no simpler, and is made only to learn the trigger.
    pub is_probe: bool,
    /// The condition holds of any larger case too.
    pub is_lower_bound: bool,
}

struct Features<'a> {
    case: &'a Case,
    program: &'a Program,
    family: &'static Family,
    model: &'a Model,
    all: Vec<Feature<'a>>,
}

/// The larger parts come first. A change need not alter the case, nor leave it valid.
pub(super) fn features<'a>(
    case: &'a Case,
    program: &'a Program,
    model: &'a Model,
) -> Vec<Feature<'a>> {
    let mut features = Features {
        case,
        program,
        family: program.family,
        model,
        all: Vec::new(),
    };
    features.waves();
    features.settings();
    features.sizes();
    for at in 0..case.preemptions.len() {
        features.script(at);
        features.pins(at);
    }
    features.addresses();
    features.all
}

impl<'a> Features<'a> {
    fn add(&mut self, condition: impl Into<String>, change: impl Fn(&mut Case) + 'a) {
        self.all.push(Feature {
            condition: condition.into(),
            change: Box::new(change),
            is_probe: false,
            is_lower_bound: false,
        });
    }

    fn probe(&mut self, condition: String, change: impl Fn(&mut Case) + 'a) {
        self.all.push(Feature {
            condition,
            change: Box::new(change),
            is_probe: true,
            is_lower_bound: false,
        });
    }

    fn lower_bound(&mut self, condition: String, change: impl Fn(&mut Case) + 'a) {
        self.all.push(Feature {
            condition,
            change: Box::new(change),
            is_probe: false,
            is_lower_bound: true,
        });
    }

    fn in_script(
        &mut self,
        at: usize,
        condition: impl Into<String>,
        change: impl Fn(&mut Preemption) + 'a,
    ) {
        self.add(condition, move |case| change(&mut case.preemptions[at]));
    }

    fn waves(&mut self) {
        let case = self.case;
        for at in (0..case.preemptions.len()).rev() {
            self.add("", move |case| _ = case.preemptions.remove(at));
        }
        self.probe("the wave is preempted more than once".into(), |case| {
            case.preemptions.truncate(1)
        });
        self.lower_bound(
            format!("the cluster has at least {} groups", case.groups),
            drop_last_group,
        );
        self.add("", |case| {
            (case.waves / 2..case.waves)
                .rev()
                .for_each(|wave| drop_wave(case, wave))
        });
        for wave in (0..case.waves).rev() {
            let condition = match wave + 1 == case.waves {
                true => format!("the group has at least {} waves", case.waves),
                false => String::new(),
            };
            self.lower_bound(condition, move |case| drop_wave(case, wave));
        }
    }

    fn settings(&mut self) {
        let family = self.family;
        self.add("the group has named barriers", |case| {
            case.named_barriers = 0;
            case.preemptions
                .iter_mut()
                .for_each(|script| script.named_signals = None);
        });
        self.add("the group has LDS", |case| case.lds_bytes = 0);
        self.add("the wave has shared VGPRs", |case| case.shared_vgprs = 0);
        self.add("", |case| case.acc_vgprs = None);
        self.add("the wave has fewer SGPRs than the most", |case| {
            case.sgprs = None
        });
        self.add("the clock moves unevenly", |case| case.uneven_clock = false);
        self.add("STATUS.ALLOW_REPLAY is 1", |case| case.allow_replay = false);
        self.add("the wave's traps are off", |case| case.traps_off = false);
        let repeats = if self.case.values.repeats_words() {
            "the registers hold particular values"
        } else {
            ""
        };
        self.add(repeats, |case| {
            case.values = Pattern::Distinct;
            case.words.clear();
        });
        let own = self.case.lanes(family);
        for &lanes in family.wave_sizes.iter().filter(|&&lanes| lanes != own) {
            let condition = format!("the wave is a wave{own}");
            let resize = move |case: &mut Case| {
                case.wave_size = Some(lanes);
                case.vgprs = case.vgprs.next_multiple_of(family.vgpr_step(lanes));
            };
            match lanes < own {
                true => self.add(condition, resize),
                false => self.probe(condition, resize),
            }
        }
        self.add("the wave has dynamic VGPRs", |case| {
            if case.is_dynamic() {
                case.dynamic = Some(false);
                case.scenario.take_if(|it| it.needs_dynamic_vgprs());
                case.preemptions
                    .iter_mut()
                    .for_each(|script| script.vgprs = None);
            }
        });
        self.add("there is a second-level handler", |case| {
            case.second_level = false
        });
        self.add("", |case| case.seed = Case::default().seed);
    }

    fn sizes(&mut self) {
        let case = self.case;
        let step = match case.is_dynamic() {
            true => self.model.block_size.vgprs(),
            false => self.family.vgpr_step(case.lanes(self.family)),
        };
        // One allocation for all reads best, and is also the smallest when there is one wave.
        let most = (0..case.wave_count())
            .map(|wave| case.most_vgprs_of(wave))
            .max();
        self.add("the VGPR counts differ", move |case| {
            case.vgprs = most.unwrap_or(case.vgprs);
            case.preemptions
                .iter_mut()
                .for_each(|script| script.vgprs = None);
        });
        self.lower(
            "the group",
            "named barriers",
            case.named_barriers,
            4,
            |case, count| case.named_barriers = count,
        );
        self.lower(
            "the group",
            "bytes of LDS",
            case.lds_bytes,
            self.family.lds.step_bytes,
            |case, bytes| case.lds_bytes = bytes,
        );
        self.lower(
            "the wave",
            "shared VGPRs",
            case.shared_vgprs,
            8,
            |case, count| case.shared_vgprs = count,
        );
        if let Some(acc_vgprs) = case.acc_vgprs {
            // The two counts of a split file go in steps of 8 together.
            self.lower("the wave", "AccVGPRs", acc_vgprs, 8, |case, count| {
                case.acc_vgprs = Some(count)
            });
            self.lower("the wave", "VGPRs", case.vgprs, 8, |case, count| {
                case.vgprs = count
            });
        }
        self.lower("the wave", "VGPRs", case.vgprs, step, |case, count| {
            case.vgprs = count
        });
        if case.vgprs == step {
            let condition = format!("the wave has exactly {step} VGPRs");
            self.probe(condition, move |case| case.vgprs += step.max(8));
        }
        for (at, script) in case.preemptions.iter().enumerate() {
            let Some(OneOrEach::Each(counts)) = &script.vgprs else {
                continue;
            };
            for (wave, &count) in counts.iter().enumerate() {
                self.lower("a wave", "VGPRs", count, step, move |case, count| {
                    if let Some(OneOrEach::Each(counts)) = &mut case.preemptions[at].vgprs {
                        counts[wave] = count;
                    }
                });
            }
        }
    }

    /// Offers ever smaller cuts in a size, down to one step.
    fn lower(
        &mut self,
        owner: &str,
        noun: &str,
        size: u32,
        step: u32,
        set: impl Fn(&mut Case, u32) + Copy + 'a,
    ) {
        let mut steps = size.div_ceil(step).saturating_sub(1);
        while steps != 0 {
            let condition = match steps {
                1 => format!("{owner} has at least {size} {noun}"),
                _ => String::new(),
            };
            self.lower_bound(condition, move |case| set(case, size - steps * step));
            steps /= 2;
        }
    }

    fn script(&mut self, at: usize) {
        let script = &self.case.preemptions[at];
        self.in_script(at, "", |it| {
            it.pool_full.clear();
            it.events.clear();
        });
        for (index, trap) in script.traps.iter().enumerate().rev() {
            self.in_script(at, words::cause(trap.cause), move |it| {
                _ = it.traps.remove(index)
            });
            self.in_script(at, words::timing(trap.save), move |it| {
                it.traps[index].save = SaveTiming::With
            });
            if trap.save == SaveTiming::During {
                self.in_script(at, "", move |it| it.traps[index].save = SaveTiming::After);
            }
        }
        for (index, event) in script.events.iter().enumerate().rev() {
            let condition = words::event(event, script.anchor_of(event));
            self.in_script(at, condition, move |it| _ = it.events.remove(index));
            self.in_script(at, "", move |it| {
                if let Some(
                    Anchor::Refusal(count) | Anchor::FlagAccess(count) | Anchor::Instruction(count),
                ) = &mut it.events[index].at
                {
                    *count = 1;
                }
            });
        }
        for index in (0..script.pool_full.len()).rev() {
            self.in_script(at, "no VGPRs are free at the restore", move |it| {
                _ = it.pool_full.remove(index)
            });
        }
        self.in_script(at, "", |it| it.barrier = None);
        for wave in 0..self.case.wave_count() {
            let state = script
                .barrier
                .as_ref()
                .map_or(BarrierState::Idle, |it| it.get(wave));
            self.in_script(at, words::barrier(state), move |it| match &mut it.barrier {
                Some(OneOrEach::Each(states)) => states[wave] = BarrierState::Idle,
                all => *all = None,
            });
        }
        #[rustfmt::skip]
        let flags: [(&str, ScriptChange); 16] = [
            ("the reply to the save message comes late", |it| it.late_reply = false),
            ("the wave is restored on another compute unit", |it| it.moves = false),
            ("a named barrier has signals", |it| it.named_signals = None),
            ("a signal to the cluster barrier is in flight", |it| it.cluster_in_flight = false),
            ("the cluster barrier is in use", |it| it.cluster_barrier = None),
            ("the trap entry asks for a barrier", |it| it.entry_barrier = false),
            ("the wave traps before its save request", |it| it.early_entry = false),
            ("the save message is answered before the first poll", |it| it.prompt_reply = false),
            ("the debugger edits the save area", |it| it.edit = false),
            ("another wave than wave 0 saves the LDS", |it| it.first_wave = 0),
            ("some VGPRs are free, but too few", |it| it.free_blocks = 0),
            (words::fields(script.fields), |it| it.fields = Default::default()),
            ("the next instruction sets the VGPR banks", |it| it.sets_banks = false),
            ("", |it| it.variant = 0),
            ("the shader stops at a particular instruction", |it| it.instruction = None),
            ("", |it| it.pins.retain(is_register)),
        ];
        for (condition, change) in flags {
            self.in_script(at, condition, change);
        }
    }

    fn pins(&mut self, at: usize) {
        for (index, pin) in self.case.preemptions[at].pins.iter().enumerate().rev() {
            let value = pin.value.0;
            let set = move |value| {
                move |case: &mut Case| case.preemptions[at].pins[index].value = Hex(value)
            };
            let mut registers = self.family.registers.stored();
            let register = registers.find(|it| is_register(pin) && pin.name.to_string() == it.name);
            let Some(register) = register.filter(|_| value != 0) else {
                let condition = match register {
                    Some(_) => String::new(),
                    None => format!("{} is {value:#x}", pin.name),
                };
                self.in_script(at, condition, move |it| _ = it.pins.remove(index));
                continue;
            };
            self.add("", set(0));
            let place = Place::Hardware {
                wave: 0,
                id: register.id,
            };
            for bit in set_bits(value.into()) {
                self.add("", set(value & !(1 << bit)));
                // The field is needed only if no other bit of the register would do instead.
                let (condition, field) = words::bit(self.program, place, bit as u32);
                self.probe(condition, set(!field));
            }
        }
    }

    fn addresses(&mut self) {
        use AddressKind::*;
        let once = [SecondLevelCode, SecondLevelData, Scratch, Tma].map(|kind| (kind, 0));
        let each = (0..self.case.preemptions.len())
            .flat_map(|at| [EditedPc, Pc, SaveArea, RestoreArea].map(|kind| (kind, at)));
        for (kind, at) in once.into_iter().chain(each) {
            let address = self.case.address(self.family, kind, at);
            let span = self.case.span(self.family, self.model, kind);
            let plain = Case::default().address(self.family, kind, at);
            let set = move |address: Option<u64>| {
                move |case: &mut Case| {
                    if let Some(own @ Some(_)) = case.address_mut(kind, at) {
                        *own = address.map(Address);
                    }
                }
            };
            let crosses = address % FOUR_GIB + span.after_bytes > FOUR_GIB;
            self.add(words::address(kind, address, crosses), set(None));
            // Any boundary will do, and one just after the start is the first that is crossed.
            let boundary = plain / FOUR_GIB * FOUR_GIB;
            if crosses {
                self.add("", set(Some(boundary - span.alignment)));
            } else if address.is_multiple_of(FOUR_GIB) {
                self.add("", set(Some(boundary)));
            }
        }
    }
}

pub(super) fn is_register(pin: &Pin) -> bool {
    matches!(pin.name.target, PinTarget::Register(_))
}

fn drop_last_group(case: &mut Case) {
    if case.groups == 1 {
        return;
    }
    case.groups -= 1;
    let kept = case.wave_count() as u32;
    renumber(case, |wave| (wave < kept).then_some(wave));
    for script in &mut case.preemptions {
        match &mut script.cluster_barrier {
            Some(OneOrEach::Each(states)) if case.groups > 1 => {
                states.truncate(case.groups as usize)
            }
            states if case.groups == 1 => (*states, script.cluster_in_flight) = (None, false),
            _ => {}
        }
    }
}

/// Takes the wave at this position out of every group.
fn drop_wave(case: &mut Case, position: u32) {
    let size = case.waves;
    if position >= size || size == 1 {
        return;
    }
    case.waves -= 1;
    let closed_up = |at: u32| at - u32::from(at > position);
    renumber(case, |wave| {
        (wave % size != position).then(|| wave / size * (size - 1) + closed_up(wave % size))
    });
    for script in &mut case.preemptions {
        script.first_wave = closed_up(script.first_wave).min(size - 2);
        script.barrier = script.barrier.take().filter(|_| size > 2);
    }
    case.named_barriers *= u32::from(size > 2);
}

/// `new_number` gives `None` for the waves that go.
fn renumber(case: &mut Case, new_number: impl Fn(u32) -> Option<u32>) {
    let update = |wave: &mut u32| new_number(*wave).map(|number| *wave = number).is_some();
    fn thin<T>(values: &mut Option<OneOrEach<T>>, stays: impl Fn(u32) -> bool) {
        if let Some(OneOrEach::Each(values)) = values {
            let mut waves = 0..;
            values.retain(|_| waves.next().is_some_and(&stays));
        }
    }
    for script in &mut case.preemptions {
        thin(&mut script.vgprs, |wave| new_number(wave).is_some());
        thin(&mut script.barrier, |wave| new_number(wave).is_some());
        script.pool_full.retain_mut(update);
        script.traps.retain_mut(|trap| update(&mut trap.wave));
        script.events.retain_mut(|event| update(&mut event.wave));
        script.pins.retain_mut(|pin| update(&mut pin.wave));
    }
    case.schedule.0.retain_mut(|choice| match choice {
        Choice::Wave(wave) => new_number((*wave).into())
            .map(|number| *wave = number as u8)
            .is_some(),
        Choice::Event => true,
    });
}
