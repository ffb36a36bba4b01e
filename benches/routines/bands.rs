//! Diagonal, tridiagonal and banded matrices.

use orthant::prelude::*;

use crate::case::{Case, Table, Times, entries, flat};
use crate::peer::Info;

/// The array of a lower band whose diagonal outweighs the rest.
fn dominant(c: &Case, n: usize) -> Result<Matrix<f64>> {
    let mut bands = c.matrix(c.width + 1, n)?;
    bands.row_mut(0).add_assign(12.0 + 4.0 * c.width as f64)?;
    Ok(bands)
}

fn definite(c: &Case, n: usize) -> Result<HermitianBanded<f64>> {
    HermitianBanded::from_bands(&dominant(c, n)?, Uplo::Lower)
}

/// The lower, main and upper diagonal, with `weight` added to the main one, and their matrix.
fn tridiagonal(c: &Case, n: usize, weight: f64) -> Result<([Vector<f64>; 3], Tridiagonal<f64>)> {
    let parts = [c.vector(n - 1)?, (&c.vector(n)? + weight).eval()?, c.vector(n - 1)?];
    Tridiagonal::from_diagonals(&parts[0], &parts[1], &parts[2]).map(|a| (parts, a))
}

/// A band that needs pivoting, and its array with the room for `U` that LAPACK wants on top.
fn general(c: &Case, n: usize) -> Result<(Banded<f64>, Matrix<f64>)> {
    let padded = c.matrix(3 * c.width + 1, n)?;
    Ok((Banded::from_bands(&padded.slice(c.width.., ..), n, c.width)?, padded))
}

fn gtsv(c: &mut Case, n: usize, weight: f64) -> Times {
    let ((parts, a), b) = (tridiagonal(c, n, weight)?, c.vector(n)?);
    // SAFETY: as for the tables.
    unsafe {
        let [dl, d, du, x] = [&parts[0], &parts[1], &parts[2], &b].map(|x| c.peer.copy(flat(x)));
        c.peer.call("dgtsv", &[&n, &1, &dl, &d, &du, &x, &n, &Info]);
        c.array(x, &|| a.solve(&b))
    }
}

#[rustfmt::skip]
// SAFETY: the arguments are those of MKL's manual, and each array lasts to the end of its case.
pub const TRIDIAGONAL: Table = unsafe { &[
    ("diagonal/matmul", |c, n| {
        let (a, x) = (Diagonal::new(&c.vector(n)?)?, c.vector(n)?);
        let y = c.peer.copy(flat(&x));
        c.peer.call("dtbmv", &[&"LNN", &n, &0, &a.storage(), &1, &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("diagonal/solve", |c, n| {
        let (a, b) = (Diagonal::new(&c.vector(n)?)?, c.vector(n)?);
        let x = c.peer.copy(flat(&b));
        c.peer.call("dtbsv", &[&"LNN", &n, &0, &a.storage(), &1, &x, &1]);
        c.array(x, &|| a.solve(&b))
    }),
    ("matmul", |c, n| {
        let (([dl, d, du], a), x, y) = (tridiagonal(c, n, 0.0)?, c.vector(n)?, c.peer.room(n));
        c.peer.call("dlagtm", &[&"N", &n, &1, &1.0, &dl, &d, &du, &x, &n, &0.0, &y, &n]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("solve", |c, n| gtsv(c, n, 0.0)),
    ("solve_dominant", |c, n| gtsv(c, n, 12.0)),
    ("lu", |c, n| {
        let ((parts, a), b) = (tridiagonal(c, n, 0.0)?, c.vector(n)?);
        let [dl, d, du] = parts.each_ref().map(|x| c.peer.copy(flat(x)));
        let (du2, pivots, x) = (c.peer.room(n), c.peer.room(n), c.peer.holding(flat(&b)));
        c.peer.call("dgttrf", &[&n, &dl, &d, &du, &du2, &pivots, &Info]);
        c.returning(|| a.lu(), |lu, peer| {
            peer.once("dgttrs", &[&"N", &n, &1, &dl, &d, &du, &du2, &pivots, &x, &n, &Info]);
            Ok([entries(&lu.solve(&b)?)?, x.entries()])
        })
    }),
    ("lu/solve", |c, n| {
        let ((parts, a), b) = (tridiagonal(c, n, 0.0)?, c.vector(n)?);
        let [dl, d, du] = parts.each_ref().map(|x| c.peer.holding(flat(x)));
        let (du2, pivots, x, lu) = (c.peer.room(n), c.peer.room(n), c.peer.copy(flat(&b)), a.lu()?);
        c.peer.once("dgttrf", &[&n, &dl, &d, &du, &du2, &pivots, &Info]);
        c.peer.call("dgttrs", &[&"N", &n, &1, &dl, &d, &du, &du2, &pivots, &x, &n, &Info]);
        c.array(x, &|| lu.solve(&b))
    }),
    ("cholesky", |c, n| {
        let (a, b) = (definite(c, n)?, c.vector(n)?);
        let parts = [entries(&a.storage().row(0))?, entries(&a.storage().row(1))?];
        let ([d, e], x) = (parts.each_ref().map(|x| c.peer.copy(x)), c.peer.holding(flat(&b)));
        c.peer.call("dpttrf", &[&n, &d, &e, &Info]);
        c.returning(|| a.cholesky(), |cholesky, peer| {
            peer.once("dpttrs", &[&n, &1, &d, &e, &x, &n, &Info]);
            Ok([entries(&cholesky.solve(&b)?)?, x.entries()])
        })
    }),
    ("cholesky/solve", |c, n| {
        let (a, b) = (definite(c, n)?, c.vector(n)?);
        let parts = [entries(&a.storage().row(0))?, entries(&a.storage().row(1))?];
        let ([d, e], x) = (parts.each_ref().map(|x| c.peer.holding(x)), c.peer.copy(flat(&b)));
        let cholesky = a.cholesky()?;
        c.peer.once("dpttrf", &[&n, &d, &e, &Info]);
        c.peer.call("dpttrs", &[&n, &1, &d, &e, &x, &n, &Info]);
        c.array(x, &|| cholesky.solve(&b))
    }),
] };

#[rustfmt::skip]
// SAFETY: as above.
pub const BANDED: Table = unsafe { &[
    ("matmul", |c, n| {
        let ((a, _), k, x, y) = (general(c, n)?, c.width, c.vector(n)?, c.peer.room(n));
        let (ab, ld) = (a.storage(), 2 * k + 1);
        c.peer.call("dgbmv", &[&"N", &n, &n, &k, &k, &1.0, &ab, &ld, &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("solve", |c, n| {
        let ((a, padded), k, b) = (general(c, n)?, c.width, c.vector(n)?);
        let (ab, x, pivots) = (c.peer.copy(flat(&padded)), c.peer.copy(flat(&b)), c.peer.room(n));
        c.peer.call("dgbsv", &[&n, &k, &k, &1, &ab, &(3 * k + 1), &pivots, &x, &n, &Info]);
        c.array(x, &|| a.solve(&b))
    }),
    ("lu", |c, n| {
        let ((a, padded), k, b) = (general(c, n)?, c.width, c.vector(n)?);
        let (ab, x, pivots) = (c.peer.copy(flat(&padded)), c.peer.holding(flat(&b)), c.peer.room(n));
        c.peer.call("dgbtrf", &[&n, &n, &k, &k, &ab, &(3 * k + 1), &pivots, &Info]);
        c.returning(|| a.lu(), |lu, peer| {
            peer.once("dgbtrs", &[&"N", &n, &k, &k, &1, &ab, &(3 * k + 1), &pivots, &x, &n, &Info]);
            Ok([entries(&lu.solve(&b)?)?, x.entries()])
        })
    }),
    ("lu/solve", |c, n| {
        let ((a, padded), k, b) = (general(c, n)?, c.width, c.vector(n)?);
        let (ab, x, pivots) = (c.peer.holding(flat(&padded)), c.peer.copy(flat(&b)), c.peer.room(n));
        let lu = a.lu()?;
        c.peer.once("dgbtrf", &[&n, &n, &k, &k, &ab, &(3 * k + 1), &pivots, &Info]);
        c.peer.call("dgbtrs", &[&"N", &n, &k, &k, &1, &ab, &(3 * k + 1), &pivots, &x, &n, &Info]);
        c.array(x, &|| lu.solve(&b))
    }),
    ("hermitian/matmul", |c, n| {
        let (a, k, x, y) = (definite(c, n)?, c.width, c.vector(n)?, c.peer.room(n));
        c.peer.call("dsbmv", &[&"L", &n, &k, &1.0, &a.storage(), &(k + 1), &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("cholesky", |c, n| {
        let (a, k) = (definite(c, n)?, c.width);
        let l = c.peer.copy(flat(a.storage()));
        c.peer.call("dpbtrf", &[&"L", &n, &k, &l, &(k + 1), &Info]);
        c.returning(|| a.cholesky(), |_, _| {
            Ok([entries(a.cholesky()?.into_parts()?.storage())?, l.entries()])
        })
    }),
    ("cholesky/solve", |c, n| {
        let (a, k, b) = (definite(c, n)?, c.width, c.vector(n)?);
        let (l, x) = (c.peer.holding(flat(a.storage())), c.peer.copy(flat(&b)));
        let cholesky = a.cholesky()?;
        c.peer.once("dpbtrf", &[&"L", &n, &k, &l, &(k + 1), &Info]);
        c.peer.call("dpbtrs", &[&"L", &n, &k, &1, &l, &(k + 1), &x, &n, &Info]);
        c.array(x, &|| cholesky.solve(&b))
    }),
    ("triangular/matmul", |c, n| {
        let a = TriangularBanded::from_bands(&dominant(c, n)?, Uplo::Lower)?;
        let (k, x) = (c.width, c.vector(n)?);
        let y = c.peer.copy(flat(&x));
        c.peer.call("dtbmv", &[&"LNN", &n, &k, &a.storage(), &(k + 1), &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("triangular/solve", |c, n| {
        let a = TriangularBanded::from_bands(&dominant(c, n)?, Uplo::Lower)?;
        let (k, b) = (c.width, c.vector(n)?);
        let x = c.peer.copy(flat(&b));
        c.peer.call("dtbsv", &[&"LNN", &n, &k, &a.storage(), &(k + 1), &x, &1]);
        c.array(x, &|| a.solve(&b))
    }),
] };
