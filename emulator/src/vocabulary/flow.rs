//! How one instruction moves data.

use smallvec::SmallVec;

use super::place::Place;

/// Each with whether it advances along with the destination.
pub(crate) type Sources = SmallVec<[(Place, bool); 2]>;

/// A run of places that one instruction writes, and what from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    first: Place,
    count: u32,
    sources: Sources,
}

impl Flow {
    pub(crate) fn new(first: Place, count: u32, sources: Sources) -> Flow {
        debug_assert!(count == 1 || !matches!(first, Place::Scalar { .. }));
        Flow {
            first,
            count,
            sources,
        }
    }

    /// The places that are written, in order.
    pub fn written(&self) -> impl Iterator<Item = Place> + use<> {
        let first = self.first;
        (0..self.count).map(move |index| first.advanced(index))
    }

    #[inline(always)]
    pub(crate) fn first(&self) -> Place {
        self.first
    }

    /// That of all the places that are read or written.
    #[inline(always)]
    pub(crate) fn footprint(&self) -> u64 {
        let sources = self.sources.iter().map(|source| source.0.footprint());
        sources.fold(self.first.footprint(), |all, one| all | one)
    }

    /// What `place` is made from, or `None` if it is not written here.
    #[inline]
    pub fn sources_of(&self, place: Place) -> Option<Vec<Place>> {
        let index = place
            .distance_from(self.first)
            .filter(|&index| index < self.count)?;
        Some(
            self.sources
                .iter()
                .map(|&(source, advances)| source.advanced(index * u32::from(advances)))
                .collect(),
        )
    }

    /// Somewhere that the value of `source` goes to.
    pub fn destination_of(&self, source: Place) -> Option<Place> {
        self.sources.iter().find_map(|&(first, advances)| {
            let reach = if advances { self.count } else { 1 };
            Some(
                self.first
                    .advanced(source.distance_from(first).filter(|&index| index < reach)?),
            )
        })
    }
}
