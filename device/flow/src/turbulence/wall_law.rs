//! The law of the wall that the Spalart-Allmaras model itself obeys, from the wall through the log layer.

use eider_core::exponential::ln;
use eider_core::math::{fma, sqrt};
use eider_core::parallel::rolled;

pub(crate) use super::spalart_allmaras::damping;
use super::{KARMAN, squared};

/// Below this y+ u+, the profile is linear to nine digits.
const LINEAR_REYNOLDS: f64 = 1e-8;
/// The u+ up to which heat is conducted by molecules.
const CONDUCTIVE_LAYER: f64 = 11.0;

/// A point of the profile, in wall units.
#[derive(Clone, Copy)]
pub struct WallUnits {
    pub height: f64,
    pub speed: f64,
}

/// The u+ that the next few cells fail to gain, because they span the buffer layer and share its steep
/// eddy viscosity. The first cell makes up for it, after Kalitzin and others (2005).
///
/// It is fitted for each model to flat plates whose layers grow by 15% and by 35%.
#[derive(Clone, Copy)]
pub struct Shortfall {
    pub largest: f64,
    /// The first cell's y+ at which it is that.
    pub height: f64,
}

impl Shortfall {
    pub const NONE: Self = Self {
        largest: 0.0,
        height: 1.0,
    };

    /// Its value, and the height times its slope.
    #[inline(always)]
    fn at(self, height: f64) -> [f64; 2] {
        let ratio = height / self.height;
        let cube = ratio * ratio * ratio;
        let value = 4.0 * self.largest * cube / squared(1.0 + cube);
        [value, 3.0 * value * (1.0 - cube) / (1.0 + cube)]
    }
}

/// In the closed form of Allmaras, Johnson and Spalart (2012).
#[inline(always)]
fn speed_at(height: f64) -> f64 {
    const OFFSET: f64 = 5.033_390_879_050_558;
    /// For each pair of complex roots: their two parts, and the factors of a logarithm and an angle.
    const FIRST: [f64; 4] = [
        8.148_221_580_024_245,
        7.460_087_608_252_794_5,
        2.549_677_353_975_474_7,
        3.599_459_109_332_379,
    ];
    const SECOND: [f64; 4] = [
        -6.928_709_384_902_294_5,
        7.468_145_790_401_841,
        -1.330_165_158_853_522_8,
        3.639_753_186_868_449_4,
    ];
    let mut speed = OFFSET;
    for pair in 0..rolled(2) {
        let [real, imaginary, logarithm, angle] = if pair == 0 { FIRST } else { SECOND };
        let shifted = height + real;
        speed += logarithm * ln(squared(shifted) + squared(imaginary))
            - angle * (core::f64::consts::FRAC_PI_2 - libm::atan(shifted / imaginary));
    }
    speed
}

impl WallUnits {
    /// Where the speed times the height, over the kinematic viscosity, is this.
    #[inline(always)]
    pub fn at(reynolds: f64, shortfall: Shortfall) -> Self {
        let mut point = Self {
            height: sqrt(reynolds),
            speed: sqrt(reynolds),
        };
        if reynolds > LINEAR_REYNOLDS {
            // Newton's method, with a fixed count so that the result is smooth.
            for _ in 0..rolled(7) {
                let [added, change] = shortfall.at(point.height);
                let speed = speed_at(point.height) + added;
                point.height -= fma(point.height, speed, -reynolds)
                    / fma(point.height, point.slope(), speed + change);
            }
            point.speed = reynolds / point.height;
        }
        point
    }

    /// du+/dy+.
    #[inline(always)]
    pub fn slope(self) -> f64 {
        let chi = KARMAN * self.height;
        1.0 / fma(chi, damping(chi), 1.0)
    }

    /// The wall's stress, over that of a linear profile.
    #[inline(always)]
    pub fn stress_ratio(self) -> f64 {
        if self.speed > 0.0 {
            self.height / self.speed
        } else {
            1.0
        }
    }

    /// T+ over u+, which goes from the molecular Prandtl number to the turbulent one.
    #[inline(always)]
    pub fn prandtl(self, molecular: f64, turbulent: f64) -> f64 {
        let conducted = 1.0
            / sqrt(sqrt(
                1.0 + squared(squared(self.speed * (1.0 / CONDUCTIVE_LAYER))),
            ));
        fma(conducted, molecular - turbulent, turbulent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::turbulence::{spalart_allmaras, sst};

    #[test]
    fn the_closed_form_is_the_integral_of_the_slope() {
        let (mut height, mut speed) = (0.0, 0.0);
        while height < 1e5 {
            let step = 1e-3 * (1.0 + height);
            speed += step
                * WallUnits {
                    height: height + 0.5 * step,
                    speed,
                }
                .slope();
            height += step;
            for shortfall in [spalart_allmaras::SHORTFALL, sst::SHORTFALL] {
                let found = WallUnits::at(height * (speed + shortfall.at(height)[0]), shortfall);
                assert!((found.height / height - 1.0).abs() < 1e-6, "{height}");
            }
        }
    }
}
