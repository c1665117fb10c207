//! The network of a run that is one process.

use super::{Message, Network, Place, Reduction};

pub struct Alone;

impl Network for Alone {
    fn place(&self) -> Place {
        Place { rank: 0, size: 1 }
    }

    fn place_on_node(&self) -> Place {
        self.place()
    }

    fn reduce(&self, _: &mut [u64], _: Reduction) {}

    fn transpose(&self, words: &[u64]) -> Vec<u64> {
        words.to_vec()
    }

    fn broadcast(&self, _: usize, _: &mut [u8]) {}

    unsafe fn swap(&self, sends: &[Message], receives: &[Message], meanwhile: &mut dyn FnMut()) {
        assert!(sends.is_empty() && receives.is_empty(), "there is no peer");
        meanwhile();
    }
}
