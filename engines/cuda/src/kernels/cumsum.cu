// Running sums. A group of `width` lanes takes one chunk of ROUNDS·width rows of one column.

struct Chunks {
    i64 items, rows, cols, count, width;
};

// With `totals_only`, stores the sum of chunk i in row i of `to`. Otherwise stores the running
// sums; row i of `before` holds the sum of the chunks up to i.
KERNEL(256) cumsum(View<T> from, View<T> to, View<T> before, Chunks chunks, i64 totals_only) {
    const int width = chunks.width, lane = threadIdx.x % width;
    i64 group = thread_number() / width, chunk, col;
    // Single lanes lie side by side across the columns, and groups follow each other down them.
    if (width == 1) {
        col = group % chunks.cols;
        chunk = group / chunks.cols % chunks.count;
    } else {
        chunk = group % chunks.count;
        col = group / chunks.count % chunks.cols;
    }
    const i64 item = group / (chunks.count * chunks.cols), first = chunk * ROUNDS * width + lane;
    const i64 rows = item < chunks.items ? chunks.rows : 0;

    T values[ROUNDS];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        values[i] = first + i * width < rows ? from.get(item, first + i * width, col) : T();
    }
    const bool carries = !totals_only && chunk > 0 && rows > 0;
    T carry = carries ? before.get(item, chunk - 1, col) : T(), total = T();
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        if (i * width >= chunks.rows) break;
        T sum = values[i];
#pragma unroll 1
        for (int reach = 1; reach < width; reach *= 2) {
            T earlier = shuffle(sum, max(lane - reach, 0), width);
            if (lane >= reach) sum = plus(earlier, sum);
        }
        if (i > 0) sum = plus(total, sum);
        total = shuffle(sum, width - 1, width);
        i64 row = first + i * width;
        if (!totals_only && row < rows) to.at(item, row, col) = carries ? plus(carry, sum) : sum;
    }
    if (totals_only && lane == 0 && rows > 0) to.at(item, chunk, col) = total;
}
