//! Puts a case in a device's memory.

use std::rc::Rc;

use eider_core::gas::Primitive;
use eider_core::parallel::GROUPS;
use eider_flow::initial::{InitialArguments, ListedCell};
use eider_flow::kernels;
use eider_layout::mesh::Mesh as DeviceMesh;
use eider_tables::Mirrored;
use rayon::prelude::*;

use super::atmosphere::Atmosphere;
use super::balance::Balance;
use super::boundary_points::{self, BoundaryPoints};
use super::chemistry::Chemistry;
use super::conditions::Conditions;
use super::costs::Costs;
use super::eddies::TurbulentInlet;
use super::exits::near_exits;
use super::faces::{Arrangement, BoundaryFaces};
use super::fields::{self, FACE_STATES, FAILED_IN, FLUXES, PRESCRIBED, SORET};
use super::growth::impact_pressure;
use super::halo::Halo;
use super::hold::Hold;
use super::launch::{StageArguments, launch};
use super::measure::Measure;
use super::model::{self, Extremes};
use super::multirate::Multirate;
use super::reconstruction::{Ghosts, Reconstruction};
use super::residual::Residual;
use super::sources::{self, Drive, Prescribed};
use super::steady::Steady;
use super::tiers::TierPlan;
use super::totals::Totals;
use super::turbulence::{self, Closure};
use super::{expected, inlets, memory};
use crate::backend::{Device, Slice, Work, arguments, in_range};
use crate::case::Case;
use crate::error::Result;
use crate::fields::{Extents, FieldStore};
use crate::mesh::Mesh;
use crate::ranks::{RankCounts, Reduction};
use crate::tables::{
    Build, CellTables, LoweredCell, NodeCells, Numbering, Sharing, TableCounts, Wanted,
};
use crate::time::Timekeeper;

/// A polyhedron's rule may take 100 KB.
const RULES_AT_ONCE: usize = 2048;

/// A case on a device.
pub struct Setup {
    pub device: Device,
    pub dimension: usize,
    /// Of a cell. With implicit steps it is the same on every rank.
    pub most_faces: usize,
    /// That of [`StepArguments`](eider_flow::time_step::StepArguments).
    pub takes_long_steps: bool,
    pub fields: FieldStore,
    pub time: Timekeeper,
    /// The arguments of a first stage, of which those of the others are made.
    pub first: StageArguments,
    pub residual: Residual,
    pub chemistry: Option<Chemistry>,
    pub multirate: Option<Multirate>,
    pub steady: Option<Steady>,
    /// The totals that steps which do not conserve must keep.
    pub totals: Totals,
    pub extremes: Extremes,
    pub numbering: Numbering,
    pub boundary_faces: BoundaryFaces,
    pub counts: TableCounts,
    /// The largest impact pressure of the gas that this rank's boundaries bring.
    pub largest_inflow: f64,
    /// This rank's own.
    pub lowered: Vec<LoweredCell>,
}

impl Setup {
    /// Collective. There is none if some rank's halo is too thin for its tables.
    pub fn new(
        case: &Rc<Case>,
        mesh: &Mesh,
        measure: &Measure,
        device: &Device,
        arrays: Arrays,
    ) -> Result<Option<Self>> {
        expected::announce_kernels(case, mesh.dimension, device);
        let (conditions, node_cells) = (
            Conditions::assign(case, mesh, device.world())?,
            NodeCells::new(mesh),
        );
        sources::check_directions(case, mesh, &conditions, device.world())?;
        let tiers = TierPlan::new(case, mesh, measure, device.world())?;
        let Some(tables) = build_tables(
            case,
            (mesh, tiers.as_ref()),
            &conditions,
            &node_cells,
            arrays.sharing,
            device,
        )?
        else {
            return Ok(None);
        };
        let (dimension, order, numbering) = (mesh.dimension, case.order(), &tables.numbering);
        let parameters = inlets::parameters(case, mesh, measure, &conditions, device.world())?;
        let mut points = BoundaryPoints::new(case, mesh, &conditions, parameters);
        let mut most_faces = mesh.cell_faces.longest();
        if case.is_implicit() {
            most_faces = device.world().combine(most_faces as u64, Reduction::Max)? as usize;
        }
        let atmosphere = Atmosphere::new(case, mesh, device.world())?;
        let arrangement = Arrangement {
            most_faces,
            mesh,
            measure,
            node_cells: &node_cells,
            numbering,
            safeguards: &tables.safeguards,
            frames: &tables.frames,
            near_exits: &near_exits(case, mesh, &conditions, device.world())?,
            order,
            gravity: atmosphere.as_ref().map(|atmosphere| atmosphere.gravity),
            has_spreads: case.viscous_order() == 4,
            has_offsets: case.is_viscous() || !case.scalars.is_empty(),
        };
        let faces = in_range("faces", || arrangement.upload(&mut points, device))?;
        let face_points = points.list.len();
        let (ghosts, reflections) = points.ghosts(numbering, &tables.images);

        let extents = Extents {
            owned_cells: mesh.owned,
            reconstructed_cells: mesh.reconstructed,
            cells: mesh.cells.len(),
            // Whole cache lines keep every array aligned like the first.
            slots: (mesh.cells.len() + ghosts.len()).next_multiple_of(GROUPS),
            batch_slots: tables.batches * GROUPS,
            points_per_cell: if order > 1 { tables.points_per_cell } else { 0 },
            faces_per_cell: mesh.cell_faces.longest(),
            faces: faces.counts.all,
            boundary_faces: faces.counts.boundary,
            boundary_points: points.list.len(),
        };
        let (fields, time) = (
            FieldStore::new(
                fields::specs(case, dimension, tiers.is_some()),
                extents,
                device,
            )?,
            Timekeeper::new(case, device)?,
        );
        let on_device = arguments!(DeviceMesh {
            order,
            cells: arrangement.upload_cells(
                &faces.order,
                arrays.most_unrolled,
                &fields.array(FAILED_IN),
                device
            )?,
            faces: faces.on_device,
            is_revolved: case.mesh.axisymmetric,
            sections: device.upload(&measure.sections(numbering, order))?,
        });
        let extremes = Extremes::new(case, device)?;
        let turbulence = turbulence::upload(case, &conditions, &faces.boundary, &fields, device)?;
        let driving_force = device.zeroed(1)?;
        let sources = sources::upload(case, &fields, &driving_force, atmosphere.is_some(), device)?;
        let model = model::upload(case, &fields, &extremes, (turbulence, sources), device)?;
        let multirate = |plan| {
            let found = Multirate::new(
                plan,
                (mesh, &tables),
                (&faces, &ghosts),
                (&on_device, &fields),
                device,
            );
            found.map(|multirate| multirate.skipping_idle(arrays.skips_idle))
        };
        let multirate = tiers.as_ref().map(multirate).transpose()?;
        let first = StageArguments::new(case, &fields, &time, on_device, model, faces.conditions);

        let inner = tables
            .images
            .partition_point(|image| (image.cell as usize) < mesh.owned);
        let ghosts = Ghosts {
            first_slot: mesh.cells.len(),
            inner: 0..inner,
            outer: inner..ghosts.len(),
            list: device.upload(&ghosts)?,
            reflections: device.upload(&reflections)?,
        };
        let costs = Costs::new(case, mesh, faces.counts, tables.sizes);
        let (boundary_points, cells) = (device.upload(&points.list)?, (mesh, measure, numbering));
        let mut residual = Residual {
            inlets: TurbulentInlet::all(
                (case, mesh),
                &conditions,
                (&points.list, &boundary_points),
                &first,
                device,
            )?,
            prescribed_sources: Prescribed::new(case, cells, &fields, &first, device)?,
            hold: Hold::new((case, mesh), &conditions, &tables, device)?,
            balance: None,
            drive: Drive::new(
                case,
                (mesh, measure),
                faces.counts.boundary,
                (&first, driving_force),
                device,
            )?,
            fastest: device.upload(&[u64::MAX])?,
            soret: fields.array(SORET),
            case: case.clone(),
            dimension,
            owned: mesh.owned,
            faces: faces.counts,
            reconstruction: Reconstruction::new(
                case,
                (mesh, measure),
                &tables,
                ghosts,
                &fields,
                costs,
                device,
            )?,
            halo: Halo::new(mesh, &tables, &fields, device)?,
            // The two fluxes of a face under `double_flux` would change places, and it does not conserve anyway.
            seam: mesh
                .rotation
                .filter(|_| !case.scheme.double_flux)
                .map(|_| Halo::of_seam(mesh, &faces.order, &fields, device))
                .transpose()?,
            closure: case
                .rans
                .map(|_| Closure::new(mesh, numbering, &faces.boundary, &fields, device))
                .transpose()?,
            expressions: boundary_points::upload_expressions(case, device)?,
            boundary_points,
            costs,
            is_plain: case.sources.terms.is_empty()
                && case.scalars.is_empty()
                && arrangement.unrolled_faces(arrays.most_unrolled) == most_faces,
        };
        residual.reconstruction.lifts_caps = arrays.lifts_caps;
        let balance = |atmosphere| {
            Balance::new(
                atmosphere,
                cells,
                (&residual.reconstruction, &first),
                &fields,
                device,
            )
        };
        residual.balance = atmosphere.as_ref().map(balance).transpose()?;
        let chemistry = |(mechanism, settings)| Chemistry::new(mechanism, settings, mesh, device);
        let chemistry = case.chemistry().map(chemistry).transpose()?;
        let totals = Totals::new(case, mesh, &conditions, &first, device)?;
        let steady = |_| Steady::new(mesh, totals.is_open, &first, device);
        let steady = case.time.steady.map(steady).transpose()?;

        device.launch(residual.prescribe(&first))?;
        let given = fields.array(PRESCRIBED).read(0, face_points)?;
        let given: Vec<_> = given.into_iter().map(Primitive::from_array).collect();
        points.check(&given)?;
        let largest_inflow = points
            .inflows(&given)
            .map(impact_pressure)
            .fold(0.0, f64::max);
        let cells_lowered = device.world().sum(tables.lowered.len() as u64)? as usize;
        let is_lattice = !device.world().any(!tables.is_lattice)?;
        let setup = Self {
            takes_long_steps: case.allows_long_steps() && is_lattice && multirate.is_none(),
            device: device.clone(),
            dimension,
            most_faces,
            fields,
            time,
            first,
            residual,
            chemistry,
            multirate,
            steady,
            totals,
            extremes,
            numbering: tables.numbering,
            boundary_faces: faces.boundary,
            counts: TableCounts {
                cells_lowered,
                ..tables.counts
            },
            largest_inflow,
            lowered: tables.lowered,
        };
        if let Some(atmosphere) = &atmosphere {
            setup.balance(atmosphere, mesh)?;
        }
        Ok(Some(setup))
    }

    /// Collective.
    pub fn run_once(&self, work: Vec<Work>) -> Result<()> {
        self.device.world().in_lockstep(|| {
            let program = self.device.prepare(work)?;
            program.run().and_then(|()| self.device.wait())
        })
    }

    pub fn rank_counts(&self, mesh: &Mesh) -> RankCounts {
        let first_outer = self.residual.reconstruction.zones.outer.batches().start * GROUPS;
        let batch_slots = self.numbering.batch_slots.iter();
        RankCounts {
            owned: mesh.owned,
            reconstructed: mesh.reconstructed,
            waiting: batch_slots
                .filter(|&&batch_slot| batch_slot as usize >= first_outer)
                .count(),
            halo: self.residual.halo.cells(),
            neighbours: self.residual.halo.peers(),
        }
    }

    /// Writes the initial state to level 0.
    pub fn initialise(&self, mesh: &Mesh) -> Result<()> {
        let (device, cells) = (
            &self.device,
            self.numbering.by_slot(|cell| mesh.cells[cell]),
        );
        // Every stage writes both arrays afresh, so until then they can hold the mesh.
        let [for_cells, for_nodes] =
            [FACE_STATES, FLUXES].map(|name| self.fields.array::<f64>(name));
        let arguments = arguments!(InitialArguments {
            flow: self.first.flow,
            fields: self.residual.expressions,
            cells: for_cells.lend_to(&cells[..mesh.owned], device)?,
            nodes: for_nodes.lend_to(&mesh.nodes, device)?,
            listed: Slice::empty(),
            points: Slice::empty(),
        });
        let start = |arguments, cells| {
            device.launch([launch(
                "setup",
                kernels::initial_state(self.dimension),
                &arguments,
                cells,
            )])
        };
        start(arguments.clone(), mesh.owned)?;
        let detailed: Vec<_> = mesh
            .cells
            .detailed()
            .filter(|&cell| cell < mesh.owned)
            .collect();
        let degree = self.residual.case.order() - 1;
        for cells in detailed.chunks(RULES_AT_ONCE) {
            let (mut listed, mut points) = (Vec::new(), Vec::new());
            for (&cell, rule) in cells.iter().zip(
                cells
                    .par_iter()
                    .map(|&cell| mesh.cell_rule(cell, degree))
                    .collect::<Vec<_>>(),
            ) {
                listed.push(ListedCell {
                    slot: self.numbering.slots[cell] as usize,
                    origin: rule.origin,
                    first_point: points.len(),
                    points: rule.points.len(),
                });
                points.extend(rule.points);
            }
            start(
                arguments!(InitialArguments {
                    listed: device.upload(&listed)?,
                    points: device.upload(&points)?,
                    ..arguments
                }),
                cells.len(),
            )?;
            device.wait()?;
        }
        Ok(())
    }
}

/// Choices of how arrays are laid out, which change the speed and never the bits.
#[derive(Clone, Copy, Debug)]
pub struct Arrays {
    pub sharing: Sharing,
    /// The most faces of a cell that loops are unrolled for, beyond the kernels' own limit.
    pub most_unrolled: usize,
    /// Whether a small smooth pass may take more registers.
    pub lifts_caps: bool,
    /// Whether a multirate tick leaves out the teams that have nothing due.
    pub skips_idle: bool,
}

impl Arrays {
    pub fn fastest(device: &Device) -> Self {
        let sharing = if device.runs_tensor_kernels() {
            Sharing::Tensor
        } else {
            Sharing::Plain
        };
        Self {
            sharing,
            most_unrolled: usize::MAX,
            lifts_caps: true,
            skips_idle: true,
        }
    }
}

/// Collective. There are none if some rank's halo is too thin.
fn build_tables(
    case: &Case,
    (mesh, tiers): (&Mesh, Option<&TierPlan>),
    conditions: &Conditions,
    node_cells: &NodeCells,
    sharing: Sharing,
    device: &Device,
) -> Result<Option<CellTables>> {
    let mirrored = conditions.mirrored(case);
    let work = tiers.map(|tiers| tiers.finest_around(mesh));
    let wanted = Wanted {
        tiers: work.as_deref(),
        ..wanted(case, mesh, &mirrored, sharing)
    };
    let build = in_range("sample", || Build::begin(mesh, node_cells, wanted, device))?;
    memory::check_fit(case, mesh, build.forecast()?, tiers.is_some(), device)?;
    if device.world().any(build.leaves_halo())? {
        return Ok(None);
    }
    let tables = in_range("tables", || build.finish())?;
    let is_thin = device.world().any(tables.is_none())?;
    Ok(tables.filter(|_| !is_thin))
}

/// Collective: the device memory that a case would need, without setting it up.
pub fn predicted_bytes(case: &Case, mesh: &Mesh, device: &Device) -> Result<usize> {
    let (conditions, node_cells) = (
        Conditions::assign(case, mesh, device.world())?,
        NodeCells::new(mesh),
    );
    let mirrored = conditions.mirrored(case);
    let build = Build::begin(
        mesh,
        &node_cells,
        wanted(case, mesh, &mirrored, Sharing::Tensor),
        device,
    )?;
    Ok(memory::needed(
        case,
        mesh,
        build.forecast()?,
        TierPlan::new(
            case,
            mesh,
            &Measure::new(case, mesh, device.world())?,
            device.world(),
        )?
        .is_some(),
        device.world().size(),
    ))
}

fn wanted<'a>(
    case: &Case,
    mesh: &Mesh,
    mirrored: &'a (dyn Fn(u32) -> Mirrored + Sync),
    sharing: Sharing,
) -> Wanted<'a> {
    Wanted {
        order: case.order(),
        is_viscous: case.is_viscous(),
        has_face_means: case.viscous_order() == 4,
        resolves_eddies: case.resolves_eddies(),
        is_axisymmetric: case.mesh.axisymmetric,
        mirrored,
        sharing,
        tiers: None,
        precision: case.scheme.precision(mesh.dimension),
    }
}
