// One panel of Cholesky's factorisation with diagonal pivoting, by one block for each item.

// Each item has n + 1 `notes`: what remains of the diagonal, and the floor that a pivot must exceed.
// Once an item has stopped, its panels are only cleared.
KERNEL(1024) cholesky_panel(View<T> matrices, i64* perm, i64* rank, f64* notes, f64 cutoff, i64 n,
                            i64 start, i64 end) {
    const i64 item = blockIdx.x;
    const Matrix a(matrices, item);
    f64* const diagonal = notes + item * (n + 1);
    const bool running = start == 0 || rank[item] == start;
    f64 least = start == 0 ? 0 : diagonal[n];
    perm += item * n;
    if (start == 0) SHARE(i, 0, n) perm[i] = i;
    SHARE(i, start, n) diagonal[i] = re(a(i, i));
    __syncthreads();

    i64 k = start;
    for (; running && k < end; k++) {
        Largest pivot = {0, k};
        SHARE(i, k, n) pivot.offer(diagonal[i], i);
        pivot = largest_of_block(pivot);
        if (k == 0) least = cutoff * pivot.size;
        if (!(pivot.size > least)) break;
        if (pivot.at != k) {
            interchange(a, n, k, pivot.at);
            if (threadIdx.x == 0) exchange(perm[k], perm[pivot.at]), diagonal[pivot.at] = diagonal[k];
            __syncthreads();
        }
        const R root = R(sqrt(pivot.size));
        SHARE(i, k + 1, n) {
            T x = a(i, k);
#pragma unroll 4
            for (i64 j = start; j < k; j++) x = x - a(i, j) * conj(a(k, j));
            a(i, k) = x = x / root;
            diagonal[i] -= abs2(cast<Wide>(x));
        }
        if (threadIdx.x == 0) a(k, k) = cast<T>(root);
        __syncthreads();
    }

    if (running && threadIdx.x == 0) rank[item] = k, diagonal[n] = least;
    for (i64 j = k; j < end; j++) SHARE(i, j, n) a(i, j) = T();
}
