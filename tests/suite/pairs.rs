//! The steps of BLAS on two vectors: rotations, swaps, outer and unconjugated products.

use orthant::prelude::*;
use orthant::{ModifiedRotation, Rotation};

use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        a_rotation_zeroes_an_entry_at_any_scale,
        rotations_mix_rows_and_columns,
        swaps_move_entries_untouched,
        outer_and_plain_products_conjugate_as_they_say,
    );
    for_engines!(
        suite,
        a_modified_rotation_keeps_the_weighted_norm,
        pairs_that_do_not_fit_are_left_alone,
        magnitudes_have_their_extremes_found,
    );
}

fn a_rotation_zeroes_an_entry_at_any_scale<T: Scalar, D: Device>(_: &D) -> Result<()> {
    let (huge, tiny) =
        (<T::Real as Real>::MAX.to_f64() / 4.0, T::Real::MIN_POSITIVE.to_f64() * 64.0);
    let mut random = random::<T>(1);
    for (p, q) in [(1.0, 1.0), (huge, huge), (tiny, tiny), (huge, tiny), (tiny, 1.0), (0.0, 1.0)] {
        let (a, b) = (narrow::<T>(random.number() * p), narrow::<T>(random.number() * q));
        let (rotation, r) = Rotation::zeroing(a, b);
        let (c, s, scale) = (rotation.cos().to_f64(), widen(rotation.sin()), f64::max(p, q));
        let [a, b, r] = [a, b, r].map(|x| widen(x) / scale);
        assert!(c >= 0.0);
        assert_small::<T>("unit length", (c * c + s.norm_sqr() - 1.0).abs(), 1.0, 1);
        assert_small::<T>("r", (a * c + s * b - r).norm(), r.norm(), 1);
        assert_small::<T>("zero", (b * c - s.conj() * a).norm(), r.norm(), 1);
    }
    let (zero, one, nan) = (T::default(), T::from_f64(1.0), T::from_f64(f64::NAN));
    assert_eq!(Rotation::zeroing(zero, zero), (Rotation::new(one.re(), zero), zero));
    assert!(
        !Rotation::zeroing(nan, one).1.is_finite() && !Rotation::zeroing(one, nan).1.is_finite()
    );
    Ok(())
}

fn rotations_mix_rows_and_columns<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    let (c, s) = (0.5, random.number());
    let rotation = Rotation::new(T::Real::from_f64(c), narrow::<T>(s));
    let g = Mat { rows: 2, cols: 2, entries: vec![c.into(), -s.conj(), s, c.into()] };
    let h = [[0.5, -2.0], [3.0, 1.0]];
    let modified = ModifiedRotation::new(h.map(|row| row.map(T::Real::from_f64)));
    for n in [0, 1, 37, 20_000] {
        let a = random.matrix(2, n);
        let mut rows = put::<T, D>(device, &a)?;
        let (mut x, mut y) = rows.split_rows_mut(1);
        rotation.apply(&mut x, &mut y)?;
        assert_near::<T>("rows", &get(&rows)?, &(&g * &a), 1);

        let mut cols = put::<T, D>(device, &a.t())?;
        let (mut x, mut y) = cols.split_cols_mut(1);
        modified.apply(&mut x, &mut y)?;
        assert_near::<T>("columns", &get(&cols)?.t(), &(&Mat::of(&h) * &a), 1);
    }
    Ok(())
}

fn swaps_move_entries_untouched<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut a = random::<T>(3).matrix(5, 4);
    a[(1, 2)] = f64::INFINITY.into();
    let mut there = put::<T, D>(device, &a)?;
    there.swap_rows(1, 4)?;
    there.swap_cols(2, 0)?;
    there.swap_cols(3, 3)?;
    let want = Mat::from_fn(5, 4, |i, j| a[([0, 4, 2, 3, 1][i], [2, 1, 0, 3][j])]);
    assert_eq!(get(&there)?, want);

    let mut other = put::<T, D>(device, &a.t())?;
    there.swap_with(&mut other.t_mut())?;
    assert_eq!((get(&there)?, get(&other)?.t()), (a, want));
    Ok(())
}

fn outer_and_plain_products_conjugate_as_they_say<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(4);
    let (a, x, y) = (random.matrix(9, 9), random.matrix(9, 1), random.matrix(9, 1));
    let (u, v, alpha) = (put_vector::<T, D>(device, &x)?, put_vector(device, &y)?, random.number());
    let mut c = put(device, &a)?;
    c.add_outer(narrow(alpha), &u, &v)?;
    c.add_outer(T::from_f64(1.0), &v, &u.conj())?;
    let want = &(&a + &(&x * &y.adjoint()).map(|_, _, z| z * alpha)) + &(&y * &x.t());
    assert_near::<T>("outer products", &get(&c)?, &want, 2);
    let error = (widen(u.conj().dot(&v)?) - (&x.t() * &y)[(0, 0)]).norm();
    assert_small::<T>("unconjugated dot", error, 1.0, 9);
    Ok(())
}

fn a_modified_rotation_keeps_the_weighted_norm(_: &AnyDevice) -> Result<()> {
    let cases = [
        ([2.0, 3.0], 5.0, 1.0),
        ([2.0, 3.0], 1.0, -5.0),
        ([1e-30, 1e20], 1.0, 1e-3),
        ([1e40, 1.0], 3.0, 4.0),
        ([4.0, -1.0], 1.0, 1.0),
        ([0.0, 1.0], 1.0, 2.0),
        ([1.0, 1.0], 0.0, 2.0),
    ];
    for (d, a, b) in cases {
        let (rotation, new, r) = ModifiedRotation::<f64>::zeroing(d, a, b)?;
        let (h, weigh) =
            (Mat::of(&rotation.matrix()), |d: [f64; 2]| Mat::diagonal(2, 2, &d.map(C::from)));
        assert_near::<f64>("the image", &(&h * &Mat::column(&[a, b])), &Mat::column(&[r, 0.0]), 1);
        assert_near::<f64>("the weights", &(&(&h.t() * &weigh(new)) * &h), &weigh(d), 1);
        assert!(new.iter().all(|&w| w == 0.0 || w.abs().log2().abs() < 24.0), "{new:?}");
    }
    for (d, a) in [([-1.0, 1.0], 1.0), ([1.0, -1.0], 1.0), ([1.0, -4.0], 1.0), ([1.0; 2], f64::NAN)]
    {
        assert!(matches!(ModifiedRotation::zeroing(d, a, 1.0), Err(Error::InvalidArgument { .. })));
    }
    Ok(())
}

fn pairs_that_do_not_fit_are_left_alone(device: &AnyDevice) -> Result<()> {
    let (mut x, mut y) = (vector![1.0, 2.0].to(device)?, vector![3.0].to(device)?);
    assert!(matches!(x.swap_with(&mut y), Err(Error::Shape { .. })));
    assert!(matches!(Rotation::new(0.6, 0.8).apply(&mut x, &mut y), Err(Error::Shape { .. })));
    let refusal = x.as_col_mut().swap_rows(0, 2);
    assert!(matches!(refusal, Err(Error::OutOfRange { index: 2, len: 2, .. })));
    assert_eq!((x.to_cpu()?, y.to_cpu()?), (vector![1.0, 2.0], vector![3.0]));
    Ok(())
}

fn magnitudes_have_their_extremes_found(device: &AnyDevice) -> Result<()> {
    let z = c64::new;
    let x = vector![z(3.0, 3.0), z(0.0, -5.0), z(-1.0, 0.0), z(5.0, 0.0)].to(device)?;
    assert_eq!((x.abs().argmax()?, x.abs().argmin()?), (1, 2));
    Ok(())
}
