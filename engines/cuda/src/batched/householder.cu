// Householder reflections. Each lane holds a column, and reads the reflector from shared memory.

// column = (I − tau·v·vᴴ)·column, where each lane brings one entry of v.
INLINE void reflect(Line& column, T entry, T tau, Vector& v) {
    __syncwarp();
    if (lane() < N) v.at[lane()] = entry;
    __syncwarp();
    const T weight = -(tau * dot(v.at, column));
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = mul_add(v.at[i], weight, column[i]);
}

// Factors the matrix in which this lane's column is at `place`, and leaves it in the tile in
// LAPACK's form. Lane k returns tau[k].
INLINE T factor_qr(Line& column, int place, int rows, int cols, Tile& tile, Vector& v) {
    T own_tau = T();
    __syncwarp();
#pragma unroll 1
    for (int k = 0; k < cols; k++) {
        T* const stored = tile.col[k].at;
        if (place == k) {
#pragma unroll
            for (int i = 0; i < N; i++) stored[i] = column[i];
        }
        __syncwarp();
        if (k >= rows) continue;
        T x = lane() >= k && lane() < rows ? stored[lane()] : T();
        const bool needed = team_ballot(lane() == k ? im(x) != 0 : !is_zero(x)) != 0;
        // What is left of a dependent column can be so small that its square underflows.
        const int bits = max(team_max(leading_bits(x)), NORMAL_BITS);
        x = x * inverse_power_of(bits);
        const T alpha = from_lane(x, k);
        const Divisor<R> norm = root_of(team_sum(abs2(x)));
        const R sign = -copysign(R(1), re(alpha)), beta = sign * norm.value;
        T tau = T(), entry = cast<T>(lane() == k);
        if (needed) {
            const T gap = alpha - cast<T>(beta);
            tau = gap / norm * -sign;
            if (lane() > k && lane() < rows) stored[lane()] = entry = x / divisor(gap);
            if (lane() == k) stored[k] = cast<T>(beta * power_of(bits));
        }
        if (lane() == k) own_tau = tau;
        reflect(column, entry, conj(tau), v);
    }
    return own_tau;
}

// column = Q·column or Qᴴ·column, for `count` reflectors in the tile. Lane k holds tau[k].
INLINE void apply_q(Line& column, const Tile& tile, T tau, int count, bool adjoint, Vector& v) {
#pragma unroll 1
    for (int step = 0; step < count; step++) {
        const int k = adjoint ? step : count - 1 - step;
        const T entry = lane() > k && lane() < N ? tile.col[k].at[lane()] : cast<T>(lane() == k);
        reflect(column, entry, conj_if(adjoint, from_lane(tau, k)), v);
    }
}

// The columns of the identity. The first `count` take the signs of the tile's diagonal.
INLINE void set_signs(Line& column, const Tile& tile, int count) {
    const R value = lane() < count && re(tile.col[lane()].at[lane()]) < 0 ? -1 : 1;
#pragma unroll
    for (int i = 0; i < N; i++) column[i] = cast<T>(i == lane() ? value : R(0));
}
