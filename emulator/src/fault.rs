//! What can go wrong in one run.

use crate::names::named_enum;
use crate::place::Place;
use crate::program::Site;

named_enum! {
    /// The kind of harm that a finding stands for.
    pub enum Kind ("kind of finding") {
        /// A register, LDS word or the allocation differs on resume.
        StateLost = "state-lost",
        /// A barrier signal or completion was lost or invented.
        Barrier = "barrier",
        /// No progress under a fair schedule.
        Hang = "hang",
        /// The handler wrote past the scratch reserved for it.
        ScratchOverrun = "scratch-overrun",
        /// Any other access outside what the wave owns.
        OutOfBounds = "out-of-bounds",
        /// Something was used while an operation on it could still be in flight.
        MissingWait = "missing-wait",
        /// An undefined value decided a branch, an address or an allocation.
        UndefinedUse = "undefined-use",
        /// The record is not where and how the debugger reads it.
        Layout = "layout",
        /// The save handshake or the hand-over to the second level was broken.
        Protocol = "protocol",
    }
}

/// Defines the checks. A name is part of its findings' ids, so it must never change.
macro_rules! checks {
    ($($check:ident $name:literal $kind:ident $assumption:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Check { $($check,)* }

        impl Check {
            pub fn name(self) -> &'static str {
                match self { $(Self::$check => $name,)* }
            }

            pub fn kind(self) -> Kind {
                match self { $(Self::$check => Kind::$kind,)* }
            }

            pub fn assumption(self) -> &'static str {
                match self { $(Self::$check => $assumption,)* }
            }
        }
    };
}

checks! {
    Resume "resume" StateLost "hardware keeps nothing across a save, and s_rfe restores only the PC",
    HostTrapLost "host-trap-lost" StateLost "a host trap can arrive during a restore, and only its flag remembers it",
    RequestInvented "request-invented" StateLost "a set request flag makes the wave trap",
    ExitRace "exit-race" Barrier "a wave that ends leaves the barriers, which completes one that all the others have signalled",
    CompletionLost "completion-lost" Barrier "a wave's barrier-complete bits are 0 at relaunch, and other waves can set them until all have trapped",
    CompletionLostInBypass "completion-lost-in-bypass" Barrier "a wave's barrier-complete bits are 0 at relaunch, until the handler writes STATE_PRIV",
    CompletionInvented "completion-invented" Barrier "a set barrier-complete bit lets the next s_barrier_wait through",
    BarrierCount "barrier-count" Barrier "a barrier has no signals at relaunch, and only s_barrier_signal adds them",
    FalseSignal "false-signal" Barrier "a barrier counts signals, whichever wave sends them",
    Stuck "stuck" Hang "every wave gets its turn, but a full pool is not released while a save is pending",
    Endless "endless" Hang "a save or restore needs far fewer instructions than the budget allows",
    SaveLost "save-lost" Hang "a save request can arrive during a restore, and only its flag remembers it",
    SaveIgnored "save-ignored" Hang "a wave with a pending save traps again at once",
    FatalHalt "fatal-halt" Hang "writing 1 to POISON_ERR halts a wave for good",
    ScratchOverrun "scratch-overrun" ScratchOverrun "the shader's stack starts where the reserve ends, and scratch has no range check",
    OutsideMemory "outside-memory" OutOfBounds "a wave owns its record, its scratch and its group's LDS, and may read the TMA and code",
    OutsideCode "outside-code" OutOfBounds "nothing executable lies around the handler",
    OutsideVgprs "outside-vgprs" OutOfBounds "a VGPR beyond the most that a wave can hold is unpredictable",
    LoadInFlight "load-in-flight" MissingWait "a result can arrive at any time until a wait covers it, and scalar loads return in any order",
    StoreInFlight "store-in-flight" MissingWait "a store is visible to other units only once a wait covers it",
    ExpertMode "expert-mode" MissingWait "with DEP_MODE 2, hardware does not order VALU and memory use of a VGPR",
    TooSoon "too-soon" MissingWait "the ISA guide asks for an instruction or a wait between these two",
    Undefined "undefined" UndefinedUse "state that nothing has set, at trap entry or relaunch, can hold any value",
    Layout "layout" Layout "the debugger finds each register at a fixed offset in the record",
    Handshake "handshake" Protocol "a save is: clear SAVE_CONTEXT, send the save message once into EXEC, end with s_endpgm_saved",
    Dispatch "dispatch" Protocol "traps and exceptions go to the second level before a save, and a halted wave waits for the host",
    HandOver "hand-over" Protocol "the second level takes its inputs from fixed ttmps",
    Illegal "illegal" Protocol "an illegal instruction in the handler halts the wave",
}

/// Another instruction that helps to explain a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The wave that ran it.
    pub wave: usize,
    /// The instruction.
    pub site: Site,
    /// Its part in the finding.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub check: Check,
    /// The sort of state concerned, without register or lane numbers.
    pub class: &'static str,
    pub wave: usize,
    pub site: Site,
    pub message: String,
    pub notes: Vec<Note>,
    /// Set if `site` is only where the fault showed, and a trace can find where it was made.
    pub subject: Option<Subject>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    /// What `owner` had in `from` when it last trapped should be in `to` now.
    Lost {
        owner: usize,
        from: Place,
        to: Place,
    },
    /// This word of a record was wrong at the relaunch after this preemption.
    Recorded { place: Place, preemption: usize },
}

impl Fault {
    pub fn new(
        check: Check,
        class: &'static str,
        wave: usize,
        site: Site,
        message: String,
    ) -> Self {
        Fault {
            check,
            class,
            wave,
            site,
            message,
            notes: Vec::new(),
            subject: None,
        }
    }

    pub fn noting(mut self, wave: usize, site: Site, text: impl Into<String>) -> Self {
        self.notes.push(Note {
            wave,
            site,
            text: text.into(),
        });
        self
    }

    pub fn about(self, subject: Subject) -> Self {
        Fault {
            subject: Some(subject),
            ..self
        }
    }
}

/// The handler did something that the model lacks, so nothing is known about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is not modelled")]
#[non_exhaustive]
pub struct Unmodelled {
    /// The instruction.
    pub site: Site,
    /// What it does.
    pub what: String,
}

/// Proof that the run cannot go on, and that [`Faults`] knows why.
#[derive(Debug)]
pub(crate) struct Abort(());

#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    pub found: Vec<Fault>,
    pub unmodelled: Option<Unmodelled>,
}

impl Faults {
    #[cold]
    pub fn report(&mut self, fault: Fault) {
        let key = |fault: &Fault| (fault.check, fault.class, fault.site);
        if !self.found.iter().any(|known| key(known) == key(&fault)) {
            self.found.push(fault);
        }
    }

    #[cold]
    pub fn fatal(&mut self, fault: Fault) -> Abort {
        self.report(fault);
        Abort(())
    }

    #[cold]
    pub fn unmodelled(&mut self, site: Site, what: String) -> Abort {
        self.unmodelled = Some(Unmodelled { site, what });
        Abort(())
    }
}
