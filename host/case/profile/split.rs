//! Splits a line of a profile into its items.

use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};

/// In the order that they are tried. Without any, runs of spaces separate the items.
pub const SEPARATORS: [char; 3] = [';', '\t', ','];

/// A line is read alone, so that a stray quote cannot swallow the next, and an error knows its line.
pub struct Splitter {
    /// One for each separator, and then that for spaces. Making one takes longer than a line does.
    readers: Vec<Reader<Cursor<String>>>,
}

impl Splitter {
    pub fn new() -> Self {
        let reader = |separator: char| {
            let mut reader = ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .delimiter(separator as u8)
                .from_reader(Cursor::default());
            // Or the first seek would read the first line as its headings.
            reader.set_headers(StringRecord::new());
            reader
        };
        Self {
            readers: SEPARATORS.into_iter().chain([' ']).map(reader).collect(),
        }
    }

    /// An empty last item is dropped.
    pub fn split(&mut self, line: &str, separator: Option<char>) -> Vec<String> {
        let text = match separator {
            // A quote counts only at the very start of an item, where people leave a space.
            Some(separator) => line
                .split_inclusive(separator)
                .map(without_space_before_quote)
                .collect(),
            None => line.replace(char::is_whitespace, " "),
        };
        let index = SEPARATORS
            .iter()
            .position(|&known| Some(known) == separator);
        let (reader, mut record) = (
            &mut self.readers[index.unwrap_or(SEPARATORS.len())],
            StringRecord::new(),
        );
        *reader.get_mut().get_mut() = text;
        let read = reader
            .seek_raw(SeekFrom::Start(0), Position::new())
            .and_then(|()| reader.read_record(&mut record));
        read.expect("it is text in memory, and may have any number of items");
        let items = record
            .iter()
            .map(str::trim)
            .filter(|item| separator.is_some() || !item.is_empty());
        let mut items: Vec<_> = items.map(String::from).collect();
        items.pop_if(|item| item.is_empty());
        items
    }
}

fn without_space_before_quote(piece: &str) -> &str {
    Some(piece.trim_start_matches(' '))
        .filter(|rest| rest.starts_with('"'))
        .unwrap_or(piece)
}
