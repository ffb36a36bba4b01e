// What the generated `Entry` of a map reads besides its lines.

struct Gathered {
    i64 rows, cols, row_stride, col_stride;

    template <class T> INLINE T get(bool inside, i64 item_address, i64 row, i64 col) const {
        inside = inside && u64(row) < u64(rows) && u64(col) < u64(cols);
        return read<T>(inside, item_address + u64(row) * row_stride + u64(col) * col_stride);
    }
};

struct Extra {
    u64 conjugated;       // a bit for each input
    i64 lowest, highest;  // the bounds of row − col
    struct {
        f64 re, im;
    } constants[CONSTANTS];
    Gathered gathered[GATHERS];

    template <class T> INLINE T constant(int i) const {
        return cast<T>(c64{constants[i].re, constants[i].im});
    }
    template <class T> INLINE T value_of(int input, T stored) const {
        return conj_if((conjugated >> input & 1) != 0, stored);
    }
    INLINE bool covers(i64 row_minus_col) const {
        return row_minus_col >= lowest && row_minus_col <= highest;
    }
};
