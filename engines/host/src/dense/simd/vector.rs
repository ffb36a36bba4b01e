//! SIMD registers of each scalar type, under one set of names.

use bytemuck::Pod;
use orthant_core::{Real, Scalar, c32, c64};
use pulp::{MemMask, Simd};

/// A scalar type with SIMD arithmetic. Callers must be inlined into a `pulp` dispatch.
pub trait Vector: Scalar {
    /// The same type as [`Scalar::Real`], known to have SIMD arithmetic.
    type Part: VectorReal;
    /// One register.
    type V<S: Simd>: Pod;
    /// A choice of a register's first lanes.
    type Mask<S: Simd>: Copy;

    /// Numbers in a register.
    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::V<S>>() / size_of::<Self>()
    }
    /// `x` in every lane.
    fn splat<S: Simd>(s: S, x: Self) -> Self::V<S>;
    /// `a·b`.
    fn times<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::V<S>;
    /// `a·b + c`.
    fn fma<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>, c: Self::V<S>) -> Self::V<S>;
    /// `conj(a)·b + c`.
    fn conj_fma<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>, c: Self::V<S>) -> Self::V<S>;
    /// The sum of the lanes.
    fn total<S: Simd>(s: S, a: Self::V<S>) -> Self;
    /// The first `len` lanes.
    fn first<S: Simd>(s: S, len: usize) -> Self::Mask<S>;
    /// Reads the chosen lanes; the others are zero.
    ///
    /// # Safety
    /// The chosen lanes may be read.
    unsafe fn load_some<S: Simd>(s: S, mask: Self::Mask<S>, from: *const Self) -> Self::V<S>;
    /// Writes the chosen lanes.
    ///
    /// # Safety
    /// The chosen lanes may be written.
    unsafe fn store_some<S: Simd>(s: S, mask: Self::Mask<S>, to: *mut Self, x: Self::V<S>);
    /// Reads a register.
    ///
    /// # Safety
    /// All its lanes may be read.
    #[inline(always)]
    unsafe fn load<S: Simd>(_: S, from: *const Self) -> Self::V<S> {
        // SAFETY: the caller vouches for the range.
        unsafe { from.cast::<Self::V<S>>().read_unaligned() }
    }
    /// Writes a register.
    ///
    /// # Safety
    /// All its lanes may be written.
    #[inline(always)]
    unsafe fn store<S: Simd>(_: S, to: *mut Self, x: Self::V<S>) {
        // SAFETY: the caller vouches for the range.
        unsafe { to.cast::<Self::V<S>>().write_unaligned(x) }
    }
}

/// What only real registers can do.
pub trait VectorReal: Real + Vector {
    /// One truth value for each lane.
    type Flags<S: Simd>: Copy;

    /// `a + b`.
    fn plus<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::V<S>;
    /// `a / b`.
    fn over<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::V<S>;
    /// `−a`.
    fn negated<S: Simd>(s: S, a: Self::V<S>) -> Self::V<S>;
    /// `|a|`.
    fn magnitude<S: Simd>(s: S, a: Self::V<S>) -> Self::V<S>;
    /// The bits that both have.
    fn and<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::V<S>;
    /// `√a`.
    fn root<S: Simd>(s: S, a: Self::V<S>) -> Self::V<S>;
    /// `a > b`.
    fn above<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::Flags<S>;
    /// `a == b`.
    fn same<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::Flags<S>;
    /// `a` where the flag is set, else `b`.
    fn select<S: Simd>(s: S, flags: Self::Flags<S>, a: Self::V<S>, b: Self::V<S>) -> Self::V<S>;
    /// The larger in each lane; `b` if either is NaN.
    #[inline(always)]
    fn larger<S: Simd>(s: S, a: Self::V<S>, b: Self::V<S>) -> Self::V<S> {
        Self::select(s, Self::above(s, a, b), a, b)
    }
    /// The first lane whose flag is set, or at least the number of lanes.
    fn first_set<S: Simd>(s: S, flags: Self::Flags<S>) -> usize;
    /// The largest lane.
    fn largest<S: Simd>(s: S, a: Self::V<S>) -> Self;
}

macro_rules! vector {
    ($T:ty, $V:ident, $M:ident, $parts:literal: $between:ident $splat:ident $mul:ident $fma:ident
     $conj_fma:ident $sum:ident $load:ident $store:ident) => {
        impl Vector for $T {
            type Part = <$T as Scalar>::Real;
            type V<S: Simd> = S::$V;
            type Mask<S: Simd> = (S::$M, usize);
            #[inline(always)]
            fn splat<S: Simd>(s: S, x: Self) -> S::$V {
                s.$splat(x)
            }
            #[inline(always)]
            fn times<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$V {
                s.$mul(a, b)
            }
            #[inline(always)]
            fn fma<S: Simd>(s: S, a: S::$V, b: S::$V, c: S::$V) -> S::$V {
                s.$fma(a, b, c)
            }
            #[inline(always)]
            fn conj_fma<S: Simd>(s: S, a: S::$V, b: S::$V, c: S::$V) -> S::$V {
                s.$conj_fma(a, b, c)
            }
            #[inline(always)]
            fn total<S: Simd>(s: S, a: S::$V) -> Self {
                s.$sum(a)
            }
            #[inline(always)]
            fn first<S: Simd>(s: S, len: usize) -> (S::$M, usize) {
                // The bare mask gives masked instructions; pulp's own form calls through a table.
                (s.$between(0, (len * $parts) as _).mask(), len)
            }
            #[inline(always)]
            unsafe fn load_some<S: Simd>(
                s: S,
                (mask, _): Self::Mask<S>,
                from: *const Self,
            ) -> S::$V {
                // SAFETY: the contracts are the same.
                unsafe { s.$load(MemMask::new(mask), from) }
            }
            #[inline(always)]
            unsafe fn store_some<S: Simd>(s: S, mask: Self::Mask<S>, to: *mut Self, x: S::$V) {
                if size_of::<S::$V>() >= 64 {
                    // SAFETY: the contracts are the same.
                    return unsafe { s.$store(MemMask::new(mask.0), to, x) };
                }
                if mask.1 == Self::lanes::<S>() {
                    // SAFETY: all lanes are chosen.
                    return unsafe { Self::store(s, to, x) };
                }
                // AVX2's masked store takes AMD's cores longer than a store for each lane.
                let lanes: &[Self] = bytemuck::cast_slice(std::slice::from_ref(&x));
                for (lane, &value) in lanes.iter().enumerate() {
                    if lane < mask.1 {
                        // SAFETY: the lane is chosen. Being volatile keeps the stores apart.
                        unsafe { to.add(lane).write_volatile(value) };
                    }
                }
            }
        }
    };
}

vector!(f32, f32s, m32s, 1: mask_between_m32s splat_f32s mul_f32s mul_add_e_f32s mul_add_e_f32s
    reduce_sum_f32s mask_load_ptr_f32s mask_store_ptr_f32s);
vector!(f64, f64s, m64s, 1: mask_between_m64s splat_f64s mul_f64s mul_add_e_f64s mul_add_e_f64s
    reduce_sum_f64s mask_load_ptr_f64s mask_store_ptr_f64s);
vector!(c32, c32s, m32s, 2: mask_between_m32s splat_c32s mul_e_c32s mul_add_e_c32s
    conj_mul_add_e_c32s reduce_sum_c32s mask_load_ptr_c32s mask_store_ptr_c32s);
vector!(c64, c64s, m64s, 2: mask_between_m64s splat_c64s mul_e_c64s mul_add_e_c64s
    conj_mul_add_e_c64s reduce_sum_c64s mask_load_ptr_c64s mask_store_ptr_c64s);

macro_rules! vector_real {
    ($T:ty, $V:ident, $M:ident: $add:ident $div:ident $neg:ident $abs:ident $sqrt:ident $gt:ident
     $eq:ident $select:ident $first:ident $max:ident $and:ident) => {
        impl VectorReal for $T {
            type Flags<S: Simd> = S::$M;
            #[inline(always)]
            fn plus<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$V {
                s.$add(a, b)
            }
            #[inline(always)]
            fn over<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$V {
                s.$div(a, b)
            }
            #[inline(always)]
            fn negated<S: Simd>(s: S, a: S::$V) -> S::$V {
                s.$neg(a)
            }
            #[inline(always)]
            fn magnitude<S: Simd>(s: S, a: S::$V) -> S::$V {
                s.$abs(a)
            }
            #[inline(always)]
            fn and<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$V {
                s.$and(a, b)
            }
            #[inline(always)]
            fn root<S: Simd>(s: S, a: S::$V) -> S::$V {
                s.$sqrt(a)
            }
            #[inline(always)]
            fn above<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$M {
                s.$gt(a, b)
            }
            #[inline(always)]
            fn same<S: Simd>(s: S, a: S::$V, b: S::$V) -> S::$M {
                s.$eq(a, b)
            }
            #[inline(always)]
            fn select<S: Simd>(s: S, flags: S::$M, a: S::$V, b: S::$V) -> S::$V {
                s.$select(flags, a, b)
            }
            #[inline(always)]
            fn first_set<S: Simd>(s: S, flags: S::$M) -> usize {
                // AVX-512 has a bit for each lane, which pulp counts from the wrong end.
                match *bytemuck::bytes_of(&flags) {
                    [low] => low.trailing_zeros() as usize,
                    [low, high] => u16::from_ne_bytes([low, high]).trailing_zeros() as usize,
                    #[cfg(target_arch = "x86_64")]
                    ref bytes if bytes.len() == 32 => {
                        // SAFETY: only AVX2 is chosen for registers of this size.
                        let bits = unsafe {
                            std::arch::x86_64::_mm256_movemask_epi8(bytemuck::cast(flags))
                        };
                        bits.trailing_zeros() as usize / size_of::<Self>()
                    }
                    _ => s.$first(flags),
                }
            }
            #[inline(always)]
            fn largest<S: Simd>(s: S, a: S::$V) -> Self {
                s.$max(a)
            }
        }
    };
}

vector_real!(f32, f32s, m32s: add_f32s div_f32s neg_f32s abs_f32s sqrt_f32s greater_than_f32s
    equal_f32s select_f32s first_true_m32s reduce_max_f32s and_f32s);
vector_real!(f64, f64s, m64s: add_f64s div_f64s neg_f64s abs_f64s sqrt_f64s greater_than_f64s
    equal_f64s select_f64s first_true_m64s reduce_max_f64s and_f64s);

/// `|re| + |im|`.
#[inline(always)]
pub fn abs1<T: Scalar>(x: T) -> T::Real {
    if T::IS_COMPLEX { x.re().abs() + x.im().abs() } else { x.re().abs() }
}

/// `x / y`, without the squares that take a plain complex quotient out of range.
#[inline(always)]
pub fn divide<T: Scalar>(x: T, y: T) -> T {
    if !T::IS_COMPLEX {
        return x / y;
    }
    let (x, y) = (x.widen(), y.widen());
    let size = y.re.abs().max(y.im.abs());
    let unit = y / size;
    let quotient = x / size * (unit.conj() / unit.norm_sqr());
    T::from_parts(quotient.re, quotient.im)
}

/// `1 / x`, if multiplying by that is as good as dividing by `x`.
#[inline(always)]
pub fn safe_reciprocal<T: Scalar>(x: T) -> Option<T> {
    let (size, least) = (abs1(x).to_f64(), T::Real::MIN_POSITIVE.to_f64());
    (least..=1.0 / least).contains(&size).then(|| divide(T::one(), x))
}
