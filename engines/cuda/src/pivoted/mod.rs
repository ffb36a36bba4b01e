//! The pivoted factorisations and the update of a Cholesky factor, for which cuSOLVER has no routine
//! in all four types.
//!
//! Every choice is made on the device, so the launches depend on the shapes alone and nothing is
//! read back. Each `unsafe fn` here has the contract of [`Engine::run`](orthant_core::Engine::run).

use orthant_core::call::{CholeskyUpdate, Gemm, Geqp3, Herk, Hetrf, Pstrf};
use orthant_core::{Call, Dtype, Operand, Result, Uplo, c64, fail};

use crate::job::Job;
use crate::kernels::template::{Template, address, bytes, grid, view};
use crate::launch::Queue;
use crate::vendor;

/// The columns of a panel: one warp's worth.
const PANEL: usize = 32;

/// As the kernels' launch bounds say.
const MOST_THREADS: usize = 1024;
const UPDATE_THREADS: usize = 128;

/// The rows that a thread takes when many blocks run at once, so that sums cost little beside them.
const ROWS_PER_THREAD: usize = 8;

const BLOCK: &str = include_str!("block.cu");

/// A program's name and files.
struct Kernels(&'static str, [&'static str; 2]);

static LDL: Kernels = Kernels("ldl", [BLOCK, include_str!("ldl.cu")]);
static CHOLESKY: Kernels = Kernels("pivoted cholesky", [BLOCK, include_str!("cholesky.cu")]);
static QR: Kernels = Kernels("pivoted qr", [BLOCK, include_str!("qr.cu")]);
static UPDATE: Kernels = Kernels("cholesky update", [BLOCK, include_str!("update.cu")]);

impl Kernels {
    fn template(&self, dtype: Dtype) -> Template<'_> {
        Template { name: self.0, dtype, constants: &[("PANEL", PANEL)], files: &self.1 }
    }

    /// Launches a kernel whose parameters are `views` and then `words`. The block is rounded to
    /// whole warps.
    unsafe fn launch(
        &self,
        job: &Job<'_>,
        entry: &'static str,
        [blocks, threads]: [usize; 2],
        views: &[Operand],
        words: &[i64],
    ) -> Result<()> {
        let fields: Vec<_> = views.iter().map(view).collect();
        let arguments = fields.iter().map(|view| &view[..]).chain(words.chunks(1)).map(bytes);
        let grid = grid(blocks, threads.clamp(1, MOST_THREADS).next_multiple_of(32))?;
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            self.template(views[0].dtype).launch(job, entry, grid, &arguments.collect::<Vec<_>>())
        }
    }
}

/// The name and source of each program, for each type.
pub(crate) fn sources() -> Vec<(String, String)> {
    let of = |kernels: &Kernels| {
        [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64]
            .map(|dtype| (format!("{} {dtype}", kernels.0), kernels.template(dtype).source()))
    };
    [&LDL, &CHOLESKY, &QR, &UPDATE].into_iter().flat_map(of).collect()
}

pub(crate) fn handles(call: &Call<'_>) -> bool {
    matches!(call, Call::Hetrf(_) | Call::Pstrf(_) | Call::Geqp3(_) | Call::CholeskyUpdate(_))
}

pub(crate) unsafe fn run(job: &Job<'_>, call: &Call<'_>) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe {
        match call {
            Call::Hetrf(call) => hetrf(job, call),
            Call::Pstrf(call) => pstrf(job, call),
            Call::Geqp3(call) => geqp3(job, call),
            Call::CholeskyUpdate(call) => update(job, call),
            _ => Err(fail::unsupported(call.name(), &job.card.name)),
        }
    }
}

/// Where each panel starts and ends.
fn panels(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).step_by(PANEL).map(move |start| (start, n.min(start + PANEL)))
}

unsafe fn hetrf(job: &Job<'_>, &Hetrf { a, below, perm }: &Hetrf) -> Result<()> {
    let (items, n, width) = (a.items, a.rows, PANEL.min(a.rows) + 1);
    let factor = || {
        let ptr = job.scratch(items * n * width * a.dtype.size());
        ptr.map(|ptr| Operand::packed(ptr, a.dtype, items, n, width))
    };
    let (left, right, reached) = (factor()?, factor()?, job.scratch(items * size_of::<i64>())?);
    let [below, perm, reached] = [below.ptr, perm.ptr, reached].map(address);
    for (start, end) in panels(n) {
        let words = [below, perm, reached, n as i64, start as i64, end as i64];
        let [l, w] = [left, right].map(|x| x.block(end..n, 0..width));
        let c = a.block(end..n, end..n);
        let update = Gemm { alpha: -c64::ONE, a: l, b: w.t().conjugate(), beta: c64::ONE, c };
        // SAFETY: the call is valid, and the kernel writes all that the product reads of the scratch.
        unsafe {
            LDL.launch(job, "ldl_panel", [items, n], &[a, left, right], &words)?;
            if end < n {
                vendor::run(job, &update.into())?;
            }
        }
    }
    Ok(())
}

unsafe fn pstrf(job: &Job<'_>, &Pstrf { a, cutoff, perm, rank }: &Pstrf) -> Result<()> {
    let (items, n, cutoff) = (a.items, a.rows, cutoff.to_bits() as i64);
    let notes = job.scratch(items * (n + 1) * size_of::<f64>())?;
    let [perm, rank, notes] = [perm.ptr, rank.ptr, notes].map(address);
    for (start, end) in panels(n) {
        let words = [perm, rank, notes, cutoff, n as i64, start as i64, end as i64];
        let (l, c) = (a.block(end..n, start..end), a.block(end..n, end..n));
        let update = Herk { alpha: -1.0, a: l, beta: 1.0, c, uplo: Uplo::Lower };
        // SAFETY: the call is valid, and the two blocks lie apart.
        unsafe {
            CHOLESKY.launch(job, "cholesky_panel", [items, n], &[a], &words)?;
            if end < n {
                job.scoped(|| vendor::run(job, &update.into()))?;
            }
        }
    }
    Ok(())
}

unsafe fn geqp3(job: &Job<'_>, &Geqp3 { a, tau, perm }: &Geqp3) -> Result<()> {
    let [items, m, n] = a.dims();
    let lengths = address(job.scratch(items * n * size_of::<f64>())?);
    for done in 0..=tau.rows {
        let words = [address(perm.ptr), lengths, m as i64, n as i64, done as i64 - 1];
        // SAFETY: the call is valid, and each choice reads lengths that the launch before it wrote.
        unsafe {
            if done > 0 {
                QR.launch(job, "qr_choose", [items, m.max(n)], &[a, tau], &words)?;
            }
            if done < n {
                let shape = [items * (n - done), (m - done) / ROWS_PER_THREAD];
                QR.launch(job, "qr_reflect", shape, &[a, tau], &words[1..])?;
            }
        }
    }
    Ok(())
}

unsafe fn update(job: &Job<'_>, call: &CholeskyUpdate) -> Result<()> {
    let CholeskyUpdate { l, x, downdate, info } = *call;
    let [items, n, count] = x.dims();
    let rotation_bytes = l.dtype.size() + 2 * l.dtype.real().size();
    let rotations = address(job.scratch(items * count * PANEL * rotation_bytes)?);
    for (start, end) in panels(n) {
        let words =
            |second| [rotations, second, n as i64, count as i64, start as i64, downdate.into()];
        // SAFETY: the call is valid, and the first kernel writes the rotations that the second reads.
        unsafe {
            UPDATE.launch(
                job,
                "update_diagonal",
                [items, PANEL],
                &[l, x],
                &words(address(info.ptr)),
            )?;
            if end < n {
                let shape = [(items * (n - end)).div_ceil(UPDATE_THREADS), UPDATE_THREADS];
                UPDATE.launch(job, "update_below", shape, &[l, x], &words(items as i64))?;
            }
        }
    }
    Ok(())
}
