//! The rows of numbers.

use std::ops::Range;

use memchr::{memchr, memchr3};

use super::layout::{Layout, Role, text_of};
use super::records::{Record, SPACES, Splitter, comment, is_missing, is_number};
use crate::io::fault::{Fault, Parsed, quoted};
use crate::io::lines::{self, is_break};
use crate::io::number::{self, Marks, Number};

/// Some rows, one after another.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) re: Vec<f64>,
    /// Reaches only as far as the last complex number.
    pub(super) im: Vec<f64>,
    pub(super) labels: Vec<String>,
}

pub(super) fn parse(
    layout: &Layout,
    marks: Marks,
    text: &[u8],
    piece: Range<usize>,
) -> Parsed<Rows> {
    let (text, mut at) = (&text[..piece.end], piece.start);
    let (mut rows, mut splitter) = (Rows::default(), Splitter::new(layout.delimiter));
    let too_large = |_| Fault::new("the table does not fit in memory");
    // No piece has more numbers than this, and pages that are never touched cost nothing.
    rows.re.try_reserve(piece.len() / 2 + 1).map_err(too_large)?;
    let labelled = matches!(layout.roles[0], Role::Label | Role::Ignored);
    let line = |at: usize| &text[at..lines::end(text, at).0];
    let mut pointed = Vec::new();
    while at < text.len() {
        if is_break(text[at]) {
            at += 1;
            continue;
        }
        let (numbers, labels) = (rows.re.len(), rows.labels.len());
        let len = if labelled && comment(line(at), true).is_some() {
            None
        } else if marks == Marks::Comma {
            let line = line(at);
            with_points(line, layout, &mut pointed)
                .and_then(|()| rows.plain(layout, &pointed, line))
        } else {
            rows.plain(layout, &text[at..], &text[at..])
        };
        if let Some(len) = len {
            at += len;
            continue;
        }
        rows.re.truncate(numbers);
        rows.labels.truncate(labels);
        let (end, next) = lines::end(text, at);
        if comment(&text[at..end], labelled).is_some() {
            at = next;
            continue;
        }
        let record = splitter.record(text, at);
        rows.unusual(layout, marks, &record).map_err(|why| Fault::at(at, why))?;
        at = record.next;
    }
    rows.re.shrink_to_fit();
    Ok(rows)
}

/// Copies a line with decimal points for its commas, unless that could change its meaning.
fn with_points(line: &[u8], layout: &Layout, to: &mut Vec<u8>) -> Option<()> {
    to.clear();
    to.extend(line.iter().map(|&byte| if byte == b',' { b'.' } else { byte }));
    (layout.delimiter != b',' && memchr(b'.', line).is_none()).then_some(())
}

impl Rows {
    /// Takes the row that starts `text` and gives its length, if it has no quotes and its numbers are
    /// spelt in the usual way. Labels come from `original`.
    #[inline]
    fn plain(&mut self, layout: &Layout, text: &[u8], original: &[u8]) -> Option<usize> {
        let (delimiter, mut at) = (layout.delimiter, 0);
        let skip_blanks = |mut at: usize| {
            while text.get(at).is_some_and(|&b| b == b' ' || b == b'\t' && delimiter != b'\t') {
                at += 1;
            }
            at
        };
        for (col, &role) in layout.roles.iter().enumerate() {
            if col > 0 {
                if text.get(at) != Some(&delimiter) {
                    let after = skip_blanks(at);
                    at = if delimiter == SPACES && after > at { after - 1 } else { after };
                    (delimiter == SPACES && at < after || text.get(at) == Some(&delimiter))
                        .then_some(())?;
                }
                at += 1;
            }
            at = skip_blanks(at);
            if role == Role::Number {
                let (value, len) = number::leading(&text[at..])?;
                self.re.push(value);
                at += len;
                continue;
            }
            let rest = &original[at..];
            let cell = &rest[..memchr3(delimiter, b'\n', b'\r', rest).unwrap_or(rest.len())];
            cell.iter().all(|&byte| byte != b'"' && (b' '..=b'~').contains(&byte)).then_some(())?;
            (role != Role::Blank || cell.is_empty()).then_some(())?;
            if role == Role::Label {
                self.labels.push(text_of(cell.trim_ascii()));
            }
            at += cell.len();
        }
        at = skip_blanks(at);
        while text.get(at) == Some(&delimiter) {
            at = skip_blanks(at + 1);
        }
        text.get(at).is_none_or(|&byte| is_break(byte)).then_some(at)
    }

    fn unusual(&mut self, layout: &Layout, marks: Marks, row: &Record) -> Result<(), String> {
        let (width, cells) = (layout.roles.len(), row.cells.len());
        if row.unclosed {
            return Err("a quote is opened here and never closed".into());
        }
        if cells == 0 {
            return Ok(());
        }
        if cells > width || row.fields < width {
            let cells = if cells > width { cells } else { row.fields };
            let noun = if cells == 1 { "cell" } else { "cells" };
            let footer = if row.cells.iter().any(is_number) {
                ""
            } else {
                "; `skip_footer` leaves out notes at the end"
            };
            return Err(format!(
                "the row has {cells} {noun}, but the table has {width} columns{footer}"
            ));
        }
        for (col, role) in layout.roles.iter().enumerate() {
            let cell = row.cells.or_empty(col);
            match role {
                Role::Ignored => {}
                Role::Blank if cell.is_empty() => {}
                Role::Blank => {
                    return Err(format!(
                        "column {col} (counted from 0) is empty above, but here holds {}",
                        quoted(cell)
                    ));
                }
                Role::Label => self.labels.push(text_of(cell)),
                Role::Number => match number::parse(cell, marks) {
                    Some(Number::Real(value)) => self.re.push(value),
                    Some(Number::Complex(value)) => {
                        self.im.resize(self.re.len(), 0.0);
                        self.re.push(value.re);
                        self.im.push(value.im);
                    }
                    None => return Err(complaint(layout, row, col, cell)),
                },
            }
        }
        Ok(())
    }
}

#[cold]
fn complaint(layout: &Layout, row: &Record, col: usize, cell: &[u8]) -> String {
    let column = match layout.names.get(col).filter(|name| !name.is_empty()) {
        Some(name) => format!("column {}", quoted(name.as_bytes())),
        None => format!("column {col} (counted from 0)"),
    };
    let text = quoted(cell);
    let leave = "leave the column out with `ignore_column`";
    let is_first = row.start == layout.body;
    let may_be_heading = is_first && !row.cells.iter().any(is_number);
    let above =
        if may_be_heading { "; if the numbers start below it, see `skip_rows`" } else { "" };
    if is_missing(cell) {
        let state = if cell.is_empty() { "empty".into() } else { format!("missing ({text})") };
        format!("the cell in {column} is {state}; fill it in, remove the row, or {leave}{above}")
    } else if is_number(cell) {
        format!("{text} in {column} has another decimal mark than the table; see `decimal`")
    } else if may_be_heading {
        format!(
            "{text} in {column} is not a number; if this row holds names or units, see `skip_rows`"
        )
    } else if is_first && layout.names.is_empty() {
        format!("{text} in {column} is not a number; if this row holds names, set `header`")
    } else {
        format!("{text} in {column} is not a number that f64 can hold; correct it, or {leave}")
    }
}
