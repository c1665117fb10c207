//! The device memory that a case will need, and the refusal of one that cannot fit.

use eider_device::chemistry::queue::CLASSES;
use eider_device::flow::ghosts::{Ghost, Reflection};
use eider_device::flow::mixture::{Mixture, row};
use eider_device::flow::storage::{Pair, States, ViscousStates};
use eider_device::teno::reals::Precision;
use eider_device::teno::setup::GRADIENT_ORDER;

use super::chemistry::Chemistry;
use super::mixture;
use super::setup::order;
use crate::backend::{Device, describe_bytes};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::tables::Forecast;

/// A forecast may be this much too high, so a case is tried unless it is further over.
const DOUBT: f64 = 0.03;
/// A remedy leaves this much to spare.
const MARGIN: f64 = 0.1;

/// In bytes, for one rank. This mirrors what [`super::setup::Setup::new`] allocates.
pub fn needed(case: &Case, mesh: &Mesh, tables: Forecast, ranks: usize) -> usize {
    const NUMBER: usize = size_of::<f64>();
    const INDEX: usize = size_of::<u32>();
    let (dimension, variables) = (mesh.dimension, mesh.dimension + 2);
    let species = case.species().len();
    let mixture_state = if species > 0 {
        row::FRACTIONS + species
    } else {
        0
    };
    let states = mixture::levels(case)
        * (States::pairs_per_slot(dimension) * size_of::<Pair>() + mixture_state * NUMBER);
    let coefficients = if species > 0 && case.is_viscous() {
        Mixture::coefficient_rows(dimension, species)
    } else {
        0
    };
    // A reactor comes in, goes out and waits in a queue.
    let reactor = case
        .chemistry()
        .map_or(0, |_| (2 * species + 6) * NUMBER + CLASSES * INDEX);
    let sides = mesh
        .cells
        .iter()
        .map(|cell| cell.shape.faces().len())
        .max()
        .unwrap_or(0);
    // A volume, a width, a global id, a frame, the faces, and places in two lists.
    let geometry = (3 + dimension * (dimension + 1) / 2) * NUMBER + (sides + 2) * INDEX;
    let cell = states
        + coefficients * NUMBER
        + geometry
        + ViscousStates::pairs_per_cell(dimension) * size_of::<Pair>();
    // Faces of four corners are warped unless cells share tables, near enough.
    let is_warped = dimension == 3
        && sides > 4
        && tables.weight_bytes + tables.other_bytes > 500 * mesh.reconstructed;
    let vectors = if is_warped { 3 } else { 1 } + usize::from(case.is_viscous());
    let face = (mixture::flux_rows(case, dimension) + 2 + vectors * dimension) * NUMBER + 4 * INDEX;
    // A mixture has a share in each cell, and with TENO a blend and a variance.
    let (at_point, per_cell) = match species {
        0 => (0, 0),
        _ if order(case) > GRADIENT_ORDER => (Mixture::place_at_point(mixture_state), 3),
        _ => (Mixture::place_at_point(mixture_state), 1),
    };
    let batch_slot = size_of::<f32>()
        + if order(case) > 1 {
            (tables.points_per_cell * (variables + at_point) + per_cell) * NUMBER + INDEX
        } else {
            0
        };
    let image = states + size_of::<Ghost>() + size_of::<Reflection>();
    tables.weight_bytes
        + tables.other_bytes
        + mesh.reconstructed * cell
        + (mesh.cells.len() - mesh.reconstructed) * 2 * states
        + (mesh.owned + Chemistry::room(mesh, ranks)) * reactor
        + mesh.faces.len() * face
        + tables.batch_slots * batch_slot
        + tables.images * image
}

pub fn check_fit(case: &Case, mesh: &Mesh, tables: Forecast, device: &Device) -> Result<()> {
    let (needed, capacity) = (
        needed(case, mesh, tables, device.world().size()) as f64,
        device.capacity() as f64,
    );
    if needed <= (1.0 + DOUBT) * capacity {
        return Ok(());
    }
    let (usable, mut remedies) = ((1.0 - MARGIN) * capacity, Vec::new());
    let in_single = needed - 0.5 * tables.weight_bytes as f64;
    if case.scheme.tables == Precision::Double && in_single <= capacity {
        remedies.push(format!(
            "set  tables = \"f32\"  in [scheme], which needs {}",
            describe_bytes(in_single)
        ));
    }
    let (ranks, each) = (
        needed / usable * device.world().size() as f64,
        if device.is_gpu() { "GPU" } else { "machine" },
    );
    remedies.push(format!("run on {} ranks with a {each} each", ranks.ceil()));
    remedies.push(format!(
        "use at most {} cells",
        (mesh.total_cells as f64 * usable / needed).floor()
    ));
    let message = format!(
        "the case needs about {} of memory, but {}",
        describe_bytes(needed),
        device.describe_room(capacity)
    );
    Err(Error::input(message)
        .at(&case.place)
        .help(remedies.join("; or ")))
}
