//! The signals that end a run early.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use signal_hook::consts::{
    SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
};
use signal_hook::{flag, low_level};

use crate::error::Result;
use crate::output::HURRY;
use crate::ranks::{Reduction, World};

/// What terminals and schedulers send to end a job, or to say that its end is near.
pub const ENDING_SIGNALS: [i32; 8] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
];

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
/// The number of the last signal that asked for a stop, or zero.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on, the signals that ask for a stop are noted instead of ending the process.
pub fn listen() {
    LazyLock::force(&START);
    let was_interrupted = Arc::new(AtomicBool::new(false));
    // In this order, a second interrupt ends the process at once.
    let mut hooks = vec![
        flag::register_conditional_default(SIGINT, was_interrupted.clone()),
        flag::register(SIGINT, was_interrupted),
        // With a handler, a write beyond the limit on file sizes fails as on a full disk.
        flag::register(SIGXFSZ, Arc::default()),
    ];
    // SAFETY: no other thread has started. UCX, which MPI may load, would take SIGHUP for its logs.
    unsafe { std::env::set_var("UCX_DEBUG_SIGNO", "0") };
    for signal in ENDING_SIGNALS {
        if signal == SIGHUP && (IGNORED_HANGUPS.load(Ordering::Relaxed) || is_ignored(SIGHUP)) {
            // SAFETY: ignoring a signal runs no code.
            unsafe { libc::signal(SIGHUP, libc::SIG_IGN) };
            continue;
        }
        hooks.push(flag::register_usize(
            signal,
            SIGNAL.clone(),
            signal as usize,
        ));
        hooks.push(flag::register(signal, HURRY.clone()));
    }
    assert!(
        hooks.iter().all(|hook| hook.is_ok()),
        "these signals can be caught"
    );
}

/// Whether the process began so, as `nohup` has it do to outlive its terminal.
static IGNORED_HANGUPS: AtomicBool = AtomicBool::new(false);

/// For a program to run before any library's constructor. That of UCX, which MPICH links, handles SIGHUP.
pub extern "C" fn note_ignored_hangups() {
    IGNORED_HANGUPS.store(is_ignored(SIGHUP), Ordering::Relaxed);
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: the call only writes the present action, for which zeros are a valid start.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// When the process started, near enough.
pub fn started() -> Instant {
    *START
}

pub fn is_signalled() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// Collective: that which some rank has had.
pub fn signal_name(world: &World) -> Result<&'static str> {
    let signal = world.combine(SIGNAL.load(Ordering::Relaxed) as u64, Reduction::Max)?;
    Ok(low_level::signal_name(signal as i32).unwrap_or("a signal"))
}
