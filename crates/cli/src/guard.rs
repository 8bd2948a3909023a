//! Ending with a message, and with the old outputs intact, whatever stops a job.
//!
//! An allocator or a signal handler can do next to nothing itself. So each only raises an alarm and waits, and a thread
//! that watches for alarms deletes the unfinished outputs, says why, and ends the process.
#![allow(unsafe_code, reason = "allocators and signal handlers have no safe form")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use vqseg_jobs::Context;
use vqseg_jobs::io::memory::Room;

use crate::console::Console;

/// The exit status by which a shell reports a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// The time between two looks for an alarm. A longer one would let the memory run out unseen.
const TICK: Duration = Duration::from_millis(4);
/// The time for which a thread that raised an alarm waits for the watcher.
const PATIENCE: Duration = Duration::from_secs(10);
/// The most bytes that a job can take in a tick. With more room than that, the system is asked less often.
const FASTEST_GROWTH: u64 = 16 << 20;
/// The bytes that are kept back, so that there is memory to clean up with.
const RESERVE: usize = 2 << 20;

static ALLOCATION_FAILED: AtomicBool = AtomicBool::new(false);
static MAPPING_FAILED: AtomicBool = AtomicBool::new(false);

/// Knows each input with the size that it had at the start.
#[derive(Default)]
pub struct Guard(Mutex<Vec<(PathBuf, u64)>>);

impl Guard {
    pub fn start(console: &'static Console, context: &'static Context) -> anyhow::Result<&'static Self> {
        let guard: &Self = Box::leak(Box::default());
        with_signals_caught(|| ctrlc::set_handler(|| context.outputs().abandon(|| std::process::exit(INTERRUPTED))))?;
        std::thread::Builder::new().spawn(|| {
            let reserve = std::hint::black_box(Vec::<u8>::with_capacity(RESERVE));
            wait_for_alarm();
            drop(reserve);
            context.outputs().abandon(|| {
                console.error(&guard.cause());
                std::process::exit(1)
            })
        })?;
        Ok(guard)
    }

    /// Notes the size of each input, which may be mapped into memory.
    pub fn watch<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) {
        let with_size = |path: &PathBuf| (path.clone(), size_of_file(path));
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = inputs.into_iter().map(with_size).collect();
    }

    fn cause(&self) -> String {
        if !MAPPING_FAILED.load(Ordering::Relaxed) {
            return "the memory ran out, and nothing was written; pass --tiled, or work on less at a time".into();
        }
        let inputs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let changed = inputs.iter().find(|(path, size)| size_of_file(path) != *size).or(inputs.first());
        let name = changed.map_or("an input".into(), |(path, _)| path.display().to_string());
        format!("{name}: was cut short or became unreadable while it was in use")
    }
}

fn size_of_file(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

fn wait_for_alarm() {
    // A job this short cannot take much, and asking would show in its time.
    let mut ticks_to_wait = 2;
    while !ALLOCATION_FAILED.load(Ordering::Relaxed) && !MAPPING_FAILED.load(Ordering::Relaxed) {
        if ticks_to_wait == 0 {
            // Past a control group's limit no allocation fails: the process is killed.
            let room = Room::now();
            if room.is_nearly_gone() {
                return;
            }
            ticks_to_wait = room.memory / FASTEST_GROWTH;
        }
        ticks_to_wait = ticks_to_wait.saturating_sub(1);
        std::thread::sleep(TICK);
    }
}

fn raise(alarm: &AtomicBool) {
    alarm.store(true, Ordering::Relaxed);
    std::thread::sleep(PATIENCE);
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        raise(&ALLOCATION_FAILED);
    }
    block
}

// SAFETY: each call goes to the system's allocator with the same arguments, and its result is returned as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `catch`, but leaves ignored what was ignored, as under `nohup`. Also catches reading past a mapped file's end.
#[cfg(unix)]
fn with_signals_caught<T>(catch: impl FnOnce() -> T) -> T {
    extern "C" fn on_bus_error(_: libc::c_int) {
        raise(&MAPPING_FAILED);
        // SAFETY: this is safe in a signal handler. Returning would only repeat the fault.
        unsafe { libc::_exit(1) }
    }
    let is_ignored = |&signal: &libc::c_int| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    };
    let ignored: Vec<_> = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_ignored).collect();
    let result = catch();
    let handlers = ignored.into_iter().map(|signal| (signal, libc::SIG_IGN));
    for (signal, handler) in handlers.chain([(libc::SIGBUS, on_bus_error as *const () as libc::sighandler_t)]) {
        // SAFETY: the one handler only stores a flag, sleeps and exits.
        unsafe { libc::signal(signal, handler) };
    }
    result
}

#[cfg(not(unix))]
fn with_signals_caught<T>(catch: impl FnOnce() -> T) -> T {
    catch()
}
