//! Runs an instruction of any kind with every check, where no short cut applies.

use super::core::Core;
use crate::fault::{Abort, HardwareFault};
use crate::program::intruder_in_clause;
use crate::program::op::{CacheControl, Destination, Kind};
use crate::value::{Number, Residence};
use crate::vocabulary::Unknown;

impl Core<'_> {
    #[inline(never)]
    pub(super) fn execute_in_full(&mut self, kind: &Kind) -> Result<(), Abort> {
        let (wave, site) = (&mut *self.wave, self.site);
        match *kind {
            Kind::Nop(_) => {}
            Kind::Wait(ref wait) => wave.wait(wait),
            Kind::IndexedMove(ref op) => self.indexed_move(op)?,
            Kind::VectorMove(ref op) => self.vector_move(op)?,
            Kind::Lanes(ref op) => self.lanes(op)?,
            Kind::ReadLane {
                destination,
                source,
                lane,
            } => self.read_lane(destination, source, lane)?,
            Kind::WriteLane {
                destination,
                source,
                lane,
            } => self.write_lane(destination, source, lane)?,
            Kind::Access(ref access) => self.access(access)?,
            Kind::ScalarAccess(ref access) => self.scalar_access(access)?,
            Kind::System(ref system) => _ = self.system(system)?,
            Kind::SaveExec { ref op, keeps_old } => self.save_exec(op, keeps_old),
            Kind::Swap(ref op) => self.swap(op)?,
            Kind::Both { needs_wave32, .. } if needs_wave32 && wave.size() != 32 => {
                let what = "runs a dual instruction in a wave64";
                return Err(self.fatal(HardwareFault::Forbidden(what)));
            }
            Kind::Both { ref halves, .. } => {
                for half in halves.iter() {
                    let is_done = match half {
                        _ if self.is_careful => None,
                        Kind::VectorMove(op) => self.plain_vector_move(op, 1),
                        Kind::Lanes(op) => self.plain_lanes(op),
                        _ => None,
                    };
                    self.recorder.sources.clear();
                    is_done.map_or_else(|| self.execute_in_full(half), Ok)?;
                }
            }
            Kind::ReadUnknown { destination, width } => {
                let bits = self.fresh_word(Unknown::Register).field(0, width);
                self.write_fresh(Destination::register(destination, false), bits);
            }
            Kind::ClearException | Kind::DsNop => {}
            Kind::Clause(_) if self.is_careful => self.check_clause(),
            Kind::Clause(_) => {}
            Kind::WaitAlu(fields) => wave.expert_hazards.wait(fields),
            Kind::Cache(CacheControl::WriteBackScalar) => {
                wave.memory.record.cells.write_back(Residence::ScalarCache);
                wave.memory.scratch.cells.write_back(Residence::ScalarCache);
            }
            Kind::Cache(_) if self.environment.has_stale_caches => {
                return Err(self.unmodelled(" with stale caches"));
            }
            Kind::Cache(CacheControl::Vector {
                counts_as_store: true,
            }) => _ = wave.counters.store_queue().issue(site),
            Kind::Cache(CacheControl::Vector {
                counts_as_store: false,
            }) => _ = wave.counters.loads.issue(site),
            Kind::SetSkip { source, bit } => self.set_skip(source, bit),
            Kind::SetIndexing {
                is_on,
                index,
                operands,
            } => self.set_indexing(is_on, index, operands),
            Kind::ReadClock(destination) => {
                let now = self.tick();
                self.write_fresh(destination, now);
            }
            Kind::Padding => return Err(self.fatal(HardwareFault::Padding)),
            Kind::Forbidden(what) => return Err(self.fatal(HardwareFault::Forbidden(what))),
            _ => return Err(self.unmodelled("")),
        }
        Ok(())
    }

    fn check_clause(&mut self) {
        let ops = &self.environment.program.ops;
        if let Some(intruder) = intruder_in_clause(self.family, ops, self.site.index()) {
            self.report(HardwareFault::MixedClause { intruder });
        }
    }
}
