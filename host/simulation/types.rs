//! What a program gives a simulation, and what it hears back.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use eider_core::clock::Clock;

use crate::backend::DeviceChoice;
use crate::case;
use crate::error::Result;

/// A case file, read and checked.
#[derive(Clone, Debug)]
pub struct Case(pub(crate) Rc<case::Case>);

impl Case {
    /// Reads a case file. Each override is as for `--set`, such as `"time.steps=10"`.
    pub fn load(path: impl AsRef<Path>, overrides: &[&str]) -> Result<Self> {
        case::load(path.as_ref(), &owned(overrides)).map(|case| Self(case.into()))
    }

    /// The same from a file's text, whose paths start from the working folder.
    pub fn parse(text: &str, overrides: &[&str]) -> Result<Self> {
        case::parse(text, "case", Path::new(""), &owned(overrides)).map(|case| Self(case.into()))
    }

    /// The stem of its file.
    pub fn name(&self) -> &str {
        &self.0.name
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

/// Where a simulation runs and writes. By default it takes a GPU if there is one, and writes nothing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// As `--device`.
    pub device: DeviceChoice,
    /// The output folder, which is taken when the first steps are asked for.
    pub output: Option<PathBuf>,
    /// Whether an earlier run's files in it are deleted, and not moved aside.
    pub overwrite: bool,
    /// Where to go on from, in place of the case's initial state.
    pub restart: Option<Restart>,
}

/// A checkpoint to go on from.
#[derive(Clone, Debug)]
pub enum Restart {
    /// The latest in the output folder, or else the initial state.
    Latest,
    /// This file.
    File(PathBuf),
}

/// How far to run. The case's own `end`, `steps` and `tolerance` always hold too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// The end of the case.
    End,
    /// This many steps more. The bits are those of a run that does not pause.
    Steps(u64),
    /// This time. The last step is shortened to land on it.
    /// One within round-off of the present time, or of the end, is taken for that.
    Time(f64),
}

/// Why a run has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The case is at its end, and any output is complete.
    Finished,
    /// It has gone as far as it was asked, and may go on.
    Reached,
    /// It has stopped early, with a checkpoint if it has an output folder. It may go on.
    Stopped(Stop),
}

/// What has stopped a run early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program, in answer to an [`Event`].
    Asked,
    /// The case's `wall_limit`.
    WallLimit,
}

/// What a simulation tells its program.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// It comes before the first step, and then at least five times a second if steps are that short.
    Progress(Progress),
    /// Something for a log, such as the device that was taken.
    Note(String),
    /// A reason to doubt the case or its result.
    Warning(String),
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps since the start of the case.
    pub step: u64,
    /// It stands still in a steady run.
    pub time: f64,
    /// The size of the last step.
    pub dt: f64,
    /// That of a steady run.
    pub residual: Option<f64>,
    /// The coefficients of lift, drag and moment on the first of `output.forces`, in the last row of the history.
    pub loads: Option<[f64; 3]>,
    /// The share of the case's `end` or `steps` that is done.
    pub share_done: f64,
}

impl Progress {
    pub(super) fn of(clock: &Clock, loads: &[(String, f64)]) -> Self {
        Self {
            loads: loads
                .first_chunk()
                .map(|first| first.each_ref().map(|(_, value)| *value)),
            step: clock.step,
            time: clock.time,
            dt: clock.dt,
            residual: clock.is_steady().then_some(clock.residual),
            share_done: (clock.time / clock.end).max(clock.step as f64 / clock.last_step as f64),
        }
    }
}
