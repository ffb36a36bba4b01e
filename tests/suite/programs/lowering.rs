//! The calls that expressions become, which are the same on every engine.

use std::process::Command;
use std::{env, fs};

use orthant::prelude::*;

use super::recorder::Recorder;
use crate::harness::Suite;

pub fn register(suite: &mut Suite) {
    on_engine!(
        suite,
        "native",
        a_scaled_product_and_sum_is_one_gemm,
        a_gram_matrix_is_a_herk,
        a_chain_is_multiplied_in_the_cheapest_order,
        functions_and_their_reduction_are_one_pass,
        a_whole_batch_is_reduced_in_one_pass,
        an_operand_that_a_function_repeats_is_computed_once,
        programs_do_not_depend_on_their_numbers,
        positions_need_no_check_until_they_are_changed,
    );
    on_engine!(suite, "cuda", a_new_number_compiles_nothing);
}

fn a_scaled_product_and_sum_is_one_gemm(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let (a, b) = (device.zeros::<c64>(5, 5)?, device.zeros::<c64>(5, 5)?);
    let (mut c, alpha) = (device.zeros::<c64>(5, 5)?, c64::new(2.0, 1.0));
    for record in [
        recorder.of(|| c.update(|c| 2.0 * &a * &b + 3.0 * c))?,
        recorder.of(|| c.update(|c| c * alpha - a.adjoint() * (b.t() * alpha)))?,
        recorder.of(|| c.update(|c| (&a * &b).adjoint() / c64::from(4.0) - c * alpha))?,
        recorder.of(|| c.add_assign(&a * &b))?,
        recorder.of(|| c.t_mut().sub_assign(-&a * &b))?,
    ] {
        assert_eq!((&record.calls[..], record.allocations), (&["gemm"][..], 0));
    }
    let record = recorder.of(|| (2.0 * &a * &b + 3.0 * &c).eval())?;
    assert_eq!((&record.calls[..], record.allocations), (&["map", "gemm"][..], 1));
    Ok(())
}

fn a_gram_matrix_is_a_herk(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let a = device.zeros::<c32>(9, 4)?;
    assert_eq!(recorder.of(|| (a.adjoint() * &a).eval())?.calls, ["herk", "map"]);
    assert_eq!(recorder.of(|| (a.t() * &a).eval())?.calls, ["gemm"]);
    Ok(())
}

fn a_chain_is_multiplied_in_the_cheapest_order(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let (a, v) = (device.zeros::<f64>(50, 50)?, device.zeros::<f64>(50, 1)?);
    let one = recorder.of(|| (&a * &v).eval())?.flops;
    assert_eq!(recorder.of(|| (&a * &a * &a * &v).eval())?.flops, 3.0 * one);
    assert_eq!(recorder.of(|| (v.t() * (&a * (&a * &a))).eval())?.flops, 3.0 * one);
    assert_eq!(recorder.of(|| (&a * &v * v.t() * &a).eval())?.flops, 3.0 * one);

    let batch = device.zero_batch::<f64>(10, 50, 50)?;
    assert_eq!(recorder.of(|| (&batch * &a * &v).eval())?.flops, 11.0 * one);
    Ok(())
}

fn functions_and_their_reduction_are_one_pass(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let (x, w) = (device.zeros::<f32>(30, 20)?, device.zero_vector::<f32>(20)?);
    let (mut y, mut sums) = (device.zeros::<f32>(30, 20)?, device.zero_vector::<f32>(30)?);
    let chain = (-x.mul_elem(w.broadcast_rows())).exp() + 2.0 * x.tril(0) - 1.0;
    for record in [
        recorder.of(|| y.assign(&chain))?,
        recorder.of(|| y.update(|y| y.gt(0.0).select(y.sqrt(), &chain).clamp(0.0, 1.0)))?,
        recorder.of(|| sums.assign((&chain - &y).per_row().norm()))?,
    ] {
        assert_eq!((&record.calls[..], record.allocations), (&["map"][..], 0));
    }
    let record = recorder.of(|| chain.square().sum())?;
    assert_eq!((record.calls.len(), record.allocations, record.downloads), (1, 1, 1));
    Ok(())
}

fn a_whole_batch_is_reduced_in_one_pass(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let batch = device.zero_batch::<f64>(100, 3, 3)?;
    assert_eq!(recorder.of(|| batch.is_finite().all())?.calls, ["map"]);
    assert_eq!(recorder.of(|| batch.diag().max())?.calls, ["map"]);
    Ok(())
}

fn an_operand_that_a_function_repeats_is_computed_once(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let a = device.zeros::<f64>(4, 4)?;
    let layers = (0..20).fold(a.expr(), |x, _| (&a * x).leaky_relu(0.1));
    assert_eq!(recorder.of(|| layers.eval())?.calls, ["gemm", "map"].repeat(20));
    assert_eq!(
        recorder.of(|| (&a * &a).per_col().var().eval())?.calls,
        ["gemm", "map", "map", "map"]
    );
    let programs = recorder.of(|| (&a * 2.0).tanh().elu(1.0).eval())?.programs;
    assert_eq!(programs.concat().matches("Tanh").count(), 1);
    Ok(())
}

fn with_numbers(x: &VectorRef<f64, AnyDevice>, [a, b]: [f64; 2]) -> Result<f64> {
    ((x * a).exp() + b).max_elem(a).elu(b).sum()
}

const NUMBERS: [[f64; 2]; 4] = [[0.5, 0.5], [0.0, 1.0], [-7.0, 0.0], [f64::NAN, 1e300]];

fn programs_do_not_depend_on_their_numbers(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let x = device.zero_vector(10)?;
    let first = recorder.of(|| with_numbers(&x, [2.0, 3.0]))?.programs;
    assert_eq!(first.len(), 1);
    for numbers in NUMBERS {
        assert_eq!(recorder.of(|| with_numbers(&x, numbers))?.programs, first);
    }
    Ok(())
}

/// Runs itself in a process of its own, whose cache gains a file for each kernel that it compiles.
fn a_new_number_compiles_nothing(device: &AnyDevice) -> Result<()> {
    const MARK: &str = "ORTHANT_TEST_EMPTY_CACHE";
    let Some(cache) = env::var_os(MARK) else {
        let cache = tempfile::tempdir().unwrap();
        let child = Command::new(env::current_exe().unwrap())
            .arg("a_new_number_compiles_nothing")
            .envs([(MARK, cache.path()), ("ORTHANT_CACHE_DIR", cache.path())])
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&child.stdout);
        assert!(child.status.success() && report.contains(" 1 passed"), "{child:?}");
        return Ok(());
    };
    let kernels = || fs::read_dir(std::path::Path::new(&cache).join("kernels")).unwrap().count();
    let x = device.zero_vector(10)?;
    assert_eq!(with_numbers(&x, [2.0, 3.0])?, 40.0);
    let compiled = kernels();
    NUMBERS.into_iter().try_for_each(|numbers| with_numbers(&x, numbers).map(drop))?;
    assert_eq!(kernels(), compiled);
    x.tanh().sum()?;
    assert!(kernels() > compiled);
    Ok(())
}

fn positions_need_no_check_until_they_are_changed(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let (scores, table) = (device.zeros::<f64>(9, 4)?, device.zeros::<f64>(4, 2)?);
    let (mut best, order) = (scores.per_row().argmax().eval()?, table.col(0).argsort()?);
    let record = recorder.of(|| {
        table.take_rows(&best).eval()?;
        table.take_rows(&order).eval()?;
        table.try_clone()?.add_rows_at(&best, &scores.slice(.., ..2))?;
        best.counts(4)
    })?;
    assert_eq!(record.downloads, 0);
    assert_eq!(recorder.of(|| best.counts(3))?.downloads, 1);
    best.slice_mut(..1).assign(4)?;
    assert!(matches!(best.counts(4), Err(Error::OutOfRange { index: 4, len: 4, .. })));
    Ok(())
}
