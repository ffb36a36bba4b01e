// Left alone, the compiler takes just too many registers for six blocks of the largest real items.
constexpr int LEAST_BLOCKS = N == 32 && sizeof(R) == 8 && !Traits<T>::complex ? 6 : 0;

// A + σI with σ = 1.5·‖A‖₁ is positive definite with a condition of at most 5. So its columns, made
// orthogonal, are A's eigenvectors, and no rotations need be accumulated. The eigenvalues are their
// Rayleigh quotients with A itself.
extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
heevd(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> a = operand(arguments, 0);
    const int n = a.rows, j = lane();
    const bool declined = is_declined(arguments);
    load_tile(tile, a.band(0, 32));
    if (__any_sync(WARP, declined)) return;
    Line column;
#pragma unroll
    for (int i = 0; i < N; i++) {
        column[i] = j >= n ? T() : i >= j ? tile.col[j].at[i] : conj(tile.col[i].at[j]);
        if (i == j) column[i] = cast<T>(re(column[i]));
    }
    normalise(column);
    R sum = 0;
#pragma unroll
    for (int i = 0; i < N; i++) sum += Traits<T>::complex ? sqrt(abs2(column[i])) : size_of(column[i]);
    const R shift = fmax(R(1.5) * team_max(sum), R(1));
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (i == j && j < n) column[i] = column[i] + cast<T>(shift);
    }
    const bool converged = orthogonalise(column, n, n, nullptr);

    const Divisor<R> length = root_of(j < n ? norm_squared(column) : R(1));
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = column[i] / length;
    R value = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= n) break;
        T below = T();
#pragma unroll
        for (int i = k + 1; i < N; i++) below = mul_add(conj(column[i]), tile.col[k].at[i], below);
        value += re(tile.col[k].at[k]) * abs2(column[k]) + 2 * re(below * column[k]);
    }
    const int place = rank_of(value, n);
    operand<R>(arguments, 1).set(place, 0, value);
    operand<i64>(arguments, 2).set(j, 0, !converged);
    mark(arguments, DECLINED, !converged);
    const Matrix<T> vectors = operand(arguments, 3);
    if (vectors.cols == 0) return;
    fix_phase(column);
    store_column(column, vectors, tile, place);
}
