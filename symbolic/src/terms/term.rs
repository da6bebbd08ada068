//! The name of a term.

/// A 64-bit value as a function of the inputs. It has meaning only in the [`Terms`](crate::Terms) that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(super) u32);

impl Term {
    /// The constant 0. Its [`id`](Self::id) is 0.
    pub const ZERO: Term = Term(0);

    /// How many inputs there are.
    pub const INPUTS: u32 = 1 << 31;

    /// A 32-bit input, which takes no memory. Consecutive inputs have consecutive ids.
    ///
    /// # Panics
    ///
    /// If `number` is not below [`INPUTS`](Self::INPUTS).
    pub fn input(number: u32) -> Term {
        assert!(number < Self::INPUTS, "there is no input {number}");
        Term(Self::INPUTS + number)
    }

    /// A number for the term, to keep beside a value.
    #[inline]
    pub fn id(self) -> u32 {
        self.0
    }

    /// The term with an [`id`](Self::id).
    #[inline]
    pub fn from_id(id: u32) -> Term {
        Term(id)
    }

    #[inline]
    pub(crate) fn input_number(self) -> Option<u32> {
        self.0.checked_sub(Self::INPUTS)
    }
}
