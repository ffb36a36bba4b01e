//! The Chrome trace.
//!
//! Each event goes out in one write, over the closing brackets and with new ones after it. So the
//! file is whole at every moment, however the process ends.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write as _};
use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, process, thread};

use orthant_core::{Error, Result, Used, fail};

use super::entry::Entry;
use super::operation::Operation;
use super::{lock, now};
use crate::gate::site::Site;

/// Where launchers put the rank. Slurm's comes last, since `mpirun` inside a job inherits it.
const RANKS: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];

const CLOSING: &str = "\n]}\n";

/// The tracks of devices are numbered from here, so that they sort below those of threads.
const FIRST_QUEUE: u64 = 1 << 24;

/// A row of the timeline.
#[derive(Clone, Copy)]
pub(super) enum Track<'a> {
    /// The calling thread.
    Thread,
    /// A device's queue, with its number and name.
    Queue(u64, &'a str),
}

pub(super) struct Chrome {
    path: PathBuf,
    /// The process that opened it. A forked child must not write over that one's events.
    owner: u32,
    /// What the viewer shows as the process: the rank, if there is one.
    pid: u32,
    writer: Mutex<Option<Writer>>,
    failure: OnceLock<Error>,
}

struct Writer {
    file: File,
    /// Where the closing brackets start.
    end: u64,
    /// The tracks that have been given their names.
    named: BTreeSet<u64>,
}

impl Chrome {
    /// The file that `ORTHANT_TRACE` names.
    pub(super) fn of_environment() -> Option<Arc<Self>> {
        static FILE: LazyLock<Option<Arc<Chrome>>> = LazyLock::new(|| {
            let path = env::var_os("ORTHANT_TRACE").filter(|path| !path.is_empty());
            path.map(|path| Chrome::at(path.as_ref()))
        });
        FILE.clone()
    }

    /// The trace at `path`, which all devices of the process that name it share.
    pub(super) fn at(path: &Path) -> Arc<Self> {
        static OPEN: Mutex<Vec<Arc<Chrome>>> = Mutex::new(Vec::new());
        let rank = RANKS.iter().find_map(|name| env::var(name).ok()?.trim().parse::<u32>().ok());
        let path = path::absolute(path).unwrap_or_else(|_| path.into());
        let path = match rank {
            Some(rank) if !path.is_dir() => tagged(&path, &format!("rank{rank}")),
            _ => path,
        };
        let mut open = lock(&OPEN);
        if let Some(known) = open.iter().find(|file| file.path == path && file.check().is_ok()) {
            return known.clone();
        }
        let (owner, (writer, failure)) = (process::id(), Default::default());
        let chrome = Arc::new(Self { path, owner, pid: rank.unwrap_or(owner), writer, failure });
        match chrome.start(rank) {
            Ok(()) => open.push(chrome.clone()),
            Err(error) => chrome.fail(&error),
        }
        chrome
    }

    fn start(&self, rank: Option<u32>) -> io::Result<()> {
        // Another process that writes this trace holds the lock until it ends.
        let mut file = match claim(&self.path)? {
            Some(file) => file,
            None => claim(&tagged(&self.path, &format!("pid{}", self.owner)))?
                .ok_or(io::ErrorKind::ResourceBusy)?,
        };
        let unix = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let (start, pid) = (1e6 * (unix - now()), self.pid);
        let name = rank.map_or("orthant".into(), |rank| format!("orthant, rank {rank}"));
        let rank = rank.map_or("null".into(), |rank| rank.to_string());
        let head = format!(
            "{{\"otherData\":{{\"rank\":{rank},\"start_unix_us\":{start:.0}}},\"traceEvents\":[\n\
             {{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{pid},\"args\":{{\"name\":\"{name}\"}}}}"
        );
        file.write_all(format!("{head}{CLOSING}").as_bytes())?;
        *lock(&self.writer) = Some(Writer { file, end: head.len() as u64, named: BTreeSet::new() });
        Ok(())
    }

    fn fail(&self, error: &io::Error) {
        let error = io::Error::new(error.kind(), format!("the trace cannot be written: {error}"));
        self.failure.get_or_init(|| fail::io(&self.path, &error));
    }

    /// Fails if the file could not be made, or has lost an event.
    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub(super) fn operation(&self, operation: &Operation, end: f64) {
        let Operation { site, algorithms, error, start, .. } = operation;
        let mut args = Args::at(Some(*site));
        args.text("algorithm", (!algorithms.is_empty()).then(|| algorithms.join(", ")));
        args.text("error", error.as_deref());
        self.event(Track::Thread, site.operation, "operation", *start..end, &args);
    }

    /// The host's part of work that a device does later.
    pub(super) fn queued(&self, entry: &Entry, engine: &str, time: Range<f64>) {
        self.event(Track::Thread, entry.name, "queued", time, &Args::of(entry, engine));
    }

    pub(super) fn work(&self, track: Track<'_>, entry: &Entry, engine: &str, time: Range<f64>) {
        let mut args = Args::of(entry, engine);
        args.plain("device_us", format_args!("{:.3}", 1e6 * (time.end - time.start)));
        let category = if entry.is_transfer() { "transfer" } else { "call" };
        self.event(track, entry.name, category, time, &args);
    }

    fn event(&self, track: Track<'_>, name: &str, category: &str, time: Range<f64>, args: &Args) {
        static THREADS: AtomicU64 = AtomicU64::new(1);
        thread_local!(static THREAD: u64 = THREADS.fetch_add(1, Relaxed));
        if process::id() != self.owner {
            return;
        }
        let tid = match track {
            Track::Thread => THREAD.with(|&number| number),
            Track::Queue(number, _) => FIRST_QUEUE + number,
        };
        // Both ends are rounded alike, so that what nests in time nests in the file.
        let [start, end] = [time.start, time.end].map(|seconds| (1e9 * seconds).round() / 1e3);
        let place = format!("\"pid\":{},\"tid\":{tid}", self.pid);
        let mut text = format!(
            ",\n{{\"ph\":\"X\",\"name\":{},\"cat\":\"{category}\",{place},\"ts\":{start:.3},\
             \"dur\":{:.3},\"args\":{{{}}}}}",
            Quoted(name),
            end - start,
            args.0
        );
        let mut slot = lock(&self.writer);
        let Some(writer) = &mut *slot else { return };
        if writer.named.insert(tid) {
            let name = match track {
                Track::Thread => thread::current().name().unwrap_or("thread").to_owned(),
                Track::Queue(_, name) => name.to_owned(),
            };
            let args = format!("\"args\":{{\"name\":{}}}", Quoted(&name));
            let _ = write!(text, ",\n{{\"ph\":\"M\",\"name\":\"thread_name\",{place},{args}}}");
        }
        if let Err(error) = writer.append(text) {
            self.fail(&error);
            // On a full disk, the old brackets still fit where they were.
            let _ = writer.append(String::new());
            let _ = writer.file.set_len(writer.end + CLOSING.len() as u64);
            *slot = None;
        }
    }
}

impl Writer {
    fn append(&mut self, text: String) -> io::Result<()> {
        let len = text.len() as u64;
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.write_all((text + CLOSING).as_bytes())?;
        self.end += len;
        Ok(())
    }
}

/// The file, emptied, or `None` if another process is writing it.
fn claim(path: &Path) -> io::Result<Option<File>> {
    // Opening a pipe would wait for a reader, and its end could not be written again.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        // Some network file systems have no locks.
        _ => file.set_len(0).map(|()| Some(file)),
    }
}

/// `run.json` with the tag `rank3` is `run.rank3.json`.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    let mut extension = std::ffi::OsString::from(tag);
    extension.extend(path.extension().into_iter().flat_map(|old| [".".as_ref(), old]));
    path.with_extension(extension)
}

/// The members of an event's `args`.
struct Args(String);

impl Args {
    fn at(site: Option<Site>) -> Self {
        let mut args = Self(String::new());
        args.text("operation", site.map(|site| site.operation));
        args.text("at", site.map(|s| format!("{}:{}", s.location.file(), s.location.line())));
        args
    }

    fn of(entry: &Entry, engine: &str) -> Self {
        let mut args = Self::at(entry.site);
        args.plain("id", entry.id);
        args.text("engine", Some(engine));
        args.text("shapes", Some(&entry.shapes));
        args.text("algorithm", Some(entry.algorithm()));
        args.plain("flops", format_args!("{:.0}", entry.flops));
        args.plain("bytes", entry.bytes);
        if entry.usage.includes(Used::SetUp) {
            args.plain("set_up", true);
        }
        args.text("error", entry.error.as_deref());
        args
    }

    fn plain(&mut self, key: &str, value: impl Display) {
        let gap = if self.0.is_empty() { "" } else { "," };
        let _ = write!(self.0, "{gap}\"{key}\":{value}");
    }

    fn text(&mut self, key: &str, value: Option<impl AsRef<str>>) {
        value.inspect(|text| self.plain(key, Quoted(text.as_ref())));
    }
}

/// A JSON string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            ..' ' => write!(f, "\\u{:04x}", c as u32),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}
