//! The HLL flux (Harten, Lax and van Leer 1983) with Einfeldt's speeds, which keep it positive.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{max, min};

use super::waves::RoeAverage;

#[inline(always)]
pub fn solve<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let (slowest, fastest) =
        RoeAverage::new(gas, left, right).einfeldt_speeds(gas, left, right, normal);
    let (slowest, fastest) = (min(slowest, 0.0), max(fastest, 0.0));
    let (left_flux, jump) = (
        gas.flux(left, normal),
        gas.conserved(right).minus(gas.conserved(left)),
    );
    let residual = gas
        .flux(right, normal)
        .minus(left_flux)
        .add_scaled(-fastest, jump);
    left_flux.add_scaled(-slowest * (1.0 / (fastest - slowest)), residual)
}
