//! A variable of a turbulence model, whose terms [`close_turbulence`](crate::turbulence::closure) has found.

use super::{Equation, Properties};
use crate::Flow;
use crate::sources::SourceCell;
use crate::turbulence::Term;

pub struct Turbulent<const IS_POSITIVE: bool>;

impl<const IS_POSITIVE: bool> Equation for Turbulent<IS_POSITIVE> {
    const PROPERTIES: Properties = Properties {
        bounds: [if IS_POSITIVE { 1e-100 } else { f64::MIN }, f64::MAX],
        is_conserved: false,
    };

    #[inline(always)]
    fn diffusivity<const D: usize>(flow: &Flow, cell: usize, index: usize) -> f64 {
        flow.turbulence(Term::Diffusivity, index, cell)
    }

    #[inline(always)]
    fn source<const D: usize>(at: &SourceCell<D>, index: usize) -> f64 {
        at.flow.turbulence(Term::Source, index, at.cell)
    }
}
