//! Reynolds-averaged turbulence. A model's variables are the first of the scalars.
//!
//! `close_turbulence` works out all that depends on the model for each owned cell, and the rest of
//! the solver reads that. Other ranks are sent it, as they do not know the walls of their halos.

pub mod closure;
mod gradients;
pub mod inflow;
mod spalart_allmaras;
mod sst;
pub mod wall_law;

use bytemuck::{Pod, Zeroable};
use eider_core::parallel::View;

use crate::Flow;
use inflow::Given;

pub const MOST_VARIABLES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RansModel {
    None,
    SpalartAllmaras,
    Sst,
}

impl RansModel {
    #[inline(always)]
    pub fn variables(self) -> usize {
        match self {
            Self::None => 0,
            Self::SpalartAllmaras => 1,
            Self::Sst => 2,
        }
    }

    /// Those of [`Turbulence::cells`].
    pub fn rows(self) -> usize {
        1 + self.variables() * Term::COUNT
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Turbulence {
    pub model: RansModel,
    pub per_prandtl: f64,
    /// By owned cell.
    pub wall_distances: View<f64>,
    /// By row, then reconstructed cell: the eddy viscosity, and then each variable's [`Term`]s.
    pub cells: View<f64>,
    /// By boundary face.
    pub given: View<Given>,
    pub boundaries: View<AtBoundary>,
}

pub const EDDY_VISCOSITY: usize = 0;

/// One of the numbers that a cell has for each variable.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    Diffusivity,
    /// A change of this size is a large one.
    Scale,
    /// In unit volume and time.
    Source,
    /// The sum of the magnitudes of the source's parts.
    Turnover,
    /// How fast the source falls as the variable rises, or zero.
    Stiffness,
}

impl Term {
    const COUNT: usize = 5;

    #[inline(always)]
    fn row(self, variable: usize) -> usize {
        1 + variable * Self::COUNT + self as usize
    }
}

/// What the model makes of a boundary face.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AtBoundary {
    /// A wall's, which give its stress and heat flux from the cell's own velocity and temperature.
    pub viscosity: f64,
    pub conductivity: f64,
    /// How much hotter than its cell friction makes an adiabatic wall.
    pub recovery: f64,
    /// Those on a wall, or of the gas that enters.
    pub values: [f64; MOST_VARIABLES],
    pub diffusivities: [f64; MOST_VARIABLES],
}

impl Flow {
    #[inline(always)]
    pub(crate) fn turbulence_variables(&self) -> usize {
        self.model.turbulence.model.variables()
    }

    /// It includes any sub-grid part.
    #[inline(always)]
    pub(crate) fn molecular_viscosity<const D: usize>(&self, cell: usize) -> f64 {
        let eddies = if self.turbulence_variables() > 0 {
            self.turbulence_row(EDDY_VISCOSITY).get(cell)
        } else {
            0.0
        };
        self.viscous_states.get::<D>(cell).viscosity - eddies
    }

    #[inline(always)]
    fn turbulence_row(&self, row: usize) -> View<f64> {
        let cells = self.mesh.cells.reconstructed;
        self.model.turbulence.cells.part(row * cells, cells)
    }

    #[inline(always)]
    pub(crate) fn turbulence(&self, term: Term, variable: usize, cell: usize) -> f64 {
        self.turbulence_row(term.row(variable)).get(cell)
    }
}

/// What a model depends on in one cell.
#[derive(Clone, Copy)]
struct Local {
    density: f64,
    /// The molecular one, over the density.
    viscosity: f64,
    wall_distance: f64,
    vorticity: f64,
    values: [f64; MOST_VARIABLES],
    /// The first variable's gradient, dotted with the last one's and with the density's.
    cross_gradient: f64,
    density_gradient: f64,
}

/// The flow at a cell's centroid, by the law of the wall.
#[derive(Clone, Copy)]
struct Layer {
    point: wall_law::WallUnits,
    friction_velocity: f64,
    shear: f64,
}

/// What a model gives there. The arrays are of [`Term`]s.
struct Closure {
    eddy_viscosity: f64,
    diffusivities: [f64; MOST_VARIABLES],
    scales: [f64; MOST_VARIABLES],
    sources: [f64; MOST_VARIABLES],
    turnovers: [f64; MOST_VARIABLES],
    stiffnesses: [f64; MOST_VARIABLES],
}

pub(crate) const KARMAN: f64 = 0.41;

#[inline(always)]
fn squared(value: f64) -> f64 {
    value * value
}
