//! A matrix, as the magnitudes of its entries.

use plotters::prelude::*;

use super::points::tick;
use super::{Area, Drawn, FONT, Picture};

/// The most cells along a side. A cell shows the largest of its entries.
const CELLS: usize = 128;

/// The shades go from the smallest magnitude to the largest.
const SHADES: [[f64; 3]; 2] = [[190.0, 215.0, 238.0], [8.0, 40.0, 100.0]];
const NOT_FINITE: RGBColor = RGBColor(217, 95, 2);

/// The pixels beside the matrix, for the key.
const KEY_WIDTH: u32 = 150;

pub struct Magnitudes {
    shape: [usize; 2],
    /// The rows and columns in a cell.
    steps: [usize; 2],
    /// By columns of `CELLS`. Infinity stands for NaN too.
    cells: Vec<f64>,
}

impl Magnitudes {
    /// `magnitudes` go by columns.
    pub fn new(rows: usize, cols: usize, magnitudes: impl Iterator<Item = f64>) -> Self {
        let steps = [rows, cols].map(|len| len.div_ceil(CELLS).max(1));
        let mut cells = vec![0.0_f64; CELLS * CELLS];
        for (at, size) in magnitudes.enumerate().filter(|&(_, size)| size != 0.0) {
            let cell = &mut cells[at % rows / steps[0] + at / rows / steps[1] * CELLS];
            *cell = cell.max(if size.is_nan() { f64::INFINITY } else { size });
        }
        Self { shape: [rows, cols], steps, cells }
    }

    /// The smallest and the largest of the cells that are neither zero nor infinite.
    fn extremes(&self) -> Option<[f64; 2]> {
        let sizes = self.cells.iter().copied().filter(|&size| size > 0.0 && size.is_finite());
        Some([sizes.clone().reduce(f64::min)?, sizes.reduce(f64::max)?])
    }

    fn draw_key(&self, area: &Area<'_>) -> Drawn {
        let mut lines = Vec::new();
        if let Some([low, high]) = self.extremes() {
            let count = if low == high { 1 } else { 5 };
            lines.extend((0..count).map(|k| 1.0 - f64::from(k) / 4.0).map(|share| {
                (shade(share), format!("{:.1e}", low.powf(1.0 - share) * high.powf(share)))
            }));
        }
        lines.push((WHITE, "0".into()));
        lines
            .extend(self.cells.contains(&f64::INFINITY).then(|| (NOT_FINITE, "not finite".into())));
        area.draw(&Text::new("magnitude", (20, 12), (FONT, 16)))?;
        for ((colour, text), top) in lines.into_iter().zip((36..).step_by(24)) {
            let corners = [(20, top), (38, top + 18)];
            area.draw(&Rectangle::new(corners, colour.filled()))?;
            area.draw(&Rectangle::new(corners, BLACK.mix(0.4)))?;
            area.draw(&Text::new(text, (46, top + 3), (FONT, 16)))?;
        }
        Ok(())
    }
}

fn shade(share: f64) -> RGBColor {
    let [r, g, b] = [0, 1, 2].map(|k| (SHADES[0][k] + share * (SHADES[1][k] - SHADES[0][k])) as u8);
    RGBColor(r, g, b)
}

impl Picture for Magnitudes {
    fn draw(&self, area: &Area<'_>) -> Drawn {
        let (area, key) = area.split_horizontally(area.dim_in_pixel().0 - KEY_WIDTH);
        self.draw_key(&key)?;
        // An entry is centred on its indices, and rows go downwards.
        let edge = |axis: usize, cell: usize| {
            (cell * self.steps[axis]).min(self.shape[axis].max(1)) as f64 - 0.5
        };
        let mut chart = ChartBuilder::on(&area)
            .margin_top(10)
            .margin_right(60)
            .x_label_area_size(48)
            .y_label_area_size(84)
            .build_cartesian_2d(-0.5..edge(1, CELLS), -edge(0, CELLS)..0.5)?;
        chart
            .configure_mesh()
            .disable_mesh()
            .label_style((FONT, 16))
            .x_desc("column")
            .y_desc("row")
            .x_label_formatter(&|&col| tick(col, true))
            .y_label_formatter(&|&row| tick(-row, true))
            .draw()?;
        let [low, high] = self.extremes().unwrap_or([1.0; 2]).map(f64::ln);
        let cells = self.cells.iter().enumerate().filter(|&(_, &size)| size > 0.0);
        chart.draw_series(cells.map(|(at, size)| {
            let share = if high > low { (size.ln() - low) / (high - low) } else { 1.0 };
            let colour = if size.is_finite() { shade(share) } else { NOT_FINITE };
            let corner = |k| (edge(1, at / CELLS + k), -edge(0, at % CELLS + k));
            Rectangle::new([corner(0), corner(1)], colour.filled())
        }))?;
        Ok(())
    }
}
