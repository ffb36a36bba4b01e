//! Public matrices from applications, and NIST's certified regressions.

use std::fs;

use orthant::io;
use orthant::prelude::*;

use crate::harness::{Suite, Test, data_folder};
use crate::judge::*;
use crate::support::*;

/// Adds a test for each matrix, with its type and the checks that fit it.
macro_rules! matrices {
    ($suite:expr, $($name:literal as $T:ty, rank $rank:expr => $($check:ident),+;)+) => {$($(
        add($suite, concat!(stringify!($check), "::", $name), |device| {
            $check(&Problem::<$T>::read(device, $name, $rank)?)
        });
    )+)+};
}

fn add(suite: &mut Suite, name: &str, test: Test) {
    suite.add(module_path!(), name, data_folder().is_some(), test);
}

pub fn register(suite: &mut Suite) {
    matrices! {
        suite,
        "west0067" as f64, rank 67 => solve_is_stable, lstsq_is_stable, svd_is_stable;
        "west0479" as f64, rank 479 => solve_is_stable, lstsq_is_stable, svd_is_stable;
        "orsirr_1" as f64, rank 1030 => solve_is_stable, lstsq_is_stable, svd_is_stable;
        "cryg2500" as f64, rank 2499 => solve_is_stable_or_refuses, lstsq_is_stable, svd_is_stable;
        "bcsstk01" as f64, rank 48 => solve_is_stable, lstsq_is_stable, svd_is_stable, eigh_is_stable;
        "1138_bus" as f64, rank 1138 => solve_is_stable, lstsq_is_stable, svd_is_stable, eigh_is_stable;
        "bcsstk13" as f64, rank 2003 => solve_is_stable, lstsq_is_stable, svd_is_stable, eigh_is_stable;
        "bcsstm01" as f64, rank 24 => solve_refuses, lstsq_is_stable, svd_is_stable, eigh_is_stable;
        "tumorAntiAngiogenesis_2" as f64, rank 305
            => solve_is_stable, lstsq_is_stable, svd_is_stable, eigh_is_stable;
        "young1c" as c64, rank 841 => solve_is_stable, lstsq_is_stable, svd_is_stable;
        "plskz362" as f64, rank 362 => solve_is_stable, lstsq_is_stable, svd_is_stable;
        "illc1033" as f64, rank 320 => lstsq_is_stable, svd_is_stable;
        "ash219" as f64, rank 85 => lstsq_is_stable, svd_is_stable;
        "lp_e226" as f64, rank 223 => lstsq_is_stable, svd_is_stable;
        "ch4-4-b2" as f64, rank 57 => lstsq_is_stable, svd_is_stable;
    }
    let name = "lstsq_is_within_a_digit_of_the_best_possible_on_nists_sets";
    add(suite, name, lstsq_is_within_a_digit_of_the_best_possible_on_nists_sets);
}

/// Residuals are judged on a random vector, which costs O(n²).
struct Problem<T> {
    a: Mat,
    matrix: Matrix<T, AnyDevice>,
    b: Mat,
    rank: usize,
    judge: Judge,
}

impl<T: Scalar> Problem<T> {
    fn read(device: &AnyDevice, name: &str, rank: usize) -> Result<Self> {
        let folder = data_folder().unwrap_or_default().join("matrices");
        let host: Matrix<T> = io::read(folder.join(format!("{name}.mtx")))?;
        let (a, given) = (get(&host)?, folder.join(format!("{name}_rhs1.mtx")));
        let b = if given.exists() {
            let b: Matrix<T> = io::read(given)?;
            get(&b)?
        } else {
            random::<T>(1).matrix(a.rows, 1)
        };
        let judge = Judge::new::<T>(a.rows.min(a.cols), &name);
        Ok(Self { a, matrix: host.to(device)?, b, rank, judge })
    }

    fn solve(&self) -> Result<Mat> {
        get(&*self.matrix.solve(&*put(self.matrix.device(), &self.b)?)?)
    }

    /// Judges `A = u·diag(values)·vh`.
    fn rebuilds(&self, u: &Mat, values: &Mat, vh: &Mat) {
        let (x, y) = (random::<T>(2).matrix(vh.cols, 1), random::<T>(3).matrix(u.cols, 1));
        let image = u * &(vh * &x).map(|i, _, x| x * values.entries[i]);
        let error = (&image - &(&self.a * &x)).norm();
        self.judge.small("the product", error, values.norm_max() * x.norm());
        self.judge.near("Uᴴ·U", &(&(u * &y).adjoint() * u), &y.adjoint());
        self.judge.near("Vᴴ·V", &(vh * &(&y.adjoint() * vh).adjoint()), &y);
    }
}

fn solve_is_stable<T: Scalar>(p: &Problem<T>) -> Result<()> {
    p.solve().map(|x| p.judge.solves("solve", &p.a, &x, &p.b))
}

fn solve_is_stable_or_refuses<T: Scalar>(p: &Problem<T>) -> Result<()> {
    match solve_is_stable(p) {
        Err(Error::IllConditioned { .. }) => Ok(()),
        other => other,
    }
}

fn solve_refuses<T: Scalar>(p: &Problem<T>) -> Result<()> {
    assert_fails(p.solve(), "Singular", "`lstsq` and `pinv` handle any rank");
    Ok(())
}

fn lstsq_is_stable<T: Scalar>(p: &Problem<T>) -> Result<()> {
    let fit = p.matrix.lstsq(&*put(p.matrix.device(), &p.b)?)?;
    assert_eq!(fit.rank(), p.rank);
    p.judge.fits(&p.a, &get(fit.solution())?, &p.b);
    if p.rank == p.a.rows {
        p.judge.solves("lstsq", &p.a, &get(fit.solution())?, &p.b);
    }
    Ok(())
}

fn svd_is_stable<T: Scalar>(p: &Problem<T>) -> Result<()> {
    let svd = p.matrix.svd()?;
    p.rebuilds(&get(svd.u())?, &get(svd.s())?, &get(svd.vh())?);
    assert!(get(svd.s())?.reals().iter().rev().is_sorted());
    assert_eq!(p.matrix.rank()?, p.rank);
    Ok(())
}

fn eigh_is_stable<T: Scalar>(p: &Problem<T>) -> Result<()> {
    let eigh = p.matrix.eigh()?;
    let (values, vectors) = (get(eigh.values())?, get(eigh.vectors())?);
    p.rebuilds(&vectors, &values, &get(&eigh.vectors().adjoint())?);
    assert!(values.reals().is_sorted());
    Ok(())
}

/// Each set, with the correct digits in the worst coefficient of the exact solution for its data as
/// rounded to `f64`.
const CEILINGS: [(&str, f64); 11] = [
    ("Norris", 14.1),
    ("Pontius", 13.5),
    ("NoInt1", 14.7),
    ("NoInt2", 15.0),
    ("Filip", 7.6),
    ("Longley", 14.6),
    ("Wampler1", 15.0),
    ("Wampler2", 13.2),
    ("Wampler3", 15.0),
    ("Wampler4", 15.0),
    ("Wampler5", 15.0),
];

/// The design matrix, the observations and the certified coefficients in one of NIST's files.
fn regression(text: &str) -> Option<(Matrix<f64>, Vector<f64>, Vec<f64>)> {
    let coefficient = |line: &str| {
        let mut words = line.split_whitespace();
        Some((words.next()?.strip_prefix('B')?.parse().ok()?, words.next()?.parse().ok()?))
    };
    let certified: Vec<(usize, f64)> = text.lines().filter_map(coefficient).collect();
    let numbers = |line: &str| line.split_whitespace().map(|word| word.parse().ok()).collect();
    let lines = text.rsplit_once("Data:")?.1.lines().skip(1).filter(|line| !line.trim().is_empty());
    let rows: Vec<Vec<f64>> = lines.map(numbers).collect::<Option<_>>()?;
    let design =
        Matrix::from_fn(rows.len(), certified.len(), |i, j| match (certified[j].0, &*rows[i]) {
            (0, _) => 1.0,
            (power, [_, x]) => x.powf(power as f64),
            (predictor, row) => row[predictor],
        });
    Some((design, rows.iter().map(|row| row[0]).collect(), certified.iter().map(|c| c.1).collect()))
}

fn lstsq_is_within_a_digit_of_the_best_possible_on_nists_sets(device: &AnyDevice) -> Result<()> {
    for (name, ceiling) in CEILINGS {
        let path = data_folder().unwrap_or_default().join(format!("strd/{name}.dat"));
        let (a, b, certified) = regression(&fs::read_to_string(path).expect(name)).expect(name);
        let x = a.to(device)?.lstsq(&b.to(device)?)?.solution().to_cpu()?;
        let errors: Vec<_> = x.iter().zip(certified).map(|(x, want)| (x - want) / want).collect();
        let digits = -Mat::column(&errors).norm_max().log10();
        println!("{name}: {:.1} digits of {ceiling}", digits.min(15.0));
        assert!(digits > ceiling - 1.0, "{name}: {digits:.1} digits of {ceiling}");
    }
    Ok(())
}
