//! Sorts cells into the tiers of a multirate step, or finds that one rate is as good.
//!
//! The tiers follow from the case alone, so a restart and any partition find the same ones.

use eider_core::gas::Gas;
use eider_core::math::{Vector, dot, length};
use eider_flow::multirate::STAGES;
use eider_flow::viscous::fastest_diffusivity;
use rayon::prelude::*;

use super::measure::Measure;
use super::model;
use super::neighbours::{Neighbours, around};
use crate::case::{Case, StepSize};
use crate::error::Result;
use crate::mesh::{Mesh, Side};
use crate::ranks::{Reduction, World};

/// A step's graph grows threefold with each.
const MOST_TIERS: usize = 5;
const LEAST_GAIN: f64 = 1.5;
/// Fewer tiers are taken if they give this share of the best gain.
const NEARLY: f64 = 0.9;
/// The cost of a cell's stage, over that with a single rate. Its neighbours' states are written too.
const OVERHEAD: f64 = 1.15;

pub struct TierPlan {
    pub count: usize,
    /// By reconstructed cell. Tier 0 takes the longest steps, and neighbours differ by one at most.
    pub of_cells: Vec<u8>,
    /// How many times less work a span of time is expected to take.
    pub gain: f64,
}

/// What sets a cell's stable step at the start: 1 / dt = speed · `per_length` + diffusivity · `per_area` + sponges.
struct Pace {
    per_length: f64,
    per_area: f64,
    /// The diffusivity over the speed.
    viscous_length: f64,
    per_step: f64,
}

impl Pace {
    fn new(case: &Case, mesh: &Mesh, measure: &Measure, cell: usize) -> Self {
        let (volume, position) = (measure.volumes[cell], measure.centroids[cell]);
        let (gas, initial) = (Gas::new(case.gas.gamma), &case.initial);
        let [pressure, rt] = initial.pressure_and_rt(position, case.gas.gas_constant, None);
        let velocity: Vector = [0, 1, 2].map(|axis| initial.velocity[axis].evaluate(position, 0.0));
        let (mut areas, mut squares, mut carried) = (0.0, 0.0, 0.0);
        for face in (0..).take(mesh.faces_of(cell).count()) {
            let cell = cell as u32;
            let area = measure.area(Side { cell, face });
            areas += length(area);
            squares += dot(area, area);
            carried += dot(velocity, area).abs();
        }
        let speed = carried / areas + (gas.gamma * rt).sqrt();
        let (viscosity, conductivity) = model::transport(case).coefficients(gas, rt, 0.0);
        let diffusivity = fastest_diffusivity(gas, viscosity, conductivity, pressure / rt);
        let sponges = case.sources.sponges.iter();
        let relaxation: f64 = sponges.map(|each| each.rate.evaluate(position, 0.0)).sum();
        let (per_length, per_area) = (0.5 * areas / volume, 2.0 * squares / (volume * volume));
        Self {
            per_length,
            per_area,
            viscous_length: diffusivity / speed,
            per_step: speed * per_length + diffusivity * per_area + relaxation,
        }
    }
}

impl TierPlan {
    /// Collective. There is none for a single rate.
    pub fn new(case: &Case, mesh: &Mesh, measure: &Measure, world: &World) -> Result<Option<Self>> {
        if !may_have_tiers(case) {
            return Ok(None);
        }
        let paces: Vec<_> = (0..mesh.owned)
            .into_par_iter()
            .map(|cell| Pace::new(case, mesh, measure, cell))
            .collect();
        let mut classes = size_classes(&paces, world)?;
        if !world.any(classes.iter().any(|&class| class > 0))? {
            return Ok(None);
        }
        let halo = Neighbours::new(mesh, mesh.owned..mesh.reconstructed, world)?;
        // No cell is more than one class above a neighbour.
        for _ in 1..MOST_TIERS {
            classes.extend(halo.fetch(&classes)?);
            let graded = |cell: usize| classes[cell].min(least_around(mesh, &classes, cell) + 1);
            classes = (0..mesh.owned).into_par_iter().map(graded).collect();
        }
        classes.extend(halo.fetch(&classes)?);
        let gains = gains(mesh, &paces, &classes, world)?;
        let best = gains.into_iter().fold(0.0, f64::max);
        let is_enough = |&gain: &f64| gain >= LEAST_GAIN.max(NEARLY * best);
        Ok(gains.iter().position(is_enough).map(|top| Self {
            count: top + 1,
            of_cells: (classes.iter())
                .map(|&class| (top as u8).saturating_sub(class))
                .collect(),
            gain: gains[top],
        }))
    }

    /// The finest among each reconstructed cell and those beside it, which is that of its work.
    pub fn finest_around(&self, mesh: &Mesh) -> Vec<u8> {
        let finest = |cell| around(mesh, &self.of_cells, cell).max().unwrap_or(0);
        (0..mesh.reconstructed)
            .into_par_iter()
            .map(finest)
            .collect()
    }
}

/// Species stay positive only in steps that are convex sums of Euler's, and RANS has sources that may be
/// stiff in any cell. A long step would sample a source or a boundary value too seldom.
fn may_have_tiers(case: &Case) -> bool {
    let is_free = matches!(case.time.step_size, StepSize::Cfl(_)) && case.time.steady.is_none();
    let varies = case.forcing().any(|field| field.depends_on_time);
    case.time.multirate && is_free && !varies && case.mixture.is_none() && case.rans.is_none()
}

/// Collective: how many times over each owned cell's step can be tripled. All are taken to hold one gas,
/// because waves will carry whatever is hot or fast from tier to tier.
fn size_classes(paces: &[Pace], world: &World) -> Result<Vec<u8>> {
    let viscous_length = extreme(
        paces.iter().map(|pace| pace.viscous_length),
        Reduction::Min,
        world,
    )?;
    let per_size = |pace: &Pace| pace.per_length + viscous_length * pace.per_area;
    let fastest = extreme(paces.iter().map(per_size), Reduction::Max, world)?;
    let class = |pace| {
        // Cells that are meant to be three times as large count as such.
        let ratio = (1.0 + 1e-6) * fastest / per_size(pace);
        (1..MOST_TIERS)
            .filter(|&class| ratio >= steps(class))
            .count() as u8
    };
    Ok(paces.iter().map(class).collect())
}

/// Collective: the gain if each class in turn is the coarsest to have steps of its own.
fn gains(mesh: &Mesh, paces: &[Pace], classes: &[u8], world: &World) -> Result<[f64; MOST_TIERS]> {
    let (mut working, mut fastest) = ([0; MOST_TIERS], [0; MOST_TIERS]);
    for (cell, pace) in paces.iter().enumerate() {
        working[usize::from(least_around(mesh, classes, cell))] += 1;
        let own = &mut fastest[usize::from(classes[cell])];
        *own = pace.per_step.max(0.0).to_bits().max(*own);
    }
    world.reduce(&mut working, Reduction::Sum)?;
    world.reduce(&mut fastest, Reduction::Max)?;
    let work = |top: usize| {
        let classes = (0..MOST_TIERS).map(|class| (class, steps(top.saturating_sub(class))));
        let (mut stages, mut per_step) = (0.0, 0.0_f64);
        for (class, steps) in classes {
            stages += steps * working[class] as f64;
            per_step = per_step.max(f64::from_bits(fastest[class]) / steps);
        }
        stages * per_step
    };
    Ok(std::array::from_fn(|top| work(0) / (OVERHEAD * work(top))))
}

/// Those of a tier, in the longest.
fn steps(tier: usize) -> f64 {
    STAGES.pow(tier as u32) as f64
}

/// Collective. A state that is not physical is refused later, and passed over here.
fn extreme(values: impl Iterator<Item = f64>, which: Reduction, world: &World) -> Result<f64> {
    // Such numbers are ordered as their bits are.
    let bits = values
        .filter(|&value| value >= 0.0)
        .map(|value| value.abs().to_bits());
    let own = match which {
        Reduction::Min => bits.min().unwrap_or(f64::MAX.to_bits()),
        _ => bits.max().unwrap_or(0),
    };
    world.combine(own, which).map(f64::from_bits)
}

fn least_around(mesh: &Mesh, classes: &[u8], cell: usize) -> u8 {
    around(mesh, classes, cell).min().unwrap_or(0)
}
