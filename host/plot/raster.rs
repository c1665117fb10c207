//! Fills outlines so that neighbours leave no seam, which blending each one's edge would.

use std::ops::Range;

use super::axis::Interval;
use super::palette::Colour;

pub type Point = [f64; 2];
pub type Segment = [Point; 2];

/// Along each side of a pixel.
const SAMPLES: usize = 3;

/// A grid of samples. Each takes the colour of the last outline round it.
pub struct Raster {
    /// Samples to the right and upwards.
    counts: [usize; 2],
    samples: Vec<Option<Colour>>,
    crossings: Vec<f64>,
}

impl Raster {
    /// `size` is in pixels.
    pub fn new(size: [u32; 2]) -> Self {
        let counts = size.map(|pixels| pixels as usize * SAMPLES);
        Self {
            counts,
            samples: vec![None; counts[0] * counts[1]],
            crossings: Vec::new(),
        }
    }

    /// Fills a closed outline, given in fractions of the raster from its lower left corner.
    pub fn fill(&mut self, outline: &[Segment], colour: Colour) {
        let [width, height] = self.counts;
        let heights = Interval::around(outline.as_flattened().iter().map(|point| point[1]));
        // A sample on the very edge is for the crossings to decide.
        for row in samples_within(heights.widened(1e-9), height) {
            let level = (row as f64 + 0.5) / height as f64;
            self.crossings.clear();
            self.crossings.extend(
                outline
                    .iter()
                    .filter_map(|&segment| crossing(segment, level)),
            );
            self.crossings.sort_unstable_by(f64::total_cmp);
            for &[lower, upper] in self.crossings.as_chunks().0 {
                self.samples[row * width..][samples_within(Interval { lower, upper }, width)]
                    .fill(Some(colour));
            }
        }
    }

    /// The mean colour of a pixel, counted from the lower left, and the share of it that is filled.
    pub fn pixel(&self, column: usize, row: usize) -> (Colour, f64) {
        let (mut sum, mut filled) = ([0; 3], 0);
        for line in row * SAMPLES..(row + 1) * SAMPLES {
            let start = line * self.counts[0] + column * SAMPLES;
            for colour in self.samples[start..start + SAMPLES].iter().flatten() {
                sum = [0, 1, 2].map(|channel| sum[channel] + usize::from(colour[channel]));
                filled += 1;
            }
        }
        let mean = sum.map(|total| (total / filled.max(1)) as u8);
        (mean, filled as f64 / SAMPLES.pow(2) as f64)
    }
}

/// Those of `count` samples that lie in an interval of fractions, without its upper end.
fn samples_within(interval: Interval, count: usize) -> Range<usize> {
    let first_from = |fraction: f64| ((fraction * count as f64 - 0.5).ceil() as usize).min(count);
    let end = first_from(interval.upper);
    first_from(interval.lower).min(end)..end
}

/// Where a segment passes a height. The bits do not depend on the segment's direction.
fn crossing([one, other]: Segment, level: f64) -> Option<f64> {
    let (low, high) = if one[1] < other[1] {
        (one, other)
    } else {
        (other, one)
    };
    (low[1]..high[1])
        .contains(&level)
        .then(|| low[0] + (level - low[1]) / (high[1] - low[1]) * (high[0] - low[0]))
}
