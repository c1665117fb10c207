//! The double flux of Abgrall and Karni (2001), for the cells at contacts.
//!
//! Such a cell is a perfect gas for the length of a stage, and has its own flux of energy. That
//! does not conserve energy, so every cell in which the pressure varies keeps the usual update.

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{add, dot, fma, max};
use eider_layout::mesh::FaceList;
use eider_layout::mixture::row;

use super::Mixture;
use crate::Flow;
use crate::face::Face;

/// At a contact the pressure varies by less than this share of what density or temperature do.
const MOST_PRESSURE_SHARE: f64 = 0.1;
/// A relative difference in pressure that round-off can explain.
const NOISE: f64 = 1e-11;

/// What a face keeps after the other rows of its fluxes: the energy that each side sees, and two jumps.
pub const ROWS: usize = 4;
const PRESSURE_JUMP: usize = 2;
const CONTACT_JUMP: usize = 3;

#[inline(always)]
pub(super) fn first_row<const D: usize>(flow: &Flow) -> usize {
    Mixture::first_species_flux(D) + flow.transported()
}

#[inline(always)]
fn place<const D: usize>(flow: &Flow, row: usize, face: usize) -> usize {
    (first_row::<D>(flow) + row) * flow.mesh.faces.count + face
}

#[inline(always)]
fn jump(from: f64, to: f64) -> f64 {
    (to - from).abs() / (to + from)
}

/// The flux of energy that a side sees, from the flux of its own gas and the mass that both agree on.
#[inline(always)]
pub(super) fn energy<const D: usize>(
    own: Conserved<D>,
    [left, right]: [Primitive<D>; 2],
    mass: f64,
) -> f64 {
    let velocity = add(left.velocity, right.velocity);
    fma(
        0.125 * dot(velocity, velocity),
        mass - own.density,
        own.energy,
    )
}

/// Keeps a face's energies, and how its cells differ. They may have moved on when the update asks.
#[inline(always)]
pub(super) fn store<const D: usize>(flow: &Flow, level: usize, face: &Face<D>, energies: [f64; 2]) {
    let [left, right] = flow.mesh.faces.cells.get(face.index);
    let (left, right, states) = (left as usize, right as usize, flow.state.level::<D>(level));
    let (from, to) = (states.record::<D>(left), states.record::<D>(right));
    let temperature = |cell| flow.state.mixture_state(level, cell).get(row::TEMPERATURE);
    let values = [
        energies[0],
        energies[1],
        jump(from[D + 2], to[D + 2]),
        max(
            jump(from[0], to[0]),
            jump(temperature(left), temperature(right)),
        ),
    ];
    for row in 0..ROWS {
        flow.fluxes
            .set(place::<D>(flow, row, face.index), values[row]);
    }
}

impl Flow {
    /// Adds to the flux of energy that one side of a face sees.
    #[inline(always)]
    pub(crate) fn add_to_own_energy<const D: usize>(&self, face: usize, side: usize, energy: f64) {
        let place = place::<D>(self, side, face);
        self.fluxes.set(place, self.fluxes.get(place) + energy);
    }
}

/// What a cell gains in unit time of the energy that it sees.
#[inline(always)]
pub(super) fn energy_inflow<const D: usize>(flow: &Flow, faces: FaceList<D>) -> f64 {
    let mut total = 0.0;
    faces.for_each(
        #[inline(always)]
        |face| {
            let energy = flow.fluxes.get(place::<D>(flow, face.side(), face.face()));
            total = fma(face.sign(), energy, total);
        },
    );
    total
}

/// Whether a cell is at a contact, given its pressure before and after a step with double flux.
/// The change shows a shock that is only now forming.
#[inline(always)]
pub(super) fn is_contact<const D: usize>(
    flow: &Flow,
    faces: FaceList<D>,
    [before, after]: [f64; 2],
) -> bool {
    let (mut of_pressure, mut of_contact) = (jump(before, max(after, 0.0)), 0.0);
    faces.for_each(
        #[inline(always)]
        |face| {
            let get = |row| flow.fluxes.get(place::<D>(flow, row, face.face()));
            of_pressure = max(get(PRESSURE_JUMP), of_pressure);
            of_contact = max(get(CONTACT_JUMP), of_contact);
        },
    );
    of_pressure <= fma(MOST_PRESSURE_SHARE, of_contact, NOISE)
}
