// Every case is brought to a lower triangle on the left, by transposing and reversing operands.

// x = L⁻¹·x, where each lane holds a row of L and an entry of x.
INLINE T substitute(const Line& row, T x, int n, bool unit) {
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= n) break;
        if (!unit && lane() == k) x = x / row[k];
        T known = from_lane(x, k);
        if (lane() > k) x = mul_add(-row[k], known, x);
    }
    return x;
}

// x = L⁻¹·x, where each lane holds a whole x.
INLINE void substitute(const Tile& l, Line& x, int n, bool unit) {
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= n) break;
        if (!unit) x[k] = x[k] / l.col[k].at[k];
#pragma unroll
        for (int i = k + 1; i < N; i++) x[i] = mul_add(-l.col[k].at[i], x[k], x[i]);
    }
}

// x = L·x, where each lane holds a whole x.
INLINE void multiply(const Tile& l, Line& x, int n, bool unit) {
#pragma unroll
    for (int k = N - 1; k >= 0; k--) {
        if (k >= n) continue;
#pragma unroll
        for (int i = k + 1; i < N; i++) x[i] = mul_add(l.col[k].at[i], x[k], x[i]);
        if (!unit) x[k] = x[k] * l.col[k].at[k];
    }
}

// OPTION is 0 to solve for a few columns, 1 for many, and 2 to multiply.
KERNEL(THREADS) triangular(const Arguments arguments) {
    const bool unit = arguments.flags[0];
    const Matrix<T> a = operand(arguments, 0).band(unit, 32), b = operand(arguments, 1);
    Line line;
    if (OPTION == 0) {
        T x = b.get(lane(), 0);
        load_row(line, a);
#pragma unroll 1
        for (int j = 0; j < b.cols; j++) {
            T next = b.get(lane(), j + 1);
            b.set(lane(), j, substitute(line, x, a.rows, unit));
            x = next;
        }
        return;
    }
    __shared__ Tile tiles[TEAMS];
    Tile& tile = tiles[team()];
    load_column(line, b, tile);
    load_tile(tile, a);
    if (OPTION == 1) {
        substitute(tile, line, a.rows, unit);
    } else {
        multiply(tile, line, a.rows, unit);
    }
    store_column(line, b, tile, lane());
}
