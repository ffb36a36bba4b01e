//! The implicit QR iteration on two diagonals whose norm is about one at most.
//!
//! Entry `i` of `e` joins entries `i` and `i + 1` of `d`. The values come out in no order.

use orthant_host::simd::{Mat, Vector};
use pulp::{Arch, Simd, WithSimd};

/// Sweeps for one value before the iteration gives up. It usually takes two.
const MOST_SWEEPS: usize = 60;

/// Sweeps for one value before anything small beside the norm counts as zero. Until then only what
/// is small beside its neighbours does, which keeps the small values of a graded matrix.
const CAREFUL_SWEEPS: usize = 12;

/// The cosine, sine and length `r` of the rotation that takes `(f, g)` to `(r, 0)`.
#[inline(always)]
pub(super) fn givens(f: f64, g: f64) -> (f64, f64, f64) {
    let r = (f * f + g * g).sqrt();
    if r > 1e-140 { (f / r, g / r, r) } else { tiny_givens(f, g) }
}

#[cold]
fn tiny_givens(f: f64, g: f64) -> (f64, f64, f64) {
    let size = f.abs().max(g.abs());
    if size == 0.0 {
        return (1.0, 0.0, 0.0);
    }
    let (f, g) = (f / size, g / size);
    let r = f.hypot(g);
    (f / r, g / r, r * size)
}

/// Replaces columns `i` and `j` by `c·qᵢ + s·qⱼ` and `c·qⱼ − s·qᵢ`.
#[inline(always)]
pub(super) fn rotate(q: Mat<'_, f64>, i: usize, j: usize, c: f64, s: f64) {
    if q.rows() > 0 {
        assert!(q.is_columnar() && i < q.cols() && j < q.cols());
        Arch::new().dispatch(Rotation(q.address(0, i), q.address(0, j), q.rows(), c, s));
    }
}

/// Two columns, their length, the cosine and the sine.
struct Rotation(*mut f64, *mut f64, usize, f64, f64);

impl WithSimd for Rotation {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(x, y, len, c, s) = self;
        let (c, minus_s, s) = (simd.splat_f64s(c), simd.splat_f64s(-s), simd.splat_f64s(s));
        let lanes = S::F64_LANES;
        for i in (0..len.div_ceil(lanes)).map(|i| i * lanes) {
            // SAFETY: `rotate` checked the columns, and the mask ends with them.
            unsafe {
                let (x, y) = (x.add(i), y.add(i));
                if i + lanes <= len {
                    let (a, b) = (f64::load(simd, x), f64::load(simd, y));
                    f64::store(simd, x, f64::fma(simd, c, a, simd.mul_f64s(s, b)));
                    f64::store(simd, y, f64::fma(simd, c, b, simd.mul_f64s(minus_s, a)));
                } else {
                    let mask = f64::first(simd, len - i);
                    let (a, b) = (f64::load_some(simd, mask, x), f64::load_some(simd, mask, y));
                    f64::store_some(simd, mask, x, f64::fma(simd, c, a, simd.mul_f64s(s, b)));
                    f64::store_some(simd, mask, y, f64::fma(simd, c, b, simd.mul_f64s(minus_s, a)));
                }
            }
        }
    }
}

/// Calls `sweep` with the first and last index of the last unreduced block, and the size below
/// which an entry is zero, until no block is left. Returns whether that came about.
fn iterate(
    d: &mut [f64],
    e: &mut [f64],
    mut sweep: impl FnMut(&mut [f64], &mut [f64], usize, usize, f64),
) -> bool {
    let Some(mut last) = d.len().checked_sub(1) else { return true };
    let norm = d.iter().chain(&e[..last]).fold(0.0, |most, x| x.abs().max(most));
    let (unit, mut sweeps) = (f64::EPSILON / 2.0, 0);
    while last > 0 {
        let floor = norm * if sweeps < CAREFUL_SWEEPS { unit * unit } else { unit };
        let splits = |i: &usize| e[*i].abs() <= floor.max(unit * (d[*i].abs() + d[*i + 1].abs()));
        let first = (0..last).rev().find(splits).map_or(0, |i| i + 1);
        if first > 0 {
            e[first - 1] = 0.0;
        }
        if first == last {
            (last, sweeps) = (last - 1, 0);
        } else if sweeps == MOST_SWEEPS {
            return false;
        } else {
            sweep(d, e, first, last, floor);
            sweeps += 1;
        }
    }
    true
}

/// The eigenvalue of `[[a, b], [b, c]]` that is nearer to `c`.
fn wilkinson_shift(a: f64, b: f64, c: f64) -> f64 {
    let half = (a - c) / 2.0;
    let divisor = half + givens(half, b).2.copysign(half);
    if divisor == 0.0 { c } else { c - b * (b / divisor) }
}

/// Diagonalises a symmetric tridiagonal matrix, and rotates the columns of `q` along.
pub(super) fn tridiagonal(d: &mut [f64], e: &mut [f64], q: Mat<'_, f64>) -> bool {
    iterate(d, e, |d, e, first, last, _| {
        let shift = wilkinson_shift(d[last - 1], e[last - 1], d[last]);
        // `pivot` and `coupling` are what the QR factorisation of the shifted matrix has reached.
        let (mut c, mut s, mut moved, mut pivot) = (1.0, 1.0, 0.0, d[first] - shift);
        for i in first..last {
            let (coupling, r);
            (coupling, (c, s, r)) = (c * e[i], givens(pivot, s * e[i]));
            if i > first {
                e[i - 1] = r;
            }
            let top = d[i] - moved;
            let change = (d[i + 1] - top) * s + 2.0 * c * coupling;
            moved = s * change;
            d[i] = top + moved;
            pivot = c * change - coupling;
            rotate(q, i, i + 1, c, s);
        }
        d[last] -= moved;
        e[last - 1] = pivot;
    })
}

/// Makes the entry `e[last]`, in the column after `last`, zero by rotations of columns.
pub(super) fn clear_column(
    d: &mut [f64],
    e: &mut [f64],
    first: usize,
    last: usize,
    v: Mat<'_, f64>,
) {
    let mut bulge = std::mem::take(&mut e[last]);
    for i in (first..=last).rev() {
        let (c, s, r) = givens(d[i], bulge);
        d[i] = r;
        rotate(v, i, last + 1, c, s);
        if i > first {
            (bulge, e[i - 1]) = (-s * e[i - 1], c * e[i - 1]);
        }
    }
}

/// Makes row `row`, whose diagonal entry is zero, all zero by rotations of rows.
fn clear_row(d: &mut [f64], e: &mut [f64], row: usize, last: usize, u: Mat<'_, f64>) {
    let mut bulge = std::mem::take(&mut e[row]);
    for i in row + 1..=last {
        let (c, s, r) = givens(d[i], bulge);
        d[i] = r;
        rotate(u, i, row, c, s);
        if i < last {
            (bulge, e[i]) = (-s * e[i], c * e[i]);
        }
    }
}

/// Diagonalises an upper bidiagonal matrix, and rotates the columns of `u` and `v` along.
pub(super) fn bidiagonal(d: &mut [f64], e: &mut [f64], u: Mat<'_, f64>, v: Mat<'_, f64>) -> bool {
    let converged = iterate(d, e, |d, e, first, last, floor| {
        match (first..=last).rev().find(|&i| d[i].abs() <= floor) {
            Some(i) => {
                d[i] = 0.0;
                if i == last {
                    clear_column(d, e, first, last - 1, v)
                } else {
                    clear_row(d, e, i, last, u)
                }
            }
            None => chase(d, e, first, last, u, v),
        }
    });
    for (j, value) in d.iter_mut().enumerate().filter(|(_, value)| value.is_sign_negative()) {
        *value = -*value;
        (0..v.rows()).for_each(|i| v.set(i, j, -v.get(i, j)));
    }
    converged
}

/// One sweep of Golub and Kahan.
fn chase(
    d: &mut [f64],
    e: &mut [f64],
    first: usize,
    last: usize,
    u: Mat<'_, f64>,
    v: Mat<'_, f64>,
) {
    // The shift is the smaller singular value of the last 2×2 block.
    let (a, b, c) = (d[last - 1].abs(), e[last - 1], d[last].abs());
    let shift = a * (c / (0.5 * (givens(a + c, b).2 + givens(a - c, b).2)));
    let top = d[first];
    let (mut f, mut g) = ((top.abs() - shift) * (top.signum() + shift / top), e[first]);
    for i in first..last {
        let (c, s, r) = givens(f, g);
        if i > first {
            e[i - 1] = r;
        }
        let (above, below) = (c * e[i] - s * d[i], c * d[i + 1]);
        (f, g) = (c * d[i] + s * e[i], s * d[i + 1]);
        rotate(v, i, i + 1, c, s);
        let (c, s, r) = givens(f, g);
        d[i] = r;
        (f, d[i + 1]) = (c * above + s * below, c * below - s * above);
        if i + 1 < last {
            (g, e[i + 1]) = (s * e[i + 1], c * e[i + 1]);
        }
        rotate(u, i, i + 1, c, s);
    }
    e[last - 1] = f;
}
