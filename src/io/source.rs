//! The bytes of a file, a pipe or a gzip stream, within the limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::fault::{Fault, Parsed};
use super::text::{LARGE, LineLimit, Text};
use super::{Format, ReadOptions};

const GZIP: &[u8] = &[0x1f, 0x8b];
/// Up to this size a compressed file may expand by any ratio.
const FREE_EXPANSION: u64 = 64 << 20;

pub(super) trait Seekable: Read + Seek + Send + Sync {
    /// As `read`, from the byte `at` on. It may move the position.
    fn read_at(&self, to: &mut [u8], at: u64) -> io::Result<usize>;
}

impl Seekable for File {
    #[cfg(unix)]
    fn read_at(&self, to: &mut [u8], at: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(self, to, at)
    }

    #[cfg(not(unix))]
    fn read_at(mut self: &Self, to: &mut [u8], at: u64) -> io::Result<usize> {
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = TURN.lock();
        Seek::seek(&mut self, io::SeekFrom::Start(at))?;
        Read::read(&mut self, to)
    }
}

impl Seekable for Cursor<Vec<u8>> {
    fn read_at(&self, to: &mut [u8], at: u64) -> io::Result<usize> {
        self.get_ref().get(at as usize..).unwrap_or_default().read(to)
    }
}

/// One thread's position in a file that several read.
pub(super) struct At<'a> {
    pub(super) file: &'a dyn Seekable,
    pub(super) at: u64,
}

impl Read for At<'_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(to, self.at).inspect(|&len| self.at += len as u64)
    }
}

pub(super) enum Source {
    Npy(Box<dyn Seekable>),
    Npz(Box<dyn Seekable>),
    Text(Text),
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
            if metadata.len() >= LARGE && !start.starts_with(GZIP) {
                return Text::read_large(&file, metadata.len(), options).map(Source::Text);
            }
        }
        unpack(file, metadata.len(), options)?
    };
    match Format::from_magic(&bytes) {
        Some(format) => Ok(binary(format, Box::new(Cursor::new(bytes)))),
        None => Ok(Source::Text(Text::new(Box::new(bytes)))),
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
    let mut gathered = Gathered { bytes: Vec::new(), limit: LineLimit::new(options), options };
    if !start.starts_with(GZIP) {
        options.admit("the text", len.into())?;
        gathered.reserve(len + gathered.limit.step() as u64)?;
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
    limit: LineLimit,
    options: &'a ReadOptions,
}

impl Gathered<'_> {
    fn reserve(&mut self, more: u64) -> Parsed<()> {
        let more = usize::try_from(more).unwrap_or(usize::MAX);
        self.bytes.try_reserve(more).map_err(|_| Fault::new("the file does not fit in memory"))
    }

    /// Reads some more, and says whether there was any.
    fn step(&mut self, from: &mut dyn Read) -> Parsed<bool> {
        let (old, step) = (self.bytes.len(), self.limit.step() as u64);
        self.reserve(step)?;
        from.take(step).read_to_end(&mut self.bytes)?;
        self.options.admit("the text", self.bytes.len() as u128)?;
        if Format::from_magic(&self.bytes).is_none() {
            self.limit.check(&self.bytes, old)?;
        }
        Ok(self.bytes.len() > old)
    }
}
