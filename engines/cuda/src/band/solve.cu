// Substitution with a triangular band. Each block takes one right-hand side.

constexpr int SOLVERS = TEAM == 1 ? 1 : 32;
// The most columns in a window, and the widest band that goes through one.
constexpr int CHUNK = 512, WIDEST = 255;

struct Substitution {
    const i64* pivots;
    i64 adjoint, unit;
};

// The step of column j. Entry (j + i, j) is d[i], row j + i of the right-hand side is x[i], and
// `swapped` is the i of the pivot's row.
INLINE void substitute(Band a, Substitution how, i64 j, const T* d, T* x, i64 swapped) {
    const i64 from = a.upper == 0 ? 1 : -min(a.upper, j);
    const i64 to = a.upper == 0 ? 1 + min(a.lower, a.order - 1 - j) : 0;
    if (how.adjoint) {
        T sum = T();
        for (i64 i = from + threadIdx.x; i < to; i += SOLVERS) sum = sum + conj(d[i]) * x[i];
        for (int reach = SOLVERS / 2; reach > 0; reach /= 2) {
            sum = sum + shuffle(sum, int(threadIdx.x) ^ reach, 32);
        }
        meet<SOLVERS>();
        if (threadIdx.x == 0) {
            const T value = how.unit ? x[0] - sum : (x[0] - sum) / conj(d[0]);
            x[0] = x[swapped];
            x[swapped] = value;
        }
    } else {
        const T top = x[0], value = how.unit ? x[swapped] : x[swapped] / d[0];
        meet<SOLVERS>();
        if (threadIdx.x == 0) x[0] = value;
        for (i64 i = from + threadIdx.x; i < to; i += SOLVERS) {
            x[i] = (i == swapped ? top : x[i]) - d[i] * value;
        }
    }
    meet<SOLVERS>();
}

KERNEL(THREADS) band_solve(Band a, View<T> b, Substitution how) {
    __shared__ T window[WINDOW];
    __shared__ T piece[CHUNK + WIDEST];
    __shared__ int swaps[CHUNK];
    T* const x = &b.at(0, 0, blockIdx.x);
    const bool forwards = (a.upper == 0) != (how.adjoint != 0);
    const i64 n = a.order, height = a.lower + a.upper + 1;

    if (height > WIDEST + 1) {
        if (threadIdx.x >= SOLVERS) return;
        for (i64 step = 0; step < n; step++) {
            const i64 j = forwards ? step : n - 1 - step;
            const i64 swapped = how.pivots ? how.pivots[j] - j : 0;
            substitute(a, how, j, a.data + j * a.ld + a.upper, x + j, swapped);
        }
        return;
    }
    const i64 chunk = min(i64(CHUNK), WINDOW / height);
    for (i64 done = 0; done < n; done += chunk) {
        const int count = min(chunk, n - done), rows = height;
        const i64 first = forwards ? done : n - done - count;
        const i64 top = max(first - a.upper, i64(0)), bottom = min(first + count + a.lower, n);
        for (int i = threadIdx.x; i < count * rows; i += THREADS) {
            window[i] = a.data[(first + i / rows) * a.ld + i % rows];
        }
        for (int i = threadIdx.x; i < count; i += THREADS) {
            swaps[i] = how.pivots ? how.pivots[first + i] - (first + i) : 0;
        }
        copy(x + top, piece, bottom - top);
        __syncthreads();
        for (int step = 0; threadIdx.x < SOLVERS && step < count; step++) {
            const int k = forwards ? step : count - 1 - step;
            const i64 j = first + k;
            substitute(a, how, j, window + k * rows + a.upper, piece + (j - top), swaps[k]);
        }
        __syncthreads();
        copy(piece, x + top, bottom - top);
        __syncthreads();
    }
}
