//! `eider hpcg`: rates a device or a cluster.

use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::hpcg_report::{describe, file_name, key_values};
use super::numbers::within;
use super::{Ending, Hardware, note, print, print_json};
use crate::backend::Carrier;
use crate::error::{Error, Result};
use crate::hpcg::{self, Format, MOST_ITERATIONS, Ordering, Plan, Settings};
use crate::output;
use crate::ranks::World;

const USUAL_INPUT: &str = "hpcg.dat";
const LARGEST_INPUT: u64 = 1 << 16;

#[derive(clap::Args)]
pub struct Options {
    /// The points of each rank, in multiples of 8 [default: those of the input file]
    #[arg(long, num_args = 3, value_names = ["NX", "NY", "NZ"])]
    size: Option<Vec<usize>>,
    /// The least time for the timed sets [default: that of the input file, or two sets]
    #[arg(long, value_name = "S", value_parser = |text: &str| within(text, 0.0, 1e7))]
    seconds: Option<f64>,
    /// A file with the size and the time, as the reference reads it [default without --size: hpcg.dat]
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
    let (size, seconds) = input.map(read_input).transpose()?.unwrap_or_default();
    let settings = Settings {
        size: options
            .size
            .as_deref()
            .and_then(<[_]>::last_chunk)
            .copied()
            .unwrap_or(size),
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
        world.on_leader(|| output::write_text(&path, &key_values(&rating)))?;
        note(format!("report: {}", path.display()));
    }
    Ok(Ending::of_comparison(rating.valid))
}

fn read_input(path: &Path) -> Result<([usize; 3], f64)> {
    let is_small = fs::metadata(path).map(|file| file.len() <= LARGEST_INPUT);
    let bytes = is_small.and_then(|is_small| {
        if is_small {
            fs::read(path)
        } else {
            Err(std::io::ErrorKind::FileTooLarge.into())
        }
    });
    let bytes = bytes.map_err(|error| {
        Error::input(format!("cannot read the size: {error}"))
            .at(path.display())
            .help("give it as  --size 128 128 128")
    })?;
    parse_input(
        &String::from_utf8_lossy(&bytes),
        &path.display().to_string(),
    )
}

/// Two lines of any text, three sizes, and a time. Blank lines count for nothing after the first two.
fn parse_input(text: &str, place: &str) -> Result<([usize; 3], f64)> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..)
        .zip(text.split(['\n', '\r']))
        .skip(2)
        .filter(|(_, line)| !line.trim().is_empty());
    let words = |line: &str| {
        line.split([' ', '\t', ',', ';'])
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let fault = |line: usize, what: &str| {
        Error::input(format!("expected {what}")).at(format!("{place}:{line}")).help("give two lines of any text, then a line such as  104 104 104,  then one such as  60")
    };
    let (line, sizes) = lines
        .next()
        .map_or((3, Vec::new()), |(line, text)| (line, words(text)));
    let size = sizes
        .iter()
        .map_while(|word| word.parse().ok())
        .collect::<Vec<_>>()
        .first_chunk()
        .copied();
    let seconds = lines.next().map_or(Ok(0.0), |(line, text)| {
        words(&text.replace(',', ".").replace(['d', 'D'], "e"))
            .first()
            .and_then(|word| within(word, 0.0, 1e7).ok())
            .ok_or_else(|| fault(line, "a time in seconds"))
    });
    Ok((size.ok_or_else(|| fault(line, "three sizes"))?, seconds?))
}

#[cfg(test)]
mod tests {
    use super::parse_input;

    #[test]
    fn inputs_as_people_save_them_read_alike() {
        for text in [
            "a\nb\n16 24 32\n60\n",
            "\u{feff}a\r\n\r\n\r\n 16\t24, 32 # sizes\r\n\r\n6e1 s",
            "a\nb\n16;24;32\n0,6d2",
            "a\rb\r16 24 32\r60\r2 1 1",
        ] {
            assert_eq!(parse_input(text, "hpcg.dat").unwrap(), ([16, 24, 32], 60.0));
        }
        for (text, place) in [
            ("", "hpcg.dat:3"),
            ("a\nb\n\n16 24 -8\n1", "hpcg.dat:4"),
            ("a\nb\n8 8 8\nsoon", "hpcg.dat:4"),
        ] {
            assert!(
                parse_input(text, "hpcg.dat")
                    .unwrap_err()
                    .to_string()
                    .contains(place)
            );
        }
    }
}
