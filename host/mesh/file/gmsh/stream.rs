//! The sections of an MSH file and the values in them, alike in ASCII and in binary.

use eider_core::math::Vector;

use crate::error::Result;
use crate::mesh::file::scanner::{Scanner, decode};

pub(super) struct Stream<'a> {
    pub scanner: Scanner<'a>,
    big_endian: bool,
    /// The bytes in the writer's `size_t`.
    size_width: u8,
}

fn is_end_of(section: &str, word: &[u8]) -> bool {
    word.split_at_checked(4).is_some_and(|(start, name)| {
        start.eq_ignore_ascii_case(b"$end") && name.eq_ignore_ascii_case(section.as_bytes())
    })
}

impl<'a> Stream<'a> {
    pub fn new(scanner: Scanner<'a>) -> Self {
        Self {
            scanner,
            big_endian: false,
            size_width: 8,
        }
    }

    /// Reads the integer 1 that shows a binary file's byte order.
    pub fn switch_to_binary(&mut self, size_width: u8) -> Result<()> {
        self.scanner.binary = true;
        self.size_width = size_width;
        self.begin_values()?;
        let one = self.scanner.bytes()?;
        self.big_endian = one == [0, 0, 0, 1];
        if (self.big_endian || one == [1, 0, 0, 0]) && matches!(size_width, 4 | 8) {
            return Ok(());
        }
        Err(self.scanner.error(
            "$MeshFormat says that the file is binary, but its binary header is damaged",
            "copy the file again without converting it as text, or export it as ASCII",
        ))
    }

    /// The next section's name in lower case. Like Gmsh, passes over text between sections.
    pub fn begin_section(&mut self) -> Result<Option<String>> {
        while let Some(first) = self.scanner.skip_space() {
            if first == b'$' {
                let word = decode(self.scanner.word()?);
                self.scanner.section = word.escape_debug().take(40).collect();
                return Ok(Some(word[1..].to_ascii_lowercase()));
            }
            self.scanner.rest_of_line();
        }
        Ok(None)
    }

    pub fn end_section(&mut self, section: &str) -> Result<()> {
        self.scanner.word()?;
        let word = self.scanner.last_word();
        if is_end_of(section, word) {
            return Ok(());
        }
        let wanted = format!("$End{}", &self.scanner.section[1..]);
        Err(self.scanner.unexpected(&wanted, word))
    }

    pub fn skip_section(&mut self, section: &str) -> Result<()> {
        while !is_end_of(section, self.scanner.word()?) {}
        Ok(())
    }

    /// Steps from a line of text to the values after it, whose first bytes may look like spaces.
    pub fn begin_values(&mut self) -> Result<()> {
        while self.scanner.binary && self.scanner.bytes()? != [b'\n'] {}
        Ok(())
    }

    /// A number that is text even in a binary file.
    pub fn text_integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        self.scanner.word()?;
        self.scanner.integer(self.scanner.last_word())
    }

    fn little_endian<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = self.scanner.bytes()?;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn binary_integer<T: TryFrom<i64>>(&mut self, width: u8) -> Result<T> {
        let value = match width {
            4 => i32::from_le_bytes(self.little_endian()?).into(),
            _ => i64::from_le_bytes(self.little_endian()?),
        };
        T::try_from(value).or_else(|_| self.scanner.integer(value.to_string().as_bytes()))
    }

    /// What the format calls an `int`.
    pub fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        if self.scanner.binary {
            self.binary_integer(4)
        } else {
            self.text_integer()
        }
    }

    /// What the format calls a `size_t`.
    pub fn size<T: TryFrom<i64>>(&mut self) -> Result<T> {
        if self.scanner.binary {
            self.binary_integer(self.size_width)
        } else {
            self.text_integer()
        }
    }

    pub fn dimension(&mut self) -> Result<usize> {
        match self.integer::<usize>()? {
            dimension @ 0..=3 => Ok(dimension),
            other => Err(self
                .scanner
                .unexpected("a dimension", other.to_string().as_bytes())),
        }
    }

    pub fn point(&mut self) -> Result<Vector> {
        let mut point = [0.0; 3];
        for coordinate in &mut point {
            *coordinate = if self.scanner.binary {
                f64::from_le_bytes(self.little_endian()?)
            } else {
                self.scanner.word()?;
                self.scanner.real(self.scanner.last_word())?
            };
        }
        Ok(point)
    }

    /// Passes over numbers that may be anything: an empty entity has infinite bounds.
    pub fn skip_reals(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            if self.scanner.binary {
                self.scanner.bytes::<8>()?;
            } else {
                self.scanner.word()?;
            }
        }
        Ok(())
    }

    pub fn skip_sizes(&mut self, count: u64) -> Result<()> {
        (0..count).try_for_each(|_| self.size::<u64>().map(drop))
    }

    pub fn skip_integers(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.integer::<i64>().map(drop))
    }
}
