//! `eider plot`: a picture of a run's last snapshot, of a surface or of its history.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};

use super::print;
use crate::case::Plane;
use crate::error::{Error, Result};
use crate::output::{self, Snapshot};
use crate::plot::{self, Interval, Limits, Picture};

#[derive(Args)]
pub struct Options {
    /// The output folder of a run
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The PNG file to write [default: DIR/<field>.png, DIR/<surface>-<field>.png or DIR/history-<column>.png]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// A field; a vector gives its magnitude, and velocity_x and so on a component [default: rho, or cp on a surface]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Draw the field along one of the case's surfaces
    #[arg(long, value_name = "NAME")]
    surface: Option<String>,
    /// Lay the points of a file over a curve
    #[arg(long, value_name = "FILE.csv")]
    against: Option<PathBuf>,
    /// Where to cut a 3D mesh, as in y=0.5 [default: the middle z, or a surface's mid-span]
    #[arg(long, value_name = "AXIS=POSITION")]
    slice: Option<Plane>,
    /// Draw a column of the history instead
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["field", "slice", "surface"])]
    history: Option<String>,
    /// Limits of the horizontal and the vertical axis
    #[arg(long, value_names = ["X0", "X1", "Y0", "Y1"], allow_hyphen_values = true, action = ArgAction::Set)]
    window: Vec<f64>,
    /// Limits of the colour bar, or of a curve's vertical axis
    #[arg(long, value_names = ["MIN", "MAX"], allow_hyphen_values = true, action = ArgAction::Set)]
    range: Vec<f64>,
}

impl Options {
    fn field(&self) -> &str {
        self.field
            .as_deref()
            .unwrap_or(if self.surface.is_some() { "cp" } else { "rho" })
    }
}

pub fn plot(options: &Options) -> Result<()> {
    let limits = Limits {
        window: intervals(&options.window, "--window")?,
        range: intervals(&options.range, "--range")?.map(|[range]| range),
    };
    let path = destination(options)?;
    let (folder, field, against) = (&options.folder, options.field(), options.against.as_deref());
    let picture = match (&options.history, &options.surface) {
        (Some(column), _) => {
            plot::history(&output::read_history(folder)?, column, limits, against)?
        }
        (_, Some(boundary)) => plot::surface(
            &Snapshot::last_of_surface(folder, boundary)?,
            boundary,
            field,
            options.slice,
            limits,
            against,
        )?,
        _ => plot::snapshot(
            &Snapshot::last(folder)?,
            field,
            options.slice,
            limits,
            against,
        )?,
    };
    save(&picture, &path)?;
    print(path.display())
}

/// The pairs of ends that an option gives, if it is given.
fn intervals<const N: usize>(ends: &[f64], option: &str) -> Result<Option<[Interval; N]>> {
    let pairs = ends.as_chunks().0.iter();
    let intervals: Vec<_> = pairs
        .map(|&[lower, upper]| Interval { lower, upper })
        .collect();
    match intervals.iter().find(|interval| !interval.is_drawable()) {
        Some(interval) => Err(Error::input(format!("an axis cannot run {interval}"))
            .at(option)
            .help("give finite limits that differ, the lower one first")),
        None => Ok(intervals.try_into().ok()),
    }
}

fn destination(options: &Options) -> Result<PathBuf> {
    let Some(path) = &options.to else {
        let stem = match (&options.history, &options.surface) {
            (Some(column), _) => format!("history-{column}"),
            (_, Some(boundary)) => format!("{boundary}-{}", options.field()),
            _ => options.field().to_owned(),
        };
        // A column may bear a boundary's name, which can hold anything.
        let stem = stem.replace(
            |letter: char| !letter.is_alphanumeric() && letter != '-',
            "_",
        );
        return Ok(options.folder.join(stem + ".png"));
    };
    // This also keeps a slip from replacing one of the run's results.
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
    {
        return Ok(path.clone());
    }
    Err(Error::input("the picture's name must end in .png")
        .at(format!("--to {}", path.display()))
        .help("write, for example,  --to density.png"))
}

fn save(picture: &Picture, path: &Path) -> Result<()> {
    let bytes = picture.to_png()?;
    // A bare name has no folder to sync until it is joined to one.
    output::write_with(&Path::new(".").join(path), |partial| {
        fs::write(partial, bytes)
    })
    .map_err(|error| error.help("name a file that you can write to with --to"))
}
