//! Ends a process whose GPU would wait for ever on a lost peer.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::error::Result;

const INTERVAL: Duration = Duration::from_millis(200);

/// It has a thread of its own, as any call to the driver may block behind the kernel that waits.
pub struct Watchdog {
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Watchdog {
    /// Calls `poll` until this is dropped. If it fails the process exits, and its launcher ends the
    /// other ranks. A step is then half done on the GPUs, so there is nothing to save.
    pub fn start(poll: impl Fn() -> Result<()> + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        let watch = move || {
            while receiver.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = poll() {
                    let _ = writeln!(std::io::stderr(), "{error}");
                    // The driver's own clean-up at a usual exit would wait for that kernel too.
                    signal_hook::low_level::exit(1);
                }
            }
        };
        Self {
            running: Some((sender, thread::spawn(watch))),
        }
    }

    /// Returns once there will be no more polls.
    pub fn stop(&mut self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.stop();
    }
}
