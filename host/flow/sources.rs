//! What sources add to a flow's setup and to its stages.

use eider_core::math::{cross, length};
use eider_core::sum::{self, LIMBS};
use eider_flow::kernels;
use eider_flow::sources::Sources as DeviceSources;
use eider_flow::sources::mass_flux::DriveArguments;
use eider_flow::sources::prescribe::SourceArguments;

use super::conditions::Conditions;
use super::fields::{ATMOSPHERE, BODY_SOURCES, IMBALANCES, SPONGE, SPONGE_GAS};
use super::launch::{StageArguments, launch};
use super::measure::Measure;
use crate::backend::{Arguments, Device, Launch, Slice, Work, arguments};
use crate::case::{Case, states};
use crate::error::{Error, Result};
use crate::fields::FieldStore;
use crate::mesh::{Mesh, Periods};
use crate::ranks::{Reduction, World};
use crate::solver::{Monitor, Solver};
use crate::tables::Numbering;

pub fn upload(
    case: &Case,
    fields: &FieldStore,
    driving_force: &Slice<f64>,
    is_balanced: bool,
    device: &Device,
) -> Result<Arguments<DeviceSources>> {
    Ok(arguments!(DeviceSources {
        terms: device.upload(&case.sources.terms)?,
        imbalances: fields.array(IMBALANCES),
        atmosphere: if is_balanced {
            fields.array(ATMOSPHERE)
        } else {
            Slice::empty()
        },
        body: fields.array(BODY_SOURCES),
        sponge: fields.array(SPONGE),
        driving_force: *driving_force,
    }))
}

/// Collective: refuses a uniform push that the mesh cannot take.
pub fn check_directions(
    case: &Case,
    mesh: &Mesh,
    conditions: &Conditions,
    world: &World,
) -> Result<()> {
    let (sources, held) = (&case.sources, case.sources.mass_flux());
    let pushes = [
        ("gravity", sources.gravity()),
        ("mass_flux", held.map(|held| held.direction)),
    ];
    for (key, vector) in pushes {
        if let (Some(vector), Some(rotation)) = (vector, mesh.rotation)
            && length(cross(vector, rotation.axis)) > 1e-6 * length(vector)
        {
            let problem = format!(
                "source.{key} cannot be used with `periodic` sides that differ by a rotation about another axis"
            );
            return Err(sources.refusal(problem).help(format!(
                "turn it along {}, or mesh the whole ring",
                crate::mesh::describe(&rotation.axis)
            )));
        }
    }
    if let Some(held) = held {
        let is_open =
            |(_, entry): (_, usize)| case.boundaries[entry].condition.kind.properties().is_open;
        let has_opening = world.any(conditions.owned(mesh).any(is_open))?;
        if !Periods::new(mesh, world)?.follows(held.direction) && !has_opening {
            return Err(sources.refusal("source.mass_flux has no way through the mesh, which is closed in that direction")
                .help("make the mesh `periodic` along it"));
        }
    }
    Ok(())
}

/// The fields of a body force, of heat and of sponges.
pub struct Prescribed {
    dimension: usize,
    owned: usize,
    arguments: Arguments<SourceArguments>,
}

pub struct Fault {
    pub message: String,
    pub place: String,
    pub remedy: &'static str,
}

impl Prescribed {
    /// It finds their first values, and there are none to keep unless they vary in time.
    pub fn new(
        case: &Case,
        (mesh, measure, numbering): (&Mesh, &Measure, &Numbering),
        fields: &FieldStore,
        at: &StageArguments,
        device: &Device,
    ) -> Result<Option<Self>> {
        let sources = &case.sources;
        if sources.body.is_none() && sources.sponges.is_empty() {
            return Ok(None);
        }
        let (sponges, dimension) = (sources.sponges.iter(), mesh.dimension);
        let body =
            (sources.body.iter()).flat_map(|body| body[..dimension].iter().chain(&body[3..]));
        let further = sponges.clone().map(|sponge| &sponge.rate).chain(body);
        let prescribed = Self {
            dimension,
            owned: mesh.owned,
            arguments: arguments!(SourceArguments {
                flow: at.flow,
                fields: states::upload(case, sponges.map(|sponge| &sponge.state), further, device)?,
                spans: device.upload(&measure.spans(numbering))?,
                compositions: fields.array(SPONGE_GAS),
            }),
        };
        device.launch([prescribed.launch(at)])?;
        if let Some(fault) = Self::fault(case, (mesh, numbering), fields)? {
            return Err(Error::input(fault.message)
                .at(fault.place)
                .help(fault.remedy));
        }
        Ok(sources.varying().map(|_| prescribed))
    }

    /// Among the values that were last found.
    pub fn fault(
        case: &Case,
        (mesh, numbering): (&Mesh, &Numbering),
        fields: &FieldStore,
    ) -> Result<Option<Fault>> {
        let sources = &case.sources;
        let first_sponge = sources.sponges.first().map(|sponge| &sponge.state.place);
        for (name, place, problem, remedy) in [
            (
                BODY_SOURCES,
                sources.place.as_ref(),
                "the force or the heat is not finite",
                "check the expressions there",
            ),
            (
                SPONGE,
                first_sponge,
                "a sponge's rate is negative or its state is not physical",
                "use  max(..., 0)  in its rate, and check its state there",
            ),
        ] {
            let values = fields.array::<f64>(name).read_all()?;
            if let (Some(index), Some(place)) =
                (values.iter().position(|value| !value.is_finite()), place)
            {
                let cell = mesh.describe_cell(numbering.cells[index % mesh.owned] as usize);
                return Ok(Some(Fault {
                    message: format!("{problem} in {cell}"),
                    place: place.clone(),
                    remedy,
                }));
            }
        }
        Ok(None)
    }

    pub fn launch(&self, at: &StageArguments) -> Launch {
        let arguments = arguments!(SourceArguments {
            flow: at.flow,
            ..self.arguments
        });
        let kernel = kernels::prescribe_sources(self.dimension);
        launch("sources", kernel, &arguments, self.owned)
    }
}

/// What holds the mass flux.
pub struct Drive {
    dimension: usize,
    owned: usize,
    /// The faces or the cells that push.
    pushing: usize,
    arguments: Arguments<DriveArguments>,
    sums: Slice<u64>,
    pub force: DrivingForce,
}

impl Drive {
    /// Collective.
    pub fn new(
        case: &Case,
        (mesh, measure): (&Mesh, &Measure),
        boundary_faces: usize,
        (at, force): (&StageArguments, Slice<f64>),
        device: &Device,
    ) -> Result<Option<Self>> {
        let Some(held) = case.sources.mass_flux() else {
            return Ok(None);
        };
        let mut volume = sum::limbs(measure.volumes[..mesh.owned].iter().copied());
        device.world().reduce(&mut volume, Reduction::Sum)?;
        let sums = device.zeroed(3 * LIMBS)?;
        Ok(Some(Self {
            dimension: mesh.dimension,
            owned: mesh.owned,
            pushing: boundary_faces
                .max(usize::from(case.sources.terms.len() > 1 || case.is_implicit()) * mesh.owned),
            arguments: arguments!(DriveArguments {
                flow: at.flow,
                held,
                volume: sum::value(&volume),
                sums,
                shortfall: device.zeroed(1)?,
                is_in_step: true,
            }),
            sums,
            force: DrivingForce(force),
        }))
    }

    fn reduce(&self) -> Work {
        Work::reduce(self.sums.clone(), Reduction::Sum, Vec::new())
    }

    /// It follows the fluxes through the boundaries.
    pub fn find_force(&self, at: &StageArguments) -> [Work; 3] {
        let arguments = arguments!(DriveArguments {
            flow: at.flow,
            ..self.arguments
        });
        let work = |kernel, items| launch("sources", kernel, &arguments, items).into();
        [
            work(kernels::sum_pushes(self.dimension), self.pushing),
            self.reduce(),
            work(kernels::find_driving_force(), 1),
        ]
    }

    /// Makes up what a step's result lacks of the flux, or else what the solution does.
    pub fn restore(&self, at: &StageArguments, is_in_step: bool) -> [Work; 4] {
        let arguments = arguments!(DriveArguments {
            flow: at.flow,
            is_in_step,
            ..self.arguments
        });
        let work = |kernel, items| launch("sources", kernel, &arguments, items).into();
        [
            work(kernels::sum_mass_flux(self.dimension), self.owned),
            self.reduce(),
            work(kernels::find_shortfall(), 1),
            work(kernels::restore_mass_flux(self.dimension), self.owned),
        ]
    }
}

#[derive(Clone)]
pub struct DrivingForce(Slice<f64>);

impl Monitor for DrivingForce {
    fn columns(&self, _: &dyn Solver) -> Result<Vec<(String, f64)>> {
        Ok(vec![("driving_force".into(), self.0.read_all()?[0] + 0.0)])
    }
}
