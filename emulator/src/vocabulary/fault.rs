//! What goes wrong in one run.

use super::bits::mix;
use super::check::Check;
use super::place::Place;
use super::site::Site;

/// Another instruction that helps to explain a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The wave that ran it.
    pub wave: usize,
    /// The instruction.
    pub site: Site,
    /// Its part in the finding.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub check: Check,
    /// The sort of state concerned, without register or lane numbers.
    pub class: &'static str,
    /// Sets apart faults of one class that show at one instruction.
    pub part: Part,
    pub wave: usize,
    pub site: Site,
    pub message: String,
    pub notes: Vec<Note>,
    /// Set if `site` is only where the fault showed, and a trace can find where it was made.
    pub subject: Option<Subject>,
    pub damage: Damage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    #[default]
    Whole,
    /// One of several stretches of wrong registers. Those with one cause are one finding.
    Stretch(u8),
    /// A register with a purpose of its own, which is always a finding of its own.
    Register(u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    /// What `owner` had in `from` when it last trapped should be in `to` now.
    Lost {
        owner: usize,
        from: Place,
        to: Place,
    },
    /// This word of a record was wrong at the relaunch after this preemption.
    Recorded { place: Place, preemption: usize },
}

/// How much is wrong, where and how. It says nothing of the code, so that two handlers can be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Damage {
    /// Words, or times that a rule was broken.
    pub extent: u32,
    /// A bit for each wrong register or bit, folded.
    pub places: u64,
    /// A sum over the wrong places and values, so their order does not matter.
    pub way: u32,
}

impl Damage {
    pub const ONCE: Damage = Damage {
        extent: 1,
        places: 0,
        way: 0,
    };

    /// The word at `position` holds `found`.
    pub fn word(places: u64, position: u64, found: u64) -> Damage {
        Damage {
            extent: 1,
            places,
            way: mix(position.rotate_left(32) ^ found) as u32,
        }
    }
}

impl std::ops::AddAssign for Damage {
    #[allow(clippy::suspicious_op_assign_impl, reason = "places are a set")]
    fn add_assign(&mut self, more: Damage) {
        self.extent = self.extent.saturating_add(more.extent);
        self.places |= more.places;
        self.way = self.way.wrapping_add(more.way);
    }
}

impl Fault {
    pub fn new(
        check: Check,
        class: &'static str,
        wave: usize,
        site: Site,
        message: String,
    ) -> Self {
        Fault {
            check,
            class,
            part: Part::Whole,
            wave,
            site,
            message,
            notes: Vec::new(),
            subject: None,
            damage: Damage::ONCE,
        }
    }

    pub fn noting(mut self, wave: usize, site: Site, text: impl Into<String>) -> Self {
        self.notes.push(Note {
            wave,
            site,
            text: text.into(),
        });
        self
    }

    pub fn about(self, subject: Subject) -> Self {
        Fault {
            subject: Some(subject),
            ..self
        }
    }

    pub fn with(self, part: Part, damage: Damage) -> Self {
        Fault {
            part,
            damage,
            ..self
        }
    }

    /// What makes it the same fault when it happens again in a run.
    pub fn key(&self) -> (Check, &'static str, Part, Site) {
        (self.check, self.class, self.part, self.site)
    }

    pub fn item(&self) -> Item {
        let register = match self.part {
            Part::Register(number) => Some(number),
            _ => None,
        };
        Item {
            check: self.check,
            class: self.class,
            register,
        }
    }
}

/// Something that can be wrong, whichever instruction makes it so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Item {
    pub check: Check,
    pub class: &'static str,
    pub register: Option<u8>,
}

impl Item {
    pub fn whole(check: Check, class: &'static str) -> Item {
        Item {
            check,
            class,
            register: None,
        }
    }
}

impl std::fmt::Display for Item {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.check.name(), self.class)?;
        self.register
            .map_or(Ok(()), |number| write!(out, "#{number}"))
    }
}

/// The handler did something that the model lacks, so nothing is known about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is not modelled")]
#[non_exhaustive]
pub struct Unmodelled {
    /// The instruction.
    pub site: Site,
    /// What it does.
    pub what: String,
}

/// Proof that the run cannot go on, and that the [`Observation`] knows why.
#[derive(Debug)]
pub(crate) struct Abort(());

/// Everything that was wrong in a run, each noted before the machine put it right.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observation {
    /// All the damage, with that which only follows from a fault.
    pub items: Vec<(Item, Damage)>,
    pub faults: Vec<Fault>,
    pub unmodelled: Option<Unmodelled>,
    /// A fault left no way to go on.
    pub has_ended_early: bool,
    /// An access has gone astray, so values that were never written are to be expected.
    pub has_gone_astray: bool,
}

impl Observation {
    /// Notes damage that is no finding of its own.
    #[cold]
    pub fn count(&mut self, item: Item, damage: Damage) {
        match self.items.iter_mut().find(|known| known.0 == item) {
            Some((_, known)) => *known += damage,
            None => self.items.push((item, damage)),
        }
    }

    #[cold]
    pub fn report(&mut self, fault: Fault) {
        self.count(fault.item(), fault.damage);
        if !self.faults.iter().any(|known| known.key() == fault.key()) {
            self.faults.push(fault);
        }
    }

    /// For a fault that an earlier stray access would explain.
    pub fn report_unless_astray(&mut self, fault: Fault) {
        match self.has_gone_astray {
            true => self.count(fault.item(), fault.damage),
            false => self.report(fault),
        }
    }

    /// Ends the run on a fault that has been reported.
    pub fn give_up(&mut self) -> Abort {
        self.has_ended_early = true;
        Abort(())
    }

    #[cold]
    pub fn fatal(&mut self, fault: Fault) -> Abort {
        self.report(fault);
        self.give_up()
    }

    #[cold]
    pub fn unmodelled(&mut self, site: Site, what: String) -> Abort {
        self.unmodelled = Some(Unmodelled { site, what });
        Abort(())
    }
}
