//! Reads what the smooth pass has kept of the cells on one side of some faces.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{add_products, scale, set_column};
use eider_core::parallel::{GROUPS, VECTOR_WIDTH, View, afresh};
use eider_core::unrolled;
use eider_layout::face_means::{
    Variables, change_of_slopes, mean_place, means_per_face, quadratic_terms, term_place,
};

use super::point::add_out_of_frame;
use crate::Flow;
use crate::gradients::GradientArguments;

/// A number for each of the faces that a thread takes.
pub(super) type Row = [f64; VECTOR_WIDTH];
pub(super) type Indices = [usize; VECTOR_WIDTH];
pub(super) type Gradients<const D: usize> = [[Row; D]; MAX_VARIABLES];
pub(super) const ZEROS: Row = [0.0; VECTOR_WIDTH];

/// Room in which a CPU lines up cells that are not side by side in their batch.
#[repr(align(64))]
pub(super) struct Staging([[MaybeUninit<f64>; term_place::<3>(MAX_VARIABLES, 0)]; 2]);

impl Staging {
    pub const EMPTY: Self = Self([[MaybeUninit::uninit(); _]; 2]);
}

pub(super) struct Side<'a, const D: usize> {
    pub cells: Indices,
    pub shares: Row,
    half_frame: [[Row; D]; D],
    means: View<f64>,
    quadratics: View<f64>,
    /// Those views may be of it.
    staging: PhantomData<&'a Staging>,
}

impl<'a, const D: usize> Side<'a, D> {
    #[inline(always)]
    pub fn new(
        arguments: &GradientArguments,
        faces: Indices,
        side: usize,
        Staging([for_means, for_quadratics]): &'a mut Staging,
    ) -> Self {
        let (flow, mut half_frame) = (&arguments.flow, [[ZEROS; D]; D]);
        let (all, kept) = (&flow.mesh.faces, flow.state.face_means);
        let (mut cells, mut shares) = ([0; VECTOR_WIDTH], ZEROS);
        let (mut means, mut quadratics) = ([kept.means; _], [kept.quadratics; _]);
        for lane in 0..VECTOR_WIDTH {
            let batch_slot = all.batch_slots.get(faces[lane])[side] as usize;
            cells[lane] = all.cells.get(faces[lane])[side] as usize;
            shares[lane] = kept.shares.get(batch_slot);
            let frame = arguments.frame::<D>(cells[lane]);
            for row in 0..D {
                set_column(&mut half_frame[row], lane, scale(0.5, frame[row]));
            }
            [means[lane], quadratics[lane]] = starts::<D>(flow, faces[lane], side);
        }
        Self {
            cells,
            shares,
            half_frame,
            means: line_up::<D>(means, means_per_face(D), for_means),
            quadratics: line_up::<D>(quadratics, quadratic_terms(D), for_quadratics),
            staging: PhantomData,
        }
    }

    /// Adds half of the gradients' means over the faces, and gives those of the values.
    #[inline(always)]
    pub fn add_means(&self, sums: &mut Gradients<D>) -> Variables<VECTOR_WIDTH> {
        let mut values = [ZEROS; MAX_VARIABLES];
        for variable in 0..D + 2 {
            let (mean, mut slopes) = (
                |mean| self.means.get_many(mean_place::<D>(variable, mean)),
                [ZEROS; D],
            );
            values[variable] = mean(0);
            unrolled!(D, |axis| slopes[axis] = mean(1 + axis));
            add_out_of_frame(&mut sums[variable], &slopes, &self.half_frame);
        }
        values
    }

    /// Asks a GPU's cache for an eighth of a batch's quadratic terms, as its other cells ask for the rest.
    #[inline(always)]
    pub fn prefetch_quadratics(&self) {
        const LINE: usize = 128 / size_of::<f64>();
        let group = self.quadratics.start().addr() / size_of::<f64>() % GROUPS;
        let last = term_place::<D>(D + 2, 0) - GROUPS;
        for turn in 0..last.div_ceil(GROUPS * LINE) {
            (self.quadratics).prefetch_anywhere(((turn * GROUPS + group) * LINE).min(last));
        }
    }

    /// Adds half of the gradients' changes over an offset.
    #[inline(always)]
    pub fn add_changes(&self, offset: &[Row; D], sums: &mut Gradients<D>) {
        let (half, mut in_frame) = (&self.half_frame, [ZEROS; D]);
        unrolled!(D, |row| unrolled!(D, |column| if column <= row {
            in_frame[row] =
                add_products(in_frame[row], half[row][column], scale(2.0, offset[column]));
        }));
        // Afresh, or a GPU would keep the terms in registers from one offset to the next.
        let quadratics = self.quadratics.from(afresh(0));
        for variable in 0..D + 2 {
            let mut terms = [ZEROS; _];
            unrolled!(quadratic_terms(D), |term| terms[term] =
                quadratics.get_many(term_place::<D>(variable, term)));
            add_out_of_frame(
                &mut sums[variable],
                &change_of_slopes(&terms, &in_frame),
                half,
            );
        }
    }
}

/// Those of a side's means and of its quadratic terms.
#[inline(always)]
fn starts<const D: usize>(flow: &Flow, face: usize, side: usize) -> [View<f64>; 2] {
    let (faces, kept) = (&flow.mesh.faces, flow.state.face_means);
    let (batch_slot, rank) = (
        faces.batch_slots.get(face)[side] as usize,
        usize::from(faces.spreads.ranks.get(face)[side]),
    );
    [
        kept.of_face::<D>(batch_slot, rank),
        kept.of_cell::<D>(batch_slot),
    ]
}

/// Some rows that start at a place of its own for each lane, as one view with the lanes side by side.
#[inline(always)]
fn line_up<const D: usize>(
    starts: [View<f64>; VECTOR_WIDTH],
    rows: usize,
    staging: &mut [MaybeUninit<f64>],
) -> View<f64> {
    let mut are_consecutive = true;
    for lane in 1..VECTOR_WIDTH {
        are_consecutive &= starts[lane].start() == starts[0].start().wrapping_add(lane);
    }
    if are_consecutive {
        return starts[0];
    }
    // SAFETY: a side borrows the staging, and every place that a side reads is written here.
    let lined = unsafe { View::new(staging.as_mut_ptr().cast(), staging.len()) };
    for lane in 0..VECTOR_WIDTH {
        for number in 0..rows * (D + 2) {
            lined.set(number * GROUPS + lane, starts[lane].get(number * GROUPS));
        }
    }
    lined
}

/// Asks a CPU's cache for what a later face will read.
#[inline(always)]
pub(super) fn prefetch<const D: usize>(flow: &Flow, face: usize) {
    for side in 0..2 {
        let [means, quadratics] = starts::<D>(flow, face, side);
        for variable in 0..D + 2 {
            for mean in 0..means_per_face(D) {
                means.prefetch_anywhere(mean_place::<D>(variable, mean));
            }
            for term in 0..quadratic_terms(D) {
                quadratics.prefetch_anywhere(term_place::<D>(variable, term));
            }
        }
    }
}
