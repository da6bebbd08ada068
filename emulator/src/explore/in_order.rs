//! Merges batches in the order of their cases, whichever ends first, so that a set is given up at
//! the same case on any number of threads.

use std::collections::BTreeMap;
use std::ops::Range;

use super::collector::Collector;

#[derive(Default)]
pub(super) struct InOrder {
    /// Of the first `done` cases.
    pub collector: Collector,
    pub done: u64,
    /// The batches that are ahead of those, by their first case, each with its end.
    early: BTreeMap<u64, (u64, Collector)>,
}

impl InOrder {
    /// Takes in nothing more once `gives_up` holds of the cases that are done.
    pub fn add(
        &mut self,
        cases: Range<u64>,
        batch: Collector,
        gives_up: impl Fn(u64, &Collector) -> bool,
    ) {
        self.early.insert(cases.start, (cases.end, batch));
        while !self.has_stopped(&gives_up)
            && let Some((end, batch)) = self.early.remove(&self.done)
        {
            self.collector.merge(batch);
            self.done = end;
        }
    }

    pub fn has_stopped(&self, gives_up: impl Fn(u64, &Collector) -> bool) -> bool {
        gives_up(self.done, &self.collector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_stops_at_the_same_case_in_any_order() {
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
            let mut results = InOrder::default();
            for number in order {
                let batch = Collector {
                    endless: number,
                    ..Collector::default()
                };
                results.add(10 * number..10 * number + 10, batch, |_, so_far| {
                    so_far.endless >= 3
                });
            }
            assert_eq!(
                (results.done, results.collector.endless),
                (30, 3),
                "{order:?}"
            );
        }
    }
}
