//! The one order of complex eigenvalues.

use orthant_core::call::{CumSum, Unary};
use orthant_core::{Dtype, Result};

use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};

/// The places of a column's entries in ascending order. Equal entries keep their order.
pub(super) fn ascending(keys: Tree<'_>) -> Result<Tensor> {
    Tensor::order_of(keys.temp()?.read(), false)
}

/// The places of `values` by their real parts and, among ties, by their imaginary parts. Neighbours
/// are tied if their real parts differ by no more than the `margins` of both.
pub(super) fn by_parts(values: Raw<'_>, margins: Raw<'_>) -> Result<Tensor> {
    let by_real = ascending(values.lazy().re())?;
    let sorted = values.lazy().take_rows(&by_real).temp()?;
    let margins = margins.lazy().take_rows(&by_real).temp()?;
    let previous = || Tree::rows(values.rows) - 1.0;
    let gaps = sorted.lazy().re() - sorted.lazy().take_rows(previous()).re();
    let margins = margins.lazy().min(margins.lazy().take_rows(previous()));
    let starts = gaps.gt(margins).cast(Dtype::Index).temp()?;
    let mut groups = Tensor::temp(values.cx, Dtype::Index, values.dims())?;
    values.cx.run(CumSum { from: *starts, to: *groups.write() })?;

    let by_imaginary = ascending(sorted.lazy().unary(Unary::Im))?;
    let by_group = ascending(groups.lazy().take_rows(&by_imaginary))?;
    by_real.lazy().take_rows(by_imaginary.lazy().take_rows(&by_group)).temp()
}
