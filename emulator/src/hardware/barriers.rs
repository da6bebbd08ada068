//! The barriers of a cluster of workgroups.

use std::hash::{Hash, Hasher};

use crate::vocabulary::{
    BarrierCounts, BarrierId, MAX_GROUPS, MAX_WAVES, NAMED_BARRIERS, low_bits, set_bits,
};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signal {
    pub was_first: bool,
    pub completed: bool,
}

/// By [`BarrierId::bit`], a bit for each wave.
pub(crate) type Completions = [u64; 5];

#[derive(Clone, Debug)]
pub(crate) struct Barriers {
    group_size: u32,
    groups: usize,
    named_count: u8,
    /// A bit for each wave that counts as a member.
    present: u64,
    complete: Completions,
    /// By group and [`BarrierId::bit`]. The cluster's barriers are kept with group 0.
    signals: [[u8; 4]; MAX_GROUPS],
    named: [[BarrierCounts; NAMED_BARRIERS]; MAX_GROUPS],
    joined: [u8; MAX_WAVES],
    /// The cluster barrier has all its signals, but the news has yet to reach the waves.
    is_completion_in_flight: bool,
}

/// The tables are made for the largest cluster, and what is beyond a case's own never changes.
impl Hash for Barriers {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Barriers {
            group_size,
            groups,
            named_count,
            present,
            complete,
            signals,
            named,
            joined,
            is_completion_in_flight,
        } = self;
        (group_size, groups, named_count, present, complete).hash(hasher);
        (&signals[..*groups], joined, is_completion_in_flight).hash(hasher);
        for barriers in &named[..*groups] {
            barriers[..usize::from(*named_count)].hash(hasher);
        }
    }
}

impl Barriers {
    pub fn new(group_size: u32, groups: u32, named_count: u32) -> Barriers {
        Barriers {
            group_size,
            groups: groups as usize,
            named_count: named_count as u8,
            present: low_bits(group_size * groups),
            complete: [0; 5],
            signals: Default::default(),
            named: Default::default(),
            joined: [0; MAX_WAVES],
            is_completion_in_flight: false,
        }
    }

    /// Empties every barrier, for the waves that `survivors` still counts.
    pub fn relaunch(&mut self, survivors: &Barriers) {
        *self = Barriers::new(self.group_size, self.groups as u32, self.named_count.into());
        self.present = survivors.present;
    }

    #[inline(always)]
    pub fn group_of(&self, wave: usize) -> usize {
        match self.groups {
            1 => 0,
            _ => (wave as u32 / self.group_size) as usize,
        }
    }

    /// The members of the group that `wave` is or was in.
    pub fn siblings(&self, wave: usize) -> u64 {
        self.group_members(self.group_of(wave))
    }

    fn group_members(&self, group: usize) -> u64 {
        self.present & low_bits(self.group_size) << (group as u32 * self.group_size)
    }

    #[inline]
    fn present_groups(&self) -> usize {
        if self.present == low_bits(self.group_size * self.groups as u32) {
            return self.groups;
        }
        let groups = (0..self.groups).filter(|&group| self.group_members(group) != 0);
        groups.count()
    }

    pub fn named_count(&self) -> u8 {
        self.named_count
    }

    #[inline(always)]
    pub fn exists(&self, id: BarrierId) -> bool {
        match id {
            BarrierId::Group | BarrierId::Trap => self.group_size > 1,
            BarrierId::Cluster | BarrierId::ClusterTrap => self.groups > 1,
            BarrierId::Named(number) => (1..=self.named_count).contains(&number),
        }
    }

    /// The barriers that exist and belong to the shader.
    pub fn shader_barriers(&self) -> impl Iterator<Item = BarrierId> + use<> {
        let fixed = [BarrierId::Group, BarrierId::Cluster].map(|id| self.exists(id).then_some(id));
        fixed
            .into_iter()
            .flatten()
            .chain((1..=self.named_count).map(BarrierId::Named))
    }

    #[inline(always)]
    pub fn counts(&self, wave: usize, id: BarrierId) -> Option<BarrierCounts> {
        let group = self.group_of(wave);
        let (members, signals) = match id {
            _ if !self.exists(id) => return None,
            BarrierId::Named(number) => return Some(self.named[group][usize::from(number) - 1]),
            BarrierId::Group | BarrierId::Trap => (
                self.siblings(wave).count_ones() as usize,
                self.signals[group][id.bit()],
            ),
            BarrierId::Cluster | BarrierId::ClusterTrap => {
                (self.present_groups(), self.signals[0][id.bit()])
            }
        };
        Some(BarrierCounts {
            members: members as u8,
            signals,
        })
    }

    /// Members can be set for named barriers only.
    #[inline(always)]
    pub fn set_counts(&mut self, wave: usize, id: BarrierId, counts: BarrierCounts) {
        let group = self.group_of(wave);
        match id {
            _ if !self.exists(id) => {}
            BarrierId::Named(number) => self.named[group][usize::from(number) - 1] = counts,
            BarrierId::Group | BarrierId::Trap => self.signals[group][id.bit()] = counts.signals,
            BarrierId::Cluster | BarrierId::ClusterTrap => {
                self.signals[0][id.bit()] = counts.signals
            }
        }
    }

    #[inline]
    pub fn signal(&mut self, wave: usize, id: BarrierId) -> Signal {
        let Some(mut counts) = self.counts(wave, id) else {
            return Signal::default();
        };
        let was_first = counts.signals == 0;
        counts.signals = (counts.signals + 1) & 0x7F;
        self.set_counts(wave, id, counts);
        Signal {
            was_first,
            completed: counts.signals >= counts.members && self.complete_if_due(wave, id),
        }
    }

    fn complete_if_due(&mut self, wave: usize, id: BarrierId) -> bool {
        let Some(counts) = self.counts(wave, id) else {
            return false;
        };
        let is_held_up = id == BarrierId::Cluster && self.is_completion_in_flight;
        if counts.members == 0 || counts.signals < counts.members || is_held_up {
            return false;
        }
        self.set_counts(
            wave,
            id,
            BarrierCounts {
                signals: 0,
                ..counts
            },
        );
        self.complete[id.bit()] |= match id {
            BarrierId::Group | BarrierId::Trap => self.siblings(wave),
            BarrierId::Cluster | BarrierId::ClusterTrap => self.present,
            BarrierId::Named(number) => (set_bits(self.siblings(wave)))
                .filter(|&sibling| self.joined[sibling] == number)
                .fold(0, |waves, sibling| waves | 1 << sibling),
        };
        true
    }

    /// Keeps the cluster barrier from completing until [`Barriers::land_completion`].
    pub fn hold_up_completion(&mut self) {
        self.is_completion_in_flight = true;
    }

    pub fn is_completion_in_flight(&self) -> bool {
        self.is_completion_in_flight
    }

    pub fn land_completion(&mut self) {
        if std::mem::take(&mut self.is_completion_in_flight) {
            self.complete_if_due(0, BarrierId::Cluster);
        }
    }

    /// Takes out a wave that ends. Returns a barrier of the shader's that this completed.
    pub fn leave(&mut self, wave: usize) -> Option<BarrierId> {
        self.present &= !(1 << wave);
        [
            BarrierId::Trap,
            BarrierId::ClusterTrap,
            BarrierId::Cluster,
            BarrierId::Group,
        ]
        .map(|id| (self.complete_if_due(wave, id) && id.is_for_shaders()).then_some(id))
        .into_iter()
        .flatten()
        .next_back()
    }

    pub fn completions(&self) -> Completions {
        self.complete
    }

    pub fn set_completions(&mut self, completions: Completions) {
        self.complete = completions;
    }

    pub fn is_complete(&self, wave: usize, id: BarrierId) -> bool {
        self.complete[id.bit()] >> wave & 1 == 1
    }

    pub fn set_complete(&mut self, wave: usize, id: BarrierId, is_complete: bool) {
        let bits = &mut self.complete[id.bit()];
        *bits = *bits & !(1 << wave) | u64::from(is_complete) << wave;
    }

    /// The barrier that a wait for `id` is for: of the named ones, the one that the wave has joined.
    pub fn awaited(&self, wave: usize, id: BarrierId) -> BarrierId {
        match id {
            BarrierId::Named(_) => BarrierId::Named(self.joined[wave]),
            _ => id,
        }
    }

    /// Whether a wait would go through now.
    #[inline(always)]
    pub fn is_open(&self, wave: usize, id: BarrierId) -> bool {
        !self.exists(id) || self.is_complete(wave, id)
    }

    pub fn join(&mut self, wave: usize, number: u8) {
        self.joined[wave] = number;
    }
}
