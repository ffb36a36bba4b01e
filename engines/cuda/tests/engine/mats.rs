//! Plain matrices on the host, and batches of them on the GPU.

use bytemuck::{bytes_of, pod_read_unaligned as read};
use orthant_core::{Buffer, Call, Dtype, Engine, Fill, Operand, c64};
use orthant_cuda::Cuda;

pub const NAN: c64 = c64::new(f64::NAN, f64::NAN);

#[derive(Clone, Debug, PartialEq)]
pub struct Mat {
    pub rows: usize,
    pub cols: usize,
    entries: Vec<c64>,
}

impl Mat {
    pub fn new(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> c64) -> Self {
        let entries = (0..rows * cols).map(|at| entry(at % rows, at / rows)).collect();
        Self { rows, cols, entries }
    }

    /// Entries in (−1, 1) that every type holds exactly.
    pub fn random(dtype: Dtype, rows: usize, cols: usize, seed: usize) -> Self {
        let part = |key: [usize; 4]| {
            f64::from(xxhash_rust::xxh3::xxh3_64(bytes_of(&key)) as i16) / 32768.0
        };
        let im = f64::from(dtype.is_complex());
        Self::new(rows, cols, |i, j| c64::new(part([seed, i, j, 0]), im * part([seed, i, j, 1])))
    }

    pub fn identity(n: usize) -> Self {
        Self::new(n, n, |i, j| f64::from(i == j).into())
    }

    pub fn at(&self, i: usize, j: usize) -> c64 {
        self.entries[i + j * self.rows]
    }

    pub fn map(&self, entry: impl Fn(usize, usize, c64) -> c64) -> Self {
        Self::new(self.rows, self.cols, |i, j| entry(i, j, self.at(i, j)))
    }

    /// `other` in the places that `keep` refuses.
    pub fn only(&self, keep: impl Fn(usize, usize) -> bool, other: c64) -> Self {
        self.map(|i, j, x| if keep(i, j) { x } else { other })
    }

    pub fn corner(&self, rows: usize, cols: usize) -> Self {
        Self::new(rows, cols, |i, j| self.at(i, j))
    }

    pub fn adjoint(&self) -> Self {
        Self::new(self.cols, self.rows, |i, j| self.at(j, i).conj())
    }

    pub fn times(&self, b: &Self) -> Self {
        assert_eq!(self.cols, b.rows);
        Self::new(self.rows, b.cols, |i, j| (0..b.rows).map(|k| self.at(i, k) * b.at(k, j)).sum())
    }

    /// Holds if the difference is under 30·n·ε, relative to `right`.
    #[track_caller]
    pub fn assert_near(&self, right: &Self, dtype: Dtype) {
        assert_eq!((self.rows, self.cols), (right.rows, right.cols));
        let norm = |a: &Self| a.entries.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
        let error = norm(&self.map(|i, j, x| x - right.at(i, j)));
        let bound = 30.0 * self.rows.max(self.cols) as f64 * dtype.epsilon() * norm(right).max(1.0);
        assert!(error <= bound, "the error is {error:e}, above {bound:e}");
    }
}

/// A batch on the GPU.
pub struct Mats<'a> {
    gpu: &'a Cuda,
    buffer: Option<Buffer>,
    pub operand: Operand,
}

impl<'a> Mats<'a> {
    pub fn packed(gpu: &'a Cuda, dtype: Dtype, items: &[Mat]) -> Self {
        let mut bytes = Vec::new();
        for x in items.iter().flat_map(|item| &item.entries) {
            let (single, double) = ([x.re as f32, x.im as f32], [x.re, x.im]);
            let parts =
                if dtype.real() == Dtype::F32 { bytes_of(&single) } else { bytes_of(&double) };
            bytes.extend(&parts[..dtype.size()]);
        }
        let buffer = gpu.allocate(bytes.len(), Fill::Any).unwrap();
        // SAFETY: both have this length.
        unsafe { gpu.upload(bytes.as_ptr(), buffer.ptr, bytes.len()) }.unwrap();
        let operand = Operand::packed(buffer.ptr, dtype, items.len(), items[0].rows, items[0].cols);
        Self { gpu, buffer: Some(buffer), operand }
    }

    /// With NaN above and below each column.
    pub fn padded(gpu: &'a Cuda, dtype: Dtype, items: &[Mat]) -> Self {
        let Mat { rows, cols, .. } = items[0];
        let pad = |a: &Mat| {
            Mat::new(
                rows + 3,
                cols,
                |i, j| if (1..=rows).contains(&i) { a.at(i - 1, j) } else { NAN },
            )
        };
        let mut mats = Self::packed(gpu, dtype, &Vec::from_iter(items.iter().map(pad)));
        mats.operand = mats.operand.block(1..rows + 1, 0..cols);
        mats
    }

    /// Filled with NaN, which as an index is far out of range.
    pub fn output(gpu: &'a Cuda, dtype: Dtype, [items, rows, cols]: [usize; 3]) -> Self {
        Self::packed(gpu, dtype, &vec![Mat::new(rows, cols, |_, _| NAN); items])
    }

    /// The values of the operand, whatever its layout.
    pub fn read(&self) -> Vec<Mat> {
        let (buffer, a) = (self.buffer.as_ref().unwrap(), &self.operand);
        let mut bytes = vec![0; buffer.bytes];
        // SAFETY: both have this length.
        unsafe { self.gpu.download(buffer.ptr, bytes.as_mut_ptr(), bytes.len()) }.unwrap();
        let entry = |item, i, j| {
            let bytes =
                &bytes[a.address(item, i, j).addr() - buffer.ptr.addr()..][..a.dtype.size()];
            let mut parts = bytes.chunks(a.dtype.real().size()).map(|part| match a.dtype.real() {
                Dtype::F32 => read::<f32>(part).into(),
                Dtype::F64 => read::<f64>(part),
                _ => read::<isize>(part) as f64,
            });
            let x = c64::new(parts.next().unwrap(), parts.next().unwrap_or(0.0));
            if a.conj { x.conj() } else { x }
        };
        (0..a.items).map(|item| Mat::new(a.rows, a.cols, |i, j| entry(item, i, j))).collect()
    }

    pub fn indices(&self) -> Vec<usize> {
        self.read().iter().flat_map(|item| item.entries.iter().map(|x| x.re as usize)).collect()
    }
}

impl Drop for Mats<'_> {
    fn drop(&mut self) {
        // SAFETY: the buffer is this engine's, and goes with its operand.
        self.buffer.take().into_iter().for_each(|buffer| unsafe { self.gpu.free(buffer) });
    }
}

pub fn randoms(dtype: Dtype, [items, rows, cols]: [usize; 3], seed: usize) -> Vec<Mat> {
    (0..items).map(|item| Mat::random(dtype, rows, cols, 100 * seed + item)).collect()
}

/// Runs a call whose operands come from distinct, living [`Mats`].
#[track_caller]
pub fn run<'a>(gpu: &Cuda, call: impl Into<Call<'a>>) {
    let call = call.into();
    call.validate().unwrap();
    assert!(gpu.supports(&call));
    // SAFETY: the call is valid, and the tests keep to the rule above.
    unsafe { gpu.run(&call) }.unwrap();
}
