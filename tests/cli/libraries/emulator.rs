use std::collections::BTreeSet;

use cwsr_emulator::{self as emulator, Case, Model, Place, Program, Site};
use cwsr_isa::Target;

use super::assembler::image;
use crate::replay::frozen;

const TARGET: Target = Target::Gfx12;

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
