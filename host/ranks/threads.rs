//! Ranks as threads of one process, so that tests and `eider verify` need no launcher.

use std::sync::mpsc::{Receiver, Sender, channel};

use bytemuck::cast_slice;

use super::{Message, Network, Place, Reduction, World};

struct Threads {
    place: Place,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

impl World {
    /// Does `work` on this many ranks, and returns what each of them gave.
    pub fn in_threads<T: Send>(size: usize, work: impl Fn(&Self) -> T + Sync) -> Vec<T> {
        let mut networks: Vec<_> = (0..size)
            .map(|rank| Threads {
                place: Place { rank, size },
                to: Vec::new(),
                from: Vec::new(),
            })
            .collect();
        for pair in 0..size * size {
            let (sender, receiver) = channel();
            networks[pair / size].to.push(sender);
            networks[pair % size].from.push(receiver);
        }
        std::thread::scope(|scope| {
            let start = |network: Threads| scope.spawn(|| work(&Self::new(network)));
            let ranks: Vec<_> = networks.into_iter().map(start).collect();
            ranks.into_iter().map(|rank| rank.join().unwrap()).collect()
        })
    }
}

impl Threads {
    fn trade(&self, words_for: impl Fn(usize) -> Vec<u64>) -> Vec<Vec<u64>> {
        for (peer, to) in self.to.iter().enumerate() {
            to.send(cast_slice(&words_for(peer)).to_vec()).unwrap();
        }
        let receive = |from: &Receiver<Vec<u8>>| {
            let bytes = from.recv().unwrap();
            bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u64::from_ne_bytes)
                .collect()
        };
        self.from.iter().map(receive).collect()
    }
}

impl Network for Threads {
    fn place(&self) -> Place {
        self.place
    }

    fn place_on_node(&self) -> Place {
        self.place
    }

    fn reduce(&self, words: &mut [u64], reduction: Reduction) {
        let combine = match reduction {
            Reduction::Sum => u64::wrapping_add,
            Reduction::Min => u64::min,
            Reduction::Max => u64::max,
        };
        let all = self.trade(|_| words.to_vec());
        for (index, word) in words.iter_mut().enumerate() {
            *word = all.iter().map(|list| list[index]).reduce(combine).unwrap();
        }
    }

    fn transpose(&self, words: &[u64]) -> Vec<u64> {
        self.trade(|peer| vec![words[peer]]).concat()
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        if self.place.rank == root {
            for to in &self.to {
                to.send(bytes.to_vec()).unwrap();
            }
        }
        bytes.copy_from_slice(&self.from[root].recv().unwrap());
    }

    unsafe fn swap(&self, sends: &[Message], receives: &[Message], meanwhile: &mut dyn FnMut()) {
        // SAFETY: the caller's contract, and these ranks pass only host memory.
        let bytes = |message: &Message| unsafe {
            std::slice::from_raw_parts_mut(message.address, message.bytes)
        };
        for message in sends {
            self.to[message.peer].send(bytes(message).to_vec()).unwrap();
        }
        meanwhile();
        for message in receives {
            bytes(message).copy_from_slice(&self.from[message.peer].recv().unwrap());
        }
    }
}
