//! Lowers loads, stores and atomics. Their mnemonics spell out direction and size.

use cwsr_isa::{Field, Format};

use super::meaning;
use super::op::{
    Access, AccessForm, Addressing, CacheControl, Destination, Direction, Half, Kind, Message,
    Part, Position, ScalarAccess, ScalarAtomic, Source, System, Vgpr,
};
use super::operand::Operands;
use crate::vocabulary::{Hwreg, Slot};

/// On chips with no bit for the VGPR of a scratch access, this base stands for no register at all.
const NEITHER_BASE: u32 = 0x7F;

/// What the words of a mnemonic say, as in `ds_load_2addr_stride64_b32`.
struct Shape {
    is_store: bool,
    by_lane: bool,
    to_lds: bool,
    is_asynchronous: bool,
    /// For two-address LDS instructions, the elements that one unit of offset stands for.
    pair_stride: Option<i32>,
    dwords: u8,
    part: Part,
}

impl Shape {
    const DWORD: Shape = Shape {
        is_store: true,
        by_lane: false,
        to_lds: false,
        is_asynchronous: false,
        pair_stride: None,
        dwords: 1,
        part: Part::DWORD,
    };

    fn of(mnemonic: &str) -> Option<Shape> {
        let (is_store, rest) = match mnemonic.split_once("_load_") {
            Some((_, rest)) => (false, rest),
            None => (true, mnemonic.split_once("_store_")?.1),
        };
        let mut shape = Shape {
            is_store,
            dwords: 0,
            ..Shape::DWORD
        };
        for word in rest.split('_') {
            match word {
                "addtid" => shape.by_lane = true,
                "lds" => shape.to_lds = true,
                "async" => shape.is_asynchronous = true,
                "to" | "from" => {}
                "ubyte" | "sbyte" | "ushort" | "sshort" => {
                    shape.part.signed = word.starts_with('s');
                    shape.part.bytes = if word.ends_with("byte") { 1 } else { 2 };
                    shape.dwords = 1;
                }
                "2addr" => shape.pair_stride = Some(1),
                "stride64" => shape.pair_stride = Some(64),
                "d16" => shape.part.half = Some(Half::Low),
                "hi" => shape.part.half = Some(Half::High),
                "dword" => shape.dwords = 1,
                _ if word.starts_with("dwordx") => shape.dwords = word[6..].parse().ok()?,
                _ => {
                    let bits: u16 = word.strip_prefix(['b', 'u', 'i'])?.parse().ok()?;
                    shape.part.signed = word.starts_with('i');
                    shape.part.bytes = (bits / 8).min(4) as u8;
                    shape.dwords = bits.div_ceil(32) as u8;
                }
            }
        }
        (shape.dwords > 0).then_some(shape)
    }
}

pub(super) fn lower(operands: &Operands) -> Option<Kind> {
    let cache = |counts_as_store| Some(Kind::Cache(CacheControl::Vector { counts_as_store }));
    let unknown_modifiers = [Field::ScaleOffset, Field::Tfe, Field::Gds];
    match operands.mnemonic {
        "ds_nop" => Some(Kind::DsNop),
        "global_inv" | "buffer_inv" | "buffer_invl2" | "buffer_gl0_inv" | "buffer_gl1_inv"
        | "buffer_wbinvl1" | "buffer_wbinvl1_vol" => cache(false),
        "global_wb" | "global_wbinv" | "buffer_wbl2" => cache(true),
        "s_dcache_wb" | "s_dcache_wb_vol" => Some(Kind::Cache(CacheControl::WriteBackScalar)),
        "s_memtime" | "s_memrealtime" => {
            let destination = Destination::register(operands.written(Field::Sdata, 2)?, true);
            Some(Kind::System(System::Ask {
                destination,
                message: Message::Clock,
            }))
        }
        "global_store_sgpr_b32" if !operands.is_near(true) => sgpr_store(operands),
        name if name.starts_with("cluster_") || name.starts_with("s_scratch") => None,
        _ if unknown_modifiers
            .into_iter()
            .any(|field| operands.is_set(field)) =>
        {
            None
        }
        name => match (operands.instruction.format(), Shape::of(name)) {
            (Format::Smem, Some(shape)) => scalar_access(operands, &shape, None),
            (Format::Smem, None) => scalar_atomic(operands),
            (_, Some(shape)) => access(operands, &shape).map(Kind::Access),
            (_, None) => atomic(operands).map(Kind::Access),
        },
    }
}

fn scalar_atomic(operands: &Operands) -> Option<Kind> {
    let name = operands.mnemonic.split_once("_atomic_")?.1;
    let is_wide = name.ends_with("_x2");
    let (operation, kind) = match name.trim_end_matches("_x2") {
        name @ ("smin" | "smax") => (&name[1..], if is_wide { "i64" } else { "i32" }),
        name @ ("umin" | "umax") => (&name[1..], "u32"),
        name => (name, "u32"),
    };
    let atomic = ScalarAtomic {
        meaning: meaning::atomic(operation, kind)?,
        has_second: operation == "cmpswap",
        returns: operands.is_set(Field::Glc),
    };
    let shape = Shape {
        dwords: 1 + u8::from(is_wide),
        ..Shape::DWORD
    };
    operands.written(Field::Sdata, shape.dwords << u8::from(atomic.has_second))?;
    scalar_access(operands, &shape, Some(atomic))
}

fn scalar_access(operands: &Operands, shape: &Shape, atomic: Option<ScalarAtomic>) -> Option<Kind> {
    let is_buffer = operands.mnemonic.starts_with("s_buffer");
    let offset = operands.signed_offset(operands.family.memory.scalar_offset_bits)?;
    // Older chips have bits that say what the offset field is, and whether a register is added.
    let (register_offset, offset_bytes) = match operands.raw(Field::Imm) {
        None => (operands.source(Field::Soffset, false)?, offset),
        Some(has_immediate) if operands.is_set(Field::Soe) => (
            operands.source(Field::Soffset, false)?,
            offset * has_immediate as i32,
        ),
        Some(0) => (operands.source(Field::Offset, false)?, 0),
        Some(_) => (Source::ZERO, offset),
    };
    let base = operands.register(
        2 * operands.raw(Field::Sbase)?,
        if is_buffer { 4 } else { 2 },
    )?;
    let names_exec = [base, register_offset.low]
        .iter()
        .any(|slot| matches!(*slot, Slot::EXEC | Slot::EXEC_HI));
    if names_exec && operands.family.memory.restricts_exec {
        return Some(Kind::Forbidden("takes a scalar load's address from EXEC"));
    }
    let has_sgpr_offset = register_offset.low.is_real() && register_offset.low != Slot::M0;
    if shape.is_store && has_sgpr_offset && operands.family.hazards.stores_take_only_m0 {
        return Some(Kind::Forbidden(
            "gives a scalar store an SGPR other than M0 as its offset",
        ));
    }
    Some(Kind::ScalarAccess(ScalarAccess {
        is_store: shape.is_store,
        atomic,
        data: operands.written(Field::Sdata, shape.dwords)?,
        dwords: shape.dwords,
        part: shape.part,
        base,
        is_buffer,
        register_offset,
        offset_bytes,
        // The scalar cache is the only one that a store can stay in.
        is_near: if shape.is_store {
            !operands.is_set(Field::Glc) && atomic.is_none()
        } else {
            operands.is_near(false)
        },
    }))
}

/// A vector instruction that does a scalar store's work, whatever EXEC holds.
fn sgpr_store(operands: &Operands) -> Option<Kind> {
    Some(Kind::ScalarAccess(ScalarAccess {
        is_store: true,
        data: operands.register(operands.raw(Field::Vdata)?, 1)?,
        dwords: 1,
        part: Part::DWORD,
        base: operands.register(operands.raw(Field::Saddr)?, 2)?,
        is_buffer: false,
        register_offset: Source::ZERO,
        offset_bytes: operands.signed_offset(operands.family.memory.global_offset_bits)?,
        is_near: false,
        atomic: None,
    }))
}

fn access(operands: &Operands, shape: &Shape) -> Option<Access> {
    let format = operands.instruction.format();
    let first = match format {
        Format::Buffer => operands.vgpr(Field::Vdata, Position::Destination)?,
        _ if !shape.is_store => operands.vgpr(Field::Vdst, Position::Destination)?,
        Format::Ds => operands.vgpr(Field::Data0, Position::Source1)?,
        _ => operands.vgpr(Field::Vdata, Position::Source1)?,
    };
    let unsigned = |field| operands.raw(field).map(|bits| bits as i32);
    let elements = match (format, shape.pair_stride) {
        (Format::Ds, Some(stride)) => {
            let unit = stride * 4 * i32::from(shape.dwords);
            let second = match shape.is_store {
                true => operands.vgpr(Field::Data1, Position::Source2)?,
                false => first.plus(shape.dwords),
            };
            vec![
                (first, unit * unsigned(Field::Offset0)?),
                (second, unit * unsigned(Field::Offset1)?),
            ]
        }
        (Format::Ds, None) => vec![(first, unsigned(Field::Offset)?)],
        (Format::Buffer, _) => vec![(first, operands.signed_offset(24)?)],
        _ => vec![(
            first,
            operands.signed_offset(operands.family.memory.global_offset_bits)?,
        )],
    };
    let dwords: Vec<(Vgpr, i32)> = (elements.into_iter())
        .flat_map(|(vgpr, offset)| {
            (0..shape.dwords).map(move |dword| (vgpr.plus(dword), offset + 4 * i32::from(dword)))
        })
        .collect();
    let mut data = [(first, 0); 4];
    data.get_mut(..dwords.len())?.copy_from_slice(&dwords);
    let direction = match shape.to_lds || operands.is_set(Field::Lds) {
        true if shape.is_asynchronous && shape.is_store => Direction::StoreFromLds,
        true if shape.is_asynchronous => Direction::LoadToLds,
        true if shape.is_store || shape.dwords == 2 || shape.part.half.is_some() => return None,
        true => Direction::LoadToLds,
        false if shape.is_store => Direction::Store,
        false => Direction::Load,
    };
    let addressing = addressing(operands, shape)?;
    let is_contiguous = dwords
        .array_windows()
        .all(|[one, next]| next.0.number == one.0.number + 1 && next.1 == one.1 + 4);
    Some(Access {
        addressing,
        direction,
        part: shape.part,
        dwords: dwords.len() as u8,
        data,
        is_near: operands.is_near(shape.is_store),
        is_flat: format == Format::Flat,
        is_asynchronous: shape.is_asynchronous,
        form: match (direction, addressing, dwords.len()) {
            _ if shape.part != Part::DWORD || shape.is_asynchronous => AccessForm::Other,
            // With only an immediate offset, there is a rule on alignment.
            (_, Addressing::Scratch { offset, .. }, count)
                if !offset.low.is_real()
                    && data[0].1 % (4 * count.next_power_of_two() as i32) != 0 =>
            {
                AccessForm::Other
            }
            (_, Addressing::Buffer { .. }, _) if data[0].1 < 0 => AccessForm::Other,
            (Direction::Load, _, 1) => AccessForm::Load,
            (Direction::Store, _, 1) => AccessForm::Store,
            (Direction::LoadToLds, _, 1) => AccessForm::LoadToLds,
            (Direction::Load, Addressing::Scratch { .. }, _) => AccessForm::LoadRows,
            (Direction::Store, Addressing::Scratch { .. }, _) => AccessForm::StoreRows,
            (Direction::Load, ..) if is_contiguous => AccessForm::LoadLanes,
            (Direction::Store, ..) if is_contiguous => AccessForm::StoreLanes,
            _ => AccessForm::Other,
        },
    })
}

fn atomic(operands: &Operands) -> Option<Access> {
    let (format, mnemonic) = (operands.instruction.format(), operands.mnemonic);
    let name = mnemonic
        .strip_prefix("ds_")
        .or_else(|| Some(mnemonic.split_once("_atomic_")?.1))?;
    let (operation, kind) = name.rsplit_once('_')?;
    let returns = operation.ends_with("_rtn")
        || operands.is_set(Field::Glc)
        || operands.raw(Field::Th).is_some_and(|hint| hint & 1 == 1);
    let operation = operation.trim_end_matches("_rtn");
    let meaning = meaning::atomic(operation, kind)?;
    let dwords = if kind.ends_with("64") { 2 } else { 1 };
    let access = access(
        operands,
        &Shape {
            dwords,
            ..Shape::DWORD
        },
    )?;
    let first = access.data[0].0;
    let second = match format {
        _ if !operation.starts_with("cmp") && operation != "mskor" => None,
        Format::Ds => Some(operands.vgpr(Field::Data1, Position::Source2)?),
        _ => Some(first.plus(dwords)),
    };
    let result = match format {
        _ if !returns => None,
        Format::Buffer => Some(first),
        _ => Some(operands.vgpr(Field::Vdst, Position::Destination)?),
    };
    Some(Access {
        direction: Direction::Atomic {
            meaning,
            second,
            result,
        },
        form: AccessForm::Other,
        ..access
    })
}

fn addressing(operands: &Operands, shape: &Shape) -> Option<Addressing> {
    let vgpr = operands.vgpr(Field::Vaddr, Position::Source0)?;
    let format = operands.instruction.format();
    Some(match format {
        Format::Ds if shape.by_lane => Addressing::LdsByLane,
        Format::Ds => Addressing::Lds { vgpr },
        // Where FLAT_SCRATCH is a pair of SGPRs, no case gives it an address.
        Format::Scratch if operands.family.registers[Hwreg::ScratchLow].id == 0 => return None,
        Format::Scratch => {
            let code = operands.raw(Field::Saddr)?;
            let has_base = ![operands.family.memory.no_base, NEITHER_BASE].contains(&code);
            let has_vgpr = match operands.raw(Field::Sve) {
                Some(bit) => bit == 1,
                None => !has_base && code != NEITHER_BASE,
            };
            Addressing::Scratch {
                offset: match has_base || operands.raw(Field::Sve).is_some() {
                    true => operands.source(Field::Saddr, false)?,
                    false => Source::ZERO,
                },
                vgpr: has_vgpr.then_some(vgpr),
            }
        }
        Format::Buffer => {
            let has_index = operands.is_set(Field::Idxen);
            // An encoding of two words has room only for the descriptor's number divided by 4.
            let scale = if operands.instruction.size_words() == 2 {
                4
            } else {
                1
            };
            Addressing::Buffer {
                descriptor: operands.register(scale * operands.raw(Field::Rsrc)?, 4)?,
                offset: operands.source(Field::Soffset, false)?,
                index: has_index.then_some(vgpr),
                vgpr: operands
                    .is_set(Field::Offen)
                    .then_some(vgpr.plus(has_index.into())),
            }
        }
        _ => {
            let memory = &operands.family.memory;
            // Before gfx12 a flat access has no base, whatever the field holds.
            let has_field = format != Format::Flat || operands.raw(Field::Scope).is_some();
            let code = operands.raw(Field::Saddr);
            let base = match code.filter(|&code| has_field && code != memory.no_base) {
                Some(code) => Some(operands.register(code, 2)?),
                None => None,
            };
            match shape.by_lane {
                true => Addressing::GlobalByLane { base: base? },
                false => Addressing::Global { base, vgpr },
            }
        }
    })
}
