//! A hash of state that is made of many small fields.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_128;

/// Gathers the bytes first, since a streaming hash spends its time on the calls.
pub(crate) struct Digest(Vec<u8>);

impl Digest {
    pub fn new() -> Digest {
        Digest(Vec::with_capacity(8192))
    }

    pub fn of(state: impl Hash) -> u128 {
        let mut digest = Digest::new();
        state.hash(&mut digest);
        digest.whole()
    }

    pub fn whole(&self) -> u128 {
        xxh3_128(&self.0)
    }
}

impl Hasher for Digest {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.whole() as u64
    }
}

/// State that is hashed again only after it has been borrowed for a change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Digested<T> {
    state: T,
    digest: OnceLock<u128>,
}

impl<T: Hash> Hash for Digested<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let digest = self.digest.get_or_init(|| Digest::of(&self.state));
        digest.hash(hasher);
    }
}

impl<T> Deref for Digested<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Digested<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.digest = OnceLock::new();
        &mut self.state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_digest_follows_each_change() {
        let mut state: Digested<Vec<u32>> = Digested::default();
        let empty = Digest::of(&state);
        let mut copy = state.clone();
        copy.push(1);
        assert_ne!(Digest::of(&copy), empty);
        assert_eq!(Digest::of(&state), empty);
        state.push(1);
        assert_eq!(Digest::of(&state), Digest::of(&copy));
    }
}
