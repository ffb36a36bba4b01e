//! Finding a table's header, its first row of numbers, and what each column is for.

use super::cells::Cells;
use super::dialect;
use super::records::{Record, SPACES, Splitter, comment, is_missing, is_number};
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed};
use crate::io::lines::{self, decode};

/// The signs that may stand beside an amount, which is then no label.
const UNITS: &str = "$€£¥%‰°()'=\"~<>≤≥±";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Number,
    Label,
    Ignored,
    /// A column with no name and nothing in it.
    Blank,
}

pub(super) struct Layout {
    pub(super) delimiter: u8,
    /// Where the first row of numbers starts.
    pub(super) body: usize,
    /// One for each column of the file.
    pub(super) roles: Vec<Role>,
    /// One for each column of the file, or none.
    pub(super) names: Vec<String>,
}

/// Whether the cell is text, and not a number, a gap, or a number that is mistyped or has a sign.
fn is_word(cell: &[u8]) -> bool {
    if is_missing(cell) || is_number(cell) {
        return false;
    }
    let text = decode(cell);
    let bare = text.trim_matches(|c: char| UNITS.contains(c) || c.is_whitespace() || c == '-');
    let amount =
        bare.split_once(' ').filter(|(_, unit)| !unit.contains(|c: char| c.is_ascii_digit()));
    if amount.is_some_and(|(amount, _)| is_number(amount.as_bytes())) {
        return false;
    }
    let numeric = |c: char| c.is_ascii_digit() || ".,+-eE".contains(c) || UNITS.contains(c);
    let is_date = bare.split(['-', '.']).count() >= 3 && !bare.contains(['e', 'E']);
    let digits = bare.contains(|c: char| c.is_ascii_digit()) && !bare.starts_with(['e', 'E']);
    !(digits && bare.chars().all(numeric)) || is_date
}

fn count(row: &Record, test: fn(&[u8]) -> bool) -> usize {
    row.cells.iter().filter(|cell| test(cell)).count()
}

/// What most of the sampled rows with numbers look like.
struct Pattern {
    /// Whether each column holds words.
    words: Vec<bool>,
}

impl Pattern {
    fn of(sample: &[Record]) -> Option<Self> {
        let data: Vec<_> = sample.iter().filter(|row| count(row, is_number) > 0).collect();
        // Titles come first, so of two widths that are equally common the later wins.
        let like =
            |row: &Record| data.iter().filter(|other| other.cells.len() == row.cells.len()).count();
        let width = data.iter().max_by_key(|row| like(row))?.cells.len();
        let typical: Vec<_> = data.into_iter().filter(|row| row.cells.len() == width).collect();
        let words = |col: usize| typical.iter().filter(|row| is_word(&row.cells[col])).count();
        Some(Self { words: (0..width).map(|col| 2 * words(col) > typical.len()).collect() })
    }

    fn width(&self) -> usize {
        self.words.len()
    }

    /// Which of the first `headings` rows may be the header, and which row is the first of numbers.
    ///
    /// Below a row with a name for each column, only units can come before the numbers. Anything else
    /// there is a damaged row, which must be reported and not taken for the header.
    fn divide(
        &self,
        text: &[u8],
        sample: &[Record],
        headings: usize,
        delimiter: u8,
    ) -> (Option<usize>, usize) {
        let follows = |row: usize| {
            lines::number(&text[sample[row - 1].start..], sample[row].start - sample[row - 1].start)
                <= 2
        };
        let block = (1..headings).rfind(|&row| !follows(row)).unwrap_or(0);
        let is_full = |row: &usize| {
            sample[*row].cells.len() == self.width() && count(&sample[*row], is_number) == 0
        };
        // Any title of so many words would be full, if spaces or nothing part the cells.
        let telling = delimiter != SPACES && self.width() > 1;
        let full = (block..headings).find(is_full).filter(|_| telling);
        let named = full.or(headings
            .checked_sub(1)
            .map(|last| last - usize::from(last > block && is_units(&sample[last]))));
        let units = |row: usize| row < headings && is_units(&sample[row]);
        (named, named.map_or(0, |row| row + 1 + usize::from(units(row + 1))))
    }

    /// Whether a row above the numbers is a title or a header, and not a damaged row of numbers.
    fn is_heading(&self, row: &Record) -> bool {
        let (words, numbers) = (count(row, is_word), count(row, is_number));
        let labels = self.words.iter().filter(|&&word| word).count();
        let has_gap = row.cells.iter().any(|cell| !cell.is_empty() && is_missing(cell));
        match numbers {
            0 => words > labels || words > 0 && !has_gap,
            _ => {
                row.cells.len() != self.width()
                    && words > labels
                    && (words > 1 || is_word(&row.cells[0]))
            }
        }
    }
}

/// Whether the row holds units in brackets, and nothing else.
fn is_units(row: &Record) -> bool {
    let bracketed =
        |cell: &[u8]| matches!(cell, [b'(', .., b')'] | [b'[', .., b']']) && is_word(cell);
    row.cells.iter().any(bracketed)
        && row.cells.iter().all(|cell| bracketed(cell) || is_missing(cell))
}

/// Whether the row is `,0,1,2`, as pandas heads columns that have no names.
fn is_numbering(row: &Record) -> bool {
    let counts = |(n, cell): (usize, &[u8])| cell == n.to_string().as_bytes();
    row.cells.len() > 1
        && row.cells[0].is_empty()
        && row.cells.iter().skip(1).enumerate().all(counts)
}

/// A name or label, without the apostrophe that keeps a spreadsheet from running it.
pub(super) fn text_of(cell: &[u8]) -> String {
    let text = decode(cell);
    let guarded = text.strip_prefix('\'').filter(|rest| super::write::needs_guard(rest));
    guarded.unwrap_or(&text).into()
}

impl Layout {
    pub(super) fn find(text: &[u8], options: &ReadOptions) -> Parsed<Self> {
        let mut start = 0;
        for _ in 0..options.skip_rows.min(text.len()) {
            start = lines::end(text, start).1;
        }
        let (delimiter, start) = dialect::delimiter(text, start, options)?;
        let sample = dialect::sample(text, start, delimiter);
        let first = sample.first().ok_or_else(|| Fault::new("the file holds no numbers"))?;
        let forced = usize::from(options.header.unwrap_or_else(|| is_numbering(first)));
        let pattern = Pattern::of(&sample[forced..]).ok_or_else(|| no_numbers(&sample))?;
        let headings = match options.header {
            None if forced == 0 => sample.iter().take_while(|row| pattern.is_heading(row)).count(),
            _ => forced,
        };
        let (named, first) = match options.header {
            None if forced == 0 => pattern.divide(text, &sample, headings, delimiter),
            _ => (headings.checked_sub(1), headings),
        };
        let data = &sample[first..];
        let top = data.first().ok_or_else(|| no_numbers(&sample))?;

        let mut header = match named {
            Some(row) => header(text, &sample[row], top, &pattern, delimiter, options)?,
            None => None,
        };
        if first == 0 && options.header.is_none() {
            header = commented_header(text, start, top, delimiter);
        }
        let names: Vec<_> = header.iter().flat_map(Cells::iter).map(text_of).collect();
        // The first row sets the width, so that a later row that differs is the one reported.
        let width = if names.is_empty() {
            top.cells.len().max(pattern.width().min(top.fields))
        } else {
            names.len()
        };
        let mut roles = vec![Role::Number; width];
        for column in &options.ignored {
            roles[super::find_column(&names, width, column).map_err(Fault::new)?] = Role::Ignored;
        }
        for (col, role) in roles.iter_mut().enumerate() {
            let empty = data.iter().all(|row| row.cells.or_empty(col).is_empty());
            let unnamed =
                names.get(col).map_or(data.len() > 1 && delimiter != SPACES, String::is_empty);
            if *role == Role::Number && empty && unnamed {
                *role = Role::Blank;
            }
        }
        let is_index = |name: &String| name.is_empty() || name == "Unnamed: 0";
        let indexed = width > 1 && names.first().is_some_and(is_index);
        let is_label = |col: usize| pattern.words.get(col) == Some(&true) || col == 0 && indexed;
        if let Some(col) = (0..width).find(|&col| roles[col] == Role::Number && is_label(col)) {
            roles[col] = Role::Label;
        }
        if !roles.contains(&Role::Number) {
            return Err(Fault::at(top.start, "no column of numbers is left"));
        }
        Ok(Self { delimiter, body: top.start, roles, names })
    }

    /// The cells of `row` that should be numbers.
    pub(super) fn numbers<'a>(&'a self, row: &'a Record) -> impl Iterator<Item = &'a [u8]> {
        row.cells
            .iter()
            .zip(&self.roles)
            .filter(|(_, role)| **role == Role::Number)
            .map(|(cell, _)| cell)
    }
}

fn no_numbers(sample: &[Record]) -> Fault {
    let at = sample.last().map_or(0, |row| row.start);
    Fault::at(at, "no row of numbers was found up to here; see `delimiter` and `skip_rows`")
}

/// The names in `row`, the last above the numbers, or `None` if it is a title.
fn header(
    text: &[u8],
    row: &Record,
    top: &Record,
    pattern: &Pattern,
    delimiter: u8,
    options: &ReadOptions,
) -> Parsed<Option<Cells>> {
    let (width, names) = (pattern.width(), row.cells.len());
    let line = &text[row.start..lines::end(text, row.start).0];
    if names == width || names == top.cells.len() || names > width && names <= top.fields {
        return Ok(Some(row.cells.clone()));
    }
    // R leaves out the name of its column of row names, which it quotes.
    let quoted_label = text[top.start] == b'"' && line.starts_with(b"\"");
    if names + 1 == width && (quoted_label || pattern.words[0] && names > 1) {
        return Ok(Some([&b""[..]].into_iter().chain(row.cells.iter()).collect()));
    }
    if delimiter == SPACES {
        let line = decode(line);
        let wide = line.split("  ").flat_map(|part| part.split('\t')).map(str::trim);
        let names: Cells = wide.filter(|name| !name.is_empty()).collect();
        if names.len() == width || width == 1 {
            return Ok(Some(if width == 1 { Cells::from_iter([line.trim()]) } else { names }));
        }
    }
    // `1,5` under one name is as likely a decimal comma as two columns under a title.
    let pair = &text[top.start..lines::end(text, top.start).0];
    let one_number =
        options.delimiter.is_none() && delimiter == b',' && is_number(pair.trim_ascii());
    let adjacent = text[row.next.min(top.start)..top.start].len() < 2 && row.fields < width.max(2);
    if options.header.is_none() && (delimiter == SPACES || names == 1 && !(one_number && adjacent))
    {
        return Ok(None);
    }
    let detail = format!(
        "the header has {names} names, but the rows have {width} cells; pass over a title with \
         `skip_rows`, or set `delimiter` and `decimal`"
    );
    Err(Fault::at(row.start, detail))
}

/// The names in a comment just above the numbers, as NumPy's `savetxt` writes them.
fn commented_header(text: &[u8], start: usize, top: &Record, delimiter: u8) -> Option<Cells> {
    let above = text[start..top.start].trim_ascii_end();
    let line = above.rsplit(|&byte| lines::is_break(byte)).next()?;
    let row = Splitter::new(delimiter).record(comment(line, true)?, 0);
    let fits = row.cells.len() == top.cells.len() && count(&row, is_number) == 0;
    fits.then_some(row.cells)
}
