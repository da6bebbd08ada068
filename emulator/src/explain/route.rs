//! The way that a lost word of the shader's takes through save and restore, and where it ends.

use std::ops::Range;

use crate::family::{Allocation, RecordLayout, Saved, TRAP_PC};
use crate::fault::{Concern, ContractFault, Fault, Problem, Subject};
use crate::program::op::Kind;
use crate::trace::{Recording, dies};
use crate::vocabulary::{Happening, Omission, Place, Slot};

#[derive(Clone, Copy, Debug)]
pub(super) struct Culprit {
    pub step: usize,
    pub reason: Reason,
}

/// What an instruction has to do with a fault.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    /// It would have moved the word, but has no effect.
    Omitted(Omission),
    /// It overwrites the word, which has no other copy.
    Overwrites(Place),
    /// It copies the word beside one that nothing copies.
    CopiesNeighbour {
        neighbour: Place,
        left: Place,
    },
    /// It stores the word of the record beside one that nothing stores.
    StoresNeighbour(Place),
    /// It copies the last word before many that nothing copies.
    CopiesLast(Place),
    /// It jumps over the code that would copy this word and those after it.
    JumpsOver(Place),
    /// It stores the word elsewhere than the record has it.
    Misplaces {
        to: Place,
        home: Place,
    },
    /// It loads the word from elsewhere than it was stored.
    Misloads {
        from: Place,
        home: Place,
    },
    /// It takes in the right value, and gives a wrong one.
    Changes(Place),
    /// It stores the word, but the restore does not see that.
    Cached(Place),
    /// It makes the last change to the high word of an address that is out by a multiple of 4 GiB.
    HighWord(Place),
    /// It reads what nothing has given a value.
    Unwritten(Place),
    /// It makes the last copy of the word.
    LastCopied(Place),
    LastWritten(Place),
}

impl Reason {
    /// Whether it tells what is wrong, and is not just the nearest that the slice came.
    pub fn is_conclusive(self) -> bool {
        self.is_certain()
            || matches!(
                self,
                Self::JumpsOver(_) | Self::Changes(_) | Self::Cached(_)
            )
    }

    /// Whether the mistake cannot lie further back, as it can with a branch or an operand.
    pub fn is_certain(self) -> bool {
        match self {
            Self::Overwrites(place) => !matches!(place, Place::Record { .. }),
            Self::Omitted(omission) => omission != Omission::NoLanes,
            Self::CopiesNeighbour { .. } | Self::StoresNeighbour(_) | Self::HighWord(_) => true,
            _ => false,
        }
    }
}

/// A place that holds the word, or something made from it.
struct Copy {
    place: Place,
    /// The step that made it, or for the shader's own the trap.
    made: usize,
    /// The index of the copy that it was made from.
    parent: usize,
    /// The step at which it was overwritten, or went with its wave.
    ended: Option<usize>,
}

pub(super) struct Route<'a> {
    run: &'a Recording<'a>,
    fault: &'a Fault,
    /// Where the word should be at step `end`.
    goal: Place,
    end: usize,
    /// In the order of their making, from the shader's own.
    copies: Vec<Copy>,
}

impl<'a> Route<'a> {
    /// `None` unless the fault is about a word of the shader's.
    pub fn new(run: &'a Recording<'a>, fault: &'a Fault, end: usize) -> Option<Self> {
        let (owner, mut source, mut goal) = match fault.subject? {
            Subject::Lost { owner, from, to } => (owner, from, to),
            Subject::Recorded { place, .. } => {
                (fault.wave, content(run, fault.wave, place)?, place)
            }
        };
        if source == Place::scalar(owner, Slot::SCC) {
            // SCC is saved and restored as a bit of a hardware register.
            let family = run.program().family;
            let id = family.registers[family.roles.scc.register].id;
            source = Place::Hardware { wave: owner, id };
            goal = if matches!(goal, Place::Scalar { .. }) {
                source
            } else {
                goal
            };
        }
        let mut happenings = run.happenings(owner, end);
        let (trap, _) = happenings.find(|it| matches!(it.1, Happening::Trapped { .. }))?;
        Some(Route {
            run,
            fault,
            goal,
            end,
            copies: copies(run, source, trap..end),
        })
    }

    /// The steps that copy the word, the latest first, and the one that ends the shader's own.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        let copying = self.copies[1..].iter().rev().map(|copy| copy.made);
        copying.take(16).chain(self.copies[0].ended)
    }

    pub fn last_place(&self) -> Place {
        self.copies[self.copies.len() - 1].place
    }

    pub fn culprit(&self) -> Option<Culprit> {
        let mut copies = self.copies.iter();
        if let Some(arrived) = copies.rposition(|it| it.place == self.goal && it.ended.is_none()) {
            return self.first_change(arrived);
        }
        let last = self.copies.last()?;
        let life = last.made + 1..last.ended.unwrap_or(self.end);
        // A word that has reached the record is the restore's to load.
        let is_moving = self.copies.len() > 1 && !matches!(last.place, Place::Record { .. });
        let last_copied = is_moving.then_some(Culprit {
            step: last.made,
            reason: Reason::LastCopied(last.place),
        });
        (self.misplaced())
            .or_else(|| self.neighbour_stored())
            .or_else(|| self.neighbour_copied(last.place, life.clone()))
            .or_else(|| self.omitted(last.place, life))
            .or_else(|| self.overwritten(last))
            .or(last_copied)
    }

    /// For a word that arrives, but not as it was.
    fn first_change(&self, arrived: usize) -> Option<Culprit> {
        // The fields of a hardware register are packed and moved about on their way.
        if matches!(self.copies[0].place, Place::Hardware { .. }) {
            return None;
        }
        let Problem::Contract(
            ContractFault::WrongWord { mismatch, .. } | ContractFault::WrongRecord { mismatch, .. },
        ) = &self.fault.problem
        else {
            return None;
        };
        let parents = std::iter::successors(Some(arrived), |&it| Some(self.copies[it].parent));
        let way = parents
            .take_while(|&index| index != 0)
            .map(|index| &self.copies[index]);
        let is_wrong = |copy: &&Copy| {
            let value = self.run.result(copy.made, copy.place);
            value.is_some_and(|word| word.get() != Some(mismatch.expected))
        };
        let is_stored =
            |copy: &Copy| matches!(copy.place, Place::Record { .. } | Place::Scratch { .. });
        // A word that is stored right and loaded as nothing has stayed in a cache.
        let is_cached = mismatch.found.undefined == u32::MAX;
        let (copy, reason): (_, fn(Place) -> Reason) = match way.clone().filter(is_wrong).last() {
            Some(copy) if is_cached && is_stored(&self.copies[copy.parent]) => {
                (&self.copies[copy.parent], Reason::Cached)
            }
            Some(copy) => (copy, Reason::Changes),
            None => (
                way.filter(|it| is_cached && is_stored(it)).last()?,
                Reason::Cached,
            ),
        };
        Some(Culprit {
            step: copy.made,
            reason: reason(copy.place),
        })
    }

    fn misplaced(&self) -> Option<Culprit> {
        let offset_bytes = home(self.run, self.copies[0].place)?;
        let mut stored = self.copies.iter().filter_map(|copy| match copy.place {
            Place::Record { wave, .. } => Some((copy, Place::Record { wave, offset_bytes })),
            _ => None,
        });
        if stored.clone().any(|(copy, home)| copy.place == home) {
            return None;
        }
        stored.next().map(|(copy, home)| Culprit {
            step: copy.made,
            reason: Reason::Misplaces {
                to: copy.place,
                home,
            },
        })
    }

    /// For a single register whose word in the record gets nothing.
    fn neighbour_stored(&self) -> Option<Culprit> {
        let source = self.copies[0].place;
        let (Place::Scalar { wave, .. } | Place::Hardware { wave, .. }) = source else {
            return None;
        };
        let home = home(self.run, source)?;
        if matches!(
            self.fault.item().concern,
            Concern::Sgpr | Concern::TrapAddress(_)
        ) {
            return None;
        }
        let steps = self.run.steps();
        let store = |offset_bytes| {
            let word = Place::Record { wave, offset_bytes };
            (self.copies[0].made..self.end).find_map(|step| {
                let sources = steps[step]
                    .flows_near(word)
                    .iter()
                    .find_map(|it| it.sources_of(word))?;
                // Where registers are gathered in the lanes of a VGPR, it is the gathering that counts.
                let Some(&lane @ Place::Vgpr { .. }) = sources.first() else {
                    return Some(step);
                };
                let gathering = self.run.writer(lane, step)?;
                let kind = &self.run.program().ops[self.run.site(gathering).index()].kind;
                matches!(kind, Kind::WriteLane { .. }).then_some(gathering)
            })
        };
        let step = store(home.wrapping_sub(4)).or(store(home + 4))?;
        let reason = Reason::StoresNeighbour(source);
        store(home).is_none().then_some(Culprit { step, reason })
    }

    /// Handlers move words in order, so the instruction that is missing belongs by its neighbour's.
    fn neighbour_copied(&self, left: Place, life: Range<usize>) -> Option<Culprit> {
        let steps = self.run.steps();
        let (step, neighbour) = neighbours(left).into_iter().find_map(|neighbour| {
            let copies_it = |&step: &usize| {
                let mut flows = steps[step].flows_near(neighbour).iter();
                flows.any(|flow| flow.destination_of(neighbour).is_some())
            };
            Some((life.clone().find(copies_it)?, neighbour))
        })?;
        let is_one_gap = self.fault.damage.places.count_ones() <= 2;
        let jump = (step..life.end).find(|&later| self.jumps_over_like(later, step));
        Some(match jump {
            Some(step) if !is_one_gap => Culprit {
                step,
                reason: Reason::JumpsOver(left),
            },
            _ if !is_one_gap => Culprit {
                step,
                reason: Reason::CopiesLast(neighbour),
            },
            _ => Culprit {
                step,
                reason: Reason::CopiesNeighbour { neighbour, left },
            },
        })
    }

    /// Whether a step branches past an instruction of the same sort as that of the step `model`.
    fn jumps_over_like(&self, step: usize, model: usize) -> bool {
        let run = self.run;
        let program = run.program();
        let mnemonic = |site| program.instruction(site).map(|it| it.mnemonic());
        let passed = run.site(step).0 + 1..run.next_site(step).0;
        matches!(program.ops[run.site(step).index()].kind, Kind::Branch(_))
            && run.steps()[step].wave == run.steps()[model].wave
            && !passed.is_empty()
            && (program.instructions())
                .any(|site| passed.contains(&site.0) && mnemonic(site) == mnemonic(run.site(model)))
    }

    fn omitted(&self, place: Place, mut life: Range<usize>) -> Option<Culprit> {
        if matches!(place, Place::Scalar { .. } | Place::Hardware { .. }) {
            return None;
        }
        life.find_map(|step| match self.run.steps()[step].omission? {
            Omission::OutsideAllocation | Omission::OutsideMemory => None,
            omission => Some(Culprit {
                step,
                reason: Reason::Omitted(omission),
            }),
        })
    }

    fn overwritten(&self, last: &Copy) -> Option<Culprit> {
        let step = last.ended?;
        let mut flows = self.run.steps()[step].flows.iter();
        let is_only = |copy: &Copy| copy.ended.is_some_and(|ended| ended <= step);
        let is_overwritten = flows.any(|flow| flow.sources_of(last.place).is_some());
        (is_overwritten && self.copies.iter().all(is_only)).then_some(Culprit {
            step,
            reason: Reason::Overwrites(last.place),
        })
    }
}

fn copies(run: &Recording, source: Place, steps: Range<usize>) -> Vec<Copy> {
    let mut copies = vec![Copy {
        place: source,
        made: steps.start,
        parent: 0,
        ended: None,
    }];
    let mut live = vec![0];
    let mut footprint = source.footprint();
    for index in steps.skip(1) {
        let step = &run.steps()[index];
        if step.footprint & footprint == 0 {
            continue;
        }
        let older = copies.len();
        for flow in &step.flows {
            for &parent in &live {
                let place = flow.destination_of(copies[parent].place);
                let is_flag = |it: &Place| matches!(it, Place::Scalar { number, .. } if *number == Slot::SCC.0);
                let place = place.filter(|it| !is_flag(it));
                let place = place.filter(|&it| copies[older..].iter().all(|new| new.place != it));
                copies.extend(place.map(|place| Copy {
                    place,
                    made: index,
                    parent,
                    ended: None,
                }));
            }
        }
        live.retain(|&copy| {
            let place = copies[copy].place;
            let is_written = step.flows.iter().any(|it| it.sources_of(place).is_some());
            let ends = is_written
                || step
                    .milestones
                    .iter()
                    .any(|it| dies(place, it.wave, it.what));
            copies[copy].ended = ends.then_some(index);
            !ends
        });
        live.extend(older..copies.len());
        footprint = live
            .iter()
            .fold(0, |all, &it| all | copies[it].place.footprint());
    }
    copies
}

/// The words that a handler is likely to move just before or after `place`, the likeliest first.
fn neighbours(place: Place) -> Vec<Place> {
    let around = |position: u32, distances: &[u32]| {
        let both = |&distance: &u32| [position.checked_sub(distance), Some(position + distance)];
        Vec::from_iter(distances.iter().flat_map(both).flatten())
    };
    let mut all = Vec::new();
    let mut next = place;
    match place {
        Place::Scalar { wave, number } if number < Slot::SCC.0 => {
            let slots = around(number.into(), &[1])
                .into_iter()
                .map(|it| Slot(it as u8));
            let alike = slots.filter(|slot| slot.is_ttmp() == Slot(number).is_ttmp());
            all.extend(alike.map(|slot| Place::scalar(wave, slot)));
        }
        Place::Vgpr { register, lane, .. } | Place::AccVgpr { register, lane, .. } => {
            let lanes = around(lane, &[1]).into_iter().map(|lane| (register, lane));
            let rows = around(register, &[1])
                .into_iter()
                .map(|register| (register, lane));
            for position in lanes.chain(rows) {
                if let Place::Vgpr { register, lane, .. } | Place::AccVgpr { register, lane, .. } =
                    &mut next
                {
                    (*register, *lane) = position;
                }
                all.push(next);
            }
        }
        Place::Record { wave, offset_bytes } => {
            let offsets = around(offset_bytes, &[4, 128, 256]).into_iter();
            all.extend(offsets.map(|offset_bytes| Place::Record { wave, offset_bytes }));
        }
        _ => {}
    }
    all
}

/// The offset at which a record holds a word of the shader's, if it does.
fn home(run: &Recording, place: Place) -> Option<u32> {
    let layout: &RecordLayout = &run.observer.machine.layout;
    match place {
        Place::Scalar { number, .. } if Slot(number & !1) == TRAP_PC => {
            Some(layout.offset_of(Saved::Pc)? + 4 * u32::from(number & 1))
        }
        Place::Scalar { number, .. } => layout.scalar(Slot(number)),
        Place::Hardware { id, .. } => layout.register(run.program().family.registers.with_id(id)?),
        Place::Lds { offset_bytes, .. } => Some(layout.lds_bytes + offset_bytes),
        _ => Some(4 * layout.allocation.word_of(place)? as u32),
    }
}

/// The word of the shader's that a word of a record is for.
fn content(run: &Recording, wave: usize, record: Place) -> Option<Place> {
    let Place::Record { offset_bytes, .. } = record else {
        return None;
    };
    let machine = &run.observer.machine;
    let layout = &machine.layout;
    if offset_bytes < layout.sgprs_bytes {
        let position = layout.allocation.register_at(offset_bytes as usize / 4);
        return Some(Allocation::place(wave, position));
    }
    let lds = offset_bytes
        .checked_sub(layout.lds_bytes)
        .map(|offset_bytes| Place::Lds {
            group: machine.hardware.barriers.group_of(wave),
            offset_bytes,
        });
    let scalars = Slot::all().map(|slot| Place::scalar(wave, slot));
    let hardware = machine.family.registers.stored();
    let mut registers = scalars.chain(hardware.map(|it| Place::Hardware { wave, id: it.id }));
    lds.or_else(|| registers.find(|&place| home(run, place) == Some(offset_bytes)))
}
