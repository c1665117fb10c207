//! Makes a folder hold what a run had written when it made a checkpoint, and no more.

use std::path::Path;

use super::atomic::{self, write_error};
use super::claim::{Claim, move_into};
use super::history::Rows;
use super::layout::{self, CASE, CHECKPOINTS, HISTORY, PARTIAL, PROFILE, SNAPSHOTS, SUMMARY};
use super::restart::{Restart, has_case};
use super::samples::Samples;
use super::series::Series;
use crate::case::Case;
use crate::error::{Error, Result};

/// The output that a restart goes on from.
#[derive(Default)]
pub struct Earlier {
    pub rows: Rows,
    pub series: Series,
    pub samples: Samples,
}

/// Claims `root`, and puts the snapshots there in order. The history is the caller's to write.
pub fn take(
    root: &Path,
    overwrite: bool,
    case: &Case,
    restart: &Restart,
    rows_before: u64,
) -> Result<(Claim, Earlier)> {
    if restart.is_in_place {
        return cut_back(root, overwrite, case, restart, rows_before);
    }
    let (home, mut earlier, mut surfaces) = (restart.home(), Earlier::default(), Vec::new());
    if let Some(home) = &home {
        let names = layout::reserved_entries(home).map_err(|cause| {
            Error::input(format!("cannot look for snapshots: {cause}")).at(home.display())
        })?;
        (earlier.rows, earlier.series) = (
            read_rows(home, rows_before)?,
            Series::find(SNAPSHOTS, home, &names)?,
        );
        earlier.series.split_after(restart.snapshots_until);
        earlier.samples = Samples::find(home, &names)?;
        earlier.samples.split_after(restart.snapshots_until);
        surfaces.extend(
            names
                .into_iter()
                .filter(|name| earlier.series.has_surface(name)),
        );
    }
    let claim = Claim::new(root, overwrite, case)?;
    if let Some(home) = home {
        for name in earlier
            .series
            .names()
            .chain([layout::linked_mesh()])
            .chain(surfaces)
            .chain(earlier.samples.names())
        {
            atomic::share(&home.join(&name), &root.join(&name))?;
        }
        earlier.series.write_index(root)?;
        earlier.samples.write_indices(root)?;
    }
    Ok((claim, earlier))
}

fn read_rows(folder: &Path, before: u64) -> Result<Rows> {
    Rows::read(folder, before).map_err(|cause| {
        Error::input(format!("cannot read the history: {cause}"))
            .at(folder.join(HISTORY).display())
            .help("make it readable, or move it away")
    })
}

/// A kill may come between any two of these changes. So the summary goes first and then the later
/// checkpoints, after which no restart can count on what is yet to go.
fn cut_back(
    root: &Path,
    overwrite: bool,
    case: &Case,
    restart: &Restart,
    rows_before: u64,
) -> Result<(Claim, Earlier)> {
    let (mut claim, names) = Claim::keeping(root, case)?;
    let (rows, mut series) = (
        read_rows(root, rows_before)?,
        Series::find(SNAPSHOTS, root, &names)?,
    );
    let mut later_series = series.split_after(restart.snapshots_until);
    let mut samples = Samples::find(root, &names)?;
    let mut later_samples = samples.split_after(restart.snapshots_until);

    let is_later = |name: &&String| CHECKPOINTS.number(name) > Some(restart.run_state.step);
    let checkpoints: Vec<_> = names.iter().rev().filter(is_later).cloned().collect();
    // After a plain stop or kill, the run is about to write again all that goes.
    let is_recomputed = has_case(root, case) && checkpoints.is_empty() && !rows.has_strays;
    let mut aside = None;
    // A checkpoint that was copied here alone has no results beside it.
    if !is_recomputed && !overwrite && names.len() > 1 {
        let folder = claim.make_aside(root);
        let folder = aside.insert(folder.map_err(|cause| write_error(root, cause))?);
        for name in [CASE, HISTORY, SUMMARY, &layout::linked_mesh()] {
            atomic::share(&root.join(name), &folder.join(name))?;
        }
        later_series.write_index(folder)?;
        later_samples.write_indices(folder)?;
    }

    atomic::remove(&root.join(SUMMARY))?;
    // Tables sort last, and must go while a snapshot still marks them as the run's.
    let is_surface = |name: &&String| {
        name.starts_with(layout::SURFACES) && !name.ends_with(PARTIAL) && !series.has_surface(name)
    };
    let surfaces = names.iter().rev().filter(is_surface).cloned();
    for name in checkpoints
        .into_iter()
        .chain(surfaces)
        .chain(later_series.names())
        .chain(later_samples.names())
        .chain(names.iter().find(|name| *name == PROFILE).cloned())
    {
        match &aside {
            Some(aside) => {
                move_into(aside, root, &name).map_err(|cause| write_error(root, cause))?
            }
            None => atomic::remove(&root.join(name))?,
        }
    }
    for name in names.iter().filter(|name| name.ends_with(PARTIAL)) {
        atomic::remove(&root.join(name))?;
    }
    series.write_index(root)?;
    samples.write_indices(root)?;
    Ok((
        claim,
        Earlier {
            rows,
            series,
            samples,
        },
    ))
}
