//! `eider check`: everything that a run would do before its first step, and a report on it.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use super::forecast::Forecast;
use super::{Hardware, Overrides, print, print_json};
use crate::backend::{Device, describe_bytes};
use crate::chemistry::{self, Mechanism, Summary};
use crate::error::{Error, Result};
use crate::flow;
use crate::mesh::{self, Report};
use crate::mhd;
use crate::ranks::World;
use crate::simulation::{check_profile, check_samples};
use crate::solver::Solver;
use crate::tables::{LoweredRegion, TableCounts};

/// How many regions of lowered cells the text names.
const REGIONS_SHOWN: usize = 6;

#[derive(clap::Args)]
pub struct Options {
    /// A case (.toml), a mechanism (.yaml) or a mesh, which may be OpenFOAM's folder
    file: PathBuf,
    /// Write the report as JSON
    #[arg(long)]
    json: bool,
    /// Predict a case's device memory from a sample of its cells, without setting it up
    #[arg(long)]
    memory: bool,
    /// The phase of a mechanism [default: its first]
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Serialize)]
struct CaseReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    refined_cells: Option<u64>,
    #[serde(flatten)]
    mesh: Report,
    dt: f64,
    /// The Courant number of `dt`.
    cfl: f64,
    /// Those of the smallest cells in one step.
    substeps: u64,
    /// How many times less work that is than a single rate.
    multirate_gain: f64,
    limiting_cell: u64,
    limiting_position: Vec<f64>,
    #[serde(skip)]
    limiting_place: String,
    device_bytes: usize,
    tables: usize,
    cells_sharing_tables: usize,
    lowered_cells: usize,
    lowered_regions: Vec<LoweredRegion>,
    #[serde(flatten)]
    forecast: Option<Forecast>,
}

#[derive(Serialize)]
struct MemoryReport {
    cells: u64,
    device_bytes: usize,
}

pub fn check(options: &Options) -> Result<()> {
    let is_mechanism = chemistry::is_mechanism(&options.file);
    if options.phase.is_some() && !is_mechanism {
        return Err(Error::input("only a mechanism has phases")
            .at("--phase")
            .help("name a .yaml file"));
    }
    if options
        .file
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    {
        if options.memory {
            return show(&predict_memory(options)?, options.json);
        }
        return show(&check_case(options)?, options.json);
    }
    if options.memory {
        return Err(Error::input("only a case needs device memory")
            .at("--memory")
            .help("name a .toml file"));
    }
    if let Some(argument) = options.overrides.set.first() {
        return Err(Error::input("only a case has keys to set")
            .at(format!("--set {argument}"))
            .help("name a .toml file"));
    }
    if is_mechanism {
        let mechanism = Mechanism::load(&options.file, options.phase.as_deref())?;
        return show(&Summary::new(&mechanism)?, options.json);
    }
    let mesh = mesh::read(&options.file)?;
    show(&Report::new(&mesh), options.json)?;
    if options.json {
        Ok(())
    } else {
        print(format!("\n{}", mesh::boundary_entries(&mesh)))
    }
}

fn show(report: &(impl Display + Serialize), as_json: bool) -> Result<()> {
    if as_json {
        print_json(report)
    } else {
        print(report)
    }
}

fn predict_memory(options: &Options) -> Result<MemoryReport> {
    let case = super::load_case(&options.file, &options.overrides)?;
    if case.mhd.is_some() {
        let (cells, device_bytes) = mhd::PlasmaSolver::predict(&case)?;
        return Ok(MemoryReport {
            cells,
            device_bytes,
        });
    }
    let mesh = mesh::load(&case.mesh, case.has_curved_boundaries())?;
    case.check_dimension(mesh.dimension)?;
    let device_bytes = flow::predicted_bytes(&case, &mesh, &Device::cpu(&World::alone()))?;
    Ok(MemoryReport {
        cells: mesh.total_cells,
        device_bytes,
    })
}

impl Display for MemoryReport {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let size = describe_bytes(self.device_bytes as f64);
        write!(
            formatter,
            "device memory: about {size} for {} cells",
            self.cells
        )
    }
}

fn check_case(options: &Options) -> Result<CaseReport> {
    let case = super::load_case(&options.file, &options.overrides)?;
    let world = World::alone();
    options.hardware.start_threads(&world)?;
    let (device, _) = Device::open(options.hardware.device, &world)?;
    let (mut lowered_regions, mut multirate) = (Vec::new(), None);
    let forecast;
    let mut refined = None;
    let (mesh, clock, counts, device_bytes, (stable_dt, cell)) = if case.mhd.is_some() {
        let mut solver = mhd::PlasmaSolver::new(&case, &device)?;
        check_samples(&case, &solver)?;
        let (stable_dt, cell) = solver.stable_step()?;
        refined = case.refine.as_ref().map(|_| solver.mesh());
        forecast = Forecast::new(&case, &mut solver, &device)?;
        (
            Rc::new(mesh::load(&case.mesh, false)?),
            *solver.clock(),
            TableCounts::default(),
            device.bytes(),
            (stable_dt, cell),
        )
    } else {
        let mut solver =
            flow::FlowSolver::new(&case, &device, flow::Arrays::fastest(&device), None)?;
        check_samples(&case, &solver)?;
        forecast = Forecast::new(&case, &mut solver, &device)?;
        (lowered_regions, multirate) = (solver.lowered_regions(), solver.counts()?.multirate);
        (
            solver.mesh(),
            *solver.clock(),
            solver.table_counts(),
            device.bytes(),
            solver.stable_step()?,
        )
    };
    check_profile(&case, &mesh, device.world())?
        .into_iter()
        .for_each(super::warn);
    let dt = clock.step_size(stable_dt);
    let (report, refined_cells) = (
        Report::new(&mesh),
        refined.as_ref().map(|mesh| mesh.total_cells),
    );
    let mesh = refined.unwrap_or(mesh);
    Ok(CaseReport {
        mesh: report,
        refined_cells,
        dt,
        cfl: dt / stable_dt,
        substeps: multirate.map_or(1, |counts| counts.substeps),
        multirate_gain: multirate.map_or(1.0, |counts| counts.gain),
        limiting_cell: mesh.global_ids[cell],
        limiting_position: mesh.centroids[cell][..mesh.dimension].to_vec(),
        limiting_place: mesh.describe_cell(cell),
        device_bytes,
        tables: counts.tables,
        cells_sharing_tables: counts.cells_sharing,
        lowered_cells: counts.cells_lowered,
        lowered_regions,
        forecast,
    })
}

impl Display for CaseReport {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}", self.mesh)?;
        if let Some(cells) = self.refined_cells {
            writeln!(formatter, "refined: {cells} cells at the start")?;
        }
        writeln!(
            formatter,
            "time step: {:.4e} (cfl {:.3}), limited by {}",
            self.dt, self.cfl, self.limiting_place
        )?;
        if self.substeps > 1 {
            writeln!(
                formatter,
                "multirate: the smallest cells take {} steps in each, for {:.1} times less work",
                self.substeps, self.multirate_gain
            )?;
        }
        if self.tables > 0 {
            let (tables, sharing, lowered) =
                (self.tables, self.cells_sharing_tables, self.lowered_cells);
            writeln!(
                formatter,
                "tables: {tables}; {sharing} cells share one, and {lowered} use a lower degree"
            )?;
        }
        for region in self.lowered_regions.iter().take(REGIONS_SHOWN) {
            writeln!(formatter, "  {region}")?;
        }
        if self.lowered_regions.len() > REGIONS_SHOWN {
            let count = self.lowered_regions.len();
            writeln!(formatter, "  `--json` lists all {count} regions")?;
        }
        write!(
            formatter,
            "device memory: {:.1} MB",
            self.device_bytes as f64 / 1e6
        )?;
        self.forecast
            .iter()
            .try_for_each(|forecast| write!(formatter, "\n{forecast}"))
    }
}
