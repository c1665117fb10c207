//! A whole run of HPCG, and its rating.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;

use super::counts::{self, ByKernel};
use super::level::Level;
use super::problem::{LEVELS, MOST_ITERATIONS};
use super::validity::{self, Reproducibility, Spectral, Symmetry};
use super::{Format, Ordering, Problem, Settings};
use crate::backend::{Device, KernelFigures, Limits, Profile};
use crate::error::Result;
use crate::ranks::Reduction;

pub const REFERENCE_ITERATIONS: usize = 50;
/// So that reproducibility has something to compare.
const LEAST_SETS: usize = 2;
/// The reference raises a smaller size, and refuses a grid of points or of ranks that is more slender.
pub const LEAST_SIZE: usize = 16;
const MOST_ASPECT_RATIO: usize = 8;
pub const OFFICIAL_SECONDS: f64 = 1800.0;
const OFFICIAL_MEMORY_SHARE: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Plan {
    pub ordering: Ordering,
    /// With it, a set has this many, and is not compared with the reference.
    pub iterations: Option<usize>,
    /// The timed sets go on for at least this long.
    pub seconds: f64,
}

/// The names are keys of `eider hpcg --json`.
#[derive(Serialize)]
pub struct Rating {
    pub device: String,
    pub size: [usize; 3],
    pub ranks: [usize; 3],
    pub exchange: &'static str,
    pub format: Format,
    pub ordering: Ordering,
    pub colors: usize,
    pub rows: f64,
    pub nonzeros: f64,
    /// With extra iterations and setup charged.
    pub gflops: f64,
    pub raw_gflops: f64,
    pub iterations: usize,
    pub sets: usize,
    pub seconds: f64,
    pub setup_seconds: f64,
    pub ms_per_iteration: f64,
    pub device_bytes: usize,
    /// That of the natural order after 50 iterations.
    pub reference_residual: Option<f64>,
    pub converged: bool,
    pub spectral: Spectral,
    pub symmetry: Symmetry,
    pub reproducibility: Reproducibility,
    /// Whether every test passed.
    pub valid: bool,
    /// Whether the rating may be compared with published ones.
    pub conforms: bool,
    /// Why it may not, and then why it is not official.
    pub departures: Vec<String>,
    pub limits: Limits,
    /// In one iteration on the first rank, launched one by one.
    pub kernels: BTreeMap<&'static str, KernelFigures>,
    pub residuals: Vec<f64>,
    #[serde(skip)]
    pub details: Details,
}

/// What only the reference's form of report has. All of it is for every rank and set together.
pub struct Details {
    pub flops: ByKernel,
    /// Shared out as in the profile of one iteration.
    pub seconds: ByKernel,
    /// Each rank's time in the reductions of dot products.
    pub reduction_seconds: Vec<f64>,
    /// Read and written.
    pub traffic: [f64; 2],
    /// The rows, the entries and the bytes of each level below the finest.
    pub coarse_levels: Vec<[f64; 3]>,
}

/// Collective.
pub fn rate(settings: Settings, plan: Plan, device: &Device) -> Result<Rating> {
    let (world, capacity) = (device.world(), device.capacity());
    world.agree(settings.check(device))?;
    let slowest = |start: Instant| {
        Result::Ok(f64::from_bits(world.combine(
            start.elapsed().as_secs_f64().to_bits(),
            Reduction::Max,
        )?))
    };
    let limits = Limits::measure(device)?;
    // The driver compiles kernels when it first meets them, which is no part of the problem's setup.
    Problem::new(
        Settings {
            size: [8; 3],
            ..settings
        },
        device,
    )?
    .solver(Some(plan.ordering))?
    .residuals(1)?;

    let start = Instant::now();
    let problem = Problem::new(settings, device)?;
    let solver = problem.solver(Some(plan.ordering))?;
    solver.residuals(0)?;
    let setup_seconds = slowest(start)?;

    let (spectral, symmetry) = (
        validity::spectral(&problem, plan.ordering)?,
        validity::symmetry(&problem, plan.ordering)?,
    );
    let (reference_residual, needed) = if plan.iterations.is_some() {
        (None, plan.iterations)
    } else {
        let target = problem
            .solver(Some(Ordering::Natural))?
            .residuals(REFERENCE_ITERATIONS)?[REFERENCE_ITERATIONS];
        let needed = solver.iterations_to(target * (1.0 + 1e-6), MOST_ITERATIONS)?;
        (
            Some(target),
            needed.map(|needed| needed.max(REFERENCE_ITERATIONS)),
        )
    };
    let (iterations, start, mut last_residuals) = (
        needed.unwrap_or(MOST_ITERATIONS),
        Instant::now(),
        Vec::new(),
    );
    let (residuals, seconds) = loop {
        let (residuals, seconds) = (solver.residuals(iterations)?, slowest(start)?);
        last_residuals.push(residuals[iterations]);
        if last_residuals.len() >= LEAST_SETS && seconds >= plan.seconds {
            break (residuals, seconds);
        }
    };
    let (sets, reproducibility) = (
        last_residuals.len() as f64,
        validity::reproducibility(&last_residuals),
    );
    let earned = if plan.iterations.is_some() {
        1.0
    } else {
        REFERENCE_ITERATIONS as f64 / iterations as f64
    };
    let (flops, valid) = (
        counts::flops(&problem, iterations).times(sets),
        needed.is_some() && spectral.passed && symmetry.passed && reproducibility.passed,
    );
    let is_slender = |sides: [usize; 3]| {
        sides
            .iter()
            .any(|side| sides.iter().any(|other| MOST_ASPECT_RATIO * other < *side))
    };
    let breaches = [
        (!valid, "a test of validity failed"),
        (
            settings.format == Format::Dia,
            "the format dia takes its columns from the grid, which HPCG's rules forbid",
        ),
        (
            plan.iterations.is_some(),
            "--iterations leaves out the comparison with the reference's convergence",
        ),
        (
            settings.size.iter().any(|&size| size < LEAST_SIZE),
            "a rank has fewer than 16 points along an axis",
        ),
        (
            is_slender(settings.size),
            "the shortest side of a rank's points is under 1/8 of the longest",
        ),
        (
            is_slender(problem.ranks.0),
            "the shortest side of the grid of ranks is under 1/8 of the longest",
        ),
    ];
    let shortfalls = [
        (seconds < OFFICIAL_SECONDS, "an official run lasts 1800 s"),
        (
            (device.bytes() as f64) < OFFICIAL_MEMORY_SHARE * capacity as f64,
            "an official run fills a quarter of the memory",
        ),
    ];
    let (mut profile, timings) = (Profile::default(), solver.profile()?);
    let (shares, in_reductions) = counts::shares_of_time(&timings);
    profile.add(timings);
    let coarse = |level: usize| {
        let (rows, entries) = problem.extent(level);
        let bytes = Level::bytes(&problem.levels[level].grid, settings.format);
        [rows, entries, bytes * world.size() as f64]
    };
    let details = Details {
        flops,
        seconds: shares.times(seconds),
        reduction_seconds: world.gather(in_reductions * seconds)?,
        traffic: counts::traffic(&problem, iterations).map(|bytes| sets * bytes),
        coarse_levels: (1..LEVELS).map(coarse).collect(),
    };
    let flops = flops.total();
    Ok(Rating {
        device: device.name(),
        size: settings.size,
        ranks: problem.ranks.0,
        exchange: problem.exchange,
        format: settings.format,
        ordering: plan.ordering,
        colors: settings.colours,
        rows: problem.extent(0).0,
        nonzeros: problem.extent(0).1,
        gflops: 1e-9 * earned * flops / (seconds + sets * setup_seconds / 10.0),
        raw_gflops: 1e-9 * flops / seconds,
        iterations,
        sets: last_residuals.len(),
        seconds,
        setup_seconds,
        ms_per_iteration: 1e3 * seconds / (sets * iterations as f64),
        device_bytes: device.bytes(),
        reference_residual,
        converged: needed.is_some(),
        spectral,
        symmetry,
        reproducibility,
        valid,
        conforms: breaches.iter().all(|(departs, _)| !departs),
        departures: breaches
            .into_iter()
            .chain(shortfalls)
            .filter(|(departs, _)| *departs)
            .map(|(_, why)| why.into())
            .collect(),
        limits,
        kernels: profile.figures(limits),
        residuals,
        details,
    })
}
