//! A hash that tells whether a checkpoint belongs to a mesh.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Mesh;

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
        let cell = &self.cells[index];
        let mut words = [0; 2 + 3 * 8];
        words[0] = self.global_ids[index];
        words[1] = cell.shape as u64;
        for (slot, &node) in words[2..].chunks_exact_mut(3).zip(cell.corners()) {
            // Adding zero makes the two signed zeros one.
            slot.copy_from_slice(&self.nodes[node as usize].map(|value| (value + 0.0).to_bits()));
        }
        xxh3_64(words.map(u64::to_le_bytes).as_flattened())
    }
}
