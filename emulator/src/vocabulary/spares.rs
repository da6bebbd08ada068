//! Lists of large items that one run leaves to the next.

/// The items have memory of their own, and are too large to move without need.
pub(crate) struct Spares<T> {
    last_used: Vec<T>,
    /// What longer lists had beyond it, the last first.
    surplus: Vec<T>,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Spares {
            last_used: Vec::new(),
            surplus: Vec::new(),
        }
    }
}

impl<T: Default> Spares<T> {
    /// So many items, in whatever state they were left.
    pub fn take(&mut self, count: usize) -> Vec<T> {
        let mut items = std::mem::take(&mut self.last_used);
        while items.len() > count {
            self.surplus.extend(items.pop());
        }
        items.resize_with(count, || self.surplus.pop().unwrap_or_default());
        items
    }

    pub fn put_back(&mut self, items: Vec<T>) {
        self.last_used = items;
    }
}
