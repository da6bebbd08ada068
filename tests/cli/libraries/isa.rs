use cwsr_isa::{self as isa, Field, Opcode, Register, Syntax, Target};

const TARGET: Target = Target::Gfx12;

#[test]
fn isa_names_targets_registers_and_symbols() {
    use Target::*;
    let all = [
        Gfx8, Gfx9, Arcturus, Aldebaran, Gfx9_4_3, Gfx9_5_0, Nv1x, Gfx10, Gfx11, Gfx12, Gfx12_1_0,
    ];
    assert_eq!(Target::ALL, all);
    assert_eq!(
        [TARGET.name(), TARGET.llvm_name(), TARGET.array_name()],
        ["gfx12", "gfx1200", "cwsr_trap_gfx12_hex"]
    );
    assert_eq!(
        (TARGET.asic_family(), TARGET.generation()),
        (Some("CHIP_GFX12"), 12)
    );
    let unknown: isa::UnknownTarget = "gfx7".parse::<Target>().unwrap_err();
    assert!(unknown.to_string().contains("gfx7"));

    let bank = Register::whole_bank(TARGET, "ttmp").unwrap();
    let pair = Register::named(TARGET, "ttmp2")
        .unwrap()
        .range(0, 2)
        .unwrap();
    assert_eq!(
        (pair.file(), pair.index(), pair.count(), pair.bank()),
        (isa::RegisterFile::Scalar, 110, 2, bank)
    );
    assert_eq!(pair.to_string(), "ttmp[2:3]");

    let mode = isa::HardwareRegister::by_id(TARGET, 1).unwrap();
    assert_eq!(
        isa::HardwareRegister::by_name(TARGET, mode.name()),
        Some(mode)
    );
    assert!(isa::HardwareRegister::all(TARGET).any(|it| it.id() == mode.id()));
    assert_eq!(mode.spelling(Syntax::Sp3).unwrap(), "HW_REG_WAVE_MODE");
    let first: isa::BitField = mode.fields(TARGET).next().unwrap();
    assert_eq!(
        (first.name, first.offset, first.width, first.extract(0x35)),
        ("FP_ROUND", 0, 4, 5)
    );
    assert_eq!(
        isa::HardwareRegisterSlice {
            id: 1,
            offset: 0,
            size: 32
        }
        .bits(),
        0xf801
    );

    let symbol = isa::Symbol::all(TARGET)
        .find(|it| it.name == "SCOPE_SYS")
        .unwrap();
    assert_eq!((symbol.kind, symbol.value), (isa::SymbolKind::Scope, 3));
    let counter = isa::Counter::all(Gfx9)
        .find(|it| it.name == "lgkmcnt")
        .unwrap();
    assert_eq!((counter.max(), counter.is_dependency()), (15, false));
    assert_eq!(counter.wait(Gfx9, 0), Some(0xc07f));
}

#[test]
fn isa_encodes_decodes_and_edits() {
    let opcode = Opcode::find(TARGET, "s_mov_b32").unwrap();
    assert!(
        Opcode::is_mnemonic("s_mov_b32")
            && Opcode::all(TARGET).any(|it| it.mnemonic() == opcode.mnemonic())
    );
    assert_eq!(
        (
            opcode.format(),
            opcode.operand_count(),
            opcode.branch_operand()
        ),
        (isa::Format::Sop1, 2, None)
    );
    let load = Opcode::find(TARGET, "global_load_b32").unwrap();
    assert!(
        load.modifier_names().any(|name| name == "scope") && load.modifier_needs_value("scope")
    );
    assert_eq!(load.modifier_symbols("scope"), Some(isa::SymbolKind::Scope));

    let value = isa::Value::Register(Register::named(TARGET, "s0").unwrap());
    let arguments = [
        isa::Argument {
            value,
            neg: false,
            abs: false,
        },
        isa::Value::Integer(0x1234).into(),
    ];
    let request = isa::Request {
        arguments: &arguments,
        modifiers: &[],
        encoding: isa::Encoding::Shortest,
        wave64: false,
    };
    let instruction: isa::Instruction = opcode.encode(&request).unwrap();
    let modifiers = &[isa::Modifier {
        name: "glc",
        value: 1,
    }];
    let isa::EncodeError { place, message } = opcode
        .encode(&isa::Request {
            modifiers,
            ..request
        })
        .unwrap_err();
    assert!(place == isa::Place::Modifier(0) && message.contains("glc"));

    let words = [0xbe80_00ff, 0x1234];
    assert!(instruction.encode() == words && instruction.words().eq(words));
    assert_eq!(isa::decode(TARGET, &words), Ok(instruction));
    assert_eq!(
        isa::decode(TARGET, &words[..1]),
        Err(isa::DecodeError::Truncated)
    );
    assert_eq!(
        [
            isa::instruction_size_words(TARGET, &words),
            instruction.size_words()
        ],
        [2, 2]
    );
    assert_eq!(
        (
            instruction.target(),
            instruction.mnemonic(),
            instruction.format()
        ),
        (TARGET, "s_mov_b32", opcode.format())
    );
    assert_eq!(
        (
            instruction.field(Field::Sdst),
            instruction.literal(),
            instruction.branch_offset_words()
        ),
        (Some(0), Some(0x1234), None)
    );
    let edited = instruction
        .with_field(Field::Sdst, 5)
        .unwrap()
        .with_literal(0x99)
        .unwrap();
    assert!(edited.is_expressible(Syntax::Llvm));
    assert_eq!(
        [edited.text(Syntax::Sp3, None), edited.to_string()],
        ["s_mov_b32 s5, 0x99"; 2]
    );

    let mut state = 1u64;
    let drawn = opcode.random(&mut || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        state >> 20
    });
    assert_eq!(drawn.mnemonic(), "s_mov_b32");
}
