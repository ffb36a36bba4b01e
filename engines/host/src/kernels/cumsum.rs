//! Running sums down each column.

use orthant_core::call::CumSum;
use orthant_core::{Dtype, Operand};

use super::lane::Float;
use super::math::exact;
use super::strided::entry;
use super::tasks;
use crate::Threads;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &CumSum, threads: &Threads) {
    let CumSum { from, to } = call;
    tasks::share(threads, from.items * from.cols, from.len().saturating_mul(4), &|range| {
        for column in range {
            let (item, col) = (column / from.cols, column % from.cols);
            let [from, to] = [from, to].map(|x| x.item(item).block(0..x.rows, col..col + 1));
            // SAFETY: the column belongs to this task, and each arm has its type.
            unsafe {
                match from.dtype {
                    Dtype::F32 => compensated::<f32, 1>(from, to),
                    Dtype::F64 => compensated::<f64, 1>(from, to),
                    Dtype::C32 => compensated::<f32, 2>(from, to),
                    Dtype::C64 => compensated::<f64, 2>(from, to),
                    Dtype::Index | Dtype::Bool => wrapping(from, to),
                }
            }
        }
    });
}

/// For numbers of `P` parts. Sums of `f32` are precise enough in a plain `f64`.
unsafe fn compensated<F: Float, const P: usize>(from: Operand, to: Operand) {
    let mut sums = [(-0.0, -0.0); P];
    for row in 0..from.rows {
        // SAFETY: this is an entry of `from`.
        let mut parts = unsafe { entry::<[F; P]>(&from, 0, row, 0).read() };
        for (i, (part, sum)) in parts.iter_mut().zip(&mut sums).enumerate() {
            let x = if i == 1 && from.conj { -part.wide() } else { part.wide() };
            *sum = if F::IS_DOUBLE { exact::add(*sum, (x, -0.0)) } else { (sum.0 + x, -0.0) };
            *part = F::of(exact::round(*sum));
        }
        // SAFETY: this is an entry of `to`.
        unsafe { entry::<[F; P]>(&to, 0, row, 0).write(parts) };
    }
}

unsafe fn wrapping(from: Operand, to: Operand) {
    let mut sum = 0_isize;
    for row in 0..from.rows {
        // SAFETY: these are entries of `from` and `to`, which hold indices.
        unsafe {
            sum = sum.wrapping_add(entry::<isize>(&from, 0, row, 0).read());
            entry::<isize>(&to, 0, row, 0).write(sum);
        }
    }
}
