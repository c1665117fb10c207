//! Finds the sources that a case asks for.

use eider_flow::sources::Source;
use eider_flow::sources::axisymmetric::Axisymmetric;

use crate::case::MeshSettings;
use crate::case::keys::Keys;
use crate::case::reader::Section;
use crate::error::Result;

pub const KEYS: &[Keys] = &[];

pub fn sources(_root: &mut Section, mesh: &MeshSettings) -> Result<Vec<Source>> {
    Ok(Vec::from_iter(
        mesh.axisymmetric
            .then_some(Source::Axisymmetric(Axisymmetric)),
    ))
}
