//! Linear forms over the integers, with no wrapping. Whatever would overflow gives `None`.

/// A longer form is given up, or a long sum would cost the square of its length.
const MAX_SUMMANDS: usize = 24;

/// An integer that depends on the inputs, by its place in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Unknown(pub u32);

/// A constant plus multiples of unknowns, which are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub constant: i128,
    pub summands: Vec<(Unknown, i128)>,
}

impl Form {
    pub fn constant(constant: i128) -> Form {
        Form {
            constant,
            summands: Vec::new(),
        }
    }

    pub fn unknown(unknown: Unknown) -> Form {
        Form {
            constant: 0,
            summands: vec![(unknown, 1)],
        }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i128, other: &Form) -> Option<Form> {
        self.constant = self
            .constant
            .checked_add(other.constant.checked_mul(factor)?)?;
        for &(unknown, multiple) in &other.summands {
            let added = multiple.checked_mul(factor)?;
            match self
                .summands
                .binary_search_by_key(&unknown, |summand| summand.0)
            {
                Ok(at) => self.summands[at].1 = self.summands[at].1.checked_add(added)?,
                Err(at) => self.summands.insert(at, (unknown, added)),
            }
        }
        self.summands.retain(|summand| summand.1 != 0);
        (self.summands.len() <= MAX_SUMMANDS).then_some(self)
    }

    /// A quotient and a remainder such that `self` is `quotient * 2^shift + remainder`.
    pub fn split(&self, shift: u32) -> (Form, Form) {
        let below = (1 << shift) - 1;
        let mut quotient = Form::constant(self.constant >> shift);
        let mut remainder = Form::constant(self.constant & below);
        for &(unknown, multiple) in &self.summands {
            match multiple & below {
                0 => quotient.summands.push((unknown, multiple >> shift)),
                _ => remainder.summands.push((unknown, multiple)),
            }
        }
        (quotient, remainder)
    }

    pub fn wrapped(&self) -> Wrapped {
        let summands = self
            .summands
            .iter()
            .map(|&(unknown, multiple)| (unknown, multiple as u64));
        Wrapped {
            constant: self.constant as u64,
            summands: summands.filter(|summand| summand.1 != 0).collect(),
        }
    }
}

/// A form modulo 2^64. Terms that have the same one are equal.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Wrapped {
    pub constant: u64,
    pub summands: Box<[(Unknown, u64)]>,
}

/// The integers from `least` to `most`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub fn new(least: impl Into<i128>, most: impl Into<i128>) -> Range {
        Range {
            least: least.into(),
            most: most.into(),
        }
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: i128, other: Range) -> Option<Range> {
        let (one, another) = (
            other.least.checked_mul(factor)?,
            other.most.checked_mul(factor)?,
        );
        Some(Range {
            least: self.least.checked_add(one.min(another))?,
            most: self.most.checked_add(one.max(another))?,
        })
    }

    pub fn intersection(self, other: Range) -> Range {
        Range::new(self.least.max(other.least), self.most.min(other.most))
    }

    pub fn shifted_right(self, shift: u32) -> Range {
        Range::new(self.least >> shift, self.most >> shift)
    }

    pub fn single(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    /// The first bit from which on every bit is a copy of the sign.
    pub fn sign_bit(self) -> u32 {
        let width = |end: i128| 128 - (end ^ end >> 127).leading_zeros();
        width(self.least).max(width(self.most))
    }
}
