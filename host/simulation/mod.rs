//! The library: a case that a program runs, reads and changes.

mod access;
mod ending;
mod landings;
mod listener;
mod profile;
mod recorder;
mod samples;
mod snapshot;
mod stability;
mod stall;
mod start;
mod stepping;
mod teno_tables;
mod types;

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub(crate) use samples::check_samples;
pub use snapshot::Snapshot;
pub(crate) use start::{check_profile, solver_for};
pub use teno_tables::TenoTables;
pub use types::{Case, Event, Options, Outcome, Progress, Restart, Stop, Until};

use crate::case;
use crate::error::Result;
use crate::output::{self, Identity, Status, Summary};
use crate::ranks::World;
use crate::solver::Solver;
use landings::Landings;
use listener::Listener;
use recorder::Recorder;
use stall::LowestResidual;
use stepping::Goal;

/// A case on a device, somewhere between its start and its end.
///
/// It never prints, handles no signal, and uses the threads of the current `rayon` pool.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use eider::{Case, Event, Options, Outcome, Simulation, Stop, Until};
///
/// # fn main() -> eider::Result<()> {
/// let mut simulation = Simulation::new(Case::load("cases/sod.toml", &[])?, Options::default())?;
/// let outcome = simulation.run(Until::End, |event| match event {
///     Event::Progress(progress) if progress.step > 0 => ControlFlow::Break(()),
///     _ => ControlFlow::Continue(()),
/// })?;
/// assert_eq!(outcome, Outcome::Stopped(Stop::Asked));
/// assert_eq!(simulation.advance(Until::End)?, Outcome::Finished);
/// # Ok(())
/// # }
/// ```
pub struct Simulation {
    case: Rc<case::Case>,
    solver: Box<dyn Solver>,
    options: Options,
    identity: Identity,
    /// The checkpoint that it has gone on from, until the output folder has been taken.
    restart: Option<output::Restart>,
    recorder: Option<Recorder>,
    summary: Summary,
    started: Instant,
    /// The step that it was set up at, and the time since spent in steps, without output.
    first_step: u64,
    stepping: Duration,
    lowest_residual: LowestResidual,
    landings: Landings,
    /// Whether the case is at its end, with nothing left to write.
    is_concluded: bool,
    /// What it had to say while nobody listened.
    untold: Vec<Event>,
}

impl Simulation {
    /// Reads the mesh, and puts the case on a device at its initial state or a checkpoint.
    /// Its notes and warnings come with the first [`run`](Self::run).
    pub fn new(case: Case, options: Options) -> Result<Self> {
        let mut untold = Vec::new();
        let simulation = Self::on_ranks(case, options, &World::alone(), Instant::now(), |event| {
            untold.push(event)
        })?;
        Ok(Self {
            untold,
            ..simulation
        })
    }

    /// The same on several ranks, on which every method is then collective.
    pub(crate) fn on_ranks(
        case: Case,
        options: Options,
        world: &World,
        started: Instant,
        mut on: impl FnMut(Event),
    ) -> Result<Self> {
        let mut tell = |event| {
            on(event);
            ControlFlow::Continue(())
        };
        start::start(
            case.0,
            options,
            world,
            started,
            &mut Listener::new(&mut tell),
        )
    }

    /// Takes steps, and writes the output that falls due. `on` may answer any event with `Break`,
    /// which stops the run as soon as it is between two steps.
    ///
    /// After an error, the simulation and its output hold the last good state.
    pub fn run(
        &mut self,
        until: Until,
        mut on: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Outcome> {
        let (goal, listener) = (
            Goal::new(until, self.solver.clock())?,
            &mut Listener::new(&mut on),
        );
        self.untold.drain(..).for_each(|event| listener.tell(event));
        if self.is_concluded {
            return Ok(Outcome::Finished);
        }
        self.take_folder(listener)?;
        let stepped = self
            .mark_running()
            .and_then(|()| self.step_to(goal, listener));
        match self.solver.world().agree(stepped) {
            Ok(Outcome::Reached) => Ok(Outcome::Reached),
            stepped => self.conclude(stepped, listener),
        }
    }

    /// [`Self::run`] for a program that does not listen. Notes and warnings wait for one that does.
    pub fn advance(&mut self, until: Until) -> Result<Outcome> {
        self.unheard(|simulation, on| simulation.run(until, on))
    }

    /// Completes the output folder as a stop would: with a checkpoint, a snapshot and the summary.
    /// A run that returns anything but [`Outcome::Reached`] has done so itself.
    pub fn save(&mut self) -> Result<()> {
        if !self.solver.clock().is_running() {
            return self.advance(Until::End).map(drop);
        }
        self.unheard(|simulation, on| {
            let listener = &mut Listener::new(on);
            simulation.take_folder(listener)?;
            simulation
                .conclude(Ok(Outcome::Reached), listener)
                .map(drop)
        })
    }

    fn unheard<T>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut dyn FnMut(Event) -> ControlFlow<()>) -> T,
    ) -> T {
        let mut kept = Vec::new();
        let result = work(self, &mut |event| {
            kept.extend((!matches!(event, Event::Progress(_))).then_some(event));
            ControlFlow::Continue(())
        });
        self.untold.extend(kept);
        result
    }

    fn take_folder(&mut self, listener: &mut Listener) -> Result<()> {
        if let (None, Some(path)) = (&self.recorder, &self.options.output) {
            let (identity, to) = (self.identity.clone(), (&**path, self.options.overwrite));
            self.recorder = Some(Recorder::new(
                &self.case,
                identity,
                &*self.solver,
                to,
                self.restart.as_ref(),
                listener,
            )?);
            // It holds the checkpoint open.
            (self.restart, self.summary.status) = (None, Status::Stopped);
        }
        Ok(())
    }

    /// The summary is rewritten only if it says otherwise, as a program may ask for one step at a time.
    fn mark_running(&mut self) -> Result<()> {
        let (Some(recorder), false) = (&mut self.recorder, self.summary.status == Status::Running)
        else {
            return Ok(());
        };
        let (summary, clock) = (&mut self.summary, self.solver.clock());
        (summary.status, summary.steps, summary.time) = (Status::Running, clock.step, clock.time);
        (summary.state_hash, summary.converged, summary.error) = (String::new(), None, None);
        (summary.residual, summary.loads) = Default::default();
        recorder.folder.write_summary(summary)
    }

    /// Where the run is now.
    pub fn progress(&self) -> Progress {
        Progress::of(
            self.solver.clock(),
            self.recorder
                .as_ref()
                .map_or(&[], |recorder| &recorder.loads),
        )
    }

    /// That of the present state.
    pub fn time(&self) -> f64 {
        self.solver.clock().time
    }

    /// How many the mesh has now.
    pub fn cells(&self) -> u64 {
        self.solver.total_cells()
    }

    /// The steps since the start of the case.
    pub fn steps(&self) -> u64 {
        self.solver.clock().step
    }

    /// Whether a steady run has met its tolerance. It is `None` for a run in time.
    pub fn converged(&self) -> Option<bool> {
        let clock = self.solver.clock();
        clock
            .is_steady()
            .then(|| clock.has_converged() && self.summary.status != Status::Failed)
    }

    /// The mean wall time of the steps that it has taken, without output.
    pub fn ms_per_step(&self) -> Option<f64> {
        let steps = self.steps() - self.first_step;
        (steps > 0).then(|| 1e3 * self.stepping.as_secs_f64() / steps as f64)
    }

    /// As in `summary.json`: it is the same for two states only if all their bits are.
    pub fn state_hash(&self) -> Result<String> {
        self.solver.state_hash()
    }
}
