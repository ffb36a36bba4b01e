//! The Hermitian eigenproblem and the singular value decomposition.

use orthant_core::{Dtype, Result, fail};

use super::products::{hermitian_product, product};
use super::vectors::{fix_phases, verify};
use super::{panels, unscaled};
use crate::block::{Block, Range};
use crate::scalapack::Arg::{self, Array, Flag, Info, Integers, Size, Work};
use crate::scalapack::narrow;

/// The shift that brings the largest entry near to one, if it is far from there.
fn shift(range: Range, dtype: Dtype) -> i32 {
    let exponent = libm::frexp(range.largest).1;
    if exponent.abs() < dtype.max_exponent() / 8 { 0 } else { -exponent }
}

/// The values that a routine writes, in its own precision.
struct Values(Vec<f64>);

impl Values {
    fn output(&mut self) -> Arg<'static> {
        Array(self.0.as_mut_ptr().cast())
    }

    /// Those of rank 0. For a matrix of one block, `p?syevd` leaves the other ranks without them.
    fn shared(self, a: &Block) -> Vec<f64> {
        let mut values = match a.dtype.real() {
            _ if a.grid.rank() != 0 => vec![0.0; self.0.len()],
            Dtype::F64 => self.0,
            _ => {
                let narrow: &[f32] = bytemuck::cast_slice(&self.0);
                narrow[..self.0.len()].iter().map(|&value| value.into()).collect()
            }
        };
        a.grid.all.merge(&mut values);
        values
    }
}

fn restored(op: &'static str, dtype: Dtype, values: &[f64], shift: i32) -> Result<Vec<f64>> {
    values.iter().map(|&value| unscaled(op, dtype, value, -shift)).collect()
}

/// The values ascending, and their vectors if wanted.
pub(crate) fn eigh(a: &Block, with_vectors: bool) -> Result<(Vec<f64>, Block)> {
    let op = if with_vectors { "eigh" } else { "eigvalsh" };
    a.begin(op)?;
    a.require_square(op)?;
    let (n, dtype, grid) = (a.rows.len, a.dtype, &a.grid);
    let slack = 2 * panels(a) + 16 * n;
    // The query itself would overflow.
    let squares = if with_vectors { 3 * (a.rows.most() * a.cols.most()) as u128 } else { 0 };
    narrow(op, "with so few ranks, the workspace of one", squares + 2 * slack as u128)?;
    let (mut work, range) = a.hermitian_copy(op)?;
    let mut v = a.alike(op, if with_vectors { (n, n) } else { (0, 0) })?;
    if n == 0 {
        return Ok((Vec::new(), v));
    }
    let (shift, mut values) = (shift(range, dtype), Values(vec![0.0; n]));
    work.rescale_all(shift);

    let (job, routine) = if with_vectors { (b'V', "syevd") } else { (b'N', "syev") };
    // Without vectors the routine still checks their descriptor.
    let vectors = if with_vectors { v.output() } else { a.input() };
    let mut args = vec![Flag(job), Flag(b'L'), Size(n), work.output(), values.output(), vectors];
    args.push(Work(dtype, slack));
    args.extend(dtype.is_complex().then_some(Work(dtype.real(), slack)));
    args.extend(with_vectors.then_some(Integers(slack)));
    args.push(Info);
    // SAFETY: both matrices are n×n, and `values` has room for n.
    let info = unsafe { grid.call(op, dtype, routine, &args) }?;
    let values = values.shared(a);
    // n + 1 says only that the ranks' values differ in their last bits.
    if info.is_some_and(|info| info != n + 1) || !values.is_sorted() {
        return Err(fail::no_convergence(op));
    }
    if with_vectors {
        work.update(|at, _| a.at(at.local));
        work.rescale_all(shift);
        let basis = (&v, false);
        verify(op, &|x| hermitian_product(op, &work, x), (basis, basis), &values)?;
        fix_phases(&mut v);
    }
    Ok((restored(op, dtype, &values, shift)?, v))
}

/// `U`, the values descending, and `Vᴴ`. The matrices are empty unless they are wanted.
pub(crate) fn svd(a: &Block, with_vectors: bool) -> Result<(Block, Vec<f64>, Block)> {
    let op = if with_vectors { "svd" } else { "svdvals" };
    a.begin(op)?;
    let ((m, n), dtype, grid) = (a.shape(), a.dtype, &a.grid);
    let (k, slack) = (m.min(n), 2 * panels(a) + 2 * m.max(n));
    let kept = if with_vectors { k } else { 0 };
    // The routine deals the vectors out anew, and counts the bytes that it moves in an `int`.
    let dealt = kept as u128 * (m.div_ceil(grid.size()) + n.div_ceil(grid.size())) as u128;
    narrow(op, "with so few ranks, the bytes of vectors on one", dealt * dtype.size() as u128)?;
    narrow(op, "the workspace of a rank", dealt + 6 * m.max(n) as u128 + 2 * slack as u128)?;
    let shift = shift(a.require_finite(op, "a")?, dtype);
    let (mut u, mut vh) = (a.alike(op, (m, kept))?, a.alike(op, (kept, n))?);
    if k == 0 {
        return Ok((u, Vec::new(), vh));
    }
    let (mut work, mut values) = (a.copy(op)?, Values(vec![0.0; k]));
    work.rescale_all(shift);

    let job = if with_vectors { b'V' } else { b'N' };
    let mut args = vec![Flag(job), Flag(job), Size(m), Size(n), work.output(), values.output()];
    args.extend(if with_vectors { [u.output(), vh.output()] } else { [a.input(), a.input()] });
    args.push(Work(dtype, slack));
    let mut reals = Values(vec![0.0; if dtype.is_complex() { 8 * m.max(n) + 8 } else { 0 }]);
    args.extend(dtype.is_complex().then(|| reals.output()));
    args.push(Info);
    // SAFETY: the shapes fit, `values` has room for k, and `reals` twice what the manual asks for.
    let info = unsafe { grid.call(op, dtype, "gesvd", &args) }?;
    let values = values.shared(a);
    // k + 1 says only that the ranks' values differ, as they do when one rank has no vectors.
    if info.is_some_and(|info| info != k + 1) || !values.is_sorted_by(|x, y| x >= y) {
        return Err(fail::no_convergence(op));
    }
    if with_vectors {
        work.update(|at, _| a.at(at.local));
        work.rescale_all(shift);
        let (left, right) = ((&u, false), (&vh, true));
        verify(op, &|x| product(op, &work, false, x), (right, left), &values)?;
        verify(op, &|x| product(op, &work, true, x), (left, right), &values)?;
        let phases = fix_phases(&mut u);
        vh.update(|at, x| x * phases[at.row]);
    }
    let magnitudes: Vec<_> = values.iter().map(|value| value.abs()).collect();
    Ok((u, restored(op, dtype, &magnitudes, shift)?, vh))
}
