// A team of WIDTH lanes works on one item, whose sides are at most N. Each lane keeps one row or
// column in registers, padded with zeros. All lanes of a warp take the same path to each shuffle.

typedef T Line[N];

constexpr int TEAMS = THREADS / WIDTH;
// An odd multiple of 16 bytes spreads columns, and teams, over the banks, and keeps wide loads
// aligned.
constexpr int PAD = 16 / sizeof(T);
__device__ constexpr int padded(int length) { return ((length + PAD - 1) / PAD | 1) * PAD; }

struct alignas(16) Vector {
    T at[padded(N)];
};

struct Tile {
    Vector col[N];
    T padding[PAD];
};

struct Operand {
    i64 address, item_stride, row_stride, col_stride, conjugated, rows, cols;
};

struct Arguments {
    i64 items, flags[2];
    u64* status;  // of a fused call, or null
    f64 alpha[2], beta[2];
    Operand operand[5];
};

// One item of an operand. A team beyond the last item reads zeros and writes nothing.
template <class E> struct Matrix {
    E* data;
    i64 row_stride, col_stride;
    int rows, cols;
    bool conjugated, live;
    int lowest, highest;  // only entries with row − col in these bounds are touched

    INLINE bool has(int row, int col) const {
        return live && row < rows && col < cols && row - col >= lowest && row - col <= highest;
    }
    INLINE E get(int row, int col) const {
        E value = E();
        if (has(row, col)) value = data[row * row_stride + col * col_stride];
        return conj_if(conjugated, value);
    }
    INLINE void set(int row, int col, E value) const {
        if (has(row, col)) data[row * row_stride + col * col_stride] = value;
    }
    INLINE Matrix t() const {
        return {data, col_stride, row_stride, cols, rows, conjugated, live, -highest, -lowest};
    }
    INLINE Matrix band(int low, int high) const {
        return {data, row_stride, col_stride, rows, cols, conjugated, live, low, high};
    }
    INLINE bool is_column_major() const { return row_stride >= -1 && row_stride <= 1; }
};

INLINE int lane() { return threadIdx.x % WIDTH; }
INLINE int team() { return threadIdx.x / WIDTH; }
INLINE i64 item() { return i64(blockIdx.x) * TEAMS + team(); }

template <class E = T> INLINE Matrix<E> operand(const Arguments& arguments, int number) {
    const Operand& x = arguments.operand[number];
    E* data = reinterpret_cast<E*>(x.address) + item() * x.item_stride;
    return {data, x.row_stride, x.col_stride, int(x.rows), int(x.cols),
            x.conjugated != 0, item() < arguments.items, -32, 32};
}

enum { DECLINED = 1, ZERO_PIVOT = 2 };

// Sets a flag of a fused call's status, if `holds` for an item of the batch.
INLINE void mark(const Arguments& arguments, u64 flag, bool holds) {
    u64* const status = arguments.status;
    if (holds && item() < arguments.items && status && !(*status & flag)) atomicOr(status, flag);
}

INLINE bool is_declined(const Arguments& arguments) {
    return arguments.status && *arguments.status & DECLINED;
}

// xᴴ·y, in two chains so that their latencies overlap.
INLINE T dot(const T* x, const T* y) {
    T even = T(), odd = T();
#pragma unroll
    for (int i = 0; i < N; i += 2) {
        even = mul_add(conj(x[i]), y[i], even);
        odd = mul_add(conj(x[i + 1]), y[i + 1], odd);
    }
    return even + odd;
}

template <class E> INLINE E from_lane(E x, int from) { return shuffle(x, from, WIDTH); }

template <class E> INLINE E team_max(E x) {
#pragma unroll
    for (int gap = 1; gap < WIDTH; gap *= 2) x = max(x, __shfl_xor_sync(WARP, x, gap));
    return x;
}

#if __CUDA_ARCH__ >= 800
INLINE int team_max(int x) { return WIDTH == 32 ? __reduce_max_sync(WARP, x) : team_max<int>(x); }
#endif

INLINE R team_sum(R x) {
#pragma unroll
    for (int gap = 1; gap < WIDTH; gap *= 2) x += __shfl_xor_sync(WARP, x, gap);
    return x;
}

// A bit for each lane of the team where `flag` holds.
INLINE u32 team_ballot(bool flag) {
    return __ballot_sync(WARP, flag) >> (threadIdx.x % 32 - lane()) & (WARP >> (32 - WIDTH));
}

// A bit for each column in which `row` has an entry.
INLINE u32 columns_in(const Matrix<T>& a, int row) {
    const int first = max(row - a.highest, 0), end = min(row - a.lowest + 1, a.cols);
    return a.live && row < a.rows && first < end ? WARP >> (32 - end) & WARP << first : 0;
}

INLINE void load_row(Line& row, const Matrix<T>& a) {
    const u32 columns = columns_in(a, lane());
    const T* entry = a.data + lane() * a.row_stride;
#pragma unroll
    for (int j = 0; j < N; j++, entry += a.col_stride) {
        row[j] = T();
        if (columns >> j & 1) row[j] = *entry;
    }
#pragma unroll
    for (int j = 0; j < N; j++) row[j] = conj_if(a.conjugated, row[j]);
}

// The first COUNT entries of a row, for a matrix that is known to have them.
template <int COUNT> INLINE void load_entries(T* to, const Matrix<T>& a, int row) {
    const T* entry = a.data + row * a.row_stride;
#pragma unroll
    for (int j = 0; j < COUNT; j++, entry += a.col_stride) {
        to[j] = a.live && row < a.rows ? *entry : T();
    }
#pragma unroll
    for (int j = 0; j < COUNT; j++) to[j] = conj_if(a.conjugated, to[j]);
}

INLINE void store_row(const Line& row, const Matrix<T>& a, int place) {
    const u32 columns = columns_in(a, place);
    T* entry = a.data + place * a.row_stride;
#pragma unroll
    for (int j = 0; j < N; j++, entry += a.col_stride) {
        if (columns >> j & 1) *entry = row[j];
    }
}

// Fills the tile, with lanes running along the direction in which `a` is contiguous.
INLINE void load_tile(Tile& tile, const Matrix<T>& a) {
    const bool down = a.is_column_major();
    T* const first = reinterpret_cast<T*>(&tile) + lane() * (down ? 1 : padded(N));
    Line line;
    load_row(line, down ? a : a.t());
    __syncwarp();
#pragma unroll
    for (int j = 0; j < N; j++) {
        if (lane() < N) first[j * (down ? padded(N) : 1)] = line[j];
    }
    __syncwarp();
}

INLINE void store_tile(const Tile& tile, const Matrix<T>& a) {
    const bool down = a.is_column_major();
    const Matrix<T> target = down ? a : a.t();
    const T* const first = reinterpret_cast<const T*>(&tile) + lane() * (down ? 1 : padded(N));
    __syncwarp();
#pragma unroll 4
    for (int j = 0; j < target.cols; j++) {
        if (lane() < target.rows) target.set(lane(), j, first[j * (down ? padded(N) : 1)]);
    }
}

// Gives each lane its column. It goes through the tile, so that any layout is read coalesced.
INLINE void load_column(Line& column, const Matrix<T>& a, Tile& tile) {
    load_tile(tile, a);
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = lane() < N ? tile.col[lane()].at[i] : T();
}

// Makes each lane's column the one at its `place`.
INLINE void store_column(const Line& column, const Matrix<T>& a, Tile& tile, int place) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (place < N) tile.col[place].at[i] = column[i];
    }
    store_tile(tile, a);
}
