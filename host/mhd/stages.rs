//! The launches of a stage, by whichever route suits the case and the device.

use std::mem::offset_of;

use eider_core::clock::Stage;
use eider_core::parallel::{Kernel, View, WARP};
use eider_mhd::kernels;
use eider_mhd::levels::Placement;
use eider_mhd::levels::parcels::Cargo;
use eider_mhd::levels::seams::SeamArguments;
use eider_mhd::passes::{FluxLayout, PassArguments, regions};
use eider_mhd::physics::Physics;
use eider_mhd::runs::Region;
use eider_mhd::stage::{self, COLUMN_WORDS, StageArguments};
use eider_mhd::storage::{BlockShape, row};
use eider_mhd::tiles::Tile;

use super::blocks::{self, Blocks};
use super::fields::run_width;
use super::launches::{Launches, launch};
use crate::backend::{Arguments, Constants, Device, Launch, Slice, Work, arguments};
use crate::case::{Case, MhdReconstruction, MhdSolver};
use crate::error::Result;

/// For the roofline: those of one cell's edges and update.
const UPDATE_FLOPS: f64 = 190.0;
/// The cells from which a box has kernels that know its size.
const LARGE_BOX: usize = 1 << 23;

/// How a stage is taken. The bits are the same by any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// One kernel with a lane for each column, for an ideal plasma with `plm`.
    Fused,
    /// One kernel that takes a tile of a uniform box through all three passes.
    March,
    /// A launch for each pass.
    Passes,
}

impl Route {
    /// Those that can take a case. The first is the fastest on a GPU, and the last on a CPU.
    pub fn all(case: &Case, shape: &BlockShape) -> &'static [Self] {
        let is_ideal = shape.physics == Physics::IDEAL
            && shape.reconstruction == MhdReconstruction::Plm
            && case.sources.body.is_none()
            && case
                .boundaries
                .iter()
                .all(|entry| entry.only_where.is_none());
        match (&case.refine, is_ideal) {
            (Some(_), true) => &[Self::Fused, Self::Passes],
            (Some(_), false) => &[Self::Passes],
            (None, true) => &[Self::Fused, Self::Passes, Self::March],
            (None, false) => &[Self::Passes, Self::March],
        }
    }
}

#[derive(Clone)]
pub struct Stages {
    route: Route,
    pub layout: FluxLayout,
    pub fluxes: Slice<f64>,
    /// Those that need no other rank's cells, and the rest.
    inner_tiles: Slice<Tile>,
    outer_tiles: Slice<Tile>,
    /// The cells that a fused stage leaves to be updated, once the levels agree.
    layers: Slice<Tile>,
    /// The most that a tile has.
    columns: usize,
    /// The cells whose stage must wait for other ranks.
    pub waiting: usize,
}

impl Stages {
    /// With room for this many blocks.
    pub fn in_passes(shape: &BlockShape, blocks: usize, device: &Device) -> Result<Self> {
        let layout = FluxLayout::new(shape, shape.size, run_width(device), false);
        Ok(Self {
            route: Route::Passes,
            fluxes: device.zeroed(layout.words_for(blocks))?,
            layout,
            inner_tiles: Slice::empty(),
            outer_tiles: Slice::empty(),
            layers: Slice::empty(),
            columns: 0,
            waiting: shape.cells(),
        })
    }

    /// With the same array of fluxes, for other blocks.
    pub fn over(
        self,
        (route, solver): (Route, MhdSolver),
        placed: &[BlockShape],
        device: &Device,
    ) -> Result<Self> {
        let Some(first) = placed.first().filter(|_| route == Route::Fused) else {
            return Ok(Self {
                route: Route::Passes,
                ..self
            });
        };
        let (size, numbered) = (
            blocks::fused_tile(first, placed.len(), stage::shape(solver), device),
            placed.iter().enumerate(),
        );
        let tiles =
            (numbered.clone()).flat_map(|(number, block)| blocks::tiles(block, number, size));
        let layers = numbered.flat_map(|(number, block)| blocks::touching_layers(block, number));
        Ok(Self {
            route,
            outer_tiles: device.upload(&Vec::from_iter(tiles))?,
            layers: device.upload(&Vec::from_iter(layers))?,
            columns: blocks::columns(first.dimension, [size[0], size[1]]),
            ..self
        })
    }

    pub fn uniform(
        (route, solver): (Route, MhdSolver),
        cut: &Blocks,
        shape: &BlockShape,
        device: &Device,
    ) -> Result<Self> {
        let size = match route {
            Route::Passes => return Self::in_passes(shape, 1, device),
            Route::Fused => blocks::fused_tile(shape, 1, stage::shape(solver), device),
            Route::March => blocks::marching_tile(shape, device),
        };
        let (outer, inner): (Vec<_>, Vec<_>) =
            blocks::tiles(shape, 0, size).partition(|tile| cut.is_outer(shape, tile));
        Ok(Self {
            route,
            layout: FluxLayout::new(shape, size, run_width(device), true),
            fluxes: Slice::empty(),
            inner_tiles: device.upload(&inner)?,
            outer_tiles: device.upload(&outer)?,
            layers: Slice::empty(),
            columns: blocks::columns(shape.dimension, [size[0], size[1]]),
            waiting: outer
                .iter()
                .map(|tile| tile.size.iter().product::<u32>() as usize)
                .sum(),
        })
    }

    pub fn is_fused(&self) -> bool {
        self.route == Route::Fused
    }

    pub fn has_room_for(&self, blocks: usize) -> bool {
        self.layout.words_for(blocks) <= self.fluxes.len()
    }
}

impl Launches {
    /// What can run while other ranks' cells are on their way, and what follows that.
    pub fn stage(&self, stage: Stage) -> (Vec<Launch>, Vec<Work>) {
        let stages = &self.stages;
        let over = |tiles: &Slice<Tile>| match stages.route {
            Route::Fused => self.fused(stage, tiles),
            Route::March | Route::Passes => vec![self.march(stage, tiles)],
        };
        if stages.route == Route::Passes {
            return (Vec::new(), self.passes(stage));
        }
        let mut late = Vec::from_iter(over(&stages.outer_tiles).into_iter().map(Work::from));
        late.extend(self.mend_seams(stage));
        late.push(self.update_layers(stage).into());
        (over(&stages.inner_tiles), late)
    }

    /// The least bytes and the flops of a whole stage, for each cell.
    fn cost(&self, stage: Stage) -> [f64; 2] {
        let shape = &self.shape;
        let solver = match self.inputs.solver {
            MhdSolver::Hlld => 560.0,
            MhdSolver::Hlle => 400.0,
            MhdSolver::Roe => 660.0,
        };
        let sides = match shape.reconstruction {
            MhdReconstruction::Plm if stage == Stage::First => 0.0,
            MhdReconstruction::Plm => 270.0,
            MhdReconstruction::Ppm => 900.0,
            MhdReconstruction::WenoZ => 1300.0,
        };
        let rows = shape.rows() + row::MOMENTUM * if stage == Stage::First { 1 } else { 2 };
        [
            (rows * size_of::<f64>()) as f64,
            shape.dimension as f64 * (solver + sides) + UPDATE_FLOPS,
        ]
    }

    /// That of the share of the cells that some tiles have.
    fn costing(&self, launch: Launch, stage: Stage, tiles: &Slice<Tile>) -> Launch {
        let all = self.stages.inner_tiles.len() + self.stages.outer_tiles.len();
        let share = tiles.len() as f64 / all as f64;
        launch.costing_each(
            self.blocks * self.shape.cells(),
            self.cost(stage).map(|each| share * each),
        )
    }

    fn pass_arguments(&self, stage: Stage, tiles: &Slice<Tile>) -> Arguments<PassArguments> {
        arguments!(PassArguments {
            block: self.block(stage),
            solver: self.inputs.solver,
            layout: self.stages.layout,
            fluxes: self.stages.fluxes,
            tiles: *tiles,
            body: self.body
        })
    }

    fn march(&self, stage: Stage, tiles: &Slice<Tile>) -> Launch {
        let kernel = kernels::mhd_march().with_scratch(self.stages.layout.words_for(1));
        let march = launch(
            "fluxes",
            kernel,
            &self.pass_arguments(stage, tiles),
            tiles.len(),
        );
        self.costing(march, stage, tiles)
    }

    /// The choices that a GPU's passes are compiled for. None depends on the mesh or on a value, so
    /// the driver's cache serves every like case.
    fn choices(&self, stage: Stage) -> Constants {
        let (shape, physics) = (offset_of!(PassArguments, block.shape), self.shape.physics);
        let of_physics = shape + offset_of!(BlockShape, physics);
        let choices = Constants::default()
            .with(offset_of!(PassArguments, block.stage), stage as u64)
            .with(offset_of!(PassArguments, solver), self.inputs.solver as u64)
            .with(
                shape + offset_of!(BlockShape, reconstruction),
                self.shape.reconstruction as u64,
            )
            .with(
                shape + offset_of!(BlockShape, dimension),
                self.shape.dimension,
            )
            .with(of_physics + offset_of!(Physics, scalars), physics.scalars);
        let terms = [
            (offset_of!(Physics, viscosity), physics.viscosity),
            (offset_of!(Physics, resistivity), physics.resistivity),
        ];
        let gravity = (offset_of!(Physics, gravity)..)
            .step_by(size_of::<f64>())
            .zip(physics.gravity);
        let absent = terms
            .into_iter()
            .chain(gravity)
            .filter(|&(_, value)| value == 0.0);
        absent.fold(choices, |choices, (offset, zero)| {
            choices.with(of_physics + offset, zero)
        })
    }

    fn passes(&self, stage: Stage) -> Vec<Work> {
        let (arguments, cells) = (
            self.pass_arguments(stage, &Slice::empty()),
            Region::owned(&self.shape),
        );
        let [faces, edges] = regions(cells, self.shape.dimension);
        let pass = |phase, kernel, region: Region| {
            let launch = self.over_blocks(phase, kernel, &arguments, region.runs(self.width));
            // SAFETY: each constant has the place and the size of a field.
            unsafe { launch.specialised(self.choices(stage)) }
        };
        let fluxes = pass("fluxes", kernels::mhd_fluxes(), faces)
            .costing_each(self.blocks * self.shape.cells(), self.cost(stage));
        let mut work = vec![
            fluxes.into(),
            pass("fluxes", kernels::mhd_edges(), edges).into(),
        ];
        work.extend(self.mend_seams(stage));
        work.push(pass("update", kernels::mhd_update(), cells).into());
        work
    }

    fn update_layers(&self, stage: Stage) -> Launch {
        let (kernel, layers) = (kernels::mhd_update(), &self.stages.layers);
        let each = (self.shape.cells() / self.shape.size[0]).next_multiple_of(kernel.shape.items);
        let arguments = self.pass_arguments(stage, layers);
        let launch = launch("update", kernel, &arguments, layers.len() * each);
        // SAFETY: each constant has the place and the size of a field.
        unsafe { launch.specialised(self.choices(stage)) }
    }

    /// Makes the levels agree on the fluxes and the edge fields between them.
    fn mend_seams(&self, stage: Stage) -> Vec<Work> {
        let mut work = Vec::new();
        if let Some(links) = &self.links {
            let arguments = arguments!(SeamArguments {
                block: self.block(stage),
                neighbours: links.neighbours,
                coarser: links.coarser,
                nodes: links.nodes,
                layout: self.stages.layout,
                fluxes: self.stages.fluxes
            });
            if stage == Stage::Last || self.shape.reconstruction.has_three_stages() {
                let kernel = kernels::mhd_add_poynting_fluxes();
                work.push(launch("fluxes", kernel, &arguments, self.blocks).into());
            }
            work.push(self.exchange((stage, Cargo::Fluxes), &links.fluxes));
            work.push(
                launch(
                    "fluxes",
                    kernels::mhd_correct_seams(),
                    &arguments,
                    links.coarser.len(),
                )
                .into(),
            );
        }
        work
    }

    /// As [`Self::choices`], for the fused kernels.
    fn fused_choices(&self, stage: Stage) -> Constants {
        let shape = offset_of!(StageArguments, block.shape);
        let strides = shape + offset_of!(BlockShape, strides);
        let mut choices = Constants::default()
            .with(offset_of!(StageArguments, block.stage), stage as u64)
            .with(
                shape + offset_of!(BlockShape, dimension),
                self.shape.dimension,
            )
            .with(strides, self.shape.strides[0]);
        // Blocks come in few sizes, and a large box runs long enough to pay for a kernel of its own.
        if self.links.is_some() || self.shape.cells() >= LARGE_BOX {
            choices = choices
                .with(strides, self.shape.strides)
                .with(shape + offset_of!(BlockShape, size), self.shape.size);
        }
        if self.links.is_some() {
            return choices;
        }
        let placements = offset_of!(StageArguments, block.placements);
        choices.with(placements + View::<Placement>::LENGTH_OFFSET, 0_usize)
    }

    fn fused(&self, stage: Stage, tiles: &Slice<Tile>) -> Vec<Launch> {
        let (plain, special) = match self.inputs.solver {
            MhdSolver::Hlld => (kernels::mhd_hlld(), kernels::mhd_hlld_special()),
            MhdSolver::Hlle => (kernels::mhd_hlle(), kernels::mhd_hlle_special()),
            MhdSolver::Roe => (kernels::mhd_roe(), kernels::mhd_roe_special()),
        };
        let arguments = arguments!(StageArguments {
            block: self.block(stage),
            tiles: *tiles,
            layout: self.stages.layout,
            fluxes: self.stages.fluxes
        });
        let (label, columns, is_corrector) =
            (plain.name, self.stages.columns, stage == Stage::Last);
        let march = |mut kernel: Kernel<StageArguments>| {
            kernel.shape.lanes = columns.next_multiple_of(WARP);
            let kernel = kernel.with_scratch(columns * COLUMN_WORDS);
            let launch = launch("fluxes", kernel, &arguments, tiles.len()).labelled(label);
            // SAFETY: each constant has the place and the size of a field.
            unsafe { launch.specialised(self.fused_choices(stage)) }
        };
        let plain = self.costing(march(plain), stage, tiles);
        let sort = || launch("fluxes", kernels::mhd_sort_tiles(), &arguments, tiles.len());
        let special = (is_corrector || self.has_walls).then(|| march(special));
        let both = Launch::together(special.into_iter().chain([plain]));
        is_corrector.then(sort).into_iter().chain(both).collect()
    }
}
