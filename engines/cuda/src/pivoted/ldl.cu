// One panel of L·D·Lᴴ with Bunch and Kaufman's pivots, by one block for each item.

// (1 + √17) / 8, which gives both sizes of pivot the same bound on growth.
constexpr f64 ALPHA = 0.6403882032022076;

// The panel began at column `first`, and has reached `k`. `w` holds L·D for the columns between.
struct Panel {
    Matrix a, w;
    i64 n, first, k;

    // Puts the present value of column `col` in column `to` of w, and finds its largest entry off
    // the diagonal.
    INLINE Largest update(i64 col, i64 to) const {
        Largest largest = {0, col};
        SHARE(i, k, n) {
            T x = i < col ? conj(a(col, i)) : a(i, col);
#pragma unroll 4
            for (i64 j = 0; j < k - first; j++) x = x - a(i, first + j) * conj(w(col, j));
            w(i, to) = i == col ? cast<T>(re(x)) : x;
            if (i != col) largest.offer(f64(fabs(re(x)) + fabs(im(x))), i);
        }
        return largest_of_block(largest);
    }

    // Gives the order of the next pivot and the row that becomes its last, and leaves its columns
    // in w.
    INLINE int choose(i64& row) const {
        const i64 j = k - first;
        const Largest down = update(k, j);
        const f64 diagonal = fabs(re(w(k, j)));
        row = k;
        if (!(diagonal < ALPHA * down.size)) return 1;
        const f64 across = update(down.at, j + 1).size;
        if (diagonal > 0 && diagonal >= ALPHA * down.size * (down.size / across)) return 1;
        row = down.at;
        if (!(fabs(re(w(row, j + 1))) >= ALPHA * across)) return 2;
        SHARE(i, k, n) w(i, j) = w(i, j + 1);
        return 1;
    }

    INLINE void eliminate_one() const {
        const R pivot = re(w(k, k - first));
        SHARE(i, k, n) {
            const T x = w(i, k - first);
            a(i, k) = i == k || pivot == 0 ? x : x / pivot;
        }
    }

    // Everything is divided by the size of the entry below the diagonal, to stay in range.
    INLINE void eliminate_two(T* below) const {
        const i64 j = k - first;
        const R size = R(magnitude(cast<Wide>(w(k + 1, j))));
        const R p = re(w(k, j)) / size, q = re(w(k + 1, j + 1)) / size;
        const T u = w(k + 1, j) / size;
        const R determinant = size * (p * q - 1);
        SHARE(i, k + 2, n) {
            const T x = w(i, j), y = w(i, j + 1);
            a(i, k) = (x * q - y * u) / determinant;
            a(i, k + 1) = (y * p - x * conj(u)) / determinant;
        }
        if (threadIdx.x == 0) {
            a(k, k) = w(k, j);
            a(k + 1, k) = T();
            a(k + 1, k + 1) = w(k + 1, j + 1);
            below[k] = w(k + 1, j);
        }
    }
};

// A pivot of order 2 may take the panel one column past `end`; `reached` tells the next panel. From
// row `end` on, `left` and `right` receive the factors of the update, padded with zeros, so that the
// host need not know.
KERNEL(1024) ldl_panel(View<T> matrices, View<T> left, View<T> right, T* below, i64* perm,
                       i64* reached, i64 n, i64 start, i64 end) {
    const i64 item = blockIdx.x, first = start == 0 ? 0 : reached[item];
    const Matrix a(matrices, item), l(left, item), w(right, item);
    below += item * n;
    perm += item * n;
    if (start == 0) SHARE(i, 0, n) perm[i] = i, below[i] = T();
    __syncthreads();

    Panel panel = {a, w, n, first, first};
    while (panel.k < end) {
        i64 row;
        const int order = panel.choose(row);
        const i64 last = panel.k + order - 1;
        __syncthreads();
        if (row != last) {
            interchange(a, n, last, row);
            SHARE(j, 0, last - first + 1) exchange(w(last, j), w(row, j));
            if (threadIdx.x == 0) exchange(perm[last], perm[row]);
            __syncthreads();
        }
        if (order == 1) panel.eliminate_one();
        else panel.eliminate_two(below);
        __syncthreads();
        panel.k += order;
    }

    if (threadIdx.x == 0) reached[item] = panel.k;
    for (i64 j = 0; j <= PANEL; j++) {
        SHARE(i, end, n) {
            const bool live = first + j < panel.k && i >= panel.k;
            l(i, j) = live ? a(i, first + j) : T();
            if (!live) w(i, j) = T();
        }
    }
    // Earlier updates have written above the diagonal.
    for (i64 j = start; j < end; j++) SHARE(i, 0, j) a(i, j) = T();
}
