//! Unknowns in which rows of very different weights do not disturb each other.
//!
//! Rounding in heavy rows can outweigh light ones altogether. So the rows are taken in layers of like
//! weight, and the unknowns are turned until each layer holds exact zeros for the directions that it
//! and the heavier ones leave open.

use orthant_core::call::Reduce;
use orthant_core::{Dtype, Result, c64};

use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::linalg::scaling::{exponents, is_present, unit_shifts};
use crate::linalg::svd::{self, Vectors};
use crate::linalg::{Faults, rank};

/// What rounding leaves of a row that is a combination of others, in units of ε times the terms.
const NOISE: f64 = 4.0;

/// The bits by which the rows of a layer may differ. A solution can lose twice as many.
pub(super) fn layer_depth(dtype: Dtype) -> f64 {
    (-dtype.epsilon().log2() / 8.0).round()
}

/// New unknowns `y`, with `x = 2^cols·basis·y`, of which each row sees only the first few.
pub(super) struct Staircase {
    /// The matrix, with its columns shifted by `cols`.
    pub(super) a: Tensor,
    pub(super) cols: Tensor,
    /// Its first `rank` columns span the rows.
    pub(super) basis: Tensor,
    pub(super) rank: usize,
    /// The rows, heaviest first.
    pub(super) order: Tensor,
    /// For each of those, how many unknowns it sees.
    pub(super) widths: Tensor,
    /// For each of those, zero if a reflection is to end in it: as many as a layer adds to the rank.
    /// One that ended in a spare heavy row would pass its residual on to the light ones.
    pub(super) spare: Tensor,
    layers: usize,
}

fn count(mask: Tree<'_>) -> Result<usize> {
    mask.cast(Dtype::Index).per_item(Reduce::Sum).read()
}

/// The rows, each with its largest entry in [1, 2).
fn level_rows(a: Tree<'_>) -> Result<Tensor> {
    let shifts = unit_shifts(exponents(a.clone().t()))?;
    a.ldexp(shifts.lazy().broadcast_cols()).temp()
}

impl Staircase {
    /// For rows that are to be multiplied by `roots`. `None` if the heaviest layer settles all.
    pub(super) fn new(faults: &mut Faults, a: Raw<'_>, roots: Raw<'_>) -> Result<Option<Self>> {
        let stairs = Self::build(faults, a, roots, unit_shifts(exponents(a.lazy()))?, true)?;
        if stairs.rank == a.cols {
            return Ok((stairs.layers > 1).then_some(stairs));
        }
        let svd = svd::Factors::new(faults, level_rows(stairs.a.lazy())?.read(), Vectors::None)?;
        if svd.rank(rank::cutoff(faults.op, a, None)?).read::<usize>()? == a.cols {
            return Self::build(faults, a, roots, stairs.cols, false).map(Some);
        }
        // The solution of least norm is that of the columns as they are.
        let cols = Tensor::zeros(a.cx, roots.dtype, stairs.cols.dims())?;
        Self::build(faults, a, roots, cols, true).map(Some)
    }

    /// If `wary`, it allows for what nearly dependent heavy rows do to the directions they leave open.
    fn build(
        faults: &mut Faults,
        a: Raw<'_>,
        roots: Raw<'_>,
        cols: Tensor,
        wary: bool,
    ) -> Result<Self> {
        let (cx, dtype, [_, m, n]) = (a.cx, a.dtype, a.dims());
        let a = a.lazy().ldexp(cols.lazy().broadcast_rows()).temp()?;
        let sizes = (exponents(a.lazy()).per_row(Reduce::Max) + exponents(roots.lazy())).temp()?;
        let order = Tensor::order_of(sizes.read(), true)?;
        let sizes = sizes.lazy().take_rows(&order).temp()?;
        let filled = |value: f64| {
            let mut x = Tensor::temp(cx, Dtype::Index, [1, m, 1])?;
            maps::fill(x.write(), value.into()).map(|()| x)
        };
        let (mut widths, mut spare) = (filled(n as f64)?, filled(1.0)?);
        let mut basis = Tensor::identity(cx, dtype, [1, n, n])?;
        let mut gains = Tensor::zeros(cx, dtype, [1, n, n])?;

        let (mut start, mut rank, mut layers) = (0, 0, 0);
        let present = count(is_present(sizes.lazy()))?;
        while start < present && rank < n {
            let floor = sizes.read().row(start).lazy().broadcast() - layer_depth(dtype);
            let end = count(sizes.lazy().ge(floor))?;
            let rows = level_rows(a.lazy().take_rows(order.read().row_range(start..end)))?;
            let found = take_directions(faults, rows.read(), basis.write(), gains.write(), rank)?;
            if !wary {
                maps::fill(gains.write(), c64::ZERO)?;
            }
            rank += found;
            maps::fill(widths.write().row_range(start..end), (rank as f64).into())?;
            maps::fill(spare.write().row_range(start..start + found), c64::ZERO)?;
            (start, layers) = (end, layers + 1);
        }
        Ok(Self { a, cols, basis, rank, order, widths, spare, layers })
    }
}

/// Turns the columns of `basis` from `rank` on, so that those which `rows` see come first, and says
/// how many they are. Each row of `gains` tells which combination of earlier rows makes a direction.
fn take_directions(
    faults: &mut Faults,
    rows: Raw<'_>,
    basis: Dest<'_>,
    gains: Dest<'_>,
    rank: usize,
) -> Result<usize> {
    let (n, eps, turned) = (rows.cols, rows.dtype.epsilon(), (rows.lazy() * basis).temp()?);
    let size = rows.lazy().per_item(Reduce::Norm).read_f64()?;
    let known = gains.read().block(0..rank, 0..rank);
    let shares = (turned.read().col_range(0..rank).lazy() * known).temp()?;
    let terms = size.hypot(shares.lazy().per_item(Reduce::Norm).read_f64()?).min(size / eps.sqrt());
    let floor = rank::cutoff(faults.op, rows, None)? * size + NOISE * eps * terms;

    let wanted = if rows.rows < n - rank { Vectors::Full } else { Vectors::Thin };
    let svd = svd::Factors::new(faults, turned.read().col_range(rank..n), wanted)?;
    let values = svd.s.lazy().ldexp(-svd.inverse_shift()).temp()?;
    let found = count(values.lazy().gt(floor))?;
    let (new, values) = (gains.row_range(rank..rank + found), values.read().row_range(0..found));
    let earlier = svd.u.read().col_range(0..found).adjoint().lazy() * &shares;
    (-earlier).unscale(values.lazy().broadcast_cols()).store(new.col_range(0..rank))?;
    let own = Tree::from(size).over_each(values).cast(rows.dtype);
    own.store(new.col_range(rank..rank + found).diagonal())?;
    let open = basis.col_range(rank..n);
    (open.lazy() * svd.vh.read().adjoint()).temp()?.lazy().store(open)?;
    Ok(found)
}
