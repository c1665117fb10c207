//! Typed, checked access to the tables and values of a case.

mod section;
mod setting;

pub use section::Section;
pub use setting::{POSITIVE, Range, Setting};
