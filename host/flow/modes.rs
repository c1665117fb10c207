//! Draws the Fourier modes of random turbulence. Every rank draws the same ones.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use eider_core::math::{Vector, add_scaled, cross, length, normalised, scale};
use eider_flow::eddies::Mode;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::mesh::Periods;

/// Among so many directions, a wave takes that whose wavenumber the mesh's periods change least.
const TRIES: u64 = 8;

pub struct Draw<'a> {
    pub dimension: usize,
    pub periods: &'a Periods,
    pub seed: u64,
    pub count: usize,
    /// Of wavenumbers, in rad/m.
    pub range: [f64; 2],
}

impl Draw<'_> {
    /// From 0 to 1. It is a hash of what it is for, so it needs no state.
    fn uniform(&self, mode: usize, purpose: u64) -> f64 {
        let words = [mode as u64, purpose].map(u64::to_le_bytes);
        (xxh3_64_with_seed(words.as_flattened(), self.seed) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn direction(&self, mode: usize, attempt: u64) -> Vector {
        let (sine, cosine) = libm::sincos(TAU * self.uniform(mode, 2 + 2 * attempt));
        let z = match self.dimension {
            3 => 2.0 * self.uniform(mode, 3 + 2 * attempt) - 1.0,
            _ => 0.0,
        };
        let radius = (1.0 - z * z).sqrt();
        [radius * cosine, radius * sine, z]
    }

    /// Each has the kinetic energy of its band of wavenumbers, given the spectrum's value there.
    pub fn modes(&self, spectrum: impl Fn(f64) -> f64) -> Vec<Mode> {
        // Even steps in the root of k serve both the large eddies and the many small ones.
        let [lowest, highest] = self.range.map(f64::sqrt);
        let edge = |place: f64| (lowest + (highest - lowest) * place / self.count as f64).powi(2);
        let mut waves = BTreeMap::new();
        for mode in (0..self.count).filter(|_| highest > lowest) {
            let [from, wavenumber, to] = [0.0, 0.5, 1.0].map(|share| edge(mode as f64 + share));
            let fit = |attempt| {
                (self.periods).fitted(scale(wavenumber / TAU, self.direction(mode, attempt)))
            };
            let miss = |turns: Vector| (TAU * length(turns) - wavenumber).abs();
            let tries = (0..if self.periods.count() == self.dimension {
                TRIES
            } else {
                1
            })
                .map(fit);
            let (turns, counts) = tries
                .min_by(|one, other| miss(one.0).total_cmp(&miss(other.0)))
                .expect("there is a try");
            // Waves that a periodic box makes the same would interfere, and so have a random energy.
            let key = match self.periods.count() == self.dimension {
                true => (counts.max(counts.map(|count| -count)), 0),
                false => (counts, mode),
            };
            if length(turns) > 1e-6 * wavenumber {
                waves.entry(key).or_insert((mode, turns, 0.0)).2 +=
                    spectrum(wavenumber) * (to - from);
            }
        }
        let waves = waves.into_values().filter(|&(.., energy)| energy > 0.0);
        waves
            .map(|(mode, turns, energy)| self.mode(mode, turns, energy))
            .collect()
    }

    fn mode(&self, mode: usize, wavevector: Vector, energy: f64) -> Mode {
        let (along, _) = normalised(wavevector);
        let is_upright = along[2].abs() > 0.9;
        let (first, _) = normalised(cross(
            along,
            if is_upright {
                [1.0, 0.0, 0.0]
            } else {
                [0.0, 0.0, 1.0]
            },
        ));
        let (sine, cosine) = match self.dimension {
            3 => libm::sincos(TAU * self.uniform(mode, 1)),
            _ => (0.0, 1.0),
        };
        let across = add_scaled(scale(cosine, first), sine, cross(along, first));
        Mode {
            wavevector,
            phase: self.uniform(mode, 0),
            amplitude: scale(2.0 * energy.sqrt(), across),
        }
    }
}

/// A power of k between a table's rows, unless one of the two is zero. Beyond them it is zero.
pub fn tabulated(rows: &[[f64; 2]], wavenumber: f64) -> f64 {
    let above = rows.partition_point(|row| row[0] <= wavenumber);
    match rows.get(above.wrapping_sub(1)..=above) {
        Some(&[[from, first], [to, last]]) if first > 0.0 && last > 0.0 => {
            first
                * libm::pow(
                    last / first,
                    libm::log(wavenumber / from) / libm::log(to / from),
                )
        }
        Some(&[[from, first], [to, last]]) => {
            first + (last - first) * (wavenumber - from) / (to - from)
        }
        _ => 0.0,
    }
}
