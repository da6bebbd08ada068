//! The events of a case, and the moments in a restore that they are anchored to.

use super::{Machine, Phase};
use crate::case::{Anchor, Event, EventKind};
use crate::program::op::System;
use crate::registers::{Hwreg, flags};
use crate::story::Happening;
use crate::tally::Tally;
use crate::word::set_bits;

impl Machine<'_> {
    /// A bit for each event of the current restore that has yet to happen.
    #[inline]
    pub(super) fn unfired_events(&self) -> u16 {
        self.unfired
            .get(self.preemption.wrapping_sub(1))
            .copied()
            .unwrap_or(0)
    }

    /// Those whose wave is still restoring, with their indices.
    fn coming_events(&self) -> impl Iterator<Item = (usize, Event, Anchor)> {
        set_bits(self.unfired_events().into())
            .map(|index| {
                let script = &self.case.preemptions[self.preemption - 1];
                (
                    index,
                    script.events[index],
                    script.anchor_of(&script.events[index]),
                )
            })
            .filter(|(_, event, _)| self.phase(event.wave as usize) == Phase::Restoring)
    }

    fn anchors_of(&self, wave: usize) -> impl Iterator<Item = Anchor> {
        self.coming_events()
            .filter(move |(_, event, _)| event.wave as usize == wave)
            .map(|(.., anchor)| anchor)
    }

    /// How many of what the anchor counts are still to come before it.
    fn distance(&self, wave: usize, anchor: Anchor) -> u32 {
        let life = &self.lives[wave];
        match anchor {
            Anchor::Refusal(count) => count.saturating_sub(life.refusals),
            Anchor::FlagAccess(count) => (count - 1).saturating_sub(life.flag_accesses),
            Anchor::Instruction(count) => (count - 1).saturating_sub(life.instructions),
            Anchor::Resume => 0,
        }
    }

    fn has_reached(&self, wave: usize, anchor: Anchor) -> bool {
        let next = self.next_system(wave).map(|(_, system)| system);
        self.distance(wave, anchor) == 0
            && match anchor {
                Anchor::FlagAccess(_) => matches!(next,
                    Some(System::GetRegister { field, .. } | System::SetRegister { field, .. })
                        if field.register == Hwreg::Flags),
                Anchor::Resume => matches!(next, Some(System::Return(_))),
                Anchor::Refusal(_) | Anchor::Instruction(_) => true,
            }
    }

    /// Falls as the wave nears something that will happen to it, and so tells waiting from idling.
    pub(super) fn distance_to_events(&self, wave: usize) -> u32 {
        let anchors: u32 = self
            .anchors_of(wave)
            .map(|anchor| self.distance(wave, anchor))
            .sum();
        anchors + self.lives[wave].save_after_reads.unwrap_or(0)
    }

    #[inline]
    pub(super) fn instructions_until_event(&self, wave: usize) -> u32 {
        if self.unfired_events() == 0 {
            return u32::MAX;
        }
        let counted = self
            .anchors_of(wave)
            .filter(|anchor| matches!(anchor, Anchor::Instruction(_)));
        counted
            .map(|anchor| self.distance(wave, anchor))
            .min()
            .unwrap_or(u32::MAX)
    }

    /// A wave that has reached an anchor stands still until the event has happened.
    #[inline(always)]
    pub(super) fn is_held(&self, wave: usize) -> bool {
        self.unfired_events() != 0
            && self
                .anchors_of(wave)
                .any(|anchor| self.has_reached(wave, anchor))
    }

    pub(super) fn due_event(&self) -> Option<(usize, Event)> {
        (self.coming_events())
            .find(|&(_, event, anchor)| self.has_reached(event.wave as usize, anchor))
            .map(|(index, event, _)| (index, event))
    }

    pub(super) fn fire(&mut self, index: usize, event: Event, tally: &mut Tally) {
        self.unfired[self.preemption - 1] &= !(1 << index);
        let wave = event.wave as usize;
        match event.what {
            EventKind::Save => {
                let unsaved =
                    |phase| matches!(phase, Phase::Shader | Phase::Trapped | Phase::Restoring);
                for wave in set_bits(self.waves_where(unsaved)) {
                    // A wave that has its request already may just have cleared the flag.
                    if self.ledger.waves[wave].state.requests() & flags::SAVE == 0 {
                        self.raise(wave, flags::SAVE);
                        tally.tell(wave, None, Happening::SaveRequested);
                    }
                }
            }
            EventKind::HostTrap => {
                self.raise(wave, flags::HOST_TRAP);
                tally.tell(wave, None, Happening::HostTrapRaised);
            }
            EventKind::Release => self.release_pool(wave, tally),
        }
    }

    pub(super) fn release_pool(&mut self, waiter: usize, tally: &mut Tally) {
        self.hardware.pool.release();
        tally.tell(waiter, None, Happening::PoolReleased);
    }

    /// The preemption and index of each event that has not happened.
    pub fn missed_events(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.unfired.iter().enumerate()).flat_map(|(preemption, &events)| {
            set_bits(events.into()).map(move |index| (preemption, index))
        })
    }
}
