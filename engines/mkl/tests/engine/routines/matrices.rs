//! Plain matrices to judge by, and their copies in the engine's types.

use orthant_core::{Call, Dtype, Operand, Scalar, Typed, c64, with_scalar};
use orthant_host::{Routines, Threads};
use orthant_mkl::Mkl;

pub const NAN: c64 = c64::new(f64::NAN, 0.0);

/// What the padding holds.
const MARK: c64 = c64::new(-777.0, 0.0);

/// Validates and runs a call.
pub fn run<'a>(call: impl Into<Call<'a>>) {
    let call = call.into();
    call.validate().unwrap();
    // SAFETY: the call is valid, and each test owns its operands.
    unsafe { Mkl::load().unwrap().run(&call, &Threads::Ambient) }.unwrap();
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<c64>,
}

impl Dense {
    pub fn new(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> c64) -> Self {
        Self { rows, cols, data: (0..rows * cols).map(|i| entry(i % rows, i / rows)).collect() }
    }

    pub fn real<const M: usize, const N: usize>(rows: [[f64; N]; M]) -> Self {
        Self::new(M, N, |i, j| rows[i][j].into())
    }

    /// Entries in [−1, 1] that each type holds exactly.
    pub fn random(dtype: Dtype, rows: usize, cols: usize, seed: u64) -> Self {
        let number = |i: usize| {
            let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mix(mix(mix(seed) + i as u64)) >> 44) as f64 / f64::from(1 << 19) - 1.0
        };
        Self::new(rows, cols, |i, j| {
            let at = 2 * (i + j * rows);
            c64::new(number(at), if dtype.is_complex() { number(at + 1) } else { 0.0 })
        })
    }

    pub fn identity(n: usize) -> Self {
        Self::new(n, n, |i, j| f64::from(i == j).into())
    }

    pub fn at(&self, row: usize, col: usize) -> c64 {
        self.data[row + col * self.rows]
    }

    pub fn map(&self, entry: impl Fn(usize, usize, c64) -> c64) -> Self {
        Self::new(self.rows, self.cols, |i, j| entry(i, j, self.at(i, j)))
    }

    /// The leading block, with zeros where `keep` fails.
    pub fn part(&self, rows: usize, cols: usize, keep: impl Fn(usize, usize) -> bool) -> Self {
        Self::new(rows, cols, |i, j| if keep(i, j) { self.at(i, j) } else { c64::ZERO })
    }

    pub fn adjoint(&self) -> Self {
        Self::new(self.cols, self.rows, |i, j| self.at(j, i).conj())
    }

    pub fn times(&self, b: &Self) -> Self {
        Self::new(self.rows, b.cols, |i, j| {
            (0..self.cols).map(|k| self.at(i, k) * b.at(k, j)).sum()
        })
    }

    fn norm(&self) -> f64 {
        self.data.iter().map(c64::norm_sqr).sum::<f64>().sqrt()
    }

    /// LAPACK's test: the difference is under 30·n·eps of the expected matrix's size.
    #[track_caller]
    pub fn assert_near(&self, expected: &Self, dtype: Dtype) {
        assert_eq!((self.rows, self.cols), (expected.rows, expected.cols));
        let error = self.map(|i, j, x| x - expected.at(i, j)).norm();
        let bound = 30.0 * self.rows.max(self.cols) as f64 * dtype.epsilon() * expected.norm();
        assert!(error <= bound, "{}×{}: {error:e} exceeds {bound:e}", self.rows, self.cols);
    }

    #[track_caller]
    pub fn assert_orthonormal(&self, dtype: Dtype) {
        self.adjoint().times(self).assert_near(&Self::identity(self.cols), dtype);
    }

    /// A column-major copy with two rows of padding.
    pub fn padded(&self, dtype: Dtype) -> Stored {
        self.store(dtype, self.rows + 2)
    }

    pub fn packed(&self, dtype: Dtype) -> Stored {
        self.store(dtype, self.rows)
    }

    fn store(&self, dtype: Dtype, ld: usize) -> Stored {
        let mut memory = vec![c64::ZERO; ld * self.cols];
        let whole = Operand::packed(memory.as_mut_ptr().cast(), dtype, 1, ld, self.cols);
        for (i, j) in (0..ld * self.cols).map(|at| (at % ld, at / ld)) {
            let (to, x) =
                (whole.address(0, i, j), if i < self.rows { self.at(i, j) } else { MARK });
            // SAFETY: no type is larger than `c64`.
            unsafe {
                with_scalar!(dtype, T => *to.cast() = T::from_parts(x.re, x.im), *to.cast() = x.re as usize)
            }
        }
        Stored { operand: whole.block(0..self.rows, 0..self.cols), ld, _memory: memory }
    }
}

pub struct Stored {
    pub operand: Operand,
    ld: usize,
    _memory: Vec<c64>,
}

impl Stored {
    /// An output, filled with what no test expects.
    pub fn output(dtype: Dtype, rows: usize, cols: usize) -> Self {
        let fill = if dtype == Dtype::Index { c64::new(999.0, 0.0) } else { NAN };
        Dense::new(rows, cols, |_, _| fill).packed(dtype)
    }

    /// The entries, after a check that the padding is as it was.
    pub fn read(&self) -> Dense {
        let Operand { dtype, rows, cols, .. } = self.operand;
        let whole = Dense::new(self.ld, cols, |i, j| {
            let from = self.operand.address(0, i, j);
            // SAFETY: the position lies in the memory.
            unsafe {
                with_scalar!(dtype, T => (*from.cast::<T>()).widen(), (*from.cast::<usize>()).widen())
            }
        });
        assert!((0..cols).all(|j| (rows..self.ld).all(|i| whole.at(i, j) == MARK)));
        whole.part(rows, cols, |_, _| true)
    }

    pub fn indices(&self) -> Vec<usize> {
        self.read().data.iter().map(|x| x.re as usize).collect()
    }
}
