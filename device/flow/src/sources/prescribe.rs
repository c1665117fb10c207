//! The kernel that averages the fields of sources over each cell.

use eider_core::fields::Fields;
use eider_core::gas::Conserved;
use eider_core::geometry::Span;
use eider_core::math::{Vector, fma};
use eider_core::parallel::{Team, View, rolled};
use eider_layout::mixture::MixtureState;

use crate::Flow;
use crate::initial::evaluate_state;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SourceArguments {
    pub flow: Flow,
    /// The state of each sponge. Its further fields are their rates, and then those of the body's rows.
    pub fields: Fields,
    /// By owned cell.
    pub spans: View<Span>,
    /// Room for a [`MixtureState`] for each, if a mixture has a sponge.
    pub compositions: View<f64>,
}

/// A value that is out of range leaves one that is not finite.
#[inline(always)]
pub fn prescribe_sources<const D: usize>(arguments: &SourceArguments, team: Team) {
    let (flow, fields) = (&arguments.flow, arguments.fields);
    let (sources, owned) = (&flow.model.sources, flow.mesh.cells.owned);
    let time = flow.state.clock.get(0).stage_time(flow.state.coefficients);
    let (sponges, points) = (fields.states(), Span::point_count(D));
    for cell in team.items(owned) {
        let span = arguments.spans.get(cell);
        for row in 0..rolled(sources.body.len() / owned) {
            let mut sum = 0.0;
            for point in 0..rolled(points) {
                sum += fields.further(sponges + row, span.point(point), time);
            }
            sources.body.set(row * owned + cell, sum / points as f64);
        }
        for row in 0..rolled(sources.sponge.len() / owned) {
            sources.sponge.set(row * owned + cell, 0.0);
        }
        for index in 0..rolled(sponges * points) {
            let position = span.point(index % points);
            add_sponge::<D>(arguments, cell, index / points, position, time);
        }
    }
}

#[inline(always)]
fn add_sponge<const D: usize>(
    arguments: &SourceArguments,
    cell: usize,
    sponge: usize,
    position: Vector,
    time: f64,
) {
    let (flow, fields, owned) = (
        &arguments.flow,
        arguments.fields,
        arguments.flow.mesh.cells.owned,
    );
    let rate = fields.further(sponge, position, time) / Span::point_count(D) as f64;
    // Its state need not make sense where it does not act.
    if rate == 0.0 {
        return;
    }
    let composition = (flow.state.is_mixture())
        .then(|| MixtureState::new(arguments.compositions.from(cell), owned));
    let mixture = &flow.model.mixture;
    let state =
        evaluate_state(fields, sponge, position, time, &mixture.thermo, composition).leading::<D>();
    let mut amounts: Conserved<D> = flow.state.gas.conserved(state);
    if let Some(composition) = composition {
        let caloric = mixture.at_pressure(composition, state.density, state.pressure);
        amounts.energy = fma(state.density, caloric.energy, amounts.kinetic_energy());
    }
    let (rows, rate) = (
        flow.model.sources.sponge.from(cell),
        if rate > 0.0 && state.is_physical() {
            rate
        } else {
            f64::NAN
        },
    );
    let add = |row: usize, amount: f64| {
        rows.set(row * owned, fma(rate, amount, rows.get(row * owned)));
    };
    for row in 0..D + 2 {
        add(row, amounts[row]);
    }
    for index in 0..rolled(flow.transported()) {
        let value = match (composition, index.checked_sub(flow.state.species)) {
            (_, Some(scalar)) => fields.scalar(sponge, scalar, position, time),
            (composition, None) => composition.map_or(0.0, |gas| gas.fraction(index)),
        };
        add(D + 2 + index, state.density * value);
    }
    add(D + 2 + flow.transported(), 1.0);
}
