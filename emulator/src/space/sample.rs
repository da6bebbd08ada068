//! Drawn cases: those of a scenario, and small ones for analyses that run each many times.

use super::generator::Generator;
use super::legal::Space;
use super::options::Options;
use super::second_level::favour_known_ids;
use crate::case::{Case, Scenario};
use crate::program::Program;
use crate::vocabulary::Model;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

impl Space<'_> {
    pub fn has(&self, scenario: Scenario) -> bool {
        self.allows_dynamic || !scenario.needs_dynamic_vgprs()
    }

    /// A case of a scenario, and the stream to draw its schedule from.
    pub fn sample(&self, scenario: Scenario, index: u64) -> (Case, ChaCha8Rng) {
        let mut random = random_for(self.seed, scenario, index);
        let mut case = Generator::new(self, &mut random).case(scenario, index);
        if self.has_second_level {
            favour_known_ids(&mut case, &mut random);
        }
        (case, random)
    }

    /// The first few cases of each scenario that are quick to run.
    pub fn small_cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for &scenario in Scenario::ALL.iter().filter(|it| self.has(**it)) {
            let drawn = (0..MAX_DRAWS).map(|index| self.sample(scenario, index).0);
            let small = drawn.filter(|case| matches!(case.size(), (..=3, ..=2, ..=8_192)));
            cases.extend(small.take(match scenario {
                Scenario::Traps => CASES_WITH_TRAPS,
                _ => CASES_OF_A_SCENARIO,
            }));
        }
        cases
    }
}

const CASES_OF_A_SCENARIO: usize = 40;
/// There are many causes of a trap, and each has its own path.
const CASES_WITH_TRAPS: usize = 200;
const MAX_DRAWS: u64 = 2_000;

/// They depend only on the chip, the model and whether the handler allocates VGPRs.
pub(crate) fn small_cases(program: &Program, model: &Model) -> Vec<Case> {
    let options = Options {
        dynamic: program.allocates_vgprs(),
        ..Options::default()
    };
    let space = Space {
        constants: vec![0, u32::MAX],
        has_second_level: false,
        ..Space::new(program, model, &options)
    };
    space.small_cases()
}

/// Each case has a stream of its own, so that it does not depend on which others run.
pub(crate) fn random_for(seed: u64, scenario: Scenario, index: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, scenario as u64, index]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    ChaCha8Rng::from_seed(key)
}
