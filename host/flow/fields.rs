//! Every field of a flow.

use eider_core::gas::MAX_VARIABLES;
use eider_flow::averages::SurfaceMeans;
use eider_flow::boundary::nonreflecting::Acoustic;
use eider_flow::boundary::surface::SurfaceValues;
use eider_flow::mixture::{Mixture, double_flux};
use eider_flow::multirate;
use eider_flow::scalars::slopes::slope_rows;
use eider_flow::turbulence::AtBoundary;
use eider_flow::viscous::ViscousStates;
use eider_flow::viscous_order::viscous_rows;
use eider_layout::arrays::States;
use eider_layout::face_means::{means_per_face, quadratic_terms};
use eider_layout::mixture::row;
use eider_layout::selection::Troubled;
use eider_layout::state::REACTED_LEVEL;
use eider_layout::table::GRADIENT_ORDER;

use super::averages;
use crate::case::{Case, Flux};
use crate::fields::Location::*;
use crate::fields::{FieldSpec, Layout, Role, flow_variables};

/// The conserved variables, and then the pressure.
pub const STATE: &str = "state";
pub const MIXTURE: &str = "mixture";
pub const SCALARS: &str = "scalars";
pub const FAILED_IN: &str = "failed_in";
pub const FLUXES: &str = "fluxes";
pub const FACE_STATES: &str = "face_states";
pub const VISCOUS_STATES: &str = "viscous_states";
pub const VISCOUS_FLUXES: &str = "viscous_fluxes";
pub const FACE_MEANS: &str = "face_means";
pub const QUADRATICS: &str = "quadratics";
pub const VISCOUS_SHARES: &str = "viscous_shares";
pub const SHOCKED: &str = "shocked";
pub const PRESSURE_RATIOS: &str = "pressure_ratios";
pub const CELLS_IN_SHOCK: &str = "cells_in_shock";
pub const TROUBLED: &str = "troubled";
pub const LOCAL_STEPS: &str = "local_steps";
pub const PRESCRIBED: &str = "prescribed";
pub const ACOUSTICS: &str = "acoustics";
pub const PRESCRIBED_MIXTURE: &str = "prescribed_mixture";
pub const FACE_MIXTURE: &str = "face_mixture";
pub const SHARES: &str = "shares";
pub const BLENDS: &str = "blends";
pub const VARIANCES: &str = "variances";
pub const COEFFICIENTS: &str = "coefficients";
pub const PRESCRIBED_SCALARS: &str = "prescribed_scalars";
pub const SCALAR_SLOPES: &str = "scalar_slopes";
pub const TURBULENCE: &str = "turbulence";
pub const TURBULENCE_AT_BOUNDARIES: &str = "turbulence_at_boundaries";
pub const WALL_DISTANCES: &str = "wall_distances";
pub const SURFACE_VALUES: &str = "surface_values";
pub const BODY_SOURCES: &str = "body_sources";
pub const SPONGE: &str = "sponge";
pub const SPONGE_GAS: &str = "sponge_gas";
pub const IMBALANCES: &str = "imbalances";
pub const FACE_CORRECTIONS: &str = "face_corrections";
pub const ATMOSPHERE: &str = "atmosphere";
pub const RATIOS_AT_REST: &str = "ratios_at_rest";
pub const SORET: &str = "soret";
pub const MEANS: &str = "means";
pub const SURFACE_MEANS: &str = "surface_means";
pub const TIER_HISTORY: &str = "tier_history";
/// Each cell's step in pseudo-time.
pub const COURANTS: &str = "courants";

pub fn specs(case: &Case, dimension: usize, has_tiers: bool) -> Vec<FieldSpec> {
    let (order, numbers) = (case.order(), FieldSpec::new::<f64>);
    let (species, scalars) = (case.species().len(), case.scalars.len());
    let (is_mixture, rows) = (species > 0, row::FRACTIONS + species);
    let flux_rows = dimension
        + 2
        + species
        + scalars
        + if case.scheme.double_flux {
            double_flux::ROWS
        } else {
            0
        };
    let viscous = 2 * ViscousStates::pairs_per_cell(dimension);
    let (has_sponge, has_gravity) = (
        !case.sources.sponges.is_empty(),
        case.sources.gravity().is_some(),
    );
    let (means, is_averaged) = (
        averages::columns(case, dimension),
        case.output.average.is_some(),
    );
    #[rustfmt::skip]
    let working = [
        Some(FieldSpec::new::<u64>(FAILED_IN, Cells, 1).laid_out(Layout::Rows, 1).in_halo(0..1)),
        Some(numbers(FLUXES, Faces, flux_rows).laid_out(Layout::Rows, 1)),
        Some(numbers(FACE_STATES, FacePoints, dimension + 2)),
        Some(numbers(VISCOUS_STATES, ReconstructedCells, viscous).laid_out(Layout::Pairs, 1)),
        Some(FieldSpec::new::<f32>(PRESSURE_RATIOS, BatchSlots, 1)),
        Some(numbers(PRESCRIBED, BoundaryPoints, MAX_VARIABLES)),
        numbers(VISCOUS_FLUXES, Faces, viscous_rows(dimension)).only_if(case.viscous_order() == 4),
        numbers(FACE_MEANS, Sides, (dimension + 2) * means_per_face(dimension)).only_if(case.viscous_order() == 4),
        numbers(QUADRATICS, BatchSlots, (dimension + 2) * quadratic_terms(dimension)).only_if(case.viscous_order() == 4),
        numbers(VISCOUS_SHARES, BatchSlots, 1).only_if(case.viscous_order() == 4),
        FieldSpec::new::<u8>(SHOCKED, ReconstructedCells, 1).only_if(case.scheme.flux == Flux::Hybrid),
        FieldSpec::new::<u32>(CELLS_IN_SHOCK, ReconstructedCells, 1).only_if(!is_mixture),
        FieldSpec::new::<Troubled>(TROUBLED, BatchSlots, 1).only_if(order > GRADIENT_ORDER),
        numbers(LOCAL_STEPS, OwnedCells, 1).only_if(case.time.steady.is_some()),
        numbers(TIER_HISTORY, OwnedCells, flux_rows * multirate::ROWS).only_if(has_tiers),
        FieldSpec::new::<Acoustic>(ACOUSTICS, BoundaryPoints, 2).only_if(case.is_nonreflecting()),
        numbers(PRESCRIBED_MIXTURE, BoundaryPoints, rows).only_if(is_mixture),
        numbers(FACE_MIXTURE, FacePoints, Mixture::place_at_point(rows)).only_if(is_mixture),
        numbers(SHARES, ReconstructedCells, 1).only_if(is_mixture && order >= GRADIENT_ORDER),
        numbers(BLENDS, ReconstructedCells, 1).only_if(is_mixture && order > GRADIENT_ORDER),
        numbers(VARIANCES, ReconstructedCells, 1).only_if(is_mixture && order > GRADIENT_ORDER),
        numbers(COEFFICIENTS, ReconstructedCells, Mixture::coefficient_rows(dimension, species)).only_if(is_mixture && case.is_viscous()),
        Some(numbers(PRESCRIBED_SCALARS, BoundaryPoints, scalars)),
        Some(numbers(SCALAR_SLOPES, ReconstructedCells, scalars * slope_rows(dimension)).laid_out(Layout::Rows, 1)),
        case.rans.map(|rans| numbers(TURBULENCE, ReconstructedCells, rans.model.rows()).laid_out(Layout::Rows, 1)),
        case.rans.map(|_| FieldSpec::new::<AtBoundary>(TURBULENCE_AT_BOUNDARIES, BoundaryFaces, 1)),
        case.rans.map(|_| numbers(WALL_DISTANCES, OwnedCells, 1)),
        FieldSpec::new::<SurfaceValues>(SURFACE_VALUES, BoundaryFaces, 1).only_if(!case.output.surfaces.is_empty() || case.rans.is_some()),
        numbers(COURANTS, Slots, 1).laid_out(Layout::Rows, 2).in_halo(0..1).with_columns(Role::Auxiliary, [("courant", 0)])
            .only_if(case.is_implicit() && case.time.steady.is_some()),
        numbers(BODY_SOURCES, OwnedCells, dimension + 1).only_if(case.sources.body.is_some()),
        numbers(SPONGE, OwnedCells, dimension + 3 + species + scalars).only_if(has_sponge),
        numbers(SPONGE_GAS, OwnedCells, rows).only_if(has_sponge && is_mixture),
        numbers(IMBALANCES, OwnedCells, dimension).only_if(has_gravity),
        FieldSpec::new::<[f32; 2]>(FACE_CORRECTIONS, FacePoints, 1).only_if(has_gravity),
        numbers(ATMOSPHERE, ReconstructedCells, 2).only_if(has_gravity),
        FieldSpec::new::<f32>(RATIOS_AT_REST, BatchSlots, 1).only_if(has_gravity),
        numbers(SORET, ReconstructedCells, 2 * species).only_if(case.mixture.as_ref().is_some_and(|mixture| mixture.has_soret)),
        numbers(MEANS, OwnedCells, means.len()).laid_out(Layout::Rows, 1).with_columns(Role::Auxiliary, means.into_iter().zip(0..)).only_if(is_averaged),
        FieldSpec::new::<SurfaceMeans>(SURFACE_MEANS, BoundaryFaces, 1).only_if(is_averaged && !case.output.surfaces.is_empty()),
    ];
    let mut specs = solution(case, dimension);
    specs.extend(working.into_iter().flatten());
    specs
}

/// Those that last from step to step. Checkpoints fix the order of their columns.
fn solution(case: &Case, dimension: usize) -> Vec<FieldSpec> {
    let levels = if case.chemistry().is_some() {
        REACTED_LEVEL + 1
    } else {
        2
    };
    let state = FieldSpec::new::<f64>(STATE, Slots, 2 * States::pairs_per_slot(dimension))
        .laid_out(Layout::Pairs, levels)
        .in_halo(0..dimension + 3);
    let scalars = FieldSpec::new::<f64>(SCALARS, Slots, case.scalars.len())
        .laid_out(Layout::Rows, 2)
        .in_halo(0..case.scalars.len())
        .with_columns(
            Role::Transported,
            case.scalars.iter().map(|scalar| &scalar.name).zip(0..),
        );
    let (mut variables, species) = (flow_variables(dimension), case.species());
    if species.is_empty() {
        return vec![
            state.with_columns(Role::Conserved, variables.into_iter().zip(0..)),
            scalars,
        ];
    }
    // The state has the energy of the surrogate gas, which follows from its pressure.
    let (energy, rows) = (
        variables.split_off(dimension + 1),
        row::FRACTIONS + species.len(),
    );
    let state = state
        .with_columns(Role::Conserved, variables.into_iter().zip(0..))
        .with_columns(Role::Auxiliary, [("p", dimension + 2)]);
    let mixture = FieldSpec::new::<f64>(MIXTURE, Slots, rows)
        .laid_out(Layout::Rows, levels)
        .in_halo(row::GAMMA..rows)
        .with_columns(Role::Conserved, energy.into_iter().zip([row::ENERGY]))
        .with_columns(
            Role::Transported,
            species
                .iter()
                .map(|name| format!("Y_{name}"))
                .zip(row::FRACTIONS..),
        )
        .with_columns(
            Role::Auxiliary,
            [
                ("T", row::TEMPERATURE),
                ("gamma", row::GAMMA),
                ("owed_time", row::OWED_TIME),
                ("lead_time", row::LEAD_TIME),
                ("chemistry_step", row::CHEMISTRY_STEP),
            ],
        );
    vec![state, mixture, scalars]
}
