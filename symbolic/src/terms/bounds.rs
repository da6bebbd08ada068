//! What is known of a value whatever the inputs are: some of its bits, and its range.

use crate::operation::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    /// The bits that are always 1.
    pub ones: u64,
    /// The bits that are not known.
    pub varying: u64,
    pub least: u64,
    pub most: u64,
}

impl Bounds {
    pub fn exactly(value: u64) -> Bounds {
        Bounds::of_bits(value, 0)
    }

    pub fn of_bits(ones: u64, varying: u64) -> Bounds {
        let ones = ones & !varying;
        Bounds {
            ones,
            varying,
            least: ones,
            most: ones | varying,
        }
    }

    /// Adds the knowledge that the value lies in a range, which fixes the bits that its ends share.
    pub fn within(self, least: u64, most: u64) -> Bounds {
        let (least, most) = (least.max(self.least), most.min(self.most));
        let open = low_bits(64 - (least ^ most).leading_zeros());
        Bounds {
            ones: self.ones | least & !open,
            varying: self.varying & open,
            least,
            most,
        }
    }

    /// The bits that can be 1.
    pub fn possible(self) -> u64 {
        self.ones | self.varying
    }

    /// The known bits of `self + other + carry`. A carry is known where the least and the greatest
    /// operands agree on it.
    pub fn sum(self, other: Bounds, carry: u64) -> Bounds {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let most = self
            .possible()
            .wrapping_add(other.possible())
            .wrapping_add(carry);
        Bounds::of_bits(least, self.varying | other.varying | least ^ most)
    }

    pub fn inverted(self) -> Bounds {
        Bounds::of_bits(!self.ones, self.varying)
    }

    pub fn product(self, other: Bounds) -> Bounds {
        let zeros = self.possible().trailing_zeros() + other.possible().trailing_zeros();
        let bits = Bounds::of_bits(0, !low_bits(zeros));
        match self.most.checked_mul(other.most) {
            Some(most) => bits.within(self.least * other.least, most),
            None => bits,
        }
    }
}
