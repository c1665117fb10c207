//! The colours that stand for values.

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Red, which the colour map lacks.
const NOT_A_NUMBER: Colour = [255, 0, 0];

/// Viridis, in which equal steps look equal. Fractions beyond 0 and 1 take the colours of the ends.
pub fn colour(fraction: f64) -> Colour {
    if fraction.is_nan() {
        return NOT_A_NUMBER;
    }
    colorous::VIRIDIS
        .eval_continuous(fraction.clamp(0.0, 1.0))
        .into_array()
}
