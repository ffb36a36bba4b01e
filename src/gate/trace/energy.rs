//! Energy, from a counter that rises in steps far longer than most calls.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use orthant_core::Error;

use super::now;
use crate::gate::Context;

/// Well below the counter's step, which is 20 to 100 ms.
pub(super) const POLL: Duration = Duration::from_millis(10);

/// A time of fewer steps than this gets no figure.
const LEAST_STEPS: usize = 3;

/// The power over a span, or in words why it is not known.
pub(super) type Measured = Result<Power, String>;

/// A thread that notes when the counter rises. It ends when this is dropped.
pub(super) struct Sampler {
    stop: Sender<()>,
    thread: JoinHandle<Measured>,
}

impl Sampler {
    pub(super) fn start(cx: &Context) -> Result<Self, String> {
        let read = |cx: &Context| {
            cx.engine().joules().map_err(|error| match error {
                Error::Unavailable { detail, .. } => detail.into_string(),
                other => other.to_string(),
            })
        };
        let (mut last, mut last_at) = (read(cx)?, now());
        let (cx, (stop, stopped)) = (cx.handle(), mpsc::channel());
        let sample = move || {
            let mut steps = Vec::new();
            while stopped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let (joules, at) = (read(&cx)?, now());
                if joules < last {
                    return Err("the counter was reset".into());
                }
                steps.extend((joules > last).then_some(((last_at + at) / 2.0, joules)));
                (last, last_at) = (joules, at);
            }
            Power::new(steps)
        };
        let thread = thread::Builder::new().name("orthant-energy".into()).spawn(sample);
        Ok(Self { stop, thread: thread.map_err(|error| error.to_string())? })
    }

    pub(super) fn finish(self) -> Measured {
        drop(self.stop);
        self.thread.join().unwrap_or_else(|_| Err("the counter could not be read".into()))
    }
}

/// When the counter rose, and to what. The rise before the first of these began before the span, so
/// it says nothing of it.
pub(super) struct Power(Vec<(f64, f64)>);

impl Power {
    fn new(steps: Vec<(f64, f64)>) -> Measured {
        if steps.len() > LEAST_STEPS {
            Ok(Self(steps))
        } else {
            Err("the span is too short for the counter".into())
        }
    }

    /// The joules in these times together, unless they are too short to say.
    pub(super) fn joules(&self, times: &[Range<f64>]) -> Option<f64> {
        let step = (self.0[self.0.len() - 1].0 - self.0[0].0) / (self.0.len() - 1) as f64;
        let seconds: f64 = times.iter().map(|time| time.end - time.start).sum();
        let joules = times.iter().map(|time| self.counter(time.end) - self.counter(time.start));
        (seconds >= LEAST_STEPS as f64 * step).then(|| joules.sum())
    }

    /// What a smooth counter would have read. The outermost steps' power holds beyond them.
    fn counter(&self, time: f64) -> f64 {
        let after = self.0.partition_point(|&(at, _)| at < time).clamp(1, self.0.len() - 1);
        let ((t0, j0), (t1, j1)) = (self.0[after - 1], self.0[after]);
        j0 + (j1 - j0) * (time - t0) / (t1 - t0)
    }
}

#[cfg(test)]
mod tests {
    use super::Power;

    #[test]
    fn each_time_gets_the_power_of_its_steps_and_a_short_one_gets_none() {
        // 100 W until the time 4, and 500 W from then on.
        let joules = [0.0, 100.0, 200.0, 300.0, 800.0, 1300.0];
        let power = Power::new((1..).map(f64::from).zip(joules).collect()).unwrap();
        let of =
            |times: &[(f64, f64)]| power.joules(&Vec::from_iter(times.iter().map(|t| t.0..t.1)));
        assert_eq!(of(&[(0.5, 7.0)]), Some(350.0 + 1500.0));
        assert_eq!(of(&[(1.0, 3.5), (5.0, 5.5)]), Some(250.0 + 250.0));
        assert_eq!(of(&[(1.0, 3.5)]), None);
        assert!(Power::new(vec![(1.0, 1.0), (2.0, 2.0)]).is_err());
    }
}
