//! The engine's list of functions, bound at link time. Each CBLAS and LAPACKE entry is assigned
//! from the `-sys` crates' declaration, so a signature that differs does not compile.

use std::ffi::c_void;

use cblas_sys::{
    CBLAS_DIAG as Diagonal, CBLAS_LAYOUT as Layout, CBLAS_SIDE as Hand,
    CBLAS_TRANSPOSE as Transpose, CBLAS_UPLO as Triangle,
};
use orthant_mkl::ffi::{self, Char, Int, Select, SelectParts, Symbol, Version, Xerbla};

/// The list's types for each scalar, as the `-sys` crates spell them.
trait Number {
    type Real;
    type Constant;
}

impl Number for f32 {
    type Real = f32;
    type Constant = f32;
}

impl Number for f64 {
    type Real = f64;
    type Constant = f64;
}

impl<R> Number for [R; 2] {
    type Real = R;
    type Constant = *const Self;
}

type Real<T> = <T as Number>::Real;
type Constant<T> = <T as Number>::Constant;

// The engine passes its own enums where the signatures above have those of CBLAS.
const _: () = {
    assert!(ffi::Layout::ColMajor as Int == cblas::Layout::ColumnMajor as Int);
    assert!(ffi::Layout::ColMajor as Int == lapacke::Layout::ColumnMajor as Int);
    assert!(ffi::Transpose::No as Int == cblas::Transpose::None as Int);
    assert!(ffi::Transpose::Plain as Int == cblas::Transpose::Ordinary as Int);
    assert!(ffi::Transpose::Conjugate as Int == cblas::Transpose::Conjugate as Int);
    assert!(ffi::Triangle::Upper as Int == cblas::Part::Upper as Int);
    assert!(ffi::Triangle::Lower as Int == cblas::Part::Lower as Int);
    assert!(ffi::Diagonal::Stored as Int == cblas::Diagonal::Generic as Int);
    assert!(ffi::Diagonal::Unit as Int == cblas::Diagonal::Unit as Int);
    assert!(ffi::Hand::Left as Int == cblas::Side::Left as Int);
    assert!(ffi::Hand::Right as Int == cblas::Side::Right as Int);
};

/// Returns the symbol if it has the name that is `$wanted`.
macro_rules! offer {
    ($wanted:ident, $from:ident, none, $T:ty, $signature:ty) => {};
    ($wanted:ident, $from:ident, $symbol:ident, $T:ty, $signature:ty) => {
        if $wanted == stringify!($symbol) {
            #[allow(dead_code)]
            type T = $T;
            let function: $signature = $from::$symbol;
            return Symbol::new(function as *mut c_void);
        }
    };
    ($wanted:ident, $from:ident, [$s:ident $d:ident $c:ident $z:ident], $signature:ty) => {
        offer!($wanted, $from, $s, f32, $signature);
        offer!($wanted, $from, $d, f64, $signature);
        offer!($wanted, $from, $c, [f32; 2], $signature);
        offer!($wanted, $from, $z, [f64; 2], $signature);
    };
}

macro_rules! resolver {
    (
        blas { $($blas:ident $b:tt ($($b_arg:ident: $b_type:ty),*);)* }
        lapack { $($lapack:ident $l:tt ($($l_arg:ident: $l_type:ty),*);)* }
        vml { $($unary:ident [$single:ident $double:ident];)* }
        service { $($service:ident $s:ident ($($s_arg:ident: $s_type:ty),*) -> $result:ty;)* }
    ) => {
        /// MKL's own functions, which no `-sys` crate declares.
        mod own {
            use super::*;

            unsafe extern "C" {
                $(pub fn $single(len: Int, from: *const f32, to: *mut f32, mode: i64);)*
                $(pub fn $double(len: Int, from: *const f64, to: *mut f64, mode: i64);)*
                $(pub fn $s($($s_arg: $s_type),*) -> $result;)*
            }
        }

        pub(crate) fn resolve(name: &str) -> Option<Symbol> {
            $(offer!(name, cblas_sys, $b, unsafe extern "C" fn($($b_type),*));)*
            $(offer!(name, lapacke_sys, $l, unsafe extern "C" fn(Int, $($l_type),*) -> Int);)*
            $(offer!(name, own, $single, f32, ffi::Vml<T>);)*
            $(offer!(name, own, $double, f64, ffi::Vml<T>);)*
            $(offer!(name, own, $s, (), unsafe extern "C" fn($($s_type),*) -> $result);)*
            None
        }
    };
}

orthant_mkl::functions!(resolver);
