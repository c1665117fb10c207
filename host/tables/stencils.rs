//! Runs the stencil search for every cell, and fits each distinct key once.

use std::array::from_fn;
use std::sync::{Arc, Mutex, OnceLock};

use eider_device::math::{Matrix, add};
use eider_device::parallel::{GROUPS, Team, TeamShape, View};
use eider_device::teno::setup::{self, ATTEMPTS, Fit, Frame, Key, Request, Search, Topology};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::adjacency::{NodeCells, read_only};
use super::mirrors::{MirrorImage, Planes};
use super::table::Table;
use super::{Numbering, Ranks};
use crate::mesh::Mesh;

pub struct Stencil {
    pub table: Arc<Table>,
    pub ranks: Ranks,
    /// Cells of the mesh, with mirror images numbered after them, until
    /// [`Finder::finish`] turns both into slots.
    pub entries: Vec<u32>,
}

impl Stencil {
    /// Whether enough cells have this table to fill a batch. Only stencils hold tables.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.table) >= GROUPS
    }
}

/// A number for each cell seen through each list of mirrors.
type ImageNumbers = FxHashMap<(u32, Vec<u32>), u32>;
/// The table of each key's hash, or `None` if the key asks for a larger pool.
type TableCache = FxHashMap<u128, Arc<OnceLock<Option<Arc<Table>>>>>;

pub struct Finder<'a> {
    mesh: &'a Mesh,
    node_cells: &'a NodeCells,
    planes: &'a Planes,
    frames: Vec<Frame>,
    is_axisymmetric: bool,
    images: Mutex<ImageNumbers>,
}

/// One thread's scratch.
struct Worker {
    team: Team,
    search: Search,
    key: Key,
    fit: Fit,
    key_words: Vec<f64>,
    _memory: Vec<f64>,
}

impl Worker {
    fn new() -> Self {
        let mut memory = vec![0.0; Search::SCRATCH_WORDS + Key::SCRATCH_WORDS + Fit::SCRATCH_WORDS];
        // SAFETY: the worker owns the memory, and only one thread uses it.
        let mut scratch = unsafe { View::new(memory.as_mut_ptr(), memory.len()) };
        Self {
            team: Team {
                index: 0,
                count: 1,
                shape: TeamShape::THREADS,
                scratch,
            },
            search: Search::new(&mut scratch),
            key: Key::new(&mut scratch),
            fit: Fit::new(&mut scratch),
            key_words: Vec::new(),
            _memory: memory,
        }
    }

    fn key_hash(&mut self) -> u128 {
        let words = self.key.words();
        self.key_words.clear();
        self.key_words
            .extend((0..words.len()).map(|index| words.get(index)));
        xxh3_128(bytemuck::cast_slice(&self.key_words))
    }
}

fn frames(mesh: &Mesh) -> Vec<Frame> {
    let spread = |cell| setup::spread(&mesh.cell_geometry(cell), mesh.centroids[cell]);
    let spreads: Vec<Matrix> = (0..mesh.cells.len()).into_par_iter().map(spread).collect();
    let frame = |cell: usize| {
        let mut spacing = spreads[cell];
        for face in mesh.faces_of(cell).map(|face| mesh.faces[face as usize]) {
            // Past a boundary stands the cell's own image.
            let other = if face.left.cell as usize == cell {
                face.right.unwrap_or(face.left)
            } else {
                face.left
            };
            spacing = from_fn(|row| add(spacing[row], spreads[other.cell as usize][row]));
        }
        Frame::new(mesh.dimension, spacing, mesh.volumes[cell])
    };
    (0..mesh.reconstructed).into_par_iter().map(frame).collect()
}

impl<'a> Finder<'a> {
    pub fn new(
        mesh: &'a Mesh,
        node_cells: &'a NodeCells,
        planes: &'a Planes,
        is_axisymmetric: bool,
    ) -> Self {
        Self {
            mesh,
            node_cells,
            planes,
            frames: frames(mesh),
            is_axisymmetric,
            images: Mutex::default(),
        }
    }

    /// Each reconstructed cell's stencil for a table of this order, from a fit of this degree.
    pub fn find(&self, order: usize, degree: usize) -> Vec<Stencil> {
        let (mesh, tables) = (self.mesh, Mutex::default());
        let topology = Topology {
            dimension: mesh.dimension,
            nodes: read_only(&mesh.nodes),
            next_twin: read_only(&mesh.next_twin),
            cells: read_only(&mesh.cells),
            centroids: read_only(&mesh.centroids),
            node_cells: self.node_cells.view(),
            node_planes: self.planes.at_nodes.view(),
        };
        let stencil = |worker: &mut Worker, (cell, &frame): (usize, &Frame)| {
            let request = Request {
                cell: cell as u32,
                shape: mesh.cells[cell].shape,
                frame,
                order,
                degree,
                is_axisymmetric: self.is_axisymmetric,
                attempt: 0,
            };
            self.stencil(worker, &topology, &tables, request)
        };
        self.frames
            .par_iter()
            .enumerate()
            .with_min_len(64)
            .map_init(Worker::new, stencil)
            .collect()
    }

    fn stencil(
        &self,
        worker: &mut Worker,
        topology: &Topology,
        tables: &Mutex<TableCache>,
        request: Request,
    ) -> Stencil {
        let table = (0..ATTEMPTS).find_map(|attempt| {
            setup::make_key(
                worker.team,
                topology,
                &Request { attempt, ..request },
                &worker.search,
                &worker.key,
            );
            let hash = worker.key_hash();
            let cached = tables
                .lock()
                .expect("no worker panicked")
                .entry(hash)
                .or_default()
                .clone();
            let fit = || {
                Table::from_fit(
                    &worker.fit,
                    setup::make_table(worker.team, &worker.key, &worker.fit),
                )
            };
            cached.get_or_init(|| fit().map(Arc::new)).clone()
        });
        let table = table.expect("the last attempt always gives a table");
        let ranks = Ranks {
            faces: from_fn(|face| worker.key.face_rank(face)),
            points: from_fn(|face| from_fn(|point| worker.key.point_rank(face, point))),
        };
        Stencil {
            entries: self.entries(&worker.search, &table),
            table,
            ranks,
        }
    }

    fn entries(&self, search: &Search, table: &Table) -> Vec<u32> {
        let mut images = None;
        let number = |&entry: &u16| {
            let candidate = search.entry(entry.into());
            let mirrors: Vec<_> = search.mirrors(candidate.image).collect();
            if mirrors.is_empty() {
                return candidate.index;
            }
            let images =
                images.get_or_insert_with(|| self.images.lock().expect("no worker panicked"));
            let next = (self.mesh.cells.len() + images.len()) as u32;
            *images.entry((candidate.index, mirrors)).or_insert(next)
        };
        table.stencil.iter().map(number).collect()
    }

    /// Orders the mirror images as their cells are ordered, and turns every entry into a slot.
    pub fn finish<'s>(
        self,
        numbering: &Numbering,
        stencils: impl Iterator<Item = &'s mut Stencil>,
    ) -> Option<(Vec<Frame>, Vec<MirrorImage>)> {
        let mesh = self.mesh;
        let mut images: Vec<_> = self
            .images
            .into_inner()
            .expect("no worker panicked")
            .into_iter()
            .collect();
        images.par_sort_unstable_by(|(first, _), (second, _)| {
            let key = |&(cell, _): &(u32, _)| {
                (cell as usize >= mesh.owned, numbering.slots[cell as usize])
            };
            let ((first_is_halo, first_slot), (second_is_halo, second_slot)) =
                (key(first), key(second));
            (first_is_halo, &first.1, first_slot).cmp(&(second_is_halo, &second.1, second_slot))
        });
        let mut slots = numbering.slots.clone();
        slots.resize(mesh.cells.len() + images.len(), 0);
        for (place, (_, number)) in images.iter().enumerate() {
            slots[*number as usize] = (mesh.cells.len() + place) as u32;
        }
        stencils
            .flat_map(|stencil| &mut stencil.entries)
            .for_each(|entry| *entry = slots[*entry as usize]);
        let behind_faces = |((cell, mirrors), _): ((u32, Vec<u32>), u32)| {
            let face = |mirror| {
                self.planes
                    .nearest_face(mesh, self.node_cells, cell, mirror)
            };
            let faces = mirrors.into_iter().map(face).collect::<Option<_>>()?;
            Some(MirrorImage { cell, faces })
        };
        let images = images
            .into_par_iter()
            .map(behind_faces)
            .collect::<Option<_>>()?;
        Some((self.frames, images))
    }
}
