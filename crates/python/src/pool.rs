//! Running work without the interpreter lock, on threads that survive a fork, and interruptibly.

use std::cell::Cell;
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::CString;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyMemoryError, PyUserWarning};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use vq_core::Observer;
use vqseg_io::Notice;
use vqseg_io::memory::Room;
use vqseg_jobs::Reporter;

use crate::error::{Result, invalid, with_remedy};

/// The time within which Ctrl-C is noticed.
const TICK: Duration = Duration::from_millis(50);
/// The package's public functions call the native ones directly, so the user's line is one frame further up.
const FRAMES_TO_USER: i32 = 2;

thread_local! {
    static LIMIT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// OpenMP's limit on threads, which is read at import as its own libraries read it. A Dask cluster later sets it to 1 in the process that starts it.
pub static OPENMP_LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| count_in("OMP_NUM_THREADS"));

fn count_in(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.split(',').next()?.trim().parse().ok().filter(|&count| count > 0)
}

/// Limits the threads that work for the calling thread, and returns the limit before.
#[pyfunction]
pub fn limit_threads(limit: Option<usize>) -> Option<usize> {
    LIMIT.replace(limit)
}

/// This process's pool of as many threads as are allowed. A forked child has none of its parent's threads, so it
/// makes its own.
fn pool(_holding_the_lock: Python) -> Result<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());
    static USUAL: LazyLock<usize> = LazyLock::new(|| {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        count_in("RAYON_NUM_THREADS").unwrap_or_else(|| OPENMP_LIMIT.unwrap_or(usize::MAX).min(cores()))
    });
    let threads = LIMIT.get().unwrap_or(usize::MAX).clamp(1, *USUAL);
    match POOLS.lock().unwrap_or_else(PoisonError::into_inner).entry((std::process::id(), threads)) {
        Entry::Occupied(held) => Ok(held.get()),
        Entry::Vacant(place) => {
            Ok(place.insert(Box::leak(ThreadPoolBuilder::new().num_threads(threads).build().map_err(invalid)?.into())))
        }
    }
}

/// The thread that called from Python. It alone runs Python code for the work, so that warnings name the user's line,
/// and a Dask scheduler that was chosen there is the one in use.
pub struct Caller {
    errands: mpsc::Sender<Errand>,
    stop: AtomicBool,
}

/// `None` says that the work has ended.
type Errand = Option<Box<dyn FnOnce(Python) -> PyResult<()> + Send>>;

impl Caller {
    /// Has the caller run `errand`, and waits for it. An exception ends the work, and is raised from it.
    pub fn call<T: Send + 'static>(&self, errand: impl FnOnce(Python) -> PyResult<T> + Send + 'static) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let _ = self.errands.send(Some(Box::new(move |py| errand(py).map(|result| drop(sender.send(result))))));
        loop {
            match receiver.recv_timeout(Duration::from_millis(1)) {
                Ok(result) => return Ok(result),
                // The errand may hand work to the pool, and this may be its only thread.
                Err(mpsc::RecvTimeoutError::Timeout) => _ = rayon::yield_now(),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(invalid("interrupted")),
            }
        }
    }
}

impl Reporter for Caller {
    fn progress(&self, _: f64) -> ControlFlow<()> {
        if self.stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn notice(&self, notice: &Notice) {
        let text = CString::new(with_remedy(notice.text.clone(), notice.remedy)).unwrap_or_default();
        let _ = self.call(move |py| PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, FRAMES_TO_USER));
    }
}

/// Runs `work` on the pool, while this thread runs its errands and watches for Ctrl-C and for the end of memory.
pub fn run<T: Send>(py: Python, work: impl FnOnce(Observer, &Caller) -> Result<T> + Send) -> Result<T> {
    /// Says that the work has ended, even by a panic, which the scope then passes on.
    struct Ending<'a>(&'a Caller);
    impl Drop for Ending<'_> {
        fn drop(&mut self) {
            let _ = self.0.errands.send(None);
        }
    }

    let pool = pool(py)?;
    let (errands, inbox) = mpsc::channel();
    let caller = Caller { errands, stop: AtomicBool::new(false) };
    let mut result = None;
    py.detach(|| {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _ending = Ending(&caller);
                result = Some(work(&|done| caller.progress(done), &caller));
            });
            // With the inbox gone, the errands that are left fail at once.
            serve(inbox).inspect_err(|_| caller.stop.store(true, Ordering::Relaxed))
        })
    })?;
    result.unwrap_or_else(|| Err(invalid("the work failed")))
}

fn serve(inbox: mpsc::Receiver<Errand>) -> PyResult<()> {
    loop {
        match inbox.recv_timeout(TICK) {
            Ok(Some(errand)) => Python::attach(errand)?,
            Err(mpsc::RecvTimeoutError::Timeout) if Room::now().is_nearly_gone() => {
                return Err(PyMemoryError::new_err("the memory ran out"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
            Ok(None) | Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
