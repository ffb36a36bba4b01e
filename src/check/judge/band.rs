//! Factorisations of bands, tried on one vector, since the dense matrix may not fit in memory.

use orthant_core::call::BandCholesky;
use orthant_core::{Dtype, Result, Scheme, c64};

use super::{Residual, Trial, Verdict};
use crate::check::engines::bench;
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, transfer};

/// A number beside the sum of the magnitudes that went into it.
type Tracked = (c64, f64);

fn add(sum: &mut Tracked, factor: c64, x: Tracked) {
    *sum = (sum.0 + factor * x.0, sum.1 + factor.l1_norm() * x.1);
}

/// The entries of a square band.
struct Band(Vec<c64>, Scheme);

impl Band {
    fn new(from: Raw<'_>, scheme: Scheme) -> Result<Self> {
        Ok(Self(from.lazy().cast(Dtype::C64).read_all()?, scheme))
    }

    fn at(&self, i: usize, j: usize) -> c64 {
        self.0[self.1.upper + i - j + j * self.1.storage()[0]]
    }

    /// The sum of what `act` makes of each entry (`i`, `j`): a row, a factor and a row of `x`.
    fn times(
        &self,
        x: &[Tracked],
        act: impl Fn(usize, usize, c64) -> Option<(usize, c64, usize)>,
    ) -> Vec<Tracked> {
        let mut y = vec![Tracked::default(); x.len()];
        let entries = (0..x.len()).flat_map(|j| self.1.rows_in(j).map(move |i| (i, j)));
        for (row, factor, col) in entries.filter_map(|(i, j)| act(i, j, self.at(i, j))) {
            add(&mut y[row], factor, x[col]);
        }
        y
    }
}

/// Weights between 1 and 2 with no pattern that errors could share.
fn probe(n: usize) -> Vec<Tracked> {
    (0..n)
        .map(|i| 1.0 + (i as f64 * std::f64::consts::SQRT_2).fract())
        .map(|x| (x.into(), x))
        .collect()
}

impl<'a> Trial<'a> {
    fn rows_apart(self, scheme: Scheme, x: &[Tracked], y: &[Tracked]) -> Residual<'a> {
        let column = |values: Vec<f64>| {
            let values = Tensor::from_vec(values, [1, scheme.rows, 1]);
            Tensor::temp_copy_of(values.read().on(bench())).map(Tree::from)
        };
        let gaps = column(x.iter().zip(y).map(|(x, y)| (x.0 - y.0).norm()).collect())?;
        let scales = column(x.iter().zip(y).map(|(x, y)| x.1 + y.1).collect())?;
        Ok((gaps, self.allowance(scheme.storage()[0], scales)))
    }

    /// The input has the scheme `given`, and its factors are the output `name`, with `scheme`.
    pub(super) fn band_lu(self, given: Scheme, name: &str, scheme: Scheme) -> Verdict {
        let pivots = self.got.get("pivots");
        let (n, step) = (scheme.rows, || pivots.lazy() - Tree::rows(scheme.rows));
        let is_outside = step().lt(0.0) | step().gt(scheme.lower) | pivots.lazy().ge(n);
        self.refuse("pivots", is_outside, "that row lies outside the band")?;
        let x = probe(n);
        let whole = Band::new(self.inputs.get("a"), given)?.times(&x, |i, j, a| Some((i, a, j)));
        self.residual("(a − P·L·U)·x", |out| {
            let (lu, pivots) = (
                Band::new(out.get(name), scheme)?,
                transfer::read_all::<usize>(out.get("pivots"))?,
            );
            let mut y = lu.times(&x, |i, j, u| (i <= j).then_some((i, u, j)));
            for j in (0..n).rev() {
                let pivot = y[j];
                (j + 1..scheme.rows_in(j).end).for_each(|i| add(&mut y[i], lu.at(i, j), pivot));
                y.swap(j, pivots[j].min(n - 1));
            }
            self.rows_apart(scheme, &whole, &y)
        })?;
        self.first_zero_pivot(self.got.get(name).row(scheme.upper))
    }

    pub(super) fn band_cholesky(self, call: &BandCholesky) -> Verdict {
        let (scheme, height) = (call.a.scheme, call.a.entries.rows);
        let diagonal = Tree::rows(height).eq(0.0).broadcast_cols();
        self.definiteness("a", diagonal, 4.0 * self.rounding(height))?;
        let (a, x) = (Band::new(self.inputs.get("a"), scheme)?, probe(scheme.rows));
        let mut whole = a.times(&x, |i, j, a| Some((i, a, j)));
        let mirrored = a.times(&x, |i, j, a| (i > j).then_some((j, a.conj(), i)));
        whole.iter_mut().zip(mirrored).for_each(|(sum, x)| add(sum, c64::ONE, x));
        self.residual("(a − L·Lᴴ)·x", |out| {
            let l = Band::new(out.get("a"), scheme)?;
            let half = l.times(&x, |i, j, l| Some((j, l.conj(), i)));
            self.rows_apart(scheme, &whole, &l.times(&half, |i, j, l| Some((i, l, j))))
        })
    }
}
