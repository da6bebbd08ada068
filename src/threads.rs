//! How many threads there is room for, and work on two of them.

use std::sync::{Barrier, Mutex};
use std::thread;

/// Does `other` on a second thread meanwhile, if there is room for one, and else afterwards.
pub fn beside<A, B: Send>(own: impl FnOnce() -> A, other: impl Fn() -> B + Sync) -> (A, B) {
    // A new thread can wait milliseconds for its parent's core. One that wakes is given an idle one.
    let started = Barrier::new(2);
    let work = || {
        started.wait();
        other()
    };
    thread::scope(|scope| {
        let start = || thread::Builder::new().spawn_scoped(scope, work).ok();
        let second = (affordable(2) > 1).then(start).flatten();
        if second.is_some() {
            started.wait();
        }
        let first = own();
        match second.map(|it| it.join()) {
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            Some(Ok(second)) => (first, second),
            None => (first, other()),
        }
    })
}

/// Works on two items at a time, and gives the results in their order.
pub fn map_in_pairs<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    if items.len() < 2 {
        return items.into_iter().map(work).collect();
    }
    let pending = Mutex::new(items.into_iter().enumerate());
    let next = || pending.lock().expect("no holder panics").next();
    let share = || Vec::from_iter(std::iter::from_fn(next).map(|(at, item)| (at, work(item))));
    let (mut done, more) = beside(share, share);
    done.extend(more);
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}

/// `wanted`, or fewer under a limit on address space. glibc reserves 128 MiB of it for each
/// new thread, and the program aborts when an allocation then fails.
pub fn affordable(wanted: usize) -> usize {
    const BYTES_PER_THREAD: u64 = 256 << 20;
    let most = address_space_bytes().map_or(u64::MAX, |limit| limit / BYTES_PER_THREAD);
    most.clamp(1, wanted.max(1) as u64) as usize
}

#[cfg(target_os = "linux")]
fn address_space_bytes() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space_bytes() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_when_the_threads_take_turns() {
        let both = Barrier::new(affordable(2));
        let doubled = map_in_pairs((0..10).collect(), |number| {
            both.wait();
            2 * number
        });
        assert_eq!(doubled, [0, 2, 4, 6, 8, 10, 12, 14, 16, 18]);
    }
}
