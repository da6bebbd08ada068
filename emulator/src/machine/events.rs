//! The events of a case, and the moments in the handler that they are anchored to.

use super::state::{Machine, Stage};
use crate::case::{Anchor, Event, EventKind, Path};
use crate::hardware::Recorder;
use crate::program::op::System;
use crate::vocabulary::{Happening, Hwreg, Phase, Request, set_bits};

impl Machine<'_> {
    /// The preemption whose events can come on a path now, and a bit for each that is left.
    #[inline]
    fn unfired_on(&self, path: Path) -> (usize, u16) {
        let preemption = self
            .preemption
            .wrapping_sub(usize::from(path == Path::Restore));
        (
            preemption,
            self.unfired
                .get(preemption)
                .map_or(0, |events| events[path as usize]),
        )
    }

    #[inline]
    pub(super) fn has_unfired_events(&self) -> bool {
        self.unfired_on(Path::Restore).1 | self.unfired_on(Path::Trap).1 != 0
    }

    /// Those whose wave is on their path, with their indices.
    fn coming_events(&self) -> impl Iterator<Item = (usize, Event, Anchor)> {
        let on = move |path| {
            let (preemption, events) = self.unfired_on(path);
            set_bits(events.into()).map(move |index| {
                let script = &self.case.preemptions[preemption];
                (
                    index,
                    script.events[index],
                    script.anchor_of(&script.events[index]),
                )
            })
        };
        on(Path::Restore)
            .chain(on(Path::Trap))
            .filter(|(_, event, _)| match self.phase(event.wave as usize) {
                Phase::Restoring => event.during == Path::Restore,
                Phase::Trapped | Phase::Saving => event.during == Path::Trap,
                _ => false,
            })
    }

    fn anchors_of(&self, wave: usize) -> impl Iterator<Item = Anchor> {
        self.coming_events()
            .filter(move |(_, event, _)| event.wave as usize == wave)
            .map(|(.., anchor)| anchor)
    }

    /// How many of what the anchor counts are still to come before it.
    fn distance(&self, wave: usize, anchor: Anchor) -> u32 {
        let visit = &self.visits[wave];
        match anchor {
            Anchor::Refusal(count) => count.saturating_sub(visit.refusals),
            Anchor::FlagAccess(count) => (count - 1).saturating_sub(visit.flag_accesses),
            Anchor::Instruction(count) => (count - 1).saturating_sub(visit.instructions),
            Anchor::Resume => 0,
        }
    }

    fn has_reached(&self, wave: usize, anchor: Anchor) -> bool {
        let next = self.next_system(wave).map(|(_, system)| system);
        self.distance(wave, anchor) == 0
            && match (anchor, next) {
                (
                    Anchor::FlagAccess(_),
                    Some(System::GetRegister { field, .. } | System::SetRegister { field, .. }),
                ) => field.register == Hwreg::Flags,
                (
                    Anchor::Resume,
                    Some(System::Jump {
                        is_relative: false, ..
                    }),
                ) => self.case.traps_off || self.phase(wave) == Phase::Trapped,
                (Anchor::Resume, Some(System::Return { .. }))
                | (Anchor::Refusal(_) | Anchor::Instruction(_), _) => true,
                _ => false,
            }
    }

    /// Falls as the wave nears something that will happen to it, and so tells waiting from idling.
    pub(super) fn distance_to_events(&self, wave: usize) -> u32 {
        let anchors: u32 = self
            .anchors_of(wave)
            .map(|anchor| self.distance(wave, anchor))
            .sum();
        anchors + self.visits[wave].save_after_reads.unwrap_or(0)
    }

    #[inline]
    pub(super) fn instructions_until_event(&self, wave: usize) -> u32 {
        if !self.has_unfired_events() {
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
        self.has_unfired_events() && self.is_at_anchor(wave)
    }

    #[inline(never)]
    fn is_at_anchor(&self, wave: usize) -> bool {
        let mut anchors = self.anchors_of(wave);
        anchors.any(|anchor| self.has_reached(wave, anchor))
    }

    /// A bit for each wave that [is held](Self::is_held).
    pub(super) fn held_waves(&self) -> u64 {
        let events = self.coming_events();
        let held =
            events.filter(|&(_, event, anchor)| self.has_reached(event.wave as usize, anchor));
        held.fold(0, |waves, (_, event, _)| waves | 1 << event.wave)
    }

    pub(super) fn due_event(&self) -> Option<(usize, Event)> {
        let mut events = self.coming_events();
        events
            .find(|&(_, event, anchor)| self.has_reached(event.wave as usize, anchor))
            .map(|(index, event, _)| (index, event))
    }

    pub(super) fn fire(&mut self, index: usize, event: Event, recorder: &mut Recorder) {
        let (wave, preemption) = (event.wave as usize, self.unfired_on(event.during).0);
        self.unfired[preemption][event.during as usize] &= !(1 << index);
        match event.what {
            EventKind::Save if self.phase(wave) == Phase::Saving => {}
            EventKind::Save => self.request_save(wave, recorder),
            EventKind::HostTrap => {
                self.raise(wave, Request::HostTrap);
                recorder.tell(wave, None, Happening::HostTrapRaised);
            }
            EventKind::Release => self.release_pool(wave, recorder),
        }
    }

    /// The others get theirs when their shaders have run, unless they might wait for this wave's.
    pub(super) fn request_save(&mut self, wave: usize, recorder: &mut Recorder) {
        let unsaved = self.waves_where(|phase| {
            matches!(phase, Phase::Shader | Phase::Trapped | Phase::Restoring)
        });
        for wave in set_bits(if self.shaders[wave].stage == Stage::Trapped {
            1 << wave
        } else {
            unsaved
        }) {
            // A wave that has its request already may just have cleared the flag.
            if !self.has_save_request(wave) {
                self.raise(wave, Request::Save);
                recorder.tell(wave, None, Happening::SaveRequested);
            }
        }
    }

    pub(super) fn release_pool(&mut self, waiter: usize, recorder: &mut Recorder) {
        self.hardware.pool.release();
        recorder.tell(waiter, None, Happening::PoolReleased);
    }

    /// The preemption and index of each event that has not happened.
    pub fn missed_events(&self) -> impl Iterator<Item = (usize, usize)> {
        let preemptions = self.unfired.iter().enumerate();
        preemptions.flat_map(|(preemption, &[one, other])| {
            set_bits((one | other).into()).map(move |index| (preemption, index))
        })
    }
}
