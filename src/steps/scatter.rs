//! Writing rows at indices, counting indices, and permutations.

use orthant_core::call::{Reduce, Scatter};
use orthant_core::{Dtype, Element, Result, Scalar, fail};

use crate::expr::Argument;
use crate::fusion::{Tree, count, describe};
use crate::gate::{Dest, Raw, Tensor, operation};
use crate::kind::{Kind, Matrices, One};
use crate::{Device, Ref};

type IndicesRef<D> = Ref<usize, D, One>;

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// Overwrites row `indices[i]`, or that entry of a vector, with row `i` of `from`. Where an index
    /// repeats, the last row stays.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut x = Vector::zeros(3);
    /// x.put_rows(&vector![2, 0], &vector![5.0, 7.0])?;
    /// assert_eq!(x, vector![7.0, 0.0, 5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) or [`Error::OutOfRange`](crate::Error::OutOfRange).
    /// Nothing is written then. The indices are checked as by
    /// [`take_rows`](crate::expr::Arrange::take_rows).
    #[track_caller]
    #[doc(alias("put", "scatter"))]
    pub fn put_rows<'a>(
        &mut self,
        indices: impl Argument<'a, usize, D, Kind = One>,
        from: &Self,
    ) -> Result<()> {
        operation("put_rows", |op| scatter(op, indices.into_tree(), from.raw(), false, self.dest()))
    }

    /// Reorders the rows, or the entries of a vector, so that row `i` is the old row `order[i]`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut x = vector![10.0, 20.0, 30.0];
    /// x.permute_rows(&vector![2, 0, 1])?;
    /// assert_eq!(x, vector![30.0, 10.0, 20.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), [`Error::OutOfRange`](crate::Error::OutOfRange) or
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless `order` has each row once.
    #[track_caller]
    #[doc(alias = "laswp")]
    pub fn permute_rows(&mut self, order: &IndicesRef<D>) -> Result<()> {
        operation("permute_rows", |op| permute(op, order.raw(), self.dest()))
    }
}

impl<T: Element, D: Device, K: Matrices> Ref<T, D, K> {
    /// Reorders the columns so that column `j` is the old column `order[j]`.
    ///
    /// # Errors
    /// As for [`permute_rows`](Self::permute_rows).
    #[track_caller]
    #[doc(alias = "lapmt")]
    pub fn permute_cols(&mut self, order: &IndicesRef<D>) -> Result<()> {
        operation("permute_cols", |op| permute(op, order.raw(), self.dest().t()))
    }
}

impl<T: Scalar, D: Device, K: Kind> Ref<T, D, K> {
    /// Adds row `i` of `from` to row `indices[i]`. The order of the additions is fixed, so the result
    /// repeats exactly.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (labels, x) = (vector![1, 0, 1], vector![1.0, 2.0, 4.0]);
    /// let mut sums = Vector::zeros(2);
    /// sums.add_rows_at(&labels, &x)?;
    /// assert_eq!((sums, labels.counts(2)?), (vector![2.0, 5.0], vector![1, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`put_rows`](Self::put_rows).
    #[track_caller]
    #[doc(alias("scatter_add", "index_add"))]
    pub fn add_rows_at<'a>(
        &mut self,
        indices: impl Argument<'a, usize, D, Kind = One>,
        from: &Self,
    ) -> Result<()> {
        operation("add_rows_at", |op| {
            scatter(op, indices.into_tree(), from.raw(), true, self.dest())
        })
    }
}

impl<D: Device> IndicesRef<D> {
    /// Overwrites entry `i` with how often `i` occurs in `indices`, for loops that allocate nothing.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (labels, mut counts): (Indices, Indices) = (vector![2, 0, 2], vector![9, 9, 9]);
    /// counts.assign_counts(&labels)?;
    /// assert_eq!(counts, vector![1, 0, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`counts`](crate::expr::Arrange::counts). Nothing is written then.
    #[track_caller]
    pub fn assign_counts<'a>(
        &mut self,
        indices: impl Argument<'a, usize, D, Kind = One>,
    ) -> Result<()> {
        operation("counts", |op| count(op, indices.into_tree(), self.dest()))
    }
}

fn scatter(
    op: &'static str,
    indices: Tree<'_>,
    from: Raw<'_>,
    add: bool,
    to: Dest<'_>,
) -> Result<()> {
    indices.check()?;
    to.cx.admit(op, from.cx)?;
    let count = indices.dims()[1];
    let wanted = [to.items, count, to.cols];
    if from.dims() != wanted {
        let shape = describe(from.dims());
        let detail = format!("`from` is {shape}, but {count} indices need {}", describe(wanted));
        return Err(fail::shape(op, detail));
    }
    indices.with_indices(op, to.cx, to.rows, |indices| {
        if from.is_empty() {
            return Ok(());
        }
        to.cx.run(Scatter { from: *from, indices: *indices.shared(to.items), add, to: *to })
    })
}

fn permute(op: &'static str, order: Raw<'_>, x: Dest<'_>) -> Result<()> {
    x.cx.admit(op, order.cx)?;
    if order.rows != x.rows {
        let detail =
            format!("`order` has {} entries, but there are {} to order", order.rows, x.rows);
        return Err(fail::shape(op, detail));
    }
    let mut counts = Tensor::temp(x.cx, Dtype::Index, order.dims())?;
    count(op, order.lazy(), counts.write())?;
    if counts.lazy().ne(1.0).any()? {
        let twice: usize = counts.lazy().per_item(Reduce::ArgMax).read()?;
        return Err(fail::invalid_argument(op, format!("`order` holds {twice} more than once")));
    }
    x.lazy().take_rows(order).store(x)
}
