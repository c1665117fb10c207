//! Moves a run's solution to another mesh. All here is collective.
//!
//! Each new cell takes the integral of the old cells' limited linear profiles over what it shares
//! with them. It sums them in the order of their global ids, so the partitions leave no trace.

mod overlap;
mod source;

use eider_core::math::{Vector, dot, subtract};
use eider_core::sum;
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::case::{Case, Origin};
use crate::error::Result;
use crate::fields::{Solution, Table};
use crate::mesh::{Bounds, Mesh};
use crate::ranks::{Reduction, World};
use overlap::{Moments, Outline};
use source::{Donor, ENERGY, FIRST_TRANSPORTED, Source};

/// A cell that shares less of itself with the old mesh is outside it.
const LEAST_SHARE: f64 = 1e-6;
/// It then takes the nearest old cell's state, within this share of that cell's size. So do the thin
/// cells between a wall and its coarser facets.
const REACH: f64 = 0.25;
/// Two meshes whose volumes and bounds differ by less than this share are of one domain.
const SAME_DOMAIN: f64 = 1e-2;

/// Replaces the values of a solution at its start by those of the case's origin. It gives the step
/// and the time that they are from, and how many cells lie beyond the old mesh and so keep their own.
pub fn remap(
    (case, origin): (&Case, &Origin),
    (mesh, volumes): (&Mesh, &[f64]),
    solution: &mut Solution,
    world: &World,
) -> Result<Report> {
    let source = Source::load(case, origin, mesh.dimension, world)?;
    let flat = |point: Vector| {
        [0, 1, 2].map(|axis| {
            if axis < source.dimension {
                point[axis]
            } else {
                0.0
            }
        })
    };
    let own = Bounds::new(
        mesh.cells
            .nodes_of_first(mesh.owned)
            .map(|node| flat(mesh.nodes[node as usize])),
    );
    let donors = source.send_to(own, REACH, world)?;
    let boxed = |(index, donor): (usize, &Donor)| {
        let Bounds { lower, upper } = donor.bounds.widened(REACH * donor.bounds.diagonal());
        GeomWithData::new(Rectangle::from_corners(lower, upper), index)
    };
    let tree = RTree::bulk_load(donors.iter().enumerate().map(boxed).collect());
    let mean = |cell: usize| {
        let outline = Outline::of(mesh, cell);
        let bounds = Bounds::new(outline.corners().map(flat));
        let near =
            tree.locate_in_envelope_intersecting(AABB::from_corners(bounds.lower, bounds.upper));
        let mut near: Vec<_> = near.map(|found| &donors[found.data]).collect();
        near.sort_unstable_by_key(|donor| donor.id);
        gather(
            &outline,
            (bounds, flat(mesh.centroids[cell])),
            &near,
            case.mesh.axisymmetric,
        )
    };
    let mut means: Vec<_> = (0..mesh.owned).into_par_iter().map(mean).collect();
    let uncovered = world.sum(means.iter().filter(|mean| mean.is_none()).count() as u64)?;
    if uncovered == mesh.total_cells {
        return Err(origin
            .refusal("the mesh of the run to start from lies nowhere near this one")
            .help("compare the bounds that `eider check` gives for the two, and their `scale`"));
    }
    if uncovered == 0 {
        match_totals(&source, (mesh, volumes), &mut means, world)?;
    }
    write(&source, &means, mesh.dimension, solution);
    Ok(Report {
        step: source.step,
        time: source.time,
        uncovered,
    })
}

pub struct Report {
    pub step: u64,
    pub time: f64,
    pub uncovered: u64,
}

/// The means over a cell of each amount of [`Donor`].
fn gather(
    outline: &Outline,
    (bounds, centroid): (Bounds, Vector),
    near: &[&Donor],
    is_revolved: bool,
) -> Option<Vec<f64>> {
    let (pieces, mut sums) = (outline.simplices(), vec![0.0; near.first()?.means.len()]);
    let (whole, mut shared) = (Moments::of(&pieces, is_revolved), 0.0);
    for donor in near.iter().filter(|donor| donor.bounds.meets(&bounds)) {
        let Moments { volume, first } = donor.outline.overlap(&pieces, is_revolved);
        let offset = [0, 1, 2].map(|axis| first[axis] - volume * donor.centroid[axis]);
        for (sum, (mean, slope)) in sums.iter_mut().zip(donor.means.iter().zip(&donor.slopes)) {
            *sum += volume * mean + dot(*slope, offset);
        }
        shared += volume;
    }
    if shared > LEAST_SHARE * whole.volume {
        return Some(sums.iter().map(|sum| sum / shared).collect());
    }
    let distance = |donor: &Donor| {
        let offset = subtract(donor.centroid, centroid);
        dot(offset, offset)
    };
    let nearest = near
        .iter()
        .min_by(|one, other| distance(one).total_cmp(&distance(other)));
    nearest.map(|donor| donor.means.clone())
}

/// The overlaps are those of straight cells. On a curved domain, what that leaves of each amount's
/// mean is spread in proportion to the amount.
fn match_totals(
    source: &Source,
    (mesh, volumes): (&Mesh, &[f64]),
    means: &mut [Option<Vec<f64>>],
    world: &World,
) -> Result<()> {
    let (bounds, mut volume) = (
        mesh.whole_bounds(world)?,
        total(volumes.iter().copied(), world)?,
    );
    let whole = volume;
    let mut is_same = true;
    for axis in 0..mesh.dimension {
        let extent = bounds.upper[axis] - bounds.lower[axis];
        if axis < source.dimension {
            let shifts = [
                bounds.lower[axis] - source.bounds.lower[axis],
                bounds.upper[axis] - source.bounds.upper[axis],
            ];
            is_same &= shifts
                .iter()
                .all(|shift| shift.abs() < SAME_DOMAIN * extent);
        } else {
            volume /= extent;
        }
    }
    if !is_same || (volume / source.volume - 1.0).abs() > SAME_DOMAIN {
        return Ok(());
    }
    for (index, old) in source.totals.iter().enumerate() {
        let amounts = means
            .iter()
            .flatten()
            .zip(volumes)
            .map(|(mean, volume)| mean[index] * volume);
        let lack = old / source.volume * whole - total(amounts.clone(), world)?;
        let size = total(amounts.map(f64::abs), world)?;
        for mean in means.iter_mut().flatten().filter(|_| size > 0.0) {
            mean[index] += mean[index].abs() * (lack / size).clamp(-SAME_DOMAIN, SAME_DOMAIN);
        }
    }
    Ok(())
}

fn total(terms: impl Iterator<Item = f64>, world: &World) -> Result<f64> {
    let mut limbs = sum::limbs(terms);
    world.reduce(&mut limbs, Reduction::Sum)?;
    Ok(sum::value(&limbs))
}

/// A scalar that the old run lacked keeps its value.
fn write(source: &Source, means: &[Option<Vec<f64>>], dimension: usize, solution: &mut Solution) {
    let Table { names, values, .. } = &mut solution.conserved;
    let place = |name| source.transported.iter().position(|own| own == name);
    let places: Vec<_> = names[dimension + 2..].iter().map(place).collect();
    for (row, mean) in values.chunks_exact_mut(names.len()).zip(means) {
        let Some(mean) = mean else { continue };
        let amounts = &mean[FIRST_TRANSPORTED..];
        let amount = |index: usize| {
            if index < source.species {
                amounts[index].max(0.0)
            } else {
                amounts[index]
            }
        };
        row[..=dimension].copy_from_slice(&mean[..=dimension]);
        row[dimension + 1] = mean[ENERGY];
        if source.species > 0 {
            row[0] = (0..source.species).map(amount).sum();
        }
        for (column, place) in (dimension + 2..).zip(&places) {
            row[column] = place.map_or(row[column], |index| amount(index) / row[0]);
        }
    }
}
