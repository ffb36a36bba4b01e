//! Printing, as for dense arrays but with `.` for each zero that is there by structure.

use std::fmt::{self, Debug, Display, Formatter};

use orthant_core::Scalar;

use super::api::{Storage, entry};
use super::form::Form;
use super::stored::Stored;
use super::{Compact, Hermitian, Symmetric, TriangleMut, Triangular};
use crate::dense::print::table;
use crate::fusion::describe;
use crate::gate::shortest;
use crate::kind::Matrices;
use crate::{Cpu, Device};

fn display<T: Scalar>(a: Stored<'_>, rank: usize, f: &mut Formatter<'_>) -> fmt::Result {
    let digits = f.precision();
    table(f, rank, a.dims(), &|index| match (entry::<T>("print", a, index), digits) {
        (Ok(Some(value)), Some(digits)) => format!("{value:.digits$}"),
        (Ok(Some(value)), None) => shortest(value),
        (Ok(None), _) => ".".into(),
        (Err(error), _) => error.to_string(),
    })
}

/// The type and shape, then the entries if they are on the host, or else the device.
fn debug<T: Scalar>(name: &str, a: Stored<'_>, rank: usize, f: &mut Formatter<'_>) -> fmt::Result {
    write!(f, "{name}<{}> {}", T::DTYPE, describe(a.dims()))?;
    if !a.data.cx.is_host() {
        return write!(f, " on {}", a.data.cx.name());
    }
    f.write_str("\n")?;
    display::<T>(a, rank, f)
}

impl<T: Scalar, K: Matrices> Display for Triangular<'_, T, Cpu, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::<T>(self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Debug for Triangular<'_, T, D, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug::<T>("Triangular", self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, K: Matrices> Display for Hermitian<'_, T, Cpu, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::<T>(self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Debug for Hermitian<'_, T, D, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug::<T>("Hermitian", self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, K: Matrices> Display for Symmetric<'_, T, Cpu, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::<T>(self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Debug for Symmetric<'_, T, D, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug::<T>("Symmetric", self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, S: Form> Display for Compact<T, Cpu, S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::<T>(self.storage_of(), 2, f)
    }
}

impl<T: Scalar, D: Device, S: Form> Debug for Compact<T, D, S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug::<T>(S::NAME, self.storage_of(), 2, f)
    }
}

impl<T: Scalar, K: Matrices, S> Display for TriangleMut<'_, T, Cpu, K, S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::<T>(self.storage_of(), K::RANK, f)
    }
}

impl<T: Scalar, D: Device, K: Matrices, S> Debug for TriangleMut<'_, T, D, K, S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug::<T>("TriangleMut", self.storage_of(), K::RANK, f)
    }
}
