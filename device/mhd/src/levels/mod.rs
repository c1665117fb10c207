//! Blocks of one size, on several levels of refinement. Each level halves the spacing.
//!
//! Blocks that touch, even at a corner, are at most one level apart. Whatever a block takes from its
//! neighbours depends on the level and the position alone, so two blocks agree on it to the bit.

pub mod ghosts;
pub mod parcels;
pub mod regrid;
pub mod roughness;
pub mod seams;
mod transfer;

use eider_core::math::scale;
use eider_core::parallel::{TeamShape, View};

use crate::storage::{BlockShape, Sides, offset};

/// One team for each block or parcel.
pub const TEAM_EACH: TeamShape = TeamShape {
    items: 1,
    is_wide: false,
    ..TeamShape::THREADS
};

/// A block and the space round it, half as wide again on each side, make four zones along each axis.
/// One block covers each.
pub const ZONES: usize = 64;

/// Where a block is.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Placement {
    pub refinement: u32,
    pub origin: [u32; 3],
    pub sides: Sides,
    pub first_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Relation {
    Same,
    Coarser,
    Finer,
    /// The zone is beyond the box.
    Outside,
}

/// The block that covers a zone.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Neighbour {
    /// Its place in the arrays.
    pub number: u32,
    pub relation: Relation,
}

/// A place in or near a block, in a list that serves every block.
pub type Spot = [i16; 4];

#[inline(always)]
pub fn place_of([x, y, z, _]: Spot) -> [usize; 3] {
    [x as usize, y as usize, z as usize]
}

impl BlockShape {
    /// The same, some levels finer.
    #[inline(always)]
    pub fn refined(&self, levels: u32) -> Self {
        let factor = f64::from(1_u32 << levels);
        let per_factor = f64::from_bits(1.0_f64.to_bits() - (u64::from(levels) << 52));
        Self {
            refinement: self.refinement + levels,
            whole: core::array::from_fn(|axis| {
                self.whole[axis] << (levels * u32::from(axis < self.dimension))
            }),
            spacing: scale(per_factor, self.spacing),
            per_spacing: scale(factor, self.per_spacing),
            ..*self
        }
    }

    /// From the shape of the first block at the base level, that of another.
    #[inline(always)]
    pub fn placed(&self, number: usize, placement: Placement) -> Self {
        let [x, y, z] = placement.origin;
        Self {
            origin: [x as usize, y as usize, z as usize],
            sides: placement.sides,
            first_id: placement.first_id,
            first: self.first + number * self.slots,
            ..self.refined(placement.refinement)
        }
    }

    /// The zone of a place. One that is further off counts as in the outermost.
    #[inline(always)]
    pub fn zone(&self, place: [usize; 3]) -> usize {
        let (side, mut zone) = (self.size[0].cast_signed(), 0);
        for axis in 0..3 {
            let index = place[axis].cast_signed();
            let along = usize::from(index >= 0)
                + usize::from(2 * index >= side)
                + usize::from(index >= side);
            zone |= (usize::from(axis < self.dimension) * along) << (2 * axis);
        }
        zone
    }

    /// The same place in the block that covers it. In a finer one it is the first of its cells.
    #[inline(always)]
    pub fn seen_from(&self, relation: Relation, place: [usize; 3]) -> [usize; 3] {
        let side = self.size[0];
        // The index is from one side below the block to two above it.
        let wrapped = |index: usize| {
            let index = index.wrapping_add(side);
            let index = if index >= 2 * side {
                index - 2 * side
            } else {
                index
            };
            if index >= side { index - side } else { index }
        };
        core::array::from_fn(|axis| match relation {
            _ if axis >= self.dimension => 0,
            Relation::Finer => wrapped(place[axis].wrapping_mul(2)),
            Relation::Coarser => {
                let in_parent = self.origin[axis] as u32 % (2 * side as u32);
                wrapped(
                    (place[axis].wrapping_add(in_parent as usize).cast_signed() >> 1)
                        .cast_unsigned(),
                )
            }
            Relation::Same | Relation::Outside => wrapped(place[axis]),
        })
    }
}

/// What one block sees of the others.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    shape: &'a BlockShape,
    /// Where the first cell of the first block is.
    first: usize,
    neighbours: View<Neighbour>,
}

impl<'a> Surroundings<'a> {
    /// `neighbours` has [`ZONES`] for every block.
    #[inline(always)]
    fn new(shape: &'a BlockShape, number: usize, neighbours: View<Neighbour>) -> Self {
        Self {
            shape,
            first: shape.first - number * shape.slots,
            neighbours: neighbours.part(number * ZONES, ZONES),
        }
    }

    #[inline(always)]
    fn neighbour(self, place: [usize; 3]) -> Neighbour {
        self.neighbours.get(self.shape.zone(place))
    }

    /// The cell that covers a place, or the first of the finer ones that do.
    #[inline(always)]
    fn find(self, place: [usize; 3]) -> (Relation, usize) {
        let (shape, Neighbour { number, relation }) = (self.shape, self.neighbour(place));
        let first = self.first + number as usize * shape.slots;
        (
            relation,
            offset(first, shape.seen_from(relation, place), shape.strides),
        )
    }
}
