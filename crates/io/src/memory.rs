//! Refusing a job that cannot fit, before anything is allocated.

use sysinfo::System;

use crate::Cause;

/// Jobs below this size are not worth asking the system about.
const SMALL: u64 = 64 << 20;

/// Checks that `needed` more bytes are to be had. `advice` ends the message if not.
pub fn ensure(needed: u64, advice: &'static str) -> Result<(), Cause> {
    let available = if needed < SMALL { u64::MAX } else { available() };
    if needed <= available { Ok(()) } else { Err(Cause::Memory { needed, available, advice }) }
}

fn available() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let free = system.available_memory() + system.free_swap();
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    #[cfg(unix)]
    // Merging reserves about a third more address space than it touches.
    let free =
        rustix::process::getrlimit(rustix::process::Resource::As).current.map_or(free, |limit| free.min(limit / 3 * 2));
    free.min(in_container)
}

/// The product of some sizes, or `u64::MAX` if that overflows.
pub fn product(sizes: &[usize]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size as u64))
}
