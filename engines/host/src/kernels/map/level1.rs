//! BLAS 1 and the norms on real, contiguous columns, each as one loop.
//!
//! These wait for memory alone. Step by step, a tile's loads would stop while the rest is computed.

use std::ops::Range;
use std::{array, slice};

use num_traits::{One, Zero};
use orthant_core::call::{Binary, Map, Op, Over, Reduce, Reg, Unary};
use orthant_core::{Dtype, Operand, Region, Result};

use super::fold::{Fold, Sum, in_lanes};
use super::plan::TILE;
use super::reduce::SMALLEST_PLAIN_NORM;
use crate::Threads;
use crate::kernels::lane::Float;
use crate::kernels::math::exact;
use crate::kernels::scratch;
use crate::kernels::simd::vectorized;
use crate::kernels::tasks::{self, GRAIN};

/// The entries that have a result of their own. Fixed, so that the bits do not depend on threads.
const PIECE: usize = 1 << 15;
/// The rows that are summed side by side, and the columns that are added to them at a time.
const STRIP: usize = 2048;
const GROUP: usize = 4;

/// A sum and its error, or an extreme and its position.
type Partial = (f64, f64);

/// Runs the map if it is one of these loops, and says whether it did.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
#[inline]
pub(super) unsafe fn run(map: &Map<'_>, threads: &Threads) -> Result<bool> {
    let [items, rows, cols] = map.dims;
    if items != 1 || rows.saturating_mul(cols) < TILE || map.region != Region::All {
        return Ok(false);
    }
    let dtype = map.steps[0].dtype;
    // SAFETY: all steps, and so all inputs that they load, have the type of the arm.
    unsafe {
        match dtype {
            _ if map.steps.iter().any(|step| step.dtype != dtype) => Ok(false),
            Dtype::F32 => typed::<f32>(Program(map), threads),
            Dtype::F64 => typed::<f64>(Program(map), threads),
            _ => Ok(false),
        }
    }
}

#[derive(Clone, Copy)]
struct Program<'a>(&'a Map<'a>);

impl<'a> Program<'a> {
    fn op(self, step: Reg) -> Op {
        self.0.steps[usize::from(step)].op
    }

    fn input(self, step: Reg) -> Option<&'a Operand> {
        let Op::Load(i) = self.op(step) else { return None };
        Some(&self.0.inputs[usize::from(i)])
    }

    fn packed(self, step: Reg) -> Option<&'a Operand> {
        self.input(step).filter(|x| x.is_packed())
    }

    /// A packed input, and the constant that the step multiplies it by.
    fn multiple(self, step: Reg) -> Option<(&'a Operand, f64)> {
        let Op::Binary(Binary::Mul | Binary::Scale, x, y) = self.op(step) else { return None };
        [(x, y), (y, x)].into_iter().find_map(|(x, y)| match self.op(y) {
            Op::Constant(i) => Some((self.packed(x)?, self.0.constants[usize::from(i)].re)),
            _ => None,
        })
    }
}

/// Some entries of a packed operand, or of a column, from `first` on.
#[inline(always)]
unsafe fn entries<'a, F>(first: *mut u8, range: &Range<usize>) -> &'a [F] {
    // SAFETY: the caller vouches for the entries.
    unsafe { slice::from_raw_parts(first.cast::<F>().add(range.start), range.len()) }
}

unsafe fn typed<F: Float>(program: Program<'_>, threads: &Threads) -> Result<bool> {
    let (Program(map), last) = (program, (program.0.steps.len() - 1) as Reg);
    let (out, len) = (&map.out, map.dims[1] * map.dims[2]);
    let Some((reduce, over)) = map.reduce else {
        // SAFETY: the contracts are the same.
        return Ok(unsafe { update::<F>(program, last, threads) });
    };
    let whole = out.len() == 1;
    let sum = |piece: Piece<'_>| {
        in_pieces(len, threads, piece, Sum::<F>::merge, Sum::<F>::empty()).map(exact::round)
    };
    // SAFETY: each piece reads its own entries of inputs that are packed, and `out` has the type
    // that the reduction gives.
    unsafe {
        let result = match (reduce, program.op(last)) {
            (Reduce::Norm, Op::Load(_)) if whole && let Some(x) = program.packed(last) => {
                let norm = sum(&|range| squares::<F>(entries(x.ptr, &range)))?.sqrt();
                if !(SMALLEST_PLAIN_NORM..f64::MAX).contains(&norm) {
                    return Ok(false);
                }
                norm
            }
            (Reduce::Sum, Op::Binary(Binary::Mul, x, y))
                if whole && let (Some(x), Some(y)) = (program.packed(x), program.packed(y)) =>
            {
                sum(&|range| dot::<F>(entries(x.ptr, &range), entries(y.ptr, &range)))?
            }
            (_, Op::Unary(Unary::Abs, x)) if let Some(x) = program.input(x) => match reduce {
                Reduce::Sum if !whole => return Ok(lines::<F>(x, over, out, threads)),
                _ if !whole || !x.is_packed() => return Ok(false),
                Reduce::Sum => sum(&|range| magnitudes::<F>(entries(x.ptr, &range)))?,
                Reduce::Max | Reduce::ArgMax => {
                    let piece = |range| largest::<F>(entries(x.ptr, &range), range.start);
                    let beats =
                        |b: Partial, a: Partial| !a.0.is_nan() && (b.0 > a.0 || b.0.is_nan());
                    let first = |a, b| if beats(b, a) { b } else { a };
                    let (size, at) = in_pieces(len, threads, &piece, first, (0.0, 0.0))?;
                    if reduce == Reduce::ArgMax {
                        out.ptr.cast::<usize>().write(at as usize);
                        return Ok(true);
                    }
                    size
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        out.ptr.cast::<F>().write(F::of(result));
    }
    Ok(true)
}

/// `out = out·c` or `out = out + x·c`, rounded as the program's steps would.
unsafe fn update<F: Float>(program: Program<'_>, last: Reg, threads: &Threads) -> bool {
    let out = &program.0.out;
    let is_out = |x: &Operand| x.coincides(out);
    let added = |(own, other)| {
        program.packed(own).filter(|y| is_out(y))?;
        program.multiple(other).filter(|(x, _)| !is_out(x)).map(|(x, c)| (Some(x), c))
    };
    let found = match program.op(last) {
        Op::Binary(Binary::Add, x, y) => [(x, y), (y, x)].into_iter().find_map(added),
        _ => program.multiple(last).filter(|(x, _)| is_out(x)).map(|(_, c)| (None, c)),
    };
    let Some((x, c)) = found else { return false };
    tasks::share(threads, out.len(), 2 * out.len(), &|range| {
        // SAFETY: the task has these entries of `out` to itself, and `x` shares none with it.
        let (y, x) = unsafe {
            let y = slice::from_raw_parts_mut(out.ptr.cast::<F>().add(range.start), range.len());
            (y, x.map(|x| entries::<F>(x.ptr, &range)))
        };
        let c = F::of(c);
        vectorized(
            #[inline(always)]
            move |_| match x {
                Some(x) => {
                    for (y, &x) in y.iter_mut().zip(x) {
                        *y = *y + x * c;
                    }
                }
                None => {
                    for y in y {
                        *y = *y * c;
                    }
                }
            },
        );
    });
    true
}

type Piece<'a> = &'a (dyn Fn(Range<usize>) -> Partial + Sync);

/// Joins the results of the pieces of `0..len`, in their order.
fn in_pieces(
    len: usize,
    threads: &Threads,
    piece: Piece<'_>,
    join: impl Fn(Partial, Partial) -> Partial,
    empty: Partial,
) -> Result<Partial> {
    let count = len.div_ceil(PIECE);
    scratch::with_vec(count, |memory| {
        let results = &Operand::matrix(memory.as_mut_ptr().cast::<f64>(), 2, count);
        let result = |i: usize| results.address(0, 0, i).cast::<Partial>();
        // SAFETY: the vector has room for a result for each piece, which one task writes.
        unsafe {
            tasks::share(threads, count, len, &|range| {
                range.for_each(|i| result(i).write(piece(i * PIECE..len.min((i + 1) * PIECE))));
            });
            (0..count).map(|i| result(i).read()).fold(empty, join)
        }
    })
}

/// The compensated sum of the plain sums of the tiles of `0..len`.
#[inline(always)]
fn by_tiles<F: Float>(len: usize, tile: impl Fn(Range<usize>) -> f64) -> Partial {
    vectorized(
        #[inline(always)]
        |_| {
            let mut sum = Sum::<F>::empty();
            for start in (0..len).step_by(TILE) {
                sum = Sum::<F>::merge(sum, (tile(start..len.min(start + TILE)), -0.0));
            }
            sum
        },
    )
}

#[rustfmt::skip]
fn squares<F: Float>(x: &[F]) -> Partial {
    by_tiles::<F>(x.len(), #[inline(always)] |tile| {
        in_lanes::<16, _, _>(&x[tile], 0.0, |x| x.wide() * x.wide(), |a, b| a + b)
    })
}

#[rustfmt::skip]
fn magnitudes<F: Float>(x: &[F]) -> Partial {
    by_tiles::<F>(x.len(), #[inline(always)] |tile| {
        in_lanes::<16, _, _>(&x[tile], F::zero(), F::abs, |a, b| a + b).wide()
    })
}

#[rustfmt::skip]
fn dot<F: Float>(x: &[F], y: &[F]) -> Partial {
    by_tiles::<F>(x.len(), #[inline(always)] |tile| {
        let (x, y) = (x[tile.clone()].as_chunks::<16>(), y[tile].as_chunks::<16>());
        let mut lanes = [F::zero(); 16];
        for (x, y) in x.0.iter().zip(y.0) {
            for i in 0..16 {
                lanes[i] = lanes[i] + x[i] * y[i];
            }
        }
        let total = in_lanes::<16, _, _>(&std::hint::black_box(lanes), F::zero(), |x| x, |a, b| a + b);
        x.1.iter().zip(y.1).fold(total, |total, (&x, &y)| total + x * y).wide()
    })
}

/// The first NaN or else the first largest magnitude, and its position if that of `x` is `start`.
fn largest<F: Float>(x: &[F], start: usize) -> Partial {
    // All NaN count alike.
    let nan = F::infinity().magnitude_bits() + F::Bits::one();
    vectorized(
        #[inline(always)]
        |_| {
            let (mut best, mut place) = (F::Bits::zero(), 0);
            for (i, tile) in x.chunks(TILE).enumerate() {
                let mut size = F::Bits::zero();
                for x in tile {
                    size = size.max(x.magnitude_bits());
                }
                if size.min(nan) > best {
                    (best, place) = (size.min(nan), i * TILE);
                }
            }
            let found = x[place..].iter().position(|x| x.magnitude_bits() >= best);
            let at = place + found.unwrap_or(0);
            (x[at].abs().wide(), (start + at) as f64)
        },
    )
}

/// The sums of the magnitudes in each row or column, if long columns or rows are contiguous.
unsafe fn lines<F: Float>(x: &Operand, over: Over, out: &Operand, threads: &Threads) -> bool {
    let turned = x.row_stride != 1;
    let (x, down) = (&if turned { x.t() } else { *x }, (over == Over::EachCol) != turned);
    // With few lines, only the general way has work for all threads.
    if x.row_stride != 1 || x.rows < TILE || (down && x.cols < TILE) {
        return false;
    }
    // SAFETY: each task has its own entries of `out`, and reads parts of the columns of `x`.
    unsafe {
        let column = |j: usize, rows: &Range<usize>| entries::<F>(x.address(0, 0, j), rows);
        let put = |i: usize, sum| out.address(0, i, 0).cast::<F>().write(Sum::<F>::finish(sum));
        if down {
            tasks::share(threads, x.cols, x.len(), &|cols| {
                cols.for_each(|j| put(j, magnitudes(column(j, &(0..x.rows)))));
            });
            return true;
        }
        // Long runs of rows come from memory fastest, so each thread gets one.
        let sharers = if x.len() < 2 * GRAIN { 1 } else { threads.count() };
        let height = x.rows.div_ceil(sharers).next_multiple_of(64).min(STRIP);
        tasks::share(threads, x.rows.div_ceil(height), x.len(), &|runs| {
            let end = x.rows.min(runs.end * height);
            for top in (runs.start * height..end).step_by(STRIP) {
                let rows = top..end.min(top + STRIP);
                let (values, errors) = across(rows.len(), x.cols, &|j| column(j, &rows));
                rows.enumerate().for_each(|(i, row)| put(row, (values[i], errors[i])));
            }
        });
    }
    true
}

/// The sums of the magnitudes in each of `len` rows, and their errors.
fn across<'a, F: Float>(
    len: usize,
    cols: usize,
    column: &dyn Fn(usize) -> &'a [F],
) -> ([f64; STRIP], [f64; STRIP]) {
    let (mut values, mut errors, zeros) = ([0.0; STRIP], [0.0; STRIP], [F::zero(); STRIP]);
    for left in (0..cols).step_by(GROUP) {
        let [a, b, c, d]: [&[F]; GROUP] =
            array::from_fn(|j| if left + j < cols { column(left + j) } else { &zeros });
        let (values, errors) = (&mut values[..len], &mut errors[..len]);
        vectorized(
            #[inline(always)]
            move |_| {
                let (a, b, c, d, errors) =
                    (&a[..len], &b[..len], &c[..len], &d[..len], &mut errors[..len]);
                for (i, value) in values[..len].iter_mut().enumerate() {
                    let sum = (a[i].abs() + b[i].abs()) + (c[i].abs() + d[i].abs());
                    (*value, errors[i]) = Sum::<F>::merge((*value, errors[i]), (sum.wide(), -0.0));
                }
            },
        );
    }
    (values, errors)
}
