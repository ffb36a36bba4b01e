//! Orthant's side of the cases that every engine has.

use std::hint::black_box;

use orthant::prelude::*;

use super::Work;

#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    Gemm,
    Lu,
    Cholesky,
    Qr,
    Eigh,
    Svd,
}

impl Routine {
    pub const ALL: [(Self, &str); 6] = [
        (Self::Gemm, "gemm"),
        (Self::Lu, "lu"),
        (Self::Cholesky, "cholesky"),
        (Self::Qr, "qr"),
        (Self::Eigh, "eigh"),
        (Self::Svd, "svd"),
    ];

    /// A normal matrix, made symmetric or positive definite where the routine needs that.
    pub fn input<D: Device>(self, device: &D, n: usize) -> Matrix<f64, D> {
        let mut a = device.zeros(n, n).unwrap();
        a.fill_normal(1).unwrap();
        if matches!(self, Self::Cholesky | Self::Eigh) {
            a.update(|a| a + a.t()).unwrap();
        }
        if self == Self::Cholesky {
            a.diag_mut().add_assign(8.0 * (n as f64).sqrt()).unwrap();
        }
        a
    }

    /// Like the direct calls, LU, Cholesky and QR copy the input into memory that they already have.
    pub fn work<D: Device>(self, device: &D, n: usize) -> Work {
        let (a, device) = (self.input(device, n), device.clone());
        let mut run: Box<dyn FnMut() -> Result<()>> = match self {
            Self::Gemm => {
                // A copy, like the result of the direct call, and so aligned alike.
                let mut c = a.try_clone().unwrap();
                Box::new(move || c.gemm(1.0, &a, &a, 0.0))
            }
            Self::Lu => {
                let mut lu = a.lu().unwrap();
                Box::new(move || lu.refactor(&a))
            }
            Self::Cholesky => {
                let mut cholesky = a.cholesky().unwrap();
                Box::new(move || cholesky.refactor(&a))
            }
            Self::Qr => {
                let mut qr = a.qr().unwrap();
                Box::new(move || qr.refactor(&a))
            }
            Self::Eigh => Box::new(move || black_box(a.eigh()).map(drop)),
            Self::Svd => Box::new(move || black_box(a.svd()).map(drop)),
        };
        Box::new(move || run().and_then(|()| device.synchronize()).unwrap())
    }
}
