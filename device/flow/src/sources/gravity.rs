//! Gravity, and the kernels that balance it against the pressure.
//!
//! The scheme's errors for one atmosphere at rest are found once, and taken off every state in
//! proportion to its pressure, as Dedner and others (2001) take them off the residual. They are those
//! of the pressure at each face point, and of the net force on each cell. So that atmosphere stays at
//! rest on any mesh, and another state has only the errors of its departure from it.
//!
//! Nothing damps buoyancy in gas at rest, so a neutral atmosphere must be neutral for the smallest eddy too.
//! Each face therefore carries the enthalpy of its centre's height, and gravity works on the mass that crosses it.

use core::array::from_fn;

use eider_core::gas::Conserved;
use eider_core::math::{Vector, add_scaled, dot, fma, leading, length, max, min, scale};
use eider_core::parallel::{GROUPS, Team, View, rolled};
use eider_layout::mesh::CellFace;

use super::axisymmetric::Axisymmetric;
use super::{SourceCell, Term};
use crate::Flow;
use crate::face::Face;
use crate::flux::Flux;
use crate::gradients::GradientArguments;
use crate::safeguard::relative_jump;

/// A larger error is that of a mesh which does not resolve the atmosphere.
const MOST_CORRECTION: f64 = 0.5;

/// The rows of its imbalances are the components of what the atmosphere's force on unit volume
/// lacks of zero, over its pressure.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Gravity {
    pub acceleration: Vector,
}

impl Term for Gravity {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D> {
        let lack = from_fn(|axis| at.row(at.flow.model.sources.imbalances, axis));
        let weight = scale(at.mean.density, leading(self.acceleration));
        let mut total = at.pushed(residual, add_scaled(weight, at.pressure(), lack));
        if !at.flow.mesh.faces.falls.is_empty() {
            total.energy += work_beyond_mean(at);
        }
        total
    }

    fn changes(self, variable: usize, _: usize) -> bool {
        variable > 0
    }
}

/// The work on the mass that crosses a cell's faces, less that on its mean momentum.
#[inline(always)]
fn work_beyond_mean<const D: usize>(at: &SourceCell<D>) -> f64 {
    let (mesh, mut work) = (&at.flow.mesh, 0.0);
    mesh.cells.faces_of::<D>(at.cell).for_each(
        #[inline(always)]
        |face| {
            let of_mean = dot(at.mean.momentum, mesh.faces.area(face.face(), 0));
            let outflow = face.sign() * (of_mean - at.flow.flux(0, face.face()));
            let fall = face.own(mesh.faces.falls.get(face.face()));
            work = fma(outflow, fall, work);
        },
    );
    work
}

impl Flow {
    /// The relative one between the cells of a face, without the part that holds up the atmosphere, which is no wave.
    #[inline(always)]
    pub(crate) fn jump_in_pressure(&self, face: usize, left: f64, right: f64) -> f64 {
        let at_rest = self.model.sources.atmosphere;
        if at_rest.is_empty() {
            return relative_jump(left, right);
        }
        let [from, to] = self.mesh.faces.cells.get(face);
        relative_jump(
            left * at_rest.get(to as usize)[0],
            right * at_rest.get(from as usize)[0],
        )
    }

    /// The share by which gravity alone may take a face point's density or pressure from its cell's.
    #[inline(always)]
    pub(crate) fn stratification(&self, cell: usize) -> f64 {
        let at_rest = self.model.sources.atmosphere;
        if at_rest.is_empty() {
            0.0
        } else {
            2.0 * at_rest.get(cell)[1]
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BalanceArguments {
    /// Its tables are those of the face states.
    pub fit: GradientArguments,
    /// By batch, point and cell: the shares of its pressure and of its density that a face state lacks.
    pub corrections: View<[f32; 2]>,
    /// By batch slot: the atmosphere's own ratios of pressures, which are no shock's.
    pub ratios: View<f32>,
    /// The part of gravity that a pressure can hold, and the unit vector against it.
    pub gravity: Vector,
    pub up: Vector,
    /// Those of the reconstructed cells' centroids, in the unit of `pressures`.
    pub heights: View<f64>,
    /// The atmosphere's at evenly spaced heights, from 0 on.
    pub pressures: View<f64>,
    pub rts: View<f64>,
    pub per_spacing: f64,
}

/// Linear between the values at whole numbers, and beyond them.
#[inline(always)]
pub fn interpolate(count: usize, value: impl Fn(usize) -> f64, place: f64) -> f64 {
    let below = (place as usize).min(count - 2);
    let (from, to) = (value(below), value(below + 1));
    fma(place - below as f64, to - from, from)
}

/// It follows the reconstruction of the atmosphere.
#[inline(always)]
pub fn find_face_errors<const D: usize>(arguments: &BalanceArguments, team: Team) {
    let (fit, flow) = (&arguments.fit, &arguments.fit.flow);
    let Some((_, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for batch_slot in team.items(fit.batch_count * GROUPS) {
        let (batch, group) = (
            fit.tables.batches.get(batch_slot / GROUPS),
            batch_slot % GROUPS,
        );
        if !batch.holds(group) {
            continue;
        }
        let (cell, table) = (batch.cell(group), fit.tables.of_cell(&batch, group));
        let (mean, mut spread) = (states.record::<D>(cell)[D + 2], 0.0);
        for point in 0..usize::from(table.layout.points) * usize::from(flow.mesh.order > 1) {
            if table.is_padding::<D>(point) {
                continue;
            }
            let offset = fit.offset::<D>(cell, &table, point);
            let rise = arguments.per_spacing * dot(offset, leading(arguments.up));
            let exact = interpolate(
                arguments.pressures.len(),
                |index| arguments.pressures.get(index),
                arguments.heights.get(cell) + rise,
            );
            let found = flow
                .state
                .gas
                .primitive(flow.state.face_states.get::<D>(batch_slot, point));
            let lack = min(
                max(exact / found.pressure - 1.0, -MOST_CORRECTION),
                MOST_CORRECTION,
            );
            (arguments.corrections).set(place(flow, batch_slot, point), [lack as f32; 2]);
            spread = max((exact / mean - 1.0).abs(), spread);
        }
        if flow.mesh.order > 1 {
            find_density_errors::<D>(arguments, batch_slot, cell, spread);
        }
        flow.model.sources.atmosphere.set(cell, [mean, spread]);
        (arguments.ratios).set(batch_slot, flow.state.pressure_ratios.get(batch_slot));
    }
}

/// Gives a cell's face states the atmosphere's R T at their faces' centres.
#[inline(always)]
fn find_density_errors<const D: usize>(
    arguments: &BalanceArguments,
    batch_slot: usize,
    cell: usize,
    spread: f64,
) {
    let mut largest = 0.0;
    for_each_rt_ratio::<D>(arguments, batch_slot, cell, |_, ratio| {
        largest = max((ratio - 1.0).abs(), largest);
    });
    // A larger error is that of an interface, which will not stay where it is.
    if largest < spread {
        for_each_rt_ratio::<D>(arguments, batch_slot, cell, |place, ratio| {
            let [of_pressure, _] = arguments.corrections.get(place);
            let lack = (1.0 + f64::from(of_pressure)) * ratio - 1.0;
            arguments.corrections.set(place, [of_pressure, lack as f32]);
        });
    }
}

/// Visits the place of each face state's correction, with its R T over the atmosphere's.
#[inline(always)]
fn for_each_rt_ratio<const D: usize>(
    arguments: &BalanceArguments,
    batch_slot: usize,
    cell: usize,
    mut visit: impl FnMut(usize, f64),
) {
    let (flow, rts) = (&arguments.fit.flow, arguments.rts);
    let (faces, per_fall) = (
        &flow.mesh.faces,
        arguments.per_spacing / length(arguments.gravity),
    );
    for number in 0..rolled(flow.mesh.cells.most_faces) {
        let face = flow.mesh.cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }
        let fall = face.own(faces.falls.get(face.face()));
        let height = fma(-per_fall, fall, arguments.heights.get(cell));
        let rt = interpolate(rts.len(), |index| rts.get(index), height);
        let maps = faces.points.get(face.face());
        let map = face.own(maps);
        for index in 0..rolled(maps[0].rule::<D>(flow.mesh.order).point_count()) {
            let (point, gas) = (map.point(index), flow.state.gas);
            let found = gas.primitive(flow.state.face_states.get::<D>(batch_slot, point));
            visit(place(flow, batch_slot, point), found.rt() / rt);
        }
    }
}

#[inline(always)]
fn place(flow: &Flow, batch_slot: usize, point: usize) -> usize {
    let points = flow.state.face_states.points_per_cell;
    (batch_slot / GROUPS * points + point) * GROUPS + batch_slot % GROUPS
}

/// It follows the reconstruction, and has an item for each correction or each batch slot, whichever are more.
#[inline(always)]
pub fn correct_face_states<const D: usize>(arguments: &BalanceArguments, team: Team) {
    let flow = &arguments.fit.flow;
    if flow.state.running_clock().is_none() {
        return;
    }
    let (states, points) = (
        flow.state.face_states,
        flow.state.face_states.points_per_cell,
    );
    for batch_slot in team.items(arguments.ratios.len()) {
        let (ratios, at_rest) = (flow.state.pressure_ratios, arguments.ratios.get(batch_slot));
        if at_rest > 1.0 {
            let ratio = ratios.get(batch_slot) / at_rest;
            ratios.set(batch_slot, if ratio > 1.0 { ratio } else { 1.0 });
        }
    }
    for item in team.items(arguments.corrections.len()) {
        let (row, lacks) = (item / GROUPS, arguments.corrections.get(item));
        let (of_pressure, of_density) = (f64::from(lacks[0]), f64::from(lacks[1]));
        if of_pressure != 0.0 || of_density != 0.0 {
            let batch_slot = row / points * GROUPS + item % GROUPS;
            let state = states.get::<D>(batch_slot, row % points);
            // The momentum stays, and so does the order of the flux of mass.
            let kinetic = state.kinetic_energy();
            let energy = fma(of_pressure, state.energy - kinetic, state.energy);
            let line = |variable| states.line::<D>(row / points, row % points, variable);
            line(0).set(item % GROUPS, fma(of_density, state.density, state.density));
            line(D + 1).set(
                item % GROUPS,
                energy - kinetic * of_density / (1.0 + of_density),
            );
        }
    }
}

/// It follows the correction of the atmosphere's face states.
#[inline(always)]
pub fn find_imbalances<const D: usize>(arguments: &BalanceArguments, team: Team) {
    let flow = &arguments.fit.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.mesh.cells.owned) {
        let at = SourceCell {
            flow,
            clock: &clock,
            cell,
            mean: states.get::<D>(cell),
        };
        let mut gain = Conserved::ZERO;
        if flow.mesh.is_axisymmetric::<D>() {
            gain = Axisymmetric.add(&at, gain);
        }
        let mut force = gain.momentum;
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let face = flow.mesh.cells.face(cell, number);
            if face != CellFace::NONE {
                force = add_scaled(force, face.sign(), push(&at, face, arguments.fit.flux));
            }
        }
        let weight = scale(at.mean.density, leading::<D>(arguments.gravity));
        let excess = add_scaled(weight, 1.0 / at.volume(), force);
        for axis in 0..D {
            let place = axis * flow.mesh.cells.owned + cell;
            (flow.model.sources.imbalances).set(place, -excess[axis] / at.pressure());
        }
    }
}

/// The flux of momentum through a face in gas at rest.
#[inline(always)]
fn push<const D: usize>(at: &SourceCell<D>, own: CellFace, flux: Flux) -> [f64; D] {
    let (flow, index) = (at.flow, own.face());
    let boundary = (index.checked_sub(flow.mesh.faces.interior))
        .map(|number| flow.boundaries.faces.get(number).properties());
    let is_closed = boundary.is_none_or(|properties| !properties.is_open);
    let means = flow.state.level::<D>(at.level());
    let mut face = Face::<D>::new(flow, at.clock, means, index, flux, is_closed);
    let mut total = [0.0; D];
    for point in 0..rolled(face.rule.point_count()) {
        let [left, right] = face.visit(point);
        let mean = match boundary {
            Some(_) => left.pressure,
            None => 0.5 * (left.pressure + right.pressure),
        };
        total = add_scaled(total, face.point_area * mean, face.normal);
    }
    total
}
