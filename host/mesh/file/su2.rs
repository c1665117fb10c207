//! Reads SU2's native format: `KEYWORD= value` lines, each followed by its rows.

use eider_core::geometry::Shape;

use super::Contents;
use super::scanner::{Scanner, decode};
use super::share::{Dealer, Share};
use crate::error::{Error, Result};
use crate::mesh::connect::Group;
use crate::mesh::elements::{Labelling, cell};
use crate::mesh::face_key::FaceKey;
use crate::ranks::World;

const SECTIONS: [&str; 4] = ["NDIME", "NELEM", "NPOIN", "NMARK"];
const MOST_TITLE_LINES: usize = 100;

struct Reader<'a> {
    scanner: Scanner<'a>,
    /// The line that was read last, without its comment.
    row: Vec<u8>,
    share: Share,
    dimension: usize,
    point_count: u64,
    cells: Dealer,
    faces: Dealer,
    /// The highest point that an element uses, and that element's line. Points may come last.
    highest_point: (u64, usize),
}

/// Whether the text begins as an SU2 mesh does, after any title and settings.
pub(super) fn begins(mut scanner: Scanner) -> bool {
    let mut keywords = (0..MOST_TITLE_LINES).map_while(|_| {
        Some(
            split_keyword(next_line(&mut scanner)?)
                .unwrap_or_default()
                .0,
        )
    });
    keywords.any(|keyword| keyword == "NZONE" || SECTIONS.contains(&keyword.as_str()))
}

/// Collective.
pub(super) fn read(world: &World, scanner: Scanner) -> Result<Contents> {
    let mut reader = Reader {
        scanner,
        row: Vec::new(),
        share: Share::new(world),
        dimension: 0,
        point_count: 0,
        cells: Dealer::default(),
        faces: Dealer::default(),
        highest_point: (0, 0),
    };
    let scan = reader.scan();
    // The rank that stops at a bad last point has counted fewer than those that find the end.
    reader.scanner.settle(world, scan, reader.point_count)?;
    let elements = &mut reader.share.elements;
    elements.dimension = reader.dimension;
    elements.total_cells = reader.cells.count;
    elements.labelling = Labelling::Lines;
    reader
        .share
        .finish(world, &mut [], |share, point| share.run_of(point) as u32)
}

/// The next line that holds more than a comment, without its comment.
fn next_line<'a>(scanner: &'a mut Scanner) -> Option<&'a [u8]> {
    while scanner.skip_space()? == b'%' {
        scanner.rest_of_line();
    }
    scanner.rest_of_line().split(|&byte| byte == b'%').next()
}

/// The keyword in capitals, and its value.
fn split_keyword(line: &[u8]) -> Option<(String, &[u8])> {
    let sign = line.iter().position(|&byte| byte == b'=')?;
    let keyword = decode(line[..sign].trim_ascii()).to_ascii_uppercase();
    Some((keyword, line[sign + 1..].trim_ascii()))
}

/// Whether a line is one that a section's count may have missed, and not a remark.
fn is_row(line: &[u8]) -> bool {
    let mut next = words(line);
    let is_number = |word: &[u8]| word.iter().all(|byte| b"0123456789+-.,eEdD".contains(byte));
    let first = next();
    first.iter().any(u8::is_ascii_digit) && is_number(first) && is_number(next())
}

/// Hands out a row's words, and empty ones past its end.
fn words<'a>(row: &'a [u8]) -> impl FnMut() -> &'a [u8] {
    let words = row.split(u8::is_ascii_whitespace);
    let mut words = words.filter(|word| !word.is_empty());
    move || words.next().unwrap_or_default()
}

impl Reader<'_> {
    fn scan(&mut self) -> Result<()> {
        let mut missing = SECTIONS.to_vec();
        // A title may be anything, and sections such as FFD boxes have rows of their own.
        let mut skipping = true;
        while let Some(line) = next_line(&mut self.scanner).map(<[u8]>::to_vec) {
            let Some((keyword, value)) = split_keyword(&line) else {
                if skipping || !is_row(&line) {
                    continue;
                }
                return Err(self.scanner.unexpected("no more rows", &line));
            };
            skipping = !SECTIONS.contains(&keyword.as_str());
            if skipping {
                self.check_skipped(&keyword, value)?;
                continue;
            }
            let mut rows = 0..self.begin_section(&keyword, value, &mut missing)?;
            match keyword.as_str() {
                "NPOIN" => rows.try_for_each(|_| self.point())?,
                "NELEM" => rows.try_for_each(|_| self.cell())?,
                "NMARK" => rows.try_for_each(|_| self.marker())?,
                _ => {}
            }
        }
        // Gmsh writes no NMARK for a mesh with no groups. Only a final newline then shows that the
        // last row is whole.
        missing.retain(|&keyword| keyword != "NMARK" || !self.scanner.last_line_is_ended());
        if let Some(keyword) = missing.first() {
            return Err(self.scanner.error(
                format!("the file ends early, with no {keyword} section"),
                "copy or export it again; an SU2 mesh has NDIME, NELEM, NPOIN and NMARK",
            ));
        }
        if self.cells.count == 0 {
            return Err(Error::input("the mesh has no cells: NELEM is 0").help(
                "in Gmsh, put the domain in a Physical Surface (2D) or Physical Volume (3D)",
            ));
        }
        self.check_points()
    }

    fn next_row(&mut self) -> Result<()> {
        let Some(line) = next_line(&mut self.scanner) else {
            return Err(self.scanner.ends_early());
        };
        line.clone_into(&mut self.row);
        Ok(())
    }

    fn value_of(&mut self, wanted: &str) -> Result<Vec<u8>> {
        self.next_row()?;
        match split_keyword(&self.row) {
            Some((keyword, value)) if keyword == wanted && !value.is_empty() => Ok(value.to_vec()),
            _ => Err(self
                .scanner
                .unexpected(&format!("{wanted}= and a value"), &self.row)),
        }
    }

    fn count(&self, value: &[u8]) -> Result<usize> {
        let count = self.scanner.integer(words(value)())?;
        self.scanner.check_count(count, self.share.limit())?;
        Ok(count as usize)
    }

    /// Returns the number that follows the keyword.
    fn begin_section(
        &mut self,
        keyword: &str,
        value: &[u8],
        missing: &mut Vec<&str>,
    ) -> Result<usize> {
        if !missing.contains(&keyword) {
            return Err(self.several_zones());
        }
        missing.retain(|&other| other != keyword);
        self.scanner.section = keyword.to_owned();
        let count = self.count(value)?;
        if keyword == "NDIME" {
            self.dimension = count;
        }
        if !(1..=3).contains(&self.dimension) {
            return Err(self.scanner.error(
                "the dimension is missing, or is not 1, 2 or 3",
                "begin the file with NDIME= 2 or NDIME= 3",
            ));
        }
        Ok(count)
    }

    /// Refuses the keywords that cannot be passed over without losing part of the mesh.
    fn check_skipped(&mut self, keyword: &str, value: &[u8]) -> Result<()> {
        self.scanner.section = keyword.escape_debug().take(40).collect();
        match keyword {
            "NZONE" if self.count(value)? > 1 => Err(self.several_zones()),
            "MARKER_TAG" | "MARKER_ELEMS" => Err(self.scanner.error(
                "there are more markers than NMARK says",
                "correct NMARK, which must come before the markers",
            )),
            _ => Ok(()),
        }
    }

    fn several_zones(&self) -> Error {
        let remedy = "export the domain as a single zone";
        self.scanner
            .error("the file has more than one zone", remedy)
    }

    /// Further columns are an index or, in 2D, a z that SU2 ignores too.
    fn point(&mut self) -> Result<()> {
        self.next_row()?;
        if self.share.is_home(self.point_count) {
            let mut next = words(&self.row);
            let mut point = [0.0; 3];
            for coordinate in &mut point[..self.dimension] {
                *coordinate = self.scanner.real(next())?;
            }
            self.share.elements.nodes.push(point);
            self.share.elements.global_nodes.push(self.point_count);
        }
        self.point_count += 1;
        Ok(())
    }

    fn cell(&mut self) -> Result<()> {
        let id = self.cells.deal(&self.share);
        let (shape, corners) = self.element(self.dimension, id.is_some())?;
        if let Some((id, shape)) = id.zip(shape) {
            self.share
                .add_cell(cell(shape, &corners), id, self.scanner.line as u64);
        }
        Ok(())
    }

    /// An element's shape, which a vertex lacks, and its corners if this rank keeps it.
    fn element(&mut self, dimension: usize, is_kept: bool) -> Result<(Option<Shape>, Vec<u32>)> {
        self.next_row()?;
        let mut next = words(&self.row);
        let code = next();
        let shape = match self.scanner.integer::<i64>(code)? {
            1 => None,
            3 => Some(Shape::Line),
            5 => Some(Shape::Triangle),
            9 => Some(Shape::Quadrilateral),
            10 => Some(Shape::Tetrahedron),
            12 => Some(Shape::Hexahedron),
            13 => Some(Shape::Prism),
            14 => Some(Shape::Pyramid),
            other => {
                return Err(self.scanner.error(
                    format!("element type {other} cannot be read"),
                    "export a first-order mesh, with types 3, 5, 9, 10, 12, 13 and 14",
                ));
            }
        };
        if shape.map_or(0, Shape::dimension) != dimension {
            let wanted = format!(
                "the type of a {dimension}D element (NDIME is {})",
                self.dimension
            );
            return Err(self.scanner.unexpected(&wanted, code));
        }
        let mut corners = Vec::with_capacity(if is_kept { 8 } else { 0 });
        for _ in 0..shape.map_or(1, Shape::corner_count) {
            let point = self.scanner.integer(next())?;
            self.highest_point = self.highest_point.max((point, self.scanner.line));
            if is_kept && self.share.is_home(point) {
                corners.push(self.share.run_of(point) as u32);
            } else if is_kept {
                corners.push(self.share.borrow(point));
            }
        }
        Ok((shape, corners))
    }

    fn marker(&mut self) -> Result<()> {
        let name = decode(&self.value_of("MARKER_TAG")?);
        let count = self.value_of("MARKER_ELEMS")?;
        let mut faces = Vec::new();
        for _ in 0..self.count(&count)? {
            let place = self.faces.deal(&self.share);
            let (_, corners) = self.element(self.dimension - 1, place.is_some())?;
            faces.extend(place.map(|place| (FaceKey::new(&corners), place)));
        }
        self.share.groups.push(Group { name, faces });
        Ok(())
    }

    fn check_points(&self) -> Result<()> {
        let ((point, line), count) = (self.highest_point, self.point_count);
        if point < count {
            return Ok(());
        }
        Err(Error::input(format!(
            "the element on line {line} uses node {point}, which does not exist: NPOIN is {count}"
        ))
        .at(self.scanner.place(line))
        .help("correct the element or export the mesh again; SU2 counts points from 0"))
    }
}
