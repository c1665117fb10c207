//! Where two levels meet, the coarser takes the finer one's fluxes and edge fields (Stone and others
//! 2020). So what one loses the other gains, and a face's field stays the mean of those in it.

use eider_core::math::fma;
use eider_core::parallel::{Team, View, rolled};

use super::{Neighbour, Relation, Spot, Surroundings, place_of};
use crate::faces::LowerFace;
use crate::passes::{FluxLayout, flux_row};
use crate::runs::moved;
use crate::storage::{Block, Level, offset, pick, turned};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SeamArguments {
    pub block: Block,
    pub neighbours: View<Neighbour>,
    /// The blocks that touch a finer one.
    pub coarser: View<u32>,
    /// The nodes on a block's surface.
    pub nodes: View<Spot>,
    pub layout: FluxLayout,
    pub fluxes: View<f64>,
}

impl SeamArguments {
    #[inline(always)]
    fn fluxes(&self) -> Level {
        Level {
            values: self.fluxes,
            length: self.layout.length,
        }
    }
}

/// In a repeat, adds to each seam's flux of energy what its edges carry. It takes every block.
#[inline(always)]
pub fn add_poynting_fluxes(arguments: &SeamArguments, team: Team) {
    let (block, layout) = (&arguments.block.nth(team.index), arguments.layout);
    let Some((clock, _)) = block.stage_input().filter(|(clock, _)| clock.is_repeat()) else {
        return;
    };
    let fluxes = arguments.fluxes();
    for index in team.tasks(arguments.nodes.len()) {
        let node = place_of(arguments.nodes.get(index));
        let at = offset(layout.first_of(team.index), node, layout.strides);
        for axis in 0..rolled(block.dimension) {
            let face = LowerFace::new(block, node, axis);
            if face.is_seam() && has_face(block, node, axis) {
                let flux = face.poynting_flux(&clock, |along, towards, far| {
                    fluxes.get(
                        flux_row::EDGES + along,
                        at + far * pick(layout.strides, towards),
                    )
                });
                let row = block.rate_row(axis, flux_row::ENERGY);
                fluxes.set(
                    row,
                    at,
                    fma(block.steps_along(axis).1, flux, fluxes.get(row, at)),
                );
            }
        }
    }
}

/// Whether a node is the lowest corner of one of the block's edges along an axis.
#[inline(always)]
fn has_edge(block: &Block, node: [usize; 3], axis: usize) -> bool {
    pick(node, axis) < pick(block.size, axis)
}

/// The same for a face across it.
#[inline(always)]
fn has_face(block: &Block, node: [usize; 3], axis: usize) -> bool {
    has_edge(block, node, turned(axis, 1)) && has_edge(block, node, turned(axis, 2))
}

#[inline(always)]
pub fn correct_seams(arguments: &SeamArguments, team: Team) {
    let number = arguments.coarser.get(team.index) as usize;
    let (block, layout) = (&arguments.block.nth(number), arguments.layout);
    if block.stage_input().is_none() {
        return;
    }
    let around = Surroundings::new(block, number, arguments.neighbours);
    let fluxes = arguments.fluxes();
    // Where the fluxes at a node are in the block that covers a cell beside it, if that is finer.
    let finer = |node: [usize; 3], cell: [usize; 3]| {
        let Neighbour { number, relation } = around.neighbour(cell);
        (relation == Relation::Finer).then(|| {
            let corner = block.seen_from(relation, cell);
            let own =
                core::array::from_fn(|axis| corner[axis] + 2 * node[axis].wrapping_sub(cell[axis]));
            offset(layout.first_of(number as usize), own, layout.strides)
        })
    };
    for index in team.tasks(arguments.nodes.len()) {
        let node = place_of(arguments.nodes.get(index));
        let at = offset(layout.first_of(number), node, layout.strides);
        for axis in 0..rolled(3) {
            let (first, second) = (turned(axis, 1), turned(axis, 2));
            let stride = |axis: usize| pick(layout.strides, axis);
            for cell in 0..rolled(if has_edge(block, node, axis) { 4 } else { 0 }) as isize {
                let cell = moved(moved(node, first, -(cell & 1)), second, -(cell >> 1));
                if let Some(fine) = finer(node, cell) {
                    let row = flux_row::EDGES + axis;
                    let sum = fluxes.get(row, fine) + fluxes.get(row, fine + stride(axis));
                    fluxes.set(row, at, 0.5 * sum);
                    break;
                }
            }
            if axis < block.dimension && has_face(block, node, axis) {
                let outside = moved(node, axis, -isize::from(pick(node, axis) == 0));
                let Some(fine) = finer(node, outside) else {
                    continue;
                };
                for amount in 0..rolled(block.amounts()) {
                    let row = block.rate_row(axis, amount);
                    let line =
                        |at: usize| fluxes.get(row, at) + fluxes.get(row, at + stride(first));
                    // The mean, over twice the spacing.
                    fluxes.set(row, at, 0.125 * (line(fine) + line(fine + stride(second))));
                }
            }
        }
    }
}
