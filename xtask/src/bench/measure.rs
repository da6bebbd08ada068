//! What a whole process costs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
    pub status: i32,
}

/// A finding or an incomplete verdict is a result like any other.
fn once(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let usage = child
        .with_context(|| format!("cannot start {command:?}"))?
        .wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    let Some(status @ (0 | 1 | 3)) = usage.status.code() else {
        bail!("{command:?} failed: {}", usage.status);
    };
    Ok(Cost {
        seconds,
        peak_mib: usage.rusage.maxrss as f64 / f64::from(1 << 20),
        status,
    })
}

/// The median time and the highest peak of each command. They take turns, so that a slow spell
/// of the machine falls on all alike.
pub fn compare<const N: usize>(rounds: usize, mut commands: [Command; N]) -> Result<[Cost; N]> {
    let mut costs: [Vec<Cost>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..rounds {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(once(command)?);
        }
    }
    Ok(costs.map(|mut costs| {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let peak_mib = costs.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max);
        Cost {
            peak_mib,
            ..costs[rounds / 2]
        }
    }))
}

/// The host instructions of a command by callgrind, or those `within` one of its functions. The
/// working files go to `directory`.
pub fn host_instructions(command: &Command, within: Option<&str>, directory: &Path) -> Result<u64> {
    let mut valgrind = Command::new("valgrind");
    valgrind
        .current_dir(directory)
        .args(["--tool=callgrind", "--callgrind-out-file=callgrind.out"])
        .args(within.map(|function| format!("--toggle-collect={function}")));
    once(valgrind.arg(command.get_program()).args(command.get_args()))?;
    let profile = std::fs::read_to_string(directory.join("callgrind.out"))?;
    let total = profile
        .lines()
        .find_map(|line| line.strip_prefix("summary: "));
    let total = total.context("callgrind gave no total")?.trim().parse()?;
    ensure!(total != 0, "callgrind counted nothing within {within:?}");
    Ok(total)
}
