//! Puts a mixture in a device's memory.

use eider_device::flow::mixture::range::FitRanges;
use eider_device::flow::mixture::{Flame, Mixture, Thickening, double_flux, row};
use eider_device::flow::storage::Flow;
use eider_device::parallel::GROUPS;
use eider_device::teno::setup::GRADIENT_ORDER;

use crate::backend::{Buffer, Store};
use crate::case::{Case, Diffusion};
use crate::error::Result;
use crate::ranks::{Reduction, World};

/// What the host reads or writes of a mixture.
pub struct MixtureStates {
    pub in_cells: Buffer<f64>,
    /// Those of [`FitRanges`].
    extremes: Buffer<u64>,
}

impl MixtureStates {
    /// Collective: a warning if the steps so far took some species beyond its fits.
    pub fn warnings(&self, case: &Case, world: &World) -> Result<Vec<String>> {
        let Some(settings) = &case.mixture else {
            return Ok(Vec::new());
        };
        let mut marks = world.agree(self.extremes.read_all())?;
        world.reduce(&mut marks, Reduction::Min)?;
        let extremes = marks.as_chunks().0.iter().enumerate();
        let reached = extremes.flat_map(|(species, &marks)| {
            let temperatures = FitRanges::temperatures(marks).into_iter().flatten();
            temperatures.map(move |temperature| (species, temperature))
        });
        Ok(settings.mechanism.range_warnings(reached))
    }
}

/// The mixture of a flow that has all else.
pub fn upload(
    case: &Case,
    flow: &Flow,
    dimension: usize,
    store: &mut Store,
) -> Result<(Mixture, MixtureStates)> {
    let species = case.species().len();
    let extremes = Buffer::from_slice(&store.device, &vec![FitRanges::UNMARKED; 2 * species])?;
    let Some(settings) = &case.mixture else {
        let in_cells = Buffer::zeroed(&store.device, 0)?;
        return Ok((Mixture::NONE, MixtureStates { in_cells, extremes }));
    };
    let mechanism = &settings.mechanism;
    let (rows, cells) = (row::FRACTIONS + species, flow.cells.reconstructed);
    let in_cells = Buffer::zeroed(&store.device, levels(case) * rows * flow.slots)?;
    let points = flow.face_states.values.len() / (dimension + 2);
    let coefficients = if case.is_viscous() {
        Mixture::coefficient_rows(dimension, species)
    } else {
        0
    };
    // Without reactions there is no flame.
    let thickening = case.thickening.filter(|_| settings.chemistry.is_some());
    let flame = match thickening {
        Some(thickening) => mechanism.upload_flame(thickening.unburnt_temperature, store)?,
        None => Flame::NONE,
    };
    let ranges = mechanism.fit_ranges();
    let common = ranges.iter().fold([0.0, f64::INFINITY], |common, range| {
        [range[0].max(common[0]), range[1].min(common[1])]
    });
    let cells_from = |order: usize| if flow.order >= order { cells } else { 0 };
    let mixture = Mixture {
        thermo: mechanism.upload_thermo(store)?,
        transport: match settings.diffusion {
            Some(_) => mechanism.upload_transport(store)?,
            None => Mixture::NONE.transport,
        },
        thickening: thickening.unwrap_or(Thickening::NONE),
        flame,
        ranges: FitRanges {
            common,
            by_species: store.upload(&ranges)?,
            extremes: extremes.view(),
        },
        is_unity_lewis: settings.diffusion == Some(Diffusion::UnityLewis),
        is_double_flux: case.scheme.double_flux,
        smears_contacts: !case.scheme.flux.keeps_contacts(),
        reacts: settings.chemistry.is_some(),
        in_cells: in_cells.view(),
        at_boundary_points: store.zeroed(rows * flow.prescribed.len())?,
        at_points: store.zeroed(Mixture::place_at_point(rows) * points.next_multiple_of(GROUPS))?,
        shares: store.zeroed(cells_from(GRADIENT_ORDER))?,
        blends: store.zeroed(cells_from(GRADIENT_ORDER + 1))?,
        variances: store.zeroed(cells_from(GRADIENT_ORDER + 1))?,
        coefficients: store.zeroed(coefficients * cells)?,
    };
    Ok((mixture, MixtureStates { in_cells, extremes }))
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
        species if case.scheme.double_flux => {
            Mixture::first_species_flux(dimension) + species + double_flux::ROWS
        }
        species => Mixture::first_species_flux(dimension) + species,
    }
}
