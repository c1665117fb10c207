//! Lets a run stop with a checkpoint at the signals that Python would not tell it of.
//!
//! Python raises Ctrl-C only in its main thread, and leaves a scheduler's signals to end the process at once.
//! Its handlers can be set only from that thread, so these are set beneath it, and only while a run goes on.

use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use libc::{SIG_DFL, SIG_IGN, SIGINT, c_int, sighandler_t};
use pyo3::exceptions::{PyKeyboardInterrupt, PySystemExit};
use pyo3::prelude::*;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The process that the others describe, as a fork copies them and the handlers.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// It changes only under the GIL, and so do the handlers.
static WATCHES: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);
static PYTHONS_HANDLER: AtomicUsize = AtomicUsize::new(0);
/// The signal that would have ended the process, or zero.
static FATAL: AtomicI32 = AtomicI32::new(0);

/// It lasts for one call that takes steps.
pub struct Watch<'py> {
    py: Python<'py>,
    /// Those before it, if it is to raise a further one.
    interrupts: Option<usize>,
}

impl<'py> Watch<'py> {
    pub fn new(py: Python<'py>, raises_ctrl_c: bool, delays_the_end: bool) -> Self {
        if PROCESS.swap(std::process::id(), SeqCst) != std::process::id() {
            WATCHES.store(0, SeqCst);
        }
        if WATCHES.fetch_add(1, SeqCst) == 0 {
            FATAL.store(0, SeqCst);
        }
        let interrupts = raises_ctrl_c.then(|| INTERRUPTS.load(SeqCst));
        if raises_ctrl_c {
            change_handler(SIGINT, |old| {
                let is_pythons = ![SIG_DFL, SIG_IGN, address(on_interrupt)].contains(&old);
                is_pythons.then(|| {
                    PYTHONS_HANDLER.store(old, SeqCst);
                    address(on_interrupt)
                })
            });
        }
        for signal in fatal_signals().filter(|_| delays_the_end) {
            change_handler(signal, |old| (old == SIG_DFL).then_some(address(on_fatal)));
        }
        Self { py, interrupts }
    }

    /// An exception if the run must stop.
    pub fn check(&self) -> PyResult<()> {
        let is_interrupted = self
            .interrupts
            .is_some_and(|before| INTERRUPTS.load(SeqCst) > before);
        match FATAL.load(SeqCst) {
            0 if is_interrupted => Err(PyKeyboardInterrupt::new_err(())),
            0 => Ok(()),
            signal => Err(PySystemExit::new_err(128 + signal)),
        }
    }
}

impl Drop for Watch<'_> {
    /// Once every run has stopped, a signal that was held back takes its course.
    fn drop(&mut self) {
        if WATCHES.fetch_sub(1, SeqCst) == 1 {
            change_handler(SIGINT, |old| {
                (old == address(on_interrupt)).then(|| PYTHONS_HANDLER.load(SeqCst))
            });
            for signal in fatal_signals() {
                change_handler(signal, |old| (old == address(on_fatal)).then_some(SIG_DFL));
            }
        }
        let signal = FATAL.load(SeqCst);
        if signal != 0 {
            while WATCHES.load(SeqCst) > 0 {
                self.py.detach(|| std::thread::sleep(POLL_INTERVAL));
            }
            end_by(signal);
        }
    }
}

fn fatal_signals() -> impl Iterator<Item = c_int> {
    (eider::ENDING_SIGNALS.into_iter()).filter(|&signal| signal != SIGINT)
}

extern "C" fn on_interrupt(signal: c_int) {
    INTERRUPTS.fetch_add(1, SeqCst);
    // SAFETY: it is the handler that Python had set, which takes only the signal.
    let pythons: extern "C" fn(c_int) =
        unsafe { std::mem::transmute(PYTHONS_HANDLER.load(SeqCst)) };
    pythons(signal);
}

extern "C" fn on_fatal(signal: c_int) {
    if PROCESS.load(SeqCst) == std::process::id() {
        FATAL.store(signal, SeqCst);
    } else {
        end_by(signal);
    }
}

fn end_by(signal: c_int) {
    // SAFETY: they take no pointer, and may be called in a handler.
    unsafe {
        libc::signal(signal, SIG_DFL);
        libc::raise(signal);
    }
}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// It keeps the signal's flags and mask, and leaves alone a handler of the kind that takes three arguments.
fn change_handler(signal: c_int, choose: impl FnOnce(sighandler_t) -> Option<sighandler_t>) {
    // SAFETY: zeros are a valid action, and the handlers here do only what a handler may.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        if action.sa_flags & libc::SA_SIGINFO == 0
            && let Some(handler) = choose(action.sa_sigaction)
        {
            action.sa_sigaction = handler;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
