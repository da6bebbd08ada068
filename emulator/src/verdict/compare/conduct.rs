//! What others can see of a handler in one case, and how that differs between two handlers.
//!
//! Values are compared as the checks compare them, so that a domain can look for inputs that differ.

use std::collections::BTreeSet;

use crate::case::{Case, Schedule};
use crate::contract::scalar_bits;
use crate::family::{Allocation, RecordLayout, TRAP_PC};
use crate::fault::{Concern, Item, Observation};
use crate::hardware::{Recorder, Snapshot};
use crate::machine::{Machine, Scheduler};
use crate::program::Program;
use crate::value::{Cells, Value};
use crate::vocabulary::{
    Check, Choice, Choices, Happening, Milestone, Model, Place, Site, Slot, named_enum,
};

named_enum! {
    /// What two handlers differ in.
    pub enum Aspect ("aspect") {
        /// The messages, barriers, allocations and exits of a wave, or their order.
        Order = "order",
        /// A word of a save record.
        Record = "record",
        /// A word of the scratch that is reserved for the handler.
        Scratch = "scratch",
        /// The state in which a wave goes back to its shader.
        Resume = "resume",
        /// The state in which it goes to the second level.
        HandOver = "hand-over",
        /// A rule that only one of them breaks, such as that of waiting for a load.
        Rule = "rule",
    }
}

/// One way in which two runs differ.
#[derive(Clone, Debug)]
pub(super) struct Contrast {
    pub aspect: Aspect,
    /// What differs, without the numbers of waves, lanes or like registers.
    pub subject: String,
    pub message: String,
    pub wave: usize,
    /// Which of the wave's milestones shows it in the new handler, and in what place.
    pub moment: Option<(usize, Option<Place>)>,
    pub site: Option<Site>,
}

pub(super) struct Conduct {
    story: Vec<Milestone>,
    snapshots: Vec<(usize, Snapshot)>,
    pub observation: Observation,
    pub schedule: Schedule,
}

/// Runs the lowest or the highest wave that can run. Unlike a stored or a drawn schedule, that
/// gives two handlers the same order however many turns each takes.
pub(super) struct ByNumber {
    pub is_reversed: bool,
}

impl Scheduler for ByNumber {
    fn choose(&mut self, choices: Choices) -> Option<Choice> {
        match self.is_reversed && !choices.event {
            true => choices.iter().last(),
            false => choices.iter().next(),
        }
    }
}

impl Conduct {
    pub fn of(program: &Program, model: &Model, case: &Case, mut order: ByNumber) -> Conduct {
        let mut recorder = Recorder {
            story: Some(Vec::new()),
            snapshots: Some(Vec::new()),
            ..Recorder::new(program)
        };
        let mut machine = Machine::new(program, model, case);
        let mut turns = Vec::new();
        order.drive(&mut machine, &mut recorder, &mut turns);
        Conduct {
            story: recorder.story.unwrap_or_default(),
            snapshots: recorder.snapshots.unwrap_or_default(),
            observation: machine.dismantle(),
            schedule: Schedule(turns),
        }
    }

    /// What a wave does that others can see, each with its place in the story and among the
    /// wave's own milestones. How often it polls is its own business.
    fn acts(&self, wave: usize) -> impl Iterator<Item = Act<'_>> {
        let own = self
            .story
            .iter()
            .enumerate()
            .filter(move |it| it.1.wave == wave);
        own.zip(0..)
            .filter_map(move |((told, milestone), ordinal)| {
                let deed = match milestone.what {
                    Happening::AllocationRefused { .. } => return None,
                    Happening::Signalled { barrier, .. } => format!("signals {barrier}"),
                    Happening::Passed { barrier } => format!("waits at {barrier}"),
                    Happening::SaveBegan { .. } => "sends the save message".to_owned(),
                    Happening::Interrupted { .. } => "interrupts the host".to_owned(),
                    Happening::AllocationGranted { vgprs } => {
                        format!("runs s_alloc_vgpr for {vgprs} VGPRs")
                    }
                    Happening::HandedOver => "calls the second level".to_owned(),
                    Happening::Saved => "ends with s_endpgm_saved".to_owned(),
                    Happening::Resumed => "returns to the shader".to_owned(),
                    what => what.to_string(),
                };
                let first = self.snapshots.partition_point(|it| it.0 < told);
                let snapshot = self.snapshots.get(first).filter(|it| it.0 == told);
                Some(Act {
                    what: milestone.what,
                    site: milestone.site?,
                    deed,
                    ordinal,
                    snapshot: snapshot.map(|it| &it.1).filter(|it| it.wave == wave),
                })
            })
    }
}

struct Act<'a> {
    what: Happening,
    site: Site,
    /// What it does, to follow "the restore".
    deed: String,
    ordinal: usize,
    snapshot: Option<&'a Snapshot>,
}

pub(super) fn contrasts(
    program: &Program,
    model: &Model,
    case: &Case,
    [old, new]: &[Conduct; 2],
) -> Vec<Contrast> {
    let mut judge = Judge {
        program,
        layout: case.layout(program.family, model),
        waves_in_group: case.waves as usize,
        found: Vec::new(),
        wave: 0,
        ordinal: 0,
        aspect: Aspect::Order,
    };
    for wave in 0..case.wave_count() {
        judge.order(wave, [old, new]);
        // Only the exits that both make in the same order are the same moments.
        let exits = [old, new].map(|side| side.acts(wave).filter(|act| act.snapshot.is_some()));
        let [old_exits, new_exits] = exits;
        for (before, after) in old_exits
            .zip(new_exits)
            .take_while(|pair| pair.0.deed == pair.1.deed)
        {
            if let Some(pair) = before.snapshot.zip(after.snapshot) {
                judge.wave = wave;
                judge.ordinal = after.ordinal;
                judge.state(after.what, pair.into());
            }
        }
    }
    judge.rules([&old.observation, &new.observation]);
    judge.found
}

struct Judge<'a> {
    program: &'a Program,
    layout: RecordLayout,
    waves_in_group: usize,
    found: Vec<Contrast>,
    wave: usize,
    ordinal: usize,
    aspect: Aspect,
}

fn is_alike([old, new]: [Value; 2], mask: u64) -> bool {
    let undefined = (old.undefined() ^ new.undefined()) & mask;
    old == new || undefined == 0 && new.matches(old, mask & !old.undefined())
}

impl Judge<'_> {
    fn order(&mut self, wave: usize, sides: [&Conduct; 2]) {
        let [old, new] = sides.map(|side| Vec::from_iter(side.acts(wave)));
        let same = old
            .iter()
            .zip(&new)
            .take_while(|pair| pair.0.deed == pair.1.deed)
            .count();
        let last_exit = new[..same].iter().rfind(|act| act.snapshot.is_some());
        let is_restore = last_exit.is_some_and(|act| act.what == Happening::Saved);
        let part = if is_restore { "restore" } else { "save" };
        // What follows the end of a save belongs to the restore.
        let comes_later = |acts: &[Act], deed: &str| match &acts[same..] {
            [first, next, ..] => first.what != Happening::Saved && next.deed == deed,
            _ => false,
        };
        let change = match (old.get(same), new.get(same)) {
            (None, None) => return,
            (Some(was), Some(is))
                if comes_later(&new, &was.deed) && comes_later(&old, &is.deed) =>
            {
                format!(
                    "now {} before it {}; the old one did the reverse",
                    is.deed, was.deed
                )
            }
            (Some(was), Some(is)) if comes_later(&new, &was.deed) => {
                format!("now {}; the old one did not", is.deed)
            }
            (Some(was), Some(is)) if !comes_later(&old, &is.deed) => {
                format!("now {} where the old one {}", is.deed, was.deed)
            }
            (Some(was), _) => format!("no longer {}", was.deed),
            (None, Some(is)) => format!("now {}; the old one did not", is.deed),
        };
        self.found.push(Contrast {
            aspect: Aspect::Order,
            subject: format!("{part} {change}").replace(|c: char| c.is_ascii_digit(), ""),
            message: format!("the {part} of wave {wave} {change}"),
            wave,
            moment: new.get(same).map(|act| (act.ordinal, None)),
            site: new.get(same).map(|act| act.site),
        });
    }

    fn rules(&mut self, sides: [&Observation; 2]) {
        let [old, new] = sides.map(|it| BTreeSet::from_iter(it.items.iter().map(|it| it.0)));
        // A wrong word that has been told of needs no second entry.
        let is_told =
            |item: &&Item| matches!(item.check, Check::Resume | Check::Layout | Check::HandOver);
        let has_words = self.found.iter().any(|it| it.aspect != Aspect::Order);
        for item in old
            .symmetric_difference(&new)
            .filter(|item| !(has_words && is_told(item)))
        {
            let is_new = new.contains(item);
            let mut faults = sides[usize::from(is_new)].faults.iter();
            let fault = faults.find(|fault| fault.item() == *item);
            let what = fault.map_or(format!("the check {item} fails"), |it| {
                crate::explain::message(it, self.program)
            });
            let side = if is_new { "new" } else { "old" };
            self.found.push(Contrast {
                aspect: Aspect::Rule,
                subject: item.to_string(),
                message: format!("only in the {side} handler, {what}"),
                wave: fault.map_or(0, |fault| fault.wave),
                moment: None,
                site: fault.filter(|_| is_new).map(|fault| fault.site),
            });
        }
    }

    fn add(&mut self, subject: String, name: &str, values: [String; 2], place: Option<Place>) {
        let (aspect, wave, [was, is]) = (self.aspect, self.wave, values);
        let when = match aspect {
            Aspect::Resume => " when it resumes",
            Aspect::HandOver => " when it goes to the second level",
            _ => "",
        };
        if (self.found.iter()).all(|it| (it.aspect, &it.subject) != (aspect, &subject)) {
            self.found.push(Contrast {
                aspect,
                subject,
                message: format!("{name} of wave {wave} is {is}{when}, and was {was}"),
                wave,
                moment: Some((self.ordinal, place)),
                site: None,
            });
        }
    }

    fn add_word(&mut self, subject: String, place: Place, name: &str, values: [Value; 2]) {
        let [old, new] = values.map(Value::word);
        let bits = old.value ^ new.value | old.undefined ^ new.undefined;
        let name = match &self.program.field_names(place, bits)[..] {
            fields @ [_, ..] if fields.len() <= 4 => format!("{name} ({})", fields.join(", ")),
            _ => name.to_owned(),
        };
        let words = [old, new].map(|word| word.to_string());
        self.add(subject, &name, words, Some(place));
    }

    fn state(&mut self, what: Happening, sides: [&Snapshot; 2]) {
        let (wave, operands) = (self.wave, sides.map(|side| side.operand));
        let (aspect, operand) = match what {
            Happening::Resumed => (Aspect::Resume, "the PC"),
            Happening::HandedOver => (Aspect::HandOver, "the PC"),
            Happening::Interrupted { .. } => (Aspect::Order, "the interrupt's payload"),
            _ => (Aspect::Record, ""),
        };
        self.aspect = aspect;
        let family = self.program.family;
        let mask = match aspect {
            Aspect::Resume if family.traps.masks_return_address => family.address_mask(),
            _ => u64::MAX,
        };
        if !is_alike(operands, mask) {
            let values = operands.map(|it| format!("{:#x}", it.sample()));
            self.add(operand.to_owned(), operand, values, None);
        }
        match aspect {
            Aspect::Order => return,
            Aspect::Record => self.record(sides),
            _ => self.registers(sides),
        }
        self.aspect = Aspect::Scratch;
        let lanes = sides[0].allocation.lanes;
        self.cells("scratch", sides.map(|it| &it.reserve), |index| {
            Place::Scratch {
                wave,
                lane: index % lanes,
                offset_bytes: index / lanes * 4,
            }
        });
    }

    fn cells(&mut self, subject: &str, sides: [&Cells; 2], place: impl Fn(u32) -> Place) {
        if let Some((index, values)) = differing(sides).next() {
            let place = place(index);
            self.add_word(subject.to_owned(), place, &place.to_string(), values);
        }
    }

    fn record(&mut self, sides: [&Snapshot; 2]) {
        let (layout, wave) = (self.layout, self.wave);
        let mut last = String::new();
        for (index, values) in differing(sides.map(|it| &it.record)) {
            let offset_bytes = 4 * index;
            let block = match offset_bytes {
                at if at < layout.sgprs_bytes => Some("a VGPR"),
                at if at >= layout.lds_bytes => Some("LDS"),
                at if at < layout.hardware_bytes => Some("the SGPR block"),
                _ => None,
            };
            if block == Some(&last) {
                continue;
            }
            let name = layout.name_at(offset_bytes);
            let role = match (block, offset_bytes.checked_sub(layout.ttmps_bytes)) {
                (Some(block), _) => block.to_owned(),
                (None, Some(bytes)) => format!("word {} of the ttmp block", bytes / 4),
                (None, None) => {
                    let word = (offset_bytes - layout.hardware_bytes) / 4;
                    format!("word {word} of the hardware block")
                }
            };
            let place = Place::Record { wave, offset_bytes };
            let name = name.map_or(String::new(), |name| format!(", {name}"));
            self.add_word(
                role.clone(),
                place,
                &format!("{place} ({role}{name})"),
                values,
            );
            last = role;
        }
    }

    fn registers(&mut self, sides: [&Snapshot; 2]) {
        let (program, wave, allocation) = (self.program, self.wave, sides[0].allocation);
        let (family, hand_over) = (program.family, &program.family.traps.hand_over);
        let is_input = |slot: Slot| {
            [TRAP_PC, hand_over.tma].contains(&Slot(slot.0 & !1)) || hand_over.state == Some(slot)
        };
        let is_hand_over = self.aspect == Aspect::HandOver;
        for slot in Slot::all() {
            let mask = match slot {
                _ if is_hand_over && is_input(slot) => u32::MAX,
                Slot::SCC if is_hand_over && hand_over.state.is_some() => 0,
                Slot(..Slot::SGPRS) if slot.0 >= allocation.named_sgprs() => 0,
                _ => {
                    let flag = hand_over
                        .debug_flag
                        .filter(|it| is_hand_over && it.0 == slot);
                    let carried = hand_over
                        .carried
                        .iter()
                        .filter(|it| is_hand_over && it.to == slot);
                    let carried = carried.map(|it| it.from.mask >> it.from.shift() << it.shift);
                    let given = carried.chain(flag.map(|it| 1 << it.1));
                    given.fold(scalar_bits(family, allocation.lanes, slot), |all, bits| {
                        all | bits
                    })
                }
            };
            let values = sides.map(|side| side.scalars.get(slot));
            if !is_alike(values, mask.into()) {
                let place = Place::scalar(wave, slot);
                let name = program.name_of(place);
                let subject = if slot.is_ttmp() {
                    &name
                } else {
                    Concern::scalar(slot).name()
                };
                self.add_word(subject.to_owned(), place, &name, values);
            }
        }
        for register in family.registers.stored() {
            let values = sides.map(|side| side.registers[register.role]);
            if !is_alike(values, u32::MAX.into()) {
                let id = register.id;
                let place = Place::Hardware { wave, id };
                self.add_word(register.name.to_owned(), place, register.name, values);
            }
        }
        if allocation.vgprs == sides[1].allocation.vgprs {
            self.cells("VGPR", sides.map(|it| &it.vectors), |index| {
                Allocation::place(wave, allocation.register_at(index as usize))
            });
        } else {
            let counts = sides.map(|it| format!("{} VGPRs", it.allocation.vgprs));
            self.add("allocation".to_owned(), "the allocation", counts, None);
        }
        let group = wave / self.waves_in_group;
        self.cells("LDS", sides.map(|it| &it.lds), |index| Place::Lds {
            group,
            offset_bytes: 4 * index,
        });
    }
}

/// The words in which two stretches differ. What one of them lacks is undefined.
fn differing([old, new]: [&Cells; 2]) -> impl Iterator<Item = (u32, [Value; 2])> {
    let is_copy = old.len() == new.len() && new.is_copy_of(0, old, 0, old.len());
    let words = if is_copy { 0 } else { old.len().max(new.len()) };
    (0..words)
        .map(move |index| (index as u32, [old.get(index), new.get(index)]))
        .filter(|it| !is_alike(it.1, u32::MAX.into()))
}
