//! What a handler owes, and whether it has paid.
//!
//! A check that fails puts the right state back, so that the run goes on and one fault does not
//! show as many.

mod barrier;
mod dispatch;
mod record;
mod resume;

use crate::case::Case;
use crate::fault::{Fault, Faults};
use crate::hardware::{BarrierId, Barriers, Hardware, Setting};
use crate::program::Site;
use crate::shader::{ShaderState, Values};
use crate::word::Word;

/// The state that the shaders would have if no handler had ever run.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub waves: Vec<Account>,
    /// Sees only what shaders do.
    pub barriers: Barriers,
    /// Mistakes in records. They are layout findings unless the state is lost as well.
    suspects: Vec<Fault>,
    lost_classes: Vec<&'static str>,
    /// A saved wave whose exit completed a barrier of the shader's, since the last relaunch.
    disturbance: Option<(usize, BarrierId)>,
    /// What to report if that barrier comes back wrong, because a wave read it afterwards.
    exit_race: Option<Fault>,
    /// The wave and instruction whose reading of a barrier's count was recorded wrongly.
    misread_count: Option<(usize, Site)>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Account {
    pub state: ShaderState,
    /// The trap must go to the second level, or may.
    must_report: bool,
    may_report: bool,
    /// One was pending at a save, and may or may not come back.
    has_dropped_host_trap: bool,
    pub evidence: Evidence,
}

/// The instructions to blame if something turns out wrong later.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Evidence {
    state_read: Option<Site>,
    state_write: Option<Site>,
    barrier_read: Option<Site>,
    /// The read of STATE_PRIV behind a complete bit that was recorded wrongly, and the bypass
    /// that led to it.
    misread_completion: Option<(Site, Option<Site>)>,
    request_erased: Option<Site>,
    pub allocation: Option<Site>,
    /// The branch that led from the restore into the current save.
    bypass: Option<Site>,
    exit: Site,
}

impl Ledger {
    pub fn new(waves: usize, barriers: Barriers) -> Ledger {
        let account = Account {
            state: ShaderState::unborn(),
            must_report: false,
            may_report: false,
            has_dropped_host_trap: false,
            evidence: Evidence::default(),
        };
        Ledger {
            waves: vec![account; waves],
            barriers,
            suspects: Vec::new(),
            lost_classes: Vec::new(),
            disturbance: None,
            exit_race: None,
            misread_count: None,
        }
    }

    pub fn identify(&self, values: &Values, case: &Case, value: u32) -> Option<String> {
        let runs: Vec<u32> = self.waves.iter().map(|account| account.state.run).collect();
        values.identify(value, case.wave_size, &runs)
    }
}

impl std::hash::Hash for Ledger {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&self.waves, &self.barriers, &self.lost_classes).hash(hasher);
        (
            self.disturbance,
            self.misread_count,
            self.exit_race.is_some(),
        )
            .hash(hasher);
        for suspect in &self.suspects {
            (suspect.wave, suspect.class).hash(hasher);
        }
    }
}

/// The checks, for one wave at one instruction.
pub(crate) struct Judge<'a> {
    pub wave: usize,
    pub site: Site,
    pub case: &'a Case,
    pub setting: &'a Setting<'a>,
    pub values: &'a Values,
    pub hardware: &'a mut Hardware,
    pub ledger: &'a mut Ledger,
    pub faults: &'a mut Faults,
}

impl Judge<'_> {
    fn account(&self) -> &Account {
        &self.ledger.waves[self.wave]
    }

    fn account_mut(&mut self) -> &mut Account {
        &mut self.ledger.waves[self.wave]
    }

    /// "is X, not Y", with the origin of X if it is some other word's value.
    fn contrast(&self, found: Word, expected: u32) -> String {
        let origin = (found.get())
            .and_then(|value| self.ledger.identify(self.values, self.case, value))
            .map_or(String::new(), |origin| format!(" ({origin})"));
        format!("is {found}{origin}, not {expected:#010x}")
    }

    fn lose(&mut self, fault: Fault) {
        if !self.ledger.lost_classes.contains(&fault.class) {
            self.ledger.lost_classes.push(fault.class);
        }
        self.faults.report(fault);
    }
}
