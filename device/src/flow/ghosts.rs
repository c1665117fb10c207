//! The kernel that gives states to the mirror images that stencils reach.

use super::boundary::Boundary;
use super::storage::Flow;
use crate::math::{Vector, leading};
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
    let Some((_, states)) = flow.stage_input::<D>() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let ghost = arguments.ghosts.get(index);
        let mut state = flow.gas.primitive(states.get::<D>(ghost.source as usize));
        for step in ghost.first_reflection..ghost.first_reflection + ghost.reflections {
            let Reflection { normal, boundary } = arguments.reflections.get(step as usize);
            let image = boundary.image(flow.gas, state, leading(normal), flow.prescribed);
            // A boundary's expressions need not make sense outside the mesh.
            if image.is_physical() {
                state = image;
            }
        }
        states.set(
            arguments.first_slot + index,
            flow.gas.conserved(state),
            state.pressure,
        );
    }
}
