//! Random fills from a counter-based generator.

use orthant_core::call::{Distribution, Random};
use orthant_core::{Result, Scalar};

use crate::gate::{Dest, operation};
use crate::kind::Kind;
use crate::{Device, Ref};

fn fill(to: Dest<'_>, distribution: Distribution, seed: u64) -> Result<()> {
    if to.is_empty() { Ok(()) } else { to.cx.run(Random { seed, distribution, to: *to }) }
}

/// An entry depends only on the seed and on its place in column-major order, by Philox 4×32-10. So
/// one seed gives the same numbers on every engine and at every thread count, normal ones to
/// rounding.
impl<T: Scalar, D: Device, K: Kind> Ref<T, D, K> {
    /// Fills each real and imaginary part with a uniform number from [0, 1).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut x = Vector::<f64>::zeros(10_000);
    /// x.fill_uniform(1)?;
    /// assert!((x.mean()? - 0.5).abs() < 0.01);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    #[doc(alias = "rand")]
    pub fn fill_uniform(&mut self, seed: u64) -> Result<()> {
        operation("fill_uniform", |_| fill(self.dest(), Distribution::Uniform, seed))
    }

    /// Fills the entries with normal numbers of mean 0 and variance 1.
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    #[doc(alias = "randn")]
    pub fn fill_normal(&mut self, seed: u64) -> Result<()> {
        operation("fill_normal", |_| fill(self.dest(), Distribution::Normal, seed))
    }
}
