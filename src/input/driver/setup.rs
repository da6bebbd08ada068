//! Runs the driver's own code for a GPU: the probe, the choice of a handler, the sum for the area.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::chips::{CORES, Chip, DISCOVERED, name_of_version};
use super::finding::Fault;
use crate::input::array::ArrayName;
use crate::input::format::c::{Outcome, Place, Run, Unit, Unreadable, Value};
use crate::input::tree::{HANDLER_FIELD, TMA_OFFSET};

pub const PROBE: &str = "kgd2kfd_probe";
pub const CHOOSE_HANDLER: &str = "kfd_cwsr_init";
pub const SIZE_AREA: &str = "kfd_queue_ctx_save_restore_size";
pub const SIZE_FIELD: &str = "cwsr_isa_size";
pub const AREA_FIELD: &str = "cwsr_size";
pub const STACK_FIELD: &str = "ctl_stack_size";
pub const BUFFER_SIZE: &str = "KFD_CWSR_TBA_TMA_SIZE";
pub const REVISION_FIELD: &str = "rev_id";
const VERSION_FIELD: &str = "gfx_target_version";
const SUPPORT_FIELD: &str = "supports_cwsr";
const ENABLED_FIELD: &str = "cwsr_enabled";

/// Linux knows about fifty.
const MAX_CORES: usize = 256;

/// The save area's header, and the two words with which the control stack begins.
const STACK_OVERHEAD_BYTES: u32 = 40 + 8;

/// The CUs of each XCC and the XCCs of the GPUs that the sum is tried on. Rounding to a page hides
/// little with so many, and gfx10's fixed cap on the control stack is not yet reached.
const SHAPES: [(u32, u32); 2] = [(64, 1), (32, 4)];

/// A GPU as the driver first sees it.
#[derive(Clone)]
pub struct Core {
    version: u32,
    asic_type: String,
    revision: u32,
    /// `None` for a version that is newer than `cwsr`.
    chip: Option<&'static Chip>,
}

/// A GPU that the driver has accepted.
pub struct Gpu<'a> {
    core: &'a Core,
    pub name: String,
    pub chip: Option<&'static Chip>,
    /// What the driver takes it for, which need not be true.
    target_version: u32,
    supports_cwsr: Value<'a>,
}

/// What one path through a function comes to: `Ok(None)` if all is right.
type Judgement = Result<Option<(Fault, Place)>, Unreadable>;

pub struct Driver<'u, 'a> {
    pub device: &'u Unit<'a>,
    pub queue: &'u Unit<'a>,
    /// The bytes of each array in the header, by its C name.
    pub sizes: FxHashMap<String, u32>,
    /// Whether each function leaves the probe's results alone, which takes long to find out.
    pub harmless: RefCell<FxHashMap<&'a str, bool>>,
}

impl<'a> Driver<'_, 'a> {
    /// All that `cwsr` knows, and any others that the probe names. Each comes in two revisions if the
    /// code can tell them apart.
    pub fn cores(&self, reads_revision: bool) -> Result<Vec<Core>, Unreadable> {
        let known = |&([major, minor, step], asic_type, chip): &([u8; 3], &str, &str)| Core {
            version: u32::from_be_bytes([major, minor, step, 0]),
            asic_type: format!("CHIP_{asic_type}"),
            revision: 1,
            chip: Chip::named(chip),
        };
        let mut cores = Vec::from_iter(CORES.iter().map(known));
        for version in Run::new(self.device).labels(PROBE)? {
            if version >> 24 != 0 && cores.iter().all(|core| core.version != version) {
                if cores.len() == MAX_CORES {
                    let cause = format!("it names over the limit of {MAX_CORES} chips");
                    return Err(self.trouble_in(PROBE, cause));
                }
                cores.push(Core {
                    version,
                    asic_type: format!("CHIP_{DISCOVERED}"),
                    revision: 1,
                    chip: None,
                });
            }
        }
        if !reads_revision {
            return Ok(cores);
        }
        let with_first_revision = |core: Core| {
            let first = Core {
                revision: 0,
                ..core.clone()
            };
            [core, first]
        };
        Ok(cores.into_iter().flat_map(with_first_revision).collect())
    }

    /// One for each thing that the driver may take a core for, and none if it refuses it.
    pub fn probe(&self, core: &'a Core) -> Result<Vec<Gpu<'a>>, Unreadable> {
        let is_harmless = |name: &'a str| {
            let mut words = self.device.closure(&[name]).into_values().flatten();
            !words.any(|word| [VERSION_FIELD, SUPPORT_FIELD].contains(&word))
        };
        let remembered = |name: &'a str| {
            let mut answers = self.harmless.borrow_mut();
            *answers.entry(name).or_insert_with(|| is_harmless(name))
        };
        let mut run = start(self.device, core);
        run.is_harmless = Some(&remembered);
        run.set(SUPPORT_FIELD, Value::Number(0));
        let mut gpus: Vec<Gpu> = Vec::new();
        for outcome in run.call(PROBE, &[Value::Address, Value::Number(0)])? {
            if outcome.result == Value::Number(0) {
                continue;
            }
            let target_version = number(&outcome, VERSION_FIELD, self.device, PROBE)?;
            let supports_cwsr = outcome.get(SUPPORT_FIELD);
            let is_same = |gpu: &Gpu| {
                gpu.target_version == target_version && gpu.supports_cwsr == supports_cwsr
            };
            if !gpus.iter().any(is_same) {
                let chip = core.chip.or(Chip::with_version(target_version));
                gpus.push(Gpu {
                    core,
                    name: chip.map_or(name_of_version(target_version), |it| it.name.to_owned()),
                    chip,
                    target_version,
                    supports_cwsr,
                });
            }
        }
        Ok(gpus)
    }

    /// Adds the C names of the arrays that the GPU may get to `arrays`.
    pub fn judge_handler(&self, gpu: &Gpu<'a>, arrays: &mut Vec<String>) -> Judgement {
        let mut run = start(self.device, gpu.core);
        run.sizes = self.sizes.clone();
        run.set(VERSION_FIELD, Value::Number(gpu.target_version));
        run.set(SUPPORT_FIELD, gpu.supports_cwsr);
        run.set("cwsr_enable", Value::Number(1));
        for field in [HANDLER_FIELD, SIZE_FIELD, ENABLED_FIELD] {
            run.set(field, Value::Number(0));
        }
        let outcomes = run.call(CHOOSE_HANDLER, &[Value::Address])?;
        for outcome in &outcomes {
            if let Value::Name(array) = outcome.get(HANDLER_FIELD) {
                arrays.push(array.to_owned());
            }
        }
        on_every_path(&outcomes, |outcome| self.handler_fault(gpu, outcome))
    }

    fn handler_fault(&self, gpu: &Gpu, outcome: &Outcome) -> Judgement {
        let start = self.device.place_of(CHOOSE_HANDLER).unwrap_or_default();
        let place = |field| outcome.assigned_at(field).unwrap_or(start);
        let found = |fault, field| Ok(Some((fault, place(field))));
        let unknown = |field| unknown_value(field, place(field));
        let array = match (outcome.get(HANDLER_FIELD), outcome.get(ENABLED_FIELD)) {
            (Value::Number(0), _) => return found(Fault::NoHandler, HANDLER_FIELD),
            (_, Value::Number(0)) => return found(Fault::NoHandler, ENABLED_FIELD),
            (Value::Name(array), Value::Number(_)) => array.to_owned(),
            (Value::Name(_), _) => return Err(unknown(ENABLED_FIELD)),
            _ => return Err(unknown(HANDLER_FIELD)),
        };
        let name = ArrayName::from_c_name(&array).ok_or_else(|| unknown(HANDLER_FIELD))?;
        match suits(&name, gpu) {
            Ok(true) => {}
            Ok(false) => return found(Fault::WrongArray { array }, HANDLER_FIELD),
            Err(cause) => {
                let place = place(HANDLER_FIELD);
                return Err(Unreadable { place, cause });
            }
        }
        let revision = gpu.core.revision;
        let intended = name.variant().and(name.revision());
        if intended.is_some_and(|intended| (intended == 0) != (revision == 0)) {
            return found(Fault::WrongRevision { array, revision }, HANDLER_FIELD);
        }
        let bytes = self.sizes.get(&array).copied();
        let size = match outcome.get(SIZE_FIELD) {
            Value::SizeOf(other) => (other != array).then(|| format!("sizeof({other})")),
            Value::Number(size) => (Some(size) != bytes).then(|| format!("{size} bytes")),
            _ => return Err(unknown(SIZE_FIELD)),
        };
        if let Some(size) = size {
            return found(Fault::WrongSize { array, size }, SIZE_FIELD);
        }
        match (bytes, self.constant(TMA_OFFSET)) {
            (Some(bytes), Some(tma_offset)) if bytes > tma_offset => {
                let fault = Fault::OverTma {
                    array,
                    bytes,
                    tma_offset,
                };
                found(fault, HANDLER_FIELD)
            }
            _ => Ok(None),
        }
    }

    /// The TMA's registers hold its address without the low 8 bits.
    pub fn judge_tma(&self) -> Judgement {
        let Some(place) = self.device.place_of_macro(TMA_OFFSET) else {
            return Ok(None);
        };
        let constant = |name| self.constant(name).ok_or(unknown_value(name, place));
        let tma_offset = constant(TMA_OFFSET)?;
        let buffer_bytes = constant(BUFFER_SIZE)?;
        let fault = Fault::TmaMisplaced {
            tma_offset,
            buffer_bytes,
        };
        let is_wrong = !tma_offset.is_multiple_of(256) || tma_offset >= buffer_bytes;
        Ok(is_wrong.then_some((fault, place)))
    }

    /// Lowers `least_bytes` to what the area has for each CU.
    pub fn judge_area(&self, gpu: &Gpu<'a>, least_bytes: &mut Option<u32>) -> Judgement {
        let start_of_sum = self.queue.place_of(SIZE_AREA).unwrap_or_default();
        let Some(Chip { compute_unit, .. }) = gpu.chip else {
            return Err(Unreadable {
                place: start_of_sum,
                cause: "cwsr does not know the chip's register file".to_owned(),
            });
        };
        for (compute_units, xccs) in SHAPES {
            let mut run = start(self.queue, gpu.core);
            for (property, value) in [
                (VERSION_FIELD, gpu.target_version),
                ("simd_count", compute_units * compute_unit.simds * xccs),
                ("simd_per_cu", compute_unit.simds),
                ("xcc_mask", (1 << xccs) - 1),
                ("array_count", compute_units / 8),
                ("simd_arrays_per_engine", 1),
                ("cu_per_simd_array", 8),
                (
                    "max_waves_per_simd",
                    compute_unit.waves + compute_unit.uncounted_waves,
                ),
                ("wave_front_size", compute_unit.lanes),
                ("lds_size_in_kb", compute_unit.lds_kib),
                (AREA_FIELD, 0),
                (STACK_FIELD, 0),
            ] {
                run.set(property, Value::Number(value));
            }
            let outcomes = run.call(SIZE_AREA, &[Value::Address])?;
            let judgement = on_every_path(&outcomes, |outcome| {
                let place = |field| outcome.assigned_at(field).unwrap_or(start_of_sum);
                let stack_bytes = number(outcome, STACK_FIELD, self.queue, SIZE_AREA)?;
                let area_bytes = number(outcome, AREA_FIELD, self.queue, SIZE_AREA)?;
                let bytes = area_bytes.saturating_sub(stack_bytes) / compute_units;
                *least_bytes = Some(least_bytes.map_or(bytes, |least| least.min(bytes)));
                let needed_bytes = compute_unit.records_bytes();
                if bytes < needed_bytes {
                    let fault = Fault::AreaTooSmall {
                        bytes,
                        needed_bytes,
                    };
                    return Ok(Some((fault, place(AREA_FIELD))));
                }
                let needed_bytes =
                    STACK_OVERHEAD_BYTES + compute_units * compute_unit.stack_bytes();
                let fault = Fault::StackTooSmall {
                    bytes: stack_bytes,
                    needed_bytes,
                    compute_units,
                };
                Ok((stack_bytes < needed_bytes).then(|| (fault, place(STACK_FIELD))))
            })?;
            if judgement.is_some() {
                return Ok(judgement);
            }
        }
        Ok(None)
    }

    fn constant(&self, name: &'static str) -> Option<u32> {
        Run::new(self.device).constant(name.as_bytes())
    }

    fn trouble_in(&self, function: &str, cause: String) -> Unreadable {
        let place = self.device.place_of(function).unwrap_or_default();
        Unreadable { place, cause }
    }
}

fn start<'u, 'a>(unit: &'u Unit<'a>, core: &'a Core) -> Run<'u, 'a> {
    let mut run = Run::new(unit);
    run.set("ip_versions[GC_HWIP][0]", Value::Number(core.version));
    run.set("asic_type", Value::Name(&core.asic_type));
    run.set(REVISION_FIELD, Value::Number(core.revision));
    run
}

fn number(outcome: &Outcome, field: &str, unit: &Unit, function: &str) -> Result<u32, Unreadable> {
    match outcome.get(field) {
        Value::Number(number) => Ok(number),
        _ => {
            let place = outcome.assigned_at(field).or(unit.place_of(function));
            Err(unknown_value(field, place.unwrap_or_default()))
        }
    }
}

fn unknown_value(name: &str, place: Place) -> Unreadable {
    Unreadable {
        place,
        cause: format!("the value of {name} depends on what cwsr cannot know"),
    }
}

/// A fault counts if every path has one. A path that may never be taken proves nothing.
fn on_every_path(outcomes: &[Outcome], mut judge: impl FnMut(&Outcome) -> Judgement) -> Judgement {
    let mut faults = Vec::new();
    for outcome in outcomes {
        faults.extend(judge(outcome)?.map(|fault| (fault, outcome.guess)));
    }
    let is_certain = faults.len() == outcomes.len();
    match faults.into_iter().next() {
        Some((_, Some(place))) if !is_certain => Err(Unreadable {
            place,
            cause: "it is wrong on one side of this condition, which cwsr cannot decide".to_owned(),
        }),
        first => Ok(first.map(|(fault, _)| fault)),
    }
}

/// Whether an array is of a GPU's instruction set, or why that cannot be told.
fn suits(array: &ArrayName, gpu: &Gpu) -> Result<bool, String> {
    let generation = gpu.target_version / 10000;
    match (array.target(), gpu.chip) {
        (_, Some(chip)) if array.as_str() == chip.array => Ok(true),
        (Some(target), Some(chip)) => Ok(chip.target() == Some(target)),
        (Some(target), None) if u32::from(target.generation()) != generation => Ok(false),
        (Some(_), None) => Err("cwsr does not know the chip's instruction set".to_owned()),
        (None, _) => Err(format!("cwsr does not know the instruction set of {array}")),
    }
}
