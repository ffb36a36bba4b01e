//! Splitting a table's text into rows of cells.

use csv_core::{ReadFieldResult, ReaderBuilder};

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
#[derive(Clone, Default)]
pub(super) struct Record {
    /// Where it starts in the text, and where the next line does.
    pub(super) start: usize,
    pub(super) next: usize,
    pub(super) cells: Vec<Vec<u8>>,
    /// How many cells there were before the empty ones were dropped.
    pub(super) fields: usize,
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
        let (end, mut next) = lines::end(text, start);
        let (line, delimiter) = (&text[start..end], self.delimiter);
        let mut cells = if line.contains(&b'"') {
            let (cells, len) = self.unquote(&text[start..]);
            next = start + len;
            cells
        } else {
            let splits = |&byte: &u8| byte == delimiter || (delimiter == SPACES && byte == b'\t');
            line.split(splits).map(trimmed).collect()
        };
        if delimiter == SPACES {
            cells.retain(|cell| !cell.is_empty());
            join_complex(&mut cells);
        }
        let fields = cells.len().max(1);
        // A lone pair of quotes is how a single column marks an empty cell.
        if line.trim_ascii() == b"\"\"" {
            cells = vec![Vec::new()];
        } else {
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        }
        Record { start, next, cells, fields }
    }

    /// The cells of the record that starts `text`, and its length.
    fn unquote(&mut self, text: &[u8]) -> (Vec<Vec<u8>>, usize) {
        let build = || Box::new(ReaderBuilder::new().delimiter(self.delimiter).build());
        let csv = self.csv.get_or_insert_with(build);
        csv.reset();
        let (mut cells, mut cell, mut buffer, mut at) = (Vec::new(), Vec::new(), [0; 256], 0);
        loop {
            // Blanks before an opening quote would make it part of the cell.
            while cell.is_empty() && self.delimiter != SPACES && text[at..].starts_with(b" ") {
                at += 1;
            }
            let (result, read, written) = csv.read_field(&text[at..], &mut buffer);
            at += read;
            cell.extend_from_slice(&buffer[..written]);
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::End => return (cells, at),
                ReadFieldResult::Field { record_end } => {
                    cells.push(trimmed(&cell));
                    cell.clear();
                    if record_end {
                        return (cells, at);
                    }
                }
            }
        }
    }
}

fn trimmed(cell: &[u8]) -> Vec<u8> {
    if cell.is_ascii() {
        return cell.trim_ascii().into();
    }
    decode(cell).trim_matches(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c)).into()
}

/// Puts together the three words of `1.5 + 2i`, as MATLAB and Julia print it.
fn join_complex(cells: &mut Vec<Vec<u8>>) {
    let is_sign = |cell: &[u8]| cell == b"+" || cell == b"-";
    if !cells.iter().any(|cell| is_sign(cell)) {
        return;
    }
    for cell in std::mem::take(cells) {
        cells.push(cell);
        if let [.., re, sign, im] = cells.as_slice()
            && is_sign(sign)
            && let joined = [re.as_slice(), sign, im].concat()
            && is_number(&joined)
        {
            cells.truncate(cells.len() - 3);
            cells.push(joined);
        }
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
