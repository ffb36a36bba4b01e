//! The kernel of the factorisations: a tile of the result stays in registers while it gathers a
//! product, and is then added, solved with or multiplied by a small triangle.
//!
//! Unlike faer's product it packs nothing and has no set-up, so one packed panel serves all threads.

use bytemuck::Zeroable;
use orthant_host::simd::{MOST_LANES, Mat, Vector, prefetch};
use pulp::{Arch, Simd, WithSimd};

use crate::bands::Bands;
use crate::rows::{Rows, each};

/// The most registers of rows in a tile.
pub(crate) const HEIGHT: usize = 3;

/// The most columns in a tile.
pub(crate) const WIDEST: usize = 8;

/// All columns of the result use between one and two times this much of `a` in turn: a part of
/// any L2 cache.
const BLOCK_BYTES: usize = 96 << 10;

/// Whether the kernel can read a column-major matrix again and again where it lies. Columns that
/// are a large power of two apart compete for a few cache sets.
pub(crate) fn stays_cached<T: Vector>(a: Mat<'_, T>) -> bool {
    /// The bytes of one way of an L2 cache, and of half its ways.
    const WAY: usize = 64 << 10;
    const HALF: usize = 512 << 10;
    let stride = a.strides()[1].unsigned_abs().wrapping_mul(size_of::<T>());
    a.is_columnar() && a.cols() <= HALF >> (stride | WAY).trailing_zeros()
}

/// `c = alpha·a·bᵀ + beta·c`. If `beta` is zero, `c` is not read.
pub(crate) fn product<T: Vector>(
    alpha: T,
    a: Bands<'_, T>,
    b: Bands<'_, T>,
    beta: T,
    c: Mat<'_, T>,
) {
    Job { a, b, c, end: End::Add { alpha, beta, lower: false } }.run();
}

/// `c -= a·bᵀ` on and below the diagonal. Entries just above it are read, and keep their values.
pub(crate) fn subtract_lower<T: Vector>(a: Bands<'_, T>, b: Bands<'_, T>, c: Mat<'_, T>) {
    assert!(c.rows() >= c.cols());
    Job { a, b, c, end: End::Add { alpha: -T::one(), beta: T::one(), lower: true } }.run();
}

/// `x = x·u`, or `x = x·u⁻¹`, for an upper triangle whose diagonal, or its reciprocal, is given.
pub(crate) fn triangle<T: Vector>(u: Mat<'_, T>, diagonal: &[T], inverse: bool, x: Mat<'_, T>) {
    assert!(diagonal.len() == x.cols());
    let end = End::Triangle { diagonal, inverse, first: 0 };
    Job { a: x.into(), b: u.t().into(), c: x, end }.run();
}

/// The last columns of `x = x·u⁻¹`, of which the others are done already. `reciprocals` are those
/// of the diagonal in the last columns, which start at a multiple of [`WIDEST`].
pub(crate) fn finish_solve<T: Vector>(u: Mat<'_, T>, reciprocals: &[T], x: Mat<'_, T>) {
    let first = x.cols() - reciprocals.len();
    assert!(first.is_multiple_of(WIDEST));
    let end = End::Triangle { diagonal: reciprocals, inverse: true, first };
    Job { a: x.into(), b: u.t().into(), c: x, end }.run();
}

/// A complex column has two sums, by the real and by the imaginary parts of `b`, which saves all
/// shuffles until the end.
const fn sums_per_column<T: Vector, S: Simd>() -> usize {
    if T::IS_COMPLEX && !S::IS_SCALAR { 2 } else { 1 }
}

/// What becomes of a tile's sums.
#[derive(Clone, Copy)]
enum End<'a, T> {
    Add {
        alpha: T,
        beta: T,
        lower: bool,
    },
    /// The sums run over the columns before the tile.
    Triangle {
        /// From column `first` on; earlier ones are only read.
        diagonal: &'a [T],
        inverse: bool,
        first: usize,
    },
}

/// The `cols` columns of a tile, from `j` on.
struct Columns<T, const W: usize> {
    j: usize,
    cols: usize,
    /// Their rows of `b`. Those beyond the last repeat it, and their sums are dropped.
    factors: [*const T; W],
}

struct Job<'a, T> {
    a: Bands<'a, T>,
    b: Bands<'a, T>,
    c: Mat<'a, T>,
    end: End<'a, T>,
}

impl<T: Vector> WithSimd for &Job<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        // Three by four would fill the 16 registers of AVX2 exactly. The compiler then keeps a sum
        // in memory, which halves the speed.
        if const { S::REGISTER_COUNT >= 32 } {
            self.all::<S, HEIGHT, WIDEST>(s);
        } else {
            self.all::<S, 2, 4>(s);
        }
    }
}

impl<T: Vector> Job<'_, T> {
    #[inline(never)]
    fn run(&self) {
        let Self { a, b, c, .. } = self;
        assert!(a.rows == c.rows() && b.rows == c.cols() && a.cols == b.cols && c.is_columnar());
        assert!((a.strides[0] == 1 || a.rows <= 1) && !a.conj);
        if c.rows() > 0 {
            Arch::new().dispatch(self);
        }
    }

    /// Walks over all tiles, each of which has `W` sums for up to `H` registers of rows.
    #[inline(always)]
    fn all<S: Simd, const H: usize, const W: usize>(&self, s: S) {
        let (m, n, lanes) = (self.c.rows(), self.c.cols(), T::lanes::<S>());
        let (height, width) = (H * lanes, W / sums_per_column::<T, S>());
        let fitting = (BLOCK_BYTES / (height * size_of::<T>())) >> self.a.cols.max(1).ilog2();
        let (block, lower, backwards, first) = match self.end {
            End::Add { lower, .. } => (fitting.max(1) * height, lower, false, 0),
            End::Triangle { inverse, first, .. } => (height, false, !inverse, first),
        };
        let (mut top, tiles) = (0, n.div_ceil(width));
        while top < m {
            let bottom = m.min(top + block);
            for tile in first / width..tiles {
                let j = width * if backwards { tiles - 1 - tile } else { tile };
                let mut i = if lower { top.max(j / lanes * lanes) } else { top };
                let cols = width.min(n - j);
                let mut columns = Columns { j, cols, factors: [self.b.row(j, lanes); W] };
                each!(q in W / sums_per_column::<T, S>() => {
                    columns.factors[q] = self.b.row(j + q.min(cols - 1), lanes);
                });
                let above = (lower && i < bottom.min(j + cols)).then(|| {
                    let mut held = [[T::zero(); MOST_LANES]; WIDEST];
                    self.above(i, j, cols, |row, col, x| held[col][row] = *x);
                    (i, held)
                });
                while i < bottom {
                    // Two tiles of two registers are quicker than one of three and one of one.
                    let registers = match (bottom - i).div_ceil(lanes) {
                        4 => 2,
                        registers => registers.min(H),
                    };
                    let last = (bottom - i - (registers - 1) * lanes).min(lanes);
                    if m > block {
                        for q in 0..width {
                            prefetch(
                                self.c.address(0, j + q).wrapping_add(i + height),
                                height * size_of::<T>(),
                            );
                        }
                    }
                    // SAFETY: `run` has checked the shapes, and the tile lies inside `c`.
                    unsafe {
                        match registers {
                            1 => self.tile::<S, 1, W, true>(s, &columns, i, last),
                            2 if H > 2 => self.tile::<S, 2, W, true>(s, &columns, i, last),
                            _ if last < lanes => self.tile::<S, H, W, true>(s, &columns, i, last),
                            _ => self.tile::<S, H, W, false>(s, &columns, i, last),
                        }
                    }
                    i += registers * lanes;
                }
                if let Some((i, held)) = &above {
                    self.above(*i, j, cols, |row, col, x| *x = held[col][row]);
                }
            }
            top = bottom;
        }
    }

    /// Visits the entries from row `i` on that lie above the diagonal in `cols` columns from `j` on.
    #[inline(always)]
    fn above(&self, i: usize, j: usize, cols: usize, mut visit: impl FnMut(usize, usize, &mut T)) {
        for col in 0..cols {
            for row in 0..(j + col).saturating_sub(i) {
                // SAFETY: `c` is not wide, so the entry is one of its own.
                visit(row, col, unsafe { &mut *self.c.address(i + row, j + col) });
            }
        }
    }

    /// # Safety
    /// The shapes agree, `i` starts a band, and `c` has these columns and `M` registers
    /// of rows from `i` on. The last has `last` rows, and is whole unless `SHORT`.
    #[inline(always)]
    #[allow(unused_assignments)]
    unsafe fn tile<S: Simd, const M: usize, const W: usize, const SHORT: bool>(
        &self,
        s: S,
        &Columns { j, cols, ref factors }: &Columns<T, W>,
        i: usize,
        last: usize,
    ) {
        let Self { a, b, c, end } = self;
        let (lanes, parts) = (T::lanes::<S>(), sums_per_column::<T, S>());
        let rows = Rows::<T, S, M, SHORT> { s, mask: T::first(s, last) };
        let depth = if matches!(end, End::Add { .. }) { a.cols } else { j };
        let (mut from, jump) = (a.row(i, lanes), a.jump(lanes));
        let (mut at, mut sums) = (0_isize, [[T::V::<S>::zeroed(); M]; W]);
        let (to, ld) = (c.address(0, j).wrapping_add(i), c.strides()[1]);
        let column = |q: usize| to.wrapping_offset(ld.wrapping_mul(q as isize));
        let value = |x: T| if T::IS_COMPLEX && b.conj { x.conj() } else { x };

        // SAFETY: the caller vouches for the tile, and the mask ends the last register with `c`.
        unsafe {
            for _ in 0..depth {
                let x = rows.load(from, jump);
                each!(w in W => {
                    let entry = factors[w / parts].wrapping_offset(at);
                    sums[w] = if const { sums_per_column::<T, S>() == 1 } {
                        rows.fma(x, value(*entry), sums[w])
                    } else {
                        rows.fma_real(x, *entry.cast::<T::Part>().wrapping_add(w % 2), sums[w])
                    };
                });
                from = from.wrapping_offset(a.strides[1]);
                at = at.wrapping_add(b.strides[1]);
            }
            if const { sums_per_column::<T, S>() == 2 } {
                let unit = value(T::from_parts(0.0, 1.0));
                each!(q in W / 2 => sums[q] = rows.fma(sums[2 * q + 1], unit, sums[2 * q]));
            }
            each!(q in W / sums_per_column::<T, S>() => if q < cols {
                let new = match *end {
                    End::Add { alpha, beta, .. } if beta.is_zero() => rows.times(sums[q], alpha),
                    End::Add { alpha, beta, .. } if beta.is_one() => {
                        rows.fma(sums[q], alpha, rows.load(column(q), lanes as isize))
                    }
                    End::Add { alpha, beta, .. } => {
                        rows.fma(rows.load(column(q), lanes as isize), beta, rows.times(sums[q], alpha))
                    }
                    End::Triangle { diagonal, inverse, first } => {
                        let (old, factor) = (rows.load(column(q), lanes as isize), diagonal[j + q - first]);
                        let new = if inverse {
                            rows.times(rows.fma(sums[q], -T::one(), old), factor)
                        } else {
                            rows.fma(old, factor, sums[q])
                        };
                        let x = if inverse { new } else { old };
                        each!(later in W / sums_per_column::<T, S>() => if later > q {
                            sums[later] = rows.fma(x, value(*factors[later].wrapping_offset(at)), sums[later]);
                        });
                        at = at.wrapping_add(b.strides[1]);
                        new
                    }
                };
                rows.store(column(q), new);
            });
        }
    }
}
