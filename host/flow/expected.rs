//! The kernels of a flow that are slow to compile. Leaving one out costs only time on a machine's first run.

use eider_flow::face_flux::FluxArguments;
use eider_flow::gradients::GradientArguments;
use eider_flow::kernels;
use eider_layout::table::GRADIENT_ORDER;
use eider_teno::kernels as teno;

use super::reconstruction::smooth_own;
use super::specialised::Choices;
use crate::backend::{Constants, Device};
use crate::case::Case;

pub fn announce_kernels(case: &Case, dimension: usize, device: &Device) {
    let (order, mut general) = (case.order(), crate::tables::slow_kernels(dimension));
    general.extend([
        kernels::prescribe_boundaries().name,
        kernels::initial_state(dimension).name,
        kernels::integrate(dimension).name,
    ]);
    let mut fits = vec![kernels::gradients(dimension)];
    let fluxes = if case.mixture.is_some() {
        fits.push(kernels::species_slopes(dimension));
        [
            kernels::mixture_flux(dimension),
            kernels::mixture_boundary_flux(dimension),
        ]
    } else {
        general.push(kernels::special_flux(dimension).name);
        [
            kernels::interior_flux(dimension, case.scheme.flux),
            kernels::boundary_flux(dimension),
        ]
    };
    if order > GRADIENT_ORDER {
        general.push(smooth_own(case, dimension).name);
        general.extend(
            device
                .runs_tensor_kernels()
                .then(|| teno::smooth_shared(dimension, order).name),
        );
        general.extend((!case.is_implicit()).then(|| teno::troubled(dimension, order).name));
    }
    if case.viscous_order() == 4 {
        fits.extend(
            [kernels::viscous_flux, kernels::boundary_viscous_flux].map(|kernel| kernel(dimension)),
        );
    }
    device.expect(general, Constants::default());
    device.expect(
        fluxes.map(|kernel| kernel.name),
        FluxArguments::choices(case),
    );
    device.expect(
        fits.iter().map(|kernel| kernel.name),
        GradientArguments::choices(case),
    );
}
