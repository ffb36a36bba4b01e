// What the threads of one block do together. The block is made of whole warps.

typedef RealOf<T> R;
typedef Traits<T>::Wide Wide;

// One item of a column-major batch.
struct Matrix {
    T* data;
    i64 stride;

    INLINE Matrix(const View<T>& view, i64 item)
        : data(view.data + item * view.item_stride), stride(view.col_stride) {}
    INLINE T& operator()(i64 row, i64 col) const { return data[row + col * stride]; }
};

// The indices from `from` up to `to` that fall to this thread.
#define SHARE(i, from, to) for (i64 i = (from) + threadIdx.x; i < (to); i += blockDim.x)

template <class U> INLINE void exchange(U& x, U& y) {
    const U kept = x;
    x = y;
    y = kept;
}

INLINE f64 magnitude(f64 x) { return fabs(x); }
INLINE f64 magnitude(c64 z) { return hypot(z.re, z.im); }

// The largest size so far and its first place. NaN is never taken.
struct Largest {
    f64 size;
    i64 at;

    INLINE void offer(f64 other, i64 place) {
        if (other > size || (other == size && place < at)) size = other, at = place;
    }
};

// Every thread must call these two, and gets the same result. Each is also a barrier.
INLINE Largest largest_of_block(Largest own) {
    __shared__ f64 sizes[32];
    __shared__ i64 places[32];
    const int lane = threadIdx.x % 32;
    for (int step = 16; step > 0; step /= 2) {
        const f64 size = shuffle(own.size, lane ^ step, 32);
        own.offer(size, shuffle(own.at, lane ^ step, 32));
    }
    if (lane == 0) sizes[threadIdx.x / 32] = own.size, places[threadIdx.x / 32] = own.at;
    __syncthreads();
    for (u32 warp = 0; warp < blockDim.x / 32; warp++) own.offer(sizes[warp], places[warp]);
    __syncthreads();
    return own;
}

template <class U> INLINE U sum_of_block(U own) {
    __shared__ U sums[32];
    const int lane = threadIdx.x % 32;
    for (int step = 16; step > 0; step /= 2) own = own + shuffle(own, lane ^ step, 32);
    if (lane == 0) sums[threadIdx.x / 32] = own;
    __syncthreads();
    U sum = sums[0];
    for (u32 warp = 1; warp < blockDim.x / 32; warp++) sum = sum + sums[warp];
    __syncthreads();
    return sum;
}

// Swaps rows and columns k < p of a Hermitian matrix in its lower triangle.
INLINE void interchange(const Matrix& a, i64 n, i64 k, i64 p) {
    SHARE(i, 0, n) {
        if (i < k) {
            exchange(a(k, i), a(p, i));
        } else if (i == k) {
            exchange(a(k, k), a(p, p));
        } else if (i <= p) {
            // At i == p both name the corner, which is only conjugated.
            T &down = a(i, k), &across = i < p ? a(p, i) : a(p, k);
            const T x = conj(down), y = conj(across);
            down = y;
            across = x;
        } else {
            exchange(a(i, k), a(i, p));
        }
    }
}
