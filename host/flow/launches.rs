//! Which kernels make up a step and a look at the solution, and in what order.

use eider_device::flow::clock::{ClockArguments, Stage};
use eider_device::flow::face_flux::FluxArguments;
use eider_device::flow::fields::PrescribeArguments;
use eider_device::flow::flux::Flux;
use eider_device::flow::ghosts::GhostArguments;
use eider_device::flow::gradients::GradientArguments;
use eider_device::flow::integrals::SumArguments;
use eider_device::flow::storage::Flow;
use eider_device::kernels;
use eider_device::parallel::{GROUPS, View};
use eider_device::teno::TenoArguments;
use eider_device::teno::setup::GRADIENT_ORDER;

use crate::backend::Launch;

/// The troubled pass loops over its cells, with teams enough to fill a large GPU.
const MOST_TROUBLED_TEAMS: usize = 1056;

/// The arguments of each kernel, but for the stage.
pub struct Launches {
    pub dimension: usize,
    pub prescribe: PrescribeArguments,
    pub boundaries_vary: bool,
    pub ghosts: GhostArguments,
    pub gradients: GradientArguments,
    /// For the tensor-core smooth pass. The other takes the batches after its own.
    pub teno: Option<TenoArguments>,
    pub flux: Flux,
    pub low_mach: bool,
    /// The sum for a steady run's residual. It is empty in other runs.
    pub residual: View<u64>,
}

impl Launches {
    /// One attempt at a step.
    pub fn step(&self, flow: Flow) -> Vec<Launch> {
        let clock = ClockArguments {
            clock: flow.clock,
            tallies: flow.tallies,
        };
        let mut launches = self.stable_step(flow);
        launches.push(Launch::new("time step", kernels::begin_step(), clock, 1));
        for stage in Stage::ALL {
            let flow = Flow { stage, ..flow };
            if stage != Stage::First {
                launches.extend(self.prepare(flow));
            }
            launches.extend(self.teno(flow));
            let interior = kernels::interior_flux(self.dimension, self.flux);
            launches.push(Launch::new(
                "fluxes",
                interior,
                self.fluxes(flow),
                flow.faces.interior,
            ));
            launches.push(self.boundary_flux(flow));
            launches.push(Launch::new(
                "update",
                kernels::update(self.dimension),
                flow,
                flow.cells.count,
            ));
        }
        if !self.residual.is_empty() {
            let residual = SumArguments {
                flow,
                sums: self.residual,
            };
            launches.push(Launch::new(
                "update",
                kernels::sum_residual(self.dimension),
                residual,
                flow.cells.count,
            ));
            launches.push(Launch::new(
                "update",
                kernels::judge_residual(),
                residual,
                1,
            ));
        }
        launches.push(Launch::new("update", kernels::end_step(), clock, 1));
        launches
    }

    /// The start of a step, up to where its size is known.
    pub fn stable_step(&self, flow: Flow) -> Vec<Launch> {
        let mut launches = self.prepare(flow);
        launches.push(Launch::new(
            "time step",
            kernels::time_step(self.dimension),
            flow,
            flow.cells.count,
        ));
        launches
    }

    /// The history's integrals, and the fluxes through the boundaries if they are wanted.
    pub fn observe(&self, flow: Flow, sums: View<u64>, with_fluxes: bool) -> Vec<Launch> {
        let flow = Flow {
            stage: Stage::Observe,
            ..flow
        };
        let mut launches = self.prepare(flow);
        if with_fluxes {
            launches.extend(self.teno(flow));
            launches.push(self.boundary_flux(flow));
        }
        if let Some(teno) = self.teno {
            // The wider fit misses far less of the vorticity in barely resolved eddies.
            let arguments = GradientArguments {
                flow,
                tables: teno.tables,
                ..self.gradients
            };
            launches.push(Launch::new(
                "history",
                kernels::gradients(self.dimension),
                arguments,
                teno.tables.batches.len() * GROUPS,
            ));
        }
        launches.push(Launch::new(
            "history",
            kernels::integrate(self.dimension),
            SumArguments { flow, sums },
            flow.cells.count,
        ));
        launches
    }

    pub fn prescribe(&self, flow: Flow) -> Launch {
        let arguments = PrescribeArguments {
            flow,
            ..self.prescribe
        };
        Launch::new(
            "boundaries",
            kernels::prescribe_boundaries(),
            arguments,
            arguments.sites.len(),
        )
    }

    /// What a stage can do before it knows the size of the step.
    fn prepare(&self, flow: Flow) -> Vec<Launch> {
        let keeps_gradients = self.gradients.keeps_gradients || flow.stage == Stage::Observe;
        let mut launches = Vec::new();
        if self.boundaries_vary {
            launches.push(self.prescribe(flow));
        }
        if flow.order > 1 || keeps_gradients {
            let ghosts = GhostArguments {
                flow,
                ..self.ghosts
            };
            launches.push(Launch::new(
                "boundaries",
                kernels::fill_ghosts(self.dimension),
                ghosts,
                ghosts.ghosts.len(),
            ));
        }
        let is_muscl = flow.order == GRADIENT_ORDER;
        if is_muscl || keeps_gradients {
            let kernel = if is_muscl {
                kernels::muscl(self.dimension)
            } else {
                kernels::gradients(self.dimension)
            };
            let arguments = GradientArguments {
                flow,
                keeps_gradients,
                ..self.gradients
            };
            launches.push(Launch::new(
                "reconstruction",
                kernel,
                arguments,
                arguments.tables.batches.len() * GROUPS,
            ));
        }
        launches
    }

    fn teno(&self, flow: Flow) -> Vec<Launch> {
        let Some(shared) = self.teno.map(|teno| TenoArguments { flow, ..teno }) else {
            return Vec::new();
        };
        let batch_count = shared.tables.batches.len() - shared.batch_count;
        let own = TenoArguments {
            first_batch: shared.batch_count,
            batch_count,
            ..shared
        };
        let troubled = kernels::troubled(self.dimension, flow.order);
        let troubled_at_once = flow
            .cells
            .count
            .min(MOST_TROUBLED_TEAMS * troubled.shape.items);
        vec![
            Launch::new(
                "reconstruction",
                kernels::smooth_shared(self.dimension, flow.order),
                shared,
                shared.batch_count,
            ),
            Launch::new(
                "reconstruction",
                kernels::smooth_own(self.dimension, flow.order),
                own,
                own.batch_count,
            ),
            Launch::new("reconstruction", troubled, shared, troubled_at_once),
        ]
    }

    fn fluxes(&self, flow: Flow) -> FluxArguments {
        FluxArguments {
            flow,
            flux: self.flux,
            low_mach: self.low_mach,
        }
    }

    fn boundary_flux(&self, flow: Flow) -> Launch {
        Launch::new(
            "fluxes",
            kernels::boundary_flux(self.dimension),
            self.fluxes(flow),
            flow.faces.boundaries.len(),
        )
    }
}
