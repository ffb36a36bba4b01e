//! What the benches that call MKL directly have in common.

use std::mem::transmute_copy;

use orthant_mkl::Mkl;

/// A function of the loaded MKL.
///
/// # Safety
/// `F` is its type.
pub unsafe fn function<F>(name: &str) -> F {
    let symbol = Mkl::load().unwrap().symbol(name).expect(name);
    // SAFETY: the caller vouches for the type.
    unsafe { transmute_copy(&symbol) }
}

/// A time, in the unit that suits it.
pub fn show(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}
