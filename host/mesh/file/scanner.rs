//! A cursor over a file's bytes, whose errors say where it stands.

use std::fmt::Display;
use std::io::{self, Read};

use super::input::Input;
use crate::error::{Error, Result};
use crate::mesh::elements::MAX_COUNT;
use crate::mesh::together::FirstFault;
use crate::ranks::World;

/// The rest of a longer word or line is passed over, so that no file is ever held whole.
const LONGEST_TEXT: usize = 1 << 20;

pub(super) struct Scanner<'a> {
    name: &'a str,
    input: Input<'a>,
    /// The word or line that was read last.
    text: Vec<u8>,
    /// The line that the cursor is on, counted from 1.
    pub line: usize,
    /// The part of the file being read, for messages.
    pub section: String,
    /// A binary file has no lines, so its places are offsets.
    pub binary: bool,
    was_quoted: bool,
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Text as UTF-8 or, failing that, as the Latin-1 that older Windows tools write.
pub(super) fn decode(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => encoding_rs::mem::decode_latin1(bytes).into_owned(),
    }
}

/// The start of some text, quoted and safe to print.
pub(super) fn quote(bytes: &[u8]) -> String {
    format!("{:?}", decode(&bytes[..bytes.len().min(40)]))
}

pub(super) fn unreadable(cause: io::Error) -> Error {
    Error::input(format!("cannot read the mesh: {cause}")).help(match cause.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            "it ends early, or its compression is damaged: copy it again"
        }
        _ => "check the path; in a case file it is relative to that file",
    })
}

impl<'a> Scanner<'a> {
    pub fn new(source: Box<dyn Read + 'a>, name: &'a str) -> Self {
        Self {
            name,
            input: Input::new(source),
            text: Vec::new(),
            line: 1,
            section: String::new(),
            binary: false,
            was_quoted: false,
        }
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.text.clear();
        loop {
            let ahead = self.input.ahead();
            let count = ahead.iter().take_while(|&&byte| wanted(byte)).count();
            let goes_on = count > 0 && count == ahead.len();
            if self.text.len() < LONGEST_TEXT {
                self.text.extend_from_slice(&ahead[..count]);
            }
            self.input.advance(count);
            if !goes_on {
                return;
            }
        }
    }

    /// Moves to the next text on any line, and returns its first byte.
    #[inline]
    pub fn skip_space(&mut self) -> Option<u8> {
        let mut previous = 0;
        loop {
            let &byte = self.input.ahead().first()?;
            if !byte.is_ascii_whitespace() {
                return Some(byte);
            }
            self.line += usize::from(is_line_end(byte) && [previous, byte] != *b"\r\n");
            previous = byte;
            self.input.advance(1);
        }
    }

    /// It is known once the file has been read to its end.
    pub fn last_line_is_ended(&self) -> bool {
        self.input.last_byte.is_some_and(is_line_end)
    }

    /// What is left of this line, trimmed.
    pub fn rest_of_line(&mut self) -> &[u8] {
        self.take_while(|byte| !is_line_end(byte));
        self.text.trim_ascii()
    }

    /// The next word on any line.
    #[inline]
    pub fn word(&mut self) -> Result<&[u8]> {
        self.skip_space().ok_or_else(|| self.ends_early())?;
        self.take_while(|byte| !byte.is_ascii_whitespace());
        Ok(&self.text)
    }

    /// The next bracket, semicolon, word, or text in quotes without them.
    #[inline]
    pub fn token(&mut self) -> Result<&[u8]> {
        let is_mark = |byte: u8| b"(){};\"".contains(&byte);
        let first = self.skip_space().ok_or_else(|| self.ends_early())?;
        self.was_quoted = first == b'"';
        if !is_mark(first) {
            self.take_while(|byte| !byte.is_ascii_whitespace() && !is_mark(byte));
            return Ok(&self.text);
        }
        self.input.advance(1);
        self.text.clear();
        if !self.was_quoted {
            self.text.push(first);
        }
        while self.was_quoted
            && let [byte] = self.bytes()?
            && byte != b'"'
        {
            let [byte] = if byte == b'\\' && self.input.ahead().starts_with(b"\"") {
                self.bytes()?
            } else {
                [byte]
            };
            self.line += usize::from(byte == b'\n');
            self.text
                .extend((self.text.len() < LONGEST_TEXT).then_some(byte));
        }
        Ok(&self.text)
    }

    pub fn was_quoted(&self) -> bool {
        self.was_quoted
    }

    pub fn expect(&mut self, wanted: &[u8]) -> Result<()> {
        if self.token()? == wanted {
            return Ok(());
        }
        Err(self.unexpected(&quote(wanted), &self.text))
    }

    /// Passes the next place where some text stands. Its first byte must not come again in it.
    pub fn skip_past(&mut self, end: &[u8]) -> Result<()> {
        let mut matched = 0;
        while matched < end.len() {
            let [byte] = self.bytes()?;
            self.line += usize::from(byte == b'\n');
            matched = if byte == end[matched] {
                matched + 1
            } else {
                usize::from(byte == end[0])
            };
        }
        Ok(())
    }

    /// Reads to the end, where a gzipped file has its checksum.
    pub fn finish(&mut self) -> Result<()> {
        while let count @ 1.. = self.input.ahead().len() {
            self.input.advance(count);
        }
        self.failure()
            .map_or(Ok(()), |error| Err(error.at(self.name)))
    }

    /// What [`Self::word`] or [`Self::token`] returned last.
    pub fn last_word(&self) -> &[u8] {
        &self.text
    }

    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        if let Some(&bytes) = self.input.ahead().first_chunk() {
            self.input.advance(N);
            return Ok(bytes);
        }
        let (mut bytes, early_end) = ([0; N], self.ends_early());
        for byte in &mut bytes {
            *byte = *self
                .input
                .ahead()
                .first()
                .ok_or_else(|| early_end.clone())?;
            self.input.advance(1);
        }
        Ok(bytes)
    }

    #[inline]
    pub fn integer<T: TryFrom<i64>>(&self, word: &[u8]) -> Result<T> {
        let is_plain = (1..=18).contains(&word.len()) && word.iter().all(u8::is_ascii_digit);
        let value = if is_plain {
            Some(
                word.iter()
                    .fold(0, |value, digit| 10 * value + i64::from(digit - b'0')),
            )
        } else {
            str::from_utf8(word).ok().and_then(|text| text.parse().ok())
        };
        let value = value.and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| self.unexpected("a whole number in range", word))
    }

    pub fn real(&self, word: &[u8]) -> Result<f64> {
        let value = str::from_utf8(word).ok().and_then(crate::input::number);
        value.ok_or_else(|| self.unexpected("a finite number", word))
    }

    /// Refuses more nodes or cells than can be numbered.
    #[inline]
    pub fn check_count(&self, count: u64, limit: u64) -> Result<()> {
        if count <= limit {
            return Ok(());
        }
        let section = &self.section;
        let message = format!(
            "{section} has {count} entries, more than the limit of {MAX_COUNT} for each rank"
        );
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
        if self.input.ahead().is_empty() {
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
            format!("{}, byte {}", self.name, self.input.offset())
        } else {
            self.place(self.line)
        };
        Error::input(message).at(place).help(remedy)
    }

    /// Why the file could not be read to its end, if it could not.
    pub fn failure(&mut self) -> Option<Error> {
        self.input.failure.take().map(unreadable)
    }

    /// Collective: ends the scan. Some faults are seen by one rank only, so this reports the one
    /// that is earliest in the file, or at one place the one with the least `tie`.
    pub fn settle(&mut self, world: &World, scan: Result<()>, tie: u64) -> Result<()> {
        let mut fault = FirstFault::new();
        if let Some(error) = self.failure().or(scan.err()) {
            fault.note([self.input.offset(), tie], || error);
        }
        fault.settle(world)
    }

    pub fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.name)
    }
}
