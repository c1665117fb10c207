//! HPCG's problem on a device.

use eider_core::parallel::Kernel;
use eider_core::sum;
use eider_hpcg::grid::Grid;
use eider_hpcg::kernels;
use eider_hpcg::problem::Task;
use eider_hpcg::vectors::{COPIES, Purpose, Scalars, VectorArguments};

use super::level::{Level, launch};
use super::ranks::usual_grid;
use super::{Ordering, Settings};
use crate::backend::{Arguments, Device, Slice, Work, arguments};
use crate::error::{Error, Result};
use crate::ranks::{RankGrid, Reduction};

pub const LEVELS: usize = 4;
/// Each level halves every size.
const MULTIPLE: usize = 1 << (LEVELS - 1);
pub const MOST_ITERATIONS: usize = 500;
/// Rows are numbered in 31 bits, with room for their gaps.
const MOST_POINTS: f64 = 1e9;

pub struct Problem {
    pub ranks: RankGrid,
    pub exchange: &'static str,
    pub(super) levels: Vec<Level>,
    /// The finest level's right side is the residual, and its solution the preconditioned one.
    pub(super) right_side: Slice<f64>,
    pub(super) solution: Slice<f64>,
    pub(super) direction: Slice<f64>,
    pub(super) product: Slice<f64>,
    pub(super) scalars: Slice<Scalars>,
    pub(super) residuals: Slice<f64>,
    sums: Slice<u64>,
    pub device: Device,
}

impl Settings {
    /// Refuses a size that multigrid cannot halve or the device cannot hold.
    pub fn check(&self, device: &Device) -> Result<()> {
        let words = |size: [usize; 3]| size.map(|count| count.to_string()).join(" ");
        let nearest = self
            .size
            .map(|count| (count.saturating_add(MULTIPLE / 2) / MULTIPLE).max(1) * MULTIPLE);
        let (room, mut fitting) = (
            0.97 * device.capacity() as f64,
            nearest.map(|count| count.min(1 << 16)),
        );
        while self.bytes(fitting) > room && fitting != [MULTIPLE; 3] {
            *fitting.iter_mut().max().expect("there are three sizes") -= MULTIPLE;
        }
        let problem = if nearest != self.size {
            format!(
                "each size must be a multiple of {MULTIPLE}, which {} is not",
                words(self.size)
            )
        } else if fitting != self.size {
            format!(
                "{} points do not fit: {}",
                words(self.size),
                device.describe_room(room)
            )
        } else {
            return Ok(());
        };
        Err(Error::input(problem).help(format!(
            "the nearest that works is  --size {}",
            words(fitting)
        )))
    }

    fn bytes(&self, size: [usize; 3]) -> f64 {
        if size.iter().map(|&count| count as f64).product::<f64>() > MOST_POINTS {
            return f64::INFINITY;
        }
        let grid = |level| Self { size, ..*self }.grid(level, RankGrid([1; 3]), 0);
        (0..LEVELS)
            .map(|level| Level::bytes(&grid(level), self.format))
            .sum::<f64>()
            + (4 * size_of::<f64>() * grid(0).length()) as f64
    }

    fn grid(&self, level: usize, ranks: RankGrid, rank: usize) -> Grid {
        let size = self.size.map(|count| (count >> level) as i32);
        let times = |counts: [usize; 3]| [0, 1, 2].map(|axis| size[axis] * counts[axis] as i32);
        Grid::new(
            size,
            times(ranks.place(rank)),
            times(ranks.0),
            if self.colours == 8 { 2 } else { 3 },
        )
    }
}

impl Problem {
    /// Collective.
    pub fn new(settings: Settings, device: &Device) -> Result<Self> {
        let world = device.world();
        let ranks = settings.ranks.unwrap_or_else(|| usual_grid(world.size()));
        let (exchange, grid) = (device.connect(settings.carrier)?.carrier.name(), |level| {
            settings.grid(level, ranks, world.rank())
        });
        let level = |level: usize| {
            Level::new(
                grid(level),
                (level + 1 < LEVELS).then(|| grid(level + 1)),
                level == 0,
                settings.format,
                ranks,
                device,
            )
        };
        let (levels, length): (Vec<_>, _) = (
            (0..LEVELS).map(level).collect::<Result<_>>()?,
            grid(0).length(),
        );
        let right_side = device.zeroed(length)?;
        device.launch([levels[0].prepare(Task::Generate, &right_side)])?;
        Ok(Self {
            ranks,
            exchange,
            levels,
            right_side,
            solution: device.zeroed(length)?,
            direction: device.zeroed(length)?,
            product: device.zeroed(length)?,
            scalars: device.zeroed(1)?,
            residuals: device.zeroed(MOST_ITERATIONS + 1)?,
            sums: device.zeroed((1 + COPIES) * sum::LIMBS)?,
            device: device.clone(),
        })
    }

    /// Over all ranks, the rows and the entries of a level's matrix.
    pub fn extent(&self, level: usize) -> (f64, f64) {
        let whole = self.levels[level].grid.whole.map(f64::from);
        (
            whole.iter().product(),
            whole.iter().map(|count| 3.0 * count - 2.0).product(),
        )
    }

    /// One V-cycle from this level down, from its right side to its solution.
    pub(super) fn precondition(&self, level: usize, ordering: Ordering) -> Vec<Work> {
        let fine = &self.levels[level];
        let mut work = fine.smooth(ordering, true);
        if let Some(coarse) = self.levels.get(level + 1) {
            work.extend(fine.restrict(coarse));
            work.extend(self.precondition(level + 1, ordering));
            work.push(fine.prolong(coarse));
            work.extend(fine.smooth(ordering, false));
        }
        work
    }

    /// A launch over every row, which moves this many vectors through memory.
    pub(super) fn on_vectors(
        &self,
        kernel: Kernel<VectorArguments>,
        given: &[&Slice<f64>],
        moved: usize,
    ) -> Work {
        let rows = given[0].len();
        let launch = launch(kernel, &self.arguments(given, Purpose::Residual), rows);
        launch
            .costing(
                (moved * rows * size_of::<f64>()) as f64,
                (moved * rows) as f64,
            )
            .into()
    }

    pub(super) fn dot(
        &self,
        first: &Slice<f64>,
        second: &Slice<f64>,
        purpose: Purpose,
    ) -> Vec<Work> {
        [self.on_vectors(kernels::hpcg_dot(), &[first, second], 2)]
            .into_iter()
            .chain(self.conclude(purpose))
            .collect()
    }

    /// Finishes the sum in hand over every rank, and puts it to its purpose.
    pub(super) fn conclude(&self, purpose: Purpose) -> [Work; 3] {
        let arguments = self.arguments(&[], purpose);
        [
            launch(kernels::hpcg_gather(), &arguments, COPIES * sum::LIMBS).into(),
            Work::reduce(self.sums.part(0, sum::LIMBS), Reduction::Sum, Vec::new()),
            launch(kernels::hpcg_conclude(), &arguments, 1).into(),
        ]
    }

    fn arguments(&self, given: &[&Slice<f64>], purpose: Purpose) -> Arguments<VectorArguments> {
        let vectors: [_; 4] = std::array::from_fn(|index| {
            given
                .get(index)
                .map_or(Slice::empty(), |&vector| vector.clone())
        });
        arguments!(VectorArguments {
            vectors,
            scalars: self.scalars,
            sums: self.sums,
            residuals: self.residuals,
            purpose,
        })
    }

    /// Collective: does some work, and then gives the product of two vectors.
    pub(super) fn product_after(
        &self,
        mut work: Vec<Work>,
        first: &Slice<f64>,
        second: &Slice<f64>,
    ) -> Result<f64> {
        work.extend(self.dot(first, second, Purpose::Beta));
        self.device.world().in_lockstep(|| {
            let program = self.device.prepare(work)?;
            program.run()?;
            Ok(self.scalars.read_all()?[0].product)
        })
    }
}
