//! Our own kernels for batches of small matrices: one launch, and a few lanes for each item.

mod kernel;

use orthant_core::call::{Triangular, TriangularOp};
use orthant_core::{Call, Diag, Operand, Result, Side, Uplo, fail};

use crate::launch::Queue;
use kernel::{Job, Kernel};

/// Beyond any `row − col` in these kernels.
const UNBOUNDED: i64 = 32;

/// Whether [`run`] takes the call. A single matrix is left to the vendor, which compiles nothing.
pub(crate) fn handles(call: &Call<'_>) -> bool {
    with_job(call, |job| job.operands[0].items > 1 && job.capacity().is_some()) == Some(true)
}

/// Queues the call.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(queue: &dyn Queue, call: &Call<'_>) -> Result<()> {
    // SAFETY: the job holds the call's operands, in the order that its kernel expects.
    let launch =
        |job: Job<'_>| job.capacity().map(|capacity| unsafe { job.launch(queue, capacity) });
    let refuse = || Err(fail::invalid_argument(call.name(), "no batched kernel takes this call"));
    with_job(call, launch).flatten().unwrap_or_else(refuse)
}

/// Shows `body` the job that would do the call, whatever its size.
fn with_job<R>(call: &Call<'_>, body: impl FnOnce(Job<'_>) -> R) -> Option<R> {
    let (kernel, operands, flags): (_, &[Operand], _) = match *call {
        Call::Gemm(call) => {
            let (operands, factors) = (&[call.a, call.b, call.c], [call.alpha, call.beta]);
            let flags = [-UNBOUNDED, UNBOUNDED];
            return Some(body(Job { kernel: Kernel::Product, operands, flags, factors }));
        }
        Call::Herk(call) => {
            let operands = &[call.a, call.a.t().conjugate(), call.c];
            let flags = if call.uplo == Uplo::Lower { [0, UNBOUNDED] } else { [-UNBOUNDED, 0] };
            let factors = [call.alpha.into(), call.beta.into()];
            return Some(body(Job { kernel: Kernel::Product, operands, flags, factors }));
        }
        Call::Triangular(call) => {
            let [a, b] = lower_on_the_left(&call);
            let kernel = match call.op {
                // With a lane for each column, too few lanes would have work.
                TriangularOp::Solve if b.cols <= b.rows.div_ceil(8) => Kernel::SolveFew,
                TriangularOp::Solve => Kernel::SolveMany,
                TriangularOp::Multiply => Kernel::Multiply,
            };
            (kernel, &[a, b], [call.diag == Diag::Unit, false])
        }
        Call::Getrf(call) => (Kernel::Lu, &[call.a, call.perm, call.swaps, call.info], [false; 2]),
        Call::Potrf(call) => (Kernel::Cholesky, &[call.a, call.info], [false; 2]),
        Call::Geqrf(call) => (Kernel::Qr, &[call.a, call.tau], [false; 2]),
        Call::ApplyQ(call) => {
            (Kernel::ApplyQ, &[call.reflectors, call.tau, call.b], [call.adjoint, false])
        }
        Call::FormQ(call) => (Kernel::ApplyQ, &[call.a, call.tau, call.a], [false, true]),
        Call::Eigh(call) => {
            (Kernel::Eigh, &[call.a, call.values, call.info], [call.vectors, false])
        }
        Call::Svd(call) => match call.vectors {
            Some((u, vh)) => (Kernel::Svd, &[call.a, call.s, call.info, u, vh], [false; 2]),
            None => (Kernel::SingularValues, &[call.a, call.s, call.info], [false; 2]),
        },
        _ => return None,
    };
    Some(body(Job::new(kernel, operands, flags)))
}

/// The operands of the same work with a lower triangle on the left.
fn lower_on_the_left(call: &Triangular) -> [Operand; 2] {
    let (a, b, uplo) = match call.side {
        Side::Left => (call.a, call.b, call.uplo),
        Side::Right => (call.a.t(), call.b.t(), call.uplo.flipped()),
    };
    match uplo {
        Uplo::Lower => [a, b],
        Uplo::Upper => [a.rows_reversed().t().rows_reversed().t(), b.rows_reversed()],
    }
}

/// The name and source of programs that use every kernel with every type, and every capacity.
pub(crate) fn sources() -> Vec<(String, String)> {
    use Kernel::*;
    use orthant_core::Dtype::{C32, C64, F32, F64};

    let kernels =
        [Product, SolveFew, SolveMany, Multiply, Lu, Cholesky, Qr, Eigh, SingularValues, Svd];
    let small = kernels.into_iter().flat_map(|kernel| [F32, F64, C32, C64].map(|t| (kernel, t, 4)));
    // The SVD needs the most shared memory.
    let large = kernel::CAPACITIES[1..].iter().map(|&capacity| (Svd, C64, capacity));
    let sample = |(kernel, dtype, capacity): (Kernel, _, _)| {
        let source = kernel.with_template(dtype, capacity, |template| template.source());
        (format!("{kernel:?} {dtype} {capacity}"), source)
    };
    small.chain(large).map(sample).collect()
}
