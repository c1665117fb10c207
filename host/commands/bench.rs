//! `eider bench`: times the workloads in `perf/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use super::{Hardware, Overrides, bench_chemistry, note, print, print_json};
use crate::backend::Device;
use crate::case::{self, suggestion};
use crate::error::{Error, Result};
use crate::flow::{Division, Solver};
use crate::ranks::World;

const TENO5_2D: &str = include_str!("../../perf/teno5_2d.toml");
const TENO5_3D: &str = include_str!("../../perf/teno5_3d.toml");

/// Each workload's name, its case, and the keys that it changes.
const WORKLOADS: [(&str, &str, &[&str]); 9] = [
    ("teno5_3d", TENO5_3D, &[]),
    ("teno5_3d_jittered", TENO5_3D, &["mesh.jitter=0.15"]),
    (
        "teno5_tets_jittered",
        TENO5_3D,
        &[
            "mesh.jitter=0.15",
            "mesh.shape=tet",
            "mesh.cells=[50, 50, 50]",
        ],
    ),
    ("teno5_small", TENO5_3D, &["mesh.cells=[16, 16, 16]"]),
    ("blast_3d", include_str!("../../perf/blast_3d.toml"), &[]),
    ("teno5_2d", TENO5_2D, &[]),
    (
        "muscl_2d",
        TENO5_2D,
        &[
            "scheme.reconstruction=muscl",
            "scheme.limiter=venkatakrishnan",
        ],
    ),
    ("air_3d", include_str!("../../perf/air_3d.toml"), &[]),
    ("flame_3d", include_str!("../../perf/flame_3d.toml"), &[]),
];

const WARM_UP_STEPS: u64 = 5;
const TIMED_RUNS: usize = 3;
/// Steps timed kernel by kernel, spread evenly over one more run.
const PROFILED_STEPS: u64 = 5;

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run [default: all]
    names: Vec<String>,
    /// Write the results as JSON
    #[arg(long)]
    json: bool,
    /// A folder with Cantera's h2o2.yaml and gri30.yaml, for the chemistry workloads
    #[arg(long, value_name = "DIR")]
    mechanisms: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Serialize)]
struct Figures {
    device: String,
    cells: u64,
    steps: u64,
    ms_per_step: f64,
    setup_seconds: f64,
    device_bytes_per_cell: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    driver_bytes_per_cell: Option<f64>,
    troubled_share: f64,
    state_hash: String,
    #[serde(flatten)]
    division: Option<Division>,
    /// On the first rank, with nothing overlapped.
    kernel_ms_per_step: BTreeMap<&'static str, f64>,
}

pub fn bench(options: &Options, world: &World) -> Result<()> {
    let chemistry = bench_chemistry::WORKLOADS.map(|workload| workload.name);
    let known = [&WORKLOADS.map(|(name, ..)| name)[..], &chemistry].concat();
    if let Some(name) = options
        .names
        .iter()
        .find(|name| !known.contains(&name.as_str()))
    {
        return Err(Error::input(format!("there is no workload \"{name}\""))
            .at("eider bench")
            .help(suggestion(name, &known)));
    }
    let is_wanted =
        |name| options.names.is_empty() || options.names.iter().any(|wanted| wanted == name);
    let mut reacting = Vec::new();
    for workload in bench_chemistry::WORKLOADS
        .into_iter()
        .filter(|workload| is_wanted(workload.name))
    {
        let (name, remedy) = (workload.name, workload.remedy());
        match workload.mechanism(options.mechanisms.as_deref())? {
            Some(mechanism) => reacting.push((workload, mechanism)),
            None if options.names.is_empty() => note(format!("skipped {name}: {remedy}")),
            None => {
                return Err(Error::input(format!("{name} has no mechanism"))
                    .at("eider bench")
                    .help(remedy));
            }
        }
    }
    let (device, mut results) = (options.hardware.open(world)?, BTreeMap::new());
    for (name, text, changes) in WORKLOADS {
        if !is_wanted(name) {
            continue;
        }
        note(format!("running {name}"));
        let overrides: Vec<_> = changes
            .iter()
            .map(ToString::to_string)
            .chain(options.overrides.set.clone())
            .collect();
        let figures = measure(name, text, &overrides, &device)?;
        if !options.json {
            print(describe(name, &figures))?;
        }
        results.insert(name, serde_json::json!(figures));
    }
    for (workload, mechanism) in reacting {
        note(format!("running {}", workload.name));
        let figures = world.agree(workload.measure(&mechanism, &device))?;
        if !options.json {
            print(format!("{}: {figures}", workload.name))?;
        }
        results.insert(workload.name, serde_json::json!(figures));
    }
    if options.json {
        print_json(&results)
    } else {
        Ok(())
    }
}

fn measure(name: &str, text: &str, overrides: &[String], device: &Device) -> Result<Figures> {
    let start = Instant::now();
    let case = case::parse(text, name, Path::new(""), overrides)?;
    let mut solver = Solver::new(&case, device)?;
    let mesh = solver.mesh();
    let setup_seconds = start.elapsed().as_secs_f64();

    solver.advance(WARM_UP_STEPS)?;
    let mut seconds = [0.0; TIMED_RUNS];
    for run in &mut seconds {
        solver.reset()?;
        let start = Instant::now();
        solver.finish()?;
        *run = start.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    let steps = solver.clock().step;
    Ok(Figures {
        device: device.name(),
        cells: mesh.total_cells,
        steps,
        ms_per_step: 1e3 * seconds[TIMED_RUNS / 2] / steps.max(1) as f64,
        setup_seconds,
        device_bytes_per_cell: device.world().sum(device.bytes() as u64)? as f64
            / mesh.total_cells as f64,
        driver_bytes_per_cell: device
            .driver_bytes()
            .map(|bytes| bytes as f64 / mesh.owned as f64),
        troubled_share: solver.troubled_share()?,
        state_hash: solver.state_hash()?,
        division: (device.world().size() > 1).then(|| solver.division.clone()),
        kernel_ms_per_step: profile(&mut solver, steps)?,
    })
}

fn profile(solver: &mut Solver, steps: u64) -> Result<BTreeMap<&'static str, f64>> {
    let (samples, mut times) = (steps.min(PROFILED_STEPS), BTreeMap::new());
    solver.reset()?;
    for sample in 0..samples {
        let step = (2 * sample + 1) * steps / (2 * samples);
        solver.advance(step.saturating_sub(solver.clock().step))?;
        for (kernel, time) in solver.profile()? {
            *times.entry(kernel).or_default() += 1e3 * time.as_secs_f64() / samples as f64;
        }
    }
    Ok(times)
}

fn describe(name: &str, figures: &Figures) -> String {
    let Figures {
        device,
        cells,
        ms_per_step,
        setup_seconds,
        ..
    } = figures;
    let mut text = format!(
        "{name}: {ms_per_step:.3} ms a step on {device}\n  {cells} cells, {:.2} KB each, {:.1}% troubled, set up in {setup_seconds:.1} s",
        figures.device_bytes_per_cell / 1e3,
        100.0 * figures.troubled_share,
    );
    if let Some(division) = &figures.division {
        text += &format!("\n{division}").replace('\n', "\n  ");
    }
    for (kernel, time) in &figures.kernel_ms_per_step {
        text += &format!("\n  {kernel:28} {time:9.3} ms");
    }
    text
}
