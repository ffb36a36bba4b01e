//! The loops that take a tile's values into the states of its results.

use std::mem::MaybeUninit;
use std::slice;

use orthant_core::call::Reduce;
use orthant_core::{Dtype, c32, c64};

use super::fold::{ComplexSum, Extreme, Fold, IndexSum, Joined, Norm, Position, Product, Sum};
use crate::kernels::simd::vectorized;

/// The most bytes in a result, and in each half of a state.
pub(super) const WIDEST: usize = 16;

/// The states of `len` results, in `2·len·WIDEST` bytes.
#[derive(Clone, Copy)]
pub(super) struct States {
    pub ptr: *mut u8,
    pub len: usize,
}

// SAFETY: this only describes memory; the functions that follow the pointer are unsafe.
unsafe impl Sync for States {}

impl States {
    /// The states that lie `count` such sets further on.
    pub fn skip(self, count: usize) -> Self {
        Self { ptr: self.ptr.wrapping_add(count * 2 * self.len * WIDEST), ..self }
    }

    /// # Safety
    /// The memory holds these types, and nothing else uses it.
    #[inline(always)]
    unsafe fn halves<'a, A, B>(self) -> (&'a mut [A], &'a mut [B]) {
        // SAFETY: neither type is wider than `WIDEST`.
        unsafe {
            let extra = self.ptr.add(self.len * WIDEST);
            (
                slice::from_raw_parts_mut(self.ptr.cast(), self.len),
                slice::from_raw_parts_mut(extra.cast(), self.len),
            )
        }
    }
}

/// A tile's values, of which each result gets `each`, from position `at` on.
pub(super) struct Values {
    pub ptr: *const u8,
    pub each: usize,
    pub at: usize,
    pub scale: f64,
}

/// One [`Fold`] without its types. Each function needs states, values and results of those types,
/// and all but `clear` need states that have been cleared.
pub(super) struct Loops {
    pub clear: unsafe fn(States),
    /// Takes in values that lie in one run for each result.
    pub take_runs: unsafe fn(States, &Values),
    /// Takes in values that lie in rows of one for each result.
    pub take_rows: unsafe fn(States, &Values),
    /// Takes the second states, of later values, into the first.
    pub merge: unsafe fn(States, States),
    /// Writes the results, packed.
    pub finish: unsafe fn(States, *mut u8),
}

impl Loops {
    pub fn of(reduce: Reduce, dtype: Dtype) -> &'static Self {
        match (reduce, dtype) {
            (Reduce::Sum, Dtype::F32) => loops::<Sum<f32>>(),
            (Reduce::Sum, Dtype::F64) => loops::<Sum<f64>>(),
            (Reduce::Sum, Dtype::C32) => loops::<ComplexSum<f32>>(),
            (Reduce::Sum, Dtype::C64) => loops::<ComplexSum<f64>>(),
            (Reduce::Sum, _) => loops::<Joined<IndexSum>>(),
            (Reduce::Product, Dtype::F32) => loops::<Joined<Product<f32>>>(),
            (Reduce::Product, Dtype::F64) => loops::<Joined<Product<f64>>>(),
            (Reduce::Product, Dtype::C32) => loops::<Joined<Product<c32>>>(),
            (Reduce::Product, _) => loops::<Joined<Product<c64>>>(),
            (Reduce::Norm, Dtype::F32) => loops::<Norm<f32, 1>>(),
            (Reduce::Norm, Dtype::F64) => loops::<Norm<f64, 1>>(),
            (Reduce::Norm, Dtype::C32) => loops::<Norm<f32, 2>>(),
            (Reduce::Norm, _) => loops::<Norm<f64, 2>>(),
            (_, Dtype::F32) => ordered::<f32>(reduce),
            (_, Dtype::F64) => ordered::<f64>(reduce),
            (_, Dtype::Index) => ordered::<isize>(reduce),
            _ => ordered::<u8>(reduce),
        }
    }
}

fn ordered<T: crate::kernels::lane::Lane + PartialOrd>(reduce: Reduce) -> &'static Loops {
    match reduce {
        Reduce::Min => loops::<Joined<Extreme<T, false>>>(),
        Reduce::Max => loops::<Joined<Extreme<T, true>>>(),
        Reduce::ArgMin => loops::<Position<T, false>>(),
        _ => loops::<Position<T, true>>(),
    }
}

fn loops<F: Fold>() -> &'static Loops {
    &const {
        Loops {
            clear: clear::<F>,
            take_runs: take_runs::<F>,
            take_rows: take_rows::<F>,
            merge: merge::<F>,
            finish: finish::<F>,
        }
    }
}

unsafe fn clear<F: Fold>(states: States) {
    // SAFETY: see `Loops`.
    let (main, extra) = unsafe { states.halves() };
    main.fill(MaybeUninit::new(F::empty().0));
    extra.fill(MaybeUninit::new(F::empty().1));
}

unsafe fn take_runs<F: Fold>(states: States, &Values { ptr, each, at, scale }: &Values) {
    vectorized(
        #[inline(always)]
        move |_| {
            // SAFETY: see `Loops`.
            let (main, extra) = unsafe { states.halves() };
            for (i, (main, extra)) in main.iter_mut().zip(extra).enumerate() {
                // SAFETY: there is one run for each state.
                let run =
                    unsafe { slice::from_raw_parts(ptr.cast::<F::Value>().add(i * each), each) };
                (*main, *extra) = F::run((*main, *extra), run, at, scale);
            }
        },
    );
}

unsafe fn take_rows<F: Fold>(states: States, &Values { ptr, each, at, scale }: &Values) {
    vectorized(
        #[inline(always)]
        move |_| {
            // SAFETY: see `Loops`.
            let (main, extra) = unsafe { states.halves() };
            for i in 0..each {
                let (at, len) = (at + i, states.len);
                // SAFETY: there are `each` rows.
                let row =
                    unsafe { slice::from_raw_parts(ptr.cast::<F::Value>().add(i * len), len) };
                for ((main, extra), &x) in main.iter_mut().zip(extra.iter_mut()).zip(row) {
                    (*main, *extra) = F::merge((*main, *extra), F::one(x, at, scale));
                }
            }
        },
    );
}

unsafe fn merge<F: Fold>(earlier: States, later: States) {
    // SAFETY: see `Loops`.
    let ((main, extra), (later_main, later_extra)) = unsafe { (earlier.halves(), later.halves()) };
    for i in 0..earlier.len {
        (main[i], extra[i]) = F::merge((main[i], extra[i]), (later_main[i], later_extra[i]));
    }
}

unsafe fn finish<F: Fold>(states: States, out: *mut u8) {
    // SAFETY: see `Loops`.
    let ((main, extra), out) = unsafe {
        (states.halves(), slice::from_raw_parts_mut(out.cast::<MaybeUninit<F::Out>>(), states.len))
    };
    for ((out, main), extra) in out.iter_mut().zip(main).zip(extra) {
        out.write(F::finish((*main, *extra)));
    }
}
