//! The shapes that differ in why the handler is entered, and in what arrives while it runs.

use super::shapes::{Shapes, with_script, with_sequel};
use crate::case::{Anchor, Case, Cause, Event, EventKind, Path, Preemption, SaveTiming, Trap};

impl Shapes<'_> {
    pub(super) fn traps(&self) -> (Vec<Case>, String) {
        use Cause::{Any, HostTrap, STrap};
        let mixed = [&[Any, STrap][..], &[Any, HostTrap], &[Any, STrap, HostTrap]];
        let mut shapes = Vec::new();
        for causes in Cause::ALL.chunks(1).chain(mixed) {
            for (save, second_level) in [SaveTiming::With, SaveTiming::During, SaveTiming::After]
                .into_iter()
                .flat_map(|save| [(save, false), (save, true)])
            {
                let traps = causes
                    .iter()
                    .map(|&cause| Trap {
                        wave: 0,
                        cause,
                        save,
                    })
                    .collect();
                let script = Preemption {
                    traps,
                    ..Preemption::default()
                };
                let kinds = if save == SaveTiming::With && causes.len() == 1 {
                    self.kinds()
                } else {
                    vec![self.smallest()]
                };
                shapes.extend(kinds.iter().map(|kind| Case {
                    second_level,
                    ..with_script(kind, script.clone())
                }));
            }
        }
        // After such a fault a handler stores by other code, which has loops of its own.
        let traps = vec![Trap {
            wave: 0,
            cause: Cause::XnackError,
            save: SaveTiming::With,
        }];
        let faulty = self.sizes(false).0.into_iter().map(|size| {
            with_script(
                &size,
                Preemption {
                    traps: traps.clone(),
                    ..Preemption::default()
                },
            )
        });
        let faulty: Vec<Case> = faulty.filter(|shape| self.is_legal(shape)).collect();
        let more = if faulty.is_empty() {
            ""
        } else {
            "; an XNACK error in the smallest, next and largest of each size"
        };
        shapes.extend(faulty);
        let bounds = "one small wave with each cause of a trap, and with any exceptions beside an s_trap and a host trap; \
            the save request with the trap, just after the first read of the flags, or after the return; with and without a second level";
        (shapes, format!("{bounds}{more}"))
    }

    pub(super) fn requests(&self) -> (Vec<Case>, String) {
        let moments = [
            Anchor::Instruction(1),
            Anchor::FlagAccess(1),
            Anchor::FlagAccess(2),
            Anchor::Resume,
        ];
        let mut shapes = Vec::new();
        for (kind, at) in self
            .kinds()
            .iter()
            .flat_map(|kind| moments.map(|at| (kind, at)))
        {
            let with = |event, second_level| Case {
                second_level,
                ..with_script(
                    kind,
                    Preemption {
                        events: vec![event],
                        ..Preemption::default()
                    },
                )
            };
            shapes.push(with_sequel(with(
                Event::in_restore(EventKind::Save, 0, at),
                false,
            )));
            shapes.push(with_sequel(with(
                Event::in_restore(EventKind::HostTrap, 0, at),
                true,
            )));
            if at != Anchor::Resume {
                shapes.push(with_sequel(with(
                    Event {
                        what: EventKind::HostTrap,
                        wave: 0,
                        at: Some(at),
                        during: Path::Trap,
                    },
                    true,
                )));
            }
        }
        let if_admitted = |path, text| {
            if shapes[1].admits_host_trap(self.family, self.model, path) {
                text
            } else {
                ""
            }
        };
        let bounds = format!(
            "one small wave with a save request{} in its restore{}: at the start, before the first or second use of the flags, or at the return",
            if_admitted(Path::Restore, " or host trap"),
            if_admitted(Path::Trap, ", or a host trap in its save"),
        );
        (shapes, bounds)
    }
}
