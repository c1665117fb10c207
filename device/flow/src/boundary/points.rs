//! The kernel that evaluates a case's expressions at boundaries.

use eider_core::fields::Fields;
use eider_core::math::Vector;
use eider_core::parallel::{Team, View};

use super::Backflow;
use crate::Flow;
use crate::initial::evaluate_state;

/// A place where a boundary's state is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BoundaryPoint {
    pub position: Vector,
    /// Which state of the [`Fields`] applies.
    pub state: usize,
    /// An outlet's.
    pub backflow: Option<Backflow>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub flow: Flow,
    pub fields: Fields,
    pub boundary_points: View<BoundaryPoint>,
}

#[inline(always)]
pub fn prescribe_boundaries(arguments: &PrescribeArguments, team: Team) {
    let flow = &arguments.flow;
    let time = flow.state.clock.get(0).stage_time(flow.state.coefficients);
    for index in team.items(arguments.boundary_points.len()) {
        let boundary_point = arguments.boundary_points.get(index);
        let mixture_state = flow
            .state
            .is_mixture()
            .then(|| flow.model.mixture.at_boundary_point(index as u32));
        let (fields, thermo) = (arguments.fields, &flow.model.mixture.thermo);
        let mut state = if let Some(backflow) = boundary_point.backflow {
            backflow.prescribe(
                (fields, boundary_point.state),
                boundary_point.position,
                time,
                thermo,
                mixture_state,
            )
        } else {
            evaluate_state(
                fields,
                boundary_point.state,
                boundary_point.position,
                time,
                thermo,
                mixture_state,
            )
        };
        for scalar in 0..fields.scalars {
            // What flows back into an outlet has the initial scalars.
            let (from, time) = boundary_point
                .backflow
                .map_or((boundary_point.state, time), |_| (0, 0.0));
            let value = fields.scalar(from, scalar, boundary_point.position, time);
            flow.model.scalars.set_given(index as u32, scalar, value);
            if !value.is_finite() {
                state.density = 0.0;
            }
        }
        flow.boundaries.prescribed.set(index, state.to_array());
        if let Some(mixture_state) = mixture_state {
            mixture_state.set_caloric(flow.model.mixture.at_pressure(
                mixture_state,
                state.density,
                state.pressure,
            ));
        }
    }
}
