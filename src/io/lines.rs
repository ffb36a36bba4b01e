//! Lines of text with any ending, and parsing many of them at once.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::WINDOWS_1252;
use memchr::{memchr_iter, memchr2, memchr2_iter};
use rayon::prelude::*;

use super::ReadOptions;
use super::fault::Parsed;

/// The bytes in one task: a millisecond of parsing, whose results stay in the cache.
const PIECE: usize = 256 << 10;
/// How many pieces each thread parses while the results of the last ones are gathered.
const PIECES_PER_THREAD: usize = 8;

#[inline]
pub(super) fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Where the line that holds `at` ends, and where the next starts.
pub(super) fn end(text: &[u8], at: usize) -> (usize, usize) {
    match memchr2(b'\n', b'\r', &text[at..]).map(|len| at + len) {
        Some(end) if text[end..].starts_with(b"\r\n") => (end, end + 2),
        Some(end) => (end, end + 1),
        None => (text.len(), text.len()),
    }
}

/// The number, from one, of the line that holds `at`.
pub(super) fn number(text: &[u8], at: usize) -> usize {
    let breaks = memchr2_iter(b'\n', b'\r', &text[..at.min(text.len())]);
    1 + breaks.filter(|&i| !text[i..].starts_with(b"\r\n")).count()
}

/// UTF-8 if it is that, and otherwise Windows-1252.
pub(super) fn decode(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(text).0, Cow::from)
}

/// The end of the piece that starts at `start`: a line break, and with `quotes` one outside them.
fn piece_end(text: &[u8], start: usize, quotes: bool) -> usize {
    let odd = |part: &[u8]| quotes && memchr_iter(b'"', part).count() % 2 == 1;
    let mut stop = end(text, (start + PIECE).min(text.len())).1;
    let mut open = odd(&text[start..stop]);
    while open && stop < text.len() {
        let next = end(text, stop).1;
        open ^= odd(&text[stop..next]);
        stop = next;
    }
    stop
}

/// Parses `text` from `start` in pieces of whole lines, on all threads, and gathers them in order.
pub(super) fn in_pieces<P: Send>(
    text: &[u8],
    mut start: usize,
    quotes: bool,
    options: &ReadOptions,
    parse: impl Fn(Range<usize>) -> Parsed<P> + Sync,
    mut gather: impl FnMut(Range<usize>, P) -> Parsed<()>,
) -> Parsed<()> {
    let parallel = text.len() - start > 4 * PIECE;
    let at_once = if parallel { PIECES_PER_THREAD * rayon::current_num_threads() } else { 1 };
    let parse = |piece: Range<usize>| (piece.clone(), parse(piece));
    let mut waiting: Vec<(Range<usize>, Parsed<P>)> = Vec::new();
    while start < text.len() || !waiting.is_empty() {
        let mut pieces = Vec::new();
        while start < text.len() && pieces.len() < at_once {
            let stop = piece_end(text, start, quotes);
            pieces.push(start..stop);
            start = stop;
        }
        let mut last = std::mem::take(&mut waiting).into_iter();
        let mut gather_last = || {
            last.try_for_each(|(piece @ Range { end, .. }, parsed)| {
                gather(piece, parsed?).map(|()| options.report(end, text.len()))
            })
        };
        if parallel {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    waiting = pieces.into_par_iter().with_max_len(1).map(parse).collect()
                });
                gather_last()
            })?;
        } else {
            gather_last()?;
            waiting = pieces.into_iter().map(parse).collect();
        }
    }
    Ok(())
}
