//! What `eigh` and `svd` both report.

use orthant::prelude::*;

use crate::report::Report;
use crate::{measure, values};

/// Adds the values, and the rank and condition that their magnitudes give, for a matrix whose longer
/// side is `longest`. The cutoff is that of [`MatrixRef::rank`].
pub(super) fn with_spectrum<R: Real>(
    report: Report,
    spectrum: Vector<R>,
    longest: usize,
) -> Report {
    let sizes: Vec<_> = values::reals(&spectrum).into_iter().map(f64::abs).collect();
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    let rcond = sizes.iter().map(|&size| measure::ratio(size, largest)).fold(1.0, f64::min);
    let cutoff = (longest as f64 * R::EPSILON.to_f64()).min(1.0 / 128.0) * largest;
    report
        .measure("rcond", rcond, "the smallest magnitude over the largest")
        .rank(sizes.iter().filter(|&&size| size > cutoff).count(), sizes.len())
        .result(values::downloaded(spectrum))
}
