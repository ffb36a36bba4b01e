//! BLAS 1 to 3 and the norms, on dense and packed matrices.

use orthant::prelude::*;
use orthant::{ModifiedRotation, Rotation};

use crate::case::{Case, Table, Times, entries, flat};
use crate::peer::Room;

type Two<'a> = &'a dyn Fn(&mut Vector<f64>, &mut Vector<f64>) -> Result<()>;

/// Work that changes two vectors, with the peer's `call` on its own two.
fn both(c: &mut Case, n: usize, call: &dyn Fn(&mut Case, Room, Room), run: Two<'_>) -> Times {
    let ours = (c.vector(n)?, c.vector(n)?);
    let theirs = [c.peer.holding(flat(&ours.0)), c.peer.holding(flat(&ours.1))];
    call(c, theirs[0], theirs[1]);
    c.compare(
        ours,
        |(x, y)| run(x, y),
        |(x, y), _| Ok([[flat(x), flat(y)].concat(), theirs.map(Room::entries).concat()]),
    )
}

fn norm(c: &mut Case, n: usize, kind: &'static str, run: fn(&Matrix<f64>) -> Result<f64>) -> Times {
    let (a, work) = (c.matrix(n, n)?, c.peer.room(n));
    // SAFETY: the arguments are those of MKL's manual.
    let norm = unsafe { c.peer.function("dlange", &[&kind, &n, &n, &a, &n, &work]) };
    c.number(norm, &|| run(&a))
}

#[rustfmt::skip]
// SAFETY: the arguments are those of MKL's manual, and each array lasts to the end of its case.
pub const VECTORS: Table = unsafe { &[
    ("assign", |c, n| {
        both(c, n, &|c, x, y| c.peer.call("dcopy", &[&n, &x, &1, &y, &1]), &|x, y| y.assign(&*x))
    }),
    ("scale", |c, n| {
        let call = |c: &mut Case, x, _| c.peer.call("dscal", &[&n, &(1.0 + 1e-5), &x, &1]);
        both(c, n, &call, &|x, _| x.update(|x| x * (1.0 + 1e-5)))
    }),
    ("add_assign", |c, n| {
        let call = |c: &mut Case, x, y| c.peer.call("daxpy", &[&n, &0.5, &x, &1, &y, &1]);
        both(c, n, &call, &|x, y| y.add_assign(&*x * 0.5))
    }),
    ("swap_with", |c, n| {
        both(c, n, &|c, x, y| c.peer.call("dswap", &[&n, &x, &1, &y, &1]), &|x, y| x.swap_with(y))
    }),
    ("rotation", |c, n| {
        let call = |c: &mut Case, x, y| c.peer.call("drot", &[&n, &x, &1, &y, &1, &0.6, &0.8]);
        both(c, n, &call, &|x, y| Rotation::new(0.6, 0.8).apply(x, y))
    }),
    ("modified_rotation", |c, n| {
        let h = c.peer.holding(&[-1.0, 0.6, -0.8, 0.8, 0.6]);
        let call = |c: &mut Case, x, y| c.peer.call("drotm", &[&n, &x, &1, &y, &1, &h]);
        both(c, n, &call, &|x, y| ModifiedRotation::new([[0.6, 0.8], [-0.8, 0.6]]).apply(x, y))
    }),
    ("dot", |c, n| {
        let (x, y) = (c.vector(n)?, c.vector(n)?);
        let dot = c.peer.function("ddot", &[&n, &x, &1, &y, &1]);
        c.number(dot, &|| x.dot(&y))
    }),
    ("norm", |c, n| {
        let x = c.vector(n)?;
        let norm = c.peer.function("dnrm2", &[&n, &x, &1]);
        c.number(norm, &|| x.norm())
    }),
    ("norm_1", |c, n| {
        let x = c.vector(n)?;
        let norm = c.peer.function("dasum", &[&n, &x, &1]);
        c.number(norm, &|| x.norm_1())
    }),
    ("argmax", |c, n| {
        let x = c.vector(n)?;
        let place = c.peer.function("idamax", &[&n, &x, &1]);
        c.number(place, &|| Ok(x.abs().argmax()? as f64 + 1.0))
    }),
] };

#[rustfmt::skip]
// SAFETY: as above.
pub const LEVEL_2: Table = unsafe { &[
    ("norm", |c, n| norm(c, n, "F", |a| a.norm())),
    ("norm_1", |c, n| norm(c, n, "1", |a| a.norm_1())),
    ("norm_inf", |c, n| norm(c, n, "I", |a| a.norm_inf())),
    ("norm_max", |c, n| norm(c, n, "M", |a| a.norm_max())),
    ("gemv", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.vector(n)?, c.peer.room(n));
        c.peer.call("dgemv", &[&"N", &n, &n, &1.0, &a, &n, &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("gemv_transposed", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.vector(n)?, c.peer.room(n));
        c.peer.call("dgemv", &[&"T", &n, &n, &1.0, &a, &n, &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.t().matmul(&x))
    }),
    ("add_outer", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.vector(n)?, c.vector(n)?);
        let sum = c.peer.holding(flat(&a));
        c.peer.call("dger", &[&n, &n, &0.5, &x, &1, &y, &1, &sum, &n]);
        c.in_place(a, sum, &mut |a| a.add_outer(0.5, &x, &y))
    }),
    ("hermitian/matmul", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.vector(n)?, c.peer.room(n));
        c.peer.call("dsymv", &[&"L", &n, &1.0, &a, &n, &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.hermitian(Uplo::Lower).matmul(&x))
    }),
    ("hermitian/rank_update", |c, n| {
        let (a, x) = (c.matrix(n, n)?, c.vector(n)?);
        let sum = c.peer.holding(flat(&a));
        c.peer.call("dsyr", &[&"L", &n, &0.5, &x, &1, &sum, &n]);
        c.in_place(a, sum, &mut |a| a.hermitian_mut(Uplo::Lower).rank_update(0.5, &x, 1.0))
    }),
    ("hermitian/rank_2_update", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.vector(n)?, c.vector(n)?);
        let sum = c.peer.holding(flat(&a));
        c.peer.call("dsyr2", &[&"L", &n, &0.5, &x, &1, &y, &1, &sum, &n]);
        c.in_place(a, sum, &mut |a| a.hermitian_mut(Uplo::Lower).rank_2_update(0.5, &x, &y, 1.0))
    }),
    ("triangular/matmul", |c, n| {
        let (a, x) = (c.matrix(n, n)?, c.vector(n)?);
        let y = c.peer.copy(flat(&x));
        c.peer.call("dtrmv", &[&"LNN", &n, &a, &n, &y, &1]);
        c.array(y, &|| a.lower().matmul(&x))
    }),
    ("triangular/solve", |c, n| {
        let (a, b) = (c.definite(n)?, c.vector(n)?);
        let x = c.peer.copy(flat(&b));
        c.peer.call("dtrsv", &[&"LNN", &n, &a, &n, &x, &1]);
        c.array(x, &|| a.lower().solve(&b))
    }),
    ("hermitian_packed/matmul", |c, n| {
        let a = HermitianPacked::from_dense(&c.matrix(n, n)?.hermitian(Uplo::Lower))?;
        let (x, y) = (c.vector(n)?, c.peer.room(n));
        c.peer.call("dspmv", &[&"L", &n, &1.0, &a.storage(), &x, &1, &0.0, &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("hermitian_packed/rank_update", |c, n| {
        let a = HermitianPacked::from_dense(&c.matrix(n, n)?.hermitian(Uplo::Lower))?;
        let (x, sum) = (c.vector(n)?, c.peer.holding(flat(a.storage())));
        c.peer.call("dspr", &[&"L", &n, &0.5, &x, &1, &sum]);
        c.compare(a, |a| a.rank_update(0.5, &x, 1.0), |a, _| {
            Ok([entries(a.storage())?, sum.entries()])
        })
    }),
    ("hermitian_packed/rank_2_update", |c, n| {
        let a = HermitianPacked::from_dense(&c.matrix(n, n)?.hermitian(Uplo::Lower))?;
        let (x, y, sum) = (c.vector(n)?, c.vector(n)?, c.peer.holding(flat(a.storage())));
        c.peer.call("dspr2", &[&"L", &n, &0.5, &x, &1, &y, &1, &sum]);
        c.compare(a, |a| a.rank_2_update(0.5, &x, &y, 1.0), |a, _| {
            Ok([entries(a.storage())?, sum.entries()])
        })
    }),
    ("triangular_packed/matmul", |c, n| {
        let (a, x) = (TriangularPacked::from_dense(&c.matrix(n, n)?.lower())?, c.vector(n)?);
        let y = c.peer.copy(flat(&x));
        c.peer.call("dtpmv", &[&"LNN", &n, &a.storage(), &y, &1]);
        c.array(y, &|| a.matmul(&x))
    }),
    ("triangular_packed/solve", |c, n| {
        let (a, b) = (TriangularPacked::from_dense(&c.definite(n)?.lower())?, c.vector(n)?);
        let x = c.peer.copy(flat(&b));
        c.peer.call("dtpsv", &[&"LNN", &n, &a.storage(), &x, &1]);
        c.array(x, &|| a.solve(&b))
    }),
] };

#[rustfmt::skip]
// SAFETY: as above.
pub const LEVEL_3: Table = unsafe { &[
    ("gemm", |c, n| {
        let (a, b, to) = (c.matrix(n, n)?, c.matrix(n, n)?, c.peer.room(n * n));
        c.peer.call("dgemm", &[&"NN", &n, &n, &n, &1.0, &a, &n, &b, &n, &0.0, &to, &n]);
        c.in_place(b.clone(), to, &mut |to| to.gemm(1.0, &a, &b, 0.0))
    }),
    ("hermitian/matmul", |c, n| {
        let (a, b, to) = (c.matrix(n, n)?, c.matrix(n, n)?, c.peer.room(n * n));
        c.peer.call("dsymm", &[&"LL", &n, &n, &1.0, &a, &n, &b, &n, &0.0, &to, &n]);
        c.in_place(b.clone(), to, &mut |to| a.hermitian(Uplo::Lower).matmul_into(1.0, &b, 0.0, to))
    }),
    ("hermitian/rank_update", |c, n| {
        let (a, x) = (c.matrix(n, n)?, c.matrix(n, n)?);
        let sum = c.peer.holding(flat(&a));
        c.peer.call("dsyrk", &[&"LN", &n, &n, &0.5, &x, &n, &1.0, &sum, &n]);
        c.in_place(a, sum, &mut |a| a.hermitian_mut(Uplo::Lower).rank_update(0.5, &x, 1.0))
    }),
    ("hermitian/rank_2_update", |c, n| {
        let (a, x, y) = (c.matrix(n, n)?, c.matrix(n, n)?, c.matrix(n, n)?);
        let sum = c.peer.holding(flat(&a));
        c.peer.call("dsyr2k", &[&"LN", &n, &n, &0.5, &x, &n, &y, &n, &1.0, &sum, &n]);
        c.in_place(a, sum, &mut |a| a.hermitian_mut(Uplo::Lower).rank_2_update(0.5, &x, &y, 1.0))
    }),
    ("triangular/matmul", |c, n| {
        let (a, b) = (c.matrix(n, n)?, c.matrix(n, n)?);
        let to = c.peer.copy(flat(&b));
        c.peer.call("dtrmm", &[&"LLNN", &n, &n, &1.0, &a, &n, &to, &n]);
        c.in_place(b.clone(), to, &mut |to| a.lower().matmul_into(1.0, &b, 0.0, to))
    }),
    ("triangular/solve", |c, n| {
        let (a, b) = (c.definite(n)?, c.matrix(n, n)?);
        let x = c.peer.copy(flat(&b));
        c.peer.call("dtrsm", &[&"LLNN", &n, &n, &1.0, &a, &n, &x, &n]);
        c.in_place(b.clone(), x, &mut |x| x.assign(&b).and_then(|()| a.lower().solve_in_place(x)))
    }),
] };
