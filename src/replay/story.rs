//! What happened in a replay, in order.

use cwsr_emulator::Replay;

pub fn tell(replay: &Replay) -> String {
    let milestones = replay.history().iter().flat_map(|step| &step.milestones);
    milestones
        .map(|milestone| format!("  wave {}: {}\n", milestone.wave, milestone.what))
        .collect()
}
