//! Copies of whole arrays, within a device and between devices.

use orthant_core::{Element, Result, fail};

use super::kind::Kind;
use super::{Array, Ref};
use crate::device::{Cpu, Device, context};
use crate::fusion::describe;
use crate::gate::{Dest, Raw, Tensor, host, operation, transfer};

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// A column-major copy on `device`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let device = AnyDevice::best();
    /// let there = vector![1.0, 2.0].to(&device)?;
    /// assert_eq!((&there * 2.0).eval()?.to_cpu()?, vector![2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to<E: Device>(&self, device: &E) -> Result<Array<T, E, K>> {
        operation("to", |_| transfer::moved(self.raw(), context(device))).map(Array::wrap)
    }

    /// A column-major copy on the default [`Cpu`].
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to_cpu(&self) -> Result<Array<T, Cpu, K>> {
        operation("to_cpu", |_| transfer::moved(self.raw(), host::default())).map(Array::wrap)
    }

    /// A column-major copy on the same device.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    #[doc(alias = "to_owned")]
    pub fn try_clone(&self) -> Result<Array<T, D, K>> {
        operation("try_clone", |_| Tensor::copy_of(self.raw())).map(Array::wrap)
    }

    /// Overwrites the entries with those of `from`, which may be on any device.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut there = AnyDevice::best().zeros::<f64>(2, 2)?;
    /// there.col_mut(1).copy_from(&vector![1.0, 2.0])?;
    /// assert_eq!(there.to_cpu()?, matrix![[0.0, 1.0], [0.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) if the shapes differ. Nothing is written then.
    #[track_caller]
    pub fn copy_from<E: Device>(&mut self, from: &Ref<T, E, K>) -> Result<()> {
        operation("copy_from", |op| copy(op, from.raw(), self.dest()))
    }
}

fn copy(op: &'static str, from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if from.dims() != to.dims() {
        let (from, to) = (describe(from.dims()), describe(to.dims()));
        return Err(fail::shape(op, format!("`from` is {from}, but the array is {to}")));
    }
    transfer::copy(from, to)
}
