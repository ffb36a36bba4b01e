//! Reaches the functions of the MKL that Orthant has loaded.

use std::mem::transmute_copy;

use orthant_mkl::Mkl;

pub const COLUMN_MAJOR: i32 = 102;

/// A function of the loaded MKL.
///
/// # Safety
/// `F` is its type.
pub unsafe fn function<F>(name: &str) -> F {
    let symbol = Mkl::load().unwrap().symbol(name).expect(name);
    // SAFETY: the caller vouches for the type.
    unsafe { transmute_copy(&symbol) }
}
