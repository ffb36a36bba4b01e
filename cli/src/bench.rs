//! `orthant bench`: the speed of each engine that is present, in a set time.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use orthant::prelude::*;
use serde_json::{Value, json};

use crate::args::Common;
use crate::failure::{Failure, Outcome};
use crate::spinner::Spinner;

/// Measure GFLOP/s on each engine, or on the one of --device, and a GPU's transfer rates
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant bench --device mkl --seconds 10")]
pub struct Bench {
    /// About how long to take; less time gives smaller matrices
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u16).range(1..))]
    seconds: u16,
}

impl Bench {
    pub fn run(&self, common: &Common) -> Outcome<()> {
        common.refuse_flags_for_files("bench")?;
        let end = Instant::now() + Duration::from_secs(self.seconds.into());
        let devices = if common.device.is_some() { vec![common.open_device()?] } else { present() };
        let columns = measure_all(&devices, end);
        let text = if common.json { to_json(&columns).to_string() } else { to_text(&columns) };
        writeln!(io::stdout(), "{text}")?;
        if columns.iter().flat_map(|c| &c.cells).any(|cell| matches!(cell.outcome, Some(Err(_)))) {
            return Err(Failure::Refused("a routine failed; `orthant doctor` shows more".into()));
        }
        Ok(())
    }
}

const SMALLEST: usize = 64;
/// An SVD of this order takes about 1 GiB.
const LARGEST_ON_HOST: usize = 4096;
const LARGEST_ON_GPU: usize = 8192;
/// Twice the order is eight times the work, which may also fall out of a cache.
const GROWTH: u32 = 10;
const MOST_RUNS: usize = 5;

/// Makes the operands of an order, and gives the call to time.
type Setup = fn(&AnyDevice, usize) -> Result<Box<dyn FnMut() -> Result<()>>>;

/// Each routine with its operations over n³. For eigh and SVD, with vectors, the counts are the
/// textbook's, whatever the method.
const ROUTINES: [(&str, f64, Setup); 7] = [
    ("gemm f32", 2.0, gemm::<f32>),
    ("gemm f64", 2.0, gemm::<f64>),
    ("lu f64", 2.0 / 3.0, |device, n| repeated(noise(device, n)?, |a| a.lu().map(drop))),
    ("cholesky f64", 1.0 / 3.0, |device, n| {
        repeated(definite(device, n)?, |a| a.cholesky().map(drop))
    }),
    ("qr f64", 4.0 / 3.0, |device, n| repeated(noise(device, n)?, |a| a.qr().map(drop))),
    ("eigh f64", 9.0, |device, n| repeated(definite(device, n)?, |a| a.eigh().map(drop))),
    ("svd f64", 21.0, |device, n| repeated(noise(device, n)?, |a| a.svd().map(drop))),
];

/// Between a GPU and ordinary, pageable memory.
const TRANSFERS: [(&str, Setup); 2] = [
    ("upload", |device, n| {
        let (host, mut there) = (noise::<f64>(&Cpu::native().into(), n)?, device.zeros(n, n)?);
        Ok(Box::new(move || there.copy_from(&host)))
    }),
    ("download", |device, n| {
        let (mut host, there) = (Matrix::<f64>::zeros(n, n), noise(device, n)?);
        Ok(Box::new(move || host.copy_from(&there)))
    }),
];

fn noise<T: Scalar>(device: &AnyDevice, n: usize) -> Result<Matrix<T, AnyDevice>> {
    let mut a = device.zeros(n, n)?;
    a.fill_uniform(1)?;
    Ok(a)
}

fn definite(device: &AnyDevice, n: usize) -> Result<Matrix<f64, AnyDevice>> {
    let a = noise::<f64>(device, n)?;
    (&a + a.t() + &device.identity::<f64>(n)? * (2 * n) as f64).eval()
}

fn gemm<T: Scalar>(device: &AnyDevice, n: usize) -> Result<Box<dyn FnMut() -> Result<()>>> {
    let (a, b) = (noise::<T>(device, n)?, noise::<T>(device, n)?);
    let mut c = device.zeros::<T>(n, n)?;
    Ok(Box::new(move || c.gemm(T::from_f64(1.0), &a, &b, T::from_f64(0.0))))
}

fn repeated(
    a: Matrix<f64, AnyDevice>,
    call: fn(&Matrix<f64, AnyDevice>) -> Result<()>,
) -> Result<Box<dyn FnMut() -> Result<()>>> {
    Ok(Box::new(move || call(&a)))
}

/// The best time of a call at some order.
struct Timing {
    n: usize,
    best: Duration,
}

/// Doubles the order for as long as the next one should end before `deadline`.
fn climb(
    largest: usize,
    deadline: Instant,
    mut time: impl FnMut(usize) -> Result<Duration>,
) -> Result<Timing> {
    let mut last = Timing { n: SMALLEST, best: time(SMALLEST)? };
    // Two runs, since the first may still be loading kernels for this order.
    while last.n < largest && Instant::now() + last.best * 2 * GROWTH < deadline {
        match time(2 * last.n) {
            Ok(best) => last = Timing { n: 2 * last.n, best },
            Err(Error::OutOfMemory { .. }) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(last)
}

/// Takes one of `shares` equal parts of the time until `end`.
fn measure(device: &AnyDevice, setup: Setup, end: Instant, shares: u32) -> Result<Timing> {
    // The first call loads libraries and compiles kernels, which must not use up the share.
    setup(device, SMALLEST)?()?;
    if !device.is_host() {
        // A larger matrix may take another method, with kernels of its own.
        setup(device, 4 * SMALLEST)?()?;
    }
    let now = Instant::now();
    let deadline = now + end.saturating_duration_since(now) / shares;
    let largest = if device.is_host() { LARGEST_ON_HOST } else { LARGEST_ON_GPU };
    climb(largest, deadline, |n| {
        let (mut call, mut best) = (setup(device, n)?, Duration::MAX);
        device.synchronize()?;
        for _ in 0..MOST_RUNS {
            let start = Instant::now();
            call()?;
            device.synchronize()?;
            best = best.min(start.elapsed());
            if Instant::now() + best > deadline {
                break;
            }
        }
        Ok(best)
    })
}

/// One figure of the table.
struct Cell {
    row: &'static str,
    unit: &'static str,
    /// The rate and its timing; `None` if time ran out first.
    outcome: Option<Result<(f64, Timing)>>,
}

struct Column {
    info: orthant::EngineInfo,
    cells: Vec<Cell>,
}

fn present() -> Vec<AnyDevice> {
    let gpus = (0..Gpu::count().unwrap_or(0)).map(|ordinal| format!("cuda:{ordinal}"));
    let names = ["native".to_owned(), "mkl".to_owned()].into_iter().chain(gpus);
    names.filter_map(|name| name.parse().ok()).collect()
}

fn measure_all(devices: &[AnyDevice], end: Instant) -> Vec<Column> {
    let cases = |device: &AnyDevice| {
        let routines = ROUTINES.map(|(row, count, setup)| (row, "GFLOP/s", count, 3, setup));
        let transfers = TRANSFERS.map(|(row, setup)| (row, "GB/s", 8.0, 2, setup));
        [&routines[..], if device.is_host() { &[] } else { &transfers }].concat()
    };
    let mut left = devices.iter().map(|device| cases(device).len() as u32).sum::<u32>();
    let spinner = Spinner::new();
    let column = |device: &AnyDevice| {
        let cells = cases(device).into_iter().map(|(row, unit, count, power, setup)| {
            spinner.show(format!("{row} on {}", device.info().name));
            let outcome = (Instant::now() < end).then(|| {
                let timing = measure(device, setup, end, left)?;
                let work = count * (timing.n as f64).powi(power);
                Ok((work / timing.best.as_secs_f64() / 1e9, timing))
            });
            left -= 1;
            Cell { row, unit, outcome }
        });
        Column { cells: cells.collect(), info: device.info() }
    };
    devices.iter().map(column).collect()
}

fn to_text(columns: &[Column]) -> String {
    let mut lines = vec![format!("{:22}", "")];
    let mut notes = Vec::new();
    // Only GPUs have the last rows, and they come last.
    for (before, Column { info, cells }) in columns.iter().enumerate() {
        lines[0] += &format!("{:>20}", info.name);
        notes.push(format!("{}: {}", info.name, info.version));
        for (i, Cell { row, unit, outcome }) in cells.iter().enumerate() {
            if lines.len() == i + 1 {
                lines.push(format!("{row:14}{unit:8}{}", " ".repeat(20 * before)));
            }
            let figure = match outcome {
                Some(Ok((rate, Timing { n, .. }))) => format!("{rate:.2} {:>6}", format!("({n})")),
                Some(Err(error)) => {
                    notes.push(format!("  {row} failed: {error}"));
                    "failed".into()
                }
                None => "out of time".into(),
            };
            lines[i + 1] += &format!("{figure:>20}");
        }
    }
    format!("{}\n\nIn brackets, the order of the matrix.\n{}", lines.join("\n"), notes.join("\n"))
}

fn to_json(columns: &[Column]) -> Value {
    let result = |Cell { row, unit, outcome }: &Cell| match outcome {
        Some(Ok((rate, Timing { n, best }))) => {
            json!({ "name": row, "rate": rate, "unit": unit, "n": n, "seconds": best.as_secs_f64() })
        }
        Some(Err(error)) => json!({ "name": row, "error": error.to_string() }),
        None => json!({ "name": row, "error": "out of time" }),
    };
    let engines = columns.iter().map(|Column { info, cells }| {
        let results = Value::from_iter(cells.iter().map(result));
        json!({ "name": info.name, "version": info.version, "results": results })
    });
    json!({ "engines": Value::from_iter(engines) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_stops_where_the_next_would_not_fit_in_the_time() {
        let deadline = Instant::now() + Duration::from_secs(10_000);
        let cubic = |n: usize| Ok(Duration::from_secs((n / SMALLEST).pow(3) as u64));
        assert_eq!(climb(4096, deadline, cubic).unwrap().n, 512);
        assert_eq!(climb(128, deadline, cubic).unwrap().n, 128);
        assert_eq!(climb(4096, Instant::now(), cubic).unwrap().n, SMALLEST);
    }
}
