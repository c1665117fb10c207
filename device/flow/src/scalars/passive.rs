//! A dye, which has no source and diffuses as momentum does.

use super::{Equation, Properties};
use crate::Flow;
use crate::sources::SourceCell;

pub struct Passive;

impl Equation for Passive {
    const PROPERTIES: Properties = Properties {
        bounds: [f64::MIN, f64::MAX],
        is_conserved: true,
    };

    #[inline(always)]
    fn diffusivity<const D: usize>(flow: &Flow, cell: usize, _: usize) -> f64 {
        flow.viscous_states.get::<D>(cell).viscosity
    }

    #[inline(always)]
    fn source<const D: usize>(_: &SourceCell<D>, _: usize) -> f64 {
        0.0
    }
}
