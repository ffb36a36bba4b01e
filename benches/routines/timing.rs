//! The best times of two sides that take turns.

use std::ffi::c_long;
use std::sync::LazyLock;
use std::time::Instant;

use orthant::Result;

/// Quick work is repeated for about this many seconds in each turn.
const TURN: f64 = 0.004;
/// More turns than this no longer improve a best time.
const MOST_ROUNDS: usize = 25;

unsafe extern "C" {
    /// The processor time of the process, which POSIX counts in microseconds.
    safe fn clock() -> c_long;
}

/// Does the work once.
pub type Work<'a> = &'a mut dyn FnMut() -> Result<()>;

#[derive(Clone, Copy)]
pub struct Timer {
    /// How long both sides of a case may take together.
    pub seconds: f64,
    /// Whether to count processor time.
    pub cpu: bool,
}

impl Timer {
    fn now(self) -> f64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        if self.cpu && cfg!(unix) { clock() as f64 * 1e-6 } else { START.elapsed().as_secs_f64() }
    }

    /// The mean of so many runs, in seconds.
    pub fn time(self, work: Work<'_>, runs: usize) -> Result<f64> {
        let start = self.now();
        (0..runs).try_for_each(|_| work())?;
        Ok((self.now() - start) / runs as f64)
    }

    /// Improves on the times of a first run, for as long as there is time.
    pub fn alternate(self, mut sides: [Work<'_>; 2], first: [f64; 2]) -> Result<[f64; 2]> {
        let (mut best, end) = (first, self.now() + self.seconds - first[0] - first[1]);
        for round in 0..MOST_ROUNDS {
            if self.now() + best[0] + best[1] > end {
                break;
            }
            for (best, work) in best.iter_mut().zip(&mut sides) {
                let time = self.time(*work, (TURN / best.max(1e-7)).ceil() as usize)?;
                // A single quick run is below what the clock resolves.
                *best = if round == 0 && *best < TURN { time } else { best.min(time) };
            }
        }
        Ok(best)
    }
}
