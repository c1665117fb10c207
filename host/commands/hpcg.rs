//! `eider hpcg`: rates a device or a cluster.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::hpcg_input::{self, Input};
use super::hpcg_report::{describe, file_name, key_values};
use super::numbers::within;
use super::{Ending, Hardware, note, print, print_json};
use crate::backend::Carrier;
use crate::error::Result;
use crate::hpcg::{self, Format, MOST_ITERATIONS, Ordering, Plan, Settings};
use crate::output;
use crate::ranks::World;

const USUAL_INPUT: &str = "hpcg.dat";

#[derive(clap::Args)]
pub struct Options {
    /// The points of each rank, in multiples of 8 [default: those of the input file]
    #[arg(long, num_args = 3, value_names = ["NX", "NY", "NZ"])]
    size: Option<Vec<usize>>,
    /// The least time for the timed sets [default: that of the input file, or two sets]
    #[arg(long, value_name = "S", value_parser = |text: &str| within(text, 0.0, 1e7))]
    seconds: Option<f64>,
    /// A file with the size, the time and the grid of ranks, as the reference reads it [default without --size: hpcg.dat]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Do this many iterations in a set, instead of those that reach the reference's residual
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_ITERATIONS as u64))]
    iterations: Option<u64>,
    /// How the matrix is stored
    #[arg(long, value_enum, default_value = "ell")]
    format: Format,
    /// The order of the Gauss-Seidel sweeps
    #[arg(long, value_enum, default_value = "colored")]
    ordering: Ordering,
    /// The number of colours
    #[arg(long, alias = "colours", default_value = "8", value_parser = PossibleValuesParser::new(["8", "27"]).try_map(|text| text.parse::<usize>()))]
    colors: usize,
    /// What carries values between ranks
    #[arg(long, default_value = "auto", value_parser = PossibleValuesParser::new(Carrier::BY_NAME.iter().map(|(name, _)| name)))]
    exchange: String,
    /// Write the report in the reference's key=value form [default with an input file: HPCG-Benchmark_3.1_<date>.txt]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn hpcg(options: &Options, world: &World) -> Result<Ending> {
    let input = options
        .input
        .as_deref()
        .or(options.size.is_none().then_some(Path::new(USUAL_INPUT)));
    let read = |path| hpcg_input::read(path, world.size());
    let Input {
        size,
        seconds,
        ranks,
    } = input.map(read).transpose()?.unwrap_or_default();
    let settings = Settings {
        size: options
            .size
            .as_deref()
            .and_then(<[_]>::last_chunk)
            .copied()
            .unwrap_or(size),
        ranks,
        format: options.format,
        colours: options.colors,
        carrier: Carrier::BY_NAME
            .iter()
            .find(|(name, _)| *name == options.exchange)
            .and_then(|&(_, carrier)| carrier),
    };
    let plan = Plan {
        ordering: options.ordering,
        iterations: options.iterations.map(|iterations| iterations as usize),
        seconds: options.seconds.unwrap_or(seconds),
    };
    let device = options.hardware.open(world)?;
    let place = input
        .filter(|_| options.size.is_none())
        .map_or("--size".into(), |path| format!("{}:3", path.display()));
    world.agree(settings.check(&device).map_err(|error| error.at(place)))?;
    let rating = hpcg::rate(settings, plan, &device)?;
    if options.json {
        print_json(&rating)?
    } else {
        print(describe(&rating))?
    }
    if let Some(path) = options
        .report
        .clone()
        .or_else(|| input.map(|_| file_name().into()))
    {
        world.on_root(|| output::write_text(&path, &key_values(&rating)))?;
        note(format!("report: {}", path.display()));
    }
    Ok(Ending::of_comparison(rating.valid))
}
