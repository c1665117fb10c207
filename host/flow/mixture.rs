//! Puts a mixture in a device's memory.

use eider_device::flow::mixture::{Mixture, Thickening, row};
use eider_device::flow::storage::Flow;
use eider_device::parallel::GROUPS;
use eider_device::teno::setup::GRADIENT_ORDER;

use crate::backend::{Buffer, Store};
use crate::case::{Case, Diffusion};
use crate::error::Result;

/// The mixture of a flow that has all else, and the buffer of its cells' makeups.
pub fn upload(
    case: &Case,
    flow: &Flow,
    dimension: usize,
    store: &mut Store,
) -> Result<(Mixture, Buffer<f64>)> {
    let Some(settings) = &case.mixture else {
        return Ok((Mixture::NONE, Buffer::zeroed(&store.device, 0)?));
    };
    let (tables, species) = (
        settings.mechanism.upload(store)?,
        settings.mechanism.species_count(),
    );
    let (rows, cells) = (row::FRACTIONS + species, flow.cells.reconstructed);
    let makeups = Buffer::zeroed(&store.device, levels(case) * rows * flow.slots)?;
    let points = flow.face_states.values.len() / (dimension + 2);
    let coefficients = if case.is_viscous() {
        Mixture::coefficient_rows(dimension, species)
    } else {
        0
    };
    let mixture = Mixture {
        thermo: tables.thermo,
        transport: tables.transport,
        thickening: case.thickening.unwrap_or(Thickening::NONE),
        is_unity_lewis: settings.diffusion == Some(Diffusion::UnityLewis),
        is_double_flux: case.scheme.double_flux,
        reacts: settings.chemistry.is_some(),
        in_cells: makeups.view(),
        at_sites: store.zeroed(rows * flow.prescribed.len())?,
        departures: store.zeroed(species * points.next_multiple_of(GROUPS))?,
        shares: store.zeroed(if flow.order >= GRADIENT_ORDER {
            cells
        } else {
            0
        })?,
        coefficients: store.zeroed(coefficients * cells)?,
    };
    Ok((mixture, makeups))
}

/// How many levels of states a case has.
pub fn levels(case: &Case) -> usize {
    if case.chemistry().is_some() {
        Flow::REACTED_LEVEL + 1
    } else {
        2
    }
}

/// How many numbers cross each face.
pub fn flux_rows(case: &Case, dimension: usize) -> usize {
    match case.species().len() {
        0 => dimension + 2,
        species => Mixture::first_species_flux(dimension) + species,
    }
}
