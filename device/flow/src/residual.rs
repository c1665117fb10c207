//! What a cell gains in unit time from its fluxes and sources, handed to a [`Sink`].
//!
//! It knows nothing of time steps. Sinks are inlined, so one that takes a step stores no residual.

use core::ops::Range;

use eider_core::clock::Clock;
use eider_core::gas::Conserved;
use eider_core::math::fma;
use eider_core::parallel::{Team, View};
use eider_layout::mesh::FaceList;
use eider_layout::mixture::row;

use crate::Flow;
use crate::sources::{SourceCell, sponge};

/// Takes one cell's residuals, which are for its whole volume, in this order.
pub trait Sink<const D: usize> {
    fn flow(&mut self, residual: Conserved<D>);
    fn species(&mut self, index: usize, residual: f64);
    fn scalar(&mut self, index: usize, residual: f64);
}

/// Which terms a kernel is compiled for. Those that a case lacks would still cost it registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    /// No source, no scalar, and no cell with more faces than are unrolled.
    Plain,
    All,
}

impl Terms {
    #[inline(always)]
    pub(crate) fn new(is_plain: bool) -> Self {
        if is_plain { Self::Plain } else { Self::All }
    }

    #[inline(always)]
    pub(crate) fn faces_of<const D: usize>(self, flow: &Flow, cell: usize) -> FaceList<D> {
        match self {
            Self::Plain => flow.mesh.cells.first_faces_of(cell),
            Self::All => flow.mesh.cells.faces_of(cell),
        }
    }

    #[inline(always)]
    fn of(self, count: usize) -> Range<usize> {
        0..if self == Self::Plain { 0 } else { count }
    }
}

/// Sums a cell's faces in their order, and then its sources. `mean` is its state in the stage's input.
#[inline(always)]
pub fn residual<const D: usize>(
    flow: &Flow,
    clock: &Clock,
    cell: usize,
    terms: Terms,
    mean: Conserved<D>,
    sink: &mut impl Sink<D>,
) {
    let (faces, mut total) = (terms.faces_of::<D>(flow, cell), Conserved::<D>::ZERO);
    faces.for_each(
        #[inline(always)]
        |face| {
            let flux = Conserved::from_fn(|variable| flow.flux(variable, face.face()));
            total = total.add_scaled(face.sign(), flux);
        },
    );
    let at = SourceCell {
        flow,
        clock,
        cell,
        mean,
    };
    for index in terms.of(flow.model.sources.terms.len()) {
        total = flow.model.sources.terms.get(index).add(&at, total);
    }
    sink.flow(total);
    for index in 0..flow.state.species {
        let inflow = inflow(flow, faces, D + 2 + index);
        sink.species(
            index,
            match terms {
                Terms::Plain => inflow,
                Terms::All => sponge::relax(&at, index, inflow),
            },
        );
    }
    for index in terms.of(flow.model.scalars.count()) {
        let source = flow.model.scalars.kinds.get(index).source(&at, index);
        let transported = flow.state.species + index;
        let inflow = sponge::relax(&at, transported, inflow(flow, faces, D + 2 + transported));
        sink.scalar(
            index,
            fma(flow.mesh.cells.volumes.get(cell), source, inflow),
        );
    }
}

/// That by one row of the fluxes.
#[inline(always)]
pub(crate) fn inflow<const D: usize>(flow: &Flow, faces: FaceList<D>, row: usize) -> f64 {
    let mut total = 0.0;
    faces.for_each(
        #[inline(always)]
        |face| {
            total = fma(face.sign(), flow.flux(row, face.face()), total);
        },
    );
    total
}

/// A cell's conserved variables, with the energy that its fluxes carry.
#[inline(always)]
pub(crate) fn contents<const D: usize>(flow: &Flow, level: usize, cell: usize) -> Conserved<D> {
    let mut state = flow.state.level::<D>(level).get::<D>(cell);
    if flow.state.is_mixture() {
        state.energy = flow.state.mixture_state(level, cell).get(row::ENERGY);
    }
    state
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StoreArguments {
    pub flow: Flow,
    /// With the rows of [`Flow::fluxes`], then by owned cell: the rate of change of each mean.
    pub rates: View<f64>,
}

struct StoreResidual {
    /// From the cell's place in the first row on.
    rates: View<f64>,
    stride: usize,
    species: usize,
    per_volume: f64,
}

impl StoreResidual {
    #[inline(always)]
    fn store(&self, row: usize, residual: f64) {
        self.rates
            .set(row * self.stride, residual * self.per_volume);
    }
}

impl<const D: usize> Sink<D> for StoreResidual {
    #[inline(always)]
    fn flow(&mut self, residual: Conserved<D>) {
        for variable in 0..D + 2 {
            self.store(variable, residual[variable]);
        }
    }

    #[inline(always)]
    fn species(&mut self, index: usize, residual: f64) {
        self.store(D + 2 + index, residual);
    }

    #[inline(always)]
    fn scalar(&mut self, index: usize, residual: f64) {
        self.store(D + 2 + self.species + index, residual);
    }
}

#[inline(always)]
pub fn store_residual<const D: usize>(arguments: &StoreArguments, team: Team) {
    let (flow, cells) = (&arguments.flow, &arguments.flow.mesh.cells);
    let Some((clock, input)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(cells.owned) {
        let mut sink = StoreResidual {
            rates: arguments.rates.from(cell),
            stride: cells.owned,
            species: flow.state.species,
            per_volume: 1.0 / cells.volumes.get(cell),
        };
        residual::<D>(flow, &clock, cell, Terms::All, input.get(cell), &mut sink);
    }
}
