//! Whether instructions that Linux's handlers do not use run as fast as those that they do.

use std::fs;

use anyhow::{Result, ensure};

use super::{Bench, measure};
use crate::shell;

/// In the built-in handler, v0, M0 and the record's SGPRs are free just before this line.
const PLACE: &str = "store_sgprs()\n";
const ADDRESS: &str = "[scalars_lo, scalars_hi] offset:RECORD_SGPRS scope:SCOPE_SYS";

impl Bench<'_> {
    pub(super) fn loops(&self) -> Result<()> {
        for entry in fs::read_dir(shell::root().join("handlers"))? {
            let entry = entry?;
            fs::copy(entry.path(), self.directory.join(entry.file_name()))?;
        }
        let usual = format!("global_store_addtid_b32 v0, {ADDRESS}\nv_add_nc_u32 v0, 0, v0");
        let other = format!("global_store_b32 v0, v0, {ADDRESS}\nv_and_b32 v0, 0xFC, v0");
        self.write_with_loop("usual.asm", &usual)?;
        self.write_with_loop("other.asm", &other)?;
        let verify = |file| self.cwsr(&format!("verify {file} --cases 300 --jobs 1"));
        let [usual, other] = measure::compare(5, ["usual.asm", "other.asm"].map(verify))?;
        ensure!(
            usual.status == 0 && other.status == 0,
            "a loop breaks the handler"
        );
        println!(
            "A loop in Linux's forms: {:.2} s; in others: {:.2} s ({:.2} times)",
            usual.seconds,
            other.seconds,
            other.seconds / usual.seconds
        );
        Ok(())
    }

    /// The loop is nearly all that the handler then runs. Each lane of v0 holds its own offset.
    fn write_with_loop(&self, name: &str, body: &str) -> Result<()> {
        let handler = fs::read_to_string(self.directory.join("gfx12.asm"))?;
        ensure!(handler.contains(PLACE), "the handler lacks `{PLACE}`");
        let code = format!(
            "v_mbcnt_lo_u32_b32 v0, -1, 0
            v_mbcnt_hi_u32_b32 v0, -1, v0
            v_lshlrev_b32 v0, 2, v0
            s_mov_b32 m0, 0
            L_LOOP:
            {body}
            s_add_u32 m0, m0, 1
            s_cmp_lt_u32 m0, 2000
            s_cbranch_scc1 L_LOOP
            {PLACE}"
        );
        let source = handler.replacen(PLACE, &code, 1);
        Ok(fs::write(self.directory.join(name), source)?)
    }
}
