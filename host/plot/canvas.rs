//! Puts a title, axes and a colour bar round what was drawn, and encodes the picture.

use std::fmt::Display;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, Tick};
use super::palette::colour;
use super::raster::Raster;
use crate::error::{Error, Result};

pub const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(225, 225, 225);

// Lengths in pixels.
const TEXT: i32 = 20;
const TITLE: i32 = 24;
const GAP: i32 = 10;
const TICK: i32 = 5;
const BAR_WIDTH: i32 = 20;
const SHORTEST_BAR: i32 = 200;

/// The font is built in, so that text needs nothing of the machine.
pub fn load_font() -> Result<()> {
    register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| failed("the font is damaged"))
}

/// Rows of red, green and blue bytes, from the top.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<u8>,
}

impl Picture {
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().map_err(failed)?;
        writer.write_image_data(&self.pixels).map_err(failed)?;
        writer.finish().map_err(failed)?;
        Ok(bytes)
    }
}

pub struct Figure<'a> {
    pub title: &'a str,
    pub axes: [Axis<'a>; 2],
    /// Of the content, in pixels.
    pub size: [u32; 2],
    pub content: Raster,
    /// A figure without one gets grid lines.
    pub colour_bar: Option<Axis<'a>>,
}

impl Figure<'_> {
    /// The picture is as large as the content and its labels need.
    pub fn draw(&self) -> Result<Picture> {
        load_font()?;
        let [width, height] = self.size.map(|pixels| pixels as i32);
        let ticks = [
            horizontal_ticks(&self.axes[0], width),
            vertical_ticks(&self.axes[1], height),
        ];
        let bar_height = height.max(SHORTEST_BAR);
        let bar = self
            .colour_bar
            .map(|axis| (axis.label, vertical_ticks(&axis, bar_height)));

        let overhang = widest(&ticks[0]) / 2 + GAP;
        let left = label_room(&ticks[1]).max(overhang);
        let right = bar
            .as_ref()
            .map_or(0, |(_, ticks)| 2 * GAP + BAR_WIDTH + label_room(ticks))
            .max(overhang);
        let spare = (text_width(self.title, TITLE) + 2 * GAP - (left + width + right)).max(0);
        let top = TITLE + 3 * GAP;
        let frame = Frame {
            left: left + spare / 2,
            top: top + (bar_height - height) / 2,
            width,
            height,
        };
        let size = [
            left + width + right + spare,
            top + bar_height + TICK + 2 * TEXT + 3 * GAP,
        ];

        let mut pixels = vec![u8::MAX; 3 * (size[0] * size[1]) as usize];
        let canvas = Canvas(
            BitMapBackend::with_buffer(&mut pixels, (size[0] as u32, size[1] as u32))
                .into_drawing_area(),
        );
        canvas.text(
            self.title,
            font(TITLE),
            HPos::Center,
            (size[0] / 2, GAP + TITLE / 2),
        )?;
        match bar {
            Some((label, ticks)) => {
                let left = frame.right() + 2 * GAP;
                canvas.colour_bar(
                    Frame {
                        left,
                        top,
                        width: BAR_WIDTH,
                        height: bar_height,
                    },
                    label,
                    &ticks,
                )?;
            }
            None => canvas.grid(frame, &ticks)?,
        }
        canvas.content(frame, &self.content)?;
        canvas.horizontal_axis(frame, self.axes[0].label, &ticks[0])?;
        canvas.vertical_axis(frame, Side::Left, self.axes[1].label, &ticks[1])?;
        drop(canvas);
        Ok(Picture {
            size: size.map(|pixels| pixels as u32),
            pixels,
        })
    }
}

/// A rectangle of pixels, which its border lies just outside.
#[derive(Clone, Copy)]
struct Frame {
    left: i32,
    top: i32,
    width: i32,
    height: i32,
}

impl Frame {
    fn right(self) -> i32 {
        self.left + self.width
    }

    fn bottom(self) -> i32 {
        self.top + self.height
    }

    fn column(self, tick: &Tick) -> i32 {
        self.left - 1 + (tick.fraction * f64::from(self.width + 1)).round() as i32
    }

    fn row(self, tick: &Tick) -> i32 {
        self.bottom() - (tick.fraction * f64::from(self.height + 1)).round() as i32
    }
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

struct Canvas<'a>(DrawingArea<BitMapBackend<'a>, Shift>);

impl Canvas<'_> {
    fn content(&self, frame: Frame, raster: &Raster) -> Result<()> {
        self.paint(frame, |column, row| {
            let ([red, green, blue], share) = raster.pixel(column as usize, row as usize);
            RGBAColor(red, green, blue, share)
        })
    }

    fn colour_bar(&self, frame: Frame, label: &str, ticks: &[Tick]) -> Result<()> {
        self.paint(frame, |_, row| {
            let [red, green, blue] = colour((f64::from(row) + 0.5) / f64::from(frame.height));
            RGBAColor(red, green, blue, 1.0)
        })?;
        self.vertical_axis(frame, Side::Right, label, ticks)
    }

    /// Gives the frame its border, and each pixel the colour for its column and its row from below.
    fn paint(&self, frame: Frame, colour: impl Fn(i32, i32) -> RGBAColor) -> Result<()> {
        for row in 0..frame.height {
            for column in 0..frame.width {
                let place = (frame.left + column, frame.bottom() - 1 - row);
                self.0
                    .draw_pixel(place, &colour(column, row))
                    .map_err(failed)?;
            }
        }
        let corners = [
            (frame.left - 1, frame.top - 1),
            (frame.right(), frame.bottom()),
        ];
        self.0.draw(&Rectangle::new(corners, BLACK)).map_err(failed)
    }

    fn grid(&self, frame: Frame, [across, up]: &[Vec<Tick>; 2]) -> Result<()> {
        for column in across.iter().map(|tick| frame.column(tick)) {
            self.line((column, frame.top), (column, frame.bottom()), GRID)?;
        }
        for row in up.iter().map(|tick| frame.row(tick)) {
            self.line((frame.left, row), (frame.right(), row), GRID)?;
        }
        Ok(())
    }

    fn horizontal_axis(&self, frame: Frame, label: &str, ticks: &[Tick]) -> Result<()> {
        let numbers = frame.bottom() + TICK + (GAP + TEXT) / 2;
        for tick in ticks {
            let column = frame.column(tick);
            self.line(
                (column, frame.bottom()),
                (column, frame.bottom() + TICK),
                BLACK,
            )?;
            self.text(&tick.text, font(TEXT), HPos::Center, (column, numbers))?;
        }
        let place = (frame.left + frame.width / 2, numbers + TEXT + GAP / 2);
        self.text(label, font(TEXT), HPos::Center, place)
    }

    fn vertical_axis(&self, frame: Frame, side: Side, label: &str, ticks: &[Tick]) -> Result<()> {
        let (edge, outwards, anchor) = match side {
            Side::Left => (frame.left - 1, -1, HPos::Right),
            Side::Right => (frame.right(), 1, HPos::Left),
        };
        for tick in ticks {
            let row = frame.row(tick);
            self.line((edge, row), (edge + outwards * TICK, row), BLACK)?;
            // Text is centred with room for descenders, which digits lack.
            let place = (edge + outwards * GAP, row + TEXT / 5);
            self.text(&tick.text, font(TEXT), anchor, place)?;
        }
        let column = edge + outwards * (label_room(ticks) - GAP - TEXT / 2);
        let upright = font(TEXT).transform(FontTransform::Rotate270);
        self.text(
            label,
            upright,
            HPos::Center,
            (column, frame.top + frame.height / 2),
        )
    }

    fn line(&self, from: (i32, i32), to: (i32, i32), colour: RGBColor) -> Result<()> {
        self.0
            .draw(&PathElement::new([from, to], colour))
            .map_err(failed)
    }

    fn text(&self, text: &str, font: FontDesc, anchor: HPos, place: (i32, i32)) -> Result<()> {
        let style = TextStyle::from(font).pos(Pos::new(anchor, VPos::Center));
        self.0.draw_text(text, &style, place).map_err(failed)
    }
}

/// As many as there is room for, which depends on how long their numbers are.
fn horizontal_ticks(axis: &Axis, width: i32) -> Vec<Tick> {
    let has_room = |ticks: &Vec<Tick>| {
        let least = f64::from(widest(ticks) + 3 * GAP) / f64::from(width);
        ticks
            .windows(2)
            .all(|pair| pair[1].fraction - pair[0].fraction >= least)
    };
    let mut choices = (1..=10).rev().map(|parts| axis.ticks(parts));
    choices.find(has_room).unwrap_or_default()
}

fn vertical_ticks(axis: &Axis, height: i32) -> Vec<Tick> {
    axis.ticks((height / (TEXT + GAP)).clamp(1, 10) as u32)
}

/// The width beside a vertical axis that its numbers and its label take.
fn label_room(ticks: &[Tick]) -> i32 {
    widest(ticks) + TEXT + 3 * GAP
}

fn widest(ticks: &[Tick]) -> i32 {
    ticks
        .iter()
        .map(|tick| text_width(&tick.text, TEXT))
        .max()
        .unwrap_or(0)
}

fn text_width(text: &str, size: i32) -> i32 {
    font(size)
        .box_size(text)
        .map_or(0, |(width, _)| width as i32)
}

fn font(size: i32) -> FontDesc<'static> {
    (FONT, size).into_font()
}

fn failed(cause: impl Display) -> Error {
    Error::run(format!("cannot draw the picture: {cause}"))
}
