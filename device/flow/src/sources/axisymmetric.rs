//! The radial source of axisymmetric flow.

use eider_core::gas::Conserved;
use eider_core::geometry::FaceRule;
use eider_core::math::fma;

use super::{SourceCell, Term};

const RADIAL_MOMENTUM: usize = 2;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axisymmetric;

impl Term for Axisymmetric {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, mut residual: Conserved<D>) -> Conserved<D> {
        if D == 2 {
            residual[RADIAL_MOMENTUM] += radial_force(at);
        }
        residual
    }

    fn changes(self, variable: usize, _: usize) -> bool {
        variable == RADIAL_MOMENTUM
    }
}

/// The outward push on a ring of its own pressure, less its hoop stress.
#[inline(always)]
fn radial_force<const D: usize>(
    &SourceCell {
        flow,
        clock,
        cell,
        mean,
    }: &SourceCell<D>,
) -> f64 {
    let section = flow.mesh.sections.get(cell);
    let takes_mean = flow.mesh.order == 1 || clock.falls_back(flow.mesh.cells.failed_in.get(cell));
    let stress = if flow.model.transport.is_viscous {
        flow.viscous_states.get::<D>(cell).hoop_stress()
    } else {
        0.0
    };
    let mut force = 0.0;
    for point in 0..FaceRule::MAX_POINTS {
        if point < section.points.into() {
            let at_point = || {
                flow.state.face_states.get::<D>(
                    section.batch_slot as usize,
                    usize::from(section.first_point) + point,
                )
            };
            let pressure = flow
                .state
                .gas
                .primitive(if takes_mean { mean } else { at_point() })
                .pressure;
            force = fma(section.weights[point], pressure - stress, force);
        }
    }
    force
}
