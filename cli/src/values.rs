//! A result on the host, whatever its type and kind.

use std::path::Path;

use orthant::io::{self, Archive, WriteOptions};
use orthant::kind::Kind;
use orthant::prelude::*;
use orthant::{Array, Ref};

pub trait Values {
    /// One length for each index.
    fn dims(&self) -> Vec<usize>;
    fn is_complex(&self) -> bool;
    /// The entry with these indices, exactly.
    fn entry(&self, index: &[usize]) -> c64;
    fn write(&self, path: &Path, options: &WriteOptions) -> Result<()>;
    fn add_to<'a>(&'a self, archive: Archive<'a>, name: &str) -> Archive<'a>;
}

struct Shaped<T, K> {
    array: Array<T, Cpu, K>,
    dims: Vec<usize>,
}

impl<T: Scalar, K: Kind> Values for Shaped<T, K> {
    fn dims(&self) -> Vec<usize> {
        self.dims.clone()
    }

    fn is_complex(&self) -> bool {
        T::IS_COMPLEX
    }

    fn entry(&self, index: &[usize]) -> c64 {
        let at = match (index, self.dims.as_slice()) {
            (&[i], _) => i,
            (&[i, j], &[rows, _]) => i + j * rows,
            (&[k, i, j], &[_, rows, cols]) => i + (j + k * cols) * rows,
            _ => 0,
        };
        widen(self.array.as_slice().expect("an array is packed")[at])
    }

    fn write(&self, path: &Path, options: &WriteOptions) -> Result<()> {
        io::write_with(path, &self.array, options)
    }

    fn add_to<'a>(&'a self, archive: Archive<'a>, name: &str) -> Archive<'a> {
        archive.with(name, &self.array)
    }
}

pub fn widen<T: Scalar>(value: T) -> c64 {
    c64::new(value.re().to_f64(), value.im().to_f64())
}

/// `array`, whose dimensions are `dims`.
pub fn host<T: Scalar, K: Kind>(array: Array<T, Cpu, K>, dims: &[usize]) -> Box<dyn Values> {
    Box::new(Shaped { array, dims: dims.into() })
}

pub fn number<T: Scalar>(value: T) -> Box<dyn Values> {
    host(vector![value], &[])
}

pub fn vector<T: Scalar>(x: &VectorRef<T, AnyDevice>) -> Result<Box<dyn Values>> {
    x.to_cpu().map(downloaded)
}

/// A vector that is on the host already.
pub fn downloaded<T: Scalar>(x: Vector<T>) -> Box<dyn Values> {
    let len = x.len();
    host(x, &[len])
}

pub fn matrix<T: Scalar>(x: &MatrixRef<T, AnyDevice>) -> Result<Box<dyn Values>> {
    Ok(host(x.to_cpu()?, &[x.nrows(), x.ncols()]))
}

/// The columns of a solution, or with `as_vector` its only one.
pub fn solution<T: Scalar>(
    x: &MatrixRef<T, AnyDevice>,
    as_vector: bool,
) -> Result<Box<dyn Values>> {
    if as_vector { vector(&x.col(0)) } else { matrix(x) }
}

/// All entries, by columns.
pub fn listed<T: Scalar, K: Kind>(x: &Ref<T, Cpu, K>) -> Vec<c64> {
    x.iter().map(widen).collect()
}

/// A real vector's entries.
pub fn reals<R: Real>(x: &VectorRef<R>) -> Vec<f64> {
    x.iter().map(Real::to_f64).collect()
}
