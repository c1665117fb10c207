//! Reads SU2's native format: `KEYWORD= value` lines, each followed by its rows.

use std::collections::BTreeMap;

use eider_device::geometry::Shape;
use eider_device::math::Vector;

use super::scanner::{Scanner, decode};
use crate::error::{Error, Result};
use crate::mesh::elements::{Elements, FaceKey, Labels, cell};

const SECTIONS: [&str; 4] = ["NDIME", "NELEM", "NPOIN", "NMARK"];

struct Reader<'a> {
    scanner: Scanner<'a>,
    dimension: usize,
    /// The highest point that an element uses, and that element's line. Points may come last.
    highest_point: (u32, usize),
}

/// Whether the text begins as an SU2 mesh does.
pub(super) fn begins(mut scanner: Scanner) -> bool {
    let first = next_line(&mut scanner).and_then(split_keyword);
    first.is_some_and(|(keyword, _)| keyword == "NZONE" || SECTIONS.contains(&keyword.as_str()))
}

pub(super) fn read(scanner: Scanner) -> Result<Elements> {
    // Gmsh writes no NMARK for a mesh with no groups. Only a final newline then shows that the
    // last row is whole.
    let needs_markers = !scanner.last_line_is_ended();
    let mut reader = Reader {
        scanner,
        dimension: 0,
        highest_point: (0, 0),
    };
    let (mut nodes, mut cells, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    let mut groups = BTreeMap::new();
    let mut missing = SECTIONS.to_vec();
    // Sections that a solver has no use for, such as FFD boxes, have rows of their own.
    let mut skipping = false;
    while let Some(line) = next_line(&mut reader.scanner) {
        let Some((keyword, value)) = split_keyword(line) else {
            if skipping {
                continue;
            }
            return Err(reader.scanner.unexpected("no more rows", line));
        };
        skipping = !SECTIONS.contains(&keyword.as_str());
        if skipping {
            reader.check_skipped(&keyword, value)?;
            continue;
        }
        let count = reader.begin_section(&keyword, value, &mut missing)?;
        match keyword.as_str() {
            "NPOIN" => nodes = (0..count).map(|_| reader.point()).collect::<Result<_>>()?,
            "NELEM" => {
                for _ in 0..count {
                    let (shape, corners) = reader.element(reader.dimension)?;
                    cells.extend(shape.map(|shape| cell(shape, &corners)));
                    lines.push(reader.scanner.line);
                }
            }
            "NMARK" => (0..count).try_for_each(|_| reader.marker(&mut groups))?,
            _ => {}
        }
    }
    missing.retain(|&keyword| keyword != "NMARK" || needs_markers);
    if let Some(keyword) = missing.first() {
        return Err(reader.scanner.error(
            format!("the file ends early, with no {keyword} section"),
            "copy or export it again; an SU2 mesh has NDIME, NELEM, NPOIN and NMARK",
        ));
    }
    if cells.is_empty() {
        return Err(Error::input("the mesh has no cells: NELEM is 0")
            .help("in Gmsh, put the domain in a Physical Surface (2D) or Physical Volume (3D)"));
    }
    reader.check_points(nodes.len())?;
    Ok(Elements {
        dimension: reader.dimension,
        nodes,
        cells,
        labels: Labels::Lines(lines),
        groups,
    })
}

/// The next line that holds more than a comment, without its comment.
fn next_line<'a>(scanner: &mut Scanner<'a>) -> Option<&'a [u8]> {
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

/// Hands out a row's words, and empty ones past its end.
fn words<'a>(row: &'a [u8]) -> impl FnMut() -> &'a [u8] {
    let words = row.split(u8::is_ascii_whitespace);
    let mut words = words.filter(|word| !word.is_empty());
    move || words.next().unwrap_or_default()
}

impl<'a> Reader<'a> {
    fn row(&mut self) -> Result<&'a [u8]> {
        next_line(&mut self.scanner).ok_or_else(|| self.scanner.ends_early())
    }

    fn value_of(&mut self, wanted: &str) -> Result<&'a [u8]> {
        let line = self.row()?;
        match split_keyword(line) {
            Some((keyword, value)) if keyword == wanted && !value.is_empty() => Ok(value),
            _ => Err(self
                .scanner
                .unexpected(&format!("{wanted}= and a value"), line)),
        }
    }

    fn count(&self, value: &[u8]) -> Result<usize> {
        let count = self.scanner.integer(words(value)())?;
        self.scanner.check_count(count)?;
        Ok(count)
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
    fn point(&mut self) -> Result<Vector> {
        let mut next = words(self.row()?);
        let mut point = [0.0; 3];
        for coordinate in &mut point[..self.dimension] {
            *coordinate = self.scanner.real(next())?;
        }
        Ok(point)
    }

    /// An element's shape, which a vertex lacks, and its corners.
    fn element(&mut self, dimension: usize) -> Result<(Option<Shape>, Vec<u32>)> {
        let mut next = words(self.row()?);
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
        let corners =
            (0..shape.map_or(1, Shape::corner_count)).map(|_| self.scanner.integer(next()));
        let corners = corners.collect::<Result<Vec<u32>>>()?;
        for &corner in &corners {
            self.highest_point = self.highest_point.max((corner, self.scanner.line));
        }
        Ok((shape, corners))
    }

    fn marker(&mut self, groups: &mut BTreeMap<String, Vec<FaceKey>>) -> Result<()> {
        let name = decode(self.value_of("MARKER_TAG")?);
        let count = self.value_of("MARKER_ELEMS")?;
        let faces = groups.entry(name).or_default();
        for _ in 0..self.count(count)? {
            faces.push(FaceKey::new(&self.element(self.dimension - 1)?.1));
        }
        Ok(())
    }

    fn check_points(&self, count: usize) -> Result<()> {
        let (point, line) = self.highest_point;
        if (point as usize) < count {
            return Ok(());
        }
        Err(Error::input(format!(
            "the element on line {line} uses node {point}, which does not exist: NPOIN is {count}"
        ))
        .at(self.scanner.place(line))
        .help("correct the element or export the mesh again; SU2 counts points from 0"))
    }
}
