//! Each routine on `Cpu::mkl()` beside the BLAS routine or LAPACK driver that does the same work, in
//! `f64` and with all checks on. The two must give the same answer.
//!
//! ```sh
//! cargo bench --bench routines -- [FILTER]... [--order N] [--seconds S] [--cpu-time]
//! ```
//!
//! A case runs if its name holds one of the filters; `short/` picks those that take microseconds.
//! The sides alternate for about `S` seconds, and at least once. `--cpu-time` runs both on one thread
//! and counts processor time, which other programs disturb little. The word `native` times the embedded
//! engine in place of `mkl`. With no argument at all, as under `cargo test`, each case runs once at a tiny order.

mod bands;
mod blas;
mod case;
mod factors;
mod peer;
#[path = "../shared/mod.rs"]
mod shared;
mod spectra;
mod timing;

use std::error::Error;

use orthant::Cpu;

use case::{Case, Table};
use shared::{function, show};
use timing::Timer;

/// The order of a long band, as a multiple of that of a dense matrix.
const LONG: usize = 512;

struct Options {
    filters: Vec<String>,
    order: usize,
    timer: Timer,
    native: bool,
}

fn options() -> Result<Options, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (order, seconds) = if arguments.len() == 0 { (72, 0.0) } else { (2048, 3.0) };
    let timer = Timer { seconds, cpu: false };
    let mut options = Options { filters: Vec::new(), order, timer, native: false };
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a number"));
        match argument.as_str() {
            "--bench" => {}
            "--cpu-time" => options.timer.cpu = true,
            "mkl" | "native" => options.native = argument == "native",
            "--order" => options.order = value()?.parse()?,
            "--seconds" => options.timer.seconds = value()?.parse()?,
            other if other.starts_with('-') => Err(format!("{other} is no option of this bench"))?,
            _ => options.filters.push(argument),
        }
    }
    if options.order < 8 {
        Err("the order must be at least 8")?;
    }
    Ok(options)
}

fn main() -> Result<(), Box<dyn Error>> {
    let Options { filters, order: n, timer, native } = options()?;
    if let Err(reason) = Cpu::mkl() {
        eprintln!("no cases: {reason}");
        return Ok(());
    }
    let builder = if native { Cpu::builder().native() } else { Cpu::builder().mkl() };
    let cpu = if timer.cpu { builder.threads(1) } else { builder }.build()?;
    if timer.cpu {
        // SAFETY: the type is that of MKL's header.
        unsafe { function::<unsafe extern "C" fn(i32)>("MKL_Set_Num_Threads")(1) };
    }

    // Each has a name, a length or order, and the diagonals on each side of a band.
    let groups: [(&str, usize, usize, Table); 12] = [
        ("short/vector", n, 0, blas::VECTORS),
        ("short/tridiagonal", n, 1, bands::TRIDIAGONAL),
        ("short/band4", n, 4, bands::BANDED),
        ("short/band64", n, 64.min(n - 1), bands::BANDED),
        ("long/vector", n * n, 0, blas::VECTORS),
        ("long/tridiagonal", LONG * n, 1, bands::TRIDIAGONAL),
        ("long/band4", LONG * n, 4, bands::BANDED),
        ("level2", n, 0, blas::LEVEL_2),
        ("level3", n, 0, blas::LEVEL_3),
        ("factor", n, 0, factors::FACTORS),
        ("driver", n, 0, factors::DRIVERS),
        ("spectrum", n, 0, spectra::SPECTRA),
    ];
    println!("| Case | Orthant | Peer | Its time | Speed ratio |\n|---|---|---|---|---|");
    for (group, order, width, table) in groups {
        for (routine, run) in table {
            let name = format!("{group}/{routine}");
            if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
                let mut case = Case::new(cpu.clone(), width, timer);
                let [ours, theirs] = run(&mut case, order).map_err(|e| format!("{name}: {e}"))?;
                let (ratio, ours, theirs) = (theirs / ours, show(ours), show(theirs));
                println!("| {name} | {ours} | {} | {theirs} | {ratio:.2} |", case.peer.name());
            }
        }
    }
    Ok(())
}
