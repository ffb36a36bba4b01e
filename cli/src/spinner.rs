//! A sign of life during long work, on a terminal only.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);

/// Dropping it clears its line.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn new() -> Self {
        if !io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }
        Self(ProgressBar::new_spinner().with_style(style(String::new())))
    }

    /// Says what is being done from now on.
    pub fn show(&self, doing: String) {
        if !self.0.is_hidden() {
            self.0.set_style(style(doing));
            self.0.set_position(0);
            self.0.enable_steady_tick(FRAME);
        }
    }

    /// Takes the share of the present step that is done.
    pub fn progress(&self) -> impl Fn(f64) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |share| bar.set_position((100.0 * share) as u64)
    }

    /// Clears the line until the next [`show`](Self::show).
    pub fn pause(&self) {
        self.0.disable_steady_tick();
        self.0.set_style(style(String::new()));
        self.0.tick();
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn style(doing: String) -> ProgressStyle {
    let line = move |state: &ProgressState, to: &mut dyn std::fmt::Write| {
        let elapsed = state.elapsed();
        if elapsed >= DELAY && !doing.is_empty() {
            let frame =
                ['|', '/', '-', '\\'][(elapsed.as_millis() / FRAME.as_millis() % 4) as usize];
            let share = if state.pos() > 0 { format!(" {}%", state.pos()) } else { String::new() };
            let _ = write!(to, "{frame} {doing}{share} ({} s)", elapsed.as_secs());
        }
    };
    ProgressStyle::with_template("{line}").expect("the template is valid").with_key("line", line)
}
