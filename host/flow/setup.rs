//! Puts a case in a device's memory.

use eider_device::clock::Stage;
use eider_device::flow::flux::Flux;
use eider_device::flow::ghosts::GhostArguments;
use eider_device::flow::gradients::GradientArguments;
use eider_device::flow::initial::{InitialArguments, PrescribeArguments};
use eider_device::flow::limiter::Limiter;
use eider_device::flow::mixture::Mixture;
use eider_device::flow::nonreflecting::Acoustic;
use eider_device::flow::storage::{FaceStates, Flow, Pair, States, ViscousStates};
use eider_device::flow::subgrid::SubgridModel;
use eider_device::flow::transport::Transport;
use eider_device::gas::Gas;
use eider_device::geometry::width;
use eider_device::kernels;
use eider_device::parallel::GROUPS;
use eider_device::teno::TenoArguments;
use eider_device::teno::setup::GRADIENT_ORDER;
use rayon::prelude::*;

use super::boundary_points::{self, BoundaryPoints};
use super::chemistry::Chemistry;
use super::conditions::{Conditions, kind};
use super::costs::Costs;
use super::faces::{Arrangement, BoundaryFaces};
use super::growth::impact_pressure;
use super::halo::Halo;
use super::launches::Launches;
use super::measure::Measure;
use super::steady::Steady;
use super::{memory, mixture};
use crate::backend::{Buffer, Device, Launch, Store, in_range};
use crate::case::{Case, Reconstruction, Viscosity};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::partition_stats::RankCounts;
use crate::simulation::Timekeeper;
use crate::tables::{
    Build, CellTables, LoweredCell, NodeCells, Numbering, Sharing, TableCounts, Wanted,
};

/// A case on a device, with handles on the buffers that the host reads or writes.
pub struct Setup {
    pub dimension: usize,
    pub flow: Flow,
    pub launches: Launches,
    pub numbering: Numbering,
    pub boundary_faces: BoundaryFaces,
    pub counts: TableCounts,
    /// The largest impact pressure of the gas that this rank's boundaries bring.
    pub largest_inflow: f64,
    /// This rank's own.
    pub lowered: Vec<LoweredCell>,
    pub time: Timekeeper,
    pub fluxes: Buffer<f64>,
    pub acoustics: Buffer<Acoustic>,
    pub levels: Buffer<Pair>,
    pub mixture_states: mixture::MixtureStates,
    pub store: Store,
}

impl Setup {
    /// Collective. There is none if some rank's halo is too thin for its tables.
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        measure: &Measure,
        device: &Device,
        sharing: Sharing,
    ) -> Result<Option<Self>> {
        let conditions = Conditions::assign(case, mesh, device.world())?;
        let (mut store, node_cells) = (Store::new(device), NodeCells::new(mesh));
        let order = order(case);
        let is_transparent = |face| conditions.is_transparent(case, face);
        let wanted = wanted(case, &is_transparent, sharing);
        let build = in_range("sample", || Build::begin(mesh, &node_cells, wanted, device))?;
        memory::check_fit(case, mesh, build.forecast()?, device)?;
        if device.world().any(build.leaves_halo())? {
            return Ok(None);
        }
        let tables = in_range("tables", || build.finish(&mut store))?;
        let is_thin = device.world().any(tables.is_none())?;
        let Some(tables) = tables.filter(|_| !is_thin) else {
            return Ok(None);
        };
        let numbering = &tables.numbering;

        let mut boundary_points = BoundaryPoints::new(case, mesh, &conditions);
        let arrangement = Arrangement {
            mesh,
            measure,
            node_cells: &node_cells,
            numbering,
            safeguards: &tables.safeguards,
            order,
            is_viscous: wanted.is_viscous,
        };
        let (faces, cells, boundary_faces) = in_range("faces", || {
            arrangement.upload(&mut boundary_points, &mut store)
        })?;
        let face_points = boundary_points.list.len();
        let (ghosts, reflections) = boundary_points.ghosts(numbering, &tables.images);

        let (dimension, batch_slots) = (mesh.dimension, tables.gradients.batches.len() * GROUPS);
        // Whole cache lines keep every array aligned like the first.
        let slots = (mesh.cells.len() + ghosts.len()).next_multiple_of(GROUPS);
        let diffusion_cells = mesh.reconstructed.next_multiple_of(GROUPS);
        let time = Timekeeper::new(case, device)?;
        let levels = Buffer::zeroed(
            device,
            mixture::levels(case) * States::pairs_per_slot(dimension) * slots,
        )?;
        let fluxes = Buffer::zeroed(device, mixture::flux_rows(case, dimension) * faces.count)?;
        let prescribed = Buffer::zeroed(device, boundary_points.list.len())?;
        let only_if = |is_needed: bool, length: usize| if is_needed { length } else { 0 };
        let (is_steady, points_per_cell) = (
            case.time.steady.is_some(),
            only_if(order > 1, tables.points_per_cell),
        );
        let acoustics = Buffer::zeroed(device, only_if(is_nonreflecting(case), 2 * face_points))?;
        let is_hybrid = case.scheme.flux == Flux::Hybrid;
        let mut flow = Flow {
            stage: Stage::First,
            gas: Gas::new(case.gas.gamma),
            transport: transport(case),
            order,
            clock: time.clock.view(),
            counters: time.counters.view(),
            levels: levels.view(),
            slots,
            cells,
            faces,
            face_states: FaceStates {
                values: store.zeroed(batch_slots * points_per_cell * (dimension + 2))?,
                points_per_cell,
            },
            fluxes: fluxes.view(),
            prescribed: prescribed.view(),
            acoustics: acoustics.view(),
            viscous_states: ViscousStates {
                pairs: store.zeroed(ViscousStates::pairs_per_cell(dimension) * diffusion_cells)?,
                cells: diffusion_cells,
            },
            shocked: store.zeroed(only_if(is_hybrid, mesh.reconstructed))?,
            pressure_ratios: store.zeroed(batch_slots)?,
            cells_in_shock: store.zeroed(only_if(case.species().is_empty(), mesh.reconstructed))?,
            local_steps: store.zeroed(only_if(is_steady, mesh.owned))?,
            sections: store.upload(&measure.sections(numbering, order))?,
            mixture: Mixture::NONE,
        };
        let mixture_states;
        (flow.mixture, mixture_states) = mixture::upload(case, &flow, dimension, &mut store)?;
        let chemistry =
            |(mechanism, settings)| Chemistry::new(mechanism, settings, mesh, &mut store);
        let chemistry = case.chemistry().map(chemistry).transpose()?;
        let troubled = store.zeroed(only_if(tables.teno.is_some(), batch_slots))?;
        let launches = Launches {
            dimension,
            prescribe: PrescribeArguments {
                flow,
                fields: boundary_points::upload_fields(case, &mut store)?,
                boundary_points: store.upload(&boundary_points.list)?,
            },
            boundaries_vary: case
                .boundaries
                .iter()
                .any(|entry| entry.condition.depends_on_time()),
            ghosts: GhostArguments {
                flow,
                first_slot: mesh.cells.len(),
                ghosts: store.upload(&ghosts)?,
                reflections: store.upload(&reflections)?,
            },
            inner_ghosts: tables
                .images
                .partition_point(|image| (image.cell as usize) < mesh.owned),
            zones: tables.zones.clone(),
            halo: Halo::new(mesh, &tables, flow.mixture.species(), &mut store)?,
            chemistry,
            costs: Costs::new(&flow, dimension, tables.sizes),
            gradients: gradient_arguments(case, mesh, measure, &tables, flow, &mut store)?,
            // At first order nothing else finds the pressures around a cell.
            keeps_gradients: case.is_viscous() || is_hybrid || order == 1 || is_nonreflecting(case),
            teno: tables.teno.map(|tables| TenoArguments {
                flow,
                tables,
                first_batch: 0,
                batch_count: 0,
                troubled,
            }),
            troubled_teams: Launches::TROUBLED_TEAMS,
            flux: case.scheme.flux,
            low_mach: case.scheme.low_mach,
            steady: is_steady
                .then(|| Steady::new(case, mesh, &conditions, flow, &mut store))
                .transpose()?,
        };
        device.prepare([launches.prescribe(flow)])?.run()?;
        let given = prescribed.read(0, face_points)?;
        boundary_points.check(&given)?;
        let inflows = given
            .iter()
            .zip(&boundary_points.list)
            .filter(|(_, boundary_point)| {
                kind(&case.boundaries[boundary_point.state - 1].condition).brings_gas()
            });
        let largest_inflow = inflows
            .map(|(state, _)| impact_pressure(state))
            .fold(0.0, f64::max);
        store.keep(prescribed);
        let CellTables {
            numbering,
            counts,
            lowered,
            ..
        } = tables;
        let counts = TableCounts {
            cells_lowered: device.world().sum(lowered.len() as u64)? as usize,
            ..counts
        };
        Ok(Some(Self {
            dimension,
            flow,
            launches,
            numbering,
            boundary_faces,
            counts,
            largest_inflow,
            lowered,
            time,
            fluxes,
            acoustics,
            levels,
            mixture_states,
            store,
        }))
    }

    pub fn share(&self, mesh: &Mesh) -> RankCounts {
        let (halo, first_outer) = (
            &self.launches.halo,
            self.launches.zones.outer.batches().start * GROUPS,
        );
        let waiting = self
            .numbering
            .batch_slots
            .iter()
            .filter(|&&batch_slot| batch_slot as usize >= first_outer)
            .count();
        RankCounts {
            owned: mesh.owned,
            reconstructed: mesh.reconstructed,
            waiting,
            halo: halo.cells(),
            neighbours: halo.peers(),
        }
    }

    /// Writes the initial state to level 0.
    pub fn initialise(&self, mesh: &Mesh) -> Result<()> {
        let (device, mut spare) = (&self.store.device, Store::new(&self.store.device));
        let cells = self.numbering.by_slot(|cell| mesh.cells[cell]);
        // Every stage writes both arrays afresh, so until then they can hold the mesh.
        let arguments = InitialArguments {
            flow: self.flow,
            fields: self.launches.prescribe.fields,
            cells: spare.upload_over(self.flow.face_states.values, &cells[..mesh.owned])?,
            nodes: spare.upload_over(self.flow.fluxes, &mesh.nodes)?,
        };
        device
            .prepare([Launch::new(
                "setup",
                kernels::initial_state(self.dimension),
                arguments,
                mesh.owned,
            )])?
            .run()
    }
}

/// Collective: the device memory that a case would need, without setting it up.
pub fn predicted_bytes(case: &Case, mesh: &Mesh, device: &Device) -> Result<usize> {
    let (conditions, node_cells) = (
        Conditions::assign(case, mesh, device.world())?,
        NodeCells::new(mesh),
    );
    let is_transparent = |face| conditions.is_transparent(case, face);
    let build = Build::begin(
        mesh,
        &node_cells,
        wanted(case, &is_transparent, Sharing::Tensor),
        device,
    )?;
    Ok(memory::needed(
        case,
        mesh,
        build.forecast()?,
        device.world().size(),
    ))
}

fn wanted<'a>(
    case: &Case,
    is_transparent: &'a (dyn Fn(u32) -> bool + Sync),
    sharing: Sharing,
) -> Wanted<'a> {
    Wanted {
        order: order(case),
        is_viscous: case.is_viscous(),
        is_axisymmetric: case.mesh.axisymmetric,
        is_transparent,
        sharing,
        precision: case.scheme.tables,
    }
}

pub fn order(case: &Case) -> usize {
    match case.scheme.reconstruction {
        Reconstruction::FirstOrder => 1,
        Reconstruction::Muscl { .. } => GRADIENT_ORDER,
        Reconstruction::Teno { order } => order,
    }
}

fn is_nonreflecting(case: &Case) -> bool {
    case.boundaries
        .iter()
        .any(|entry| entry.condition.nonreflecting().is_some())
}

fn transport(case: &Case) -> Transport {
    let gas_constant = case.gas.gas_constant;
    let (coefficient, sutherland) = match case.transport.map(|transport| transport.viscosity) {
        None => (0.0, -1.0),
        Some(Viscosity::Constant(viscosity)) => (viscosity, -1.0),
        Some(Viscosity::Sutherland {
            reference,
            temperature,
            sutherland,
        }) => {
            let (rt, sutherland) = (gas_constant * temperature, gas_constant * sutherland);
            (reference * (rt + sutherland) / (rt * rt.sqrt()), sutherland)
        }
    };
    let per_prandtl = case
        .transport
        .map_or(0.0, |transport| 1.0 / transport.prandtl);
    Transport {
        is_viscous: case.is_viscous(),
        coefficient,
        sutherland,
        per_prandtl,
        subgrid: case.subgrid.unwrap_or(SubgridModel::None),
    }
}

fn gradient_arguments(
    case: &Case,
    mesh: &Mesh,
    measure: &Measure,
    tables: &CellTables,
    flow: Flow,
    store: &mut Store,
) -> Result<GradientArguments> {
    let (numbering, of_cell) = (&tables.numbering, &tables.frames);
    let components = (0..mesh.dimension).flat_map(|row| (0..=row).map(move |column| (row, column)));
    let mut frames = Vec::with_capacity(components.clone().count() * mesh.reconstructed);
    for (row, column) in components {
        let cells = numbering.cells.par_iter();
        frames.par_extend(cells.map(|&cell| of_cell[cell as usize].matrix[row][column]));
    }
    let curvatures = if measure.is_axisymmetric {
        numbering.by_slot(|cell| 1.0 / measure.centroids[cell][1])
    } else {
        Vec::new()
    };
    Ok(GradientArguments {
        flow,
        tables: tables.gradients,
        first_batch: 0,
        batch_count: 0,
        frames: store.upload(&frames)?,
        widths: store
            .upload(&numbering.by_slot(|cell| width(mesh.dimension, mesh.volumes[cell])))?,
        curvatures: store.upload(&curvatures)?,
        limiter: if let Reconstruction::Muscl { limiter } = case.scheme.reconstruction {
            limiter
        } else {
            Limiter::None
        },
        flux: case.scheme.flux,
    })
}
