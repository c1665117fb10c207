//! Advances a plasma, and reads back what it holds.

mod faults;
mod start;

use std::rc::Rc;

use eider_core::clock::Stage;
use eider_core::math::Vector;
use eider_mhd::step_size::Rates;
use eider_mhd::storage::BlockShape;

use super::blocks::lattice;
use super::cells::Cells;
use super::forest::{Forest, Leaf};
use super::ghosts;
use super::grid::{Grid, Ground};
use super::launches::run;
use super::monitors::Largest;
use super::refinement::Refinement;
use crate::backend::{Slice, in_range};
use crate::case::Case;
use crate::error::{Error, Fault, Result};
use crate::fields::{Readout, Solution, Table};
use crate::mesh::Mesh;
use crate::monitors::Probes;
use crate::ranks::PartitionStats;
use crate::solver::{Counts, Monitor, Solver};
use crate::time::{Explicit, Integrator, Timekeeper};

pub struct PlasmaSolver {
    ground: Ground,
    grid: Grid,
    refinement: Option<Refinement>,
    /// The blocks of the initial state.
    first_leaves: Vec<Leaf>,
    /// The steps that it has taken on adaptive blocks since the last reset, and the sum of their cells.
    work: [u64; 2],
    partition_stats: PartitionStats,
    /// The probes are the last.
    monitors: Vec<Box<dyn Monitor>>,
    integrator: Explicit,
    time: Timekeeper,
    sums: Slice<u64>,
    largest: Largest,
}

impl PlasmaSolver {
    /// Makes ready for steps on the present grid.
    fn prepare(&mut self) -> Result<()> {
        let (launches, device) = (&self.grid.launches, &self.ground.device);
        device.launch(launches.evaluate_body(Stage::Observe))?;
        self.integrator = Explicit::new(launches.step(&self.time), device)?;
        self.monitors.pop();
        self.monitors
            .push(Box::new(probes(&self.ground.case, &self.grid)));
        Ok(())
    }

    fn hold_mass_flux(&self) -> Result<()> {
        match self.ground.inputs.drive {
            Some(_) => run(
                self.grid.launches.hold_mass_flux(false),
                &self.ground.device,
            ),
            None => Ok(()),
        }
    }

    /// The state is lost, unless the forest is the present one.
    fn take_forest(&mut self, forest: Forest) -> Result<()> {
        if self
            .grid
            .share
            .as_ref()
            .is_some_and(|share| share.forest.leaves == forest.leaves)
        {
            return Ok(());
        }
        let grid = self.ground.refined(forest, Some(&self.grid), &self.time);
        self.grid = self.world().agree(grid)?;
        self.prepare()
    }

    /// Splits and merges blocks as the solution asks. After an error, the grid is as it was.
    fn regrid(&mut self) -> Result<()> {
        let (Some(refinement), Some(share)) = (&self.refinement, &self.grid.share) else {
            return Ok(());
        };
        let (device, clock) = (&self.ground.device, self.time.now);
        let verdicts = self.grid.judge_roughness(refinement, device)?;
        let wanted = refinement.wanted_levels(share, &verdicts, clock.time, device.world());
        let next = wanted.and_then(|wanted| {
            let grid = |leaves| {
                let forest = refinement.forest(leaves, Some(device))?;
                self.ground.refined(forest, Some(&self.grid), &self.time)
            };
            share.forest.adapted(&wanted).map(grid).transpose()
        });
        let in_run = |mut error: Error| {
            error.fault = Fault::Run;
            error
        };
        let Some(next) = device.world().agree(next).map_err(in_run)? else {
            return Ok(());
        };
        self.grid.hand_over(&next, device)?;
        self.grid = next;
        self.prepare()
    }

    fn cells(&self) -> Cells<'_> {
        Cells {
            shape: &self.grid.launches.shape,
            blocks: &self.grid.blocks,
            scalars: &self.ground.case.scalars,
            fields: &self.grid.fields,
            level: self.time.now.level,
        }
    }

    /// The largest stable step at a Courant number of one, and the cell that limits it or whose
    /// boundary does. It is for one rank, before any step.
    pub fn stable_step(&self) -> Result<(f64, usize)> {
        let (rows, mut least) = (self.cells().arrays()?, (f64::INFINITY, 0));
        for block in &self.grid.blocks {
            let cells =
                (0..block.cells()).map(|number| block.place(number).map(usize::cast_signed));
            for place in cells.chain(ghosts::places(block).filter(|_| block.sides.given != 0)) {
                let values = std::array::from_fn(|row| {
                    rows[row][block.cell(place.map(isize::cast_unsigned))]
                });
                let step = Rates::new(block, values).crossing_time(self.clock().cfl);
                if step < least.0 {
                    least = (
                        step,
                        block.global_id(ghosts::nearest_cell(block, place, false)) as usize,
                    );
                }
            }
        }
        Ok(least)
    }
}

fn is_in_box(case: &Case, base: &BlockShape, point: Vector) -> bool {
    let lattice = lattice(case);
    (0..base.dimension).all(|axis| {
        let slack = 1e-6 * base.spacing[axis];
        (lattice.lower[axis] - slack..=lattice.upper[axis] + slack).contains(&point[axis])
    })
}

fn probes(case: &Case, grid: &Grid) -> Probes {
    let cells = case.output.probes.iter().map(|&probe| grid.locate(probe));
    Probes::new(case, cells.collect())
}

impl Solver for PlasmaSolver {
    fn timekeeper(&self) -> &Timekeeper {
        &self.time
    }

    fn integrator(&mut self) -> (&dyn Integrator, &mut Timekeeper) {
        (&self.integrator, &mut self.time)
    }

    fn partition_stats(&self) -> &PartitionStats {
        &self.partition_stats
    }

    fn mesh(&self) -> Rc<Mesh> {
        self.grid.mesh(&self.ground.case)
    }

    fn total_cells(&self) -> u64 {
        self.grid.total_cells()
    }

    fn reset(&mut self) -> Result<()> {
        self.time.reset(&self.ground.case)?;
        self.work = [0; 2];
        if let Some(refinement) = &self.refinement {
            self.take_forest(refinement.forest(self.first_leaves.clone(), None)?)?;
        }
        (self.ground.device).launch([self.grid.launches.initial_state()])?;
        self.hold_mass_flux()
    }

    /// A regrid belongs to the step before it, so that no output or restart comes between the two.
    fn advance(&mut self, mut attempts: u64) -> Result<()> {
        let Some(interval) = self.refinement.as_ref().and_then(Refinement::interval) else {
            return self.integrator.advance(&mut self.time, attempts);
        };
        while attempts > 0 && self.clock().is_running() {
            let before = self.clock().step;
            let batch = attempts.min(interval - before % interval);
            self.integrator.advance(&mut self.time, batch)?;
            attempts -= batch;
            let clock = *self.clock();
            self.work[0] += clock.step - before;
            self.work[1] += (clock.step - before) * self.total_cells();
            if clock.step > before && clock.step.is_multiple_of(interval) && !clock.is_aside {
                in_range("regrid", || self.regrid())?;
            }
        }
        Ok(())
    }

    fn read_out(&self) -> Result<Readout> {
        self.cells().read_out(None)
    }

    fn derive(&self, cells: &mut Readout, names: &[String]) -> Result<()> {
        if Readout::needs_gradients(names) {
            self.look()?;
        }
        self.cells().add_derived(cells, names)
    }

    fn locate(&self, points: &[Vector]) -> Result<Vec<Option<usize>>> {
        let is_inside = |point| is_in_box(&self.ground.case, &self.ground.base, point);
        let cell = |&point| self.grid.locate(point).filter(|_| is_inside(point));
        Ok(points.iter().map(cell).collect())
    }

    fn set_states(&mut self, cells: &Readout) -> Result<()> {
        self.cells().write_states(cells)?;
        self.ground.device.launch([self.grid.launches.restore()])
    }

    fn look(&self) -> Result<()> {
        self.sums.write(0, &vec![0; self.sums.len()])?;
        self.largest.clear()?;
        run(
            self.grid.launches.look(&self.sums, &self.largest.words),
            &self.ground.device,
        )
    }

    fn monitors(&self) -> &[Box<dyn Monitor>] {
        &self.monitors
    }

    fn read_cell(&self, cell: usize) -> Result<Readout> {
        self.cells().read_out(Some(cell))
    }

    fn rates(&self) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    fn conserved(&self) -> Result<Table> {
        self.cells().conserved()
    }

    fn solution(&self) -> Result<Solution> {
        Ok(Solution {
            blocks: self
                .grid
                .share
                .as_ref()
                .map(Refinement::table)
                .unwrap_or_default(),
            conserved: self.conserved()?,
            run_state: self.time.run_state()?,
            ..Solution::default()
        })
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.time.resume(solution.run_state)?;
        self.cells().write_conserved(&solution.conserved)?;
        self.ground.device.launch([self.grid.launches.restore()])?;
        self.hold_mass_flux()
    }

    fn take_blocks(&mut self, values: &[f64]) -> Result<()> {
        match &self.refinement {
            Some(refinement) => {
                self.take_forest(refinement.stored_forest(values, &self.ground.device)?)
            }
            None if values.is_empty() => Ok(()),
            None => Err(
                Error::input("the checkpoint is of a run with [refine]").help(
                    "use the [mesh] and [refine] of the run that wrote it, or leave out --restart",
                ),
            ),
        }
    }

    fn check_for_failure(&self) -> Result<()> {
        self.explain_failure()
    }

    fn counts(&self) -> Result<Counts> {
        let [steps, cells] = self.work;
        Ok(Counts {
            mean_cells: (steps > 0).then(|| cells as f64 / steps as f64),
            floor_uses: Some(self.time.run_state()?.troubled_cells),
            ..Counts::default()
        })
    }
}
