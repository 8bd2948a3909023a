//! How much memory is left, so that a job that cannot fit ends with a message.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Cause, Remedy};

/// Jobs that need fewer bytes than this are not checked. A lower limit asks the system more often, and a higher one
/// lets more jobs run out of memory without a message.
const SMALL: u64 = 64 << 20;

/// Checks that `needed` more bytes are to be had.
pub fn ensure(needed: u64, remedy: Option<Remedy>) -> Result<(), Cause> {
    if needed < SMALL {
        return Ok(());
    }
    let Room { memory, addresses } = Room::now();
    // Merging reserves about a third more address space than it touches.
    let available = memory.min(addresses / 4 * 3);
    if needed <= available { Ok(()) } else { Err(Cause::Memory { needed, available, remedy }) }
}

/// How many more bytes this process can have. `u64::MAX` stands for no known limit.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    /// The memory left on the machine, or in the process's control group. Beyond it, the system kills the process.
    pub memory: u64,
    /// The address space left under the process's limit. Beyond it, allocations fail.
    pub addresses: u64,
}

impl Room {
    /// Whether a job should end now, while it can still do so with a message. Other systems than Linux swap instead of
    /// killing, and may report no free memory while they have some.
    pub fn is_nearly_gone(self) -> bool {
        cfg!(target_os = "linux") && self.memory < SMALL / 2
    }

    /// Asks the system how much room there is now.
    pub fn now() -> Self {
        let (Ok(mut system), Ok(id)) = (System::new(), sysinfo::get_current_pid()) else {
            return Self { memory: u64::MAX, addresses: u64::MAX };
        };
        system.refresh_memory();
        let what = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, what);
        let process = system.process(id);
        let group = process.and_then(|process| process.cgroup_limits());
        let in_group = group.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        #[cfg(unix)]
        let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
        #[cfg(not(unix))]
        let limit = None::<u64>;
        Self {
            memory: in_group.min(system.available_memory() + system.free_swap()),
            addresses: limit
                .map_or(u64::MAX, |limit| limit.saturating_sub(process.map_or(0, |process| process.virtual_memory()))),
        }
    }
}

/// The product of some sizes, or `u64::MAX` if that overflows.
pub fn product(sizes: &[usize]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size as u64))
}
