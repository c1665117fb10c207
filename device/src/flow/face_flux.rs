//! The kernel that integrates the flux over interior faces, and what boundary faces share with it.

use super::flux::{Flux, hll, keep, low_mach};
use super::storage::{Flow, PointMap, Quirk, States};
use crate::clock::Clock;
use crate::gas::{Conserved, Gas, Primitive};
use crate::geometry::FaceRule;
use crate::math::{add_scaled, normalised};
use crate::parallel::{Team, VECTOR_WIDTH, rolled};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FluxArguments {
    pub flow: Flow,
    /// For boundary faces. The interior has a kernel for each flux.
    pub flux: Flux,
    pub low_mach: bool,
}

#[inline(always)]
pub fn interior_flux<const D: usize>(arguments: &FluxArguments, flux: Flux, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    if const { VECTOR_WIDTH > 1 } {
        return super::face_runs::integrate::<D>(arguments, flux, &clock, means, team);
    }
    for index in team.backwards().items(flow.faces.with_flux) {
        let mut face = Face::<D>::new(flow, &clock, means, index, flux, true);
        let mut total = Conserved::<D>::ZERO;
        for point in 0..rolled(face.rule.point_count()) {
            let [left, right] = face.visit(point);
            total = total.add_scaled(
                face.point_area,
                face.convection(flow.gas, left, right, arguments.low_mach),
            );
        }
        if flow.transport.is_viscous {
            total = total.add_scaled(1.0, face.diffusion());
        }
        face.store(total);
    }
}

#[inline(always)]
pub(super) fn riemann<const D: usize>(
    flux: Flux,
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
    is_corrected: bool,
) -> Conserved<D> {
    let (left, right) = if is_corrected {
        low_mach(gas, left, right)
    } else {
        (left, right)
    };
    flux.solve(gas, left, right, normal)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Riemann,
    /// HLL inside a strong shock. At high order the jump across a face no longer shows where the
    /// shock lies, so rotation alone leaves a kink in a Mach stem.
    Damped,
    /// KEEP on the cell means, because on reconstructed states it can create kinetic energy.
    /// At a skewed face the mean of two cells is far off, and nothing would damp the error.
    Central,
    /// HLL on the cell means, around a cell that an earlier attempt left non-physical.
    Fallback,
}

/// One face, and the point of it that was last visited.
pub(super) struct Face<'a, const D: usize> {
    flow: &'a Flow,
    means: States,
    pub index: usize,
    method: Method,
    flux: Flux,
    seats: [u32; 2],
    points: [PointMap; 2],
    size: f64,
    pub rule: FaceRule,
    pub area: [f64; D],
    pub normal: [f64; D],
    pub point_area: f64,
}

impl<'a, const D: usize> Face<'a, D> {
    #[inline(always)]
    pub fn new(
        flow: &'a Flow,
        clock: &Clock,
        means: States,
        index: usize,
        flux: Flux,
        may_be_central: bool,
    ) -> Self {
        let points = flow.faces.points.get(index);
        let cell = |side: usize| flow.faces.cells.get(index)[side] as usize;
        let failed = |side: usize| clock.falls_back(flow.cells.failed_in.get(cell(side)));
        let is_shocked = || flow.shocked.get(cell(0)) | flow.shocked.get(cell(1));
        let method = if clock.attempt > clock.first_attempt && (failed(0) || failed(1)) {
            Method::Fallback
        } else if flux == Flux::Hybrid
            && may_be_central
            && !points[0].is(Quirk::Skewed)
            && !is_shocked()
        {
            Method::Central
        } else if flux == Flux::RotatedHll && is_shocked() {
            Method::Damped
        } else {
            Method::Riemann
        };
        let area = flow.faces.area::<D>(index, 0);
        let (normal, size) = normalised(area);
        let (seats, rule) = (flow.faces.seats.get(index), points[0].rule::<D>(flow.order));
        Self {
            flow,
            means,
            index,
            method,
            flux,
            seats,
            points,
            size,
            rule,
            area,
            normal,
            point_area: 0.0,
        }
    }

    /// Moves to a point, and gives the states on its two sides.
    #[inline(always)]
    pub fn visit(&mut self, index: usize) -> [Primitive<D>; 2] {
        let ([left, right], gas) = (self.visit_conserved(index), self.flow.gas);
        [gas.primitive(left), gas.primitive(right)]
    }

    #[inline(always)]
    pub fn visit_conserved(&mut self, index: usize) -> [Conserved<D>; 2] {
        let (flow, faces) = (self.flow, &self.flow.faces);
        let (left, right) =
            if flow.order > 1 && matches!(self.method, Method::Riemann | Method::Damped) {
                let state = |side: usize| {
                    flow.face_states
                        .get::<D>(self.seats[side] as usize, self.points[side].point(index))
                };
                (state(0), state(1))
            } else {
                let [left, right] = faces.cells.get(self.index);
                (
                    self.means.get::<D>(left as usize),
                    self.means.get::<D>(right as usize),
                )
            };
        let point = self.rule.point(index);
        if D > 1 && self.points[0].is(Quirk::Warped) {
            let along_u = add_scaled(self.area, point.u, faces.area(self.index, 1));
            let area = if D == 3 {
                add_scaled(along_u, point.v, faces.area(self.index, 2))
            } else {
                along_u
            };
            (self.normal, self.size) = normalised(area);
        }
        self.point_area = point.weight * self.size;
        [left, right]
    }

    #[inline(always)]
    pub fn convection(
        &self,
        gas: Gas,
        left: Primitive<D>,
        right: Primitive<D>,
        at_low_mach: bool,
    ) -> Conserved<D> {
        if self.is_riemann() {
            let is_corrected = self.corrects(at_low_mach);
            riemann(self.flux, gas, left, right, self.normal, is_corrected)
        } else {
            self.substitute(gas, left, right)
        }
    }

    /// Whether the face takes the Riemann solver that the case names.
    #[inline(always)]
    pub fn is_riemann(&self) -> bool {
        self.method == Method::Riemann
    }

    /// Across thin cells the full damping is small anyway, and high orders need it.
    #[inline(always)]
    pub fn corrects(&self, at_low_mach: bool) -> bool {
        at_low_mach && !self.points[0].is(Quirk::Thin)
    }

    /// The flux of a face that does not take that solver.
    #[inline(always)]
    pub fn substitute(&self, gas: Gas, left: Primitive<D>, right: Primitive<D>) -> Conserved<D> {
        if self.is_central() {
            keep(gas, left, right, self.normal)
        } else {
            hll(gas, left, right, self.normal)
        }
    }

    /// What viscosity and conduction carry through an interior face.
    #[inline(always)]
    pub fn diffusion(&self) -> Conserved<D> {
        let (flow, [left, right]) = (self.flow, self.flow.faces.cells.get(self.index));
        let (left, right) = (
            flow.diffusions.get::<D>(left as usize),
            flow.diffusions.get::<D>(right as usize),
        );
        let on_face =
            left.midway_to(&right)
                .corrected(&left, &right, flow.faces.span(self.index), self.area);
        on_face.flux(self.area)
    }

    #[inline(always)]
    pub fn is_central(&self) -> bool {
        self.method == Method::Central
    }

    #[inline(always)]
    pub fn falls_back(&self) -> bool {
        self.method == Method::Fallback
    }

    /// The seat of one side's cell, and its number for a point of the face.
    #[inline(always)]
    pub fn place(&self, is_left: bool, index: usize) -> (usize, usize) {
        let (seat, points) = if is_left {
            (self.seats[0], self.points[0])
        } else {
            (self.seats[1], self.points[1])
        };
        (seat as usize, points.point(index))
    }

    #[inline(always)]
    pub fn store(&self, total: Conserved<D>) {
        self.flow.set_flux(self.index, total);
    }
}
