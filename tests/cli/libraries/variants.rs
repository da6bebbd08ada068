//! The variants that the other tests do not name. This stops compiling if one of them goes, or if
//! a field changes its name or type.

use cwsr_emulator::{BarrierId, Happening, Phase, Place};
use cwsr_isa::{
    self as isa, DecodeError, Encoding, Field, Format, RegisterFile, SymbolKind, Value,
};

macro_rules! has {
    ($type:ty: $($variant:pat),*) => {
        const _: fn($type) -> bool = |value| matches!(value, $($variant)|*);
    };
}

#[rustfmt::skip]
const _: () = {
    use {Encoding::*, Field::*, Format::*, RegisterFile::*, SymbolKind::*};
    has!(Format: Sop2, Sopk, Sopc, Sopp, Smem, Vop1, Vop2, Vopc, Vop3, Ds, Buffer, Flat, Global, Scratch);
    has!(Field: Ssrc0, Ssrc1, Simm16, Sdata, Sbase, Soffset, Offset, Offset0, Offset1, Th, Nv, ScaleOffset);
    has!(Field: Vdst, Src0, Src1, Vsrc1, Src2, Abs, Neg, Clamp, Omod, Opsel, Saddr, Vaddr, Vdata, Data0, Data1);
    has!(Field: Sve, Offen, Idxen, Tfe, Rsrc, Glc, Slc, Dlc, Scc, Lds, Gds, Imm, Soe);
    has!(RegisterFile: Vector, Accumulator);
    has!(SymbolKind: Message, LoadHint, StoreHint, AtomicHint);
    has!(Encoding: Short, Long);
    has!(isa::Place: isa::Place::Whole);
    has!(Value: Value::Half(_, true), Value::Float(0f64), Value::Literal(0u32), Value::Literal64(0u64), Value::Off);
    has!(DecodeError:
        DecodeError::UnknownFormat { word: 0u32, .. },
        DecodeError::UnknownOpcode { format: Sop2, opcode: 0u32, .. },
        DecodeError::Invalid { mnemonic: "", reason: String { .. }, .. }
    );
};

#[rustfmt::skip]
const _: () = {
    use {BarrierId::*, Happening::*};
    has!(BarrierId: Trap, Cluster, ClusterTrap, Named(0u8));
    has!(Happening:
        ShaderRan { vgprs: 0u32, .. },
        Trapped { reason: "", .. },
        HandedOver,
        SaveBegan { record: 0u64, is_first_wave: true, is_bypass: true, .. },
        Relaunched { record: 0u64, preemption: 0usize, .. },
        AllocationRefused { vgprs: 0u32, free_blocks: 0u32, .. },
        AllocationGranted { vgprs: 0u32, .. },
        SaveRequested,
        HostTrapRaised,
        PoolReleased,
        Signalled { barrier: Group, completed: true, .. },
        Passed { barrier: Group, .. },
        Resumed,
        Ended
    );
};

#[test]
fn a_wave_is_in_the_handler_from_its_trap_to_its_save_and_while_it_restores() {
    use Phase::*;
    assert_eq!(
        [Shader, Trapped, Saving, Saved, Restoring, Ended].map(Phase::is_in_handler),
        [false, true, true, false, true, false]
    );
}

#[test]
#[rustfmt::skip]
fn a_place_advances_by_registers_lanes_or_words() {
    use Place::*;
    let (wave, group) = (1, 2);
    for (place, further) in [
        (Scalar { wave, number: 4 }, Scalar { wave, number: 7 }),
        (Hardware { wave, id: 4 }, Hardware { wave, id: 4 }),
        (Scratch { wave, lane: 4, offset_bytes: 8 }, Scratch { wave, lane: 7, offset_bytes: 8 }),
        (Lds { group, offset_bytes: 4 }, Lds { group, offset_bytes: 16 }),
    ] {
        assert_eq!(place.advanced(3), further);
    }
}
