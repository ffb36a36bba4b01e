//! From a call's operands to the typed algorithms.

use std::slice;

use orthant_core::call::{Geqrf, Getrf, Herk, Potrf, TriangularOp};
use orthant_core::{Call, Diag, Operand, Result, Scalar, Side, Uplo, c64, fail, with_scalar};
use orthant_host::simd::Mat;

use crate::sweep::Sweep;
use crate::triangular::Triangle;
use crate::{Field, cholesky, eigen, gemm, lu, qr, spectral};

/// The flops of a large product that would take as long as the call.
pub(crate) fn effort(call: &Call<'_>) -> f64 {
    match call {
        Call::Gemm(g) => 2.0 * gemm::work(g.c.rows, g.c.cols, g.a.cols) as f64,
        _ => call.flops(),
    }
}

/// Whether all of the call is one [`Sweep`].
pub(crate) fn sweeps(call: &Call<'_>) -> bool {
    let (Call::Getrf(Getrf { a, .. })
    | Call::Potrf(Potrf { a, .. })
    | Call::Geqrf(Geqrf { a, .. })) = call
    else {
        return false;
    };
    a.rows >= a.cols && Sweep::suits(a.rows, a.cols)
}

/// # Safety
/// As for [`Routines::run`](orthant_host::Routines::run).
pub(crate) unsafe fn run(call: &Call<'_>, threads: usize) -> Result<()> {
    let dtype = match call {
        Call::Gemm(c) => c.a.dtype,
        Call::Herk(c) => c.a.dtype,
        Call::Triangular(c) => c.a.dtype,
        Call::Getrf(c) => c.a.dtype,
        Call::Potrf(c) => c.a.dtype,
        Call::Hetrf(c) => c.a.dtype,
        Call::Pstrf(c) => c.a.dtype,
        Call::Geqp3(c) => c.a.dtype,
        Call::Geqrf(c) => c.a.dtype,
        Call::ApplyQ(c) => c.b.dtype,
        Call::FormQ(c) => c.a.dtype,
        Call::Eigh(c) => c.a.dtype,
        Call::Svd(c) => c.a.dtype,
        // SAFETY: the whole problem is a valid call, and one way to solve a part.
        Call::EighPart(c) => return unsafe { run(&c.whole.into(), threads) },
        Call::Eig(c) => c.a.dtype,
        Call::Schur(c) => c.a.dtype,
        _ => return unsupported(call),
    };
    // SAFETY: `T` is the type of the call's matrices.
    with_scalar!(dtype, T => unsafe { typed::<T>(call, threads) }, unsupported(call))
}

pub(crate) fn unsupported(call: &Call<'_>) -> Result<()> {
    Err(fail::unsupported(call.name(), "native"))
}

/// # Safety
/// The call is valid, has one item, and its matrices hold `T`.
unsafe fn typed<T: Field>(call: &Call<'_>, threads: usize) -> Result<()> {
    // SAFETY: each algorithm keeps to its call's contract and gives its threads disjoint blocks.
    let mat = |x: &Operand| unsafe { Mat::<T>::new(x) };
    // SAFETY: as above; this is used for the operands that the contract calls real.
    let real = |x: &Operand| unsafe { Mat::<T::Real>::new(x) };
    // SAFETY: likewise, for those that it calls complex.
    let complex = |x: &Operand| unsafe { Mat::<T::Complex>::new(x) };
    // SAFETY: this is used for the outputs that are one index.
    let report = |x: &Operand, value: usize| unsafe { x.ptr.cast::<usize>().write(value) };
    let constant = |x: c64| T::from_parts(x.re, x.im);
    match call {
        Call::Gemm(c) => {
            let (alpha, beta) = (constant(c.alpha), constant(c.beta));
            gemm::whole(alpha, mat(&c.a), mat(&c.b), beta, mat(&c.c), threads);
        }
        Call::Herk(Herk { alpha, a, beta, c, uplo }) => {
            let (a, c) = if *uplo == Uplo::Lower { (*a, *c) } else { (a.conjugate(), c.t()) };
            gemm::herk(*alpha, mat(&a), *beta, mat(&c), threads);
        }
        Call::Triangular(c) => {
            let (upper, unit) = (c.uplo == Uplo::Upper, c.diag == Diag::Unit);
            let a = Triangle { a: mat(&c.a), upper, unit, inverse: c.op == TriangularOp::Solve };
            match c.side {
                Side::Left => a.apply_left(mat(&c.b), threads),
                Side::Right => a.apply_right(mat(&c.b), threads),
            }
        }
        Call::Getrf(c) => {
            let to = c.perm.ptr.cast::<usize>();
            // SAFETY: `perm` is a packed output with an index for each row, initialised here.
            let perm = unsafe {
                (0..c.a.rows).for_each(|i| to.add(i).write(i));
                slice::from_raw_parts_mut(to, c.a.rows)
            };
            let a = mat(&c.a);
            report(&c.swaps, lu::factor(a, perm, threads)?);
            let zero = (0..a.rows().min(a.cols())).position(|j| a.get(j, j).is_zero());
            report(&c.info, zero.map_or(0, |j| j + 1));
        }
        Call::Potrf(c) => {
            report(&c.info, cholesky::factor(mat(&c.a), threads)?.map_or(0, |j| j + 1));
        }
        Call::Hetrf(_) | Call::Pstrf(_) | Call::Geqp3(_) => {
            // SAFETY: the contracts are the same.
            unsafe { crate::pivoted::run::<T>(call, threads) }?;
        }
        Call::Geqrf(c) => qr::factor(mat(&c.a), mat(&c.tau), threads)?,
        Call::ApplyQ(c) => {
            qr::apply(mat(&c.reflectors), mat(&c.tau), c.adjoint, mat(&c.b), threads)?;
        }
        Call::FormQ(c) => qr::form(mat(&c.a), mat(&c.tau), threads)?,
        Call::Eigh(c) => {
            spectral::eigh(mat(&c.a), real(&c.values), c.vectors, threads)?;
            report(&c.info, non_finite(real(&c.values)));
        }
        Call::Eig(c) => {
            let (a, values) = (mat(&c.a), complex(&c.values));
            let sides = [c.left, c.right].map(|side| side.as_ref().map(mat));
            let converged = match &c.pencil {
                Some((b, beta)) => {
                    eigen::eig_of_pencil([a, mat(b)], values, mat(beta), sides, threads)
                }
                None => eigen::eig(a, values, sides, threads),
            };
            report(&c.info, usize::from(!converged?));
        }
        Call::Schur(c) => {
            let converged = eigen::schur(mat(&c.a), mat(&c.z), complex(&c.values), threads)?;
            report(&c.info, usize::from(!converged));
        }
        Call::Svd(c) => {
            let vectors = c.vectors.map(|(u, vh)| (mat(&u), mat(&vh)));
            spectral::svd(mat(&c.a), real(&c.s), vectors, threads)?;
            report(&c.info, non_finite(real(&c.s)));
        }
        _ => return unsupported(call),
    }
    Ok(())
}

/// The second method always ends, so a failure can show only in the values.
fn non_finite<R: Scalar>(values: Mat<'_, R>) -> usize {
    (0..values.rows()).filter(|&i| !values.get(i, 0).is_finite()).count()
}
