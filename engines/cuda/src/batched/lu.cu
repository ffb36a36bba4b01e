// LU with partial pivoting. A row stays in its lane, and only its place changes.

struct Pivoting {
    int place;  // of this lane's row in P·a
    int swaps, info;
};

// Of the lanes that tie, the one with the largest size, and then the lowest place.
OUTLINE u32 break_tie(bool ties, R size, int place) {
    R largest = team_max(ties ? size : R(0));
    int rank = ties && !(size < largest) ? 32 - place : 0;
    return team_ballot(rank == team_max(rank));
}

INLINE int pivot_lane(bool candidate, T x, int place) {
    R size = fabs(re(x)) + fabs(im(x));
    int bits = candidate ? leading_bits(size) : -1;
    bool best = bits == team_max(bits);
    u32 lanes = team_ballot(best);
    if (__any_sync(WARP, lanes & (lanes - 1))) lanes = break_tie(best, size, place);
    return __ffs(lanes) - 1;
}

INLINE Pivoting factor_lu(Line& row, int rows, int cols) {
    Pivoting p = {lane(), 0, 0};
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= rows || k >= cols) break;
        const int source = pivot_lane(p.place >= k && lane() < rows, row[k], p.place);
        const int old_place = from_lane(p.place, source);
        p.place = lane() == source ? k : p.place == k ? old_place : p.place;
        p.swaps += old_place != k;
        const T pivot = from_lane(row[k], source);
        if (is_zero(pivot) && p.info == 0) p.info = k + 1;
        const bool below = p.place > k && lane() < rows && !is_zero(pivot);
        if (below) row[k] = row[k] / pivot;
#pragma unroll
        for (int j = k + 1; j < N; j++) {
            T u = from_lane(row[j], source);
            if (below) row[j] = mul_add(-row[k], u, row[j]);
        }
    }
    return p;
}

KERNEL(THREADS) getrf(const Arguments arguments) {
    const Matrix<T> a = operand(arguments, 0);
    Line row;
    load_row(row, a);
    const Pivoting p = factor_lu(row, a.rows, a.cols);
    // Other lanes have read the rows that this one overwrites.
    __syncwarp();
    store_row(row, a, p.place);
    operand<i64>(arguments, 1).set(p.place, 0, lane());
    operand<i64>(arguments, 2).set(lane(), 0, p.swaps);
    operand<i64>(arguments, 3).set(lane(), 0, p.info);
}
