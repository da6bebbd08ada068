//! What a handler owes, and whether it has paid.
//!
//! A check notes everything that is wrong in the run's observation. Only then is the right state
//! put back, so that the run goes on and one fault does not show as many.

mod barrier;
mod causes;
mod checker;
mod debugger;
mod difference;
mod dispatch;
mod hand_over;
mod inputs;
mod interrupt;
mod ledger;
mod owed;
mod record;
mod resume;
mod second_level;
mod shader;
mod shown;

pub(crate) use checker::Checker;
pub(crate) use inputs::Inputs;
pub(crate) use ledger::{Ledger, LedgerBuffers};
pub(crate) use owed::scalar_bits;
