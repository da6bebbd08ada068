//! Moves the lanes of an access that lie evenly in one area, all at once.

use smallvec::smallvec;

use super::access::Transfer;
use super::address::Steps;
use super::core::{Core, Exec, Held};
use super::locate::Address;
use super::memory::Area;
use crate::fault::Abort;
use crate::value::{Cells, Number, ROW_WORDS, Residence, Transposition, Value};
use crate::vocabulary::{Slot, stretches};

/// One dword of each lane, on its way between memory and a register or LDS.
#[derive(Clone, Copy)]
struct Route {
    area: Area,
    /// The register, unless the other end is LDS.
    register: Option<Held>,
    is_store: bool,
    /// It gets no further than a cache that a save leaves stale.
    is_cached: bool,
    memory: End,
    other: End,
    /// How much of memory it spans.
    bytes: u32,
}

/// The word of the lowest active lane, and the words from one lane to the next.
#[derive(Clone, Copy)]
struct End {
    first: usize,
    step: usize,
}

impl Route {
    /// The source and the destination.
    #[inline(always)]
    fn ends(&self) -> [End; 2] {
        match self.is_store {
            true => [self.other, self.memory],
            false => [self.memory, self.other],
        }
    }
}

/// The words from one lane to the next, if they are few and whole.
#[inline(always)]
fn step_words(step_bytes: i64) -> Option<usize> {
    ((4..=64).contains(&step_bytes) && step_bytes % 4 == 0).then_some(step_bytes as usize / 4)
}

impl Core<'_> {
    /// Returns false, having done nothing, unless the lanes move aligned dwords an even step apart.
    pub(super) fn move_in_bulk(&mut self, transfer: &Transfer) -> Result<bool, Abort> {
        let (access, exec) = (transfer.access, transfer.exec);
        let low = exec.lanes.trailing_zeros();
        let span = 64 - exec.lanes.leading_zeros() - low;
        let data = &transfer.data[..transfer.dwords];
        let numbers = self.lane_numbers(transfer, low, span)?;
        let Some(numbers) = numbers.filter(|_| data.iter().all(|it| low + span <= it.words)) else {
            return Ok(false);
        };
        let lds_side = match transfer.bypasses_vgprs() {
            true => self.lds_side(transfer, low, span)?,
            false => None,
        };
        let mut routes = [None; 4];
        let mut strays = [None; 4];
        for (dword, &held) in data.iter().enumerate() {
            let offset_bytes = transfer.offset_bytes(dword);
            let reach = self.reach(&access.addressing, &numbers, offset_bytes, 4)?;
            let Some((mut address, step)) =
                reach.and_then(|it| Some((it.address, step_words(it.step_bytes)?)))
            else {
                return Ok(false);
            };
            address.is_near = access.is_near;
            let bytes = 4 * (step as u32 * (span - 1) + 1);
            let Some((area, start)) = self.locate(address, bytes) else {
                if !self.are_all_lanes_astray(transfer, address, bytes) {
                    return Ok(false);
                }
                strays[dword] = Some(address);
                continue;
            };
            let other = match transfer.bypasses_vgprs() {
                true => lds_side.and_then(|steps| self.end_in_lds(steps, offset_bytes, span)),
                false => Some(End {
                    first: held.first_word + low as usize,
                    step: 1,
                }),
            };
            let is_cached =
                self.environment.has_stale_caches && access.is_near && area != Area::Lds;
            // Which lanes are active can decide an overrun, and decides what is cached.
            let is_certain = !(exec.is_free && (area == Area::Scratch || is_cached));
            let Some(other) = other.filter(|_| start % 4 == 0 && is_certain) else {
                return Ok(false);
            };
            self.note_use(address, area);
            routes[dword] = Some(Route {
                area,
                register: (!transfer.bypasses_vgprs()).then_some(held),
                is_store: transfer.is_store(),
                is_cached,
                memory: End {
                    first: start as usize / 4,
                    step,
                },
                other,
                bytes,
            });
        }
        for route in routes.iter().flatten().filter(|route| route.is_store) {
            let start = 4 * route.memory.first as u32;
            self.note_write(route.area, start, route.bytes, exec);
            self.note_stored(route.area, start, route.bytes);
        }
        if self.move_transposed(&routes[..data.len()], exec).is_none() {
            for dword in 0..data.len() {
                if let Some(route) = &routes[dword] {
                    self.move_stretches(route, exec);
                } else if let Some(address) = strays[dword] {
                    self.stray_in_bulk(transfer, data[dword], address)?;
                }
            }
        }
        Ok(true)
    }

    fn end_in_lds(&self, steps: Steps, offset_bytes: i32, lanes: u32) -> Option<End> {
        let first = steps.first + i64::from(offset_bytes);
        let end = steps.at(lanes - 1) + i64::from(offset_bytes) + 4;
        let fits = first >= 0 && first % 4 == 0 && end <= self.lds.region.size_bytes.into();
        Some(End {
            first: first as usize / 4,
            step: step_words(steps.step).filter(|_| fits)?,
        })
    }

    /// The source and the destination of a move between an area and either VGPRs or LDS.
    #[inline(always)]
    pub(super) fn cells_of(
        &mut self,
        area: Area,
        has_vgprs: bool,
        is_store: bool,
    ) -> (&Cells, &mut Cells) {
        let wave = &mut *self.wave;
        let lds = &mut self.lds.region.cells;
        let (memory, other) = match (area, has_vgprs) {
            (Area::Lds, _) => (lds, &mut wave.vectors),
            (Area::Record, true) => (&mut wave.memory.record.cells, &mut wave.vectors),
            (Area::Record, false) => (&mut wave.memory.record.cells, lds),
            (Area::Scratch, true) => (&mut wave.memory.scratch.cells, &mut wave.vectors),
            (Area::Scratch, false) => (&mut wave.memory.scratch.cells, lds),
        };
        match is_store {
            true => (other, memory),
            false => (memory, other),
        }
    }

    /// Moves all the dwords, if each lane has its own side by side and next to its neighbour's.
    fn move_transposed(&mut self, routes: &[Option<Route>], exec: Exec) -> Option<()> {
        let (first, dwords) = (routes[0].as_ref()?, routes.len());
        let pitch = self.wave.size() as usize;
        let rows = exec.whole_rows();
        let is_candidate = first.memory.step == dwords && first.register.is_some();
        let is_whole = rows * ROW_WORDS == pitch;
        if !is_candidate || dwords == 1 || !is_whole || first.is_cached {
            return None;
        }
        for (dword, route) in routes.iter().enumerate() {
            let route = route.as_ref().filter(|route| route.area == first.area)?;
            let follows = route.memory.first == first.memory.first + dword
                && route.other.first == first.other.first + dword * pitch;
            follows.then_some(())?;
        }
        let transposition = Transposition {
            dwords,
            lanes: pitch,
            is_to_registers: !first.is_store,
        };
        let [from, to] = first.ends();
        let is_watched = self.is_watched();
        let (source, destination) = self.cells_of(first.area, true, first.is_store);
        destination.copy_lanes(to.first, source, from.first, transposition);
        for route in routes.iter().flatten().filter(|_| is_watched) {
            (0..pitch as u32).for_each(|lane| self.flow_in_bulk(route, 0, lane, 1));
        }
        Some(())
    }

    fn move_stretches(&mut self, route: &Route, exec: Exec) {
        let [from, to] = route.ends();
        let low = exec.lanes.trailing_zeros();
        // Side by side, a stretch of lanes is one copy.
        let is_dense = from.step == 1 && to.step == 1 && !exec.is_free && !route.is_cached;
        let mask = self.wave.lane_mask(Slot::EXEC);
        for (first, count) in stretches(exec.lanes) {
            let length = if is_dense { count } else { 1 };
            for lane in (first..first + count).step_by(length as usize) {
                let word = |end: End| end.first + end.step * (lane - low) as usize;
                let (source, destination) =
                    self.cells_of(route.area, route.register.is_some(), route.is_store);
                if is_dense {
                    destination.copy(word(to), source, word(from), length as usize);
                } else {
                    let is_stale = route.is_cached
                        && !route.is_store
                        && !source.is_in(Residence::VectorCache, word(from));
                    let mut new = if is_stale {
                        Value::UNDEFINED
                    } else {
                        source.get(word(from))
                    };
                    if exec.is_free {
                        new = mask.field(lane, 1).blend(new, destination.get(word(to)));
                    }
                    destination.set(word(to), new);
                    if route.is_cached && route.is_store {
                        destination.keep_in(Residence::VectorCache, word(to));
                    }
                }
                if self.is_watched() {
                    self.flow_in_bulk(route, low, lane, length);
                }
            }
        }
    }

    /// Tells the trace of `count` lanes from `lane` on. `low` is the lowest active one.
    fn flow_in_bulk(&mut self, route: &Route, low: u32, lane: u32, count: u32) {
        let offset_bytes = |end: End| 4 * (end.first as u32 + end.step as u32 * (lane - low));
        let memory = self.memory_place(route.area, offset_bytes(route.memory));
        let other = match route.register {
            Some(held) => self.vector_place(held, lane),
            None => self.memory_place(Area::Lds, offset_bytes(route.other)),
        };
        match route.is_store {
            true => self.flow(memory, count, smallvec![(other, true)]),
            false => self.flow(other, count, smallvec![(memory, true)]),
        }
    }

    /// Whether it is a store, or a load to VGPRs, of which no lane is the wave's.
    #[cold]
    fn are_all_lanes_astray(&self, transfer: &Transfer, address: Address, bytes: u32) -> bool {
        (transfer.is_store() || !self.touches_read_only(address, bytes))
            && !transfer.exec.is_free
            && !transfer.bypasses_vgprs()
            && self.is_all_astray(address, bytes)
    }

    #[cold]
    fn stray_in_bulk(
        &mut self,
        transfer: &Transfer,
        held: Held,
        address: Address,
    ) -> Result<(), Abort> {
        let lanes = transfer.exec.lanes;
        if !transfer.is_store() {
            for (lane, count) in stretches(lanes) {
                let first = held.word(lane);
                self.wave.vectors.forget(first..first + count as usize);
                self.flow(self.vector_place(held, lane), count, smallvec![]);
            }
        }
        self.stray(address, transfer.is_store(), lanes.count_ones())
    }
}
