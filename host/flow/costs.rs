//! The least that each main kernel must move and compute, for the roofline.
//!
//! Bytes count each array once, as if caches were perfect. Flops count a multiply-add as two.

use eider_flow::viscous::ViscousStates;
use eider_layout::arrays::{Pair, States};
use eider_layout::basis::coefficient_count;
use eider_layout::face_means::{means_per_face, quadratic_terms};
use eider_layout::mesh::Spreads;
use eider_layout::table::GRADIENT_ORDER;

use super::faces::FaceCounts;
use crate::case::Case;
use crate::mesh::Mesh;
use crate::tables::MeanSizes;

const NUMBER: f64 = size_of::<f64>() as f64;
const INDEX: f64 = size_of::<u32>() as f64;
/// By dimension, for HLLC with the low-Mach correction at one point, and for diffusion at one face.
const RIEMANN_FLOPS: [f64; 3] = [230.0, 270.0, 310.0];
const VISCOUS_FLOPS: [f64; 3] = [45.0, 100.0, 170.0];
/// The same at fourth order.
const FOURTH_ORDER_FLOPS: [f64; 3] = [190.0, 560.0, 2100.0];

/// Bytes and flops for each item of a launch.
#[derive(Clone, Copy)]
pub struct Costs {
    pub gradients: [f64; 2],
    pub muscl: [f64; 2],
    pub smooth: [f64; 2],
    pub viscous: [f64; 2],
    pub flux: [f64; 2],
    pub update: [f64; 2],
    pub time_step: [f64; 2],
}

impl Costs {
    /// The sizes are those of the gradients' tables, and of the reconstruction's.
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        counts: FaceCounts,
        [slopes, fit]: [MeanSizes; 2],
    ) -> Self {
        let dimension = mesh.dimension;
        let (axes, variables, is_viscous) = (
            dimension as f64,
            dimension as f64 + 2.0,
            f64::from(case.is_viscous()),
        );
        let state = (States::pairs_per_slot(dimension) * size_of::<Pair>()) as f64;
        let diffusion =
            is_viscous * (ViscousStates::pairs_per_cell(dimension) * size_of::<Pair>()) as f64;
        let (sides, faces) = (
            mesh.cell_faces.longest() as f64,
            counts.all as f64 / mesh.reconstructed as f64,
        );
        let face_states = NUMBER * variables * fit.points;
        let gradients = [
            state
                + INDEX * slopes.entries
                + slopes.own_bytes
                + diffusion
                + is_viscous * NUMBER * (1.0 + axes * (axes + 1.0) / 2.0),
            slopes.entries * ((variables + 1.0) * (2.0 * axes + 1.0) + 15.0),
        ];
        let coefficients =
            coefficient_count(dimension, case.order().max(GRADIENT_ORDER) - 1) as f64;
        let areas = NUMBER * axes * counts.area_vectors as f64;
        let is_fourth = f64::from(case.viscous_order() == 4);
        let means = is_fourth * sides * means_per_face(dimension) as f64;
        let face_means =
            NUMBER * variables * (means + is_fourth * quadratic_terms(dimension) as f64);
        let spreads = NUMBER * axes * Spreads::count(dimension) as f64;
        let is_second = is_viscous - is_fourth;
        Self {
            gradients,
            muscl: [
                gradients[0] + face_states,
                gradients[1] + variables * (fit.points * (2.0 * axes + 3.0) + 30.0),
            ],
            smooth: [
                state + INDEX * fit.entries + fit.own_bytes + face_states + face_means,
                2.0 * variables * coefficients * (fit.entries + fit.points + means),
            ],
            viscous: [
                (face_means + NUMBER * (5.0 + axes * (axes + 1.0) / 2.0)) / faces
                    + spreads * if counts.area_vectors > 1 { 2.0 } else { 1.0 }
                    + NUMBER * (variables + 3.0 + 2.0 * axes),
                FOURTH_ORDER_FLOPS[dimension - 1],
            ],
            flux: [
                (face_states + is_second * diffusion) / faces
                    + areas
                    + NUMBER * (variables + 3.0 + is_second * (axes + 1.0) + is_fourth * variables),
                RIEMANN_FLOPS[dimension - 1] * fit.points / sides
                    + is_second * VISCOUS_FLOPS[dimension - 1],
            ],
            update: [
                8.0 / 3.0 * state + NUMBER * (1.0 + variables * faces) + INDEX * sides,
                variables * (2.0 * sides + 6.0) + 30.0,
            ],
            time_step: [
                state + NUMBER * (1.0 + axes * faces) + INDEX * sides,
                sides * (4.0 * axes + 20.0) + 40.0,
            ],
        }
    }
}
