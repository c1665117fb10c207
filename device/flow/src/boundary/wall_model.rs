//! A wall whose layer the mesh does not resolve, in a flow that resolves its eddies.
//!
//! The gas slips along it, and a kernel adds the stress and the heat flux of a layer in equilibrium
//! with the flow in the second cell (Kawai and Larsson 2012). In place of their two differential
//! equations, the layer has the law of the wall for van Driest's velocity, and Walz's temperature.

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{dot, fma, length, max, normalised, scale, sqrt, subtract};
use eider_core::parallel::{GROUPS, Team, rolled};
use eider_layout::mesh::CellFace;
use eider_layout::mixture::row;

use super::flux::{ViscousFace, viscous_face};
use super::symmetry::Symmetry;
use super::{Boundary, BoundaryKind, Condition, Contact, Properties, along};
use crate::face::Face;
use crate::flux::Flux;
use crate::gradients::GradientArguments;
use crate::turbulence::KARMAN;
use crate::turbulence::wall_law::{Shortfall, WallUnits, damping};
use crate::{Flow, subgrid};

/// The parameter of a [`ModelledWall`] is one of these, or 0 if it is adiabatic.
pub const HOLDS_TEMPERATURE: f64 = 1.0;
pub const HOLDS_FLUX: f64 = 2.0;

/// A wall that draws more heat than its layer can bring is taken to be this share of the gas's temperature.
const COLDEST: f64 = 0.1;

pub struct ModelledWall;

impl Condition for ModelledWall {
    const PROPERTIES: Properties = Properties {
        is_prescribed: true,
        is_no_slip: true,
        is_modelled: true,
        conducts: true,
        ..Properties::CLOSED
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        Symmetry::exterior(at)
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        Symmetry::viscous_flux(face)
    }
}

/// The foot of the layer.
pub(super) struct Layer<const D: usize> {
    /// Of the gas on the wall.
    pub stress: [f64; D],
    /// Into the gas.
    pub heat_flux: f64,
    /// As a [`ViscousState`](crate::viscous::ViscousState) has it.
    pub temperature: f64,
    pub density: f64,
    pub viscosity: f64,
}

/// The highest of a wall cell's neighbours, or else itself, and how high its centroid is. The first
/// cell's own eddies are too poorly resolved to give the right stress.
#[inline(always)]
fn sample<const D: usize>(flow: &Flow, index: usize, normal: [f64; D]) -> (usize, f64) {
    let faces = &flow.mesh.faces;
    let cell = faces.cells.get(index)[0] as usize;
    let (mut highest, mut rise) = (cell, 0.0);
    for number in 0..rolled(flow.mesh.cells.most_faces) {
        let face = flow.mesh.cells.face(cell, number);
        if face != CellFace::NONE && face.face() < faces.interior {
            let own = face.sign() * dot(faces.centroid_offset(face.face()), normal);
            if own > rise {
                (highest, rise) = (faces.cells.get(face.face())[1 - face.side()] as usize, own);
            }
        }
    }
    (highest, dot(faces.centroid_offset(index), normal) + rise)
}

#[inline(always)]
fn mean<const D: usize>(flow: &Flow, level: usize, cell: usize) -> Primitive<D> {
    (flow.state.gas).primitive(flow.state.level::<D>(level).get::<D>(cell))
}

/// As a [`ViscousState`](crate::viscous::ViscousState) has it.
#[inline(always)]
fn temperature<const D: usize>(flow: &Flow, level: usize, cell: usize, state: Primitive<D>) -> f64 {
    if flow.state.is_mixture() {
        (flow.state.mixture_state(level, cell)).get(row::TEMPERATURE)
    } else {
        state.rt()
    }
}

/// It is for a face of an owned cell.
#[inline(always)]
pub(super) fn layer<const D: usize>(
    flow: &Flow,
    level: usize,
    (boundary, index): (Boundary, usize),
    wall: &ViscousFace<D>,
) -> Layer<D> {
    /// Gauss's rule over the layer's range of speeds.
    const RULE: [[f64; 2]; 2] = [
        [0.211_324_865_405_187_1, 0.5],
        [0.788_675_134_594_812_9, 0.5],
    ];
    let (cell, height) = sample(flow, index, wall.normal);
    let state = mean::<D>(flow, level, cell);
    let slip = along(subtract(state.velocity, wall.given_velocity), wall.normal);
    let (speed, capacity) = (length(slip), flow.heat_capacity(level, cell));
    let outer = temperature(flow, level, cell, state);
    let holds_temperature = boundary.parameter == HOLDS_TEMPERATURE;
    let recovered = |prandtl: f64| fma(0.5 * prandtl * speed, speed / capacity, outer);
    let mut recovery = recovered(subgrid::PRANDTL);
    let mut found = Layer {
        stress: [0.0; D],
        heat_flux: if boundary.parameter == HOLDS_FLUX {
            wall.given_heat_flux
        } else {
            0.0
        },
        temperature: if holds_temperature {
            wall.given_rt
        } else {
            recovery
        },
        density: 0.0,
        viscosity: 0.0,
    };
    // Only a given flux of heat leaves the wall's temperature in doubt.
    for _ in 0..rolled(if boundary.parameter == HOLDS_FLUX {
        4
    } else {
        1
    }) {
        let (at_wall, mut transformed) = (found.temperature, 0.0);
        for [share, weight] in RULE {
            let within = at_wall + share * (recovery - at_wall - share * (recovery - outer));
            transformed += weight * sqrt(at_wall / within);
        }
        let (viscosity, conductivity) = molecular(flow, level, cell, at_wall);
        (found.density, found.viscosity) = (state.density * outer / at_wall, viscosity);
        let reynolds = transformed * speed * height * found.density / viscosity;
        let point = WallUnits::at(reynolds, Shortfall::NONE);
        let friction = viscosity * transformed * point.stress_ratio() / height;
        let prandtl = point.prandtl(capacity * viscosity / conductivity, subgrid::PRANDTL);
        let conductance = capacity * friction / prandtl;
        (found.stress, recovery) = (scale(friction, slip), recovered(prandtl));
        if holds_temperature {
            found.heat_flux = conductance * (at_wall - recovery);
        } else {
            found.temperature = max(recovery + found.heat_flux / conductance, COLDEST * outer);
        }
    }
    found
}

/// The viscosity and the conductivity that a cell's gas would have at a temperature.
#[inline(always)]
fn molecular(flow: &Flow, level: usize, cell: usize, temperature: f64) -> (f64, f64) {
    if !flow.state.is_mixture() {
        return (flow.model.transport).coefficients(flow.state.gas, temperature, 0.0);
    }
    let gas = flow.state.mixture_state(level, cell);
    let found =
        (flow.model.mixture.transport).conduction(temperature, |species| gas.fraction(species));
    (found.viscosity, found.conductivity)
}

/// Prandtl's eddy viscosity at the centroid of the cell at a face, damped as in the law of the wall.
#[inline(always)]
fn mixing<const D: usize>(flow: &Flow, level: usize, cell: usize, index: usize) -> f64 {
    let normal = normalised(flow.mesh.faces.area::<D>(index, 0)).0;
    let depth = dot(flow.mesh.faces.centroid_offset(index), normal);
    let (above, height) = sample(flow, index, normal);
    if above == cell {
        return 0.0;
    }
    let (first, second) = (mean::<D>(flow, level, cell), mean::<D>(flow, level, above));
    let shear = length(along(subtract(second.velocity, first.velocity), normal)) / (height - depth);
    let undamped = first.density * (KARMAN * depth) * (KARMAN * depth) * shear;
    let viscosity = molecular(flow, level, cell, temperature(flow, level, cell, first)).0;
    undamped * damping(undamped / viscosity)
}

/// The eddies that bring the wall's stress down to the first cell are smaller than it. Without their
/// viscosity, that stress would stall it. This follows the gradients.
#[inline(always)]
pub fn mix_wall_cells<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    for item in team.items(arguments.batch_count * GROUPS) {
        let batch = (arguments.tables.batches).get(arguments.first_batch + item / GROUPS);
        if !batch.holds(item % GROUPS) {
            continue;
        }
        let (cell, mut added) = (batch.cell(item % GROUPS), 0.0);
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let face = flow.mesh.cells.face(cell, number);
            if face != CellFace::NONE
                && let Some(number) = face.face().checked_sub(faces.interior)
                && flow.boundaries.faces.get(number).kind == BoundaryKind::ModelledWall
            {
                let level = flow.state.input_level(&clock);
                added = max(mixing::<D>(flow, level, cell, face.face()), added);
            }
        }
        if added > 0.0 {
            let (mut state, gas) = (flow.viscous_states.get::<D>(cell), flow.state.gas);
            state.viscosity += added;
            state.conductivity += gas.gamma * gas.energy_per_pressure * added / subgrid::PRANDTL;
            flow.viscous_states.set(cell, &state);
        }
    }
}

/// It follows the fluxes through the boundaries.
#[inline(always)]
pub fn model_walls<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.boundaries.faces.len()) {
        let (boundary, index) = (
            flow.boundaries.faces.get(number),
            flow.mesh.faces.interior + number,
        );
        let is_own = (flow.mesh.faces.cells.get(index)[0] as usize) < flow.mesh.cells.owned;
        if boundary.kind != BoundaryKind::ModelledWall || !is_own {
            continue;
        }
        let face = Face::<D>::new(flow, &clock, means, index, Flux::Hllc, false);
        let wall = viscous_face(flow, boundary, &face);
        let found = layer(
            flow,
            flow.state.input_level(&clock),
            (boundary, index),
            &wall,
        );
        let added = Conserved {
            density: 0.0,
            momentum: found.stress,
            energy: dot(found.stress, wall.given_velocity) - found.heat_flux,
        };
        let (area, before) = (
            length(wall.area),
            Conserved::from_fn(|row| flow.flux(row, index)),
        );
        flow.set_flux(index, before.add_scaled(area, added));
        if flow.model.mixture.is_double_flux {
            flow.add_to_own_energy::<D>(index, 0, area * added.energy);
        }
    }
}
