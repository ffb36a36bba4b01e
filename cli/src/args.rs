//! The commands and flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use orthant::AnyDevice;
use orthant::io::ReadOptions;

use crate::commands;
use crate::failure::{Failure, Outcome};

const EXAMPLES: &str = "\
Files are Matrix Market, .npy, .npz, CSV or text, also gzipped. `-` is standard input, and
FILE.npz:NAME is one array of an archive.

Examples:
  orthant solve samples/bridge.mtx samples/bridge_currents.csv
  orthant lstsq samples/heater.csv --target temperature --intercept
  orthant svd a.npy --vectors usv.npz --device cuda
  orthant convert a.mtx.gz a.npy

Exit status: 0, 1 for refused input or a missing engine, 2 for a wrong call.";

/// Solve, fit and factor matrices from files, on Intel MKL, NVIDIA GPUs or pure Rust.
#[derive(Parser)]
#[command(name = "orthant", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    Solve(commands::Solve),
    Lstsq(commands::Lstsq),
    Eigh(commands::Eigh),
    Eig(commands::Eig),
    Svd(commands::Svd),
    Inv(commands::Inv),
    Det(commands::Det),
    Pinv(commands::Pinv),
    Expm(commands::Expm),
    Matmul(commands::Matmul),
    Convert(commands::Convert),
    Info(commands::Info),
    Doctor(crate::doctor::Doctor),
    Bench(crate::bench::Bench),
    Replay(crate::replay::Replay),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(orthant completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// A scalar type.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Dtype {
    #[value(alias = "float32")]
    F32,
    #[value(alias = "float64")]
    F64,
    /// Two f32
    #[value(alias = "complex64")]
    C32,
    /// Two f64
    #[value(alias = "complex128")]
    C64,
}

impl Dtype {
    pub fn new(complex: bool, single: bool) -> Self {
        [[Self::F64, Self::F32], [Self::C64, Self::C32]][usize::from(complex)][usize::from(single)]
    }

    pub fn name(self) -> &'static str {
        ["f32", "f64", "c32", "c64"][self as usize]
    }
}

/// The flags that every command shares.
#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// cpu, native, mkl, cuda, cuda:N or best [default: cpu]
    #[arg(long, short, global = true)]
    pub device: Option<String>,
    /// The type to compute in [default: that of the files]
    #[arg(long, global = true, ignore_case = true)]
    pub dtype: Option<Dtype>,
    /// Write the result here, in the format of the extension
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Print the report and the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Add a table of each operation's time, rates, transfers, memory and energy to the report
    #[arg(long, global = true)]
    pub profile: bool,
    #[command(flatten)]
    pub reading: Reading,
}

impl Common {
    pub fn open_device(&self) -> Outcome<AnyDevice> {
        Ok(self.device.as_deref().unwrap_or("cpu").parse()?)
    }

    /// For the commands that work on no matrix file, where these would have no effect.
    pub fn refuse_flags_for_files(&self, command: &str) -> Outcome<()> {
        refuse(command, "--output", self.output.is_some())?;
        refuse(command, "--dtype", self.dtype.is_some())?;
        refuse(command, "--profile", self.profile)?;
        refuse(command, "flag for reading files", self.reading != Reading::default())
    }
}

/// Whoever gives a flag expects an effect, so one that has none is a wrong call.
pub fn refuse(command: &str, flag: &str, is_given: bool) -> Outcome<()> {
    if is_given { Err(Failure::Usage(format!("{command} takes no {flag}"))) } else { Ok(()) }
}

/// Each flag is the option of the same name in [`ReadOptions`].
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Reading files")]
pub struct Reading {
    /// The character between a table's cells, or `tab` or `space` [default: found]
    #[arg(long, global = true, value_name = "CHAR", value_parser = character)]
    delimiter: Option<char>,
    /// A table's decimal mark, . or , [default: found]
    #[arg(long, global = true, value_name = "CHAR", value_parser = character)]
    decimal: Option<char>,
    /// A table's first row holds names
    #[arg(long, global = true)]
    header: bool,
    /// A table's first row holds numbers
    #[arg(long, global = true, conflicts_with = "header")]
    no_header: bool,
    /// Pass over this many lines above a table
    #[arg(long, global = true, value_name = "N")]
    skip_rows: Option<usize>,
    /// Leave out this many lines at a table's end
    #[arg(long, global = true, value_name = "N")]
    skip_footer: Option<usize>,
    /// Leave out a table's column, by name or by index from 0; may be repeated
    #[arg(long, global = true, value_name = "COLUMN", allow_negative_numbers = true)]
    ignore_column: Vec<String>,
    /// The array to read from an .npz
    #[arg(long, global = true, value_name = "NAME")]
    pub array: Option<String>,
    /// The most that an array or a file's text may take, such as 4G [default: the memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_bytes: Option<u64>,
    /// The longest line of text [default: 64M]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_line: Option<u64>,
    /// How many times its size a .gz may grow to, once past 64M [default: 200]
    #[arg(long, global = true, value_name = "RATIO")]
    max_expansion: Option<u64>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        fn set<V>(
            options: ReadOptions,
            value: Option<V>,
            setter: fn(ReadOptions, V) -> ReadOptions,
        ) -> ReadOptions {
            value.into_iter().fold(options, setter)
        }
        let header = (self.header || self.no_header).then_some(self.header);
        let options =
            self.ignore_column.iter().fold(ReadOptions::new(), ReadOptions::ignore_column);
        let options = set(options, self.delimiter, ReadOptions::delimiter);
        let options = set(options, self.decimal, ReadOptions::decimal);
        let options = set(options, header, ReadOptions::header);
        let options = set(options, self.skip_rows, ReadOptions::skip_rows);
        let options = set(options, self.skip_footer, ReadOptions::skip_footer);
        let options = set(options, self.max_bytes, ReadOptions::max_bytes);
        let options = set(options, self.max_line, ReadOptions::max_line);
        set(options, self.max_expansion, ReadOptions::max_expansion)
    }
}

fn character(text: &str) -> Result<char, String> {
    Ok(match text {
        "tab" | "\\t" => '\t',
        "space" => ' ',
        "comma" => ',',
        "point" => '.',
        "semicolon" => ';',
        _ => text.parse().map_err(|_| "it must be one character")?,
    })
}

fn size(text: &str) -> Result<u64, String> {
    let upper = text.to_ascii_uppercase();
    let text = upper.trim_end_matches(['I', 'B']);
    let power = ['K', 'M', 'G', 'T'].iter().position(|&unit| text.ends_with(unit));
    let (count, shift) = power.map_or((text, 0), |n| (&text[..text.len() - 1], 10 * (n + 1)));
    let bytes = count.trim().parse::<u64>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.ok_or_else(|| "it must be a whole number of bytes, or of K, M, G or T".into())
}
