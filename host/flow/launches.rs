//! Which kernels make up a step and a look at the solution, and in what order.

use std::ops::Range;

use eider_device::clock::{ClockArguments, Stage, counter};
use eider_device::flow::face_flux::FluxArguments;
use eider_device::flow::flux::Flux;
use eider_device::flow::ghosts::GhostArguments;
use eider_device::flow::gradients::GradientArguments;
use eider_device::flow::initial::PrescribeArguments;
use eider_device::flow::integrals::SumArguments;
use eider_device::flow::storage::Flow;
use eider_device::kernels;
use eider_device::parallel::{GROUPS, View};
use eider_device::teno::TenoArguments;
use eider_device::teno::reals::Precision;
use eider_device::teno::setup::GRADIENT_ORDER;

use super::chemistry::Chemistry;
use super::costs::Costs;
use super::halo::Halo;
use super::steady::Steady;
use crate::backend::{Launch, Work};
use crate::ranks::Reduction;
use crate::tables::{Zone, Zones};

/// The arguments of each kernel, but for the stage and the batches.
pub struct Launches {
    pub dimension: usize,
    pub prescribe: PrescribeArguments,
    pub boundaries_vary: bool,
    pub ghosts: GhostArguments,
    /// The ghosts of owned cells, which come first.
    pub inner_ghosts: usize,
    pub zones: Zones,
    pub halo: Halo,
    pub costs: Costs,
    pub chemistry: Option<Chemistry>,
    pub gradients: GradientArguments,
    /// Whether a step needs gradients, other than for MUSCL.
    pub keeps_gradients: bool,
    pub teno: Option<TenoArguments>,
    /// The troubled pass works through its cells in rounds, with at most this many teams.
    pub troubled_teams: usize,
    pub flux: Flux,
    pub low_mach: bool,
    pub steady: Option<Steady>,
}

impl Launches {
    /// Enough to fill a large GPU.
    pub const TROUBLED_TEAMS: usize = 1056;

    /// For the special faces, whose number only the device knows.
    const SPECIAL_TEAMS: usize = 396;

    /// One attempt at a step.
    pub fn step(&self, flow: Flow) -> Vec<Work> {
        let mut work = self.react(flow);
        for stage in Stage::ALL {
            work.extend(self.stage(Flow { stage, ..flow }));
        }
        work.extend(self.steady.iter().flat_map(Steady::keep_totals));
        let failures = flow
            .counters
            .part(counter::FAILURES.start, counter::FAILURES.len());
        work.push(Work::reduce(failures, Reduction::Min, Vec::new()));
        work.push(Launch::new("update", kernels::end_step(), clock(flow), 1).into());
        work
    }

    /// Puts a steady run's present residual in the clock, from a first stage that is not kept.
    pub fn residual(&self, flow: Flow) -> Vec<Work> {
        let look = |_| {
            self.stage(Flow {
                stage: Stage::Observe,
                ..flow
            })
        };
        self.steady.iter().flat_map(look).collect()
    }

    fn stage(&self, flow: Flow) -> Vec<Work> {
        let (dimension, owned) = (self.dimension, flow.cells.owned);
        let is_first = matches!(flow.stage, Stage::First | Stage::Observe);
        let mut work = self.prepare(flow, self.smooth(flow, &self.zones.inner));
        work.extend(is_first.then(|| self.time_step(flow).into()));
        let outer = self.smooth(flow, &self.zones.outer);
        let mut launches = if flow.stage == Stage::First {
            let stable_dt = flow.counters.part(counter::STABLE_DT, 1);
            work.push(Work::reduce(stable_dt, Reduction::Min, outer));
            vec![Launch::new(
                "time step",
                kernels::begin_step(),
                clock(flow),
                1,
            )]
        } else {
            outer
        };
        launches.extend(self.boundaries_vary.then(|| self.check_boundaries(flow)));
        launches.extend(self.troubled(flow));
        // A mixture's kernels have no count of their cost.
        let counted = |items: usize| if flow.is_mixture() { 0 } else { items };
        let (interior, update) = if flow.is_mixture() {
            (
                kernels::mixture_flux(dimension),
                kernels::mixture_update(dimension),
            )
        } else {
            (
                kernels::interior_flux(dimension, self.flux),
                kernels::update(dimension),
            )
        };
        let interior = Launch::new("fluxes", interior, self.fluxes(flow), flow.faces.with_flux)
            .costing_each(counted(flow.faces.with_flux), self.costs.flux);
        let update = Launch::new("update", update, flow, owned)
            .costing_each(counted(owned), self.costs.update);
        let fluxes = [self.boundary_flux(flow), self.special_flux(flow), interior];
        launches.extend(Launch::together(fluxes));
        work.extend(launches.into_iter().chain([update]).map(Work::from));
        if let Some(steady) = self.steady.as_ref().filter(|_| is_first) {
            work.extend(steady.judge(flow));
        }
        work
    }

    /// The start of a step, up to where this rank's stable size is known.
    pub fn stable_step(&self, flow: Flow) -> Vec<Work> {
        let flow = Flow {
            cells_in_shock: View::empty(),
            ..flow
        };
        let mut work = self.react(flow);
        work.extend(self.prepare(flow, Vec::new()));
        work.push(self.time_step(flow).into());
        work
    }

    /// This rank's part of the history's integrals, and the fluxes through the boundaries if they
    /// are wanted.
    pub fn observe(&self, flow: Flow, sums: View<u64>, with_fluxes: bool) -> Vec<Work> {
        let flow = Flow {
            stage: Stage::Observe,
            cells_in_shock: View::empty(),
            ..flow
        };
        let mut launches = Vec::new();
        if with_fluxes {
            launches.extend(self.smooth(flow, &self.zones.inner));
            launches.extend(self.smooth(flow, &self.zones.outer));
            launches.extend(self.troubled(flow));
            launches.push(self.boundary_flux(flow));
        }
        if let Some(teno) = self.teno {
            // The wider fit misses far less of the vorticity in barely resolved eddies.
            let arguments = GradientArguments {
                flow,
                tables: teno.tables,
                batch_count: teno.tables.batches.len(),
                ..self.gradients
            };
            launches.push(Launch::new(
                "history",
                kernels::gradients(self.dimension),
                arguments,
                arguments.batch_count * GROUPS,
            ));
        }
        launches.push(Launch::new(
            "history",
            kernels::integrate(self.dimension),
            SumArguments { flow, sums },
            flow.cells.owned,
        ));
        let mut work = self.react(flow);
        work.extend(self.prepare(flow, Vec::new()));
        work.extend(launches.into_iter().map(Work::from));
        work
    }

    /// Writes the level that the flow's stage starts from, if that takes reactions.
    pub fn react(&self, flow: Flow) -> Vec<Work> {
        self.chemistry
            .iter()
            .flat_map(|chemistry| chemistry.work(flow))
            .collect()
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
            arguments.boundary_points.len(),
        )
    }

    fn check_boundaries(&self, flow: Flow) -> Launch {
        let arguments = PrescribeArguments {
            flow,
            ..self.prescribe
        };
        Launch::new(
            "boundaries",
            kernels::check_boundaries(self.dimension),
            arguments,
            flow.faces.boundaries.len(),
        )
    }

    /// Brings in the halo, and finds the ghosts and gradients. Those of the inner zone, and
    /// `inner_work`, are done while the halo is in flight.
    fn prepare(&self, flow: Flow, inner_work: Vec<Launch>) -> Vec<Work> {
        let all_ghosts = self.ghosts.ghosts.len();
        let prescribe = self.boundaries_vary.then(|| self.prescribe(flow));
        let mut meanwhile = Vec::from_iter(prescribe);
        meanwhile.extend(self.fill_ghosts(flow, 0..self.inner_ghosts));
        let mut fits = self.gradients(flow, &self.zones.inner);
        // TENO's smooth pass needs no gradients.
        let last = Launch::together(fits.pop().into_iter().chain(inner_work));
        meanwhile.extend(fits.into_iter().chain(last));
        let outer = self.fill_ghosts(flow, self.inner_ghosts..all_ghosts);
        let outer = outer
            .into_iter()
            .chain(self.gradients(flow, &self.zones.outer));
        let overlap = Work::Overlap(self.halo.transfer(flow), meanwhile);
        [overlap].into_iter().chain(outer.map(Work::from)).collect()
    }

    fn keeps_gradients(&self, flow: Flow) -> bool {
        self.keeps_gradients || flow.stage == Stage::Observe
    }

    fn fill_ghosts(&self, flow: Flow, ghosts: Range<usize>) -> Option<Launch> {
        let arguments = GhostArguments {
            flow,
            first_slot: self.ghosts.first_slot + ghosts.start,
            ghosts: self.ghosts.ghosts.part(ghosts.start, ghosts.len()),
            ..self.ghosts
        };
        let kernel = kernels::fill_ghosts(self.dimension);
        (flow.order > 1 || self.keeps_gradients(flow))
            .then(|| Launch::new("boundaries", kernel, arguments, ghosts.len()))
    }

    fn gradients(&self, flow: Flow, zone: &Zone) -> Vec<Launch> {
        let (keeps_gradients, mut launches) = (self.keeps_gradients(flow), Vec::new());
        let is_muscl = flow.order == GRADIENT_ORDER;
        if is_muscl || keeps_gradients {
            let kernel = match (is_muscl, keeps_gradients) {
                (true, false) => kernels::muscl(self.dimension),
                (true, true) => kernels::muscl_with_gradients(self.dimension),
                (false, _) => kernels::gradients(self.dimension),
            };
            let arguments = GradientArguments {
                flow,
                first_batch: zone.batches().start,
                batch_count: zone.batches().len(),
                ..self.gradients
            };
            let batch_slots = arguments.batch_count * GROUPS;
            let (label, cost) = if is_muscl {
                (kernels::muscl(self.dimension).name, self.costs.muscl)
            } else {
                (kernel.name, self.costs.gradients)
            };
            let launch = Launch::new("reconstruction", kernel, arguments, batch_slots);
            launches.push(launch.labelled(label).costing_each(batch_slots, cost));
            if flow.is_mixture() && (is_muscl || flow.transport.is_viscous) {
                let kernel = kernels::species_slopes(self.dimension);
                launches.push(Launch::new(
                    "reconstruction",
                    kernel,
                    arguments,
                    batch_slots,
                ));
            }
        }
        launches
    }

    fn time_step(&self, flow: Flow) -> Launch {
        let kernel = kernels::time_step(self.dimension);
        Launch::new("time step", kernel, flow, flow.cells.owned)
            .costing_each(flow.cells.owned, self.costs.time_step)
    }

    fn smooth(&self, flow: Flow, zone: &Zone) -> Vec<Launch> {
        let Some(teno) = self.teno else {
            return Vec::new();
        };
        let launch = |kernel, batches: &Range<usize>| {
            let arguments = TenoArguments {
                flow,
                first_batch: batches.start,
                batch_count: batches.len(),
                ..teno
            };
            Launch::new("reconstruction", kernel, arguments, batches.len())
                .costing_each(batches.len() * GROUPS, self.costs.smooth)
        };
        let smooth_own = match teno.tables.reals.precision {
            Precision::Double => kernels::smooth_own,
            Precision::Single => kernels::smooth_own_single,
        };
        vec![
            launch(
                kernels::smooth_shared(self.dimension, flow.order),
                &zone.tensor,
            ),
            launch(smooth_own(self.dimension, flow.order), &zone.plain),
        ]
    }

    /// Finishes TENO's face states. A mixture first gives them its own energy and species.
    fn troubled(&self, flow: Flow) -> Vec<Launch> {
        let Some(teno) = self.teno else {
            return Vec::new();
        };
        let (arguments, kernel) = (
            TenoArguments { flow, ..teno },
            kernels::troubled(self.dimension, flow.order),
        );
        let cells = flow
            .cells
            .reconstructed
            .min(self.troubled_teams * kernel.shape.items);
        let batch_slots = if flow.is_mixture() {
            teno.tables.batches.len() * GROUPS
        } else {
            0
        };
        vec![
            Launch::new(
                "reconstruction",
                kernels::species_teno(self.dimension),
                arguments,
                batch_slots,
            ),
            Launch::new("reconstruction", kernel, arguments, cells),
        ]
    }

    fn fluxes(&self, flow: Flow) -> FluxArguments {
        FluxArguments {
            flow,
            flux: self.flux,
            low_mach: self.low_mach,
        }
    }

    /// A mixture's one kernel takes its special faces too.
    fn special_flux(&self, flow: Flow) -> Launch {
        let kernel = kernels::special_flux(self.dimension);
        let faces = if flow.is_mixture() {
            0
        } else {
            flow.faces.with_flux
        };
        let at_once = faces.min(Self::SPECIAL_TEAMS * kernel.shape.items);
        Launch::new("fluxes", kernel, self.fluxes(flow), at_once)
    }

    fn boundary_flux(&self, flow: Flow) -> Launch {
        let kernel = if flow.is_mixture() {
            kernels::mixture_boundary_flux
        } else {
            kernels::boundary_flux
        };
        Launch::new(
            "fluxes",
            kernel(self.dimension),
            self.fluxes(flow),
            flow.faces.boundaries.len(),
        )
    }
}

fn clock(flow: Flow) -> ClockArguments {
    ClockArguments {
        clock: flow.clock,
        counters: flow.counters,
    }
}
