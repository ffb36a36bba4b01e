//! The Schur decomposition.

use orthant::prelude::*;

use super::{ORDERS, awkward, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::samples::{extremes, shifted, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(suite, the_form_rebuilds_the_matrix, awkward_and_extreme_matrices_converge);
}

fn is_standard(judge: &Judge, t: &Mat, values: &Mat, complex: bool) {
    let n = t.rows;
    let reach = usize::from(!complex);
    judge.holds("T is triangular", t.map(|i, j, x| x * f64::from(i > j + reach)).norm() == 0.0);
    let mut k = 0;
    while k < n {
        let pair = k + 1 < n && t[(k + 1, k)] != C::ZERO;
        let mut value = t[(k, k)];
        if pair {
            let (above, below) = (t[(k, k + 1)].re, t[(k + 1, k)].re);
            judge.holds(
                "a block is standard",
                value == t[(k + 1, k + 1)] && (above < 0.0) != (below < 0.0),
            );
            judge.holds("blocks lie apart", k + 2 == n || t[(k + 2, k + 1)] == C::ZERO);
            value.im = above.abs().sqrt() * below.abs().sqrt();
            judge.holds("a pair is conjugate", values.entries[k + 1] == values.entries[k].conj());
        }
        judge.small("a value", (values.entries[k] - value).norm(), t.norm_max());
        k += 1 + usize::from(pair);
    }
}

pub fn check<T: Scalar>(judge: &Judge, device: &AnyDevice, a: &Mat, shift: i32) -> Result<()> {
    let schur = put::<T, _>(&with_fallback(device)?, &shifted(a, shift))?.schur()?;
    let (t, z) = (shifted(&get(schur.t())?, -shift), get(schur.z())?);
    judge.orthonormal("Z", &z);
    judge.near("Z·T·Zᴴ", &(&(&z * &t) * &z.adjoint()), a);
    is_standard(judge, &t, &shifted(&get(schur.values())?, -shift), T::IS_COMPLEX);
    Ok(())
}

fn the_form_rebuilds_the_matrix<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in ORDERS.into_iter().chain([210]) {
        check::<T>(&Judge::new::<T>(n, &n), device, &random::<T>(1).matrix(n, n), 0)?;
    }
    Ok(())
}

fn awkward_and_extreme_matrices_converge<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in [3, 4, 14, 110] {
        for (name, a) in awkward(random::<T>(2), n, eps::<T>()) {
            check::<T>(&Judge::new::<T>(n, &(name, n)), device, &a, 0)?;
        }
    }
    for (shift, loss) in extremes::<T>() {
        let a = whole(&random::<T>(3).matrix(7, 7));
        check::<T>(&Judge::new::<T>(7, &shift).times(loss), device, &a, shift)?;
    }
    Ok(())
}
