//! Holds `prove` to `verify` on the same mutants.

use anyhow::Result;
use cwsr_emulator::{Depth, Effort, Model, Options, Program, judge, run_cases};
use rayon::prelude::*;

/// A mutant, and whether `verify` has caught it.
pub struct Mutant {
    pub name: String,
    pub words: Vec<u32>,
    pub is_caught: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Refuted,
    Proved,
    /// Status 3, which is no catch.
    Unproved,
}

/// Lists the mutants on which the two differ, and counts each pair of outcomes.
pub fn compare(handler: &Program, model: &Model, mutants: &[Mutant]) -> Result<()> {
    let options_for = |shard: &str| {
        let mut options = Options::default();
        (options.effort, options.dynamic) = (Effort::Trace, handler.serves_dynamic_vgprs());
        options.shard = shard.parse().map_err(anyhow::Error::msg)?;
        options.checks_changes = false;
        anyhow::Ok(options)
    };
    let before = run_cases(
        handler,
        model,
        &options_for("1/1")?,
        Depth::Prove,
        &|_, _| {},
    )?;
    let fate_of = |mutant: &Mutant| {
        let (program, mut fate) = (Program::new(handler.target(), &mutant.words)?, Fate::Proved);
        // Most fall to the first few shapes.
        for shard in ["2/1000", "1/12", "1/1"] {
            let options = options_for(shard)?;
            let verdict = judge(
                handler,
                &before,
                &program,
                model,
                &options,
                Depth::Prove,
                &|_, _| {},
            )?;
            if verdict.is_worse() {
                return Ok(Fate::Refuted);
            }
            let report = verdict.report;
            if report.unmodelled.is_some()
                || report.proof.is_none_or(|proof| !proof.gaps.is_empty())
            {
                fate = Fate::Unproved;
            }
        }
        Ok(fate)
    };
    let fates = mutants
        .par_iter()
        .map(fate_of)
        .collect::<Result<Vec<Fate>>>()?;
    for (is_caught, fate, words) in [
        (true, Fate::Refuted, "caught by both"),
        (false, Fate::Refuted, "caught by prove alone"),
        (true, Fate::Proved, "caught by verify, and proved"),
        (true, Fate::Unproved, "caught by verify, and not proved"),
        (false, Fate::Unproved, "not caught, and not proved"),
        (false, Fate::Proved, "not caught, and proved"),
    ] {
        let pairs = mutants.iter().zip(&fates);
        let these = Vec::from_iter(
            pairs.filter(|(mutant, own)| (mutant.is_caught, **own) == (is_caught, fate)),
        );
        println!("{} {words}", these.len());
        if is_caught != (fate == Fate::Refuted) {
            these
                .iter()
                .for_each(|(mutant, _)| println!("  {}", mutant.name));
        }
    }
    Ok(())
}
