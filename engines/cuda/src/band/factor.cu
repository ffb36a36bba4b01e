// LU and Cholesky of a packed band, by one block.

// In an update, LANES threads go down a column, and GROUPS of them across the columns.
constexpr int LANES = TEAM == 1 ? 1 : TEAM == 32 ? 8 : 32, GROUPS = TEAM / LANES;

struct Outputs {
    i64 *pivots, *info;
};

// Has the team call `step(j, d)` for each column in turn. Entry (j + i, j + k) is d[i + k·(ld − 1)],
// and a step touches no more than `reach` columns after its own.
template <class Step> INLINE void each_column(Band a, i64 reach, T* window, Step& step) {
    const i64 chunk = WINDOW / a.ld - reach;
    // A window that moves on by less than it carries over costs more than it saves.
    if (chunk < max(reach / 2, i64(1))) {
        if (threadIdx.x >= TEAM) return;
        for (i64 j = 0; j < a.order; j++) step(j, a.data + j * a.ld + a.upper);
        return;
    }
    for (i64 first = 0; first < a.order; first += chunk) {
        const i64 last = min(first + chunk, a.order);
        const i64 count = (min(last + reach, a.order) - first) * a.ld;
        copy(a.data + first * a.ld, window, count);
        __syncthreads();
        if (threadIdx.x < TEAM) {
            for (i64 j = first; j < last; j++) step(j, window + (j - first) * a.ld + a.upper);
        }
        __syncthreads();
        copy(window, a.data + first * a.ld, count);
        __syncthreads();
    }
}

INLINE RealOf<T> abs1(T x) { return fabs(re(x)) + fabs(im(x)); }

// Every thread of the team finds the pivot for itself, so all keep the same state and take the
// same branches.
struct Eliminate {
    Band a;
    i64* pivots;
    // The last column that a pivot row has reached so far.
    i64 reached, info;

    INLINE void operator()(i64 j, T* d) {
        const i64 below = min(a.lower, a.order - 1 - j), across = a.ld - 1;
        const T top = d[0];
        T pivot = top;
        i64 row = 0;
        for (i64 i = 1; i <= below; i++) {
            const T entry = d[i];
            if (abs1(entry) > abs1(pivot)) pivot = entry, row = i;
        }
        if (threadIdx.x == 0) pivots[j] = j + row;
        meet<TEAM>();
        if (is_zero(pivot)) {
            if (info == 0) info = j + 1;
            return;
        }
        reached = max(reached, min(a.order - 1, j + row + a.upper - a.lower));
        const i64 right = reached - j;
        for (i64 i = threadIdx.x; i <= below; i += TEAM) {
            d[i] = i == 0 ? pivot : (i == row ? top : d[i]) / pivot;
        }
        for (i64 k = 1 + threadIdx.x; row != 0 && k <= right; k += TEAM) {
            const T raised = d[row + k * across];
            d[row + k * across] = d[k * across];
            d[k * across] = raised;
        }
        meet<TEAM>();
        for (i64 k = 1 + threadIdx.x / LANES; k <= right; k += GROUPS) {
            T* column = d + k * across;
            const T factor = column[0];
            for (i64 i = 1 + threadIdx.x % LANES; i <= below; i += LANES) {
                column[i] = column[i] - d[i] * factor;
            }
        }
        meet<TEAM>();
    }
};

KERNEL(THREADS) band_lu(Band a, Outputs outputs) {
    __shared__ T window[WINDOW];
    Eliminate step = {a, outputs.pivots, 0, 0};
    each_column(a, a.upper, window, step);
    if (threadIdx.x == 0) *outputs.info = step.info;
}

struct TakeRoot {
    Band a;
    i64 info;

    INLINE void operator()(i64 j, T* d) {
        if (info != 0) return;
        const RealOf<T> pivot = re(d[0]);
        if (!(pivot > 0)) {
            info = j + 1;
            return;
        }
        const i64 below = min(a.lower, a.order - 1 - j);
        const RealOf<T> root = sqrt(pivot);
        for (i64 i = 1 + threadIdx.x; i <= below; i += TEAM) d[i] = d[i] / root;
        meet<TEAM>();
        // Only now has every thread read the pivot.
        if (threadIdx.x == 0) d[0] = cast<T>(root);
        for (i64 k = 1 + threadIdx.x / LANES; k <= below; k += GROUPS) {
            T* column = d + k * (a.ld - 1);
            const T factor = conj(d[k]);
            for (i64 i = k + threadIdx.x % LANES; i <= below; i += LANES) {
                column[i] = column[i] - d[i] * factor;
            }
        }
        meet<TEAM>();
    }
};

KERNEL(THREADS) band_cholesky(Band a, Outputs outputs) {
    __shared__ T window[WINDOW];
    TakeRoot step = {a, 0};
    each_column(a, a.lower, window, step);
    if (threadIdx.x == 0) *outputs.info = step.info;
}
