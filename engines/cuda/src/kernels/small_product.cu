// c = alpha·a·b + beta·c for one small matrix, with a thread for each entry.
struct Product {
    View<T> a, b, c;
    i64 rows, cols, inner;
    f64 alpha[2], beta[2];
};

KERNEL(256) small_product(const Product p) {
    const int row = int(thread_number()) % int(p.rows), col = int(thread_number()) / int(p.rows);
    if (col >= p.cols) return;
    // A real factor scales each part alone, so that an infinity does not become NaN.
    const auto times = [](c64 wide, T x) {
        const T factor = cast<T>(wide);
        return im(factor) == 0 ? x * re(factor) : x * factor;
    };
    T sum = T();
#pragma unroll 16
    for (int k = 0; k < p.inner; k++) sum = sum + p.a.get(0, row, k) * p.b.get(0, k, col);
    const c64 beta = {p.beta[0], p.beta[1]};
    T& entry = p.c.at(0, row, col);
    sum = times({p.alpha[0], p.alpha[1]}, sum);
    entry = is_zero(beta) ? sum : sum + times(beta, entry);
}
