//! One rank's blocks, with their arrays and the launches over them. A regrid makes another.

use std::cell::OnceCell;
use std::rc::Rc;

use eider_core::clock::Stage;
use eider_core::math::Vector;
use eider_mhd::levels::Placement;
use eider_mhd::storage::{Block, BlockShape};

use super::blocks::{self, Blocks};
use super::fields::{self, BODY, DAMPING, FAILED, STATE};
use super::forest::Forest;
use super::ghosts::Ghosts;
use super::launches::{Inputs, Launches};
use super::links::{Links, Share};
use super::sides::Sides;
use super::stages::{Route, Stages};
use crate::backend::{Device, Slice, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::{Mesh, Tiling};
use crate::ranks::RankCounts;
use crate::time::Timekeeper;

/// Arrays that must grow take this much more, so that the next few regrids can keep them.
const HEADROOM: f64 = 1.125;

/// What every grid of a run is made from.
pub struct Ground {
    pub case: Rc<Case>,
    pub device: Device,
    pub sides: Sides,
    pub inputs: Rc<Inputs>,
    /// That of the first block at the base level, but for the length of the arrays.
    pub base: BlockShape,
    pub route: Route,
}

pub struct Grid {
    /// Those that this rank advances.
    pub blocks: Vec<BlockShape>,
    /// A uniform box has none.
    pub share: Option<Share>,
    pub fields: Rc<FieldStore>,
    pub launches: Launches,
    /// Only output needs it.
    mesh: OnceCell<Rc<Mesh>>,
}

impl Ground {
    /// Collective.
    pub fn uniform(&self, cut: &Blocks, time: &Timekeeper) -> Result<Grid> {
        let (case, device) = (&*self.case, &self.device);
        let extents = fields::extents(&self.base, 1);
        let shape = BlockShape {
            sides: self.sides.of(&self.base),
            length: extents.slots,
            ..self.base
        };
        let fields = FieldStore::new(fields::specs(case, &shape), extents, device)?;
        let stages = Stages::uniform((self.route, self.inputs.solver), cut, &shape, device)?;
        let ghosts = Ghosts::new(&self.sides, Some(cut), &shape, &[shape], device)?;
        Ok(self.grid(
            (shape, vec![shape]),
            Rc::new(fields),
            (stages, ghosts, Slice::empty()),
            time,
        ))
    }

    /// Collective. It takes the arrays of the grid before, if they are large enough.
    pub fn refined(
        &self,
        forest: Forest,
        before: Option<&Grid>,
        time: &Timekeeper,
    ) -> Result<Grid> {
        let (case, device) = (&*self.case, &self.device);
        let share = Share::new(forest, device.world());
        let count = share.numbers.len();
        let fits = |grid: &&Grid| grid.launches.stages.has_room_for(count);
        let (fields, stages) = match before.filter(fits) {
            Some(grid) => (grid.fields.clone(), grid.launches.stages.clone()),
            None => {
                let room = (count as f64 * if before.is_some() { HEADROOM } else { 1.0 }) as usize;
                let extents = fields::extents(&self.base, room);
                let fields = FieldStore::new(fields::specs(case, &self.base), extents, device)?;
                (
                    Rc::new(fields),
                    Stages::in_passes(&self.base, room, device)?,
                )
            }
        };
        let shape = BlockShape {
            length: fields.extents.slots,
            ..self.base
        };
        let placement = |&leaf: &usize| share.placement(leaf, &shape, &self.sides);
        let placements: Vec<_> = share.owned.iter().map(placement).collect();
        let placed = |(number, &placement)| shape.placed(number, placement);
        let blocks: Vec<_> = placements.iter().enumerate().map(placed).collect();
        let stages = stages.over((self.route, self.inputs.solver), &blocks, device)?;
        let links = Links::new(&share, &shape, stages.layout, device)?;
        let ghosts = Ghosts::new(&self.sides, None, &shape, &blocks, device)?;
        let mut grid = self.grid(
            (shape, blocks),
            fields,
            (stages, ghosts, device.upload(&placements)?),
            time,
        );
        (grid.launches.links, grid.share) = (Some(links), Some(share));
        Ok(grid)
    }

    fn grid(
        &self,
        (shape, blocks): (BlockShape, Vec<BlockShape>),
        fields: Rc<FieldStore>,
        (stages, ghosts, placements): (Stages, Ghosts, Slice<Placement>),
        time: &Timekeeper,
    ) -> Grid {
        let launches = Launches {
            shape,
            blocks: blocks.len(),
            has_walls: blocks.iter().any(|block| block.sides.walls != 0),
            width: fields::run_width(&self.device),
            arrays: arguments!(Block {
                stage: Stage::First,
                shape,
                clock: time.clock,
                counters: time.counters,
                levels: fields.array(STATE),
                failed: fields.array(FAILED),
                damping: fields.array(DAMPING),
                conditions: ghosts.conditions,
                placements
            }),
            body: fields.array(BODY),
            inputs: self.inputs.clone(),
            stages,
            ghosts,
            links: None,
        };
        Grid {
            blocks,
            share: None,
            fields,
            launches,
            mesh: OnceCell::new(),
        }
    }
}

impl Grid {
    pub fn total_cells(&self) -> u64 {
        let shape = &self.launches.shape;
        let of_forest = |share: &Share| share.forest.leaves.len() * shape.cells();
        (self.share.as_ref()).map_or(shape.whole.iter().product(), of_forest) as u64
    }

    pub fn mesh(&self, case: &Case) -> Rc<Mesh> {
        let (lattice, shape) = (blocks::lattice(case), &self.launches.shape);
        let mesh = || {
            let whole = Tiling {
                base: lattice.clone(),
                is_periodic: shape.is_periodic,
                size: shape.whole,
                blocks: vec![(0, [0; 3])],
                adapts: false,
            };
            let Some(share) = &self.share else {
                return Mesh {
                    tiling: Some(whole),
                    ..Mesh::of_block(lattice, shape.origin, shape.size)
                };
            };
            let leaves = share.forest.leaves.iter();
            let tiling = Tiling {
                size: shape.size,
                blocks: leaves
                    .map(|leaf| {
                        (
                            leaf.level,
                            leaf.place.map(|index| index as usize * shape.size[0]),
                        )
                    })
                    .collect(),
                adapts: true,
                ..whole
            };
            Mesh::of_blocks(tiling, &share.owned)
        };
        self.mesh.get_or_init(|| Rc::new(mesh())).clone()
    }

    /// That of any rank's cell.
    pub fn centre(&self, global_id: u64) -> Vec<f64> {
        let (base, id) = (&self.launches.shape, global_id as usize);
        let (shape, place) = match &self.share {
            Some(share) => {
                let (leaf, within) = (
                    share.forest.leaves[id / base.cells()],
                    base.place(id % base.cells()),
                );
                let place =
                    [0, 1, 2].map(|axis| leaf.place[axis] as usize * base.size[0] + within[axis]);
                (base.refined(leaf.level), place)
            }
            None => {
                let [x, y, _] = base.whole;
                (*base, [id % x, id / x % y, id / x / y])
            }
        };
        shape.position(place.map(|index| index as f64 + 0.5))[..shape.dimension].to_vec()
    }

    /// The number among this rank's cells of the one that is nearest to a point, if it is among them.
    pub fn locate(&self, point: Vector) -> Option<usize> {
        let base = &self.launches.shape;
        let place_at = |level: u32| {
            let shape = base.refined(level);
            let index = |axis: usize| {
                ((point[axis] - shape.lower[axis]) * shape.per_spacing[axis]) as usize
            };
            [0, 1, 2].map(|axis| index(axis).min(shape.whole[axis] - 1))
        };
        let number = match &self.share {
            Some(share) => {
                let leaf = share
                    .forest
                    .find(|level| place_at(level).map(|index| (index / base.size[0]) as u32))?;
                *share.numbers.get(&leaf)?
            }
            None => 0,
        };
        let block = self.blocks.get(number)?;
        let place =
            [0, 1, 2].map(|axis| place_at(block.refinement)[axis].wrapping_sub(block.origin[axis]));
        let [x, y, z] = place;
        (0..3)
            .all(|axis| place[axis] < block.size[axis])
            .then(|| number * block.cells() + x + block.size[0] * (y + block.size[1] * z))
    }

    pub fn rank_counts(&self) -> RankCounts {
        let launches = &self.launches;
        let owned = self.blocks.len() * launches.shape.cells();
        let (waiting, halo, neighbours) = match (&self.share, &launches.links) {
            (Some(share), Some(links)) => (
                owned,
                share.halo.len() * launches.shape.cells(),
                links.ghosts.peers.len(),
            ),
            _ => (
                launches.stages.waiting,
                launches.ghosts.remote.len(),
                launches.ghosts.peers.len(),
            ),
        };
        RankCounts {
            owned,
            reconstructed: owned,
            waiting,
            halo,
            neighbours,
        }
    }
}
