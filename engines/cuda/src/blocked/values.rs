//! The eigenvalues of a Hermitian matrix, by two stages and bisection.
//!
//! One stage, as in cuSOLVER, reads the whole matrix for each column. Here products reduce it to a
//! band, which then stays on the chip while it is reduced to a tridiagonal matrix.

use orthant_core::call::Eigh;
use orthant_core::{Operand, Result};

use super::{Kernel, PANEL_LETTERS, TEAM, THREADS, VALUES, W, matrix, post_box, product, template};
use crate::job::{Job, Together};
use crate::kernels::template::{address, scratch};
use crate::vendor;

/// From `scripts/peers/compare.py`.
pub(super) const LEAST_ORDER: usize = 512;

pub(super) unsafe fn eigenvalues(job: &Job<'_>, call: &Eigh) -> Result<()> {
    let (a, n) = (call.a, call.a.rows);
    let kernel = |entry| Kernel(template(VALUES, a.dtype), entry);
    let post_box = post_box(job, a.dtype, n.div_ceil(W) * 2 * (W + 1))?;
    let real_numbers = || job.zeros(n * size_of::<f64>()).map(|x| [address(x)]);
    let (diagonal, squares) = (real_numbers()?, real_numbers()?);
    let values = [address(call.values.ptr)];
    // SAFETY: the call is valid, and each list has an entry for each row.
    unsafe {
        kernel("mirror").spread(job, n.div_ceil(W).pow(2) * THREADS, [&matrix(&a)])?;
        reduce_to_band(job, a)?;
        kernel("chase").together(
            job,
            [n - 1, W],
            Together::Grid,
            [&matrix(&a), &post_box, &diagonal, &squares],
        )?;
        kernel("bisect").spread(job, n * TEAM, [&diagonal, &squares, &[n as i64], &values])?;
        vendor::finish_spectrum(job, &call.values, job.zeros(size_of::<i32>())?.cast(), &call.info)
    }
}

/// Leaves a matrix with the same eigenvalues in the diagonal of `a` and the `W` below it.
unsafe fn reduce_to_band(job: &Job<'_>, a: Operand) -> Result<()> {
    let (n, panel) = (a.rows, Kernel(template(VALUES, a.dtype), "qr_panel"));
    let post_box = post_box(job, a.dtype, PANEL_LETTERS)?;
    let tall = scratch(job, a.dtype, [1, n.next_multiple_of(W), 4 * W])?;
    let small = scratch(job, a.dtype, [1, W, W])?;
    let adjoint = |x: Operand| x.t().conjugate();
    for top in (W..n - 1).step_by(W) {
        let (columns, rest) = (a.block(top..n, top - W..top), a.block(top..n, top..n));
        let part = |from: usize, to: usize| tall.block(0..n - top, from * W..to * W);
        // The panel writes V on both sides of X, so that one product subtracts V·Xᴴ + X·Vᴴ.
        let (v, x, y, t) = (part(0, 1), part(1, 2), part(3, 4), [address(small.ptr)]);
        let arguments: [&[i64]; _] = [&matrix(&columns), &[top as i64], &post_box, &matrix(&v), &t];
        // SAFETY: each product writes memory that it does not read as a factor.
        unsafe {
            panel.panel(job, [n - top, THREADS], arguments)?;
            product(job, [1.0, 0.0], [v, small, y])?;
            product(job, [1.0, 0.0], [rest, y, x])?;
            product(job, [1.0, 0.0], [adjoint(y), x, small])?;
            product(job, [-0.5, 1.0], [v, small, x])?;
            product(job, [-1.0, 1.0], [part(0, 2), adjoint(part(1, 3)), rest])?;
        }
    }
    Ok(())
}
