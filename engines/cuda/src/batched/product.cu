// c = alpha·a·b + beta·c, for the entries of c whose row − col lies between the flags. A triangle
// is that of a Hermitian matrix.
KERNEL(THREADS) product(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    Tile& tile = tiles[team()];
    const Matrix<T> a = operand(arguments, 0), b = operand(arguments, 1);
    const Matrix<T> c = operand(arguments, 2).band(arguments.flags[0], arguments.flags[1]);
    const T alpha = cast<T>(c64{arguments.alpha[0], arguments.alpha[1]});
    const T beta = cast<T>(c64{arguments.beta[0], arguments.beta[1]});
    const bool hermitian = c.lowest == 0 || c.highest == 0;
    // A real factor scales each part alone, so that an infinity does not become NaN.
    auto times = [](T factor, T x) { return im(factor) == 0 ? x * re(factor) : x * factor; };

    Line row;
    if (a.is_column_major()) {
        load_row(row, a);
    } else {
        load_column(row, a.t(), tile);
    }
#pragma unroll
    for (int k = 0; k < N; k++) row[k] = conj(row[k]);
    load_tile(tile, b);
#pragma unroll 2
    for (int j = 0; j < c.cols; j++) {
        T value = times(alpha, dot(row, tile.col[j].at));
        if (!is_zero(beta)) value = value + times(beta, c.get(lane(), j));
        c.set(lane(), j, hermitian && lane() == j ? cast<T>(re(value)) : value);
    }
}
