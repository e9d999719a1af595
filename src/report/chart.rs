//! A result → a chart in SVG. The first column gives the labels, and each other column a series.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::DateTime;
use plotters::coord::Shift;
use plotters::prelude::*;
use tokio_postgres::types::Type;
use unicode_width::UnicodeWidthStr;

use super::stored::Fresh;
use crate::error::{Error, ErrorCode, Result};
use crate::table::Column;
use crate::text::{count, one_line, shorten, thousands};

/// Okabe and Ito's, which colour-blind readers can tell apart.
pub const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const GRID: RGBColor = RGBColor(225, 228, 232);
const FONT: (&str, u32) = ("sans-serif", 15);
/// In pixels, as are those below.
const WIDTH: u32 = 860;
const LINE_HEIGHT: u32 = 360;
const BAR_HEIGHT: u32 = 16;
const BAR_GAP: u32 = 8;
const AXIS_HEIGHT: u32 = 30;
const MARGIN: u32 = 10;
/// Generous, since the reader's browser picks the font.
const CHARACTER_WIDTH: u32 = 8;
/// The table below the chart has the whole label.
const MAX_LABEL_BYTES: usize = 32;
const MAX_BAR_ROWS: usize = 200;
/// Beyond these an axis cannot be divided in floating point.
const MAGNITUDES: Range<f64> = 1e-12..1e100;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

#[derive(Clone, Copy)]
pub enum ChartKind {
    Line,
    Bar,
}

impl ChartKind {
    /// `info` is what follows `sql` on a fence. The error is the word that names no chart.
    pub fn asked_in(info: &str) -> Result<Option<Self>, String> {
        let info = info.to_lowercase().replace(['"', '\''], "");
        match info.split_whitespace().find(|word| word.starts_with("chart")) {
            None => Ok(None),
            Some("chart=line") => Ok(Some(Self::Line)),
            Some("chart=bar") => Ok(Some(Self::Bar)),
            Some(other) => Err(one_line(other).into_owned()),
        }
    }

    pub fn draw(self, result: &Fresh<'_>) -> Result<String> {
        let (data, mut svg) = (Data::of(result)?, String::new());
        let height = match self {
            Self::Line => LINE_HEIGHT,
            Self::Bar if data.labels.len() > MAX_BAR_ROWS => {
                return Err(too_long(MAX_BAR_ROWS, result));
            }
            Self::Bar => data.labels.len() as u32 * data.row_height() + AXIS_HEIGHT + 2 * MARGIN,
        };
        let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        let drawn = match self {
            Self::Line => data.draw_lines(&area),
            Self::Bar => data.draw_bars(&area),
        };
        drawn.and_then(|()| area.present()).map_err(|cause| {
            Error::new(ErrorCode::Failed, format!("cannot draw the chart: {cause}"))
        })?;
        drop(area);
        Ok(svg)
    }
}

fn too_long(most: usize, result: &Fresh<'_>) -> Error {
    let rows = count(result.outcome.row_count(), "row");
    Error::new(ErrorCode::Limit, format!("the chart has room for {most} of the result's {rows}"))
        .with_hint("group the rows, or keep the largest with ORDER BY and LIMIT")
}

struct Data {
    labels: Vec<String>,
    /// Where each row lies on a line's axis: by its number or its time, or else by its place.
    positions: Vec<f64>,
    /// `None` for NULL, and for what is not finite.
    series: Vec<Vec<Option<f64>>>,
}

impl Data {
    fn of(result: &Fresh<'_>) -> Result<Self> {
        let (columns, rows) = (result.columns(), &result.excerpt.rows);
        let is_drawable = (2..=COLOURS.len() + 1).contains(&columns.len())
            && columns[1..].iter().all(Column::is_number);
        if !is_drawable {
            let most = COLOURS.len();
            return Err(Error::usage(format!(
                "a chart takes a column of labels, then 1 to {most} of numbers"
            ))
            .with_hint("give each series a column, as with count(*) FILTER (WHERE …)"));
        }
        if result.outcome.row_count() > rows.len() as u64 {
            return Err(too_long(rows.len(), result));
        }
        let values = |at: usize| rows.iter().map(move |row| row[at].as_deref());
        let label = |text: Option<&str>| {
            shorten(&one_line(text.unwrap_or("NULL")), MAX_LABEL_BYTES).into_owned()
        };
        let positions: Option<_> = values(0).map(|text| position(text?, &columns[0])).collect();
        Ok(Self {
            labels: values(0).map(label).collect(),
            positions: positions.unwrap_or_else(|| (0..rows.len()).map(|at| at as f64).collect()),
            series: (1..columns.len())
                .map(|at| values(at).map(|text| number(text?)).collect())
                .collect(),
        })
    }

    /// It takes in zero, so that no difference looks larger than it is.
    fn value_axis(&self) -> Range<f64> {
        let Range { start, end } =
            extent(self.series.iter().flatten().flatten().copied().chain([0.0]));
        if end - start < MAGNITUDES.start { 0.0..1.0 } else { start * 1.05..end * 1.05 }
    }

    fn label_width(&self) -> u32 {
        let longest = self.labels.iter().map(|label| label.width()).max();
        (longest.unwrap_or(0) as u32 + 2) * CHARACTER_WIDTH
    }

    fn row_height(&self) -> u32 {
        self.series.len() as u32 * BAR_HEIGHT + BAR_GAP
    }

    fn draw_lines(&self, area: &Area<'_>) -> Drawn {
        let (side, overhang) = (10 * CHARACTER_WIDTH, self.label_width() / 2);
        let side = side.max(overhang);
        let (width, span) =
            (WIDTH - side - overhang - MARGIN, extent(self.positions.iter().copied()));
        let x_of = |row: usize| match span.end - span.start {
            0.0 => width as i32 / 2,
            length => ((self.positions[row] - span.start) / length * f64::from(width)) as i32,
        };
        let mut rows = Vec::from_iter(0..self.labels.len());
        rows.sort_by(|&one, &other| self.positions[one].total_cmp(&self.positions[other]));
        let mut ticks = rows.clone();
        ticks.dedup_by(|next, kept| x_of(*next) - x_of(*kept) < self.label_width() as i32);
        let label = |x: &i32| {
            ticks
                .iter()
                .find(|&&row| x_of(row) == *x)
                .map_or(String::new(), |&row| self.labels[row].clone())
        };
        let x_axis = (0..width as i32).with_key_points(ticks.iter().copied().map(x_of).collect());
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(overhang)
            .x_label_area_size(AXIS_HEIGHT)
            .y_label_area_size(side)
            .build_cartesian_2d(x_axis, self.value_axis())?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_label_formatter(&label)
            .y_label_formatter(&figure)
            .draw()?;
        for (values, colour) in self.series.iter().zip(COLOURS) {
            // A NULL breaks the line.
            for run in rows.split(|&row| values[row].is_none()) {
                let points = run.iter().filter_map(|&row| Some((x_of(row), values[row]?)));
                chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(2)))?;
                chart.draw_series(points.map(|point| Circle::new(point, 2, colour.filled())))?;
            }
        }
        Ok(())
    }

    /// They lie on their side, which leaves room for long labels.
    fn draw_bars(&self, area: &Area<'_>) -> Drawn {
        let (row_height, rows) = (self.row_height() as i32, self.labels.len() as i32);
        let top_of = |row: i32| (rows - row) * row_height;
        let middles = (0..rows).map(|row| top_of(row) - row_height / 2).collect();
        let label = |y: &i32| self.labels[(rows - 1 - y / row_height) as usize].clone();
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(5 * CHARACTER_WIDTH)
            .x_label_area_size(AXIS_HEIGHT)
            .y_label_area_size(self.label_width())
            .build_cartesian_2d(self.value_axis(), (0..top_of(0)).with_key_points(middles))?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_labels(7)
            .x_label_formatter(&figure)
            .y_label_formatter(&label)
            .draw()?;
        for ((values, colour), series) in self.series.iter().zip(COLOURS).zip(0..) {
            for (value, row) in values.iter().zip(0..) {
                let top = top_of(row) - (BAR_GAP / 2 + series * BAR_HEIGHT) as i32;
                let plot = chart.plotting_area();
                match *value {
                    Some(value) => {
                        let corners = [(0.0, top), (value, top - BAR_HEIGHT as i32)];
                        plot.draw(&Rectangle::new(corners, colour.filled()))?;
                    }
                    // With no bar alone, it would pass for zero.
                    None => plot.draw(&Text::new(
                        "\u{a0}no value",
                        (0.0, top - 3),
                        FONT.into_font().color(&colour),
                    ))?,
                }
            }
        }
        Ok(())
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < MAGNITUDES.end)
}

fn position(text: &str, column: &Column) -> Option<f64> {
    let since_epoch = match column.built_in {
        Some(Type::TIMESTAMPTZ) => text.parse::<Timestamp>().ok()?.as_duration(),
        Some(Type::DATE | Type::TIMESTAMP) => {
            text.parse::<DateTime>().ok()?.duration_since(DateTime::ZERO)
        }
        _ => return number(text).filter(|_| column.is_number()),
    };
    Some(since_epoch.as_secs_f64())
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let empty = f64::INFINITY..f64::NEG_INFINITY;
    values.fold(empty, |range, value| range.start.min(value)..range.end.max(value))
}

/// A tick's value, in at most nine characters.
fn figure(value: &f64) -> String {
    // Ticks are round numbers, but for the noise of adding up their steps.
    let value: f64 = format!("{value:.3e}").parse().unwrap_or(*value);
    match value.abs() {
        ..1e-15 => "0".into(),
        1e-4..1e3 => value.to_string(),
        size @ 1e3..1e6 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, thousands(size as u64))
        }
        1e6..1e9 => format!("{}M", value / 1e6),
        _ => format!("{value:e}"),
    }
}
