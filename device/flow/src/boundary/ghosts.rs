//! The kernel that gives states to the mirror images that stencils reach.

use eider_core::math::{Vector, dot, leading};
use eider_core::parallel::{Team, View};

use super::{Boundary, Contact, Inflow};
use crate::Flow;

/// A cell seen through one or more boundaries.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ghost {
    pub source: u32,
    pub first_reflection: u32,
    pub reflections: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reflection {
    pub normal: Vector,
    pub boundary: Boundary,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GhostArguments {
    pub flow: Flow,
    /// The slot of the first ghost.
    pub first_slot: usize,
    pub ghosts: View<Ghost>,
    pub reflections: View<Reflection>,
}

#[inline(always)]
pub fn fill_ghosts<const D: usize>(arguments: &GhostArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let ghost = arguments.ghosts.get(index);
        let (level, source) = (flow.state.input_level(&clock), ghost.source as usize);
        let (mut state, gas) = (
            flow.state.gas.primitive(states.get::<D>(source)),
            flow.state.gas_in(level, source),
        );
        let mut mixture_state = flow
            .state
            .is_mixture()
            .then(|| flow.state.mixture_state(level, source));
        let mut given_at = None;
        for step in ghost.first_reflection..ghost.first_reflection + ghost.reflections {
            let Reflection { normal, boundary } = arguments.reflections.get(step as usize);
            let wall_constant = mixture_state.map_or(1.0, |mixture_state| {
                flow.model
                    .mixture
                    .thermo
                    .gas_constant(|species| mixture_state.fraction(species))
            });
            let (normal, properties) = (leading(normal), boundary.properties());
            let contact = Contact {
                boundaries: &flow.boundaries,
                boundary,
                gas,
                inside: state,
                normal,
            };
            let image = boundary.kind.ghost_state(&contact, wall_constant);
            // A boundary's expressions need not make sense outside the mesh.
            if !image.is_physical() {
                continue;
            }
            state = image;
            let is_given = match properties.inflow {
                Inflow::Own | Inflow::Backflow => false,
                Inflow::Prescribed => !properties.is_nonreflecting,
                Inflow::WhereItEnters => dot(image.velocity, normal) <= 0.0,
            };
            if is_given {
                given_at = Some(boundary.boundary_point);
                mixture_state = mixture_state.map(|_| {
                    flow.model
                        .mixture
                        .at_boundary_point(boundary.boundary_point)
                });
            }
        }
        for scalar in 0..flow.model.scalars.count() {
            let values = flow.scalar_values(&clock, level, scalar);
            let value = given_at.map_or(values.get(source), |point| {
                flow.model.scalars.given(point, scalar)
            });
            values.set(arguments.first_slot + index, value);
        }
        if let Some(mixture_state) = mixture_state {
            flow.set_ghost_mixture_state(level, arguments.first_slot + index, mixture_state, state);
        }
        states.set(
            arguments.first_slot + index,
            flow.state.gas.conserved(state),
            state.pressure,
        );
    }
}
