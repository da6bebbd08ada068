//! The moments of a run that are worth telling.

use std::fmt;

use super::barrier::BarrierId;
use super::site::Site;

/// Something that happened to a wave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Milestone {
    /// The wave.
    pub wave: usize,
    /// The handler instruction that did it, if one did.
    pub site: Option<Site>,
    /// What it was.
    pub what: Happening,
}

/// What a [`Milestone`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields say what they are")]
#[non_exhaustive]
pub enum Happening {
    /// The shader gave every register a new value.
    ShaderRan { vgprs: u32 },
    /// The wave entered the handler.
    Trapped { reason: &'static str },
    /// The handler jumped to the second level. The stand-in returns to the shader at once.
    HandedOver,
    /// `s_rfe` of a second level that leaves the wave halted. A parked wave's PC is in that level.
    Stopped { is_parked: bool },
    /// The save message was answered. `is_bypass` is set if it was sent from a restore.
    SaveBegan {
        record: u64,
        is_first_wave: bool,
        is_bypass: bool,
    },
    /// `s_endpgm_saved`.
    Saved,
    /// A fresh wave started at the restore entry.
    Relaunched { record: u64, preemption: usize },
    /// The debugger gave the registers in the wave's record new values.
    Edited,
    /// The wave sent the host an interrupt.
    Interrupted { payload: u32 },
    /// `s_alloc_vgpr` failed.
    AllocationRefused { vgprs: u32, free_blocks: u32 },
    /// `s_alloc_vgpr` succeeded.
    AllocationGranted { vgprs: u32 },
    /// A save request reached a wave that is in the handler or was not expecting one.
    SaveRequested,
    /// A host trap was raised.
    HostTrapRaised,
    /// The other waves that held the pool gave it back.
    PoolReleased,
    /// The shader or the handler signalled a barrier.
    Signalled { barrier: BarrierId, completed: bool },
    /// The shader or the handler got past a barrier wait.
    Passed { barrier: BarrierId },
    /// `s_rfe`.
    Resumed,
    /// The wave ended for good.
    Ended,
}

impl fmt::Display for Happening {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ShaderRan { vgprs } => write!(out, "shader runs with {vgprs} VGPRs"),
            Self::Trapped { reason } => write!(out, "trap: {reason}"),
            Self::HandedOver => out.write_str("handed over to the second level"),
            Self::SaveBegan {
                record,
                is_first_wave,
                is_bypass,
            } => {
                let start = if is_bypass {
                    "bypass: saves again"
                } else {
                    "saves"
                };
                let role = if is_first_wave { ", as first wave" } else { "" };
                write!(out, "{start} to {record:#x}{role}")
            }
            Self::Stopped { is_parked: true } => out.write_str("halts, parked"),
            Self::Stopped { is_parked: false } => out.write_str("halts"),
            Self::Edited => out.write_str("the debugger edits its record"),
            Self::Interrupted { payload } => write!(out, "interrupts the host with {payload:#x}"),
            Self::Saved => out.write_str("saved"),
            Self::Relaunched { record, .. } => write!(out, "relaunched from {record:#x}"),
            Self::AllocationRefused { vgprs, free_blocks } => {
                write!(
                    out,
                    "allocation of {vgprs} VGPRs refused ({free_blocks} blocks free)"
                )
            }
            Self::AllocationGranted { vgprs } => write!(out, "allocation of {vgprs} VGPRs granted"),
            Self::SaveRequested => out.write_str("save request arrives"),
            Self::HostTrapRaised => out.write_str("host trap arrives"),
            Self::PoolReleased => out.write_str("pool released"),
            Self::Signalled { barrier, completed } => {
                write!(
                    out,
                    "signals {barrier}{}",
                    if completed { ", completing it" } else { "" }
                )
            }
            Self::Passed { barrier } => write!(out, "passes {barrier}"),
            Self::Resumed => out.write_str("resumes"),
            Self::Ended => out.write_str("ends"),
        }
    }
}
