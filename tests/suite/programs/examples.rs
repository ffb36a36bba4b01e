//! The examples' functions, against known values.

// Each example brings its `main`, and the command line that they share.
#![allow(dead_code, clippy::duplicate_mod)]

#[path = "../../../examples/gaussian_process.rs"]
mod gaussian_process;
#[path = "../../../examples/kalman.rs"]
mod kalman;
#[path = "../../../examples/kmeans.rs"]
mod kmeans;
#[path = "../../../examples/logistic.rs"]
mod logistic;
#[path = "../../../examples/pca.rs"]
mod pca;

use orthant::prelude::*;

use super::recorder::Recorder;
use super::{get_items, put_items};
use crate::harness::{Suite, data_folder};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_types!(
        suite, [f32, f64]:
        kmeans_finds_the_means,
        pca_finds_the_axes,
        a_gaussian_process_gives_its_closed_form,
        kalman_filters_match_plain_loops,
        logistic_regression_finds_the_log_odds,
    );
    for_engines!(suite, kmeans_agrees_across_engines_despite_duplicates_and_an_empty_cluster);
    let (name, has_data) = ("the_digits_give_numpys_values", data_folder().is_some());
    suite.add(module_path!(), name, has_data, the_digits_give_numpys_values);
    on_engine!(suite, "native", the_loops_make_few_calls_and_waits);
}

/// Runs `work`, which may read numbers back but must move no array.
fn on_device<D: Device, R>(device: &D, work: impl FnOnce() -> Result<R>) -> Result<R> {
    let (before, result, after) = (device.transfers(), work()?, device.transfers());
    assert_eq!((after.uploads, after.downloads), (before.uploads, before.downloads));
    Ok(result)
}

fn kmeans_finds_the_means<T: Real, D: Device>(device: &D) -> Result<()> {
    let points = Mat::of(&[[0.0, 0.0], [2.0, 0.0], [1.0, 3.0], [10.0, 1.0], [12.0, 1.0]]);
    let start = Mat::of(&[[0.0, 0.0], [2.0, 0.0], [99.0, 99.0]]);
    let (points, start) = (put::<T, D>(device, &points)?, put::<T, D>(device, &start)?);
    let clusters = on_device(device, || kmeans::kmeans(&points, &start, 3))?;
    assert_eq!(get(&clusters.centres)?, Mat::of(&[[1.0, 1.0], [11.0, 1.0], [99.0, 99.0]]));
    assert_eq!(clusters.labels.to_cpu()?, vector![0, 0, 0, 1, 1]);
    assert_eq!(clusters.inertia.to_f64(), 10.0);
    Ok(())
}

fn kmeans_agrees_across_engines_despite_duplicates_and_an_empty_cluster(
    device: &AnyDevice,
) -> Result<()> {
    let reference = AnyDevice::from(Cpu::builder().native().threads(1).build()?);
    let mut points = kmeans::blobs::<f32, _>(&reference, 14_641, 64, 250)?;
    let (originals, mut duplicates) = points.split_rows_mut(14_000);
    duplicates.assign(originals.row(0).broadcast_rows())?;
    let mut start = points.slice(..292, ..).try_clone()?;
    start.row_mut(291).assign(1000.0)?;

    let want = kmeans::kmeans(&points, &start, 8)?.inertia;
    let (points, start) = (points.to(device)?, start.to(device)?);
    let clusters = on_device(device, || kmeans::kmeans(&points, &start, 8))?;
    assert!(clusters.centres.is_finite().all()?);
    assert_eq!(clusters.labels.counts(292)?.get(291)?, 0);
    assert!((clusters.inertia / want - 1.0).abs() < 1e-3, "{} is not {want}", clusters.inertia);
    // Each distinct point lies at a squared distance of about 64 from its group's mean.
    assert!((0.95..1.02).contains(&(want / (14_000.0 * 64.0))), "{want}");
    Ok(())
}

fn pca_finds_the_axes<T: Real, D: Device>(device: &D) -> Result<()> {
    let scores = Mat::of(&[[10.0, 0.0], [-10.0, 0.0], [0.0, 5.0], [0.0, -5.0], [0.0, 0.0]]);
    let directions = Mat::of(&[[0.6, 0.8, 0.0], [-0.8, 0.6, 0.0]]);
    let x = put::<T, D>(device, &(&scores * &directions).map(|_, j, x| x + j as f64))?;
    let found = on_device(device, || pca::pca(&x, 2))?;
    assert_near::<T>("variances", &get(&found.variances)?, &Mat::column(&[50.0, 12.5]), 1);
    assert_near::<T>("directions", &get(&found.directions)?, &directions, 3);
    assert_near::<T>("scores", &get(&found.scores)?, &scores, 3);
    Ok(())
}

fn the_digits_give_numpys_values(device: &AnyDevice) -> Result<()> {
    let table: Matrix<f64> =
        orthant::io::read(data_folder().unwrap().join("tables/optdigits.csv"))?;
    let pixels = table.slice(.., ..64).to(device)?;
    let variances = Mat::column(&[179.006930097972, 163.71774688167733, 141.78843909228388]);
    assert_near::<f64>("variances", &get(&pca::pca(&pixels, 3)?.variances)?, &variances, 64);
    let inertia = kmeans::kmeans(&pixels, &pixels.slice(..10, ..), 20)?.inertia;
    assert_small::<f64>("inertia", (inertia - 1_167_859.384_006_599_2).abs(), inertia, 64);
    Ok(())
}

fn a_gaussian_process_gives_its_closed_form<T: Real, D: Device>(device: &D) -> Result<()> {
    let column = |values: &[f64]| put::<T, D>(device, &Mat::column(values));
    let (x, y, queries) = (column(&[-1.0, 1.0])?, column(&[3.0, 3.0])?, column(&[0.0, 50.0])?);
    let found = on_device(device, || {
        gaussian_process::gaussian_process(&x, &y.col(0), &queries, 1.0, 0.5)
    })?;
    // The data and the kernel at zero lie along (1, 1), an eigenvector of the Gram matrix.
    let (near, far) = (f64::exp(-0.5), f64::exp(-2.0));
    let (along, across) = (1.5 + far, 1.5 - far);
    assert_near::<T>("mean", &get(&found.mean)?, &Mat::column(&[6.0 * near / along, 0.0]), 1);
    let variance = Mat::column(&[1.0 - 2.0 * near * near / along, 1.0]);
    assert_near::<T>("variance", &get(&found.variance)?, &variance, 1);
    let want = -9.0 / along - 0.5 * (along * across).ln() - std::f64::consts::TAU.ln();
    assert_small::<T>("likelihood", (found.log_likelihood - want).abs(), -want, 1);
    Ok(())
}

/// One filter of the tracking model, with the 2×2 inverse written out.
fn track([f, q, h, r]: &[Mat; 4], z: &Mat) -> (Mat, Mat) {
    let (mut x, mut p) = (Mat::zeros(4, 1), Mat::identity(4).scaled(10.0));
    for step in 0..z.cols {
        (x, p) = (f * &x, &(&(f * &p) * &f.t()) + q);
        let s = (&(&(h * &p) * &h.t()) + r).reals();
        let inverse = Mat::of(&[[s[3], -s[2]], [-s[1], s[0]]]);
        let gain = &(&p * &h.t()) * &inverse.scaled(1.0 / (s[0] * s[3] - s[1] * s[2]));
        x = &x + &(&gain * &(&z.block(0..2, step..step + 1) - &(h * &x)));
        p = &p - &(&(&gain * h) * &p);
    }
    (x, p)
}

fn kalman_filters_match_plain_loops<T: Real, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    let seen: Vec<_> =
        (0..10_000).map(|_| random.matrix(2, 6).map(|_, j, x| x + j as f64)).collect();
    let (model, z) = (kalman::tracking::<T, D>(device)?, put_items::<T, D>(device, &seen)?);
    let [mut x, mut p] = kalman::ignorance(device, seen.len())?;
    on_device(device, || kalman::kalman(&model, &z, &mut x, &mut p))?;
    let (x, p) = (get_items(&x)?, get_items(&p)?);
    let model = [get(&model.f)?, get(&model.q)?, get(&model.h)?, get(&model.r)?];
    for k in (0..seen.len()).step_by(101) {
        let (state, covariance) = track(&model, &seen[k]);
        assert_near::<T>("the state", &x[k], &state, 20);
        assert_small::<T>("the covariance", (&p[k] - &covariance).norm_max(), 10.0, 1);
    }
    Ok(())
}

fn logistic_regression_finds_the_log_odds<T: Real, D: Device>(device: &D) -> Result<()> {
    // In the first group one in four is a one, and in the second two in three.
    let x = put::<T, D>(device, &Mat::from_fn(7, 2, |i, j| f64::from(j == 0 || i >= 4).into()))?;
    let y = put_vector::<T, D>(device, &Mat::column(&[1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0]))?;
    let w = on_device(device, || logistic::logistic(&x, &y, T::zero(), 20))?;
    assert_near::<T>("weights", &get(&w)?, &Mat::column(&[-3_f64.ln(), 6_f64.ln()]), 1);
    Ok(())
}

/// On a GPU these loops are bound by the cost of a launch and of a wait.
fn the_loops_make_few_calls_and_waits(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    let points = kmeans::blobs::<f32, _>(&device, 100, 64, 5)?;
    let rounds = |count| recorder.of(|| kmeans::kmeans(&points, &points.slice(..5, ..), count));
    let (one, two) = (rounds(1)?, rounds(2)?);
    assert!(two.calls.len() - one.calls.len() <= 7, "{:?}", two.calls);
    assert_eq!(two.downloads, one.downloads);

    let (model, z) = (kalman::tracking::<f64, _>(&device)?, device.zero_batch(100, 2, 1)?);
    let [mut x, mut p] = kalman::ignorance(&device, 100)?;
    let step = recorder.of(|| kalman::kalman(&model, &z, &mut x, &mut p))?;
    assert!(step.calls.len() <= 19 && step.downloads <= 3, "{:?} {}", step.calls, step.downloads);
    Ok(())
}
