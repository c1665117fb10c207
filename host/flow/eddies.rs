//! Puts a case's random turbulence on a device.

use std::f64::consts::PI;

use eider_core::geometry::width;
use eider_core::math::{Vector, length, normalised, scale, subtract};
use eider_core::sum;
use eider_flow::boundary::points::BoundaryPoint;
use eider_flow::eddies::{Eddies as DeviceEddies, InletArguments, StirArguments};
use eider_flow::kernels;

use super::conditions::Conditions;
use super::launch::{StageArguments, launch};
use super::measure::Measure;
use super::modes::{Draw, tabulated};
use super::setup::Setup;
use crate::backend::{Arguments, Device, Launch, Slice, arguments};
use crate::case::{Case, Eddies, Spectrum, states};
use crate::error::{Error, Result};
use crate::mesh::{Bounds, Mesh, Periods};
use crate::ranks::{Reduction, World};

/// Counts of modes. An inlet's are summed in every stage.
const IN_TABLE: usize = 4096;
const IN_CELLS: usize = 1024;
const AT_INLET: usize = 192;
/// A Gaussian correlation has all but 1e-4 of its energy between these values of k L.
const ENERGETIC: [f64; 2] = [0.3, 6.5];
/// A cell of so many integral lengths no longer resolves the peak of the spectrum.
const COARSEST: f64 = 1.25;
/// The times at which a stream that varies is sampled.
const TIMES: usize = 16;

/// Collective. The eddies are for some cells, each given with a place in it.
fn upload(
    (case, mesh): (&Case, &Mesh),
    eddies: &Eddies,
    places: impl Iterator<Item = (usize, Vector)>,
    count: usize,
    device: &Device,
) -> Result<Arguments<DeviceEddies>> {
    let (world, mut least) = (device.world(), [f64::MAX.to_bits(); 3]);
    let mut note = |index: usize, value: f64| least[index] = least[index].min(value.to_bits());
    for (cell, position) in places {
        note(0, width(mesh.dimension, mesh.volumes[cell]));
        if let Spectrum::Shaped { rms, length } = &eddies.spectrum {
            let [rms, length] = [rms, length].map(|field| field.evaluate(position, 0.0));
            if !(rms.is_finite() && length.is_finite() && length > 0.0) {
                let place = mesh.describe(position);
                return Err(Error::input(format!(
                    "the turbulence has rms = {rms} and length = {length} at {place}"
                ))
                .at(&eddies.place)
                .help("make both finite, and the length positive"));
            }
            note(1, length);
            note(2, 1.0 / length);
        }
    }
    world.reduce(&mut least, Reduction::Min)?;
    let ([finest, shortest, per_longest], periods) =
        (least.map(f64::from_bits), Periods::new(mesh, world)?);
    let draw = |count, [lowest, highest]: [f64; 2]| Draw {
        dimension: mesh.dimension,
        periods: &periods,
        seed: eddies.seed,
        count,
        range: [lowest, highest.min(PI / finest)],
    };
    let (modes, fields) = match &eddies.spectrum {
        Spectrum::Shaped { rms, length } => {
            let range = [ENERGETIC[0] * per_longest, ENERGETIC[1] / shortest];
            (draw(count, range).modes(|_| 1.0), vec![rms, length])
        }
        Spectrum::Tabulated(rows) => {
            let draw = draw(IN_TABLE, [rows[0][0], rows[rows.len() - 1][0]]);
            (
                draw.modes(|wavenumber| tabulated(rows, wavenumber)),
                Vec::new(),
            )
        }
    };
    if modes.is_empty() {
        return Err(Error::input("the turbulence has no eddy that is larger than the cells and fits in the mesh's periods")
            .at(&eddies.place)
            .help("check its length, in m, or its spectrum's wavenumbers, in rad/m"));
    }
    Ok(arguments!(DeviceEddies {
        modes: device.upload(&modes)?,
        is_shaped: !fields.is_empty(),
        fields: states::upload(case, [].into_iter(), fields.into_iter(), device)?,
    }))
}

/// Collective: a warning, if no cell resolves the eddies of `[initial]`.
pub fn doubt(case: &Case, mesh: &Mesh, world: &World) -> Result<Option<String>> {
    let Some(Eddies {
        spectrum: Spectrum::Shaped { length, .. },
        place,
        ..
    }) = &case.eddies
    else {
        return Ok(None);
    };
    let resolves = |cell: usize| {
        let corners = mesh
            .cells
            .corners(cell)
            .iter()
            .map(|&node| mesh.nodes[node as usize]);
        let (Bounds { lower, upper }, longest) = (
            Bounds::new(corners),
            COARSEST * length.evaluate(mesh.centroids[cell], 0.0),
        );
        subtract(upper, lower).iter().all(|&side| side < longest)
    };
    Ok((!world.any((0..mesh.owned).any(resolves))?).then(|| {
        format!("{place}: every cell is longer than the turbulence's `length`, so it will be weaker than asked, or mere noise")
    }))
}

impl Setup {
    /// Collective: adds the turbulence of `[initial]` to the solution.
    pub(super) fn stir(&self, mesh: &Mesh) -> Result<()> {
        let (case, device) = (&self.residual.case, &self.device);
        let Some(eddies) = &case.eddies else {
            return Ok(());
        };
        let places = mesh.centroids[..mesh.owned].iter().copied().enumerate();
        let arguments = arguments!(StirArguments {
            flow: self.first.flow,
            eddies: upload((case, mesh), eddies, places, IN_CELLS, device)?,
            spans: device
                .upload(&Measure::new(case, mesh, device.world())?.spans(&self.numbering))?,
        });
        let kernel = kernels::stir_cells(self.dimension);
        self.run_once(vec![launch("setup", kernel, &arguments, mesh.owned).into()])
    }
}

pub struct TurbulentInlet {
    dimension: usize,
    points: usize,
    arguments: Arguments<InletArguments>,
}

impl TurbulentInlet {
    /// Collective: one for each boundary entry that has turbulence.
    pub fn all(
        (case, mesh): (&Case, &Mesh),
        conditions: &Conditions,
        (list, boundary_points): (&[BoundaryPoint], &Slice<BoundaryPoint>),
        at: &StageArguments,
        device: &Device,
    ) -> Result<Vec<Self>> {
        let mut inlets = Vec::new();
        for (index, entry) in case.boundaries.iter().enumerate() {
            let (Some(eddies), Some(given)) = (&entry.condition.eddies, &entry.condition.given)
            else {
                continue;
            };
            let own = conditions.owned(mesh).filter(|&(_, entry)| entry == index);
            let sides: Vec<_> = own
                .map(|(face, _)| mesh.faces[face as usize].left)
                .collect();
            if !device.world().any(!sides.is_empty())? {
                continue;
            }
            let faces = sides
                .iter()
                .map(|&side| (side.cell as usize, mesh.face_geometry(side)));
            let varies = given.velocity.iter().any(|field| field.depends_on_time);
            let times = match (varies, case.time.end) {
                (false, _) => vec![0.0],
                (true, Some(end)) => (1..=TIMES)
                    .map(|share| end * share as f64 / TIMES as f64)
                    .collect(),
                (true, None) => Vec::new(),
            };
            let mut stream = [0.0; 3];
            for time in times {
                let velocity = |place| {
                    given
                        .velocity
                        .each_ref()
                        .map(|field| field.evaluate(place, time))
                };
                let samples = faces
                    .clone()
                    .map(|(_, face)| (face.area, velocity(face.centre)));
                let found = mean_stream(samples.collect(), device.world())?;
                stream = if length(found) > length(stream) {
                    found
                } else {
                    stream
                };
            }
            if stream == [0.0; 3] {
                return Err(Error::input(
                    "the inlet has no known stream to carry its turbulence in",
                )
                .at(&eddies.place)
                .help("give it a velocity, and if that depends on t, give time.end too"));
            }
            let own_points: Vec<_> = (0..list.len() as u32)
                .filter(|&point| list[point as usize].state == index + 1)
                .collect();
            let places = faces.map(|(cell, face)| (cell, face.centre));
            inlets.push(Self {
                dimension: mesh.dimension,
                points: own_points.len(),
                arguments: arguments!(InletArguments {
                    flow: at.flow,
                    eddies: upload((case, mesh), eddies, places, AT_INLET, device)?,
                    stream,
                    boundary_points: *boundary_points,
                    own_points: device.upload(&own_points)?,
                }),
            });
        }
        Ok(inlets)
    }

    pub fn stir(&self, at: &StageArguments) -> Launch {
        let arguments = arguments!(InletArguments {
            flow: at.flow,
            ..self.arguments
        });
        launch(
            "boundaries",
            kernels::stir_inlet(self.dimension),
            &arguments,
            self.points,
        )
    }
}

/// Collective: the mean velocity of the gas that enters by some faces, given their area vectors and
/// velocities. It is weighted by the flow, so a jet's is not that of the still gas round it.
fn mean_stream(faces: Vec<(Vector, Vector)>, world: &World) -> Result<Vector> {
    let mut means = [0.0; 4];
    for (index, mean) in means.iter_mut().enumerate() {
        let term = |&(area, velocity): &(Vector, Vector)| {
            let flow = length(area) * length(velocity);
            flow * velocity.get(index).copied().unwrap_or(length(velocity))
        };
        let mut limbs = sum::limbs(faces.iter().map(term));
        world.reduce(&mut limbs, Reduction::Sum)?;
        *mean = sum::value(&limbs);
    }
    let mut flow = sum::limbs(
        faces
            .iter()
            .map(|&(area, velocity)| length(area) * length(velocity)),
    );
    world.reduce(&mut flow, Reduction::Sum)?;
    let ([x, y, z, speed], flow) = (means, sum::value(&flow));
    // A ring of inflow has no one direction, but its pattern must still move.
    let way = if length([x, y, z]) > 0.1 * speed {
        normalised([x, y, z]).0
    } else {
        [1.0, 0.0, 0.0]
    };
    Ok(if flow > 0.0 {
        scale(speed / flow, way)
    } else {
        [0.0; 3]
    })
}
