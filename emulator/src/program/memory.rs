//! Lowers loads and stores. Their mnemonics spell out direction and size.

use cwsr_isa::{Field, Format};

use super::op::{Access, Addressing, Bank, Half, Kind, Part, ScalarLoad, Vgpr};
use super::operand::{NULL, Operands, register};

/// What the words of a mnemonic say, as in `ds_load_2addr_stride64_b32`.
struct Shape {
    is_store: bool,
    by_lane: bool,
    /// For two-address LDS instructions, the elements that one unit of offset stands for.
    pair_stride: Option<i32>,
    dwords: u8,
    part: Part,
}

fn shape(mnemonic: &str) -> Option<Shape> {
    let (is_store, rest) = match mnemonic.split_once("_load_") {
        Some((_, rest)) => (false, rest),
        None => (true, mnemonic.split_once("_store_")?.1),
    };
    let mut shape = Shape {
        is_store,
        by_lane: false,
        pair_stride: None,
        dwords: 0,
        part: Part::DWORD,
    };
    for word in rest.split('_') {
        match word {
            "addtid" => shape.by_lane = true,
            "2addr" => shape.pair_stride = Some(1),
            "stride64" => shape.pair_stride = Some(64),
            "d16" => shape.part.half = Some(Half::Low),
            "hi" => shape.part.half = Some(Half::High),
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

pub(super) fn lower(operands: &Operands) -> Option<Kind> {
    match operands.mnemonic() {
        "ds_nop" => return Some(Kind::DsNop),
        "global_inv" => {
            return Some(Kind::CacheControl {
                counts_as_store: false,
            });
        }
        "global_wb" | "global_wbinv" => {
            return Some(Kind::CacheControl {
                counts_as_store: true,
            });
        }
        name if name.starts_with("cluster_") => return None,
        _ if operands.is_set(Field::ScaleOffset) || operands.is_set(Field::Tfe) => return None,
        _ => {}
    }
    let shape = shape(operands.mnemonic())?;
    match operands.0.format() {
        Format::Smem => scalar_load(operands, &shape).map(Kind::ScalarLoad),
        _ if shape.dwords > 4 => None,
        _ => access(operands, &shape).map(Kind::Access),
    }
}

fn scalar_load(operands: &Operands, shape: &Shape) -> Option<ScalarLoad> {
    let is_buffer = operands.mnemonic().starts_with("s_buffer");
    Some(ScalarLoad {
        destination: operands.written(Field::Sdata, shape.dwords)?,
        dwords: shape.dwords,
        part: shape.part,
        base: register(
            2 * operands.raw(Field::Sbase)?,
            if is_buffer { 4 } else { 2 },
        )?,
        is_buffer,
        register_offset: operands.source(Field::Soffset, false)?,
        offset_bytes: operands.signed_offset()?,
        is_near: operands.is_near(),
    })
}

fn access(operands: &Operands, shape: &Shape) -> Option<Access> {
    let format = operands.0.format();
    let register = |field, bank: Bank| Some(bank.vgpr(operands.vgpr(field)?));
    let first = match format {
        Format::Buffer => register(Field::Vdata, Bank::Destination)?,
        _ if !shape.is_store => register(Field::Vdst, Bank::Destination)?,
        Format::Ds => register(Field::Data0, Bank::Source1)?,
        _ => register(Field::Vdata, Bank::Source1)?,
    };
    let after = |vgpr: Vgpr, count: u8| Vgpr {
        number: vgpr.number + u16::from(count),
        ..vgpr
    };
    let lds_offset = |field| operands.raw(field).map(|bits| bits as i32);
    let elements = match (format, shape.pair_stride) {
        (Format::Ds, Some(stride)) => {
            let unit = stride * 4 * i32::from(shape.dwords);
            let second = if shape.is_store {
                register(Field::Data1, Bank::Source2)?
            } else {
                after(first, shape.dwords)
            };
            let offsets = [lds_offset(Field::Offset0)?, lds_offset(Field::Offset1)?];
            vec![(first, unit * offsets[0]), (second, unit * offsets[1])]
        }
        (Format::Ds, None) => {
            vec![(
                first,
                lds_offset(Field::Offset0)? | lds_offset(Field::Offset1)? << 8,
            )]
        }
        _ => vec![(first, operands.signed_offset()?)],
    };
    let dwords: Vec<(Vgpr, i32)> = (elements.into_iter())
        .flat_map(|(vgpr, offset)| {
            (0..shape.dwords).map(move |dword| (after(vgpr, dword), offset + 4 * i32::from(dword)))
        })
        .collect();
    let mut data = [(first, 0); 4];
    data.get_mut(..dwords.len())?.copy_from_slice(&dwords);
    Some(Access {
        addressing: addressing(operands, shape)?,
        is_store: shape.is_store,
        part: shape.part,
        dwords: dwords.len() as u8,
        data,
        is_near: operands.is_near(),
        is_flat: format == Format::Flat,
    })
}

fn addressing(operands: &Operands, shape: &Shape) -> Option<Addressing> {
    let vgpr = operands.vgpr(Field::Vaddr)?;
    Some(match operands.0.format() {
        Format::Ds if shape.by_lane => Addressing::LdsByLane,
        Format::Ds => Addressing::Lds { vgpr },
        Format::Scratch => Addressing::Scratch {
            offset: operands.source(Field::Saddr, false)?,
            vgpr: operands.is_set(Field::Sve).then_some(vgpr),
        },
        Format::Buffer => Addressing::Buffer {
            descriptor: register(operands.raw(Field::Rsrc)?, 4)?,
            offset: operands.source(Field::Soffset, false)?,
            vgpr,
            has_index: operands.is_set(Field::Idxen),
            has_offset: operands.is_set(Field::Offen),
        },
        _ => {
            let base = match operands.raw(Field::Saddr).unwrap_or(NULL) {
                NULL => None,
                code => Some(register(code, 2)?),
            };
            match shape.by_lane {
                true => Addressing::GlobalByLane { base: base? },
                false => Addressing::Global { base, vgpr },
            }
        }
    })
}
