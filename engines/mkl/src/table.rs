//! The function table, with one generic method for each routine of the list.
#![allow(clippy::too_many_arguments)]

use std::ffi::c_void;
use std::mem::transmute;

use orthant_core::call::Unary;
use orthant_core::{Result, fail};

use crate::ffi::{
    Char, Constant, Diagonal, Hand, Int, Layout, Number, Real, Select, SelectParts, Symbol,
    Transpose, Triangle, Version, Xerbla,
};
use crate::status;

/// Finds a function of MKL by name.
pub(crate) type Resolve<'a> = dyn Fn(&str) -> Option<Symbol> + 'a;

/// The symbols of a routine, by [`Number::PLACE`].
type Symbols = [Option<Symbol>; 4];

macro_rules! table {
    (
        blas { $($blas:ident [$($b:ident)*] ($($b_arg:ident: $b_type:ty),*);)* }
        lapack { $($lapack:ident [$($l:ident)*] ($($l_arg:ident: $l_type:ty),*);)* }
        vml { $($unary:ident [$($v:ident)*];)* }
        service { $($service:ident $s:ident ($($s_arg:ident: $s_type:ty),*) -> $result:ty;)* }
    ) => {
        /// MKL's functions. Each method has the contract of the routine that it calls.
        pub(crate) struct Table {
            /// Such as `MKL 2026.2`.
            pub name: String,
            $($blas: Symbols,)*
            $($lapack: Symbols,)*
            /// By [`Unary`], then `f32` and `f64`.
            pub vml: Vec<[Option<Symbol>; 2]>,
            $(pub $service: unsafe extern "C" fn($($s_type),*) -> $result,)*
        }

        impl Table {
            /// Fills the table, or names a function that every MKL has and this library lacks.
            ///
            /// # Safety
            /// `resolve` gives MKL's LP64 functions, which stay loaded for ever.
            unsafe fn fill(resolve: &Resolve<'_>) -> Result<Self, &'static str> {
                let find = |name| if name == "none" { None } else { resolve(name) };
                let places = [$(Unary::$unary as usize + 1),*].into_iter().max();
                let mut vml = vec![[None; 2]; places.unwrap_or_default()];
                $(vml[Unary::$unary as usize] = [$(find(stringify!($v))),*];)*
                Ok(Self {
                    name: String::new(),
                    $($blas: [$(find(stringify!($b))),*],)*
                    $($lapack: [$(find(stringify!($l))),*],)*
                    vml,
                    $($service: {
                        type Function = unsafe extern "C" fn($($s_type),*) -> $result;
                        let symbol = find(stringify!($s)).ok_or(stringify!($s))?;
                        // SAFETY: the list gives the signature of this symbol.
                        unsafe { transmute::<*mut c_void, Function>(symbol.as_ptr()) }
                    },)*
                })
            }

            $(pub unsafe fn $blas<T: Number>(&self, $($b_arg: $b_type),*) -> Result<()> {
                let routine = [$(stringify!($b)),*][T::PLACE];
                let symbol = self.present(routine, self.$blas[T::PLACE])?;
                status::clear();
                // SAFETY: the list gives the signature, and the caller vouches for the arguments.
                unsafe {
                    transmute::<*mut c_void, unsafe extern "C" fn($($b_type),*)>(symbol)($($b_arg),*)
                };
                status::of_blas(&self.name, routine, &[$(stringify!($b_arg)),*])
            })*

            // Each gives `info` unless that is negative.
            $(pub unsafe fn $lapack<T: Number>(&self, $($l_arg: $l_type),*) -> Result<usize> {
                let routine = [$(stringify!($l)),*][T::PLACE];
                let symbol = self.present(routine, self.$lapack[T::PLACE])?;
                status::clear();
                // SAFETY: the list gives the signature, and the caller vouches for the arguments.
                let info = unsafe {
                    transmute::<*mut c_void, unsafe extern "C" fn(Int, $($l_type),*) -> Int>(symbol)(
                        Layout::ColMajor as Int, $($l_arg),*
                    )
                };
                status::of_lapack(&self.name, routine, &[$(stringify!($l_arg)),*], info)
            })*
        }
    };
}

crate::functions!(table);

// SAFETY: the pointers are addresses of code, which MKL lets any thread call.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    /// Fills the table and silences MKL's complaints about arguments.
    ///
    /// # Safety
    /// `resolve` gives MKL's LP64 functions, which stay loaded for ever.
    pub unsafe fn new(resolve: &Resolve<'_>) -> Result<Self, &'static str> {
        let mut version = Version::default();
        // SAFETY: the caller vouches for the functions, and `version` has room for any release's.
        unsafe {
            let table = Self::fill(resolve)?;
            (table.set_xerbla)(status::xerbla);
            (table.get_version)(&mut version);
            Ok(Self { name: format!("MKL {}.{}", version.major, version.update), ..table })
        }
    }

    fn present(&self, routine: &'static str, symbol: Option<Symbol>) -> Result<*mut c_void> {
        symbol.map(Symbol::as_ptr).ok_or_else(|| fail::unsupported(routine, self.name.as_str()))
    }
}
