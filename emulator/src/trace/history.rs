//! The steps of a run, and what each wrote.

use crate::vocabulary::{Flow, Happening, Milestone, Place, Site};

/// One handler instruction, one turn of a shader, or one event.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The wave that acted. `None` for an event.
    pub wave: Option<usize>,
    /// The handler instruction, if it was one.
    pub site: Option<Site>,
    /// What the instruction wrote.
    pub flows: Vec<Flow>,
    /// What else came of it.
    pub milestones: Vec<Milestone>,
}

impl Step {
    pub(super) fn instruction(&self) -> Option<(usize, Site)> {
        self.wave.zip(self.site)
    }
}

/// The index of the step that wrote what `place` holds, and what from. `None` if the content
/// is no instruction's: the shader's, or nothing at all.
pub(crate) fn last_write(history: &[Step], place: Place) -> Option<(usize, Vec<Place>)> {
    for (index, step) in history.iter().enumerate().rev() {
        if let Some(sources) = step.flows.iter().find_map(|flow| flow.sources_of(place)) {
            return Some((index, sources));
        }
        if step.milestones.iter().any(|it| replaces(it, place)) {
            return None;
        }
    }
    None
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
pub(super) fn dies(place: Place, wave: usize, what: Happening) -> bool {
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
