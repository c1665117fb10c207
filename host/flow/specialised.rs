//! The choices of a case that a GPU's hot kernels are compiled for. None depends on the mesh, so
//! the driver's cache serves every like case.

use std::mem::offset_of;

use eider_core::parallel::{Kernel, View};
use eider_flow::Flow;
use eider_flow::face_flux::FluxArguments;
use eider_flow::gradients::GradientArguments;

use super::launch::launch;
use super::reconstruction::limiter;
use crate::backend::{Bind, Constants, Launch};
use crate::case::Case;

pub trait Choices: Sync + 'static {
    fn choices(case: &Case) -> Constants;
}

/// For arguments that have their flow at this offset.
fn of_flow(case: &Case, flow: usize) -> Constants {
    let of_thermo =
        offset_of!(Flow, model.mixture.thermo.gas_constants) + View::<f64>::LENGTH_OFFSET;
    Constants::default()
        .with(flow + offset_of!(Flow, mesh.order), case.order())
        .with(
            flow + offset_of!(Flow, mesh.is_revolved),
            case.mesh.axisymmetric,
        )
        .with(flow + offset_of!(Flow, state.species), case.species().len())
        .with(flow + of_thermo, case.species().len())
        .with(
            flow + offset_of!(Flow, model.transport.is_viscous),
            case.is_viscous(),
        )
        .with(
            flow + offset_of!(Flow, model.is_implicit),
            case.is_implicit(),
        )
        .with(
            flow + offset_of!(Flow, model.resolves_eddies),
            case.resolves_eddies(),
        )
        .with(
            flow + offset_of!(Flow, model.has_viscous_fluxes),
            case.viscous_order() == 4,
        )
}

impl Choices for FluxArguments {
    fn choices(case: &Case) -> Constants {
        of_flow(case, offset_of!(Self, flow))
            .with(offset_of!(Self, flux), case.scheme.flux as u32)
            .with(offset_of!(Self, low_mach), case.scheme.low_mach)
    }
}

impl Choices for GradientArguments {
    fn choices(case: &Case) -> Constants {
        of_flow(case, offset_of!(Self, flow)).with(offset_of!(Self, limiter), limiter(case) as u32)
    }
}

pub fn launch_specialised<A: Choices>(
    case: &Case,
    phase: &'static str,
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: each constant has the place and the size of a field.
    unsafe { launch(phase, kernel, arguments, items).specialised(A::choices(case)) }
}
