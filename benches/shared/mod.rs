//! What the benches have in common. Each uses a part.
#![allow(dead_code)]

pub mod ours;

/// Does the work once, and returns when it is done.
pub type Work = Box<dyn FnMut()>;

/// `CblasColMajor`.
pub const COLUMN_MAJOR: i32 = 102;

/// A function of the MKL that Orthant has loaded.
///
/// # Safety
/// `F` is its type.
pub unsafe fn function<F>(name: &str) -> F {
    let symbol = orthant_mkl::Mkl::load().unwrap().symbol(name).expect(name);
    // SAFETY: the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&symbol) }
}

/// A time, in the unit that suits it.
pub fn show(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}
