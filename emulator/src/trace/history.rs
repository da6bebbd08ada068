//! Finds in the steps of a run what wrote a place.

use crate::vocabulary::{Happening, Milestone, Place, Step};

/// An instruction that gave a place its content.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Write {
    /// The index of its step.
    pub step: usize,
    /// The place.
    pub place: Place,
    /// What it made the content from.
    pub sources: Vec<Place>,
}

/// `None` if what `place` holds is no instruction's work: the shader's, or nothing at all.
pub(crate) fn last_write(history: &[Step], place: Place) -> Option<Write> {
    let footprint = place.footprint();
    let steps = history.iter().enumerate().rev();
    for (index, step) in steps.filter(|it| it.1.footprint & footprint != 0) {
        if let Some(sources) = step.flows.iter().find_map(|flow| flow.sources_of(place)) {
            return Some(Write {
                step: index,
                place,
                sources,
            });
        }
        if step.milestones.iter().any(|it| replaces(it, place)) {
            return None;
        }
    }
    None
}

/// Follows what `place` holds back in time, by way of the first source of each write.
pub(crate) fn writes(history: &[Step], place: Place) -> impl Iterator<Item = Write> {
    std::iter::successors(last_write(history, place), |later| {
        last_write(&history[..later.step], *later.sources.first()?)
    })
}

/// Whether what a place holds after a milestone is no instruction's work.
pub(super) fn replaces(milestone: &Milestone, place: Place) -> bool {
    match milestone.what {
        Happening::ShaderRan { .. } if matches!(place, Place::Lds { .. }) => true,
        Happening::Trapped { .. } | Happening::ShaderRan { .. } => {
            dies(place, milestone.wave, Happening::Saved)
        }
        what => dies(place, milestone.wave, what),
    }
}

/// Whether a place loses its content when this happens to `wave`.
pub(crate) fn dies(place: Place, wave: usize, what: Happening) -> bool {
    match place {
        Place::Scalar { wave: owner, .. }
        | Place::Hardware { wave: owner, .. }
        | Place::Vgpr { wave: owner, .. }
        | Place::AccVgpr { wave: owner, .. } => owner == wave && what == Happening::Saved,
        Place::Record { wave: owner, .. } => {
            owner == wave && matches!(what, Happening::SaveBegan { .. })
        }
        Place::Lds { .. } => matches!(what, Happening::Relaunched { .. }),
        Place::Scratch { .. } => false,
    }
}
