//! Inlets and outlets that let sound out (Poinsot and Lele 1992).
//!
//! Each point remembers a pressure and a normal velocity. They follow the outgoing wave freely,
//! while the incoming wave, p - rho a u, relaxes towards the prescribed value.

use super::transport::ViscousState;
use crate::gas::{Gas, Primitive};
use crate::math::{add_scaled, dot, fma, max, min};

/// Pressure and outward speed at a point of the boundary.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Acoustic {
    pub pressure: f64,
    pub speed: f64,
}

/// The gas just inside a point of the boundary.
pub struct Inside<const D: usize> {
    state: Primitive<D>,
    normal: [f64; D],
    sound_speed: f64,
    impedance: f64,
    pub acoustic: Acoustic,
}

impl<const D: usize> Inside<D> {
    #[inline(always)]
    pub fn new(gas: Gas, state: Primitive<D>, normal: [f64; D]) -> Self {
        let sound_speed = gas.sound_speed(state);
        let acoustic = Acoustic {
            pressure: state.pressure,
            speed: dot(state.velocity, normal),
        };
        Self {
            state,
            normal,
            sound_speed,
            impedance: state.density * sound_speed,
            acoustic,
        }
    }

    /// The outgoing wave from inside, with the incoming wave that was remembered.
    #[inline(always)]
    pub fn meet(&self, remembered: Acoustic) -> Acoustic {
        let own = self.acoustic;
        if own.speed >= self.sound_speed {
            return own;
        }
        self.add_incoming(
            own,
            fma(
                self.impedance,
                own.speed - remembered.speed,
                remembered.pressure - own.pressure,
            ),
        )
    }

    #[inline(always)]
    pub fn add_incoming(&self, acoustic: Acoustic, wave: f64) -> Acoustic {
        // A wave this strong is beyond linear acoustics, and must not leave a negative pressure.
        let change = max(0.5 * wave, -0.9 * acoustic.pressure);
        Acoustic {
            pressure: acoustic.pressure + change,
            speed: acoustic.speed - change / self.impedance,
        }
    }

    /// `state` at the pressure and normal velocity of `acoustic`, and at its own temperature.
    #[inline(always)]
    pub fn carrying(&self, state: Primitive<D>, acoustic: Acoustic) -> Primitive<D> {
        let velocity = add_scaled(
            state.velocity,
            acoustic.speed - dot(state.velocity, self.normal),
            self.normal,
        );
        Primitive {
            velocity,
            ..state.at_pressure(acoustic.pressure)
        }
    }

    /// K of Rudy and Strikwerda (1980), but never so fast that one step overshoots.
    #[inline(always)]
    fn relaxation(&self, sigma_per_length: f64, dt: f64) -> f64 {
        let mach = self.acoustic.speed / self.sound_speed;
        min(
            sigma_per_length * self.sound_speed * max(1.0 - mach * mach, 0.0) * dt,
            1.0,
        )
    }

    /// The incoming wave that an inlet adds in one step.
    #[inline(always)]
    pub fn inlet_wave(
        &self,
        now: Acoustic,
        target: Primitive<D>,
        sigma_per_length: f64,
        dt: f64,
    ) -> f64 {
        self.relaxation(sigma_per_length, dt)
            * self.impedance
            * (now.speed - dot(target.velocity, self.normal))
    }

    /// The incoming wave that an outlet adds in one step. Its transverse terms are damped by the
    /// Mach number (Yoo and others 2005), which lets a vortex out, and are dropped in backflow.
    #[inline(always)]
    pub fn outlet_wave(
        &self,
        now: Acoustic,
        target: f64,
        cell: &ViscousState<D>,
        sigma_per_length: f64,
        dt: f64,
    ) -> f64 {
        let mut speed_gradient = [0.0; D];
        for axis in 0..D {
            speed_gradient = add_scaled(
                speed_gradient,
                self.normal[axis],
                cell.velocity_gradient[axis],
            );
        }
        let spreading = cell.divergence() - dot(speed_gradient, self.normal);
        let sliding = dot(
            add_scaled(self.state.velocity, -self.acoustic.speed, self.normal),
            speed_gradient,
        );
        let mach = min(max(self.acoustic.speed / self.sound_speed, 0.0), 1.0);
        let transverse = mach * self.impedance * fma(self.sound_speed, spreading, -sliding);
        self.relaxation(sigma_per_length, dt) * (target - now.pressure) - transverse * dt
    }
}
