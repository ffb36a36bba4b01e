//! A first walk through the API.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, ridge_regression_solves_its_normal_equations);
    for_engines!(suite, the_tour_gives_its_known_values);
}

fn ridge<T: Scalar, D: Device>(
    x: &MatrixRef<T, D>,
    y: &VectorRef<T, D>,
    lambda: T,
) -> Result<Vector<T, D>> {
    let eye = x.device().identity::<T>(x.ncols())?;
    let gram = (x.adjoint() * x + &eye * lambda).eval()?;
    gram.cholesky()?.solve(&(x.adjoint() * y).eval()?)
}

fn ridge_regression_solves_its_normal_equations<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    let (x, y) = (random.matrix(40, 7), random.matrix(40, 1));
    let w = ridge(&*put::<T, D>(device, &x)?, &*put_vector(device, &y)?, T::from_f64(0.5))?;
    let gram = &(&x.adjoint() * &x) + &Mat::identity(7).scaled(0.5);
    assert_near::<T>("normal equations", &(&gram * &get(&w)?), &(&x.adjoint() * &y), 40);
    Ok(())
}

fn the_tour_gives_its_known_values(device: &AnyDevice) -> Result<()> {
    let a = matrix![[4.0_f64, 1.0], [2.0, 3.0]].to(device)?;
    let b = vector![1.0, 2.0].to(device)?;
    let near = |got: Mat, want: Mat| assert_near::<f64>("tour", &got, &want, 1);
    near(get(&*a.solve(&b)?)?, Mat::column(&[0.1, 0.6]));
    near(get(&*a.inv()?)?, Mat::of(&[[0.3, -0.1], [-0.2, 0.4]]));
    near(get(a.lstsq(&b)?.solution())?, Mat::column(&[0.1, 0.6]));
    near(Mat::column(&[a.det()?, a.rcond()?]), Mat::column(&[10.0, 1.0 / 3.0]));

    let mut c = device.zeros::<f64>(2, 2)?;
    c.gemm(1.0, &a, &a.t(), 0.0)?;
    c.slice_mut(.., 1..).assign(a.slice(.., ..1) * 2.0)?;
    assert_eq!(c.to_cpu()?, matrix![[17.0, 8.0], [11.0, 4.0]]);

    let spread = 125.0_f64.sqrt();
    near(get(a.svd()?.s())?, Mat::column(&[(15.0 + spread).sqrt(), (15.0 - spread).sqrt()]));
    let spread = 4.25_f64.sqrt();
    near(
        get(a.hermitian(Uplo::Lower).eigh()?.values())?,
        Mat::column(&[3.5 - spread, 3.5 + spread]),
    );
    Ok(())
}
