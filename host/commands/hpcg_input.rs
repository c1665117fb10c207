//! `hpcg.dat`, as HPCG 3.1 reads it. Where that would guess at a line that makes no sense, this refuses.

use std::fs;
use std::path::Path;

use super::note;
use crate::error::{Error, Result};
use crate::hpcg::{LEAST_SIZE, OFFICIAL_SECONDS};
use crate::ranks::RankGrid;

const LARGEST_INPUT: u64 = 1 << 16;

#[derive(Debug, Default, PartialEq)]
pub struct Input {
    pub size: [usize; 3],
    pub seconds: f64,
    pub ranks: Option<RankGrid>,
}

/// For a job of this many ranks.
pub fn read(path: &Path, ranks: usize) -> Result<Input> {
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
    parse(
        &String::from_utf8_lossy(&bytes),
        &path.display().to_string(),
        ranks,
    )
}

/// Two lines of any text, three sizes, a time, and a grid of ranks. Each of the three begins a line.
fn parse(text: &str, place: &str, ranks: usize) -> Result<Input> {
    let text = text.replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r'])).skip(2);
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
    let fault = |line: usize, what: &str| {
        Error::input(format!("expected {what}")).at(format!("{place}:{line}")).help("give two lines of any text, then a line such as  104 104 104,  then one such as  60")
    };
    let (line, size) = three_counts(&mut lines);
    let size = size.ok_or_else(|| fault(line, "three sizes"))?;
    if size.iter().any(|&size| size < LEAST_SIZE) {
        note(format!(
            "warning: {place}:{line}: a size below {LEAST_SIZE} is raised to that, as in HPCG"
        ));
    }
    let seconds = lines.next().map_or(Ok(-1.0), |(line, text)| {
        words(&text.replace(',', "."))
            .next()
            .and_then(crate::input::number)
            .filter(|seconds| seconds.abs() <= 1e7)
            .ok_or_else(|| fault(line, "a time in seconds"))
    })?;
    let (line, grid) = three_counts(&mut lines);
    let count = |grid: [usize; 3]| grid.into_iter().fold(1, usize::saturating_mul);
    let grid = match grid.map(count) {
        Some(count) if count == ranks => grid,
        None | Some(0) => None,
        Some(count) if count > ranks => {
            note(format!(
                "warning: {place}:{line}: the grid has {count} ranks and the job {ranks}, so it is ignored, as in HPCG"
            ));
            None
        }
        Some(count) => {
            return Err(Error::input(format!(
                "the grid has {count} ranks, but the job has {ranks}"
            ))
            .at(format!("{place}:{line}"))
            .help("correct the line, or remove it to have a grid chosen"));
        }
    };
    Ok(Input {
        size: size.map(|size| size.max(LEAST_SIZE)),
        seconds: if seconds < 0.0 {
            OFFICIAL_SECONDS
        } else {
            seconds
        },
        ranks: grid.map(RankGrid),
    })
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ',', ';'])
        .filter(|word| !word.is_empty())
}

/// They may run over several lines. It also gives the number of the first.
fn three_counts<'a>(
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
) -> (usize, Option<[usize; 3]>) {
    let mut lines = lines.peekable();
    let first = lines.peek().map_or(3, |&(line, _)| line);
    let mut counts = lines
        .flat_map(|(_, line)| words(line))
        .map(|word| word.parse().ok());
    let mut next = || counts.next().flatten();
    (first, next().and_then(|x| Some([x, next()?, next()?])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_as_people_save_them_read_alike() {
        for text in [
            "a\nb\n16 24 32\n60\n",
            "\u{feff}a\r\n\r\n\r\n 16\t24, 32 # sizes\r\n\r\n6e1 s",
            "a\nb\n16;24;32\n0,6d2\nthe end",
            "a\rb\r8\r24\r32\r60\r0 0 0",
            "a\nb\n16 24 32\n60\n2 2 1",
        ] {
            let expected = Input {
                size: [16, 24, 32],
                seconds: 60.0,
                ranks: None,
            };
            assert_eq!(parse(text, "hpcg.dat", 2).unwrap(), expected);
        }
        for (text, place) in [
            ("", "hpcg.dat:3"),
            ("a\nb\n\n16 24 -8\n1", "hpcg.dat:4"),
            ("a\nb\n8 8 8\nsoon", "hpcg.dat:4"),
            ("a\nb\n8 8 8\n0\n1 1 1", "hpcg.dat:5"),
        ] {
            let message = parse(text, "hpcg.dat", 2).unwrap_err().to_string();
            assert!(message.contains(place), "{message}");
        }
    }

    #[test]
    fn the_grid_is_taken_and_a_missing_time_is_the_official_one() {
        let read = |text| parse(text, "hpcg.dat", 6).unwrap();
        assert_eq!(
            read("\n\n16 16 16\n0\n1 3 2").ranks,
            Some(RankGrid([1, 3, 2]))
        );
        assert_eq!(read("\n\n16 16 16\n").seconds, 1800.0);
        assert_eq!(read("\n\n16 16 16\n-1").seconds, 1800.0);
    }
}
