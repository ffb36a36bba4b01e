//! Each routine keeps the contract of its call, in each scalar type.

mod factors;
pub mod matrices;
mod products;
pub mod spectra;
mod vector;

use libtest_mimic::Trial;
use orthant_core::Dtype;

pub const SCALARS: [Dtype; 4] = [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64];

/// A name, and a test that fails by panicking.
type Test = (&'static str, fn(Dtype));

pub fn trials() -> Vec<Trial> {
    let general = [products::TESTS, factors::TESTS, spectra::TESTS].concat();
    let typed = general.into_iter().flat_map(|test| SCALARS.map(|dtype| (test, dtype)));
    let real = vector::TESTS.iter().flat_map(|&test| [(test, Dtype::F32), (test, Dtype::F64)]);
    let trial = |((name, test), dtype): (Test, Dtype)| {
        Trial::test(format!("{name}::{dtype}"), move || {
            test(dtype);
            Ok(())
        })
    };
    typed.chain(real).map(trial).collect()
}
