//! What a case works on, and how its outputs are read.

use orthant::kind::{Kind, Three, Two};
use orthant::prelude::*;
use orthant::{Array, Ref};

use crate::support::*;

/// Just beyond the kernels for small matrices, so that each engine's own routines run.
const ORDER: usize = 33;

/// The items of a batch, which all equal the single matrix.
pub const ITEMS: usize = 2;

pub type Run<K> = fn(&Inputs<K>) -> Result<Vec<Mat>>;

pub struct Case {
    pub name: &'static str,
    pub single: Run<Two>,
    pub batch: Option<Run<Three>>,
}

/// The matrices are well-conditioned, and their eigenvalues and singular values lie well apart, so
/// that even their vectors are the same on every engine.
pub struct Inputs<K: Kind> {
    /// Positive definite.
    pub a: Array<f64, AnyDevice, K>,
    /// Not symmetric.
    pub b: Array<f64, AnyDevice, K>,
    /// The first columns of `b`.
    pub tall: Array<f64, AnyDevice, K>,
    /// Positive.
    pub x: Vector<f64, AnyDevice>,
}

type Entry = fn(usize, usize) -> f64;

impl<K: Kind> Inputs<K> {
    fn new(device: &AnyDevice, make: fn(usize, Entry) -> Array<f64, Cpu, K>) -> Result<Self> {
        let a: Entry = |i, j| if i == j { (3 + i) as f64 } else { 1.0 / (2 + i + j) as f64 };
        let b: Entry =
            |i, j| if i == j { (2 + ORDER - i) as f64 } else { 1.0 / (2 + i + 3 * j) as f64 };
        Ok(Self {
            a: make(ORDER, a).to(device)?,
            b: make(ORDER, b).to(device)?,
            tall: make(8, b).to(device)?,
            x: Vector::from_fn(ORDER, |i| (1 + i % 5) as f64).to(device)?,
        })
    }

    /// A copy of `b` after `change`.
    pub fn changed(
        &self,
        change: impl FnOnce(&mut Ref<f64, AnyDevice, K>) -> Result<()>,
    ) -> Result<Array<f64, AnyDevice, K>> {
        let mut copy = self.b.try_clone()?;
        change(&mut copy)?;
        Ok(copy)
    }
}

pub fn single(device: &AnyDevice) -> Result<Inputs<Two>> {
    Inputs::new(device, |cols, entry| Matrix::from_fn(ORDER, cols, entry))
}

pub fn batch(device: &AnyDevice) -> Result<Inputs<Three>> {
    Inputs::new(device, |cols, entry| Batch::from_fn(ITEMS, ORDER, cols, |_, i, j| entry(i, j)))
}

/// A number or an array that an operation gives.
pub trait Output {
    fn read(&self) -> Result<Mat>;
}

impl Output for Mat {
    fn read(&self) -> Result<Mat> {
        Ok(self.clone())
    }
}

impl Output for f64 {
    fn read(&self) -> Result<Mat> {
        Ok(Mat::column(&[*self]))
    }
}

impl Output for usize {
    fn read(&self) -> Result<Mat> {
        (*self as f64).read()
    }
}

impl Output for Indices<AnyDevice> {
    fn read(&self) -> Result<Mat> {
        Ok(Mat::column(&self.to_cpu()?.iter().map(|count| count as f64).collect::<Vec<_>>()))
    }
}

impl<T: Scalar, K: Kind> Output for Ref<T, AnyDevice, K> {
    fn read(&self) -> Result<Mat> {
        get(self)
    }
}
