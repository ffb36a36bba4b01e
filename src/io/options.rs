//! The options of reading and writing.

use std::fmt::{self, Debug};
use std::fs;
use std::sync::{Arc, LazyLock};

use super::Format;
use super::fault::{Fault, Parsed};

/// The limit where the system does not tell how much memory it has.
const ASSUMED_MEMORY: u64 = 64 << 30;

/// The machine's memory, or the container's if that is less.
static MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let number = |path: &str, word: usize| {
        fs::read_to_string(path).ok()?.split_whitespace().nth(word)?.parse::<u64>().ok()
    };
    let machine = number("/proc/meminfo", 1).map_or(ASSUMED_MEMORY, |kib| kib * 1024);
    number("/sys/fs/cgroup/memory.max", 0).map_or(machine, |container| container.min(machine))
});

#[derive(Clone)]
struct Progress(Arc<dyn Fn(f64) + Send + Sync>);

impl Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

/// The options of [`Reader::open_with`](super::Reader::open_with).
///
/// A table's dialect is found from its text. Where that is ambiguous, the error names the option
/// that settles it.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::io::{ReadOptions, Reader};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("a.csv");
/// std::fs::write(&path, "1,250;2\n").unwrap();
/// let a: Matrix<f64> = Reader::open_with(&path, &ReadOptions::new().decimal(','))?.read()?;
/// assert_eq!(a, matrix![[1.25, 2.0]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct ReadOptions {
    pub(super) array: Option<String>,
    pub(super) delimiter: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) skip_rows: usize,
    pub(super) skip_footer: Option<usize>,
    pub(super) ignored: Vec<String>,
    max_bytes: Option<u64>,
    pub(super) max_line: u64,
    pub(super) max_expansion: u64,
    progress: Option<Progress>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            array: None,
            delimiter: None,
            decimal: None,
            header: None,
            skip_rows: 0,
            skip_footer: None,
            ignored: Vec::new(),
            max_bytes: None,
            max_line: 64 << 20,
            max_expansion: 200,
            progress: None,
        }
    }
}

impl ReadOptions {
    /// The options of [`read`](super::read).
    pub fn new() -> Self {
        Self::default()
    }

    /// The array to read from an `.npz`. One that holds a single array needs no name.
    pub fn array(self, name: impl Into<String>) -> Self {
        Self { array: Some(name.into()), ..self }
    }

    /// The ASCII character between a table's cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// A table's decimal mark, `'.'` or `','`. The other may then group thousands.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Whether a table's first row holds the names of its columns, or already numbers.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// How many lines to pass over before a table starts.
    pub fn skip_rows(self, lines: usize) -> Self {
        Self { skip_rows: lines, ..self }
    }

    /// How many lines to leave out at a table's end, not counting blank ones. Until it is set, a last
    /// row with a label such as `Total` is refused.
    pub fn skip_footer(self, lines: usize) -> Self {
        Self { skip_footer: Some(lines), ..self }
    }

    /// Leaves out a column of a table, whatever it holds. It is named as for
    /// [`Reader::column`](super::Reader::column); a number counts all the columns of the file. Each
    /// call adds one.
    pub fn ignore_column(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// The most bytes that an array, or a file's text, may take. By default it is the machine's
    /// memory on Linux, and 64 GiB elsewhere.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    /// The most bytes in a line of text. By default it is 64 MiB.
    pub fn max_line(self, bytes: u64) -> Self {
        Self { max_line: bytes, ..self }
    }

    /// How many times its own size a `.gz` file may grow to, once past 64 MiB. By default it is 200.
    pub fn max_expansion(self, ratio: u64) -> Self {
        Self { max_expansion: ratio, ..self }
    }

    /// Has `report` called now and then with the share of the entries that is read, from 0 to 1.
    /// The calls come one at a time, from any thread.
    pub fn progress(self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Progress(Arc::new(report))), ..self }
    }

    pub(super) fn report(&self, done: usize, total: usize) {
        if let Some(Progress(report)) = &self.progress {
            report(done as f64 / total.max(1) as f64);
        }
    }

    /// Refuses `what` if its `bytes` are over the limit.
    pub(super) fn admit(&self, what: &str, bytes: u128) -> Parsed<()> {
        let limit = self.max_bytes.unwrap_or_else(|| *MEMORY);
        if bytes <= limit.into() {
            return Ok(());
        }
        Err(Fault::new(format!(
            "{what} needs {bytes} bytes of memory, but the limit `max_bytes` is {limit}"
        )))
    }
}

/// The options of [`write_with`](super::write_with).
///
/// Only tables keep names and labels. One that a spreadsheet would take for a formula is written
/// after an apostrophe, which [`Reader`](super::Reader) takes off again.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct WriteOptions {
    pub(super) format: Option<Format>,
    pub(super) column_names: Vec<String>,
    pub(super) row_labels: Vec<String>,
}

impl WriteOptions {
    /// The options of [`write`](super::write()).
    pub fn new() -> Self {
        Self::default()
    }

    /// The format, whatever the extension says.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// A name for each column, or none. A blank one is written as `column_0` or the like.
    pub fn column_names(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { column_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// A label for each row, or none.
    pub fn row_labels(self, labels: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { row_labels: labels.into_iter().map(Into::into).collect(), ..self }
    }
}
