//! Works on the arrays of ndarray, nalgebra and faer where they lie, compares with approx, and stores
//! with serde.
//!
//! `cargo run --example other_crates --features ndarray,nalgebra,faer,approx,serde`

use approx::assert_relative_eq;
use orthant::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let a = ndarray::array![[4.0_f64, 1.0], [2.0, 3.0]];
    let b = nalgebra::Vector2::new(6.0, 8.0);
    let mut x = faer::Col::<f64>::zeros(2);

    // ndarray's matrix and nalgebra's vector go in, and faer's column gets the solution.
    let mut solution = VectorViewMut::from(x.as_mut());
    solution.copy_from(&VectorView::from(&b))?;
    MatrixView::from(a.view()).lu()?.solve_in_place(&mut solution)?;
    assert_relative_eq!(solution, vector![1.0, 2.0], max_relative = 1e-14);

    // Each of them can also look at a matrix of ours.
    let inverse = MatrixView::from(a.view()).inv()?;
    println!("ndarray's product:\n{:.3}", ndarray::ArrayView2::try_from(inverse.view())?.dot(&a));
    println!("nalgebra's trace: {:.3}", nalgebra::DMatrixView::try_from(inverse.view())?.trace());
    println!("faer's first entry: {:.3}", faer::MatRef::try_from(inverse.view())?[(0, 0)]);

    let text = serde_json::to_string(&inverse)?;
    assert_relative_eq!(serde_json::from_str::<Matrix<f64>>(&text)?, inverse);
    println!("as JSON: {text}");
    Ok(())
}
