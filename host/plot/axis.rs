//! Intervals, and the axes that show them with ticks at round numbers.

use std::fmt::{self, Display};

use crate::mesh::number;

/// Values that differ by less than this share of their size differ by round-off, and look alike.
const RESOLUTION: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lower: f64,
    pub upper: f64,
}

impl Interval {
    pub const EMPTY: Self = Self {
        lower: f64::INFINITY,
        upper: f64::NEG_INFINITY,
    };

    /// The smallest that holds every finite one of `values`.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self::EMPTY, Self::including)
    }

    pub fn including(self, value: f64) -> Self {
        if !value.is_finite() {
            return self;
        }
        Self {
            lower: self.lower.min(value),
            upper: self.upper.max(value),
        }
    }

    pub fn length(self) -> f64 {
        self.upper - self.lower
    }

    pub fn contains(self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }

    /// Whether they share more than an end.
    pub fn overlaps(self, other: Self) -> bool {
        self.lower < other.upper && other.lower < self.upper
    }

    /// Whether an axis can tell its ends apart.
    pub fn is_drawable(self) -> bool {
        self.length().is_normal() && self.length() > RESOLUTION * self.magnitude()
    }

    /// Itself if it is drawable, or else an interval with the one value in its middle.
    pub fn drawable(self) -> Self {
        if self.is_drawable() {
            self
        } else if (0.1 * self.magnitude()).is_normal() {
            self.widened(0.1 * self.magnitude())
        } else {
            Self::around([-1.0, 1.0])
        }
    }

    pub fn widened(self, margin: f64) -> Self {
        Self {
            lower: self.lower - margin,
            upper: self.upper + margin,
        }
    }

    /// 0 at the lower end and 1 at the upper.
    pub fn fraction(self, value: f64) -> f64 {
        (value - self.lower) / self.length()
    }

    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self {
            lower: function(self.lower),
            upper: function(self.upper),
        }
    }

    fn magnitude(self) -> f64 {
        self.lower.abs().max(self.upper.abs())
    }
}

impl Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "from {} to {}",
            number(self.lower),
            number(self.upper)
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Linear,
    Logarithmic,
}

#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub label: &'a str,
    pub interval: Interval,
    pub scale: Scale,
}

pub struct Tick {
    /// How far along the axis it is, from 0 to 1.
    pub fraction: f64,
    pub text: String,
}

impl<'a> Axis<'a> {
    pub fn linear(label: &'a str, interval: Interval) -> Self {
        Self {
            label,
            interval,
            scale: Scale::Linear,
        }
    }

    /// Not finite for a value that the scale cannot show.
    pub fn fraction(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Linear => self.interval.fraction(value),
            Scale::Logarithmic => self.interval.map(f64::log10).fraction(value.log10()),
        }
    }

    /// Ticks that cut the axis into at most `parts`.
    pub fn ticks(&self, parts: u32) -> Vec<Tick> {
        let tick = |value, text| Tick {
            fraction: self.fraction(value),
            text,
        };
        let decades = self.interval.map(f64::log10);
        if self.scale == Scale::Logarithmic && decades.length() >= 2.0 {
            let step = (decades.length() / f64::from(parts)).ceil();
            let decade = |power| tick(10_f64.powf(power), format!("1e{power}"));
            return multiples(decades, step, parts).map(decade).collect();
        }
        let (step, last_place) = round_step(self.interval.length() / f64::from(parts));
        let labelled = |value| tick(value, label(value, self.interval.magnitude(), last_place));
        multiples(self.interval, step, parts)
            .map(labelled)
            .collect()
    }
}

/// The first of 1, 2 and 5 times a power of ten that reaches `least`, and that power.
fn round_step(least: f64) -> (f64, f64) {
    let power = least.log10().floor();
    let steps = [1.0, 2.0, 5.0].map(|digit| (digit * 10_f64.powf(power), power));
    let fitting = steps.into_iter().find(|&(step, _)| step >= least);
    fitting.unwrap_or((10_f64.powf(power + 1.0), power + 1.0))
}

fn multiples(interval: Interval, step: f64, parts: u32) -> impl Iterator<Item = f64> {
    // A tick at an end must not be lost to round-off.
    let interval = interval.widened(1e-6 * step);
    let first = (interval.lower / step).ceil();
    (0..=parts)
        .map(move |count| (first + f64::from(count)) * step)
        .filter(move |&value| interval.contains(value))
}

/// `value` down to the digit worth `10^last_place`, in the form that suits an axis of this magnitude.
fn label(value: f64, magnitude: f64, last_place: f64) -> String {
    if (1e-3..1e6).contains(&magnitude) {
        format!("{value:.*}", (-last_place) as usize)
    } else if value == 0.0 {
        "0".to_owned()
    } else {
        // The margin keeps a power of ten in its own decade.
        let first_place = (value.abs().log10() + 1e-14).floor();
        format!("{value:.*e}", (first_place - last_place) as usize)
    }
}
