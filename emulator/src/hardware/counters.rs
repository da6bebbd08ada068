//! What may still be in flight, and which waits settle it.
//!
//! Results are written at once. Only the knowledge that they might not have been is kept.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::program::op::Wait;
use crate::vocabulary::{BarrierId, Site, Slot};

/// An operation's place in the order of its counter, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ticket(u32);

/// A counter whose operations finish in order.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    issued: u32,
    finished: u32,
    sites: [Site; Queue::DEPTH as usize + 1],
}

impl Default for Queue {
    fn default() -> Self {
        Queue {
            issued: 0,
            finished: 0,
            sites: [Site(0); Queue::DEPTH as usize + 1],
        }
    }
}

/// The instructions behind finished operations no longer matter.
impl Hash for Queue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.issued, self.finished).hash(hasher);
        let oldest = self.finished.max(self.issued.saturating_sub(Self::DEPTH));
        for ticket in oldest + 1..=self.issued {
            self.pending(Ticket(ticket)).hash(hasher);
        }
    }
}

impl Queue {
    /// A full counter stalls issue, so nothing older than this is outstanding.
    const DEPTH: u32 = 63;

    #[inline(always)]
    pub fn issue(&mut self, site: Site) -> Ticket {
        self.issued += 1;
        self.sites[(self.issued & Self::DEPTH) as usize] = site;
        Ticket(self.issued)
    }

    #[inline(always)]
    pub fn wait(&mut self, at_most: u32) {
        match at_most {
            0 => self.finished = self.issued,
            Wait::ANY => {}
            _ => self.finished = self.finished.max(self.issued.saturating_sub(at_most)),
        }
    }

    #[inline(always)]
    pub fn has_finished(&self, ticket: Ticket) -> bool {
        ticket.0 <= self.finished
    }

    /// The instruction behind `ticket`, if it may be unfinished.
    #[inline(always)]
    pub fn pending(&self, ticket: Ticket) -> Option<Site> {
        (ticket.0 > self.finished && self.issued - ticket.0 < Self::DEPTH)
            .then(|| self.sites[(ticket.0 & Self::DEPTH) as usize])
    }

    pub fn newest_pending(&self) -> Option<Site> {
        self.pending(Ticket(self.issued))
    }
}

/// How a scalar result comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arrival {
    AnyOrder,
    /// In order with other messages.
    Message,
    /// Also settled by the wait for this barrier.
    WithBarrier(BarrierId),
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct ScalarResult {
    pub registers: u128,
    pub site: Site,
    pub arrival: Arrival,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Counters {
    pub loads: Queue,
    pub stores: Queue,
    pub lds: Queue,
    scalar_results: Vec<ScalarResult>,
    /// The registers of all `scalar_results`.
    pub scalars_in_flight: u128,
    /// The last one, until a wait covers it.
    pub scalar_store: Option<Site>,
    pub last_load: Ticket,
    pub last_lds_load: Ticket,
    pub last_lds_store: Ticket,
    /// The last load from memory into LDS.
    pub last_lds_fill: Ticket,
    /// The last asynchronous load into LDS and store from it, until a wait for all of them.
    asynchronous_load: Option<Site>,
    asynchronous_store: Option<Site>,
    /// With the erratum: an LDS store, and the first later access that the LDS must answer.
    pub unacknowledged: Option<(Site, Option<Ticket>)>,
    /// Stores share the counter of loads.
    pub counts_stores_as_loads: bool,
    /// The last store to memory, and the addresses written since stores were last all finished.
    last_store: Ticket,
    stored: Range<u64>,
}

impl Counters {
    /// More are not kept apart, which bounds the work for code that never waits.
    const SCALAR_DEPTH: usize = 64;

    /// Keeps its memory.
    pub fn reset(&mut self) {
        self.scalar_results.clear();
        *self = Counters {
            scalar_results: std::mem::take(&mut self.scalar_results),
            ..Counters::default()
        };
    }

    pub fn expect_scalars(&mut self, registers: u128, site: Site, arrival: Arrival) {
        self.scalars_in_flight |= registers;
        match self.scalar_results.get_mut(Self::SCALAR_DEPTH) {
            Some(last) => {
                last.registers |= registers;
                last.arrival = Arrival::AnyOrder;
            }
            None => self.scalar_results.push(ScalarResult {
                registers,
                site,
                arrival,
            }),
        }
    }

    #[inline(always)]
    pub fn wait(&mut self, wait: &Wait) {
        self.loads.wait(wait.loads);
        self.stores.wait(wait.stores);
        self.lds.wait(wait.lds);
        if wait.asynchronous {
            self.asynchronous_load = None;
            self.asynchronous_store = None;
        }
        match wait.scalar {
            0 => {
                self.scalar_results.clear();
                self.scalars_in_flight = 0;
                self.scalar_store = None;
            }
            Wait::ANY => {}
            at_most => self.wait_for_messages(at_most as usize),
        }
    }

    #[inline(always)]
    pub fn store_queue(&mut self) -> &mut Queue {
        if self.counts_stores_as_loads {
            &mut self.loads
        } else {
            &mut self.stores
        }
    }

    /// False only if no load is heading for a VGPR.
    #[inline(always)]
    pub fn is_loading_vgprs(&self) -> bool {
        !(self.loads.has_finished(self.last_load) && self.lds.has_finished(self.last_lds_load))
    }

    pub fn issue_asynchronous(&mut self, site: Site, is_load: bool) {
        match is_load {
            true => self.asynchronous_load = Some(site),
            false => self.asynchronous_store = Some(site),
        }
    }

    /// A move between memory and LDS that a read or a write of LDS could overtake.
    #[inline(always)]
    pub fn pending_lds_transfer(&self, is_read: bool) -> Option<Site> {
        (self.loads.pending(self.last_lds_fill))
            .or(self.asynchronous_load)
            .or(self.asynchronous_store.filter(|_| !is_read))
    }

    /// A message is finished if it and those after it are more than the counter allows.
    #[inline(never)]
    fn wait_for_messages(&mut self, at_most: usize) {
        let is_message = |result: &ScalarResult| result.arrival == Arrival::Message;
        let mut left = self
            .scalar_results
            .iter()
            .filter(|result| is_message(result))
            .count();
        self.settle(|result| {
            let is_finished = is_message(result) && left > at_most;
            left -= usize::from(is_finished);
            is_finished
        });
    }

    pub fn settle(&mut self, mut is_finished: impl FnMut(&ScalarResult) -> bool) {
        self.scalar_results.retain(|result| !is_finished(result));
        self.scalars_in_flight = self
            .scalar_results
            .iter()
            .fold(0, |all, result| all | result.registers);
    }

    /// One of `registers` that is in flight, and the instruction that loads it.
    pub fn pending_scalar(&self, registers: u128) -> Option<(Slot, Site)> {
        let result = self
            .scalar_results
            .iter()
            .find(|result| result.registers & registers != 0)?;
        Some((
            Slot((result.registers & registers).trailing_zeros() as u8),
            result.site,
        ))
    }

    /// A message without a result that may not have been sent yet.
    pub fn pending_interrupt(&self) -> Option<Site> {
        let is_interrupt =
            |result: &&ScalarResult| result.arrival == Arrival::Message && result.registers == 0;
        Some(self.scalar_results.iter().find(is_interrupt)?.site)
    }

    /// Any instruction whose result may not have arrived.
    pub fn pending_result(&self) -> Option<Site> {
        (self.pending_scalar(u128::MAX).map(|(_, site)| site))
            .or(self.loads.pending(self.last_load))
            .or(self.asynchronous_load)
            .or(self.lds.pending(self.last_lds_load))
    }

    pub fn pending_anything(&self) -> Option<Site> {
        self.pending_result()
            .or(self.loads.newest_pending())
            .or(self.stores.newest_pending())
            .or(self.lds.newest_pending())
            .or(self.asynchronous_store)
    }

    pub fn pending_lds_store(&self) -> Option<Site> {
        let unacknowledged = self
            .unacknowledged
            .filter(|(_, answer)| answer.is_none_or(|ticket| !self.lds.has_finished(ticket)));
        (self.lds.pending(self.last_lds_store))
            .or(self.pending_lds_transfer(true))
            .or(unacknowledged.map(|(site, _)| site))
    }

    /// Notes addresses for the store that was issued last.
    #[inline(always)]
    pub fn note_stored(&mut self, address: u64, bytes: u32) {
        let addresses = address..address.saturating_add(bytes.into());
        let Queue {
            issued, finished, ..
        } = *self.store_queue();
        self.stored = if self.last_store.0 > finished {
            self.stored.start.min(addresses.start)..self.stored.end.max(addresses.end)
        } else {
            addresses
        };
        self.last_store = Ticket(issued);
    }

    pub fn pending_store_to(&mut self, addresses: Range<u64>) -> Option<Site> {
        let overlaps = addresses.start < self.stored.end && self.stored.start < addresses.end;
        let last = self.last_store;
        self.store_queue().pending(last).filter(|_| overlaps)
    }
}
