//! What a command has found, and how it reaches the user.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use orthant::io::{Archive, Format, WriteOptions};
use orthant::{EngineInfo, Profile};
use serde_json::Value;

use crate::args::{Common, Dtype};
use crate::failure::{Failure, Outcome};
use crate::json;
use crate::spinner::Spinner;
use crate::values::Values;

/// A file that is written besides the result.
pub enum Attachment {
    Array(Box<dyn Values>),
    Text(String),
    Archive(Vec<(&'static str, Box<dyn Values>)>),
}

#[derive(Default)]
#[must_use]
pub struct Report {
    /// The keys of the JSON object, in order.
    facts: Vec<(&'static str, Value)>,
    /// The same for people to read.
    lines: Vec<(&'static str, String)>,
    result: Option<Box<dyn Values>>,
    names: WriteOptions,
    /// Where the result goes if `--output` is not given.
    destination: Option<PathBuf>,
    attachments: Vec<(PathBuf, Attachment)>,
    /// Follows the lines.
    table: String,
}

impl Report {
    pub fn new(engine: &EngineInfo, shape: &[usize], dtype: Dtype, seconds: f64) -> Self {
        let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
        let time = if seconds < 1.0 {
            format!("{:.2} ms", 1e3 * seconds)
        } else {
            format!("{seconds:.2} s")
        };
        let mut report = Self::default()
            .fact("engine", engine.name.as_str(), engine.to_string())
            .fact(
                "shape",
                shape,
                if shape.is_empty() { "scalar".into() } else { lengths.join("×") },
            )
            .fact("dtype", dtype.name(), dtype.name());
        report.facts.push(("seconds", seconds.into()));
        report.lines.push(("time", time));
        report
    }

    pub fn fact(
        mut self,
        key: &'static str,
        value: impl Into<Value>,
        text: impl Into<String>,
    ) -> Self {
        self.facts.push((key, value.into()));
        self.lines.push((key, text.into()));
        self
    }

    /// A fact whose text is its JSON.
    pub fn plain(self, key: &'static str, value: impl Into<Value>) -> Self {
        let value = value.into();
        let text = value.to_string();
        self.fact(key, value, text)
    }

    /// A measured number, and what it means.
    pub fn measure(self, key: &'static str, value: f64, meaning: &str) -> Self {
        self.fact(key, json::real(value), format!("{value:<9.2e} {meaning}"))
    }

    /// Says that a column of the input was taken for labels, and so is not among the numbers.
    pub fn labels(self, labels: &[String]) -> Self {
        match labels {
            [] => self,
            [first, ..] => self.fact(
                "labelled",
                true,
                format!("the column that starts with {first:?} labels the rows"),
            ),
        }
    }

    pub fn rank(self, rank: usize, full: usize) -> Self {
        self.fact("rank", rank, format!("{rank} of {full}"))
    }

    pub fn result(self, values: Box<dyn Values>) -> Self {
        Self { result: Some(values), ..self }
    }

    pub fn named(mut self, rows: &[String], cols: &[String]) -> Self {
        for (key, names) in [("names", rows), ("columns", cols)] {
            self.facts.extend((!names.is_empty()).then(|| (key, names.into())));
        }
        Self { names: WriteOptions::new().row_labels(rows).column_names(cols), ..self }
    }

    pub fn profile(mut self, profile: Profile) -> Self {
        self.facts.push(("profile", crate::profile::to_json(&profile)));
        Self { table: format!("\n{profile}\n"), ..self }
    }

    pub fn destination(self, path: &Path) -> Self {
        Self { destination: Some(path.into()), ..self }
    }

    pub fn attach(mut self, path: &Path, attachment: Attachment) -> Self {
        self.attachments.push((path.into(), attachment));
        self
    }

    /// Writes the files, and prints the result and the report.
    pub fn deliver(self, common: &Common) -> Outcome<()> {
        let stdout = Path::new("-");
        let file =
            common.output.as_deref().or(self.destination.as_deref()).filter(|&path| path != stdout);
        self.write_files(file)?;
        let printed = self.result.as_deref().filter(|_| file.is_none());
        if common.json {
            return Ok(json::write(
                &mut BufWriter::new(io::stdout().lock()),
                &self.facts,
                printed,
            )?);
        }
        if let Some(values) = printed {
            values.write(stdout, &self.names.clone().format(Format::Text))?;
        }
        let width = self.lines.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        let text: String =
            self.lines.iter().map(|(key, text)| format!("{key:width$}  {text}\n")).collect();
        let text = text + &self.table;
        if self.result.is_none() {
            return Ok(io::stdout().write_all(text.as_bytes())?);
        }
        // The result has been delivered, so a report that nobody reads is no failure.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(())
    }

    fn write_files(&self, output: Option<&Path>) -> Outcome<()> {
        let spinner = Spinner::new();
        let announce = |path: &Path| match path.metadata() {
            // That may be the terminal itself.
            Ok(metadata) if !metadata.is_file() => spinner.pause(),
            _ => spinner.show(format!("writing {}", path.display())),
        };
        for (path, attachment) in &self.attachments {
            announce(path);
            match attachment {
                Attachment::Array(values) => values.write(path, &WriteOptions::new())?,
                Attachment::Text(text) => std::fs::write(path, text)
                    .map_err(|why| Failure::Refused(format!("{}: {why}", path.display())))?,
                Attachment::Archive(arrays) => {
                    let archive =
                        arrays.iter().fold(Archive::new(), |to, (name, x)| x.add_to(to, name));
                    archive.write(path)?;
                }
            }
        }
        if let (Some(path), Some(values)) = (output, &self.result) {
            announce(path);
            values.write(path, &self.names)?;
        }
        Ok(())
    }
}
