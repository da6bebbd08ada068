//! Runs handlers, alone or against older code, and follows a series through its steps.

mod baseline;
mod change;
pub mod diff;
mod edits;
mod explorer;
mod handlers;
mod old;
mod runner;
mod series;
mod switches;
mod trial;
mod turning;
mod unchecked;
mod version;

pub use self::baseline::Baseline;
pub use self::change::{Change, Comparison, Hex};
pub use self::edits::{Edits, Row};
pub use self::explorer::{Progress, Settings, blame_option};
pub use self::handlers::{Handlers, copy_of, display_name, is_stale_header};
pub use self::old::Old;
pub use self::runner::{Purpose, Runner, Task, Watcher};
pub use self::series::{Series, Step, Walk};
pub use self::switches::{Dependence, Switch, Switches};
pub use self::trial::{Age, Decoded, Found, Trial};
pub use self::unchecked::Unchecked;
pub use self::version::Version;
