//! Each public item of the three libraries, used as a client of version 0.1.0 would.

use std::collections::BTreeSet;

use cwsr_assembler::{self as assembler, Image, limits};
use cwsr_emulator::{self as emulator, Case, Model, Place, Program, Site};
use cwsr_isa::{self as isa, Field, Opcode, Register, Syntax, Target};

use crate::replay::frozen;

const TARGET: Target = Target::Gfx12;

fn image(source: &str) -> Image {
    let options = assembler::Options::new(TARGET);
    let assembly = assembler::assemble(
        "h.asm",
        source.as_bytes(),
        &options,
        &mut assembler::no_includes,
    );
    assert!(assembly.diagnostics.is_empty());
    assembly.image.unwrap()
}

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

#[test]
fn the_assembler_gives_words_with_their_lines_and_takes_them_back() {
    const SOURCE: &[u8] = b"#include \"f.inc\"\nvar r = s1\nL: f()\ns_branch L\n";
    const INCLUDED: &str = "function f\ns_nop N\nend\n";
    let options = assembler::Options {
        target: TARGET,
        definitions: vec!["N=3".into()],
    };
    let include: &mut assembler::Includer = &mut |assembler::Include { path, from }| {
        assert_eq!(from, "h.asm");
        Ok(assembler::IncludedFile {
            name: path.to_owned(),
            bytes: INCLUDED.into(),
        })
    };
    assert_eq!(
        assembler::preprocess("h.asm", SOURCE, &options, include).unwrap()[1],
        ["s_nop", "3"]
    );
    let assembler::Assembly {
        image,
        diagnostics: _,
    } = assembler::assemble("h.asm", SOURCE, &options, include);
    let image = image.unwrap();
    assert_eq!(
        (image.target(), image.words()),
        (TARGET, &[0xbf80_0003, 0xbfa0_fffe][..])
    );
    assert_eq!(
        image.labels(),
        [assembler::Label {
            name: "L".into(),
            offset_words: 0
        }]
    );
    let register = Register::named(TARGET, "s1").unwrap();
    assert_eq!(
        image.register_names(),
        [assembler::RegisterName {
            name: "r".into(),
            register
        }]
    );
    assert_eq!(image.files().last(), Some(("f.inc", INCLUDED)));
    let calls = vec![assembler::Call {
        function: "f",
        file: "h.asm",
        line: 3,
        text: "L: f()",
    }];
    assert_eq!(
        image.origin(0),
        Some(assembler::Origin {
            file: "f.inc",
            line: 2,
            text: "s_nop N",
            calls,
            is_added: false
        })
    );

    let listing: assembler::Disassembly =
        assembler::disassemble(TARGET, image.words(), Syntax::Sp3);
    let assembler::DisassemblyLine {
        offset_words,
        words,
        label,
        instruction,
        text,
    } = &listing.lines[0];
    assert!(*offset_words == 0 && words == &[0xbf80_0003] && label.is_some() && text == "s_nop 3");
    assert_eq!(instruction.unwrap().mnemonic(), "s_nop");
    assert_eq!(self::image(&listing.to_string()).words(), image.words());

    let failed: assembler::Diagnostics =
        assembler::assemble("h.asm", b"s_nop x", &options, include).diagnostics;
    let assembler::Diagnostic {
        severity,
        message,
        location,
    } = failed.iter().next().unwrap();
    assert_eq!(
        (severity, location),
        (assembler::Severity::Error, Some(("h.asm", 1)))
    );
    assert!(
        failed.count(assembler::Severity::Warning) == 0 && failed.render(false).contains(message)
    );

    use limits::*;
    // A limit may rise, but what was assembled once must still be.
    let now = [
        SOURCE_BYTES,
        NAME_LENGTH,
        STRING_LENGTH,
        TOKENS,
        INCLUDE_DEPTH,
        INCLUDES,
        NESTING,
        CALL_DEPTH,
        CALLS,
        EVALUATION_DEPTH,
        LOOP_ROUNDS,
        STEPS,
        LABELS,
        OUTPUT_WORDS,
        ERRORS,
    ];
    let released = [
        16 << 20,
        256,
        4096,
        2_000_000,
        64,
        10_000,
        64,
        48,
        1_000_000,
        256,
        100_000,
        10_000_000,
        100_000,
        1 << 20,
        50,
    ];
    assert!(
        now.iter()
            .zip(released)
            .all(|(&now, released)| now >= released)
    );
}

#[test]
fn the_emulator_keeps_its_names() {
    use emulator::{Assumption::*, Gap::*, Kind::*, Scenario::*, Warning::*};
    macro_rules! spelled {
        ($names:literal: $type:ident $($variant:ident)*) => {
            let values = [$($variant),*];
            assert_eq!(values.map(emulator::$type::name).join(","), $names);
            for value in values {
                assert!(emulator::$type::ALL.contains(&value));
                assert_eq!(value.to_string().parse(), Ok(value));
            }
        };
    }
    spelled!("state-lost,barrier,hang,scratch-overrun,out-of-bounds": Kind StateLost Barrier Hang ScratchOverrun OutOfBounds);
    spelled!("missing-wait,undefined-use,layout,protocol": Kind MissingWait UndefinedUse Layout Protocol);
    spelled!("static,dynamic,pool-full,bypass,group,group-bypass,traps": Scenario Static Dynamic PoolFull Bypass Group GroupBypass Traps);
    spelled!("stale-caches,save-waits-for-group,resave-in-place": Assumption StaleCaches SaveWaitsForGroup ResaveInPlace);
    spelled!("resave-refused,scratch-needs-enable,large-lds": Assumption ResaveRefused ScratchNeedsEnable LargeLds);
    spelled!("shader-runs-before-save,lone-host-traps": Assumption ShaderRunsBeforeSave LoneHostTraps);
    spelled!("cu-scope,sgpr-hazard": Warning CuScope SgprHazard);
    spelled!("never ran,never taken,always taken": Gap NeverRan NeverTaken AlwaysTaken);
    assert!(Bypass.needs_dynamic_vgprs() && !Static.needs_dynamic_vgprs());

    let mut model = Model::default();
    assert_eq!(
        (model.block_size, model.scratch_reserve_bytes()),
        (emulator::BlockSize::Sixteen, 448)
    );
    (model.block_size, model.scratch_reserve) = (32.try_into().unwrap(), Some(8));
    model.assume = BTreeSet::from([LargeLds]);
    assert_eq!(
        (
            emulator::BlockSize::ThirtyTwo.vgprs(),
            model.scratch_reserve_bytes()
        ),
        (32, 8)
    );
}

#[test]
fn the_emulator_verifies() {
    assert!(matches!(
        Program::new(TARGET, &[]),
        Err(emulator::ProgramError::Empty)
    ));
    assert!(matches!(
        Program::new(TARGET, &[0; 65537]),
        Err(emulator::ProgramError::TooLarge(65537))
    ));
    assert!(
        emulator::ProgramError::NotEmulated(Target::Gfx8)
            .to_string()
            .contains("gfx8")
    );
    let mut options = emulator::Options::default();
    assert_eq!(options.cases, emulator::Options::DEFAULT_CASES);
    (options.scenarios, options.cases, options.seed) = (vec![emulator::Scenario::Static], 4, 1);
    (options.dynamic, options.exhaustive, options.shrink) = (false, false, true);
    options.shard = "1/2".parse::<emulator::Shard>().unwrap();
    assert_eq!(options.shard.to_string(), "1/2");
    let verify = |program: &Program| -> emulator::Report {
        emulator::verify(
            program,
            &Model::default(),
            &options,
            &|done: u64, total: u64| assert!(done <= total),
        )
        .unwrap()
    };

    let program = Program::new(TARGET, image("s_endpgm\ns_nop 0").words()).unwrap();
    assert!(program.target() == TARGET && program.can_be_dynamic() && !program.allocates_vgprs());
    assert_eq!(
        Vec::from_iter(program.instructions().map(Site::index)),
        [0, 1]
    );
    assert_eq!(program.text(Site(0)), "s_endpgm");
    let report = verify(&program);
    let emulator::Part {
        name,
        bounds,
        cases,
        failed,
        states,
        counts,
        ..
    } = &report.parts[0];
    assert_eq!(
        (*name, bounds, *cases, *failed, *states, counts.saves),
        ("static", &None, 2, 2, 0, 0)
    );
    let emulator::Failure {
        finding,
        case,
        cases,
        ..
    } = &report.failures[0];
    let emulator::Finding {
        id,
        kind,
        cause,
        message,
        wave,
        site,
        notes,
        assumption,
        ..
    } = finding;
    assert_eq!(
        (*kind, *wave, *site, *cases),
        (emulator::Kind::Protocol, 0, Site(0), 2)
    );
    assert!(
        id.starts_with("protocol-")
            && [cause.as_str(), message, assumption]
                .iter()
                .all(|text: &&str| !text.is_empty())
    );
    assert!(notes.iter().all(
        |emulator::Note {
             wave, site, text, ..
         }| *wave < case.wave_count() && site.0 < 2 && !text.is_empty()
    ));
    let mut coverage = emulator::Coverage::default();
    coverage.merge(&report.coverage);
    assert_eq!(
        coverage.gaps(&program),
        [(Site(1), emulator::Gap::NeverRan)]
    );
    assert_eq!(coverage.warned(emulator::Warning::CuScope), []);

    let float = Program::new(TARGET, image("s_add_f32 s0, s0, s0").words()).unwrap();
    let (emulator::Unmodelled { site, what, .. }, _) = verify(&float).unmodelled.unwrap();
    assert!(site == Site(0) && what.contains("s_add_f32"));
}

#[test]
fn the_emulator_replays() {
    let (program, model) = (
        Program::new(TARGET, image(&frozen()).words()).unwrap(),
        Model::default(),
    );
    let wrong: Case = toml::from_str("waves = 99").unwrap();
    let error: emulator::CaseError = emulator::Replay::new(&program, &model, &wrong)
        .err()
        .unwrap();
    assert!(error.key == "waves" && error.preemption.is_none() && error.problem.contains("32"));

    let case: Case =
        toml::from_str("waves = 2\nvgprs = 32\nlds_bytes = 512\ndynamic = true").unwrap();
    assert_eq!(
        (
            case.wave_count(),
            case.wave_size(),
            case.lds_bytes(),
            case.is_dynamic(),
            case.scenario()
        ),
        (2, 32, 512, true, None)
    );
    assert_eq!(
        toml::from_str::<Case>(&toml::to_string(&case).unwrap()).unwrap(),
        case
    );
    let mut replay = emulator::Replay::new(&program, &model, &case).unwrap();
    while replay.phase(0) != Some(emulator::Phase::Trapped) {
        replay.step().unwrap();
    }
    assert_eq!(
        (replay.next_site(0), replay.vgprs(0), replay.group_of(1)),
        (Some(Site(0)), 32, 0)
    );
    let (
        emulator::BarrierCounts {
            members, signals, ..
        },
        is_complete,
    ) = replay.barrier(0, emulator::BarrierId::Group).unwrap();
    assert_eq!((members, signals, is_complete), (2, 0, false));
    assert!(replay.pools().iter().all(
        |emulator::PoolUse {
             capacity,
             free,
             held,
             ..
         }| free + held <= *capacity
    ));
    let v5 = Place::Vgpr {
        wave: 0,
        register: 5,
        lane: 1,
    };
    let word: emulator::Word = replay.read(v5).unwrap();
    assert_eq!((word.get(), word.undefined), (replay.shader_value(v5), 0));
    assert!(replay.identify(word.value).unwrap().contains("v5"));

    replay.finish();
    assert!(
        replay.findings().is_empty()
            && replay.missed_events().is_empty()
            && replay.unmodelled().is_none()
    );
    let emulator::Counts {
        wave_instructions,
        saves,
        failed_allocations,
        bypasses,
        hand_overs,
        ..
    } = replay.counts();
    assert_eq!(
        [saves, failed_allocations, bypasses, hand_overs],
        [2, 0, 0, 0]
    );
    assert!(wave_instructions > 100 && !replay.coverage().gaps(&program).is_empty());
    let saved = Place::Record {
        wave: 0,
        offset_bytes: 5 * 128 + 4,
    };
    assert_eq!(replay.last_write(saved, 0), None);
    let steps: &[emulator::Step] = replay.history();
    let flows = steps
        .iter()
        .filter(|step| step.wave == Some(0) && step.site.is_some())
        .flat_map(|step| &step.flows);
    let store: &emulator::Flow = { flows }
        .find(|flow| flow.written().any(|place| place == saved))
        .unwrap();
    let mut sources = store.sources_of(saved).unwrap().into_iter();
    let staged = sources
        .find(|place| matches!(place, Place::Vgpr { .. }))
        .unwrap();
    assert_eq!(store.destination_of(staged), Some(saved));
    let mut milestones = steps.iter().flat_map(|step| &step.milestones);
    assert!(milestones.any(
        |emulator::Milestone {
             wave, site, what, ..
         }| *wave == 1 && site.is_some() && *what == emulator::Happening::Saved
    ));
    let layout: emulator::RecordLayout = replay.record_layout();
    assert!(layout.sgprs_bytes == 128 * layout.vgprs && layout.sgprs_bytes < layout.hardware_bytes);
    assert!(layout.hardware_bytes < layout.ttmps_bytes && layout.ttmps_bytes < layout.lds_bytes);
    assert!(layout.name_at(layout.hardware_bytes + 4).unwrap() == "pc_lo");
}
