//! A failed call in a folder: its description, and its arrays as `.npy` files. docs/formats.md has
//! the format.

mod fields;
mod load;
mod replay;
mod text;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flate2::{Crc, CrcWriter};
use orthant_core::call::Role;
use orthant_core::{Error, Result, fail};
pub use replay::{Replay, replay};
use text::put;

use super::npy;
use crate::check::case::{Arrays, Case};
use crate::check::finding::Kind;
use crate::gate::{Context, Tensor};

const DESCRIPTION: &str = "call.txt";
const MAGIC: &str = "orthant dump";
const VERSION: &str = "1";

/// The most dumps of one device, so that a loop which ignores errors does not fill the disk.
const MOST: usize = 16;

const KINDS: [(Kind, &str); 4] = [
    (Kind::Made, "made-non-finite"),
    (Kind::Spoilt, "non-finite-on-one-engine"),
    (Kind::Differs, "disagreement"),
    (Kind::Engine, "engine-error"),
];

/// The name of the file of each of these inputs, or outputs.
fn file_names(roles: impl Iterator<Item = Role>, are_outputs: bool) -> Vec<String> {
    let name = |(i, role): (usize, Role)| match role.name {
        name if are_outputs => format!("{name}.result.npy"),
        // Only a map has several operands of one name, and they come first.
        "input" => format!("input{i}.npy"),
        name => format!("{name}.npy"),
    };
    roles.enumerate().map(name).collect()
}

fn checksum(crc: &Crc) -> String {
    format!("{:08x}", crc.sum())
}

fn checksum_of(text: &str) -> String {
    let mut crc = Crc::new();
    crc.update(text.as_bytes());
    checksum(&crc)
}

/// A dump that has not been written yet.
pub(crate) struct Dump {
    call: &'static str,
    /// The description, up to its list of files.
    text: String,
    files: Vec<(String, Tensor)>,
}

impl Dump {
    /// `got` is what the engine of `cx` has made of the case, unless it has returned an error.
    pub(crate) fn new(
        error: &Error,
        cx: &Context,
        kind: Kind,
        case: Case<'_>,
        got: Option<Arrays>,
    ) -> Self {
        let mut text = String::new();
        put(&mut text, MAGIC, VERSION);
        put(&mut text, "written by", concat!("orthant ", env!("CARGO_PKG_VERSION")));
        put(&mut text, "engine", cx.engine().describe());
        KINDS
            .iter()
            .filter(|known| known.0 == kind)
            .for_each(|known| put(&mut text, "kind", known.1));
        put(&mut text, "error", error);
        fields::put_call(&case.call, &mut text);
        let named = |Arrays(all), are_outputs| {
            let names = file_names(all.iter().map(|x| x.role), are_outputs);
            names.into_iter().zip(all.into_iter().map(|x| x.values))
        };
        let outputs = got.into_iter().flat_map(|got| named(got, true));
        Self {
            call: case.call.name(),
            text,
            files: named(case.inputs, false).chain(outputs).collect(),
        }
    }

    /// Writes it to a new folder within `parent`. `count` is that of the device's dumps.
    pub(crate) fn save(self, parent: &Path, count: &AtomicUsize) -> Result<PathBuf> {
        if count.fetch_add(1, Relaxed) >= MOST {
            return Err(fail::too_large("dump", format!("a device saves at most {MOST} calls")));
        }
        let folder = new_folder(parent, self.call).map_err(|error| fail::io(parent, &error))?;
        match self.write(&folder) {
            Ok(()) => Ok(folder),
            Err(error) => {
                // It is ours, and half a dump is of no use.
                let _ = fs::remove_dir_all(&folder);
                Err(fail::io(&folder, &error))
            }
        }
    }

    fn write(mut self, folder: &Path) -> io::Result<()> {
        for (name, array) in &self.files {
            let mut file = CrcWriter::new(BufWriter::new(File::create_new(folder.join(name))?));
            npy::exact::write(&mut file, array)?;
            file.flush()?;
            put(&mut self.text, name, checksum(file.crc()));
        }
        let sum = checksum_of(&self.text);
        put(&mut self.text, "end", sum);
        fs::write(folder.join(DESCRIPTION), self.text)
    }
}

/// The first of `gemm-1`, `gemm-2` and so on that no other thread or process has taken.
fn new_folder(parent: &Path, call: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let mut number = 0_u64;
    loop {
        number += 1;
        let folder = parent.join(format!("{call}-{number}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder),
        }
    }
}
