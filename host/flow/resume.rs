//! Takes from a solver all that a run needs to go on, and puts it back.

use eider_device::flow::clock::{Clock, Status, tally};
use eider_device::flow::gas::Gas;
use eider_device::flow::nonreflecting::Acoustic;
use eider_device::flow::storage::{Pair, States};
use eider_device::geometry::FaceRule;

use super::solver::{Solver, primitive};
use crate::error::Result;
use crate::solution::{NO_RESIDUAL, Solution, Standing, Table, flow_variables, point_key};

impl Solver<'_> {
    /// This rank's part. Between attempts at one step, it lacks the cells that have failed.
    pub fn solution(&self) -> Result<Solution> {
        let clock = self.clock();
        let troubled = self.setup.tallies.read_all()?[tally::TROUBLED_EVER];
        let [residual, largest_residual] = if clock.is_steady() {
            [clock.residual, clock.largest_residual]
        } else {
            [NO_RESIDUAL; 2]
        };
        Ok(Solution {
            conserved: self.conserved_table()?,
            auxiliary: Table::default(),
            boundary: self.boundary_table()?,
            standing: Standing {
                step: clock.step,
                time: clock.time,
                dt: clock.dt,
                repeated_steps: clock.repeated_steps,
                troubled_cells: self.world().sum(troubled)?,
                residual,
                largest_residual,
            },
        })
    }

    pub fn state_hash(&self) -> Result<String> {
        self.conserved_table()?.hash(&self.world())
    }

    /// Goes on from a solution that has the rows and columns of [`Self::solution`].
    pub fn resume(&mut self, solution: &Solution) -> Result<()> {
        let standing = solution.standing;
        let mut clock = Clock {
            step: standing.step,
            time: standing.time,
            dt: standing.dt,
            repeated_steps: standing.repeated_steps,
            residual: standing.residual,
            largest_residual: standing.largest_residual,
            ..*self.clock()
        };
        if standing.residual == NO_RESIDUAL {
            // These give a relative residual of one, until the next step replaces both.
            (clock.residual, clock.largest_residual) = (f64::MIN_POSITIVE, f64::MIN_POSITIVE);
        }
        if clock.step >= clock.last_step || clock.time >= clock.end || clock.has_converged() {
            clock.status = Status::Arrived;
        }
        self.set_clock(clock)?;
        if self.world().leads() {
            let troubled = [standing.troubled_cells];
            self.setup.tallies.write(tally::TROUBLED_EVER, &troubled)?;
        }
        self.write_boundary(&solution.boundary)?;
        self.write_conserved(&solution.conserved)
    }

    fn conserved_table(&self) -> Result<Table> {
        let mesh = self.mesh();
        Ok(Table {
            names: flow_variables(mesh.dimension),
            keys: mesh.global_ids[..mesh.owned].to_vec(),
            values: self.conserved()?,
        })
    }

    fn write_conserved(&self, table: &Table) -> Result<()> {
        let (setup, gas) = (&self.setup, Gas::new(self.case.gas.gamma));
        let pairs = States::pairs_per_slot(setup.dimension);
        for pair in 0..pairs {
            let of_cell = |&cell: &u32| {
                let state = table.row(cell as usize);
                let value = |index| state.get(index).copied();
                let pressure = || primitive(gas, state).pressure;
                Pair([0, 1].map(|half| value(2 * pair + half).unwrap_or_else(pressure)))
            };
            let owned = &setup.numbering.cells[..table.keys.len()];
            let values: Vec<_> = owned.iter().map(of_cell).collect();
            let first = (self.clock().level * pairs + pair) * setup.flow.slots;
            setup.levels.write(first, &values)?;
        }
        Ok(())
    }

    /// The key of each non-reflecting point, in order, and where its present memory is.
    fn remembering_points(&self) -> Vec<(u64, usize)> {
        let (mesh, mut points) = (self.mesh(), Vec::new());
        for &(face, boundary) in &self.setup.open_faces {
            let side = mesh.faces[face as usize].left;
            if !boundary.is_nonreflecting() || side.cell as usize >= mesh.owned {
                continue;
            }
            let corners = mesh.face_nodes(side).count();
            let count = FaceRule::new(corners, self.setup.flow.order).point_count();
            points.extend((0..count).map(|point| {
                (
                    point_key(mesh.global_ids[side.cell as usize], side.face, count, point),
                    2 * (boundary.site as usize + point) + self.clock().level,
                )
            }));
        }
        points.sort_unstable();
        points
    }

    fn boundary_table(&self) -> Result<Table> {
        let (points, memory) = (self.remembering_points(), self.setup.acoustics.read_all()?);
        let row = |&(_, place): &(u64, usize)| [memory[place].pressure, memory[place].speed];
        Ok(Table {
            names: vec!["pressure".into(), "speed".into()],
            keys: points.iter().map(|&(key, _)| key).collect(),
            values: points.iter().flat_map(row).collect(),
        })
    }

    fn write_boundary(&self, table: &Table) -> Result<()> {
        let mut memory = self.setup.acoustics.read_all()?;
        let rows = table.values.as_chunks().0;
        for ((_, place), &[pressure, speed]) in self.remembering_points().into_iter().zip(rows) {
            memory[place] = Acoustic { pressure, speed };
        }
        self.setup.acoustics.write(0, &memory)
    }
}
