// The steps of LU that are not products.

// A wider number takes too many registers for larger blocks.
constexpr int MOST_THREADS = sizeof(T) > 8 ? THREADS : 2 * THREADS;

// What a panel's swaps add up to, for one of its top W rows. Rows count from the top of the panel.
struct Move {
    // The row that ends here.
    int source;
    // Where this row ends, if that is below the top ones; else zero.
    int target;
};

// A row that offers itself as the pivot. The largest wins, and among ties the first.
struct Offer {
    u64 size;
    u32 place;

    // The bits of numbers without a sign are in the order of the numbers.
    static INLINE Offer of(T x, u32 place) {
        return {u64(__double_as_longlong(fabs(re(x)) + fabs(im(x)))), place};
    }
    INLINE bool beats(Offer other) const {
        return size > other.size || (size == other.size && place < other.place);
    }
    INLINE Offer best_of_warp() const {
        const u32 high = __reduce_max_sync(WARP, u32(size >> 32));
        const u32 low = __reduce_max_sync(WARP, size >> 32 == high ? u32(size) : 0);
        const u64 best = u64(high) << 32 | low;
        return {best, __reduce_min_sync(WARP, size == best ? place : NO_NOTE)};
    }
};

// The first warp's part: finds the best of the blocks' offers, and fetches its row.
INLINE u32 elect(const Boxes& boxes, int column, u32 stamp, T* pivot_row) {
    Mail mail[MOST_BLOCKS / 32];
    receive(mail, [&](int k) { return boxes.at(lane() + 32 * k, column, 0); }, (int(gridDim.x) - lane() + 31) / 32, stamp);
    Offer own = {0, NO_NOTE};
    u32 block = 0;
#pragma unroll
    for (int k = 0; k < MOST_BLOCKS / 32; k++) {
        const Offer offer = Offer::of(mail[k].value, mail[k].note);
        if (offer.beats(own)) own = offer, block = lane() + 32 * k;
    }
    const u32 place = own.best_of_warp().place;
    block = __reduce_max_sync(WARP, own.place == place ? block : 0);
    Mail entry[1];
    receive(entry, [&](int) { return boxes.at(block, column, 0) + lane(); }, 1, stamp);
    pivot_row[lane()] = entry[0].value;
    return place;
}

// Factors `a`, which has W columns at most and no fewer rows, and which starts at entry (first, first)
// of the whole. A thread keeps one row in registers, with the column in hand at the front. Rows
// change their places, but not their threads.
KERNEL(MOST_THREADS) lu_panel(Matrix a, i64 first, Letter* post_box, int* pivots, Move* moves) {
    __shared__ Offer offers[MOST_THREADS / 32];
    __shared__ __align__(16) T offered[W], pivot_row[W];
    __shared__ u32 elected;
    const Boxes boxes(post_box);
    const u32 home = thread_number();
    u32 place = home;
    T row[W], done[W];
#pragma unroll
    for (int k = 0; k < W; k++) row[k] = a.get(home, k);

#pragma unroll 1
    for (u32 j = 0; j < a.cols; j++) {
        const u32 stamp = first + j + 1;
        const bool open = place >= j && home < a.rows;
        const T entry = open ? row[0] : T();
        const u32 name = open ? place : NO_NOTE - 1 - threadIdx.x;
        const Offer of_warp = Offer::of(entry, name).best_of_warp();
        if (lane() == 0) offers[warp()] = of_warp;
        __syncthreads();
        const u32 best = offers[lane() & blockDim.x / 32 - 1].best_of_warp().place;
        if (best == of_warp.place) {
            if (best == name) {
#pragma unroll
                for (int k = 0; k < W; k++) offered[k] = k ? row[k] : entry;
            }
            __syncwarp();
            post(boxes.at(blockIdx.x, j, 0)[lane()], offered[lane()], stamp, best);
        }
        if (warp() == 0) {
            const u32 winner = elect(boxes, j, stamp, pivot_row);
            if (lane() == 0) elected = winner;
        }
        __syncthreads();

        if (home == 0) pivots[first + j] = first + elected + 1;
        place = place == elected ? j : place == j ? elected : place;
        const bool eliminated = place > j && !is_zero(pivot_row[0]);
        const T multiplier = eliminated ? row[0] / pivot_row[0] : T();
        done[j] = eliminated ? multiplier : row[0];
#pragma unroll
        for (int from = 0; from < W; from += 8) {
            if (from + j >= W) continue;
#pragma unroll
            for (int i = 0; i < 8; i++) {
                if (const int k = from + i) row[k - 1] = mul_add(-multiplier, pivot_row[k], row[k]);
            }
        }
    }

    boxes.close();
    // Every block has read its rows by now, since it has made an offer.
    if (home >= a.rows) return;
#pragma unroll 8
    for (int k = 0; k < a.cols; k++) a(place, k) = done[k];
    if (place < a.cols) moves[first + place].source = home;
    if (home < a.cols) moves[first + home].target = place < a.cols ? 0 : place;
}

// Gives the columns of `b` the swaps of the panels that make up the square `l`, whose first row is
// that of `b`. Those from `solved` on are then solved with its unit lower triangle, and `gap`
// columns before them are passed over. A warp takes a column.
// The bounds allow it the registers to load a whole tile of `l` at once.
extern "C" __global__ void __launch_bounds__(THREADS, sizeof(T) > 8 ? 1 : 2)
lu_follow(Matrix l, Matrix b, i64 solved, i64 gap, const Move* moves) {
    const i64 index = thread_number() / 32;
    const bool solves = index >= solved;
    if (index + (solves ? gap : 0) >= b.cols) return;
    T* const column = &b(0, index + (solves ? gap : 0));
    for (int top = 0; top < l.rows; top += W) {
        const bool has_row = top + lane() < l.rows;
        const Move move = has_row ? moves[top + lane()] : Move{};
        const T coming = column[top + move.source], going = column[top + (has_row ? lane() : 0)];
        __syncwarp();
        if (has_row) column[top + lane()] = coming;
        if (move.target) column[top + move.target] = going;
        __syncwarp();
    }
    if (!solves) return;
    for (int top = 0; top < l.rows; top += W) {
        const int row = min(top + lane(), int(l.rows) - 1);
        T x = column[row];
        for (int left = 0; left < top; left += W) {
            x = x - sum_of_products([&](int k) { return l(row, left + k); }, [&](int k) { return column[left + k]; });
        }
        T lower[W];
#pragma unroll
        for (int k = 0; k < W; k++) lower[k] = top + k < row ? l(row, top + k) : T();
#pragma unroll
        for (int k = 0; k < W - 1; k++) {
            const T known = shuffle(x, k, 32);
            if (k < lane()) x = mul_add(-lower[k], known, x);
        }
        __syncwarp();
        if (top + lane() == row) column[row] = x;
        __syncwarp();
    }
}
