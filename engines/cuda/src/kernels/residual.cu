// The terms of b − r − a·x. The first term of each sum brings b and r along.

enum { OUT, A, X, B, R, TERM };

typedef Total::Wide Wide;

struct Extra {
    u64 conjugated, present;  // a bit for each line

    INLINE Wide value_of(int line, T stored) const {
        return cast<Wide>(conj_if((conjugated >> line & 1) != 0, stored));
    }
};

INLINE f64 product_error(f64 a, f64 x) { return fma(a, x, -(a * x)); }
INLINE c64 product_error(c64 a, f64 x) { return {product_error(a.re, x), product_error(a.im, x)}; }
INLINE f64 turned(f64) { return 0; }
INLINE c64 turned(c64 z) { return {-z.im, z.re}; }
INLINE Total exact_product(Wide a, f64 x) { return {a * x, product_error(a, x)}; }

struct Entry {
    T a, x;
    i64 b, r;
    bool first;

    INLINE void load(bool inside, const i64* at, const Extra&) {
        a = read<T>(inside, at[A]);
        x = read<T>(inside, at[X]);
        b = at[B];
        r = at[R];
        first = inside && at[TERM] == 0;
    }

    INLINE Total total(bool, const Extra& extra) const {
        Wide left = -extra.value_of(A, a), right = extra.value_of(X, x);
        Total sum = exact_product(left, re(right));
        if (Traits<T>::complex) sum = sum.join(exact_product(turned(left), im(right)));
        if (!first) return sum;
        sum = sum.join({extra.value_of(B, read<T>(extra.present >> B & 1, b)), Wide()});
        return sum.join({-extra.value_of(R, read<T>(extra.present >> R & 1, r)), Wide()});
    }
};
