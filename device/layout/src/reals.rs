//! The numbers of tables, which are stored in either precision and always used in double.
//!
//! In double precision they lie as [`Layout`] counts them. In single precision a table is words of
//! 32 bits, and each stencil's weights are whole multiples of a unit:
//!
//! | words | hold |
//! | --- | --- |
//! | 7 | Each sector's unit, and then the central stencil's. |
//! | 3 for 4 | The central weights, in 24 bits each. Every fourth entry is in the low bytes of the three before. |
//! | 1 for 1 | The means, the weights of smoothness and the points, as `f32`. |
//! | 1 for 2 | The sectors' weights, in 16 bits each. Only troubled cells use them. |

use bytemuck::Pod;
use eider_core::geometry::MAX_FACES;
use eider_core::parallel::{PARTS, View};

use crate::table::Layout;

/// Stencils are numbered by their sectors' faces, with this one last.
pub const CENTRAL_STENCIL: usize = MAX_FACES;
pub const STENCILS: usize = MAX_FACES + 1;
/// The words that hold the weights of `PARTS` central entries in one coefficient.
pub const RUN_WORDS: usize = PARTS - 1;
const CENTRAL_BITS: u32 = 24;
const SECTOR_BITS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Precision {
    Double,
    Single,
}

impl Precision {
    /// The words of four bytes that a place takes.
    #[inline(always)]
    pub const fn words(self) -> usize {
        match self {
            Self::Double => 2,
            Self::Single => 1,
        }
    }

    /// That of a mean, a weight of smoothness or a coordinate.
    #[inline(always)]
    pub const fn place(self, layout: Layout, index: usize) -> usize {
        match self {
            Self::Double => index,
            Self::Single => STENCILS + index - layout.mean(0) / PARTS,
        }
    }

    /// The places that a table takes.
    #[inline(always)]
    pub const fn places(self, layout: Layout) -> usize {
        match self {
            Self::Double => layout.real_count(),
            Self::Single => pair_place(layout, layout.faces as usize, 0, 0),
        }
    }
}

/// That of one of the words for the entries from `PARTS * run` on, in single precision.
#[inline(always)]
pub const fn run_place(layout: Layout, run: usize, word: usize, coefficient: usize) -> usize {
    STENCILS + layout.central(RUN_WORDS * run + word, coefficient)
}

#[inline(always)]
const fn pair_place(layout: Layout, face: usize, pair: usize, coefficient: usize) -> usize {
    let row = face * (layout.sector_width as usize).div_ceil(2) + pair;
    Precision::Single.place(layout, layout.sector(0, 0, 0))
        + row * layout.sector_coefficients()
        + coefficient
}

#[inline(always)]
pub fn unpack_run([a, b, c]: [i32; RUN_WORDS], unit: f64) -> [f64; PARTS] {
    let last = (a << 24 | (b & 0xff) << 16 | (c & 0xff) << 8) >> 8;
    [
        f64::from(a >> 8) * unit,
        f64::from(b >> 8) * unit,
        f64::from(c >> 8) * unit,
        f64::from(last) * unit,
    ]
}

/// The least unit of five bits for a stencil with this largest weight.
#[inline(always)]
pub fn unit_for(stencil: usize, largest: f64) -> f64 {
    // Room to round up. It also gives one unit to mirror images whose weights are round numbers.
    const SPARE: f64 = 1.001;
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 5;
    let bits = if stencil == CENTRAL_STENCIL {
        CENTRAL_BITS
    } else {
        SECTOR_BITS
    };
    let spared = eider_core::math::max(SPARE * largest, 1e-20).to_bits();
    f64::from_bits(((spared >> DROPPED_BITS) + 1) << DROPPED_BITS) / f64::from(1 << (bits - 1))
}

/// The nearest whole number of units.
#[inline(always)]
fn in_units(weight: f64, unit: f64) -> i32 {
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    (weight * eider_core::math::quick_inverse(unit) + ROUNDER).to_bits() as i32
}

/// The type of a precision's places.
pub trait Real: Pod + Default + Into<f64> {
    const PRECISION: Precision;
}

impl Real for f32 {
    const PRECISION: Precision = Precision::Single;
}

impl Real for f64 {
    const PRECISION: Precision = Precision::Double;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reals {
    /// They must be aligned for the precision.
    pub words: View<f32>,
    pub precision: Precision,
}

impl Reals {
    /// For a kernel that is compiled for one precision.
    #[inline(always)]
    pub fn stored_as<R: Real>(self) -> View<R> {
        debug_assert_eq!(R::PRECISION, self.precision);
        self.words.cast()
    }

    /// Everything from a place on.
    #[inline(always)]
    pub fn from(self, first: usize) -> Self {
        Self {
            words: self.words.from(first * self.precision.words()),
            ..self
        }
    }
}

/// One table's numbers, whose places are `stride` apart.
#[derive(Clone, Copy)]
pub struct TableReals {
    pub reals: Reals,
    pub stride: usize,
    pub layout: Layout,
}

impl TableReals {
    #[inline(always)]
    pub fn is_single(self) -> bool {
        self.reals.precision == Precision::Single
    }

    #[inline(always)]
    fn at<R: Real>(self, place: usize) -> f64 {
        self.reals.stored_as::<R>().get(place * self.stride).into()
    }

    #[inline(always)]
    fn put<T: Pod>(self, place: usize, value: T) {
        self.reals.words.cast().set(place * self.stride, value);
    }

    #[inline(always)]
    fn word(self, place: usize) -> i32 {
        self.reals.words.cast().get(place * self.stride)
    }

    /// A mean, a weight of smoothness or a coordinate.
    #[inline(always)]
    pub fn get(self, index: usize) -> f64 {
        if self.is_single() {
            self.at::<f32>(Precision::Single.place(self.layout, index))
        } else {
            self.at::<f64>(index)
        }
    }

    /// Only single precision has units.
    #[inline(always)]
    pub fn unit(self, stencil: usize) -> f64 {
        self.at::<f32>(stencil)
    }

    /// The weights of the entries from `PARTS * run` on.
    #[inline(always)]
    pub fn central_run(self, run: usize, coefficient: usize) -> [f64; PARTS] {
        let (mut words, mut weights) = ([0; RUN_WORDS], [0.0; PARTS]);
        if self.is_single() {
            for word in 0..RUN_WORDS {
                words[word] = self.word(run_place(self.layout, run, word, coefficient));
            }
            return unpack_run(words, self.unit(CENTRAL_STENCIL));
        }
        for part in 0..PARTS {
            weights[part] = self.at::<f64>(self.layout.central(PARTS * run + part, coefficient));
        }
        weights
    }

    #[inline(always)]
    pub fn central(self, entry: usize, coefficient: usize) -> f64 {
        if !self.is_single() {
            return self.at::<f64>(self.layout.central(entry, coefficient));
        }
        let (run, part) = (entry / PARTS, entry % PARTS);
        if part < RUN_WORDS {
            f64::from(self.word(run_place(self.layout, run, part, coefficient)) >> 8)
                * self.unit(CENTRAL_STENCIL)
        } else {
            self.central_run(run, coefficient)[RUN_WORDS]
        }
    }

    #[inline(always)]
    pub fn sector(self, face: usize, member: usize, coefficient: usize) -> f64 {
        if self.is_single() {
            let pair = self.word(pair_place(self.layout, face, member / 2, coefficient));
            f64::from((pair >> (SECTOR_BITS as usize * (member % 2))) as i16) * self.unit(face)
        } else {
            self.at::<f64>(self.layout.sector(face, member, coefficient))
        }
    }

    /// The weight of a member of any stencil.
    #[inline(always)]
    pub fn weight(self, stencil: usize, member: usize, coefficient: usize) -> f64 {
        if stencil == CENTRAL_STENCIL {
            self.central(member, coefficient)
        } else {
            self.sector(stencil, member, coefficient)
        }
    }

    /// This and the other setters round to the nearest numbers that can be stored.
    #[inline(always)]
    pub fn set(self, index: usize, value: f64) {
        if self.is_single() {
            self.put(Precision::Single.place(self.layout, index), value as f32);
        } else {
            self.put(index, value);
        }
    }

    /// It comes before the stencil's weights.
    #[inline(always)]
    pub fn set_unit(self, stencil: usize, unit: f64) {
        self.put(stencil, unit as f32);
    }

    #[inline(always)]
    pub fn set_central_run(self, run: usize, coefficient: usize, weights: [f64; PARTS]) {
        if self.is_single() {
            let whole = |part: usize| in_units(weights[part], self.unit(CENTRAL_STENCIL));
            let (firsts, last) = ([whole(0), whole(1), whole(2)], whole(3));
            for word in 0..RUN_WORDS {
                let low = last >> (8 * (RUN_WORDS - 1 - word)) & 0xff;
                self.put(
                    run_place(self.layout, run, word, coefficient),
                    firsts[word] << 8 | low,
                );
            }
        } else {
            for part in 0..PARTS {
                self.put(
                    self.layout.central(PARTS * run + part, coefficient),
                    weights[part],
                );
            }
        }
    }

    /// For the members from `2 * pair` on, of which the second may be past the end.
    #[inline(always)]
    pub fn set_sector_pair(
        self,
        face: usize,
        pair: usize,
        coefficient: usize,
        [first, second]: [f64; 2],
    ) {
        if self.is_single() {
            let whole = |weight| in_units(weight, self.unit(face));
            let word = whole(second) << SECTOR_BITS | whole(first) & 0xffff;
            self.put(pair_place(self.layout, face, pair, coefficient), word);
        } else {
            self.put(self.layout.sector(face, 2 * pair, coefficient), first);
            if 2 * pair + 1 < self.layout.sector_width.into() {
                self.put(self.layout.sector(face, 2 * pair + 1, coefficient), second);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_precision_keeps_each_weight_to_half_a_unit() {
        let layout = Layout {
            dimension: 2,
            coefficients: 5,
            width: 8,
            faces: 2,
            sector_width: 3,
            points: 2,
            sides: 0,
        };
        let mut words = std::vec![0.0; Precision::Single.places(layout)];
        // SAFETY: the words outlive the view.
        let words = unsafe { View::new(words.as_mut_ptr(), words.len()) };
        let table = TableReals {
            reals: Reals {
                words,
                precision: Precision::Single,
            },
            stride: 1,
            layout,
        };
        for largest in [1e-3, 0.5, 0.9999, 700.0] {
            let weight = |member: usize, coefficient: usize| {
                largest * ((member * 7 + coefficient * 3) % 19) as f64 / 9.0 - largest
            };
            for stencil in 0..STENCILS {
                table.set_unit(stencil, unit_for(stencil, largest));
            }
            for (index, coefficient) in
                (0..2).flat_map(|index| (0..5).map(move |coefficient| (index, coefficient)))
            {
                table.set_central_run(
                    index,
                    coefficient,
                    core::array::from_fn(|part| weight(PARTS * index + part, coefficient)),
                );
                for face in 0..2 {
                    table.set_sector_pair(
                        face,
                        index,
                        coefficient,
                        [0, 1].map(|half| weight(2 * index + half, coefficient)),
                    );
                }
            }
            (layout.mean(0)..layout.sector(0, 0, 0))
                .for_each(|index| table.set(index, index as f64));
            for (stencil, members, error) in
                [(0, 3, 1.7e-5), (1, 3, 1.7e-5), (CENTRAL_STENCIL, 8, 6.5e-8)]
            {
                for (member, coefficient) in (0..members)
                    .flat_map(|member| (0..5).map(move |coefficient| (member, coefficient)))
                {
                    let found = table.weight(stencil, member, coefficient);
                    assert!(
                        (found - weight(member, coefficient)).abs() < error * largest,
                        "{stencil} {member} {coefficient}"
                    );
                }
            }
            assert!(
                (layout.mean(0)..layout.sector(0, 0, 0))
                    .all(|index| table.get(index) == index as f64)
            );
        }
    }
}
