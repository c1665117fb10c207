//! A flow's means over time: their columns in a checkpoint, their launches and their fields.

use eider_flow::averages::{AverageArguments, SurfaceMeans, row};
use eider_flow::kernels;

use super::fields::{MEANS, SURFACE_MEANS, SURFACE_VALUES};
use super::launch::launch;
use super::setup::Setup;
use super::solver::FlowSolver;
use crate::backend::{Work, arguments};
use crate::case::{AXES, Case};
use crate::error::Result;
use crate::fields::{self, CellData, Readout, STRESSES, Table, point_key};
use crate::solver::Solver;

/// The sum of the steps may miss the time by this share of it.
const SLACK: f64 = 1e-9;

/// Those of a [`SurfaceMeans`]. Checkpoints fix them for good.
const SURFACE_COLUMNS: [&str; 7] = [
    "span",
    "p",
    "T",
    "stress_x",
    "stress_y",
    "stress_z",
    "heat_flux",
];

/// The name of each [`row`]. Checkpoints fix them for good.
pub fn columns(case: &Case, dimension: usize) -> Vec<String> {
    let axes = &AXES[..dimension];
    let mut names =
        Vec::from(["mean_span", "mean_rho", "mean_p", "mean_T", "variance_p"].map(String::from));
    for vector in ["mean_velocity", "favre_velocity"] {
        names.extend(axes.iter().map(|axis| format!("{vector}_{axis}")));
    }
    for (index, one) in axes.iter().enumerate() {
        names.extend(
            axes[..=index]
                .iter()
                .map(|other| format!("reynolds_stress_{other}{one}")),
        );
    }
    names.extend(case.transported_names(["mean_Y_", "mean_"]));
    names
}

impl Setup {
    /// It comes just before the attempt is kept or thrown away.
    pub fn accumulate(&self) -> Option<Work> {
        let (case, surface_means) = (
            &self.residual.case,
            self.fields.array::<SurfaceMeans>(SURFACE_MEANS),
        );
        let arguments = arguments!(AverageArguments {
            flow: self.first.flow,
            from: case.output.average.as_ref()?.from,
            gas_constant: case.gas.gas_constant,
            means: self.fields.array(MEANS),
            surface_values: self.fields.array(SURFACE_VALUES),
            surface_means,
        });
        let items = self.residual.owned.max(surface_means.len());
        Some(
            launch(
                "averages",
                kernels::accumulate(self.dimension),
                &arguments,
                items,
            )
            .into(),
        )
    }
}

impl FlowSolver {
    pub(super) fn clear_means(&self) -> Result<()> {
        [MEANS, SURFACE_MEANS].into_iter().try_for_each(|name| {
            let values = self.setup.fields.array::<f64>(name);
            values.write(0, &vec![0.0; values.len()])
        })
    }

    /// The time that the means are over. It is the same on every rank.
    fn span_of_means(&self) -> Result<f64> {
        Ok(self.setup.fields.read(MEANS, 0, row::SPAN, 0..1)?[0])
    }

    pub(super) fn start_of_means(&self) -> Result<Option<f64>> {
        let Some(average) = &self.case.output.average else {
            return Ok(None);
        };
        let (time, span) = (self.clock().time, self.span_of_means()?);
        let is_late = time - span > average.from + SLACK * time;
        Ok((span > 0.0).then_some(if is_late { time - span } else { average.from }))
    }

    /// A warning, if they are not over the time that the case asks for.
    pub(super) fn doubt_of_means(&self) -> Result<Option<String>> {
        let Some(from) = self
            .case
            .output
            .average
            .as_ref()
            .map(|average| average.from)
        else {
            return Ok(None);
        };
        Ok(match self.start_of_means()? {
            None => Some(format!(
                "no step has been averaged since t = {from:?}, so the means are those of the last state alone"
            )),
            Some(start) => (start > from).then(|| {
                format!("the means are from t = {start:.6e}, and not {from:?}, as the checkpoint of a restart had none from then")
            }),
        })
    }

    /// A restart may put off the start of the means, which those of its checkpoint then reach back beyond.
    pub(super) fn drop_early_means(&self) -> Result<()> {
        let (Some(average), time) = (&self.case.output.average, self.clock().time) else {
            return Ok(());
        };
        if self.span_of_means()? > (time - average.from).max(0.0) + SLACK * time {
            self.clear_means()?;
        }
        Ok(())
    }

    /// Until they begin, they are those of the present state alone.
    pub(super) fn add_means(&self, cells: &mut Readout) -> Result<()> {
        let (dimension, count) = (self.setup.dimension, cells.states.len());
        let has_begun = self.span_of_means()? > 0.0;
        let read = |row: Option<usize>, now: &dyn Fn(usize) -> f64| -> Result<Vec<f64>> {
            let Some(row) = row.filter(|_| has_begun) else {
                return Ok((0..count).map(now).collect());
            };
            let by_slot = self.setup.fields.read(MEANS, 0, row, 0..count)?;
            Ok(self
                .slots()
                .iter()
                .map(|&slot| by_slot[slot as usize])
                .collect())
        };
        let velocity = |first: usize| -> Result<Vec<_>> {
            let of_axis = |axis| {
                read((axis < dimension).then_some(first + axis), &|cell| {
                    cells.states[cell].velocity[axis]
                })
            };
            (0..3).map(of_axis).collect()
        };
        let stress = |&(other, one): &(usize, usize)| {
            read(
                (one < dimension).then(|| row::stress(dimension, one, other)),
                &|_| 0.0,
            )
        };
        let variances = read(Some(row::PRESSURE_VARIANCE), &|_| 0.0)?;
        let of_state = [
            vec![read(Some(row::DENSITY), &|cell| {
                cells.states[cell].density
            })?],
            vec![read(Some(row::PRESSURE), &|cell| {
                cells.states[cell].pressure
            })?],
            vec![read(Some(row::TEMPERATURE), &|cell| {
                cells.temperatures[cell]
            })?],
            vec![variances.into_iter().map(f64::sqrt).collect()],
            velocity(row::VELOCITY)?,
            velocity(row::favre_velocity(dimension))?,
            STRESSES.iter().map(stress).collect::<Result<_>>()?,
        ];
        let mut means: Vec<_> = (fields::MEANS.iter().zip(of_state))
            .map(|(name, components)| CellData::interleaved(name, &components))
            .collect();
        for (index, (name, values)) in cells.transported.iter().enumerate() {
            let mean = read(Some(row::transported(dimension) + index), &|cell| {
                values[cell]
            })?;
            means.push(CellData::numbers(&format!("mean_{name}"), mean));
        }
        cells.further.extend(means);
        Ok(())
    }

    /// The key of each owned boundary face that has means, in order, and its number.
    fn averaged_faces(&self) -> Vec<(u64, usize)> {
        let (mesh, count) = (
            &self.mesh,
            self.setup.fields.array::<SurfaceMeans>(SURFACE_MEANS).len(),
        );
        let key = |number: usize| {
            let side = mesh.faces[self.setup.boundary_faces[number].0 as usize].left;
            let cell = side.cell as usize;
            (cell < mesh.owned).then(|| (point_key(mesh.global_ids[cell], side.face, 1, 0), number))
        };
        let mut faces: Vec<_> = (0..count).filter_map(key).collect();
        faces.sort_unstable();
        faces
    }

    pub(super) fn surface_table(&self) -> Result<Table> {
        let (faces, means) = (
            self.averaged_faces(),
            self.setup
                .fields
                .array::<SurfaceMeans>(SURFACE_MEANS)
                .read_all()?,
        );
        Ok(Table {
            names: SURFACE_COLUMNS.map(String::from).into(),
            keys: faces.iter().map(|&(key, _)| key).collect(),
            values: faces
                .iter()
                .flat_map(|&(_, number)| means[number])
                .collect(),
        })
    }

    pub(super) fn write_surface_table(&self, table: &Table) -> Result<()> {
        let array = self.setup.fields.array::<SurfaceMeans>(SURFACE_MEANS);
        let mut means = array.read_all()?;
        for ((_, number), row) in self
            .averaged_faces()
            .into_iter()
            .zip(table.values.as_chunks().0)
        {
            means[number] = *row;
        }
        array.write(0, &means)
    }
}
