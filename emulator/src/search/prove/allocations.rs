//! The shapes that differ in how much of each register file and of LDS a wave has.

use super::shapes::{Shapes, listed};
use crate::case::Case;
use crate::family::{ExtraVgprs, Sgprs};
use crate::vocabulary::MAX_BLOCKS;

/// From `least` to `most`: all, or the smallest, the next and the largest.
fn amounts(least: u32, most: u32, step: u32, is_exhaustive: bool) -> Vec<u32> {
    let is_edge = |amount: u32| amount <= least + step || amount + step > most;
    (least..=most)
        .step_by(step as usize)
        .filter(|&amount| is_exhaustive || is_edge(amount))
        .collect()
}

impl Shapes<'_> {
    /// One wave of each size with each count of VGPRs.
    fn waves(&self, is_exhaustive: bool) -> Vec<Case> {
        let family = self.family;
        let fixed = family.wave_sizes.iter().flat_map(|&lanes| {
            let step = family.vgpr_step(lanes);
            amounts(step, family.files.max_vgprs, step, is_exhaustive)
                .into_iter()
                .map(move |vgprs| Case {
                    vgprs,
                    ..self.wave(lanes)
                })
        });
        let blocks = amounts(1, MAX_BLOCKS, 1, is_exhaustive)
            .into_iter()
            .filter(|_| self.allows_dynamic);
        fixed
            .chain(blocks.map(|blocks| self.dynamic(blocks)))
            .collect()
    }

    fn lds_sizes(&self, is_exhaustive: bool) -> Vec<u32> {
        let step = self.family.lds.step_bytes;
        [
            vec![0],
            amounts(
                step,
                self.family.max_lds_bytes(self.model),
                step,
                is_exhaustive,
            ),
        ]
        .concat()
    }

    /// A wave with each count of its other registers in turn.
    fn other_registers(&self, wave: &Case, is_exhaustive: bool) -> Vec<Case> {
        let wave = Case {
            lds_bytes: self.family.lds.step_bytes,
            ..wave.clone()
        };
        let counts = |least, most, step| amounts(least, most, step, is_exhaustive).into_iter();
        let most = self.family.max_extra_vgprs(wave.vgprs);
        let mut cases: Vec<Case> = match self.family.files.extra_vgprs {
            ExtraVgprs::Shared if wave.wave_size() == 64 => counts(8, most, 8)
                .map(|shared_vgprs| Case {
                    shared_vgprs,
                    ..wave.clone()
                })
                .collect(),
            ExtraVgprs::SplitFile => counts(wave.vgprs % 8 + 8, most, 8)
                .map(|count| Case {
                    acc_vgprs: Some(count),
                    ..wave.clone()
                })
                .collect(),
            _ => Vec::new(),
        };
        if self.family.files.sgprs != Sgprs::Fixed {
            cases.extend(counts(16, Case::MAX_SGPRS - 16, 16).map(|count| Case {
                sgprs: Some(count),
                ..wave.clone()
            }));
        }
        cases
    }

    pub(super) fn sizes(&self, is_exhaustive: bool) -> (Vec<Case>, String) {
        let (waves, lds_sizes) = (self.waves(is_exhaustive), self.lds_sizes(is_exhaustive));
        let mut shapes: Vec<Case> = waves
            .iter()
            .flat_map(|wave| {
                lds_sizes.iter().map(|&lds_bytes| Case {
                    lds_bytes,
                    ..wave.clone()
                })
            })
            .collect();
        let others: Vec<Case> = waves
            .iter()
            .flat_map(|wave| self.other_registers(wave, is_exhaustive))
            .collect();

        let told = |amounts: &[u32]| match amounts {
            [first, second, .., last] if is_exhaustive => {
                format!("{first} to {last} in steps of {}", second - first)
            }
            _ => listed(amounts, "or"),
        };
        let kinds = waves
            .chunk_by(|a, b| (a.wave_size, a.dynamic) == (b.wave_size, b.dynamic))
            .map(|kind| {
                let (name, counts) = (
                    if kind[0].is_dynamic() {
                        "dynamic wave"
                    } else {
                        "wave"
                    },
                    Vec::from_iter(kind.iter().map(|wave| wave.vgprs)),
                );
                format!(
                    "a {name}{} whose VGPRs are {}",
                    kind[0].wave_size(),
                    told(&counts)
                )
            });
        let mut bounds = format!(
            "{}; each with LDS of {} bytes",
            Vec::from_iter(kinds).join("; "),
            told(&lds_sizes)
        );
        if !others.is_empty() {
            let which = if is_exhaustive {
                "every"
            } else {
                "the smallest, next and largest"
            };
            bounds += &format!(
                "; and each, with {} bytes, with {which} count of its other registers in turn",
                self.family.lds.step_bytes
            );
        }
        shapes.extend(others);
        (shapes, bounds)
    }
}
