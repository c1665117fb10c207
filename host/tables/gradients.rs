//! The gradients' tables of a mesh whose batches TENO's tables decide.

use super::batches::Group;
use super::builder::{Builder, Plan};
use super::geometry::SetupGeometry;
use super::names::Names;
use super::storage::TableStorage;
use crate::backend::Device;
use crate::error::Result;

/// They cost the host as much as TENO's do and the GPU little, so they are made while it fits those.
pub struct Gradients {
    pub builder: Builder,
    device: Device,
    /// The batch in the storage for each group that has been seen.
    batches: Vec<usize>,
}

impl Gradients {
    pub fn new(geometry: &SetupGeometry, plan: Plan, device: &Device) -> Result<Self> {
        let device = device.aside();
        Ok(Self {
            builder: Builder::new(geometry, plan, &device)?,
            device,
            batches: Vec::new(),
        })
    }

    /// Does the new groups, but for those of a shared table, which may yet gain cells.
    pub fn keep_up(
        &mut self,
        geometry: &SetupGeometry,
        names: &Names,
        groups: &[Group],
    ) -> Result<()> {
        let new = &groups[self.batches.len()..];
        self.batches.resize(groups.len(), 0);
        self.add(geometry, names, new.iter().filter(|group| !group.is_shared))
    }

    /// Gives the storage, and each group's batch there by its number.
    pub fn finish(
        mut self,
        geometry: &SetupGeometry,
        names: &Names,
        groups: &[Group],
    ) -> Result<(TableStorage, Vec<usize>)> {
        self.keep_up(geometry, names, groups)?;
        self.add(
            geometry,
            names,
            groups.iter().filter(|group| group.is_shared),
        )?;
        self.device.wait()?;
        Ok((self.builder.storage, self.batches))
    }

    fn add<'a>(
        &mut self,
        geometry: &SetupGeometry,
        names: &Names,
        groups: impl Iterator<Item = &'a Group>,
    ) -> Result<()> {
        let groups: Vec<_> = groups.collect();
        for (group, batch) in groups.iter().zip(self.builder.groups.len()..) {
            self.batches[group.number] = batch;
        }
        self.builder.add_like(geometry, names, &groups)
    }
}
