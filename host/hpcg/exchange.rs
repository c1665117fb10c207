//! Which values pass between the ranks of one level, and the entries that need them.

use eider_hpcg::grid::{Grid, beside};
use eider_hpcg::matrix::Matrix;
use eider_hpcg::problem::OTHER_VALUE;
use eider_hpcg::surface::{LOCAL, PackArguments, SurfaceArguments};
use eider_hpcg::{DIAGONAL, SLOTS, kernels, step};
use rayon::prelude::*;

use super::level::launch;
use crate::backend::{Arguments, Device, Launch, Peer, Slice, Traffic, Transfer, Work, arguments};
use crate::error::Result;
use crate::ranks::RankGrid;

pub struct Exchange {
    peers: Vec<Peer>,
    sent: Slice<f64>,
    received: Slice<f64>,
    surface_rows: usize,
    pack: Arguments<PackArguments>,
    surface: Arguments<SurfaceArguments>,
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
    pub fn new(
        grid: &Grid,
        matrix: &Arguments<Matrix>,
        ranks: RankGrid,
        device: &Device,
    ) -> Result<Self> {
        let place = ranks.place(device.world().rank());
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
        let (sent, received) = (
            device.zeroed(sent_rows.len())?,
            device.zeroed(sent_rows.len())?,
        );
        let surface = arguments!(SurfaceArguments {
            matrix: *matrix,
            rows: device.upload(
                &points
                    .iter()
                    .map(|&point| grid.row(point) as u32)
                    .collect::<Vec<_>>(),
            )?,
            values: device.upload(&vec![OTHER_VALUE; ghosts.len()])?,
            ghosts: device.upload(&ghosts)?,
            received,
            vector: Slice::empty(),
            result: Slice::empty(),
            is_whole: false,
        });
        let pack = arguments!(PackArguments {
            rows: device.upload(&sent_rows)?,
            vector: Slice::empty(),
            sent,
        });
        Ok(Self {
            peers,
            sent,
            received,
            surface_rows: points.len(),
            pack,
            surface,
        })
    }

    /// Brings in a vector's ghosts while `meanwhile` runs, and then sums the rows that need them:
    /// whole, or over the ghosts alone.
    pub fn multiply(
        &self,
        vector: &Slice<f64>,
        result: &Slice<f64>,
        is_whole: bool,
        meanwhile: Vec<Launch>,
    ) -> [Work; 2] {
        let transfer = Transfer {
            before: vec![launch(
                kernels::hpcg_pack(),
                &arguments!(PackArguments {
                    vector: *vector,
                    ..self.pack
                }),
                self.sent.len(),
            )],
            traffic: Traffic::Swap {
                sent: self.sent.cast(),
                received: self.received.cast(),
                peers: self.peers.clone(),
            },
            after: Vec::new(),
        };
        let surface = arguments!(SurfaceArguments {
            vector: *vector,
            result: *result,
            is_whole,
            ..self.surface
        });
        [
            Work::Overlap(transfer, meanwhile),
            launch(kernels::hpcg_surface(), &surface, self.surface_rows).into(),
        ]
    }
}
