//! The dynamic VGPR blocks that the waves of a SIMD share.

use crate::vocabulary::{BlockSize, MAX_WAVES, SIMDS};

/// The waves of a group go round the SIMDs of their WGP.
pub(crate) fn simd_of(wave: usize) -> usize {
    wave % SIMDS
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Pool {
    capacity: u32,
    /// What waves outside the case leave to the waves in it, for each SIMD where they hold any.
    left_by_others: [Option<u32>; SIMDS],
    /// The blocks of each wave beyond the one that its slot owns.
    held: [u8; MAX_WAVES],
}

impl Pool {
    pub fn new(block_size: BlockSize) -> Pool {
        let capacity = block_size.pool_blocks();
        Pool {
            capacity,
            left_by_others: [None; SIMDS],
            held: [0; MAX_WAVES],
        }
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    pub fn free_blocks(&self, wave: usize) -> u32 {
        let simd = simd_of(wave);
        let held: u32 = self
            .held
            .iter()
            .skip(simd)
            .step_by(SIMDS)
            .copied()
            .map(u32::from)
            .sum();
        self.left_by_others[simd]
            .unwrap_or(self.capacity)
            .saturating_sub(held)
    }

    pub fn can_hold(&self, wave: usize, blocks: u32) -> bool {
        blocks - 1 <= u32::from(self.held[wave]) + self.free_blocks(wave)
    }

    pub fn hold(&mut self, wave: usize, blocks: u32) {
        self.held[wave] = (blocks - 1) as u8;
    }

    pub fn crowd(&mut self, wave: usize, free_blocks: u32) {
        self.left_by_others[simd_of(wave)] = Some(free_blocks);
    }

    pub fn is_crowded(&self) -> bool {
        self.left_by_others.iter().any(Option::is_some)
    }

    pub fn release(&mut self) {
        self.left_by_others = [None; SIMDS];
    }
}
