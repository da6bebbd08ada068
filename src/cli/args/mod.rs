//! The options that several commands have in common. Use them with `#[command(flatten)]`.

mod emulation;
mod input;
mod log;

pub use self::emulation::{
    Allowance, JobArgs, MAX_CASES, ModelArgs, fit_builtin, model_for, one_of,
};
pub use self::input::{DefineArgs, HandlerArgs, InputArgs, KernelArgs, known_array};
pub use self::log::LogArgs;
