//! The workloads of `eider bench` that time an answer: a steady run, from a uniform start.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Instant;

use serde::Serialize;

use super::steps::{Workload, set_up, workload};
use crate::backend::{Device, KernelFigures, Limits, Profile, describe_kernels};
use crate::error::{Error, Result};
use crate::monitors::COEFFICIENTS;
use crate::solver::{Solver, observe};

pub const WORKLOADS: [Workload; 2] = [
    workload(
        "flat_plate",
        include_str!("../../../cases/flat_plate.toml"),
        &[],
    ),
    workload(
        "wing",
        include_str!("../../../cases/wing.toml"),
        &["mesh.cells=[224, 64, 72]"],
    ),
];

/// Runs are repeated, for their median, until there are this many or they have taken this long.
const MOST_RUNS: usize = 3;
const ENOUGH_SECONDS: f64 = 10.0;

/// This workload also has its answer once the drag has stayed within a share for so many steps.
const BY_DRAG: &str = "wing";
const STEADY_SHARE: f64 = 1e-3;
const STEADY_STEPS: usize = 10;

#[derive(Serialize)]
pub struct Answer {
    device: String,
    cells: u64,
    steps: u64,
    /// Without setup.
    seconds: f64,
    setup_seconds: f64,
    residual: f64,
    lift: f64,
    drag: f64,
    device_bytes_per_cell: f64,
    state_hash: String,
    /// For one Jacobian and one iteration of GMRES.
    kernels: BTreeMap<&'static str, KernelFigures>,
    limits: Limits,
}

pub fn measure(
    workload: &Workload,
    overrides: &[String],
    device: &Device,
    limits: Limits,
) -> Result<Answer> {
    let (start, case, world) = (Instant::now(), workload.case(overrides)?, device.world());
    let mut solver = set_up(&case, device)?;
    let (setup_seconds, mut seconds, mut profile) = (
        start.elapsed().as_secs_f64(),
        Vec::new(),
        Profile::default(),
    );
    profile.add(solver.profile()?);
    let mut has_steady_drag = false;
    while seconds.len() < MOST_RUNS && !world.any(seconds.iter().sum::<f64>() > ENOUGH_SECONDS)? {
        solver.reset()?;
        let start = Instant::now();
        if workload.name == BY_DRAG {
            has_steady_drag = steady_the_drag(&mut *solver)?;
        } else {
            solver.finish()?;
        }
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    solver.judge_convergence()?;
    let (clock, [lift, drag, _], cells) = (
        *solver.clock(),
        loads(&*solver)?,
        solver.partition_stats().total_cells,
    );
    if !clock.has_converged() && !has_steady_drag {
        return Err(Error::run(format!(
            "{} has no answer: its residual is {:.2e} after {} steps",
            workload.name, clock.residual, clock.step
        ))
        .help("raise time.steps or time.tolerance with --set")
        .known_to_all());
    }
    Ok(Answer {
        device: device.name(),
        cells,
        steps: clock.step,
        seconds: seconds[seconds.len() / 2],
        setup_seconds,
        residual: clock.residual,
        lift,
        drag,
        device_bytes_per_cell: world.sum(device.bytes() as u64)? as f64 / cells as f64,
        state_hash: solver.state_hash()?,
        kernels: profile.figures(limits),
        limits,
    })
}

fn loads(solver: &dyn Solver) -> Result<[f64; 3]> {
    let columns = observe(solver)?;
    Ok(COEFFICIENTS.map(|suffix| {
        let mut found = columns
            .iter()
            .filter(|(name, _)| name.rsplit('_').next() == Some(suffix));
        found.next().map_or(f64::NAN, |&(_, value)| value)
    }))
}

/// Says whether it became steady before the run ended.
fn steady_the_drag(solver: &mut dyn Solver) -> Result<bool> {
    let mut drags = Vec::new();
    while solver.clock().is_running() {
        solver.advance(1)?;
        solver.check_for_failure()?;
        drags.push(loads(solver)?[1]);
        if let Some(last) = drags.last_chunk::<{ STEADY_STEPS + 1 }>() {
            let least = last.iter().copied().fold(f64::INFINITY, f64::min);
            if last
                .iter()
                .all(|drag| drag - least <= STEADY_SHARE * least.abs())
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

impl Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            device,
            cells,
            steps,
            seconds,
            setup_seconds,
            lift,
            drag,
            ..
        } = self;
        writeln!(
            formatter,
            "{seconds:.2} s for {steps} steps on {device}: lift {lift:.5}, drag {drag:.6}"
        )?;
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
