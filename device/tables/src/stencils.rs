//! The kernels that write each cell's stencil.
//!
//! An entry is first a name: a cell of the mesh, or after those a place in the set of [`Images`].
//! Once every name in use is known, [`number_stencils`] turns names into slots.

use eider_core::parallel::{GROUPS, Team, TeamShape, View};

use crate::key::Key;
use crate::visited::{first_slot, next_slot};

/// Probes after which the set of images counts as full.
const MOST_PROBES: usize = 256;

pub const NUMBERING_SHAPE: TeamShape = TeamShape {
    items: 16 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

/// A bit for each index, which any lane may set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Marks {
    pub words: View<u64>,
}

impl Marks {
    #[inline(always)]
    fn set(self, index: usize) {
        self.words.atomic_or(index / 64, 1 << (index % 64));
    }
}

/// Mirror images, each as the name of what is mirrored and the mirror. Where an image lies in the
/// set depends on the order of arrival, which its slot does not.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Images {
    pub first_name: u32,
    pub places: View<u64>,
}

impl Images {
    /// The name and mirror that a place holds, if any.
    pub fn decode(place: u64) -> Option<(u32, u32)> {
        (place != 0).then(|| ((place >> 32) as u32 - 1, place as u32))
    }

    /// The name after the last stands for any image that found no place.
    #[inline(always)]
    fn name(self, source: u32, mirror: u32) -> u32 {
        let (value, places) = (
            u64::from(source + 1) << 32 | u64::from(mirror),
            self.places.len(),
        );
        let mut place = first_slot(value, places);
        for _ in 0..MOST_PROBES.min(places) {
            let held = self.places.atomic_claim(place, value);
            if held == 0 || held == value {
                return self.first_name + place as u32;
            }
            place = next_slot(place, places);
        }
        self.first_name + places as u32
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StencilJob {
    pub key: View<f64>,
    pub picks: View<u16>,
    /// Its entries are `GROUPS` apart.
    pub stencil: View<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StencilArguments {
    pub jobs: View<StencilJob>,
    pub images: Images,
    /// The cells before this are not in the halo.
    pub owned: u32,
    /// By name: the images that are read, and the halo cells that are read, directly or in a mirror.
    pub is_read: Marks,
    /// By cell: whether its stencil reads the halo.
    pub reads_halo: Marks,
}

/// A short stencil is filled up with its own cell, whose difference is zero.
#[inline(always)]
pub fn write_stencils(arguments: &StencilArguments, team: Team) {
    let images = arguments.images;
    for index in team.each(arguments.jobs.len()) {
        let StencilJob {
            key,
            picks,
            stencil,
        } = arguments.jobs.get(index);
        let key = Key::read(key);
        for row in team.tasks(stencil.len().div_ceil(GROUPS)) {
            let pick = if row < picks.len() { picks.get(row) } else { 0 };
            let entry = key.entries.get(pick.into());
            let mut name = entry.cell;
            for mirror in key.mirrors(entry.image) {
                name = images.name(name, mirror);
                if (name - images.first_name) as usize == images.places.len() {
                    break;
                }
            }
            if name != entry.cell {
                arguments.is_read.set(name as usize);
            }
            if entry.cell >= arguments.owned && pick != 0 {
                arguments.is_read.set(entry.cell as usize);
                arguments.reads_halo.set(key.entries.get(0).cell as usize);
            }
            stencil.set(row * GROUPS, name);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct NumberArguments {
    pub stencils: View<u32>,
    /// By name.
    pub slots: View<u32>,
}

#[inline(always)]
pub fn number_stencils(arguments: &NumberArguments, team: Team) {
    let NumberArguments { stencils, slots } = *arguments;
    for index in team.local_range(stencils.len()) {
        stencils.set(index, slots.get(stencils.get(index) as usize));
    }
}
