//! Writes the [`FaceMeans`] of a batch.

use eider_core::parallel::{Lane, Lanes, PARTS, View, Warp, afresh, rolled};
use eider_layout::basis::coefficient_count;
use eider_layout::face_means::{
    FaceMeans, mean_place, means_per_face, quadratic_terms, share, term_place,
};
use eider_layout::table::Layout;

use super::Product;
use super::stencil::Records;

pub(super) struct Averages<'a, const D: usize> {
    pub warp: Warp,
    pub kept: FaceMeans,
    /// The batch's first.
    pub batch_slot: usize,
    pub layout: Layout,
    pub labels: View<u16>,
    /// Its cells' own.
    pub means: &'a Records,
    pub variances: &'a Lanes<f64>,
}

impl<const D: usize> Averages<'_, D> {
    /// `coefficients` gives a variable's from `PARTS * place` on, one in each part.
    #[inline(always)]
    pub fn write_quadratics(&self, coefficients: impl Fn(usize, usize) -> Lanes<f64>) {
        let (warp, terms) = (self.warp, self.kept.of_cell::<D>(self.batch_slot));
        for place in 0..coefficient_count(D, 2).div_ceil(PARTS) {
            for part in warp.parts() {
                let term = (PARTS * place + part).wrapping_sub(D);
                if term >= quadratic_terms(D) {
                    continue;
                }
                for variable in 0..D + 2 {
                    let line = terms.from(term_place::<D>(variable, term));
                    warp.store_part(line, part, &coefficients(place, variable));
                }
            }
        }
    }

    /// That of a cell with no sides stays zero.
    #[inline(always)]
    pub fn write_shares(&self, has_sides: impl Fn(Lane) -> bool) {
        for lane in self.warp.lanes() {
            if lane.part() == 0 && has_sides(lane) {
                (self.kept.shares).set(self.batch_slot + lane.group(), share(self.variances[lane]));
            }
        }
    }

    /// For a batch with one table, whose means are further tiles of the product that gives the face states.
    /// Each half of a tile is a face, and each part one of its means.
    #[inline(always)]
    pub fn write_tiles(&self, product: &impl Product<D>) {
        let (warp, layout) = (self.warp, self.layout);
        self.write_shares(|_| true);
        for tile in 0..rolled(layout.mean_tiles()) {
            let mut values = product.evaluate(layout.point_tiles() + tile);
            for half in 0..2 {
                let face = afresh(2 * tile + half);
                // Afresh, or each part's constants would be kept in registers.
                for mean in warp.parts().map(afresh) {
                    if face >= layout.sides.into() || mean >= means_per_face(D) {
                        continue;
                    }
                    let means = self.kept.of_face::<D>(self.batch_slot, face);
                    for variable in 0..D + 2 {
                        for lane in warp.lanes_of(mean) {
                            values[variable][half][lane] += self.constant(mean, variable, lane);
                        }
                        let line = means.from(mean_place::<D>(variable, mean));
                        warp.store_part(line, mean, &values[variable][half]);
                    }
                }
            }
        }
    }

    /// What the constant term adds to a face's mean. As it is never a negative zero, nor is the sum.
    #[inline(always)]
    pub fn constant(&self, mean: usize, variable: usize, lane: Lane) -> f64 {
        if mean == 0 {
            self.means[variable][lane] + 0.0
        } else {
            0.0
        }
    }
}
