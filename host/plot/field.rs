//! A field over a plane, with each cell in the colour of its value.

use super::Limits;
use super::axis::{Axis, Interval};
use super::canvas::{Figure, Picture};
use super::palette::colour;
use super::raster::{Raster, Segment};
use super::section::Section;
use crate::error::{Error, Result};
use crate::mesh::AXES;

/// The most pixels that the field takes, to the right and upwards.
const LARGEST: [f64; 2] = [1400.0, 800.0];

pub fn draw(
    section: &Section,
    values: &[f64],
    label: &str,
    title: &str,
    limits: Limits,
) -> Result<Picture> {
    let window = limits
        .window
        .unwrap_or_else(|| extent(section).map(Interval::drawable));
    let visible = visible_range(section, values, window)?;
    let range = limits.range.unwrap_or(visible.drawable());
    let size = size(window);

    let mut raster = Raster::new(size);
    let mut scaled = Vec::new();
    let scale = |point: [f64; 2]| [0, 1].map(|axis| window[axis].fraction(point[axis]));
    section.for_each_outline(|cell, outline| {
        scaled.clear();
        scaled.extend(outline.iter().map(|segment| segment.map(scale)));
        raster.fill(&scaled, colour(range.fraction(values[cell])));
    });
    let figure = Figure {
        title,
        axes: [0, 1].map(|axis| Axis::linear(AXES[section.axes[axis]], window[axis])),
        size,
        content: raster,
        colour_bar: Some(Axis::linear(label, range)),
    };
    figure.draw()
}

/// Pixels that are as wide as they are high.
fn size(window: [Interval; 2]) -> [u32; 2] {
    let lengths = window.map(Interval::length);
    let pixel = f64::max(lengths[0] / LARGEST[0], lengths[1] / LARGEST[1]);
    [0, 1].map(|axis| (lengths[axis] / pixel).min(LARGEST[axis]).round().max(1.0) as u32)
}

fn extent(section: &Section) -> [Interval; 2] {
    let mut extent = [Interval::EMPTY; 2];
    section.for_each_outline(|_, outline| extent = enclose(extent, outline));
    extent
}

fn visible_range(section: &Section, values: &[f64], window: [Interval; 2]) -> Result<Interval> {
    let mut range = None;
    section.for_each_outline(|cell, outline| {
        let [across, up] = enclose([Interval::EMPTY; 2], outline);
        if across.overlaps(window[0]) && up.overlaps(window[1]) {
            range = Some(range.unwrap_or(Interval::EMPTY).including(values[cell]));
        }
    });
    range.ok_or_else(|| {
        let ([across, up], [first, second]) =
            (extent(section), section.axes.map(|axis| AXES[axis]));
        Error::input("no cell lies in the window")
            .at("--window")
            .help(format!("{first} runs {across}, and {second} {up}"))
    })
}

fn enclose(bounds: [Interval; 2], outline: &[Segment]) -> [Interval; 2] {
    // An outline is closed, so every corner starts a segment.
    outline.iter().fold(bounds, |[across, up], [start, _]| {
        [across.including(start[0]), up.including(start[1])]
    })
}
