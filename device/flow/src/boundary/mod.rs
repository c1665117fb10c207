//! Boundary conditions. Each type is a [`Condition`] in a file of its own, and a row of the list here.

pub mod checks;
mod farfield;
pub mod flux;
pub mod ghosts;
pub mod hold;
mod inlet;
mod mass_flow;
pub mod nonreflecting;
mod outlet;
pub mod points;
mod reservoir;
mod shock;
mod state;
pub mod surface;
mod symmetry;
mod transmissive;
mod wall;
pub mod wall_model;

pub use outlet::Backflow;

use eider_core::gas::{Conserved, Gas, MAX_VARIABLES, Primitive};
use eider_core::math::{add_scaled, dot, normalised, scale};
use eider_core::parallel::View;

use flux::{FacePoint, ViscousFace};
use nonreflecting::Acoustic;

macro_rules! boundary_types {
    ($($variant:ident => $condition:ty,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum BoundaryKind {
            $($variant),*
        }

        impl BoundaryKind {
            #[inline(always)]
            pub fn properties(self) -> Properties {
                match self {
                    $(Self::$variant => <$condition>::PROPERTIES),*
                }
            }

            #[inline(always)]
            pub(crate) fn sides<const D: usize>(self, at: &FacePoint<D>, inside: Primitive<D>) -> [Primitive<D>; 2] {
                match self {
                    $(Self::$variant => <$condition>::sides(at, inside)),*
                }
            }

            #[inline(always)]
            pub(crate) fn exterior<const D: usize>(self, at: &Contact<D>) -> Primitive<D> {
                match self { $(Self::$variant => <$condition>::exterior(at)),* }
            }

            #[inline(always)]
            fn ghost_state<const D: usize>(self, at: &Contact<D>, wall_constant: f64) -> Primitive<D> {
                match self {
                    $(Self::$variant => <$condition>::ghost_state(at, wall_constant)),*
                }
            }

            #[inline(always)]
            pub(crate) fn viscous_flux<const D: usize>(self, face: &ViscousFace<D>) -> Conserved<D> {
                match self {
                    $(Self::$variant => <$condition>::viscous_flux(face)),*
                }
            }
        }
    };
}

boundary_types! {
    Symmetry => symmetry::Symmetry,
    Transmissive => transmissive::Transmissive,
    State => state::State,
    Farfield => farfield::Farfield,
    AdiabaticWall => wall::Wall<wall::Adiabatic>,
    IsothermalWall => wall::Wall<wall::Isothermal>,
    HeatedWall => wall::Wall<wall::Heated>,
    ModelledWall => wall_model::ModelledWall,
    Inlet => inlet::Inlet,
    Reservoir => reservoir::Reservoir,
    MassFlow => mass_flow::MassFlow,
    Outlet => outlet::Outlet,
    NonreflectingInlet => nonreflecting::Nonreflecting<true>,
    NonreflectingOutlet => nonreflecting::Nonreflecting<false>,
}

/// One type of boundary.
trait Condition {
    const PROPERTIES: Properties;

    /// The state that the Riemann solver meets outside.
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D>;

    /// Both of the Riemann solver's states.
    #[inline(always)]
    fn sides<const D: usize>(at: &FacePoint<D>, inside: Primitive<D>) -> [Primitive<D>; 2] {
        [inside, Self::exterior(&at.contact)]
    }

    /// The state of a cell's mirror image, for the stencils that reach it. `wall_constant` turns a
    /// wall's prescribed R T into that of the gas inside.
    #[inline(always)]
    fn ghost_state<const D: usize>(at: &Contact<D>, _wall_constant: f64) -> Primitive<D> {
        Self::exterior(at)
    }

    /// What viscosity and conduction carry out through a face.
    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.cell.flux(face.area)
    }
}

/// All that the rest of the solver asks of a type of boundary.
#[derive(Clone, Copy)]
pub struct Properties {
    /// Whether the case gives it a state.
    pub is_prescribed: bool,
    /// Whether that state holds outside the mesh, and not on the boundary.
    pub holds_outside: bool,
    /// Whether gas can cross it.
    pub is_open: bool,
    pub inflow: Inflow,
    /// Whether a prescribed velocity that points out of the mesh is a mistake.
    pub must_point_inwards: bool,
    /// Whether waves leave with nothing known of what lies beyond, so that a mirror image would be
    /// wrong by their slope. The fits beside it see none.
    pub is_transparent: bool,
    /// Whether its points remember an [`Acoustic`] state from step to step.
    pub is_nonreflecting: bool,
    /// Whether [`Contact::inside`] is from the face one cell further in.
    pub copies_inner_face: bool,
    pub is_no_slip: bool,
    /// Whether the layer at a wall is left to a model, so that the gas in the mesh slips.
    pub is_modelled: bool,
    /// Whether heat can cross it, though it is closed.
    pub conducts: bool,
}

impl Properties {
    /// Those of a plane of symmetry.
    const CLOSED: Self = Self {
        is_prescribed: false,
        holds_outside: false,
        is_open: false,
        inflow: Inflow::Own,
        must_point_inwards: false,
        is_transparent: false,
        is_nonreflecting: false,
        copies_inner_face: false,
        is_no_slip: false,
        is_modelled: false,
        conducts: false,
    };
    /// Those of a side that brings in its prescribed gas.
    const OPEN: Self = Self {
        is_prescribed: true,
        is_open: true,
        inflow: Inflow::Prescribed,
        ..Self::CLOSED
    };

    #[inline(always)]
    pub fn brings_gas(self) -> bool {
        self.inflow != Inflow::Own
    }
}

/// Whose species and scalars lie beyond a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inflow {
    /// Those of the gas inside.
    Own,
    Prescribed,
    /// The prescribed ones where gas enters.
    WhereItEnters,
    /// The same for a side that gas is meant to leave by, whose points have a [`Backflow`].
    Backflow,
}

/// A condition at one place: a face, whose boundary points are consecutive, or a mirror image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Boundary {
    pub kind: BoundaryKind,
    /// Where its prescribed state is kept, if it has one.
    pub boundary_point: u32,
    /// A number that only its type knows the meaning of.
    pub parameter: f64,
}

impl Boundary {
    #[inline(always)]
    pub fn properties(self) -> Properties {
        self.kind.properties()
    }

    /// For a wall, whose parameter is 1 if so.
    #[inline(always)]
    pub fn has_wall_function(self) -> bool {
        self.parameter > 0.0
    }

    /// The condition at a later point of the same face.
    #[inline(always)]
    pub fn at_point(self, point: usize) -> Self {
        Self {
            boundary_point: self.boundary_point + point as u32,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Boundaries {
    /// The condition of each boundary face.
    pub faces: View<Boundary>,
    /// The state that the case gives at each boundary point.
    pub prescribed: View<[f64; MAX_VARIABLES]>,
    /// Two levels for each boundary point, of what non-reflecting boundaries remember.
    pub acoustics: View<Acoustic>,
}

impl Boundaries {
    #[inline(always)]
    pub fn given<const D: usize>(&self, boundary: Boundary) -> Primitive<D> {
        Primitive::from_array(self.prescribed.get(boundary.boundary_point as usize)).leading()
    }
}

/// Where some gas meets a boundary.
#[derive(Clone, Copy)]
pub(crate) struct Contact<'a, const D: usize> {
    pub boundaries: &'a Boundaries,
    pub boundary: Boundary,
    pub gas: Gas,
    pub inside: Primitive<D>,
    /// A unit vector that leaves the fluid.
    pub normal: [f64; D],
}

impl<const D: usize> Contact<'_, D> {
    #[inline(always)]
    fn given(&self) -> Primitive<D> {
        self.boundaries.given(self.boundary)
    }

    /// p + rho a u, which the sound wave that leaves keeps, and that impedance.
    #[inline(always)]
    fn outgoing_wave(&self) -> (f64, f64) {
        let impedance = self.inside.density * self.gas.sound_speed(self.inside);
        (
            self.inside.pressure + impedance * dot(self.inside.velocity, self.normal),
            impedance,
        )
    }

    /// The unit vector of the prescribed velocity, or the inward normal if there is none, and the cosine between those.
    #[inline(always)]
    fn inflow_direction(&self) -> ([f64; D], f64) {
        /// A direction that grazes the face still brings some gas.
        const LEAST_COSINE: f64 = 0.01;
        let given = self.given().velocity;
        let direction = if dot(given, given) > 0.0 {
            normalised(given).0
        } else {
            scale(-1.0, self.normal)
        };
        let (cosine, least) = (-dot(direction, self.normal), LEAST_COSINE);
        if cosine >= least {
            (direction, cosine)
        } else {
            (add_scaled(direction, cosine - least, self.normal), least)
        }
    }
}

/// The part of a velocity that lies in the plane with this unit normal.
#[inline(always)]
pub(crate) fn along<const D: usize>(velocity: [f64; D], normal: [f64; D]) -> [f64; D] {
    add_scaled(velocity, -dot(velocity, normal), normal)
}
