//! Writing tables.

use std::io::{self, Write};

use orthant_core::Scalar;

use super::records::{comment, trimmed};
use crate::MatrixRef;
use crate::io::{WriteOptions, number};

/// Whether a spreadsheet would take `text` for a formula, or a reader take a guard off it.
pub(super) fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@'])
}

/// Writes a name or label so that it stays text, in a spreadsheet and on a terminal.
fn write_text(to: &mut Vec<u8>, text: &str) {
    let mut text = text.replace(char::is_control, " ");
    if needs_guard(&text) {
        text.insert(0, '\'');
    }
    // At the start of a line, these would be taken for something other than a row.
    let is_no_row = comment(text.as_bytes(), false).is_some()
        || text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("sep="));
    if text.is_empty() || text.contains([' ', ',', ';', '|', '"']) || is_no_row {
        text = format!("\"{}\"", text.replace('"', "\"\""));
    }
    to.extend_from_slice(text.as_bytes());
}

pub(in crate::io) fn write<T: Scalar>(
    to: &mut dyn Write,
    a: &MatrixRef<T>,
    delimiter: u8,
    WriteOptions { column_names, row_labels, .. }: &WriteOptions,
) -> io::Result<()> {
    let mut line = Vec::new();
    let mut finish = |line: &mut Vec<u8>| {
        line.pop();
        line.push(b'\n');
        to.write_all(line).map(|()| line.clear())
    };
    if !column_names.is_empty() {
        if !row_labels.is_empty() {
            write_text(&mut line, "");
            line.push(delimiter);
        }
        for (col, name) in column_names.iter().enumerate() {
            // A reader takes a column with no name for an index, or misses its name altogether.
            let is_blank = trimmed(name.replace(char::is_control, "").as_bytes()).is_empty();
            write_text(&mut line, &if is_blank { format!("column_{col}") } else { name.clone() });
            line.push(delimiter);
        }
        finish(&mut line)?;
    }
    for i in 0..if a.is_empty() { 0 } else { a.nrows() } {
        if let Some(label) = row_labels.get(i) {
            write_text(&mut line, label);
            line.push(delimiter);
        }
        for j in 0..a.ncols() {
            number::write(&mut line, a.at(i, j))?;
            line.push(delimiter);
        }
        finish(&mut line)?;
    }
    Ok(())
}
