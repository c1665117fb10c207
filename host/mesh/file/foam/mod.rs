//! Reads OpenFOAM's `polyMesh` folder.

mod patches;
mod stream;

use std::io::Read;
use std::path::{Path, PathBuf};

use super::loose::{Loose, Part};
use super::scanner::{Scanner, unreadable};
use super::{Contents, open};
use crate::error::{Error, Result};
use crate::mesh::polytope::MOST_FACE_CORNERS;
use crate::ranks::World;
use stream::{List, Stream};

const FILES: [&str; 5] = ["boundary", "points", "faces", "owner", "neighbour"];
pub(super) const INCONSISTENT: &str =
    "the files are damaged, or are of different meshes: run checkMesh, or make the mesh again";

/// Collective. The folder is a case, its `constant`, or its `polyMesh`.
pub(super) fn read(world: &World, folder: &Path) -> Result<Contents> {
    let mut loose = Loose::new(world, 0);
    world.agree(find_files(folder).and_then(|paths| {
        let names = paths.each_ref().map(|path| path.display().to_string());
        scan(&|file| open(&paths[file]), &names, &mut loose)
    }))?;
    loose.finish(world)
}

fn find_files(folder: &Path) -> Result<[PathBuf; 5]> {
    let find = |folder: &Path, name: &str| {
        [name.to_owned(), format!("{name}.gz")]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|path| path.exists())
    };
    // snappyHexMesh and refineMesh leave the mesh that they started from in its place.
    let time = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.ok()?.path();
        let time = path.file_name()?.to_str()?.parse::<f64>().ok()?;
        find(&path.join("polyMesh"), "faces").map(|_| (time, path))
    };
    let times = folder.read_dir().into_iter().flatten().filter_map(time);
    if let Some((_, latest)) = times.max_by(|one, other| one.0.total_cmp(&other.0)) {
        return Err(Error::input(
            "this case has a mesh in a time folder, which may be later than that in `constant`",
        )
        .help(format!(
            "name the one that you mean: {} or {}",
            latest.display(),
            folder.join("constant").display()
        )));
    }
    let folders = ["constant/polyMesh", "polyMesh", ""].map(|inner| folder.join(inner));
    let Some(folder) = folders
        .iter()
        .find(|folder| FILES.iter().any(|name| find(folder, name).is_some()))
    else {
        return Err(Error::input("this folder holds no OpenFOAM mesh")
            .help("name a mesh file, or an OpenFOAM case that has constant/polyMesh"));
    };
    if let Some(name) = FILES.iter().find(|name| find(folder, name).is_none()) {
        return Err(Error::input(format!("the mesh has no file {name:?}"))
            .at(folder.display())
            .help(format!("copy the whole folder, with {}", FILES.join(", "))));
    }
    Ok(FILES.map(|name| find(folder, name).unwrap_or_default()))
}

/// `open` and `names` take a file's place in [`FILES`].
pub(super) fn scan(
    open: &dyn Fn(usize) -> std::io::Result<Box<dyn Read>>,
    names: &[String; 5],
    loose: &mut Loose,
) -> Result<()> {
    let stream = |file: usize| {
        let source = open(file).map_err(|cause| unreadable(cause).at(&names[file]))?;
        Stream::new(Scanner::new(source, &names[file]))
    };
    let patches = patches::read(&mut stream(0)?, loose)?;
    let (mut points, mut count) = (stream(1)?, 0);
    let mut list = points.begin_list(loose.limit())?;
    while points.goes_on(&mut list)? {
        loose.add_node(count, points.point()?);
        count += 1;
    }
    points.scanner.finish()?;

    // No mesh has more than eight faces for each cell.
    let limit = 8 * loose.limit();
    let mut faces = Faces::new(|| stream(2), limit, count)?;
    let [mut owners, mut neighbours] = [
        Cells::new(stream(3)?, limit)?,
        Cells::new(stream(4)?, limit)?,
    ];
    let (mut patches, mut corners, mut number) = (patches.iter().peekable(), Vec::new(), 0);
    let last = patches.clone().last().map_or(0, |patch| patch.faces.end);
    while faces.next(&mut corners)? {
        while patches.next_if(|patch| patch.faces.end <= number).is_some() {}
        let group = patches
            .peek()
            .filter(|patch| patch.faces.contains(&number))
            .map(|patch| patch.group);
        let Some(owner) = owners.next(loose.limit())? else {
            return Err(owners
                .stream
                .scanner
                .error(format!("face {number} has no owner"), INCONSISTENT));
        };
        let neighbour = neighbours.next(loose.limit())?;
        if neighbour.is_some() == group.is_some() {
            let what = if group.is_some() {
                "both a neighbour and a patch"
            } else {
                "neither a neighbour nor a patch"
            };
            return Err(neighbours
                .stream
                .scanner
                .error(format!("face {number} has {what}"), INCONSISTENT));
        }
        loose.add(owner, Part::Face { number, group }, &corners);
        corners.reverse();
        neighbour
            .into_iter()
            .for_each(|cell| loose.add(cell, Part::Face { number, group }, &corners));
        number += 1;
    }
    if last > number || owners.next(loose.limit())?.is_some() {
        return Err(faces.labels.scanner.error(
            format!("there are {number} faces, but the patches or the owners count more"),
            INCONSISTENT,
        ));
    }
    [faces.labels, owners.stream, neighbours.stream]
        .iter_mut()
        .try_for_each(|stream| stream.scanner.finish())
}

struct Cells<'a> {
    stream: Stream<'a>,
    list: List,
}

impl<'a> Cells<'a> {
    fn new(mut stream: Stream<'a>, limit: u64) -> Result<Self> {
        Ok(Self {
            list: stream.begin_list(limit)?,
            stream,
        })
    }

    /// Older files give each boundary face the neighbour -1.
    fn next(&mut self, limit: u64) -> Result<Option<u64>> {
        let cell = self
            .stream
            .next_label(&mut self.list)?
            .and_then(|label| u64::try_from(label).ok());
        self.stream
            .scanner
            .check_count(cell.map_or(0, |cell| cell + 1), limit)?;
        Ok(cell)
    }
}

struct Faces<'a> {
    labels: Stream<'a>,
    list: List,
    /// A compact list has all the faces' offsets first, so it is read in two places at once. With the last offset.
    offsets: Option<(Stream<'a>, List, i64)>,
    points: u64,
}

impl<'a> Faces<'a> {
    fn new(open: impl Fn() -> Result<Stream<'a>>, limit: u64, points: u64) -> Result<Self> {
        let (mut labels, mut offsets) = (open()?, None);
        let mut list = labels.begin_list(limit)?;
        if labels.class == "faceCompactList" {
            while labels.next_label(&mut list)?.is_some() {}
            list = labels.begin_list(8 * limit)?;
            let mut stream = open()?;
            let mut own = stream.begin_list(limit)?;
            let first = stream.next_label(&mut own)?.unwrap_or(0);
            offsets = Some((stream, own, first));
        }
        Ok(Self {
            labels,
            list,
            offsets,
            points,
        })
    }

    fn next(&mut self, corners: &mut Vec<u64>) -> Result<bool> {
        corners.clear();
        let (mut own, mut count) = (None, i64::MAX);
        if let Some((stream, list, start)) = &mut self.offsets {
            let Some(end) = stream.next_label(list)? else {
                return match self.labels.goes_on(&mut self.list)? {
                    true => Err(self.labels.scanner.error(
                        "the faces have more corners than their offsets say",
                        INCONSISTENT,
                    )),
                    false => Ok(false),
                };
            };
            count = end.saturating_sub(std::mem::replace(start, end));
        } else if self.labels.goes_on(&mut self.list)? {
            own = Some(self.labels.begin_list(u64::MAX)?);
        } else {
            return Ok(false);
        }
        while (corners.len() as i64) < count.min(MOST_FACE_CORNERS as i64 + 1)
            && let Some(point) = self
                .labels
                .next_label(own.as_mut().unwrap_or(&mut self.list))?
        {
            let Some(point) = u64::try_from(point)
                .ok()
                .filter(|&point| point < self.points)
            else {
                return Err(self.labels.scanner.error_unless_cut(
                    format!(
                        "a face uses point {point}, which does not exist: there are {}",
                        self.points
                    ),
                    INCONSISTENT,
                ));
            };
            corners.push(point);
        }
        if !(3..=MOST_FACE_CORNERS).contains(&corners.len()) {
            return Err(self.labels.scanner.error(format!("a face has too few or too many corners: the limits are 3 and {MOST_FACE_CORNERS}"), INCONSISTENT));
        }
        Ok(true)
    }
}
