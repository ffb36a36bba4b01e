//! Splitting a table's text into rows of cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::cells::Cells;
use crate::io::lines::{self, decode};
use crate::io::number::{self, Marks};

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// What programs write for a value that is absent or has failed.
const MISSING: [&str; 16] = [
    "", "na", "n/a", "n.a.", "<na>", "null", "none", "missing", "-", "?", ".", "#n/a", "#div/0!",
    "#value!", "#ref!", "#num!",
];

/// One row: its cells, unquoted and trimmed, without the empty ones at its end.
pub(super) struct Record {
    /// Where it starts in the text, and where the next line does.
    pub(super) start: usize,
    pub(super) next: usize,
    pub(super) cells: Cells,
    /// How many cells there were before the empty ones were dropped.
    pub(super) fields: usize,
    /// Whether its last cell opens a quote that nothing closes, and so holds the rest of the text.
    pub(super) unclosed: bool,
}

pub(super) struct Splitter {
    delimiter: u8,
    /// Made on first need, since that takes as long as parsing a thousand numbers.
    csv: Option<Box<csv_core::Reader>>,
}

impl Splitter {
    pub(super) fn new(delimiter: u8) -> Self {
        Self { delimiter, csv: None }
    }

    /// The row that starts at `start`.
    pub(super) fn record(&mut self, text: &[u8], start: usize) -> Record {
        let (end, next) = lines::end(text, start);
        let (line, delimiter) = (&text[start..end], self.delimiter);
        let mut row = Record { start, next, cells: Cells::default(), fields: 0, unclosed: false };
        if line.contains(&b'"') {
            self.unquote(text, &mut row);
        } else {
            let splits = |&byte: &u8| byte == delimiter || (delimiter == SPACES && byte == b'\t');
            line.split(splits).for_each(|cell| add(&mut row.cells, cell, false, delimiter));
        }
        row.fields = row.cells.len().max(1);
        // A lone pair of quotes is how a single column marks an empty cell.
        if line.trim_ascii() == b"\"\"" {
            row.cells = Cells::from_iter([""]);
        } else {
            let last = row.cells.iter().rposition(|cell| !cell.is_empty());
            row.cells.truncate(last.map_or(0, |last| last + 1));
        }
        row
    }

    /// Finds the cells and the end of a row that has quotes.
    fn unquote(&mut self, text: &[u8], row: &mut Record) {
        let build = || Box::new(ReaderBuilder::new().delimiter(self.delimiter).build());
        let csv = self.csv.get_or_insert_with(build);
        csv.reset();
        let (mut cell, mut buffer, mut at, mut opening) =
            (Vec::new(), [0; 256], row.start, row.start);
        loop {
            // Blanks before an opening quote would make it part of the cell.
            while at == opening && self.delimiter != SPACES && text[at..].starts_with(b" ") {
                (at, opening) = (at + 1, at + 1);
            }
            let (result, read, written) = csv.read_field(&text[at..], &mut buffer);
            at += read;
            row.next = at;
            cell.extend_from_slice(&buffer[..written]);
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::End => return,
                ReadFieldResult::Field { record_end } => {
                    let is_quoted = text[opening..].starts_with(b"\"");
                    add(&mut row.cells, &cell, is_quoted, self.delimiter);
                    if record_end {
                        row.unclosed = at == text.len() && is_unclosed(&text[opening..]);
                        return;
                    }
                    cell.clear();
                    opening = at;
                }
            }
        }
    }
}

/// Whether a cell starts with a quote, and has only doubled ones after it.
fn is_unclosed(written: &[u8]) -> bool {
    let quotes =
        |inner: &[u8]| inner.split(|&byte| byte != b'"').all(|run| run.len().is_multiple_of(2));
    written.strip_prefix(b"\"").is_some_and(quotes)
}

pub(super) fn trimmed(cell: &[u8]) -> Cow<'_, [u8]> {
    if cell.is_ascii() {
        return cell.trim_ascii().into();
    }
    let is_blank = |c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c);
    Vec::from(decode(cell).trim_matches(is_blank)).into()
}

/// Adds a cell. Between spaces, only quotes make an empty one, and the three words of `1.5 + 2i`
/// are one, as MATLAB and Julia print it.
fn add(cells: &mut Cells, cell: &[u8], is_quoted: bool, delimiter: u8) {
    let cell = trimmed(cell);
    if delimiter == SPACES
        && let Some(re) = cells.len().checked_sub(2)
        && let sign @ (b"+" | b"-") = &cells[re + 1]
        && !cell.is_empty()
        && let joined = [&cells[re], sign, &cell].concat()
        && is_number(&joined)
    {
        cells.truncate(re);
        cells.push(&joined);
    } else if delimiter != SPACES || is_quoted || !cell.is_empty() {
        cells.push(&cell);
    }
}

/// Whether the cell is a number with either decimal mark.
pub(super) fn is_number(cell: &[u8]) -> bool {
    [Marks::Point, Marks::Comma].iter().any(|&marks| number::parse(cell, marks).is_some())
}

pub(super) fn is_missing(cell: &[u8]) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// The text of the comment that `line` is. Where rows have labels, `#1` is one of those.
pub(super) fn comment(line: &[u8], labelled: bool) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    let rest = [&b"#"[..], b"%", b"//", b"```"].iter().find_map(|mark| line.strip_prefix(*mark))?;
    let starts = |word: &&str| {
        word.starts_with('#')
            && line
                .get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_cell =
        MISSING.iter().any(starts) || labelled && rest.first().is_some_and(u8::is_ascii_digit);
    (!is_cell).then_some(rest)
}
