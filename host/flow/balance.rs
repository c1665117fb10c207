//! Finds the scheme's errors for an [`Atmosphere`], so that steps can take them off.

use eider_core::gas::Primitive;
use eider_core::math::{add, add_scaled, scale};
use eider_core::parallel::GROUPS;
use eider_flow::kernels;
use eider_flow::restore::Known;
use eider_flow::sources::gravity::BalanceArguments;
use rayon::prelude::*;

use super::atmosphere::Atmosphere;
use super::due::Unit;
use super::fields::{FACE_CORRECTIONS, PRESCRIBED, RATIOS_AT_REST, STATE};
use super::launch::{StageArguments, launch};
use super::measure::Measure;
use super::reconstruction::Reconstruction;
use super::setup::Setup;
use crate::backend::{Arguments, Device, Launch, Work, arguments};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::Mesh;
use crate::tables::Numbering;

pub struct Balance {
    dimension: usize,
    items: usize,
    points_per_cell: usize,
    arguments: Arguments<BalanceArguments>,
}

impl Balance {
    pub fn new(
        atmosphere: &Atmosphere,
        (mesh, measure, numbering): (&Mesh, &Measure, &Numbering),
        (reconstruction, at): (&Reconstruction, &StageArguments),
        fields: &FieldStore,
        device: &Device,
    ) -> Result<Self> {
        let corrections = fields.array::<[f32; 2]>(FACE_CORRECTIONS);
        let heights = numbering.by_slot(|cell| atmosphere.height(measure.centroids[cell]));
        Ok(Self {
            dimension: mesh.dimension,
            items: corrections.len().max(fields.stride(RATIOS_AT_REST)),
            points_per_cell: fields.extents.points_per_cell,
            arguments: arguments!(BalanceArguments {
                fit: reconstruction.whole_fit(at),
                corrections,
                ratios: fields.array(RATIOS_AT_REST),
                gravity: atmosphere.gravity,
                up: atmosphere.up,
                heights: device.upload(&heights)?,
                pressures: device.upload(&atmosphere.pressures)?,
                rts: device.upload(&atmosphere.rts)?,
                per_spacing: atmosphere.per_spacing,
            }),
        })
    }

    fn at(
        &self,
        reconstruction: &Reconstruction,
        at: &StageArguments,
    ) -> Arguments<BalanceArguments> {
        arguments!(BalanceArguments {
            fit: reconstruction.whole_fit(at),
            ..self.arguments
        })
    }

    /// It follows the reconstruction.
    pub fn correct(&self, reconstruction: &Reconstruction, at: &StageArguments) -> Launch {
        let kernel = kernels::correct_face_states(self.dimension);
        let all = launch("sources", kernel, &self.at(reconstruction, at), self.items);
        let batches = Unit::Batch.items(0..reconstruction.batches);
        at.where_due(
            all,
            &[
                batches.clone().each(GROUPS),
                batches.each(GROUPS * self.points_per_cell),
            ],
        )
    }
}

impl Setup {
    /// Collective. It leaves the atmosphere in place of the solution.
    pub(super) fn balance(&self, atmosphere: &Atmosphere, mesh: &Mesh) -> Result<()> {
        let (residual, Some(balance)) = (&self.residual, &self.residual.balance) else {
            return Ok(());
        };
        // A mixture keeps its initial composition.
        self.initialise(mesh)?;
        self.write_atmosphere(atmosphere, mesh)?;
        self.calm_boundaries(atmosphere)?;

        let (reconstruction, at) = (
            &residual.reconstruction,
            &self.first.observing().without_shock_list(),
        );
        let arguments = balance.at(reconstruction, at);
        let over = |kernel, items| launch("setup", kernel, &arguments, items);
        let mut launches = reconstruction.face_states_alone(at);
        let batch_slots = reconstruction.batches * GROUPS;
        launches.extend([
            over(kernels::find_face_errors(self.dimension), batch_slots),
            balance.correct(reconstruction, at),
            over(kernels::find_imbalances(self.dimension), mesh.owned),
        ]);
        launches.extend(residual.prescribe(&self.first));
        let mut work = self.react(at);
        work.extend(residual.halo.work(at, Vec::new()));
        work.extend(launches.into_iter().map(Work::from));
        self.run_once(work)
    }

    /// Its means are by the rule of the initial state's, so that the two agree if they are one.
    fn write_atmosphere(&self, atmosphere: &Atmosphere, mesh: &Mesh) -> Result<()> {
        let case = &self.residual.case;
        let (degree, is_revolved) = (case.order() - 1, case.mesh.axisymmetric);
        let mean = |cell| {
            let rule = mesh.cell_rule(cell, degree);
            let rule = if is_revolved { rule.revolved() } else { rule };
            let (mut sums, mut volume) = ([0.0; 2], 0.0);
            for point in &rule.points {
                sums = add_scaled(
                    sums,
                    point.volume,
                    atmosphere.at(add(rule.origin, point.offset)),
                );
                volume += point.volume;
            }
            scale(1.0 / volume, sums)
        };
        let means: Vec<_> = (0..mesh.owned).into_par_iter().map(mean).collect();
        for component in 0..self.dimension + 3 {
            let value = |&[density, pressure]: &[f64; 2]| match component {
                0 => density,
                _ if component <= self.dimension => 0.0,
                _ => pressure,
            };
            let slots = &self.numbering.slots[..mesh.owned];
            (self.fields).write(STATE, 0, component, slots, means.iter().map(value))?;
        }
        self.restore(Known::Pressure)
    }

    /// Stops the walls, and gives the open boundaries the atmosphere's own state.
    fn calm_boundaries(&self, atmosphere: &Atmosphere) -> Result<()> {
        let (case, prescribed) = (&self.residual.case, self.fields.array(PRESCRIBED));
        let mut states = prescribed.read_all()?;
        for (state, point) in states
            .iter_mut()
            .zip(self.residual.boundary_points.read_all()?)
        {
            let mut calm = Primitive::from_array(*state);
            if case.boundaries[point.state - 1]
                .condition
                .kind
                .properties()
                .is_open
            {
                [calm.density, calm.pressure] = atmosphere.at(point.position);
            }
            calm.velocity = [0.0; 3];
            *state = calm.to_array();
        }
        prescribed.write(0, &states)
    }
}
