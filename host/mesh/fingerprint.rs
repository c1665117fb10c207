//! A hash that tells whether a checkpoint belongs to a mesh.

use rayon::prelude::*;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::Mesh;

/// The least that a cell hashes. Checkpoints fix it for good.
const WORDS: usize = 2 + 3 * 8;

impl Mesh {
    /// A hash of the owned cells' global ids, shapes and corner positions. It is a wrapping sum
    /// over cells, so the whole mesh's fingerprint is the wrapping sum of its ranks'.
    pub fn fingerprint(&self) -> u64 {
        (0..self.owned)
            .into_par_iter()
            .map(|cell| self.cell_hash(cell))
            .reduce(|| 0, u64::wrapping_add)
    }

    fn cell_hash(&self, index: usize) -> u64 {
        let cell = self.cells.view(index);
        let mut words =
            SmallVec::<[u64; WORDS]>::from_slice(&[self.global_ids[index], cell.shape as u64]);
        // Adding zero makes the two signed zeros one.
        words.extend(
            cell.corners
                .iter()
                .flat_map(|&node| self.nodes[node as usize].map(|value| (value + 0.0).to_bits())),
        );
        words.resize(words.len().max(WORDS), 0);
        words.iter_mut().for_each(|word| *word = word.to_le());
        xxh3_64(bytemuck::cast_slice(&words))
    }
}
