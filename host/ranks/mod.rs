//! The processes of a run, and what they do together.
//!
//! A collective operation is one that every rank must call, in the same order. Each begins with a
//! roll call. A rank that meets an error just returns it, and answers the others' next roll call
//! from [`World::agree`]. So all of them end with that one error, and none waits for ever.

mod alone;
mod cores;
mod grid;
mod launcher;
#[cfg(feature = "mpi")]
mod mpi;
mod partition_stats;
#[cfg(test)]
mod tests;
mod threads;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

pub use grid::RankGrid;
pub use partition_stats::{PartitionStats, RankCounts};

use crate::error::{Error, Result};
use launcher::Launcher;

/// How words from every rank become one. Sums wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

/// Bytes on their way to or from another rank. They may be in a GPU's memory.
#[derive(Clone, Copy)]
pub struct Message {
    pub peer: usize,
    pub address: *mut u8,
    pub bytes: usize,
}

/// A place among some ranks.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub rank: usize,
    pub size: usize,
}

/// What carries messages between ranks.
trait Network {
    fn place(&self) -> Place;
    fn place_on_node(&self) -> Place;
    fn reduce(&self, words: &mut [u64], reduction: Reduction);
    /// Gives each rank one word, and returns the one from each.
    fn transpose(&self, words: &[u64]) -> Vec<u64>;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// # Safety
    /// As for [`World::swap`].
    unsafe fn swap(&self, sends: &[Message], receives: &[Message], meanwhile: &mut dyn FnMut());
    /// Ends every rank at once, if there are others.
    fn abort(&self, _status: u8) {}
}

/// A handle on every rank of the run.
#[derive(Clone)]
pub struct World {
    network: Rc<dyn Network>,
    /// An error that put this rank out of step with the others, after which it cannot reach them.
    stranded_by: Rc<OnceCell<Error>>,
}

impl World {
    fn new(network: impl Network + 'static) -> Self {
        Self {
            network: Rc::new(network),
            stranded_by: Rc::default(),
        }
    }

    pub fn alone() -> Self {
        Self::new(alone::Alone)
    }

    /// The ranks that a launcher started. Without one, MPI is left alone, as it is slow to start.
    #[cfg(feature = "mpi")]
    pub fn join() -> Result<Self> {
        let (launcher, library) = (Launcher::find(), mpi::library());
        // Open MPI would abort. Others may be linked to ask Slurm itself.
        let may_ask = launcher.is_some() && !library.starts_with("Open MPI");
        let world = if launcher::offers_place() || may_ask {
            Self::new(mpi::Mpi::start()?)
        } else {
            Self::alone()
        };
        match launcher.filter(|_| world.size() == 1) {
            None => Ok(world),
            Some(launcher) => Err(launcher.refusal(
                &format!("this binary's {library} cannot join them"),
                "use that MPI's own mpirun, or one of the kinds in `srun --mpi=list`, such as pmix",
            )),
        }
    }

    #[cfg(not(feature = "mpi"))]
    pub fn join() -> Result<Self> {
        match Launcher::find() {
            None => Ok(Self::alone()),
            Some(launcher) => Err(launcher.refusal(
                "this binary was built without MPI",
                "build it with `make gpu` or `--features mpi`, or give pip `--config-settings build-args=--features=mpi`",
            )),
        }
    }

    pub fn rank(&self) -> usize {
        self.network.place().rank
    }

    pub fn size(&self) -> usize {
        self.network.place().size
    }

    /// Whether this is the rank that prints and writes files.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// This rank among those that share its machine.
    pub fn place_on_node(&self) -> Place {
        self.network.place_on_node()
    }

    /// This rank's even share of `count` things in a row.
    pub fn local_range(&self, count: u64) -> Range<u64> {
        let start = |rank: usize| (u128::from(count) * rank as u128 / self.size() as u128) as u64;
        start(self.rank())..start(self.rank() + 1)
    }

    /// Collective: the result, or the error of the lowest rank that has one.
    /// Code that goes on after an error must pass it through here first.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        match result {
            Err(error) if error.is_known_to_all => Err(error),
            Err(error) => self.roll_call(Some(&error)).and(Err(error)),
            Ok(value) => self.roll_call(None).map(|()| value),
        }
    }

    fn roll_call(&self, error: Option<&Error>) -> Result<()> {
        if let Some(error) = self.stranded_by() {
            return Err(error.clone());
        }
        let mut first = [error.map_or(u64::MAX, |_| self.rank() as u64)];
        self.network.reduce(&mut first, Reduction::Min);
        if first == [u64::MAX] {
            return Ok(());
        }
        let bytes = serde_json::to_vec(&error).expect("an error is plain text");
        let error: Error = serde_json::from_slice(&self.spread(first[0] as usize, bytes))
            .expect("the rank sent an error");
        Err(error.known_to_all())
    }

    fn spread<T: Pod>(&self, root: usize, mut values: Vec<T>) -> Vec<T> {
        let mut length = [values.len()];
        self.network.broadcast(root, cast_slice_mut(&mut length));
        values.resize(length[0], T::zeroed());
        self.network.broadcast(root, cast_slice_mut(&mut values));
        values
    }

    /// Collective: the values that `root` has.
    pub fn broadcast<T: Pod>(&self, root: usize, values: Vec<T>) -> Result<Vec<T>> {
        self.roll_call(None)?;
        Ok(self.spread(root, values))
    }

    /// Collective: does `work` on the leader alone, and tells every rank if it fails.
    pub fn on_root<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.agree(self.is_root().then(work).transpose())
    }

    /// Collective: combines each word with the same word of every other rank.
    pub fn reduce(&self, words: &mut [u64], reduction: Reduction) -> Result<()> {
        self.roll_call(None)?;
        self.network.reduce(words, reduction);
        Ok(())
    }

    /// Collective.
    pub fn combine(&self, word: u64, reduction: Reduction) -> Result<u64> {
        let mut words = [word];
        self.reduce(&mut words, reduction).map(|()| words[0])
    }

    /// Collective.
    pub fn sum(&self, word: u64) -> Result<u64> {
        self.combine(word, Reduction::Sum)
    }

    /// Collective.
    pub fn any(&self, holds: bool) -> Result<bool> {
        Ok(self.sum(holds.into())? > 0)
    }

    /// Collective: every rank's value, in the order of the ranks.
    pub fn gather<T: Pod>(&self, value: T) -> Result<Vec<T>> {
        // Each word is zero on all ranks but one, so a sum gathers them.
        let mut words = vec![0; (self.size() * size_of::<T>()).div_ceil(size_of::<u64>())];
        let place = self.rank() * size_of::<T>()..(self.rank() + 1) * size_of::<T>();
        cast_slice_mut::<_, u8>(&mut words)[place].copy_from_slice(bytemuck::bytes_of(&value));
        self.reduce(&mut words, Reduction::Sum)?;
        let values = cast_slice::<_, u8>(&words).chunks_exact(size_of::<T>());
        Ok(values
            .take(self.size())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    /// Collective: gives each rank its list, and returns the list from each.
    pub fn all_to_all<T: Pod>(&self, mut outgoing: Vec<Vec<T>>) -> Result<Vec<Vec<T>>> {
        assert_eq!(outgoing.len(), self.size(), "one list for each rank");
        self.roll_call(None)?;
        let own = std::mem::take(&mut outgoing[self.rank()]);
        let lengths: Vec<_> = outgoing.iter().map(|list| list.len() as u64).collect();
        let lengths = self.network.transpose(&lengths).into_iter();
        let mut incoming: Vec<_> = lengths
            .map(|length| vec![T::zeroed(); length as usize])
            .collect();
        let (sends, receives) = (messages(&mut outgoing), messages(&mut incoming));
        // SAFETY: the lists are live and apart, and each peer was told its length.
        unsafe { self.network.swap(&sends, &receives, &mut || ()) };
        incoming[self.rank()] = own;
        Ok(incoming)
    }

    /// Collective: does work whose messages cannot afford roll calls. An error in it strands this
    /// rank, which must then [`Self::abort`].
    pub fn in_lockstep<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.roll_call(None)?;
        work().inspect_err(|error| {
            if self.size() > 1 {
                self.stranded_by.get_or_init(|| error.clone());
            }
        })
    }

    pub fn stranded_by(&self) -> Option<&Error> {
        self.stranded_by.get()
    }

    /// Sends and receives, and does `meanwhile` before it waits. It is for [`Self::in_lockstep`].
    ///
    /// # Safety
    /// Each message is live memory that `meanwhile` leaves alone, no two that are received overlap,
    /// and each peer has the other end of it, with the same length.
    pub unsafe fn swap(
        &self,
        sends: &[Message],
        receives: &[Message],
        meanwhile: &mut dyn FnMut(),
    ) {
        // SAFETY: the caller's contract.
        unsafe { self.network.swap(sends, receives, meanwhile) }
    }

    /// As [`Self::reduce`], but for [`Self::in_lockstep`].
    pub fn reduce_at_once(&self, words: &mut [u64], reduction: Reduction) {
        self.network.reduce(words, reduction);
    }

    /// Ends every rank with this exit status. It returns only if there are no others.
    pub fn abort(&self, status: u8) {
        self.network.abort(status);
    }
}

fn messages<T: Pod>(lists: &mut [Vec<T>]) -> Vec<Message> {
    let lists = lists.iter_mut().enumerate();
    lists
        .filter(|(_, list)| !list.is_empty())
        .map(|(peer, list)| Message {
            peer,
            address: list.as_mut_ptr().cast(),
            bytes: size_of_val(list.as_slice()),
        })
        .collect()
}
