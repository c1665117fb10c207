//! Takes from a solver all that a run needs to go on, and puts it back.

use eider_core::geometry::FaceRule;
use eider_flow::boundary::nonreflecting::Acoustic;
use eider_flow::kernels;
use eider_flow::restore::{Known, RestoreArguments};

use super::fields::ACOUSTICS;
use super::launch::launch;
use super::setup::Setup;
use super::solver::FlowSolver;
use crate::backend::arguments;
use crate::error::Result;
use crate::fields::{Role, Solution, Table, point_key};
use crate::solver::Solver;

impl Setup {
    /// Completes the cells of which the host has written a part.
    pub(super) fn restore(&self, known: Known) -> Result<()> {
        let arguments = arguments!(RestoreArguments {
            flow: self.first.flow,
            known
        });
        let kernel = kernels::restore(self.dimension);
        self.device
            .launch([launch("setup", kernel, &arguments, self.residual.owned)])
    }

    /// Collective: gives the solution the mass flux that the case holds, if any.
    pub(super) fn restore_mass_flux(&self) -> Result<()> {
        (self.residual.drive.as_ref()).map_or(Ok(()), |drive| {
            self.run_once(drive.restore(&self.first.observing(), false).into())
        })
    }
}

impl FlowSolver {
    pub(super) fn gather(&self) -> Result<Solution> {
        Ok(Solution {
            blocks: Default::default(),
            conserved: self.table(Role::HASHED)?,
            auxiliary: self.table(&[Role::Auxiliary])?,
            boundary: self.boundary_table()?,
            surface: self.surface_table()?,
            run_state: self.setup.time.run_state()?,
        })
    }

    pub(super) fn scatter(&mut self, solution: &Solution) -> Result<()> {
        self.setup.time.resume(solution.run_state)?;
        self.write_boundary(&solution.boundary)?;
        for (roles, table) in [
            (Role::HASHED, &solution.conserved),
            (&[Role::Auxiliary], &solution.auxiliary),
        ] {
            self.setup
                .fields
                .write_table(roles, self.clock().level, self.slots(), table)?;
        }
        self.write_surface_table(&solution.surface)?;
        self.drop_early_means()?;
        self.setup.restore(Known::Checkpoint)?;
        (self.setup.kept_drive()).map_or(Ok(()), |_| self.setup.restore_mass_flux())
    }

    pub(super) fn table(&self, roles: &[Role]) -> Result<Table> {
        let keys = self.mesh.global_ids[..self.mesh.owned].to_vec();
        self.setup
            .fields
            .table(roles, self.clock().level, self.slots(), keys)
    }

    /// Puts in the conserved variables of a remap.
    pub(super) fn write_remapped(&self, solution: &Solution) -> Result<()> {
        (self.setup.fields).write_table(
            Role::HASHED,
            self.clock().level,
            self.slots(),
            &solution.conserved,
        )?;
        self.setup.restore(Known::Energy)
    }

    /// The key of each non-reflecting point, in order, and where its present memory is.
    fn remembering_points(&self) -> Vec<(u64, usize)> {
        let (mesh, mut points) = (self.mesh(), Vec::new());
        for &(face, boundary) in &self.setup.boundary_faces {
            let side = mesh.faces[face as usize].left;
            if !boundary.properties().is_nonreflecting || side.cell as usize >= mesh.owned {
                continue;
            }
            let corners = mesh.face_nodes(side).count();
            let count = FaceRule::new(corners, self.case.order()).point_count();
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
        let (points, memory) = (
            self.remembering_points(),
            self.setup.fields.array::<Acoustic>(ACOUSTICS).read_all()?,
        );
        let row = |&(_, place): &(u64, usize)| [memory[place].pressure, memory[place].speed];
        Ok(Table {
            names: vec!["pressure".into(), "speed".into()],
            keys: points.iter().map(|&(key, _)| key).collect(),
            values: points.iter().flat_map(row).collect(),
        })
    }

    fn write_boundary(&self, table: &Table) -> Result<()> {
        let mut memory = self.setup.fields.array::<Acoustic>(ACOUSTICS).read_all()?;
        let rows = table.values.as_chunks().0;
        for ((_, place), &[pressure, speed]) in self.remembering_points().into_iter().zip(rows) {
            memory[place] = Acoustic { pressure, speed };
        }
        self.setup
            .fields
            .array::<Acoustic>(ACOUSTICS)
            .write(0, &memory)
    }
}
