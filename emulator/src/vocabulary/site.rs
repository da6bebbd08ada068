//! Places in the code.

/// Where an instruction is: its offset in words from the start of the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

impl Site {
    pub(crate) const TRAP_ENTRY: Site = Site(0);
    pub(crate) const RESTORE_ENTRY: Site = Site(1);

    /// The index of the instruction's first word.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
