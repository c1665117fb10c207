//! Case files: read, checked and turned into settings.

mod settings;

pub use settings::*;
