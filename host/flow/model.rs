//! Puts a case's equations in a device's memory.

use eider_core::thermo::Thermo;
use eider_flow::Model;
use eider_flow::least_mach;
use eider_flow::mixture::range::FitRanges;
use eider_flow::mixture::{Flame, Mixture, Thickening};
use eider_flow::scalars::Scalars;
use eider_flow::sources::Sources;
use eider_flow::subgrid::SubgridModel;
use eider_flow::turbulence::Turbulence;
use eider_flow::viscous::{Transport, ViscosityLaw};

use super::fields::{
    BLENDS, COEFFICIENTS, FACE_MIXTURE, PRESCRIBED_MIXTURE, PRESCRIBED_SCALARS, SCALAR_SLOPES,
    SCALARS, SHARES,
};
use crate::backend::{Arguments, Device, Slice, arguments};
use crate::case::{Case, Diffusion, Viscosity};
use crate::chemistry::no_transport;
use crate::error::Result;
use crate::fields::FieldStore;
use crate::ranks::{Reduction, World};

/// Those of [`FitRanges`].
pub struct Extremes(Slice<u64>);

impl Extremes {
    pub fn new(case: &Case, device: &Device) -> Result<Self> {
        device
            .upload(&vec![FitRanges::UNMARKED; 2 * case.species().len()])
            .map(Self)
    }

    /// Collective: a warning if the steps so far took some species beyond its fits.
    pub fn warnings(&self, case: &Case, world: &World) -> Result<Vec<String>> {
        let Some(settings) = &case.mixture else {
            return Ok(Vec::new());
        };
        let mut marks = world.agree(self.0.read_all())?;
        world.reduce(&mut marks, Reduction::Min)?;
        let extremes = marks.as_chunks().0.iter().enumerate();
        let reached = extremes.flat_map(|(species, &marks)| {
            let temperatures = FitRanges::temperatures(marks).into_iter().flatten();
            temperatures.map(move |temperature| (species, temperature))
        });
        Ok(settings.mechanism.range_warnings(reached))
    }
}

pub fn upload(
    case: &Case,
    fields: &FieldStore,
    extremes: &Extremes,
    (turbulence, sources): (Arguments<Turbulence>, Arguments<Sources>),
    device: &Device,
) -> Result<Arguments<Model>> {
    let kinds: Vec<_> = case.scalars.iter().map(|scalar| scalar.kind).collect();
    let scalars = arguments!(Scalars {
        kinds: device.upload(&kinds)?,
        in_cells: fields.array(SCALARS),
        at_boundary_points: fields.array(PRESCRIBED_SCALARS),
        slopes: fields.array(SCALAR_SLOPES),
    });
    Ok(arguments!(Model {
        transport: transport(case),
        sources,
        mixture: mixture(case, fields, extremes, device)?,
        scalars,
        turbulence,
        is_implicit: case.is_implicit(),
        resolves_eddies: case.resolves_eddies(),
        has_viscous_fluxes: case.viscous_order() == 4,
        least_mach: device.upload(&[least_mach::USUAL])?
    }))
}

pub fn transport(case: &Case) -> Transport {
    let viscosity = match case.transport.map(|transport| transport.viscosity) {
        None => ViscosityLaw::Constant(0.0),
        Some(Viscosity::Constant(viscosity)) => ViscosityLaw::Constant(viscosity),
        Some(Viscosity::Power {
            reference,
            temperature,
            power,
        }) => ViscosityLaw::Power {
            factor: reference / libm::pow(case.gas.gas_constant * temperature, power),
            power,
        },
        Some(Viscosity::Sutherland {
            reference,
            temperature,
            sutherland,
        }) => {
            let [rt, offset] =
                [temperature, sutherland].map(|kelvins| case.gas.gas_constant * kelvins);
            ViscosityLaw::Sutherland {
                factor: reference * (rt + offset) / (rt * rt.sqrt()),
                offset,
            }
        }
    };
    Transport {
        is_viscous: case.is_viscous(),
        viscosity,
        per_prandtl: case
            .transport
            .map_or(0.0, |transport| 1.0 / transport.prandtl),
        subgrid: case.subgrid.unwrap_or(SubgridModel::None),
        has_eddy_viscosity: case.subgrid.is_some() || case.has_modelled_walls(),
    }
}

/// That of one gas has no species.
fn mixture(
    case: &Case,
    fields: &FieldStore,
    extremes: &Extremes,
    device: &Device,
) -> Result<Arguments<Mixture>> {
    let mechanism = case.mixture.as_ref().map(|mixture| &*mixture.mechanism);
    let diffusion = case.mixture.as_ref().and_then(|mixture| mixture.diffusion);
    let thermo = match mechanism {
        Some(mechanism) => mechanism.upload_thermo(device)?,
        None => arguments!(Thermo {
            gas_constants: Slice::empty(),
            boundaries: Slice::empty(),
            fits: Slice::empty(),
            has_inverse_terms: false
        }),
    };
    let transport = match mechanism.zip(diffusion) {
        Some((mechanism, _)) => mechanism.upload_transport(device)?,
        None => no_transport(),
    };
    // Without reactions there is no flame.
    let thickening = case.thickening.filter(|_| case.chemistry().is_some());
    let flame = match mechanism.zip(thickening) {
        Some((mechanism, thickening)) => {
            mechanism.upload_flame(thickening.unburnt_temperature, device)?
        }
        None => arguments!(Flame {
            heats: Slice::empty(),
            has_fuel: false
        }),
    };
    let ranges = mechanism.map_or(Vec::new(), |mechanism| mechanism.fit_ranges());
    let common = ranges.iter().fold([0.0, f64::INFINITY], |common, range| {
        [range[0].max(common[0]), range[1].min(common[1])]
    });
    Ok(arguments!(Mixture {
        thermo,
        transport,
        thickening: thickening.unwrap_or(Thickening::NONE),
        flame,
        ranges: arguments!(FitRanges {
            common,
            by_species: device.upload(&ranges)?,
            extremes: extremes.0
        }),
        is_unity_lewis: diffusion == Some(Diffusion::UnityLewis),

        is_double_flux: case.scheme.double_flux,
        smears_contacts: !case.scheme.flux.keeps_contacts(),
        at_boundary_points: fields.array(PRESCRIBED_MIXTURE),
        at_points: fields.array(FACE_MIXTURE),
        shares: fields.array(SHARES),
        blends: fields.array(BLENDS),
        coefficients: fields.array(COEFFICIENTS),
    }))
}
