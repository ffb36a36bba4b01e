// Jacobi's rotations give V, and A·V with orthogonal columns. U is the Q of those columns, longest
// first, so it is orthonormal whatever the rank. OPTION says whether vectors are wanted.
KERNEL(THREADS) gesvd(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    __shared__ Vector vectors[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> a = operand(arguments, 0);
    const bool declined = is_declined(arguments);
    Line column;
    load_column(column, a, tile);
    if (__any_sync(WARP, declined)) return;
    const int shift = normalise(column);
    if (OPTION) {
        // The tile holds the transpose of V, so that neighbouring lanes use neighbouring banks.
        __syncwarp();
#pragma unroll 4
        for (int i = 0; i < N; i++) {
            if (lane() < N) tile.col[i].at[lane()] = cast<T>(i == lane());
        }
        __syncwarp();
    }
    const bool converged = orthogonalise(column, a.rows, a.cols, OPTION ? &tile : nullptr);

    // A column is measured at its own scale, since its square may underflow.
    R largest = 0, squares = 0;
#pragma unroll
    for (int i = 0; i < N; i++) largest = fmax(largest, size_of(column[i]));
    const int own_shift = max(exponent_of(largest), SINGLE ? -120 : -1000);
    const R factor = shifted(R(1), -own_shift);
#pragma unroll
    for (int i = 0; i < N; i++) squares += abs2(column[i] * factor);
    const R value = shifted(sqrt(squares), own_shift - shift);
    const int place = rank_of(-value, a.cols);
    operand<R>(arguments, 1).set(place, 0, value);
    operand<i64>(arguments, 2).set(lane(), 0, !converged);
    mark(arguments, DECLINED, !converged);
    if (!OPTION) return;

    const Matrix<T> vh = operand(arguments, 4);
#pragma unroll 4
    for (int i = 0; i < a.cols; i++) {
        if (lane() < a.cols) vh.set(place, i, conj(tile.col[i].at[lane()]));
    }
    Vector& v = vectors[team()];
    const T tau = factor_qr(column, place, a.rows, a.cols, tile, v);
    set_signs(column, tile, a.cols);
    apply_q(column, tile, tau, a.cols, false, v);
    const T turn = fix_phase(column);
    store_column(column, operand(arguments, 3), tile, lane());
    // The tile was needed for U, so V turns back where it has been stored.
    load_row(column, vh);
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = column[i] * conj(turn);
    store_row(column, vh, lane());
}
