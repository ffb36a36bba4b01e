//! `b − r − a·x` in doubled precision.
//!
//! A sum is an `f64` and its error. Products of `f32` are exact in `f64`, so they need no error.
//! Complex numbers are handled as their `P` parts, so all vector loops are real.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use orthant_core::call::Residual;
use orthant_core::{Dtype, Operand};

use super::lane::Float;
use super::math::exact::{self, two_product};
use super::math::real::{exponent, ldexp};
use super::scratch::Bytes;
use super::simd::{Isa, prefetch, vectorized};
use super::strided::{self, Strided, entry};
use super::tasks;
use crate::Threads;

/// The real numbers of `a` that one vector loop takes: a page of `f64`.
const RUN: usize = 512;

/// The rows of `a` that share one packed run of `x`, when `a` is read along its rows.
const DOT_ROWS: usize = 8;

/// Shorter rows do not pay for adding up the lanes of a dot product.
const LONG_ROW: usize = 32;

/// Fewer rows do not fill the vector loop over a column.
const FEW_ROWS: usize = 8;

const LANES: usize = 16;

/// A value and its error.
type Sum = (f64, f64);

#[inline(always)]
fn add_product<F: Float>(sum: Sum, a: F, x: f64, isa: Isa) -> Sum {
    if F::IS_DOUBLE {
        exact::add(sum, two_product(a.wide(), x, isa))
    } else {
        (isa.mul_add(a.wide(), x, sum.0), sum.1)
    }
}

fn negated((value, error): Sum) -> Sum {
    (-value, -error)
}

/// The real and imaginary part of an entry.
#[inline(always)]
unsafe fn read<F: Float, const P: usize>(
    x: &Operand,
    item: usize,
    row: usize,
    col: usize,
) -> [f64; 2] {
    // SAFETY: the caller names an entry of `x`, whose type is `[F; P]`.
    let parts = unsafe { entry::<[F; P]>(x, item, row, col).read() };
    let im = if P == 2 { parts[P - 1].wide() } else { 0.0 };
    [parts[0].wide(), if x.conj { -im } else { im }]
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &Residual, threads: &Threads) {
    // SAFETY: each arm has the operands' type.
    unsafe {
        match call.out.dtype {
            Dtype::F32 => all::<f32, 1>(call, threads),
            Dtype::F64 => all::<f64, 1>(call, threads),
            Dtype::C32 => all::<f32, 2>(call, threads),
            _ => all::<f64, 2>(call, threads),
        }
    }
}

unsafe fn all<F: Float, const P: usize>(call: &Residual, threads: &Threads) {
    let Residual { a, out, .. } = call;
    let row_major = a.col_stride.unsigned_abs() < a.row_stride.unsigned_abs();
    let along_rows = a.cols >= LONG_ROW && (row_major || a.rows < FEW_ROWS);
    let height = if along_rows { DOT_ROWS } else { RUN / P };
    let blocks = out.rows.div_ceil(height);
    let work = out.len().saturating_mul(a.cols).saturating_mul(3 * P * P);
    tasks::share(threads, out.items * blocks * out.cols, work, &|range| {
        // Columns run fastest, so that a block of `a` is still in the cache for the next.
        let (mut col, rest) = (range.start % out.cols, range.start / out.cols);
        let (mut top, mut item) = (rest % blocks * height, rest / blocks);
        for _ in range {
            let rows = top..out.rows.min(top + height);
            // SAFETY: each block of each column belongs to one task.
            unsafe {
                if along_rows {
                    by_rows::<F, P>(call, item, rows, col);
                } else if a.rows < FEW_ROWS {
                    by_entries::<F, P>(call, item, col);
                } else {
                    by_columns::<F, P>(call, item, rows, col);
                }
            }
            col += 1;
            if col == out.cols {
                (col, top) = (0, top + height);
            }
            if top >= out.rows {
                (top, item) = (0, item + 1);
            }
        }
    });
}

/// `len` entries of `a` as stored, `stride` apart, in place or copied to `buffer`.
#[inline(always)]
unsafe fn stored_run<'a, F>(
    a: &Operand,
    first: *mut u8,
    stride: isize,
    len: usize,
    buffer: *mut u8,
) -> &'a [F] {
    let (from, len3) = (Strided { ptr: first, strides: [stride, 0, 0] }, [len, 1, 1]);
    let parts = len * (a.dtype.size() / size_of::<F>());
    // SAFETY: the caller names entries of `a`, and a buffer with room for them.
    unsafe {
        if from.is_packed(len3) {
            return slice::from_raw_parts(first.cast(), parts);
        }
        strided::copy(a.dtype, len3, from, Strided::packed(buffer, len3));
        slice::from_raw_parts(buffer.cast(), parts)
    }
}

/// Computes one column of a small item.
#[inline(never)]
unsafe fn by_entries<F: Float, const P: usize>(call: &Residual, item: usize, col: usize) {
    vectorized(
        #[inline(always)]
        // SAFETY: these are entries of `a` and `x`, and the column is this task's.
        |isa| unsafe {
            for row in 0..call.a.rows {
                let (mut re, mut im) = ((0.0, 0.0), (0.0, 0.0));
                for k in 0..call.a.cols {
                    let (a, x) =
                        (read::<F, P>(&call.a, item, row, k), read::<F, P>(&call.x, item, k, col));
                    re = add_product(re, F::of(a[0]), x[0], isa);
                    if P == 2 {
                        re = add_product(re, F::of(a[1]), -x[1], isa);
                        im = add_product(
                            add_product(im, F::of(a[0]), x[1], isa),
                            F::of(a[1]),
                            x[0],
                            isa,
                        );
                    }
                }
                finish::<F, P>(call, item, row, col, [re, im]);
            }
        },
    );
}

/// Computes up to `RUN / P` rows of one column, as a sum of columns of `a`.
#[inline(never)]
unsafe fn by_columns<F: Float, const P: usize>(
    call: &Residual,
    item: usize,
    rows: Range<usize>,
    col: usize,
) {
    let Residual { a, x, .. } = call;
    let len = rows.len() * P;
    // For each part of x, the values and then the errors of its products with the parts of a.
    let mut sums = [MaybeUninit::<f64>::uninit(); 4 * RUN];
    let sums = &mut sums[..2 * P * len];
    sums.fill(MaybeUninit::new(0.0));
    // SAFETY: they have just been initialised.
    let sums = unsafe { sums.assume_init_mut() };
    let mut buffer = Bytes::<{ RUN * 8 }>::new();
    vectorized(
        #[inline(always)]
        |isa| {
            for k in 0..a.cols {
                let first = a.address(item, rows.start, k);
                if rows.len() < a.rows && a.row_stride == 1 {
                    prefetch(a.address(item, rows.start, k + 1), len * size_of::<F>());
                }
                // SAFETY: these are entries of `a` and `x`, and the run fits the buffer.
                let (column, factors) = unsafe {
                    let column = stored_run::<F>(a, first, a.row_stride, rows.len(), buffer.ptr());
                    (column, read::<F, P>(x, item, k, col))
                };
                for (part, &factor) in factors[..P].iter().enumerate() {
                    let (values, errors) = sums[2 * part * len..].split_at_mut(len);
                    for ((value, error), &a) in values.iter_mut().zip(errors).zip(column) {
                        (*value, *error) = add_product((*value, *error), a, factor, isa);
                    }
                }
            }
        },
    );
    let sum =
        |x_part: usize, at: usize| (sums[2 * x_part * len + at], sums[(2 * x_part + 1) * len + at]);
    for (i, row) in rows.enumerate() {
        let mut product = [sum(0, P * i), (0.0, 0.0)];
        if P == 2 {
            let of_im = |x_part| {
                if a.conj { negated(sum(x_part, P * i + 1)) } else { sum(x_part, P * i + 1) }
            };
            product =
                [exact::add(product[0], negated(of_im(1))), exact::add(sum(1, P * i), of_im(0))];
        }
        // SAFETY: the entry is this task's.
        unsafe { finish::<F, P>(call, item, row, col, product) };
    }
}

/// Computes up to [`DOT_ROWS`] rows of one column, as dot products.
#[inline(never)]
unsafe fn by_rows<F: Float, const P: usize>(
    call: &Residual,
    item: usize,
    rows: Range<usize>,
    col: usize,
) {
    let Residual { a, x, .. } = call;
    let mut products = [[(0.0, 0.0); 2]; DOT_ROWS];
    let mut buffer = Bytes::<{ RUN * 8 }>::new();
    // What the stored parts of a row are multiplied by, for each part of the product.
    let mut factors = [[0.0; RUN]; P];
    let sign = if a.conj { -1.0 } else { 1.0 };
    for left in (0..a.cols).step_by(RUN / P) {
        let len = (a.cols - left).min(RUN / P);
        for k in 0..len {
            // SAFETY: this is an entry of `x`.
            let [re, im] = unsafe { read::<F, P>(x, item, left + k, col) };
            for (factors, pair) in factors.iter_mut().zip([[re, -sign * im], [im, sign * re]]) {
                factors[P * k..][..P].copy_from_slice(&pair[..P]);
            }
        }
        for (row, product) in rows.clone().zip(&mut products) {
            let first = a.address(item, row, left);
            // SAFETY: these are entries of `a`, and they fit the buffer.
            let run = unsafe { stored_run::<F>(a, first, a.col_stride, len, buffer.ptr()) };
            for (sum, factors) in product.iter_mut().zip(&factors) {
                *sum = exact::add(*sum, dot(run, &factors[..run.len()]));
            }
        }
    }
    for (row, product) in rows.zip(products) {
        // SAFETY: the entry is this task's.
        unsafe { finish::<F, P>(call, item, row, col, product) };
    }
}

#[inline(never)]
fn dot<F: Float>(a: &[F], x: &[f64]) -> Sum {
    vectorized(
        #[inline(always)]
        |isa| {
            let ((a_chunks, a_rest), (x_chunks, x_rest)) =
                (a.as_chunks::<LANES>(), x.as_chunks::<LANES>());
            let (mut values, mut errors) = ([0.0; LANES], [0.0; LANES]);
            for (a, x) in a_chunks.iter().zip(x_chunks) {
                for i in 0..LANES {
                    (values[i], errors[i]) = add_product((values[i], errors[i]), a[i], x[i], isa);
                }
            }
            // Otherwise the compiler lays the lanes out for the sum below, and shuffles in the loop.
            let (mut values, mut errors) = std::hint::black_box((values, errors));
            for half in [8, 4, 2, 1] {
                for i in 0..half {
                    (values[i], errors[i]) =
                        exact::add((values[i], errors[i]), (values[i + half], errors[i + half]));
                }
            }
            let mut sum = (values[0], errors[0]);
            for (&a, &x) in a_rest.iter().zip(x_rest) {
                sum = add_product(sum, a, x, isa);
            }
            sum
        },
    )
}

/// Writes an entry of the output, given the parts of that entry of `a·x`.
#[inline(always)]
unsafe fn finish<F: Float, const P: usize>(
    call: &Residual,
    item: usize,
    row: usize,
    col: usize,
    product: [Sum; 2],
) {
    // SAFETY: `b`, `r` and `out` have this entry.
    unsafe {
        let term =
            |x: &Option<Operand>| x.as_ref().map_or([0.0; 2], |x| read::<F, P>(x, item, row, col));
        let (b, r) = (term(&call.b), term(&call.r));
        let mut out = [F::zero(); P];
        for (part, out) in out.iter_mut().enumerate() {
            let (value, error) =
                exact::add(exact::two_sum(b[part], -r[part]), negated(product[part]));
            *out = F::of(if F::IS_DOUBLE && !(value + error).is_finite() {
                let pairs = |k: usize| {
                    let (a, x) =
                        (read::<F, P>(&call.a, item, row, k), read::<F, P>(&call.x, item, k, col));
                    if part == 0 {
                        [(-a[0], x[0]), (a[1], x[1])]
                    } else {
                        [(-a[0], x[1]), (-a[1], x[0])]
                    }
                };
                scaled_sum([(b[part], 1.0), (-r[part], 1.0)], call.a.cols, &pairs)
            } else {
                exact::round((value, error))
            });
        }
        entry::<[F; P]>(&call.out, item, row, col).write(out);
    }
}

/// The sum of the products of the pairs in `first` and in `pairs(0..len)`, scaled so that nothing
/// overflows on the way.
#[cold]
fn scaled_sum(first: [(f64, f64); 2], len: usize, pairs: &dyn Fn(usize) -> [(f64, f64); 2]) -> f64 {
    /// The exponent that the largest product is given, with room above for any number of them.
    const TOP: f64 = 950.0;
    let terms = || first.into_iter().chain((0..len).flat_map(pairs));
    let is_finite = |&(a, x): &(f64, f64)| a.is_finite() && x.is_finite();
    if !terms().all(|term| is_finite(&term)) {
        return terms().filter(|term| !is_finite(term)).map(|(a, x)| a * x).sum();
    }
    let terms = || terms().filter(|&(a, x)| a != 0.0 && x != 0.0);
    let largest = terms().map(|(a, x)| exponent(a.abs()) + exponent(x.abs())).fold(TOP, f64::max);
    let sum = terms().fold((0.0, 0.0), |sum, (a, x)| {
        let k = exponent(a.abs());
        exact::add(sum, two_product(ldexp(a, -k), ldexp(x, k + TOP - largest), Isa { fma: true }))
    });
    ldexp(exact::round(sum), largest - TOP)
}
