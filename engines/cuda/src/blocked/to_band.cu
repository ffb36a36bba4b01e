// The steps of the reduction of a Hermitian matrix to a band that are not products.

constexpr int WARPS = THREADS / 32;

// Copies the lower triangle to the upper, in tiles of W×W.
KERNEL(THREADS) mirror(Matrix a) {
    __shared__ T tile[W][W + 1];
    const i64 tiles = (a.rows + W - 1) / W, top = blockIdx.x % tiles * W, left = blockIdx.x / tiles * W;
    if (top < left) return;
    for (int k = warp(); k < W; k += WARPS) tile[k][lane()] = a.get(top + lane(), left + k);
    __syncthreads();
    for (int k = warp(); k < W; k += WARPS) {
        if (left + lane() < top + k && top + k < a.cols) a(left + lane(), top + k) = conj(tile[lane()][k]);
    }
}

// QR of `a`, which has W columns, with Q = I − V·t·Vᴴ. R replaces the top of `a`, and V goes to the
// first and the third W columns of `v`. A warp keeps W rows in registers, with a column in each lane.
KERNEL(THREADS) qr_panel(Matrix a, i64 first, Letter* post_box, Matrix v, T* t) {
    __shared__ __align__(16) T in_hand[WARPS][W];
    __shared__ T shares[WARPS][W], totals[WARPS][W], head_row[W], overlaps[W][W + 1];
    const int top = thread_number() / 32 * W, blocks = gridDim.x;
    const Boxes boxes(post_box);
    T* const x = in_hand[warp()];
    // Row j is picked by a mask. A comparison would become an index, and this would leave the registers.
    T column[W];
#pragma unroll
    for (int i = 0; i < W; i++) column[i] = a.get(top + i, lane());

#pragma unroll 1
    for (int j = 0; j < W; j++) {
        const u32 stamp = first + j + 1;
        // Each block's products with column j, and then row j, which the first block has.
        const auto letter = [&](int k) { return boxes.at(k == blocks ? 0 : k, j, k == blocks) + lane(); };
        __syncwarp();
        if (lane() == j) {
#pragma unroll
            for (int i = 0; i < W; i++) x[i] = top + i > j ? column[i] : T();
        }
        __syncwarp();
        shares[warp()][lane()] = sum_of_products([&](int i) { return conj(x[i]); }, [&](int i) { return column[i]; });
        __syncthreads();
        if (warp() == 1) {
            T sum = T();
#pragma unroll
            for (int w = 0; w < WARPS; w++) sum = sum + shares[w][lane()];
            post(*letter(blockIdx.x), sum, stamp);
        } else if (top == 0) {
            T entry = T();
#pragma unroll
            for (int i = 0; i < W; i++) entry = 1u << j >> i & 1 ? column[i] : entry;
            post(*letter(blocks), entry, stamp);
        }
        T sum = T();
        for (int from = warp(); from <= blocks; from += 5 * WARPS) {
            Mail mail[5];
            receive(mail, [&](int k) { return letter(from + k * WARPS); }, (blocks - from) / WARPS + 1, stamp);
#pragma unroll
            for (int k = 0; k < 5; k++) {
                if (from + k * WARPS == blocks) head_row[lane()] = mail[k].value;
                else sum = sum + mail[k].value;
            }
        }
        totals[warp()][lane()] = sum;
        __syncthreads();

        T product = T();
#pragma unroll
        for (int w = 0; w < WARPS; w++) product = product + totals[w][lane()];
        const Reflector h(head_row[j], re(shuffle(product, j, 32)));
        // vᴴ times this lane's column, which for earlier lanes is an earlier v.
        const T overlap = mul_add(conj(h.scale), product, head_row[lane()]);
        if (top == 0) overlaps[j][lane()] = lane() == j ? h.tau : conj(overlap);
        const T weight = lane() > j ? -conj(h.tau) * overlap : T();
        const T factor = lane() == j ? h.scale : weight * h.scale;
#pragma unroll
        for (int i = 0; i < W; i++) column[i] = mul_add(factor, x[i], lane() == j && top + i > j ? T() : column[i]);
        if (top == 0) {
            const T entry = lane() == j ? cast<T>(h.beta) : head_row[lane()] + weight;
#pragma unroll
            for (int i = 0; i < W; i++) column[i] = 1u << j >> i & 1 ? entry : column[i];
        }
    }

    boxes.close();
#pragma unroll
    for (int i = 0; i < W; i++) {
        const int row = top + i;
        if (row >= a.rows) break;
        if (row <= lane()) a(row, lane()) = column[i];
        v(row, lane()) = v(row, 2 * W + lane()) = row > lane() ? column[i] : cast<T>(R(row == lane()));
    }
    if (top != 0) return;
    // Each lane makes one row of t.
    __syncwarp();
#pragma unroll
    for (int j = 0; j < W; j++) {
        T sum = T();
#pragma unroll
        for (int k = 0; k < j; k++) sum = mul_add(column[k], overlaps[j][k], sum);
        t[lane() + j * W] = column[j] = lane() == j ? overlaps[j][j] : -overlaps[j][j] * sum;
    }
}
