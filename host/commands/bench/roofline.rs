//! Kernels against a device's limits (Williams, Waterman and Patterson 2009), as SVG.

use std::collections::BTreeMap;

use crate::limits::Limits;
use crate::profile::KernelFigures;

/// The edges of the plot in pixels: left and right, then bottom and top.
const FRAME: [[f64; 2]; 2] = [[70.0, 620.0], [440.0, 40.0]];
const DECADES: f64 = 3.0;
const LEAST_INTENSITY: f64 = 0.03;
/// A kernel that takes less of its workload's time is left out.
const LEAST_SHARE: f64 = 0.15;
/// The width and height of a point's number.
const LABEL: [f64; 2] = [17.0, 12.0];

pub struct Roofline {
    pub workload: String,
    pub device: String,
    pub limits: Limits,
    pub kernels: BTreeMap<String, KernelFigures>,
}

/// The first place at or below `[x, y]` where a label covers none of the others.
fn free_place([x, mut y]: [f64; 2], taken: &[[f64; 2]]) -> [f64; 2] {
    while taken
        .iter()
        .any(|other| (other[0] - x).abs() < LABEL[0] && (other[1] - y).abs() < LABEL[1])
    {
        y += LABEL[1];
    }
    [x, y]
}

/// The workloads must have run on one device.
pub fn roofline(workloads: &[Roofline]) -> String {
    let mut body = String::new();
    let mut text = |[x, y]: [f64; 2], anchor: &str, words: &str| {
        let words = words.replace('&', "&amp;").replace('<', "&lt;");
        body += &format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{words}</text>\n");
    };
    let ([[left, right], [bottom, top]], mut shapes) = (FRAME, String::new());
    if let Some(Roofline { device, limits, .. }) = workloads.first() {
        let lowest = [
            LEAST_INTENSITY,
            3.0 * limits.flops_per_second / 10_f64.powf(DECADES),
        ];
        let place = |point: [f64; 2]| {
            [0, 1].map(|axis| {
                FRAME[axis][0]
                    + (FRAME[axis][1] - FRAME[axis][0])
                        * ((point[axis] / lowest[axis]).log10() / DECADES).clamp(0.0, 1.0)
            })
        };
        let roof = |intensity: f64| {
            place([
                intensity,
                limits
                    .flops_per_second
                    .min(intensity * limits.bytes_per_second),
            ])
            .map(|value| format!("{value:.0}"))
            .join(",")
        };
        let ends = [
            LEAST_INTENSITY.max(lowest[1] / limits.bytes_per_second),
            limits.flops_per_second / limits.bytes_per_second,
            f64::MAX,
        ];
        shapes += &format!(
            "<polyline points='{}' fill='none' stroke='black' stroke-width='2'/>\n",
            ends.map(roof).join(" ")
        );
        for tick in (1..=3)
            .map(|decade| lowest.map(|low| 10_f64.powf(low.log10().floor() + f64::from(decade))))
        {
            let [x, y] = place(tick);
            shapes += &format!(
                "<path d='M{x:.0} {top}V{bottom}M{left} {y:.0}H{right}' stroke='#ddd'/>\n"
            );
            text([x, bottom + 18.0], "middle", &tick[0].to_string());
            text([left - 6.0, y + 4.0], "end", &(tick[1] / 1e9).to_string());
        }
        text([left, top - 14.0], "start", &format!("GFLOP/s on {device}"));
        text(
            [0.5 * (left + right), bottom + 38.0],
            "middle",
            "flops for each byte of memory",
        );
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
                let [x, y] = place([kernel.flops / kernel.bytes, 1e3 * kernel.flops / kernel.ms]);
                let label = free_place([x + 8.0, y + 16.0], &labels);
                labels.push(label);
                let (number, [end_x, end_y]) = (labels.len() as f64, [label[0], label[1] - 8.0]);
                shapes +=
                    &format!("<path d='M{x:.0} {y:.0}L{end_x:.0} {end_y:.0}' stroke='#aaa'/>\n");
                shapes += &format!("<circle cx='{x:.0}' cy='{y:.0}' r='3' fill='#1f5aa6'/>\n");
                text(label, "start", &number.to_string());
                text(
                    [right + 14.0, top + 14.0 * (number - 1.0)],
                    "start",
                    &format!("{number}. {workload}: {name}"),
                );
            }
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 960 490' font-family='sans-serif' font-size='11'>\n\
         <rect width='960' height='490' fill='white'/>\n\
         <path d='M{left} {top}H{right}V{bottom}H{left}Z' fill='none' stroke='gray'/>\n{shapes}{body}</svg>\n"
    )
}
