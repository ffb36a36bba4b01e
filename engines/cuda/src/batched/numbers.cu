// Arithmetic without branches on normal numbers. CUDA's own division and root test for every
// special case, which costs more than the rest of a step of a small factorisation.

typedef RealOf<T> R;

constexpr bool SINGLE = sizeof(R) == 4;
constexpr R EPSILON = SINGLE ? 0x1p-23 : 0x1p-52;
constexpr R SMALLEST_NORMAL = SINGLE ? 0x1p-126 : 0x1p-1022;
// How far an entry may be from the conjugate of its mirror image, relative to the largest: sqrt(ε).
constexpr R ASYMMETRY = SINGLE ? 3.4526698e-4 : 0x1p-26;

// Whether products of a few such sizes stay in range.
INLINE bool is_ordinary(R size) {
    constexpr R LIMIT = SINGLE ? 0x1p32 : 0x1p256;
    return size >= 1 / LIMIT && size <= LIMIT;
}

// The leading bits of a magnitude, which order as it does. NaN is above infinity.
INLINE int leading_bits(f32 x) { return __float_as_int(x) & 0x7fffffff; }
INLINE int leading_bits(f64 x) { return __double2hiint(x) & 0x7fffffff; }
INLINE int leading_bits(Complex<R> z) { return max(leading_bits(z.re), leading_bits(z.im)); }

// The leading bits of the smallest normal number, and of infinity, which are all of the exponent's.
constexpr int NORMAL_BITS = SINGLE ? 1 << 23 : 1 << 20;
constexpr int INFINITE_BITS = SINGLE ? 0x7f800000 : 0x7ff00000;

// The power of two at or below the number with these leading bits, and its reciprocal.
INLINE R power_of(int bits) {
    bits &= INFINITE_BITS;
    return SINGLE ? R(__int_as_float(bits)) : R(__hiloint2double(bits, 0));
}
INLINE R inverse_power_of(int bits) {
    return power_of(INFINITE_BITS - NORMAL_BITS - (bits & INFINITE_BITS));
}

// The hardware's estimates, which are good to about twenty bits.
INLINE f32 rough_reciprocal(f32 x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
INLINE f64 rough_reciprocal(f64 x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}
INLINE f32 rough_inverse_root(f32 x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
INLINE f64 rough_inverse_root(f64 x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

INLINE R reciprocal(R x) {
    const R rough = rough_reciprocal(x), error = fma(-x, rough, R(1));
    return fma(rough, fma(error, error, error), rough);
}
INLINE Complex<R> reciprocal(Complex<R> z) { return conj(z) * reciprocal(abs2(z)); }

INLINE R inverse_root(R x) {
    const R rough = rough_inverse_root(x), error = fma(-x * rough, rough, R(1));
    return fma(rough * error, fma(R(0.375), error, R(0.5)), rough);
}

// A divisor with its reciprocal.
template <class E> struct Divisor {
    E value, inverse;
};
template <class E> INLINE Divisor<E> divisor(E x) { return {x, reciprocal(x)}; }

INLINE Divisor<R> root_of(R x) {
    const R inverse = inverse_root(x), root = x * inverse;
    return {fma(fma(-root, root, x), R(0.5) * inverse, root), inverse};
}

// The correction makes exact quotients exact, so that equal rows cancel.
template <class A, class E> INLINE A operator/(A x, Divisor<E> y) {
    const A rough = x * y.inverse;
    return mul_add(mul_add(-rough, y.value, x), y.inverse, rough);
}
