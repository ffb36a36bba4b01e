// How the blocks of a launch, which all run at once, pass numbers to each other. Each 64-bit word of
// a letter holds 32 bits of the number and a tag, so a reader needs no fence to know that it is whole.

typedef RealOf<T> R;

// The width of a panel, and of the band.
constexpr int W = 32;
constexpr int PIECES = sizeof(T) / 4;

struct alignas(PIECES == 1 ? 8 : 16) Letter {
    u64 word[PIECES];
};

// Loads and stores that other blocks see, in pairs of words where there are two.
INLINE void store(Letter& to, const Letter& x) {
    if (PIECES == 1) asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(&to), "l"(x.word[0]) : "memory");
#pragma unroll
    for (int i = 1; i < PIECES; i += 2) {
        asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(to.word + i - 1), "l"(x.word[i - 1]), "l"(x.word[i])
                     : "memory");
    }
}

INLINE void load(Letter& x, const Letter& from) {
    if (PIECES == 1) asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(x.word[0]) : "l"(&from) : "memory");
#pragma unroll
    for (int i = 1; i < PIECES; i += 2) {
        asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(x.word[i - 1]), "=l"(x.word[i])
                     : "l"(from.word + i - 1) : "memory");
    }
}

union Pieces {
    T value;
    u32 piece[PIECES];
};

// The low 16 bits of a tag are the writer's note. The others are a stamp, which is never zero and
// differs from that of the letter before.
INLINE Letter sealed(T value, u32 stamp, u32 note) {
    const Pieces pieces = {value};
    Letter letter;
#pragma unroll
    for (int i = 0; i < PIECES; i++) letter.word[i] = u64(stamp << 16 | note) << 32 | pieces.piece[i];
    return letter;
}

INLINE void post(Letter& to, T value, u32 stamp, u32 note = 0) { store(to, sealed(value, stamp, note)); }

struct Mail {
    T value;
    u32 note;
};

constexpr u32 NO_NOTE = 0xffff;

// Waits for the letters at `place(k)`, of which the first `present` exist. The others give zero.
template <int COUNT, class F> INLINE void receive(Mail (&mail)[COUNT], F place, int present, u32 stamp) {
    for (bool whole = false; !whole;) {
        Letter letters[COUNT];
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            letters[k] = sealed(T(), stamp, NO_NOTE);
            if (k < present) load(letters[k], *place(k));
        }
        whole = true;
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            Pieces pieces;
#pragma unroll
            for (int i = 0; i < PIECES; i++) {
                pieces.piece[i] = u32(letters[k].word[i]);
                whole &= letters[k].word[i] >> 48 == stamp;
            }
            mail[k] = {pieces.value, u32(letters[k].word[0] >> 32) & 0xffff};
        }
    }
}

// The letters of a panel: for each block, two rows for even columns and two for odd ones, since no
// block gets two columns ahead of another. If the blocks form one cluster, the letters lie in their
// shared memory, which is nearer. All threads make this, and close it.
struct Boxes {
    static constexpr int LETTERS = 4 * W;
    Letter* first;
    bool clustered;

    INLINE Boxes(Letter* in_global_memory) {
        __shared__ Letter own[LETTERS];
        u32 in_cluster;
        asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(in_cluster));
        clustered = in_cluster == gridDim.x;
        first = clustered ? own : in_global_memory;
        if (threadIdx.x < LETTERS) own[threadIdx.x] = {};
        close();
    }
    INLINE Letter* at(u32 block, int column, int row) const {
        Letter* const letters = first + (column % 2 * 2 + row) * W;
        if (!clustered) return letters + block * LETTERS;
        Letter* remote;
        asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(letters), "r"(block));
        return remote;
    }
    // A block's shared memory must outlast the reads of the others.
    INLINE void close() const {
        if (clustered) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    }
};

INLINE int lane() { return threadIdx.x % 32; }
INLINE int warp() { return threadIdx.x / 32; }

// The sum of term(k)·factor(k) over k below W, in four chains so that their latencies overlap.
template <class F, class G> INLINE T sum_of_products(F term, G factor) {
    T sums[4] = {};
#pragma unroll
    for (int k = 0; k < W; k++) sums[k % 4] = mul_add(term(k), factor(k), sums[k % 4]);
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

// A column-major matrix.
struct Matrix {
    T* data;
    i64 stride, rows, cols;

    INLINE T& operator()(i64 row, i64 col) const { return data[row + col * stride]; }
    INLINE T get(i64 row, i64 col) const { return row < rows && col < cols ? (*this)(row, col) : T(); }
};
