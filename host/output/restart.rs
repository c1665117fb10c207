//! Choosing the checkpoint that a run goes on from, and reading it on every rank.

use std::fs;
use std::path::{Path, PathBuf};

use super::checkpoint::{self, Checkpoint, Unusable};
use super::layout::{self, CASE, CHECKPOINTS, SUMMARY};
use super::summary::Ending;
use super::{Identity, Status, claim};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::fields::{RunState, Solution};
use crate::ranks::World;

/// A sound checkpoint. Its methods that return a `Result` are collective.
pub struct Restart {
    world: World,
    pub run_state: RunState,
    /// The time of the last timed snapshot that is not to be taken again.
    pub snapshots_until: f64,
    /// Whether the output folder has this checkpoint among its own.
    pub is_in_place: bool,
    /// Only the leader has it open.
    checkpoint: Option<Checkpoint>,
}

impl Restart {
    /// The checkpoint in this file, for a run that writes to `root`.
    pub fn from_file(world: &World, path: &Path, root: Option<&Path>) -> Result<Self> {
        let mut is_in_place = false;
        let checkpoint = world.on_root(|| {
            root.map(claim::wait_until_free).transpose()?;
            if path.is_dir() {
                return Err(Error::input("a folder is not a checkpoint")
                    .at(format!("--restart {}", path.display()))
                    .help("name a file in its checkpoints folder, or use --restart latest"));
            }
            let checkpoint = Checkpoint::open(path)?;
            let Some(root) = root else {
                return Ok(checkpoint);
            };
            let own = root.join(CHECKPOINTS.name(checkpoint.header.run_state.step));
            let is_twin = || match Checkpoint::try_open(&own) {
                Ok(own) => Ok(own.is_twin_of(&checkpoint)),
                Err(Unusable::Damaged(_)) => Ok(false),
                Err(why) => Err(why.at(&own)),
            };
            is_in_place = own.exists()
                && (fs::canonicalize(&own).ok() == fs::canonicalize(path).ok() || is_twin()?);
            Ok(checkpoint)
        })?;
        Self::new(world, checkpoint, world.any(is_in_place)?)
    }

    /// The latest sound checkpoint in `root`, if any. The leader hears of each one passed over.
    pub fn latest(
        world: &World,
        root: &Path,
        pass_over: impl FnMut(&Path, &str),
    ) -> Result<Option<Self>> {
        let checkpoint = world.on_root(|| latest(root, pass_over))?.flatten();
        let exists = world.any(checkpoint.is_some())?;
        let restart = exists.then(|| Self::new(world, checkpoint, true));
        restart.transpose()
    }

    /// The same for another run's folder, which that run may still be writing to.
    pub fn last(world: &World, root: &Path) -> Result<Option<Self>> {
        let checkpoint = world.on_root(|| soundest(root, |_, _| {}))?.flatten();
        let exists = world.any(checkpoint.is_some())?;
        exists
            .then(|| Self::new(world, checkpoint, false))
            .transpose()
    }

    fn new(world: &World, checkpoint: Option<Checkpoint>, is_in_place: bool) -> Result<Self> {
        let headers = || checkpoint.iter().map(|checkpoint| &checkpoint.header);
        let run_state = headers().map(|header| header.run_state);
        let snapshots_until = headers().map(|header| header.snapshots_until);
        Ok(Self {
            world: world.clone(),
            run_state: world.broadcast(0, run_state.collect())?[0],
            snapshots_until: world.broadcast(0, snapshots_until.collect())?[0],
            is_in_place,
            checkpoint,
        })
    }

    /// The file. Only the leader knows it.
    pub fn path(&self) -> &Path {
        let checkpoint = self.checkpoint.as_ref();
        checkpoint.map_or(Path::new(""), |checkpoint| &checkpoint.path)
    }

    /// The output folder that the checkpoint lies in, if it is where a run put it.
    pub(super) fn home(&self) -> Option<PathBuf> {
        let path = fs::canonicalize(self.path()).ok()?;
        let home = path.parent()?.parent()?;
        (home.join(CHECKPOINTS.name(self.run_state.step)) == path).then(|| home.to_owned())
    }

    /// The values of [`Solution::blocks`], on every rank.
    pub fn blocks(&self) -> Result<Vec<f64>> {
        let own = self
            .checkpoint
            .as_ref()
            .map_or(Ok(Vec::new()), Checkpoint::blocks);
        self.world.broadcast(0, self.world.agree(own)?)
    }

    /// Replaces a new solver's solution by the checkpoint's, or refuses one of another run.
    pub fn fill(&self, identity: &Identity, solution: &mut Solution) -> Result<()> {
        let refusal = self.checkpoint.as_ref().and_then(|checkpoint| {
            let (own, wanted) = (checkpoint.variables(), &solution.conserved.names);
            let variables = || format!("other variables: {own:?}, and the case has {wanted:?}");
            let difference = checkpoint.header.identity.difference(identity);
            difference.or_else(|| (own != wanted).then(variables))
        });
        self.world.agree(refusal.map_or(Ok(()), |difference| {
            Err(Error::input(format!("the checkpoint is for {difference}"))
                .at(self.path().display())
                .help("use the [mesh], [gas], [rans] or [mhd] of the run that wrote it, or leave out --restart"))
        }))?;
        solution.run_state = self.run_state;
        checkpoint::fill(&self.world, self.checkpoint.as_ref(), solution)
    }

    /// Whether `root` holds a run of this very case that was done at this checkpoint.
    pub fn is_end_of(&self, root: &Path, case: &Case) -> Result<bool> {
        let is_done = || {
            let ending = Ending::read(&root.join(SUMMARY)).ok().flatten();
            ending.is_some_and(|end| end.status == Status::Done && end.steps == self.run_state.step)
        };
        let holds = self.world.is_root() && self.is_in_place && has_case(root, case) && is_done();
        self.world.any(holds)
    }
}

pub fn has_case(root: &Path, case: &Case) -> bool {
    fs::read(root.join(CASE)).is_ok_and(|text| text == case.filled_in.as_bytes())
}

fn unlisted(root: &Path, cause: std::io::Error) -> Error {
    Error::input(format!("cannot look for checkpoints: {cause}"))
        .at(root.display())
        .help("try again when the folder can be read")
}

fn latest(root: &Path, pass_over: impl FnMut(&Path, &str)) -> Result<Option<Checkpoint>> {
    if !layout::is_folder(root).map_err(|cause| unlisted(root, cause))? {
        return Ok(None);
    }
    claim::wait_until_free(root)?;
    soundest(root, pass_over)
}

fn soundest(root: &Path, mut pass_over: impl FnMut(&Path, &str)) -> Result<Option<Checkpoint>> {
    let mut steps = CHECKPOINTS
        .numbers(root)
        .map_err(|cause| unlisted(root, cause))?;
    steps.sort_unstable();
    for step in steps.into_iter().rev() {
        let path = root.join(CHECKPOINTS.name(step));
        match Checkpoint::try_open(&path) {
            Ok(checkpoint) if checkpoint.header.run_state.step == step => {
                return Ok(Some(checkpoint));
            }
            Ok(_) => pass_over(&path, "it is not of the step that its name gives"),
            Err(Unusable::Damaged(error)) => pass_over(&path, error.message()),
            Err(why) => return Err(why.at(&path)),
        }
    }
    Ok(None)
}
