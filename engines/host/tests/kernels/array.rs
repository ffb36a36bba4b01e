//! Arrays of any type and layout, whose values the tests see as `c64`.

use orthant_core::{Dtype, Operand, Scalar, Typed, c64, philox, with_scalar};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Packed,
    Padded,
    RowMajor,
    ItemsInnermost,
    /// Every other entry, with the rows reversed.
    Scattered,
    Adjoint,
    OneColumn,
    OneRow,
    OneItem,
}
use Layout::*;

pub const WRITABLE: [Layout; 5] = [Packed, Padded, RowMajor, ItemsInnermost, Scattered];
pub const READABLE: [Layout; 9] =
    [Packed, Padded, RowMajor, ItemsInnermost, Scattered, Adjoint, OneColumn, OneRow, OneItem];

/// Fills the gaps between entries.
const GAP: u8 = 0xA5;

pub struct Array {
    memory: Vec<u128>,
    pub operand: Operand,
}

pub fn entries([items, rows, cols]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..items * rows * cols).map(move |i| [i / (rows * cols), i % rows, i / rows % cols])
}

impl Array {
    pub fn from_fn(
        dtype: Dtype,
        dims: [usize; 3],
        layout: Layout,
        mut value: impl FnMut([usize; 3]) -> c64,
    ) -> Self {
        let [k, m, n] = dims.map(|len| len as isize);
        let [item_stride, row_stride, col_stride] = match layout {
            Packed => [m * n, 1, m],
            Padded => [(m + 3) * n + 1, 1, m + 3],
            RowMajor | Adjoint => [m * n, n, 1],
            ItemsInnermost => [1, k, k * m],
            Scattered => [2 * m * n, 2, 2 * m],
            OneColumn => [m, 1, 0],
            OneRow => [n, 0, 1],
            OneItem => [0, 1, m],
        };
        let len = (k * item_stride + m * row_stride + n * col_stride) as usize;
        let mut memory = vec![u128::from_ne_bytes([GAP; 16]); len * dtype.size() / 16 + 2];
        // One element in, so that the entries have no more than their own alignment.
        let ptr = memory.as_mut_ptr().cast::<u8>().wrapping_add(dtype.real().size());
        let packed = Operand::packed(ptr, dtype, dims[0], dims[1], dims[2]);
        let operand = Operand { item_stride, row_stride, col_stride, ..packed };
        let operand = match layout {
            Scattered => operand.rows_reversed(),
            Adjoint => operand.conjugate(),
            _ => operand,
        };
        let mut array = Self { memory, operand };
        entries(dims).for_each(|at| array.set(at, value(at)));
        array
    }

    pub fn zeros(dtype: Dtype, dims: [usize; 3], layout: Layout) -> Self {
        Self::from_fn(dtype, dims, layout, |_| c64::ZERO)
    }

    /// Small whole numbers, on which arithmetic is exact.
    pub fn whole(dtype: Dtype, dims: [usize; 3], layout: Layout, seed: u64) -> Self {
        let range = if dtype == Dtype::Bool { 0..2 } else { -8..9 };
        let whole = |x: f64| (x * range.len() as f64).floor() + f64::from(range.start);
        let mut draws = draws(seed);
        Self::from_fn(dtype, dims, layout, |_| {
            let z = draws();
            c64::new(whole(z.re), whole(z.im))
        })
    }

    /// Numbers whose parts lie between −1/2 and 1/2.
    pub fn random(dtype: Dtype, dims: [usize; 3], layout: Layout, seed: u64) -> Self {
        let mut draws = draws(seed);
        Self::from_fn(dtype, dims, layout, |_| draws() - c64::new(0.5, 0.5))
    }

    pub fn column<Z: Into<c64> + Copy>(dtype: Dtype, values: &[Z]) -> Self {
        Self::from_fn(dtype, [1, values.len(), 1], Packed, |[_, row, _]| values[row].into())
    }

    pub fn set(&mut self, [item, row, col]: [usize; 3], z: c64) {
        let (x, ptr) = (self.operand, self.operand.address(item, row, col));
        let z = if x.conj { z.conj() } else { z };
        // SAFETY: the entry lies in the memory, and is written as its type.
        unsafe {
            with_scalar!(x.dtype, T => ptr.cast::<T>().write(T::from_parts(z.re, z.im)), {
                match x.dtype {
                    Dtype::Index => ptr.cast::<isize>().write(z.re as isize),
                    _ => ptr.write(u8::from(z.re != 0.0)),
                }
            });
        }
    }

    pub fn at(&self, [item, row, col]: [usize; 3]) -> c64 {
        let (x, ptr) = (self.operand, self.operand.address(item, row, col));
        // SAFETY: the entry lies in the memory, and is read as its type.
        let z = unsafe {
            with_scalar!(x.dtype, T => ptr.cast::<T>().read().widen(), match x.dtype {
                Dtype::Index => (ptr.cast::<isize>().read() as f64).into(),
                _ => f64::from(ptr.read()).into(),
            })
        };
        if x.conj { z.conj() } else { z }
    }

    pub fn values(&self) -> Vec<c64> {
        entries(self.operand.dims()).map(|at| self.at(at)).collect()
    }

    pub fn reals(&self) -> Vec<f64> {
        self.values().iter().map(|z| z.re).collect()
    }

    /// Asserts that the entries are as `expected` says, and that nothing between them was written.
    #[track_caller]
    pub fn assert_is(mut self, expected: impl Fn([usize; 3]) -> c64, case: &dyn std::fmt::Debug) {
        let x = self.operand;
        for at in entries(x.dims()) {
            assert_eq!(self.at(at), expected(at), "at {at:?} of {x:?} for {case:?}");
            // SAFETY: the entry lies in the memory.
            unsafe { x.address(at[0], at[1], at[2]).write_bytes(GAP, x.dtype.size()) };
        }
        let gap = u128::from_ne_bytes([GAP; 16]);
        assert!(self.memory.drain(..).all(|word| word == gap), "a gap of {x:?} for {case:?}");
    }
}

fn draws(seed: u64) -> impl FnMut() -> c64 {
    let mut position = 0;
    move || {
        position += 1;
        let [re, im] = philox::uniform_pair(seed, position, 53);
        c64::new(re, im)
    }
}
