//! The dynamic VGPR blocks that the waves of a SIMD share.

use std::hash::{Hash, Hasher};

use crate::family::Family;
use crate::vocabulary::{MAX_WAVES, Model};

/// All counts here leave out the block that a wave's slot owns.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    simds: usize,
    capacity: u32,
    /// The most that one wave can hold.
    most: u32,
    avoids_deadlock: bool,
    /// What waves outside the case leave to the waves in it, for each SIMD where they hold any.
    left_by_others: [Option<u8>; MAX_WAVES],
    held: [u8; MAX_WAVES],
}

/// Only what can change in a case, and of that only the SIMDs that the chip has.
impl Hash for Pool {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.held, &self.left_by_others[..self.simds]).hash(hasher);
    }
}

impl Pool {
    /// `demands` has the most VGPRs that each wave's shader holds. Deadlock avoidance is a setting
    /// of the chip, which must be off if it would have refused them.
    pub fn new(family: &Family, model: &Model, demands: impl Iterator<Item = u32>) -> Pool {
        let empty = Pool {
            simds: family.files.simds,
            capacity: family.pool_blocks(model),
            most: family.max_blocks().saturating_sub(1),
            avoids_deadlock: true,
            left_by_others: [None; MAX_WAVES],
            held: [0; MAX_WAVES],
        };
        let mut demands = demands.peekable();
        if demands.peek().is_none() && empty.capacity >= empty.most {
            return empty;
        }
        let mut full = empty.clone();
        for (wave, vgprs) in demands.enumerate() {
            full.hold(wave, vgprs / model.block_size.vgprs());
        }
        Pool {
            avoids_deadlock: (0..full.simds).all(|simd| full.lets_one_wave_finish(simd)),
            ..empty
        }
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    fn held_beside(&self, wave: usize) -> impl Iterator<Item = u32> {
        let from_first = &self.held[wave % self.simds..];
        from_first.iter().step_by(self.simds).map(|&it| it.into())
    }

    pub fn free_blocks(&self, wave: usize) -> u32 {
        let room = self.left_by_others[wave % self.simds].map_or(self.capacity, u32::from);
        room.saturating_sub(self.held_beside(wave).sum())
    }

    /// RDNA4 3.3.3.2: enough is held back for one wave of the SIMD to reach the most. The guide does
    /// not say which, so it is the one that is nearest. Waves outside the case may be that one.
    fn lets_one_wave_finish(&self, wave: usize) -> bool {
        let nearest = self.held_beside(wave).max().unwrap_or(0);
        self.left_by_others[wave % self.simds].is_some()
            || nearest + self.free_blocks(wave) >= self.most
    }

    pub fn can_hold(&self, wave: usize, blocks: u32) -> bool {
        let wanted = blocks - 1;
        let held = u32::from(self.held[wave]);
        if wanted <= held {
            return true;
        }
        if wanted > self.most.min(held + self.free_blocks(wave)) {
            return false;
        }
        let mut after = self.clone();
        after.hold(wave, blocks);
        !self.avoids_deadlock || after.lets_one_wave_finish(wave)
    }

    pub fn hold(&mut self, wave: usize, blocks: u32) {
        self.held[wave] = (blocks - 1) as u8;
    }

    pub fn crowd(&mut self, wave: usize, free_blocks: u32) {
        self.left_by_others[wave % self.simds] = Some(free_blocks as u8);
    }

    pub fn is_crowded(&self) -> bool {
        self.left_by_others[..self.simds]
            .iter()
            .any(Option::is_some)
    }

    pub fn release(&mut self) {
        self.left_by_others = [None; MAX_WAVES];
    }
}

#[cfg(test)]
mod tests {
    use cwsr_isa::Target;

    use super::*;
    use crate::family::revisions;
    use crate::vocabulary::BlockSize;

    /// The pool of 32 blocks of 32, in which six waves of one SIMD hold five blocks each.
    fn nearly_full(demands: &[u32]) -> Pool {
        let model = Model {
            block_size: BlockSize::ThirtyTwo,
            ..Model::default()
        };
        let family = revisions(Target::Gfx12).next().unwrap();
        let mut pool = Pool::new(family, &model, demands.iter().copied());
        (0..6).for_each(|number| pool.hold(4 * number, 5));
        pool
    }

    #[test]
    fn the_last_blocks_go_only_to_a_wave_that_can_reach_the_most() {
        let mut pool = nearly_full(&[]);
        assert!(pool.can_hold(24, 5));
        pool.hold(24, 5);
        assert_eq!(pool.free_blocks(28), 4);
        assert!(pool.can_hold(28, 2) && !pool.can_hold(28, 3));
        assert!(pool.can_hold(0, 8) && !pool.can_hold(0, 9));
        assert!(pool.can_hold(1, 8), "another SIMD has its own");
    }

    #[test]
    fn shaders_that_fill_the_pool_show_that_avoidance_is_off() {
        let mut pool = nearly_full(&[5 * 32; 32]);
        pool.hold(24, 5);
        assert!(pool.can_hold(28, 5) && !pool.can_hold(28, 6));
    }
}
