//! The header and the lists of one of OpenFOAM's files, alike in ASCII and in binary.

use std::collections::BTreeMap;

use eider_core::math::Vector;

use crate::error::Result;
use crate::mesh::file::scanner::{Scanner, decode};

/// Each key's first word.
pub(super) type Dictionary = BTreeMap<String, String>;

pub(super) struct Stream<'a> {
    pub scanner: Scanner<'a>,
    pub class: String,
    is_binary: bool,
    is_big_endian: bool,
    has_wide_labels: bool,
    has_narrow_scalars: bool,
}

/// A list that is being read.
pub(super) struct List {
    /// A list in ASCII need not say.
    left: Option<u64>,
    /// The label that fills it, if it is written so.
    repeated: Option<i64>,
    is_closed: bool,
}

impl<'a> Stream<'a> {
    /// Reads the header.
    pub fn new(mut scanner: Scanner<'a>) -> Result<Self> {
        scanner.section = "the header".into();
        let mut stream = Self {
            scanner,
            class: String::new(),
            is_binary: false,
            is_big_endian: false,
            has_wide_labels: false,
            has_narrow_scalars: false,
        };
        stream.expect(b"FoamFile")?;
        let mut header = stream.dictionary()?;
        let [format, class, arch] =
            ["format", "class", "arch"].map(|key| header.remove(key).unwrap_or_default());
        stream.scanner.section = "the list".into();
        Ok(Self {
            class,
            is_binary: format == "binary",
            is_big_endian: arch.contains("MSB"),
            has_wide_labels: arch.contains("label=64"),
            has_narrow_scalars: arch.contains("scalar=32"),
            ..stream
        })
    }

    /// The first byte after any comments.
    fn peek(&mut self) -> Result<u8> {
        loop {
            match self
                .scanner
                .skip_space()
                .ok_or_else(|| self.scanner.ends_early())?
            {
                b'/' if self.scanner.bytes()? == *b"//" => drop(self.scanner.rest_of_line()),
                b'/' => self.scanner.skip_past(b"*/")?,
                other => return Ok(other),
            }
        }
    }

    pub fn token(&mut self) -> Result<&[u8]> {
        self.peek()?;
        self.scanner.token()
    }

    fn expect(&mut self, wanted: &[u8]) -> Result<()> {
        self.peek()?;
        self.scanner.expect(wanted)
    }

    pub fn dictionary(&mut self) -> Result<Dictionary> {
        self.expect(b"{")?;
        let (mut entries, mut words, mut depth) = (Dictionary::new(), Vec::new(), 0);
        loop {
            match self.token()? {
                b"}" if depth == 0 => return Ok(entries),
                b"{" => depth += 1,
                b"}" => (depth, words) = (depth - 1, Vec::new()),
                b";" if depth == 0 => {
                    if let Ok([key, value]) = <[String; 2]>::try_from(std::mem::take(&mut words)) {
                        entries.insert(key, value);
                    }
                }
                word if words.len() < 2 => words.push(decode(word)),
                _ => {}
            }
        }
    }

    pub fn begin_list(&mut self, limit: u64) -> Result<List> {
        let mut list = List {
            left: None,
            repeated: None,
            is_closed: false,
        };
        if self.peek()? != b'(' {
            self.scanner.token()?;
            let count = self.scanner.integer(self.scanner.last_word())?;
            self.scanner.check_count(count, limit)?;
            list.left = Some(count);
        }
        if list.left == Some(0) && self.scanner.skip_space() != Some(b'(') {
            list.is_closed = true;
        } else if list.left.is_some() && self.peek()? == b'{' {
            self.expect(b"{")?;
            (list.repeated, list.is_closed) = (Some(self.label()?), true);
            self.expect(b"}")?;
        } else {
            self.expect(b"(")?;
        }
        Ok(list)
    }

    /// Whether another item follows. If not, it passes the list's end.
    pub fn goes_on(&mut self, list: &mut List) -> Result<bool> {
        let goes_on = match &mut list.left {
            Some(0) => false,
            Some(left) => {
                *left -= 1;
                true
            }
            None => !list.is_closed && self.peek()? != b')',
        };
        if !goes_on && !std::mem::replace(&mut list.is_closed, true) {
            self.expect(b")")?;
        }
        Ok(goes_on)
    }

    fn raw<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.scanner.binary = true;
        let mut bytes = self.scanner.bytes()?;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn label(&mut self) -> Result<i64> {
        match (self.is_binary, self.has_wide_labels) {
            (true, true) => self.raw().map(i64::from_le_bytes),
            (true, false) => Ok(i32::from_le_bytes(self.raw()?).into()),
            (false, _) => {
                self.token()?;
                self.scanner.integer(self.scanner.last_word())
            }
        }
    }

    pub fn next_label(&mut self, list: &mut List) -> Result<Option<i64>> {
        self.goes_on(list)?
            .then(|| list.repeated.map_or_else(|| self.label(), Ok))
            .transpose()
    }

    pub fn point(&mut self) -> Result<Vector> {
        let mut point = [0.0; 3];
        if !self.is_binary {
            self.expect(b"(")?;
        }
        for coordinate in &mut point {
            *coordinate = match (self.is_binary, self.has_narrow_scalars) {
                (true, true) => f32::from_le_bytes(self.raw()?).into(),
                (true, false) => f64::from_le_bytes(self.raw()?),
                (false, _) => {
                    self.token()?;
                    self.scanner.real(self.scanner.last_word())?
                }
            };
        }
        if !self.is_binary {
            self.expect(b")")?;
        }
        Ok(point)
    }
}
