//! Which items of a batch have failed, and why.
//!
//! Algorithms test a whole batch with one number. Only when that shows a fault do they read each
//! item's status back and judge it on the host.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use orthant_core::{Dtype, Element, Error, Result, c64, fail};

use crate::check;
use crate::device::{Device, context};
use crate::fusion::Tree;
use crate::gate::{Context, Dest, Tensor, operation, transfer};
use crate::kind::Kind;
use crate::{Array, Ref, Vector};

/// The first error of each item that has failed in the operation `op`.
#[derive(Clone, Debug)]
pub struct Faults {
    pub(crate) op: &'static str,
    /// Otherwise there is one matrix, and its first error ends the operation.
    batched: bool,
    failed: BTreeMap<usize, Error>,
}

impl Faults {
    pub(crate) fn single(op: &'static str) -> Self {
        Self { op, batched: false, failed: BTreeMap::new() }
    }

    pub(crate) fn is_batched(&self) -> bool {
        self.batched
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.failed.is_empty()
    }

    pub(crate) fn record(&mut self, item: usize, error: Error) -> Result<()> {
        if !self.batched {
            return Err(error);
        }
        self.failed.entry(item).or_insert(error);
        Ok(())
    }

    /// Takes over the faults of an earlier operation on the same items.
    pub(crate) fn inherit(&mut self, earlier: &Self) -> Result<()> {
        earlier.failed.iter().try_for_each(|(&item, error)| self.record(item, error.clone()))
    }

    /// Records `error(op, code)` for each item whose index in `codes` is not zero.
    pub(crate) fn flag(
        &mut self,
        codes: Tree<'_>,
        error: impl Fn(&'static str, usize) -> Error,
    ) -> Result<()> {
        nonzero(codes)?
            .into_iter()
            .try_for_each(|(item, code)| self.record(item, error(self.op, code)))
    }

    /// Records an overflow for each item of a result that is not finite.
    pub(crate) fn require_finite(&mut self, result: Tree<'_>) -> Result<()> {
        // The host scans an array ten times as fast as it runs the program below.
        let is_scanned = result.is_array() && result.dims()[0] == 1 && result.device()?.is_host();
        if is_scanned && result.clone().with_value(super::intake::is_finite)? {
            return Ok(());
        }
        let codes = (!result.is_finite()).cast(Dtype::Index).largest();
        self.flag(codes, |op, _| fail::overflow(op))
    }

    /// True for each of `items` items that has not failed.
    fn succeeded(&self, cx: &Context, items: usize) -> Result<Tensor> {
        let mut good = vec![true; items];
        self.failed.range(..items).for_each(|(&item, _)| good[item] = false);
        transfer::write_statuses(cx, &good)
    }

    /// Overwrites the items that have failed.
    pub(crate) fn replace(&self, x: Dest<'_>, with: Tree<'_>) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.succeeded(x.cx, x.items)?.lazy().broadcast().select(x, with).store(x)
    }

    /// Fills the items that have failed with NaN, so that they cannot pass for results.
    pub(crate) fn poison(&self, x: Dest<'_>) -> Result<()> {
        self.replace(x, Tree::constant(c64::new(f64::NAN, f64::NAN), x.dtype))
    }

    fn first(&self) -> Result<()> {
        let first = self.failed.first_key_value();
        first.map_or(Ok(()), |(&item, error)| Err(fail::batch_item(item, error.clone())))
    }
}

/// The items whose index in `codes` is not zero, with that index.
pub(crate) fn nonzero(codes: Tree<'_>) -> Result<Vec<(usize, usize)>> {
    let codes: Vec<usize> = codes.with_value(|codes| {
        let clean = codes.items != 1 && !codes.lazy().ne(0.0).any()?;
        if clean { Ok(Vec::new()) } else { transfer::read_all(codes) }
    })?;
    Ok(codes.into_iter().enumerate().filter(|&(_, code)| code != 0).collect())
}

/// Runs a public operation on arrays of kind `K`, and fails with the first item that does.
#[track_caller]
pub(crate) fn strict<K: Kind, R>(
    name: &'static str,
    body: impl FnOnce(&mut Faults) -> Result<R>,
) -> Result<R> {
    operation(name, |op| {
        let mut faults = Faults { batched: K::RANK == 3, ..Faults::single(op) };
        let value = check::guarded(|| body(&mut faults))?;
        faults.first().map(|()| value)
    })
}

/// Runs a public operation on the items of `batch`, and reports the status of each.
#[track_caller]
pub(crate) fn each<R, T: Element, D: Device, K: Kind>(
    name: &'static str,
    batch: &Ref<T, D, K>,
    body: impl FnOnce(&mut Faults) -> Result<R>,
) -> Result<Each<R, D>> {
    operation(name, |op| {
        let mut faults = Faults { batched: true, ..Faults::single(op) };
        let value = check::guarded(|| body(&mut faults))?;
        Ok(Each { value, faults, items: batch.raw().items, device: batch.device().clone() })
    })
}

/// The result for a whole batch, with the status of each item. An item that failed holds NaN.
///
/// ```
/// # use orthant::prelude::*;
/// let a = Batch::from_fn(3, 1, 1, |k, _, _| [4.0_f64, -1.0, 9.0][k]);
/// let factors = a.cholesky_each()?;
/// assert!(matches!(factors.status(1), Err(Error::NotPositiveDefinite { index: 0, .. })));
/// assert_eq!(factors.value().l()?[(2, 0, 0)], 3.0);
/// # Ok::<(), Error>(())
/// ```
pub struct Each<R, D = crate::Cpu> {
    value: R,
    faults: Faults,
    items: usize,
    device: D,
}

impl<R, D: Device> Each<R, D> {
    /// The result for all items.
    pub fn value(&self) -> &R {
        &self.value
    }

    /// The result for all items, without the statuses.
    pub fn into_value(self) -> R {
        self.value
    }

    /// Whether `item` succeeded.
    ///
    /// # Errors
    /// What the item alone would have given, or [`Error::OutOfRange`] if there is no such item.
    pub fn status(&self, item: usize) -> Result<()> {
        if item >= self.items {
            return Err(fail::out_of_range("status", item, self.items));
        }
        self.faults.failed.get(&item).cloned().map_or(Ok(()), Err)
    }

    /// The items that failed, in order, each with its error.
    pub fn failures(&self) -> impl ExactSizeIterator<Item = (usize, &Error)> {
        self.faults.failed.iter().map(|(&item, error)| (item, error))
    }

    /// A mask on the device that is true for the items that succeeded.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn succeeded(&self) -> Result<Vector<bool, D>> {
        let mask = self.faults.succeeded(context(&self.device), self.items)?;
        Ok(Array::wrap(mask.reshape([1, self.items, 1])))
    }
}

impl<R: Debug, D> Debug for Each<R, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Each")
            .field("value", &self.value)
            .field("failures", &self.faults.failed)
            .finish()
    }
}
