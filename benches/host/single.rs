//! The cases of one matrix.

use std::hint::black_box;

use orthant::prelude::*;

use crate::compare::{Plan, Table, verdict};
use crate::shared::ours::Routine;
use crate::shared::{Work, show};
use crate::{faer_calls, mkl_calls};

/// From this order on, the default `Cpu` is held to [`TARGET`] times the speed of the faster peer.
const HELD_FROM: usize = 64;
const TARGET: f64 = 0.95;

/// The target of a tall `lstsq` against `dgels`.
const TALL_TARGET: f64 = 2.0;

/// The six main routines on square matrices.
pub fn squares(plan: &Plan, mkl: &Cpu) {
    let orders: &[usize] = if plan.full { &[16, 64, 256, 1024, 2048] } else { &[16] };
    let mut table =
        Table::new(&["Case", "MKL", "faer", "Default `Cpu`", "`native`", "`mkl`", "Target"]);
    let (mut logs, mut count) = ([0.0; 3], 0.0);
    for (routine, name) in Routine::ALL {
        for &n in orders.iter().filter(|n| plan.picks(&format!("{name}/{n}"))) {
            let [default, native, forced, by_mkl, by_faer] = plan.time([
                routine.work(&Cpu::default(), n),
                routine.work(&Cpu::native(), n),
                routine.work(mkl, n),
                mkl_calls::direct(routine, n),
                faer_calls::direct(routine, n),
            ]);
            // faer's QR, eigensolver and SVD can be wrong, so their times set no mark.
            let sound = matches!(routine, Routine::Gemm | Routine::Lu | Routine::Cholesky);
            let mark = if sound { by_mkl.min(by_faer) } else { by_mkl };
            let ours = [default, native, forced];
            let mut cells = vec![format!("{name}/{n}"), show(by_mkl), show(by_faer)];
            cells.extend(ours.map(|time| format!("{:.2}", mark / time)));
            cells.push(if n < HELD_FROM { "none".into() } else { verdict(mark / default, TARGET) });
            table.row(&cells);
            logs.iter_mut().zip(ours).for_each(|(sum, time)| *sum += (by_mkl / time).ln());
            count += 1.0;
        }
    }
    if count > 1.0 {
        let mut cells = vec!["geometric mean against MKL".into(), String::new(), String::new()];
        cells.extend(logs.map(|sum| format!("{:.2}", (sum / count).exp())));
        cells.push("1.3 on AMD with AVX-512".into());
        table.row(&cells);
    }
}

/// Least squares with one right-hand side.
pub fn tall(plan: &Plan, mkl: &Cpu) {
    let (m, n) = if plan.full { (1 << 18, 64) } else { (256, 4) };
    let name = format!("lstsq/{m}x{n}");
    if !plan.picks(&name) {
        return;
    }
    let (mut a, mut b) = (Matrix::<f64>::zeros(m, n), Vector::<f64>::zeros(m));
    a.fill_normal(1).and_then(|()| b.fill_normal(2)).unwrap();
    let ours = |cpu: &Cpu| -> Work {
        let (a, b) = (a.to(cpu).unwrap(), b.to(cpu).unwrap());
        Box::new(move || drop(black_box(a.lstsq(&b).unwrap())))
    };
    let [default, native, forced, gels] = plan.time([
        ours(&Cpu::default()),
        ours(&Cpu::native()),
        ours(mkl),
        mkl_calls::least_squares(a, b),
    ]);
    let mut cells = vec![name, show(gels)];
    cells.extend([default, native, forced].map(|time| format!("{:.2}", gels / time)));
    cells.push(verdict(gels / default, TALL_TARGET));
    Table::new(&["Case", "`dgels`", "Default `Cpu`", "`native`", "`mkl`", "Target"]).row(&cells);
}
