//! A file's bytes, a piece at a time.

use std::io::{self, Read};

const PIECE_BYTES: u64 = 1 << 16;

/// Drops a byte-order mark, and turns the UTF-16 that Notepad and PowerShell write into UTF-8.
pub(super) struct Input<'a> {
    source: Box<dyn Read + 'a>,
    /// How to read a code unit, if the file is UTF-16.
    unit: Option<fn([u8; 2]) -> u16>,
    piece: Vec<u8>,
    /// It stands at the end of the piece only at the end of the file.
    cursor: usize,
    /// The bytes before this piece, and the last of them.
    passed: u64,
    pub last_byte: Option<u8>,
    /// If reading fails, the file seems to end there.
    pub failure: Option<io::Error>,
}

impl<'a> Input<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        let mut input = Self {
            source,
            unit: None,
            piece: Vec::new(),
            cursor: 0,
            passed: 0,
            last_byte: None,
            failure: None,
        };
        input.read(PIECE_BYTES);
        let mark_bytes;
        (mark_bytes, input.unit) = match input.piece[..] {
            [0xEF, 0xBB, 0xBF, ..] => (3, None),
            [0xFF, 0xFE, ..] => (2, Some(u16::from_le_bytes as fn(_) -> _)),
            [0xFE, 0xFF, ..] => (2, Some(u16::from_be_bytes as fn(_) -> _)),
            _ => (0, None),
        };
        input.piece.drain(..mark_bytes);
        input.convert();
        input
    }

    fn read(&mut self, bytes: u64) {
        if self.failure.is_none() {
            self.piece.reserve(bytes as usize);
            self.failure = (&mut self.source)
                .take(bytes)
                .read_to_end(&mut self.piece)
                .err();
        }
    }

    fn convert(&mut self) {
        let Some(unit) = self.unit else { return };
        let begins_pair = |&last: &[u8; 2]| (0xD800..0xDC00).contains(&unit(last));
        if self.piece.last_chunk().is_some_and(begins_pair) {
            self.read(2);
        }
        let units: Vec<_> = self.piece.as_chunks().0.iter().copied().map(unit).collect();
        self.piece = String::from_utf16_lossy(&units).into_bytes();
    }

    /// Some of the bytes to come: at least one, unless the file has ended.
    #[inline(always)]
    pub fn ahead(&self) -> &[u8] {
        &self.piece[self.cursor..]
    }

    /// Passes some of the bytes [`Self::ahead`].
    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.cursor += count;
        if self.cursor == self.piece.len() {
            self.next_piece();
        }
    }

    #[cold]
    fn next_piece(&mut self) {
        if let Some(&last) = self.piece.last() {
            (self.last_byte, self.passed) = (Some(last), self.offset());
            self.piece.clear();
            self.cursor = 0;
            self.read(PIECE_BYTES);
            self.convert();
        }
    }

    pub fn offset(&self) -> u64 {
        self.passed + self.cursor as u64
    }
}
