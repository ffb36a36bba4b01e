//! The arithmetic of each reduction.

use std::marker::PhantomData;

use num_complex::Complex;
use orthant_core::{Scalar, c64};

use crate::kernels::lane::{Float, Lane};
use crate::kernels::math::exact;

/// A reduction. Its state is a pair, whose halves are kept in two arrays so that loops vectorise.
pub(super) trait Fold {
    type Value: Copy;
    type Main: Copy;
    type Extra: Copy;
    type Out;

    /// The state of no values.
    fn empty() -> State<Self>;
    /// The state of the value at position `at`. Only a norm uses `scale`.
    fn one(x: Self::Value, at: usize, scale: f64) -> State<Self>;
    /// `state` followed by the run `xs`, which is at most a tile and starts at position `at`.
    fn run(state: State<Self>, xs: &[Self::Value], at: usize, scale: f64) -> State<Self>;
    /// The state of `earlier`'s values followed by `later`'s.
    fn merge(earlier: State<Self>, later: State<Self>) -> State<Self>;
    fn finish(state: State<Self>) -> Self::Out;
}

pub(super) type State<F> = (<F as Fold>::Main, <F as Fold>::Extra);

/// Joins `lift` of each value in `N` lanes, and then the lanes pairwise. `N` is the same on every
/// instruction set, and so is the result.
#[inline(always)]
pub(super) fn in_lanes<const N: usize, X: Copy, P: Copy>(
    xs: &[X],
    empty: P,
    lift: impl Fn(X) -> P,
    join: impl Fn(P, P) -> P,
) -> P {
    let (chunks, rest) = xs.as_chunks::<N>();
    let mut total = empty;
    if !chunks.is_empty() {
        let mut lanes = [empty; N];
        for chunk in chunks {
            for i in 0..N {
                lanes[i] = join(lanes[i], lift(chunk[i]));
            }
        }
        // Otherwise the compiler lays the lanes out for the tree below, and shuffles in the loop.
        let mut lanes = std::hint::black_box(lanes);
        let mut half = N / 2;
        while half > 0 {
            for i in 0..half {
                lanes[i] = join(lanes[i], lanes[i + half]);
            }
            half /= 2;
        }
        total = lanes[0];
    }
    rest.iter().fold(total, |total, &x| join(total, lift(x)))
}

/// Adds two sums in `f64`. That is precise enough for `f32`; `f64` also keeps the error.
#[inline(always)]
fn add<F: Float>(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    if F::IS_DOUBLE { exact::add(a, b) } else { (a.0 + b.0, a.1) }
}

pub(super) struct Sum<T>(PhantomData<T>);

impl<F: Float> Fold for Sum<F> {
    type Value = F;
    type Main = f64;
    type Extra = f64;
    type Out = F;

    #[inline(always)]
    fn empty() -> (f64, f64) {
        (0.0, 0.0)
    }
    #[inline(always)]
    fn one(x: F, _: usize, _: f64) -> (f64, f64) {
        (x.wide(), -0.0)
    }
    #[inline(always)]
    fn run(state: (f64, f64), xs: &[F], _: usize, _: f64) -> (f64, f64) {
        add::<F>(state, (in_lanes::<16, _, _>(xs, F::zero(), |x| x, |a, b| a + b).wide(), -0.0))
    }
    #[inline(always)]
    fn merge(earlier: (f64, f64), later: (f64, f64)) -> (f64, f64) {
        add::<F>(earlier, later)
    }
    #[inline(always)]
    fn finish(state: (f64, f64)) -> F {
        F::of(exact::round(state))
    }
}

pub(super) struct ComplexSum<F>(PhantomData<F>);

impl<F: Float> Fold for ComplexSum<F> {
    type Value = Complex<F>;
    type Main = c64;
    type Extra = c64;
    type Out = Complex<F>;

    #[inline(always)]
    fn empty() -> (c64, c64) {
        Default::default()
    }
    #[inline(always)]
    fn one(z: Complex<F>, _: usize, _: f64) -> (c64, c64) {
        (c64::new(z.re.wide(), z.im.wide()), c64::new(-0.0, -0.0))
    }
    #[inline(always)]
    fn run(state: (c64, c64), zs: &[Complex<F>], _: usize, _: f64) -> (c64, c64) {
        let sum = in_lanes::<16, _, _>(zs, Complex::from(F::zero()), |z| z, |a, b| a + b);
        Self::merge(state, Self::one(sum, 0, 1.0))
    }
    #[inline(always)]
    fn merge(a: (c64, c64), b: (c64, c64)) -> (c64, c64) {
        let re = add::<F>((a.0.re, a.1.re), (b.0.re, b.1.re));
        let im = add::<F>((a.0.im, a.1.im), (b.0.im, b.1.im));
        (c64::new(re.0, im.0), c64::new(re.1, im.1))
    }
    #[inline(always)]
    fn finish((sum, error): (c64, c64)) -> Complex<F> {
        Complex::new(Sum::finish((sum.re, error.re)), Sum::finish((sum.im, error.im)))
    }
}

/// The root of the sum of the squares of `scale` times the values, each of `PARTS` numbers.
pub(super) struct Norm<F, const PARTS: usize>(PhantomData<F>);

#[inline(always)]
fn square<F: Float>(x: F, scale: f64) -> f64 {
    let x = if F::IS_DOUBLE { x.wide() * scale } else { x.wide() };
    x * x
}

impl<F: Float, const PARTS: usize> Fold for Norm<F, PARTS> {
    type Value = [F; PARTS];
    type Main = f64;
    type Extra = f64;
    type Out = F;

    #[inline(always)]
    fn empty() -> (f64, f64) {
        (0.0, 0.0)
    }
    #[inline(always)]
    fn one(x: [F; PARTS], _: usize, scale: f64) -> (f64, f64) {
        (x.iter().fold(-0.0, |sum, &part| sum + square(part, scale)), -0.0)
    }
    #[inline(always)]
    fn run(state: (f64, f64), xs: &[[F; PARTS]], _: usize, scale: f64) -> (f64, f64) {
        let sum = in_lanes::<16, _, _>(xs.as_flattened(), 0.0, |x| square(x, scale), |a, b| a + b);
        add::<F>(state, (sum, -0.0))
    }
    #[inline(always)]
    fn merge(earlier: (f64, f64), later: (f64, f64)) -> (f64, f64) {
        add::<F>(earlier, later)
    }
    #[inline(always)]
    fn finish(state: (f64, f64)) -> F {
        F::of(exact::round(state).sqrt())
    }
}

/// An operation that needs no state but its value so far.
pub(super) trait Join {
    type Value: Lane;
    fn identity() -> Self::Value;
    fn join(a: Self::Value, b: Self::Value) -> Self::Value;
}

pub(super) struct Joined<J>(PhantomData<J>);

impl<J: Join> Fold for Joined<J> {
    type Value = J::Value;
    type Main = J::Value;
    type Extra = ();
    type Out = J::Value;

    #[inline(always)]
    fn empty() -> State<Self> {
        (J::identity(), ())
    }
    #[inline(always)]
    fn one(x: J::Value, _: usize, _: f64) -> State<Self> {
        (x, ())
    }
    #[inline(always)]
    fn run(state: State<Self>, xs: &[J::Value], _: usize, _: f64) -> State<Self> {
        (J::join(state.0, in_lanes::<16, _, _>(xs, J::identity(), |x| x, J::join)), ())
    }
    #[inline(always)]
    fn merge(earlier: State<Self>, later: State<Self>) -> State<Self> {
        (J::join(earlier.0, later.0), ())
    }
    #[inline(always)]
    fn finish(state: State<Self>) -> J::Value {
        state.0
    }
}

pub(super) struct IndexSum;

impl Join for IndexSum {
    type Value = isize;
    #[inline(always)]
    fn identity() -> isize {
        0
    }
    #[inline(always)]
    fn join(a: isize, b: isize) -> isize {
        a.wrapping_add(b)
    }
}

pub(super) struct Product<T>(PhantomData<T>);

impl<T: Scalar + Lane> Join for Product<T> {
    type Value = T;
    #[inline(always)]
    fn identity() -> T {
        T::one()
    }
    #[inline(always)]
    fn join(a: T, b: T) -> T {
        a * b
    }
}

/// The largest or the smallest value, with NaN beyond all others.
pub(super) struct Extreme<T, const MAX: bool>(PhantomData<T>);

#[inline(always)]
fn is_nan<T: PartialOrd>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

impl<T: Lane + PartialOrd, const MAX: bool> Join for Extreme<T, MAX> {
    type Value = T;
    #[inline(always)]
    fn identity() -> T {
        // A mask takes any number but zero as true.
        let lowest = if size_of::<T>() == 1 { 0.0 } else { f64::NEG_INFINITY };
        (if MAX { lowest } else { f64::INFINITY }).to()
    }
    #[inline(always)]
    fn join(a: T, b: T) -> T {
        // A choice between just `a` and `b` would compile to a masked store, which is slow on AMD.
        let extreme = if if MAX { b > a } else { b < a } { b } else { a };
        if is_nan(b) { f64::NAN.to() } else { extreme }
    }
}

/// The position of the first [`Extreme`]. It is kept as an `f64`, which has a vector maximum.
pub(super) struct Position<T, const MAX: bool>(PhantomData<T>);

impl<T: Lane + PartialOrd, const MAX: bool> Position<T, MAX> {
    #[inline(always)]
    fn beats(later: T, earlier: T) -> bool {
        let no_better = if MAX { later <= earlier } else { later >= earlier };
        !no_better & !is_nan(earlier)
    }
}

impl<T: Lane + PartialOrd, const MAX: bool> Fold for Position<T, MAX> {
    type Value = T;
    type Main = T;
    type Extra = f64;
    type Out = usize;

    /// If no value beats this one, all are equal to it, and the first position is right.
    #[inline(always)]
    fn empty() -> (T, f64) {
        (Extreme::<T, MAX>::identity(), 0.0)
    }
    #[inline(always)]
    fn one(x: T, at: usize, _: f64) -> (T, f64) {
        (x, at as f64)
    }
    #[inline(always)]
    fn run(state: (T, f64), xs: &[T], at: usize, _: f64) -> (T, f64) {
        let (best, ()) = Joined::<Extreme<T, MAX>>::run((state.0, ()), xs, 0, 1.0);
        if !Self::beats(best, state.0) {
            return state;
        }
        // A minimum vectorises, where a search that stops would not.
        let (mut first, mut i) = (u32::MAX, 0_u32);
        for &x in xs {
            first = first.min(if (x == best) | is_nan(x) { i } else { u32::MAX });
            i = i.wrapping_add(1);
        }
        (best, (at + first as usize) as f64)
    }
    #[inline(always)]
    fn merge(earlier: (T, f64), later: (T, f64)) -> (T, f64) {
        let at = if Self::beats(later.0, earlier.0) { later.1 } else { 0.0 };
        (Extreme::<T, MAX>::join(earlier.0, later.0), if at > earlier.1 { at } else { earlier.1 })
    }
    #[inline(always)]
    fn finish(state: (T, f64)) -> usize {
        state.1 as usize
    }
}
