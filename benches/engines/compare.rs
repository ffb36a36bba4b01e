//! Times two ways of doing the same work, and keeps their ratio.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

use crate::shared::{Work, show};

/// Turns in which the two sides alternate, so that a change of the machine's speed meets both.
const ROUNDS: usize = 7;
/// Quick work is repeated for about this long in each turn.
const TURN: Duration = Duration::from_millis(20);

pub struct Bench {
    criterion: Criterion,
    rows: Vec<String>,
}

fn time(work: &mut Work, times: u64) -> Duration {
    let start = Instant::now();
    (0..times).for_each(|_| work());
    start.elapsed()
}

/// The fastest time of each side, in seconds.
fn alternate(sides: &mut [Work; 2]) -> [f64; 2] {
    let repeats =
        |work: &mut Work| (0..40).map(|k| 1 << k).find(|&n| time(work, n) >= TURN).unwrap_or(1);
    let times = repeats(&mut sides[0]);
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        for (best, work) in best.iter_mut().zip(&mut *sides) {
            *best = best.min(time(work, times).as_secs_f64() / times as f64);
        }
    }
    best
}

impl Bench {
    pub fn new() -> Self {
        let criterion = Criterion::default()
            .sample_size(10)
            .warm_up_time(Duration::from_millis(50))
            .measurement_time(Duration::from_millis(200))
            .nresamples(2000)
            .configure_from_args();
        Self { criterion, rows: Vec::new() }
    }

    /// Compares Orthant's work with that of `peer`. `set_up` runs only if the filter picks the case,
    /// and gives the two in that order.
    pub fn case(&mut self, name: &str, peer: &str, set_up: impl FnOnce() -> [Work; 2]) {
        let (mut sides, mut picked) = (LazyCell::new(set_up), false);
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for (side, label) in ["orthant", "direct"].into_iter().enumerate() {
            group.bench_function(label, |bencher| {
                picked = true;
                let work = &mut sides[side];
                bencher.iter_custom(|times| time(work, times));
            });
        }
        group.finish();
        if picked {
            let [ours, theirs] = alternate(&mut sides);
            let (ratio, ours, theirs) = (theirs / ours, show(ours), show(theirs));
            self.rows.push(format!("| {name} | {ours} | {peer} | {theirs} | {ratio:.2} |"));
        }
    }

    pub fn finish(self) {
        self.criterion.final_summary();
        println!("\n| Case | Orthant | Peer | Its time | Speed ratio |\n|---|---|---|---|---|");
        self.rows.iter().for_each(|row| println!("{row}"));
    }
}
