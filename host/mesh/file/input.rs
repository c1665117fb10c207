//! A file's bytes, a piece at a time.

use std::io::{self, Read};

use crate::input::as_utf8;

const PIECE_BYTES: u64 = 1 << 16;

pub(super) struct Input<'a> {
    source: Box<dyn Read + 'a>,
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
            source: Box::new(as_utf8(source)),
            piece: Vec::new(),
            cursor: 0,
            passed: 0,
            last_byte: None,
            failure: None,
        };
        input.read();
        input
    }

    fn read(&mut self) {
        if self.failure.is_none() {
            self.piece.reserve(PIECE_BYTES as usize);
            self.failure = (&mut self.source)
                .take(PIECE_BYTES)
                .read_to_end(&mut self.piece)
                .err();
        }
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
            self.read();
        }
    }

    pub fn offset(&self) -> u64 {
        self.passed + self.cursor as u64
    }
}
