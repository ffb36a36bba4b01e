// One panel of the update or downdate of a Cholesky factor. A thread holds one row of the panel.

static_assert(PANEL == 32, "a warp holds the diagonal block");

// A hyperbolic rotation takes the mixed form that is stable: x is found from the new l.
struct Rotation {
    T s;
    R c, secant;

    INLINE void apply(bool downdate, T& l, T& x) const {
        const T turned = downdate ? (l - conj(s) * x) * secant : l * c + conj(s) * x;
        x = x * c - s * (downdate ? turned : l);
        l = turned;
    }
};

// Finishes the diagonal block, and leaves PANEL rotations for each of the `count` columns of x. One
// warp for each item. A rotation that does not exist becomes the identity.
KERNEL(32) update_diagonal(View<T> factors, View<T> vectors, Rotation* rotations, i64* info, i64 n,
                           i64 count, i64 start, i64 downdate) {
    const i64 item = blockIdx.x, row = start + threadIdx.x;
    const int lane = threadIdx.x, width = int(min(n - start, i64(PANEL)));
    const Matrix l(factors, item), x(vectors, item);
    rotations += item * count * PANEL;
    T line[PANEL];
    for (int j = 0; j < width; j++) line[j] = row < n && j <= lane ? l(row, start + j) : T();
    int failed = PANEL;
    for (i64 k = 0; k < count; k++) {
        T entry = row < n ? x(row, k) : T();
#pragma unroll 1
        for (int j = 0; j < width; j++) {
            const f64 pivot = shuffle(re(line[j]), j, 32);
            const Wide head = cast<Wide>(shuffle(entry, j, 32));
            const f64 size = magnitude(head);
            f64 root, c;
            if (downdate) {
                c = sqrt((pivot - size) / pivot * (1 + size / pivot));
                root = pivot * c;
            } else {
                root = hypot(pivot, size);
                c = pivot / root;
            }
            Rotation rotation = {cast<T>(head / (downdate ? pivot : root)), R(c), R(1 / c)};
            if (downdate && !(R(root) > 0)) {
                failed = min(failed, j);
                rotation = {T(), R(1), R(1)};
                root = pivot;
            }
            if (lane > j) rotation.apply(downdate != 0, line[j], entry);
            if (lane == j) line[j] = cast<T>(root), rotations[k * PANEL + j] = rotation;
        }
    }
    for (int j = 0; j <= lane && row < n; j++) l(row, start + j) = line[j];
    if (lane == 0 && (start == 0 || info[item] == 0)) {
        info[item] = failed < PANEL ? start + failed + 1 : 0;
    }
}

// Applies those rotations to the rows below a whole panel. One thread for each row of each item.
KERNEL(128) update_below(View<T> factors, View<T> vectors, const Rotation* rotations, i64 items,
                         i64 n, i64 count, i64 start, i64 downdate) {
    const i64 rows = n - start - PANEL, item = thread_number() / rows;
    if (item >= items) return;
    const i64 row = start + PANEL + thread_number() % rows;
    const Matrix l(factors, item), x(vectors, item);
    rotations += item * count * PANEL;
    T line[PANEL];
#pragma unroll
    for (int j = 0; j < PANEL; j++) line[j] = l(row, start + j);
    for (i64 k = 0; k < count; k++) {
        T entry = x(row, k);
#pragma unroll
        for (int j = 0; j < PANEL; j++) rotations[k * PANEL + j].apply(downdate != 0, line[j], entry);
        x(row, k) = entry;
    }
#pragma unroll
    for (int j = 0; j < PANEL; j++) l(row, start + j) = line[j];
}
