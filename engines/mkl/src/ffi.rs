//! The C types in the list of functions.
#![allow(missing_docs)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::NonNull;

use orthant_core::{Diag, Operand, Result, Scalar, Side, Trans, Uplo, c32, c64, fail};

pub type Int = c_int;
pub type Char = c_char;
pub type Xerbla = unsafe extern "C" fn(name: *const Char, position: *const Int, len: Int);
pub type Select<T> = Option<extern "C" fn(value: *const T) -> Int>;
pub type SelectParts<T> = Option<extern "C" fn(re: *const T, im: *const T) -> Int>;
pub type Vml<T> = unsafe extern "C" fn(len: Int, from: *const T, to: *mut T, mode: i64);

/// The address of a function of MKL.
pub type Symbol = NonNull<c_void>;

/// The start of `MKLVersion`, with room for the rest, which has grown over the releases.
#[repr(C)]
#[derive(Default)]
pub struct Version {
    pub major: Int,
    pub minor: Int,
    pub update: Int,
    rest: [usize; 16],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Layout {
    ColMajor = 102,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Transpose {
    No = 111,
    Plain = 112,
    Conjugate = 113,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Triangle {
    Upper = 121,
    Lower = 122,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Diagonal {
    Stored = 131,
    Unit = 132,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Hand {
    Left = 141,
    Right = 142,
}

impl From<Trans> for Transpose {
    fn from(trans: Trans) -> Self {
        match trans {
            Trans::No => Self::No,
            Trans::Transpose => Self::Plain,
            Trans::Adjoint => Self::Conjugate,
        }
    }
}

impl From<Uplo> for Triangle {
    fn from(uplo: Uplo) -> Self {
        if uplo == Uplo::Upper { Self::Upper } else { Self::Lower }
    }
}

impl From<Diag> for Diagonal {
    fn from(diag: Diag) -> Self {
        if diag == Diag::Unit { Self::Unit } else { Self::Stored }
    }
}

impl From<Side> for Hand {
    fn from(side: Side) -> Self {
        if side == Side::Left { Self::Left } else { Self::Right }
    }
}

/// A scalar type as MKL sees it.
pub(crate) trait Number: Scalar {
    /// Its place among the four symbols of a routine.
    const PLACE: usize;
    /// CBLAS takes real constants by value and complex ones by address.
    type Constant: Copy;
    fn constant(&self) -> Self::Constant;
}

pub(crate) type Real<T> = <T as Scalar>::Real;
pub(crate) type Constant<T> = <T as Number>::Constant;

macro_rules! number {
    ($T:ty, $place:literal, $Constant:ty, |$x:ident| $constant:expr) => {
        impl Number for $T {
            const PLACE: usize = $place;
            type Constant = $Constant;
            fn constant(&self) -> $Constant {
                let $x = self;
                $constant
            }
        }
    };
}

number!(f32, 0, f32, |x| *x);
number!(f64, 1, f64, |x| *x);
number!(c32, 2, *const c32, |x| x);
number!(c64, 3, *const c64, |x| x);

/// The largest size that MKL's integers hold.
pub(crate) const LIMIT: usize = Int::MAX as usize;

/// A size as MKL takes it.
pub(crate) fn int(op: &'static str, size: usize) -> Result<Int> {
    Int::try_from(size).map_err(|_| {
        let cure = "the native engine has no such limit";
        fail::too_large(op, format!("MKL's 32-bit integers cannot hold {size}; {cure}"))
    })
}

/// The rows, columns, address and leading dimension of a column-major operand.
pub(crate) fn matrix<T>(op: &'static str, a: &Operand) -> Result<(Int, Int, *mut T, Int)> {
    // Validation rules out other layouts; and if not, MKL refuses a leading dimension of zero.
    Ok((int(op, a.rows)?, int(op, a.cols)?, a.ptr.cast(), int(op, a.ld().unwrap_or(0))?))
}

/// The flag, address and leading dimension of a BLAS-ready operand.
pub(crate) fn flagged<T>(op: &'static str, a: &Operand) -> Result<(Transpose, *const T, Int)> {
    let (trans, ld) = a.blas().unwrap_or((Trans::No, 0));
    Ok((trans.into(), a.ptr.cast_const().cast(), int(op, ld)?))
}

/// One of LAPACK's flags.
pub(crate) const fn flag(letter: u8) -> Char {
    letter as Char
}

/// Writes a 1×1 `Index`.
///
/// # Safety
/// The operand may be written.
pub(crate) unsafe fn put_index(to: &Operand, value: usize) {
    // SAFETY: the caller vouches for the operand.
    unsafe { to.ptr.cast::<usize>().write(value) }
}
