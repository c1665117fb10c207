//! A cursor over a file's bytes, whose errors say where it stands.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::mesh::elements::MAX_COUNT;

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    name: &'a str,
    length: usize,
    rest: &'a [u8],
    /// The line that the cursor is on, counted from 1.
    pub line: usize,
    /// The part of the file being read, for messages.
    pub section: String,
    /// A binary file has no lines, so its places are offsets.
    pub binary: bool,
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Text as UTF-8 or, failing that, as the Latin-1 that older Windows tools write.
pub(super) fn decode(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    }
}

/// The start of some text, quoted and safe to print.
pub(super) fn quote(bytes: &[u8]) -> String {
    format!("{:?}", decode(&bytes[..bytes.len().min(40)]))
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8], name: &'a str) -> Self {
        Self {
            name,
            length: bytes.len(),
            rest: bytes,
            line: 1,
            section: String::new(),
            binary: false,
        }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let count = self.rest.iter().take_while(|&&byte| wanted(byte)).count();
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest;
        taken
    }

    /// Moves to the next text on any line, and returns its first byte.
    pub fn skip_space(&mut self) -> Option<u8> {
        let space = self.take_while(|byte| byte.is_ascii_whitespace());
        for (index, &byte) in space.iter().enumerate() {
            let is_half_of_pair = byte == b'\r' && space.get(index + 1) == Some(&b'\n');
            self.line += usize::from(is_line_end(byte) && !is_half_of_pair);
        }
        self.rest.first().copied()
    }

    pub fn last_line_is_ended(&self) -> bool {
        self.rest.last().copied().is_some_and(is_line_end)
    }

    /// What is left of this line, trimmed.
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        self.take_while(|byte| !is_line_end(byte)).trim_ascii()
    }

    /// The next word on any line.
    pub fn word(&mut self) -> Result<&'a [u8]> {
        self.skip_space().ok_or_else(|| self.ends_early())?;
        Ok(self.take_while(|byte| !byte.is_ascii_whitespace()))
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self
            .rest
            .split_first_chunk()
            .ok_or_else(|| self.ends_early())?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn integer<T: TryFrom<i64>>(&self, word: &[u8]) -> Result<T> {
        let value = str::from_utf8(word)
            .ok()
            .and_then(|text| text.parse::<i64>().ok());
        let value = value.and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| self.unexpected("a whole number in range", word))
    }

    /// A finite number, whose exponent may be marked by Fortran's `D`.
    pub fn real(&self, word: &[u8]) -> Result<f64> {
        let parse = |text: &str| {
            let fortran = || text.replace(['d', 'D'], "e").parse().ok();
            text.parse::<f64>().ok().or_else(fortran)
        };
        let value = str::from_utf8(word).ok().and_then(parse);
        let value = value.filter(|value| value.is_finite());
        value.ok_or_else(|| self.unexpected("a finite number", word))
    }

    /// Refuses more nodes or cells than can be numbered.
    pub fn check_count(&self, count: usize) -> Result<()> {
        if count <= MAX_COUNT {
            return Ok(());
        }
        let section = &self.section;
        let message = format!("{section} has {count} entries, more than the limit of {MAX_COUNT}");
        Err(self.error(message, "correct the count, or use a coarser mesh"))
    }

    /// An empty `found` is the end of the line.
    pub fn unexpected(&self, wanted: &str, found: &[u8]) -> Error {
        let remedy = if found.contains(&b',') || found.contains(&b';') {
            "separate numbers with spaces, and write decimals with a point"
        } else {
            "check this line and the counts above it, or export the mesh again"
        };
        let found = match found {
            [] => "the end of the line".to_owned(),
            _ => quote(found),
        };
        let message = format!("expected {wanted} in {}, found {found}", self.section);
        self.error_unless_cut(message, remedy)
    }

    /// A fault in the file's very last word is most likely where it was cut.
    pub fn error_unless_cut(&self, message: impl Display, remedy: impl Display) -> Error {
        if self.rest.is_empty() {
            self.ends_early()
        } else {
            self.error(message, remedy)
        }
    }

    pub fn ends_early(&self) -> Error {
        self.error(
            format!("the file ends early, in {}", self.section),
            "it was cut short, or a count in it is too large: copy or export it again",
        )
    }

    pub fn error(&self, message: impl Display, remedy: impl Display) -> Error {
        let place = if self.binary {
            format!("{}, byte {}", self.name, self.length - self.rest.len())
        } else {
            self.place(self.line)
        };
        Error::input(message).at(place).help(remedy)
    }

    pub fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.name)
    }
}
