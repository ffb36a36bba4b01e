// The two halves of a step of QR with column pivoting. Lengths are measured afresh in each step,
// while the column is in the cache.

// root·2^shift.
struct Length {
    f64 root;
    int shift;
};

// Of a column from row `from` on. Each thread reads its own SHARE of those rows. It is a barrier.
INLINE Length length_of(const T* column, i64 from, i64 m) {
    f64 sum = 0;
    SHARE(i, from, m) sum += abs2(cast<Wide>(column[i]));
    sum = sum_of_block(sum);
    if (sum > 1e-280) return {sqrt(sum), 0};
    sum = 0;
    SHARE(i, from, m) sum += abs2(cast<Wide>(column[i]) * two_to(600));
    return {sqrt(sum_of_block(sum)), -600};
}

// Moves the longest column to place k, and makes its reflector. One block for each item.
KERNEL(1024) qr_choose(View<T> matrices, View<T> tau, i64* perm, f64* lengths, i64 m, i64 n, i64 k) {
    const i64 item = blockIdx.x;
    const Matrix a(matrices, item);
    perm += item * n;
    if (k == 0) SHARE(j, 0, n) perm[j] = j;
    Largest pivot = {0, k};
    SHARE(j, k, n) pivot.offer(lengths[item * n + j], j);
    pivot = largest_of_block(pivot);
    if (pivot.at != k) {
        SHARE(i, 0, m) exchange(a(i, k), a(i, pivot.at));
        if (threadIdx.x == 0) exchange(perm[k], perm[pivot.at]);
        __syncthreads();
    }

    const Wide head = cast<Wide>(a(k, k));
    const Length tail = length_of(&a(0, k), k + 1, m);
    if (tail.root == 0 && im(head) == 0) {
        if (threadIdx.x == 0) tau.at(item, k, 0) = T();
        return;
    }
    const int shift = exponent_of(fmax(size_of(head), shifted(tail.root, tail.shift)));
    const Wide alpha = shifted(head, -shift);
    const f64 beta =
        -copysign(sqrt(abs2(alpha) + abs2(shifted(tail.root, tail.shift - shift))), re(alpha));
    const Wide gap = alpha - cast<Wide>(beta), factor = conj(gap) / abs2(gap);
    SHARE(i, k + 1, m) a(i, k) = cast<T>(shifted(cast<Wide>(a(i, k)), -shift) * factor);
    if (threadIdx.x == 0) {
        tau.at(item, k, 0) = cast<T>(-gap / beta);
        a(k, k) = cast<T>(shifted(beta, shift));
    }
}

// Applies reflector k, unless k is −1, and measures what remains. One block for each later column.
KERNEL(1024) qr_reflect(View<T> matrices, View<T> tau, f64* lengths, i64 m, i64 n, i64 k) {
    const i64 later = n - k - 1, item = blockIdx.x / later, j = k + 1 + blockIdx.x % later;
    const Matrix a(matrices, item);
    if (k >= 0) {
        T sum = threadIdx.x == 0 ? a(k, j) : T();
        SHARE(i, k + 1, m) sum = sum + conj(a(i, k)) * a(i, j);
        const T weight = conj(tau.at(item, k, 0)) * sum_of_block(sum);
        SHARE(i, k + 1, m) a(i, j) = a(i, j) - a(i, k) * weight;
        if (threadIdx.x == 0) a(k, j) = a(k, j) - weight;
    }
    const Length length = length_of(&a(0, j), k + 1, m);
    if (threadIdx.x == 0) lengths[item * n + j] = shifted(length.root, length.shift);
}
