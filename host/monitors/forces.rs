//! The force on a boundary, which is the momentum that the gas loses through it, and its coefficients.

use eider_core::math::{Vector, add_scaled, cross, dot, length, normalised, subtract};
use eider_core::sum::{self, LIMBS};

use crate::backend::Slice;
use crate::case::{AXES, Reference};
use crate::error::Result;
use crate::ranks::Reduction;
use crate::solver::{Monitor, Solver};

/// The suffixes of the columns for lift, drag and moment.
pub const COEFFICIENTS: [&str; 3] = ["cl", "cd", "cm"];

/// This rank's part of a named boundary.
pub struct Patch {
    pub name: String,
    pub faces: Vec<PatchFace>,
}

#[derive(Clone, Copy)]
pub struct PatchFace {
    /// Among the rank's boundary faces.
    pub place: usize,
    pub centre: Vector,
    /// It points out of the gas.
    pub area: Vector,
}

pub struct Forces {
    pub patches: Vec<Patch>,
    /// Those of momentum through each boundary face, along the axes that can have a force.
    pub fluxes: Vec<Slice<f64>>,
    pub wind: Option<WindAxes>,
}

pub struct WindAxes {
    reference: Reference,
    drag: Vector,
    lift: Vector,
    /// A body of revolution has neither lift nor moment.
    is_revolved: bool,
}

impl WindAxes {
    pub fn new(reference: Reference, dimension: usize, is_revolved: bool) -> Self {
        let (drag, _) = normalised(reference.velocity);
        let across = |up: Vector| add_scaled(up, -dot(up, drag), drag);
        let usual = if dimension == 3 {
            [0.0, 0.0, 1.0]
        } else {
            [0.0, 1.0, 0.0]
        };
        let mut lift = across(reference.up.unwrap_or(usual));
        if length(lift) < 1e-9 {
            // The limit of a stream that turns up from x.
            lift = across([-dot(drag, usual), 0.0, 0.0]);
        }
        Self {
            reference,
            drag,
            lift: normalised(lift).0,
            is_revolved,
        }
    }

    /// A face's part in the coefficients, given the force on it along the first axes.
    fn shares(&self, face: &PatchFace, force: Vector, axes: usize) -> [f64; 3] {
        let (reference, mut force) = (
            &self.reference,
            add_scaled(force, -self.reference.pressure, face.area),
        );
        force[axes..].fill(0.0);
        let moment = dot(
            cross(subtract(face.centre, reference.centre), force),
            cross(self.lift, self.drag),
        ) / reference.length;
        let [lift, moment] = if self.is_revolved {
            [0.0; 2]
        } else {
            [dot(force, self.lift), moment]
        };
        [lift, dot(force, self.drag), moment]
            .map(|load| load / (reference.dynamic_pressure() * reference.area))
    }
}

impl Monitor for Forces {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        let fluxes = self
            .fluxes
            .iter()
            .map(Slice::read_all)
            .collect::<Result<Vec<_>>>()?;
        let force = |face: &PatchFace| {
            [0, 1, 2].map(|axis| fluxes.get(axis).map_or(0.0, |along| along[face.place]))
        };
        let (mut names, mut totals) = (Vec::new(), Vec::new());
        for Patch { name, faces } in &self.patches {
            for (axis, letter) in AXES.iter().enumerate() {
                names.push(format!("{name}_f{letter}"));
                totals.extend(sum::limbs(faces.iter().map(|face| force(face)[axis])));
            }
            let Some(wind) = &self.wind else { continue };
            let shares: Vec<_> = faces
                .iter()
                .map(|face| wind.shares(face, force(face), fluxes.len()))
                .collect();
            for (index, suffix) in COEFFICIENTS.iter().enumerate() {
                names.push(format!("{name}_{suffix}"));
                totals.extend(sum::limbs(shares.iter().map(|shares| shares[index])));
            }
        }
        solver.world().reduce(&mut totals, Reduction::Sum)?;
        Ok(names
            .into_iter()
            .zip(totals.chunks(LIMBS).map(sum::value))
            .collect())
    }
}
