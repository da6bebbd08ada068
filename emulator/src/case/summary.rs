//! A case in one sentence.

use std::fmt;

use super::{BarrierState, Case, Preemption};

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.groups > 1 {
            write!(out, "{} groups of ", self.groups)?;
        }
        let mut counts: Vec<u32> = (0..self.preemptions.len())
            .flat_map(|at| (0..self.wave_count()).map(move |wave| self.vgprs_of(at, wave)))
            .collect();
        counts.sort_unstable();
        counts.dedup();
        let vgprs = match counts[..] {
            [least, .., most] => format!("{least} to {most}"),
            _ => counts.first().unwrap_or(&self.vgprs).to_string(),
        };
        let mode = if self.is_dynamic() { "dynamic " } else { "" };
        write!(
            out,
            "{} x wave{}, {vgprs} {mode}VGPRs",
            self.waves, self.wave_size
        )?;
        if self.lds_bytes != 0 {
            write!(out, ", {} bytes of LDS", self.lds_bytes)?;
        }
        if self.named_barriers != 0 {
            write!(out, ", {} named barriers", self.named_barriers)?;
        }
        for (at, preemption) in self.preemptions.iter().enumerate() {
            let details = self.details(preemption);
            match self.preemptions.len() {
                1 if details.is_empty() => {}
                1 => write!(out, "; {}", details.join(", "))?,
                _ if details.is_empty() => write!(out, "; preemption {}", at + 1)?,
                _ => write!(out, "; preemption {}: {}", at + 1, details.join(", "))?,
            }
        }
        Ok(())
    }
}

impl Case {
    fn details(&self, preemption: &Preemption) -> Vec<String> {
        let barriers = (0..self.wave_count()).filter_map(|wave| {
            match preemption.barrier.as_ref()?.get(wave) {
                BarrierState::Idle => None,
                BarrierState::Signalled => Some(format!("wave {wave} has signalled the barrier")),
                BarrierState::Completed => Some(format!(
                    "wave {wave} has yet to wait on a completed barrier"
                )),
            }
        });
        let code = preemption
            .instruction
            .map(|encoding| format!("at {encoding}"));
        let traps = preemption
            .traps
            .iter()
            .map(|trap| format!("{} in wave {}", trap.cause, trap.wave));
        let pool = preemption
            .pool_full
            .iter()
            .map(|wave| format!("pool full for wave {wave}"));
        let events = (preemption.events.iter()).map(|event| {
            format!(
                "{} at {} of wave {}",
                event.what,
                preemption.anchor_of(event),
                event.wave
            )
        });
        barriers
            .chain(code)
            .chain(traps)
            .chain(pool)
            .chain(events)
            .collect()
    }
}
