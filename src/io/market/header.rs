//! The banner and the size line of a Matrix Market file.

use orthant_core::Dtype;

use crate::io::fault::{Fault, Parsed, quoted};
use crate::io::lines;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

pub(in crate::io) struct Header {
    pub(super) dims: [usize; 2],
    is_vector: bool,
    /// How many indices start an entry's line: none in the array format.
    pub(super) indices: usize,
    /// How many numbers follow them: none for a pattern, two if complex.
    pub(super) parts: usize,
    pub(super) symmetry: Symmetry,
    /// How many entries are listed.
    pub(super) count: usize,
    /// Where the size line starts, and where the entries do.
    pub(super) size_at: usize,
    pub(super) body: usize,
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(super) fn is_filler(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start().first(), None | Some(b'%'))
}

pub(super) fn count(word: &[u8]) -> Option<usize> {
    str::from_utf8(word).ok()?.parse().ok()
}

pub(in crate::io) fn has_banner(text: &[u8]) -> bool {
    let first = words(text).next().unwrap_or_default();
    [&b"%%MatrixMarket"[..], b"%MatrixMarket"].iter().any(|name| first.eq_ignore_ascii_case(name))
}

/// What `word` means among `choices`.
fn choose<C: Copy>(at: usize, what: &str, word: Option<&[u8]>, choices: &[(&str, C)]) -> Parsed<C> {
    let word = word.unwrap_or_default();
    let found = choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()));
    found.map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Fault::at(at, format!("the {what} {} is none of {}", quoted(word), names.join(", ")))
    })
}

impl Header {
    pub(in crate::io) fn parse(text: &[u8]) -> Parsed<Self> {
        let at = text.len() - text.trim_ascii_start().len();
        let (end, mut next) = lines::end(text, at);
        if !has_banner(text) {
            let found = quoted(&text[at..end]);
            return Err(Fault::at(
                at,
                format!("expected a %%MatrixMarket banner, but found {found}"),
            ));
        }
        let mut banner = words(&text[at..end]).skip(1);
        let is_vector =
            choose(at, "object", banner.next(), &[("matrix", false), ("vector", true)])?;
        let sparse =
            choose(at, "format", banner.next(), &[("array", false), ("coordinate", true)])?;
        let fields = [
            ("real", 1),
            ("double", 1),
            ("integer", 1),
            ("unsigned-integer", 1),
            ("complex", 2),
            ("pattern", 0),
        ];
        let parts = choose(at, "field", banner.next(), &fields)?;
        let symmetries = [
            ("general", Symmetry::General),
            ("symmetric", Symmetry::Symmetric),
            ("skew-symmetric", Symmetry::Skew),
            ("hermitian", Symmetry::Hermitian),
        ];
        let symmetry = choose(at, "symmetry", banner.next(), &symmetries)?;
        if parts == 0 && !sparse {
            return Err(Fault::at(at, "a pattern needs the coordinate format"));
        }

        let (size_at, line) = loop {
            if next == text.len() {
                return Err(Fault::at(
                    next.saturating_sub(1),
                    "the file ends before its size line",
                ));
            }
            let (start, (end, after)) = (next, lines::end(text, next));
            next = after;
            if !is_filler(&text[start..end]) {
                break (start, &text[start..end]);
            }
        };
        let rank = if is_vector { 1 } else { 2 };
        let wanted = rank + usize::from(sparse);
        let sizes: Option<Vec<_>> = words(line).take(4).map(count).collect();
        let sizes = sizes.filter(|sizes| sizes.len() == wanted).ok_or_else(|| {
            let found = quoted(line.trim_ascii());
            Fault::at(size_at, format!("expected {wanted} sizes, none negative, but found {found}"))
        })?;
        let [rows, cols] = [sizes[0], if is_vector { 1 } else { sizes[1] }];
        if symmetry != Symmetry::General && rows != cols {
            return Err(Fault::at(size_at, format!("a {rows}×{cols} matrix can have no symmetry")));
        }
        let count = match symmetry {
            _ if sparse => sizes[rank],
            Symmetry::General => rows.saturating_mul(cols),
            Symmetry::Skew => rows.saturating_mul(rows.saturating_sub(1)) / 2,
            _ => rows.saturating_mul(rows.saturating_add(1)) / 2,
        };
        let (indices, room) = (if sparse { rank } else { 0 }, text.len() - next);
        if count > room {
            let detail = format!("{count} entries are announced, but only {room} bytes follow");
            return Err(Fault::at(size_at, detail));
        }
        let dims = [rows, cols];
        Ok(Self { dims, is_vector, indices, parts, symmetry, count, size_at, body: next })
    }

    pub(in crate::io) fn shape(&self) -> &[usize] {
        &self.dims[..if self.is_vector { 1 } else { 2 }]
    }

    pub(in crate::io) fn dtype(&self) -> Dtype {
        if self.parts == 2 { Dtype::C64 } else { Dtype::F64 }
    }
}
