//! Where two levels meet, the coarser takes the finer one's fluxes and edge fields (Stone and others
//! 2020). So what one loses the other gains, and a face's field stays the mean of those in it.

use eider_core::parallel::{Team, View, rolled};

use super::{Neighbour, Relation, Spot, Surroundings, place_of};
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

#[inline(always)]
pub fn correct_seams(arguments: &SeamArguments, team: Team) {
    let number = arguments.coarser.get(team.index) as usize;
    let (block, layout) = (&arguments.block.nth(number), arguments.layout);
    if block.stage_input().is_none() {
        return;
    }
    let around = Surroundings::new(block, number, arguments.neighbours);
    let fluxes = Level {
        values: arguments.fluxes,
        length: layout.length,
    };
    let is_inside = |node: [usize; 3], axis: usize| pick(node, axis) < pick(block.size, axis);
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
            for cell in 0..rolled(if is_inside(node, axis) { 4 } else { 0 }) as isize {
                let cell = moved(moved(node, first, -(cell & 1)), second, -(cell >> 1));
                if let Some(fine) = finer(node, cell) {
                    let row = flux_row::EDGES + axis;
                    let sum = fluxes.get(row, fine) + fluxes.get(row, fine + stride(axis));
                    fluxes.set(row, at, 0.5 * sum);
                    break;
                }
            }
            if axis < block.dimension && is_inside(node, first) && is_inside(node, second) {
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
