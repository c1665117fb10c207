//! Reads the random turbulence of `[initial]` or of an inlet.

use std::path::Path;

use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section};
use crate::case::{Expression, Profile};
use crate::error::{Error, Result};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("initial.turbulence", &["rms", "length", "spectrum", "seed"]).with(&[
        only(&["rms", "length"], &["spectrum"], "turbulence that has no spectrum"),
    ]),
    Keys::of("boundary.turbulence", &["rms", "length", "seed"]),
];

#[derive(Clone, Debug)]
pub struct Eddies {
    pub spectrum: Spectrum,
    pub seed: u64,
    /// Where the table stands, as `file:line`.
    pub place: String,
}

#[derive(Clone, Debug)]
pub enum Spectrum {
    /// That of a Gaussian correlation.
    Shaped { rms: Expression, length: Expression },
    /// Two or more pairs of k and E, by ascending k.
    Tabulated(Vec<[f64; 2]>),
}

/// Only `[initial]` has a `folder` to find a spectrum in. The seed may stand beside the table too.
pub fn eddies(state: &mut Section, folder: Option<&Path>) -> Result<Option<Eddies>> {
    if state.get("turbulence").is_none() {
        return Ok(None);
    }
    let outer_seed = state.optional("seed", |seed| seed.count(0))?;
    let mut table = state.table("turbulence")?;
    let spectrum = match folder.and_then(|folder| Some((table.get("spectrum")?, folder))) {
        Some((file, folder)) => {
            let path = file.path(folder)?;
            table.rewrite("spectrum", (&*path.to_string_lossy()).into());
            Spectrum::Tabulated(spectrum(&path).map_err(|error| file.node.locate(error))?)
        }
        None => Spectrum::Shaped {
            rms: table.require("rms", "1")?.expression(Range::AtLeast(0.0))?,
            length: table.require("length", "0.1")?.expression(POSITIVE)?,
        },
    };
    let seed = match outer_seed {
        Some(seed) => seed,
        None => table.or("seed", 0).count(0)?,
    };
    Ok(Some(Eddies {
        spectrum,
        seed,
        place: table.place(),
    }))
}

fn spectrum(path: &Path) -> Result<Vec<[f64; 2]>> {
    let mut points = Profile::read_points(path, ["k", "E"])?;
    // A spectrum that was measured in a box often starts with a row for the mean.
    points.retain(|&[wavenumber, _]| wavenumber != 0.0);
    points.sort_by(|one, other| one[0].total_cmp(&other[0]));
    let problem = if points.iter().flatten().any(|&value| value < 0.0) {
        "the spectrum has a negative value"
    } else if points.windows(2).any(|pair| pair[0][0] == pair[1][0]) {
        "the spectrum has a wavenumber twice"
    } else if points.len() < 2 {
        "the spectrum has fewer than two wavenumbers above 0"
    } else {
        return Ok(points);
    };
    Err(Error::input(problem)
        .at(path.display())
        .help("give columns k, in rad/m, and E, in m³/s², with a row for each wavenumber"))
}
