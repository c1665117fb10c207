//! What diffusion depends on at a point of a face.

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add_products, add_scaled, dot, fma, quick_inverse, scale};
use eider_core::unrolled;

use crate::Flow;
use crate::viscous::ViscousState;

/// The state where the conserved variables have these values and gradients. Its coefficients are one.
/// `curvature` is one over the distance from the axis in axisymmetric flow, and otherwise zero.
#[inline(always)]
pub(super) fn viscous_state<const D: usize>(
    values: Conserved<D>,
    mut gradients: [[f64; D]; MAX_VARIABLES],
    gamma: f64,
    curvature: f64,
) -> ViscousState<D> {
    let (per_density, mut per_mass) = (quick_inverse(values.density), [0.0; MAX_VARIABLES]);
    for variable in 1..D + 2 {
        per_mass[variable] = values[variable] * per_density;
        gradients[variable] = scale(
            per_density,
            add_scaled(gradients[variable], -per_mass[variable], gradients[0]),
        );
    }
    let (mut velocity, mut velocity_gradient, mut heat_gradient) =
        ([0.0; D], [[0.0; D]; D], gradients[D + 1]);
    for axis in 0..D {
        (velocity[axis], velocity_gradient[axis]) = (per_mass[1 + axis], gradients[1 + axis]);
        heat_gradient = add_scaled(heat_gradient, -velocity[axis], velocity_gradient[axis]);
    }
    ViscousState {
        velocity,
        rt: (gamma - 1.0) * fma(-0.5, dot(velocity, velocity), per_mass[D + 1]),
        velocity_gradient,
        rt_gradient: scale(gamma - 1.0, heat_gradient),
        hoop_rate: if D == 2 {
            velocity[D - 1] * curvature
        } else {
            0.0
        },
        viscosity: 1.0,
        conductivity: 1.0,
    }
}

/// Adds the gradients of `N` cells that have these slopes in their frames.
#[inline(always)]
pub(super) fn add_out_of_frame<const D: usize, const N: usize>(
    gradient: &mut [[f64; N]; D],
    slopes: &[[f64; N]; D],
    frame: &[[[f64; N]; D]; D],
) {
    unrolled!(D, |row| unrolled!(D, |column| if column <= row {
        gradient[column] = add_products(gradient[column], slopes[row], frame[row][column]);
    }));
}

/// Whether a polynomial that has this state, in a cell of that mean R T, is fit for use.
#[inline(always)]
pub(super) fn is_trusted(density: f64, rt: f64, mean_rt: f64) -> bool {
    (density > 0.0) & (rt > 0.0) & (rt < 10.0 * mean_rt)
}

/// The part of a cell's viscosity that is a model's.
#[inline(always)]
pub(super) fn eddy_viscosity<const D: usize>(flow: &Flow, cell: &ViscousState<D>) -> f64 {
    let transport = flow.model.transport;
    if transport.has_eddy_viscosity {
        cell.viscosity - transport.coefficients(flow.state.gas, cell.rt, 0.0).0
    } else {
        0.0
    }
}
