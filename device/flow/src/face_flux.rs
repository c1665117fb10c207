//! The kernels that integrate one gas's flux over interior faces.
//!
//! Most faces are plain. One that has a [safeguard](super::safeguard) or is in a shock is special,
//! and so is every face of a repeated step. Those have a kernel of their own, because their work
//! would cost the plain ones registers.

use eider_core::clock::{Clock, counter};
use eider_core::gas::Conserved;
use eider_core::parallel::{Team, VECTOR_WIDTH, afresh};
use eider_layout::mesh::CellFace;
use eider_layout::shocks::is_in_shock;

use crate::Flow;
use crate::face::Face;
use crate::face_runs;
use crate::flux::Flux;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FluxArguments {
    pub flow: Flow,
    /// For boundary and special faces. Plain ones have a kernel for each flux.
    pub flux: Flux,
    pub low_mach: bool,
}

#[inline(always)]
pub fn interior_flux<const D: usize>(arguments: &FluxArguments, flux: Flux, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    if clock.is_repeat() {
        return;
    }
    if const { VECTOR_WIDTH > 1 } {
        let share = team.each(flow.mesh.faces.with_flux);
        return face_runs::integrate::<D, false>(arguments, flux, &clock, means, share, Some);
    }
    for index in team.backwards().items(flow.mesh.faces.with_flux) {
        // The ratios are looked at last, or the wait for them would hold up the other loads.
        let ratios = flow.ratios_beside(index).map(f32::to_bits);
        let mut face = Face::<D>::new(flow, &clock, means, index, flux, true).out_of_shock();
        let convected = face.integral(Conserved::ZERO, !face.is_guarded(), arguments.low_mach);
        let total = face.with_diffusion(convected);
        let is_shocked = |bits: u32| is_in_shock(f32::from_bits(afresh(bits as usize) as u32));
        if !(face.is_guarded() | is_shocked(ratios[0]) | is_shocked(ratios[1])) {
            face.store(total);
        }
    }
}

/// Any number of teams share the work, in rounds.
#[inline(always)]
pub fn special_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    match arguments.flux {
        Flux::Hllc => integrate_special::<D>(arguments, Flux::Hllc, team),
        flux => integrate_special::<D>(arguments, flux, team),
    }
}

#[inline(always)]
fn integrate_special<const D: usize>(arguments: &FluxArguments, flux: Flux, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    let faces = SpecialFaces::new(flow, &clock);
    let mut first = team.index * team.shape.items;
    while first < faces.places {
        let share = first..faces.places.min(first + team.shape.items);
        first += team.count * team.shape.items;
        if const { VECTOR_WIDTH > 1 } {
            let face_at = |place| faces.at(place);
            face_runs::integrate::<D, true>(arguments, flux, &clock, means, share, face_at);
            continue;
        }
        for task in team.tasks(share.len()) {
            if let Some(index) = faces.at(share.start + task) {
                let mut face = Face::<D>::new(flow, &clock, means, index, flux, true);
                let drag = face.guard(&clock, arguments.low_mach);
                let convected = face.special_integral(drag, &clock, arguments.low_mach);
                face.store(face.with_diffusion(convected));
            }
        }
    }
}

/// A list with gaps that holds each special face once: the guarded ones, then those of the cells in shocks.
struct SpecialFaces<'a> {
    flow: &'a Flow,
    are_all: bool,
    cells_in_shock: u32,
    places: usize,
}

impl<'a> SpecialFaces<'a> {
    #[inline(always)]
    fn new(flow: &'a Flow, clock: &Clock) -> Self {
        let cells_in_shock = flow.state.counters.get(counter::IN_SHOCK) as u32;
        Self {
            flow,
            are_all: clock.is_repeat(),
            cells_in_shock,
            places: if clock.is_repeat() {
                flow.mesh.faces.with_flux
            } else {
                flow.mesh.faces.guarded.len() + cells_in_shock as usize * flow.mesh.cells.most_faces
            },
        }
    }

    #[inline(always)]
    fn at(&self, place: usize) -> Option<usize> {
        let (flow, faces) = (self.flow, &self.flow.mesh.faces);
        if self.are_all {
            return Some(place);
        }
        let Some(place) = place.checked_sub(faces.guarded.len()) else {
            return Some(faces.guarded.get(place) as usize);
        };
        let (number, entry) = (
            (place as u32).checked_div(self.cells_in_shock)?,
            (place as u32).checked_rem(self.cells_in_shock)?,
        );
        let cell = flow.state.cells_in_shock.get(entry as usize);
        let face = flow.mesh.cells.face(cell as usize, number as usize);
        if face == CellFace::NONE || face.face() >= faces.with_flux {
            return None;
        }
        let index = face.face();
        // Gravity may have explained a cell's ratio since it was listed.
        let [left, right] = flow.ratios_beside(index);
        let is_own =
            is_in_shock(left) == (face.side() == 0) && (face.side() == 0 || is_in_shock(right));
        let is_taken = faces.points.get(index)[0].has_safeguard() || !is_own;
        (!is_taken).then_some(index)
    }
}
