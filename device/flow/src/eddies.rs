//! Random turbulence, as a sum of Fourier modes (Kraichnan 1970), for the initial state and for inlets.
//!
//! It is a function of place and time alone, so it needs no memory and knows no partition.

use core::f64::consts::{PI, TAU};

use eider_core::exponential::{exp, polynomial};
use eider_core::fields::Fields;
use eider_core::geometry::Span;
use eider_core::math::{Vector, add_scaled, dot, fma, leading, scale, sqrt};
use eider_core::parallel::{Team, View};

use crate::Flow;
use crate::boundary::points::BoundaryPoint;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mode {
    /// In turns, as the phase is.
    pub wavevector: Vector,
    pub phase: f64,
    /// It is across the wavevector, so that the mode has no divergence.
    pub amplitude: Vector,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Eddies {
    pub modes: View<Mode>,
    /// Its further fields are the r.m.s. of each component and the integral length. Without them,
    /// the amplitudes are final.
    pub fields: Fields,
    pub is_shaped: bool,
}

/// cos(2 pi x) to 1e-9, by Taylor's series for the sine of what is left of a quarter turn.
#[inline(always)]
fn cosine(turns: f64) -> f64 {
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const SINE: [f64; 7] = [
        1.0,
        -1.0 / 6.0,
        1.0 / 120.0,
        -1.0 / 5040.0,
        1.0 / 362_880.0,
        -1.0 / 39_916_800.0,
        1.0 / 6_227_020_800.0,
    ];
    let angle = TAU * (0.25 - (turns - ((turns + ROUNDER) - ROUNDER)).abs());
    angle * polynomial(SINE, angle * angle)
}

impl Eddies {
    /// The fields are taken at `position`, and the pattern at `origin`. Modes that a cell does not resolve are left out.
    #[inline(always)]
    fn velocity<const D: usize>(
        &self,
        [position, origin]: [Vector; 2],
        time: f64,
        is_resolved: impl Fn(Vector) -> bool,
    ) -> Vector {
        let field = |index| self.fields.further(index, position, time);
        let length = if self.is_shaped { field(1) } else { 0.0 };
        let (mut sum, mut squares) = ([0.0; 3], 0.0);
        for index in 0..self.modes.len() {
            let mode = self.modes.get(index);
            let mut share = 1.0;
            if self.is_shaped {
                // The root of the spectrum of a Gaussian correlation: k^(D + 1) exp(-(k L)² / pi).
                let square = dot(mode.wavevector, mode.wavevector);
                let power = if D == 3 {
                    square
                } else {
                    sqrt(square * sqrt(square))
                };
                share = power * exp(-2.0 * PI * square * length * length);
                squares = fma(share * share, dot(mode.amplitude, mode.amplitude), squares);
            }
            if is_resolved(mode.wavevector) {
                let wave = cosine(dot(mode.wavevector, origin) + mode.phase);
                sum = add_scaled(sum, share * wave, mode.amplitude);
            }
        }
        if self.is_shaped && squares > 0.0 {
            scale(field(0) * sqrt(2.0 * D as f64 / squares), sum)
        } else {
            sum
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StirArguments {
    pub flow: Flow,
    pub eddies: Eddies,
    /// By owned cell.
    pub spans: View<Span>,
}

/// Adds the eddies to the solution, whose pressure stays.
#[inline(always)]
pub fn stir_cells<const D: usize>(arguments: &StirArguments, team: Team) {
    let flow = &arguments.flow;
    for cell in team.items(flow.mesh.cells.owned) {
        let span = arguments.spans.get(cell);
        let change =
            (arguments.eddies).velocity::<D>([span.centroid; 2], 0.0, |turns| span.resolves(turns));
        flow.accelerate::<D>(flow.state.clock.get(0).level, cell, leading(change));
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InletArguments {
    pub flow: Flow,
    pub eddies: Eddies,
    /// The velocity at which the pattern is carried in.
    pub stream: Vector,
    pub boundary_points: View<BoundaryPoint>,
    /// The numbers of the inlet's among those.
    pub own_points: View<u32>,
}

/// It follows the prescription of the boundaries.
#[inline(always)]
pub fn stir_inlet<const D: usize>(arguments: &InletArguments, team: Team) {
    let (flow, prescribed) = (&arguments.flow, arguments.flow.boundaries.prescribed);
    let time = flow.state.clock.get(0).stage_time(flow.state.coefficients);
    for item in team.items(arguments.own_points.len()) {
        let point = arguments.own_points.get(item) as usize;
        let position = arguments.boundary_points.get(point).position;
        let origin = add_scaled(position, -time, arguments.stream);
        let change = (arguments.eddies).velocity::<D>([position, origin], time, |_| true);
        let mut state = prescribed.get(point);
        for axis in 0..D {
            state[1 + axis] += change[axis];
        }
        prescribed.set(point, state);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_cosine_is_that_of_the_library() {
        for turns in (-4000..4000).map(|step| 0.0137 * f64::from(step)) {
            assert!((super::cosine(turns) - libm::cos(super::TAU * turns)).abs() < 1e-9);
        }
    }
}
