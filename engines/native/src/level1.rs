//! SIMD passes over one column.

use bytemuck::Zeroable;
use orthant_host::simd::{Mat, Vector, VectorReal, abs1};
use pulp::{Arch, Simd, WithSimd};

/// Multiplies a column by `factor`.
#[inline(never)]
pub(crate) fn scale<T: Vector>(x: Mat<'_, T>, factor: T) {
    assert!(x.cols() == 1);
    if x.is_columnar() {
        Arch::new().dispatch(Scale(x, factor));
    } else {
        (0..x.rows()).for_each(|i| x.set(i, 0, x.get(i, 0) * factor));
    }
}

/// The first row of a column at which `|re| + |im|` is largest.
#[inline(never)]
pub(crate) fn largest_row<T: Vector>(x: Mat<'_, T>) -> usize {
    assert!(x.cols() == 1 && x.is_columnar());
    if !T::IS_COMPLEX {
        return Arch::new().dispatch(LargestRow(x));
    }
    let mut best = (0, T::Real::default());
    for i in 0..x.rows() {
        let size = abs1(x.get(i, 0));
        if size > best.1 {
            best = (i, size);
        }
    }
    best.0
}

struct Scale<'a, T>(Mat<'a, T>, T);

impl<T: Vector> WithSimd for Scale<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let (x, len, lanes) = (self.0.address(0, 0), self.0.rows(), T::lanes::<S>());
        let (factor, whole) = (T::splat(s, self.1), len / lanes * lanes);
        // SAFETY: the column is contiguous, and the mask ends with it.
        unsafe {
            for i in (0..len / lanes).map(|i| i * lanes) {
                T::store(s, x.add(i), T::times(s, T::load(s, x.add(i)), factor));
            }
            if whole < len {
                let (mask, x) = (T::first(s, len - whole), x.add(whole));
                T::store_some(s, mask, x, T::times(s, T::load_some(s, mask, x), factor));
            }
        }
    }
}

/// The column is real.
struct LargestRow<'a, T>(Mat<'a, T>);

impl<T: Vector> WithSimd for LargestRow<'_, T> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> usize {
        // SAFETY: the column is contiguous and holds `T::Real`.
        unsafe { first_largest::<T::Part, S>(s, self.0.address(0, 0).cast(), self.0.rows()) }
    }
}

/// # Safety
/// `len` numbers may be read at `x`.
#[inline(always)]
unsafe fn first_largest<R: VectorReal, S: Simd>(s: S, x: *const R, len: usize) -> usize {
    let lanes = R::lanes::<S>();
    let whole = len / lanes * lanes;
    // SAFETY: whole registers lie inside the range, and the mask ends with it.
    unsafe {
        let rest = R::magnitude(s, R::load_some(s, R::first(s, len - whole), x.add(whole)));
        let mut best = [rest, R::V::<S>::zeroed()];
        for i in (0..len / lanes).map(|i| i * lanes) {
            // Two maxima take turns, so that neither waits for its last comparison.
            best = [best[1], R::larger(s, R::magnitude(s, R::load(s, x.add(i))), best[0])];
        }
        first_of_size(s, x, len, R::larger(s, best[0], best[1]))
    }
}

/// The first of `len` numbers whose magnitude is the largest of `sizes`, or else zero.
///
/// # Safety
/// They may be read at `x`.
#[inline(always)]
pub(crate) unsafe fn first_of_size<R: VectorReal, S: Simd>(
    s: S,
    x: *const R,
    len: usize,
    sizes: R::V<S>,
) -> usize {
    let (lanes, best) = (R::lanes::<S>(), R::splat(s, R::largest(s, sizes)));
    let short = len % lanes;
    // SAFETY: the mask ends the first register where the whole ones begin.
    unsafe {
        let head = R::magnitude(s, R::load_some(s, R::first(s, short), x));
        let lane = R::first_set(s, R::same(s, head, best));
        if lane < short {
            return lane;
        }
        for i in (0..len / lanes).map(|i| short + i * lanes) {
            let lane = R::first_set(s, R::same(s, R::magnitude(s, R::load(s, x.add(i))), best));
            if lane < lanes {
                return i + lane;
            }
        }
    }
    // Only NaN equals nothing.
    0
}
