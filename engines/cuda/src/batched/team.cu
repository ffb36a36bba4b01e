// A team of WIDTH lanes works on one item, whose sides are at most N. Each lane keeps one row or
// column in registers, padded with zeros. All lanes of a warp take the same path to each shuffle.

typedef RealOf<T> R;
typedef T Line[N];

constexpr int TEAMS = THREADS / WIDTH;
// 16 bytes of padding spread columns, and teams, over the banks, and keep wide loads aligned.
constexpr int PAD = 16 / sizeof(T);

struct alignas(16) Vector {
    T at[N + PAD];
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

template <class E = T> INLINE Matrix<E> operand(const Arguments& arguments, int number) {
    const Operand& x = arguments.operand[number];
    const i64 item = i64(blockIdx.x) * TEAMS + team();
    E* data = reinterpret_cast<E*>(x.address) + item * x.item_stride;
    return {data, x.row_stride, x.col_stride, int(x.rows), int(x.cols),
            x.conjugated != 0, item < arguments.items, -32, 32};
}

// a·b + c. Contraction is off, so the fused form is spelled out.
INLINE R mul_add(R a, R b, R c) { return fma(a, b, c); }
INLINE Complex<R> mul_add(Complex<R> a, Complex<R> b, Complex<R> c) {
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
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
    T* const first = reinterpret_cast<T*>(&tile) + lane() * (down ? 1 : N + PAD);
    Line line;
    load_row(line, down ? a : a.t());
    __syncwarp();
#pragma unroll
    for (int j = 0; j < N; j++) {
        if (lane() < N) first[j * (down ? N + PAD : 1)] = line[j];
    }
    __syncwarp();
}

INLINE void store_tile(const Tile& tile, const Matrix<T>& a) {
    const bool down = a.is_column_major();
    const Matrix<T> target = down ? a : a.t();
    const T* const first = reinterpret_cast<const T*>(&tile) + lane() * (down ? 1 : N + PAD);
    __syncwarp();
#pragma unroll 4
    for (int j = 0; j < target.cols; j++) {
        if (lane() < target.rows) target.set(lane(), j, first[j * (down ? N + PAD : 1)]);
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
