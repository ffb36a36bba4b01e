//! The kernels of faer that Orthant uses, compiled once for its four scalar types.
//!
//! Instantiating faer is slow. This crate depends on no other part of Orthant and has no generic
//! entry point, so no change elsewhere repeats that work.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

use faer::linalg::matmul::matmul_with_conj;
use faer::traits::ComplexField;
use faer::{Accum, Conj, MatMut, MatRef, Par, c32, c64};

/// A matrix in host memory. Strides count elements.
#[derive(Clone, Copy, Debug)]
pub struct Strided<T> {
    /// Entry (0, 0).
    pub ptr: *mut T,
    /// Rows and columns.
    pub shape: [usize; 2],
    /// The steps to the next row and to the next column.
    pub strides: [isize; 2],
    /// Whether the values are the conjugates of what is stored. Only for inputs.
    pub conj: bool,
}

/// `c = alpha·a·b`, or `c += alpha·a·b`.
#[derive(Clone, Copy, Debug)]
pub struct Product<T> {
    /// The factor.
    pub alpha: T,
    /// m×k.
    pub a: Strided<T>,
    /// k×n.
    pub b: Strided<T>,
    /// m×n.
    pub c: Strided<T>,
    /// Whether to add to `c`. If not, `c` is not read.
    pub add: bool,
    /// How many threads of the current rayon pool share the work.
    pub threads: usize,
}

/// A scalar type for which the kernels are compiled.
pub trait Faer: Sized {
    /// Computes a product.
    ///
    /// # Safety
    /// The matrices are valid, and `c` overlaps neither input.
    unsafe fn product(product: &Product<Self>);
}

macro_rules! compile_for {
    ($($T:ty),*) => {$(
        impl Faer for $T {
            #[inline(never)]
            unsafe fn product(product: &Product<Self>) {
                // SAFETY: the contracts are the same.
                unsafe { multiply(product) }
            }
        }
    )*};
}

compile_for!(f32, f64, c32, c64);

impl<T> Strided<T> {
    /// # Safety
    /// The entries are valid, and nothing writes them during `'a`.
    unsafe fn read<'a>(self) -> (MatRef<'a, T>, Conj) {
        let Self { ptr, shape: [m, n], strides: [rs, cs], conj } = self;
        // SAFETY: the caller vouches for the entries.
        let view = unsafe { MatRef::from_raw_parts(ptr, m, n, rs, cs) };
        (view, if conj { Conj::Yes } else { Conj::No })
    }

    /// # Safety
    /// The entries are valid, and nothing else touches them during `'a`.
    unsafe fn write<'a>(self) -> MatMut<'a, T> {
        let Self { ptr, shape: [m, n], strides: [rs, cs], .. } = self;
        // SAFETY: the caller vouches for the entries.
        unsafe { MatMut::from_raw_parts_mut(ptr, m, n, rs, cs) }
    }
}

/// # Safety
/// As for [`Faer::product`].
unsafe fn multiply<T: ComplexField + Copy>(p: &Product<T>) {
    // SAFETY: the caller vouches for all three.
    let ((a, conj_a), (b, conj_b), c) = unsafe { (p.a.read(), p.b.read(), p.c.write()) };
    let add = if p.add { Accum::Add } else { Accum::Replace };
    let par = if p.threads > 1 { Par::rayon(p.threads) } else { Par::Seq };
    matmul_with_conj(c, add, a, conj_a, b, conj_b, p.alpha, par);
}
