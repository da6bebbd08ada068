//! Running small pieces of code.

use cwsr_emulator::{Case, Model, Program, Replay};
use cwsr_isa::Target;

use crate::source::assemble;

/// Starts a save, and leaves the record's address in s[100:101] and every lane active.
pub const OPEN_RECORD: &str = "
    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_EXCP_FLAG_PRIV, 5, 1), 0
    s_sendmsg_rtn_b64 [exec_lo, exec_hi], sendmsg(MSG_RTN_SAVE_WAVE)
    s_wait_kmcnt 0
    s_mov_b32 s100, exec_lo
    s_and_b32 s101, exec_hi, 0xFFFF
    s_mov_b64 exec, -1
";

/// Runs statements, which `;` separates, from trap entry to an `s_endpgm` after them. That is
/// itself a finding, and leaves the wave as it was.
pub fn run<T>(target: Target, case: &str, code: &str, look: impl FnOnce(&Replay) -> T) -> T {
    let words = assemble(target, &format!("{}\ns_endpgm\n", code.replace(';', "\n")));
    let program = Program::new(target, &words).unwrap();
    let case: Case = toml::from_str(&format!("{case}\n[[preemption]]\nfields = 'zeros'")).unwrap();
    let model = Model::default();
    let mut replay = Replay::new(&program, &model, &case).unwrap();
    replay.finish();
    look(&replay)
}

/// The causes of the findings before the `s_endpgm`.
pub fn causes(replay: &Replay) -> Vec<String> {
    let causes = replay
        .findings()
        .into_iter()
        .map(|(_, finding)| finding.cause);
    causes.filter(|cause| cause != "handshake/ended").collect()
}
