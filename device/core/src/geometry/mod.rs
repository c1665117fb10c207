//! Cell shapes, and integration over cells and faces.

mod cell;
mod face;
mod gauss;
mod shape;
mod span;

pub use cell::{CellGeometry, CellPoint, width};
pub use face::{FaceGeometry, FacePoint, FaceRule, WeightLabel};
pub use shape::{Cell, MAX_FACES, Shape};
pub use span::Span;
