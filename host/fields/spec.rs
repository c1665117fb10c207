//! What a field is. Its memory, its part in the halo, in checkpoints and in output all follow from this.

use std::ops::Range;

use bytemuck::Pod;
use eider_core::parallel::GROUPS;

/// What a field has a value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    OwnedCells,
    ReconstructedCells,
    /// The owned cells and the whole halo.
    Cells,
    /// Those, and then the ghosts.
    Slots,
    BatchSlots,
    FacePoints,
    /// Each face of each batch slot.
    Sides,
    Faces,
    BoundaryFaces,
    BoundaryPoints,
}

/// How many there are of each [`Location`], on one rank.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extents {
    pub owned_cells: usize,
    pub reconstructed_cells: usize,
    pub cells: usize,
    pub slots: usize,
    pub batch_slots: usize,
    pub points_per_cell: usize,
    pub faces_per_cell: usize,
    pub faces: usize,
    pub boundary_faces: usize,
    pub boundary_points: usize,
}

impl Extents {
    pub fn count(&self, location: Location) -> usize {
        match location {
            Location::OwnedCells => self.owned_cells,
            Location::ReconstructedCells => self.reconstructed_cells,
            Location::Cells => self.cells,
            Location::Slots => self.slots,
            Location::BatchSlots => self.batch_slots,
            Location::FacePoints => self.batch_slots * self.points_per_cell,
            Location::Sides => self.batch_slots * self.faces_per_cell,
            Location::Faces => self.faces,
            Location::BoundaryFaces => self.boundary_faces,
            Location::BoundaryPoints => self.boundary_points,
        }
    }
}

/// How the components of one level lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each is an array of its own.
    Rows,
    /// Each two are, in whole cache lines.
    Pairs,
    /// In a way that only kernels know.
    Private,
}

/// What a named component is to checkpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// These make the `state_hash`.
    Conserved,
    /// The same, for an amount in unit mass that output shows as it is.
    Transported,
    /// Whatever else the next step depends on.
    Auxiliary,
}

impl Role {
    /// Those of [`Solution::conserved`](super::Solution::conserved).
    pub const HASHED: &[Self] = &[Self::Conserved, Self::Transported];
}

#[derive(Clone, Debug)]
pub struct Column {
    /// Checkpoints fix it for good.
    pub name: String,
    pub component: usize,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub struct FieldSpec {
    pub name: &'static str,
    pub location: Location,
    pub layout: Layout,
    pub components: usize,
    pub levels: usize,
    /// Those of a last level that lacks the others.
    pub further_components: usize,
    pub(super) component_bytes: usize,
    /// The components that other ranks read.
    pub halo: Range<usize>,
    pub columns: Vec<Column>,
}

impl FieldSpec {
    /// One level of components of the type `T`, which only this rank's kernels use.
    pub fn new<T: Pod>(name: &'static str, location: Location, components: usize) -> Self {
        Self {
            name,
            location,
            layout: Layout::Private,
            components,
            levels: 1,
            further_components: 0,
            component_bytes: size_of::<T>(),
            halo: 0..0,
            columns: Vec::new(),
        }
    }

    pub fn laid_out(self, layout: Layout, levels: usize) -> Self {
        Self {
            layout,
            levels,
            ..self
        }
    }

    pub fn in_halo(self, halo: Range<usize>) -> Self {
        Self { halo, ..self }
    }

    /// Gives names to some components.
    pub fn with_columns(
        mut self,
        role: Role,
        columns: impl IntoIterator<Item = (impl Into<String>, usize)>,
    ) -> Self {
        self.columns
            .extend(columns.into_iter().map(|(name, component)| Column {
                name: name.into(),
                component,
                role,
            }));
        self
    }

    /// A field that a case has no need of takes no memory.
    pub fn only_if(self, is_needed: bool) -> Option<Self> {
        is_needed.then_some(self)
    }

    /// The values in each component's array.
    pub fn stride(&self, extents: &Extents) -> usize {
        let count = extents.count(self.location);
        match self.layout {
            Layout::Pairs => count.next_multiple_of(GROUPS),
            Layout::Rows | Layout::Private => count,
        }
    }

    pub fn bytes(&self, extents: &Extents) -> usize {
        let arrays = self.levels * self.components + self.further_components;
        self.stride(extents)
            .saturating_mul(arrays * self.component_bytes)
    }
}
