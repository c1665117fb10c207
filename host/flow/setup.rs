//! Puts a case on a device, and lists the launches of its programs.

use eider_device::flow::clock::{Clock, ClockArguments, Stage, tally};
use eider_device::flow::face_flux::FluxArguments;
use eider_device::flow::fields::{Fields, InitialArguments, PrescribeArguments, Site};
use eider_device::flow::gas::Gas;
use eider_device::flow::ghosts::{Ghost, GhostArguments, Reflection};
use eider_device::flow::storage::{FaceStates, Flow, Pair, States};
use eider_device::flow::time_step::TimeStepArguments;
use eider_device::kernels;
use eider_device::parallel::{GROUPS, View};
use eider_device::teno::TenoArguments;

use super::conditions::Conditions;
use super::faces::Arrangement;
use super::fields::{self, Sites};
use crate::backend::{Buffer, Device, Launch, Store};
use crate::case::{Case, Reconstruction};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::tables::{self, NodeCells, Numbering, Sharing, TableCounts};

/// The troubled pass loops over its cells, with teams enough to fill a large GPU.
const MOST_TROUBLED_TEAMS: usize = 1056;

/// A case in a device's memory.
pub struct Setup {
    pub dimension: usize,
    pub flow: Flow,
    /// The mesh's cell in each owned slot.
    pub cells: Vec<u32>,
    pub counts: TableCounts,
    pub clock: Buffer<Clock>,
    pub tallies: Buffer<u64>,
    pub levels: Buffer<Pair>,
    pub store: Store,
    low_mach: bool,
    fields: Fields,
    sites: View<Site>,
    sites_vary: bool,
    first_ghost: usize,
    ghosts: View<Ghost>,
    reflections: View<Reflection>,
    /// The arguments of the tensor-core smooth pass, if there is a reconstruction.
    teno: Option<TenoArguments>,
}

impl Setup {
    pub fn new(case: &Case, mesh: &Mesh, device: &Device, sharing: Sharing) -> Result<Self> {
        case.check_dimension(mesh.dimension)?;
        let conditions = Conditions::assign(case, mesh)?;
        let (mut store, node_cells) = (Store::new(device), NodeCells::new(mesh));
        let (order, numbering, teno) = match case.scheme.reconstruction {
            Reconstruction::FirstOrder => (1, Numbering::along_curve(mesh), None),
            Reconstruction::Teno { order } => {
                let (numbering, teno) =
                    tables::build_teno(mesh, &node_cells, order, sharing, &mut store)?;
                (order, numbering, Some(teno))
            }
        };
        let mut sites = Sites::new(case, &conditions);
        let arrangement = Arrangement {
            mesh,
            node_cells: &node_cells,
            numbering: &numbering,
            order,
        };
        let (faces, cells) = arrangement.upload(&mut sites, &mut store)?;
        let face_sites = sites.list.len();
        let (ghosts, reflections) = sites.ghosts(
            mesh,
            &numbering,
            teno.as_ref().map_or(&[], |teno| &teno.images),
        );

        let (slots, variables) = (mesh.cells.len() + ghosts.len(), mesh.dimension + 2);
        let (clock, tallies) = (
            Buffer::zeroed(device, 1)?,
            Buffer::from_slice(device, &tally::AT_START)?,
        );
        // Whole cache lines keep every array of a level aligned like the first.
        let stride = slots.next_multiple_of(GROUPS);
        let levels = Buffer::zeroed(device, 2 * States::pairs_per_slot(mesh.dimension) * stride)?;
        let prescribed = Buffer::zeroed(device, sites.list.len())?;
        let (seats, points_per_cell) = teno.as_ref().map_or((0, 0), |teno| {
            (teno.tables.batches.len() * GROUPS, teno.points_per_cell)
        });
        let flow = Flow {
            stage: Stage::First,
            gas: Gas::new(case.gas.gamma),
            order,
            clock: clock.view(),
            tallies: tallies.view(),
            levels: levels.view(),
            slots: stride,
            cells,
            faces,
            face_states: FaceStates {
                values: store.zeroed(seats * points_per_cell * variables)?,
                points_per_cell,
            },
            fluxes: store.zeroed(variables * faces.count)?,
            prescribed: prescribed.view(),
        };
        let troubled = store.zeroed(seats)?;
        let mut setup = Self {
            dimension: mesh.dimension,
            flow,
            cells: numbering.cells,
            counts: teno.as_ref().map(|teno| teno.counts).unwrap_or_default(),
            clock,
            tallies,
            levels,
            low_mach: case.scheme.low_mach,
            fields: fields::upload(case, &mut store)?,
            sites: store.upload(&sites.list)?,
            sites_vary: sites.depend_on_time(),
            first_ghost: mesh.cells.len(),
            ghosts: store.upload(&ghosts)?,
            reflections: store.upload(&reflections)?,
            teno: teno.map(|teno| TenoArguments {
                flow,
                tables: teno.tables,
                first_batch: 0,
                batch_count: teno.tensor_batches,
                troubled,
            }),
            store,
        };
        device.prepare([setup.prescribe("setup", flow)])?.run()?;
        sites.check(mesh, &prescribed.read(0, face_sites)?)?;
        setup.store.keep(prescribed);
        Ok(setup)
    }

    /// Writes the initial state to level 0.
    pub fn initialise(&self, mesh: &Mesh) -> Result<()> {
        let device = &self.store.device;
        let cells: Vec<_> = self
            .cells
            .iter()
            .map(|&cell| mesh.cells[cell as usize])
            .collect();
        let (cells, nodes) = (
            Buffer::from_slice(device, &cells)?,
            Buffer::from_slice(device, &mesh.nodes)?,
        );
        let arguments = InitialArguments {
            flow: self.flow,
            fields: self.fields,
            cells: cells.view(),
            nodes: nodes.view(),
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

    fn prescribe(&self, phase: &'static str, flow: Flow) -> Launch {
        let arguments = PrescribeArguments {
            flow,
            fields: self.fields,
            sites: self.sites,
        };
        Launch::new(
            phase,
            kernels::prescribe_boundaries(),
            arguments,
            self.sites.len(),
        )
    }

    pub fn time_step(&self, each_cell: View<f64>) -> Launch {
        let arguments = TimeStepArguments {
            flow: self.flow,
            each_cell,
        };
        Launch::new(
            "time step",
            kernels::time_step(self.dimension),
            arguments,
            self.flow.cells.count,
        )
    }

    /// One attempt at a step.
    pub fn step(&self) -> Vec<Launch> {
        let clock = ClockArguments {
            clock: self.flow.clock,
            tallies: self.flow.tallies,
        };
        let mut launches = Vec::new();
        for stage in Stage::ALL {
            let flow = Flow { stage, ..self.flow };
            if self.sites_vary {
                launches.push(self.prescribe("boundaries", flow));
            }
            if stage == Stage::First {
                launches.push(self.time_step(View::empty()));
                launches.push(Launch::new("time step", kernels::begin_step(), clock, 1));
            }
            if let Some(teno) = self.teno {
                launches.extend(self.reconstruction(TenoArguments { flow, ..teno }));
            }
            launches.extend(self.advance(flow));
        }
        launches.push(Launch::new("update", kernels::end_step(), clock, 1));
        launches
    }

    fn reconstruction(&self, shared: TenoArguments) -> [Launch; 4] {
        let (dimension, flow) = (self.dimension, shared.flow);
        let ghosts = GhostArguments {
            flow,
            first_slot: self.first_ghost,
            ghosts: self.ghosts,
            reflections: self.reflections,
        };
        let batch_count = shared.tables.batches.len() - shared.batch_count;
        let own = TenoArguments {
            first_batch: shared.batch_count,
            batch_count,
            ..shared
        };
        let troubled = kernels::troubled(dimension, flow.order);
        let troubled_at_once = flow
            .cells
            .count
            .min(MOST_TROUBLED_TEAMS * troubled.shape.items);
        [
            Launch::new(
                "boundaries",
                kernels::fill_ghosts(dimension),
                ghosts,
                self.ghosts.len(),
            ),
            Launch::new(
                "reconstruction",
                kernels::smooth_shared(dimension, flow.order),
                shared,
                shared.batch_count,
            ),
            Launch::new(
                "reconstruction",
                kernels::smooth_own(dimension, flow.order),
                own,
                own.batch_count,
            ),
            Launch::new("reconstruction", troubled, shared, troubled_at_once),
        ]
    }

    fn advance(&self, flow: Flow) -> [Launch; 3] {
        let fluxes = FluxArguments {
            flow,
            low_mach: self.low_mach,
        };
        [
            Launch::new(
                "fluxes",
                kernels::interior_flux(self.dimension),
                fluxes,
                flow.faces.interior,
            ),
            Launch::new(
                "fluxes",
                kernels::boundary_flux(self.dimension),
                fluxes,
                flow.faces.boundaries.len(),
            ),
            Launch::new(
                "update",
                kernels::update(self.dimension),
                flow,
                flow.cells.count,
            ),
        ]
    }
}
