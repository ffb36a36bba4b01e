//! Times several ways of doing the same work, and prints them as rows of a table.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use crate::shared::Work;

/// How long OpenMP's threads spin after a call. That bridges the calls of one turn, as the default
/// of 200 ms does, and lets a short pause keep them out of the next side's turn.
pub const SPIN: Duration = Duration::from_millis(8);

/// Quick work is timed in runs of about this length,
const RUN: Duration = Duration::from_millis(1);
/// which are repeated for this long in each turn.
const TURN: Duration = Duration::from_millis(12);

/// What to run, and for how long.
pub struct Plan {
    /// Whether the sizes are those of the tables.
    pub full: bool,
    filters: Vec<String>,
    cap: Duration,
}

impl Plan {
    pub fn from_arguments() -> Option<Self> {
        let mut plan = Self { full: false, filters: Vec::new(), cap: Duration::from_millis(600) };
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--bench" => plan.full = true,
                "--cap" => {
                    plan.cap = Duration::try_from_secs_f64(arguments.next()?.parse().ok()?).ok()?;
                }
                // Each table has both engines.
                "mkl" | "native" => {}
                // Cargo hands each bench the options of the others.
                option if option.starts_with('-') => {}
                _ => plan.filters.push(argument),
            }
        }
        Some(plan)
    }

    pub fn picks(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// The best time of each side, in seconds. The sides take turns, so that a change of the
    /// machine's speed meets them all: three times each, unless that takes ten times the cap.
    /// Each round has an order of its own, since a side meets the caches that the last one left.
    pub fn time<const N: usize>(&self, mut sides: [Work; N]) -> [f64; N] {
        if !self.full {
            return sides.map(|mut work| run(&mut work, 1));
        }
        let (start, mut best) = (Instant::now(), [f64::INFINITY; N]);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        for round in 1_u32.. {
            let mut order: Vec<_> = best.iter_mut().zip(&mut sides).enumerate().collect();
            order.sort_by_key(|&(side, _)| hasher.hash_one((round, side)));
            for (_, (best, work)) in order {
                std::thread::sleep(SPIN + SPIN / 4);
                let turn = Instant::now();
                while turn.elapsed() < TURN {
                    *best = best.min(run(work, (RUN.as_secs_f64() / *best) as u32 + 1));
                }
            }
            let limit = if round < 3 { self.cap.saturating_mul(10) } else { self.cap };
            if start.elapsed() / round * (round + 1) > limit {
                break;
            }
        }
        best
    }
}

fn run(work: &mut Work, times: u32) -> f64 {
    let start = Instant::now();
    (0..times).for_each(|_| work());
    start.elapsed().as_secs_f64() / f64::from(times)
}

/// A table that prints its head before its first row.
pub struct Table(Option<&'static [&'static str]>);

impl Table {
    pub fn new(head: &'static [&'static str]) -> Self {
        Self(Some(head))
    }

    pub fn row(&mut self, cells: &[String]) {
        if let Some(head) = self.0.take() {
            println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
        }
        println!("| {} |", cells.join(" | "));
    }
}

pub fn verdict(ratio: f64, target: f64) -> String {
    format!("{target}: {}", if ratio >= target { "met" } else { "**missed**" })
}
