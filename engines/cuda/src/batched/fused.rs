//! The kernels behind a [`Fused`] call.

use orthant_core::Operand;
use orthant_core::call::{Fused, ScanMode, Task};

use super::kernel::{Job, Kernel, absent};

/// Up to this many right-hand sides are eliminated with the matrix, in registers.
const MOST_CARRIED: usize = 4;

/// The job that checks the input, if the work does not do so itself, and the job that does the work.
pub(super) fn jobs(call: &Fused) -> Option<(Option<Job>, Job)> {
    let (a, order) = (call.a, call.a.rows);
    let job = |kernel, operands: &[Operand], flags| Job {
        status: call.status.ptr,
        ..Job::new(kernel, operands, flags)
    };
    let screen = |mode, largest: Option<Operand>| {
        let mode = match mode {
            ScanMode::General => 0,
            ScanMode::Hermitian => 1,
            ScanMode::Lower => 2,
        };
        // Only QR wants the sizes, and only it is accurate for each column at that column's scale.
        let flags = [mode, largest.is_some().into()];
        Some(job(Kernel::Screen, &[a, largest.unwrap_or_else(absent)], flags))
    };
    Some(match call.task {
        Task::Lu { .. } => return None,
        Task::Solve { b, x } => {
            let carried = b.map(|b| b.cols).filter(|&cols| cols <= MOST_CARRIED).unwrap_or(0);
            let operands = [a, x, b.unwrap_or_else(absent)];
            (None, job(Kernel::FusedSolve { order, carried }, &operands, [0; 2]))
        }
        Task::Cholesky { mode, l, largest } => {
            let kernel = Kernel::FusedCholesky { order, whole: mode == ScanMode::Hermitian };
            (None, job(kernel, &[a, l, largest], [0; 2]))
        }
        Task::Qr { packed, tau, largest } => {
            (screen(ScanMode::General, Some(largest)), job(Kernel::Qr, &[a, tau, packed], [0; 2]))
        }
        Task::Eigh { mode, values, vectors } => {
            let operands = [a, values, absent(), vectors.unwrap_or_else(absent)];
            (screen(mode, None), job(Kernel::Eigh, &operands, [0; 2]))
        }
        Task::Svd { s, vectors } => {
            let work = match vectors {
                Some((u, vh)) => job(Kernel::Svd, &[a, s, absent(), u, vh], [0; 2]),
                None => job(Kernel::SingularValues, &[a, s], [0; 2]),
            };
            (screen(ScanMode::General, None), work)
        }
    })
}
