//! The dense factorisations, and the drivers for linear systems and least squares.
//!
//! A factorisation goes to memory that is there already, as in the direct call.

use orthant::prelude::*;
use orthant::{Lstsq, QrVariant};

use crate::case::{Case, Table, Times, entries, flat, sizes};
use crate::peer::{Argument, Info, Room, Workspace};

/// The diagonals of two square factors, but for their signs.
fn diagonals(ours: &MatrixRef<f64>, theirs: Room) -> Result<[Vec<f64>; 2]> {
    let mut theirs = sizes(&theirs.entries(), ours.nrows() + 1);
    theirs.truncate(ours.ncols());
    Ok([sizes(&entries(&ours.diag())?, 1), theirs])
}

fn variant(
    c: &mut Case,
    n: usize,
    name: &'static str,
    factor: fn(&MatrixRef<f64>) -> Result<QrVariant<f64>>,
) -> Times {
    let a = c.matrix(n, n)?;
    // SAFETY: as for the tables.
    let (f, tau) = (unsafe { c.peer.copy(flat(&a)) }, c.peer.room(n));
    // SAFETY: as for the tables.
    unsafe { c.peer.call(name, &[&n, &n, &f, &n, &tau, &Workspace, &Info]) };
    c.compare(factor(&a)?, |ours| ours.refactor(&a), |ours, _| diagonals(&ours.triangle()?, f))
}

fn pstrf(c: &mut Case, n: usize, a: Matrix<f64>) -> Times {
    let [order, rank, work, status] = [n, 1, 2 * n, 1].map(|len| c.peer.room(len));
    // SAFETY: as for the tables. The status is 1 below full rank.
    unsafe {
        let l = c.peer.copy(flat(&a));
        c.peer.call("dpstrf", &[&"L", &n, &l, &n, &order, &rank, &-1.0, &work, &status]);
        c.compare(a.cholesky_pivoted()?, |f| f.refactor(&a), |f, _| diagonals(&f.l()?, l))
    }
}

/// `Qᵀ·b`, or `b·Q`, for a `b` of these dimensions. The two `Q` differ in the signs of their columns.
fn ormqr(c: &mut Case, n: usize, flags: &'static str, [rows, cols]: [usize; 2]) -> Times {
    let (a, b) = (c.matrix(n, n)?, c.matrix(rows, cols)?);
    let (qr, v, tau, to) =
        (a.qr()?, c.peer.holding(flat(&a)), c.peer.room(n), c.peer.holding(flat(&b)));
    // SAFETY: as for the tables.
    unsafe {
        c.peer.once("dgeqrf", &[&n, &n, &v, &n, &tau, &Workspace, &Info]);
        let all: [&dyn Argument; 11] =
            [&flags, &rows, &cols, &n, &v, &n, &tau, &to, &rows, &Workspace, &Info];
        c.peer.call("dormqr", &all);
    }
    let q = qr.implicit_q();
    c.compare(
        b,
        |b| if flags == "LT" { q.adjoint().matmul_in_place(b) } else { q.rmatmul_in_place(b) },
        |b, _| Ok([flat(b), &to.entries()].map(|x| sizes(x, 7))),
    )
}

/// The expert driver `name`, whose arguments after `rcond` are `rest`.
unsafe fn expert(
    c: &mut Case,
    n: usize,
    (name, rest): (&'static str, &[&dyn Argument]),
    solve: fn(&Matrix<f64>, &Vector<f64>) -> Result<Vector<f64>>,
) -> Times {
    let (a, b) = (c.matrix(n, n)?, c.vector(n)?);
    let [lu, pivots, scaled, rows, cols, x, rcond, work, iwork] =
        [n * n, n, 1, n, n, n, 1, 4 * n, n].map(|len| c.peer.room(len));
    // SAFETY: the caller vouches for the rest of the arguments.
    unsafe {
        let (s, rhs) = (c.peer.copy(flat(&a)), c.peer.copy(flat(&b)));
        let first: [&dyn Argument; 16] = [
            &"EN", &n, &1, &s, &n, &lu, &n, &pivots, &scaled, &rows, &cols, &rhs, &n, &x, &n,
            &rcond,
        ];
        c.peer.call(name, &[&first, rest, &[&work, &iwork, &Info]].concat());
    }
    c.array(x, &|| solve(&a, &b))
}

fn gelsd(c: &mut Case, n: usize, a: Matrix<f64>) -> Times {
    let (b, cutoff) = (c.vector(n)?, n as f64 * f64::EPSILON);
    let [s, rank, iwork] = [n, 1, 64 * n].map(|len| c.peer.room(len));
    // SAFETY: as for the tables.
    unsafe {
        let (f, x) = (c.peer.copy(flat(&a)), c.peer.copy(flat(&b)));
        let all: [&dyn Argument; 13] =
            [&n, &n, &1, &f, &n, &x, &n, &s, &cutoff, &rank, &Workspace, &iwork, &Info];
        c.peer.call("dgelsd", &all);
        c.array(x, &|| a.lstsq(&b).map(Lstsq::into_solution))
    }
}

#[rustfmt::skip]
// SAFETY: the arguments are those of MKL's manual, and each array lasts to the end of its case.
pub const FACTORS: Table = unsafe { &[
    ("lu", |c, n| {
        let a = c.matrix(n, n)?;
        let (f, pivots) = (c.peer.copy(flat(&a)), c.peer.room(n));
        c.peer.call("dgetrf", &[&n, &n, &f, &n, &pivots, &Info]);
        c.compare(a.lu()?, |lu| lu.refactor(&a), |lu, _| diagonals(&lu.u()?, f))
    }),
    ("lu/solve", |c, n| {
        let (a, b) = (c.matrix(n, n)?, c.vector(n)?);
        let (f, pivots, x) = (c.peer.holding(flat(&a)), c.peer.room(n), c.peer.copy(flat(&b)));
        c.peer.once("dgetrf", &[&n, &n, &f, &n, &pivots, &Info]);
        c.peer.call("dgetrs", &[&"N", &n, &1, &f, &n, &pivots, &x, &n, &Info]);
        let lu = a.into_lu()?;
        c.array(x, &|| lu.solve(&b))
    }),
    ("cholesky", |c, n| {
        let a = c.definite(n)?;
        let l = c.peer.copy(flat(&a));
        c.peer.call("dpotrf", &[&"L", &n, &l, &n, &Info]);
        c.compare(a.cholesky()?, |f| f.refactor(&a), |f, _| diagonals(f.l()?, l))
    }),
    ("cholesky/solve", |c, n| {
        let (a, b) = (c.definite(n)?, c.vector(n)?);
        let (l, x) = (c.peer.holding(flat(&a)), c.peer.copy(flat(&b)));
        c.peer.once("dpotrf", &[&"L", &n, &l, &n, &Info]);
        c.peer.call("dpotrs", &[&"L", &n, &1, &l, &n, &x, &n, &Info]);
        let cholesky = a.into_cholesky()?;
        c.array(x, &|| cholesky.solve(&b))
    }),
    ("cholesky/inv", |c, n| {
        let cholesky = c.definite(n)?.into_cholesky()?;
        let x = c.peer.copy(flat(cholesky.l()?));
        c.peer.call("dpotri", &[&"L", &n, &x, &n, &Info]);
        c.returning(|| cholesky.inv(), |inverse, _| diagonals(inverse, x))
    }),
    ("cholesky_packed", |c, n| {
        let a = HermitianPacked::from_dense(&c.definite(n)?.hermitian(Uplo::Lower))?;
        let l = c.peer.copy(flat(a.storage()));
        c.peer.call("dpptrf", &[&"L", &n, &l, &Info]);
        c.returning(|| a.cholesky(), |f, _| {
            Ok([entries(TriangularPacked::from_dense(&f.l()?.lower())?.storage())?, l.entries()])
        })
    }),
    ("cholesky_pivoted", |c, n| pstrf(c, n, c.definite(n)?)),
    ("cholesky_pivoted_half_rank", |c, n| pstrf(c, n, c.half_rank(n)?)),
    ("ldl", |c, n| {
        let a = c.symmetric(n)?;
        let (f, pivots) = (c.peer.copy(flat(&a)), c.peer.room(n));
        c.peer.call("dsytrf", &[&"L", &n, &f, &n, &pivots, &Workspace, &Info]);
        c.compare(a.ldl()?, |ldl| ldl.refactor(&a), |ldl, _| diagonals(&ldl.d()?, f))
    }),
    ("ldl/solve", |c, n| {
        let (a, b) = (c.symmetric(n)?, c.vector(n)?);
        let (f, pivots, x) = (c.peer.holding(flat(&a)), c.peer.room(n), c.peer.copy(flat(&b)));
        c.peer.once("dsytrf", &[&"L", &n, &f, &n, &pivots, &Workspace, &Info]);
        c.peer.call("dsytrs", &[&"L", &n, &1, &f, &n, &pivots, &x, &n, &Info]);
        let ldl = a.into_ldl()?;
        c.array(x, &|| ldl.solve(&b))
    }),
    ("qr", |c, n| {
        let a = c.matrix(n, n)?;
        let (f, tau) = (c.peer.copy(flat(&a)), c.peer.room(n));
        c.peer.call("dgeqrf", &[&n, &n, &f, &n, &tau, &Workspace, &Info]);
        c.compare(a.qr()?, |qr| qr.refactor(&a), |qr, _| diagonals(&qr.r()?, f))
    }),
    ("qr_pivoted", |c, n| {
        let (a, free) = (c.matrix(n, n)?, vec![0.0; n]);
        let (f, order, tau) = (c.peer.copy(flat(&a)), c.peer.copy(&free), c.peer.room(n));
        c.peer.call("dgeqp3", &[&n, &n, &f, &n, &order, &tau, &Workspace, &Info]);
        c.compare(a.qr_pivoted()?, |qr| qr.refactor(&a), |qr, _| diagonals(&qr.r()?, f))
    }),
    ("lq", |c, n| variant(c, n, "dgelqf", |a| a.lq())),
    ("ql", |c, n| variant(c, n, "dgeqlf", |a| a.ql())),
    ("rq", |c, n| variant(c, n, "dgerqf", |a| a.rq())),
    ("q", |c, n| {
        let a = c.matrix(n, n)?;
        let (v, tau) = (c.peer.holding(flat(&a)), c.peer.room(n));
        c.peer.once("dgeqrf", &[&n, &n, &v, &n, &tau, &Workspace, &Info]);
        let (reflectors, qr) = (v.entries(), a.into_qr()?);
        let q = c.peer.copy(&reflectors);
        c.peer.call("dorgqr", &[&n, &n, &n, &q, &n, &tau, &Workspace, &Info]);
        c.returning(|| qr.q(), |ours, _| diagonals(ours, q))
    }),
    ("q/matmul_in_place", |c, n| ormqr(c, n, "LT", [n, n])),
    ("q/rmatmul_in_place", |c, n| ormqr(c, n, "RN", [n, n])),
    ("q/apply_to_vector", |c, n| ormqr(c, n, "LT", [n, 1])),
    ("triangular/inv", |c, n| {
        let a = c.definite(n)?.lower().to_dense()?;
        let x = c.peer.copy(flat(&a));
        c.peer.call("dtrtri", &[&"LN", &n, &x, &n, &Info]);
        c.array(x, &|| a.lower().inv())
    }),
] };

#[rustfmt::skip]
// SAFETY: as above.
pub const DRIVERS: Table = unsafe { &[
    ("solve", |c, n| {
        let [ferr, berr] = [1, 1].map(|len| c.peer.room(len));
        expert(c, n, ("dgesvx", &[&ferr, &berr]), |a, b| a.solve(b))
    }),
    ("solve_with", |c, n| {
        let [ferr, berr] = [1, 1].map(|len| c.peer.room(len));
        expert(c, n, ("dgesvx", &[&ferr, &berr]), |a, b| {
            Ok(a.solve_with(b, SolveOptions::new())?.into_solution())
        })
    }),
    ("solve_with_refinement", |c, n| {
        let [growth, berr, normwise, entrywise] = [1, 1, 3, 3].map(|len| c.peer.room(len));
        let rest: [&dyn Argument; 7] = [&growth, &berr, &3, &normwise, &entrywise, &0, &0.0];
        expert(c, n, ("dgesvxx", &rest), |a, b| {
            Ok(a.solve_with(b, SolveOptions::new().extra_precision(true))?.into_solution())
        })
    }),
    ("inv", |c, n| {
        let a = c.matrix(n, n)?;
        let [pivots, rcond, work, iwork] = [n, 1, 4 * n, n].map(|len| c.peer.room(len));
        let (x, norm) = (c.peer.copy(flat(&a)), c.peer.function("dlange", &[&"1", &n, &n, &a, &n, &work]));
        c.peer.call("dgetrf", &[&n, &n, &x, &n, &pivots, &Info]);
        c.peer.call("dgecon", &[&"1", &n, &x, &n, &norm, &rcond, &work, &iwork, &Info]);
        c.peer.call("dgetri", &[&n, &x, &n, &pivots, &Workspace, &Info]);
        c.array(x, &|| a.inv())
    }),
    ("hermitian/solve", |c, n| {
        let (a, b) = (c.symmetric(n)?, c.vector(n)?);
        let (f, x, pivots) = (c.peer.copy(flat(&a)), c.peer.copy(flat(&b)), c.peer.room(n));
        c.peer.call("dsysv", &[&"L", &n, &1, &f, &n, &pivots, &x, &n, &Workspace, &Info]);
        c.array(x, &|| a.hermitian(Uplo::Lower).solve(&b))
    }),
    ("hermitian_packed/solve", |c, n| {
        let a = HermitianPacked::from_dense(&c.matrix(n, n)?.hermitian(Uplo::Lower))?;
        let b = c.vector(n)?;
        let (f, x, pivots) = (c.peer.copy(flat(a.storage())), c.peer.copy(flat(&b)), c.peer.room(n));
        c.peer.call("dspsv", &[&"L", &n, &1, &f, &pivots, &x, &n, &Info]);
        c.array(x, &|| a.solve(&b))
    }),
    ("lstsq", |c, n| gelsd(c, n, c.matrix(n, n)?)),
    ("lstsq_half_rank", |c, n| gelsd(c, n, c.half_rank(n)?)),
    ("lstsq_constrained", |c, n| {
        let p = n / 4;
        let (a, b, rows, d) = (c.matrix(n, n)?, c.vector(n)?, c.matrix(p, n)?, c.vector(p)?);
        let [f, g, u, v] = [flat(&a), flat(&rows), flat(&b), flat(&d)].map(|x| c.peer.copy(x));
        let x = c.peer.room(n);
        c.peer.call("dgglse", &[&n, &n, &p, &f, &n, &g, &p, &u, &v, &x, &Workspace, &Info]);
        c.array(x, &|| a.lstsq_constrained(&b, &rows, &d).map(Lstsq::into_solution))
    }),
    ("lstsq_generalized", |c, n| {
        let (p, y) = (n / 4, c.peer.room(n));
        let (a, b, factor, x) = (c.matrix(n, p)?, c.vector(n)?, c.matrix(n, n)?, c.peer.room(p));
        let [f, g, d] = [flat(&a), flat(&factor), flat(&b)].map(|x| c.peer.copy(x));
        c.peer.call("dggglm", &[&n, &p, &n, &f, &n, &g, &n, &d, &x, &y, &Workspace, &Info]);
        c.array(x, &|| Ok(a.lstsq_generalized(&b, &factor)?.into_parts().0))
    }),
] };
