//! Singular values, eigenproblems, and the equations that rest on Schur forms.

use orthant::Eigh;
use orthant::prelude::*;

use crate::case::{Case, Table, Times, flat, sizes};
use crate::peer::{Argument, Info, Room, Workspace};

/// The values, and the first vector but for its sign. The peer's rooms may be longer.
fn pairs(values: &VectorRef<f64>, vectors: &MatrixRef<f64>, [w, z]: [Room; 2]) -> [Vec<f64>; 2] {
    let (count, n) = (values.len(), vectors.nrows());
    [(flat(values), flat(vectors)), (&w.entries(), &z.entries())]
        .map(|(w, z)| [w[..count].to_vec(), sizes(&z[..n], 1)].concat())
}

fn symmetric(c: &mut Case, theirs: [Room; 2], run: &dyn Fn() -> Result<Eigh<f64>>) -> Times {
    c.returning(run, |eigh, _| Ok(pairs(eigh.values(), eigh.vectors(), theirs)))
}

/// The real parts of both sides' eigenvalues, in one order.
fn real_parts(ours: &VectorRef<c64>, theirs: Vec<f64>) -> Result<[Vec<f64>; 2]> {
    let mut sides = [ours.iter().map(|value| value.re).collect(), theirs];
    sides.iter_mut().for_each(|values| values.sort_by(f64::total_cmp));
    Ok(sides)
}

// Each of these functions makes the peer decompose a copy of its matrices, and gives the results.
// The matrices last to the end of the case.

unsafe fn gesdd(c: &mut Case, job: &'static str, a: &Matrix<f64>) -> [Room; 2] {
    let n = a.nrows();
    let [s, u, vt, iwork] = [n, n * n, n * n, 4 * n].map(|len| c.peer.room(len));
    // SAFETY: as for the table.
    unsafe {
        let f = c.peer.copy(flat(a));
        let all: [&dyn Argument; 13] =
            [&job, &n, &n, &f, &n, &s, &u, &n, &vt, &n, &Workspace, &iwork, &Info];
        c.peer.call("dgesdd", &all);
    }
    [s, u]
}

unsafe fn syevd(c: &mut Case, job: &'static str, a: &[&Matrix<f64>]) -> [Room; 2] {
    let n = a[0].nrows();
    let (w, iwork, len) = (c.peer.room(n), c.peer.room(5 * n), 10 * n);
    // SAFETY: as for the table.
    unsafe {
        let f = c.peer.copy(flat(a[0]));
        let last: &[&dyn Argument] = &[&w, &Workspace, &iwork, &len, &Info];
        let (name, first): (_, &[&dyn Argument]) = match a.get(1) {
            None => ("dsyevd", &[&job, &n, &f, &n]),
            Some(b) => ("dsygvd", &[&1, &job, &n, &f, &n, &c.peer.copy(flat(b)), &n]),
        };
        c.peer.call(name, &[first, last].concat());
        [w, f]
    }
}

/// For the lowest `count` values, or those in an interval.
unsafe fn syevr(c: &mut Case, a: &Matrix<f64>, part: Result<usize, [f64; 2]>) -> [Room; 2] {
    let (n, job) = (a.nrows(), if part.is_ok() { "VIL" } else { "VVL" });
    let (count, [low, high]) = (part.unwrap_or(n), part.err().unwrap_or_default());
    let [found, w, z, support, iwork] = [1, n, n * n, n, 5 * n].map(|len| c.peer.room(len));
    // SAFETY: as for the table.
    unsafe {
        let f = c.peer.copy(flat(a));
        #[rustfmt::skip]
        c.peer.call("dsyevr", &[
            &job, &n, &f, &n, &low, &high, &1, &count, &0.0, &found, &w, &z, &n, &support,
            &Workspace, &iwork, &(10 * n), &Info,
        ]);
    }
    [w, z]
}

unsafe fn geev(c: &mut Case, jobs: &'static str, a: &Matrix<f64>) -> Room {
    let n = a.nrows();
    let [re, im, v] = [n, n, n * n].map(|len| c.peer.room(len));
    // SAFETY: as for the table.
    unsafe {
        let f = c.peer.copy(flat(a));
        c.peer.call("dgeev", &[&jobs, &n, &f, &n, &re, &im, &v, &n, &v, &n, &Workspace, &Info]);
    }
    re
}

/// `T`, `Z` and the real parts of the values.
unsafe fn gees(c: &mut Case, a: &Matrix<f64>) -> [Room; 3] {
    let n = a.nrows();
    let [re, im, z, unused] = [n, n, n * n, n].map(|len| c.peer.room(len));
    // SAFETY: as for the table. With no sorting, the function that selects is not called.
    unsafe {
        let t = c.peer.copy(flat(a));
        let all: [&dyn Argument; 13] =
            [&"VN", &unused, &n, &t, &n, &unused, &re, &im, &z, &n, &Workspace, &unused, &Info];
        c.peer.call("dgees", &all);
        [t, z, re]
    }
}

/// Bartels and Stewart's method, on the Schur forms `T` and `Z` of both coefficients.
unsafe fn trsyl(
    c: &mut Case,
    flags: &'static str,
    forms: [[Room; 3]; 2],
    rhs: &Matrix<f64>,
) -> Room {
    let ([[s, u, _], [t, v, _]], n) = (forms, rhs.nrows());
    let [x, y, scale, iwork, swork] = [n * n, n * n, 1, n, 3 * n * n].map(|len| c.peer.room(len));
    // SAFETY: as for the table.
    unsafe {
        let gemm = |c: &mut Case, flags: &'static str, [a, b]: [&dyn Argument; 2], to: Room| {
            c.peer.call("dgemm", &[&flags, &n, &n, &n, &1.0, a, &n, b, &n, &0.0, &to, &n]);
        };
        gemm(c, "TN", [&u, rhs], y);
        gemm(c, "NN", [&y, &v], x);
        #[rustfmt::skip]
        c.peer.call("dtrsyl3", &[
            &flags, &1, &n, &n, &s, &n, &t, &n, &x, &n, &scale, &iwork, &(2 * n), &swork, &n, &Info,
        ]);
        gemm(c, "NN", [&u, &x], y);
        gemm(c, "NT", [&y, &v], x);
    }
    x
}

/// A matrix whose eigenvalues all have a positive real part.
fn shifted(c: &Case, n: usize) -> Result<Matrix<f64>> {
    let mut a = c.matrix(n, n)?;
    a.diag_mut().add_assign(2.0 * (n as f64).sqrt())?;
    Ok(a)
}

#[rustfmt::skip]
// SAFETY: the arguments are those of MKL's manual, and each array lasts to the end of its case.
pub const SPECTRA: Table = unsafe { &[
    ("svd_full", |c, n| {
        let a = c.matrix(n, n)?;
        let theirs = gesdd(c, "A", &a);
        c.returning(|| a.svd_full(), |svd, _| Ok(pairs(svd.s(), svd.u(), theirs)))
    }),
    ("svdvals", |c, n| {
        let a = c.matrix(n, n)?;
        let [s, _] = gesdd(c, "N", &a);
        c.array(s, &|| a.svdvals())
    }),
    ("eigh_all", |c, n| {
        let a = c.symmetric(n)?;
        let theirs = syevd(c, "VL", &[&a]);
        symmetric(c, theirs, &|| a.eigh())
    }),
    ("eigvalsh_all", |c, n| {
        let a = c.symmetric(n)?;
        let [w, _] = syevd(c, "NL", &[&a]);
        c.array(w, &|| a.eigvalsh())
    }),
    ("eigh_range_64th", |c, n| {
        let (a, count) = (c.symmetric(n)?, n.div_ceil(64));
        let theirs = syevr(c, &a, Ok(count));
        symmetric(c, theirs, &|| a.eigh_range(..count))
    }),
    ("eigh_range_4th", |c, n| {
        let a = c.symmetric(n)?;
        let theirs = syevr(c, &a, Ok(n / 4));
        symmetric(c, theirs, &|| a.eigh_range(..n / 4))
    }),
    ("eigh_between", |c, n| {
        // About a fifth of the values lie here.
        let (a, high) = (c.symmetric(n)?, (n as f64).sqrt());
        let theirs = syevr(c, &a, Err([0.0, high]));
        symmetric(c, theirs, &|| a.eigh_between(0.0, high))
    }),
    ("eigh_generalized", |c, n| {
        let (a, b) = (c.symmetric(n)?, c.definite(n)?);
        let theirs = syevd(c, "VL", &[&a, &b]);
        symmetric(c, theirs, &|| a.eigh_generalized(&b))
    }),
    ("eigvalsh_generalized", |c, n| {
        let (a, b) = (c.symmetric(n)?, c.definite(n)?);
        let [w, _] = syevd(c, "NL", &[&a, &b]);
        c.array(w, &|| a.eigvalsh_generalized(&b))
    }),
    ("eig_vectors", |c, n| {
        let a = c.matrix(n, n)?;
        let re = geev(c, "NV", &a);
        c.returning(|| a.eig(), |eig, _| real_parts(eig.values(), re.entries()))
    }),
    ("eig_values", |c, n| {
        let a = c.matrix(n, n)?;
        let re = geev(c, "NN", &a);
        c.returning(|| a.eigvals(), |values, _| real_parts(values, re.entries()))
    }),
    ("eig_generalized", |c, n| {
        let (a, b) = (c.matrix(n, n)?, c.definite(n)?);
        let (f, g) = (c.peer.copy(flat(&a)), c.peer.copy(flat(&b)));
        let [re, im, beta, v] = [n, n, n, n * n].map(|len| c.peer.room(len));
        c.peer.call("dggev3", &[
            &"NV", &n, &f, &n, &g, &n, &re, &im, &beta, &v, &n, &v, &n, &Workspace, &Info,
        ]);
        c.returning(|| a.eig_generalized(&b), |eig, _| {
            let ratios = re.entries().into_iter().zip(beta.entries()).map(|(re, beta)| re / beta);
            real_parts(eig.values(), ratios.collect())
        })
    }),
    ("schur", |c, n| {
        let a = c.matrix(n, n)?;
        let [.., re] = gees(c, &a);
        c.returning(|| a.schur(), |schur, _| real_parts(schur.values(), re.entries()))
    }),
    ("solve_sylvester", |c, n| {
        let (a, b, rhs) = (shifted(c, n)?, shifted(c, n)?, c.matrix(n, n)?);
        let forms = [gees(c, &a), gees(c, &b)];
        let x = trsyl(c, "NN", forms, &rhs);
        c.array(x, &|| a.solve_sylvester(&b, &rhs))
    }),
    ("solve_lyapunov", |c, n| {
        let (a, rhs) = (shifted(c, n)?, c.symmetric(n)?);
        let form = gees(c, &a);
        let x = trsyl(c, "NT", [form; 2], &rhs);
        c.array(x, &|| a.solve_lyapunov(&rhs))
    }),
] };
