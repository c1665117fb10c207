//! Which values pass between the ranks of one level, and the entries that need them.

use eider_device::hpcg::grid::{Grid, beside};
use eider_device::hpcg::matrix::Matrix;
use eider_device::hpcg::problem::OTHER_VALUE;
use eider_device::hpcg::surface::{LOCAL, PackArguments, SurfaceArguments};
use eider_device::hpcg::{DIAGONAL, SLOTS, step};
use eider_device::kernels;
use eider_device::parallel::View;
use rayon::prelude::*;

use super::level::PHASE;
use crate::backend::{Launch, Peer, Store, Traffic, Transfer, Work};
use crate::error::Result;
use crate::ranks::RankGrid;

pub struct Exchange {
    peers: Vec<Peer>,
    pack: PackArguments,
    surface: SurfaceArguments,
}

/// The points that touch the neighbour in a direction, with x fastest.
fn side(grid: &Grid, direction: [i32; 3]) -> impl Iterator<Item = [i32; 3]> {
    let [x, y, z] = [0, 1, 2].map(|axis| match direction[axis] {
        0 => 0..grid.size[axis],
        1 => grid.size[axis] - 1..grid.size[axis],
        _ => 0..1,
    });
    z.flat_map(move |z| {
        let x = x.clone();
        y.clone()
            .flat_map(move |y| x.clone().map(move |x| [x, y, z]))
    })
}

impl Exchange {
    pub fn new(matrix: Matrix, ranks: RankGrid, store: &mut Store) -> Result<Self> {
        let (grid, place) = (&matrix.grid, ranks.place(store.device.world().rank()));
        let (mut peers, mut points, mut firsts) = (Vec::new(), Vec::new(), [0; SLOTS]);
        for slot in (0..SLOTS).filter(|&slot| slot != DIAGONAL) {
            let other =
                [0, 1, 2].map(|axis| place[axis].wrapping_add_signed(step(slot)[axis] as isize));
            if (0..3).all(|axis| other[axis] < ranks.0[axis]) {
                firsts[slot] = points.len();
                points.extend(side(grid, step(slot)));
                let count = points.len() - firsts[slot];
                peers.push(Peer {
                    rank: ranks.rank(other),
                    sent: count,
                    received: count,
                });
            }
        }
        let sent_rows: Vec<_> = points.iter().map(|&point| grid.row(point) as u32).collect();
        points.par_sort_unstable_by_key(|&point| grid.row(point));
        points.dedup();
        // A neighbour lists its side in the order that this rank lists its own.
        let ghost = |point: [i32; 3]| {
            let (mut slot, mut index) = (0, 0);
            for axis in (0..3).rev() {
                let direction =
                    i32::from(point[axis] >= grid.size[axis]) - i32::from(point[axis] < 0);
                slot = 3 * slot + direction + 1;
                index = if direction == 0 {
                    index * grid.size[axis] + point[axis]
                } else {
                    index
                };
            }
            if grid.holds(point) || !grid.exists(point) {
                LOCAL
            } else {
                firsts[slot as usize] as u32 + index as u32
            }
        };
        let mut ghosts = Vec::new();
        (0..SLOTS).for_each(|slot| {
            ghosts.par_extend(points.par_iter().map(|&point| ghost(beside(point, slot))))
        });
        let surface = SurfaceArguments {
            matrix,
            rows: store.upload(
                &points
                    .iter()
                    .map(|&point| grid.row(point) as u32)
                    .collect::<Vec<_>>(),
            )?,
            values: store.upload(&vec![OTHER_VALUE; ghosts.len()])?,
            ghosts: store.upload(&ghosts)?,
            received: store.zeroed(sent_rows.len())?,
            vector: View::empty(),
            result: View::empty(),
            is_whole: false,
        };
        let pack = PackArguments {
            rows: store.upload(&sent_rows)?,
            vector: View::empty(),
            sent: store.zeroed(sent_rows.len())?,
        };
        Ok(Self {
            peers,
            pack,
            surface,
        })
    }

    /// Brings in a vector's ghosts while `meanwhile` runs, and then sums the rows that need them:
    /// whole, or over the ghosts alone.
    pub fn multiply(
        &self,
        vector: View<f64>,
        result: View<f64>,
        is_whole: bool,
        meanwhile: Vec<Launch>,
    ) -> [Work; 2] {
        let transfer = Transfer {
            before: vec![Launch::new(
                PHASE,
                kernels::hpcg_pack(),
                PackArguments {
                    vector,
                    ..self.pack
                },
                self.pack.rows.len(),
            )],
            traffic: Traffic::Swap {
                sent: self.pack.sent.cast(),
                received: self.surface.received.cast(),
                peers: self.peers.clone(),
            },
            after: Vec::new(),
        };
        let surface = SurfaceArguments {
            vector,
            result,
            is_whole,
            ..self.surface
        };
        [
            Work::Overlap(transfer, meanwhile),
            Launch::new(PHASE, kernels::hpcg_surface(), surface, surface.rows.len()).into(),
        ]
    }
}
