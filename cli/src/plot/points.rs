//! Spectra and residuals, as points.

use std::collections::HashSet;
use std::ops::Range;

use orthant::c64;
use plotters::prelude::*;

use super::{Area, Drawn, FONT, INK, Picture};

/// Points that share one of this many cells along each axis are drawn as one.
const CELLS: f64 = 200.0;

/// Positive values get a logarithmic axis if the largest is this many times the smallest.
const LOGARITHMIC_FROM: f64 = 1e3;

pub struct Points {
    points: Vec<[f64; 2]>,
    names: [String; 2],
    /// Whether the second coordinate is the logarithm of the value.
    logarithmic: bool,
    /// Whether the first is an index.
    counted: bool,
}

impl Points {
    /// Real values by their index.
    pub fn spectrum(name: &str, values: &[f64]) -> Self {
        let positive = || values.iter().copied().filter(|&x| x > 0.0 && x.is_finite());
        let spread = positive().fold(0.0, f64::max) / positive().fold(f64::INFINITY, f64::min);
        let logarithmic = spread >= LOGARITHMIC_FROM && values.iter().all(|&x| x >= 0.0);
        let height = |x: f64| if logarithmic { x.log10() } else { x };
        let points = values.iter().enumerate().map(|(i, &x)| [i as f64, height(x)]).collect();
        Self { points, names: ["index", name].map(String::from), logarithmic, counted: true }
    }

    pub fn complex_plane(values: &[c64]) -> Self {
        let points = values.iter().map(|z| [z.re, z.im]).collect();
        let names = ["real part", "imaginary part"].map(String::from);
        Self { points, names, logarithmic: false, counted: false }
    }

    /// Each entry of `b − A·x` by its row. Complex ones are shown by their magnitude.
    pub fn residuals(rows: usize, entries: &[c64]) -> Self {
        let complex = entries.iter().any(|z| z.im != 0.0);
        let height = |z: &c64| if complex { z.norm() } else { z.re };
        let points = entries.iter().enumerate().map(|(i, z)| [(i % rows) as f64, height(z)]);
        let names = ["row", if complex { "|b − A·x|" } else { "b − A·x" }].map(String::from);
        Self { points: points.collect(), names, logarithmic: false, counted: true }
    }
}

/// What one axis shows, in units that keep its numbers short and far from overflow.
struct Axis {
    range: Range<f64>,
    /// The unit is ten to this power.
    power: i32,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, plain: bool) -> Self {
        let largest = values.clone().fold(0.0, |most: f64, x| most.max(x.abs()));
        let plain = plain || largest == 0.0 || (1e-2..1e5).contains(&largest);
        let power = if plain { 0 } else { largest.log10().floor() as i32 };
        let axis = Self { range: 0.0..0.0, power };
        let scaled = values.map(|x| axis.place(x));
        let low = scaled.clone().reduce(f64::min).unwrap_or(0.0);
        let high = scaled.reduce(f64::max).unwrap_or(0.0);
        let size = low.abs().max(high.abs());
        let margin = if size == 0.0 { 1.0 } else { (0.04 * (high - low)).max(0.01 * size) };
        Self { range: low - margin..high + margin, power }
    }

    /// In two steps, since the unit itself may be out of range.
    fn place(&self, value: f64) -> f64 {
        value / 10_f64.powi(self.power / 2) / 10_f64.powi(self.power - self.power / 2)
    }

    fn cell(&self, place: f64) -> u16 {
        (CELLS * (place - self.range.start) / (self.range.end - self.range.start)) as u16
    }

    fn title(&self, name: &str) -> String {
        if self.power == 0 { name.into() } else { format!("{name}, in units of 1e{}", self.power) }
    }
}

/// A tick without the noise of its rounding, or nothing where only `whole` numbers make sense.
pub(super) fn tick(value: f64, whole: bool) -> String {
    let rounded = (value * 1e9).round() / 1e9 + 0.0;
    if whole && rounded.fract() != 0.0 { String::new() } else { rounded.to_string() }
}

impl Picture for Points {
    fn draw(&self, area: &Area<'_>) -> Drawn {
        let shown = self.points.iter().filter(|point| point.iter().all(|x| x.is_finite()));
        let x = Axis::around(shown.clone().map(|point| point[0]), self.counted);
        let y = Axis::around(shown.clone().map(|point| point[1]), self.logarithmic);
        let mut below = x.title(&self.names[0]);
        if let hidden @ 1.. = self.points.len() - shown.clone().count() {
            let kind = if self.logarithmic { "zero or infinite" } else { "infinite" };
            below += &format!(" (not shown: {hidden} {kind})");
        }
        let height = |&value: &f64| match tick(value, self.logarithmic) {
            power if self.logarithmic && !power.is_empty() => format!("1e{power}"),
            plain => plain,
        };

        let mut chart = ChartBuilder::on(area)
            .margin_top(10)
            .x_label_area_size(48)
            .y_label_area_size(84)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 16))
            .x_desc(below)
            .y_desc(y.title(&self.names[1]))
            .x_label_formatter(&|&value| tick(value, self.counted))
            .y_label_formatter(&height)
            .draw()?;
        let (mut taken, radius) = (HashSet::new(), if self.points.len() > 200 { 2 } else { 4 });
        let places = shown.map(|point| (x.place(point[0]), y.place(point[1])));
        let distinct = places.filter(|place| taken.insert((x.cell(place.0), y.cell(place.1))));
        chart.draw_series(distinct.map(|place| Circle::new(place, radius, INK.filled())))?;
        Ok(())
    }
}
