//! Kernels that evaluate a case's expressions: the initial state, and states at boundaries.

use super::gas::{Conserved, Primitive};
use super::storage::Flow;
use crate::expression::{Instruction, evaluate};
use crate::geometry::{Cell, CellGeometry};
use crate::math::{Vector, add};
use crate::parallel::{Team, View, rolled};

/// Expressions for one state: density, three velocity components and pressure.
pub const FIELDS_PER_STATE: usize = 5;

/// The compiled expressions of several states.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fields {
    /// Where each expression starts, and where the last one ends.
    pub starts: View<u32>,
    pub instructions: View<Instruction>,
}

impl Fields {
    #[cfg_attr(target_arch = "nvptx64", inline(never))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
    fn state(self, state: usize, position: Vector, time: f64) -> Primitive<3> {
        let mut values = [0.0; FIELDS_PER_STATE];
        // Left to unroll, this loop would hold five copies of the interpreter.
        for field in 0..rolled(FIELDS_PER_STATE) {
            let [start, end] = self.starts.get_many(state * FIELDS_PER_STATE + field);
            let program = self
                .instructions
                .part(start as usize, (end - start) as usize);
            values[field] = evaluate(program.len(), |index| program.get(index), position, time);
        }
        let [density, x, y, z, pressure] = values;
        Primitive {
            density,
            velocity: [x, y, z],
            pressure,
        }
    }
}

/// A place where a boundary's state is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Site {
    pub position: Vector,
    /// Which state of the [`Fields`] applies.
    pub state: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub flow: Flow,
    pub fields: Fields,
    pub sites: View<Site>,
}

#[inline(always)]
pub fn prescribe_boundaries(arguments: &PrescribeArguments, team: Team) {
    let flow = &arguments.flow;
    let time = flow.clock.get(0).stage_time(flow.stage);
    for index in team.items(arguments.sites.len()) {
        let site = arguments.sites.get(index);
        flow.prescribed.set(
            index,
            arguments.fields.state(site.state, site.position, time),
        );
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InitialArguments {
    pub flow: Flow,
    /// Its first state is the initial one.
    pub fields: Fields,
    pub cells: View<Cell>,
    pub nodes: View<Vector>,
}

/// Averages the conserved variables over each cell. A cell gets no pressure, and so is refused,
/// if the state is not physical at one of its points.
#[inline(always)]
pub fn initial_state<const D: usize>(arguments: &InitialArguments, team: Team) {
    let flow = &arguments.flow;
    let per_direction = CellGeometry::points_for_degree(flow.order - 1);
    for cell in team.items(arguments.cells.len()) {
        let geometry = CellGeometry::new(&arguments.cells.get(cell), |node| {
            arguments.nodes.get(node as usize)
        });
        // Summing departures from the first point keeps a uniform state exactly uniform.
        let (mut first, mut departure, mut volume) =
            (Conserved::<D>::ZERO, Conserved::<D>::ZERO, 0.0);
        let mut physical = true;
        for index in 0..geometry.point_count(per_direction) {
            let point = geometry.point(per_direction, index);
            let position = add(geometry.origin, point.offset);
            let share = point.volume
                * if flow.is_axisymmetric::<D>() {
                    position[1]
                } else {
                    1.0
                };
            let primitive = arguments.fields.state(0, position, 0.0).leading();
            physical &= primitive.is_physical();
            let state = flow.gas.conserved(primitive);
            if index == 0 {
                first = state;
            }
            departure = departure.add_scaled(share, state.minus(first));
            volume += share;
        }
        let mean = if physical {
            first.add_scaled(1.0 / volume, departure)
        } else {
            Conserved::ZERO
        };
        flow.level::<D>(0)
            .set(cell, mean, flow.gas.primitive(mean).pressure);
    }
}
