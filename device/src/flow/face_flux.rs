//! The kernels that integrate one gas's flux over interior faces.

use super::face::Face;
use super::flux::Flux;
use super::storage::Flow;
use crate::parallel::{Team, VECTOR_WIDTH, afresh};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FluxArguments {
    pub flow: Flow,
    /// For boundary faces. The interior has a kernel for each flux.
    pub flux: Flux,
    pub low_mach: bool,
}

/// For a mesh with a [safeguard](super::safeguard), which would cost the others registers.
#[inline(always)]
pub fn guarded_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    match arguments.flux {
        Flux::Hllc => interior_flux::<D, true>(arguments, Flux::Hllc, team),
        flux => interior_flux::<D, true>(arguments, flux, team),
    }
}

#[inline(always)]
pub fn interior_flux<const D: usize, const IS_GUARDED: bool>(
    arguments: &FluxArguments,
    flux: Flux,
    team: Team,
) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    if const { VECTOR_WIDTH > 1 } {
        return super::face_runs::integrate::<D, IS_GUARDED>(arguments, flux, &clock, means, team);
    }
    for index in team.backwards().items(flow.faces.with_flux) {
        let mut face = Face::<D>::new(flow, &clock, means, index, flux, true);
        if IS_GUARDED {
            face.find_addition(&clock, arguments.low_mach);
        }
        let mut total = face.own_convection(arguments.low_mach);
        if face.needs_amending() {
            // Read again, or a GPU would keep it all in registers for the few faces that get here.
            face = Face::new(flow, &clock, means, afresh(index), flux, true);
            total = face.amend(&clock, total);
        }
        if flow.transport.is_viscous {
            total = total.add_scaled(1.0, face.diffusion());
        }
        face.store(total);
    }
}
