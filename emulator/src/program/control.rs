//! Lowers branches, waits, barriers, messages and hardware register access.

use cwsr_isa::Field;

use super::Site;
use super::op::{
    Branch, Condition, Destination, Kind, Message, RegisterField, SetForm, Source, System, Wait,
};
use super::operand::Operands;
use crate::chip::Chip;
use crate::registers::{Hwreg, Slot};
use crate::word::low_bits;

pub(super) fn lower(operands: &Operands, site: Site, chip: &Chip) -> Option<Kind> {
    if is_hint(operands.mnemonic()) {
        return Some(Kind::Nop);
    }
    match operands.mnemonic() {
        "s_code_end" => Some(Kind::Illegal),
        "s_wait_alu" => operands.immediate().map(Kind::WaitAlu),
        _ => (branch(operands, site).map(Kind::Branch))
            .or_else(|| wait(operands).map(Kind::Wait))
            .or_else(|| system(operands, chip).map(Kind::System)),
    }
}

/// Instructions that change only timing, or wait for work that a handler cannot have started.
fn is_hint(mnemonic: &str) -> bool {
    const HINTS: [&str; 15] = [
        "s_nop",
        "s_version",
        "s_delay_alu",
        "s_clause",
        "s_wakeup",
        "s_icache_inv",
        "s_dcache_inv",
        "s_incperflevel",
        "s_decperflevel",
        "s_wait_expcnt",
        "s_wait_samplecnt",
        "s_wait_bvhcnt",
        "s_wait_xcnt",
        "s_wait_asynccnt",
        "s_wait_tensorcnt",
    ];
    HINTS.contains(&mnemonic) || mnemonic.contains("_prefetch_")
}

fn branch(operands: &Operands, site: Site) -> Option<Branch> {
    let condition = match operands.mnemonic() {
        "s_branch" => Condition::Always,
        "s_cbranch_scc0" => Condition::Scc(false),
        "s_cbranch_scc1" => Condition::Scc(true),
        "s_cbranch_vccz" => Condition::MaskIsZero(Slot::VCC, true),
        "s_cbranch_vccnz" => Condition::MaskIsZero(Slot::VCC, false),
        "s_cbranch_execz" => Condition::MaskIsZero(Slot::EXEC, true),
        "s_cbranch_execnz" => Condition::MaskIsZero(Slot::EXEC, false),
        _ => return None,
    };
    let distance = 1 + i32::from(operands.immediate()? as i16);
    let target = Site(site.0.wrapping_add_signed(distance));
    Some(Branch {
        condition,
        target,
        decides_return: false,
    })
}

fn wait(operands: &Operands) -> Option<Wait> {
    let immediate = u32::from(operands.immediate()?);
    let (low, high) = (immediate & 63, immediate >> 8 & 63);
    Some(match operands.mnemonic() {
        "s_wait_idle" | "s_waitcnt" => Wait::IDLE,
        "s_wait_loadcnt" => Wait {
            loads: low,
            ..Wait::NOTHING
        },
        "s_wait_storecnt" => Wait {
            stores: low,
            ..Wait::NOTHING
        },
        "s_wait_dscnt" => Wait {
            lds: low,
            ..Wait::NOTHING
        },
        "s_wait_kmcnt" => Wait {
            scalar: immediate & 31,
            ..Wait::NOTHING
        },
        "s_wait_loadcnt_dscnt" => Wait {
            loads: high,
            lds: low,
            ..Wait::NOTHING
        },
        "s_wait_storecnt_dscnt" => Wait {
            stores: high,
            lds: low,
            ..Wait::NOTHING
        },
        _ => return None,
    })
}

fn system(operands: &Operands, chip: &Chip) -> Option<System> {
    let source = |wide| operands.source(Field::Ssrc0, wide);
    let destination = |wide| operands.destination(Field::Sdst, wide);
    let signed_immediate = || operands.immediate().map(|bits| i64::from(bits as i16));
    let set = |register, shift, bits, form| {
        let source = Source::constant(operands.immediate()?.into());
        Some(System::SetRegister {
            source,
            field: field(register, shift, bits),
            form,
        })
    };
    let jump = |target, is_relative, link| System::Jump {
        target,
        is_relative,
        link,
    };
    Some(match operands.mnemonic() {
        "s_getreg_b32" => System::GetRegister {
            destination: destination(false)?.low,
            field: named_field(operands, chip)?,
        },
        "s_setreg_b32" => System::SetRegister {
            source: operands.source(Field::Sdst, false)?,
            field: named_field(operands, chip)?,
            form: SetForm::Plain,
        },
        "s_setreg_imm32_b32" => System::SetRegister {
            source: Source::constant(operands.0.literal()?),
            field: named_field(operands, chip)?,
            form: SetForm::Immediate,
        },
        "s_round_mode" => set(Hwreg::Mode, 0, 4, SetForm::Plain)?,
        "s_denorm_mode" => set(Hwreg::Mode, 4, 4, SetForm::Plain)?,
        "s_setprio" => set(Hwreg::State, 12, 2, SetForm::Delayed)?,
        "s_sethalt" if operands.immediate()? <= 1 => set(Hwreg::State, 14, 1, SetForm::Delayed)?,
        "s_set_vgpr_msb" => System::SetBanks(operands.immediate()? as u8),
        "s_alloc_vgpr" => System::Allocate(source(false)?),
        "s_barrier_signal" => System::Signal {
            barrier: source(false)?,
            tells_if_first: false,
        },
        "s_barrier_signal_isfirst" => System::Signal {
            barrier: source(false)?,
            tells_if_first: true,
        },
        "s_barrier_wait" => System::AwaitBarrier(Source::constant(signed_immediate()? as u64)),
        "s_get_barrier_state" => System::GetBarrier {
            destination: destination(false)?.low,
            barrier: source(false)?,
        },
        "s_barrier_init" if source(false)?.low == Slot::M0 => System::InitBarrier(source(false)?),
        name @ ("s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64") => System::Ask {
            destination: destination(name.ends_with("64"))?,
            message: message(operands.raw(Field::Ssrc0)?, chip)?,
        },
        "s_sendmsg" if operands.immediate()? & 0xFF == 1 => System::Interrupt,
        // With bit 15 the sleep lasts until something wakes the wave.
        "s_sleep" if operands.immediate()? < 0x8000 => System::Sleep,
        "s_sleep_var" => System::Sleep,
        "s_getpc_b64" | "s_get_pc_i64" => jump(Source::ZERO, true, destination(true)?),
        "s_setpc_b64" | "s_set_pc_i64" => jump(source(true)?, false, Destination::NONE),
        "s_swappc_b64" | "s_swap_pc_i64" => jump(source(true)?, false, destination(true)?),
        "s_add_pc_i64" => jump(source(true)?, true, Destination::NONE),
        "s_call_b64" | "s_call_i64" => jump(
            Source::constant((4 * signed_immediate()?) as u64),
            true,
            destination(true)?,
        ),
        "s_rfe_b64" | "s_rfe_i64" => System::Return(source(true)?),
        "s_endpgm" => System::End { saved: false },
        "s_endpgm_saved" => System::End { saved: true },
        _ => return None,
    })
}

fn field(register: Hwreg, shift: u32, bits: u32) -> RegisterField {
    RegisterField {
        register,
        shift,
        mask: (low_bits(bits) << shift) as u32,
    }
}

fn named_field(operands: &Operands, chip: &Chip) -> Option<RegisterField> {
    let immediate = u32::from(operands.immediate()?);
    let register = Hwreg::with_id(immediate as u8 & 63).filter(|&it| chip.has(it))?;
    Some(field(register, immediate >> 6 & 31, (immediate >> 11) + 1))
}

fn message(code: u32, chip: &Chip) -> Option<Message> {
    Some(match code {
        0x80 | 0x81 | 0x87 => Message::Identifier,
        0x82 => Message::Tma,
        0x84 => Message::SaveWave,
        0x85 => Message::Tba,
        0x88 if chip.has_clusters => Message::ClusterBarrier,
        _ => return None,
    })
}
