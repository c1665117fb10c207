//! A line through points: a profile or a history.

use eider_core::math::{add_scaled, subtract};
use std::path::Path;

use super::Limits;
use super::axis::{Axis, Interval, Scale};
use super::canvas::{Figure, Picture};
use super::palette::Colour;
use super::raster::{Point, Raster, Segment};
use crate::case::Profile;
use crate::error::{Error, Result};

const SIZE: [u32; 2] = [900, 560];
pub const COLOUR: Colour = [31, 90, 166];
pub const DATA_COLOUR: Colour = [214, 96, 39];
/// In pixels.
const HALF_WIDTH: f64 = 1.25;
/// In pixels, for a point that no line reaches.
const HALF_DOT: f64 = 3.0;
/// The share of the values' range that is left free above and below them.
const MARGIN: f64 = 0.05;

pub struct Curve<'a> {
    pub labels: [&'a str; 2],
    /// In order along the line. It breaks at values that the scale cannot show.
    pub points: Vec<Point>,
    /// Of the horizontal axis.
    pub extent: Interval,
    /// Of the vertical axis.
    pub scale: Scale,
}

impl Curve<'_> {
    /// The points of the file `against` are drawn as dots.
    pub fn draw(&self, title: &str, limits: Limits, against: Option<&Path>) -> Result<Picture> {
        let read =
            |path| Profile::read_points(path, self.labels.map(|label| label.trim_matches('|')));
        let data = against.map(read).transpose()?.unwrap_or_default();
        let axes = self.axes(limits, &data)?;
        let place = |point: &Point| {
            [0, 1].map(|axis| axes[axis].fraction(point[axis]) * f64::from(SIZE[axis]))
        };
        let points: Vec<Point> = self.points.iter().map(place).collect();
        let mut raster = Raster::new(SIZE);
        for point in data
            .iter()
            .map(place)
            .filter(|point| point.iter().all(|coordinate| coordinate.is_finite()))
        {
            raster.fill(&stroke(point, point, HALF_DOT), DATA_COLOUR);
        }
        for run in points.split(|point| !point.iter().all(|coordinate| coordinate.is_finite())) {
            if let &[alone] = run {
                raster.fill(&stroke(alone, alone, HALF_DOT), COLOUR);
            }
            for pair in run.windows(2) {
                raster.fill(&stroke(pair[0], pair[1], HALF_WIDTH), COLOUR);
            }
        }
        let named = against
            .and_then(Path::file_name)
            .map(|name| format!("{title}; dots: {}", name.display()));
        let title = named.as_deref().unwrap_or(title);
        let figure = Figure {
            title,
            axes,
            size: SIZE,
            content: raster,
            colour_bar: None,
        };
        figure.draw()
    }

    fn axes(&self, limits: Limits, data: &[Point]) -> Result<[Axis<'_>; 2]> {
        let across = limits
            .window
            .map_or(self.extent.drawable(), |[across, _]| across);
        let given = limits.range.or(limits.window.map(|[_, up]| up));
        let values = self.points.iter().chain(data).map(|point| point[1]);
        let interval = match (self.scale, given) {
            (Scale::Logarithmic, Some(given)) if given.lower <= 0.0 => {
                return Err(
                    Error::input(format!("a logarithmic axis cannot run {given}"))
                        .help("give limits above 0"),
                );
            }
            (_, Some(given)) => given,
            (Scale::Linear, None) => with_margin(values),
            (Scale::Logarithmic, None) => {
                with_margin(values.map(f64::log10)).map(|power| 10_f64.powf(power))
            }
        };
        let up = Axis {
            label: self.labels[1],
            interval,
            scale: self.scale,
        };
        Ok([Axis::linear(self.labels[0], across), up])
    }
}

fn with_margin(values: impl Iterator<Item = f64>) -> Interval {
    let interval = Interval::around(values).drawable();
    interval.widened(MARGIN * interval.length())
}

/// The rectangle that reaches `reach` round a line, from pixels to fractions of the raster.
fn stroke(from: Point, to: Point, reach: f64) -> [Segment; 4] {
    let [run, rise] = subtract(to, from);
    let (sine, cosine) = rise.atan2(run).sin_cos();
    let corner = |end: Point, forwards: f64, leftwards: f64| {
        let beyond = add_scaled(end, forwards * reach, [cosine, sine]);
        let point = add_scaled(beyond, leftwards * reach, [-sine, cosine]);
        [0, 1].map(|axis| point[axis] / f64::from(SIZE[axis]))
    };
    let corners = [
        corner(from, -1.0, -1.0),
        corner(to, 1.0, -1.0),
        corner(to, 1.0, 1.0),
        corner(from, -1.0, 1.0),
    ];
    [0, 1, 2, 3].map(|side| [corners[side], corners[(side + 1) % 4]])
}
