//! Pictures of snapshots and histories.

mod axis;
mod canvas;
mod curve;
mod field;
mod palette;
mod quantity;
mod raster;
mod section;
mod surface;
#[cfg(test)]
mod tests;

use crate::case::Plane;
pub use axis::Interval;
pub use canvas::Picture;
pub use surface::surface;

pub use canvas::{FONT, load_font};

use crate::error::{Error, Result};
use crate::mesh::{AXES, number};
use crate::output::{Column, Snapshot};
use axis::Scale;
use curve::Curve;
use section::Section;
use std::path::Path;

/// What to show. Whatever is not set fits the data.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Of the horizontal and the vertical axis.
    pub window: Option<[Interval; 2]>,
    /// Of the values: the colour bar, or a curve's vertical axis.
    pub range: Option<Interval>,
}

/// The quantity called `name`: a profile in 1D, a field in 2D, and a slice in 3D.
pub fn snapshot(
    snapshot: &Snapshot,
    name: &str,
    slice: Option<Plane>,
    limits: Limits,
    against: Option<&Path>,
) -> Result<Picture> {
    let (nodes, cells, dimension) = (&snapshot.nodes, &snapshot.cells, snapshot.dimension());
    if slice.is_some() && dimension < 3 {
        return Err(
            Error::input(format!("a {dimension}D mesh cannot be sliced"))
                .at("--slice")
                .help("leave the option out"),
        );
    }
    if against.is_some() && dimension > 1 {
        return Err(
            Error::input(format!("a field on a {dimension}D mesh is no curve"))
                .at("--against")
                .help("use it with --surface or --history"),
        );
    }
    let (label, values) = quantity::read(snapshot, name)?;
    let title = format!("{label} at t = {}", number(snapshot.time));
    match dimension {
        1 => profile(snapshot, &label, &values).draw(&title, limits, against),
        2 => field::draw(
            &Section::whole(nodes, cells),
            &values,
            &label,
            &title,
            limits,
        ),
        _ => {
            let plane = slice.unwrap_or_else(|| section::middle(nodes, 2));
            let section = Section::slice(nodes, cells, plane)?;
            field::draw(
                &section,
                &values,
                &label,
                &format!("{title}, {plane}"),
                limits,
            )
        }
    }
}

/// The column called `name` against time, or against step if time stands still.
pub fn history(
    columns: &[Column],
    name: &str,
    limits: Limits,
    against: Option<&Path>,
) -> Result<Picture> {
    let find = |name: &str| {
        let names: Vec<&str> = columns.iter().map(|column| &*column.name).collect();
        quantity::position("column", name, &names).map(|index| &columns[index])
    };
    let column = find(name).map_err(|error| error.at("--history"))?;
    let abscissa = match find("time") {
        Ok(time) if time.values.last() > time.values.first() => time,
        _ => find("step")?,
    };
    let is_logarithmic = name == "residual" && column.values.iter().any(|&value| value > 0.0);
    let pairs = abscissa.values.iter().zip(&column.values);
    let curve = Curve {
        labels: [&abscissa.name, name],
        points: pairs.map(|(&along, &value)| [along, value]).collect(),
        extent: Interval::around(abscissa.values.iter().copied()),
        scale: if is_logarithmic {
            Scale::Logarithmic
        } else {
            Scale::Linear
        },
    };
    curve.draw(
        &format!("{name} against {}", abscissa.name),
        limits,
        against,
    )
}

fn profile<'a>(snapshot: &Snapshot, label: &'a str, values: &[f64]) -> Curve<'a> {
    let centres = snapshot.cells.iter().map(|cell| {
        let [left, right] = [0, 1].map(|end| snapshot.nodes[cell.nodes[end] as usize][0]);
        left.midpoint(right)
    });
    let mut points: Vec<_> = centres.zip(values).map(|(x, &value)| [x, value]).collect();
    points.sort_by(|one, other| one[0].total_cmp(&other[0]));
    Curve {
        labels: [AXES[0], label],
        points,
        extent: Interval::around(snapshot.nodes.iter().map(|node| node[0])),
        scale: Scale::Linear,
    }
}
