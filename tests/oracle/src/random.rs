//! Seeded test matrices.

use crate::{C, Mat};

/// A generator of real or of complex matrices.
pub struct Random {
    state: u64,
    complex: bool,
}

impl Random {
    /// The same seed gives the same matrices.
    pub fn new(seed: u64, complex: bool) -> Self {
        Self { state: seed, complex }
    }

    /// A number in [−1, 1) that `f32` holds exactly, from SplitMix64.
    pub fn real(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (z >> 40) as f64 / f64::from(1 << 23) - 1.0
    }

    /// A number below `len`.
    pub fn below(&mut self, len: usize) -> usize {
        ((self.real() + 1.0) / 2.0 * len as f64) as usize
    }

    /// A number whose parts come from [`real`](Self::real).
    pub fn number(&mut self) -> C {
        C::new(self.real(), if self.complex { self.real() } else { 0.0 })
    }

    /// Independent entries.
    pub fn matrix(&mut self, rows: usize, cols: usize) -> Mat {
        Mat::from_fn(rows, cols, |_, _| self.number())
    }

    /// Orthonormal columns, no more of them than rows.
    pub fn orthonormal(&mut self, rows: usize, cols: usize) -> Mat {
        let mut q = self.matrix(rows, cols);
        for j in 0..cols {
            let (done, rest) = q.entries.split_at_mut(j * rows);
            let col = &mut rest[..rows];
            for earlier in done.chunks(rows).chain(done.chunks(rows)) {
                let overlap: C = earlier.iter().zip(&*col).map(|(e, x)| e.conj() * x).sum();
                col.iter_mut().zip(earlier).for_each(|(x, e)| *x -= e * overlap);
            }
            let norm = col.iter().map(C::norm_sqr).sum::<f64>().sqrt();
            col.iter_mut().for_each(|x| *x /= norm);
        }
        q
    }

    /// A matrix with these singular values, and zeros for the rest.
    pub fn with_singular_values(&mut self, rows: usize, cols: usize, values: &[f64]) -> Mat {
        let u = self.orthonormal(rows, values.len()).map(|_, j, x| x * values[j]);
        &u * &self.orthonormal(cols, values.len()).adjoint()
    }

    /// An exactly Hermitian matrix with these eigenvalues.
    pub fn with_eigenvalues(&mut self, values: &[f64]) -> Mat {
        let v = self.orthonormal(values.len(), values.len());
        let a = &v.map(|_, j, x| x * values[j]) * &v.adjoint();
        (&a + &a.adjoint()).scaled(0.5)
    }

    /// A Hermitian matrix of independent entries.
    pub fn hermitian(&mut self, n: usize) -> Mat {
        let a = self.matrix(n, n);
        (&a + &a.adjoint()).scaled(0.5)
    }

    /// A well-conditioned, positive definite matrix.
    pub fn positive_definite(&mut self, n: usize) -> Mat {
        &self.hermitian(n) + &Mat::identity(n).scaled(2.0 + 2.0 * (n as f64).sqrt().ceil())
    }
}
