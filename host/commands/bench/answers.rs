//! The workloads of `eider bench` that time an answer.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Instant;

use serde::Serialize;

use super::steps::{Workload, set_up, workload};
use super::taylor_green::Peaks;
use crate::backend::{Device, KernelFigures, Limits, Profile, describe_kernels};
use crate::error::{Error, Result};
use crate::monitors::COEFFICIENTS;
use crate::solver::{Solver, observe};

/// A case, and what runs it until it has its answer.
pub struct Question {
    pub workload: Workload,
    solve: fn(&mut dyn Solver) -> Result<Found>,
}

pub const QUESTIONS: [Question; 4] = [
    Question {
        workload: workload(
            "taylor_green",
            include_str!("../../../cases/taylor_green.toml"),
            &[
                "mesh.cells=[80, 80, 80]",
                "time.end=10",
                // Central fluxes at low Mach numbers are stable on cubes up to nearly 3.
                "time.cfl=2.7",
                "scheme={ reconstruction = 'muscl', flux = 'hybrid' }",
            ],
        ),
        solve: |solver| Peaks::find(solver).map(Found::Peaks),
    },
    Question {
        workload: workload(
            "taylor_green_untuned",
            include_str!("../../../cases/taylor_green.toml"),
            &["mesh.cells=[68, 68, 68]", "time.end=10"],
        ),
        solve: |solver| Peaks::find(solver).map(Found::Peaks),
    },
    Question {
        workload: workload(
            "flat_plate",
            include_str!("../../../cases/flat_plate.toml"),
            &[],
        ),
        solve: converge,
    },
    Question {
        workload: workload(
            "wing",
            include_str!("../../../cases/wing.toml"),
            &["mesh.cells=[224, 64, 72]"],
        ),
        solve: steady_the_drag,
    },
];

/// Runs are repeated, for their median, until there are this many or they have taken this long.
const MOST_RUNS: usize = 3;
const ENOUGH_SECONDS: f64 = 10.0;

/// The drag is steady once it has stayed within a share for so many steps.
const STEADY_SHARE: f64 = 1e-3;
const STEADY_STEPS: usize = 10;

#[derive(Serialize)]
#[serde(untagged)]
enum Found {
    Peaks(Peaks),
    Loads { residual: f64, lift: f64, drag: f64 },
}

#[derive(Serialize)]
pub struct Answer {
    device: String,
    cells: u64,
    steps: u64,
    /// Without setup.
    seconds: f64,
    setup_seconds: f64,
    #[serde(flatten)]
    found: Found,
    device_bytes_per_cell: f64,
    state_hash: String,
    /// For one explicit step, or for one Jacobian and one iteration of GMRES.
    kernels: BTreeMap<&'static str, KernelFigures>,
    limits: Limits,
}

impl Question {
    pub fn measure(&self, overrides: &[String], device: &Device, limits: Limits) -> Result<Answer> {
        let (start, case, world) = (
            Instant::now(),
            self.workload.case(overrides)?,
            device.world(),
        );
        let mut solver = set_up(&case, device)?;
        let (setup_seconds, mut seconds, mut profile) = (
            start.elapsed().as_secs_f64(),
            Vec::new(),
            Profile::default(),
        );
        profile.add(solver.profile()?);
        let found = loop {
            solver.reset()?;
            let start = Instant::now();
            let found = (self.solve)(&mut *solver)?;
            seconds.push(start.elapsed().as_secs_f64());
            if seconds.len() == MOST_RUNS
                || world.any(seconds.iter().sum::<f64>() > ENOUGH_SECONDS)?
            {
                break found;
            }
        };
        seconds.sort_by(f64::total_cmp);
        let cells = solver.partition_stats().total_cells;
        Ok(Answer {
            device: device.name(),
            cells,
            steps: solver.clock().step,
            seconds: seconds[seconds.len() / 2],
            setup_seconds,
            found,
            device_bytes_per_cell: world.sum(device.bytes() as u64)? as f64 / cells as f64,
            state_hash: solver.state_hash()?,
            kernels: profile.figures(limits),
            limits,
        })
    }
}

fn coefficients(solver: &dyn Solver) -> Result<[f64; 3]> {
    let columns = observe(solver)?;
    Ok(COEFFICIENTS.map(|suffix| {
        let mut found = columns
            .iter()
            .filter(|(name, _)| name.rsplit('_').next() == Some(suffix));
        found.next().map_or(f64::NAN, |&(_, value)| value)
    }))
}

fn loads(solver: &mut dyn Solver) -> Result<Found> {
    solver.judge_convergence()?;
    let [lift, drag, _] = coefficients(solver)?;
    Ok(Found::Loads {
        residual: solver.clock().residual,
        lift,
        drag,
    })
}

fn converge(solver: &mut dyn Solver) -> Result<Found> {
    solver.finish()?;
    let (found, clock) = (loads(solver)?, solver.clock());
    if clock.has_converged() {
        return Ok(found);
    }
    Err(Error::run(format!(
        "the workload has no answer: its residual is {:.2e} after {} steps",
        clock.residual, clock.step
    ))
    .help("raise time.steps or time.tolerance with --set")
    .known_to_all())
}

fn steady_the_drag(solver: &mut dyn Solver) -> Result<Found> {
    let mut drags = Vec::new();
    while solver.clock().is_running() {
        solver.advance(1)?;
        solver.check_for_failure()?;
        drags.push(coefficients(solver)?[1]);
        if let Some(last) = drags.last_chunk::<{ STEADY_STEPS + 1 }>() {
            let least = last.iter().copied().fold(f64::INFINITY, f64::min);
            if last
                .iter()
                .all(|drag| drag - least <= STEADY_SHARE * least.abs())
            {
                return loads(solver);
            }
        }
    }
    converge(solver)
}

impl Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            device,
            cells,
            steps,
            seconds,
            setup_seconds,
            ..
        } = self;
        write!(formatter, "{seconds:.2} s for {steps} steps on {device}: ")?;
        match &self.found {
            Found::Peaks(peaks) => writeln!(formatter, "{peaks}")?,
            Found::Loads { lift, drag, .. } => {
                writeln!(formatter, "lift {lift:.5}, drag {drag:.6}")?
            }
        }
        write!(
            formatter,
            "  {cells} cells, {:.2} KB each, set up in {setup_seconds:.1} s",
            self.device_bytes_per_cell / 1e3
        )?;
        write!(
            formatter,
            "{}",
            describe_kernels(&self.kernels, self.limits)
        )
    }
}
