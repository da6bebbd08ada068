//! The [short cut](super::short_cuts) for accesses whose lanes lie side by side.

use super::address::{LaneNumbers, Steps};
use super::core::Core;
use super::memory::{Area, LDS_LIMIT_MASK};
use super::short_cuts::{M0, require};
use crate::program::op::{Access, AccessForm, Addressing, Direction, Op, Repeats, Source, Vgpr};
use crate::value::{Transposition, Value};
use crate::vocabulary::{Site, Slot, Warning, low_bits};

/// The lanes and the instructions that one short cut runs.
#[derive(Clone, Copy)]
struct Extent {
    /// They start with lane 0. Only a single dword can have fewer than all.
    lanes: u32,
    repeats: Repeats,
    /// From one repeat to the next.
    size_words: u32,
}

impl Extent {
    #[inline(always)]
    fn whole(core: &Core) -> Extent {
        Extent {
            lanes: core.wave.size(),
            repeats: Repeats::ONCE,
            size_words: 0,
        }
    }
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn plain_access(&mut self, access: &Access) -> Option<()> {
        // Each is a function of its own, in which what is given here is constant.
        macro_rules! rows {
            ($form:ident $(, $is_lds:literal, $lanes:literal)?) => {{
                #[inline(never)]
                fn run(core: &mut Core, access: &Access) -> Option<()> {
                    $(require(access.addressing.is_lds() == $is_lds && core.wave.size() == $lanes)?;)?
                    match core.full_rows() {
                        Some(_) => core.move_rows(access, AccessForm::$form, Extent::whole(core)),
                        None => core.plain_partial_access(access),
                    }
                }
                run(self, access)
            }};
        }
        macro_rules! common {
            ($form:ident) => {
                match (access.addressing.is_lds(), self.wave.size()) {
                    (false, 32) => rows!($form, false, 32),
                    (false, _) => rows!($form, false, 64),
                    (true, 32) => rows!($form, true, 32),
                    (true, _) => rows!($form, true, 64),
                }
            };
        }
        match access.form {
            AccessForm::Load => common!(Load),
            AccessForm::Store => common!(Store),
            AccessForm::LoadToLds => rows!(LoadToLds),
            AccessForm::LoadRows => rows!(LoadRows),
            AccessForm::StoreRows => rows!(StoreRows),
            AccessForm::LoadLanes => rows!(LoadLanes),
            AccessForm::StoreLanes => rows!(StoreLanes),
            AccessForm::Other => None,
        }
    }

    /// Runs an access of one dword for which only the first few lanes are active.
    #[inline(never)]
    fn plain_partial_access(&mut self, access: &Access) -> Option<()> {
        let exec = Source::register(Slot::EXEC, self.wave.size() == 64);
        let exec = self.wave.scalars.plain_pair(&exec)?;
        let lanes = exec.trailing_ones();
        require(lanes != 0 && exec == low_bits(lanes))?;
        let extent = Extent {
            lanes,
            ..Extent::whole(self)
        };
        match access.form {
            AccessForm::Load => self.move_rows(access, AccessForm::Load, extent),
            AccessForm::Store => self.move_rows(access, AccessForm::Store, extent),
            _ => None,
        }
    }

    /// Runs an access and its repeats.
    #[inline(never)]
    pub(super) fn plain_accesses(&mut self, access: &Access, op: &Op) -> Option<()> {
        require(u32::from(op.repeats.offset_step) == 4 * self.wave.size())?;
        // The first must not spoil the operands of the others.
        require(!self.wave.launch.allows_replay || op.reads & self.xnack_mask_bits() == 0)?;
        self.full_rows()?;
        let extent = Extent {
            repeats: op.repeats,
            size_words: op.size_words,
            ..Extent::whole(self)
        };
        match access.form {
            AccessForm::Load => self.move_rows(access, AccessForm::Load, extent),
            AccessForm::Store => self.move_rows(access, AccessForm::Store, extent),
            _ => self.move_rows(access, AccessForm::LoadToLds, extent),
        }
    }

    #[inline(always)]
    fn idle_steps(&self, vgpr: Vgpr, lanes: u32, is_signed: bool) -> Option<Steps> {
        let first_word = self.idle_vgprs(self.in_bank(vgpr), 1)?;
        Steps::of(&self.wave.vectors, first_word, lanes, is_signed)
    }

    /// The base in this run and the position of lane 0, if lanes of `lane_bytes` are side by side.
    /// Only the base may have a term. No dword's offset is more than `reach_bytes` beyond the first.
    #[inline(always)]
    fn row_address(
        &mut self,
        addressing: &Addressing,
        lanes: u32,
        offset_bytes: i32,
        lane_bytes: i32,
        reach_bytes: i32,
    ) -> Option<[u64; 2]> {
        if let Addressing::Buffer { descriptor, .. } = *addressing {
            self.learn_plain_buffer(descriptor)?;
        }
        let scalars = &self.wave.scalars;
        // Given in each arm, so that the mode is known there.
        macro_rules! at {
            ($base:expr, $offsets:expr, $scalar:expr) => {{
                let wave_size = self.wave.size();
                let numbers = LaneNumbers {
                    first: 0,
                    count: lanes,
                    offsets: $offsets,
                    indices: Steps::ZERO,
                    base: Value::ZERO,
                };
                let buffer = &self.recorder.known_buffer.buffer;
                // If a lane's last dword is in range, so are those before it.
                let last = offset_bytes + reach_bytes;
                let found = numbers.positions(addressing, buffer, wave_size, $scalar, last, 4)?;
                require(found.step_bytes == lane_bytes.into())?;
                Some([$base, found.first.wrapping_sub(reach_bytes as u64)])
            }};
        }
        match *addressing {
            Addressing::GlobalByLane { base } => at!(scalars.pair_sample(base)?, Steps::ZERO, 0),
            Addressing::Global { base, vgpr } => {
                let offsets = self.idle_steps(vgpr, lanes, self.has_signed_offsets(addressing))?;
                let base = match base {
                    Some(base) => scalars.pair_sample(base)?,
                    None => {
                        let high = self.idle_steps(vgpr.plus(1), lanes, false)?;
                        require(high.step == 0 && !self.environment.is_followed)?;
                        (high.first as u64) << 32
                    }
                };
                at!(base, offsets, 0)
            }
            Addressing::LdsByLane => at!(0, Steps::ZERO, scalars.plain_word(&M0)? & self.m0_mask()),
            Addressing::Lds { vgpr } => at!(0, self.idle_steps(vgpr, lanes, false)?, 0),
            Addressing::Scratch {
                ref offset,
                vgpr: None,
            } => {
                let base = self.wave.scratch_sample()?;
                at!(base, Steps::ZERO, scalars.plain_word(offset)?)
            }
            Addressing::Buffer {
                ref offset,
                index: None,
                vgpr,
                ..
            } => {
                let offsets = match vgpr {
                    Some(vgpr) => self.idle_steps(vgpr, lanes, false)?,
                    None => Steps::ZERO,
                };
                let base = self.recorder.known_buffer.buffer.base.sample();
                at!(base, offsets, scalars.plain_word(offset)?)
            }
            _ => None,
        }
    }

    /// Copies registers, or rows into LDS, from or to as many rows of memory.
    #[inline(always)]
    fn move_rows(&mut self, access: &Access, form: AccessForm, extent: Extent) -> Option<()> {
        use AccessForm::*;
        let Extent {
            lanes,
            repeats,
            size_words,
        } = extent;
        let direction = match form {
            Store | StoreRows | StoreLanes => &Direction::Store,
            LoadToLds => &Direction::LoadToLds,
            _ => &Direction::Load,
        };
        let dwords = match form {
            Load | Store | LoadToLds => 1,
            _ => u32::from(access.dwords),
        };
        let is_transposed = matches!(form, LoadLanes | StoreLanes);
        let is_store = matches!(direction, Direction::Store);
        let has_vgprs = !matches!(direction, Direction::LoadToLds);
        let (vgpr, offset_bytes) = access.data[0];
        let register = self.in_bank(vgpr);
        let registers = dwords * u32::from(repeats.count);
        let words = (lanes * registers) as usize;
        let bytes = 4 * words as u32;
        let other = if has_vgprs {
            self.idle_vgprs(register, registers)?
        } else {
            let m0 = self.wave.scalars.plain_word(&M0)? & self.m0_mask();
            let address = u64::from(m0).wrapping_add_signed(offset_bytes.into());
            let start = self.lds.region.offset_of(address, bytes)?;
            require(start % 4 == 0)?;
            start as usize / 4
        };
        let is_lds = access.addressing.is_lds();
        let lane_bytes = if is_transposed { 4 * dwords as i32 } else { 4 };
        let reach_bytes =
            lane_bytes - 4 + i32::from(repeats.offset_step) * i32::from(repeats.count - 1);
        let [base, position] = self.row_address(
            &access.addressing,
            lanes,
            offset_bytes,
            lane_bytes,
            reach_bytes,
        )?;
        let (area, start) = self.area_at(is_lds, base.wrapping_add(position), bytes)?;
        require(start % 4 == 0)?;
        if is_lds {
            require(self.wave.counters.pending_lds_transfer(!is_store).is_none())?;
            if self.family.lds.is_limited_by_m0 {
                require(start + bytes <= self.wave.scalars.plain_word(&M0)? & LDS_LIMIT_MASK)?;
            }
        } else {
            if is_store {
                let is_within =
                    area != Area::Scratch || start + bytes <= self.wave.memory.reserve_bytes;
                require(is_within && !self.wave.drops_vector_stores)?;
            }
            if self.environment.is_followed {
                self.decide_row_base(&access.addressing, position, area);
            }
            if self.wave.launch.allows_replay {
                self.spoil_xnack_mask();
            }
        }
        let results = if has_vgprs && !is_store { dwords } else { 0 };
        let first_site = self.site;
        for repeat in 0..u32::from(repeats.count) {
            self.site = Site(first_site.0 + repeat * size_words);
            self.count(
                access,
                direction,
                register + repeat..register + repeat + results,
            );
            if access.is_near && !is_lds {
                self.recorder.warn(self.site, Warning::CuScope);
            }
        }
        let (mut from, mut to) = (start as usize / 4, other);
        if is_store {
            self.note_stored(area, start, bytes);
            (from, to) = (to, from);
        }
        let transposition = Transposition {
            dwords: dwords as usize,
            lanes: self.wave.size() as usize,
            is_to_registers: !is_store,
        };
        let (source, destination) = self.cells_of(area, has_vgprs, is_store);
        match is_transposed {
            true => destination.copy_lanes(to, source, from, transposition),
            false => destination.copy(to, source, from, words),
        }
        Some(())
    }

    #[inline(never)]
    fn decide_row_base(&mut self, addressing: &Addressing, position: u64, area: Area) {
        self.tell_domain();
        let base = match *addressing {
            Addressing::GlobalByLane { base }
            | Addressing::Global {
                base: Some(base), ..
            } => self.wave.scalars.pair(base),
            Addressing::Scratch { .. } => self.wave.scratch_base(),
            _ => self.recorder.known_buffer.buffer.base,
        };
        self.decide_base(base, position, Some(area));
    }
}
