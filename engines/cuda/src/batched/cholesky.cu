// Each lane holds a row, of which only the part in the lower triangle matters; the rest becomes
// zero. Returns one more than the index of the first pivot that is not positive, or zero. Columns
// take turns in the two buffers, which saves a barrier.
INLINE int factor_cholesky(Line& row, int n) {
    __shared__ struct {
        Vector buffer[2];
        T padding[PAD];
    } exchanges[TEAMS];
    int info = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= n) break;
        const R pivot = from_lane(re(row[k]), k);
        if (!(pivot >= SMALLEST_NORMAL) && info == 0) info = k + 1;
        const Divisor<R> root = root_of(info == 0 ? pivot : R(1));
        const T quotient = row[k] / root;
        row[k] = lane() > k ? quotient : cast<T>(lane() == k ? root.value : R(0));
        T* const column = exchanges[team()].buffer[k % 2].at;
        if (lane() < N) column[lane()] = row[k];
        __syncwarp();
#pragma unroll
        for (int j = k + 1; j < N; j++) row[j] = mul_add(-row[k], conj(column[j]), row[j]);
    }
    return info;
}

// Whether this lane's row is the conjugate of its column, to the tolerance.
INLINE bool mirrors(const Line& row, R tolerance) {
    __shared__ Tile tiles[TEAMS];
    Tile& tile = tiles[team()];
#pragma unroll
    for (int j = 0; j < N; j++) {
        if (lane() < N) tile.col[j].at[lane()] = row[j];
    }
    __syncwarp();
    bool near = true;
#pragma unroll
    for (int j = 0; j < N; j++) {
        const T difference = row[j] - conj(tile.col[min(lane(), N - 1)].at[j]);
        near &= fabs(re(difference)) <= tolerance;
        if (Traits<T>::complex) near &= fabs(im(difference)) <= tolerance;
    }
    return near;
}

// OPTION is 0 for the plain call. The fused one, for matrices of order N, reads the lower triangle
// with 1, and the whole with 2. An entry that is not finite spoils a pivot or the comparison.
KERNEL(THREADS) potrf(const Arguments arguments) {
    const Matrix<T> a = operand(arguments, 0), lower = a.band(0, 32);
    const bool declined = OPTION != 0 && is_declined(arguments);
    Line row;
    if constexpr (OPTION == 2) {
        load_entries<N>(row, a, lane());
    } else {
        load_row(row, lower);
    }
    if constexpr (OPTION == 0) {
        const int info = factor_cholesky(row, a.rows);
        store_row(row, lower, lane());
        operand<i64>(arguments, 1).set(lane(), 0, info);
    } else {
        if (__any_sync(WARP, declined)) return;
        const R diagonal = re(a.get(lane(), lane())), largest = team_max(diagonal);
        bool sound = is_ordinary(diagonal);
        if constexpr (OPTION == 2) sound &= mirrors(row, ASYMMETRY * largest);
        sound &= factor_cholesky(row, N) == 0;
        if (!a.live || lane() >= N) return;
        T* const l = operand(arguments, 1).data + lane();
#pragma unroll
        for (int j = 0; j < N; j++) l[j * N] = row[j];
        operand<f64>(arguments, 2).set(lane(), 0, largest);
        mark(arguments, DECLINED, !sound);
    }
}
