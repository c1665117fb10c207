//! Boundary conditions, each of which gives the state outside a face.

use crate::gas::{Gas, Primitive};
use crate::math::{add_scaled, dot, max, reflect, scale};
use crate::parallel::View;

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
    /// Only the pressure of its prescribed state counts.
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
        matches!(self, Self::State | Self::Farfield | Self::Inlet)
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

/// A condition at one place: a face, whose points have consecutive sites, or a mirror image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Boundary {
    pub kind: BoundaryKind,
    /// Where its prescribed state is kept, if it has one.
    pub site: u32,
    /// Sigma over the length of a non-reflecting inlet or outlet, and otherwise negative.
    pub relaxation: f64,
}

impl Boundary {
    #[inline(always)]
    pub fn is_nonreflecting(self) -> bool {
        self.relaxation >= 0.0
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
                    given.at_pressure(inside.pressure)
                }
            }
            BoundaryKind::Outlet if !gas.is_supersonic(inside, normal) => Primitive {
                pressure: self.prescribed::<D>(prescribed).pressure,
                ..inside
            },
            BoundaryKind::Transmissive | BoundaryKind::Outlet => inside,
        }
    }

    /// The state of a cell's mirror image, for the stencils that reach it. `wall_constant` turns a
    /// wall's prescribed warmth into that of the gas inside.
    #[inline(always)]
    pub fn image<const D: usize>(
        self,
        gas: Gas,
        wall_constant: f64,
        inside: Primitive<D>,
        normal: [f64; D],
        prescribed: View<Primitive<3>>,
    ) -> Primitive<D> {
        match self.kind {
            _ if self.is_nonreflecting() => inside,
            BoundaryKind::AdiabaticWall | BoundaryKind::IsothermalWall => {
                let wall = self.prescribed::<D>(prescribed);
                let velocity = add_scaled(
                    scale(-1.0, inside.velocity),
                    2.0,
                    along(wall.velocity, normal),
                );
                // Mirroring the logarithm of the temperature keeps it positive.
                let ratio = if self.kind == BoundaryKind::IsothermalWall {
                    inside.warmth() / (wall_constant * wall.warmth())
                } else {
                    1.0
                };
                Primitive {
                    density: inside.density * ratio * ratio,
                    velocity,
                    pressure: inside.pressure,
                }
            }
            _ => self.exterior(gas, inside, normal, prescribed),
        }
    }

    #[inline(always)]
    pub fn prescribed<const D: usize>(self, states: View<Primitive<3>>) -> Primitive<D> {
        states.get(self.site as usize).leading()
    }

    /// The condition at a later point of the same face.
    #[inline(always)]
    pub fn at_point(self, point: usize) -> Self {
        Self {
            site: self.site + point as u32,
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
#[inline(always)]
fn farfield<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    far: Primitive<D>,
    normal: [f64; D],
) -> Primitive<D> {
    let (inside_speed, inside_sound) = (dot(inside.velocity, normal), gas.sound_speed(inside));
    let (far_speed, far_sound) = (dot(far.velocity, normal), gas.sound_speed(far));
    if far_speed <= -far_sound {
        return far;
    }
    if inside_speed >= inside_sound {
        return inside;
    }
    let per_sound = 2.0 * gas.energy_per_pressure;
    let outgoing = inside_speed + per_sound * inside_sound;
    let incoming = far_speed - per_sound * far_sound;
    let speed = 0.5 * (outgoing + incoming);
    let (upwind, upwind_speed, upwind_sound) = if speed > 0.0 {
        (inside, inside_speed, inside_sound)
    } else {
        (far, far_speed, far_sound)
    };
    // The invariants cross only if the two states pull apart into a vacuum.
    let sound_ratio = max(
        0.5 * (outgoing - incoming) / (per_sound * upwind_sound),
        0.01,
    );
    let density_ratio = libm::pow(sound_ratio, per_sound);
    Primitive {
        density: upwind.density * density_ratio,
        velocity: add_scaled(upwind.velocity, speed - upwind_speed, normal),
        pressure: upwind.pressure * density_ratio * sound_ratio * sound_ratio,
    }
}
