//! What every reader of a user's files shares.

mod suggest;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use suggest::{nearest, suggestion};

/// Drops a byte-order mark, and turns the UTF-16 that Notepad and PowerShell write into UTF-8.
/// Any other bytes pass as they are, as those of a binary mesh must.
pub fn as_utf8(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// A finite number, whose exponent may be marked by Fortran's `D`.
pub fn number(text: &str) -> Option<f64> {
    let value: Result<f64, _> = text
        .parse()
        .or_else(|_| text.replace(['d', 'D'], "e").parse());
    value.ok().filter(|value| value.is_finite())
}
