//! Each result against its definition, and against that of one machine.

use orthant::io;
use orthant::prelude::*;
use orthant_cluster::{DistMatrix, Grid};

use crate::jobs::*;
use crate::judge::Judge;
use crate::support::*;

const SHAPES: [(usize, usize); 10] =
    [(0, 0), (0, 3), (3, 0), (1, 1), (1, 5), (5, 1), (2, 2), (11, 11), (14, 9), (6, 13)];

/// A matrix as the oracle, one machine and the cluster hold it.
struct Case<T> {
    a: Mat,
    one: Matrix<T>,
    many: DistMatrix<T>,
    judge: Judge,
    /// For what the conventions make unique, if the matrix is far from degenerate.
    alike: Option<Judge>,
}

impl<T: Scalar> Case<T> {
    fn new(grid: &Grid, name: &str, a: &Mat, condition: Option<f64>) -> Result<Self> {
        let one = put::<T, _>(&Cpu::native(), a)?;
        let case = format!("{name} {}×{} {} on {grid}", a.rows, a.cols, std::any::type_name::<T>());
        let judge = Judge::new::<T>(a.rows.max(a.cols), &case);
        let alike = condition.map(|condition| judge.times(condition));
        Ok(Self { a: get(&one)?, one, many: deal(grid, a)?, judge, alike })
    }

    #[track_caller]
    fn agrees(&self, what: &str, got: &Mat, one: &dyn Fn(&Matrix<T>) -> Result<Mat>) -> Result<()> {
        if let Some(judge) = &self.alike {
            judge.near(what, got, &one(&self.one)?);
        }
        Ok(())
    }

    /// Right-hand sides of the matrix's own size.
    fn sides(&self, count: usize) -> Result<(Mat, Matrix<T>, DistMatrix<T>)> {
        let b = random::<T>(7).matrix(self.a.rows, count).scaled(self.a.norm_max());
        let one = put::<T, _>(&Cpu::native(), &b)?;
        Ok((get(&one)?, one, deal(self.many.grid(), &b)?))
    }

    fn moves(&self) -> Result<()> {
        let (a, grid) = (&self.a, self.many.grid());
        let owned = |len: usize, count: usize, own: usize| -> Vec<usize> {
            (0..len).filter(|i| i / grid.block() % count == own).collect()
        };
        let rows = owned(a.rows, grid.shape().0, grid.position().0);
        let cols = owned(a.cols, grid.shape().1, grid.position().1);
        assert_eq!((&self.many.local_rows(), &self.many.local_cols()), (&rows, &cols));
        let local = Mat::from_fn(rows.len(), cols.len(), |i, j| a[(rows[i], cols[j])]);
        assert_eq!(get(&self.many.local())?, local);

        let view = self.one.adjoint();
        let dealt = DistMatrix::scatter(grid, grid.size() / 2, Some(&*view))?;
        let mut doubled = self.many.try_clone()?;
        doubled.local_mut().update(|x| x * T::from_f64(2.0))?;
        if let Some(got) = collect([&dealt, &self.many.to_adjoint()?, &doubled])? {
            assert_eq!(got, [a.adjoint(), a.adjoint(), a.scaled(2.0)]);
        }
        Ok(())
    }

    fn norms(&self) -> Result<()> {
        let (a, many) = (&self.a, &self.many);
        let norms = [many.norm()?, many.norm_1()?, many.norm_inf()?, many.norm_max()?];
        for (got, want) in
            norms.into_iter().zip([a.norm(), a.norm_1(), a.t().norm_1(), a.norm_max()])
        {
            self.judge.number("a norm", got, want);
        }
        assert_shared(&format!("{norms:?}"));
        Ok(())
    }

    fn matmul(&self) -> Result<()> {
        let b = random::<T>(3).matrix(self.a.cols, 5);
        if let Some([c]) = collect([&self.many.matmul(&deal(self.many.grid(), &b)?)?])? {
            self.judge.small("A·B", (&c - &(&self.a * &b)).norm_1(), self.a.norm_1() * b.norm_1());
        }
        Ok(())
    }

    fn lu(&self) -> Result<()> {
        let lu = self.many.lu()?;
        let p = lu.p()?;
        if let Some([l, u]) = collect([&lu.l()?, &lu.u()?])? {
            self.judge.near("L·U", &(&l * &u), &self.a.map(|i, j, _| self.a[(p[i], j)]));
            let unit = l.map(|i, j, x| if i > j { x } else { f64::from(i == j).into() });
            self.judge.holds("L is triangular", l == unit && is_upper(&u) && l.norm_max() < 1.5);
        }
        Ok(())
    }

    fn qr(&self) -> Result<()> {
        let (qr, parts) = (self.many.qr()?, self.many.try_clone()?.into_qr()?.into_parts()?);
        if let Some([q, r, own_q, own_r]) = collect([&qr.q()?, &qr.r()?, &parts.0, &parts.1])? {
            self.judge.near("Q·R in place", &(&own_q * &own_r), &self.a);
            self.judge.near("Q·R", &(&q * &r), &self.a);
            self.judge.orthonormal("Q", &q);
            let is_positive = (0..r.rows).all(|i| r[(i, i)].im == 0.0 && r[(i, i)].re >= 0.0);
            self.judge
                .holds("R is triangular, with a positive diagonal", is_upper(&r) && is_positive);
            self.agrees("R", &r, &|a| get(&a.qr()?.r()?))?;
        }
        Ok(())
    }

    fn solve(&self) -> Result<()> {
        let (b, one, many) = self.sides(6)?;
        let raw = self.many.try_clone()?.into_lu()?.solve(&many)?;
        for x in collect([&self.many.solve(&many)?, &raw, &self.many.qr()?.solve(&many)?])?
            .iter()
            .flatten()
        {
            self.judge.solves("A·x", &self.a, x, &b);
            self.agrees("x", x, &|a| get(&a.solve(&one)?))?;
        }
        assert_eq!(self.many.solve(&self.sides(0)?.2)?.shape(), (self.a.rows, 0));
        Ok(())
    }

    fn lstsq(&self) -> Result<()> {
        let (b, one, many) = self.sides(5)?;
        let fit = self.many.lstsq(&many)?;
        assert_eq!(fit.rank(), self.a.rows.min(self.a.cols));
        if let Some([x]) = collect([fit.solution()])? {
            let residual = &b - &(&self.a * &x);
            let error = residual.norm() - fit.residual_norm().to_f64();
            self.judge.small("all of ‖r‖", error.abs(), self.a.norm() * x.norm() + b.norm());
            for (j, norm) in fit.residual_norms().iter().enumerate() {
                let error = residual.block(0..b.rows, j..j + 1).norm() - norm.to_f64();
                self.judge.small("‖r‖", error.abs(), self.a.norm() * x.norm() + b.norm());
            }
            self.agrees("the fit", &x, &|a| get(a.lstsq(&one)?.solution()))?;
        }
        Ok(())
    }

    fn svd(&self) -> Result<()> {
        let (svd, alone) = (self.many.svd()?, get(&self.many.svdvals()?)?);
        let s = get(svd.s())?;
        self.judge.near("the values alone", &alone, &s);
        self.judge.holds("s descends", s.reals().is_sorted_by(|x, y| x >= y));
        if let Some([u, vh]) = collect([svd.u(), svd.vh()])? {
            self.judge.near("U·S·Vᴴ", &(&u.map(|_, j, x| x * s[(j, 0)]) * &vh), &self.a);
            self.judge.orthonormal("U", &u);
            self.judge.orthonormal("V", &vh.adjoint());
            self.judge.phases(&u);
            self.judge.near("s", &s, &get(&self.one.svdvals()?)?);
            self.agrees("Vᴴ", &vh, &|a| get(a.svd()?.vh()))?;
        }
        Ok(())
    }

    fn eigh(&self) -> Result<()> {
        let (eigh, alone) = (self.many.eigh()?, get(&self.many.eigvalsh()?)?);
        let values = get(eigh.values())?;
        self.judge.near("the values alone", &alone, &values);
        self.judge.holds("the values ascend", values.reals().is_sorted());
        if let Some([v]) = collect([eigh.vectors()])? {
            self.judge.near(
                "V·Λ·Vᴴ",
                &(&v.map(|_, j, x| x * values[(j, 0)]) * &v.adjoint()),
                &self.a,
            );
            self.judge.orthonormal("V", &v);
            self.judge.phases(&v);
            self.judge.near("the values", &values, &get(&self.one.eigvalsh()?)?);
            self.agrees("V", &v, &|a| get(a.eigh()?.vectors()))?;
        }
        Ok(())
    }

    fn cholesky(&self) -> Result<()> {
        let (factor, (b, _, many)) = (self.many.cholesky()?, self.sides(2)?);
        let kept = self.many.cholesky()?.into_parts()?;
        if let Some([l, kept, x]) = collect([factor.l()?, &kept, &factor.solve(&many)?])? {
            self.judge.near("the kept L", &kept, &l);
            self.judge.near("L·Lᴴ", &(&l * &l.adjoint()), &self.a);
            self.judge.solves("A·x", &self.a, &x, &b);
            self.agrees("L", &l, &|a| get(&a.cholesky()?.into_parts()?))?;
        }
        Ok(())
    }

    fn check(&self, checks: &[fn(&Self) -> Result<()>]) {
        for (k, check) in checks.iter().enumerate() {
            let outcome = check(self);
            self.judge.holds(&format!("check {k} gives no {outcome:?}"), outcome.is_ok());
        }
    }
}

fn is_upper(a: &Mat) -> bool {
    *a == a.map(|i, j, x| if i <= j { x } else { C::ZERO })
}

pub fn all<T: Scalar>(grid: &Grid) -> Result<()> {
    let mut random = random::<T>(grid.size() as u64);
    let steps = |count: usize| Vec::from_iter((0..count).map(|k| 1.0 + k as f64));
    let general = [Case::<T>::norms, Case::lu, Case::qr, Case::lstsq, Case::svd];
    for (m, n) in SHAPES {
        let a = random.with_singular_values(m, n, &steps(m.min(n)));
        let case = Case::new(grid, "random", &a, Some(10.0))?;
        case.check(&general);
        case.check(&[Case::moves, Case::matmul]);
        if m == n {
            case.check(&[Case::solve]);
            let a = random.with_eigenvalues(&steps(n));
            Case::<T>::new(grid, "definite", &a, Some(10.0))?.check(&[Case::eigh, Case::cholesky]);
        }
    }
    for scale in [T::Real::MIN_POSITIVE.to_f64() * 64.0, T::Real::MAX.to_f64() / 1024.0] {
        let case =
            Case::new(grid, "extreme", &random.with_eigenvalues(&steps(5)).scaled(scale), None)?;
        case.check(&general);
        case.check(&[Case::solve, Case::eigh, Case::cholesky]);
    }
    for (name, entry) in [("zeros", 0.0), ("ones", 1.0)] {
        let case = Case::<T>::new(grid, name, &Mat::from_fn(7, 7, |_, _| entry.into()), None)?;
        case.check(&[Case::lu, Case::qr, Case::svd, Case::eigh]);
    }
    bad_scaling_is_no_error::<T>(grid)
}

fn bad_scaling_is_no_error<T: Scalar>(grid: &Grid) -> Result<()> {
    let (a, x) = (random::<T>(5).positive_definite(9), random::<T>(6).matrix(9, 2));
    for reach in [0.1, 0.4] {
        let scale = |k: usize| T::Real::MAX.to_f64().powf(reach * ((k % 3) as f64 - 1.0));
        let scaled =
            deal::<T>(grid, &a.map(|i, j, x| x * scale(i + 1) * scale(j).powf(0.05 / reach)))?;
        let b = deal(grid, &(&a * &x).map(|i, _, x| x * scale(i + 1)))?;
        if let Some([got]) = collect([&scaled.solve(&b)?])? {
            let got = got.map(|i, _, x| x * scale(i).powf(0.05 / reach));
            Judge::new::<T>(9, &reach).near("a scaled x", &got, &x);
        }
    }
    // Bringing the second column down would flush its pivot to zero.
    let huge = T::Real::MAX.to_f64().powf(0.8).log2().floor().exp2();
    let steep = Mat::from_fn(2, 2, |i, j| [[1.0, huge], [0.0, 1.0 / huge]][i][j].into());
    if let Some([u]) = collect([&deal::<T>(grid, &steep)?.lu()?.u()?])? {
        assert_eq!(u, steep);
    }
    // The reciprocal of this pivot overflows.
    let tiny = T::Real::MIN_POSITIVE.to_f64() / 64.0;
    let a = Mat::diagonal(6, 6, &[1.0, tiny, 2.0, 1.0, 1.0, 4.0].map(C::from));
    let a = deal::<T>(grid, &a)?;
    for x in collect([&a.lu()?.solve(&a)?, &a.solve(&a)?])?.iter().flatten() {
        assert_eq!(*x, Mat::identity(6));
    }
    Ok(())
}

/// Random shapes, blocks and grids, with the spectra that divide and conquer treats specially.
pub fn sweep() -> Result<()> {
    fn round<T: Scalar>(seed: u64) -> Result<()> {
        let mut random = random::<T>(seed);
        let grid = grid([1, 2, 2, 4][random.below(4)], [1, 2, 3, 5, 8, 16, 33][random.below(7)])?;
        let [m, n] = [(); 2].map(|()| 1 + random.below((6 * grid.block()).min(50)));
        let case = |name, a: &Mat| Case::<T>::new(&grid, name, a, None);
        let a = random.matrix(m, n);
        case("random", &a)?.check(&[Case::moves, Case::lu, Case::qr, Case::lstsq, Case::svd]);
        let low = &random.matrix(m, 2) * &random.matrix(2, n);
        case("of rank two", &low)?.check(&[Case::qr, Case::svd]);
        let tied = Vec::from_iter((0..n).map(|k| (1 + k % 3) as f64));
        case("tied", &random.with_eigenvalues(&tied))?.check(&[
            Case::eigh,
            Case::cholesky,
            Case::solve,
        ]);
        let graded = random.hermitian(n).map(|i, j, x| x * 0.7_f64.powi((i + j) as i32));
        case("graded", &graded)?.check(&[Case::eigh]);
        let diagonal = Mat::diagonal(n, n, &random.matrix(n, 1).map(|_, _, x| x.re.into()).entries);
        case("diagonal", &diagonal)?.check(&[Case::eigh, Case::svd]);
        Ok(())
    }
    let types = [round::<f32>, round::<f64>, round::<c32>, round::<c64>];
    (0..80).try_for_each(|seed| types[seed % 4](seed as u64))
}

/// More entries than go in one message, and values that arithmetic would change.
pub fn large_copies(grid: &Grid) -> Result<()> {
    let odd = [f32::NAN, f32::INFINITY, -0.0, 1e-45];
    let entry = |i: usize, j: usize| c32::new(odd[(i + j) % 4], (i * 1000 + j) as f32);
    let whole = (grid.rank() == 0).then(|| Matrix::from_fn(1100, 960, entry));
    let dealt = DistMatrix::scatter(grid, 0, whole.as_deref())?;
    let back = dealt.gather(0)?;
    let bytes = |a: &Matrix<c32>| bytemuck::cast_slice::<_, u8>(a.as_slice().unwrap()).to_vec();
    assert!(back.as_ref().map(bytes) == whole.as_ref().map(bytes));
    Ok(())
}

pub fn real_data() -> Result<()> {
    fn case<T: Scalar>(name: &str) -> Result<Case<T>> {
        let path = data_folder().unwrap_or_default().join(format!("matrices/{name}.mtx"));
        let a: Matrix<T> = io::read(path)?;
        Case::new(&Grid::builder().block(32).build()?, name, &get(&a)?, None)
    }
    let fitting = |name, condition| {
        case::<f64>(name).map(|case| Case { alike: Some(case.judge.times(condition)), ..case })
    };
    case::<f64>("west0067")?.check(&[Case::solve, Case::lu, Case::qr, Case::svd]);
    case::<f64>("west0479")?.check(&[Case::solve]);
    case::<c64>("young1c")?.check(&[Case::solve]);
    case::<f64>("bcsstk01")?.check(&[Case::cholesky, Case::eigh]);
    case::<f64>("tumorAntiAngiogenesis_2")?.check(&[Case::eigh]);
    case::<f64>("ch4-4-b2")?.check(&[Case::svd]);
    fitting("ash219", 10.0)?.check(&[Case::lstsq, Case::qr]);
    fitting("lp_e226", 1e4)?.check(&[Case::lstsq]);
    let singular = case::<f64>("bcsstm01")?;
    refused(singular.many.solve(&singular.many), "Singular", "index 3");
    let deficient = case::<f64>("ch4-4-b2")?;
    refused(deficient.many.lstsq(&deficient.many), "NoSolution", "condition number is");
    Ok(())
}
