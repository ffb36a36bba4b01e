//! Sylvester equations and square roots in Schur form.
//!
//! Both halve their problem until it is small, so that nearly all the work is the library's matrix
//! product. LAPACK's `trsyl` works on single rows and columns, and has no square root.

use orthant_core::call::{Gemm, SchurRoot, Sylvester};
use orthant_core::{Operand, Real, Result, Scalar, c64, with_scalar};

use super::simd::{Mat, abs1, divide};
use crate::{Routines, Threads};

/// Up to this order, products are too small to pay for their calls.
const LEAF: usize = 16;

/// Where the products go.
#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub(super) routines: &'a dyn Routines,
    pub(super) threads: &'a Threads,
}

impl Solver<'_> {
    /// # Safety
    /// As for [`Engine::run`](orthant_core::Engine::run).
    pub(super) unsafe fn sylvester(self, Sylvester { a, b, c }: &Sylvester) -> Result<()> {
        // SAFETY: an item of a valid call is a valid call.
        (0..c.items).try_for_each(|i| unsafe { self.solve(a.item(i), b.item(i), c.item(i)) })
    }

    /// # Safety
    /// As for [`Engine::run`](orthant_core::Engine::run).
    pub(super) unsafe fn root(self, SchurRoot { t }: &SchurRoot) -> Result<()> {
        // SAFETY: an item of a valid call is a valid call.
        (0..t.items).try_for_each(|i| unsafe { self.root_of(t.item(i)) })
    }

    /// # Safety
    /// The operands make a valid [`Sylvester`] of one item.
    unsafe fn solve(self, a: Operand, b: Operand, c: Operand) -> Result<()> {
        let (m, n) = (c.rows, c.cols);
        // SAFETY: all operands are blocks of the three, and no two blocks of `c` overlap.
        unsafe {
            if m.max(n) <= LEAF {
                with_scalar!(c.dtype, T => leaf::<T>(Mat::new(&a), Mat::new(&b), Mat::new(&c)), ());
                Ok(())
            } else if m >= n {
                let k = middle(a);
                let (top, bottom) = (c.block(0..k, 0..n), c.block(k..m, 0..n));
                self.solve(a.block(k..m, k..m), b, bottom)?;
                self.subtract(a.block(0..k, k..m), bottom, top)?;
                self.solve(a.block(0..k, 0..k), b, top)
            } else {
                let k = middle(b);
                let (left, right) = (c.block(0..m, 0..k), c.block(0..m, k..n));
                self.solve(a, b.block(0..k, 0..k), left)?;
                self.subtract(left, b.block(0..k, k..n), right)?;
                self.solve(a, b.block(k..n, k..n), right)
            }
        }
    }

    /// # Safety
    /// The operand makes a valid [`SchurRoot`] of one item.
    unsafe fn root_of(self, t: Operand) -> Result<()> {
        // SAFETY: all operands are blocks of `t` that do not overlap.
        unsafe {
            let (n, k) = (t.rows, if t.rows == 1 { 1 } else { middle(t) });
            if k == n {
                with_scalar!(t.dtype, T => block_root::<T>(Mat::new(&t)), ());
                return Ok(());
            }
            let (first, second) = (t.block(0..k, 0..k), t.block(k..n, k..n));
            self.root_of(first)?;
            self.root_of(second)?;
            self.solve(first, second, t.block(0..k, k..n))
        }
    }

    /// `c −= a·b`.
    ///
    /// # Safety
    /// The operands make a valid [`Gemm`].
    unsafe fn subtract(self, a: Operand, b: Operand, c: Operand) -> Result<()> {
        let call = Gemm { alpha: -c64::ONE, a, b, beta: c64::ONE, c }.into();
        // SAFETY: the caller vouches for the call.
        unsafe { super::run(&call, self.routines, self.threads) }
    }
}

/// The first place from the middle on that cuts no 2×2 block.
///
/// # Safety
/// `t` may be read, and its order is two or more.
unsafe fn middle(t: Operand) -> usize {
    let k = t.rows / 2;
    // SAFETY: the caller vouches for the matrix.
    k + with_scalar!(t.dtype, T => usize::from(joins(unsafe { Mat::<T>::new(&t) }, k)), 0)
}

/// Whether rows `k − 1` and `k` of a matrix in Schur form belong to one 2×2 block.
#[inline]
pub fn joins<T: Scalar>(t: Mat<'_, T>, k: usize) -> bool {
    !T::IS_COMPLEX && 0 < k && k < t.rows() && !t.get(k, k - 1).is_zero()
}

fn block_root<T: Scalar>(t: Mat<'_, T>) {
    let mut value = t.get(0, 0).widen();
    if t.rows() == 1 {
        let root = principal_root(value);
        return t.set(0, 0, T::from_parts(root.re, root.im));
    }
    let (above, below) = (t.get(0, 1).widen().re, t.get(1, 0).widen().re);
    value.im = above.abs().sqrt() * below.abs().sqrt();
    let real = principal_root(value).re;
    for (i, j, x) in [(0, 0, real), (1, 1, real), (0, 1, above), (1, 0, below)] {
        t.set(i, j, T::from_f64(if i == j { x } else { x / (2.0 * real) }));
    }
}

/// The square root with each part to full relative accuracy, which the polar form does not give.
/// Both zeros count as lying above the negative axis.
pub fn principal_root(z: c64) -> c64 {
    let larger = (0.5 * z.norm() + 0.5 * z.re.abs()).sqrt();
    let smaller = if larger == 0.0 { 0.0 } else { z.im.abs() / (2.0 * larger) };
    let (re, im) = if z.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
    c64::new(re, if z.im < 0.0 { -im } else { im })
}

fn leaf<T: Scalar>(a: Mat<'_, T>, b: Mat<'_, T>, c: Mat<'_, T>) {
    let subtract = |from: Mat<'_, T>, by: Mat<'_, T>, to: Mat<'_, T>| {
        for j in 0..to.cols() {
            for k in 0..from.cols() {
                let factor = by.get(k, j);
                (0..to.rows()).for_each(|i| to.set(i, j, to.get(i, j) - from.get(i, k) * factor));
            }
        }
    };
    let mut j = 0;
    while j < c.cols() {
        let width = 1 + usize::from(joins(b, j + 1));
        let columns = c.columns(j, width);
        subtract(c.columns(0, j), b.block(0, j, j, width), columns);
        let mut i = c.rows();
        while i > 0 {
            let height = 1 + usize::from(joins(a, i - 1));
            i -= height;
            let x = columns.block(i, 0, height, width);
            solve_blocks(a.block(i, i, height, height), b.block(j, j, width, width), 1.0, x);
            subtract(a.block(0, i, i, height), x, columns.block(0, 0, i, width));
        }
        j += width;
    }
}

/// Solves `a·x + sign·x·b = c` in the place of `c`, for blocks on the diagonal of a Schur form.
/// What a singular equation leaves open is zero.
pub fn solve_blocks<T: Scalar>(a: Mat<'_, T>, b: Mat<'_, T>, sign: f64, c: Mat<'_, T>) {
    let (m, len) = (c.rows(), c.rows() * c.cols());
    if len == 1 {
        let pivot = a.get(0, 0) + b.get(0, 0) * T::from_f64(sign);
        return c.set(0, 0, if pivot.is_zero() { pivot } else { divide(c.get(0, 0), pivot) });
    }
    // One equation for each entry of `c`, whose value is the last column. Only real types get here.
    let mut rows = [[0.0; 5]; 4];
    for (at, row) in rows[..len].iter_mut().enumerate() {
        let (i, j) = (at % m, at / m);
        (0..m).for_each(|k| row[k + m * j] += a.get(i, k).re().to_f64());
        (0..c.cols()).for_each(|k| row[i + m * k] += sign * b.get(k, j).re().to_f64());
        row[4] = c.get(i, j).re().to_f64();
    }
    for (at, x) in eliminate(&mut rows[..len]).into_iter().take(len).enumerate() {
        c.set(at % m, at / m, T::from_f64(x));
    }
}

/// Gaussian elimination with complete pivoting.
fn eliminate(rows: &mut [[f64; 5]]) -> [f64; 4] {
    let (len, mut unknowns, mut x) = (rows.len(), [0, 1, 2, 3], [0.0; 4]);
    let mut rank = 0;
    while rank < len {
        let (k, mut best) = (rank, (0.0, rank, rank));
        for (i, row) in rows.iter().enumerate().skip(k) {
            for j in k..len {
                if abs1(row[unknowns[j]]) > best.0 {
                    best = (abs1(row[unknowns[j]]), i, j);
                }
            }
        }
        if best.0 == 0.0 {
            break;
        }
        rows.swap(k, best.1);
        unknowns.swap(k, best.2);
        let pivots = rows[k];
        for row in &mut rows[k + 1..] {
            let factor = row[unknowns[k]] / pivots[unknowns[k]];
            row.iter_mut().zip(pivots).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
        rank += 1;
    }
    for k in (0..rank).rev() {
        let known: f64 = unknowns[k + 1..rank].iter().map(|&j| rows[k][j] * x[j]).sum();
        x[unknowns[k]] = (rows[k][4] - known) / rows[k][unknowns[k]];
    }
    x
}
