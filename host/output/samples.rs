//! The files of slices, lines and the profile. They are for the leader alone.

use std::collections::BTreeMap;
use std::path::Path;

use super::history::headings;
use super::layout::{self, Numbered, PROFILE};
use super::series::Series;
use super::vtkhdf::{self, Grid};
use super::{atomic, hdf};
use crate::error::Result;
use crate::fields::{CellData, suffixes};
use crate::mesh::Mesh;
use crate::ranks::World;

pub enum Sampled<'a> {
    Slice(&'a Mesh, Vec<CellData>),
    Line(Vec<CellData>),
}

/// The series of each slice and line, by the name of its index.
#[derive(Default)]
pub struct Samples(BTreeMap<String, Series>);

impl Samples {
    /// Those among a folder's `names`.
    pub fn find(root: &Path, names: &[String]) -> Result<Self> {
        let namings = names.iter().filter_map(|name| layout::sample_of(name));
        let namings: BTreeMap<_, _> = namings.map(|naming| (naming.index(), naming)).collect();
        let find = |(index, naming)| Ok((index, Series::find(naming, root, names)?));
        namings
            .into_iter()
            .map(find)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// See [`Series::split_after`].
    pub fn split_after(&mut self, time: f64) -> Self {
        let later = self
            .0
            .iter_mut()
            .map(|(index, series)| (index.clone(), series.split_after(time)));
        Self(later.collect())
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.values().flat_map(Series::names)
    }

    pub fn write_indices(&mut self, root: &Path) -> Result<()> {
        self.0
            .values_mut()
            .try_for_each(|series| series.write_index(root))
    }

    /// `number` is its place in the case, among those of its kind.
    pub fn add(&mut self, root: &Path, number: usize, time: f64, sampled: &Sampled) -> Result<()> {
        let naming = match sampled {
            Sampled::Slice(..) => Numbered::slice(number),
            Sampled::Line(_) => Numbered::line(number),
        };
        let series = self
            .0
            .entry(naming.index())
            .or_insert_with(|| Series::new(naming));
        let path = root.join(series.name_for(time));
        match sampled {
            Sampled::Slice(mesh, fields) => write_alone(&path, mesh, time, fields)?,
            Sampled::Line(fields) => {
                let times = CellData::numbers("time", fields[0].values.iter().map(|_| time));
                atomic::write_text(&path, &table([&times].into_iter().chain(fields)))?;
            }
        }
        series.add(root, time)
    }
}

/// A snapshot that holds its own mesh.
pub fn write_alone(path: &Path, mesh: &Mesh, time: f64, fields: &[CellData]) -> Result<()> {
    hdf::write(&World::alone(), path, |file| {
        vtkhdf::write_fields(
            &vtkhdf::begin(file, Grid::Embedded(mesh), time)?,
            mesh,
            fields,
        )
    })
}

pub fn write_profile(root: &Path, fields: &[CellData]) -> Result<()> {
    atomic::write_text(&root.join(PROFILE), &table(fields.iter()))
}

/// As CSV, with a column for each component.
pub fn table<'a>(fields: impl Iterator<Item = &'a CellData> + Clone) -> String {
    let titles = fields.clone().flat_map(|field| {
        suffixes(field.components)
            .into_iter()
            .map(|suffix| field.name.clone() + &suffix)
    });
    let mut text = headings(&titles.collect::<Vec<_>>());
    let rows = fields
        .clone()
        .next()
        .map_or(0, |field| field.values.len() / field.components);
    for row in 0..rows {
        let values = fields.clone().flat_map(|field| field.of(row));
        text += &(values
            .map(|value| format!("{:?}", value + 0.0))
            .collect::<Vec<_>>()
            .join(",")
            + "\n");
    }
    text
}
