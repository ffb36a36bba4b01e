//! Arrays, views, constructors, borrowed memory and printing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use orthant::prelude::*;
use orthant::{Cholesky, Each, Eigh, Lstsq, Lu, Qr, Svd};

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        new_arrays_hold_zeros_even_in_used_memory,
        views_show_their_part_with_no_copy,
        mutable_views_write_their_part_alone,
        host_constructors_agree_on_the_order,
    );
    for_engines!(
        suite,
        an_array_that_cannot_exist_is_an_error,
        positions_out_of_range_are_refused,
        borrowed_memory_is_worked_on_where_it_lies,
        printing_aligns_columns_and_shortens_long_sides,
    );
    on_engine!(suite, "native", results_on_the_host_can_be_cloned);
}

const fn is_send_and_sync<T: Send + Sync>() {}

/// Compiles only if these can cross threads on every device.
#[allow(dead_code)]
const fn shared_types<T: Scalar, D: Device>() {
    is_send_and_sync::<(Vector<T, D>, Matrix<T, D>, Batch<T, D>, Indices<D>, Error, D)>();
    is_send_and_sync::<(MatrixView<'_, T, D>, MatrixViewMut<'_, T, D>, &MatrixRef<T, D>)>();
    is_send_and_sync::<(Lu<T, D>, Cholesky<T, D>, Qr<T, D>, Eigh<T, D>, Svd<T, D>)>();
    is_send_and_sync::<(Lstsq<T, D>, Each<Batch<T, D>, D>)>();
}

fn results_on_the_host_can_be_cloned(_: &AnyDevice) -> Result<()> {
    fn twice<X: Clone>(x: X) -> [X; 2] {
        [x.clone(), x]
    }
    let (a, b) = (matrix![[4.0_f64, 1.0], [1.0, 3.0]], vector![1.0, 2.0]);
    let [copy, svd] = twice(a.svd()?);
    assert_eq!(copy.into_parts(), svd.into_parts());
    let [copy, eigh] = twice(a.eigh()?);
    assert_eq!(copy.into_parts(), eigh.into_parts());
    let [copy, eig] = twice(a.eig_with_left()?);
    assert_eq!(copy.into_parts(), eig.into_parts());
    let [copy, schur] = twice(a.schur()?);
    assert_eq!(copy.into_parts(), schur.into_parts());
    let [copy, polar] = twice(a.polar()?);
    assert_eq!(copy.into_parts(), polar.into_parts());
    let [copy, fit] = twice(a.lstsq(&b)?);
    assert_eq!((copy.rank(), copy.into_solution()), (2, fit.into_solution()));
    let [copy, solved] = twice(a.solve_with(&b, SolveOptions::new())?);
    assert_eq!((copy.rcond(), copy.into_solution()), (solved.rcond(), solved.into_solution()));

    let wide = matrix![[1.0_f64, 2.0, 0.0], [0.0, 3.0, 4.0]];
    let [copy, mut band] = twice(Banded::from_dense(&wide, 0, 1)?);
    band.scale_assign(2.0)?;
    assert_eq!((copy.nrows(), copy.ncols(), copy.to_dense()?), (2, 3, wide));
    Ok(())
}

fn new_arrays_hold_zeros_even_in_used_memory<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [0, 1, 5, 130] {
        drop(put::<T, D>(device, &Mat::from_fn(n, n, |_, _| NAN))?);
        assert_eq!(get(&*device.zeros::<T>(n, n)?)?, Mat::zeros(n, n));
        assert_eq!(get(&*device.identity::<T>(n)?)?, Mat::identity(n));
        assert_eq!(get(&*device.zero_vector::<T>(n)?)?, Mat::zeros(n, 1));
    }
    Ok(())
}

fn views_show_their_part_with_no_copy<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = random::<T>(1).matrix(6, 4);
    for layout in Layout::ALL {
        let placed = Placed::<T, D>::new(device, &a, layout)?;
        let (x, allocations) = (placed.view(), device.allocations());
        let views = [
            (x.t(), a.t()),
            (x.conj(), a.conj()),
            (x.adjoint().slice(1.., ..=2), a.adjoint().block(1..4, 0..3)),
            (x.slice(6.., 4..), Mat::zeros(0, 0)),
            (x.row(5).as_row(), a.block(5..6, 0..4)),
            (x.col(3).slice(2..5).as_col(), a.block(2..5, 3..4)),
            (x.diag().as_col(), Mat::from_fn(4, 1, |i, _| a[(i, i)])),
            (x.reversed().step_by(4), Mat::from_fn(2, 4, |i, j| a[(5 - 4 * i, j)])),
            (x.step_by(usize::MAX / 2 + 1).reversed(), a.block(0..1, 0..4)),
        ];
        assert_eq!(device.allocations(), allocations);
        for (k, (view, want)) in views.into_iter().enumerate() {
            assert_eq!(get(&view)?, want, "view {k} of {layout:?}");
        }
        assert_eq!((x.shape(), x.len(), widen(x.get(4, 1)?)), ((6, 4), 24, a[(4, 1)]));
    }
    Ok(())
}

fn mutable_views_write_their_part_alone<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (a, value) = (random::<T>(2).matrix(5, 4), T::from_f64);
    for layout in Layout::WRITABLE {
        let got = Placed::<T, D>::new(device, &a, layout)?.update(&|x| {
            let (mut top, bottom) = x.split_rows_mut(1);
            top.copy_from(&bottom.slice(3.., ..))?;
            x.col_mut(2).slice_mut(3..).assign(value(7.0))?;
            x.diag_mut().assign(value(8.0))
        })?;
        let want = a.map(|i, j, x| match (i, j) {
            _ if i == j => 8.0.into(),
            (3.., 2) => 7.0.into(),
            (0, _) => a[(4, j)],
            _ => x,
        });
        assert_eq!(got, want, "{layout:?}");
    }
    Ok(())
}

fn host_constructors_agree_on_the_order<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let want = random::<T>(3).matrix(2, 3);
    let entry = |i, j| narrow::<T>(want[(i, j)]);
    let [by_cols, by_rows] =
        [&want, &want.t()].map(|a| a.entries.iter().map(|&x| narrow(x)).collect::<Vec<T>>());
    let made = [
        Matrix::from_fn(2, 3, entry),
        Matrix::from_row_major(&by_rows, 2, 3)?,
        Matrix::from_col_major(&by_cols, 2, 3)?,
        Matrix::from_vec(by_cols.clone(), 2, 3)?,
        matrix![[entry(0, 0), entry(0, 1), entry(0, 2)], [entry(1, 0), entry(1, 1), entry(1, 2)]],
    ];
    for a in made {
        assert_eq!((a[(1, 2)], a.adjoint().at(2, 0)), (entry(1, 2), entry(0, 2).conj()));
        assert_eq!((a.as_slice(), a.t().as_slice()), (Some(&*by_cols), None));
        assert!(a.t().iter().eq(by_rows.iter().copied()) && a.clone() == a && a != a.t());
        assert_eq!(get(&*a.to(device)?)?, want);
    }
    assert_fails(Matrix::from_vec(by_cols, 2, 2), "Shape", "2×2 needs 4 values, but there are 6");
    assert_fails(Matrix::from_row_major(&by_rows, 7, 1), "Shape", "from_row_major: ");
    Ok(())
}

fn an_array_that_cannot_exist_is_an_error(device: &AnyDevice) -> Result<()> {
    assert_fails(device.zeros::<f64>(usize::MAX, 2), "TooLarge", "exceed the address space");
    assert_fails(device.zeros::<f64>(1 << 28, 1 << 28), "OutOfMemory", "asked for");
    assert_fails(MatrixView::<f64>::from_col_major(&[], 1 << 32, 1 << 32), "TooLarge", "");
    assert_eq!(device.identity::<f64>(2)?.det()?, 1.0);
    Ok(())
}

fn positions_out_of_range_are_refused(device: &AnyDevice) -> Result<()> {
    let (a, host) = (device.zeros::<c64>(2, 3)?, Matrix::<c64>::zeros(2, 3));
    assert_fails(a.get(2, 0), "OutOfRange", "get: index 2 is out of range for a length of 2");
    let misuses: [(&dyn Fn() -> usize, &str); 6] = [
        (&|| a.slice(..3, ..).len(), "0..3 is out of range for 2 rows"),
        (&|| a.col(usize::MAX).len(), "is out of range for 3 columns"),
        (&|| a.row(0).slice(4..).len(), "4..3 is out of range for 3 entries"),
        (&|| a.step_by(0).len(), "the step is zero"),
        (&|| host[(0, 3)].re as usize, "index (0, 3) is out of range for the shape (2, 3)"),
        (&|| host.conj()[(0, 0)].re as usize, "use `at`"),
    ];
    for (misuse, words) in misuses {
        let panic = catch_unwind(AssertUnwindSafe(misuse)).expect_err(words);
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        assert!(message.is_some_and(|message| message.contains(words)), "{message:?}");
    }
    Ok(())
}

fn borrowed_memory_is_worked_on_where_it_lies(device: &AnyDevice) -> Result<()> {
    let (rows, mut out) = ([1.0, 2.0, 3.0, 4.0], [f64::NAN; 4]);
    let view = MatrixView::from_row_major(&rows, 2, 2)?;
    assert_eq!((view.as_ptr(), view.strides()), (rows.as_ptr(), (2, 1)));
    let a = view.to(device)?;
    MatrixViewMut::from_row_major(&mut out, 2, 2)?.copy_from(&*a.matmul(&a)?)?;
    assert_eq!(out, [7.0, 10.0, 15.0, 22.0]);

    let owned = rows.to_vec();
    let address = owned.as_ptr();
    let back = Matrix::from_vec(owned, 2, 2)?.into_vec();
    assert_eq!((back.as_ptr(), &*back), (address, &rows[..]));

    // SAFETY: the view repeats the first column of `a`, which outlives it and is not written.
    let twice = unsafe { MatrixView::from_raw_parts(device, a.as_ptr(), (2, 2), (1, 0)) };
    assert_eq!(twice.matmul(&a)?.to_cpu()?, matrix![[4.0, 6.0], [12.0, 18.0]]);
    assert_eq!(twice.rank()?, 1);
    assert!(twice.det()?.abs() <= 3.0 * f64::EPSILON);
    Ok(())
}

fn printing_aligns_columns_and_shortens_long_sides(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1.0, -0.25], [1e300, f64::NAN]].to(device)?.to_cpu()?;
    assert_eq!(a.to_string(), "[[  1.0, -0.25],\n [1e300,   NaN]]");
    assert_eq!(format!("{:7.3}", a.row(0)), "[  1.000,  -0.250]");
    assert_eq!(format!("{:.1e}", a.col(0)), "[1.0e0, 1.0e300]");
    assert_eq!(format!("{:?}", a.row(0)), "Vector<f64> 2 [1.0, -0.25]");
    assert_eq!(vector![c32::new(0.1, 2.0)].conj().to_string(), "[0.1-2.0i]");
    assert_eq!(a.slice(..0, ..).to_string(), "[]");
    let long = device.arange(13)?.to_cpu()?;
    assert_eq!(long.to_string(), "[0, 1, 2, 3, ..., 9, 10, 11, 12]");
    assert_eq!(format!("{long:#}"), format!("{:?}", (0..13).collect::<Vec<_>>()));
    Ok(())
}
