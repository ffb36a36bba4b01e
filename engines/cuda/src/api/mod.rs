//! Tables of the vendor's functions, filled at run time.
//!
//! cudarc's loader is not used: it opens libraries by bare name, so it can
//! mix versions, and it panics on a missing symbol. Statuses are plain integers, since a newer
//! library may return one that no Rust enum lists. Device addresses are `*mut u8`.

pub(crate) mod types;

use std::ffi::c_int;

use orthant_core::Dtype;

/// Declares a table with one method for each routine. A routine with four symbols, for `f32`,
/// `f64`, `c32` and `c64`, takes the type as its first argument.
macro_rules! table {
    (
        $(#[$doc:meta])*
        $table:ident, optional $optional:expr;
        $(fn $method:ident$(<$dtype:ident>)?($($argument:ident: $type:ty),*) = $($symbol:ident)+;)*
    ) => {
        $(#[$doc])*
        pub(crate) struct $table {
            $($method: [
                Option<unsafe extern "system" fn($($type),*) -> std::ffi::c_int>;
                [$(stringify!($symbol)),+].len()
            ],)*
            /// The optional routines that this version lacks.
            #[allow(dead_code)]
            pub(crate) absent: Vec<&'static str>,
        }

        #[allow(clippy::too_many_arguments, non_snake_case)]
        impl $table {
            /// Fails with the first routine that is needed and missing.
            pub(crate) fn new(library: &$crate::library::Library) -> Result<Self, String> {
                let mut absent = Vec::new();
                let table = Self {
                    $($method: [$(
                        // SAFETY: the signature is that of the vendor's header.
                        unsafe { library.function(stringify!($symbol), &mut absent) }
                    ),+],)*
                    absent,
                };
                let optional: &[&str] = &$optional;
                match table.absent.iter().find(|name| !optional.contains(name)) {
                    Some(name) => Err(library.lacks(name)),
                    None => Ok(table),
                }
            }

            $(
                #[inline]
                pub(crate) unsafe fn $method(
                    &self,
                    $($dtype: orthant_core::Dtype,)?
                    $($argument: $type),*
                ) -> $crate::api::Status {
                    static ROUTINE: $crate::api::Routine = $crate::api::Routine {
                        vendor: $crate::api::Vendor::$table,
                        symbols: &[$(stringify!($symbol)),+],
                        arguments: &[$(stringify!($argument)),*],
                    };
                    let variant = 0 $(+ $crate::api::variant($dtype))?;
                    let code = match self.$method[usize::from(variant)] {
                        // SAFETY: the caller keeps the rules of the routine's manual.
                        Some(function) => unsafe { function($($argument),*) },
                        None => $crate::api::ABSENT,
                    };
                    $crate::api::Status { code, variant, routine: &ROUTINE }
                }
            )*
        }
    };
}

mod blas;
mod driver;
mod nvml;
mod nvrtc;
mod solver;

pub(crate) use blas::Blas;
pub(crate) use driver::Driver;
pub(crate) use nvml::Nvml;
pub(crate) use nvrtc::Nvrtc;
pub(crate) use solver::Solver;

/// The status of a routine that the loaded version lacks. No vendor status is negative.
pub(crate) const ABSENT: c_int = -1;

/// The library that a routine belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vendor {
    Driver,
    Nvml,
    Nvrtc,
    Blas,
    Solver,
}

/// The names that an error needs.
pub(crate) struct Routine {
    vendor: Vendor,
    symbols: &'static [&'static str],
    arguments: &'static [&'static str],
}

/// What a routine returned.
#[derive(Clone, Copy)]
#[must_use]
pub(crate) struct Status {
    pub(crate) code: c_int,
    variant: u8,
    routine: &'static Routine,
}

impl Status {
    pub(crate) fn is_ok(self) -> bool {
        self.code == 0
    }

    pub(crate) fn vendor(self) -> Vendor {
        self.routine.vendor
    }

    pub(crate) fn symbol(self) -> &'static str {
        self.routine.symbols[usize::from(self.variant)]
    }

    /// The names of the routine's arguments, the handle first.
    pub(crate) fn arguments(self) -> &'static [&'static str] {
        self.routine.arguments
    }
}

fn variant(dtype: Dtype) -> u8 {
    match dtype {
        Dtype::F64 => 1,
        Dtype::C32 => 2,
        Dtype::C64 => 3,
        _ => 0,
    }
}
