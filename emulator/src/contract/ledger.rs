//! The state that the shaders would have if no handler had ever run.

use super::inputs::Inputs;
use super::shader::ShaderState;
use crate::family::Allocation;
use crate::fault::{Concern, Fault};
use crate::hardware::Barriers;
use crate::value::{Cells, Value};
use crate::vocabulary::{Author, BarrierId, Digested, Input, InputKind, Origin, Site, Spares};

#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub waves: Vec<Account>,
    /// By group.
    pub lds: Vec<Cells>,
    /// Sees only what shaders do.
    pub barriers: Barriers,
    /// Mistakes in records. They are layout findings unless the state is lost as well.
    pub(super) suspects: Vec<Fault>,
    /// Each sort of state that has been lost.
    pub(super) lost: Vec<Concern>,
    /// A saved wave whose exit completed a barrier of the shader's, since the last relaunch.
    pub(super) disturbance: Option<(usize, BarrierId)>,
    /// What to report if that barrier comes back wrong, because a wave read it afterwards.
    pub(super) exit_race: Option<Fault>,
    /// The wave and instruction whose reading of a barrier's count was recorded wrongly.
    pub(super) misread_count: Option<(usize, Site)>,
    pub(super) false_signals: Vec<FalseSignals>,
    /// How far out the first barrier with false signals was.
    pub(super) first_excess: Option<u32>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Account {
    pub state: Digested<ShaderState>,
    pub(super) entry: Entry,
    /// One was pending at a save, and may or may not come back.
    pub(super) has_dropped_host_trap: bool,
    pub evidence: Evidence,
    pub(super) call: Call,
}

/// A wave's latest visit to a real second level.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Call {
    /// The ttmp that both levels use, as the first left it.
    pub shared: Value,
    /// The first level has passed on all that it took out of registers.
    pub has_carried_state: bool,
    pub was_halted: bool,
    pub has_host_trap: bool,
    /// The causes that have been sent to the host, and the last instruction to send any.
    pub reported: u32,
    pub interrupt: Option<Site>,
    /// The true PC of a parked wave, with the run of the shader that it belongs to.
    pub parked: Option<(u32, Value)>,
}

/// What a wave came into the handler for. A relaunch has none of it.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Entry {
    pub is_trap: bool,
    pub preemption: usize,
    pub has_host_trap: bool,
    pub has_exception: bool,
    /// It has something that a second level could want.
    pub may_report: bool,
}

/// The instructions to blame if something turns out wrong later.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Evidence {
    pub(super) state_read: Option<Site>,
    pub(super) state_write: Option<Site>,
    pub(super) barrier_read: Option<Site>,
    /// The read of the state register behind a complete bit that was recorded wrongly, and the
    /// bypass that led to it.
    pub(super) misread_completion: Option<(Site, Option<Site>)>,
    pub(super) request_erased: Option<Site>,
    pub allocation: Option<Site>,
    /// The branch that led from the restore into the current save.
    pub(super) bypass: Option<Site>,
    pub(super) exit: Site,
}

/// Signals of one wave on one barrier, beyond the `owed` ones.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct FalseSignals {
    pub wave: usize,
    pub barrier: BarrierId,
    pub site: Site,
    pub owed: u8,
    pub excess: u32,
}

/// The memory of a finished ledger, for the next one.
#[derive(Default)]
pub(crate) struct LedgerBuffers {
    waves: Spares<Account>,
    lds: Spares<Cells>,
}

impl Ledger {
    pub fn new(inputs: &Inputs, barriers: Barriers, buffers: &mut LedgerBuffers) -> Ledger {
        let mut waves = buffers.waves.take(inputs.case.wave_count());
        for account in &mut waves {
            account.state.reset();
            account.entry = Entry::default();
            account.has_dropped_host_trap = false;
            account.evidence = Evidence::default();
            account.call = Call::default();
        }
        let mut lds = buffers.lds.take(inputs.case.groups as usize);
        for cells in &mut lds {
            cells.reset(inputs.case.lds_bytes as usize / 4);
        }
        Ledger {
            waves,
            lds,
            barriers,
            suspects: Vec::new(),
            lost: Vec::new(),
            disturbance: None,
            exit_race: None,
            misread_count: None,
            false_signals: Vec::new(),
            first_excess: None,
        }
    }

    pub fn dismantle(self, buffers: &mut LedgerBuffers) {
        buffers.waves.put_back(self.waves);
        buffers.lds.put_back(self.lds);
    }

    /// Gives some words of a wave's LDS the values of its latest run.
    pub fn write_lds(
        &mut self,
        inputs: &Inputs,
        author: Author,
        wave: usize,
        preemption: usize,
        words: std::ops::Range<usize>,
    ) {
        let group = self.barriers.group_of(wave);
        let first = Input {
            preemption: preemption as u8,
            wave: group as u8 * inputs.case.waves as u8,
            kind: InputKind::Lds(author),
            index: words.start as u32,
        };
        let series = inputs
            .values
            .series(wave, self.waves[wave].state.run)
            .lds(words.start);
        inputs.fill(&mut self.lds[group], words, first, series);
    }

    /// Says which of the shader's words a value is, if it is one.
    pub fn identify(&self, inputs: &Inputs, value: u32) -> Option<Origin> {
        let Inputs {
            case,
            family,
            model,
            ..
        } = *inputs;
        let runs: Vec<u32> = self.waves.iter().map(|account| account.state.run).collect();
        let vgprs = (0..runs.len()).map(|wave| case.most_vgprs_of(wave)).max()?;
        inputs.values.identify(
            value,
            Allocation {
                vgprs,
                ..case.allocation(family, model)
            },
            &runs,
        )
    }
}

impl std::hash::Hash for Ledger {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (
            &self.waves,
            &self.barriers,
            &self.lost,
            &self.false_signals,
            self.first_excess,
        )
            .hash(hasher);
        (
            self.disturbance,
            self.misread_count,
            self.exit_race.is_some(),
        )
            .hash(hasher);
        for suspect in &self.suspects {
            (suspect.wave, suspect.item()).hash(hasher);
        }
    }
}
