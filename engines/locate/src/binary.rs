//! Reads a library's headers, because the loader dies of SIGBUS on a file that is cut short.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::missing::Flaw;
use crate::{Os, System};

const PT_LOAD: u64 = 1;
const PT_DYNAMIC: u64 = 2;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;

/// More than any real table of headers holds, so that a damaged one cannot exhaust memory.
const LONGEST_TABLE: u64 = 1 << 20;

enum Fault {
    Empty,
    Truncated,
    Foreign,
    NotALibrary,
    Unreadable(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// Checks that `path` is a whole shared library for this machine, and on Linux lists the
/// libraries that it needs.
pub(crate) fn inspect(system: &System, library: &str, path: &Path) -> Result<Vec<String>, Flaw> {
    let needs = Image::open(path).and_then(|image| match system.os {
        Os::Linux => image.elf(system.arch),
        Os::Windows => image.pe(system.arch).map(|()| Vec::new()),
    });
    needs.map_err(|fault| {
        let fault = match fault {
            Fault::Empty => "is empty".into(),
            Fault::Truncated => "is truncated".into(),
            Fault::Foreign => format!("is for another architecture than {}", system.arch),
            Fault::NotALibrary => "is not a shared library".into(),
            Fault::Unreadable(error) => format!("cannot be read: {error}"),
        };
        Flaw::new(library, format!("{} {fault}", path.display()))
    })
}

/// The little-endian number of `size` bytes at `at`.
fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes[at..at + size].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

struct Segment {
    kind: u64,
    offset: u64,
    address: u64,
    size: u64,
}

struct Image {
    file: File,
    len: u64,
}

impl Image {
    fn open(path: &Path) -> Result<Self, Fault> {
        // Opening a named pipe would block.
        let metadata = path.metadata()?;
        match metadata.len() {
            _ if !metadata.is_file() => Err(Fault::NotALibrary),
            0 => Err(Fault::Empty),
            len => Ok(Self { file: File::open(path)?, len }),
        }
    }

    fn holds(&self, offset: u64, size: u64) -> Result<(), Fault> {
        if offset.saturating_add(size) <= self.len { Ok(()) } else { Err(Fault::Truncated) }
    }

    fn read(&self, offset: u64, size: u64) -> Result<Vec<u8>, Fault> {
        self.holds(offset, size)?;
        if size > LONGEST_TABLE {
            return Err(Fault::NotALibrary);
        }
        let mut bytes = vec![0; size as usize];
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn header(&self, magic: &[u8]) -> Result<Vec<u8>, Fault> {
        if !magic.starts_with(&self.read(0, self.len.min(magic.len() as u64))?) {
            return Err(Fault::NotALibrary);
        }
        self.read(0, 64)
    }

    fn elf(&self, arch: &str) -> Result<Vec<String>, Fault> {
        let header = self.header(b"\x7fELF")?;
        let machine = match arch {
            "x86_64" => 62,
            "aarch64" => 183,
            "powerpc64" => 21,
            _ => return Err(Fault::Foreign),
        };
        // Both vendors ship 64-bit little-endian code only.
        if header[4..6] != [2, 1] || number(&header, 18, 2) != machine {
            return Err(Fault::Foreign);
        }
        if number(&header, 16, 2) != 3 || number(&header, 54, 2) != 56 {
            return Err(Fault::NotALibrary);
        }
        self.holds(number(&header, 40, 8), number(&header, 58, 2) * number(&header, 60, 2))?;
        let table = self.read(number(&header, 32, 8), 56 * number(&header, 56, 2))?;
        let segments: Vec<_> = (table.chunks_exact(56))
            .map(|entry| Segment {
                kind: number(entry, 0, 4),
                offset: number(entry, 8, 8),
                address: number(entry, 16, 8),
                size: number(entry, 32, 8),
            })
            .collect();
        segments.iter().try_for_each(|segment| self.holds(segment.offset, segment.size))?;
        self.needed(&segments)
    }

    fn needed(&self, segments: &[Segment]) -> Result<Vec<String>, Fault> {
        let dynamic = segments.iter().find(|s| s.kind == PT_DYNAMIC).ok_or(Fault::NotALibrary)?;
        let table = self.read(dynamic.offset, dynamic.size)?;
        let entries = (table.chunks_exact(16))
            .map(|entry| (number(entry, 0, 8), number(entry, 8, 8)))
            .take_while(|&(tag, _)| tag != 0);
        let values = |wanted| entries.clone().filter(move |e| e.0 == wanted).map(|e| e.1);
        let address = values(DT_STRTAB).next().ok_or(Fault::NotALibrary)?;
        let strings = (segments.iter())
            .find(|s| s.kind == PT_LOAD && address.wrapping_sub(s.address) < s.size)
            .map(|s| s.offset + address.wrapping_sub(s.address))
            .ok_or(Fault::NotALibrary)?;
        let name = |offset: u64| {
            let start = strings.saturating_add(offset);
            let bytes = self.read(start, self.len.saturating_sub(start).min(256))?;
            let name = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            Ok(String::from_utf8_lossy(name).into_owned())
        };
        values(DT_NEEDED).map(name).collect()
    }

    fn pe(&self, arch: &str) -> Result<(), Fault> {
        let start = number(&self.header(b"MZ")?, 60, 4);
        let header = self.read(start, 24)?;
        if !header.starts_with(b"PE\0\0") {
            return Err(Fault::NotALibrary);
        }
        if !matches!((arch, number(&header, 4, 2)), ("x86_64", 0x8664) | ("aarch64", 0xaa64)) {
            return Err(Fault::Foreign);
        }
        let table = self.read(start + 24 + number(&header, 20, 2), 40 * number(&header, 6, 2))?;
        (table.chunks_exact(40)).try_for_each(|s| self.holds(number(s, 20, 4), number(s, 16, 4)))
    }
}
