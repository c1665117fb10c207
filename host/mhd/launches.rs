//! Which kernels make up a step and a look at the solution, and in what order.

use std::rc::Rc;

use eider_core::clock::{Stage, counter};
use eider_core::fields::Fields;
use eider_core::parallel::Kernel;
use eider_core::sum::LIMBS;
use eider_flow::sources::mass_flux::MassFlux;
use eider_mhd::cells::{InitialArguments, Sampling, SumArguments};
use eider_mhd::ghosts::{CopyArguments, Ghost, PrescribeArguments};
use eider_mhd::levels::ghosts::LinkArguments;
use eider_mhd::levels::parcels::{Cargo, Parcel, ParcelArguments};
use eider_mhd::runs::Region;
use eider_mhd::sources::{BodyArguments, DriveArguments, drive};
use eider_mhd::storage::{Block, BlockShape};
use eider_mhd::{kernels, shocks};

use super::ghosts::Ghosts;
use super::links::{Links, Post};
use super::sides;
use super::stages::Stages;
use crate::backend::{Arguments, Bind, Device, Launch, Slice, Traffic, Transfer, Work, arguments};
use crate::case::{Case, MhdSolver, StepSize, states};
use crate::error::Result;
use crate::ranks::Reduction;
use crate::time::Timekeeper;

/// What the launches take from a case, whatever its blocks.
pub struct Inputs {
    pub solver: MhdSolver,
    fields: Arguments<Fields>,
    sampling: Sampling,
    has_fixed_step: bool,
    boundaries_vary: bool,
    body_varies: bool,
    pub drive: Option<Drive>,
}

pub struct Drive {
    held: MassFlux,
    sums: Slice<u64>,
    pub numbers: Slice<f64>,
}

impl Inputs {
    pub fn new(case: &Case, solver: MhdSolver, device: &Device) -> Result<Self> {
        let (states, body) = (sides::states(case), case.sources.body.iter().flatten());
        let dimension = super::blocks::lattice(case).cells.len();
        let axes = states[0]
            .magnetism
            .iter()
            .map(|field| field.axes() % (1 << dimension));
        let drive = |held| -> Result<_> {
            Ok(Drive {
                held,
                sums: device.zeroed(2 * LIMBS)?,
                numbers: device.zeroed(drive::COUNT)?,
            })
        };
        Ok(Self {
            solver,
            fields: states::upload(case, states.iter(), body, device)?,
            sampling: Sampling {
                finest_level: case.refine.as_ref().map_or(0, |refine| refine.levels),
                varying: axes.rev().fold(0, |bits, axes| bits << 3 | axes),
            },
            has_fixed_step: matches!(case.time.step_size, StepSize::Fixed(_)),
            boundaries_vary: sides::vary(case),
            body_varies: case.sources.varying().is_some(),
            drive: case.sources.mass_flux().map(drive).transpose()?,
        })
    }
}

pub struct Launches {
    /// That of the first block at the base level.
    pub shape: BlockShape,
    /// How many this rank advances.
    pub blocks: usize,
    pub has_walls: bool,
    /// That of the device's runs.
    pub width: usize,
    pub arrays: Arguments<Block>,
    pub body: Slice<f64>,
    pub inputs: Rc<Inputs>,
    pub stages: Stages,
    pub ghosts: Ghosts,
    /// A uniform box has none.
    pub links: Option<Links>,
}

impl Launches {
    /// The blocks, as a stage sees them.
    pub fn block(&self, stage: Stage) -> Arguments<Block> {
        arguments!(Block {
            stage,
            shape: self.shape,
            ..self.arrays
        })
    }

    pub fn links(&self) -> &Links {
        self.links.as_ref().expect("the box is refined")
    }

    /// Gives each block whole teams for this many items.
    pub fn over_blocks<A: Sync + 'static>(
        &self,
        phase: &'static str,
        kernel: Kernel<A>,
        arguments: &impl Bind<A>,
        items: usize,
    ) -> Launch {
        let each = items.next_multiple_of(kernel.shape.items);
        launch(phase, kernel, arguments, self.blocks * each)
    }

    fn over_cells<A: Sync + 'static>(
        &self,
        phase: &'static str,
        kernel: Kernel<A>,
        arguments: &impl Bind<A>,
    ) -> Launch {
        self.over_blocks(phase, kernel, arguments, self.shape.cells())
    }

    fn over_runs(&self, phase: &'static str, kernel: Kernel<Block>, region: Region) -> Work {
        let block = self.block(Stage::First);
        self.over_blocks(phase, kernel, &block, region.runs(self.width))
            .into()
    }

    pub fn initial_state(&self) -> Launch {
        let arguments = arguments!(InitialArguments {
            block: self.block(Stage::First),
            fields: self.inputs.fields,
            sampling: self.inputs.sampling
        });
        self.over_cells("setup", kernels::mhd_initial_state(), &arguments)
    }

    /// Works out the rows that follow from the conserved ones.
    pub fn restore(&self) -> Launch {
        self.over_cells("setup", kernels::mhd_restore(), &self.block(Stage::First))
    }

    /// There is none without a force or heat.
    pub fn evaluate_body(&self, stage: Stage) -> Option<Launch> {
        let arguments = arguments!(BodyArguments {
            block: self.block(stage),
            fields: self.inputs.fields,
            body: self.body
        });
        (!self.body.is_empty())
            .then(|| self.over_cells("sources", kernels::mhd_evaluate_body(), &arguments))
    }

    /// Makes up what a held mass flux lacks, in the state that a step has made or else in the solution.
    pub fn hold_mass_flux(&self, is_in_step: bool) -> Vec<Work> {
        let Some(drive) = &self.inputs.drive else {
            return Vec::new();
        };
        let arguments = arguments!(DriveArguments {
            block: self.block(Stage::Last),
            direction: drive.held.direction,
            mass_flux: drive.held.size,
            base_cells: self.shape.whole.iter().product::<usize>() as f64,
            sums: drive.sums,
            numbers: drive.numbers,
            is_in_step
        });
        vec![
            self.over_cells("sources", kernels::mhd_sum_mass_flux(), &arguments)
                .into(),
            Work::reduce(drive.sums.clone(), Reduction::Sum, Vec::new()),
            launch("sources", kernels::mhd_find_shortfall(), &arguments, 1).into(),
            self.over_cells("sources", kernels::mhd_restore_mass_flux(), &arguments)
                .into(),
        ]
    }

    /// One attempt at a step.
    pub fn step(&self, time: &Timekeeper) -> Vec<Work> {
        let (inputs, first) = (&*self.inputs, self.block(Stage::First));
        let mut work = vec![
            self.prescribe(Stage::First, false).into(),
            self.over_runs(
                "time step",
                kernels::mhd_time_step(),
                Region::owned(&self.shape),
            ),
        ];
        work.extend(time.begin_step(Vec::new()));
        if inputs.has_fixed_step {
            work.push(
                self.over_cells("time step", kernels::mhd_judge_fixed_step(), &first)
                    .into(),
            );
        }
        let has_three = self.shape.reconstruction.has_three_stages();
        let middle = has_three.then_some(Stage::Middle);
        for stage in [Stage::First]
            .into_iter()
            .chain(middle)
            .chain([Stage::Last])
        {
            let (mut own_work, (early, mut late)) = (Vec::new(), self.stage(stage));
            own_work.extend((stage != Stage::First).then(|| self.prescribe(stage, false)));
            own_work.extend(
                (stage == Stage::Last && inputs.boundaries_vary)
                    .then(|| self.prescribe(stage, true)),
            );
            own_work.extend(self.evaluate_body(stage).filter(|_| inputs.body_varies));
            let damping = || {
                self.over_runs(
                    "fluxes",
                    kernels::mhd_choose_damping(),
                    shocks::region(&self.shape),
                )
            };
            if stage == Stage::First && has_three {
                late.splice(
                    ..0,
                    [damping()]
                        .into_iter()
                        .chain(early.into_iter().map(Work::from)),
                );
            } else {
                own_work.extend(early);
                late.extend((stage == Stage::First && !self.stages.is_fused()).then(damping));
            }
            work.extend(self.copy_ghosts(stage, own_work));
            work.extend(late);
        }
        work.extend(self.hold_mass_flux(true));
        work.extend([
            time.least(counter::FAILURES, Vec::new()),
            launch("update", kernels::mhd_count_floors(), &first, 1).into(),
            time.end_step(),
        ]);
        work
    }

    /// Brings the solution's ghosts up to date.
    pub fn fill_ghosts(&self) -> Vec<Work> {
        self.copy_ghosts(Stage::Observe, vec![self.prescribe(Stage::Observe, false)])
    }

    pub fn look(&self, sums: &Slice<u64>, largest: &Slice<u64>) -> Vec<Work> {
        let arguments = arguments!(SumArguments {
            block: self.block(Stage::Observe),
            sums: *sums,
            largest: *largest
        });
        let mut work = self.fill_ghosts();
        work.push(
            self.over_cells("history", kernels::mhd_integrate(), &arguments)
                .into(),
        );
        work
    }

    fn prescribe(&self, stage: Stage, looks_ahead: bool) -> Launch {
        let ghosts = &self.ghosts;
        let arguments = arguments!(PrescribeArguments {
            block: self.block(stage),
            fields: self.inputs.fields,
            ghosts: ghosts.prescribed,
            corners: ghosts.corners,
            nearest: ghosts.nearest,
            looks_ahead
        });
        launch(
            "boundaries",
            kernels::mhd_prescribe_ghosts(),
            &arguments,
            ghosts.prescribed.len(),
        )
    }

    /// `own_work` is done once this rank's own cells are copied. In a uniform box the others are then in flight.
    fn copy_ghosts(&self, stage: Stage, own_work: Vec<Launch>) -> Vec<Work> {
        let (ghosts, no_falls) = (&self.ghosts, &Slice::empty());
        let copy = |kernel, ghosts: &Slice<Ghost>, falls: &Slice<f64>, words: &Slice<u64>| {
            let arguments = arguments!(CopyArguments {
                block: self.block(stage),
                ghosts: *ghosts,
                falls: *falls,
                words: *words
            });
            launch("boundaries", kernel, &arguments, ghosts.len())
        };
        let own = copy(
            kernels::mhd_copy_ghosts(),
            &ghosts.local,
            &ghosts.local_falls,
            &Slice::empty(),
        );
        let own_work = [own].into_iter().chain(own_work);
        if let Some(links) = &self.links {
            let arguments = arguments!(LinkArguments {
                block: self.block(stage),
                neighbours: links.neighbours,
                pairs: links.pairs,
                broods: links.broods
            });
            let (link, prolong) = (kernels::mhd_link_ghosts(), kernels::mhd_prolong_ghosts());
            let broods = links.broods.len().next_multiple_of(prolong.shape.items);
            let linking = [
                self.over_blocks("boundaries", link, &arguments, links.pairs.len()),
                launch("boundaries", prolong, &arguments, 2 * broods),
            ];
            let launches = linking.into_iter().chain(own_work).map(Work::from);
            return [self.exchange((stage, Cargo::Ghosts), &links.ghosts)]
                .into_iter()
                .chain(launches)
                .collect();
        }
        let transfer = Transfer {
            before: vec![copy(
                kernels::mhd_pack_ghosts(),
                &ghosts.wanted_by_others,
                no_falls,
                &ghosts.sent,
            )],
            traffic: Traffic::Swap {
                sent: ghosts.sent.clone(),
                received: ghosts.received.clone(),
                peers: ghosts.peers.clone(),
            },
            after: vec![copy(
                kernels::mhd_copy_ghosts(),
                &ghosts.remote,
                &ghosts.remote_falls,
                &ghosts.received,
            )],
        };
        vec![Work::Overlap(transfer, own_work.collect())]
    }

    pub fn exchange(&self, load: (Stage, Cargo), post: &Post) -> Work {
        let transfer = Transfer {
            before: vec![self.move_parcels(load, &post.outgoing, &post.sent, true)],
            traffic: post.traffic(),
            after: vec![self.move_parcels(load, &post.incoming, &post.received, false)],
        };
        Work::Overlap(transfer, Vec::new())
    }

    pub fn move_parcels(
        &self,
        (stage, cargo): (Stage, Cargo),
        parcels: &Slice<Parcel>,
        words: &Slice<u64>,
        is_packing: bool,
    ) -> Launch {
        let arguments = arguments!(ParcelArguments {
            block: self.block(stage),
            layout: self.stages.layout,
            fluxes: self.stages.fluxes,
            parcels: *parcels,
            words: *words,
            cargo,
            is_packing
        });
        launch(
            "boundaries",
            kernels::mhd_move_parcels(),
            &arguments,
            parcels.len(),
        )
    }
}

/// Every array has room for the blocks, and tiles, ghosts and parcels lie within those and their rims.
pub fn launch<A: Sync + 'static>(
    phase: &'static str,
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(phase, kernel, arguments, items) }
}

/// Collective: runs some work once, and waits for it.
pub fn run(work: Vec<Work>, device: &Device) -> Result<()> {
    device.world().in_lockstep(|| {
        let program = device.prepare(work)?;
        program.run()?;
        device.wait()
    })
}
