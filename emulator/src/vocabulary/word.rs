//! Values that know which of their bits are undefined.

use std::fmt;

/// The content of a register or memory word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word {
    /// The defined bits. Undefined ones are zero here.
    pub value: u32,
    /// The bits that nothing has given a value.
    pub undefined: u32,
}

impl Word {
    /// The value, if every bit is defined.
    pub fn get(self) -> Option<u32> {
        (self.undefined == 0).then_some(self.value)
    }
}

/// Hexadecimal, with `?` for each digit that has an undefined bit.
impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.undefined == u32::MAX {
            return formatter.write_str("undefined");
        }
        formatter.write_str("0x")?;
        for shift in (0..32).step_by(4).rev() {
            match self.undefined >> shift & 0xF {
                0 => write!(formatter, "{:x}", self.value >> shift & 0xF)?,
                _ => formatter.write_str("?")?,
            }
        }
        Ok(())
    }
}
