//! Who can run, who only spins, and what happens when nobody gets anywhere.

use super::state::{Idlers, Machine, OpenLoop, Probe, Spin, Visit};
use crate::family::sort;
use crate::fault::{Abort, Blocked, Fault, Obstacle, ProgressFault};
use crate::hardware::{Recorder, Wave};
use crate::program::op::{Kind, Op, System};
use crate::vocabulary::{Choices, Digest, Phase, set_bits};

/// A polling loop that changes registers is let off the scheduler's list after this many rounds.
const PATIENCE: u32 = 512;
/// Every so many instructions, the next few are watched for a state that repeats.
const PROBE_PERIOD: u32 = 16_384;
const PROBE_LENGTH: u32 = 64;

impl Machine<'_> {
    pub fn choices(&self) -> Choices {
        if self.is_over {
            return Choices::default();
        }
        let mut can_run = self.unhindered_waves();
        let held = match self.has_unfired_events() {
            true => self.held_waves(),
            false => 0,
        };
        can_run &= !held;
        let Idlers {
            parked, counting, ..
        } = self.idlers;
        let waves = can_run & !(parked | counting);
        let event = held != 0;
        if waves != 0 || event {
            return Choices { waves, event };
        }
        let is_help_coming = self.hardware.barriers.is_completion_in_flight()
            || self.pool_waiter().is_some()
            || self.reply_waiter().is_some()
            || self.halted_waiter().is_some();
        let waves = if is_help_coming {
            0
        } else {
            can_run & counting & !parked
        };
        Choices {
            waves,
            event: waves == 0,
        }
    }

    /// Those that can run, unless an event holds them.
    #[inline(always)]
    fn unhindered_waves(&self) -> u64 {
        let standing = &self.standing;
        let mut waves = standing.in_handler;
        let completions = self.hardware.barriers.completions();
        for (waiting, complete) in standing.at_barrier.iter().zip(completions) {
            waves &= !waiting | complete;
        }
        for wave in set_bits(waves & standing.awaits_group) {
            waves &= !(u64::from(self.awaits_group(wave)) << wave);
        }
        for wave in set_bits(standing.in_shader) {
            waves |= u64::from(self.shader_can_run(wave)) << wave;
        }
        waves
    }

    #[inline(always)]
    fn awaits_group(&self, wave: usize) -> bool {
        self.visits[wave].awaits_group && !self.has_group_asked(wave)
    }

    fn idle_without_request(&self) -> impl Iterator<Item = usize> {
        set_bits(self.idlers.parked | self.idlers.counting)
            .filter(|&wave| !self.has_save_request(wave))
    }

    /// The waves that hold the pool finish in the end, unless a save request has stopped them too.
    fn pool_waiter(&self) -> Option<usize> {
        self.idle_without_request()
            .find(|&wave| self.hardware.pool.is_crowded() && self.visits[wave].refusals != 0)
    }

    fn reply_waiter(&self) -> Option<usize> {
        set_bits(self.idlers.parked | self.idlers.counting).find(|&wave| self.is_reply_due(wave))
    }

    /// Notes a wave that gets what it waits for though it might yet have done something else.
    fn note_open_loop(&mut self, wave: usize) {
        if self.idlers.parked >> wave & 1 == 0 {
            self.open_loop = Some(self.visits[wave].spin.code);
        }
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
            self.note_open_loop(waiter);
            self.release_pool(waiter, recorder);
        } else if let Some(waiter) = self.reply_waiter() {
            self.note_open_loop(waiter);
            self.deliver_reply(waiter);
        } else if let Some(waiter) = self.halted_waiter() {
            self.note_open_loop(waiter);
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
        let last = self.spin_of(index);
        let longest = self.instruction_budget() / 4;
        let wave = &self.hardware.waves[index];
        let visit = &mut self.visits[index];
        let code = OpenLoop {
            first: wave.pc,
            last: wave.trail.last_loop,
        };
        self.idlers.polling |= 1 << index;
        if last.is_none_or(|last| last.distance_to_events != distance_to_events) {
            if last.is_some_and(|last| distance_to_events < last.distance_to_events) {
                visit.excused = visit.instructions;
            }
            visit.spin = Spin {
                rounds: 0,
                distance_to_events,
                start: visit.instructions,
                digest: None,
                code,
            };
            return false;
        }
        let spin = &mut visit.spin;
        spin.rounds += 1;
        let is_other_loop = !spin.code.contains(code.first) || !spin.code.contains(code.last);
        spin.code = OpenLoop {
            first: code.first.min(spin.code.first),
            last: code.last.max(spin.code.last),
        };
        let ops = &self.environment.program.ops;
        let body = ops.get(spin.code.first.index()..=spin.code.last.index());
        let digest = round_digest(wave, body.unwrap_or_default(), is_other_loop);
        let is_counting = spin.rounds >= PATIENCE || visit.instructions - spin.start > longest;
        self.idlers.parked |= u64::from(digest.is_some() && digest == spin.digest) << index;
        self.idlers.counting |= u64::from(is_counting) << index;
        if spin.rounds.is_power_of_two() {
            spin.digest = digest;
        }
        (self.idlers.parked | self.idlers.counting) >> index & 1 == 1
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
        let visit = &self.visits[wave];
        match visit.instructions {
            count @ ..PROBE_PERIOD => PROBE_PERIOD - count,
            count if count % PROBE_PERIOD < probe_length(visit) => 1,
            count => PROBE_PERIOD - count % PROBE_PERIOD,
        }
    }

    /// Whether the wave, all by itself, has come back to a state that it was in.
    pub(super) fn has_come_full_circle(&mut self, index: usize) -> bool {
        let (visit, wave) = (&mut self.visits[index], &self.hardware.waves[index]);
        let lds = &self.hardware.lds[self.hardware.barriers.group_of(index)];
        let scalars = || Digest::of(&wave.scalars);
        if visit.instructions >= PROBE_PERIOD && visit.instructions % PROBE_PERIOD == 0 {
            visit.probe = Some(Probe {
                pc: wave.pc,
                scalars: scalars(),
                rest: None,
            });
            return false;
        }
        let is_watched = (1..=probe_length(visit)).contains(&(visit.instructions % PROBE_PERIOD));
        let probe = visit.probe.as_mut();
        let Some(probe) =
            probe.filter(|it| is_watched && it.pc == wave.pc && it.scalars == scalars())
        else {
            return false;
        };
        let rest = Digest::of((&wave.vectors, wave.registers, wave.clock, &wave.memory, lds));
        let earlier = probe.rest;
        probe.rest = earlier.or(Some(rest));
        earlier == Some(rest)
    }

    pub(super) fn endless(&mut self, wave: usize) -> Abort {
        let problem = ProgressFault::Endless {
            instructions: self.visits[wave].instructions,
        };
        let site = self.hardware.waves[wave].trail.last_loop;
        self.observation.fatal(Fault::new(problem, wave, site))
    }

    fn stuck(&mut self, unfinished: u64) -> Abort {
        let mut waves = Vec::from_iter(set_bits(unfinished).map(|wave| self.blocked(wave)));
        // A wave that spins is more likely the cause than one that waits for it.
        waves.sort_by_key(|it| {
            (
                it.site.is_none(),
                self.idlers.parked >> it.wave & 1 == 0,
                it.site,
            )
        });
        let Blocked { wave, site, .. } = waves[0];
        let fault = Fault::new(ProgressFault::Stuck(waves), wave, site.unwrap_or_default());
        self.observation.fatal(fault)
    }

    fn blocked(&self, index: usize) -> Blocked {
        let wave = &self.hardware.waves[index];
        let (obstacle, site) = match self.awaited_barrier(index) {
            _ if self.phase(index) == Phase::Shader => (Obstacle::Shader, None),
            Some(barrier) => {
                let counts = self.hardware.barriers.counts(index, barrier);
                (
                    Obstacle::Barrier(barrier, counts.unwrap_or_default()),
                    wave.waits_at_barrier.or(Some(wave.pc)),
                )
            }
            None if self.awaits_group(index) => (Obstacle::SaveMessage, Some(wave.pc)),
            None if self.visits[index].refusals != 0 => {
                (Obstacle::Allocation, Some(wave.trail.last_loop))
            }
            None => (Obstacle::Loop, Some(wave.trail.last_loop)),
        };
        Blocked {
            wave: index,
            site,
            obstacle,
            has_save_request: self.has_save_request(index),
        }
    }
}

/// Once the scalars have repeated, it takes one more round to see whether the rest does.
fn probe_length(visit: &Visit) -> u32 {
    match visit.probe {
        Some(Probe { rest: Some(_), .. }) => 2 * PROBE_LENGTH,
        _ => PROBE_LENGTH,
    }
}

/// All of a wave that the code of a poll can change, unless that is too dear to be worth it.
fn round_digest(wave: &Wave, body: &[Op], is_other_loop: bool) -> Option<u128> {
    let only_waits = |op: &Op| matches!(op.kind, Kind::Nop(_) | Kind::System(System::Sleep));
    if let [before @ .., _branch] = body
        && before.iter().all(only_waits)
    {
        return Some(wave.pc.0.into());
    }
    // The VGPRs are most of a wave, and few polls touch them.
    let vectors = body.iter().any(may_change_vgprs).then_some(&wave.vectors);
    // Loops that each follow a read of the flags mostly make no poll together.
    let is_worth_it = vectors.is_none() || !is_other_loop;
    is_worth_it.then(|| Digest::of((wave.pc, &wave.scalars, vectors)))
}

fn may_change_vgprs(op: &Op) -> bool {
    op.sorts & sort::VECTOR != 0
        || matches!(
            op.kind,
            Kind::System(System::Jump { .. } | System::Allocate(_) | System::ReleaseVgprs)
        )
}
