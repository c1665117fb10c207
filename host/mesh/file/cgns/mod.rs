//! Reads the zones of a CGNS file's base, as the Standard Interface Data Structures define them.

mod kinds;
mod library;
mod patches;
mod structured;
mod unstructured;

use std::collections::BTreeMap;
use std::path::Path;

use eider_core::math::{Vector, dot, length};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Contents;
use super::loose::{GroupId, Loose};
use crate::error::{Error, Result};
use crate::mesh::points::{Bounds, distance};
use crate::ranks::World;
use library::{File, Node};

/// Collective.
pub(super) fn read(
    world: &World,
    path: impl FnOnce() -> Result<Box<dyn AsRef<Path>>>,
) -> Result<Contents> {
    let mut reader = Reader {
        loose: Loose::new(world, 1),
        groups: BTreeMap::new(),
        families: BTreeMap::new(),
        aliases: BTreeMap::new(),
        first_node: 0,
        cells: 0,
        listed: 0,
        may_merge: FxHashSet::default(),
        to_merge: Vec::new(),
        precision: 1e-12,
        motions: Vec::new(),
    };
    // When the library closes a file, it closes the nodes of any other thread that is reading it.
    let mut scan = |path: &Path| hdf5::sync::sync(|| reader.scan(&File::open(path)?));
    world.agree(path().and_then(|path| scan((*path).as_ref())))?;
    reader.merge_nodes();
    reader.loose.names = reader
        .groups
        .into_iter()
        .map(|(name, group)| (group, name))
        .collect();
    reader.loose.finish(world)
}

struct Reader {
    loose: Loose,
    groups: BTreeMap<String, GroupId>,
    /// The type of condition that each family gives.
    families: BTreeMap<String, String>,
    /// Gmsh makes a family of each entity, and gives that its physical group's name.
    aliases: BTreeMap<String, String>,
    /// The number of the present zone's first node, and the counts of cells and listed faces so far.
    first_node: u64,
    cells: u64,
    listed: u64,
    /// The present zone's nodes that may be those of another too.
    may_merge: FxHashSet<u64>,
    to_merge: Vec<(u64, Vector)>,
    /// That of the coordinates, as a share of their size.
    precision: f64,
    /// The angles and the shift of each periodic pair.
    motions: Vec<Vec<f64>>,
}

impl Reader {
    fn scan(&mut self, file: &File) -> Result<()> {
        let bases = file.root()?.labelled("CGNSBase_t")?;
        let mut with_zones = Vec::new();
        for base in bases {
            let (zones, [dimension]) = (base.labelled("Zone_t")?, base.integers()?.take()?);
            with_zones.extend((!zones.is_empty()).then_some((dimension, base, zones)));
        }
        // Further bases are of surfaces, as a rule.
        let Some((dimension, base, zones)) = with_zones.into_iter().rev().max_by_key(|base| base.0)
        else {
            return Err(Error::input("this is an HDF5 or ADF file, but it has no CGNS zone")
                .help("export the mesh as CGNS; from Fluent, a .msh or .cas file in the legacy format will do too"));
        };
        if !(1..=3).contains(&dimension) {
            return Err(base.error(format!("the cells have {dimension} dimensions")));
        }
        self.loose.dimension = dimension as usize;
        for family in base.labelled("Family_t")? {
            if let Some(condition) = family.labelled("FamilyBC_t")?.first() {
                self.families.insert(family.name, condition.text()?);
            } else if let [alias] = &family.labelled("FamilyName_t")?[..] {
                self.aliases.insert(family.name.clone(), alias.text()?);
            }
        }
        for zone in &zones {
            let nodes = match zone.text_in("ZoneType")?.as_deref() {
                Some("Unstructured") => self.unstructured(zone, zones.len() > 1)?,
                _ => self.structured(zone)?,
            };
            self.coordinates(zone, nodes)?;
        }
        let declared = &mut self.loose.declared;
        declared
            .pairs
            .retain(|pair| pair.iter().all(|name| self.groups.contains_key(name)));
        Ok(())
    }

    /// Refuses more nodes or cells than can be numbered.
    fn check_count(&self, zone: &Node, before: u64, more: i64) -> Result<u64> {
        let limit = self.loose.limit();
        let count = u64::try_from(more)
            .ok()
            .filter(|&more| before + more <= limit);
        count.ok_or_else(|| {
            zone.error(format!(
                "a count of {more} is not within the limit of {limit} cells or nodes"
            ))
        })
    }

    fn group(&mut self, name: &str) -> GroupId {
        let next = self.groups.len() as GroupId;
        *self.groups.entry(name.to_owned()).or_insert(next)
    }

    fn list(&mut self, purpose: super::loose::Purpose, nodes: &[u64]) {
        self.loose.list(self.listed, purpose, nodes);
        self.listed += 1;
    }

    fn coordinates(&mut self, zone: &Node, count: u64) -> Result<()> {
        let (grid, mut axes) = (zone.require("GridCoordinates")?, Vec::new());
        if let Some(rind) = grid.child("Rind")?
            && rind.integers()?.all()?.iter().any(|&layers| layers != 0)
        {
            return Err(grid.error("the coordinates have rind layers, which cannot be read"));
        }
        for (axis, name) in ["CoordinateX", "CoordinateY", "CoordinateZ"]
            .into_iter()
            .enumerate()
        {
            let node = if axis < self.loose.dimension {
                Some(grid.require(name)?)
            } else {
                grid.child(name)?
            };
            let Some(node) = node else { break };
            let values = node.reals()?;
            if values.count() != count {
                return Err(node.error(format!(
                    "there are {} coordinates for {count} nodes",
                    values.count()
                )));
            }
            if values.is_single_precision() {
                self.precision = 2.0 * f64::from(f32::EPSILON);
            }
            axes.push(values);
        }
        for number in self.first_node..self.first_node + count {
            let mut position = [0.0; 3];
            for (coordinate, values) in position.iter_mut().zip(&mut axes) {
                *coordinate = values.next()?;
            }
            self.loose.add_node(number, position);
            self.to_merge.extend(
                self.may_merge
                    .contains(&number)
                    .then_some((number, position)),
            );
        }
        self.may_merge.clear();
        self.first_node += count;
        Ok(())
    }

    /// Zones, and the two sides of a block's cut, are joined wherever their nodes coincide. That needs
    /// no account of how they meet, which files give in many ways or not at all.
    fn merge_nodes(&mut self) {
        /// No grid is likely to have many nodes in a plane across this.
        const DIRECTION: Vector = [0.781, 0.533, 0.325];
        let floor = 1e-13 * Bounds::new(self.to_merge.iter().map(|node| node.1)).diagonal();
        let along = |node: &(u64, Vector)| dot(node.1, DIRECTION);
        self.to_merge.retain(|node| length(node.1).is_finite());
        self.to_merge
            .sort_by(|one, other| along(one).total_cmp(&along(other)));
        let (mut firsts, mut merged) = (Vec::<(u64, Vector)>::new(), FxHashMap::default());
        for node in &self.to_merge {
            let tolerance = floor + self.precision * length(node.1);
            let mut near = firsts
                .iter()
                .rev()
                .take_while(|first| along(node) - along(first) <= tolerance);
            match near.find(|first| distance(first.1, node.1) <= tolerance) {
                Some(first) => drop(merged.insert(node.0, first.0)),
                None => firsts.push(*node),
            }
        }
        if !merged.is_empty() {
            self.loose
                .renumber_nodes(|node| *merged.get(&node).unwrap_or(&node));
        }
    }
}
