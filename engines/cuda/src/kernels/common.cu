// Types and arithmetic that every program uses.

// A program need not use all that its files define.
#pragma nv_diag_suppress 177

#define INLINE __device__ __forceinline__
#define OUTLINE static __device__ __noinline__
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)

typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

constexpr u32 WARP = 0xffffffffu;
constexpr i64 LARGEST_INDEX = 0x7fffffffffffffffLL;

template <class R> struct alignas(2 * sizeof(R)) Complex {
    R re, im;
};
typedef Complex<f32> c32;
typedef Complex<f64> c64;

template <class T> struct Traits {
    typedef T Real;
    typedef f64 Wide;
    static constexpr bool complex = false;
};
template <class R> struct Traits<Complex<R>> {
    typedef R Real;
    typedef c64 Wide;
    static constexpr bool complex = true;
};
template <class T> using RealOf = typename Traits<T>::Real;

INLINE f64 infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
INLINE f64 not_a_number() { return __longlong_as_double(0x7ff8000000000000LL); }

template <class R> INLINE R re(R x) { return x; }
template <class R> INLINE R re(Complex<R> z) { return z.re; }
template <class R> INLINE R im(R) { return R(0); }
template <class R> INLINE R im(Complex<R> z) { return z.im; }
template <class R> INLINE R conj(R x) { return x; }
template <class R> INLINE Complex<R> conj(Complex<R> z) { return {z.re, -z.im}; }
template <class T> INLINE T conj_if(bool flag, T x) { return flag ? conj(x) : x; }
template <class R> INLINE R abs2(R x) { return x * x; }
template <class R> INLINE R abs2(Complex<R> z) { return z.re * z.re + z.im * z.im; }
template <class R> INLINE R size_of(R x) { return fabs(x); }
template <class R> INLINE R size_of(Complex<R> z) { return fmax(fabs(z.re), fabs(z.im)); }
template <class T> INLINE bool all_finite(T x) { return isfinite(re(x)) && isfinite(im(x)); }
template <class T> INLINE bool is_zero(T x) { return re(x) == 0 && im(x) == 0; }

// Conversions, as by Rust's `as`.
template <class T> struct Convert {
    template <class U> static INLINE T from(U x) { return T(re(x)); }
};
template <class R> struct Convert<Complex<R>> {
    template <class U> static INLINE Complex<R> from(U x) { return {R(re(x)), R(im(x))}; }
};
template <> struct Convert<bool> {
    template <class U> static INLINE bool from(U x) { return !is_zero(x); }
};
template <> struct Convert<i64> {
    static INLINE i64 from(i64 x) { return x; }
    template <class U> static INLINE i64 from(U value) {
        f64 x = re(value), limit = 9223372036854775808.0;
        return x >= limit ? LARGEST_INDEX : x > -limit ? i64(x) : x < 0 ? ~LARGEST_INDEX : 0;
    }
};
template <class T, class U> INLINE T cast(U x) { return Convert<T>::from(x); }

template <class R> INLINE Complex<R> operator-(Complex<R> z) { return {-z.re, -z.im}; }
template <class R> INLINE Complex<R> operator+(Complex<R> z, Complex<R> w) {
    return {z.re + w.re, z.im + w.im};
}
template <class R> INLINE Complex<R> operator-(Complex<R> z, Complex<R> w) {
    return {z.re - w.re, z.im - w.im};
}
template <class R> INLINE Complex<R> operator*(Complex<R> z, Complex<R> w) {
    return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}
template <class R> INLINE Complex<R> operator*(Complex<R> z, R x) { return {z.re * x, z.im * x}; }
template <class R> INLINE Complex<R> operator/(Complex<R> z, R x) { return {z.re / x, z.im / x}; }
template <class R> INLINE bool operator==(Complex<R> z, Complex<R> w) {
    return z.re == w.re && z.im == w.im;
}

// a·b + c. Contraction is off, so the fused form is spelled out.
INLINE f32 mul_add(f32 a, f32 b, f32 c) { return fma(a, b, c); }
INLINE f64 mul_add(f64 a, f64 b, f64 c) { return fma(a, b, c); }
template <class R> INLINE Complex<R> mul_add(Complex<R> a, RealOf<R> b, Complex<R> c) {
    return {fma(a.re, b, c.re), fma(a.im, b, c.im)};
}
template <class R> INLINE Complex<R> mul_add(Complex<R> a, Complex<R> b, Complex<R> c) {
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

// A sum that wraps for indices.
template <class T> INLINE T plus(T x, T y) { return x + y; }
INLINE i64 plus(i64 x, i64 y) { return i64(u64(x) + u64(y)); }

// 2^n, for the exponent of a normal number.
INLINE f64 two_to(int n) { return __longlong_as_double(i64(n + 1023) << 52); }

// x·2^n for any n, rounded once.
INLINE f32 shifted(f32 x, int n) { return f32(x * two_to(max(-400, min(n, 400)))); }
INLINE f64 shifted(f64 x, int n) {
    // Steps down stop 53 bits short, so one that rounds is followed by one that gives zero.
    for (int i = 0; i < 2; i++) {
        int step = n > 1023 ? 1023 : n < -1022 ? -969 : 0;
        x *= two_to(step);
        n -= step;
    }
    return x * two_to(max(-1022, min(n, 1023)));
}
template <class R> INLINE Complex<R> shifted(Complex<R> z, int n) {
    return {shifted(z.re, n), shifted(z.im, n)};
}

// The binary exponent of the larger part; zero for zero, NaN and infinities.
template <class T> INLINE int exponent_of(T x) {
    return all_finite(x) && !is_zero(x) ? ilogb(size_of(x)) : 0;
}

// The direction of an infinite number, with parts of 0 or ±1.
INLINE c64 direction(c64 z) {
    return {copysign(isinf(z.re) ? 1.0 : 0.0, z.re), copysign(isinf(z.im) ? 1.0 : 0.0, z.im)};
}

template <class C> OUTLINE C divide_scaled(C z, C w) {
    if (is_zero(w)) return z * copysign(infinity(), w.re);
    if (isinf(size_of(z)) && all_finite(w)) return direction(z) * conj(w) * infinity();
    if (isinf(size_of(w)) && all_finite(z)) return z * 0.5 * conj(direction(w)) * 0.0;
    if (w.im == 0 && all_finite(z)) return z / w.re;
    int top = exponent_of(z), bottom = exponent_of(w);
    z = shifted(z, -top);
    w = shifted(w, -bottom);
    return shifted(z * conj(w) / abs2(w), top - bottom);
}

// Out of range only if the quotient is. A number over itself is exactly one.
template <class R> INLINE Complex<R> operator/(Complex<R> x, Complex<R> y) {
    c64 z = cast<c64>(x), w = cast<c64>(y);
    f64 top = size_of(z), bottom = size_of(w);
    bool plain = top < 1e100 && bottom < 1e100 && bottom > 1e-100 && (top > 1e-100 || top == 0);
    if (!plain) return cast<Complex<R>>(divide_scaled(z, w));
    bool real = w.im == 0;
    return cast<Complex<R>>((real ? z : z * conj(w)) / (real ? w.re : abs2(w)));
}

// The value that lane `from` of this group of `width` lanes holds. The whole warp must call it.
template <class R> INLINE R shuffle(R x, int from, int width) {
    return __shfl_sync(WARP, x, from, width);
}
template <class R> INLINE Complex<R> shuffle(Complex<R> z, int from, int width) {
    return {shuffle(z.re, from, width), shuffle(z.im, from, width)};
}

// A batch of strided matrices, with strides in entries.
template <class T> struct View {
    T* data;
    i64 item_stride, row_stride, col_stride, conjugated;

    INLINE T& at(i64 item, i64 row, i64 col) const {
        return data[item * item_stride + row * row_stride + col * col_stride];
    }
    INLINE T get(i64 item, i64 row, i64 col) const {
        return conj_if(conjugated != 0, at(item, row, col));
    }
};

INLINE i64 thread_number() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
