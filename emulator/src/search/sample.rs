//! Small cases of every scenario, for analyses that run each of them many times or slowly.

use super::generator::Generator;
use super::verify::random_for;
use crate::case::{Case, Scenario};
use crate::program::Program;
use crate::vocabulary::Model;

const CASES_OF_A_SCENARIO: usize = 40;
/// There are many causes of a trap, and each has its own path.
const CASES_WITH_TRAPS: usize = 200;
const MAX_DRAWS: u64 = 2_000;

/// They depend only on the chip, the model and whether the handler allocates VGPRs.
pub(super) fn small_cases(program: &Program, model: &Model) -> Vec<Case> {
    let allows_dynamic = program.can_be_dynamic() && program.allocates_vgprs();
    let (mut cases, constants) = (Vec::new(), [0, u32::MAX]);
    let scenarios = Scenario::ALL.iter();
    for &scenario in scenarios.filter(|it| allows_dynamic || !it.needs_dynamic_vgprs()) {
        let drawn = (0..MAX_DRAWS).map(|index| {
            let mut random = random_for(0, scenario, index);
            Generator::new(
                program.family,
                model,
                allows_dynamic,
                &constants,
                &mut random,
            )
            .case(scenario, index)
        });
        let small = drawn.filter(|case| matches!(case.size(), (..=3, ..=2, ..=8_192)));
        cases.extend(small.take(match scenario {
            Scenario::Traps => CASES_WITH_TRAPS,
            _ => CASES_OF_A_SCENARIO,
        }));
    }
    cases
}
