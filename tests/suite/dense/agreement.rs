//! Every engine gives the embedded engine's signs, phases, order and errors, and repeats its own bits.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::support::*;

use super::refusals::outcomes;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, results_agree_with_the_embedded_engine_and_repeat);
    for_types!(suite, [f32, c64]: errors_agree_with_the_embedded_engine);
}

/// All that the operations return for a Hermitian, positive definite `h` and a general `a`.
fn results<T: Scalar, D: Device>(device: &D, h: &Mat, a: &Mat) -> Result<Vec<(&'static str, Mat)>> {
    let (h, a) = (put::<T, D>(device, h)?, put::<T, D>(device, a)?);
    let (lu, qr, eigh, svd) = (a.lu()?, a.qr()?, h.eigh()?, a.svd()?);
    Ok(vec![
        ("L", get(&*lu.l()?)?),
        ("U", get(&*lu.u()?)?),
        ("Q", get(&*qr.q()?)?),
        ("R", get(&*qr.r()?)?),
        ("cholesky", get(h.cholesky()?.l()?)?),
        ("values", get(eigh.values())?),
        ("vectors", get(eigh.vectors())?),
        ("u", get(svd.u())?),
        ("s", get(svd.s())?),
        ("vh", get(svd.vh())?),
        ("solve", get(&*h.solve(&a)?)?),
        ("lstsq", get(a.lstsq(&h)?.solution())?),
        ("product", get(&*h.matmul(&a)?)?),
    ])
}

fn results_agree_with_the_embedded_engine_and_repeat<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let reference = AnyDevice::from(Cpu::builder().native().threads(1).build()?);
    let mut random = random::<T>(1);
    for (m, n) in [(2, 2), (6, 9), (40, 33), (70, 70)] {
        let spread = |n: usize| (0..n).map(|i| 1.0 + i as f64 / n as f64).collect::<Vec<_>>();
        // The entries of a Laplacian's vectors tie in magnitude, in pairs.
        let laplacian = Mat::from_fn(m, m, |i, j| [3.0, -1.0, 0.0][i.abs_diff(j).min(2)].into());
        let h =
            if m == n && m < 9 || m == 6 { laplacian } else { random.with_eigenvalues(&spread(m)) };
        let a = random.with_singular_values(m, n, &spread(m.min(n)));
        let got = results::<T, D>(device, &h, &a)?;
        assert!(got == results::<T, D>(device, &h, &a)?, "the bits differ between two runs");
        let judge = Judge::new::<T>(m.max(n), &(m, n)).times(8.0);
        for ((what, got), (_, want)) in got.iter().zip(results::<T, _>(&reference, &h, &a)?) {
            judge.near(what, got, &want);
        }
    }
    Ok(())
}

fn errors_agree_with_the_embedded_engine<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let reference = AnyDevice::from(Cpu::native());
    for n in [3, 50] {
        let h = random::<T>(2).positive_definite(n);
        let matrices = [
            Mat::zeros(n, n),
            h.map(|i, j, x| if i == 1 || j == 1 { C::ZERO } else { x }),
            h.map(|i, j, x| if (i, j) == (2, 2) { -x } else { x }),
            h.map(|i, j, x| if (i, j) == (0, 2) { x + 1.0 } else { x }),
            triangle(&h, Uplo::Lower, f64::INFINITY.into()),
        ];
        for a in &matrices {
            let got = outcomes(&*put::<T, D>(device, a)?, &device.zero_vector(n)?)?;
            assert_eq!(got, outcomes(&*put::<T, _>(&reference, a)?, &reference.zero_vector(n)?)?);
        }
    }
    Ok(())
}
