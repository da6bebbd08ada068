//! Who can run, who only spins, and what happens when nobody gets anywhere.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use super::state::{Idlers, Machine, Spin};
use crate::hardware::Recorder;
use crate::vocabulary::{Abort, Check, Choices, Fault, Phase, Site, set_bits};

/// A polling loop that changes registers is let off the scheduler's list after this many rounds.
const PATIENCE: u32 = 64;
/// Every so many instructions, the next few are watched for a state that repeats.
const PROBE_PERIOD: u32 = 16_384;
const PROBE_LENGTH: u32 = 64;

/// Where a stuck wave is, and what it waits for.
struct Blocked {
    class: &'static str,
    site: Option<Site>,
    text: String,
}

impl Machine<'_> {
    pub fn choices(&self) -> Choices {
        if self.is_over {
            return Choices::default();
        }
        let can_run = (0..self.visits.len()).fold(0, |waves, wave| {
            waves | u64::from(self.can_run(wave)) << wave
        });
        let Idlers { parked, weary, .. } = self.idlers;
        let (waves, event) = (
            can_run & !(parked | weary),
            self.has_unfired_events() && self.due_event().is_some(),
        );
        if waves != 0 || event {
            return Choices { waves, event };
        }
        let is_help_coming = self.hardware.barriers.is_completion_in_flight()
            || self.pool_waiter().is_some()
            || self.halted_waiter().is_some();
        let waves = if is_help_coming {
            0
        } else {
            can_run & weary & !parked
        };
        Choices {
            waves,
            event: waves == 0,
        }
    }

    fn can_run(&self, wave: usize) -> bool {
        match self.phase(wave) {
            Phase::Shader => self.shader_can_run(wave),
            Phase::Saved | Phase::Ended => false,
            _ => {
                !self.is_held(wave)
                    && self.awaited_barrier(wave).is_none()
                    && !self.awaits_group(wave)
            }
        }
    }

    fn awaits_group(&self, wave: usize) -> bool {
        self.visits[wave].awaits_group && !self.has_group_asked(wave)
    }

    fn idle_without_request(&self) -> impl Iterator<Item = usize> {
        set_bits(self.idlers.parked | self.idlers.weary)
            .filter(|&wave| !self.has_save_request(wave))
    }

    /// The waves that hold the pool finish in the end, unless a save request has stopped them too.
    fn pool_waiter(&self) -> Option<usize> {
        self.idle_without_request()
            .find(|&wave| self.hardware.pool.is_crowded() && self.visits[wave].refusals != 0)
    }

    /// A halted wave may wait in the handler for its save, however long that takes.
    fn halted_waiter(&self) -> Option<usize> {
        self.idle_without_request().find(|&wave| {
            self.phase(wave) == Phase::Trapped
                && self.ledger.waves[wave].state.is_halted(self.family)
        })
    }

    pub(super) fn next_event(&mut self, recorder: &mut Recorder) -> Result<(), Abort> {
        let unfinished = self.waves_where(|phase| !matches!(phase, Phase::Saved | Phase::Ended));
        let saved = self.waves_where(|phase| phase == Phase::Saved);
        if let Some((index, event)) = self.due_event() {
            self.fire(index, event, recorder);
        } else if self.hardware.barriers.is_completion_in_flight() {
            self.hardware.barriers.land_completion();
        } else if let Some(waiter) = self.pool_waiter() {
            self.release_pool(waiter, recorder);
        } else if let Some(waiter) = self.halted_waiter() {
            self.request_save(waiter, recorder);
        } else if unfinished == 0 && saved != 0 {
            self.relaunch(recorder);
        } else {
            let is_done = saved == 0
                && self.waves_where(Phase::is_in_handler) == 0
                && (unfinished == 0 || self.script().is_none());
            self.is_over = true;
            if !is_done {
                return Err(self.stuck(unfinished));
            }
        }
        self.wake_all();
        Ok(())
    }

    pub(super) fn wake_all(&mut self) {
        self.idlers = Idlers::default();
    }

    pub(super) fn spin_of(&self, wave: usize) -> Option<Spin> {
        (self.idlers.polling >> wave & 1 == 1).then_some(self.visits[wave].spin)
    }

    /// Notes a round of a polling loop. Returns whether the wave should give way.
    pub(super) fn went_round(&mut self, index: usize) -> bool {
        let distance_to_events = self.distance_to_events(index);
        let last = self
            .spin_of(index)
            .filter(|last| last.distance_to_events == distance_to_events);
        self.idlers.polling |= 1 << index;
        let Some(last) = last else {
            self.visits[index].spin = Spin {
                distance_to_events,
                ..Spin::default()
            };
            return false;
        };
        let wave = &self.hardware.waves[index];
        let digest = Some(digest((wave.pc, &wave.scalars, &wave.vectors)));
        let spin = Spin {
            rounds: last.rounds + 1,
            distance_to_events,
            digest,
        };
        self.visits[index].spin = spin;
        self.idlers.parked |= u64::from(digest == last.digest) << index;
        self.idlers.weary |= u64::from(spin.rounds >= PATIENCE) << index;
        (self.idlers.parked | self.idlers.weary) >> index & 1 == 1
    }

    /// Enough for a handler that moved one word at a time.
    pub(super) fn instruction_budget(&self) -> u32 {
        let allocation = self.layout.allocation;
        50_000
            + 8 * (self.case.lds_bytes / 4
                + (self.family.files.max_vgprs + allocation.acc_vgprs) * allocation.lanes)
    }

    #[inline]
    pub(super) fn instructions_until_probe(&self, wave: usize) -> u32 {
        match self.visits[wave].instructions {
            count @ ..PROBE_PERIOD => PROBE_PERIOD - count,
            count if count % PROBE_PERIOD < PROBE_LENGTH => 1,
            count => PROBE_PERIOD - count % PROBE_PERIOD,
        }
    }

    /// Whether the wave, all by itself, has come back to a state that it was in.
    pub(super) fn has_come_full_circle(&mut self, index: usize) -> bool {
        let (visit, wave) = (&mut self.visits[index], &self.hardware.waves[index]);
        let lds = &self.hardware.lds[self.hardware.barriers.group_of(index)];
        let state = || {
            digest((
                &wave.scalars,
                &wave.vectors,
                wave.registers,
                wave.clock,
                &wave.memory,
                lds,
            ))
        };
        match visit.instructions % PROBE_PERIOD {
            _ if visit.instructions < PROBE_PERIOD => {}
            0 => visit.probe = Some((wave.pc, state())),
            1..=PROBE_LENGTH => {
                return visit
                    .probe
                    .is_some_and(|(pc, earlier)| pc == wave.pc && earlier == state());
            }
            _ => {}
        }
        false
    }

    pub(super) fn endless(&mut self, wave: usize) -> Abort {
        let message = format!(
            "wave {wave} is still in this loop after {} instructions",
            self.visits[wave].instructions
        );
        let site = self.hardware.waves[wave].trail.last_loop;
        self.observation
            .fatal(Fault::new(Check::Endless, "loop", wave, site, message))
    }

    fn stuck(&mut self, unfinished: u64) -> Abort {
        let mut waves: Vec<(usize, Blocked)> = set_bits(unfinished)
            .map(|wave| (wave, self.blocked(wave)))
            .collect();
        // A wave that spins is more likely the cause than one that waits for it.
        waves.sort_by_key(|(wave, blocked)| {
            (
                blocked.site.is_none(),
                self.idlers.parked >> wave & 1 == 0,
                blocked.site,
            )
        });
        let (wave, first) = &waves[0];
        let message = format!("nothing can go on: wave {wave} {}", first.text);
        let mut fault = Fault::new(
            Check::Stuck,
            first.class,
            *wave,
            first.site.unwrap_or_default(),
            message,
        );
        for (wave, blocked) in &waves[1..] {
            match blocked.site {
                Some(site) => fault = fault.noting(*wave, site, blocked.text.clone()),
                None => fault.message += &format!("; wave {wave} {}", blocked.text),
            }
        }
        self.observation.fatal(fault)
    }

    fn blocked(&self, index: usize) -> Blocked {
        let wave = &self.hardware.waves[index];
        let pending = if self.has_save_request(index) {
            ", with a save request pending"
        } else {
            ""
        };
        let (class, site, text) = match self.awaited_barrier(index) {
            _ if self.phase(index) == Phase::Shader => {
                ("shader", None, "is in its shader".to_owned())
            }
            Some(barrier) => {
                let counts = self
                    .hardware
                    .barriers
                    .counts(index, barrier)
                    .unwrap_or_default();
                let text = format!(
                    "waits for {barrier}, which has {} of {} signals",
                    counts.signals, counts.members
                );
                (
                    barrier.class(),
                    Some(wave.waits_at_barrier.unwrap_or(wave.pc)),
                    text,
                )
            }
            None if self.awaits_group(index) => (
                "save message",
                Some(wave.pc),
                "waits for its group to send the save message".to_owned(),
            ),
            None if self.visits[index].refusals != 0 => (
                "allocation",
                Some(wave.trail.last_loop),
                "retries an allocation for ever".to_owned(),
            ),
            None => (
                "loop",
                Some(wave.trail.last_loop),
                "goes round this loop for ever".to_owned(),
            ),
        };
        Blocked {
            class,
            site,
            text: text + pending,
        }
    }
}

fn digest(state: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    state.hash(&mut hasher);
    hasher.finish()
}
