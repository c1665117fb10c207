//! The device memory that a case will need, and the refusal of one that cannot fit.

use eider_chemistry::queue::CLASSES;
use eider_core::geometry::Span;
use eider_core::math::Vector;
use eider_flow::boundary::ghosts::{Ghost, Reflection};
use eider_flow::boundary::points::BoundaryPoint;
use eider_flow::unbent::Bend;
use eider_layout::mesh::Spreads;
use eider_layout::reals::Precision;

use super::chemistry::Chemistry;
use super::{fields, implicit, unbent};
use crate::backend::{Device, describe_bytes};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::fields::{Extents, FieldStore};
use crate::mesh::Mesh;
use crate::tables::Forecast;

/// A forecast may be this much too high, so a case is tried unless it is further over.
const DOUBT: f64 = 0.03;
/// A remedy leaves this much to spare.
const MARGIN: f64 = 0.1;
/// The share of the bytes of weights that single precision saves, at the least.
const SAVED_IN_SINGLE: f64 = 0.55;

/// In bytes, for one rank.
pub fn needed(case: &Case, mesh: &Mesh, tables: Forecast, has_tiers: bool, ranks: usize) -> usize {
    const NUMBER: usize = size_of::<f64>();
    const INDEX: usize = size_of::<u32>();
    let (dimension, sides, order) = (mesh.dimension, mesh.cell_faces.longest(), case.order());
    let is_prescribed = case
        .boundaries
        .iter()
        .any(|entry| entry.condition.given.is_some());
    let boundary_faces: usize = mesh
        .boundaries
        .iter()
        .map(|boundary| boundary.faces.len())
        .sum();
    let extents = Extents {
        owned_cells: mesh.owned,
        reconstructed_cells: mesh.reconstructed,
        cells: mesh.cells.len(),
        slots: mesh.cells.len() + tables.images,
        batch_slots: tables.batch_slots,
        points_per_cell: if order > 1 { tables.points_per_cell } else { 0 },
        faces_per_cell: sides,
        faces: mesh.faces.len(),
        boundary_faces,
        boundary_points: usize::from(is_prescribed)
            * (tables.images + boundary_faces * tables.points_per_cell / sides.max(1)),
    };
    // A volume, a width, a global id, a frame and the faces.
    let cell = (3 + dimension * (dimension + 1) / 2) * NUMBER + sides * INDEX;
    // Faces of four corners are warped unless cells share tables, near enough.
    let is_warped = dimension == 3
        && sides > 4
        && tables.weight_bytes + tables.other_bytes > 500 * mesh.reconstructed;
    let spreads = usize::from(case.viscous_order() == 4) * Spreads::count(dimension);
    let vectors = if is_warped {
        3 + 2 * spreads
    } else {
        1 + spreads
    } + usize::from(case.is_viscous());
    let falls = 2 * usize::from(case.sources.gravity().is_some());
    let face = (2 + falls + vectors * dimension) * NUMBER + 4 * INDEX;
    // A reactor comes in, goes out and waits in a queue.
    let reactor = case.chemistry().map_or(0, |_| {
        (2 * case.species().len() + 6) * NUMBER + CLASSES * INDEX
    });
    // Each point of a curved layer's cell has half an area vector, and perhaps a `Bend`.
    let layers = (mesh
        .cells
        .detailed()
        .filter(|&cell| mesh.column(cell).is_some()))
    .count()
        * tables.points_per_cell
        * (size_of::<Vector>() / 2 + size_of::<Bend>() * usize::from(unbent::is_needed(case)));
    FieldStore::bytes(&fields::specs(case, dimension, has_tiers), &extents)
        + layers
        + tables.weight_bytes
        + tables.other_bytes
        + mesh.reconstructed * cell
        + mesh.owned * implicit::bytes_per_cell(case, dimension, sides)
        + mesh.faces.len() * face
        + mesh.owned * size_of::<Span>() * usize::from(case.sources.varying().is_some())
        + tables.images * (size_of::<Ghost>() + size_of::<Reflection>())
        + extents.boundary_points * size_of::<BoundaryPoint>()
        + (mesh.owned + Chemistry::room(mesh, ranks)) * reactor
}

pub fn check_fit(
    case: &Case,
    mesh: &Mesh,
    tables: Forecast,
    has_tiers: bool,
    device: &Device,
) -> Result<()> {
    let (needed, capacity) = (
        needed(case, mesh, tables, has_tiers, device.world().size()) as f64,
        device.capacity() as f64,
    );
    if needed <= (1.0 + DOUBT) * capacity {
        return Ok(());
    }
    let (usable, mut remedies) = ((1.0 - MARGIN) * capacity, Vec::new());
    let in_single = needed - SAVED_IN_SINGLE * tables.weight_bytes as f64;
    if case.scheme.precision(mesh.dimension) == Precision::Double && in_single <= capacity {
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
