//! Who can run, who only spins, and what happens when nobody gets anywhere.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Choices, Machine, Phase};
use crate::fault::{Abort, Check, Fault};
use crate::program::Site;
use crate::registers::flags;
use crate::tally::Tally;
use crate::word::set_bits;

/// A polling loop that changes registers is let off the scheduler's list after this many rounds.
const PATIENCE: u32 = 64;

/// A bit for each wave that has polled in vain since anything last happened.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Idlers {
    polling: u64,
    /// It went round with no change at all, so it would do so for ever.
    parked: u64,
    /// It may be counting towards something. It runs again when nothing else can.
    weary: u64,
}

#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Spin {
    rounds: u32,
    distance_to_events: u32,
    digest: Option<u64>,
}

impl Machine<'_> {
    pub fn choices(&self) -> Choices {
        if self.is_over {
            return Choices::default();
        }
        let can_run = (0..self.lives.len()).fold(0, |waves, wave| {
            waves | u64::from(self.can_run(wave)) << wave
        });
        let Idlers { parked, weary, .. } = self.idlers;
        let (waves, event) = (
            can_run & !(parked | weary),
            self.unfired_events() != 0 && self.due_event().is_some(),
        );
        if waves != 0 || event {
            return Choices { waves, event };
        }
        let waves = if self.pool_waiter().is_some() {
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
        self.lives[wave].awaits_group
            && set_bits(self.hardware.barriers.siblings(wave))
                .any(|sibling| self.phase(sibling) != Phase::Saving)
    }

    /// The waves that hold the pool finish in the end, unless a save request has stopped them too.
    fn pool_waiter(&self) -> Option<usize> {
        let is_saving = |wave: usize| self.ledger.waves[wave].state.requests() & flags::SAVE != 0;
        set_bits(self.idlers.parked | self.idlers.weary).find(|&wave| {
            self.hardware.pool.is_crowded() && self.lives[wave].refusals != 0 && !is_saving(wave)
        })
    }

    pub(super) fn next_event(&mut self, tally: &mut Tally) -> Result<(), Abort> {
        let unfinished = self.waves_where(|phase| !matches!(phase, Phase::Saved | Phase::Ended));
        let saved = self.waves_where(|phase| phase == Phase::Saved);
        if let Some((index, event)) = self.due_event() {
            self.fire(index, event, tally);
        } else if let Some(waiter) = self.pool_waiter() {
            self.release_pool(waiter, tally);
        } else if unfinished == 0 && saved != 0 {
            self.relaunch(tally);
        } else {
            let is_done = saved == 0
                && self.waves_where(Phase::is_in_handler) == 0
                && (unfinished == 0 || self.preemption >= self.case.preemptions.len());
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
        (self.idlers.polling >> wave & 1 == 1).then_some(self.lives[wave].spin)
    }

    /// Notes a round of a polling loop. Returns whether the wave should give way.
    pub(super) fn went_round(&mut self, index: usize) -> bool {
        let distance_to_events = self.distance_to_events(index);
        let last = self
            .spin_of(index)
            .filter(|last| last.distance_to_events == distance_to_events);
        self.idlers.polling |= 1 << index;
        let Some(last) = last else {
            self.lives[index].spin = Spin {
                distance_to_events,
                ..Spin::default()
            };
            return false;
        };
        let mut hasher = Xxh3Default::new();
        let wave = &self.hardware.waves[index];
        (wave.pc, &wave.scalars, &wave.vgprs).hash(&mut hasher);
        let digest = Some(hasher.finish());
        let spin = Spin {
            rounds: last.rounds + 1,
            distance_to_events,
            digest,
        };
        self.lives[index].spin = spin;
        self.idlers.parked |= u64::from(digest == last.digest) << index;
        self.idlers.weary |= u64::from(spin.rounds >= PATIENCE) << index;
        (self.idlers.parked | self.idlers.weary) >> index & 1 == 1
    }

    /// Enough for a handler that moved one word at a time.
    pub(super) fn instruction_budget(&self) -> u32 {
        let dwords = self.case.lds_bytes / 4 + self.setting.chip.max_vgprs * self.case.wave_size;
        50_000 + 8 * dwords
    }

    pub(super) fn out_of_budget(&mut self, wave: usize) -> Abort {
        let budget = self.instruction_budget();
        let message = format!("wave {wave} is still in this loop after {budget} instructions");
        let site = self.hardware.waves[wave].trail.last_loop;
        self.faults
            .fatal(Fault::new(Check::Endless, "loop", wave, site, message))
    }

    fn stuck(&mut self, unfinished: u64) -> Abort {
        let mut stands: Vec<(usize, Stand)> = set_bits(unfinished)
            .map(|wave| (wave, self.stand(wave)))
            .collect();
        // A wave that spins is more likely the cause than one that waits for it.
        stands.sort_by_key(|(wave, stand)| {
            (
                stand.site.is_none(),
                self.idlers.parked >> wave & 1 == 0,
                stand.site,
            )
        });
        let (wave, first) = &stands[0];
        let message = format!("nothing can go on: wave {wave} {}", first.text);
        let mut fault = Fault::new(
            Check::Stuck,
            first.class,
            *wave,
            first.site.unwrap_or_default(),
            message,
        );
        for (wave, stand) in &stands[1..] {
            match stand.site {
                Some(site) => fault = fault.noting(*wave, site, stand.text.clone()),
                None => fault.message += &format!("; wave {wave} {}", stand.text),
            }
        }
        self.faults.fatal(fault)
    }

    fn stand(&self, index: usize) -> Stand {
        let wave = &self.hardware.waves[index];
        let has_save = self.ledger.waves[index].state.requests() & flags::SAVE != 0;
        let pending = if has_save {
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
                (barrier.class(), Some(wave.pc), text)
            }
            None if self.awaits_group(index) => (
                "save message",
                Some(wave.pc),
                "waits for its group to send the save message".to_owned(),
            ),
            None if self.lives[index].refusals != 0 => (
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
        Stand {
            class,
            site,
            text: text + pending,
        }
    }
}

/// Where a stuck wave is, and what it waits for.
struct Stand {
    class: &'static str,
    site: Option<Site>,
    text: String,
}
