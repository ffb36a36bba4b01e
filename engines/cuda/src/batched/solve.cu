// The fused solve and inverse for matrices of order ORDER. The OPTION right-hand sides ride along
// as further columns. With none, the factors go to a tile and each lane solves for one column.

constexpr int LENGTH = ORDER + OPTION;

// A row stays in its lane, and only its place changes. Lanes beyond the matrix have the place −1.
struct Row {
    T at[LENGTH];
    int place;
    R scale;
    T inverse;  // of its pivot
};

// Pivot rows take turns in the two buffers, which saves a barrier.
struct Exchange {
    struct alignas(16) {
        T at[padded(LENGTH)];
    } buffer[2];
    T padding[PAD];
};

// Reads a row, and brings its largest entry into [1, 2). Returns whether that could be done.
INLINE bool load_scaled(Row& row, const Matrix<T>& a, const Matrix<T>& b) {
    load_entries<ORDER>(row.at, a, lane());
    load_entries<OPTION>(row.at + ORDER, b, lane());
    int bits = 0;
#pragma unroll
    for (int j = 0; j < ORDER; j++) bits = max(bits, leading_bits(row.at[j]));
    row.scale = inverse_power_of(bits);
#pragma unroll
    for (int j = 0; j < LENGTH; j++) row.at[j] = row.at[j] * row.scale;
    row.place = lane() < ORDER ? lane() : -1;
    row.inverse = T();
    return lane() >= ORDER || (bits >= NORMAL_BITS && bits < INFINITE_BITS - NORMAL_BITS);
}

// Returns whether all pivots are clear of negligible. The search is one maximum of integers, whose
// low bits hold the place, so sizes within 2⁻¹⁵ of each other can count as tied.
INLINE bool eliminate(Row& row, Exchange& exchange) {
    int least = INFINITE_BITS;
#pragma unroll
    for (int k = 0; k < ORDER; k++) {
        const T x = row.at[k];
        const int bits = leading_bits(Traits<T>::complex ? fabs(re(x)) + fabs(im(x)) : re(x));
        const int key = team_max(row.place >= k ? (bits | 31) ^ row.place : -1);
        const int chosen = ~key & 31;
        least = min(least, key);
        T* const pivot_row = exchange.buffer[k % 2].at;
        if (row.place == chosen) {
#pragma unroll
            for (int j = k; j < LENGTH; j++) pivot_row[j] = row.at[j];
        }
        row.place = row.place == chosen ? k : row.place == k ? chosen : row.place;
        __syncwarp();
        const Divisor<T> pivot = divisor(pivot_row[k]);
        if (row.place == k) row.inverse = pivot.inverse;
        const T multiplier = row.place > k ? x / pivot : T();
        if (OPTION == 0 && row.place > k) row.at[k] = multiplier;
#pragma unroll
        for (int j = k + 1; j < LENGTH; j++) {
            row.at[j] = mul_add(-multiplier, pivot_row[j], row.at[j]);
        }
    }
    return least > leading_bits(2 * ORDER * EPSILON);
}

// Solves for the columns that rode along, and returns whether the solution is finite.
INLINE bool finish_few(Row& row, const Matrix<T>& x) {
    __shared__ T solutions[TEAMS][ORDER * OPTION | 1];
    T* const solution = solutions[team()];
    T* const rest = row.at + ORDER;
#pragma unroll
    for (int k = ORDER - 1; k >= 0; k--) {
#pragma unroll
        for (int j = 0; j < OPTION; j++) {
            const T value = rest[j] / Divisor<T>{row.at[k], row.inverse};
            if (row.place == k) solution[k + j * ORDER] = value;
        }
        __syncwarp();
#pragma unroll
        for (int j = 0; j < OPTION; j++) {
            rest[j] = mul_add(-row.at[k], solution[k + j * ORDER], rest[j]);
        }
    }
    bool finite = true;
#pragma unroll
    for (int first = 0; first < ORDER * OPTION; first += WIDTH) {
        const int i = first + lane();
        if (x.live && i < ORDER * OPTION) finite &= all_finite(x.data[i] = solution[i]);
    }
    return finite;
}

// The same for any `b`, which is the identity if it has no columns.
INLINE bool finish_many(const Row& row, const Matrix<T>& b, const Matrix<T>& x) {
    struct Note {
        T inverse;
        R scale;
        int origin;
    };
    __shared__ Tile tiles[TEAMS];
    __shared__ Note all_notes[TEAMS][ORDER];
    Tile& lu = tiles[team()];
    Note* const notes = all_notes[team()];
    if (row.place >= 0) {
        notes[row.place] = {row.inverse, row.scale, lane()};
#pragma unroll
        for (int j = 0; j < ORDER; j++) lu.col[j].at[row.place] = row.at[j];
    }
    __syncwarp();
    Line column = {};
    if (b.cols == 0) {
#pragma unroll
        for (int i = 0; i < ORDER; i++) column[i] = cast<T>(i == row.place);
    } else if (b.live && lane() < b.cols) {
        const T* const entries = b.data + lane() * b.col_stride;
#pragma unroll
        for (int i = 0; i < ORDER; i++) {
            const T entry = entries[notes[i].origin * b.row_stride];
            column[i] = conj_if(b.conjugated, entry) * notes[i].scale;
        }
    }
#pragma unroll
    for (int k = 0; k < ORDER; k++) {
        // These barriers only keep the compiler from looking far ahead, which takes it long.
        __syncwarp();
#pragma unroll
        for (int i = k + 1; i < ORDER; i++) {
            column[i] = mul_add(-lu.col[k].at[i], column[k], column[i]);
        }
    }
    bool finite = true;
#pragma unroll
    for (int k = ORDER - 1; k >= 0; k--) {
        __syncwarp();
        const T known = column[k] / Divisor<T>{lu.col[k].at[k], notes[k].inverse};
#pragma unroll
        for (int i = 0; i < k; i++) column[i] = mul_add(-lu.col[k].at[i], known, column[i]);
        column[k] = known * (b.cols == 0 ? row.scale : R(1));
        finite &= all_finite(column[k]);
    }
    store_column(column, x, lu, lane());
    return finite || lane() >= x.cols;
}

KERNEL(THREADS) gesv(const Arguments arguments) {
    __shared__ Exchange exchanges[TEAMS];
    const Matrix<T> a = operand(arguments, 0), x = operand(arguments, 1), b = operand(arguments, 2);
    Row row;
    bool sound = load_scaled(row, a, b);
    sound &= eliminate(row, exchanges[team()]);
    if constexpr (OPTION > 0) {
        sound &= finish_few(row, x);
    } else {
        sound &= finish_many(row, b, x);
    }
    mark(arguments, DECLINED, !sound);
}
