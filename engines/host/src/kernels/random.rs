//! Uniform and normal numbers from the counter-based generator.

use std::f64::consts::FRAC_PI_2;

use orthant_core::call::{Distribution, Random};
use orthant_core::{Dtype, Operand, Scalar, philox, with_scalar};

use super::math::real;
use super::simd::vectorized;
use super::strided::entry;
use super::tasks;
use crate::Threads;

/// The numbers that are drawn in one vector loop.
const BLOCK: usize = 128;

/// Drawing a number takes about as long as this many simple operations.
const WORK_PER_ENTRY: usize = 16;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &Random, threads: &Threads) {
    let to = &call.to;
    let normal = call.distribution == Distribution::Normal;
    let draw = if to.dtype.real() == Dtype::F32 && !normal { uniform::<24> } else { uniform::<53> };
    tasks::share(threads, to.len(), to.len().saturating_mul(WORK_PER_ENTRY), &|range| {
        let (mut u, mut v) = ([0.0; BLOCK], [0.0; BLOCK]);
        for first in range.clone().step_by(BLOCK) {
            let len = BLOCK.min(range.end - first);
            let (u, v) = (&mut u[..len], &mut v[..len]);
            draw(call.seed, first as u64, u, v);
            if normal {
                to_normal(u, v, to.dtype.is_complex());
            }
            // SAFETY: these positions belong to this task, and the entries have the type `T`.
            with_scalar!(to.dtype, T => unsafe { store::<T>(*to, first, u, v) }, ());
        }
    });
}

#[inline(never)]
fn uniform<const BITS: u32>(seed: u64, first: u64, u: &mut [f64], v: &mut [f64]) {
    vectorized(
        #[inline(always)]
        move |_| {
            let mut position = first;
            for (u, v) in u.iter_mut().zip(v) {
                [*u, *v] = philox::uniform_pair(seed, position, BITS);
                position = position.wrapping_add(1);
            }
        },
    );
}

/// The Box–Muller transform.
#[inline(never)]
fn to_normal(u: &mut [f64], v: &mut [f64], complex: bool) {
    let variance = if complex { 1.0 } else { 2.0 };
    vectorized(
        #[inline(always)]
        move |isa| {
            for (u, v) in u.iter_mut().zip(v) {
                let radius = (-variance * real::ln(1.0 - *u, isa)).sqrt();
                let quarters = (4.0 * *v).round_ties_even();
                let angle = (4.0 * *v - quarters) * FRAC_PI_2;
                *u = radius * real::turned_sin(angle, quarters + 1.0, isa);
                *v = radius * real::turned_sin(angle, quarters, isa);
            }
        },
    );
}

/// Writes the entries from position `first` on.
unsafe fn store<T: Scalar>(to: Operand, first: usize, re: &[f64], im: &[f64]) {
    if to.is_packed() {
        for (position, (&re, &im)) in (first..).zip(re.iter().zip(im)) {
            // SAFETY: the caller names positions in `to`.
            unsafe { to.ptr.cast::<T>().add(position).write(T::from_parts(re, im)) };
        }
        return;
    }
    let (mut row, column) = (first % to.rows, first / to.rows);
    let (mut col, mut item) = (column % to.cols, column / to.cols);
    for (&re, &im) in re.iter().zip(im) {
        // SAFETY: the caller names positions in `to`.
        unsafe { entry::<T>(&to, item, row, col).write(T::from_parts(re, im)) };
        row += 1;
        if row == to.rows {
            (row, col) = (0, col + 1);
            if col == to.cols {
                (col, item) = (0, item + 1);
            }
        }
    }
}
