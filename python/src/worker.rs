//! A thread that owns a value and works on it, while Python's waits with the GIL released.
//!
//! So any Python thread may use the value, a GPU's context stays on one thread, and signals are seen
//! at once. Each has a pool of its own, as a shared one would have no threads after a fork.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use eider::Event;
use pyo3::prelude::*;

use crate::{RunError, raised};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// Work that Ctrl-C has left running may take any time to end.
const LONGEST_DROP: Duration = Duration::from_secs(1);
/// That of a process's first thread, on which the command runs.
const STACK_BYTES: usize = 8 << 20;

type Job<S> = Box<dyn FnOnce(&mut Option<S>) + Send>;
/// Passes an event on, and says whether to stop.
pub type Listener<'a> = &'a mut dyn FnMut(Event) -> ControlFlow<()>;

enum Message<T> {
    Event(Event),
    Done(eider::Result<T>),
}

/// The value goes when this does.
pub struct Worker<S> {
    jobs: Sender<Job<S>>,
    process: u32,
}

impl<S> Drop for Worker<S> {
    /// It waits, or a fork could copy a lock that the thread holds as the value goes.
    fn drop(&mut self) {
        let (sender, ended) = mpsc::channel::<()>();
        // A forked child has no such thread.
        if self.process == std::process::id() {
            let job = move |value: &mut Option<S>| drop((value.take(), sender));
            self.jobs.send(Box::new(job)).ok();
            ended.recv_timeout(LONGEST_DROP).ok();
        }
    }
}

impl<S: 'static> Worker<S> {
    /// With no count, it has a thread for each core.
    pub fn new(threads: Option<usize>) -> PyResult<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|error| RunError::new_err(format!("error: cannot start threads: {error}")))?;
        let (jobs, waiting) = mpsc::channel::<Job<S>>();
        pool.spawn(move || {
            let mut value = None;
            // After a panic the value is not to be trusted, so the work ends.
            let work = || waiting.into_iter().for_each(|job| job(&mut value));
            catch_unwind(AssertUnwindSafe(work)).ok();
        });
        Ok(Self {
            jobs,
            process: std::process::id(),
        })
    }

    /// Waits for some work, and gives its events to `on`.
    ///
    /// An exception, such as that of Ctrl-C, asks the work to stop and is raised once it has. A second
    /// is raised at once, and so is the first if the work `is_deaf`.
    pub fn call<T: Send + 'static>(
        &self,
        py: Python,
        is_deaf: bool,
        mut on: impl FnMut(Event) -> PyResult<()>,
        work: impl FnOnce(&mut Option<S>, Listener) -> eider::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let ((sender, mut messages), must_stop) =
            (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let is_asked = must_stop.clone();
        let job = move |value: &mut Option<S>| {
            let result = work(value, &mut |event| {
                sender.send(Message::Event(event)).ok();
                match is_asked.load(Ordering::Relaxed) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            });
            sender.send(Message::Done(result)).ok();
        };
        self.jobs.send(Box::new(job)).ok();
        let mut exception = None;
        loop {
            let message;
            (message, messages) =
                py.detach(move || (messages.recv_timeout(SIGNAL_INTERVAL), messages));
            let heard = match message {
                Ok(Message::Done(result)) => return exception.map_or(result.map_err(raised), Err),
                Ok(Message::Event(event)) if exception.is_none() => on(event),
                Ok(Message::Event(_)) | Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(RunError::new_err(
                        "error: Eider has failed through a fault of its own\n  help: report it, with the message on standard error",
                    ));
                }
            };
            if let Err(raised) = heard.and_then(|()| py.check_signals()) {
                if is_deaf || must_stop.swap(true, Ordering::Relaxed) {
                    return Err(raised);
                }
                exception = Some(raised);
            }
        }
    }

    /// The same for work that says nothing, on a value that is there.
    pub fn with<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut S) -> eider::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let work = |value: &mut Option<S>, _: Listener| value.as_mut().map(work).transpose();
        self.call(py, true, |_| Ok(()), work)?.ok_or_else(closed)
    }
}

pub fn closed() -> PyErr {
    crate::CaseError::new_err("error: the simulation is closed\n  help: make a new one")
}
