//! A hash of state that is made of many small fields.

use std::hash::{Hash, Hasher};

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
