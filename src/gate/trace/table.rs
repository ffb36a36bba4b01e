//! A profile as text.

use std::fmt::{self, Display};
use std::panic::Location;

use super::{OperationProfile, Profile, RoundTrip};

const ABSENT: &str = "not available";

/// A heading, and a cell that is empty where there is nothing to say.
type Column = (&'static str, fn(&OperationProfile) -> Option<String>);

const COLUMNS: [Column; 10] = [
    ("operation", |row| Some(format!("{}{}", row.name, if row.set_up { "*" } else { "" }))),
    ("calls", |row| Some(row.calls.to_string())),
    ("time", |row| (row.seconds > 0.0).then(|| time(row.seconds))),
    ("GFLOP/s", |row| rate(row.flops, row)),
    ("GB/s", |row| rate(row.bytes as f64, row)),
    ("uploads", |row| copies(row.transfers.uploads, row.transfers.upload_bytes)),
    ("downloads", |row| copies(row.transfers.downloads, row.transfers.download_bytes)),
    ("read-backs", |row| {
        (row.transfers.read_backs > 0).then(|| row.transfers.read_backs.to_string())
    }),
    ("peak memory", |row| Some(size(row.peak_bytes))),
    ("joules", |row| Some(row.joules.map_or(ABSENT.into(), rounded))),
];

/// At least three digits.
fn rounded(x: f64) -> String {
    let places = if x > 0.0 { (2.0 - x.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{x:.*}", places as usize)
}

/// `x` of the first unit, in the one that suits it. Each unit is a thousand of the one before.
fn scaled(x: f64, units: &[&str]) -> String {
    let power = ((x.log10() / 3.0).floor().max(0.0) as usize).min(units.len() - 1);
    format!("{} {}", rounded(x / 1e3_f64.powi(power as i32)), units[power])
}

fn time(seconds: f64) -> String {
    scaled(1e6 * seconds, &["µs", "ms", "s"])
}

fn size(bytes: usize) -> String {
    if bytes < 1000 {
        return format!("{bytes} B");
    }
    scaled(bytes as f64 / 1e3, &["kB", "MB", "GB", "TB"])
}

fn rate(amount: f64, row: &OperationProfile) -> Option<String> {
    (amount > 0.0 && row.seconds > 0.0).then(|| rounded(amount / row.seconds / 1e9))
}

fn copies(count: usize, bytes: usize) -> Option<String> {
    (count > 0).then(|| format!("{count} ({})", size(bytes)))
}

impl Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, peak) = (&self.operations, size(self.peak_bytes));
        let (all, busy) = (time(self.seconds), time(rows.iter().map(|row| row.seconds).sum()));
        write!(f, "{}: {all} in all, {busy} of work, peak memory {peak}, energy ", self.engine)?;
        match (self.joules, &self.no_joules) {
            (Some(joules), _) => write!(f, "{} J", rounded(joules)),
            (None, Some(reason)) => write!(f, "{ABSENT} ({reason})"),
            (None, None) => f.write_str(ABSENT),
        }?;

        // The last column is the joules, and the line above has said if there are none.
        let columns = &COLUMNS[..COLUMNS.len() - usize::from(self.joules.is_none())];
        let mut lines = vec![String::new(); rows.len() + 1];
        for (place, (heading, cell)) in columns.iter().enumerate() {
            let cells = rows.iter().map(|row| cell(row).unwrap_or("-".into()));
            let cells: Vec<_> = [heading.to_string()].into_iter().chain(cells).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &if place == 0 {
                    format!("{cell:width$}  ")
                } else {
                    format!("{cell:>width$}  ")
                };
            }
        }
        let algorithms = rows.iter().map(|row| row.algorithms.join(", "));
        for (line, last) in
            lines.into_iter().zip(["algorithm".into()].into_iter().chain(algorithms))
        {
            write!(f, "\n{}", (line + &last).trim_end())?;
        }
        if rows.iter().any(|row| row.set_up) {
            f.write_str(
                "\n* with the time to compile a kernel or start a library, which is spent once",
            )?;
        }
        self.round_trips.iter().try_for_each(|trip| write!(f, "\n{trip}"))
    }
}

impl Display for RoundTrip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |at: &Location<'_>| format!("{}:{}", at.file(), at.line());
        let (down, up, bytes) = (line(self.download), line(self.upload), size(self.bytes));
        let times = if self.count == 1 { "once".into() } else { format!("{} times", self.count) };
        write!(f, "back and forth {times}, {bytes} in all: down at {down}, and up again at {up}")
    }
}
