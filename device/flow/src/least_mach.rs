//! The floor of the low-Mach correction, and the kernels that lower it for a slow flow in implicit steps.
//!
//! The floor keeps some damping of sound in gas at rest, where the published correction has none. It damps
//! the flow too, so it may not be far above the flow's own Mach number.

use eider_core::math::{largest_noted, length, max, min};
use eider_core::parallel::{Team, View};

use crate::Flow;

pub const USUAL: f64 = 0.1;
/// That for eddies at an even face, where no error of the mesh's has to be damped.
pub const FOR_EDDIES: f64 = 0.025;
/// Below it, round-off in the pressure would show in the velocity.
const LOWEST: f64 = 1e-4;
/// The floor over the largest Mach number.
const MARGIN: f64 = 10.0;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MachArguments {
    pub flow: Flow,
    /// A word for the [largest](largest_noted) Mach number, with all its bits set at the start.
    pub fastest: View<u64>,
}

#[inline(always)]
pub fn note_fastest<const D: usize>(arguments: &MachArguments, team: Team) {
    let state = &arguments.flow.state;
    let Some((clock, states)) = state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(arguments.flow.mesh.cells.owned) {
        let own = state.gas.primitive(states.get::<D>(cell));
        let sound = (state.gas_in(state.input_level(&clock), cell)).sound_speed(own);
        (arguments.fastest).atomic_min(0, !(length(own.velocity) / sound).to_bits());
    }
}

#[inline(always)]
pub fn set_least_mach(arguments: &MachArguments, team: Team) {
    if team.is_root() && arguments.flow.state.running_clock().is_some() {
        let least = MARGIN * largest_noted(arguments.fastest.get(0));
        (arguments.flow.model.least_mach).set(0, min(max(least, LOWEST), USUAL));
        arguments.fastest.set(0, u64::MAX);
    }
}
