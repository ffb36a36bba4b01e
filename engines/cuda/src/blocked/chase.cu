// From a Hermitian band to a real tridiagonal matrix, and from that to its eigenvalues.

template <class U> INLINE U sum_of_warp(U x) {
#pragma unroll
    for (int gap = 1; gap < 32; gap *= 2) x = x + shuffle(x, lane() ^ gap, 32);
    return x;
}

// Sweep s clears column s of the band, and chases the bulge that this makes down to the end. Block k
// is one warp, and does step k of every sweep: on the W rows from s + 1 + k·W, whose diagonal tile and
// the tile left of it stay in shared memory. Row or column i lies at i mod W, so nothing moves as the
// rows advance. A block gets each reflector from the one before, and each new row from the one after.
KERNEL(32) chase(Matrix a, Letter* post_box, f64* diagonal, f64* squares) {
    __shared__ T left[W][W + 1], middle[W][W + 1];
    __shared__ __align__(16) T u[W], v[W], z[W], p[W];
    const int n = a.rows, me = lane();
    const bool leads = blockIdx.x == 0;
    // Its own box holds a reflector and its tau, and then a row and its diagonal entry.
    constexpr int BOX = 2 * (W + 1), ROW = W + 1;
    Letter* const box = post_box + blockIdx.x * BOX;
    int top = 1 + blockIdx.x * W;

    const auto band = [&](int row, int col) { return col >= 0 && row - col <= W ? a.get(row, col) : T(); };
    const int row = top + (me - top & W - 1);
    for (int k = 0; k < W; k++) {
        const int col = top + (k - top & W - 1);
        left[me][k] = band(row, col - W);
        middle[me][k] = row > col ? band(row, col) : row < col ? conj(band(col, row)) : cast<T>(re(band(row, row)));
    }
    if (leads && me == 0) diagonal[0] = re(a(0, 0));

    for (u32 stamp = 1; top < n; stamp++, top++) {
        const int first = top % W;
        // left·(I − tau·u·uᴴ) is left − y·uᴴ. The leading block has only the column to clear.
        T y = T(), x;
        if (leads) {
            u[me] = T();
            x = left[me][(top - 1) % W];
        } else {
            Mail mail[2];
            receive(mail, [&](int k) { return box + (k ? W : me); }, 2, stamp);
            u[me] = conj(mail[0].value);
            __syncwarp();
            y = mail[1].value * sum_of_products([&](int k) { return left[me][k]; }, [&](int k) { return conj(u[k]); });
            x = left[me][first] - y;
        }
        const Reflector h(shuffle(x, first, 32), sum_of_warp(me == first ? R(0) : abs2(x)));
        const T own = me == first ? cast<T>(R(1)) : x * h.scale;
        const bool followed = top + W < n;
        if (followed) {
            post(box[BOX + me], own, stamp);
            if (me == 0) post(box[BOX + W], h.tau, stamp);
        }
        v[me] = own;
        __syncwarp();

        // The new reflector takes v·z from the left tile, and v·pᴴ + p·vᴴ from the middle one.
        const T along = sum_of_products([&](int k) { return conj(v[k]); }, [&](int k) { return left[k][me]; });
        T image = h.tau * sum_of_products([&](int k) { return middle[me][k]; }, [&](int k) { return v[k]; });
        const T own_z = conj(h.tau) * (along - sum_of_warp(conj(own) * y) * u[me]);
        image = image - own * (R(0.5) * re(conj(h.tau) * sum_of_warp(conj(own) * image)));
        z[me] = own_z, p[me] = image;
        const R corner = re(middle[first][first]) - 2 * re(shuffle(image, first, 32));
        const T first_y = shuffle(y, first, 32);
        if (!leads) {
            post(box[ROW - BOX + me], me == first ? cast<T>(h.beta) : left[first][me] - first_y * u[me] - own_z, stamp);
            if (me == 0) post(box[ROW - BOX + W], cast<T>(corner), stamp);
        } else if (me == 0) {
            diagonal[top] = corner, squares[top] = f64(h.beta) * h.beta;
        }
        __syncwarp();
#pragma unroll 8
        for (int k = 0; k < W; k++) {
            left[me][k] = mul_add(-own, z[k], mul_add(-y, u[k], left[me][k]));
            // With plain products, the tile stays exactly Hermitian.
            middle[me][k] = middle[me][k] - (own * conj(p[k]) + image * conj(v[k]));
        }

        // The first row and columns leave. The middle tile's column becomes the left one's last.
        Mail mail[2];
        receive(mail, [&](int k) { return box + ROW + (k ? W : me); }, followed ? 2 : 0, stamp);
        left[me][first] = middle[me][first];
        __syncwarp();
        left[first][me] = me == first ? mail[0].value : T();
        const T entry = me == first ? mail[1].value : mail[0].value;
        middle[first][me] = entry, middle[me][first] = conj(entry);
        __syncwarp();
    }
}

// A team of lanes narrows down one eigenvalue. Each lane counts the values below its own point, by the
// signs of the pivots. `squares[i]` is that of the entry left of `diagonal[i]`, and zero for the first.
KERNEL(THREADS) bisect(const f64* diagonal, const f64* squares, i64 n, R* values) {
    f64 bound = 0;
    for (int i = lane(); i < n; i += 32) {
        bound = fmax(bound, fabs(diagonal[i]) + sqrt(squares[i]) + (i + 1 < n ? sqrt(squares[i + 1]) : 0));
    }
    for (int gap = 1; gap < 32; gap *= 2) bound = fmax(bound, shuffle(bound, lane() ^ gap, 32));
    const i64 index = thread_number() / TEAM;
    const int member = lane() % TEAM;
    const f64 least_pivot = bound * 0x1p-100, wanted = bound * (sizeof(R) == 4 ? 0x1p-28 : 0x1p-56);
    f64 low = -1.001 * bound;
    for (f64 width = -2 * low; width > wanted;) {
        width /= TEAM + 1;
        const f64 point = low + width * (member + 1);
        f64 pivot = 1;
        int below = 0;
#pragma unroll 4
        for (int i = 0; i < n; i++) {
            pivot = diagonal[i] - point - squares[i] / pivot;
            if (fabs(pivot) < least_pivot) pivot = -least_pivot;
            below += pivot < 0;
        }
        const u32 passed = __ballot_sync(WARP, below <= index) >> (lane() - member);
        low += width * __popc(passed & (1 << TEAM) - 1);
    }
    if (member == 0 && index < n) values[index] = R(low);
}
