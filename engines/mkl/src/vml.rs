//! MKL's element-wise functions.

use std::ffi::c_void;
use std::mem::transmute;

use orthant_core::Dtype;
use orthant_core::call::Unary;
use orthant_host::{Threads, VectorFunction};

use crate::ffi::{Int, LIMIT, Number, Vml};
use crate::table::Table;
use crate::threads::Limit;
use crate::{Mkl, cpu_is_intel};

/// `VML_HA`, under one ulp; `VML_ERRMODE_IGNORE`, no errno, callback or message; and
/// `VML_FTZDAZ_OFF`, subnormal numbers kept.
const MODE: i64 = 0x2 | 0x100 | 0x14_0000;

macro_rules! vector_functions {
    (blas $blas:tt lapack $lapack:tt vml { $($unary:ident $symbols:tt;)* } service $service:tt) => {
        fn listed<T: Number>(function: Unary) -> Option<VectorFunction> {
            match function {
                $(Unary::$unary => Some(apply::<T, { Unary::$unary as usize }>),)*
                _ => None,
            }
        }
    };
}

crate::functions!(vector_functions);

/// Whether MKL's generic kernels, which it runs on other makers' CPUs, fail to beat scalar code.
/// Set by timing 512 numbers against glibc on an AMD EPYC, where the others won by 1.3 to 7 times.
fn slow_off_intel(function: Unary, dtype: Dtype) -> bool {
    use Unary::*;
    match function {
        Asinh | Acosh | Expm1 | Ln1p | Pow2o3 | LnGamma => true,
        Cosh => dtype == Dtype::F32,
        Atanh => dtype == Dtype::F64,
        _ => false,
    }
}

/// MKL's form of a function, if that beats scalar code on this CPU.
pub(crate) fn function(table: &Table, function: Unary, dtype: Dtype) -> Option<VectorFunction> {
    let (apply, place) = match dtype {
        Dtype::F32 => (listed::<f32>(function)?, f32::PLACE),
        Dtype::F64 => (listed::<f64>(function)?, f64::PLACE),
        _ => return None,
    };
    let wins = cpu_is_intel() || !slow_off_intel(function, dtype);
    table.vml[function as usize][place].filter(|_| wins).map(|_| apply)
}

/// A [`VectorFunction`] carries no state, so the function is a constant and the table the process's.
unsafe fn apply<T: Number, const FUNCTION: usize>(len: usize, from: *const u8, to: *mut u8) {
    // SAFETY: the contract is the same.
    unsafe { run::<T>(FUNCTION, len, from.cast(), to.cast()) }
}

unsafe fn run<T: Number>(function: usize, len: usize, from: *const T, to: *mut T) {
    let table = Mkl::loaded().map(|mkl| &mkl.table);
    let found = table.and_then(|table| Some((table, table.vml[function][T::PLACE]?)));
    let Some((table, symbol)) = found else { unreachable!("only a loaded MKL hands this out") };
    let _limit = Limit::new(table, &Threads::One);
    // SAFETY: the list gives the signature, and the pieces make up the caller's ranges.
    unsafe {
        let function = transmute::<*mut c_void, Vml<T>>(symbol.as_ptr());
        for start in (0..len).step_by(LIMIT) {
            function((len - start).min(LIMIT) as Int, from.add(start), to.add(start), MODE);
        }
    }
}
