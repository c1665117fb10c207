//! Boundary conditions, each of which gives the state outside a face.

use super::{outlet, shock};
use crate::gas::{Gas, Primitive};
use crate::math::{add_scaled, dot, max, reflect, scale, subtract};
use crate::parallel::View;

/// An inlet that the gas runs away from keeps this share of the pressure inside.
const LEAST_PRESSURE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BoundaryKind {
    Symmetry,
    Transmissive,
    State,
    Farfield,
    /// Walls prescribe a state of which only the velocity, and perhaps the temperature, count.
    AdiabaticWall,
    IsothermalWall,
    Inlet,
    /// Its prescribed state is the gas that flows back in, at the pressure that it holds.
    Outlet,
}

impl BoundaryKind {
    /// Whether the case file gives this kind a state.
    #[inline(always)]
    pub fn is_prescribed(self) -> bool {
        !matches!(self, Self::Symmetry | Self::Transmissive)
    }

    /// Whether what flows in is the prescribed gas.
    #[inline(always)]
    pub fn brings_gas(self) -> bool {
        matches!(
            self,
            Self::State | Self::Farfield | Self::Inlet | Self::Outlet
        )
    }

    /// Whether waves leave with nothing known of what lies beyond, so that a mirror image would be
    /// wrong by their slope.
    #[inline(always)]
    pub fn is_transparent(self) -> bool {
        matches!(self, Self::Farfield | Self::Outlet)
    }

    /// Whether gas can cross it.
    #[inline(always)]
    pub fn is_open(self) -> bool {
        !matches!(
            self,
            Self::Symmetry | Self::AdiabaticWall | Self::IsothermalWall
        )
    }
}

/// A condition at one place: a face, whose boundary points are consecutive, or a mirror image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Boundary {
    pub kind: BoundaryKind,
    /// Where its prescribed state is kept, if it has one.
    pub boundary_point: u32,
    /// Sigma over the length of a non-reflecting inlet or outlet, and otherwise negative.
    pub relaxation: f64,
}

impl Boundary {
    #[inline(always)]
    pub fn is_nonreflecting(self) -> bool {
        self.relaxation >= 0.0
    }

    /// Whether the fits beside it see no images.
    #[inline(always)]
    pub fn is_transparent(self) -> bool {
        self.kind.is_transparent() || self.is_nonreflecting()
    }

    /// The state that the Riemann solver meets outside, where the unit normal leaves the fluid.
    #[inline(always)]
    pub fn exterior<const D: usize>(
        self,
        gas: Gas,
        inside: Primitive<D>,
        normal: [f64; D],
        prescribed: View<Primitive<3>>,
    ) -> Primitive<D> {
        match self.kind {
            // Friction at a wall is the viscous flux's work.
            BoundaryKind::Symmetry | BoundaryKind::AdiabaticWall | BoundaryKind::IsothermalWall => {
                Primitive {
                    velocity: reflect(inside.velocity, normal),
                    ..inside
                }
            }
            BoundaryKind::State => self.prescribed(prescribed),
            BoundaryKind::Farfield => farfield(gas, inside, self.prescribed(prescribed), normal),
            BoundaryKind::Inlet => {
                let given = self.prescribed(prescribed);
                if gas.is_supersonic(given, scale(-1.0, normal)) {
                    given
                } else {
                    // As at an outlet, one sound wave joins the two states.
                    let closing = dot(subtract(inside.velocity, given.velocity), normal);
                    let rise = inside.density * gas.sound_speed(inside) * closing;
                    given.at_pressure(max(
                        inside.pressure + rise,
                        LEAST_PRESSURE * inside.pressure,
                    ))
                }
            }
            BoundaryKind::Outlet => {
                outlet::exterior(gas, inside, self.prescribed(prescribed), normal)
            }
            BoundaryKind::Transmissive => inside,
        }
    }

    /// The state of a cell's mirror image, for the stencils that reach it. `wall_constant` turns a
    /// wall's prescribed R T into that of the gas inside.
    #[inline(always)]
    pub fn ghost_state<const D: usize>(
        self,
        gas: Gas,
        wall_constant: f64,
        inside: Primitive<D>,
        normal: [f64; D],
        prescribed: View<Primitive<3>>,
    ) -> Primitive<D> {
        match self.kind {
            _ if self.is_nonreflecting() || self.kind == BoundaryKind::Outlet => inside,
            BoundaryKind::AdiabaticWall | BoundaryKind::IsothermalWall => {
                let wall = self.prescribed::<D>(prescribed);
                let velocity = add_scaled(
                    scale(-1.0, inside.velocity),
                    2.0,
                    along(wall.velocity, normal),
                );
                // Mirroring the logarithm of the temperature keeps it positive.
                let ratio = if self.kind == BoundaryKind::IsothermalWall {
                    inside.rt() / (wall_constant * wall.rt())
                } else {
                    1.0
                };
                Primitive {
                    density: inside.density * ratio * ratio,
                    velocity,
                    pressure: inside.pressure,
                }
            }
            BoundaryKind::Inlet
                if !gas.is_supersonic(self.prescribed(prescribed), scale(-1.0, normal)) =>
            {
                self.prescribed(prescribed).at_pressure(inside.pressure)
            }
            _ => self.exterior(gas, inside, normal, prescribed),
        }
    }

    #[inline(always)]
    pub fn prescribed<const D: usize>(self, states: View<Primitive<3>>) -> Primitive<D> {
        states.get(self.boundary_point as usize).leading()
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

/// The part of a velocity that lies in the plane with this unit normal.
#[inline(always)]
pub fn along<const D: usize>(velocity: [f64; D], normal: [f64; D]) -> [f64; D] {
    add_scaled(velocity, -dot(velocity, normal), normal)
}

/// Takes each Riemann invariant, the entropy and the tangential velocity from where it comes from.
/// Each invariant holds at the entropy of its own side, so that hot or cold gas leaves at the far
/// field's pressure: this is the solution with two rarefactions (Toro 2009).
#[inline(always)]
fn farfield<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    far: Primitive<D>,
    normal: [f64; D],
) -> Primitive<D> {
    let (inside_speed, inside_sound) = (dot(inside.velocity, normal), gas.sound_speed(inside));
    let (far_speed, far_sound) = (dot(far.velocity, normal), gas.sound_speed(far));
    // No invariant leaves against a supersonic inflow.
    if far_speed <= -far_sound || inside_speed <= -inside_sound {
        return far;
    }
    if inside_speed >= inside_sound {
        return if shock::is_driven_in(gas, inside, far, normal) {
            far
        } else {
            inside
        };
    }
    let per_sound = 2.0 * gas.energy_per_pressure;
    // What the far field's speed of sound is multiplied by at the pressure inside.
    let to_inside = libm::pow(
        inside.pressure / far.pressure,
        1.0 / (gas.gamma * per_sound),
    );
    let room = inside_sound + far_sound + (inside_speed - far_speed) / per_sound;
    // The invariants cross only if the two states pull apart into a vacuum.
    let inside_ratio = max(room / (inside_sound + far_sound * to_inside), 0.01);
    let speed = inside_speed + per_sound * inside_sound * (1.0 - inside_ratio);
    let (upwind, upwind_speed, sound_ratio) = if speed > 0.0 {
        (inside, inside_speed, inside_ratio)
    } else {
        (far, far_speed, inside_ratio * to_inside)
    };
    let density_ratio = libm::pow(sound_ratio, per_sound);
    Primitive {
        density: upwind.density * density_ratio,
        velocity: add_scaled(upwind.velocity, speed - upwind_speed, normal),
        pressure: upwind.pressure * density_ratio * sound_ratio * sound_ratio,
    }
}
