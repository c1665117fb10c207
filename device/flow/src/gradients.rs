//! Kernels that fit each cell's gradients, for diffusion and for MUSCL's face states.

use eider_core::gas::{Conserved, MAX_VARIABLES, Primitive};
use eider_core::math::{dot, leading, max, min, padded, subtract};
use eider_core::parallel::{GROUPS, Team, VECTOR_WIDTH, View};

use eider_layout::positivity::FLOOR;
use eider_layout::reals::Precision;

use eider_layout::table::{CellTable, Tables};

use crate::Flow;

use crate::flux::Flux;
use crate::limiter::Limiter;
use crate::slopes::{BatchSlopes, Slopes, fit};
use crate::subgrid::SubgridModel;
use crate::unbent::Unbent;
use crate::viscous::ViscousState;

/// To `hybrid`, a cell is shocked if it is compressed, and its squared divergence is at least this share of
/// that plus its squared vorticity (Ducros and others 1999).
const SHOCKED_SHARE: f64 = 0.65;
/// Rates below this share of the sound speed over the cell's width are noise to the sensor.
const QUIET_RATE: f64 = 1e-5;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GradientArguments {
    pub flow: Flow,
    /// Tables whose coefficients are the slopes in each cell's frame.
    pub tables: Tables,
    pub first_batch: usize,
    pub batch_count: usize,
    /// By component: the lower triangle of each cell's frame, row by row.
    pub frames: View<f64>,
    pub widths: View<f64>,
    /// One over the radius of each cell's centroid, in axisymmetric flow.
    pub curvatures: View<f64>,
    pub unbent: Unbent,
    pub limiter: Limiter,
    /// It decides what counts as a shock.
    pub flux: Flux,
}

impl GradientArguments {
    /// Asks a GPU's cache for what a cell reads after its fit, and for a batch that starts once this one ends.
    #[inline(always)]
    pub(crate) fn prefetch<const D: usize>(
        &self,
        batch_slot: usize,
        cell: usize,
        needs_frame: bool,
    ) {
        const BATCHES_AT_ONCE: usize = 1 << 14;
        self.tables
            .batches
            .prefetch(batch_slot / GROUPS + BATCHES_AT_ONCE);
        if needs_frame {
            for component in 0..D * (D + 1) / 2 {
                self.frames
                    .prefetch_anywhere(component * self.flow.mesh.cells.reconstructed + cell);
            }
            self.widths.prefetch_anywhere(cell);
        }
    }

    #[inline(always)]
    pub(crate) fn frame<const D: usize>(&self, cell: usize) -> [[f64; D]; D] {
        let mut frame = [[0.0; D]; D];
        for row in 0..D {
            for column in 0..row + 1 {
                frame[row][column] = self.frames.get(
                    (row * (row + 1) / 2 + column) * self.flow.mesh.cells.reconstructed + cell,
                );
            }
        }
        frame
    }

    /// How far a point of a cell's table is from its centroid.
    #[inline(always)]
    pub(crate) fn offset<const D: usize>(
        &self,
        cell: usize,
        table: &CellTable,
        point: usize,
    ) -> [f64; D] {
        let (frame, mut offset) = (self.frame::<D>(cell), [0.0; D]);
        let position = table.point::<D>(point);
        for row in 0..D {
            let mut rest = position[row] - table.real(table.layout.mean(row));
            for column in 0..row {
                rest -= frame[row][column] * offset[column];
            }
            offset[row] = rest / frame[row][row];
        }
        match self.unbent.at(cell, point) {
            Some(place) => place.true_offset(offset),
            None => offset,
        }
    }
}

#[inline(always)]
pub fn gradients<const D: usize>(arguments: &GradientArguments, team: Team) {
    fit_each::<D>(arguments, team, [false, true]);
}

/// Gradient, limiter and face states in one pass, so that the slopes never leave the registers.
#[inline(always)]
pub fn muscl<const D: usize>(arguments: &GradientArguments, team: Team) {
    fit_each::<D>(arguments, team, [true, false]);
}

/// The work of [`muscl`] and of [`gradients`], from one fit.
#[inline(always)]
pub fn muscl_with_gradients<const D: usize>(arguments: &GradientArguments, team: Team) {
    fit_each::<D>(arguments, team, [true, true]);
}

#[inline(always)]
fn fit_each<const D: usize>(
    arguments: &GradientArguments,
    team: Team,
    [reconstructs, keeps_gradients]: [bool; 2],
) {
    let Some((clock, states)) = arguments.flow.state.stage_input::<D>() else {
        return;
    };
    let tables = &arguments.tables;
    let finds_ratios = reconstructs || arguments.flow.mesh.order == 1;
    let mut together = BatchSlopes::<D>::ZERO;
    for item in team.items(arguments.batch_count * GROUPS) {
        let batch_slot = arguments.first_batch * GROUPS + item;
        let batch = tables.batch::<D, 2>(batch_slot / GROUPS);
        // Smaller stencils are not worth lining up.
        let is_together = VECTOR_WIDTH > 1 && D == 3;
        if is_together && item.is_multiple_of(GROUPS) {
            together.fit(states, tables, &batch, finds_ratios);
        }
        if !batch.holds(batch_slot % GROUPS) {
            continue;
        }
        let cell = batch.cell(batch_slot % GROUPS);
        if VECTOR_WIDTH == 1 && D == 3 {
            arguments.prefetch::<D>(batch_slot, cell, keeps_gradients);
        }
        let table = (tables.known_to_be(Precision::Double)).of_cell(&batch, batch_slot % GROUPS);
        let slopes = if is_together {
            together.of_cell(batch_slot % GROUPS)
        } else {
            fit::<D>(states, cell, &table)
        };
        let gamma = arguments
            .flow
            .state
            .gas_in(arguments.flow.state.input_level(&clock), cell)
            .gamma;
        if finds_ratios {
            arguments
                .flow
                .state
                .set_pressure_ratio(batch_slot, cell, slopes.pressure_ratio());
        }
        if keeps_gradients {
            keep_gradients(arguments, cell, gamma, &slopes);
        }
        if reconstructs {
            let state = &arguments.flow.state;
            reconstruct(
                arguments,
                gamma,
                &table,
                slopes,
                #[inline(always)]
                |point, found| state.face_states.set(batch_slot, point, found),
            );
        }
    }
}

#[inline(always)]
fn keep_gradients<const D: usize>(
    arguments: &GradientArguments,
    cell: usize,
    gamma: f64,
    slopes: &Slopes<D>,
) {
    let (flow, values) = (&arguments.flow, slopes.values);
    let frame = arguments.frame::<D>(cell);
    let gradient = |variable: usize| slopes.gradient(variable, &frame);
    let (mut velocity, mut velocity_gradient, mut full_gradient) =
        ([0.0; D], [[0.0; D]; D], [[0.0; 3]; 3]);
    for axis in 0..D {
        (velocity[axis], velocity_gradient[axis]) = (values[1 + axis], gradient(1 + axis));
        full_gradient[axis] = padded(velocity_gradient[axis]);
    }
    let (width, rt, model) = (
        arguments.widths.get(cell),
        values[D + 2],
        flow.model.transport.subgrid,
    );
    let is_modelled = D == 3 && model != SubgridModel::None;
    let eddy_viscosity = if is_modelled {
        values[0] * width * width * model.rate(&full_gradient)
    } else {
        0.0
    };
    let (viscosity, conductivity) =
        flow.model
            .transport
            .coefficients(flow.state.gas, rt, eddy_viscosity);
    let hoop_rate = if flow.mesh.is_axisymmetric::<D>() {
        values[2] * arguments.curvatures.get(cell)
    } else {
        0.0
    };
    let diffusion = ViscousState {
        velocity,
        rt,
        velocity_gradient,
        rt_gradient: gradient(D + 2),
        hoop_rate,
        viscosity,
        conductivity,
    };
    flow.viscous_states.set(cell, &diffusion);

    if arguments.flux == Flux::Hybrid {
        let (divergence, quiet) = (diffusion.divergence(), QUIET_RATE * QUIET_RATE * gamma * rt);
        let excess = (1.0 - SHOCKED_SHARE) * divergence * divergence
            - SHOCKED_SHARE * diffusion.vorticity_squared();
        flow.shocked.set(
            cell,
            u8::from(divergence < 0.0 && excess * width * width > SHOCKED_SHARE * quiet),
        );
    }
}

/// Gives `keep` the limited state at each of the table's points.
#[inline(always)]
pub(crate) fn reconstruct<const D: usize>(
    arguments: &GradientArguments,
    gamma: f64,
    table: &CellTable,
    slopes: Slopes<D>,
    mut keep: impl FnMut(usize, Conserved<D>),
) {
    let (flow, points, values) = (
        &arguments.flow,
        usize::from(table.layout.points),
        slopes.values,
    );
    let mut centroid = [0.0; D];
    for axis in 0..D {
        centroid[axis] = table.real(table.layout.mean(axis));
    }
    let offset = |point: usize| subtract(leading::<D>(table.point::<D>(point)), centroid);
    let mut changes = [[0.0; 2]; MAX_VARIABLES];
    for point in 0..points {
        let offset = offset(point);
        for variable in 0..D + 2 {
            let (change, [rise, fall]) =
                (dot(slopes.in_frame[variable], offset), changes[variable]);
            changes[variable] = [max(change, rise), max(-change, fall)];
        }
    }
    let mut shares = [0.0; MAX_VARIABLES];
    for variable in 0..D + 2 {
        let (value, [_, fall]) = (values[variable], changes[variable]);
        let is_velocity = (1..D + 1).contains(&variable);
        let scale_squared = if is_velocity {
            gamma * values[D + 2]
        } else {
            value * value
        };
        shares[variable] =
            arguments
                .limiter
                .factor(changes[variable], slopes.room[variable], scale_squared);
        if !is_velocity && fall > (1.0 - FLOOR) * value {
            shares[variable] = min((1.0 - FLOOR) * value / fall, shares[variable]);
        }
    }
    for point in 0..points {
        let offset = offset(point);
        let value = |variable: usize| {
            values[variable] + shares[variable] * dot(slopes.in_frame[variable], offset)
        };
        let mut velocity = [0.0; D];
        for axis in 0..D {
            velocity[axis] = value(1 + axis);
        }
        let state = Primitive {
            density: value(0),
            velocity,
            pressure: value(D + 1),
        };
        keep(point, flow.state.gas.conserved(state));
    }
}
