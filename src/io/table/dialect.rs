//! Finding a table's delimiter and decimal mark.

use memchr::memchr;
use orthant_core::fail;

use super::layout::Layout;
use super::records::{Record, SPACES, Splitter, comment, is_missing, is_number};
use crate::io::fault::{Fault, Parsed, quoted};
use crate::io::number::{self, Marks};
use crate::io::{ReadOptions, lines};

/// In order of preference: a line that a semicolon splits well has its commas for decimals.
const DELIMITERS: [u8; 5] = [b';', b'\t', b'|', b',', SPACES];
/// The rows from which the dialect and the layout are found. A title must end within them.
const SAMPLE_ROWS: usize = 200;
/// Past this many bytes, a sample of [`FEWEST_ROWS`] is enough.
const SAMPLE_BYTES: usize = 16 << 10;
const FEWEST_ROWS: usize = 8;
/// So much of each line is enough to tell its delimiter.
const SAMPLE_WIDTH: usize = 512;

/// The rows of `text` from `start` that are neither empty nor comments.
pub(super) fn rows(text: &[u8], start: usize, delimiter: u8) -> impl Iterator<Item = Record> {
    let (mut splitter, mut at) = (Splitter::new(delimiter), start);
    std::iter::from_fn(move || {
        while at < text.len() {
            let (start, (end, next)) = (at, lines::end(text, at));
            at = next;
            if end > start && comment(&text[start..end], true).is_none() {
                let record = splitter.record(text, start);
                at = record.next;
                if !record.cells.is_empty() {
                    return Some(record);
                }
            }
        }
        None
    })
}

pub(super) fn sample(text: &[u8], start: usize, delimiter: u8) -> Vec<Record> {
    let wanted = |(n, row): &(usize, Record)| *n < FEWEST_ROWS || row.start - start < SAMPLE_BYTES;
    let rows = rows(text, start, delimiter).take(SAMPLE_ROWS).enumerate();
    rows.take_while(wanted).map(|(_, row)| row).collect()
}

/// The delimiter, and where the table starts once a line that names it is passed.
pub(super) fn delimiter(text: &[u8], start: usize, options: &ReadOptions) -> Parsed<(u8, usize)> {
    let usable =
        |c: char| c == '\t' || c == ' ' || c.is_ascii_punctuation() && !"\".+-".contains(c);
    let (end, next) = lines::end(text, start);
    let (named, start) = match text[start..end] {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte] if usable(byte.into()) => {
            (Some(byte), next)
        }
        _ => (None, start),
    };
    match options.delimiter {
        Some(given) if usable(given) => return Ok((given as u8, start)),
        Some(given) => {
            let detail = format!("{given:?} cannot be the `delimiter`");
            return Err(fail::invalid_argument("read", detail).into());
        }
        None => {}
    }
    let excerpt = excerpt(text, start);
    // With decimal commas asked for, a comma can separate only cells that are quoted.
    let barred = options.decimal == Some(',') && !excerpt.contains(&b'"');
    let candidates = DELIMITERS.into_iter().filter(|&delimiter| !(barred && delimiter == b','));
    let score = |&delimiter: &u8| -> usize {
        rows(&excerpt, 0, delimiter).map(|row| plausibility(&row, delimiter)).sum()
    };
    Ok((named.or_else(|| candidates.rev().max_by_key(score)).unwrap_or(SPACES), start))
}

/// The starts of the first lines that are not comments.
fn excerpt(text: &[u8], mut at: usize) -> Vec<u8> {
    let (mut excerpt, mut count) = (Vec::new(), 0);
    while at < text.len() && count < SAMPLE_ROWS && excerpt.len() < SAMPLE_BYTES {
        let (end, next) = lines::end(text, at);
        let mut line = &text[at..end];
        if line.len() > SAMPLE_WIDTH {
            let cut = line[..SAMPLE_WIDTH].iter().rposition(|byte| DELIMITERS.contains(byte));
            line = &line[..cut.unwrap_or(SAMPLE_WIDTH)];
        }
        if !line.trim_ascii().is_empty() && comment(line, true).is_none() {
            excerpt.extend_from_slice(line);
            excerpt.push(b'\n');
            count += 1;
        }
        at = next;
    }
    excerpt
}

/// How much a row looks like data: all numbers, numbers and one label, some number, or a header.
fn plausibility(row: &Record, delimiter: u8) -> usize {
    let numbers = row.cells.iter().filter(|cell| is_number(cell)).count();
    let texts = row.cells.iter().filter(|cell| !is_missing(cell)).count() - numbers;
    let spaced = delimiter == SPACES;
    match (numbers, texts) {
        _ if row.fields < 2 && !spaced => 0,
        (0, _) => usize::from(!spaced),
        (_, 0) => 8,
        (_, 1) => 4,
        // Words and a number are a sentence, if only spaces part them.
        _ => 2 * usize::from(!spaced),
    }
}

/// The decimal mark, from the first number that can be read in only one way.
pub(super) fn marks(text: &[u8], layout: &Layout, options: &ReadOptions) -> Parsed<Marks> {
    match options.decimal {
        Some('.') => return Ok(Marks::Point),
        Some(',') => return Ok(Marks::Comma),
        Some(given) => {
            let detail = format!("the `decimal` mark is {given:?}, and not '.' or ','");
            return Err(fail::invalid_argument("read", detail).into());
        }
        None => {}
    }
    let telling = if layout.delimiter == b',' { b'"' } else { b',' };
    if memchr(telling, &text[layout.body..]).is_none() {
        return Ok(Marks::Plain);
    }
    let mut doubtful = None;
    for row in rows(text, layout.body, layout.delimiter) {
        for cell in layout.numbers(&row).filter(|cell| cell.contains(&b',') || cell.contains(&b'.'))
        {
            match [Marks::Point, Marks::Comma].map(|marks| number::parse(cell, marks).is_some()) {
                [true, false] => return Ok(Marks::Point),
                [false, true] => return Ok(Marks::Comma),
                [true, true] if cell.contains(&b',') && doubtful.is_none() => {
                    let detail = format!(
                        "the comma in {} may mark decimals or thousands; set `decimal` to \",\" or \".\"",
                        quoted(cell)
                    );
                    doubtful = Some(Fault::at(row.start, detail));
                }
                _ => {}
            }
        }
    }
    doubtful.map_or(Ok(Marks::Plain), Err)
}
