//! Copies between strided boxes of up to three dimensions.

use orthant_core::{Dtype, Operand};

use super::transpose::{SQUARE, transpose};

/// Where the entries of a box lie. Strides count elements.
#[derive(Clone, Copy)]
pub(crate) struct Strided {
    pub ptr: *mut u8,
    pub strides: [isize; 3],
}

impl Strided {
    /// A box of lengths `len` with no gaps, whose first axis runs fastest.
    #[inline(always)]
    pub fn packed(ptr: *mut u8, len: [usize; 3]) -> Self {
        Self { ptr, strides: [1, len[0] as isize, (len[0] * len[1]) as isize] }
    }

    /// The rows, columns and items of `x`.
    #[inline(always)]
    pub fn of(x: &Operand) -> Self {
        Self { ptr: x.ptr, strides: [x.row_stride, x.col_stride, x.item_stride] }
    }

    #[inline(always)]
    pub fn is_packed(&self, len: [usize; 3]) -> bool {
        let packed = Self::packed(self.ptr, len).strides;
        (0..3).all(|axis| len[axis] == 1 || self.strides[axis] == packed[axis])
    }
}

/// The distance in elements to the entry `at`.
#[inline(always)]
pub(super) fn offset(at: [usize; 3], strides: [isize; 3]) -> isize {
    let term = |axis: usize| (at[axis] as isize).wrapping_mul(strides[axis]);
    term(0).wrapping_add(term(1)).wrapping_add(term(2))
}

/// The address of an entry of `x`, whose elements are `T`.
#[inline(always)]
pub(super) fn entry<T>(x: &Operand, item: usize, row: usize, col: usize) -> *mut T {
    x.ptr.cast::<T>().wrapping_offset(offset([row, col, item], Strided::of(x).strides))
}

/// A run this long is worth a call to `memmove`, or a vector loop.
const LONG_RUN: usize = 12;

/// Copies a box of lengths `len`.
///
/// # Safety
/// Both boxes are valid, and either coincide or share no entry.
#[inline]
pub(crate) unsafe fn copy(dtype: Dtype, len: [usize; 3], from: Strided, to: Strided) {
    // SAFETY: each type has the size of the elements, and is accessed without alignment.
    unsafe {
        if from.is_packed(len) && to.is_packed(len) {
            return to.ptr.copy_from(from.ptr, len[0] * len[1] * len[2] * dtype.size());
        }
        match dtype.size() {
            1 => copy_as::<u8>(len, from, to),
            4 => copy_as::<f32>(len, from, to),
            8 => copy_as::<f64>(len, from, to),
            _ => copy_as::<u128>(len, from, to),
        }
    }
}

/// Copies the values of a box of `x` to `to`, without gaps.
///
/// # Safety
/// As for [`copy`], with `from` a part of `x`.
#[inline]
pub(super) unsafe fn pack(x: &Operand, len: [usize; 3], from: Strided, to: *mut u8) {
    // SAFETY: `to` has room for the box, which the copy initialises.
    unsafe {
        copy(x.dtype, len, from, Strided::packed(to, len));
        if x.conj {
            conjugate(x.dtype, to, len[0] * len[1] * len[2]);
        }
    }
}

/// # Safety
/// `values` points to `count` elements that nothing else uses.
#[inline(never)]
pub(super) unsafe fn conjugate(dtype: Dtype, values: *mut u8, count: usize) {
    fn each<F: num_traits::Float>(values: &mut [[F; 2]]) {
        values.iter_mut().for_each(|z| *z = [z[0], -z[1]]);
    }
    // SAFETY: a complex number is a pair of its parts.
    unsafe {
        match dtype {
            Dtype::C32 => each::<f32>(std::slice::from_raw_parts_mut(values.cast(), count)),
            Dtype::C64 => each::<f64>(std::slice::from_raw_parts_mut(values.cast(), count)),
            _ => {}
        }
    }
}

/// # Safety
/// As for [`copy`], with elements of the size of `T`.
#[inline(never)]
unsafe fn copy_as<T: Copy>(mut len: [usize; 3], mut from: Strided, mut to: Strided) {
    let crossed = |a: &Strided, b: &Strided| a.strides[0] == 1 && b.strides[1] == 1;
    let squares = len[0] >= SQUARE && len[1] >= SQUARE;
    let inner = if squares && crossed(&to, &from) {
        0
    } else if squares && crossed(&from, &to) {
        1
    } else if len[0] >= LONG_RUN || len[0] >= len[1].max(len[2]) {
        0
    } else {
        1 + usize::from(len[2] > len[1])
    };
    len.swap(0, inner);
    from.strides.swap(0, inner);
    to.strides.swap(0, inner);
    let (f, t) = (from.strides, to.strides);
    let (source, target) = (from.ptr.cast::<T>().cast_const(), to.ptr.cast::<T>());
    let mut done = 0;
    if len[0] >= SQUARE && len[1] >= SQUARE && crossed(&to, &from) {
        done = len[1] / SQUARE * SQUARE;
        // SAFETY: these are the first columns of the same boxes.
        unsafe { transpose([len[0], done, len[2]], source, f, target, t) };
    }
    for k in 0..len[2] {
        for j in done..len[1] {
            let source = source.wrapping_offset(offset([0, j, k], f));
            let target = target.wrapping_offset(offset([0, j, k], t));
            // SAFETY: this is one run of the boxes.
            unsafe { copy_run(len[0], source, f[0], target, t[0]) };
        }
    }
}

/// # Safety
/// Both runs are valid, and either coincide or share no entry.
#[inline(always)]
unsafe fn copy_run<T: Copy>(len: usize, mut from: *const T, f: isize, mut to: *mut T, t: isize) {
    // SAFETY: each access is to one of the `len` entries.
    unsafe {
        match (f, t) {
            (1, 1) if len >= LONG_RUN => {
                to.cast::<u8>().copy_from(from.cast(), len * size_of::<T>());
            }
            (0, 1) => {
                let value = from.read_unaligned();
                (0..len).for_each(|i| to.wrapping_add(i).write_unaligned(value));
            }
            _ => {
                for _ in 0..len {
                    to.write_unaligned(from.read_unaligned());
                    (from, to) = (from.wrapping_offset(f), to.wrapping_offset(t));
                }
            }
        }
    }
}
