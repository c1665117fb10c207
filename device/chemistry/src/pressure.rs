//! Rate constants that depend on the pressure.

use core::f64::consts::LOG10_E;

use eider_core::number::Number;
use eider_core::parallel::View;
use eider_core::thermo::GAS_CONSTANT;

use crate::TINY;
use crate::rates::{Arrhenius, RateConstant, Temperature};

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Broadening {
    Lindemann,
    /// Gilbert, Luther and Troe (1983).
    Troe,
    /// Stewart, Larson and Golden (1989).
    Sri,
}

/// What turns a reaction's low-pressure rate into that at any pressure.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Falloff {
    /// The low-pressure rate over the high-pressure one.
    pub ratio: Arrhenius,
    /// Troe's centre and SRI's base are both w0 exp(-c0 T) + w1 exp(-c1 T) + w2 exp(-c2/T).
    pub weights: [f64; 3],
    pub decays: [f64; 3],
    /// SRI's ln D and E.
    pub scaling: [f64; 2],
    pub broadening: Broadening,
    pub is_chemically_activated: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PressureLevel {
    pub log_pressure: f64,
    /// 1 over the rise in ln p to the next level, or zero at the last.
    pub inverse_gap: f64,
    /// The start and end of the terms that sum to its rate.
    pub terms: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Chebyshev {
    /// The slopes and offsets that map 1/T and ln p on to [-1, 1].
    pub temperature_map: [f64; 2],
    pub pressure_map: [f64; 2],
    /// The coefficients of ln k, by degree in temperature and then in pressure.
    pub first: u32,
    pub degrees: [u32; 2],
}

impl Falloff {
    /// `low` is the low-pressure rate as if the reaction were three-body.
    #[inline(always)]
    pub(super) fn apply<N: Number>(
        &self,
        low: &RateConstant<N>,
        collider: N,
        temperature: &Temperature<N>,
    ) -> RateConstant<N> {
        let ratio = self.ratio.at(temperature);
        let reduced = (ratio * collider).max(0.0);
        let unsaturated = (reduced + 1.0).inverse();
        // The derivatives of ln(F / (1 + Pr)), by ln Pr and by ln T.
        let (mut share, mut by_reduced, mut by_temperature) =
            (unsaturated, -reduced * unsaturated, N::from(0.0));
        if self.broadening != Broadening::Lindemann {
            let [log, log_by_reduced, log_by_temperature] =
                self.log_broadening(reduced, temperature);
            (share, by_reduced, by_temperature) = (
                share * log.exp(),
                by_reduced + log_by_reduced,
                log_by_temperature,
            );
        }
        let exponent = by_reduced.fma(
            self.ratio.exponent_at(temperature),
            low.exponent + by_temperature,
        );
        let plain = low.by_collider * share;
        if self.is_chemically_activated {
            let by_collider =
                plain * reduced.if_above(TINY, by_reduced * collider.inverse(), -ratio);
            RateConstant {
                value: plain,
                exponent,
                by_collider,
            }
        } else {
            RateConstant {
                value: plain * collider,
                exponent,
                by_collider: plain.fma(by_reduced, plain),
            }
        }
    }

    /// ln F, and its derivatives by ln Pr and by ln T.
    #[inline(always)]
    fn log_broadening<N: Number>(&self, reduced: N, temperature: &Temperature<N>) -> [N; 3] {
        let (mut centre, mut centre_slope) = (N::from(0.0), N::from(0.0));
        for index in 0..3 {
            if self.weights[index] != 0.0 {
                let power = if index < 2 {
                    temperature.value
                } else {
                    temperature.inverse
                } * -self.decays[index];
                let term = power.exp() * self.weights[index];
                centre = centre + term;
                centre_slope = term.fma(if index < 2 { power } else { -power }, centre_slope);
            }
        }
        let log_centre = centre.max(TINY).ln();
        let centre_exponent = centre.if_above(TINY, centre_slope * centre.inverse(), 0.0);
        let decades = reduced.max(TINY).ln() * LOG10_E;

        // ln F = ln(centre) / (1 + distance^2).
        let (mut distance, mut by_decades, mut by_centre) = (decades, N::from(1.0), N::from(0.0));
        if self.broadening == Broadening::Troe {
            let shifted = decades + log_centre.fma(-0.67 * LOG10_E, -0.4);
            let width = log_centre.fma(-1.27 * LOG10_E, 0.75);
            let inverse = shifted.fma(-0.14, width).inverse();
            distance = shifted * inverse;
            by_decades = width * inverse * inverse;
            by_centre = shifted.fma(1.27, width * -0.67) * inverse * inverse;
        }
        let weight = distance.fma(distance, 1.0).inverse();
        let by_distance = log_centre * distance * weight * weight * (-2.0 * LOG10_E);
        let [log_factor, exponent] = self.scaling;
        [
            log_centre.fma(weight, temperature.log.fma(exponent, log_factor)),
            reduced.if_above(TINY, by_distance * by_decades, 0.0),
            by_distance
                .fma(by_centre, weight)
                .fma(centre_exponent, exponent),
        ]
    }
}

#[inline(always)]
fn log_pressure<N: Number>(concentration: N, temperature: &Temperature<N>) -> N {
    (concentration * temperature.value * GAS_CONSTANT)
        .max(TINY)
        .ln()
}

/// From ln k and its derivatives by ln T and ln p, at this total concentration.
#[inline(always)]
fn from_logarithms<N: Number>(
    [log, by_temperature, by_pressure]: [N; 3],
    concentration: N,
) -> RateConstant<N> {
    let value = log.exp();
    RateConstant {
        value,
        exponent: by_temperature + by_pressure,
        by_collider: value * by_pressure * concentration.inverse(),
    }
}

/// Interpolates ln k in ln p, and holds the values at the ends beyond them.
#[inline(always)]
pub(super) fn plog<N: Number>(
    levels: View<PressureLevel>,
    terms: View<Arrhenius>,
    concentration: N,
    temperature: &Temperature<N>,
) -> RateConstant<N> {
    let pressure = log_pressure(concentration, temperature);
    let mut sums = [N::from(0.0); 3];
    // How far the pressure has come from the level before to this one, and that share's slope.
    let (mut reached, mut reached_slope) = (N::from(1.0), N::from(0.0));
    for index in 0..levels.len() {
        let level = levels.get(index);
        let share = (pressure - level.log_pressure) * level.inverse_gap;
        let passed = share.max(0.0).min(1.0);
        let passed_slope = share.if_above(1.0, 0.0, share.if_above(0.0, level.inverse_gap, 0.0));
        let (weight, slope) = (reached - passed, reached_slope - passed_slope);
        (reached, reached_slope) = (passed, passed_slope);
        let need = weight + slope.abs();
        if !need.may_be_above(0.0) {
            continue;
        }
        let (mut rate, mut rate_slope) = (N::from(0.0), N::from(0.0));
        for term in level.terms[0]..level.terms[1] {
            let term = terms.get(term as usize);
            let value = term.at(temperature);
            (rate, rate_slope) = (
                rate + value,
                value.fma(term.exponent_at(temperature), rate_slope),
            );
        }
        let (log, exponent) = (
            rate.max(TINY).ln(),
            rate.if_above(TINY, rate_slope * rate.inverse(), 0.0),
        );
        let added = [
            weight.fma(log, sums[0]),
            weight.fma(exponent, sums[1]),
            slope.fma(log, sums[2]),
        ];
        for sum in 0..3 {
            sums[sum] = need.if_above(0.0, added[sum], sums[sum]);
        }
    }
    from_logarithms(sums, concentration)
}

/// Chebyshev polynomials of one argument, degree by degree.
struct Recurrence<N> {
    argument: N,
    /// This degree's and the next one's.
    values: [N; 2],
    slopes: [N; 2],
}

impl<N: Number> Recurrence<N> {
    #[inline(always)]
    fn new(argument: N) -> Self {
        Self {
            argument,
            values: [N::from(1.0), argument],
            slopes: [N::from(0.0), N::from(1.0)],
        }
    }

    /// A polynomial and its derivative.
    #[inline(always)]
    fn advance(&mut self) -> [N; 2] {
        let ([value, next], [slope, next_slope]) = (self.values, self.slopes);
        self.values = [next, (self.argument * 2.0).fma(next, -value)];
        self.slopes = [
            next_slope,
            self.argument.fma(next_slope, next).fma(2.0, -slope),
        ];
        [value, slope]
    }
}

impl Chebyshev {
    #[inline(always)]
    pub(super) fn at<N: Number>(
        &self,
        terms: View<f64>,
        concentration: N,
        temperature: &Temperature<N>,
    ) -> RateConstant<N> {
        let pressure = log_pressure(concentration, temperature)
            .fma(self.pressure_map[0], self.pressure_map[1]);
        let mut rows = Recurrence::new(
            temperature
                .inverse
                .fma(self.temperature_map[0], self.temperature_map[1]),
        );
        let (mut sums, mut index) = ([N::from(0.0); 3], self.first as usize);
        for _ in 0..self.degrees[0] {
            let (mut columns, mut row, mut row_slope) =
                (Recurrence::new(pressure), N::from(0.0), N::from(0.0));
            for _ in 0..self.degrees[1] {
                let ([value, slope], term) = (columns.advance(), terms.get(index));
                (row, row_slope, index) =
                    (value.fma(term, row), slope.fma(term, row_slope), index + 1);
            }
            let [value, slope] = rows.advance();
            sums = [
                value.fma(row, sums[0]),
                slope.fma(row, sums[1]),
                value.fma(row_slope, sums[2]),
            ];
        }
        let by_temperature = sums[1] * temperature.inverse * -self.temperature_map[0];
        from_logarithms(
            [sums[0], by_temperature, sums[2] * self.pressure_map[0]],
            concentration,
        )
    }
}
