//! A file's text in memory, and the limit on its lines.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, Range};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::{memchr2, memrchr2};
use memmap2::MmapMut;
use rayon::prelude::*;

use super::fault::{Fault, Parsed};
use super::source::At;
use super::{ReadOptions, lines};

/// The most bytes that are read between two checks of the limits, by one thread and by all.
const STEP: usize = 1 << 20;
const WAVE: usize = 64 << 20;
/// One thread's task: two huge pages.
const TASK: usize = 4 << 20;
/// From this size on, a plain file is read by all threads.
pub(super) const LARGE: u64 = 2 * TASK as u64;

/// In UTF-8 or an encoding of single bytes, with no byte-order mark.
pub(super) struct Text {
    store: Box<dyn AsRef<[u8]> + Send + Sync>,
    span: Range<usize>,
}

impl Text {
    /// Turns UTF-16 into UTF-8, and drops a byte-order mark and the end-of-file mark of DOS.
    pub(super) fn new(mut store: Box<dyn AsRef<[u8]> + Send + Sync>) -> Self {
        let bytes = (*store).as_ref();
        let encoding = match (Encoding::for_bom(bytes), bytes) {
            (Some((encoding, _)), _) => encoding,
            (None, [1..=127, 0, _, 0, ..]) => UTF_16LE,
            (None, [0, 1..=127, 0, _, ..]) => UTF_16BE,
            _ => UTF_8,
        };
        if encoding != UTF_8 {
            store = Box::new(encoding.decode_without_bom_handling(bytes).0.into_owned());
        }
        let bytes = (*store).as_ref();
        let marks = bytes.chunks(3).take_while(|&three| three == "\u{feff}".as_bytes()).count();
        let span = 3 * marks..bytes.len() - usize::from(bytes.ends_with(&[0x1a]));
        Self { store, span }
    }

    /// Reads a plain file of `len` bytes. One thread would take longer to fault in its small pages
    /// than many take to parse them.
    pub(super) fn read_large(file: &File, len: u64, options: &ReadOptions) -> Parsed<Self> {
        options.admit("the text", len.into())?;
        let map = usize::try_from(len).ok().and_then(|len| MmapMut::map_anon(len).ok());
        let mut bytes = map.ok_or_else(|| Fault::new("the file does not fit in memory"))?;
        // A refusal is harmless.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        let mut limit = LineLimit::new(options);
        for start in (0..bytes.len()).step_by(WAVE) {
            let end = bytes.len().min(start + WAVE);
            bytes[start..end].par_chunks_mut(TASK).with_max_len(1).enumerate().try_for_each(
                |(n, part)| At { file, at: (start + n * TASK) as u64 }.read_exact(part),
            )?;
            for old in (start..end).step_by(limit.step()) {
                limit.check(&bytes[..end.min(old + limit.step())], old)?;
            }
        }
        Ok(Self::new(Box::new(bytes)))
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.store).as_ref()[self.span.clone()]
    }
}

/// Holds a text to `max_line` while it grows.
pub(super) struct LineLimit {
    longest: u64,
    line_start: usize,
}

impl LineLimit {
    pub(super) fn new(options: &ReadOptions) -> Self {
        Self { longest: options.max_line, line_start: 0 }
    }

    /// The most bytes between two checks. No line that lies within them can be too long.
    pub(super) fn step(&self) -> usize {
        self.longest.clamp(8, STEP as u64) as usize
    }

    /// Checks what `text` has gained since its length was `old`.
    pub(super) fn check(&mut self, text: &[u8], old: usize) -> Parsed<()> {
        let (new, longest) = (&text[old..], self.longest);
        let line_end = old + memchr2(b'\n', b'\r', new).unwrap_or(new.len());
        if (line_end - self.line_start) as u64 > longest {
            let detail = format!("the line is longer than the limit `max_line`, {longest} bytes");
            return Err(Fault::Line { line: lines::number(text, self.line_start), detail });
        }
        if let Some(last) = memrchr2(b'\n', b'\r', new) {
            self.line_start = old + last + 1;
        }
        Ok(())
    }
}
