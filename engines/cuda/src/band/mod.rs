//! Our own kernels for banded and packed matrices, and for rotations.
//!
//! A product has a thread for each entry of its result. Elimination and substitution go from column
//! to column, so one block takes a matrix or a right-hand side, through a window in shared memory.
//!
//! Each `unsafe fn` here has the contract of [`Engine::run`](orthant_core::Engine::run).

use orthant_core::call::{Band, BandProduct, BandSolve, Rotate};
use orthant_core::{Call, Dtype, Layout, Operand, Rest, Result, Scheme, c64, fail};

use crate::kernels::template::{Template, address, bytes, grid, view};
use crate::launch::Queue;

/// As in the `.cu` files.
const THREADS: usize = 256;
const WARP: usize = 32;

/// Up to this many updates in a step, one thread is done before a warp has met at its barriers.
const MOST_FOR_THREAD: usize = 4;
/// Up to this many, a warp is done before a block has.
const MOST_FOR_WARP: usize = 256;

/// Whether [`run`] takes the call.
pub(crate) fn handles(call: &Call<'_>) -> bool {
    match call {
        Call::BandSolve(call) => call.a.scheme.layout == Layout::Band,
        Call::BandProduct(_) | Call::BandLu(_) | Call::BandCholesky(_) | Call::Rotate(_) => true,
        _ => false,
    }
}

pub(crate) unsafe fn run(queue: &dyn Queue, call: &Call<'_>) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe {
        match call {
            Call::BandProduct(call) => product(queue, call),
            Call::BandLu(call) => factor(queue, &call.a, Some(&call.pivots), &call.info),
            Call::BandCholesky(call) => factor(queue, &call.a, None, &call.info),
            Call::BandSolve(call) => solve(queue, call),
            Call::Rotate(call) => rotate(queue, call),
            _ => Err(fail::invalid_argument(call.name(), "no kernel takes this call")),
        }
    }
}

/// The name and source of each program.
pub(crate) fn sources() -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for dtype in [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64] {
        sources.push((format!("band_products_{dtype}"), products(dtype).source()));
        for team in [1, WARP, THREADS] {
            let source = steps(dtype, &[("TEAM", team)]).source();
            sources.push((format!("band_steps_{team}_{dtype}"), source));
        }
    }
    sources
}

fn products(dtype: Dtype) -> Template<'static> {
    let files = &[include_str!("product.cu"), include_str!("rotate.cu")];
    Template { name: "band products", dtype, constants: &[], files }
}

fn steps<'a>(dtype: Dtype, team: &'a [(&'static str, usize); 1]) -> Template<'a> {
    let files = &[include_str!("team.cu"), include_str!("factor.cu"), include_str!("solve.cu")];
    Template { name: "band steps", dtype, constants: team, files }
}

/// The threads that share a step of so many updates.
fn team(updates: usize) -> usize {
    match updates {
        ..=MOST_FOR_THREAD => 1,
        _ if updates <= MOST_FOR_WARP => WARP,
        _ => THREADS,
    }
}

fn constant(x: c64) -> [i64; 2] {
    [x.re, x.im].map(|part| part.to_bits() as i64)
}

/// `Band` of `team.cu`.
fn band(a: &Band) -> [i64; 5] {
    let Scheme { cols, lower, upper, .. } = a.scheme;
    let ld = a.entries.ld().unwrap_or(0);
    [address(a.entries.ptr), ld as i64, cols as i64, lower as i64, upper as i64]
}

unsafe fn product(queue: &dyn Queue, call: &BandProduct) -> Result<()> {
    let (entries, scheme, y) = (&call.a.entries, &call.a.scheme, &call.y);
    let [origin, step, curve] = scheme.addressing(entries.ld().unwrap_or(0)).map(|n| n as i64);
    let [rows, cols, lower, upper] =
        [scheme.rows, scheme.cols, scheme.lower, scheme.upper].map(|n| n as i64);
    let a = [address(entries.ptr), origin, step, curve, rows, cols, lower, upper];
    let [along, across] = call.actions().map(|action| action.map_or(-1, i64::from));
    let work =
        [y.rows as i64, y.cols as i64, along, across, (scheme.rest == Rest::Hermitian).into()];
    let ([alpha, beta], [x, to]) = ([call.alpha, call.beta].map(constant), [&call.x, y].map(view));
    let arguments = [&alpha[..], &a, &x, &beta, &to, &work].map(bytes);
    let grid = grid(y.len().div_ceil(THREADS), THREADS)?;
    // SAFETY: the arguments are those of `band_product`, which reads only stored entries.
    unsafe { products(y.dtype).launch(queue, "band_product", grid, &arguments) }
}

unsafe fn rotate(queue: &dyn Queue, call: &Rotate) -> Result<()> {
    let Rotate { h, x, y } = *call;
    let closer = x.col_stride.unsigned_abs() < x.row_stride.unsigned_abs();
    let [x, y] = if closer { [x.t(), y.t()] } else { [x, y] };
    let [items, rows, cols] = x.dims().map(|n| n as i64);
    let (work, matrix) =
        ([items, rows, cols, h.is_none().into()], h.unwrap_or_default().map(constant));
    let views = [&x, &y].map(view);
    let arguments = [matrix.as_flattened(), &views[0], &views[1], &work].map(bytes);
    let grid = grid(x.len().div_ceil(THREADS), THREADS)?;
    // SAFETY: the arguments are those of `rotate`, in which each thread has one pair of entries.
    unsafe { products(x.dtype).launch(queue, "rotate", grid, &arguments) }
}

/// LU if there are `pivots`, otherwise Cholesky.
unsafe fn factor(
    queue: &dyn Queue,
    a: &Band,
    pivots: Option<&Operand>,
    info: &Operand,
) -> Result<()> {
    let Scheme { lower, upper, .. } = a.scheme;
    let team = [("TEAM", team(lower.saturating_mul(lower.max(upper))))];
    let entry = if pivots.is_some() { "band_lu" } else { "band_cholesky" };
    let outputs = [pivots.map_or(0, |pivots| address(pivots.ptr)), address(info.ptr)];
    let fields = band(a);
    let arguments = [bytes(&fields), bytes(&outputs)];
    // SAFETY: the arguments are those of both kernels, and the band is packed.
    unsafe { steps(a.entries.dtype, &team).launch(queue, entry, grid(1, THREADS)?, &arguments) }
}

unsafe fn solve(queue: &dyn Queue, call: &BandSolve) -> Result<()> {
    let (scheme, b) = (&call.a.scheme, &call.b);
    let team = [("TEAM", team(scheme.lower + scheme.upper).min(WARP))];
    let pivots = call.pivots.map_or(0, |pivots| address(pivots.ptr));
    let work = [pivots, call.adjoint.into(), (scheme.rest == Rest::UnitDiagonal).into()];
    let (a, sides) = (band(&call.a), view(b));
    let arguments = [&a[..], &sides, &work].map(bytes);
    let grid = grid(b.cols, THREADS)?;
    // SAFETY: the arguments are those of `band_solve`, in which each block has one column of `b`.
    unsafe { steps(b.dtype, &team).launch(queue, "band_solve", grid, &arguments) }
}
