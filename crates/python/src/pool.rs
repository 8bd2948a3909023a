//! Running work without the interpreter lock, on threads that survive a fork, and interruptibly.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use vq_core::Observer;

use crate::error::{Result, invalid};

/// This process's pool. A forked child has none of its parent's threads, so it makes its own.
fn pool(_holding_the_lock: Python) -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match *slot {
        Some((owner, pool)) if owner == std::process::id() => pool,
        _ => Box::leak(ThreadPoolBuilder::new().build().map_err(invalid)?.into()),
    };
    *slot = Some((std::process::id(), pool));
    Ok(pool)
}

/// Runs `work` on the pool while this thread watches for signals. The observer tells it of Ctrl-C.
pub fn run<T: Send>(py: Python, work: impl FnOnce(Observer) -> Result<T> + Send) -> Result<T> {
    let (pool, stop) = (pool(py)?, AtomicBool::new(false));
    let observer = |_| if stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let observer = &observer;
            scope.spawn(move |_| drop(sender.send(work(observer))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result,
                    // The scope then passes the panic on.
                    Err(mpsc::RecvTimeoutError::Disconnected) => return Err(invalid("the work failed")),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                    }
                }
            }
        })
    })
}
