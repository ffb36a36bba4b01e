//! Reading a dump, which is untrusted: no engine sees its call before every rule has been checked.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use orthant_core::call::Role;
use orthant_core::{Call, Result, fail};

use super::fields::{self, Program};
use super::text::Lines;
use super::{DESCRIPTION, KINDS, MAGIC, VERSION, checksum, checksum_of, file_names};
use crate::check::case::{self, Arrays, Case, Copied, Form, Part};
use crate::check::finding::Kind;
use crate::check::{contract, engines};
use crate::gate::{Tensor, maps};
use crate::io::fault::{Fault, Parsed, listed, quoted};
use crate::io::{ReadOptions, npy};

/// The longest program takes about 10 KiB.
const LONGEST: u64 = 1 << 20;

/// How many entries an operand may have by repeating, however small the files.
const FREE_ENTRIES: u128 = 1 << 24;

pub(super) struct Loaded<'a> {
    pub(super) engine: String,
    pub(super) kind: Kind,
    pub(super) error: String,
    pub(super) case: Case<'a>,
    /// What the engine had made of it.
    pub(super) got: Option<Arrays>,
}

/// The dump's folder, given that, its description, or a folder that holds just this dump.
pub(super) fn find(path: &Path) -> Result<PathBuf> {
    if path.ends_with(DESCRIPTION) {
        return Ok(path.with_file_name(""));
    }
    if path.join(DESCRIPTION).exists() {
        return Ok(path.into());
    }
    let entries = fs::read_dir(path).map_err(|error| fail::io(path, &error))?.flatten();
    let dumps = entries.filter(|entry| entry.path().join(DESCRIPTION).exists());
    let mut names: Vec<_> = dumps.map(|entry| entry.file_name()).collect();
    names.sort();
    let shown: Vec<String> = names.iter().map(|name| name.to_string_lossy().into()).collect();
    match &names[..] {
        [only] => Ok(path.join(only)),
        [] => Err(fail::format(path, None, format!("this is no dump: it has no {DESCRIPTION}"))),
        _ => Err(fail::format(path, None, format!("name one of its dumps: {}", listed(&shown)))),
    }
}

/// A link could lead out of the folder, and a pipe could block.
fn open(path: &Path) -> Parsed<(File, u64)> {
    let about = fs::symlink_metadata(path)?;
    if !about.is_file() {
        return Err(Fault::new("it is not a plain file"));
    }
    Ok((File::open(path)?, about.len()))
}

fn description(path: &Path) -> Parsed<String> {
    let mut bytes = Vec::new();
    open(path)?.0.take(LONGEST).read_to_end(&mut bytes)?;
    let text = String::from_utf8(bytes).map_err(|_| Fault::new("it is damaged: it is not text"))?;
    let version = Lines::new(&text)
        .take(MAGIC)
        .map_err(|_| Fault::new("it does not start as a dump does"))?;
    if version != VERSION {
        let version = quoted(version.as_bytes());
        return Err(Fault::new(format!(
            "the format's version is {version}, but this orthant reads {VERSION}"
        )));
    }
    let last = text.strip_suffix('\n').and_then(|text| text.rsplit_once("\nend: "));
    let (body, stated) =
        last.ok_or_else(|| Fault::new("it is cut short: its last line is not `end`"))?;
    require_sum(stated, &checksum_of(&text[..=body.len()]))?;
    Ok(text)
}

fn require_sum(stated: &str, found: &str) -> Parsed<()> {
    if stated == found {
        return Ok(());
    }
    let stated = quoted(stated.as_bytes());
    Err(Fault::new(format!(
        "it is damaged: its checksum is {found:?}, but the dump states {stated}"
    )))
}

pub(super) fn load<'a>(folder: &Path, program: &'a mut Program) -> Result<Loaded<'a>> {
    let path = folder.join(DESCRIPTION);
    let parsed = description(&path).and_then(|text| parse(folder, &mut Lines::new(&text), program));
    parsed.map_err(|fault| fault.locate(&path, &[]))
}

fn parse<'a>(folder: &Path, lines: &mut Lines<'_>, program: &'a mut Program) -> Parsed<Loaded<'a>> {
    lines.take(MAGIC)?;
    lines.take("written by")?;
    let (engine, kind) = (lines.take("engine")?.into(), lines.take("kind")?);
    let known = KINDS.iter().find(|known| known.1 == kind);
    let kind = known
        .ok_or_else(|| lines.fault(format!("the kind {} is unknown", quoted(kind.as_bytes()))))?
        .0;
    let (error, call) = (lines.take("error")?.into(), fields::take_call(lines, program)?);
    let invalid =
        |rule: &dyn std::fmt::Display| Fault::new(format!("the call is not valid: {rule}"));
    call.validate().map_err(|error| invalid(&error))?;

    let operands = case::operands(&call);
    let inputs = arrays(folder, lines, &operands, false)?;
    let got = (kind != Kind::Engine).then(|| arrays(folder, lines, &operands, true)).transpose()?;
    lines.take("end")?;
    admit(&call, &operands, inputs.0.iter().chain(got.iter().flat_map(|got| &got.0)))?;
    let case = Case { call, inputs };
    match contract::broken_by_values(&case)? {
        Some(rule) => Err(invalid(&rule)),
        None => Ok(Loaded { engine, kind, error, case, got }),
    }
}

/// Refuses sizes that the files do not account for. Repeating gives at most one entry for each
/// pair, as in the distances between all points.
fn admit<'a>(
    call: &Call<'_>,
    operands: &[Part],
    files: impl Iterator<Item = &'a Copied>,
) -> Parsed<()> {
    let visited = if let Call::Map(map) = call { map.dims.iter().product() } else { 0 };
    let most = operands.iter().map(|(_, x)| x.len()).fold(visited, usize::max) as u128;
    let stored: u128 = files.map(|file| file.values.len() as u128).sum();
    if most > stored.saturating_mul(stored).max(FREE_ENTRIES) {
        return Err(Fault::new(format!(
            "the call visits {most} entries, but its files hold {stored}"
        )));
    }
    ReadOptions::new().admit("the call", most * 16)
}

fn arrays(folder: &Path, lines: &mut Lines<'_>, all: &[Part], are_outputs: bool) -> Parsed<Arrays> {
    let is_wanted: fn(Role) -> bool = if are_outputs { case::is_output } else { case::is_input };
    let parts = || all.iter().filter(|part| is_wanted(part.0));
    let mut arrays = Vec::new();
    for (&(role, x), name) in parts().zip(file_names(parts().map(|part| part.0), are_outputs)) {
        let (stated, path) = (lines.take(&name)?, folder.join(&name));
        let read = || {
            let (file, len) = open(&path)?;
            ReadOptions::new().admit("the array", len.into())?;
            let mut file = CrcReader::new(BufReader::new(file));
            let whole =
                npy::exact::read(&mut file, len, engines::bench(), x.dtype, Form::of(&x).stored)?;
            require_sum(stated, &checksum(file.crc())).map(|()| whole)
        };
        let whole = read().map_err(|fault| fault.locate(&path, &[]))?;
        // Some calls count on zeros outside their triangle.
        let mut values = Tensor::zeros(whole.cx(), whole.dtype, whole.dims())?;
        maps::copy_region(whole.read(), values.write(), role.region)?;
        arrays.push(Copied { role, dims: x.dims(), values });
    }
    Ok(Arrays(arrays))
}
