//! The bytes of a file, a pipe or a gzip stream, within the limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::bufread::MultiGzDecoder;
use memchr::{memchr2, memrchr2};

use super::fault::{Fault, Parsed};
use super::{Format, ReadOptions};

/// The most bytes that are read between two checks of the limits.
const STEP: u64 = 1 << 20;
/// Up to this size a compressed file may expand by any ratio.
const FREE_EXPANSION: u64 = 64 << 20;

pub(super) trait Seekable: Read + Seek + Send + Sync {}
impl<S: Read + Seek + Send + Sync> Seekable for S {}

pub(super) enum Source {
    Npy(Box<dyn Seekable>),
    Npz(Box<dyn Seekable>),
    /// In UTF-8 or an encoding of single bytes, with no byte-order mark.
    Text(Vec<u8>),
}

pub(super) fn open(path: &Path, options: &ReadOptions) -> Parsed<Source> {
    let bytes = if path == Path::new("-") {
        unpack(io::stdin().lock(), 0, options)?
    } else {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            let start = first_bytes(&mut file)?;
            file.rewind()?;
            if let Some(format) = Format::from_magic(&start) {
                return Ok(binary(format, Box::new(file)));
            }
        }
        unpack(file, metadata.len(), options)?
    };
    match Format::from_magic(&bytes) {
        Some(format) => Ok(binary(format, Box::new(Cursor::new(bytes)))),
        None => Ok(Source::Text(narrow(bytes))),
    }
}

fn binary(format: Format, bytes: Box<dyn Seekable>) -> Source {
    if format == Format::Npz { Source::Npz(bytes) } else { Source::Npy(bytes) }
}

fn first_bytes(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    from.take(8).read_to_end(&mut start)?;
    Ok(start)
}

/// All the bytes of `from`, which has about `len`, decompressed if it is gzip.
fn unpack(mut from: impl Read, len: u64, options: &ReadOptions) -> Parsed<Vec<u8>> {
    let start = first_bytes(&mut from)?;
    let mut from = start.as_slice().chain(from);
    let mut gathered = Gathered { bytes: Vec::new(), line_start: 0, options };
    if !start.starts_with(&[0x1f, 0x8b]) {
        options.admit("the text", len.into())?;
        gathered.reserve(len + STEP)?;
        while gathered.step(&mut from)? {}
        return Ok(gathered.bytes);
    }
    // The count that `take` has left tells how much has been consumed.
    let mut gzip = MultiGzDecoder::new(BufReader::new(from).take(u64::MAX));
    while gathered.step(&mut gzip)? {
        let (packed, ratio) = (consumed(&gzip), options.max_expansion);
        if gathered.bytes.len() as u64 > FREE_EXPANSION.max(packed.saturating_mul(ratio)) {
            return Err(Fault::new(format!(
                "the compressed data expands more than {ratio} times, which is the limit \
                 `max_expansion`"
            )));
        }
    }
    Ok(gathered.bytes)
}

fn consumed(gzip: &MultiGzDecoder<io::Take<impl BufRead>>) -> u64 {
    u64::MAX - gzip.get_ref().limit()
}

struct Gathered<'a> {
    bytes: Vec<u8>,
    line_start: usize,
    options: &'a ReadOptions,
}

impl Gathered<'_> {
    fn reserve(&mut self, more: u64) -> Parsed<()> {
        let more = usize::try_from(more).unwrap_or(usize::MAX);
        self.bytes.try_reserve(more).map_err(|_| Fault::new("the file does not fit in memory"))
    }

    /// Reads some more, and says whether there was any.
    fn step(&mut self, from: &mut dyn Read) -> Parsed<bool> {
        let (old, max_line) = (self.bytes.len(), self.options.max_line);
        // No line that lies within one step can be too long.
        let step = max_line.clamp(8, STEP);
        self.reserve(step)?;
        from.take(step).read_to_end(&mut self.bytes)?;
        self.options.admit("the text", self.bytes.len() as u128)?;
        let new = &self.bytes[old..];
        let line_end = old + memchr2(b'\n', b'\r', new).unwrap_or(new.len());
        let too_long = (line_end - self.line_start) as u64 > max_line;
        if too_long && Format::from_magic(&self.bytes).is_none() {
            let line = super::lines::number(&self.bytes, self.line_start);
            let detail = format!("the line is longer than the limit `max_line`, {max_line} bytes");
            return Err(Fault::Line { line, detail });
        }
        if let Some(last) = memrchr2(b'\n', b'\r', new) {
            self.line_start = old + last + 1;
        }
        Ok(!new.is_empty())
    }
}

/// Turns UTF-16 into UTF-8, and drops a byte-order mark and the end-of-file mark of DOS.
fn narrow(mut bytes: Vec<u8>) -> Vec<u8> {
    let encoding = match (Encoding::for_bom(&bytes), bytes.as_slice()) {
        (Some((encoding, _)), _) => encoding,
        (None, [1..=127, 0, _, 0, ..]) => UTF_16LE,
        (None, [0, 1..=127, 0, _, ..]) => UTF_16BE,
        _ => UTF_8,
    };
    if encoding != UTF_8 {
        bytes = encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
    }
    let marks = bytes.chunks(3).take_while(|&three| three == "\u{feff}".as_bytes()).count();
    bytes.drain(..3 * marks);
    bytes.pop_if(|last| *last == 0x1a);
    bytes
}
