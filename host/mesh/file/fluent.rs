//! Reads the mesh in Fluent's `.msh` and `.cas` files, which are lists of numbered sections.
//!
//! The sections are those of the "Mesh File Format" appendix of the Fluent User's Guide. A binary one
//! has 2000 added to its number, or 3000 if its coordinates are doubles.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Contents;
use super::loose::{GroupId, Loose, Part};
use super::scanner::{Scanner, decode};
use crate::error::Result;
use crate::mesh::polytope::MOST_FACE_CORNERS;
use crate::ranks::World;

const DAMAGED: &str = "the file is damaged: export it again";
const WALL: u64 = 3;
/// The type of a zone of faces that have been split for hanging nodes.
const PARENTS: u64 = 31;

struct Reader<'a> {
    scanner: Scanner<'a>,
    loose: Loose,
    /// The present section's number.
    index: u64,
    /// The counts of faces and of cells that the file declares, and that of the faces that it lists.
    declared_faces: u64,
    declared_cells: Option<u64>,
    faces: u64,
    open_zones: BTreeSet<GroupId>,
    /// Each zone's type and name.
    zones: BTreeMap<GroupId, [String; 2]>,
    pairs: Vec<[GroupId; 2]>,
    /// The cells and the faces that have been split.
    parents: [Vec<RangeInclusive<u64>>; 2],
}

/// Collective.
pub(super) fn read(world: &World, scanner: Scanner) -> Result<Contents> {
    let mut reader = Reader {
        scanner,
        loose: Loose::new(world, 1),
        index: 0,
        declared_faces: 0,
        declared_cells: None,
        faces: 0,
        open_zones: BTreeSet::new(),
        zones: BTreeMap::new(),
        pairs: Vec::new(),
        parents: Default::default(),
    };
    let scan = reader.scan();
    reader.scanner.settle(world, scan, 0)?;
    let Reader {
        mut loose,
        open_zones,
        mut zones,
        pairs,
        parents,
        ..
    } = reader;
    for zone in open_zones {
        let [kind, name] = zones
            .remove(&zone)
            .unwrap_or_else(|| [String::new(), format!("zone-{zone}")]);
        loose
            .declared
            .types
            .extend((!kind.is_empty()).then(|| (name.clone(), kind)));
        loose.names.insert(zone, name);
    }
    let names = |[one, other]: [GroupId; 2]| {
        Some([
            loose.names.get(&one)?.clone(),
            loose.names.get(&other)?.clone(),
        ])
    };
    loose.declared.pairs = pairs.into_iter().filter_map(names).collect();
    let is_parent =
        |kind: usize, number: u64| parents[kind].iter().any(|range| range.contains(&number));
    loose.retain(|cell, part| {
        !is_parent(0, cell + 1)
            && !matches!(*part, Part::Face { number, .. } if is_parent(1, number))
    });
    loose.finish(world)
}

impl Reader<'_> {
    fn scan(&mut self) -> Result<()> {
        while self.scanner.skip_space().is_some() {
            self.scanner.expect(b"(")?;
            self.index = self.decimal()?;
            self.scanner.section = format!("section {}", self.index);
            let depth = match self.index {
                2 => {
                    self.loose.dimension = self.decimal()? as usize;
                    1
                }
                39 | 45 => self.zone_name()?,
                10 | 12 | 13 | 18 | 58 | 59 | 2010..=2059 | 3010..=3059 => self.mesh_section()?,
                _ => 1,
            };
            self.close(depth)?;
        }
        let problem = match self.faces {
            0 => "this is not a Gmsh mesh but one in Fluent's format, and it ends early, with no faces".to_owned(),
            faces if faces < self.declared_faces => format!("the file ends early, with {faces} of its {} faces", self.declared_faces),
            _ if !(2..=3).contains(&self.loose.dimension) => "the dimension is not 2 or 3".to_owned(),
            _ => return Ok(()),
        };
        Err(self.scanner.error(
            problem,
            "copy it again, or export it from Fluent or a mesher, with its faces in section 13",
        ))
    }

    fn decimal(&mut self) -> Result<u64> {
        self.scanner.token()?;
        self.scanner.integer(self.scanner.last_word())
    }

    fn hexadecimal(&mut self) -> Result<u64> {
        let word = self.scanner.token()?;
        let value = str::from_utf8(word)
            .ok()
            .and_then(|text| i64::from_str_radix(text, 16).ok());
        let value = value.and_then(|value| u64::try_from(value).ok());
        value.ok_or_else(|| {
            self.scanner
                .unexpected("a hexadecimal number", self.scanner.last_word())
        })
    }

    fn is_binary(&self) -> bool {
        (2000..4000).contains(&self.index)
    }

    fn integer(&mut self) -> Result<u64> {
        if self.is_binary() {
            Ok(u32::from_le_bytes(self.scanner.bytes()?).into())
        } else {
            self.hexadecimal()
        }
    }

    /// Passes the rest of a section, of which this many brackets are open.
    fn close(&mut self, mut depth: usize) -> Result<()> {
        if self.is_binary() && depth > 0 {
            self.scanner.binary = true;
            self.scanner.skip_past(b"End of Binary Section")?;
            depth = 1;
        }
        while depth > 0 {
            self.scanner.token()?;
            match self.scanner.last_word() {
                b"(" if !self.scanner.was_quoted() => depth += 1,
                b")" if !self.scanner.was_quoted() => depth -= 1,
                // Scheme's way to write one character.
                b"#\\" => drop(self.scanner.bytes::<1>()?),
                _ => {}
            }
        }
        Ok(())
    }

    fn zone_name(&mut self) -> Result<usize> {
        self.scanner.expect(b"(")?;
        let zone = self.decimal()? as GroupId;
        let words = [decode(self.scanner.token()?), decode(self.scanner.token()?)];
        self.zones.insert(zone, words);
        Ok(2)
    }

    /// Returns how many brackets it leaves open.
    fn mesh_section(&mut self) -> Result<usize> {
        self.scanner.expect(b"(")?;
        let mut header = [0; 5];
        for value in &mut header {
            if self.scanner.skip_space() != Some(b')') {
                *value = self.hexadecimal()?;
            }
        }
        self.scanner.expect(b")")?;
        let has_body = self.scanner.skip_space() == Some(b'(');
        self.scanner.expect(if has_body { b"(" } else { b")" })?;
        self.scanner.binary |= self.is_binary();
        let ([zone, first, last, kind, form], limit) = (header, self.loose.limit());
        match self.index % 1000 {
            10 | 12 => self.scanner.check_count(last, limit)?,
            13 => self.scanner.check_count(last, 8 * limit)?,
            _ => {}
        }
        match (self.index % 1000, zone) {
            (12, 0) => self.declared_cells = Some(last),
            (13, 0) => self.declared_faces = last,
            (10, 1..) if has_body => self.nodes(first..=last, form)?,
            (13, _) if has_body => self.faces(zone as GroupId, first..=last, kind, form)?,
            (18, _) => self.pairs.push([last, kind].map(|zone| zone as GroupId)),
            (tree @ (58 | 59), _) => self.parents[tree as usize - 58].push(zone..=first),
            _ => {}
        }
        Ok(if has_body { 2 } else { 0 })
    }

    fn begin_values(&mut self, numbers: &RangeInclusive<u64>) -> Result<()> {
        if *numbers.start() == 0 && !numbers.is_empty() {
            return Err(self
                .scanner
                .error(format!("{} counts from 0", self.scanner.section), DAMAGED));
        }
        Ok(())
    }

    fn end_values(&mut self) -> Result<()> {
        match self.scanner.skip_space() {
            Some(b')') => Ok(()),
            _ => self.scanner.expect(b")"),
        }
    }

    fn nodes(&mut self, numbers: RangeInclusive<u64>, dimension: u64) -> Result<()> {
        self.begin_values(&numbers)?;
        let dimension = if dimension == 0 {
            self.loose.dimension
        } else {
            dimension as usize
        };
        if !(2..=3).contains(&dimension) {
            return Err(self.scanner.error("the dimension is not 2 or 3", DAMAGED));
        }
        self.loose.dimension = self.loose.dimension.min(dimension);
        for number in numbers {
            let mut position = [0.0; 3];
            for coordinate in &mut position[..dimension] {
                *coordinate = match self.index / 1000 {
                    2 => f32::from_le_bytes(self.scanner.bytes()?).into(),
                    3 => f64::from_le_bytes(self.scanner.bytes()?),
                    _ => {
                        self.scanner.token()?;
                        self.scanner.real(self.scanner.last_word())?
                    }
                };
            }
            self.loose.add_node(number - 1, position);
        }
        self.end_values()
    }

    fn faces(
        &mut self,
        zone: GroupId,
        numbers: RangeInclusive<u64>,
        kind: u64,
        form: u64,
    ) -> Result<()> {
        self.begin_values(&numbers)?;
        let mut corners = Vec::new();
        for number in numbers {
            // Mixed and polygonal zones give each face's count.
            let count = if (2..=4).contains(&form) {
                form
            } else {
                self.integer()?
            };
            if !(2..=MOST_FACE_CORNERS as u64).contains(&count) {
                return Err(self.scanner.error_unless_cut(format!("face {number} has {count} corners: the limits are 2 and {MOST_FACE_CORNERS}"), DAMAGED));
            }
            corners.clear();
            for _ in 0..count {
                corners.push(self.integer()?.wrapping_sub(1));
            }
            let cells = [self.integer()?, self.integer()?];
            let highest = self.declared_cells.unwrap_or(self.loose.limit());
            if corners.contains(&u64::MAX) || cells.iter().any(|&cell| cell > highest) {
                return Err(self.scanner.error_unless_cut(
                    format!("face {number} uses a node or a cell that does not exist"),
                    DAMAGED,
                ));
            }
            self.faces += 1;
            let group = (cells.contains(&0) || kind == WALL).then_some(zone);
            for cell in cells
                .into_iter()
                .filter(|&cell| cell > 0 && kind != PARENTS)
            {
                corners.reverse();
                self.loose
                    .add(cell - 1, Part::Face { number, group }, &corners);
                self.open_zones.extend(group);
            }
        }
        self.end_values()
    }
}
