//! The kernel that finds the gradients from which output derives its fields.

use eider_core::math::padded;
use eider_core::parallel::{GROUPS, Team, View};

use crate::gradients::GradientArguments;
use crate::slopes::fit;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DerivedArguments {
    pub fit: GradientArguments,
    /// By owned cell: those of the density and of each component of the velocity.
    pub gradients: View<[[f64; 3]; 4]>,
}

/// It follows the halo and the ghosts.
#[inline(always)]
pub fn output_gradients<const D: usize>(arguments: &DerivedArguments, team: Team) {
    let (tables, flow) = (&arguments.fit.tables, &arguments.fit.flow);
    let Some((_, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for batch_slot in team.items(arguments.fit.batch_count * GROUPS) {
        let (batch, group) = (tables.batches.get(batch_slot / GROUPS), batch_slot % GROUPS);
        let cell = batch.cell(group);
        if !batch.holds(group) || cell >= flow.mesh.cells.owned {
            continue;
        }
        let (slopes, frame) = (
            fit::<D>(states, cell, &tables.of_cell(&batch, group)),
            arguments.fit.frame::<D>(cell),
        );
        let mut gradients = [[0.0; 3]; 4];
        for variable in 0..D + 1 {
            gradients[variable] = padded(slopes.gradient(variable, &frame));
        }
        arguments.gradients.set(cell, gradients);
    }
}
