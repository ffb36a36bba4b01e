//! Batches with one item that the shortcut declines, beside sound ones.
//!
//! The sound batch takes as long as the attempt that was lost. So at a ratio of `r`, the fallback
//! costs `1 / (1 − r)` times the plain path alone.

use std::hint::black_box;

use orthant::prelude::*;

use crate::compare::Bench;
use crate::shared::Work;

const ITEMS: usize = 20_000;

type Run = fn(&Batch<f64, AnyDevice>) -> Result<()>;

/// Each with the factor that spoils the last item.
const CASES: [(&str, f64, Run); 6] = [
    ("lu", 1e200, |a| black_box(a.lu()).map(drop)),
    ("inv", f64::NAN, |a| black_box(a.inv_each()).map(drop)),
    ("cholesky", 1e200, |a| black_box(a.cholesky()).map(drop)),
    ("qr", 1e200, |a| black_box(a.qr()).map(drop)),
    ("eigh", f64::NAN, |a| black_box(a.eigh_each()).map(drop)),
    ("svd", f64::NAN, |a| black_box(a.svd_each()).map(drop)),
];

fn work(device: &AnyDevice, n: usize, factor: f64, run: Run) -> Result<Work> {
    let mut x = Batch::<f64>::zeros(ITEMS, n, n).to(device)?;
    x.fill_normal(1)?;
    let mut a = (&x + x.t() + &device.identity::<f64>(n)? * 60.0).eval()?;
    a.item_mut(ITEMS - 1).update(|item| item * factor)?;
    Ok(Box::new(move || run(&a).and_then(|()| a.device().synchronize()).unwrap()))
}

pub fn register(bench: &mut Bench) {
    // The host has a shortcut for the first three, and a GPU for all but the first.
    for (engine, cases) in [("native", &CASES[..3]), ("cuda", &CASES[1..])] {
        let Ok(device) = engine.parse::<AnyDevice>() else { continue };
        for (&(name, factor, run), n) in cases.iter().flat_map(|case| [(case, 4), (case, 16)]) {
            bench.case(&format!("{engine}/fallback/{name}/{n}"), "a sound batch", || {
                [factor, 1.0].map(|factor| work(&device, n, factor, run).unwrap())
            });
        }
    }
}
