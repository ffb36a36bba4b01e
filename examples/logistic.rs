//! Logistic regression by Newton's method.
//!
//! `cargo run --release --example logistic -- --device cuda`

mod common;

use orthant::prelude::*;

/// The weights for which `sigmoid(x·w)` best predicts the zeros and ones in `y`, with the penalty
/// `ridge·‖w‖²/2`, after at most `rounds` steps.
pub fn logistic<T: Real, D: Device>(
    x: &MatrixRef<T, D>,
    y: &VectorRef<T, D>,
    ridge: T,
    rounds: usize,
) -> Result<Vector<T, D>> {
    let mut w = x.device().zero_vector::<T>(x.ncols())?;
    for _ in 0..rounds {
        let p = (x * &w).sigmoid().eval()?;
        let gradient = (x.t() * (&p - y) + &w * ridge).eval()?;
        let curvature = &p - p.square();
        let mut hessian = (x.t() * x.mul_elem(curvature.broadcast_cols())).eval()?;
        hessian.diag_mut().add_assign(ridge)?;
        let step = hessian.into_cholesky()?.solve(&gradient)?;
        w.sub_assign(&step)?;
        // The next step would be about the square of this one.
        if step.norm()? <= T::EPSILON.sqrt() * w.norm()? {
            break;
        }
    }
    Ok(w)
}

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let truth = vector![1.5, -2.0, 0.0, 0.5];
        let (mut x, mut y) = (device.zeros::<f64>(100_000, 4)?, device.zero_vector(100_000)?);
        x.fill_normal(1)?;
        y.fill_uniform(2)?;
        let chance = (&x * truth.to(device)?).sigmoid();
        y.update(|draw| draw.lt(chance).cast::<f64>())?;

        let w = logistic(&x, &y, 1.0, 30)?;
        let right = (&x * &w).gt(0.0).equals(y.gt(0.5)).count()?;
        println!("weights {:.3}, from data made with {truth}", w.to_cpu()?);
        println!("{right} of {} labels predicted", y.len());
        Ok(())
    })
}
