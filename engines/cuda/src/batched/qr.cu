KERNEL(THREADS) geqrf(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    __shared__ Vector vectors[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> a = operand(arguments, 0);
    Line column;
    load_column(column, a, tile);
    const T tau = factor_qr(column, lane(), a.rows, a.cols, tile, vectors[team()]);
    store_tile(tile, a);
    operand(arguments, 1).set(lane(), 0, tau);
}

// The flags say whether Q is adjoint, and whether b starts as the identity.
KERNEL(THREADS) ormqr(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    __shared__ Vector vectors[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> tau = operand(arguments, 1), b = operand(arguments, 2);
    Line column;
    if (arguments.flags[1]) {
        set_unit(column, 1);
    } else {
        load_column(column, b, tile);
    }
    load_tile(tile, operand(arguments, 0).band(1, 32));
    apply_q(column, tile, tau.get(lane(), 0), tau.rows, arguments.flags[0], vectors[team()]);
    store_column(column, b, tile, lane());
}
