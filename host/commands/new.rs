//! `eider new`: starts a case from a built-in example.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::print;
use crate::error::{Error, Result};
use crate::input::suggestion;

macro_rules! examples {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../cases/", $name, ".toml")))),*]
    };
}

/// Those that need no mesh file.
const EXAMPLES: &[(&str, &str)] = examples! {
    "acoustic_pulse" "aerofoil" "atmosphere" "brio_wu" "cellular_detonation" "couette" "decaying_turbulence" "detonation" "double_mach"
    "field_loop" "flame" "flat_plate" "linear_wave" "magnetised_blast" "magnetised_rayleigh_taylor" "modelled_channel"
    "orszag_tang" "quadrants" "reactive_shock_tube" "reconnection"
    "sedov" "sod" "spark" "taylor_green" "thin_layer" "turbulent_inlet" "viscous_shock_tube"
    "vortex" "wave" "wedge" "wing"
};

#[derive(clap::Args)]
pub struct Options {
    /// The example [default: list them]
    name: Option<String>,
    /// The file to write [default: NAME.toml]
    #[arg(long, value_name = "FILE", requires = "name")]
    to: Option<PathBuf>,
}

pub fn new(options: &Options) -> Result<()> {
    let Some(name) = &options.name else {
        return EXAMPLES
            .iter()
            .try_for_each(|(name, text)| print(format!("{name:26} {}", first_sentence(text))));
    };
    let stem = name.strip_suffix(".toml").unwrap_or(name);
    let (name, text) = EXAMPLES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(stem))
        .ok_or_else(|| {
            let names: Vec<_> = EXAMPLES.iter().map(|&(name, _)| name).collect();
            Error::input(format!("there is no example \"{name}\""))
                .at("eider new")
                .help(suggestion(stem, &names))
        })?;
    let path = options
        .to
        .clone()
        .unwrap_or_else(|| format!("{name}.toml").into());
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| {
            Error::input(format!("cannot write the case: {error}"))
                .at(path.display())
                .help("name another file with --to")
        })?;
    // A name that begins with a dash would be taken for an option.
    let name = path.to_string_lossy();
    let argument = if name.starts_with('-') {
        format!("./{name}")
    } else {
        name.to_string()
    };
    let argument = shlex::try_quote(&argument).map_err(Error::input)?;
    print(format!("wrote {name}; run it with  eider run {argument}"))
}

fn first_sentence(text: &str) -> String {
    let comment = text
        .lines()
        .map_while(|line| line.strip_prefix("# "))
        .collect::<Vec<_>>()
        .join(" ");
    comment
        .split_inclusive(". ")
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_owned()
}
