//! Our own factorisations of one large matrix: narrow panels that stay in registers, around cuBLAS's
//! products. A column costs 2 µs here, and 2 to 5 in cuSOLVER, where little else runs meanwhile.
//!
//! Each `unsafe fn` here has the contract of [`Engine::run`](orthant_core::Engine::run).

mod lu;
mod values;

use orthant_core::call::Gemm;
use orthant_core::{Call, Dtype, Operand, Result, fail};

use crate::job::{Job, Together};
use crate::kernels::template::{Template, address, bytes, grid};
use crate::vendor;

/// The width of a panel, as in post.cu.
const W: usize = 32;

/// Threads in a block. In a panel each stands for one row.
const THREADS: usize = 256;

/// The most blocks of a panel, all of which must run at once.
const MOST_BLOCKS: usize = 96;

/// The most blocks in a cluster.
const LARGEST_CLUSTER: usize = 16;

/// The letters in the `Boxes` of post.cu.
const PANEL_LETTERS: usize = MOST_BLOCKS * 4 * W;

/// Lanes for each eigenvalue.
const TEAM: usize = 8;

/// Hopper, on which these were measured to win. Older cards have no clusters, and one that is slow
/// in `f64` would lose.
const ARCHITECTURE: i32 = 90;

/// A program: its name and its files.
type Files = (&'static str, &'static [&'static str]);

const POST: &str = include_str!("post.cu");
const LU: Files = ("blocked lu", &[POST, include_str!("lu.cu")]);
const VALUES: Files = (
    "blocked values",
    &[POST, include_str!("reflector.cu"), include_str!("to_band.cu"), include_str!("chase.cu")],
);

/// Whether [`run`] is the best way for the call.
pub(crate) fn suits(job: &Job<'_>, call: &Call<'_>) -> bool {
    let (a, least) = match call {
        Call::Getrf(call) => (&call.a, lu::LEAST_ORDER),
        Call::Eigh(call) if !call.vectors => (&call.a, values::LEAST_ORDER),
        _ => return false,
    };
    let card = job.card;
    card.architecture == ARCHITECTURE
        && card.is_cooperative
        && a.items == 1
        && a.ld().is_some()
        && a.rows.min(a.cols) >= least
        // A multiprocessor holds a block of a panel, or six of the chase.
        && a.rows <= (MOST_BLOCKS * THREADS).min(card.multiprocessors as usize * 6 * W)
}

pub(crate) unsafe fn run(job: &Job<'_>, call: &Call<'_>) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe {
        match call {
            Call::Getrf(call) => lu::getrf(job, call),
            Call::Eigh(call) => values::eigenvalues(job, call),
            _ => Err(fail::unsupported(call.name(), &job.card.name)),
        }
    }
}

/// The name and source of each program, in one real and one complex type.
pub(crate) fn sources() -> Vec<(String, String)> {
    let samples = [LU, VALUES].into_iter().flat_map(|x| [(x, Dtype::F64), (x, Dtype::C32)]);
    samples.map(|(x, dtype)| (format!("{} {dtype}", x.0), template(x, dtype).source())).collect()
}

fn template((name, files): Files, dtype: Dtype) -> Template<'static> {
    let constants = &[("THREADS", THREADS), ("MOST_BLOCKS", MOST_BLOCKS), ("TEAM", TEAM)];
    Template { name, dtype, constants, files }
}

/// The fields of a `Matrix` in post.cu.
fn matrix(a: &Operand) -> [i64; 4] {
    [address(a.ptr), a.col_stride as i64, a.rows as i64, a.cols as i64]
}

/// Memory for `letters` letters of post.cu, none of which has been sent.
fn post_box(job: &Job<'_>, dtype: Dtype, letters: usize) -> Result<[i64; 1]> {
    Ok([address(job.zeros(letters * 2 * dtype.size())?)])
}

/// A kernel of one of the programs.
struct Kernel(Template<'static>, &'static str);

impl Kernel {
    /// Launches at least `threads` threads.
    unsafe fn spread<const N: usize>(
        &self,
        job: &Job<'_>,
        threads: usize,
        arguments: [&[i64]; N],
    ) -> Result<()> {
        let grid = grid(threads.div_ceil(THREADS), THREADS)?;
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.0.launch(job, self.1, grid, &arguments.map(bytes)) }
    }

    /// Launches a thread for each of `rows`, in blocks of `threads` that wait for each other.
    unsafe fn together<const N: usize>(
        &self,
        job: &Job<'_>,
        [rows, threads]: [usize; 2],
        how: Together,
        arguments: [&[i64]; N],
    ) -> Result<()> {
        let (grid, arguments) = (grid(rows.div_ceil(threads), threads)?, arguments.map(bytes));
        // SAFETY: the caller vouches for the arguments.
        self.0.with_program(|x| unsafe { job.launch_together(x, self.1, grid, how, &arguments) })
    }

    /// The same in one cluster, if there is room for it.
    unsafe fn panel<const N: usize>(
        &self,
        job: &Job<'_>,
        [rows, threads]: [usize; 2],
        arguments: [&[i64]; N],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the arguments. A launch that is refused does nothing.
        let launch = |how| unsafe { self.together(job, [rows, threads], how, arguments) };
        if rows <= LARGEST_CLUSTER * threads && launch(Together::Cluster).is_ok() {
            return Ok(());
        }
        launch(Together::Grid)
    }
}

/// `c = alpha·a·b + beta·c`, unless `c` is empty.
unsafe fn product(job: &Job<'_>, [alpha, beta]: [f64; 2], [a, b, c]: [Operand; 3]) -> Result<()> {
    if c.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the operands.
    unsafe { vendor::gemm(job, &Gemm { alpha: alpha.into(), a, b, beta: beta.into(), c }) }
}
