// A stable sort: a bitonic network on tiles, then merges of neighbouring runs.

constexpr u64 TOP_BIT = 1ULL << 63;

// A number that sorts as the key does.
INLINE u64 ordered(i64 x) { return u64(x) ^ TOP_BIT; }
INLINE u64 ordered(f64 x) {
    if (x != x) return ~0ULL;
    u64 bits = x == 0 ? 0 : __double_as_longlong(x);
    return bits & TOP_BIT ? ~bits : bits | TOP_BIT;
}
INLINE u64 ordered(f32 x) { return ordered(f64(x)); }

struct Shape {
    i64 rows, cols, columns;  // `columns` counts those of all items
    i64 run;                  // a power of two: the length of the runs that are made, or merged
};

// Sorts each run. A tile holds one run of a long column, or several short columns.
KERNEL(TILE / 2) sort_runs(View<T> from, u64* keys, i64* order, Shape shape, u64 flip) {
    __shared__ u64 key[TILE];
    __shared__ u32 place[TILE];
    const u32 run = shape.run;
    const i64 runs = (shape.rows + run - 1) / run;
    i64 column[2], start[2];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        u32 slot = threadIdx.x + i * (TILE / 2);
        i64 number = i64(blockIdx.x) * (TILE / run) + slot / run;
        column[i] = number / runs;
        start[i] = number % runs * run;
        i64 row = start[i] + slot % run;
        // Padding has the largest key and a later place, so it ends up last.
        key[slot] = ~0ULL;
        place[slot] = slot % run;
        if (column[i] < shape.columns && row < shape.rows) {
            key[slot] = flip ^ ordered(from.at(column[i] / shape.cols, row, column[i] % shape.cols));
        }
    }
    for (u32 size = 2; size <= run; size *= 2) {
        for (u32 gap = size / 2; gap > 0; gap /= 2) {
            __syncthreads();
            u32 low = 2 * threadIdx.x - (threadIdx.x & (gap - 1));
            u32 high = 2 * gap == size ? low ^ (size - 1) : low + gap;
            u64 x = key[low], y = key[high];
            u32 p = place[low], q = place[high];
            if (y < x || (y == x && q < p)) {
                key[low] = y;
                key[high] = x;
                place[low] = q;
                place[high] = p;
            }
        }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2; i++) {
        u32 slot = threadIdx.x + i * (TILE / 2);
        i64 row = start[i] + slot % run;
        if (column[i] >= shape.columns || row >= shape.rows) continue;
        if (keys) keys[column[i] * shape.rows + row] = key[slot];
        order[column[i] * shape.rows + row] = start[i] + place[slot];
    }
}

// Each entry finds its place by bisecting the other run of its pair. Neighbours probe the same
// keys, so the probes hit the cache.
KERNEL(256)
merge_runs(const u64* keys, const i64* order, u64* new_keys, i64* new_order, Shape shape) {
    const i64 i = thread_number();
    if (i >= shape.rows * shape.columns) return;
    const i64 row = i % shape.rows, column = i - row, own = row & -shape.run;
    const i64 other = own ^ shape.run;
    const u64 key = keys[i];
    i64 low = 0, high = min(shape.run, shape.rows - other);
    while (low < high) {
        i64 middle = (low + high) >> 1;
        u64 probe = keys[column + other + middle];
        if (probe < key || (probe == key && other < own)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const i64 to = column + min(own, other) + (row - own) + low;
    new_keys[to] = key;
    new_order[to] = order[i];
}
