//! Many small matrices of zeros and units, among which ties, cycles and defects are common.

use orthant::prelude::*;

use super::{general, pencils, schur, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(suite, sparse_matrices_of_units_converge);
}

fn units(random: &mut Random, n: usize) -> Mat {
    let reach = 0.55 + 0.15 * random.below(5) as f64;
    random.matrix(n, n).map(|_, _, x| C::new((reach * x.re).round(), (0.55 * x.im).round()))
}

fn sparse_matrices_of_units_converge<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (mut random, helped) = (random::<T>(1), with_fallback(device)?);
    for case in 0..if device.is_host() { 90 } else { 18 } {
        let n = 2 + case % 9;
        let (a, judge) = (units(&mut random, n), Judge::new::<T>(n, &case));
        let x = put::<T, _>(device, &a)?;
        general::check(&judge, &x, &a, 0)?;
        general::both_sides(&judge, &a, None, &put::<T, _>(&helped, &a)?.eig_with_left()?)?;
        schur::check::<T>(&judge, &helped, &a, 0)?;
        match pencils::check::<T>(&judge, &helped, &a, &units(&mut random, n)) {
            // Only a singular matrix can be part of a singular pencil. The determinant is whole.
            Err(Error::NoSolution { .. }) => {
                judge.holds("A is singular", widen(x.det()?).norm() < 0.5)
            }
            other => drop(other?),
        }
    }
    Ok(())
}
