// Puts or adds rows at indices, with results that do not depend on timing.

struct Shape {
    i64 items, rows, cols, targets;
    i64 row_major;  // whether neighbouring threads take neighbouring columns
};

// This thread's entry among items×rows×cols. Returns whether it has one.
INLINE bool locate(const Shape& shape, i64 rows, i64& item, i64& row, i64& col) {
    i64 n = thread_number(), inner = shape.row_major ? shape.cols : rows;
    item = n / (rows * shape.cols);
    n -= item * rows * shape.cols;
    row = shape.row_major ? n / inner : n % inner;
    col = shape.row_major ? n % inner : n / inner;
    return item < shape.items;
}

// Clears the claims on the targets that are named, or lets the last row that names one claim it.
KERNEL(256) claim(View<i64> indices, u64* claims, Shape shape, i64 clear) {
    i64 item = thread_number() / shape.rows, row = thread_number() % shape.rows;
    if (item >= shape.items) return;
    u64 target = indices.at(item, row, 0);
    if (target >= u64(shape.targets)) return;
    u64* slot = claims + item * shape.targets + target;
    if (clear) {
        *slot = 0;
    } else {
        atomicMax(slot, u64(row));
    }
}

KERNEL(256) put(View<T> from, View<i64> indices, View<T> to, const u64* claims, Shape shape) {
    i64 item, row, col;
    if (!locate(shape, shape.rows, item, row, col)) return;
    u64 target = indices.at(item, row, 0);
    if (target < u64(shape.targets) && claims[item * shape.targets + target] == u64(row)) {
        to.at(item, target, col) = from.get(item, row, col);
    }
}

// A block takes `width` columns of one target: it marks the rows that name it, then sums them.
KERNEL(THREADS) add_marked(View<T> from, View<i64> indices, View<T> to, Shape shape, i64 width) {
    __shared__ u32 marks[MARKED_ROWS / 32];
    __shared__ T sums[THREADS];
    const u32 groups = (shape.cols + width - 1) / width, targets = shape.targets;
    const u32 target = blockIdx.x / groups % targets, item = blockIdx.x / groups / targets;
    const u32 rows = shape.rows, words = (rows + 31) / 32;
    for (u32 first = 0; first < rows; first += 8 * THREADS) {
        i64 named[8];
#pragma unroll
        for (int u = 0; u < 8; u++) {
            u32 row = first + u * THREADS + threadIdx.x;
            named[u] = row < rows ? indices.at(item, row, 0) : -1;
        }
#pragma unroll
        for (int u = 0; u < 8; u++) {
            u32 row = first + u * THREADS + threadIdx.x;
            u32 word = __ballot_sync(WARP, named[u] == target);
            if (row % 32 == 0 && row < rows) marks[row / 32] = word;
        }
    }
    __syncthreads();

    const u32 lanes = width, slot = threadIdx.x / lanes, slots = THREADS / lanes;
    const i64 col = blockIdx.x % groups * width + threadIdx.x % lanes;
    // Negative zero changes nothing that it is added to, so an unnamed target keeps its bits.
    const T nothing = cast<T>(c64{-0.0, -0.0});
    T sum = nothing;
    for (u32 w = slot; w < words && col < shape.cols; w += slots) {
        u32 word = marks[w];
        if (word == 0) continue;
        T part = nothing;
        for (; word != 0; word &= word - 1) {
            part = plus(part, from.get(item, 32 * w + __ffs(word) - 1, col));
        }
        sum = plus(sum, part);
    }
    for (u32 half = slots / 2; half > 0; half /= 2) {
        if (slot >= half && slot < 2 * half) sums[threadIdx.x] = sum;
        __syncthreads();
        if (slot < half) sum = plus(sum, sums[threadIdx.x + half * lanes]);
    }
    if (slot == 0 && col < shape.cols) to.at(item, target, col) = plus(to.at(item, target, col), sum);
}

// A thread takes one column of CHUNK rows, in an `order` (or none) that puts equal indices side by
// side. It adds each run that starts in its chunk to the target. The rest of a run that started
// earlier becomes a row of the next pass.
KERNEL(256) add_runs(View<T> from, View<i64> indices, const i64* order, View<T> to,
                     View<T> rests, View<i64> rest_indices, Shape shape) {
    i64 item, chunk, col;
    const i64 chunks = (shape.rows + CHUNK - 1) / CHUNK;
    if (!locate(shape, chunks, item, chunk, col)) return;
    const i64 first = chunk * CHUNK, end = min(first + CHUNK, shape.rows);
    auto row_at = [&](i64 i) { return order ? order[item * shape.rows + i] : i; };

    i64 target = indices.at(item, row_at(first), 0);
    bool continues = chunk > 0 && indices.at(item, row_at(first - 1), 0) == target;
    if (chunks > 1 && col == 0) rest_indices.at(item, chunk, 0) = continues ? target : -1;
    for (i64 i = first; i < end; continues = false) {
        const bool valid = u64(target) < u64(shape.targets);
        T sum = cast<T>(c64{-0.0, -0.0});
        i64 next = target;
        while (next == target) {
            if (valid) sum = plus(sum, from.get(item, row_at(i), col));
            if (++i == end) break;
            next = indices.at(item, row_at(i), 0);
        }
        if (continues) {
            rests.at(item, chunk, col) = sum;
        } else if (valid) {
            to.at(item, target, col) = plus(to.at(item, target, col), sum);
        }
        target = next;
    }
}
