//! The pictures of `--plot`, in SVG.

mod matrix;
mod points;

use std::path::{Path, PathBuf};

pub use matrix::Magnitudes;
use plotters::coord::Shift;
use plotters::prelude::*;
pub use points::Points;

use crate::failure::{Failure, Outcome};
use crate::report::{Attachment, Report};

const SIZE: (u32, u32) = (800, 560);
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(31, 119, 180);
/// A title is cut to this many characters.
const LONGEST_TITLE: usize = 70;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

pub trait Picture {
    fn draw(&self, area: &Area<'_>) -> Drawn;
}

/// The flag, for the commands that have a picture.
#[derive(clap::Args)]
pub struct Plot {
    /// Draw the spectrum, a fit's residuals, or for `info` the matrix
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
}

fn svg(path: &str) -> Result<PathBuf, &'static str> {
    let is_svg = Path::new(path).extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
    if is_svg { Ok(path.into()) } else { Err("a plot needs an .svg file") }
}

impl Plot {
    pub fn path(&self) -> Option<&Path> {
        self.plot.as_deref()
    }

    /// Adds the picture, if it was asked for. Its title is `what` of the `file`.
    pub fn add<P: Picture>(
        &self,
        report: Report,
        (what, file): (&str, &Path),
        picture: impl FnOnce() -> Outcome<P>,
    ) -> Outcome<Report> {
        let Some(path) = self.path() else { return Ok(report) };
        let name = file.file_name().filter(|&name| name != "-").map(|name| name.to_string_lossy());
        let title = format!("{what} {}", name.as_deref().unwrap_or("standard input"));
        let mut text = String::new();
        render(&mut text, &title, &picture()?)
            .map_err(|why| Failure::Refused(format!("{}: {why}", path.display())))?;
        Ok(report.attach(path, Attachment::Text(text)))
    }
}

fn render(to: &mut String, title: &str, picture: &dyn Picture) -> Drawn {
    // The backend escapes markup, but XML cannot hold these characters at all.
    let allowed = |c: &char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let title: String = title.chars().filter(allowed).take(LONGEST_TITLE).collect();
    let page = SVGBackend::with_string(to, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    picture.draw(&page.margin(12, 8, 8, 24).titled(&title, (FONT, 22))?)?;
    Ok(page.present()?)
}
