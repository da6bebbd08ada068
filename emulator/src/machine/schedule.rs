//! The ways of choosing whose turn it is.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::state::Machine;
use crate::hardware::Recorder;
use crate::vocabulary::{Choice, Choices, MAX_WAVES};

pub(crate) trait Scheduler {
    /// `None` only if there is no choice.
    fn choose(&mut self, choices: Choices) -> Option<Choice>;

    /// Runs the case to its end, and leaves the turns in `taken`.
    fn drive(&mut self, machine: &mut Machine, recorder: &mut Recorder, taken: &mut Vec<Choice>) {
        taken.clear();
        while let Some(choice) = self.choose(machine.choices()) {
            taken.push(choice);
            machine.step(choice, recorder);
        }
    }
}

/// Follows a stored schedule, skipping the turns that cannot be taken, which happens on another
/// handler. After it, an event goes first and then the lowest wave.
#[derive(Clone, Debug)]
pub(crate) struct Follower<'a>(pub std::slice::Iter<'a, Choice>);

impl Scheduler for Follower<'_> {
    fn choose(&mut self, choices: Choices) -> Option<Choice> {
        let first = choices.iter().next()?;
        // Where there is nothing to choose, a schedule need not say so.
        if choices.iter().nth(1).is_none() && self.0.as_slice().first() != Some(&first) {
            return Some(first);
        }
        Some(
            self.0
                .find(|&&choice| choices.contains(choice))
                .copied()
                .unwrap_or(first),
        )
    }
}

/// Always runs the wave of highest priority, and now and then draws that wave a new one.
///
/// A wave can starve until all others block, spin or end, which they must, so it is fair.
pub(crate) struct Hostile<'a> {
    random: &'a mut ChaCha8Rng,
    /// The last is the events'.
    priorities: [u32; MAX_WAVES + 1],
    /// One turn in this many changes a priority.
    calm: u32,
}

impl<'a> Hostile<'a> {
    pub fn new(random: &'a mut ChaCha8Rng, waves: usize) -> Self {
        let mut priorities = [0; MAX_WAVES + 1];
        random.fill(&mut priorities[..waves]);
        priorities[MAX_WAVES] = random.random();
        let calm = [1, 2, 4, 8, 32, 1000][random.random_range(0..6)];
        Hostile {
            random,
            priorities,
            calm,
        }
    }
}

impl Scheduler for Hostile<'_> {
    fn choose(&mut self, choices: Choices) -> Option<Choice> {
        let index = |choice| match choice {
            Choice::Wave(wave) => usize::from(wave),
            Choice::Event => MAX_WAVES,
        };
        let choice = choices
            .iter()
            .max_by_key(|&choice| self.priorities[index(choice)])?;
        if choices.iter().nth(1).is_some() && self.random.random_ratio(1, self.calm) {
            self.priorities[index(choice)] = self.random.random();
        }
        Some(choice)
    }
}
