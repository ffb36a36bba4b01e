//! A small instance of each row of the table, named by the row's first cell.

use orthant::prelude::*;
use orthant::{Compact, ModifiedRotation, Rotation, Uplo::Lower, form::Form};

use super::inputs::{Case, Output};
use crate::support::Mat;

/// A case whose outputs are read from the inputs `$s`. With `batch`, it is also run on a batch.
macro_rules! case {
    (single $name:literal, $s:ident => $($output:expr),+) => {
        Case { name: $name, single: |$s| Ok(vec![$($output.read()?),+]), batch: None }
    };
    (batch $name:literal, $s:ident => $($output:expr),+) => {
        Case {
            batch: Some(|$s| Ok(vec![$($output.read()?),+])),
            ..case!(single $name, $s => $($output),+)
        }
    };
}

/// What the table promises of every compact type, as one column.
fn exercise<S: Form>(a: Compact<f64, AnyDevice, S>, x: &Vector<f64, AnyDevice>) -> Result<Mat> {
    let mut sum = a.to_cpu()?.to(x.device())?;
    sum.add_scaled(2.0, &a, 1.0)?;
    let parts =
        [sum.to_dense()?.read()?, a.matmul(x)?.read()?, a.solve(x)?.read()?, a.rcond()?.read()?];
    Ok(Mat::column(&parts.iter().flat_map(Mat::reals).collect::<Vec<_>>()))
}

pub const BLAS: &[Case] = &[
    case!(batch "to, to_cpu", s => s.a.to_cpu()?.to(s.a.device())?),
    case!(batch "assign, copy_from", s =>
        s.changed(|c| c.assign(&s.a))?,
        s.changed(|c| c.copy_from(&s.a))?
    ),
    case!(batch "t, adjoint", s => s.b.t(), s.b.adjoint()),
    case!(batch "a * k, a + b, add_assign", s =>
        (&s.a * 2.0_f64 + &s.b).eval()?,
        s.changed(|c| c.add_assign(&s.a))?
    ),
    case!(single "dot", s => s.x.dot(s.b.col(0))?),
    case!(single "sum", s => s.x.sum()?),
    case!(single "argmax, argmin", s => s.b.col(3).argmax()?, s.b.col(3).abs().argmin()?),
    case!(single "norm", s => s.b.norm()?),
    case!(batch "per_row, per_col", s => s.b.per_row().sum().eval()?, s.b.per_col().norm().eval()?),
    case!(batch "norm_1", s => s.b.norm_1()?),
    case!(batch "norm_inf", s => s.b.norm_inf()?),
    case!(batch "norm_max", s => s.b.norm_max()?),
    case!(batch "norm_2", s => s.b.norm_2()?),
    case!(batch "trace", s => s.b.trace()?),
    case!(batch "swap_with", s => s.changed(|c| c.swap_with(&mut *s.a.try_clone()?))?),
    case!(batch "swap_rows, swap_cols", s =>
        s.changed(|c| c.swap_rows(0, 2))?,
        s.changed(|c| c.swap_cols(0, 2))?
    ),
    case!(batch "Rotation", s => s.changed(|c| {
        Rotation::zeroing(3.0_f64, 4.0).0.apply(c, &mut *s.a.try_clone()?)
    })?),
    case!(batch "ModifiedRotation", s => s.changed(|c| {
        let (rotation, ..) = ModifiedRotation::zeroing([1.0_f64; 2], 2.0, 1.0)?;
        rotation.apply(c, &mut *s.a.try_clone()?)
    })?),
    case!(single "gemv", s => s.changed(|c| c.col_mut(0).gemv(2.0, &s.a, &s.x, 1.0))?),
    case!(single "add_outer", s => s.changed(|c| c.add_outer(2.0, &s.x, &s.x))?),
    case!(batch "a * b, matmul, gemm", s =>
        (&s.a * &s.b).eval()?,
        s.a.matmul(&s.x)?,
        s.changed(|c| c.gemm(2.0, &s.a, &s.b, 1.0))?
    ),
    case!(batch "rank_update", s =>
        s.changed(|c| c.hermitian_mut(Lower).rank_update(2.0, &s.tall, 1.0))?,
        s.changed(|c| c.hermitian_mut(Lower).rank_update(2.0, &s.x, 1.0))?
    ),
    case!(batch "rank_2_update", s =>
        s.changed(|c| c.hermitian_mut(Lower).rank_2_update(2.0, &s.a, &s.b, 1.0))?
    ),
];

pub const STRUCTURES: &[Case] = &[
    case!(batch "lower, upper, unit", s =>
        s.b.lower().matmul(&s.a)?,
        s.b.upper().unit().matmul(&s.x)?
    ),
    case!(batch "Triangular::solve, rsolve", s =>
        s.b.lower().solve(&s.x)?,
        s.b.upper().rsolve(&s.a)?
    ),
    case!(batch "Triangular::inv, rcond", s => s.b.lower().inv()?, s.b.lower().rcond()?),
    case!(batch "hermitian, symmetric", s =>
        s.b.hermitian(Lower).matmul(&s.x)?,
        s.b.symmetric(Lower).matmul(&s.a)?
    ),
    case!(batch "Hermitian::solve, Symmetric::solve", s =>
        s.b.hermitian(Lower).solve(&s.x)?,
        s.b.symmetric(Lower).solve(&s.x)?
    ),
    case!(batch "Structure::norm, norm_1, norm_inf, norm_max", s =>
        s.b.hermitian(Lower).norm()?,
        s.b.lower().norm_1()?,
        s.b.upper().unit().norm_inf()?,
        s.b.symmetric(Lower).norm_max()?
    ),
    case!(batch "add_scaled, scale_assign", s =>
        s.changed(|c| c.lower_mut().add_scaled(2.0, &s.a.lower(), 3.0))?,
        s.changed(|c| c.upper_mut().scale_assign(2.0))?
    ),
    case!(single "Diagonal", s => exercise(Diagonal::new(&s.x)?, &s.x)?),
    case!(single "Tridiagonal", s => exercise(Tridiagonal::from_dense(&s.b)?, &s.x)?),
    case!(single "Banded", s => exercise(Banded::from_dense(&s.b, 5, 4)?, &s.x)?),
    case!(single "HermitianBanded", s =>
        exercise(HermitianBanded::from_dense(&s.a.hermitian(Lower), 4)?, &s.x)?
    ),
    case!(single "TriangularBanded", s =>
        exercise(TriangularBanded::from_dense(&s.b.upper(), 9)?, &s.x)?
    ),
    case!(single "HermitianPacked", s =>
        exercise(HermitianPacked::from_dense(&s.a.hermitian(Lower))?, &s.x)?
    ),
    case!(single "TriangularPacked", s =>
        exercise(TriangularPacked::from_dense(&s.b.lower())?, &s.x)?
    ),
    case!(single "Banded::lu", s => Banded::from_dense(&s.b, 5, 4)?.lu()?.solve(&s.x)?),
    case!(single "HermitianBanded::cholesky", s =>
        HermitianBanded::from_dense(&s.a.hermitian(Lower), 4)?.cholesky()?.solve(&s.x)?
    ),
    case!(single "HermitianPacked::cholesky", s =>
        HermitianPacked::from_dense(&s.a.hermitian(Lower))?.cholesky()?.l()?
    ),
];

pub const FACTORS: &[Case] = &[
    case!(batch "solve", s => s.b.solve(&s.x)?),
    case!(single "solve_with", s =>
        s.b.solve_with(&s.x, SolveOptions::new().extra_precision(true))?.solution(),
        s.b.solve_with(&s.x, SolveOptions::new())?.rcond()
    ),
    case!(batch "inv", s => s.b.inv()?),
    case!(batch "det, slogdet", s => s.b.det()?, s.b.slogdet()?.1),
    case!(batch "rcond", s => s.b.rcond()?),
    case!(batch "lu", s => s.b.lu()?.solve(&s.x)?),
    case!(batch "cholesky", s => s.a.cholesky()?.solve(&s.x)?),
    case!(single "cholesky_pivoted", s => s.a.cholesky_pivoted()?.l()?),
    case!(batch "Cholesky::update, downdate", s => {
        let mut factors = s.a.cholesky()?;
        factors.update(&s.tall)?;
        factors.downdate(&s.tall.col(0))?;
        factors.into_parts()?
    }),
    case!(batch "ldl, inertia", s => s.a.ldl()?.solve(&s.x)?, s.a.ldl()?.inertia()?.positive),
    case!(batch "qr", s => s.tall.qr()?.q()?),
    case!(batch "qr_pivoted", s => s.tall.qr_pivoted()?.r()?),
    case!(batch "lq, ql, rq", s => s.tall.lq()?.q()?, s.tall.ql()?.q()?, s.b.rq()?.q()?),
    case!(batch "implicit_q", s => s.changed(|c| s.a.qr()?.implicit_q().matmul_in_place(c))?),
    case!(batch "lstsq", s => s.tall.lstsq(&s.x)?.solution()),
    case!(single "lstsq_weighted", s => s.tall.lstsq_weighted(&s.x, &s.x)?.solution()),
    case!(single "lstsq_ridge", s => s.tall.lstsq_ridge(&s.x, 0.5)?.solution()),
    case!(single "lstsq_constrained", s =>
        s.tall.lstsq_constrained(&s.x, &s.tall.slice(..2, ..), &s.x.slice(..2))?.solution()
    ),
    case!(single "lstsq_generalized", s => s.tall.lstsq_generalized(&s.x, &s.a)?.solution()),
];

pub const SPECTRA: &[Case] = &[
    case!(batch "svd, svdvals", s => s.tall.svd()?.u(), s.tall.svdvals()?),
    case!(batch "svd_full", s => s.tall.svd_full()?.vh()),
    case!(single "svd_randomized", s => s.b.svd_randomized(2, 7)?.s()),
    case!(batch "rank", s => s.tall.rank()?),
    case!(batch "pinv", s => s.tall.pinv()?),
    case!(single "null_space, column_space", s =>
        s.b.slice(1.., ..).null_space()?,
        s.tall.column_space()?
    ),
    case!(batch "polar, polar_left", s => s.tall.polar()?.u(), s.tall.polar_left()?.p()),
    case!(batch "eigh, eigvalsh", s => s.a.eigh()?.vectors(), s.a.eigvalsh()?),
    case!(single "eigh_range, eigvalsh_range", s =>
        s.a.eigh_range(..2)?.vectors(),
        s.a.eigvalsh_range(..2)?
    ),
    case!(single "eigh_between, eigvalsh_between", s =>
        s.a.eigh_between(0.0, 5.5)?.vectors(),
        s.a.eigvalsh_between(0.0, 5.5)?
    ),
    case!(single "eigh_generalized, eigvalsh_generalized", s =>
        s.a.eigh_generalized(&*s.a.inv()?)?.vectors(),
        s.a.eigvalsh_generalized(&*s.a.inv()?)?
    ),
    case!(batch "eig, eigvals", s => s.b.eig()?.vectors(), s.b.eigvals()?),
    case!(batch "eig_with_left", s =>
        s.b.eig_with_left()?.left_vectors().expect("they were asked for")
    ),
    case!(batch "eig_generalized", s => s.b.eig_generalized(&s.a)?.vectors()),
    case!(batch "eig_generalized_with_left", s =>
        s.b.eig_generalized_with_left(&s.a)?.left_vectors().expect("they were asked for")
    ),
    case!(batch "eigvals_generalized", s => s.b.eigvals_generalized(&s.a)?),
    case!(batch "schur", s => {
        let (t, z) = s.b.schur()?.into_parts();
        (&z * &t * z.t()).eval()?
    }),
    case!(batch "expm", s => s.b.expm()?),
    case!(batch "matrix_power", s => s.b.matrix_power(-3)?),
    case!(single "sqrtm", s => s.b.sqrtm()?),
    case!(single "logm", s => s.b.logm()?),
    case!(single "solve_sylvester", s => s.b.solve_sylvester(&s.a, &s.b)?),
    case!(single "solve_lyapunov", s => s.b.solve_lyapunov(&s.a)?),
];
