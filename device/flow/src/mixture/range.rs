//! Notes the temperatures at which a species was beyond its fits.

use eider_core::parallel::View;
use eider_layout::mixture::{MixtureState, row};

/// A species with a smaller mass fraction has no say in the gas's properties.
pub const LEAST_FRACTION: f64 = 1e-4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FitRanges {
    /// Where every species' fits hold.
    pub common: [f64; 2],
    pub by_species: View<[f64; 2]>,
    /// For each species, the [`Self::marks`] of the coldest and the hottest gas beyond its fits.
    pub extremes: View<u64>,
}

impl FitRanges {
    /// The mark of a side that has not been passed.
    pub const UNMARKED: u64 = u64::MAX;

    /// Words that are the smaller the colder, and the hotter, a temperature is.
    #[inline(always)]
    pub fn marks(temperature: f64) -> [u64; 2] {
        [temperature.to_bits(), !temperature.to_bits()]
    }

    /// The inverse of [`Self::marks`].
    pub fn temperatures([cold, hot]: [u64; 2]) -> [Option<f64>; 2] {
        [(cold, cold), (hot, !hot)]
            .map(|(mark, bits)| (mark != Self::UNMARKED).then_some(f64::from_bits(bits)))
    }

    #[inline(always)]
    pub(super) fn note(&self, mixture_state: MixtureState) {
        let temperature = mixture_state.get(row::TEMPERATURE);
        if temperature >= self.common[0] && temperature <= self.common[1] {
            return;
        }
        let [cold, hot] = Self::marks(temperature);
        for species in 0..self.by_species.len() {
            let [lowest, highest] = self.by_species.get(species);
            let counts = mixture_state.fraction(species) >= LEAST_FRACTION;
            if counts && temperature < lowest {
                self.extremes.atomic_min(2 * species, cold);
            } else if counts && temperature > highest {
                self.extremes.atomic_min(2 * species + 1, hot);
            }
        }
    }
}
