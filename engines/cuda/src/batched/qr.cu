KERNEL(THREADS) geqrf(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    __shared__ Vector vectors[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> a = operand(arguments, 0), taus = operand(arguments, 1);
    const bool declined = is_declined(arguments);
    Line column;
    load_column(column, a, tile);
    if (__any_sync(WARP, declined)) return;
    const T tau = factor_qr(column, lane(), a.rows, a.cols, tile, vectors[team()]);
    store_tile(tile, operand(arguments, 2));
    taus.set(lane(), 0, tau);
    mark(arguments, ZERO_PIVOT, lane() < taus.rows && is_zero(tile.col[lane()].at[lane()]));
}

// The first flag says whether Q is adjoint, and the second what it is applied to.
enum { GIVEN, IDENTITY, SIGNS };

KERNEL(THREADS) ormqr(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    __shared__ Vector vectors[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> taus = operand(arguments, 1), b = operand(arguments, 2);
    const int start = arguments.flags[1];
    const T tau = taus.get(lane(), 0);
    Line column;
    if (start == GIVEN) load_column(column, b, tile);
    load_tile(tile, operand(arguments, 0).band(start == SIGNS ? 0 : 1, 32));
    if (start != GIVEN) set_signs(column, tile, taus.rows);
    apply_q(column, tile, tau, taus.rows, arguments.flags[0], vectors[team()]);
    store_column(column, b, tile, lane());
}
