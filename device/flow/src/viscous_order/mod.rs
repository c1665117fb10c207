//! Viscous fluxes of fourth order, from the gradients of TENO's central polynomials.
//!
//! Each cell integrates its own polynomial's flux over its faces. A face takes the mean of its two sides, and a
//! damping term in the jump between them (Nishikawa 2010). That replaces the flux of second order wherever
//! both cells are smooth.

pub mod boundary;
pub mod interior;
mod side;

use eider_core::gas::Conserved;
use eider_core::math::{add, dot, fma, scale};
use eider_core::parallel::View;
use eider_layout::mesh::CellFace;

use crate::Flow;
use crate::face::Face;
use crate::viscous::ViscousState;

/// What a cell has found of one of its faces.
#[derive(Clone, Copy)]
pub(crate) struct SideFlux<const D: usize> {
    /// The whole of it at a boundary, and otherwise without the damping.
    flux: Conserved<D>,
    /// Means over the face.
    velocity: [f64; D],
    rt: f64,
    /// From 0 for a flux of second order to 1 for this one.
    share: f64,
}

/// Those of [`Flow::side_fluxes`].
pub const fn side_rows(dimension: usize) -> usize {
    2 * dimension + 3
}

pub(crate) const MOST_ROWS: usize = side_rows(3);

impl<const D: usize> SideFlux<D> {
    #[inline(always)]
    fn place(flow: &Flow, face: usize, side: usize) -> (View<f64>, usize) {
        let stride = flow.mesh.faces.count;
        (
            flow.side_fluxes.from(side * side_rows(D) * stride + face),
            stride,
        )
    }

    #[inline(always)]
    pub fn numbers(flow: &Flow, face: usize, side: usize) -> [f64; MOST_ROWS] {
        let ((rows, stride), mut numbers) = (Self::place(flow, face, side), [0.0; MOST_ROWS]);
        for row in 0..side_rows(D) {
            numbers[row] = rows.get(row * stride);
        }
        numbers
    }

    #[inline(always)]
    pub fn of(numbers: [f64; MOST_ROWS]) -> Self {
        let (mut momentum, mut velocity) = ([0.0; D], [0.0; D]);
        for axis in 0..D {
            (momentum[axis], velocity[axis]) = (numbers[axis], numbers[D + axis]);
        }
        Self {
            flux: Conserved {
                density: 0.0,
                momentum,
                energy: numbers[2 * D],
            },
            velocity,
            rt: numbers[2 * D + 1],
            share: numbers[2 * D + 2],
        }
    }

    #[inline(always)]
    pub fn read(flow: &Flow, face: usize, side: usize) -> Self {
        Self::of(Self::numbers(flow, face, side))
    }

    #[inline(always)]
    fn write(&self, flow: &Flow, face: CellFace) {
        let (rows, stride) = Self::place(flow, face.face(), face.side());
        for axis in 0..D {
            rows.set(axis * stride, self.flux.momentum[axis]);
            rows.set((D + axis) * stride, self.velocity[axis]);
        }
        rows.set(2 * D * stride, self.flux.energy);
        rows.set((2 * D + 1) * stride, self.rt);
        rows.set((2 * D + 2) * stride, self.share);
    }
}

/// Goes some way from the flux of second order to that of fourth. Without a share, `high` may be anything.
#[inline(always)]
fn blend<const D: usize>(low: Conserved<D>, high: Conserved<D>, share: f64) -> Conserved<D> {
    let mut flux = low;
    for variable in 1..D + 2 {
        let blended = fma(share, high[variable] - low[variable], low[variable]);
        flux[variable] = if share > 0.0 { blended } else { low[variable] };
    }
    flux
}

/// The viscous flux of an interior face, given that of second order and the states of its cells.
#[inline(always)]
pub(crate) fn between_sides<const D: usize>(
    low: Conserved<D>,
    [left, right]: [SideFlux<D>; 2],
    [one, other]: &[ViscousState<D>; 2],
    centroid_offset: [f64; D],
    area: [f64; D],
) -> Conserved<D> {
    let across = scale(1.0 / dot(centroid_offset, area), area);
    let mut damping = ViscousState {
        velocity: scale(0.5, add(left.velocity, right.velocity)),
        rt_gradient: scale(right.rt - left.rt, across),
        hoop_rate: 0.0,
        ..one.midway_to(other)
    };
    for axis in 0..D {
        damping.velocity_gradient[axis] = scale(right.velocity[axis] - left.velocity[axis], across);
    }
    let high = (damping.flux(area)).add_scaled(1.0, left.flux.midway_to(right.flux));
    blend(low, high, left.share * right.share)
}

/// The viscous flux of a boundary face, given that of second order.
#[inline(always)]
pub(crate) fn at_boundary<const D: usize>(
    flow: &Flow,
    face: &Face<D>,
    low: Conserved<D>,
) -> Conserved<D> {
    if !flow.model.has_side_fluxes || face.falls_back() {
        return low;
    }
    let side = SideFlux::<D>::read(flow, face.index, 0);
    blend(low, side.flux, side.share)
}
