//! Sorts and running sums, down each column.

use orthant_core::call::{CumSum, Sort};
use orthant_core::{Dtype, Element, Result, fail};

use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, operation};
use crate::kind::Kind;
use crate::{Array, Device, Ref};

/// Each of these sorts a vector, or each column on its own; for rows, go through [`t`](Self::t). NaN
/// counts as the largest value, and equal entries keep their order.
impl<T: Element + PartialOrd, D: Device, K: Kind> Ref<T, D, K> {
    /// A copy with the entries in ascending order.
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    #[doc(alias = "sort")]
    pub fn sorted(&self) -> Result<Array<T, D, K>> {
        operation("sorted", |_| picked(self.raw(), order(self.raw(), false)?.read()))
            .map(Array::wrap)
    }

    /// The positions of the entries, from the smallest entry to the largest.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![3.0, 1.0, 2.0, 1.0].argsort()?, vector![1, 3, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    pub fn argsort(&self) -> Result<Array<usize, D, K>> {
        let order = operation("argsort", |_| order(self.raw(), false))?;
        Ok(Array::wrap(order).known_below(Some(self.raw().rows)))
    }

    /// The `k` largest entries, the largest first, and their positions.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![3.0, 9.0, 5.0].top_k(2)?, (vector![9.0, 5.0], vector![1, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if there are fewer than `k`.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn top_k(&self, k: usize) -> Result<(Array<T, D, K>, Array<usize, D, K>)> {
        let (values, positions) = operation("top_k", |op| top(op, self.raw(), k))?;
        Ok((Array::wrap(values), Array::wrap(positions).known_below(Some(self.raw().rows))))
    }
}

impl<T: Element + std::ops::Add, D: Device, K: Kind> Ref<T, D, K> {
    /// The running sums of a vector, or down each column. Their error does not grow with the length.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![1.0, 2.0, 3.0].cumsum()?, vector![1.0, 3.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn cumsum(&self) -> Result<Array<T, D, K>> {
        operation("cumsum", |_| running_sums(self.raw())).map(Array::wrap)
    }
}

fn order(keys: Raw<'_>, descending: bool) -> Result<Tensor> {
    if keys.dtype == Dtype::Bool {
        return order(keys.lazy().cast(Dtype::Index).temp()?.read(), descending);
    }
    let mut order = Tensor::unfilled(keys.cx, Dtype::Index, keys.dims())?;
    if !keys.is_empty() {
        keys.cx.run(Sort { keys: *keys, descending, order: *order.write() })?;
    }
    Ok(order)
}

fn picked(x: Raw<'_>, rows: Raw<'_>) -> Result<Tensor> {
    x.lazy().gather(rows, Tree::cols(x.cols)).eval()
}

fn top(op: &'static str, x: Raw<'_>, k: usize) -> Result<(Tensor, Tensor)> {
    if k > x.rows {
        return Err(fail::invalid_argument(
            op,
            format!("`k` is {k}, but there are {} entries", x.rows),
        ));
    }
    let positions = Tensor::copy_of(order(x, true)?.read().row_range(0..k))?;
    Ok((picked(x, positions.read())?, positions))
}

fn running_sums(from: Raw<'_>) -> Result<Tensor> {
    let mut to = Tensor::unfilled(from.cx, from.dtype, from.dims())?;
    if !from.is_empty() {
        from.cx.run(CumSum { from: *from, to: *to.write() })?;
    }
    Ok(to)
}
