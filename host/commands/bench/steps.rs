//! The workloads of `eider bench` that are cases.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use serde::Serialize;

use crate::backend::{Device, KernelFigures, Limits, Profile, describe_kernels};
use crate::case::{self, Case, MeshSource};
use crate::commands::note;
use crate::error::{Fault, Result};
use crate::flow::Arrays;
use crate::ranks::PartitionStats;
use crate::simulation::solver_for;
use crate::solver::Solver;
use crate::time::SSPRK3;

const TENO5_2D: &str = include_str!("../../../perf/teno5_2d.toml");
const TENO5_3D: &str = include_str!("../../../perf/teno5_3d.toml");
/// The baselines have no others.
const SECOND_ORDER_VISCOSITY: &str = "scheme.viscous_order=2";
const SINGLE_RATE: &str = "time.multirate=false";
const WAVE: &str = include_str!("../../../cases/linear_wave.toml");

pub struct Workload {
    pub name: &'static str,
    text: &'static str,
    changes: &'static [&'static str],
}

pub const fn workload(
    name: &'static str,
    text: &'static str,
    changes: &'static [&'static str],
) -> Workload {
    Workload {
        name,
        text,
        changes,
    }
}

#[rustfmt::skip]
pub const WORKLOADS: [Workload; 13] = [
    workload("teno5_3d", TENO5_3D, &[SECOND_ORDER_VISCOSITY, SINGLE_RATE]),
    workload("teno5_3d_jittered", TENO5_3D, &[SECOND_ORDER_VISCOSITY, SINGLE_RATE, "mesh.jitter=0.15"]),
    workload("teno5_tets_jittered", TENO5_3D, &[SECOND_ORDER_VISCOSITY, SINGLE_RATE, "mesh.jitter=0.15", "mesh.shape=tet", "mesh.cells=[50, 50, 50]"]),
    workload("teno5_small", TENO5_3D, &[SECOND_ORDER_VISCOSITY, SINGLE_RATE, "mesh.cells=[16, 16, 16]"]),
    workload("blast_3d", include_str!("../../../perf/blast_3d.toml"), &[]),
    workload("teno5_2d", TENO5_2D, &[]),
    workload("muscl_2d", TENO5_2D, &["scheme.reconstruction=muscl", "scheme.limiter=venkatakrishnan"]),
    workload("air_3d", include_str!("../../../perf/air_3d.toml"), &[SINGLE_RATE]),
    workload("flame_3d", include_str!("../../../perf/flame_3d.toml"), &[]),
    workload("mhd_hlld", WAVE, &["mesh.cells=[256, 256, 256]", "time={ steps = 20 }"]),
    workload("mhd_roe", WAVE, &["mesh.cells=[256, 256, 256]", "time={ steps = 20 }", "scheme.flux=roe"]),
    workload("mhd_blocks", WAVE, &["mesh.cells=[256, 256, 256]", "time={ steps = 20 }", "refine={ levels = 0, block = 16 }"]),
    workload("mhd_refined", include_str!("../../../perf/mhd_refined.toml"), &[]),
];

/// The workload whose setup is also timed as a first run.
const FIRST_SET_UP: &str = "teno5_3d";
const WARM_UP_STEPS: u64 = 5;
const TIMED_RUNS: usize = 3;
/// Steps timed kernel by kernel, spread evenly over one more run.
const PROFILED_STEPS: u64 = 5;
/// A sweep goes from 16³ cells to 8 times the workload's own, doubling each side in turn.
const LEAST_SWEPT: f64 = 4096.0;
const MOST_SWEPT_SCALE: f64 = 2.0;

#[derive(Serialize)]
pub struct Figures {
    device: String,
    cells: u64,
    steps: u64,
    stages: usize,
    ms_per_step: f64,
    cells_per_second: f64,
    setup_seconds: f64,
    /// With nothing in the cache of a GPU's driver.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_setup_seconds: Option<f64>,
    device_bytes_per_cell: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    driver_bytes_per_cell: Option<f64>,
    troubled_share: f64,
    state_hash: String,
    #[serde(flatten)]
    partition_stats: Option<PartitionStats>,
    /// On the first rank, with nothing overlapped.
    kernel_ms_per_step: BTreeMap<&'static str, f64>,
    kernels: BTreeMap<&'static str, KernelFigures>,
    limits: Limits,
}

/// One size of a sweep.
#[derive(Serialize)]
pub struct Throughput {
    cells: u64,
    ms_per_step: f64,
    cells_per_second: f64,
}

impl Workload {
    pub fn case(&self, overrides: &[String]) -> Result<Rc<Case>> {
        let changes = self
            .changes
            .iter()
            .map(ToString::to_string)
            .chain(overrides.iter().cloned());
        case::parse(
            self.text,
            self.name,
            Path::new(""),
            &changes.collect::<Vec<_>>(),
        )
        .map(Rc::new)
    }

    pub fn measure(
        &self,
        overrides: &[String],
        device: &Device,
        limits: Limits,
    ) -> Result<Figures> {
        let first_setup = || -> Result<_> {
            let start = Instant::now();
            let _solver = set_up(&self.case(overrides)?, device)?;
            Ok(start.elapsed().as_secs_f64())
        };
        let is_timed_new = device.is_gpu() && self.name == FIRST_SET_UP;
        let first_setup_seconds = is_timed_new
            .then(|| device.as_if_new(first_setup))
            .transpose()?;
        let (start, case) = (Instant::now(), self.case(overrides)?);
        let mut solver = set_up(&case, device)?;
        let (setup_seconds, world) = (start.elapsed().as_secs_f64(), device.world());
        let Throughput {
            cells,
            ms_per_step,
            cells_per_second,
        } = time(&mut *solver)?;
        let (steps, troubled_share, state_hash) = (
            solver.clock().step,
            solver.counts()?.troubled_share,
            solver.state_hash()?,
        );
        let kernels = profile(&mut *solver, steps)?.figures(limits);
        Ok(Figures {
            device: device.name(),
            cells,
            steps,
            stages: if case
                .mhd
                .is_some_and(|plasma| !plasma.reconstruction.has_three_stages())
            {
                2
            } else {
                SSPRK3.stages().len()
            },
            ms_per_step,
            cells_per_second,
            setup_seconds,
            first_setup_seconds,
            device_bytes_per_cell: world.sum(device.bytes() as u64)? as f64 / cells as f64,
            driver_bytes_per_cell: device
                .driver_bytes()
                .map(|bytes| (bytes * world.size()) as f64 / cells as f64),
            troubled_share,
            state_hash,
            partition_stats: (world.size() > 1).then(|| solver.partition_stats().clone()),
            kernel_ms_per_step: kernels
                .iter()
                .map(|(&name, figures)| (name, figures.ms))
                .collect(),
            kernels,
            limits,
        })
    }

    /// It ends early at a size that does not fit.
    pub fn sweep(&self, overrides: &[String], device: &Device) -> Result<Vec<Throughput>> {
        let (case, mut rows) = (self.case(overrides)?, Vec::new());
        let MeshSource::Box(lattice) = &case.mesh.source else {
            return Ok(vec![time(&mut *set_up(&case, device)?)?]);
        };
        let scaled = |scale: f64| {
            lattice
                .cells
                .iter()
                .map(|&count| (scale * count as f64).round())
                .collect::<Vec<_>>()
        };
        let least = (LEAST_SWEPT / scaled(1.0).iter().product::<f64>())
            .powf(1.0 / lattice.cells.len() as f64);
        let smaller = std::iter::successors(Some(MOST_SWEPT_SCALE), |scale| Some(scale / 2.0))
            .take_while(|&scale| scale > 1.2 * least);
        for scale in smaller.chain([least]).collect::<Vec<_>>().into_iter().rev() {
            let case =
                self.case(&[overrides, &[format!("mesh.cells={:?}", scaled(scale))]].concat())?;
            match device.world().agree(set_up(&case, device)) {
                Ok(mut solver) => rows.push(time(&mut *solver)?),
                Err(error) if error.fault == Fault::Input && !rows.is_empty() => {
                    note(format!("the sweep ends: {}", error.message()));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(rows)
    }
}

pub fn set_up(case: &Rc<Case>, device: &Device) -> Result<Box<dyn Solver>> {
    solver_for(case, device, Arrays::fastest(device), None)
}

fn time(solver: &mut dyn Solver) -> Result<Throughput> {
    solver.advance(WARM_UP_STEPS)?;
    let mut seconds = [0.0; TIMED_RUNS];
    for run in &mut seconds {
        solver.reset()?;
        // Reading the clock waits for the initial state.
        solver.timekeeper().clock.read_all()?;
        let start = Instant::now();
        solver.finish()?;
        *run = start.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    let (cells, per_step) = (
        (solver.counts()?.mean_cells)
            .map_or(solver.partition_stats().total_cells, |cells| cells as u64),
        seconds[TIMED_RUNS / 2] / solver.clock().step.max(1) as f64,
    );
    Ok(Throughput {
        cells,
        ms_per_step: 1e3 * per_step,
        cells_per_second: cells as f64 / per_step,
    })
}

fn profile(solver: &mut dyn Solver, steps: u64) -> Result<Profile> {
    let (samples, mut profile) = (steps.min(PROFILED_STEPS), Profile::default());
    solver.reset()?;
    for sample in 0..samples {
        let step = (2 * sample + 1) * steps / (2 * samples);
        solver.advance(step.saturating_sub(solver.clock().step))?;
        profile.add(solver.profile()?);
    }
    Ok(profile)
}

impl Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            device,
            cells,
            ms_per_step,
            cells_per_second,
            setup_seconds,
            ..
        } = self;
        let (kilobytes, troubled) = (
            self.device_bytes_per_cell / 1e3,
            100.0 * self.troubled_share,
        );
        writeln!(
            formatter,
            "{ms_per_step:.3} ms a step on {device}, or {cells_per_second:.3e} cells a second"
        )?;
        write!(
            formatter,
            "  {cells} cells, {kilobytes:.2} KB each, {troubled:.1}% troubled, set up in {setup_seconds:.1} s"
        )?;
        if let Some(seconds) = self.first_setup_seconds {
            write!(formatter, ", or {seconds:.1} s on a first run")?;
        }
        if let Some(partition_stats) = &self.partition_stats {
            write!(
                formatter,
                "{}",
                format!("\n{partition_stats}").replace('\n', "\n  ")
            )?;
        }
        write!(
            formatter,
            "{}",
            describe_kernels(&self.kernels, self.limits)
        )
    }
}

impl Display for Throughput {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{:12} cells {:10.3} ms a step {:10.3e} cells a second",
            self.cells, self.ms_per_step, self.cells_per_second
        )
    }
}
