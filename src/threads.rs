//! How many threads there is room for.

/// `wanted`, or fewer under a limit on address space. The allocator reserves 128 MiB of it for each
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
