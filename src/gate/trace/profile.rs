//! What a profile holds.

use std::panic::Location;

use crate::gate::Transfers;

/// What a device did during [`Device::profile`](crate::Device::profile). It prints as a table.
///
/// `docs/profiling.md` gives the measured error of each figure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The device's name, such as `cuda:0`.
    pub engine: String,
    /// The time on the clock, until the device had finished.
    pub seconds: f64,
    /// The most memory that was in use at once, beyond what was in use at the start.
    pub peak_bytes: usize,
    /// What the whole card used. `None` without NVML, or if the time is too short for its counter.
    pub joules: Option<f64>,
    /// One for each name, the slowest first.
    pub operations: Vec<OperationProfile>,
    /// Where data went to the host and came back, the largest first.
    pub round_trips: Vec<RoundTrip>,
    /// Why there are no joules.
    pub(super) no_joules: Option<String>,
}

/// The sums over all calls of one operation in a [`Profile`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OperationProfile {
    /// The public operation, such as `solve` or `eval`. Its inner steps count towards it.
    pub name: &'static str,
    /// How often it was called.
    pub calls: usize,
    /// How long the device worked on it.
    pub seconds: f64,
    /// The textbook count of real operations in the steps that it took.
    pub flops: f64,
    /// The least that those steps read and write, and what they transfer.
    pub bytes: usize,
    /// Its copies between the device and the host.
    pub transfers: Transfers,
    /// The most memory that one call took, with its result.
    pub peak_bytes: usize,
    /// What the card used while it worked on this. As for [`Profile::joules`], it may be `None`.
    pub joules: Option<f64>,
    /// The methods that were chosen, and then the libraries that ran them. The words may change.
    pub algorithms: Vec<&'static str>,
    /// Whether `seconds` includes compiling a GPU's kernel or starting its library.
    pub set_up: bool,
}

/// Downloads at one line that were followed by uploads at another, or at the same.
///
/// It is judged by order and size, since the host's work between the two cannot be seen.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RoundTrip {
    /// The call that brought the data to the host.
    pub download: &'static Location<'static>,
    /// The call that sent data back.
    pub upload: &'static Location<'static>,
    /// How often that happened.
    pub count: usize,
    /// The bytes of all of them, both ways.
    pub bytes: usize,
}
