//! Holds the quick loop against the general one.

use cwsr_isa::Target;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::machine::{Buffers, Machine};
use crate::model::Model;
use crate::program::Program;
use crate::scenario::{Generator, Scenario};
use crate::schedule::{Hostile, Scheduler};
use crate::tally::Tally;

#[test]
fn both_loops_agree_after_every_turn_of_a_damaged_handler() {
    let golden = include_str!("../../../golden/gfx12.hex").lines();
    let handler: Vec<u32> = golden
        .filter_map(|line| u32::from_str_radix(line.strip_prefix("0x")?, 16).ok())
        .collect();
    let (model, mut instructions) = (Model::default(), 0);
    for seed in 0..600 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut words = handler.clone();
        for _ in 0..seed % 3 {
            words[random.random_range(0..handler.len())] ^= 1 << random.random_range(0..24);
        }
        let program = Program::new(Target::Gfx12, &words).unwrap();
        let scenario = Scenario::ALL[seed as usize % Scenario::ALL.len()];
        let case = Generator {
            chip: program.chip,
            model: &model,
            allows_dynamic: true,
            random,
        }
        .case(scenario, seed);
        let mut quick = Machine::new(&program, &model, &case, &mut Buffers::default());
        let mut general = quick.clone();
        let (mut quick_tally, mut general_tally) = (Tally::new(&program), Tally::new(&program));
        let mut scheduler = Hostile::new(random, case.wave_count());
        while let Some(choice) = scheduler.choose(quick.choices()) {
            quick.step(choice, &mut quick_tally);
            // With less fuel than the program is long, the quick loop never starts.
            while !general.step_at_most(choice, 7, &mut general_tally) {}
            assert_eq!(quick_tally.counts, general_tally.counts, "seed {seed}");
            assert!(
                case.wave_count() > 4 || quick.digest() == general.digest(),
                "seed {seed}"
            );
        }
        assert_eq!(quick_tally.coverage, general_tally.coverage, "seed {seed}");
        assert_eq!(
            format!("{:?}", quick.faults),
            format!("{:?}", general.faults),
            "seed {seed}"
        );
        instructions += quick_tally.counts.wave_instructions;
    }
    assert!(instructions > 1_000_000);
}
