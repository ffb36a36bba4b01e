// One-sided Jacobi: pairs of columns, each in its lane, are rotated until all are orthogonal.

constexpr R ROUNDOFF = EPSILON / 2;
// With the largest entry near 2^10, products of two squared norms stay in range in single precision.
constexpr int TOP_EXPONENT = 10;
// Most matrices take about ten sweeps, and strongly graded ones up to three times as many.
constexpr int MOST_SWEEPS = 80;

// Scales the team's columns by a power of two, and returns its exponent.
INLINE int normalise(Line& column) {
    R largest = 0;
#pragma unroll
    for (int i = 0; i < N; i++) largest = fmax(largest, size_of(column[i]));
    const int shift = TOP_EXPONENT - exponent_of(team_max(largest));
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = shifted(column[i], shift);
    return shift;
}

INLINE R norm_squared(const Line& column) { return re(dot(column, column)); }

// Applies the rotations also to the rows of `companion`, if there is one. Columns far below the
// rounding error of the largest are left as they are. Returns whether it converged.
INLINE bool orthogonalise(Line& column, int rows, int cols, Tile* companion) {
    // The partner's column is fetched twice where it does not fit in the registers.
    constexpr bool KEEP = sizeof(Line) <= 256;
    R own = norm_squared(column);
    const R negligible = team_max(own) * abs2(ROUNDOFF / 8);
    const R tolerance = abs2((sqrt(R(rows)) + 2) * ROUNDOFF);
#pragma unroll 1
    for (int sweep = 1;; sweep++) {
        bool changed = false;
#pragma unroll 1
        for (int round = 0; round < cols; round++) {
            // Pairing by the sum of the indices is equivalent to the cyclic order by rows.
            int partner = round - lane() + (round < lane() ? cols : 0);
            if (lane() >= cols) partner = lane();
            Line fetched;
            T products[2] = {};
#pragma unroll
            for (int i = 0; i < N; i++) {
                fetched[i] = from_lane(column[i], partner);
                products[i % 2] = mul_add(conj(column[i]), fetched[i], products[i % 2]);
            }
            T inner = products[0] + products[1];
            if (Traits<T>::complex) {
                // Both lanes must use the same bits, and they round the imaginary part differently.
                inner = conj_if(partner < lane(), from_lane(inner, min(lane(), partner)));
            }
            const R other = from_lane(own, partner);
            const bool rotates = partner != lane() && fmin(own, other) > negligible &&
                                 abs2(inner) > tolerance * (own * other);
            if (!__any_sync(WARP, rotates)) continue;
            changed = changed || rotates;

            R cosine = 1;
            T sine = T();
            if (rotates) {
                const R gap = other - own;
                const R sign = gap > 0 || (gap == 0 && lane() < partner) ? 2 : -2;
                const R square = fma(gap, gap, 4 * abs2(inner));
                const R sum = fma(square, inverse_root(square), fabs(gap));
                const T tangent = inner * (sign * reciprocal(sum));
                cosine = inverse_root(1 + abs2(tangent));
                sine = -conj(tangent) * cosine;
            }
#pragma unroll
            for (int i = 0; i < N; i++) {
                const T theirs = KEEP ? fetched[i] : from_lane(column[i], partner);
                if (rotates) column[i] = mul_add(sine, theirs, column[i] * cosine);
            }
            own = norm_squared(column);
            if (!companion) continue;
#pragma unroll 2
            for (int first = 0; first < cols; first += 4) {
                T mixed[4];
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    const T* entries = companion->col[first + i].at;
                    if (rotates) mixed[i] = mul_add(sine, entries[partner], entries[lane()] * cosine);
                }
                __syncwarp();
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    if (rotates) companion->col[first + i].at[lane()] = mixed[i];
                }
            }
            __syncwarp();
        }
        if (!__any_sync(WARP, changed) || sweep == MOST_SWEEPS) return team_ballot(changed) == 0;
    }
}

// The place of this lane's key in ascending order, among the first `count` lanes.
INLINE int rank_of(R key, int count) {
    // Even for a bad item the places must differ, so that every output is written.
    if (isnan(key)) key = 0;
    int rank = 0;
#pragma unroll 1
    for (int j = 0; j < count; j++) {
        const R other = from_lane(key, j);
        rank += other < key || (other == key && j < lane());
    }
    return lane() < count ? rank : lane();
}

// Turns a unit column so that its first entry within 0.1% of the largest is real and positive, and
// returns the factor.
INLINE T fix_phase(Line& column) {
    R largest = 0;
#pragma unroll
    for (int i = 0; i < N; i++) largest = fmax(largest, abs2(column[i]));
    T lead = T();
    int place = 0;
#pragma unroll
    for (int i = N - 1; i >= 0; i--) {
        if (abs2(column[i]) >= R(0.998) * largest) lead = column[i], place = i;
    }
    const T turn = Traits<T>::complex ? conj(lead) / root_of(abs2(lead))
                                      : cast<T>(copysign(R(1), re(lead)));
#pragma unroll
    for (int i = 0; i < N; i++) {
        column[i] = column[i] * turn;
        if (i == place) column[i] = cast<T>(re(column[i]));
    }
    return turn;
}
