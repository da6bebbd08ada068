//! The shapes in which a wave depends on others: at a barrier, or for blocks of the pool.

use super::shapes::{Shapes, with_script, with_sequel};
use crate::case::{Anchor, BarrierState, Case, Event, EventKind, OneOrEach, Preemption};
use crate::vocabulary::MAX_BLOCKS;

impl Shapes<'_> {
    pub(super) fn groups(&self) -> (Vec<Case>, String) {
        use BarrierState::{Completed, Idle, Signalled};
        let pairs = || {
            [Idle, Signalled, Completed].into_iter().flat_map(|one| {
                [Idle, Signalled, Completed].map(|other| OneOrEach::Each(vec![one, other]))
            })
        };
        let (family, mut shapes) = (self.family, Vec::new());
        for (kind, first_wave) in self
            .kinds_with_lds()
            .flat_map(|kind| [(kind.clone(), 0), (kind, 1)])
        {
            shapes.push(Case {
                waves: 2,
                ..with_script(
                    &kind,
                    Preemption {
                        first_wave,
                        ..Preemption::default()
                    },
                )
            });
        }
        let pair = Case {
            waves: 2,
            ..self.smallest()
        };
        shapes.push(pair.clone());
        for states in pairs() {
            let with_barrier = with_script(
                &pair,
                Preemption {
                    barrier: Some(states.clone()),
                    ..Preemption::default()
                },
            );
            shapes.extend([
                Case {
                    named_barriers: 4,
                    ..with_barrier.clone()
                },
                with_barrier,
            ]);
            for (waves, cluster_in_flight) in [(1, false), (2, false), (1, true)] {
                let script = Preemption {
                    cluster_barrier: Some(states.clone()),
                    cluster_in_flight,
                    ..Preemption::default()
                };
                shapes.push(Case {
                    waves,
                    groups: 2,
                    ..with_script(&self.smallest(), script)
                });
            }
        }
        shapes.push(Case {
            named_barriers: 16,
            ..pair
        });
        // Only three waves can leave more than one signal on their barrier.
        let trio = Case {
            waves: 3,
            ..self.smallest()
        };
        let barrier = Some(OneOrEach::Each(vec![Signalled, Idle, Signalled]));
        shapes.push(with_script(
            &trio,
            Preemption {
                barrier,
                ..Preemption::default()
            },
        ));
        let mut bounds = format!(
            "two small waves in one order: with {} bytes of LDS and either wave first, and with none",
            family.lds.step_bytes
        );
        if family.has_split_barriers() {
            bounds += "; in each state of their barrier; three waves, of which two have signalled";
        }
        if family.has_clusters() {
            bounds += ", also with 4 named barriers; with 16 named barriers; two groups of one or two waves in each state of the cluster barrier";
        }
        (shapes, bounds)
    }

    pub(super) fn pool(&self) -> (Vec<Case>, String) {
        let mut shapes = Vec::new();
        for (blocks, waves) in [(2, 1), (3, 1), (MAX_BLOCKS, 1), (2, 2)]
            .into_iter()
            .filter(|_| self.allows_dynamic)
        {
            let base = Case {
                waves,
                lds_bytes: self.family.lds.step_bytes,
                ..self.dynamic(blocks)
            };
            let states = [
                BarrierState::Idle,
                BarrierState::Signalled,
                BarrierState::Completed,
            ];
            let barriers = if waves == 1 {
                vec![None]
            } else {
                states
                    .map(|state| Some(OneOrEach::Each(vec![BarrierState::Idle, state])))
                    .into()
            };
            for (barrier, wave) in barriers
                .iter()
                .flat_map(|barrier| (0..waves).map(move |wave| (barrier, wave)))
            {
                let refused = |what, count| {
                    let events = vec![Event::in_restore(what, wave, Anchor::Refusal(count))];
                    with_script(
                        &base,
                        Preemption {
                            barrier: barrier.clone(),
                            pool_full: vec![wave],
                            events,
                            ..Preemption::default()
                        },
                    )
                };
                shapes.push(refused(EventKind::Release, 2));
                for first_wave in 0..waves {
                    let mut bypass = with_sequel(refused(EventKind::Save, 1));
                    bypass.preemptions[1].first_wave = first_wave;
                    shapes.push(bypass);
                }
            }
        }
        let bounds = "a dynamic wave of 2, 3 or the most blocks, or either of two waves of 2 blocks, that is refused its blocks: \
            twice and then served, or until a save request makes it bypass, with either wave first in that save";
        (shapes, bounds.to_owned())
    }
}
