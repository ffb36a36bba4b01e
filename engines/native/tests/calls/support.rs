//! Reference matrices, their stored forms, and the engine under test.

use std::sync::LazyLock;

use orthant_core::{Call, Dtype, Engine, Operand, Scalar, Typed, c64, with_scalar};
use orthant_host::{Host, Routines, Threads};
use orthant_native::Native;

pub const TYPES: [Dtype; 4] = [Dtype::F64, Dtype::F32, Dtype::C64, Dtype::C32];
pub const NAN: c64 = c64::new(f64::NAN, f64::NAN);

/// An odd count, so that work is also split unevenly.
static THREADS: LazyLock<Threads> = LazyLock::new(|| Threads::fixed(3).unwrap());

/// Runs a batch through the host engine, and a single matrix on the routines themselves.
pub fn run(call: impl Into<Call<'static>>) {
    let (call, mut items) = (call.into(), 1);
    call.clone().operands(&mut |_, operand| items = operand.items);
    if items > 1 {
        return run_on_host(call);
    }
    run_on(call, &THREADS);
}

pub fn run_on(call: Call<'static>, threads: &Threads) {
    call.validate().unwrap();
    // SAFETY: the call is valid, and its operands are separate `Stored`s.
    unsafe { Native.run(&call, threads) }.unwrap();
}

pub fn run_on_host(call: impl Into<Call<'static>>) {
    let call = call.into();
    call.validate().unwrap();
    // SAFETY: the call is valid, and its operands are separate `Stored`s.
    unsafe { Host::new(&Native, THREADS.clone()).run(&call) }.unwrap();
}

#[derive(Clone, Debug)]
pub struct Dense {
    pub rows: usize,
    pub cols: usize,
    data: Vec<c64>,
}

pub fn dense(rows: usize, cols: usize, entry: &dyn Fn(usize, usize) -> c64) -> Dense {
    Dense { rows, cols, data: (0..rows * cols).map(|k| entry(k % rows, k / rows)).collect() }
}

pub fn real(rows: usize, cols: usize, entry: &dyn Fn(usize, usize) -> f64) -> Dense {
    dense(rows, cols, &|i, j| entry(i, j).into())
}

pub fn identity(n: usize) -> Dense {
    real(n, n, &|i, j| f64::from(i == j))
}

/// Seeded entries between −1 and 1 that `dtype` holds exactly.
pub fn random(dtype: Dtype, rows: usize, cols: usize, seed: usize) -> Dense {
    let number = |k: usize| {
        let mut x = (k as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ ((seed as u64) << 40);
        for _ in 0..2 {
            x = (x ^ (x >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        }
        (x >> 41) as f64 / f64::from(1 << 22) - 1.0
    };
    dense(rows, cols, &|i, j| {
        let k = 2 * (i + rows * j);
        c64::new(number(k), if dtype.is_complex() { number(k + 1) } else { 0.0 })
    })
}

/// Matrices that have broken factorisations.
pub fn hard(dtype: Dtype, m: usize, n: usize) -> Vec<(&'static str, Dense)> {
    let r = random(dtype, m, n, m + n);
    let grade = |i: usize| dtype.epsilon().powf(i as f64 / m.max(n) as f64);
    let near = |i: usize, j: usize| f64::from(i.abs_diff(j) == 1);
    let rank = m.min(n).div_ceil(3);
    vec![
        ("zero", real(m, n, &|_, _| 0.0)),
        ("ones", real(m, n, &|_, _| 1.0)),
        ("checkerboard", real(m, n, &|i, j| ((i + j) % 2) as f64)),
        ("hilbert", real(m, n, &|i, j| 1.0 / (i + j + 1) as f64)),
        ("laplacian", real(m, n, &|i, j| 2.0 * f64::from(i == j) - near(i, j))),
        ("shift", real(m, n, &|i, j| f64::from(i + 1 == j))),
        (
            "glued",
            real(m, n, &|i, j| {
                let glue = if i.max(j) % 21 == 0 { dtype.epsilon().sqrt() } else { 1.0 };
                if i == j { (i % 21).abs_diff(10) as f64 } else { glue * near(i, j) }
            }),
        ),
        ("graded", r.map(&|i, j, x| x * grade(i) * grade(j))),
        ("graded upwards", r.map(&|i, j, x| x * (grade(m - i) * grade(n - j)).powi(2))),
        ("clustered", r.map(&|i, j, x| x * 50.0 * dtype.epsilon() + f64::from(i == j))),
        ("low rank", random(dtype, m, rank, 1).times(&random(dtype, rank, n, 2))),
        ("huge", r.map(&|_, _, x| x * f64::from(dtype.max_exponent() / 8).exp2())),
        ("tiny", r.map(&|_, _, x| x * f64::from(-dtype.max_exponent() / 8).exp2())),
        ("random", r),
    ]
}

impl Dense {
    pub fn at(&self, i: usize, j: usize) -> c64 {
        self.data[i + self.rows * j]
    }

    pub fn map(&self, entry: &dyn Fn(usize, usize, c64) -> c64) -> Self {
        dense(self.rows, self.cols, &|i, j| entry(i, j, self.at(i, j)))
    }

    /// Zero where `keep` does not hold.
    pub fn only(&self, keep: &dyn Fn(usize, usize) -> bool) -> Self {
        self.map(&|i, j, x| if keep(i, j) { x } else { c64::ZERO })
    }

    pub fn corner(&self, rows: usize, cols: usize) -> Self {
        dense(rows, cols, &|i, j| self.at(i, j))
    }

    pub fn adjoint(&self) -> Self {
        dense(self.cols, self.rows, &|i, j| self.at(j, i).conj())
    }

    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.cols, other.rows);
        let mut data = vec![c64::ZERO; self.rows * other.cols];
        for (j, out) in data.chunks_mut(self.rows).enumerate() {
            for (k, column) in self.data.chunks(self.rows).enumerate() {
                let factor = other.at(k, j);
                out.iter_mut().zip(column).for_each(|(out, x)| *out += x * factor);
            }
        }
        Self { rows: self.rows, cols: other.cols, data }
    }

    /// The 1-norm; NaN if an entry is.
    pub fn norm(&self) -> f64 {
        let sums = self.data.chunks(self.rows).map(|c| c.iter().map(|x| x.l1_norm()).sum::<f64>());
        sums.map(f64::abs).max_by(f64::total_cmp).unwrap()
    }

    #[track_caller]
    pub fn assert_near(&self, expected: &Self, dtype: Dtype, what: &str) {
        assert_eq!((self.rows, self.cols), (expected.rows, expected.cols));
        let error = self.map(&|i, j, x| x - expected.at(i, j)).norm();
        let unit = expected.norm() * self.rows.max(self.cols) as f64 * dtype.epsilon();
        let (m, n) = (self.rows, self.cols);
        assert!(error <= 30.0 * unit, "{what}, {dtype} {m}×{n}: ratio {:e}", error / unit);
    }

    #[track_caller]
    pub fn assert_orthonormal(&self, dtype: Dtype, what: &str) {
        let error = self.adjoint().times(self).map(&|i, j, x| x - f64::from(i == j)).norm();
        let ratio = error / (self.rows as f64 * dtype.epsilon());
        assert!(
            ratio < 30.0,
            "{what}, {dtype} {}×{}: orthogonality {ratio:e}",
            self.rows,
            self.cols
        );
    }
}

/// Matrices in an engine's form. Memory that is no entry holds a pattern that is NaN in each type.
pub struct Stored {
    memory: Vec<u128>,
    pub op: Operand,
}

impl Stored {
    /// An output, with `pad` rows between its columns.
    pub fn blank(dtype: Dtype, [items, rows, cols]: [usize; 3], pad: usize) -> Self {
        let mut memory =
            vec![u128::MAX; (items * (rows + pad) * cols * dtype.size()).div_ceil(16) + 4];
        let whole = Operand::packed(memory.as_mut_ptr().cast(), dtype, items, rows + pad, cols);
        Self { memory, op: whole.block(0..rows, 0..cols) }
    }

    pub fn batch(dtype: Dtype, items: &[Dense], pad: usize) -> Self {
        let stored = Self::blank(dtype, [items.len(), items[0].rows, items[0].cols], pad);
        for (item, a) in items.iter().enumerate() {
            for (k, x) in a.data.iter().enumerate() {
                let to = stored.op.address(item, k % a.rows, k / a.rows);
                // SAFETY: the entry lies in `memory`.
                with_scalar!(dtype, T => unsafe { *to.cast::<T>() = T::from_parts(x.re, x.im) }, ());
            }
        }
        stored
    }

    pub fn new(dtype: Dtype, a: &Dense) -> Self {
        Self::batch(dtype, std::slice::from_ref(a), 3)
    }

    /// The same values, stored by columns (0), by rows (1), or as their adjoint (2).
    pub fn input(dtype: Dtype, items: &[Dense], layout: usize) -> Self {
        let flip = |a: &Dense| {
            if layout == 2 { a.adjoint() } else { a.adjoint().map(&|_, _, x| x.conj()) }
        };
        if layout == 0 {
            return Self::batch(dtype, items, 1);
        }
        let Self { memory, op } =
            Self::batch(dtype, &items.iter().map(flip).collect::<Vec<_>>(), 1);
        Self { memory, op: if layout == 2 { op.t().conjugate() } else { op.t() } }
    }

    pub fn item(&self, item: usize) -> Dense {
        dense(self.op.rows, self.op.cols, &|i, j| {
            let from = self.op.address(item, i, j);
            // SAFETY: the entry lies in `memory`.
            unsafe {
                with_scalar!(self.op.dtype, T => (*from.cast::<T>()).widen(), (*from.cast::<usize>()).widen())
            }
        })
    }

    /// The first item, after checking that nothing but entries was written.
    pub fn read(&self) -> Dense {
        let (bytes, op) = (bytemuck::cast_slice::<u128, u8>(&self.memory), self.op);
        let ld = op.col_stride as usize;
        for (k, entry) in bytes.chunks(op.dtype.size()).enumerate() {
            let inside = k % ld < op.rows && k / ld < op.cols * op.items;
            assert!(inside || entry.iter().all(|&byte| byte == u8::MAX), "padding was written");
        }
        self.item(0)
    }

    pub fn index(&self, item: usize) -> usize {
        self.item(item).at(0, 0).re as usize
    }
}

/// One index for each item.
pub fn counters(items: usize) -> Stored {
    Stored::blank(Dtype::Index, [items, 1, 1], 0)
}
