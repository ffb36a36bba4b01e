//! Other crates' arrays and traits, each behind the feature of its name.

#[cfg(feature = "approx")]
mod approx;
#[cfg(feature = "cudarc")]
pub(crate) mod cudarc;
#[cfg(feature = "faer")]
mod faer;
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
mod layout;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "serde")]
mod serde;

/// Which of item, row and column an array with `rank` indices has.
#[allow(dead_code, reason = "not every feature needs it")]
fn axes(rank: usize) -> std::ops::Range<usize> {
    [1..2, 1..3, 0..3][rank - 1].clone()
}
