// The product with a band or a triangle. Each thread sums one entry of the result.

// A constant of the call, as two doubles with the alignment of a parameter made of integers.
struct Constant {
    f64 re, im;

    INLINE T value() const { return cast<T>(c64{re, im}); }
    // A factor of one leaves even a complex infinity as it is.
    INLINE T times(T x) const { return re == 1 && im == 0 ? x : value() * x; }
};

struct Structured {
    const T* data;
    i64 origin, step, curve, rows, cols, lower, upper;

    INLINE T get(i64 i, i64 j) const { return data[origin + i + step * j + curve * (j * (j + 1) / 2)]; }
};

// `along` and `across` say how an entry acts on its own row of the result, and on that of its
// column: −1 for not at all, otherwise whether it is conjugated.
struct Work {
    i64 rows, cols, along, across, real_diagonal;
};

KERNEL(256) band_product(Constant alpha, Structured a, View<T> x, Constant beta, View<T> y, Work work) {
    const i64 i = thread_number() % work.rows, col = thread_number() / work.rows;
    if (col >= work.cols) return;
    T sum = T();
    if (work.along >= 0) {
        const i64 end = min(a.cols, i + a.upper + 1);
        for (i64 j = max(i - a.lower, i64(0)); j < end; j++) {
            T entry = conj_if(work.along == 1, a.get(i, j));
            if (j == i && work.real_diagonal) entry = cast<T>(re(entry));
            sum = sum + entry * x.at(0, j, col);
        }
    }
    if (work.across >= 0) {
        const i64 end = min(a.rows, i + a.lower + 1);
        for (i64 j = max(i - a.upper, i64(0)); j < end; j++) {
            if (j == i && work.along >= 0) continue;
            sum = sum + conj_if(work.across == 1, a.get(j, i)) * x.at(0, j, col);
        }
    }
    T& to = y.at(0, i, col);
    to = beta.re == 0 && beta.im == 0 ? alpha.times(sum) : alpha.times(sum) + beta.times(to);
}
