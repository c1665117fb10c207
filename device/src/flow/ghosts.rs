//! The kernel that gives states to the mirror images that stencils reach.

use super::boundary::{Boundary, BoundaryKind};
use super::storage::Flow;
use crate::math::{Vector, dot, leading};
use crate::parallel::{Team, View};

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
    let Some((clock, states)) = flow.stage_input::<D>() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let ghost = arguments.ghosts.get(index);
        let (level, source) = (flow.input_level(&clock), ghost.source as usize);
        let (mut state, gas) = (
            flow.gas.primitive(states.get::<D>(source)),
            flow.gas_in(level, source),
        );
        let mut mixture_state = flow.is_mixture().then(|| flow.mixture_state(level, source));
        for step in ghost.first_reflection..ghost.first_reflection + ghost.reflections {
            let Reflection { normal, boundary } = arguments.reflections.get(step as usize);
            let wall_constant = mixture_state.map_or(1.0, |mixture_state| {
                flow.mixture
                    .thermo
                    .gas_constant(|species| mixture_state.fraction(species))
            });
            let image =
                boundary.ghost_state(gas, wall_constant, state, leading(normal), flow.prescribed);
            // A boundary's expressions need not make sense outside the mesh.
            if !image.is_physical() {
                continue;
            }
            state = image;
            let keeps_own = boundary.is_nonreflecting()
                || boundary.kind == BoundaryKind::Outlet
                || boundary.kind == BoundaryKind::Farfield
                    && dot(image.velocity, leading(normal)) > 0.0;
            if flow.is_mixture() && boundary.kind.brings_gas() && !keeps_own {
                mixture_state = Some(flow.mixture.at_boundary_point(boundary.boundary_point));
            }
        }
        if let Some(mixture_state) = mixture_state {
            flow.set_ghost_mixture_state(level, arguments.first_slot + index, mixture_state, state);
        }
        states.set(
            arguments.first_slot + index,
            flow.gas.conserved(state),
            state.pressure,
        );
    }
}
