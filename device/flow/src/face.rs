//! One face in one stage: the states at its points, and which flux it takes between them.

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::geometry::{FacePoint, FaceRule};
use eider_core::math::{add_scaled, fma, max, min, normalised};
use eider_core::parallel::{afresh, rolled};
use eider_layout::arrays::States;
use eider_layout::mesh::{FaceFlag, LEAST_STRENGTH, PointMap};
use eider_layout::mixture::row;

use crate::Flow;
use crate::drag::Drag;
use crate::flux::{Flux, LowMach, conduction, hll, hll_share, keep, most_mach, shock_share};
use crate::least_mach::FOR_EDDIES;
use crate::safeguard::{Damping, Jump, relative_jump};
use crate::viscous_order::ViscousFlux;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Riemann,
    /// KEEP on the cell means, because on reconstructed states it can create kinetic energy.
    /// At a skewed face the mean of two cells is far off, and nothing would damp the error.
    Central,
    /// HLL on the cell means, around a cell that an earlier attempt left non-physical.
    Fallback,
}

/// One face, and the point of it that was last visited.
#[derive(Clone, Copy)]
pub(crate) struct Face<'a, const D: usize> {
    flow: &'a Flow,
    means: States,
    pub index: usize,
    method: Method,
    flux: Flux,
    batch_slots: [u32; 2],
    points: [PointMap; 2],
    is_curved: bool,
    /// Whether, in 3D, its cells grow so fast that a stream through them feeds waves.
    is_rough: bool,
    size: f64,
    pressure_ratio: f32,
    /// What the safeguard adds to the jump at each point.
    pub addition: Option<Jump<D>>,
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
        let points = flow.mesh.faces.points.get(index);
        let cell = |side: usize| flow.mesh.faces.cells.get(index)[side] as usize;
        let failed = |side: usize| clock.falls_back(flow.mesh.cells.failed_in.get(cell(side)));
        let is_shocked = || flow.shocked.get(cell(0)) | flow.shocked.get(cell(1)) != 0;
        let batch_slots = flow.mesh.faces.batch_slots.get(index);
        let [left, right] = flow.ratios_beside(index);
        let pressure_ratio = if left > right { left } else { right };
        let method = if clock.is_repeat() && (failed(0) || failed(1)) {
            Method::Fallback
        } else if flux == Flux::Hybrid
            && may_be_central
            && !points[0].is(FaceFlag::Skewed)
            && !points[0].is(FaceFlag::NearExit)
            && !is_shocked()
        {
            Method::Central
        } else {
            Method::Riemann
        };
        let area = flow.mesh.faces.area::<D>(index, 0);
        let (normal, size) = normalised(area);
        let rule = points[0].rule::<D>(flow.mesh.order);
        Self {
            flow,
            means,
            index,
            method,
            flux,
            batch_slots,
            points,
            is_curved: D > 1 && points[0].is(FaceFlag::Curved),
            is_rough: D == 3
                && points[0].safeguard() > LEAST_STRENGTH.into()
                && !(flow.model.is_implicit && clock.is_steady()),
            size,
            pressure_ratio,
            addition: None,
            rule,
            area,
            normal,
            point_area: 0.0,
        }
    }

    /// For a face whose flux will be kept only if it turns out to be in no shock, and has no safeguard.
    #[inline(always)]
    pub fn out_of_shock(self) -> Self {
        Self {
            pressure_ratio: 1.0,
            is_curved: false,
            is_rough: false,
            ..self
        }
    }

    #[inline(always)]
    pub fn is_guarded(&self) -> bool {
        self.points[0].has_safeguard()
    }

    /// Asks the safeguard, if this interior face has one. It notes the addition, and gives the flux of any [`Drag`].
    #[inline(always)]
    pub fn guard(&mut self, clock: &Clock, at_low_mach: bool) -> Conserved<D> {
        if !(self.is_guarded() && self.is_riemann()) {
            return Conserved::ZERO;
        }
        let gas = self.flow.state.gas;
        let mut sums = [Primitive {
            density: 0.0,
            velocity: [0.0; D],
            pressure: 0.0,
        }; 2];
        for point in 0..rolled(self.rule.point_count()) {
            let point = afresh(point);
            let weight = self.rule.point(point).weight;
            for side in 0..2 {
                let state = gas.primitive(self.reconstructed(side, point));
                sums[side] = Primitive {
                    density: fma(weight, state.density, sums[side].density),
                    velocity: add_scaled(sums[side].velocity, weight, state.velocity),
                    pressure: fma(weight, state.pressure, sums[side].pressure),
                };
            }
        }
        let of_states = Jump::between(sums[0], sums[1]);
        let (gas, means, [left, right]) = self.cell_means(clock);
        let of_means = Jump {
            pressure: self
                .flow
                .jump_in_pressure(self.index, means[0].pressure, means[1].pressure),
            temperature: relative_jump(left, right),
            ..Jump::between(means[0], means[1])
        };
        let is_for_newton = self.flow.model.is_implicit && clock.is_steady();
        let damping = Damping::new(
            gas,
            means,
            self.normal,
            self.low_mach(at_low_mach),
            self.flux.keeps_contacts(),
            is_for_newton,
        );
        self.addition = Some(damping.addition(of_means, of_states, self.points[0].safeguard()));
        if D == 1 || is_for_newton || !self.points[0].is(FaceFlag::Tapered) {
            return Conserved::ZERO;
        }
        let drag = Drag {
            means,
            jump: of_states.velocity,
            normal: self.normal,
            area: self.size,
            friction: self.friction(),
        };
        drag.flux(gas, self.flow.model.least_mach.get(0))
    }

    /// The force with which viscosity resists a unit jump in velocity.
    #[inline(always)]
    fn friction(&self) -> f64 {
        let (flow, faces) = (self.flow, &self.flow.mesh.faces);
        if !flow.model.transport.is_viscous {
            return 0.0;
        }
        let viscosity = |cell: u32| flow.viscous_states.get::<D>(cell as usize).viscosity;
        let [left, right] = faces.cells.get(self.index);
        0.5 * (viscosity(left) + viscosity(right)) * faces.reach::<D>(self.index)
    }

    /// The heat that crosses an interior face in a shock.
    #[inline(always)]
    pub fn conduction_in_shock(&self, clock: &Clock) -> Option<f64> {
        let share = shock_share(self.pressure_ratio);
        if share == 0.0 || self.is_central() || self.falls_back() {
            return None;
        }
        let (gas, means, temperatures) = self.cell_means(clock);
        Some(
            share
                * conduction(
                    gas,
                    means,
                    temperatures,
                    normalised(self.area),
                    self.flow.model.is_implicit,
                ),
        )
    }

    /// The stiffer of the two cells' gases, their states, and their temperatures in any one unit.
    #[inline(always)]
    fn cell_means(&self, clock: &Clock) -> (Gas, [Primitive<D>; 2], [f64; 2]) {
        let (flow, [left, right]) = (self.flow, self.flow.mesh.faces.cells.get(self.index));
        let mean = |cell: u32| flow.state.gas.primitive(self.means.get::<D>(cell as usize));
        let means = [mean(left), mean(right)];
        if !flow.state.is_mixture() {
            return (flow.state.gas, means, [means[0].rt(), means[1].rt()]);
        }
        let mixture_state = |cell: u32| {
            flow.state
                .mixture_state(flow.state.input_level(clock), cell as usize)
        };
        let (left, right) = (mixture_state(left), mixture_state(right));
        (
            Gas::new(max(left.get(row::GAMMA), right.get(row::GAMMA))),
            means,
            [left.get(row::TEMPERATURE), right.get(row::TEMPERATURE)],
        )
    }

    #[inline(always)]
    pub fn reconstructed(&self, side: usize, point: usize) -> Conserved<D> {
        let (batch_slot, point) = self.place(side == 0, point);
        self.flow.state.face_states.get::<D>(batch_slot, point)
    }

    /// Moves to a point, and gives the states on its two sides.
    #[inline(always)]
    pub fn visit(&mut self, index: usize) -> [Primitive<D>; 2] {
        let (flow, gas) = (self.flow, self.flow.state.gas);
        // One branch for both sides lets a GPU overlap their loads.
        let (left, right) = if flow.mesh.order > 1 && self.is_riemann() {
            (self.reconstructed(0, index), self.reconstructed(1, index))
        } else {
            let [left, right] = flow.mesh.faces.cells.get(self.index);
            (
                self.means.get::<D>(left as usize),
                self.means.get::<D>(right as usize),
            )
        };
        self.move_to(index);
        [gas.primitive(left), gas.primitive(right)]
    }

    /// A point's states with what the safeguard adds to their jump.
    #[inline(always)]
    pub fn widen(&self, states: [Primitive<D>; 2]) -> [Primitive<D>; 2] {
        match self.addition {
            Some(addition) => addition.widen(states),
            None => states,
        }
    }

    /// The state on one side of a point, at a face that takes the Riemann solver.
    #[inline(always)]
    pub fn state_at(&self, side: usize, index: usize) -> Conserved<D> {
        if self.flow.mesh.order > 1 {
            self.reconstructed(side, index)
        } else {
            let cells = self.flow.mesh.faces.cells.get(self.index);
            self.means.get::<D>(cells[side] as usize)
        }
    }

    /// The area vector that the face would have if it were all as it is at a point.
    #[inline(always)]
    pub fn area_at(&self, index: usize) -> [f64; D] {
        if self.is_curved {
            self.flow.mesh.faces.curved_area(self.index, index)
        } else if D > 1 && self.points[0].is(FaceFlag::Warped) {
            self.warped_area(self.rule.point(index))
        } else {
            self.area
        }
    }

    #[inline(always)]
    fn warped_area(&self, point: FacePoint) -> [f64; D] {
        (self.flow.mesh.faces).warped_area(self.index, self.area, point)
    }

    /// Finds a point's normal and its share of the area.
    #[inline(always)]
    pub fn move_to(&mut self, index: usize) {
        let (faces, point) = (&self.flow.mesh.faces, self.rule.point(index));
        if self.is_curved {
            (self.normal, self.size) = normalised(faces.curved_area(self.index, index));
        } else if D > 1 && self.points[0].is(FaceFlag::Warped) {
            (self.normal, self.size) = normalised(self.warped_area(point));
        }
        self.point_area = point.weight * self.size;
    }

    #[inline(always)]
    pub fn convection(
        &self,
        gas: Gas,
        left: Primitive<D>,
        right: Primitive<D>,
        at_low_mach: bool,
    ) -> Conserved<D> {
        if self.is_central() {
            return keep(gas, left, right, self.normal);
        }
        let (share, mut found) = (self.hll_share(), Conserved::ZERO);
        if share < 1.0 {
            let low_mach = self.low_mach(at_low_mach);
            let (left, right) = low_mach.correct(gas, left, right, self.normal);
            found = self.flux.solve(gas, left, right, self.normal);
        }
        if share > 0.0 {
            found = found.add_scaled(share, hll(gas, left, right, self.normal).minus(found));
        }
        found
    }

    /// Adds one gas's [`Self::convection`] over the whole face, if it is wanted. A branch round the loop
    /// would make its loads wait for that verdict.
    #[inline(always)]
    pub fn integral(
        &mut self,
        mut total: Conserved<D>,
        is_wanted: bool,
        at_low_mach: bool,
    ) -> Conserved<D> {
        for point in 0..rolled(usize::from(is_wanted) * self.rule.point_count()) {
            let states = self.visit(point);
            let [left, right] = self.widen(states);
            let found = self.convection(self.flow.state.gas, left, right, at_low_mach);
            total = total.add_scaled(self.point_area, found);
        }
        total
    }

    /// The same with a shock's conduction.
    #[inline(always)]
    pub fn special_integral(
        &mut self,
        drag: Conserved<D>,
        clock: &Clock,
        at_low_mach: bool,
    ) -> Conserved<D> {
        let mut total = self.integral(drag, true, at_low_mach);
        if let Some(heat) = self.conduction_in_shock(clock) {
            total.energy += heat;
        }
        total
    }

    #[inline(always)]
    pub fn with_diffusion(&self, convected: Conserved<D>) -> Conserved<D> {
        if self.flow.model.transport.is_viscous {
            convected.add_scaled(1.0, self.diffusion())
        } else {
            convected
        }
    }

    /// How much of the flux is HLL's, in place of the one that the case names.
    #[inline(always)]
    pub fn hll_share(&self) -> f64 {
        match self.method {
            Method::Riemann if self.flux.keeps_contacts() => hll_share(self.pressure_ratio),
            Method::Riemann | Method::Central => 0.0,
            Method::Fallback => 1.0,
        }
    }

    /// Whether the face takes the Riemann solver that the case names.
    #[inline(always)]
    pub fn is_riemann(&self) -> bool {
        self.method == Method::Riemann
    }

    #[inline(always)]
    pub fn low_mach(&self, is_wanted: bool) -> LowMach {
        let (model, flags) = (&self.flow.model, self.points[0]);
        let (mut least, mut most) = (model.least_mach.get(0), 1.0);
        // An eddy is no less slow for being carried by a fast stream, and must not be damped at that stream's speed.
        if D == 3 && model.resolves_eddies && !self.is_rough && !flags.is(FaceFlag::NearExit) {
            most = most_mach(self.pressure_ratio);
            // With `hybrid`, an even face is upwind only in a shock.
            if self.flux != Flux::Hybrid && flags.is(FaceFlag::Even) {
                least = min(FOR_EDDIES + most, least);
            }
        }
        LowMach {
            // Across thin cells the full damping is small anyway, and high orders need it.
            share: if is_wanted && !flags.is(FaceFlag::Thin) {
                1.0 - shock_share(self.pressure_ratio)
            } else {
                0.0
            },
            least,
            most,
            spares_shear: self.is_rough,
        }
    }

    /// What viscosity and conduction carry through an interior face.
    #[inline(always)]
    pub fn diffusion(&self) -> Conserved<D> {
        let (flow, high) = (self.flow, self.fourth_order());
        if high.is_whole() {
            return high.flux;
        }
        let [left, right] = flow.mesh.faces.cells.get(self.index);
        let low = flow.viscous_states.get::<D>(left as usize).flux_to(
            &flow.viscous_states.get::<D>(right as usize),
            flow.mesh.faces.centroid_offset(self.index),
            self.area,
        );
        high.blend(low)
    }

    /// Its viscous flux of that order, which may have no share.
    #[inline(always)]
    pub fn fourth_order(&self) -> ViscousFlux<D> {
        if self.flow.model.has_viscous_fluxes && !self.falls_back() {
            ViscousFlux::read(self.flow, self.index)
        } else {
            ViscousFlux::NONE
        }
    }

    #[inline(always)]
    pub fn is_central(&self) -> bool {
        self.method == Method::Central
    }

    #[inline(always)]
    pub fn falls_back(&self) -> bool {
        self.method == Method::Fallback
    }

    /// The batch slot of one side's cell, and its number for a point of the face.
    #[inline(always)]
    pub fn place(&self, is_left: bool, index: usize) -> (usize, usize) {
        let (batch_slot, points) = if is_left {
            (self.batch_slots[0], self.points[0])
        } else {
            (self.batch_slots[1], self.points[1])
        };
        (batch_slot as usize, points.point(index))
    }

    #[inline(always)]
    pub fn store(&self, total: Conserved<D>) {
        self.flow.set_flux(self.index, total);
    }
}
