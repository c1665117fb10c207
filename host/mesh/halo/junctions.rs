//! The cells at each node and its periodic copies, and walks through them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::mesh::buckets::sort_into_buckets;
use crate::mesh::elements::{ABSENT, Elements, find};

const CELLS_PER_TASK: usize = 1024;

/// A junction is known by the first of its nodes here, so adding nodes renames none.
pub(super) struct Junctions {
    of_node: Vec<u32>,
    of_family: FxHashMap<u64, u32>,
    starts: Vec<u32>,
    cells: Vec<u32>,
}

/// What every rank calls a junction.
pub(super) fn key(elements: &Elements, junction: u32) -> u64 {
    elements.families[junction as usize].min(elements.global_nodes[junction as usize])
}

impl Junctions {
    pub fn new(elements: &Elements) -> Self {
        let mut of_family = FxHashMap::default();
        let junction = |(&family, node): (&u64, u32)| match family {
            ABSENT => node,
            _ => *of_family.entry(family).or_insert(node),
        };
        let of_node: Vec<_> = elements.families.iter().zip(0..).map(junction).collect();
        let (starts, cells) = sort_into_buckets(of_node.len(), |visit| {
            for (index, cell) in (0..).zip(elements.cells.views()) {
                cell.corners
                    .iter()
                    .for_each(|&node| visit(index, of_node[node as usize] as usize));
            }
        });
        Self {
            of_node,
            of_family,
            starts,
            cells,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.of_node.len() as u32).filter(|&node| self.of(node) == node)
    }

    #[inline]
    pub fn of(&self, node: u32) -> u32 {
        self.of_node[node as usize]
    }

    /// The junction must have a node among `own_nodes`.
    pub fn with_key(&self, own_nodes: &[u64], key: u64) -> u32 {
        let plain = || find(own_nodes, key).expect("the directory knows who holds a node") as u32;
        self.of_family.get(&key).copied().unwrap_or_else(plain)
    }

    #[inline]
    pub fn cells(&self, junction: u32) -> &[u32] {
        let junction = junction as usize;
        &self.cells[self.starts[junction] as usize..self.starts[junction + 1] as usize]
    }

    /// The junctions that must be made whole before the balls round these cells can grow past
    /// `reach`. Drops the cells that need no more from the list.
    pub fn lacking(
        &self,
        elements: &Elements,
        is_whole: &[bool],
        reach: usize,
        unsure: &mut Vec<u32>,
    ) -> Vec<u32> {
        let test = |cells: &[u32]| {
            let mut walk = Walk {
                cells: Visited::new(elements.cells.len()),
                junctions: Visited::new(is_whole.len()),
                lacking: Visited::new(is_whole.len()),
            };
            let mut cells = cells.to_vec();
            cells.retain(|&cell| !walk.is_complete(self, elements, is_whole, reach, cell));
            (cells, walk.lacking.list)
        };
        let (cells, lacking): (Vec<_>, Vec<_>) =
            unsure.par_chunks(CELLS_PER_TASK).map(test).unzip();
        *unsure = cells.concat();
        let mut lacking = lacking.concat();
        lacking.sort_unstable();
        lacking.dedup();
        lacking
    }
}

/// A set of small numbers that keeps their order, and is quick to empty.
struct Visited {
    bits: Vec<u64>,
    list: Vec<u32>,
}

impl Visited {
    fn new(count: usize) -> Self {
        Self {
            bits: vec![0; count.div_ceil(64)],
            list: Vec::new(),
        }
    }

    #[inline(always)]
    fn insert(&mut self, number: u32) {
        let (word, bit) = (&mut self.bits[number as usize / 64], 1 << (number % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.list.push(number);
        }
    }

    fn clear(&mut self) {
        for number in self.list.drain(..) {
            self.bits[number as usize / 64] = 0;
        }
    }
}

struct Walk {
    cells: Visited,
    junctions: Visited,
    lacking: Visited,
}

impl Walk {
    /// Whether every layer that a cell needs is here. If not, notes what the next one lacks.
    fn is_complete(
        &mut self,
        junctions: &Junctions,
        elements: &Elements,
        is_whole: &[bool],
        reach: usize,
        centre: u32,
    ) -> bool {
        self.cells.clear();
        self.junctions.clear();
        self.cells.insert(centre);
        let mut layer_start = 0;
        while layer_start < self.cells.list.len() {
            let known = self.junctions.list.len();
            for &cell in &self.cells.list[layer_start..] {
                for &node in elements.cells.corners(cell as usize) {
                    self.junctions.insert(junctions.of(node));
                }
            }
            layer_start = self.cells.list.len();
            let reached = &self.junctions.list[known..];
            let mut partial = reached
                .iter()
                .filter(|&&at| !is_whole[at as usize])
                .peekable();
            if partial.peek().is_some() {
                partial.for_each(|&junction| self.lacking.insert(junction));
                return false;
            }
            for &junction in reached {
                for &cell in junctions.cells(junction) {
                    self.cells.insert(cell);
                }
                if self.cells.list.len() > reach {
                    return true;
                }
            }
        }
        true
    }
}
