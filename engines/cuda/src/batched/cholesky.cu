// Each lane holds a row of the lower triangle. Returns one more than the index of the first pivot
// that is not positive, or zero. Columns take turns in the two buffers, which saves a barrier.
INLINE int factor_cholesky(Line& row, int n, Vector (&buffers)[2]) {
    int info = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= n) break;
        const R pivot = from_lane(re(row[k]), k);
        if (!(pivot > 0) && info == 0) info = k + 1;
        const R root = sqrt(info == 0 ? pivot : R(1));
        // Lanes with nothing to divide divide the root, since a zero takes a slow path.
        const T quotient = (lane() > k && lane() < n ? row[k] : cast<T>(root)) / root;
        row[k] = lane() == k ? cast<T>(root) : lane() < n ? quotient : T();
        T* const column = buffers[k % 2].at;
        if (lane() < N) column[lane()] = row[k];
        __syncwarp();
#pragma unroll
        for (int j = k + 1; j < N; j++) row[j] = mul_add(-row[k], conj(column[j]), row[j]);
    }
    return info;
}

KERNEL(THREADS) potrf(const Arguments arguments) {
    __shared__ Vector buffers[TEAMS][2];
    const Matrix<T> a = operand(arguments, 0).band(0, 32);
    Line row;
    load_row(row, a);
    const int info = factor_cholesky(row, a.rows, buffers[team()]);
    store_row(row, a, lane());
    operand<i64>(arguments, 1).set(lane(), 0, info);
}
