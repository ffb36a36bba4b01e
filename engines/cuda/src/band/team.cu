// The whole block moves columns of a band to shared memory, and its first TEAM threads work on them.

constexpr int THREADS = 256;
// Entries of a band in shared memory, which leaves room for a piece of a right-hand side.
constexpr int WINDOW = 28 * 1024 / sizeof(T);

// Entry (i, j) lies at data[upper + i − j + ld·j].
struct Band {
    T* data;
    i64 ld, order, lower, upper;
};

// Orders the memory accesses of SIZE threads, all of which must call it.
template <int SIZE> INLINE void meet() {
    if (SIZE > 32) {
        __syncthreads();
    } else if (SIZE > 1) {
        __syncwarp(WARP);
    }
}

// The whole block calls it.
template <class U> INLINE void copy(const U* from, U* to, i64 count) {
    for (i64 i = threadIdx.x; i < count; i += THREADS) to[i] = from[i];
}
