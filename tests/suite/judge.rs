//! LAPACK's scaled residuals, and what a refusal must say.

use std::fmt::Debug;

use orthant::prelude::*;

use crate::support::*;

/// Asserts that `result` is the named variant of [`Error`], and that its message holds `words`.
#[track_caller]
pub fn assert_fails<R>(result: Result<R>, variant: &str, words: &str) {
    assert_error(result.err(), variant, words);
}

#[track_caller]
fn assert_error(error: Option<Error>, variant: &str, words: &str) {
    let Some(error) = error else { panic!("{variant} was expected, but the call succeeded") };
    assert!(format!("{error:?}").starts_with(&format!("{variant} ")), "not {variant}: {error:?}");
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
}

/// Judges the results of one case, and names it when one is wrong.
#[derive(Clone)]
pub struct Judge {
    case: String,
    /// The `n·ε` by which errors are scaled.
    unit: f64,
}

impl Judge {
    pub fn new<T: Scalar>(n: usize, case: &dyn Debug) -> Self {
        Self { case: format!("{case:?}"), unit: n.max(1) as f64 * eps::<T>() }
    }

    /// For a forward error, which the condition number multiplies.
    pub fn times(&self, condition: f64) -> Self {
        Self { case: self.case.clone(), unit: self.unit * condition }
    }

    #[track_caller]
    pub fn holds(&self, what: &str, fact: bool) {
        assert!(fact, "{}: it is not so that {what}", self.case);
    }

    #[track_caller]
    pub fn small(&self, what: &str, error: f64, scale: f64) {
        let ratio = if error == 0.0 { 0.0 } else { error / scale / self.unit };
        assert!(ratio < LIMIT, "{}: {what}: the scaled error is {ratio:.3e}", self.case);
    }

    #[track_caller]
    pub fn near(&self, what: &str, got: &Mat, want: &Mat) {
        self.small(what, (got - want).norm_1(), want.norm_1());
    }

    #[track_caller]
    pub fn number(&self, what: &str, got: impl Scalar, want: impl Into<C>) {
        let (got, want) = (widen(got), want.into());
        self.small(&format!("{what} is {got:e}, not {want:e}"), (got - want).norm(), want.norm());
    }

    /// The backward error of each column of `x`.
    #[track_caller]
    pub fn solves(&self, what: &str, a: &Mat, x: &Mat, b: &Mat) {
        let (residual, norm) = (b - &(a * x), a.norm_1());
        for j in 0..x.cols {
            let length = |m: &Mat| m.block(0..m.rows, j..j + 1).norm_1();
            self.small(what, length(&residual), norm * length(x));
        }
    }

    #[track_caller]
    pub fn inverts(&self, a: &Mat, inverse: &Mat) {
        let residual = &(a * inverse) - &Mat::identity(a.rows);
        self.small("inverse", residual.norm_1(), a.norm_1() * inverse.norm_1());
    }

    /// The residual is orthogonal to the columns of `a`.
    #[track_caller]
    pub fn fits(&self, a: &Mat, x: &Mat, b: &Mat) {
        let gradient = &a.adjoint() * &(b - &(a * x));
        self.small("Aᴴ·r", gradient.norm(), a.norm() * (a.norm() * x.norm() + b.norm()));
    }

    #[track_caller]
    pub fn orthonormal(&self, what: &str, q: &Mat) {
        self.small(what, (&(&q.adjoint() * q) - &Mat::identity(q.cols)).norm_1(), 1.0);
    }

    /// In each column, the first entry within 0.1% of the largest is real and positive.
    #[track_caller]
    pub fn phases(&self, v: &Mat) {
        for column in v.entries.chunks(v.rows.max(1)) {
            let largest = column.iter().map(|x| x.norm()).fold(0.0, f64::max);
            // Rounding decides about an entry that lies on the threshold.
            let sure = column.iter().position(|x| x.norm() > 0.9991 * largest).unwrap_or(0);
            let leads = |x: &C| x.norm() > 0.9989 * largest && x.im == 0.0 && x.re > 0.0;
            self.holds("the leading entry is positive", column[..=sure].iter().any(leads));
        }
    }
}
