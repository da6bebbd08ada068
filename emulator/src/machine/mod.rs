//! A case in motion: the hardware, the stand-in shader, the driver's events and the checks,
//! advanced together by [`Machine::step`].

mod events;
mod handler;
mod launch;
mod progress;
mod schedule;
mod shader;
mod shader_barriers;
mod state;

pub(crate) use schedule::{Follower, Hostile, Scheduler};
pub(crate) use state::{Machine, OpenLoop};
