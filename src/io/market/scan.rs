//! The lines of a Matrix Market file's entries.

use std::ops::Range;

use super::header::{Header, count, is_filler, words};
use crate::io::fault::{Fault, Parsed, quoted};
use crate::io::lines::{self, is_break};
use crate::io::number::{self, Marks};

/// A row and a column, from zero, and the real and imaginary parts.
pub(super) type Entry = ([usize; 2], [f64; 2]);

/// Calls `found` with the start of the line and the entry, for each entry in `piece`.
#[inline]
pub(super) fn scan(
    header: &Header,
    text: &[u8],
    piece: Range<usize>,
    mut found: impl FnMut(usize, Entry) -> Parsed<()>,
) -> Parsed<()> {
    let (text, mut at) = (&text[..piece.end], piece.start);
    while at < text.len() {
        if is_break(text[at]) {
            at += 1;
        } else if let Some((entry, end)) = plain(header, text, at) {
            found(at, entry)?;
            at = end + 1;
        } else {
            let (end, next) = lines::end(text, at);
            if !is_filler(&text[at..end]) {
                found(at, unusual(header, &text[at..end]).map_err(|why| Fault::at(at, why))?)?;
            }
            at = next;
        }
    }
    Ok(())
}

#[inline]
fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    while matches!(text.get(at), Some(b' ' | b'\t')) {
        at += 1;
    }
    at
}

/// The entry at `at` and the end of its line, if it is valid and spelt in the usual way.
#[inline]
fn plain(header: &Header, text: &[u8], mut at: usize) -> Option<(Entry, usize)> {
    let (mut place, mut parts) = ([0; 2], [1.0, 0.0]);
    let word_ends = |at: usize| text.get(at).is_none_or(u8::is_ascii_whitespace).then_some(at);
    for (index, &len) in place.iter_mut().zip(&header.dims).take(header.indices) {
        at = skip_blanks(text, at);
        while let Some(digit @ b'0'..=b'9') = text.get(at) {
            *index = usize::checked_mul(*index, 10)?.checked_add(usize::from(digit - b'0'))?;
            at += 1;
        }
        *index = index.checked_sub(1).filter(|&index| index < len)?;
        word_ends(at)?;
    }
    for part in parts.iter_mut().take(header.parts) {
        at = skip_blanks(text, at);
        let (value, len) = number::leading(&text[at..])?;
        (*part, at) = (value, word_ends(at + len)?);
    }
    at = skip_blanks(text, at);
    text.get(at).is_none_or(|&byte| is_break(byte)).then_some(((place, parts), at))
}

#[cold]
fn unusual(header: &Header, line: &[u8]) -> Result<Entry, String> {
    let wanted = header.indices + header.parts;
    let words: Vec<_> = words(line).take(wanted + 1).collect();
    if words.len() != wanted {
        let (numbers, found) = (if wanted == 1 { "number" } else { "numbers" }, line.trim_ascii());
        return Err(format!("expected {wanted} {numbers}, but found {}", quoted(found)));
    }
    let (mut place, mut parts) = ([0; 2], [1.0, 0.0]);
    for (axis, word) in words[..header.indices].iter().enumerate() {
        let (name, len) = (["row", "column"][axis], header.dims[axis]);
        let index = count(word).filter(|index| (1..=len).contains(index));
        place[axis] =
            index.ok_or_else(|| format!("the {name} {} is not from 1 to {len}", quoted(word)))? - 1;
    }
    for (part, word) in parts.iter_mut().zip(&words[header.indices..]) {
        *part = number::real(word, Marks::Plain)
            .ok_or_else(|| format!("{} is not a number that f64 can hold", quoted(word)))?;
    }
    Ok((place, parts))
}
