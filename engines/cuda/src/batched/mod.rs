//! Our own kernels for batches of small matrices: one launch, and a few lanes for each item.

mod fused;
mod kernel;

use orthant_core::call::{Triangular, TriangularOp};
use orthant_core::{Call, Diag, Dtype, Operand, Result, Side, Uplo, fail};

use kernel::{Job, Kernel, absent};

/// Beyond any `row − col` in these kernels.
const UNBOUNDED: i64 = 32;

/// Whether [`run`] takes the call. A single matrix is left to the vendor, which compiles nothing.
pub(crate) fn handles(call: &Call<'_>) -> bool {
    jobs(call).is_some_and(|(_, job)| job.operands[0].items > 1 && job.capacity().is_some())
}

/// Queues the call.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(queue: &crate::job::Job<'_>, call: &Call<'_>) -> Result<()> {
    let refuse = || fail::invalid_argument(call.name(), "no batched kernel takes this call");
    let (screen, job) = jobs(call).ok_or_else(refuse)?;
    if !job.status.is_null() {
        let (card, bytes) = (queue.card, Dtype::Index.size());
        // SAFETY: the status is one index that the call may write.
        card.check(unsafe { card.driver.fill(job.status, 0, bytes, queue.stream.raw) })?;
    }
    for job in screen.iter().chain([&job]) {
        // SAFETY: the job holds the call's operands, in the order that its kernel expects.
        unsafe { job.launch(queue, job.capacity().ok_or_else(refuse)?) }?;
    }
    Ok(())
}

/// The job that would do the call, whatever its size, after one that may have to check its input.
fn jobs(call: &Call<'_>) -> Option<(Option<Job>, Job)> {
    let plain = |kernel, operands: &[Operand]| Job::new(kernel, operands, [0; 2]);
    let job = match *call {
        Call::Fused(call) => return fused::jobs(&call),
        Call::Gemm(call) => {
            let job = Job::new(Kernel::Product, &[call.a, call.b, call.c], [-UNBOUNDED, UNBOUNDED]);
            Job { factors: [call.alpha, call.beta], ..job }
        }
        Call::Herk(call) => {
            let flags = if call.uplo == Uplo::Lower { [0, UNBOUNDED] } else { [-UNBOUNDED, 0] };
            let job = Job::new(Kernel::Product, &[call.a, call.a.t().conjugate(), call.c], flags);
            Job { factors: [call.alpha.into(), call.beta.into()], ..job }
        }
        Call::Triangular(call) => {
            let [a, b] = lower_on_the_left(&call);
            let kernel = match call.op {
                // With a lane for each column, too few lanes would have work.
                TriangularOp::Solve if b.cols <= b.rows.div_ceil(8) => Kernel::SolveFew,
                TriangularOp::Solve => Kernel::SolveMany,
                TriangularOp::Multiply => Kernel::Multiply,
            };
            Job::new(kernel, &[a, b], [(call.diag == Diag::Unit).into(), 0])
        }
        Call::Getrf(call) => plain(Kernel::Lu, &[call.a, call.perm, call.swaps, call.info]),
        Call::Potrf(call) => plain(Kernel::Cholesky, &[call.a, call.info]),
        Call::Geqrf(call) => plain(Kernel::Qr, &[call.a, call.tau, call.a]),
        Call::ApplyQ(call) => {
            Job::new(Kernel::ApplyQ, &[call.reflectors, call.tau, call.b], [call.adjoint.into(), 0])
        }
        Call::FormQ(call) => Job::new(Kernel::ApplyQ, &[call.a, call.tau, call.a], [0, 1]),
        Call::SignedQ(call) => Job::new(Kernel::ApplyQ, &[call.packed, call.tau, call.q], [0, 2]),
        Call::Eigh(call) => {
            let vectors = if call.vectors { call.a } else { absent() };
            plain(Kernel::Eigh, &[call.a, call.values, call.info, vectors])
        }
        Call::Svd(call) => match call.vectors {
            Some((u, vh)) => plain(Kernel::Svd, &[call.a, call.s, call.info, u, vh]),
            None => plain(Kernel::SingularValues, &[call.a, call.s, call.info]),
        },
        _ => return None,
    };
    Some((None, job))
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

/// The name and source of programs that between them use every kernel, type and capacity.
pub(crate) fn sources() -> Vec<(String, String)> {
    use Dtype::{C32, C64, F32, F64};
    use Kernel::*;

    let kernels =
        [Product, SolveFew, SolveMany, Multiply, Lu, Cholesky, Qr, Eigh, SingularValues, Svd];
    let small = kernels.into_iter().flat_map(|kernel| [F32, F64, C32, C64].map(|t| (kernel, t, 4)));
    let fused =
        [[F32, C64], [F64, C32]].into_iter().zip([true, false]).flat_map(|(types, first)| {
            let solve = FusedSolve { order: 3, carried: first.into() };
            let kernels = [Screen, solve, FusedCholesky { order: 3, whole: first }];
            kernels.into_iter().flat_map(move |kernel| types.map(|dtype| (kernel, dtype, 3)))
        });
    // These need the most shared memory.
    let large = kernel::CAPACITIES[1..].iter().map(|&capacity| (Svd, C64, capacity));
    let large = large.chain([(FusedSolve { order: 16, carried: 0 }, C64, 16)]);
    let sample = |(kernel, dtype, capacity): (Kernel, _, _)| {
        let source = kernel.with_template(dtype, capacity, |template| template.source());
        (format!("{kernel:?} {dtype} {capacity}"), source)
    };
    small.chain(fused).chain(large).map(sample).collect()
}
