//! Matrices from the Harwell-Boeing and SuiteSparse collections.

use orthant::io;
use orthant::prelude::*;

use super::exponential::series;
use super::{definite, equations, general, pencils, principal, schur};
use crate::harness::{Suite, Test, data_folder};
use crate::judge::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    let tests: [(&str, Test); 4] = [
        ("unsymmetric_matrices_are_decomposed", unsymmetric_matrices_are_decomposed),
        ("a_skew_matrix_sorts_by_imaginary_part", a_skew_matrix_sorts_by_imaginary_part),
        ("the_frame_has_24_finite_modes", the_frame_has_24_finite_modes),
        ("functions_of_them_meet_their_definitions", functions_of_them_meet_their_definitions),
    ];
    for (name, test) in tests {
        suite.add(module_path!(), name, data_folder().is_some(), test);
    }
}

fn load(name: &str) -> Result<Mat> {
    let folder = data_folder().unwrap_or_default().join("matrices");
    let a: Matrix<c64> = io::read(folder.join(name).with_extension("mtx"))?;
    get(&a)
}

fn unsymmetric_matrices_are_decomposed(device: &AnyDevice) -> Result<()> {
    for name in ["west0067", "west0479"] {
        let a = load(name)?;
        let judge = Judge::new::<f64>(a.rows, &name);
        general::check(&judge, &put::<f64, _>(device, &a)?, &a, 0)?;
        schur::check::<f64>(&judge, device, &a, 0)?;
    }
    let a = load("young1c")?;
    general::check(&Judge::new::<c64>(a.rows, &"young1c"), &put::<c64, _>(device, &a)?, &a, 0)
        .map(drop)
}

fn a_skew_matrix_sorts_by_imaginary_part(device: &AnyDevice) -> Result<()> {
    let a = load("plskz362")?;
    let judge = Judge::new::<f64>(a.rows, &"plskz362");
    let values = general::check(&judge, &put::<f64, _>(device, &a)?, &a, 0)?;
    assert!(values.entries.is_sorted_by_key(|value| value.im));
    Ok(())
}

fn the_frame_has_24_finite_modes(device: &AnyDevice) -> Result<()> {
    let (k, m) = (load("bcsstk01")?, load("bcsstm01")?);
    // The finite values span a factor of 2000.
    let judge = Judge::new::<f64>(48, &"bcsstk01").times(100.0);
    let values = definite::check::<f64>(&judge, device, &k, &m)?;
    assert!(values[..24].iter().all(|x| x.is_finite()) && values[24..] == [f64::INFINITY; 24]);
    let by_qz = pencils::check::<f64>(&judge, device, &k, &m)?;
    judge.near("QZ", &by_qz.block(0..24, 0..1), &Mat::column(&values[..24]));
    assert_eq!(by_qz.reals()[24..], values[24..]);
    let single = put::<f32, _>(device, &k)?.eigvalsh_generalized(&*put(device, &m)?)?;
    assert_eq!(get(&single)?.entries.iter().filter(|x| x.is_finite()).count(), 24);
    Ok(())
}

fn functions_of_them_meet_their_definitions(device: &AnyDevice) -> Result<()> {
    let (a, k, judge) = (load("west0067")?, load("bcsstk01")?, Judge::new::<f64>(67, &"functions"));
    judge.near("expm", &get(&*put::<f64, _>(device, &a)?.expm()?)?, &series(&a));
    for (x, root) in
        [(&a, principal::sqrtm::<c64>(device, &a)?), (&k, principal::sqrtm::<f64>(device, &k)?)]
    {
        judge.near("sqrtm", &(&root * &root), x);
    }
    let eye = Mat::identity(67);
    equations::satisfies(
        &judge,
        [&a, &a.t(), &eye],
        &equations::lyapunov::<f64>(device, &a, &eye)?,
    );
    Ok(())
}
