//! Sets a case up, from its initial state or from a checkpoint. All here is collective.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::landings::Landings;
use super::listener::Listener;
use super::stall::LowestResidual;
use super::{Options, Simulation};
use crate::backend::{self, Device};
use crate::case::{Case, Origin};
use crate::error::{Error, Result};
use crate::flow::{Arrays, FlowSolver};
use crate::mesh::Mesh;
use crate::mhd::PlasmaSolver;
use crate::output::{Identity, Restart, Summary};
use crate::ranks::{Reduction, World};
use crate::remap::{Report, remap};
use crate::solver::Solver;

/// The solver that a case asks for, at its initial state. A flow's mesh may be at hand.
pub fn solver_for(
    case: &Rc<Case>,
    device: &Device,
    arrays: Arrays,
    mesh: Option<Mesh>,
) -> Result<Box<dyn Solver>> {
    Ok(match case.mhd {
        Some(_) => Box::new(PlasmaSolver::new(case, device)?),
        None => Box::new(FlowSolver::new(case, device, arrays, mesh)?),
    })
}

/// Refuses a profile that misses the mesh, and gives a warning if it covers only a sliver.
pub fn check_profile(case: &Case, mesh: &Mesh, world: &World) -> Result<Option<String>> {
    let Some(profile) = &case.profile else {
        return Ok(None);
    };
    let widen = |[lower, upper]: [f64; 2], [from, to]: [f64; 2]| [lower.min(from), upper.max(to)];
    let own = mesh
        .nodes
        .iter()
        .map(|node| [node[0]; 2])
        .fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    let whole = world.gather(own)?.into_iter().fold(own, widen);
    profile.check(whole)
}

/// `started` is when the wall limit began to count.
pub fn start(
    case: Rc<Case>,
    mut options: Options,
    world: &World,
    started: Instant,
    listener: &mut Listener,
) -> Result<Simulation> {
    case.warnings()
        .into_iter()
        .for_each(|text| listener.warn(text));
    let load = || {
        case.mhd
            .is_none()
            .then(|| FlowSolver::load_mesh(&case, world, 1))
            .transpose()
    };
    let mesh = backend::while_gpu_wakes(options.device, world, load)?;
    let (device, description) = Device::open(options.device, world)?;
    listener.note(description);
    let restart = find_restart(&mut options, world, listener)?;
    let mut solver = solver_for(&case, &device, Arrays::fastest(&device), mesh)?;
    if let Some(restart) = &restart {
        let taken = solver.take_blocks(&restart.blocks()?);
        taken.map_err(|error| error.at(restart.path().display()))?;
    }
    let mesh = solver.mesh();
    check_profile(&case, &mesh, world)?
        .into_iter()
        .for_each(|text| listener.warn(text));
    if world.size() > 1 {
        listener.note(solver.partition_stats().to_string());
    }
    let (identity, mut was_done) = (Identity::new(&case, &mesh, world)?, false);
    if let Some(restart) = &restart {
        resume(&mut *solver, restart, &identity, listener)?;
        if let Some(path) = options
            .output
            .as_ref()
            .filter(|_| !solver.clock().is_running())
        {
            was_done = restart.is_end_of(path, &case)?;
        }
    }
    if let (Some(origin), None) = (&case.origin, &restart) {
        take_over(&mut *solver, (&case, origin), listener)?;
    }
    if restart.is_none() {
        (solver.first_warnings()?.into_iter()).for_each(|text| listener.warn(text));
    }
    let counts = solver.counts()?;
    let (cells, lowered) = (mesh.total_cells, counts.lowered_cells);
    if was_done {
        listener.note("the run was already done, so its folder is left as it is");
    } else if lowered > 0 {
        listener.note(format!(
            "{lowered} of {cells} cells use a lower degree, because their stencils allow no higher"
        ));
    }
    let summary = Summary {
        cells,
        device: device.name(),
        ranks: world.size(),
        peak_device_bytes: world.combine(device.peak_bytes() as u64, Reduction::Max)?,
        setup_seconds: started.elapsed().as_secs_f64(),
        lowered_cells: lowered,
        substeps: counts.multirate.map(|counts| counts.substeps),
        ..Summary::default()
    };
    Ok(Simulation {
        first_step: solver.clock().step,
        lowest_residual: LowestResidual::new(solver.clock()),
        landings: Landings::new(&case),
        case,
        solver,
        options,
        identity,
        restart,
        recorder: None,
        summary,
        started,
        stepping: Duration::ZERO,
        is_concluded: was_done,
        untold: Vec::new(),
    })
}

fn find_restart(
    options: &mut Options,
    world: &World,
    listener: &mut Listener,
) -> Result<Option<Restart>> {
    let path = match (&options.restart, &options.output) {
        (None, _) => return Ok(None),
        (Some(super::Restart::File(file)), output) => {
            return Restart::from_file(world, file, output.as_deref()).map(Some);
        }
        (Some(super::Restart::Latest), Some(path)) => path,
        (Some(super::Restart::Latest), None) => {
            return Err(
                Error::input("there is no output folder to find the latest checkpoint in")
                    .help("give `output` too, or name a file"),
            );
        }
    };
    let restart = Restart::latest(world, path, |path: &Path, reason| {
        listener.warn(format!("passing over {}: {reason}", path.display()));
        // The fault may be the disk's, and pass.
        options.overwrite = false;
    })?;
    if restart.is_none() {
        listener.note(format!(
            "{} has no checkpoint to go on from, so the run starts from the beginning",
            path.display()
        ));
    }
    Ok(restart)
}

fn take_over(
    solver: &mut dyn Solver,
    (case, origin): (&Case, &Origin),
    listener: &mut Listener,
) -> Result<()> {
    let (mut solution, mesh, world) = (solver.solution()?, solver.mesh(), solver.world());
    let volumes = solver.read_out()?.volumes;
    let Report {
        step,
        time,
        uncovered,
    } = remap((case, origin), (&mesh, &volumes), &mut solution, &world)?;
    solver.take_over(&solution)?;
    listener.note(format!(
        "starting from {}, as it was at step {step} and t = {time:?}",
        origin.path.display()
    ));
    if uncovered > 0 {
        listener.warn(format!(
            "{uncovered} of {} cells lie beyond that run's mesh, and have the state of [initial]",
            mesh.total_cells
        ));
    }
    Ok(())
}

fn resume(
    solver: &mut dyn Solver,
    restart: &Restart,
    identity: &Identity,
    listener: &mut Listener,
) -> Result<()> {
    let mut solution = solver.solution()?;
    restart.fill(identity, &mut solution)?;
    solver.resume(&solution)?;
    solver.judge_convergence()?;
    let clock = solver.clock();
    listener.note(format!(
        "restarting from {}, at step {} and t = {:?}",
        restart.path().display(),
        clock.step,
        clock.time
    ));
    if clock.step > clock.last_step || clock.time > clock.end {
        listener.warn("that is past the case's `end` or `steps`, which count from the start");
    }
    Ok(())
}
