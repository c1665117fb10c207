//! Takes from a solver all that a run needs to go on, and puts it back.

use eider_device::flow::mixture::{row, surrogate};
use eider_device::flow::nonreflecting::Acoustic;
use eider_device::flow::storage::{Pair, States};
use eider_device::geometry::FaceRule;

use super::readout::conserved;
use super::solver::Solver;
use crate::error::Result;
use crate::simulation::Simulation;
use crate::solution::{Solution, Table, flow_variables, point_key};

/// What a mixture's cell holds besides its pressure. Checkpoints fix the names for good.
const AUXILIARY_ROWS: [(&str, usize); 5] = [
    ("T", row::TEMPERATURE),
    ("gamma", row::GAMMA),
    ("owed_time", row::OWED_TIME),
    ("lead_time", row::LEAD_TIME),
    ("chemistry_step", row::CHEMISTRY_STEP),
];

impl Solver<'_> {
    pub(super) fn gather(&self) -> Result<Solution> {
        Ok(Solution {
            conserved: self.conserved_table()?,
            auxiliary: self.auxiliary_table()?,
            boundary: self.boundary_table()?,
            run_state: self.setup.time.run_state()?,
        })
    }

    pub(super) fn scatter(&mut self, solution: &Solution) -> Result<()> {
        self.setup.time.resume(solution.run_state)?;
        self.write_boundary(&solution.boundary)?;
        self.write_cells(&solution.conserved, &solution.auxiliary)
    }

    fn table(&self, names: Vec<String>, columns: &[Vec<f64>]) -> Table {
        let mesh = self.mesh();
        let row = |&slot: &u32| columns.iter().map(move |column| column[slot as usize]);
        let values = self.setup.numbering.slots[..mesh.owned]
            .iter()
            .flat_map(row)
            .collect();
        Table {
            names,
            keys: mesh.global_ids[..mesh.owned].to_vec(),
            values,
        }
    }

    pub(super) fn conserved_table(&self) -> Result<Table> {
        let (setup, level, owned) = (&self.setup, self.clock().level, self.mesh().owned);
        let (mut names, mut columns) = (
            flow_variables(setup.dimension),
            setup.read_records(level, 0..owned)?,
        );
        columns.truncate(names.len());
        if setup.flow.is_mixture() {
            columns[setup.dimension + 1] = setup.read_mixture_row(level, row::ENERGY, 0..owned)?;
        }
        for (row, species) in (row::FRACTIONS..).zip(self.case.species()) {
            names.push(format!("Y_{species}"));
            columns.push(setup.read_mixture_row(level, row, 0..owned)?);
        }
        Ok(self.table(names, &columns))
    }

    fn auxiliary_table(&self) -> Result<Table> {
        let (setup, level, owned) = (&self.setup, self.clock().level, self.mesh().owned);
        if !setup.flow.is_mixture() {
            return Ok(Table::default());
        }
        let (mut names, mut columns) = (
            vec!["p".to_owned()],
            setup
                .read_records(level, 0..owned)?
                .split_off(setup.dimension + 2),
        );
        for (name, row) in AUXILIARY_ROWS {
            names.push(name.into());
            columns.push(setup.read_mixture_row(level, row, 0..owned)?);
        }
        Ok(self.table(names, &columns))
    }

    fn write_cells(&self, table: &Table, auxiliary: &Table) -> Result<()> {
        let (setup, level) = (&self.setup, self.clock().level);
        let (dimension, owned) = (setup.dimension, &setup.numbering.cells[..table.keys.len()]);
        let energy_and_pressure = |cell: usize| {
            let state = conserved(dimension, |variable| table.row(cell)[variable]);
            if setup.flow.is_mixture() {
                let pressure = auxiliary.row(cell)[0];
                [surrogate(state, pressure).energy, pressure]
            } else {
                [state.energy, setup.flow.gas.primitive(state).pressure]
            }
        };
        let pairs = States::pairs_per_slot(dimension);
        for pair in 0..pairs {
            let of_cell = |&cell: &u32| {
                let value = |index: usize| match index.checked_sub(dimension + 1) {
                    None => table.row(cell as usize)[index],
                    Some(last) => energy_and_pressure(cell as usize)[last.min(1)],
                };
                Pair([value(2 * pair), value(2 * pair + 1)])
            };
            let values: Vec<_> = owned.iter().map(of_cell).collect();
            setup
                .levels
                .write((level * pairs + pair) * setup.flow.slots, &values)?;
        }
        if setup.flow.is_mixture() {
            self.write_mixture_states(table, auxiliary)?;
        }
        Ok(())
    }

    fn write_mixture_states(&self, table: &Table, auxiliary: &Table) -> Result<()> {
        let (setup, level) = (&self.setup, self.clock().level);
        let (energy, first_fraction) = (setup.dimension + 1, setup.dimension + 2);
        let write = |row: usize, value: &dyn Fn(usize) -> f64| {
            let owned = setup.numbering.cells[..table.keys.len()].iter();
            let values: Vec<_> = owned.map(|&cell| value(cell as usize)).collect();
            let place = setup.mixture_row_place(level, row);
            setup.mixture_states.in_cells.write(place, &values)
        };
        write(row::ENERGY, &|cell| table.row(cell)[energy])?;
        for (column, (_, row)) in (1..).zip(AUXILIARY_ROWS) {
            write(row, &|cell| auxiliary.row(cell)[column])?;
        }
        for (row, column) in (row::FRACTIONS..setup.flow.mixture.rows()).zip(first_fraction..) {
            write(row, &|cell| table.row(cell)[column])?;
        }
        // The sum has the order, and so the bits, of the kernels'.
        let mixtures = self.case.mixture.iter();
        let constants: Vec<_> = mixtures
            .flat_map(|mixture| mixture.mechanism.gas_constants())
            .collect();
        let gas_constant = |cell: usize| {
            let terms = table.row(cell)[first_fraction..].iter().zip(&constants);
            terms.fold(0.0, |sum, (fraction, constant)| sum + fraction * constant)
        };
        write(row::MOLAR_MASS, &|cell| 1.0 / gas_constant(cell))?;
        write(row::MOLES, &|cell| table.row(cell)[0] * gas_constant(cell))
    }

    /// The key of each non-reflecting point, in order, and where its present memory is.
    fn remembering_points(&self) -> Vec<(u64, usize)> {
        let (mesh, mut points) = (self.mesh(), Vec::new());
        for &(face, boundary) in &self.setup.boundary_faces {
            let side = mesh.faces[face as usize].left;
            if !boundary.is_nonreflecting() || side.cell as usize >= mesh.owned {
                continue;
            }
            let corners = mesh.face_nodes(side).count();
            let count = FaceRule::new(corners, self.setup.flow.order).point_count();
            points.extend((0..count).map(|point| {
                (
                    point_key(mesh.global_ids[side.cell as usize], side.face, count, point),
                    2 * (boundary.boundary_point as usize + point) + self.clock().level,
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
