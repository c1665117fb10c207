//! Kernels against a device's limits (Williams, Waterman and Patterson 2009), as SVG.

use std::collections::BTreeMap;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::backend::{KernelFigures, Limits};
use crate::error::{Error, Result};
use crate::plot::{FONT, load_font};

/// In pixels: the whole picture, and the width of the plot beside the key.
const SIZE: (u32, u32) = (960, 490);
const PLOT_WIDTH: u32 = 630;
/// Each axis spans this factor.
const RANGE: f64 = 1e3;
const LEAST_INTENSITY: f64 = 0.03;
/// A kernel that takes less of its workload's time is left out.
const LEAST_SHARE: f64 = 0.15;
/// The width and height of a point's number.
const LABEL: (i32, i32) = (17, 12);

pub struct Roofline {
    pub workload: String,
    pub device: String,
    pub limits: Limits,
    pub kernels: BTreeMap<String, KernelFigures>,
}

/// The first place at or below this where a label covers none of the others.
fn free_place((x, mut y): (i32, i32), taken: &[(i32, i32)]) -> (i32, i32) {
    while taken
        .iter()
        .any(|other| (other.0 - x).abs() < LABEL.0 && (other.1 - y).abs() < LABEL.1)
    {
        y += LABEL.1;
    }
    (x, y)
}

/// The workloads must have run on one device.
pub fn roofline(workloads: &[Roofline]) -> Result<String> {
    load_font()?;
    let mut text = String::new();
    draw(
        workloads,
        SVGBackend::with_string(&mut text, SIZE).into_drawing_area(),
    )
    .map_err(|cause| Error::run(format!("cannot draw the roofline: {cause}")))?;
    Ok(text)
}

fn draw(
    workloads: &[Roofline],
    picture: DrawingArea<SVGBackend, Shift>,
) -> DrawResult<(), SVGBackend<'static>> {
    picture.fill(&WHITE)?;
    let Some(Roofline { device, limits, .. }) = workloads.first() else {
        return picture.present();
    };
    let (peak, bandwidth) = (
        1e-9 * limits.flops_per_second,
        1e-9 * limits.bytes_per_second,
    );
    let (left, bottom, font) = (
        LEAST_INTENSITY,
        3.0 * peak / RANGE,
        TextStyle::from((FONT, 14)),
    );
    let (plot, key) = picture.split_horizontally(PLOT_WIDTH);
    let mut chart = ChartBuilder::on(&plot)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(64)
        .build_cartesian_2d(
            (left..RANGE * left).log_scale(),
            (bottom..RANGE * bottom).log_scale(),
        )?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(font.clone())
        .x_desc("flops for each byte of memory")
        .y_desc(format!("GFLOP/s on {device}"))
        .draw()?;
    let corners = [left.max(bottom / bandwidth), peak / bandwidth, RANGE * left];
    let roof = corners.map(|intensity| (intensity, peak.min(intensity * bandwidth)));
    chart.draw_series([PathElement::new(roof, BLACK.stroke_width(2))])?;

    let mut labels = Vec::new();
    for Roofline {
        workload, kernels, ..
    } in workloads
    {
        let least = LEAST_SHARE * kernels.values().map(|kernel| kernel.ms).sum::<f64>();
        for (name, kernel) in kernels
            .iter()
            .filter(|(_, kernel)| kernel.flops > 0.0 && kernel.ms > least)
        {
            let intensity = (kernel.flops / kernel.bytes).clamp(left, RANGE * left);
            let (x, y) =
                chart.backend_coord(&(intensity, (1e-6 * kernel.flops / kernel.ms).max(bottom)));
            let label = free_place((x + 8, y + 6), &labels);
            labels.push(label);
            let number = labels.len();
            plot.draw(&PathElement::new([(x, y), label], BLACK.mix(0.3)))?;
            plot.draw(&Circle::new((x, y), 3, RGBColor(31, 90, 166).filled()))?;
            plot.draw_text(&number.to_string(), &font, label)?;
            key.draw_text(
                &format!("{number}. {workload}: {name}"),
                &font,
                (0, 14 * number as i32),
            )?;
        }
    }
    picture.present()
}
